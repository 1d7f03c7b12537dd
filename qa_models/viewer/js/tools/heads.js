// The Heads tool: a transformer's layers × heads, each with its share and its effect on the answer.

/** @import {HeadGrid, State} from "../generated/messages.js" */
/** @import {Context, Reading, Tool} from "../types.js" */
import { button, exactPercent, h, refill, statusLine } from "../dom.js";
import { moveFocus } from "../focus.js";
import { chooseHead } from "../heatmap/legend.js";
import { Job } from "../job.js";
import { largest } from "../readings.js";
import { holdsSquare } from "../square/card.js";
import { asking } from "../state.js";
import { editList, endChallenge, named, withEdit } from "./edit.js";
import { sourceHeads } from "./source_heads.js";

/** @param {number} effect */
const signed = (effect) => `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(3)}`;

/** Drawn with the grid's own colours, so that it holds in either theme. */
function gridKey() {
  /** @type {(kind: string, style: string, meaning: string) => HTMLElement} */
  const item = (kind, style, meaning) =>
    h("span", {}, h(`span.ss-swatch.${kind}`, { style }, h("i")), meaning);
  return h(
    "div.ss-head-key.ss-caption",
    {},
    "Rows are layers and columns are heads.",
    item("ss-looks", "--share: 100%; --effect: 0", "gives this direction more attention"),
    item("ss-helps", "--share: 15%; --effect: 0.8", "a cut would hurt the answer"),
    item("ss-hinders", "--share: 15%; --effect: 0.8", "a cut would help it"),
  );
}

/** @type {(context: Context) => Tool} */
export function headsTool(context) {
  const { store, call } = context;
  const [upper, lower, details] = [h("div"), h("div"), h("div.ss-head-details")];
  const chosenHeads = sourceHeads(context);
  const key = gridKey();
  const side = h("div.ss-heads", {}, chosenHeads.element, upper, details, lower, key);
  const gridJob = new Job(context, "heads");
  const measurement = new Job(context, "head_effect");
  /** @type {HeadGrid | null} The last one stays up while the next is measured. */
  let grid = null;
  let measuredText = "";

  const directions = () => Object.keys(grid?.share ?? {});
  const openDirection = () =>
    directions().find((each) => each === store.get().head_direction) ?? directions()[0];

  /** @type {(state: State, target: string, layer: number, head: number | null) => boolean} */
  const isCut = ({ edits }, target, layer, head) =>
    edits.some(
      (edit) =>
        edit.kind === "cut" &&
        edit.target === target &&
        (edit.layer ?? layer) === layer &&
        (edit.head ?? head) === head,
    );

  /** @type {(state: State, grid: HeadGrid, target: string, reading: Reading) => HTMLElement} */
  function table(state, { share, effect }, target, reading) {
    const [openLayer, openHead] = state.heads[state.model] ?? [null, null];
    const strongest = largest(Object.values(effect).flat(2)) || 1;
    const { kind: title, place } = named(reading, target)[0] ?? {};
    const isOpen = target === openDirection() && openLayer !== null;
    const [stopLayer, stopHead] = isOpen ? [openLayer, openHead] : [1, 1];
    /** @type {(layer: number, head: number | null, label: string) => Record<string, unknown>} */
    const opener = (layer, head, label) => ({
      type: "button",
      tabindex: layer === stopLayer && head === stopHead ? 0 : -1,
      "aria-label": label,
      "aria-pressed": String(isOpen && layer === openLayer && head === openHead),
      onclick() {
        store.set({ head_direction: target });
        chooseHead(store, state.model, layer, head);
        // The map that it chooses lies under the whole attention.
        context.el.querySelector(".ss-maps-head")?.scrollIntoView({ block: "center" });
      },
    });
    const rows = share[target].map((shares, index) => {
      const layer = index + 1;
      const cells = shares.map((part, column) => {
        const [head, change] = [column + 1, effect[target][index][column]];
        const isOff = isCut(state, target, layer, head);
        const ifCut = `cutting it changes the log-odds by about ${signed(change)}`;
        const size = Math.sqrt(Math.abs(change) / strongest);
        return h(
          `button.ss-head.${change < 0 ? "ss-helps" : "ss-hinders"}`,
          {
            ...opener(layer, head, `${title}, layer ${layer}, head ${head}`),
            title: `${exactPercent(part)} share; ${isOff ? "it is cut" : ifCut}`,
            style: `--share: ${100 * part}%; --effect: ${size}`,
          },
          isOff ? "✕" : h("i"),
        );
      });
      return [h("button.ss-layer", opener(layer, null, `${title}, layer ${layer}`), layer), cells];
    });
    const heads = share[target][0].map((_, column) => h("span", {}, column + 1));
    const style = `--heads: ${heads.length}`;
    const cells = h(
      "div.ss-head-grid",
      { style, "data-target": target, "data-place": place },
      h("span"),
      heads,
      rows,
    );
    cells.addEventListener("keydown", (event) =>
      moveFocus(event, [...cells.querySelectorAll("button")], heads.length + 1),
    );
    return h("div", {}, h("h4", {}, title), cells);
  }

  /** @type {(state: State, reading: Reading) => unknown[]} */
  function openedHead(state, reading) {
    const [layer, head] = state.heads[state.model] ?? [null, null];
    const direction = openDirection();
    if (!grid) return [];
    if (!layer) return editList(store, reading);
    const name = head ? `Layer ${layer}, head ${head}` : `Layer ${layer}`;
    const { result, status } = measurement;
    const ifCut = result
      ? `Cutting it changes the log-odds of “${grid.span}” by ${signed(result.effect)}.`
      : (status.error ?? "Measuring its effect…");
    const effect = isCut(state, direction, layer, head)
      ? `It is cut: it passes on no ${named(reading, direction)[0]?.kind.toLowerCase()} attention.`
      : ifCut;
    /** @type {(label: string, head: number | null) => HTMLElement} */
    function cut(label, head) {
      const edit = { kind: "cut", target: direction, layer, ...(head && { head }) };
      const isDone = isCut(state, direction, Number(layer), head);
      // Not `disabled`, which would take the keyboard's place with it.
      return button(label, () => isDone || store.set(withEdit(context, edit)), {
        "aria-disabled": `${isDone}`,
      });
    }
    const wholeModel = button("All heads", () => chooseHead(store, state.model, null, null));
    return [
      h("p.ss-effect", {}, h("strong", {}, `${name}. `), effect),
      h("div.ss-row", {}, head && cut("Cut head", head), cut("Cut layer", null), wholeModel),
      editList(store, reading),
    ];
  }

  return {
    name: "Heads",
    order: 20,
    side,
    offered: ({ is_comparison, panes: [{ can }] }) =>
      Boolean(!is_comparison && can?.squares.length && (call || holdsSquare(context))),
    draw(state, view, isOpen) {
      const { passage, question, model, edits } = state;
      const [layer, head] = state.heads[model] ?? [null, null];
      const { reading } = view.panes[0];
      // Where there are no effects to measure, the tool is only the whole attention.
      const hasGrid = Boolean(call && view.panes[0].can?.heads);
      const isWanted = isOpen && hasGrid && reading.model === model && view.panes.length === 1;
      chosenHeads.draw(state, isWanted);
      gridJob.want(isWanted ? { ...asking(state), heads: {}, head_sets: {} } : null);
      const input = isWanted ? JSON.stringify([passage, question, model]) : "";
      grid = gridJob.result ?? (input === measuredText && !gridJob.status.error ? grid : null);
      measuredText = input;
      const [direction, [first, second]] = [openDirection(), directions()];
      const canCut = isWanted && layer && direction && !isCut(state, direction, layer, head);
      measurement.want(canCut ? { ...asking(state), direction } : null);
      if (!isOpen) return;
      [key.hidden, chosenHeads.element.hidden] = [!grid, !view.panes[0].can?.heads];
      const shown = grid;
      const facts = [shown ?? gridJob.status, view.panes.length, edits, direction, layer, head];
      if (!hasGrid) facts.push(String([reading.edits, state.square?.layer]));
      refill(upper, facts, () => {
        if (view.panes.length > 1) return endChallenge(store, context.call);
        if (!hasGrid) return !state.square?.layer && editList(store, reading);
        return shown ? table(state, shown, first, reading) : statusLine(gridJob.status);
      });
      refill(lower, facts, () => shown && second && table(state, shown, second, reading));
      // What is said of a head stands under the grid that it was picked from.
      const picked = layer && direction === first ? upper : lower;
      if (picked.nextSibling !== details) picked.after(details);
      const measured = [measurement.result, measurement.status.error, reading.edits];
      refill(details, [facts, measured], () => openedHead(state, reading));
    },
    dispose() {
      gridJob.want(null);
      measurement.want(null);
    },
  };
}
