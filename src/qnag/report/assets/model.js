// data.scores: the model, then its baselines, each with a score, its interval and any folds' scores. The model and
// the linear baseline also have recalls and a confusion matrix, or pairs [actual, predicted].
// data.validation: [penalty, start width, loss, standard error] for each trial. data.chosen: [penalty, start width].

const shownScore = (score) => (score === null ? "no score" : data.classes.length ? `${(100 * score).toFixed(1)}%` : `R² = ${score.toFixed(3)}`);
const classTicks = () => ({ tickvals: data.classes.map((_, i) => i), ticktext: data.classes.map((name) => plain(shortened(name, 18))), showgrid: false });

function confusionChart(section, counts) {
  const ticks = classTicks();
  const shares = counts.map((row) => row.map((count) => count / Math.max(1, row.reduce((a, b) => a + b))));
  const heat = {
    type: "heatmap", z: shares, zmin: 0, zmax: 1, text: counts.map((row) => row.map((count) => (count ? String(count) : ""))),
    texttemplate: counts.length <= 30 ? "%{text}" : "", hovertemplate: "%{text}<extra></extra>",
    colorscale: [[0, "#f6f7f9"], [0.001, "#dbe6f8"], [1, PALETTE[0]]], showscale: false, xgap: 2, ygap: 2,
  };
  chart(section, [heat], { xaxis: axis("predicted", ticks), yaxis: axis("actual", { ...ticks, autorange: "reversed" }) }, counts.length > 12 ? "tall" : "");
}

function fitChart(section, pairs, color, ends) {
  const actual = pairs.map(([x]) => x);
  const range = [ends[0] - (ends[1] - ends[0]) / 20, ends[1] + (ends[1] - ends[0]) / 20];
  const traces = [
    { x: ends, y: ends, mode: "lines", line: { color: "#9aa7ba", dash: "dash", width: 1 }, hoverinfo: "skip" },
    { x: actual, y: pairs.map(([, y]) => y), mode: "markers", marker: { color, size: 6, opacity: 0.65 }, hoverinfo: "x+y" },
  ];
  chart(section, traces, { showlegend: false, xaxis: axis(`actual ${data.label}`, { range }), yaxis: axis("predicted", { range }) });
}

function showComparison() {
  const traces = data.scores.flatMap(({ name, score, interval, folds }, i) => {
    const bars = interval && { array: [interval[1] - score], arrayminus: [score - interval[0]], symmetric: false, color: colorOf(i), width: 5 };
    return [
      { x: folds, y: folds.map(() => i + 0.25), name: "fold", mode: "markers", marker: { color: colorOf(i), size: 6, opacity: 0.5 }, hoverinfo: "x+name" },
      { x: [score], y: [i], name: plain(name), mode: "markers", marker: { color: colorOf(i), size: 12 }, error_x: bars, hoverinfo: "x+name" },
    ];
  });
  const { interval, folds } = data.scores[0];
  const note = `Scored ${data.scored_on}.${interval ? " Bars are 95% intervals." : ""}${folds.length ? " Small dots show the spread over folds." : ""}`;
  const names = { tickvals: data.scores.map((_, i) => i), ticktext: data.scores.map(({ name }) => `${plain(name)} `), range: [data.scores.length - 0.4, -0.6] };
  const xaxis = data.classes.length ? axis("accuracy", { tickformat: ".0%" }) : axis("R²");
  chart(card("Beside the baselines", note), traces, { showlegend: false, xaxis, yaxis: axis("", names) });
}

function showValidation() {
  const [penalty, width] = data.chosen;
  const line = (trials, more) => ({ x: trials.map(([x]) => x), y: trials.map(([, , y]) => y), ...more });
  const traces = [...new Set(data.validation.map(([, w]) => w))].map((each, i) => {
    const trials = data.validation.filter(([, w]) => w === each);
    const bars = { array: trials.map((trial) => trial[3]), thickness: 1 };
    return line(trials, { name: `start width ${each}`, mode: "lines+markers", line: { color: colorOf(i) }, error_y: bars });
  });
  const ring = { symbol: "circle-open", size: 16, color: INK, line: { width: 2 } };
  traces.push(line(data.validation.filter(([x, w]) => x === penalty && w === width), { name: "chosen", mode: "markers", marker: ring }));
  const section = card("Validation curve", `The loss on training rows that each trial set aside. It chose ${penalty}, the strongest penalty within one standard error of the best.`);
  const tickvals = [...new Set(data.validation.map(([x]) => x))];
  chart(section, traces, { xaxis: axis("penalty", { type: "log", tickvals }), yaxis: axis("validation loss") });
}

function showRecall() {
  const bars = data.scores.flatMap(({ name, recall }, i) => (recall ? [{ type: "bar", y: recall, name: plain(name), marker: { color: colorOf(i) } }] : []));
  const section = card("Recall of each class", `The share of its rows that were found, ${data.scored_on}.`);
  const xaxis = axis("", data.classes.length <= 60 ? classTicks() : { title: "class number" });
  chart(section, bars, { showlegend: true, xaxis, yaxis: axis("recall", { range: [0, 1.02], tickformat: ".0%" }) });
}

function showScores() {
  const values = data.scores.flatMap(({ fit }) => fit?.flat() ?? []);
  const ends = [Math.min(...values), Math.max(...values)]; // the same for each, so that they compare by eye
  data.scores.forEach((scores, i) => {
    if (!scores.confusion && !scores.fit) return;
    const heading = `${i === 0 ? "The" : "Baseline:"} ${scores.name}, ${shownScore(scores.score)}`;
    const section = card(heading, `Scored ${data.scored_on}. On the training rows: ${shownScore(scores.train_score)}.`);
    if (scores.confusion) confusionChart(section, scores.confusion);
    if (scores.fit) fitChart(section, scores.fit, colorOf(i), ends);
  });
  showComparison();
  if (data.validation) showValidation();
  if (data.classes.length) showRecall();
}
