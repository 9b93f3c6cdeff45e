// data.circuit: its first gates, and for a model what comes before and after them.
// data.states: the likeliest outcomes. data.graph: nodes, edges and one side of the cut.

// Each gate takes the first column in which all the wires that it spans are free.
function placeGates(gates, qubits) {
  const free = new Array(qubits).fill(0);
  const widths = [];
  const placed = gates.map((gate) => {
    const wires = [...gate.targets, ...gate.controls, ...gate.zero_controls];
    const [top, bottom] = [Math.min(...wires), Math.max(...wires)];
    const column = Math.max(...free.slice(top, bottom + 1));
    free.fill(column + 1, top, bottom + 1);
    const controlled = wires.length > gate.targets.length;
    const boxed = !(gate.name === "swap" || (controlled && (gate.name === "x" || gate.name === "z")));
    const name = gate.name.toUpperCase() + (gate.inverse ? "†" : "");
    const angles = shortened(gate.angles, 14);
    const width = boxed ? Math.max(30, 9 * name.length + 10, 5.6 * angles.length + 10) : 16;
    widths[column] = Math.max(widths[column] ?? 0, width);
    return { gate, top, bottom, column, boxed, name, angles, width };
  });
  return { placed, widths };
}

function drawGate(svg, { gate, top, bottom, boxed, name, angles, width }, x, yOf) {
  const group = addShape(svg, "g", { stroke: INK, "stroke-width": 1.2 });
  addShape(group, "title", {}, gate.angles ? `${name}(${gate.angles})` : name);
  addShape(group, "line", { x1: x, x2: x, y1: yOf(top), y2: yOf(bottom) });
  for (const q of gate.controls) addShape(group, "circle", { cx: x, cy: yOf(q), r: 3.5, fill: INK });
  for (const q of gate.zero_controls) addShape(group, "circle", { cx: x, cy: yOf(q), r: 3.5, fill: "#fff" });
  for (const y of gate.targets.map(yOf)) {
    if (boxed) {
      const trained = /[^-+\d.e, ]/.test(gate.angles);
      addShape(group, "rect", { x: x - width / 2, y: y - 15, width, height: 30, rx: 5, fill: trained ? "#dbe6f8" : "#f1f3f6", stroke: trained ? PALETTE[0] : "#9aa7ba" });
      addShape(group, "text", { x, y: angles ? y - 6 : y, stroke: "none", "font-weight": 600, fill: INK }, name);
      addShape(group, "text", { x, y: y + 7, stroke: "none", "font-size": 9, fill: INK }, angles);
    } else if (gate.name === "swap") {
      addShape(group, "path", { d: `M${x - 5} ${y - 5}l10 10m0 -10l-10 10` });
    } else if (gate.name === "z") {
      addShape(group, "circle", { cx: x, cy: y, r: 3.5, fill: INK });
    } else {
      addShape(group, "circle", { cx: x, cy: y, r: 8, fill: "#fff" });
      addShape(group, "path", { d: `M${x - 8} ${y}h16M${x} ${y - 8}v16` });
    }
  }
}

function drawStage(svg, left, width, height, [title, ...lines]) {
  addShape(svg, "rect", { x: left, y: 4, width, height: height - 8, rx: 8, fill: "#e3f4ec", stroke: PALETTE[2] });
  const top = height / 2 - 8 * lines.length;
  addShape(svg, "text", { x: left + width / 2, y: top, "font-weight": 600, fill: INK }, title);
  lines.forEach((line, i) => addShape(svg, "text", { x: left + width / 2, y: top + 16 * (i + 1), "font-size": 11, fill: INK }, line));
}

// The lines of text in each box.
function modelStages({ features, angles, readouts, outputs }) {
  const some = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const named = readouts.length <= 4 ? readouts : [...readouts.slice(0, 3), `and ${readouts.length - 3} more`];
  return {
    encoder: angles ? ["Encoder", some(features, "feature"), "w · x + b", some(angles, "angle")] : ["Inputs", some(features, "feature"), "scaled 0 to 1"],
    readouts: ["Readouts", ...named],
    head: data.classes.length ? ["Head", "linear, softmax", `${outputs} classes`] : ["Head", "linear", shortened(data.label, 15)],
  };
}

function showCircuit() {
  const { qubits, wires, gate_count: gateCount, input_count: inputCount, model } = data.circuit;
  const rowsOf = (list) => list.map((qubit) => wires.indexOf(qubit));
  const gates = data.circuit.gates.map((gate) =>
    ({ ...gate, targets: rowsOf(gate.targets), controls: rowsOf(gate.controls), zero_controls: rowsOf(gate.zero_controls) }));
  const { placed, widths } = placeGates(gates, wires.length);
  const stage = 104;
  const start = model ? stage + 20 : 0;
  const lefts = widths.reduce((sums, width) => [...sums, sums[sums.length - 1] + width + 12], [start + 52]);
  const end = lefts[lefts.length - 1] + 8;
  const [width, height] = [model ? end + 2 * stage + 26 : end, Math.max(40 * wires.length + 6, model ? 110 : 0)];
  const yOf = (row) => height / 2 + 40 * (row - (wires.length - 1) / 2);
  const cut = data.circuit.has_gaps ? ` Only ${gates.length} gates among ${wires.length} of the qubits are drawn; circuit.qasm has them all.` : !data.circuit.is_whole ? ` The first ${gates.length} gates are drawn; circuit.qasm has them all.` : "";
  const note = `${qubits} qubits, ${gateCount} gates and ${inputCount} inputs. Blue gates depend on inputs${model ? ", and green boxes are classical" : ""}.${cut}${wires.length < qubits && !data.circuit.has_gaps ? " Qubits with no gate here are left out." : ""}`;
  const svg = addShape(add(card("The circuit", note, "wide"), "div", "scroll"), "svg", { class: "drawing", width, height, role: "img", "aria-label": "circuit diagram" });
  for (let q = 0; q < wires.length; q++) {
    addShape(svg, "text", { x: start + 16, y: yOf(q), fill: "#5d6679" }, `q${wires[q]}`);
    addShape(svg, "line", { x1: start + 36, x2: end, y1: yOf(q), y2: yOf(q), stroke: "#9aa7ba" });
  }
  for (const each of placed) drawGate(svg, each, lefts[each.column] + widths[each.column] / 2, yOf);
  if (!model) return;
  const { encoder, readouts, head } = modelStages(model);
  drawStage(svg, 1, stage, height, encoder);
  drawStage(svg, end, stage, height, readouts);
  drawStage(svg, end + stage + 24, stage, height, head);
  for (const x of [stage + 5, end + stage + 4]) addShape(svg, "path", { d: `M${x} ${height / 2}h15m-5 -5l5 5l-5 5`, stroke: INK, fill: "none" });
}

function showStates() {
  const bars = { type: "bar", orientation: "h", y: data.states.map((state) => state.bits), x: data.states.map((state) => state.probability),
                 marker: { color: PALETTE[0] }, texttemplate: "%{x:.3g}", textposition: "outside", cliponaxis: false };
  const order = data.graph && !data.state_qubits ? `The rightmost bit is node ${data.graph.nodes[0]}.` 
    : data.state_qubits ? `The bits are of qubits ${[...data.state_qubits].reverse().join(", ")}; the others stay 0.` : "Qubit 0 is rightmost.";
  const section = card("The likeliest states", `At the final point${data.noisy ? ", without the noise" : ""}. ${order}`);
  chart(section, [bars], { margin: { l: 10, r: 60, t: 10, b: 10 }, xaxis: axis("probability"),
                           yaxis: axis("", { type: "category", autorange: "reversed", ticksuffix: " ", tickfont: { family: "monospace" } }) });
}

// The two sides face each other on arcs, so that every cut edge crosses the middle.
function showGraph() {
  const { nodes, edges, side } = data.graph;
  const sideOf = nodes.map((name) => (side.includes(name) ? 0 : 1));
  const places = nodes.map((_, i) => {
    const peers = sideOf.flatMap((s, k) => (s === sideOf[i] ? [k] : []));
    const turn = ((peers.indexOf(i) + 0.5) / peers.length - 0.5) * 2.2;
    return [280 + (sideOf[i] ? 1 : -1) * 175 * Math.cos(turn), 165 + 165 * Math.sin(turn)];
  });
  const isCut = ([a, b]) => sideOf[a] !== sideOf[b];
  const section = card("The best cut found", `${edges.filter(isCut).length} of ${edges.length} edges are cut; the others are dashed.`);
  const svg = addShape(section, "svg", { class: "drawing", viewBox: "0 0 560 330", role: "img", "aria-label": "the cut graph" });
  const heaviest = Math.max(...edges.map(([, , weight]) => Math.abs(weight))) || 1;
  for (const edge of edges) {
    const [[x1, y1], [x2, y2]] = [places[edge[0]], places[edge[1]]];
    const line = addShape(svg, "line", { x1, y1, x2, y2, stroke: isCut(edge) ? INK : "#9aa7ba", "stroke-dasharray": isCut(edge) ? "" : "4 4",
                                         "stroke-width": 0.5 + (1.3 * Math.abs(edge[2])) / heaviest });
    addShape(line, "title", {}, `${nodes[edge[0]]} – ${nodes[edge[1]]}: ${edge[2]}`);
  }
  places.forEach(([x, y], i) => {
    addShape(svg, "circle", { cx: x, cy: y, r: 9, fill: PALETTE[sideOf[i]], stroke: "#fff", "stroke-width": 2 });
    addShape(svg, "text", { x: x + (sideOf[i] ? 14 : -14), y, "text-anchor": sideOf[i] ? "start" : "end", fill: INK }, shortened(nodes[i], 13));
  });
}
