// The form in which a visitor says which column of a file holds what.

import { h, menu } from "#viewer/dom.js";

/**
 * @typedef {object} Layout What Python found in a file. With a `cause`, it could not be read.
 * @property {string[]} columns
 * @property {Record<string, string>} roles
 * @property {string} [cause]
 *
 * @typedef {{columns: Record<string, string>, no_answer_text: string}} Naming
 */

const ROLES = {
  passage: "Passage",
  question: "Question",
  answer: "Answer",
  answer_start: "Answer’s offset",
  id: "Id",
};

/**
 * Only what the visitor changes is named, so that a guess of several answer columns stands.
 * @param {Layout} layout
 * @param {Naming} earlier
 * @param {(naming: Naming) => void} onRead
 */
export function columnForm({ columns, roles }, earlier, onRead) {
  const named = { ...earlier.columns };
  /** @type {[string, string][]} */
  const options = [["", "none"], ...columns.map((name) => /** @type {any} */ ([name, name]))];
  const menus = Object.entries(ROLES).map(([role, label]) =>
    menu(`${label} column`, options, named[role] ?? roles[role] ?? "", (name) => {
      named[role] = name;
    }),
  );
  const mark = /** @type {HTMLInputElement} */ (
    h("input", { type: "text", size: 14, value: earlier.no_answer_text })
  );
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    onRead({ columns: { ...named }, no_answer_text: mark.value });
  };
  return h(
    "form.ss-row",
    { onsubmit },
    menus,
    h("label.ss-field", {}, "Text that means no answer", mark),
    h("button.ss-button.ss-primary", {}, "Read the file"),
  );
}
