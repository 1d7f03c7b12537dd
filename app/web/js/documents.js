// The list of documents above the passage box, which edits whichever of them is open.

/** @import {Document} from "#viewer/generated/messages.js" */
/** @import {State} from "#viewer/state.js" */
import { h } from "#viewer/dom.js";

/** @typedef {Document & {isOn: boolean}} Row */

// In characters: enough to be found only once in a document.
const ANCHOR = 60;

/**
 * Every document in the list, switched on or off.
 * @type {(state: State) => Row[]}
 */
export function rowsOf({ documents, switched_off }) {
  const rows = documents.map((each) => ({ ...each, isOn: true }));
  for (const [place, each] of switched_off) rows.splice(place, 0, { ...each, isOn: false });
  return rows;
}

/**
 * What the passage box holds.
 * @param {State} state
 */
export const openText = (state) => rowsOf(state)[state.open_document]?.text ?? state.passage;

/**
 * The reverse of `rowsOf`. Python's `Passage` joins the texts in the same way.
 * @type {(rows: Row[], open: number) => Partial<State>}
 */
export function fieldsOf(rows, open) {
  const plain = rows.map(({ isOn, ...document }) => document);
  const documents = plain.filter((_, place) => rows[place].isOn);
  const texts = documents.map(({ text }) => text).filter((text) => text.trim());
  return {
    passage: texts.join("\n\n"),
    documents,
    switched_off: plain.flatMap((each, place) => (rows[place].isOn ? [] : [[place, each]])),
    open_document: Math.max(0, Math.min(open, rows.length - 1)),
  };
}

/**
 * As Python names them: a blank name is a number, and no two are the same.
 * @type {(others: Row[], wanted: string) => string}
 */
function nameAmong(others, wanted) {
  const name = wanted.trim() || `Document ${others.length + 1}`;
  let own = name;
  for (let copy = 2; others.some((row) => row.name === own); copy++) own = `${name} (${copy})`;
  return own;
}

/** @type {(rows: Row[], added: Partial<Document>) => Row[]} */
export const withAdded = (rows, { text = "", name = "", pages = [] }) => [
  ...rows,
  { text, name: nameAmong(rows, name), pages, isOn: true },
];

/**
 * After an edit, each page starts where what is left of its text does.
 * @type {(row: Row, edited: string) => Row}
 */
export function withText(row, edited) {
  const letters = [...row.text];
  let from = 0;
  const starts = row.pages.map((start, number) => {
    const page = letters.slice(start, row.pages[number + 1]).join("");
    for (let at = 0; page && at <= Math.max(page.length - ANCHOR, 0); at += ANCHOR / 2) {
      const [anchor, floor] = [page.slice(at, at + ANCHOR), from];
      let found = edited.indexOf(anchor, from);
      if (found < 0) continue;
      from = found + anchor.length;
      for (; found > floor && page[at - 1] === edited[found - 1]; at--) found--;
      // Python counts code points.
      return floor && [...edited.slice(0, found)].length;
    }
    return null;
  });
  const end = [...edited].length;
  const pages = starts.map((_, at) => starts.slice(at).find((each) => each !== null) ?? end);
  return { ...row, text: edited, pages: from ? pages : [] };
}

/** @typedef {(change: (rows: Row[]) => Row[], open?: number) => void} Alter */

/** Its lines are changed in place, so that a click which ends a renaming is not lost. */
export class DocumentList {
  element = h("ol.ss-documents", { "aria-label": "Documents" });
  /** @type {ReturnType<DocumentList["line"]>[]} */
  #lines = [];
  #open = 0;

  /** @param {Alter} alter */
  constructor(alter) {
    this.alter = alter;
  }

  /** @type {(rows: Row[], open: number) => void} */
  show(rows, open) {
    this.element.hidden = !rows.length;
    for (const { element } of this.#lines.splice(rows.length)) element.remove();
    for (const [place, row] of rows.entries()) {
      this.#lines[place] ??= this.line(place);
      this.#lines[place].show(row, place === open, place === rows.length - 1);
    }
    if (open !== this.#open) this.#lines[open]?.element.scrollIntoView({ block: "nearest" });
    this.#open = open;
  }

  /** @param {number} place */
  line(place) {
    const { alter } = this;
    /** @param {(row: Row, others: Row[]) => Partial<Row>} changes */
    const set = (changes) =>
      alter((all) =>
        all.with(place, { ...all[place], ...changes(all[place], all.toSpliced(place, 1)) }),
      );
    /** @param {number} to */
    const move = (to) => {
      alter((all) => all.toSpliced(place, 1).toSpliced(to, 0, all[place]), to);
      const { up, down } = this.#lines[to];
      (up.disabled || (to > place && !down.disabled) ? down : up).focus();
    };
    const open = () => place !== this.#open && alter((all) => all, place);
    /** @type {(tag: string, attributes: Record<string, unknown>, label?: string) => HTMLInputElement} */
    const control = (...parts) => /** @type {HTMLInputElement} */ (h(...parts));
    const tick = control("input", { type: "checkbox" });
    const name = control("input", { type: "text", dir: "auto", maxlength: 200, onfocus: open });
    const size = h("span.ss-muted", { onclick: open });
    const up = control("button", { type: "button", onclick: () => move(place - 1) }, "↑");
    const down = control("button", { type: "button", onclick: () => move(place + 1) }, "↓");
    const remove = control("button", { type: "button" }, "✕");
    tick.addEventListener("change", () => set(() => ({ isOn: tick.checked })));
    name.addEventListener("change", () =>
      set((_, others) => {
        name.value = nameAmong(others, name.value);
        return { name: name.value };
      }),
    );
    remove.addEventListener("click", () =>
      alter((all) => all.toSpliced(place, 1), this.#open - Number(place < this.#open)),
    );
    const element = this.element.appendChild(h("li", {}, tick, name, size, up, down, remove));

    /** @type {(row: Row, isOpen: boolean, isLast: boolean) => void} */
    function show(row, isOpen, isLast) {
      element.ariaCurrent = String(isOpen);
      if (name.defaultValue !== row.name) name.value = name.defaultValue = row.name;
      [tick.checked, up.disabled, down.disabled] = [row.isOn, !place, isLast];
      size.textContent = sizeOf(row);
      tick.title = tick.ariaLabel = `Read ${row.name}`;
      up.title = up.ariaLabel = `Move ${row.name} up`;
      down.title = down.ariaLabel = `Move ${row.name} down`;
      remove.title = remove.ariaLabel = `Remove ${row.name}`;
      name.ariaLabel = `Name of ${row.name}`;
    }
    return { element, up, down, show };
  }
}

/** @param {Row} row */
function sizeOf({ text, pages }) {
  const count = pages.length || (text.match(/\S+/g)?.length ?? 0);
  const unit = pages.length ? "page" : "word";
  return `${count.toLocaleString("en")} ${unit}${count === 1 ? "" : "s"}`;
}

/**
 * Files that are dropped anywhere on the page, which the browser would open in its place.
 * @type {(target: HTMLElement, open: (files: File[]) => void) => void}
 */
export function takeDrops(target, open) {
  /** @param {DragEvent} event */
  function follow(event) {
    if (!target.offsetParent || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    target.classList.toggle("ss-dropping", event.type === "dragover");
    if (event.type === "drop") open([...event.dataTransfer.files]);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, follow);
  }
}
