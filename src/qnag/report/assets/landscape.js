// data.landscape: the objective on a grid of one or two parameters. Each run has its points and look-aheads.

const GROUND = [[0, "#fffef6"], [0.25, "#e6efe4"], [0.55, "#b7d1d6"], [1, "#7391b5"]];

// A surface whose walls are far higher than its floor is drawn as log(1 + height), so that both show.
function heightScale(grid) {
  const sorted = grid.flat().filter((x) => x !== null).sort((a, b) => a - b);
  const [low, high] = [sorted[0], sorted[sorted.length - 1]];
  const unit = sorted[Math.floor(sorted.length / 30)] - low;
  const steep = data.landscape.names.length === 2 && unit > 0 && high - low > 100 * unit;
  const of = (x) => (x === null || !steep ? x : Math.log10(1 + Math.max(x - low, 0) / unit));
  return { of, low: of(low), high: of(high), name: steep ? "log scale" : "value", steep };
}

// The grid's value nearest to a point, since a look-ahead has none of its own.
function groundAt(point) {
  const { axes, values } = data.landscape;
  const index = axes.map((ticks, d) => Math.round(((point[d] - ticks[0]) / (ticks[ticks.length - 1] - ticks[0])) * (ticks.length - 1)));
  return values[index[1] ?? 0]?.[index[0]] ?? null;
}

// A run up to a step, as lists of places [x, y, value]: its path, its dotted look-aheads, and where it stands.
function runUpTo(run, step) {
  const count = run.points?.filter((_, k) => run.steps[k] <= step).length ?? 0;
  const reach = Math.max(...data.landscape.axes.flat().map(Math.abs));
  const isInSight = (point) => point.every((x) => x !== null && Math.abs(x) < 100 * reach); // a diverged run leaves it
  const place = (point, k, value) => (isInSight(point) ? [point[0], point[1] ?? run.steps[k], value] : [null, null, null]);
  const path = (run.points ?? []).slice(0, count).map((point, k) => place(point, k, run.values[k]));
  const looks = path.slice(1).flatMap((_, k) => {
    const ahead = run.lookaheads[k + 1];
    const moved = run.steps[k + 1] === run.steps[k] + 1 && ahead.some((x, d) => x !== run.points[k][d]);
    return moved ? [path[k], place(ahead, k + 1, groundAt(ahead)), [null, null, null]] : [];
  });
  return [path, looks, path.slice(-1)];
}

function runTraces(type) {
  const size = type === "scatter3d" ? 0.55 : 1;
  return data.runs.flatMap((run, i) => [
    { type, name: plain(run.label), mode: "lines+markers", line: { color: colorOf(i), width: 2 / size / size }, marker: { size: 4 * size, color: colorOf(i) } },
    { type, name: "look-ahead", mode: "lines+markers", line: { color: colorOf(i), width: 1.3 / size, dash: "dot" }, showlegend: false,
      marker: { size: 6 * size, color: colorOf(i), symbol: "circle-open" }, hoverinfo: "name" },
    { type, mode: "markers", marker: { size: 13 * size, color: colorOf(i), line: { color: "#fff", width: 2 } }, showlegend: false, hoverinfo: "skip" },
  ]);
}

const startMark = (type) => ({
  type, name: "start", mode: "markers", marker: { symbol: type === "scatter" ? "star" : "diamond", size: type === "scatter" ? 15 : 5, color: INK },
});

function showPlayer(lastStep, draw) {
  const section = card("", "", "wide player");
  const button = add(section, "button", "", "Play");
  const steps = [...new Set(data.runs.flatMap((run) => run.steps))].sort((a, b) => a - b);
  const slider = Object.assign(add(section, "input"), { type: "range", min: 0, max: steps.length - 1, value: steps.length - 1, ariaLabel: "step" });
  const label = add(section, "output");
  let timer = null;
  const show = () => {
    label.textContent = `step ${steps[slider.value]} of ${lastStep}`;
    return draw(steps[slider.value]);
  };
  const pause = () => {
    clearTimeout(timer);
    timer = null;
    button.textContent = "Play";
  };
  const advance = () => {
    show();
    const at = Number(slider.value);
    if (at >= steps.length - 1) return pause();
    // Early steps hold the action, so later ones go by faster.
    timer = setTimeout(() => {
      slider.value = at + 1 + Math.floor(at / 30);
      advance();
    }, Math.max(40, Math.min(400, 4000 / steps.length)));
  };
  button.onclick = () => {
    if (timer !== null) return pause();
    if (Number(slider.value) === steps.length - 1) slider.value = 0;
    button.textContent = "Pause";
    advance();
  };
  slider.oninput = () => {
    pause();
    show();
  };
  show();
}

function showLandscape() {
  const { names, axes, values } = data.landscape;
  const isMap = names.length === 2;
  const height = heightScale(values);
  const heights = values.map((row) => row.map(height.of));
  const ends = (ticks) => [ticks[0], ticks[ticks.length - 1]];
  const margin = 0.06 * (height.high - height.low);
  const heightRange = [height.low - margin, height.high + margin];
  const lastStep = Math.max(...data.runs.map((run) => run.step_count));

  const ground = isMap
    ? { type: "contour", x: axes[0], y: axes[1], z: heights, colorscale: GROUND, showscale: false, ncontours: 22, line: { width: 0.5, color: "#ffffff" }, hoverinfo: "x+y" }
    : { x: axes[0], y: values[0], mode: "lines", line: { color: "#9aa7ba", width: 3 }, showlegend: false };
  const note = "The star is the start. Dotted lines run to the look-ahead points.";
  const flat = chart(card(isMap ? "The path on the map" : "The path on the curve", note), [ground, ...runTraces("scatter"), startMark("scatter")], {
    xaxis: axis(names[0], { range: ends(axes[0]) }),
    yaxis: isMap ? axis(names[1], { range: ends(axes[1]) }) : axis(valueName, { range: heightRange }),
  }, "tall");

  // With one parameter, the second direction is time.
  const depth = isMap ? axes[1] : [0, Math.max(lastStep, 1)];
  const surface = { type: "surface", x: axes[0], y: depth, z: isMap ? heights : [heights[0], heights[0]], colorscale: GROUND, showscale: false, opacity: 0.8,
                    hoverinfo: "skip", lighting: { ambient: 0.85, diffuse: 0.35, specular: 0 } };
  const solid = chart(card("The path on the surface", "Drag to turn it."), [surface, ...runTraces("scatter3d"), startMark("scatter3d")], {
    showlegend: false,
    uirevision: "kept",
    margin: { l: 0, r: 0, t: 0, b: 0 },
    scene: {
      xaxis: { title: { text: plain(names[0]) }, range: ends(axes[0]) },
      yaxis: { title: { text: isMap ? plain(names[1]) : "step" }, range: ends(depth) },
      zaxis: { title: { text: height.name }, range: heightRange, showticklabels: !height.steep },
      aspectmode: "manual",
      aspectratio: { x: 1.15, y: 1.15, z: 0.6 },
      camera: { eye: { x: 0.85, y: -1.65, z: 1.15 }, center: { x: 0, y: 0, z: -0.18 } },
    },
  }, "tall");

  showPlayer(lastStep, (step) => {
    const lists = [...data.runs.flatMap((run) => runUpTo(run, step)), runUpTo(data.runs[0], 0)[0]];
    const indices = lists.map((_, k) => k + 1);
    const part = (d, convert = (x) => x) => lists.map((list) => list.map((place) => convert(place[d])));
    Plotly.restyle(flat, { x: part(0), y: part(isMap ? 1 : 2) }, indices);
    Plotly.restyle(solid, { x: part(0), y: part(1), z: part(2, (x) => (x === null ? x : height.of(x) + margin / 4)) }, indices);
  });
}
