// The scores and charts of a dataset, for the Dataset tab and for `evaluate --report` alike.

import { ChartGrid, GREY } from "./charts.js";
import { h, menu, noticeList, refill, switcher } from "./dom.js";
import { ALWAYS_ABSTAINING, modelCharts, questionCharts } from "./report_charts.js";
import { counted, table, tableRow } from "./tables.js";

/** @import {OnPick} from "./charts.js" */
/** @import {Child} from "./dom.js" */

/**
 * @typedef {{mean: number, low: number, high: number}} Interval
 * @typedef {{exact_match: Interval, f1: Interval}} Scores
 *
 * @typedef {object} Extras
 * @property {{expected_error: number, bins: Record<string, number>[]} | null} calibration
 * @property {Record<string, number>} mistakes
 * @property {Interval} [contains_gold]
 * @property {Scores & {count: number}} [answerable]
 * @property {Scores & {count: number}} [unanswerable]
 * @property {{f1: {score: number, rounded: number}}} [best_threshold]
 *
 * @typedef {object} Summary As `summary.py` gives it.
 * @property {string} name
 * @property {number} questions
 * @property {number} scored
 * @property {boolean} has_written_answers
 * @property {string} read_as
 * @property {string[]} notices
 * @property {Record<string, Scores & Extras>} models
 * @property {Scores | null} always_abstaining
 * @property {Record<string, {answers: number, shares: Record<string, Interval & {count: number}>}>} findings
 * @property {(Scores & {first: string, second: string})[]} differences
 * @property {Record<string, {group: string, count: number, models: Record<string, Record<string, number>>, always_abstaining: number | null}[]>} slices
 * @property {Record<string, Record<string, number>>} distributions
 *
 * @typedef {{summary: Summary, titles: Record<string, string>, colours: Record<string, string>}} Report
 * @typedef {{metric: "f1" | "exact_match", baseline: string}} Choices
 * @typedef {(changes: Partial<Choices>) => void} OnChoose
 */

/** @type {[Choices["metric"], string][]} */
const METRICS = [
  ["f1", "F1"],
  ["exact_match", "EM"],
];

/**
 * Each number has a cell to itself and a plain minus, so that a spreadsheet takes it as one.
 * @type {(interval: Interval | undefined, isSigned?: boolean) => HTMLElement[]}
 */
const intervalCells = (interval, isSigned = false) =>
  /** @type {const} */ (["mean", "low", "high"]).map((part) => {
    const value = interval?.[part];
    return h(
      `td.ss-${part}`,
      {},
      value !== undefined && `${isSigned && value > 0 ? "+" : ""}${value.toFixed(1)}`,
    );
  });

/** @param {string} label Above `intervalCells`. */
const intervalHeadings = (label) => [label, "from", "to"];

const METRIC_HEADINGS = ["EM", "F1"].flatMap(intervalHeadings);

/** @type {(label: string, ...cells: Child[]) => HTMLElement} */
const scoreRow = (label, ...cells) => h("tr", {}, h("td", {}, label), cells);

/** @type {(title: string, content: Child, caption: string, control?: Child) => HTMLElement} */
function card(title, content, caption, control) {
  const header = h("header.ss-row", {}, h("h3", {}, title), control);
  return h("section.ss-card", {}, header, content, h("p.ss-caption", {}, caption));
}

/** @param {Summary} summary */
function scoresCard({ name, questions, scored, models, always_abstaining, has_written_answers }) {
  /** @type {(label: string, scores: Scores & Partial<Extras>) => HTMLElement} */
  const row = (label, { exact_match, f1, contains_gold, calibration }) => {
    const contains = has_written_answers && h("td", {}, contains_gold?.mean.toFixed(1));
    const error = h("td", {}, calibration?.expected_error.toFixed(3));
    return scoreRow(label, intervalCells(exact_match), intervalCells(f1), contains, error);
  };
  const rows = Object.entries(models).map(([model, scores]) => row(model, scores));
  if (always_abstaining) rows.push(row(ALWAYS_ABSTAINING, always_abstaining));
  const extras = [...(has_written_answers ? ["Contains the gold, %"] : []), "Calibration error"];
  const unscored = counted(questions - scored, "question");
  return card(
    `${name}: ${counted(questions, "question")}`,
    scored > 0 && table(["Model", ...METRIC_HEADINGS, ...extras], rows),
    (scored
      ? "Ranges are 95% bootstrap intervals. An answer is right if it matches any gold one. "
      : "") +
      (scored < questions ? `With no gold answer, so predicted and not scored: ${unscored}.` : ""),
  );
}

/** @param {Summary} summary */
function findingsCard({ findings }) {
  const [first] = Object.values(findings);
  if (!first) return null;
  const rows = Object.entries(findings).map(([model, { answers, shares }]) =>
    tableRow([model, answers, ...Object.values(shares).map(({ mean }) => `${mean.toFixed(1)}%`)]),
  );
  return card(
    "Does the passage say so?",
    table(["Model", "Answers", ...Object.keys(first.shares)], rows),
    "A second model judged each answer, and it can be wrong too. " +
      "A checked model withdraws an answer that is not said; a file’s own are scored as they are.",
  );
}

/** @type {(interval: Interval) => Interval} */
const negated = ({ mean, low, high }) => ({ mean: -mean, low: -high, high: -low });

/**
 * Each other model's lead over one of them. All pairs of eleven models would be 55 rows.
 * @param {Summary["differences"]} differences
 * @param {string} baseline
 */
export const leadsOver = (differences, baseline) =>
  differences.flatMap(({ first, second, exact_match, f1 }) => {
    if (second === baseline) return [{ model: first, exact_match, f1 }];
    if (first !== baseline) return [];
    return [{ model: second, exact_match: negated(exact_match), f1: negated(f1) }];
  });

/** @type {(summary: Summary, chosen: string, onChoose: OnChoose) => HTMLElement | null} */
function differencesCard({ differences, models }, chosen, onChoose) {
  if (!differences.length) return null;
  const names = Object.keys(models);
  const baseline = names.includes(chosen) ? chosen : differences[0].second;
  const rows = leadsOver(differences, baseline).map(({ model, exact_match, f1 }) =>
    scoreRow(`${model} − ${baseline}`, intervalCells(exact_match, true), intervalCells(f1, true)),
  );
  const options = names.map((name) => /** @type {const} */ ([name, name]));
  return card(
    "Paired differences",
    table(["Models", ...METRIC_HEADINGS], rows),
    "If a range holds 0, the difference could be the luck of these questions.",
    names.length > 2 && menu("Against", options, baseline, (baseline) => onChoose({ baseline })),
  );
}

/** @param {Summary} summary */
function abstentionCard({ models, always_abstaining }) {
  const [first] = Object.values(models);
  if (!first?.unanswerable || !always_abstaining) return null;
  const rows = Object.entries(models).map(([model, scores]) => {
    const best = scores.best_threshold?.f1;
    const cells = best ? [best.score.toFixed(1), best.rounded] : ["", "none"];
    const parts = [scores.answerable, scores.unanswerable].map((part) => intervalCells(part?.f1));
    return scoreRow(
      model,
      parts,
      cells.map((cell) => h("td", {}, cell)),
    );
  });
  const parted = [first.answerable && "0.0", "", "", "100.0", "", ""];
  rows.push(tableRow([ALWAYS_ABSTAINING, ...parted, always_abstaining.f1.mean.toFixed(1), ""]));
  const parts = [
    `F1 on ${(first.answerable?.count ?? 0).toLocaleString("en")} answerable`,
    `F1 on ${first.unanswerable.count.toLocaleString("en")} unanswerable`,
  ];
  return card(
    "With and without an answer",
    table(["Model", ...parts.flatMap(intervalHeadings), "Best F1", "at threshold"], rows),
    "The best threshold for abstaining is fitted to these very questions, so it flatters.",
  );
}

export class ReportView {
  #notices = h("div");
  #scores = h("div.ss-score-cards");
  #controls = h("div.ss-row");
  #legend = h("div.ss-row.ss-chart-legend");
  #grids;
  #onChoose;
  #isPickable;

  /**
   * @param {OnChoose} onChoose
   * @param {OnPick} [onPick]
   */
  constructor(onChoose, onPick) {
    this.#onChoose = onChoose;
    this.#isPickable = Boolean(onPick);
    this.#grids = [new ChartGrid(520, onPick), new ChartGrid(270, onPick)];
    const [ofModels, ofQuestions] = this.#grids.map((grid) => grid.element);
    const parts = [this.#controls, h("div", {}, this.#legend, ofModels), ofQuestions];
    this.element = h("div.ss.ss-report", {}, this.#notices, this.#scores, parts);
  }

  /**
   * @param {Report} report
   * @param {Choices} choices
   */
  show({ summary, titles, colours }, { metric, baseline }) {
    if (summary.always_abstaining) colours = { ...colours, [ALWAYS_ABSTAINING]: GREY };
    const report = { summary, titles, colours };
    refill(this.#notices, [summary.read_as, summary.notices], () => [
      summary.read_as ? h("p.ss-caption", {}, summary.read_as) : null,
      noticeList(summary.notices),
    ]);
    refill(this.#scores, [summary, baseline], () => [
      scoresCard(summary),
      differencesCard(summary, baseline, this.#onChoose),
      abstentionCard(summary),
      findingsCard(summary),
    ]);
    const hints = [
      summary.scored > 0 && "Brackets count the questions.",
      this.#isPickable && "Click a bar to list its examples.",
    ];
    refill(this.#controls, [hints, metric], () => [
      summary.scored > 0 &&
        switcher("Score to chart", METRICS, metric, (metric) => this.#onChoose({ metric })),
      h("span.ss-caption", {}, hints.filter(Boolean).join(" ")),
    ]);
    refill(this.#legend, colours, () =>
      Object.entries(colours).map(([model, colour]) =>
        h("span.ss-key", { style: `--key: ${colour}` }, model),
      ),
    );
    this.#grids[0].show(modelCharts(report, metric, new Map(METRICS).get(metric) ?? ""));
    this.#grids[1].show(questionCharts(report));
  }
}

/**
 * A report as a page of its own.
 * @param {HTMLElement} el
 * @param {Report} report
 */
export default function render(el, report) {
  /** @type {Choices} */
  const choices = { metric: "f1", baseline: "" };
  const view = new ReportView((changes) => view.show(report, Object.assign(choices, changes)));
  el.append(view.element);
  view.show(report, choices);
}
