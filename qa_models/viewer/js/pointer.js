// What is hovered and what is selected. Neither is part of the state: they need no link or export.

/** @import {Point} from "./types.js" */

export class Pointer {
  /** @type {Point | null} */
  hovered = null;
  /** @type {Point | null} */
  selected = null;
  /** Whether a drag or a shift-click selects a run of words, and not text to copy. */
  takesRuns = false;
  /** @type {Set<(kind: "hovered" | "selected") => void>} */
  listeners = new Set();

  /**
   * Returns a function that stops the listening.
   * @param {(kind: "hovered" | "selected") => void} listener
   */
  subscribe(listener) {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /**
   * @param {"hovered" | "selected"} kind
   * @param {Point | null} point
   */
  set(kind, point) {
    if (this[kind] === point) return;
    this[kind] = point;
    for (const listener of this.listeners) listener(kind);
  }
}

export const KINDS = /** @type {const} */ (["hovered", "selected"]);
