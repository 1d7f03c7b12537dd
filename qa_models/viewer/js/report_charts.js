// The charts of a dataset's summary.

import { GREY, literal } from "./charts.js";

/** @import {ChartData} from "./charts.js" */
/** @import {Report} from "./report_view.js" */

/** @type {(report: Report, metric: string, label: string) => ChartData[]} */
export function modelCharts({ summary, titles, colours }, metric, label) {
  const models = Object.entries(summary.models);
  /** @param {string} model */
  const own = (model) => ({ name: literal(model), marker: { color: colours[model] } });
  const slices = Object.entries(summary.slices).filter(([, groups]) => groups.length);
  const scores = slices.map(([trait, groups]) => ({
    title: `${label} by ${titles[trait].toLowerCase()}`,
    height: 250,
    traces: models.map(([model]) => ({
      ...bars(
        groups.map(({ group }) => group),
        groups.map((each) => each.models[model][metric]),
      ),
      ...own(model),
      meta: { trait, scored: true },
      hovertemplate: "%{x}: %{y:.1f}",
    })),
    labels: groups.map(({ group, count }) => [group, `(${count.toLocaleString("en")})`]),
    x: {},
    y: { title: label, range: [0, 100] },
  }));

  const height = Math.max(280, 40 + 45 * models.length);
  const perfect = {
    x: [0, 1],
    y: [0, 1],
    name: "perfect",
    mode: "lines",
    line: { color: GREY, dash: "dot" },
  };
  const lines = models.flatMap(([model, { calibration }]) => {
    const [x, y, customdata] = ["probability", "accuracy", "count"].map((field) =>
      calibration?.bins.map((bin) => bin[field]),
    );
    const hovertemplate = "said %{x:.0%}, right %{y:.0%} of %{customdata:,}";
    return calibration
      ? { ...own(model), x, y, customdata, mode: "lines+markers", hovertemplate }
      : [];
  });
  const calibration = {
    title: "Calibration: is an answer given 80% right 80% of the time?",
    height,
    traces: [perfect, ...lines],
    x: { title: "Stated probability", tickformat: ".0%" },
    y: { title: "Share exactly right", tickformat: ".0%" },
  };

  const kinds = Object.keys(models[0]?.[1].mistakes ?? {}).filter((kind) =>
    models.some(([, { mistakes }]) => mistakes[kind]),
  );
  const mistakes = {
    title: "Errors by kind",
    height,
    traces: models.map(([model, { mistakes }]) => ({
      ...own(model),
      type: "bar",
      orientation: "h",
      x: kinds.map((kind) => mistakes[kind]),
      y: kinds.map((kind) => kind.replace(" the ", " the<br>")),
      meta: { trait: "mistake", model },
      customdata: kinds,
      hovertemplate: "%{x:,} questions",
    })),
    x: { title: "Questions" },
    y: { autorange: "reversed", showgrid: false },
  };
  return [...scores, ...(lines.length ? [calibration] : []), ...(kinds.length ? [mistakes] : [])];
}

/** @type {(report: Report) => ChartData[]} */
export const questionCharts = ({ summary, titles }) =>
  Object.entries(summary.distributions).map(([trait, counts]) => ({
    title: titles[trait],
    height: 190,
    traces: [
      {
        ...bars(Object.keys(counts), Object.values(counts)),
        marker: { color: GREY },
        meta: { trait },
        hovertemplate: "%{x}: %{y:,} questions<extra></extra>",
      },
    ],
    labels: Object.keys(counts).map((group) => [group]),
    x: {},
    y: { title: "Questions" },
  }));

/** @type {(groups: string[], y: number[]) => object} */
const bars = (groups, y) => ({ type: "bar", x: groups, y, customdata: groups });
