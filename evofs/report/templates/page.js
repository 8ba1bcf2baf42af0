"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const baselineStyle = () => ({ color: colour("soft"), dash: "dash", width: 1.5 });
const withCommas = (number) => number.toLocaleString("en");

// Plotly reads a subset of HTML in its labels, so users' text goes through this first.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function axis(title, more) {
  const text = asText(title).replace(/ (\(lower is better\)|on the inner folds)$/, "<br>$1");
  // Fixed ranges let a finger scroll the page over a chart.
  return { title: { text, standoff: 8, font: { size: 13 } }, gridcolor: colour("rule"), zeroline: false, automargin: true, fixedrange: true, ...more };
}

function draw(id, traces, layout) {
  const font = { family: "system-ui, sans-serif", size: 13, color: colour("ink") };
  const shared = {
    font,
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    margin: { l: 10, r: 10, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("soft"), font },
    hovermode: "closest",
    showlegend: true,
    dragmode: false,
  };
  return Plotly.react(id, traces, { ...shared, ...layout }, { displayModeBar: false, responsive: true });
}

function redrawWithTheme(drawAll) {
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
}

async function copy(button, text) {
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  byId("status").textContent = button.textContent;
  setTimeout(() => {
    button.textContent = button.dataset.label;
    byId("status").textContent = "";
  }, 1500);
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(button, byId(button.dataset.copy).textContent));
}
