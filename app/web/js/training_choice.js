// The Training tab's part of the page's state. Nothing here touches the DOM.

/**
 * @typedef {object} Choice
 * @property {string} run The one that is replayed.
 * @property {number} example
 * @property {number | null} frame Null stays at the end, as a run goes on.
 * @property {string[]} curves
 * @property {boolean} inherited Whether a user's run shows the stages that it was started from.
 * @property {boolean} logarithmic
 */

/** @type {(value: any) => boolean} */
const isCount = (value) => Number.isSafeInteger(value) && value >= 0;

/**
 * It opens on the host's own runs. Those may be scored on other data, so ours are left unticked.
 * @param {Record<string, any>} saved
 * @param {{runs: string[], extras: string[], first_choices: string[]}} catalog
 * @returns {Choice}
 */
export function choiceOf(saved, { runs, extras, first_choices }) {
  const candidates = [extras, first_choices, runs.slice(0, 1)];
  const known = candidates.map((names) => names.filter((name) => runs.includes(name)));
  const usual = known.find((names) => names.length) ?? [];
  const curves = Array.isArray(saved.curves) ? saved.curves : usual;
  return {
    run: runs.includes(saved.run) ? saved.run : usual[0],
    example: isCount(saved.example) ? saved.example : 0,
    frame: isCount(saved.frame) ? saved.frame : null,
    curves: runs.filter((name) => curves.includes(name)),
    inherited: saved.inherited === true,
    logarithmic: saved.logarithmic !== false,
  };
}
