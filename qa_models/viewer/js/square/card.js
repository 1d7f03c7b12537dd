// The whole attention of a model with heads. It opens with Heads, and stays once a choice is made.

/** @import {HeadHabits, SquareChoice, SquareHead, SquareOverview} from "../generated/messages.js" */
/** @import {State} from "../state.js" */
/** @import {Context, View} from "../types.js" */
/** @import {Cells} from "./cells.js" */
import { button, h, isDark, menu, percent, refill, statusLine, switcher } from "../dom.js";
import { BLANK_SQUARE } from "../generated/constants.js";
import { Job } from "../job.js";
import { asking } from "../state.js";
import { editList } from "../tools/edit.js";
import { cellsOf } from "./cells.js";
import { Drawing, MOST_LINED } from "./drawing.js";
import { editButtons } from "./edits.js";
import { habitTable, headGrid, sinkShare } from "./grid.js";
import { cellSteps } from "./steps.js";

const TITLE = "The whole attention";
const ABOUT = {
  weights: "Each row shows where a piece looks.",
  "by value": "Each weight is multiplied by the length of the value that it carries.",
  rollout:
    "Derived, and not used by the model: the product of the layers up to this one, each as half " +
    "its mean head and half the residual connection.",
};

/**
 * A choice of head changes no request for the pass, so Python keeps it.
 * @type {(state: State, choice: SquareChoice) => Partial<State> & {name: string, around: number}}
 */
const passOf = (state, { name, centre }) => ({
  ...asking({ ...state, heads: {}, head_sets: {} }),
  name,
  around: centre,
});

/** @type {(state: State, choice: SquareChoice) => ReturnType<typeof passOf> & {layer: number, head: number | null}} */
const headOf = (state, choice) => ({
  ...passOf(state, choice),
  layer: choice.layer ?? 1,
  head: choice.shows === "rollout" ? null : (choice.head ?? 1),
});

/**
 * Whether a file holds what the state shows, with these changes. It has only the heads it names.
 * @type {(context: Context, changes?: Partial<SquareChoice>) => boolean}
 */
export function holdsSquare({ store, square, recording = square }, changes) {
  const state = store.get();
  const choice = { ...(state.square ?? BLANK_SQUARE), ...changes };
  if (choice.layer) return Boolean(recording?.holds("square_head", headOf(state, choice)));
  return Boolean(recording?.holds("square_overview", passOf(state, choice)));
}

export class SquareCard {
  /** @type {SquareOverview | null} The last one stays up, faded, while the next is made. */
  overview = null;
  /** @type {{head: SquareHead, cells: Cells, facts: string} | null} */
  drawn = null;
  replies = 0;
  subject = "";
  revealsHead = false;
  parts = Object.fromEntries(
    ["top", "status", "grid", "about", "edits", "steps"].map((name) => [name, h("div")]),
  );

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    const source = { ...context, recording: context.recording ?? context.square };
    this.overviewJob = new Job(source, "square_overview", () => this.replies++);
    this.headJob = new Job(source, "square_head");
    this.drawing = new Drawing((row, column) => this.chooseCell(row, column));
    const { top, status, grid, about, edits, steps } = this.parts;
    const work = h("div.ss-square-work", {}, this.drawing.element, h("div", {}, steps, edits));
    this.full = h("div.ss-square-head", {}, about, this.drawing.legend, work);
    const attributes = { "aria-label": TITLE, hidden: true };
    this.element = h("section.ss-card.ss-square", attributes, top, status, grid, this.full);
  }

  get choice() {
    return this.context.store.get().square ?? BLANK_SQUARE;
  }

  /** @param {Partial<SquareChoice>} changes */
  choose(changes) {
    this.context.store.set({ square: { ...this.choice, ...changes } });
  }

  /** @param {Partial<SquareChoice>} changes */
  holds(changes) {
    return Boolean(this.context.call) || holdsSquare(this.context, changes);
  }

  /** @type {(row: number, column: number) => void} */
  chooseCell(row, column) {
    const { overview, drawn } = this;
    if (!overview || !drawn || this.choice.shows === "rollout") return;
    const [from, to] = drawn.cells.strongest(row, column);
    this.choose({ cell: [overview.rows.positions[from], overview.columns.positions[to]] });
    this.parts.steps.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  /** @type {(state: State, view: View | null, isAlone: boolean) => void} */
  draw(state, view, isAlone) {
    const { choice, overviewJob, headJob, parts, context } = this;
    const hasSquare = view?.panes.length === 1 && view.panes[0].can?.squares.length;
    const isAsked = state.square || (state.tool === "Heads" && this.holds({}));
    const isOpen = state.tab === "read" && (isAlone || Boolean(hasSquare && isAsked));
    this.element.hidden = !isOpen;
    // The view is asked for first: it may refuse an edit, or wait for the model to be fetched.
    const isWanted = isOpen && context.isSettled();
    if (isWanted || !isOpen) {
      overviewJob.want(isWanted ? passOf(state, choice) : null);
      const isNext = isWanted && overviewJob.result && choice.layer;
      headJob.want(isNext ? headOf(state, choice) : null);
    }
    const subject = JSON.stringify([state.passage, state.question, state.model]);
    if (!isOpen || subject !== this.subject || overviewJob.status.error) this.overview = null;
    this.subject = subject;
    if (!isOpen || !choice.layer) refill(parts.edits, null, () => null);
    if (!isOpen) return;
    if (isWanted) this.overview = overviewJob.result ?? this.overview;
    const { overview } = this;
    const [isReady, error] = [
      choice.layer ? headJob.result : overviewJob.result,
      headJob.status.error,
    ];
    this.element.setAttribute("aria-busy", String(!(isWanted && (isReady || error))));
    const status = overview ? { error } : overviewJob.status;
    refill(parts.status, status, () => statusLine(status));
    const { name, habit, only_habit, without_sinks, centre } = choice;
    const sorting = [overview && this.replies, habit, only_habit, without_sinks, isDark()];
    refill(parts.top, [sorting, name, centre, isAlone, !state.square, !choice.layer], () =>
      this.top(state, overview, isAlone),
    );
    refill(parts.grid, sorting, () => overview && this.grid(overview));
    this.markChosen();
    if (!overview || !choice.layer || error) [this.full.hidden, this.drawn] = [true, null];
    else if (isWanted && headJob.result) this.drawHead(state, view, overview, headJob.result);
  }

  /** Beside a head in full, the pictures have little room, so its own is scrolled into it. */
  markChosen() {
    const [{ layer, head }, { grid }] = [this.choice, this.parts];
    const wasShort = grid.classList.contains("ss-beside-head");
    grid.classList.toggle("ss-beside-head", Boolean(layer));
    for (const each of grid.querySelectorAll("button")) {
      const isChosen = each.dataset.head === `${layer} ${head ?? 1}`;
      const isNew = !wasShort || each.ariaPressed === null;
      if (isChosen && isNew) each.parentElement?.scrollTo({ top: each.offsetTop - 4 });
      each.ariaPressed = String(isChosen);
    }
  }

  /** @param {SquareOverview} overview */
  grid(overview) {
    const shows = () => (this.choice.shows === "rollout" ? "weights" : this.choice.shows);
    return headGrid(
      overview,
      this.choice,
      ({ layer, head }) => this.holds({ layer, head, shows: shows() }),
      ({ layer, head }) => {
        this.revealsHead = !this.choice.layer;
        this.choose({ layer, head, shows: shows() });
      },
    );
  }

  /** @type {(label: string, field: "only_habit" | "without_sinks" | "words" | "lines") => HTMLElement} */
  tick(label, field) {
    const onchange = () => this.choose({ [field]: !this.choice[field] });
    const box = h("input", {
      type: "checkbox",
      "aria-label": label,
      checked: this.choice[field],
      onchange,
    });
    return h("label.ss-field", {}, box, label);
  }

  /** @type {(state: State, overview: SquareOverview | null, isAlone: boolean) => unknown[]} */
  top(state, overview, isAlone) {
    const { choice, context } = this;
    const close = () =>
      context.store.set({ square: null, ...(state.tool === "Heads" && { tool: null }) });
    const title = h("div.ss-row.ss-square-title", {}, h("h3", {}, TITLE));
    if (!isAlone && (context.call || context.recording)) title.append(button("Close", close));
    const why = state.question.trim()
      ? "This model has not learned to answer, so there is only its attention to see."
      : "The question is empty, so the model reads the text alone.";
    if (!overview) return [title, isAlone && h("p.ss-notice", {}, why)];
    const fresh = { layer: null, head: null, cell: null, shows: BLANK_SQUARE.shows };
    const names = Object.entries(overview.titles).filter(
      ([name], at) => name === overview.name || this.holds({ ...fresh, name: at ? name : "" }),
    );
    const [first] = Object.keys(overview.titles);
    const habits = Object.entries({ "": "layer and head", ...overview.habits });
    const count = Math.max(overview.rows.labels.length, overview.columns.labels.length);
    const slider = h("input", {
      type: "range",
      max: overview.length - 1,
      value: choice.centre,
      disabled: !context.call,
      "aria-label": "Window",
      onchange: (/** @type {Event} */ { target }) =>
        this.choose({ centre: /** @type {HTMLInputElement} */ (target).valueAsNumber }),
    });
    const stretch = `${count} of ${overview.length.toLocaleString("en")} pieces are on show. Move the window:`;
    return [
      title,
      isAlone && h("p.ss-notice", {}, why),
      h(
        "div.ss-row",
        {},
        names.length > 1 &&
          switcher("Attention", names, overview.name, (name) =>
            this.choose({ ...fresh, name: name === first ? "" : name }),
          ),
        menu("Sort by", habits, choice.habit, (habit) => this.choose({ habit })),
        choice.habit && this.tick("Only heads with this habit", "only_habit"),
        this.tick("Leave the first token and separators out of the colours", "without_sinks"),
      ),
      count < overview.length && h("label.ss-field.ss-square-window", {}, stretch, slider),
      h(
        "p.ss-caption",
        {},
        !choice.layer &&
          "Each picture is a head, numbered layer·head. Click one to see it in full.",
        choice.without_sinks &&
          ` The first token and separators took ${percent(sinkShare(overview))} of all attention.`,
      ),
    ];
  }

  /** @type {(state: State, view: View | null, overview: SquareOverview, head: SquareHead) => void} */
  drawHead(state, view, overview, head) {
    const { choice, parts, context } = this;
    const { layer, shows, words, without_sinks, lines } = choice;
    const facts = JSON.stringify([shows, words, without_sinks]);
    if (this.drawn?.head !== head || this.drawn.facts !== facts) {
      this.drawn = { head, facts, cells: cellsOf(overview, head, choice) };
    }
    const { cells } = this.drawn;
    const pieces = [overview.rows, overview.columns].map(({ positions }, side) =>
      positions.indexOf(choice.cell?.[side] ?? -1),
    );
    const cell = shows === "rollout" || pieces.includes(-1) ? null : pieces;
    const units = [cells.rows, cells.columns];
    const framed = cell?.map((at, side) =>
      units[side].findIndex((each) => each.pieces.includes(at)),
    );
    const canLine = units.every(({ length }) => length <= MOST_LINED);
    this.full.hidden = false;
    this.drawing.show(cells, lines && canLine, framed ?? null);
    const own = [this.replies, layer, choice.head, shows, cell, isDark()];
    const habits = overview.heads.find(
      (each) => shows !== "rollout" && each.layer === layer && each.head === (choice.head ?? 1),
    );
    refill(parts.about, [own, facts, lines], () =>
      this.about(overview, habits, head, cells, canLine),
    );
    refill(parts.steps, own, () =>
      cell ? cellSteps(overview, head, cell[0], cell[1]) : habits && habitTable(overview, habits),
    );
    const edits = view?.panes[0].reading.edits ?? overview.edits;
    refill(
      parts.edits,
      [own, edits, context.reachesAll],
      () =>
        (context.call || context.recording) && [
          habits && editButtons(context, choice, overview, cell),
          state.edits.length > 0 && editList(context.store, { edits }),
        ],
    );
    if (this.revealsHead) this.full.scrollIntoView({ block: "nearest", behavior: "smooth" });
    this.revealsHead = false;
  }

  /** @type {(overview: SquareOverview, head: HeadHabits | undefined, sent: SquareHead, cells: Cells, canLine: boolean) => unknown[]} */
  about(overview, head, sent, { shares }, canLine) {
    const { layer, shows } = this.choice;
    /** @type {[SquareChoice["shows"], string, unknown][]} */
    const kinds = [
      ["weights", "Weights", true],
      ["by value", "Weight × value size", sent.value_sizes],
      ["rollout", "Rollout", overview.is_self && this.holds({ shows: "rollout" })],
    ];
    const offered = kinds.flatMap(([kind, text, can]) =>
      can ? [/** @type {const} */ ([kind, text])] : [],
    );
    const name = head
      ? `Layer ${layer}, head ${head.head}: ${head.words}`
      : `Rollout up to layer ${layer}`;
    const outside =
      shows !== "by value" &&
      overview.length > overview.columns.labels.length &&
      shares.shown < 0.999;
    return [
      h(
        "div.ss-row",
        {},
        h("h4", {}, name),
        !head && h("span.ss-badge.ss-derived", {}, "derived"),
        button("Back to every head", () => this.choose({ layer: null, head: null, cell: null })),
      ),
      h(
        "div.ss-row",
        {},
        switcher("What to show", offered, shows, (chosen) => this.choose({ shows: chosen })),
        this.tick("Merge pieces into words", "words"),
        canLine && this.tick("Draw as lines", "lines"),
      ),
      h(
        "p.ss-caption",
        {},
        ABOUT[shows],
        overview.rows.parts.includes("answer") && " A row of the answer writes the piece after it.",
        ` The first token and separators take ${percent(shares.sinks)} of this map.`,
        outside && ` The window holds ${percent(shares.shown)} of these rows’ attention.`,
      ),
    ];
  }

  dispose() {
    this.overviewJob.want(null);
    this.headJob.want(null);
    this.drawing.dispose();
  }
}
