// data.runs: for each optimizer its label, its totals, and lists by step (thinned for a long run).

const runLine = (run, i, y, more = {}) => ({
  x: run.steps, y, name: plain(run.label), mode: y.length < 30 ? "lines+markers" : "lines",
  line: { color: colorOf(i), width: 2 }, marker: { size: 5 }, showlegend: data.runs.length > 1, ...more,
});

function restartMarks(run, i, y) {
  const kept = (list) => list.filter((_, k) => run.restarts[k]);
  return {
    x: kept(run.steps), y: kept(y), mode: "markers", name: "restart", showlegend: i === 0,
    marker: { symbol: "circle-open", size: 7, color: colorOf(i), line: { width: 1.5 } },
  };
}

function spansDecades(lists) {
  const values = lists.flat().filter((x) => x !== null);
  const positive = values.filter((x) => x > 0);
  return values.every((x) => x >= 0) && Math.max(...positive) > 30 * Math.min(...positive);
}

// Over few decades Plotly would label minor ticks with bare digits, which read as other numbers.
function logarithmic(lists) {
  const positive = lists.flat().filter((x) => x > 0);
  const decades = Math.log10(Math.max(...positive) / Math.min(...positive));
  return decades < 1.2 ? { type: "linear" } : { type: "log", dtick: Math.ceil(decades / 6) };
}

function showValues() {
  const sampled = data.runs.some((run) => run.shots);
  const asGap = data.floor && !sampled;
  const lists = data.runs.map((run) => run.values.map((x) => (asGap && x !== null ? Math.max(x - data.floor.value, 1e-16) : x)));
  const traces = data.runs.flatMap((run, i) => [runLine(run, i, lists[i]), restartMarks(run, i, lists[i])]);
  if (data.floor && sampled) {
    const x = [0, Math.max(...data.runs.map((run) => run.step_count))];
    traces.push({ x, y: x.map(() => data.floor.value), name: data.floor.name, mode: "lines", line: { color: INK, dash: "dash", width: 1 } });
  }
  const warmUp = data.warms_up ? " The first steps have the lightest penalty, so the loss jumps where the chosen one begins." : "";
  const section = asGap
    ? card("Gap to the exact value", `How far each step is from ${data.floor.name}, ${figure(data.graph ? -data.floor.value : data.floor.value, 10)}.`)
    : card(`${valueName[0].toUpperCase()}${valueName.slice(1)} by step`, sampled ? "Each point is an estimate from shots." : `Lower is better.${warmUp}`);
  chart(section, traces, { xaxis: axis("step"), yaxis: axis(asGap ? "gap" : valueName, spansDecades(lists) ? logarithmic(lists) : { type: "linear" }) });
}

function showGradients() {
  const traces = data.runs.flatMap((run, i) => [runLine(run, i, run.gradient_norms), restartMarks(run, i, run.gradient_norms)]);
  const restarted = data.runs.some((run) => run.restarts.includes(true));
  const section = card("Gradient norm by step", restarted ? "A ring marks a restart, where the momentum was dropped." : "The exact gradient falls to zero at a minimum.");
  chart(section, traces, { xaxis: axis("step"), yaxis: axis("gradient norm", logarithmic(data.runs.map((run) => run.gradient_norms))) });
}

function showReadouts() {
  const traces = data.runs.flatMap((run, i) => [
    runLine(run, i, run.readout_exact, { mode: "lines", name: `${plain(run.label)}, exact`, showlegend: true }),
    { x: run.steps, y: run.readout, mode: "markers", name: "sampled", marker: { color: colorOf(i), size: 8 } },
  ]);
  const section = card("The point on qubits", "P(0…0) − P(1…1) after each step. The circuit shows the point; it does not steer the optimizer.");
  chart(section, traces, { xaxis: axis("step"), yaxis: axis("readout", { range: [-1.1, 1.1] }) });
}

function showRunTable() {
  const columns = [
    [valueName, (run) => run.value],
    ["exact value", (run) => run.exact_value],
    ["steps", (run) => run.step_count],
    ["evaluations", (run) => run.evaluations],
    ["shots", (run) => run.total_shots],
    ["median of starts", (run) => run.starts?.median],
    ["worst of starts", (run) => run.starts?.worst],
    ["largest stable rate", (run) => run.stable_lr],
  ].filter(([, of]) => data.runs.some((run) => typeof of(run) === "number"));
  const table = add(add(card("", "", "wide"), "div", "scroll"), "table");
  const head = add(table, "tr");
  for (const name of ["optimizer", ...columns.map(([name]) => name), "ended"]) add(head, "th", "", name);
  data.runs.forEach((run, i) => {
    const row = add(table, "tr");
    const label = add(row, "td");
    add(label, "span", "swatch").style.background = colorOf(i);
    label.append(run.label);
    for (const [, of] of columns) add(row, "td", "", figure(of(run)));
    add(row, "td", "", run.stop_reason.replace("_", " "));
  });
}
