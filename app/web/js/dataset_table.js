// The table of examples. The server filters it, and sends one page at a time.

import { barName } from "#viewer/charts.js";
import { button, fill, h, menu, percent, refill } from "#viewer/dom.js";
import { counted, tableRow, wideTable } from "#viewer/tables.js";

/** @import {Column, DatasetChoice as Choice, ExamplePage as Page, ListedExample as Row, MarkedAnswer} from "#viewer/generated/messages.js" */

/**
 * @typedef {object} Actions
 * @property {(changes: Partial<Choice>) => void} choose
 * @property {(row: Row, tab: "read" | "compare", columns: Column[]) => void} open
 * @property {(predictionsOf?: string) => void} download
 * @property {() => void} fetchDev
 */

const TYPING_PAUSE_MS = 200;

/** @param {string} text */
const muted = (text) => h("span.ss-muted", {}, text);

/** @param {MarkedAnswer} answer */
function answerCell({ answer, probability, kind, finding, remark }) {
  const isRight = kind === "right";
  const checked = finding === "disputed" ? remark : finding;
  const remarks = [probability != null && percent(probability), !isRight && kind, checked];
  return [
    kind && h(isRight ? "span.ss-right" : "span.ss-wrong", {}, isRight ? "✓ " : "✗ "),
    answer || muted("no answer"),
    " ",
    muted(remarks.filter(Boolean).join(", ")),
  ];
}

export class ExampleTable {
  #title = h("h3", { tabindex: -1 });
  #source = h("span.ss-muted");
  #search = /** @type {HTMLInputElement} */ (
    h("input", { type: "search", placeholder: "Search", "aria-label": "Search the examples" })
  );
  #filters = h("div.ss-row");
  #body = h("div");
  #footer = h("div.ss-row");
  #actions;
  #pause = 0;

  /** The progress of downloads, which are asked for down here. */
  status = h("div.ss-status");

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#search.addEventListener("input", () => {
      clearTimeout(this.#pause);
      this.#pause = setTimeout(() => {
        this.#pause = 0;
        this.#refine({ search: this.#search.value });
      }, TYPING_PAUSE_MS);
    });
    const controls = h("div.ss-row", {}, this.#search, this.#filters);
    const parts = [
      h("header.ss-row", {}, this.#title, this.#source),
      controls,
      this.#body,
      this.#footer,
      this.status,
    ];
    this.element = h("section.ss-card.ss-examples-table", { hidden: true }, parts);
  }

  /**
   * @param {Page} page
   * @param {Choice} choice
   */
  show(page, { bar, search, right, wrong }) {
    const { name, columns, rows } = page;
    const models = columns.map(({ label }) => label);
    if (bar?.model && !models.includes(bar.model)) bar = null;
    this.#search.hidden = !rows;
    fill(this.#source, name);
    if (!this.#pause) this.#search.value = search;
    fill(this.#title, `Examples: ${counted(page.matches, "question")}`);
    /** @type {[string, string][]} */
    const anyModel = [["", "any"], ...models.map((name) => /** @type {any} */ ([name, name]))];
    refill(this.#filters, [models, bar, right, wrong], () => [
      menu("Right in", anyModel, right, (right) => this.#refine({ right })),
      menu("Wrong in", anyModel, wrong, (wrong) => this.#refine({ wrong })),
      bar && button(`${barName(bar)} ✕`, () => this.#dropBar(), { "aria-pressed": "true" }),
    ]);
    refill(this.#body, rows, () => (rows ? this.#table(rows, columns) : this.#offerOfText()));
    refill(
      this.#footer,
      [page.number, page.pages, models, !rows],
      () => rows && this.#pager(page, models),
    );
  }

  /** Brings the list into view, for the eye and for the keyboard. */
  reveal() {
    this.#title.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "start" });
  }

  /** @param {number} row */
  focusRow(row) {
    const opener = this.#body.querySelector(`[data-row="${row}"] button`);
    if (opener instanceof HTMLElement) opener.focus();
  }

  /** @param {Partial<Choice>} changes */
  #refine(changes) {
    this.#actions.choose({ page: 0, row: null, ...changes });
  }

  #dropBar() {
    this.#title.focus({ preventScroll: true });
    this.#refine({ bar: null });
  }

  #offerOfText() {
    const { fetchDev, choose } = this.#actions;
    return h(
      "div.ss-row",
      {},
      h("p", {}, "These results are stored without the questions’ text, which is a 5 MB download."),
      button("Fetch SQuAD dev", fetchDev, { class: "ss-button ss-primary" }),
      button("List the bundled examples", () => choose({ source: "examples", page: 0 })),
    );
  }

  /**
   * @param {Row[]} rows
   * @param {Column[]} columns
   */
  #table(rows, columns) {
    if (!rows.length) return h("p.ss-muted", {}, "No example matches.");
    const labels = columns.map(({ label }) => label);
    const headings = ["Question", "Expected answer", ...labels, ...(labels[1] ? [""] : [])];
    return wideTable(
      headings,
      rows.map((row) => this.#row(row, columns)),
    );
  }

  /**
   * @param {Row} row
   * @param {Column[]} columns
   */
  #row(row, columns) {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (!getSelection()?.isCollapsed && event.detail) return; // Text is being selected to copy.
      const cell = /** @type {Element} */ (event.target).closest("td")?.cellIndex ?? 0;
      const column = columns[Math.max(0, cell - 2)];
      this.#actions.open(row, column ? "read" : "compare", column ? [column] : columns);
    };
    const { question, gold, models } = row.example;
    const cells = [
      h("button.ss-link-button", { type: "button" }, question),
      gold ? gold.join(" | ") || muted("unanswerable") : muted("not given"),
      ...columns.map(({ label }) => answerCell(models[label])),
    ];
    if (columns[1]) cells.push(h("button.ss-button", { type: "button" }, "Compare"));
    return tableRow(cells, { "data-row": row.row, onclick });
  }

  /**
   * @param {Page} page
   * @param {string[]} models
   */
  #pager({ number, pages }, models) {
    const { choose, download } = this.#actions;
    /** @type {(label: string, page: number) => HTMLElement} */
    const turn = (label, page) => {
      // A disabled button would drop the keyboard's focus on the last page.
      const exists = page >= 0 && page < pages;
      const onclick = () => exists && choose({ page, row: null });
      return button(label, onclick, { "aria-disabled": String(!exists) });
    };
    return [
      turn("Previous", number - 1),
      muted(`Page ${number + 1} of ${pages}`),
      turn("Next", number + 1),
      h("span.ss-spacer"),
      button("These rows as CSV", () => download()),
      models.map((model) => button(`${model} predictions`, () => download(model))),
    ];
  }
}
