// The form in which a visitor says which column of a file holds what.

import { h, menu } from "#viewer/dom.js";

/** @import {FileLayout, Naming} from "#viewer/generated/messages.js" */

/** @type {Naming} */
export const UNNAMED = { columns: {}, no_answer_text: "", header_row: null };
const ROLES = {
  passage: "Passage",
  question: "Question",
  answer: "Answer",
  answer_start: "Answer’s offset",
  is_impossible: "Unanswerable",
  response: "Another system’s response",
  id: "Id",
  title: "Title",
};

/**
 * Open as long as the visitor has something to choose.
 * @param {FileLayout} layout
 * @param {(naming: Naming) => void} onRead
 */
export function columnCard(layout, onRead) {
  const open = Boolean(layout.cause || !layout.roles.answer);
  const summary = h(
    "summary",
    {},
    `Columns of ${layout.name}`,
    h("span.ss-caption", {}, layout.description),
  );
  const alert = layout.cause && h("p.ss-alert", { role: "alert" }, layout.cause);
  return h("details.ss-card.ss-columns", { open }, summary, alert, columnForm(layout, onRead));
}

/**
 * Only what the visitor changes is named, so that a guess of several answer columns stands.
 * @param {FileLayout} layout
 * @param {(naming: Naming) => void} onRead
 */
function columnForm({ columns, roles, header_row, first_rows, cause, naming: earlier }, onRead) {
  const named = { ...earlier.columns };
  const menus = Object.entries(ROLES).map(([role, label]) => {
    const current = named[role] ?? roles[role] ?? (cause ? null : "");
    /** @type {[string | null, string][]} */
    const options = [["", "none"], ...columns.map((name) => /** @type {any} */ ([name, name]))];
    if (current === null) options.unshift([null, "not chosen"]);
    return menu(`${label} column`, options, current, (name) => {
      if (name === null) delete named[role];
      else named[role] = name;
    });
  });
  const mark = /** @type {HTMLInputElement} */ (
    h("input", { type: "text", size: 14, value: earlier.no_answer_text })
  );
  const rows = first_rows
    .map((text, index) => /** @type {const} */ ([index + 1, `${index + 1}: ${text}`]))
    .filter((_, index) => first_rows[index]);
  // Another header has other columns, so the file is read again at once.
  /** @param {number} row */
  const onHeader = (row) => onRead({ columns: {}, no_answer_text: mark.value, header_row: row });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    onRead({ columns: { ...named }, no_answer_text: mark.value, header_row });
  };
  return h(
    "form.ss-row",
    { onsubmit },
    header_row !== null && menu("Header row", rows, header_row, onHeader),
    menus,
    h("label.ss-field", {}, "Text that means no answer", mark),
    h("button.ss-button.ss-primary", {}, "Read the file"),
  );
}
