// Text that was typed and not asked. It stays with its place in the history, and outlasts a reload.

import { h } from "#viewer/dom.js";
import { kept } from "./address.js";

/** @typedef {Record<string, {over: string, draft: string}>} Drafts By field, with the text replaced. */

const PLACES_KEPT = 30;
const stored = kept("unasked");
/** @type {Map<string, Drafts>} */
const byEntry = new Map(stored.read());

/** @param {string} entry */
export const draftsAt = (entry) => byEntry.get(entry) ?? {};

/** @type {(entry: string, drafts: Drafts) => void} */
export function keepDraftsAt(entry, drafts) {
  byEntry.delete(entry);
  if (Object.keys(drafts).length) byEntry.set(entry, drafts);
  stored.write([...byEntry].slice(-PLACES_KEPT));
}

/** Drafts that other text has replaced. Their place in the history may be gone, so they wait here. */
export class Displaced {
  #stored = kept("displaced");
  /** @type {[field: string, draft: string][]} */
  #drafts = this.#stored.read() ?? [];
  element = h("button.ss-text-button", { type: "button" }, "Put back what you typed");

  /** @param {(field: any, draft: string) => void} putBack */
  constructor(putBack) {
    this.element.addEventListener("click", () => {
      for (const [field, draft] of new Map(this.#drafts)) putBack(field, draft);
    });
    this.#keep(this.#drafts);
  }

  /** @type {(field: string, draft: string) => void} */
  add(field, draft) {
    this.forget(field, draft);
    this.#keep([...this.#drafts, [field, draft]]);
  }

  /** @type {(field: string, draft: string) => void} */
  forget(field, draft) {
    this.#keep(this.#drafts.filter((each) => each[0] !== field || each[1] !== draft));
  }

  /** @param {[string, string][]} drafts */
  #keep(drafts) {
    this.#drafts = drafts.slice(-PLACES_KEPT);
    this.#stored.write(this.#drafts);
    this.element.hidden = !drafts.length;
  }
}
