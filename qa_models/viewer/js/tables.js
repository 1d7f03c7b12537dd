// Tables of text and figures.

import { h } from "./dom.js";

/** @import {Child} from "./dom.js" */

/**
 * @param {Child[]} headings
 * @param {HTMLElement[]} rows
 */
export function table(headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const parts = [h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)];
  return h("div.ss-table", { oncopy: copyCells }, h("table", {}, parts));
}

/**
 * A table whose rows a phone shows as blocks, with each cell after its heading.
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
export function wideTable(headings, rows) {
  for (const row of rows) {
    for (const [index, cell] of [...row.children].entries()) {
      if (index && headings[index]) cell.setAttribute("data-heading", headings[index]);
    }
  }
  const element = table(headings, rows);
  element.classList.add("ss-wide");
  return element;
}

/**
 * @param {Child[]} cells
 * @param {Record<string, unknown>} attributes
 */
export function tableRow(cells, attributes = {}) {
  const data = cells.map((cell) => h("td", {}, cell));
  return h("tr", attributes, data);
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Makes a selection of several cells paste into a spreadsheet, a cell each and figures as numbers.
 * @param {ClipboardEvent} event
 */
export function copyCells(event) {
  const selection = getSelection();
  const rows = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("tr")]
    .filter((row) => selection?.containsNode(row, true))
    .map((row) => [...row.cells].flatMap((cell) => [plain(cell), ...Array(cell.colSpan - 1)]));
  const within = selection?.rangeCount ? selection.getRangeAt(0).commonAncestorContainer : null;
  const isOfOneCell = (within instanceof Element ? within : within?.parentElement)?.closest(
    "td, th",
  );
  if (!rows.length || isOfOneCell) return;
  event.clipboardData?.setData("text/plain", rows.map((cells) => cells.join("\t")).join("\n"));
  event.preventDefault();
}

/** @param {HTMLElement} cell */
function plain(cell) {
  const struck = cell.querySelector("s")?.textContent ?? "";
  const text = (cell.textContent ?? "").replace(struck, "").replace(/\s+/g, " ").trim();
  if (/^[−+-]?[\d.]+%?$/.test(text)) return text.replace("−", "-");
  // A spreadsheet would take such a word for a formula, or for the start of a quoted cell.
  return /^[=+@"-]/.test(text) ? `'${text}` : text;
}
