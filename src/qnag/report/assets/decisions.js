// data.decisions: predictions on a grid, for classes each with its probability, and some rows' places on it.

function showDecisions() {
  const { names, axes, rows, labels, predictions, per_cent: perCent, trained_rows: trainedRows } = data.decisions;
  const classes = data.classes;
  const inRows = (list) => axes[1].map((_, j) => list.slice(j * axes[0].length, (j + 1) * axes[0].length));
  const grid = inRows(predictions);
  const dots = (chosen, marker, more) => {
    const kept = (list) => list.filter((_, k) => chosen(k));
    const symbol = kept(labels.map((_, k) => (k < trainedRows ? "circle" : "diamond")));
    return { x: kept(rows[0]), y: kept(rows[1]), mode: "markers", marker: { size: 7, symbol, line: { color: "#fff", width: 0.8 }, ...marker }, ...more };
  };
  const ground = { type: "heatmap", x: axes[0], y: axes[1], z: grid, showscale: false, hoverinfo: "skip" };
  let traces;
  if (classes.length) {
    // Each class has a band of the colour scale, from white where it is no likelier than chance to its own colour.
    const bands = classes.flatMap((_, i) => [[i / classes.length, "#fff"], [(i + 1) / classes.length, colorOf(i)]]);
    const chance = 1 / classes.length;
    const shades = predictions.map((k, at) => k + 0.02 + (0.96 * Math.max(0, perCent[at] / 100 - chance)) / (1 - chance));
    traces = [
      { ...ground, z: inRows(shades), colorscale: bands, zmin: 0, zmax: classes.length, opacity: 0.42,
        customdata: inRows(perCent), hoverinfo: "all", hovertemplate: "%{customdata}% sure<extra></extra>" },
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
  const section = card("Decision map", `The ground shows predictions${classes.length ? ", paler where they are less sure" : ""}; dots are training rows and diamonds held-out rows.${slice}`, "wide");
  const range = (ticks) => ({ range: [ticks[0], ticks[ticks.length - 1]], showgrid: false });
  const isCurve = !classes.length && names[1] === "";
  const yaxis = isCurve ? axis(data.label) : axis(names[1], { ...range(axes[1]), visible: names[1] !== "" });
  chart(section, traces, { xaxis: axis(names[0], range(axes[0])), yaxis }, "tall");
}
