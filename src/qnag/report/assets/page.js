// What every panel uses. A user's text reaches the page only through textContent or plain().

const data = JSON.parse(document.getElementById("data").textContent);
const PALETTE = ["#2563c9", "#e4672b", "#1a9a6c", "#b0409b", "#c99a0b", "#2aa3c4", "#d1384f", "#6b5bd2", "#7a8a24", "#7d6650"];
const INK = "#1c2333";
const colorOf = (i) => (i < PALETTE.length ? PALETTE[i] : `hsl(${Math.round(i * 137.5) % 360}, 55%, ${38 + (i % 3) * 9}%)`);
const valueName = data.value_name ?? "value";

// Plotly reads tags and entities in its labels.
const plain = (text) => String(text).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
const figure = (x, digits = 7) => {
  if (x === null || x === undefined) return "–";
  return x !== 0 && (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e7) ? x.toExponential(3) : String(Number(x.toPrecision(digits)));
};

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

function card(heading, note = "", className = "") {
  const section = add(document.querySelector("main"), "section", className);
  if (heading) add(section, "h2", "", heading);
  if (note) add(section, "p", "note", note);
  return section;
}

const axis = (title, more = {}) => ({
  title: { text: plain(title), standoff: 8 }, gridcolor: "#edf0f4", zeroline: false, automargin: true, exponentformat: "e", ...more,
});

function chart(section, traces, layout, className = "") {
  const area = add(section, "div", `chart ${className}`);
  const shared = {
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: INK },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
  };
  Plotly.newPlot(area, traces, { ...shared, ...layout }, { responsive: true, displaylogo: false, toImageButtonOptions: { scale: 3 } });
  return area;
}

function render() {
  if (data.landscape) showLandscape();
  if (data.scores) showScores();
  if (data.graph) showGraph();
  if (data.decisions) showDecisions();
  showValues();
  showGradients();
  if (data.runs[0].readout) showReadouts();
  if (data.states) showStates();
  showRunTable();
  if (data.circuit) showCircuit();
  const sections = document.querySelectorAll("section:not(.wide)");
  if (sections.length % 2 === 1) {
    const last = sections[sections.length - 1];
    last.classList.add("wide");
    last.querySelectorAll(".chart").forEach((area) => Plotly.relayout(area, { autosize: true }));
  }
  const caveat = data.circuit ? " Every circuit here was simulated on a classical computer; nothing on this page shows a quantum advantage." : "";
  document.querySelector("footer").textContent = `Made by qnag ${data.version}.${caveat}`;
}
