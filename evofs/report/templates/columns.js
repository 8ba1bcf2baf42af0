// The table of every column. Only the rows in view are built, so that 50,000 columns open at once.
const columns = data.columns;
const FIRST_ROWS = 20;
const largest = columns.importance.reduce((most, value) => Math.max(most, value ?? 0), 0);
// Enough decimals for three digits of the largest importance.
const decimals = Math.min(Math.max(Math.ceil(-Math.log10(largest || 1)) + 2, largest < 10 ? 3 : 0), 8);
let rowsWanted = FIRST_ROWS;

function cell(row, label, ...content) {
  const made = row.insertCell();
  if (label && content.length) made.dataset.label = label;
  made.append(...content);
  return made;
}

function importanceOf(at) {
  const [value, se] = [columns.importance[at] ?? null, columns.importance_se[at]];
  if (value === null) return [];
  const bar = span("bar", "");
  bar.appendChild(span("", "")).style.width = `${(100 * Math.max(value, 0)) / (largest || 1)}%`;
  return [bar, value.toFixed(decimals) + (se === null ? "" : ` ± ${se.toFixed(decimals)}`)];
}

function substitutesOf(at) {
  if (!columns.substitutes[at].length) return [];
  const list = element("ul", { className: "names" });
  for (const textContent of columns.substitutes[at]) list.append(element("li", { textContent }));
  return [list];
}

function answerRow(at) {
  const row = element("tr");
  const isSelected = at < columns.importance.length;
  const frequency = columns.frequency[at];
  row.append(element("th", { scope: "row", textContent: withCommas(at + 1) }));
  cell(row, "", span("name", columns.name[at]), ...(isSelected ? [span("star", "\u00a0★")] : []));
  cell(row, "Importance", ...importanceOf(at));
  cell(row, "Folds that pick it", ...(frequency === null ? [] : [percent(frequency)]));
  const last = isSelected ? cell(row, "Substitutes", ...substitutesOf(at)) : cell(row, "", columns.reasons[columns.reason[at]]);
  last.className = "why";
  return row;
}

function listColumns() {
  const sought = byId("find").value.trim().toLowerCase();
  const matches = (text) => text.toLowerCase().includes(sought);
  const inReason = columns.reasons.map(matches);
  const found = [...columns.name.keys()].filter((at) => matches(columns.name[at]) || inReason[columns.reason[at]]);
  const rows = found.slice(0, rowsWanted).map(answerRow);
  byId("answers").replaceChildren(...rows);
  byId("more").hidden = rows.length === found.length;
  byId("count").textContent = found.length ? `${withCommas(rows.length)} of ${withCommas(found.length)}` : "No column matches.";
}

byId("find").addEventListener("input", () => {
  rowsWanted = FIRST_ROWS;
  listColumns();
});
byId("more").addEventListener("click", () => {
  rowsWanted += 100;
  listColumns();
});
listColumns();
