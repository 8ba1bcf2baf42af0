const SYMBOLS = ["square", "triangle-up", "diamond", "x-thin", "cross-thin", "triangle-down", "pentagon", "hexagram"];
const place = (row) => data.methods.findIndex((other) => other.method === row.method);
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function methodLabel({ method, size, score }) {
  const count = Math.round(size);
  const below = score === null ? "no score" : `${withCommas(count)} feature${count === 1 ? "" : "s"}`;
  return `<b>${asText(shorten(method, innerWidth < 640 ? 14 : 36))}</b><br>${below}`;
}

function drawMethods() {
  const { methods, pairs } = data;
  const models = [...new Set(pairs.map((row) => row.model))];
  const scores = (rows, shift, name, more) => ({
    x: rows.map((row) => row.score),
    y: rows.map((row) => place(row) + shift),
    text: rows.map((row) => asText(`${row.method}, ${name}`)),
    hovertemplate: "%{text}<br>%{x:.3f}<extra></extra>",
    mode: "markers",
    name: asText(name),
    ...more,
  });
  const barTo = (end) => methods.map((row) => (row[end] === null ? 0 : Math.abs(row[end] - row.score)));
  const error_x = { array: barTo("score_high"), arrayminus: barTo("score_low"), color: colour("blue"), thickness: 2, width: 0 };
  const traces = [scores(methods, 0, "mean", { marker: { size: 12, color: colour("blue") }, error_x, showlegend: false })];
  for (const [at, model] of (models.length > 1 ? models : []).entries()) {
    const marker = { symbol: `${SYMBOLS[at % SYMBOLS.length]}-open`, size: 7, color: colour("soft") };
    traces.push(scores(pairs.filter((row) => row.model === model), 0.27, model, { marker }));
  }
  const baseline = methods[0].score;
  const shapes = baseline === null ? [] : [{ type: "line", x0: baseline, x1: baseline, yref: "paper", y0: 0, y1: 1, line: baselineStyle(), layer: "below" }];
  const ticks = { tickvals: methods.map(place), ticktext: methods.map(methodLabel), ticklabelstandoff: 8 };
  const yaxis = axis("", { ...ticks, range: [methods.length - 0.4, -0.5], showgrid: false });
  draw("methods", traces, { xaxis: axis(data.label), yaxis, shapes });
}

drawMethods();
redrawWithTheme(drawMethods);
