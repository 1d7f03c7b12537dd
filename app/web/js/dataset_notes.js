// What the Dataset tab says above its scores: what is missing, and what could not be used.

import { button, h } from "#viewer/dom.js";

const FORMATS = "CSV, TSV, Excel, Parquet, or the JSON of a dataset or a labelling tool";

/** @type {(onOpen: () => void, forgotten: string) => HTMLElement} */
export function invitation(onOpen, forgotten) {
  const example = "passage,question,answer\nAnn left at noon.,Who left?,Ann";
  const privacy =
    "It is kept in the server’s memory for this browser tab alone, until it has not been used " +
    "for an hour. It is not part of a link.";
  return h(
    "section.ss-card.ss-invitation",
    {},
    forgotten && h("p.ss-notice", {}, `The server no longer has ${forgotten}. Open it again.`),
    h("h3", {}, "Score the models on your own questions"),
    h("p", {}, `${FORMATS}. The answers may be left out. For example:`),
    h("pre.ss-notice", {}, h("code", {}, example)),
    button("Open a file", onOpen, { class: "ss-button ss-primary" }),
    h("p.ss-caption", {}, privacy),
  );
}

/**
 * @param {{label: string}[]} columns
 * @param {boolean} isDev
 * @param {boolean} hasText
 * @param {() => void} onRun
 */
export function offerToRun(columns, isDev, hasText, onRun) {
  const names = columns.map(({ label }) => label).join(", ");
  const text = isDev ? `No dev results are stored for ${names}.` : `Not run: ${names}.`;
  return h("p.ss-notice.ss-row", {}, text, button(hasText ? "Run" : "Fetch dev and run", onRun));
}

/** @param {{problem_count: number, problems: string[]}} overview */
export function problemList({ problem_count: count, problems }) {
  if (!count) return null;
  const title = `Rows that could not be used in full: ${count.toLocaleString("en")}`;
  const items = problems.map((problem) => h("li", {}, problem));
  const hidden = (count - problems.length).toLocaleString("en");
  if (hidden !== "0") items.push(h("li", {}, `And ${hidden} more, which spanscope predict lists.`));
  const parts = [h("summary", {}, title), h("ul", {}, items)];
  return h("details.ss-notice.ss-problems", { open: true }, parts);
}
