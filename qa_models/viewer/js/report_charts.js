// The charts of a dataset's summary.

import { GREY, literal } from "./charts.js";

/** @import {ChartData} from "./charts.js" */
/** @import {Report} from "./report_view.js" */

export const ALWAYS_ABSTAINING = "always abstaining";

/** @type {(report: Report, metric: string, label: string) => ChartData[]} */
export function modelCharts({ summary, titles, colours }, metric, label) {
  const models = Object.entries(summary.models);
  /** @param {string} model */
  const own = (model) => ({ name: literal(model), marker: { color: colours[model] } });
  const scored = [...Object.keys(summary.models), ALWAYS_ABSTAINING].filter((m) => colours[m]);
  const slices = Object.entries(summary.slices).filter(([, groups]) => groups.length);
  const scores = slices.map(([trait, groups]) => ({
    title: `${label} by ${titles[trait].toLowerCase()}`,
    height: 250,
    traces: scored.map((model) => ({
      ...bars(
        groups.map(({ group }) => group),
        groups.map((each) => each.models[model]?.[metric] ?? each.always_abstaining),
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
  const line = { color: GREY, dash: "dot" };
  const lines = models.flatMap(([model, { calibration }]) => {
    if (!calibration) return [];
    const [x, y, customdata] = ["probability", "accuracy", "count"].map((field) =>
      calibration.bins.map((bin) => bin[field]),
    );
    const hovertemplate = "said %{x:.0%}, right %{y:.0%} of %{customdata:,}";
    return { ...own(model), x, y, customdata, mode: "lines+markers", hovertemplate };
  });
  const calibration = lines.length > 0 && {
    title: "Calibration: is an answer given 80% right 80% of the time?",
    height,
    traces: [{ x: [0, 1], y: [0, 1], name: "perfect", mode: "lines", line }, ...lines],
    x: { title: "Stated probability", tickformat: ".0%" },
    y: { title: "Share exactly right", tickformat: ".0%" },
  };

  /** @type {(title: string, trait: string, counts: [string, Record<string, number>][]) => ChartData | false} */
  function kindsChart(title, trait, counts) {
    const kinds = Object.keys(counts[0]?.[1] ?? {}).filter((k) => counts.some(([, of]) => of[k]));
    const traces = counts.map(([model, of]) => ({
      ...own(model),
      type: "bar",
      orientation: "h",
      x: kinds.map((kind) => of[kind]),
      y: kinds.map((kind) => kind.replace(/(?<=.{7} the) /, "<br>")),
      meta: { trait, model },
      customdata: kinds,
      hovertemplate: "%{x:,} questions",
    }));
    const y = { autorange: "reversed", showgrid: false };
    return kinds.length > 0 && { title, height, traces, x: { title: "Questions" }, y };
  }
  const findings = kindsChart(
    "Answers by the check’s finding",
    "finding",
    Object.entries(summary.findings).map(([model, { shares }]) => [
      model,
      Object.fromEntries(Object.entries(shares).map(([kind, { count }]) => [kind, count])),
    ]),
  );
  const mistakes = kindsChart(
    "Errors by kind",
    "mistake",
    models.map(([model, { mistakes }]) => [model, mistakes]),
  );
  return [findings, ...scores, calibration, mistakes].filter((chart) => chart !== false);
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

/** @type {(groups: string[], y: (number | null)[]) => object} */
const bars = (groups, y) => ({ type: "bar", x: groups, y, customdata: groups });
