// The curves of training runs.

import { GREY, literal } from "#viewer/charts.js";

/** @import {ChartData, Plotted} from "#viewer/charts.js" */
/** @import {Run, Stretch} from "#viewer/generated/messages.js" */

const CURVES = { loss: "Loss", exact_match: "EM", f1: "F1" };
const SPLITS = {
  validation: { source: "held out", mode: "lines+markers", dash: "solid" },
  train: { source: "trained on", mode: "lines", dash: "dot" },
};

/** @type {(stretch: Stretch) => number[]} */
const seenIn = ({ points }) => points.map((point) => point.questions_seen);

/** @type {(start: number, end: number) => Plotted} */
function logarithmicAxis(start, end) {
  const steps = end > 300 * start ? [1] : end > 20 * start ? [1, 3] : [1, 2, 5];
  const values = Array.from({ length: 10 }, (_, power) => steps.map((step) => step * 10 ** power))
    .flat()
    .filter((value) => 2 * start < value && value <= 2 * end);
  const texts = values.map((value) => value.toLocaleString("en", { notation: "compact" }));
  return { type: "log", tickvals: [start, ...values], ticktext: ["0", ...texts] };
}

/**
 * On a `logarithmic` axis, the first few thousand questions get as much room as the rest.
 * @type {(runs: Run[], cards: {name: string, colour: string}[], logarithmic: boolean) => ChartData[]}
 */
export function trainingCharts(runs, cards, logarithmic) {
  const counts = runs.flatMap(({ stretches }) => stretches.flatMap(seenIn)).filter(Boolean);
  if (!counts.length) counts.push(1);
  // A logarithmic axis has no 0, so the starting point stands a little before the next.
  const start = logarithmic ? Math.min(...counts) / 4 : 0;
  const breaks = runs.flatMap(({ stretches }) => stretches.slice(1).map((each) => seenIn(each)[0]));
  const shapes = [...new Set(breaks)].map((seen) => {
    const [x, line] = [Math.max(seen, start), { color: GREY, width: 1, dash: "dash" }];
    return { type: "line", x0: x, x1: x, yref: "y domain", y0: 0, y1: 1, line };
  });
  /** @type {(name: string, stretch: Stretch, metric: string) => Plotted[]} */
  const lines = (name, stretch, metric) =>
    Object.entries(SPLITS).map(([split, { source, mode, dash }]) => {
      const count = stretch.data[`${split}_questions`].toLocaleString("en");
      return {
        name: literal(name),
        x: seenIn(stretch).map((seen) => Math.max(seen, start)),
        y: stretch.points.map((point) => point[split][metric]),
        customdata: seenIn(stretch),
        text: literal(`${stretch.data.name}: ${count} ${source}`),
        mode,
        line: { color: cards.find((card) => card.name === name)?.colour, dash, width: 2 },
        marker: { size: 5 },
        hovertemplate: "%{y:.2f} after %{customdata:,} questions<br>%{text}",
      };
    });
  return Object.entries(CURVES).map(([metric, title]) => ({
    title,
    height: 280,
    traces: runs.flatMap((run) => run.stretches.flatMap((each) => lines(run.name, each, metric))),
    x: { title: "Questions seen", ...(logarithmic && logarithmicAxis(start, Math.max(...counts))) },
    y: { rangemode: "tozero" },
    shapes,
    zoomKey: JSON.stringify([runs.map(({ name }) => name), logarithmic]),
  }));
}
