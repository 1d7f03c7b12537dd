// The Edit tool. It changes the state's list of edits, and the model runs again with all of them.

/** @import {State, Store} from "../state.js" */
/** @import {Context, Point, Reading, Tool, View} from "../types.js" */
import { button, h, noticeList, refill, select, switcher } from "../dom.js";
import { MOST_EDITS } from "../generated/constants.js";
import { chosenMaps, isWindowed, panelsOf } from "../heatmap/picture.js";
import { crossingMaps, rolesAt } from "../readings.js";
import { canShow } from "../state.js";
import { challengeExits } from "./challenge.js";

const BOOST_FACTORS = [2, 10, 100];
const ONE_AT_A_TIME = "This file holds one edit at a time: each replaces the last.";

/**
 * The changes that make one more edit. In an offline lesson it replaces the others.
 * @type {(context: Context, edit: State["edits"][number]) => Partial<State>}
 */
export function withEdit({ store, recording }, edit) {
  const earlier = recording ? [] : store.get().edits;
  if (earlier.length >= MOST_EDITS) return {};
  // So that shuffling again deals anew.
  const seed = edit.kind === "shuffle" && { seed: earlier.length };
  return { edits: [...earlier, { ...edit, ...seed }] };
}

/**
 * Which heads new edits reach, where a layer or a head is in view: the `fields` that narrow an edit
 * to them, and a `control` that says so and switches to all.
 * @type {(context: Context, layer: number | null, head: number | null) =>
 *   {fields: object, control: HTMLElement}}
 */
export function reach(context, layer, head) {
  const [own, all] = [[layer && `layer ${layer}`, head && `head ${head}`], "every layer and head"];
  const chosen = own.filter(Boolean).join(", ");
  /** @param {boolean} reachesAll */
  const choose = (reachesAll) => Object.assign(context, { reachesAll }).redraw();
  const options = /** @type {const} */ ([
    [false, `only ${chosen}`],
    [true, all],
  ]);
  const isAll = Boolean(context.reachesAll);
  const what =
    chosen && context.call ? switcher("Heads that edits reach", options, isAll, choose) : chosen;
  return {
    fields: isAll ? {} : { ...(layer && { layer }), ...(head && { head }) },
    control: h("div.ss-row.ss-caption.ss-reach", {}, "New edits reach ", what || all),
  };
}

/**
 * The edits made so far, with Undo and Reset.
 * @type {(store: Store, reading: Pick<Reading, "edits">) => unknown[]}
 */
export function editList(store, { edits }) {
  const undo = () => store.set({ edits: store.get().edits.slice(0, -1) });
  if (!edits.length) return [];
  const items = edits.map((text) => h("li", {}, text));
  const reset = button("Reset", () => store.set({ edits: [] }));
  const full = `The limit is ${MOST_EDITS} edits. Undo one to make another.`;
  return [
    h("ol.ss-edits", {}, items),
    noticeList(edits.length < MOST_EDITS ? [] : [full]),
    h("div.ss-row", {}, button("Undo", undo), reset),
  ];
}

/**
 * A word is edited where it is looked at: a question word in context-to-question, and so on.
 * @param {State} state
 * @param {View} view
 * @param {Point} point
 * @returns {{label: string, target: string, word: number, last?: number, row?: number | null} | null}
 */
function placeOf(state, view, { spots, cell }) {
  const [{ text, position }] = spots;
  const [{ reading }, map] = [view.panes[0], cell?.heatmap.source?.map];
  if (cell && map) {
    const { looker, word, from, to } = rolesAt(reading, map, cell.row, cell.column);
    return { label: `The cell ${from} → ${to}`, target: map.name, word, row: looker };
  }
  const own = chosenMaps(state, view, reading).find(
    ({ looker, looked_at }) => looker === text.side && looked_at === text.side,
  );
  const seeing = own ?? crossingMaps(reading).find(({ looked_at }) => looked_at === text.side);
  if (!seeing) return null;
  const last = position + spots.length - 1;
  const words =
    last > position ? `${text.words[position]} … ${text.words[last]}` : text.words[last];
  const label = `“${words}”, as the ${seeing.looker} sees it`;
  const target = own?.name ?? seeing.direction;
  return { label, target, word: position, ...(last > position && { last }) };
}

/** @type {(reading: Reading, target: string) => Reading["maps"]} */
export const named = ({ maps }, target) =>
  maps.filter(({ name, direction }) => name === target || direction === target);

/** @type {(reading: Reading, target: string) => string | null} */
function whyLocked(reading, target) {
  const maps = named(reading, target);
  return maps.some((map) => !map.locked_because) ? null : maps[0].locked_because;
}

/** @type {(context: Context) => Tool} */
export function editTool(context) {
  const { store, pointer, call, recording } = context;
  const side = h("div");
  let factor = 10;
  /** @type {Record<string, string>} The one map of a direction that its buttons edit, if chosen. */
  const narrowed = {};

  /** @type {(state: State, view: View) => unknown[]} */
  function content(state, view) {
    const { reading, can } = view.panes[0];
    const [layer, head] = (can?.heads && state.heads[reading.model]) || [null, null];
    const reached = reach(context, layer, head);
    /** @type {(kind: string, fields: {target: string}) => Partial<State>} */
    function adding(kind, fields) {
      const hasHeads = named(reading, fields.target).some(
        (map) => map.has_heads && (!layer || map.layer === layer),
      );
      return withEdit(context, { kind, ...fields, ...(hasHeads && reached.fields) });
    }
    /** @type {(kind: string, fields: {target: string, factor?: number}) => void} */
    function add(kind, fields) {
      // The window stays on an edited word, wherever the edit sends the answer.
      const panel = "word" in fields && panelsOf(store.get(), view).find(isWindowed);
      const isThere = panel && pointer.selected?.spots.some(({ text }) => text === panel.text);
      store.set({ ...adding(kind, fields), ...(isThere && { centre: panel.centre }) });
    }

    /** @type {(label: unknown, target: string, controls: unknown[]) => HTMLElement} */
    function line(label, target, controls) {
      const locked = whyLocked(reading, target);
      const action = locked ? h("p.ss-caption", {}, `Cannot be edited. ${locked}`) : controls;
      return h("div.ss-edit-line", {}, h("div.ss-row", {}, [label]), h("div.ss-row", {}, action));
    }

    /** @param {string} direction */
    function directionLine(direction) {
      const title = named(reading, direction)[0].kind;
      const maps = reading.maps.filter(
        (map) => map.direction === direction && map.name !== direction && !map.locked_because,
      );
      const options = maps.map((map) => /** @type {const} */ ([map.name, map.title]));
      const target = () => maps.find(({ name }) => name === narrowed[direction])?.name ?? direction;
      const scope =
        maps.length > 1 &&
        select(
          `Maps of ${title} to edit`,
          [[direction, "All maps"], ...options],
          target(),
          (name) => {
            narrowed[direction] = name;
          },
        );
      /** @type {(verb: string, hint: string) => HTMLElement} */
      const action = (verb, hint) =>
        button(verb, () => add(verb.toLowerCase(), { target: target() }), {
          "aria-label": `${verb} ${title.toLowerCase()}`,
          title: hint,
        });
      return line([h("h4", {}, title), scope], direction, [
        action("Flatten", "Spread it evenly"),
        action("Shuffle", "Deal it at random"),
        action("Cut", "Let nothing flow this way"),
      ]);
    }

    function selectionLine() {
      const hint = recording
        ? "Click a word of the question to block it."
        : "Click a word or a cell to edit it. Drag or shift-click for several words.";
      if (!pointer.selected) return h("p.ss-caption", {}, hint);
      const found = placeOf(state, view, pointer.selected);
      if (!found) return h("p.ss-caption", {}, "No map of this model looks at this word.");
      const { label, ...place } = found;
      if (!canShow(context, adding("block", place))) return h("p.ss-caption", {}, hint);
      const factors = BOOST_FACTORS.map((each) => /** @type {const} */ ([each, `×${each}`]));
      return line(h("h4", {}, label), place.target, [
        button("Block", () => add("block", place)),
        call && [
          button("Boost", () => add("boost", { ...place, factor })),
          select("Boost by", factors, factor, (chosen) => {
            factor = chosen;
          }),
        ],
      ]);
    }

    const editable = chosenMaps(state, view, reading).filter((map) => !map.locked_because);
    const maps = [...crossingMaps(reading), ...editable];
    const directions = new Set(maps.map(({ direction }) => direction));
    return [
      can?.heads && reached.control,
      recording && h("p.ss-caption", {}, ONE_AT_A_TIME),
      [...directions].map(directionLine),
      selectionLine(),
      editList(store, reading),
    ];
  }

  return {
    name: "Edit",
    order: 10,
    side,
    offered: ({ is_comparison, panes }) =>
      Boolean((call ?? recording) && !is_comparison && panes[0].can?.edit.length),
    draw(state, view, isOpen) {
      pointer.takesRuns = isOpen && !recording;
      if (!isOpen) return;
      if (view.panes.length > 1) return refill(side, null, () => endChallenge(store, call));
      const { reading } = view.panes[0];
      const place = pointer.selected && placeOf(state, view, pointer.selected);
      const facts = [
        reading.model,
        reading.edits,
        reading.candidates[0],
        state.maps,
        state.heads,
        context.reachesAll,
        place,
        !pointer.selected,
      ];
      refill(side, facts, () => content(state, view));
    },
  };
}

/**
 * For the tools that work on one reading.
 * @type {(store: Store, call?: Context["call"]) => unknown[]}
 */
export const endChallenge = (store, call) => [
  h("p.ss-caption", {}, "A challenge is on show, and this tool works on one reading."),
  h("div.ss-row", {}, challengeExits(store, call)),
];
