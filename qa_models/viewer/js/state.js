// How the one value changes from which the screen, the address and every export are made.
// `state.py` declares it, with a rule for each field. Nothing here touches the DOM.

import { BLANK, RULES } from "./generated/constants.js";

/**
 * @typedef {import("./generated/messages.js").State} State
 * @typedef {import("./generated/messages.js").Rule} Rule
 * @typedef {"step" | "adjustment" | "restoration"} Cause A step is what Back undoes.
 * @typedef {ReturnType<typeof createStore>} Store
 */

/** @type {(test: (rule: Rule, field: keyof State) => unknown) => (keyof State)[]} */
export const fieldsWhere = (test) =>
  /** @type {(keyof State)[]} */ (Object.keys(RULES)).filter((field) => test(RULES[field], field));

/** @type {(state: State, fields: (keyof State)[]) => Partial<State>} */
export const pick = (state, fields) =>
  Object.fromEntries(fields.map((field) => [field, state[field]]));

/** @type {(first: unknown, second: unknown) => boolean} */
export const same = (first, second) =>
  first === second || JSON.stringify(first) === JSON.stringify(second);

/**
 * Whether one text is the other, touched up, rather than a wholly new one.
 * @type {(first: string, second: string) => boolean}
 */
function isRevision(first, second) {
  const [these, those] = [first, second].map(
    (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu)),
  );
  const shared = [...these].filter((word) => those.has(word)).length;
  const isPart = shared > 0 && (first.includes(second) || second.includes(first));
  return isPart || shared >= Math.max(these.size, those.size, 1) / 2;
}

/**
 * Compare's second texts outlast a change to their passage or document, but not its replacement.
 * @type {(state: State, next: State) => boolean}
 */
const keepsVariant = (state, { passage, documents, second_document }) =>
  second_document
    ? documents.some(({ name }) => name === second_document)
    : [state.passage, state.second_passage].some(
        (old) => old === passage || isRevision(old, passage),
      );

/** @param {State} state */
export const deletionsOf = ({ edits }) => edits.filter(({ kind }) => kind === "delete");

/**
 * The state after `changes`. What they name is kept, even if another change would clear it.
 * @param {State} state
 * @param {Partial<State>} changes
 * @returns {State}
 */
export function changed(state, changes) {
  /** @type {string[]} */
  const moved = fieldsWhere((_, field) => field in changes && !same(state[field], changes[field]));
  const stale = fieldsWhere(({ cleared_by }) => cleared_by.some((field) => moved.includes(field)));
  if (!keepsVariant(state, { ...state, ...pick(BLANK, stale), ...changes })) {
    stale.push("second_question", "second_passage", "second_document");
  }
  // These are places in the passage, which a deletion moves.
  if (!same(deletionsOf(state), deletionsOf({ ...state, ...changes }))) {
    stale.push("answer", "worked_row");
  }
  const next = { ...state, ...pick(BLANK, stale), ...changes };
  if (!next.edits.length || deletionsOf(next).length) next.version = "after";
  if (next.pair?.some((name) => !paneNames(next).includes(name))) next.pair = null;
  return next;
}

/**
 * The Compare tab's panes. Choices refer to these names, never to a pane's position.
 * @param {State} state
 */
export function paneNames({ compared, second_question, second_passage }) {
  const hasVariant = Boolean(second_question.trim() || second_passage.trim());
  return compared.flatMap((model) => (hasVariant ? [model, `${model} (changed)`] : [model]));
}

/**
 * All that may be shared: whatever is off show is blank. It is `State.shown` in Python.
 * @type {(state: State) => State}
 */
export function shownState(state) {
  const models = state.tab === "compare" ? state.compared : [state.model];
  const shown = fieldsWhere(
    ({ tabs, tool }) => tabs.includes(state.tab) && (!tool || tool === state.tool),
  ).map((field) => {
    if (!RULES[field].by_model) return [field, state[field]];
    const own = Object.entries(state[field] ?? {}).filter(([model]) => models.includes(model));
    return [field, Object.fromEntries(own)];
  });
  return { ...BLANK, ...Object.fromEntries(shown) };
}

/** @type {(these: Record<string, any>, usual: Record<string, any>) => Record<string, any>} */
function differences(these, usual) {
  const unusual = Object.keys(these).filter((key) => !same(these[key], usual[key]));
  /** @param {string} key */
  const within = (key) =>
    usual[key]?.constructor === Object ? differences(these[key], usual[key]) : these[key];
  return Object.fromEntries(unusual.map((key) => [key, within(key)]));
}

/**
 * What a link holds, as `State.to_link` in Python.
 * @param {State} state
 */
export function linkFields(state) {
  const { options, ...fields } = differences(shownState(state), BLANK);
  const passage = fields.documents ? "" : (fields.passage ?? "");
  return { question: "", ...fields, passage, ...options };
}

/**
 * What a tool sends so that it explains Read's answer: all that `State.arguments` reads.
 * @param {State} state
 */
export function asking(state) {
  const fields = fieldsWhere(({ sent }) => sent === "always");
  return pick(shownState({ ...state, tab: "read" }), fields);
}

/**
 * The part of the state that a view depends on. The rest is drawn without Python.
 * @param {State} state
 */
export function inquiry(state) {
  const shown = shownState(state);
  // Left unsaid, so that a recorded view with scores also answers a request for none.
  const fields = fieldsWhere(({ sent }, field) => sent && (field !== "scores" || shown.scores));
  return pick(shown, fields);
}

/**
 * An offline lesson can show only the states that it has recorded.
 * @type {(context: import("./types.js").Context, changes: Partial<State>) => boolean}
 */
export const canShow = ({ store, recording }, changes) =>
  recording?.holds("view", inquiry(changed(store.get(), changes))) ?? true;

/** @param {Partial<State>} first */
export function createStore(first = {}) {
  let state = { ...BLANK, ...first };
  /** @type {Set<(state: State, cause: Cause) => void>} */
  const listeners = new Set();

  /** @type {(next: State, cause: Cause) => void} */
  function become(next, cause) {
    if (same(state, next)) return;
    state = next;
    for (const listener of [...listeners]) listener(state, cause);
  }

  return {
    get: () => state,

    /**
     * @param {Partial<State>} changes
     * @param {Cause} [cause] By default, a step if it changes what is asked or the tab.
     */
    set(changes, cause) {
      const next = changed(state, changes);
      const isStep = fieldsWhere((rule) => rule.is_step).some(
        (field) => !same(state[field], next[field]),
      );
      become(next, cause ?? (isStep ? "step" : "adjustment"));
    },

    /** @param {Partial<State>} whole A state from a link or from the history, taken as it is. */
    restore(whole) {
      become({ ...BLANK, ...whole }, "restoration");
    },

    /**
     * Returns a function that stops the listening.
     * @param {(state: State, cause: Cause) => void} listener
     */
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
