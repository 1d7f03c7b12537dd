// The scores and charts of a dataset, for the Dataset tab and for `evaluate --report` alike.

import { ChartGrid } from "./charts.js";
import { h, noticeList, refill, switcher } from "./dom.js";
import { counted, table, tableRow } from "./tables.js";

/** @import {ChartData, OnPick} from "./charts.js" */

/**
 * @typedef {{mean: number, low: number, high: number}} Interval
 * @typedef {{exact_match: Interval, f1: Interval}} Scores
 *
 * @typedef {object} Extras
 * @property {{expected_error: number} | null} calibration
 * @property {Scores & {count: number}} [answerable]
 * @property {Scores & {count: number}} [unanswerable]
 * @property {{f1: {score: number, threshold: number}}} [best_threshold]
 *
 * @typedef {object} Summary As `summary.py` gives it.
 * @property {string} name
 * @property {number} questions
 * @property {number} scored
 * @property {string[]} notices
 * @property {Record<string, Scores & Extras>} models
 * @property {(Scores & {first: string, second: string})[]} differences
 *
 * @typedef {{summary: Summary, charts: ChartData[]}} Report
 */

/** @type {[string, string][]} */
const METRICS = [
  ["f1", "F1"],
  ["exact_match", "EM"],
];

/** @param {Interval | undefined} interval */
function intervalCell(interval, signed = false) {
  if (!interval) return "–";
  /** @param {number} value */
  const text = (value) => `${signed && value > 0 ? "+" : ""}${value.toFixed(1)}`.replace("-", "−");
  const range = `${text(interval.low)} to ${text(interval.high)}`;
  return [h("strong", {}, text(interval.mean)), " ", h("span.ss-muted", {}, range)];
}

/** @type {(title: string, content: HTMLElement | false, caption: string) => HTMLElement} */
const card = (title, content, caption) =>
  h("section.ss-card", {}, h("h3", {}, title), content, h("p.ss-caption", {}, caption));

/** @param {Summary} summary */
function scoresCard({ name, questions, scored, models }) {
  const rows = Object.entries(models).map(([model, { exact_match, f1, calibration }]) => {
    const error = calibration?.expected_error.toFixed(3) ?? "–";
    return tableRow([model, intervalCell(exact_match), intervalCell(f1), error]);
  });
  const unscored = counted(questions - scored, "question");
  return card(
    `${name}: ${counted(questions, "question")}`,
    scored > 0 && table(["Model", "EM", "F1", "Calibration error"], rows),
    (scored ? "Ranges are 95% bootstrap intervals. " : "") +
      (scored < questions ? `With no gold answer, so predicted and not scored: ${unscored}.` : ""),
  );
}

/** @param {Summary} summary */
function differencesCard({ differences }) {
  if (!differences.length) return null;
  const rows = differences.map(({ first, second, exact_match, f1 }) =>
    tableRow([`${first} − ${second}`, intervalCell(exact_match, true), intervalCell(f1, true)]),
  );
  const caption = "If a range holds 0, the difference could be the luck of these questions.";
  return card("Paired differences", table(["Models", "EM", "F1"], rows), caption);
}

/** @param {Summary} summary */
function abstentionCard({ models }) {
  const [first] = Object.values(models);
  if (!first?.unanswerable) return null;
  const rows = Object.entries(models).map(([model, scores]) => {
    const best = scores.best_threshold?.f1;
    return tableRow([
      model,
      intervalCell(scores.answerable?.f1),
      intervalCell(scores.unanswerable?.f1),
      best ? `${best.score.toFixed(1)} at ${best.threshold.toPrecision(2)}` : "cannot abstain",
    ]);
  });
  const parts = [
    `F1 on ${(first.answerable?.count ?? 0).toLocaleString("en")} answerable`,
    `F1 on ${first.unanswerable.count.toLocaleString("en")} unanswerable`,
  ];
  return card(
    "With and without an answer",
    table(["Model", ...parts, "Best F1, at threshold"], rows),
    "The best threshold for abstaining is fitted to these very questions, so it flatters.",
  );
}

export class ReportView {
  #notices = h("div");
  #scores = h("div.ss-score-cards");
  #controls = h("div.ss-row");
  #grids;
  #onMetric;
  #hint;

  /**
   * @param {(metric: string) => void} onMetric
   * @param {OnPick} [onPick]
   */
  constructor(onMetric, onPick) {
    this.#onMetric = onMetric;
    this.#hint = onPick && h("span.ss-muted", {}, "Click a bar to list its examples.");
    this.#grids = [new ChartGrid(560, onPick), new ChartGrid(290, onPick)];
    const grids = this.#grids.map((grid) => grid.element);
    this.element = h("div.ss.ss-report", {}, this.#notices, this.#scores, this.#controls, grids);
  }

  /** @param {Report} report */
  show({ summary, charts }, metric = "f1") {
    refill(this.#notices, summary.notices, () => noticeList(summary.notices));
    refill(this.#scores, summary, () =>
      [scoresCard, differencesCard, abstentionCard].map((build) => build(summary)),
    );
    refill(this.#controls, [summary.scored, metric], () => [
      summary.scored > 0 && switcher("Score to chart", METRICS, metric, this.#onMetric),
      this.#hint,
    ]);
    const shown = charts.filter((chart) => !chart.metric || chart.metric === metric);
    this.#grids[0].show(shown.filter(({ small }) => !small));
    this.#grids[1].show(shown.filter(({ small }) => small));
  }
}

/**
 * A report as a page of its own.
 * @param {HTMLElement} el
 * @param {Report} report
 */
export default function render(el, report) {
  const view = new ReportView((metric) => view.show(report, metric));
  el.append(view.element);
  view.show(report);
}
