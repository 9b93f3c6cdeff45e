// data.scores: the model, then its baseline, each with a confusion matrix or with pairs [actual, predicted].
// data.decisions: predictions on a grid, and some rows' places on it.

function confusionChart(section, counts) {
  const ticks = { tickvals: data.classes.map((_, i) => i), ticktext: data.classes.map((name) => plain(shortened(name, 18))), showgrid: false };
  const shares = counts.map((row) => row.map((count) => count / Math.max(1, row.reduce((a, b) => a + b))));
  const heat = {
    type: "heatmap", z: shares, zmin: 0, zmax: 1, text: counts.map((row) => row.map((count) => (count ? String(count) : ""))),
    texttemplate: counts.length <= 30 ? "%{text}" : "", hovertemplate: "%{text}<extra></extra>",
    colorscale: [[0, "#f6f7f9"], [0.001, "#dbe6f8"], [1, PALETTE[0]]], showscale: false, xgap: 2, ygap: 2,
  };
  chart(section, [heat], { xaxis: axis("predicted", ticks), yaxis: axis("actual", { ...ticks, autorange: "reversed" }) }, counts.length > 12 ? "tall" : "");
}

function fitChart(section, pairs, color) {
  const actual = pairs.map(([x]) => x);
  const ends = [Math.min(...actual), Math.max(...actual)];
  const traces = [
    { x: ends, y: ends, mode: "lines", line: { color: "#9aa7ba", dash: "dash", width: 1 }, hoverinfo: "skip" },
    { x: actual, y: pairs.map(([, y]) => y), mode: "markers", marker: { color, size: 6, opacity: 0.65 }, hoverinfo: "x+y" },
  ];
  chart(section, traces, { showlegend: false, xaxis: axis(`actual ${data.label}`), yaxis: axis("predicted") });
}

function showScores() {
  const shown = (score) => (score === null ? "no score" : data.classes.length ? `${(100 * score).toFixed(1)}%` : `R² = ${score.toFixed(3)}`);
  data.scores.forEach((scores, i) => {
    const heading = `${i === 0 ? "The" : "Baseline:"} ${scores.name}, ${shown(scores.score)}`;
    const section = card(heading, `Scored ${data.scored_on}. On the training rows: ${shown(scores.train_score)}.`);
    if (scores.confusion) confusionChart(section, scores.confusion);
    if (scores.fit) fitChart(section, scores.fit, colorOf(i));
  });
}

function showDecisions() {
  const { names, axes, rows, labels, predictions, trained_rows: trainedRows } = data.decisions;
  const classes = data.classes;
  const grid = axes[1].map((_, j) => predictions.slice(j * axes[0].length, (j + 1) * axes[0].length));
  const dots = (chosen, marker, more) => {
    const kept = (list) => list.filter((_, k) => chosen(k));
    const symbol = kept(labels.map((_, k) => (k < trainedRows ? "circle" : "diamond")));
    return { x: kept(rows[0]), y: kept(rows[1]), mode: "markers", marker: { size: 7, symbol, line: { color: "#fff", width: 0.8 }, ...marker }, ...more };
  };
  const ground = { type: "heatmap", x: axes[0], y: axes[1], z: grid, showscale: false, hoverinfo: "skip" };
  let traces;
  if (classes.length) {
    const bands = classes.flatMap((_, i) => [[i / classes.length, colorOf(i)], [(i + 1) / classes.length, colorOf(i)]]);
    traces = [
      { ...ground, colorscale: bands, zmin: -0.5, zmax: classes.length - 0.5, opacity: 0.2 },
      ...classes.map((name, i) => dots((k) => labels[k] === i, { color: colorOf(i) }, { name: plain(shortened(name, 24)), showlegend: classes.length <= 12 })),
    ];
  } else if (names[1] === "") {
    traces = [
      { ...dots(() => true, { color: PALETTE[0] }), y: labels, name: "rows" },
      { x: axes[0], y: grid[0], mode: "lines", line: { color: PALETTE[1], width: 3 }, name: "model" },
    ];
  } else {
    const [low, high] = [Math.min(...labels), Math.max(...labels)];
    traces = [
      { ...ground, colorscale: "Viridis", zmin: low, zmax: high, opacity: 0.75, zsmooth: "best", showscale: true, colorbar: { thickness: 10 } },
      dots(() => true, { color: labels, colorscale: "Viridis", cmin: low, cmax: high }, { showlegend: false }),
    ];
  }
  const slice = data.decisions.is_slice ? " The ground is one slice through the features, and rows lie off it, so a dot on another colour need not be a mistake." : "";
  const section = card("Decision map", `The ground shows predictions; dots are training rows and diamonds held-out rows.${slice}`, "wide");
  const range = (ticks) => ({ range: [ticks[0], ticks[ticks.length - 1]], showgrid: false });
  const isCurve = !classes.length && names[1] === "";
  const yaxis = isCurve ? axis(data.label) : axis(names[1], { ...range(axes[1]), visible: names[1] !== "" });
  chart(section, traces, { xaxis: axis(names[0], range(axes[0])), yaxis }, "tall");
}
