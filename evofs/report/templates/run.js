// Pointing shows a subset while the pointer is on it; a click or the menu holds it.
let held = 0;
let shown = 0;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const span = (className, textContent) => element("span", { className, textContent });
const percent = (share) => `${Math.round(100 * share)}%`;

// A subset comes as one bit for each of data.names.
function columnsOf(place) {
  const bytes = atob(data.choices[place].bits);
  return [...data.names.keys()].filter((column) => (bytes.charCodeAt(column >> 3) >> (column & 7)) & 1);
}

function show(place) {
  const choice = data.choices[(shown = place)];
  // The folds' agreement is known at the recommended size only.
  const withShares = place === 0 && data.frequency[0] !== null;
  const items = document.createDocumentFragment();
  for (const column of columnsOf(place)) {
    const item = items.appendChild(element("li"));
    item.append(span("name", data.names[column]));
    if (withShares) item.append(span("share", percent(data.frequency[column])));
  }
  byId("shares-heading").hidden = !withShares;
  byId("features").replaceChildren(items);
  byId("choice").value = place;
  byId("detail").textContent = choice.detail;
  byId("apply").textContent = choice.command;
  byId("applying").hidden = choice.command === null;
  byId("no-command").hidden = choice.command !== null;
}

function hold(place) {
  show((held = place));
  drawAll();
}

// The ring around the held subset, and the star on the recommended one.
function marks(places, x, y) {
  const mark = (place, marker, more) => {
    const at = places.indexOf(place);
    return at < 0 ? [] : [{ x: [x[at]], y: [y[at]], mode: "markers", marker, hoverinfo: "skip", cliponaxis: false, ...more }];
  };
  const star = { symbol: "star", size: 16, color: colour("accent"), line: { color: colour("card"), width: 1 } };
  const ring = { symbol: "circle-open", size: 24, color: colour("ink"), line: { width: 2 } };
  return [...mark(0, star, { name: "Recommended" }), ...mark(held, ring, { showlegend: false })];
}

function clickable(places, x, y, marker) {
  const text = places.map((place) => asText(data.choices[place].title));
  return { x, y, text, customdata: places, hovertemplate: "%{text}<br>%{y:.3f}<extra></extra>", mode: "markers", marker, showlegend: false };
}

function drawCurve(curve) {
  const traces = [];
  const quiet = { mode: "lines", hoverinfo: "skip", showlegend: false };
  if (curve.se.some((se) => se > 0)) {
    const edge = (sign) => ({ ...quiet, x: curve.x, y: curve.score.map((score, at) => score + sign * curve.se[at]), line: { width: 0 } });
    traces.push(edge(-1), { ...edge(1), fill: "tonexty", fillcolor: colour("band") });
  }
  traces.push({ ...quiet, x: curve.x, y: curve.score, line: { color: colour("blue"), width: 2.5 } });
  // The recommended subset is drawn at the headline's score, which may lie off the curve.
  let [places, x, y] = [curve.choice, curve.x, curve.score.map((score, at) => (curve.choice[at] === 0 ? curve.pick.score : score))];
  if (!places.includes(0) && curve.pick.score !== null) [places, x, y] = [[...places, 0], [...x, curve.pick.x], [...y, curve.pick.score]];
  traces.push(clickable(places, x, y, { size: 8, color: colour("blue") }));
  // Costs that include 0, or that differ little, have no ticks and a linear axis.
  const top = Math.max(...x) || 1;
  const range = curve.ticks ? [Math.min(...x) / 1.2, top * 1.2] : [-0.05 * top, 1.05 * top];
  if (curve.baseline !== null) {
    const name = `All ${withCommas(curve.n_features)} columns`;
    traces.unshift({ ...quiet, x: range, y: [curve.baseline, curve.baseline], line: baselineStyle(), name, showlegend: true });
  }
  const scale = curve.ticks ? { type: "log", tickvals: curve.ticks, ticktext: curve.ticks.map(withCommas), range: range.map(Math.log10) } : { range };
  const layout = { xaxis: axis(curve.by_cost ? "Cost" : "Features", scale), yaxis: axis(curve.label), hoverdistance: 60 };
  return draw("curve", [...traces, ...marks(places, x, y)], layout);
}

function drawObjectives({ choice, x, y, size, labels }) {
  const colorbar = { title: { text: "Features", side: "right", font: { size: 13 } }, thickness: 10, outlinewidth: 0 };
  const marker = { size: 9, color: size, colorscale: "Viridis", colorbar, line: { color: colour("soft"), width: 0.5 } };
  const layout = { xaxis: axis(labels[0]), yaxis: axis(labels[1]) };
  return draw("objectives", [clickable(choice, x, y, marker), ...marks(choice, x, y)], layout);
}

function drawAll() {
  return Promise.all([data.curve && drawCurve(data.curve), data.objectives && drawObjectives(data.objectives)].filter(Boolean));
}

const shownNames = () => columnsOf(shown).map((column) => data.names[column]);
byId("copy-names").addEventListener("click", (event) => copy(event.target, shownNames().join("\n")));
byId("copy-list").addEventListener("click", (event) => copy(event.target, `[${shownNames().map((name) => JSON.stringify(name)).join(", ")}]`));
byId("choice").addEventListener("change", (event) => hold(Number(event.target.value)));
show(0);
redrawWithTheme(drawAll);
drawAll().then((charts) => {
  for (const chart of charts) {
    chart.on("plotly_hover", (event) => show(event.points[0].customdata));
    chart.on("plotly_unhover", () => show(held));
    chart.on("plotly_click", (event) => hold(event.points[0].customdata));
  }
});
