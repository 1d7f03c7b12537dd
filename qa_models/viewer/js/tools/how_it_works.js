// How it works: a model's stages, and one row of its attention worked out with real numbers.

/** @import {Arithmetic} from "../generated/messages.js" */
/** @import {State} from "../state.js" */
/** @import {AttentionMap, Context, Pane, Tool} from "../types.js" */
/** @import {Stage} from "../working/stages.js" */
import { button, clamp, h, isDark, menu, refill, select, statusLine, switcher } from "../dom.js";
import { WINDOW } from "../generated/constants.js";
import { chooseHead, chooseMap } from "../heatmap/legend.js";
import { Job } from "../job.js";
import { asking, canShow } from "../state.js";
import { copyCells } from "../tables.js";
import { pieceStep, spanStep } from "../working/answer.js";
import { finding, workOut } from "../working/numbers.js";
import { rowTable } from "../working/row.js";
import { stageList, stagesOf, vectorPictures } from "../working/stages.js";
import { lightOnPointing } from "../working/symbols.js";
import { reach, withEdit } from "./edit.js";

const NAME = "How it works";
const MOST_UNFOLDED = 600;

/**
 * The map and the row that a state asks for. The usual row is the answer's first word.
 * @type {(state: State, pane: Pane) => {map: AttentionMap | undefined, row: number}}
 */
function chosenRow({ stage, worked_map, worked_row }, { reading, before }) {
  const names = reading.layers.find(([name]) => name === stage)?.[2];
  const maps = reading.maps.filter(({ name }) => names?.includes(name) ?? true);
  const map =
    maps.find(({ name }) => name === worked_map) ??
    maps.find(({ locked_because }) => !locked_because) ??
    maps[0];
  if (map?.pooled) return { map, row: 0 };
  const { words, side } =
    reading.texts[map?.looker ?? (reading.texts.answer ? "answer" : "passage")];
  const usual = side === "passage" ? (before ?? reading).explained.first : 0;
  return { map, row: worked_row !== null && worked_row < words.length ? worked_row : usual };
}

/** @type {(text: string, onclick: () => void) => HTMLElement} */
const textButton = (text, onclick) => h("button.ss-text-button", { type: "button", onclick }, text);

/**
 * Scrolls a new list of words as the old one was, or else to the word that is picked.
 * @type {(tool: HTMLElement, scrolled: number) => void}
 */
function showPicked(tool, scrolled) {
  const word = tool.querySelector(".ss-picker [aria-pressed=true]");
  if (!(word instanceof HTMLElement) || !word.parentElement) return;
  const { offsetTop, offsetHeight, parentElement: picker } = word;
  picker.scrollTop = clamp(scrolled, offsetTop + offsetHeight - picker.clientHeight, offsetTop);
}

class HowItWorks {
  name = NAME;
  order = 100;
  side = h("div");
  status = h("div.ss-status");
  body = h("div.ss-how-body");
  wasClosed = false;
  isUnfolded = false;
  replies = 0;

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.job = new Job(context, "arithmetic", () => this.replies++);
    const close = button("Close", () => context.store.set({ tool: null }));
    this.question = h("span.ss-muted");
    const title = h("div.ss-row.ss-how-title", {}, h("h3", {}, NAME), this.question, close);
    const attributes = { "aria-label": NAME, hidden: true, oncopy: copyCells };
    this.wide = h("section.ss-card.ss-how", attributes, title, this.status, this.body);
    lightOnPointing(this.wide);
  }

  /** @type {Tool["offered"]} */
  offered = ({ is_comparison, panes }) =>
    Boolean(
      (this.context.call ?? this.context.recording) &&
        !is_comparison &&
        panes[0].reading.layers.length,
    );

  /** @type {Tool["draw"]} */
  draw(state, view, isOpen) {
    const { job, wide } = this;
    // The view is asked for first: it may refuse an edit, or wait for the model to be fetched.
    if (isOpen && !this.context.isSettled()) {
      wide.setAttribute("aria-busy", "true");
      return;
    }
    const [pane] = view.panes;
    const { map, row } = chosenRow(state, pane);
    const isLong = pane.reading.texts.passage.words.length > WINDOW;
    // A recording holds every row of a long passage too.
    const isPartial = isLong && !this.context.recording;
    job.want(
      isOpen ? { ...asking(state), ...(isPartial && { only: [map?.name ?? "", row] }) } : null,
    );
    wide.hidden = !isOpen;
    if (!isOpen) {
      this.wasClosed = true;
      return;
    }

    // The last numbers stay, faded, until the new ones have come.
    const sent = job.result;
    const { error, note, progress } = job.status;
    const status = { error, note, progress: this.replies ? undefined : progress };
    refill(this.status, status, () => statusLine(status));
    wide.setAttribute("aria-busy", String(!sent && !error));
    this.body.hidden = Boolean(error);
    if (!sent) return;
    this.question.textContent = pane.reading.texts.question.text;
    const facts = [this.replies, state.stage, map?.name, row, this.isUnfolded, isDark()];
    facts.push(Boolean(this.context.reachesAll));
    const picker = wide.querySelector(".ss-picker");
    const scrolled = picker?.scrollTop ?? 0;
    refill(this.body, facts, () => this.content(state, pane, sent));
    if (!picker?.isConnected) showPicked(wide, scrolled);
    if (this.wasClosed) wide.scrollIntoView();
    this.wasClosed = false;
  }

  /** @type {(state: State, pane: Pane, sent: Arithmetic) => unknown[]} */
  content(state, pane, sent) {
    const { reading } = pane;
    const { map, row } = chosenRow(state, pane);
    const stages = stagesOf(reading, sent);
    const open =
      stages.find(({ name }) => name === state.stage) ??
      stages.find(({ maps }) => map && maps.includes(map)) ??
      stages[0];
    /** @param {Stage} stage */
    const choose = (stage) =>
      this.choose(map, chosenRow({ ...state, stage: stage.name }, pane).map, stage);
    const isWorked = map && open.maps.includes(map);
    const next = sent.next_pieces[row];
    const lastStep = next ? pieceStep(pane, next, row) : spanStep(state, pane, sent.window);
    return [
      stageList(stages, open, { reading, sent, row, choose }),
      h("p.ss-stage-text", {}, h("b", {}, `${open.name}. `), open.description),
      open.vectors && vectorPictures(open.vectors, reading, sent),
      open.guess && h("p.ss-conclusion", {}, `Its first guess is “${open.guess}”.`),
      isWorked && this.mapSteps(state, pane, sent, open),
      !isWorked && open.points && next && this.wordPicker(pane, "answer", row, sent),
      (open.points || (isWorked && map.used_by_model && !open.vectors)) && lastStep,
    ];
  }

  /**
   * The chosen word stays if the same text looks. The heatmaps below show the same map.
   * @type {(old: AttentionMap | undefined, map: AttentionMap | undefined, stage: Stage) => void}
   */
  choose(old, map, stage) {
    const { store } = this.context;
    const isNewLooker = old && map && map.looker !== old.looker;
    const fields = { stage: stage.name, worked_map: map?.name ?? "" };
    store.set(isNewLooker ? { ...fields, worked_row: null } : fields);
    if (map && stage.maps.includes(map)) chooseMap(store, store.get().model, map);
  }

  /** @type {(state: State, pane: Pane, sent: Arithmetic, stage: Stage) => unknown[]} */
  mapSteps(state, pane, sent, stage) {
    const { store } = this.context;
    const { map, row } = chosenRow(state, pane);
    if (!map) return [];
    const options = stage.maps.map((each) => {
      const who = each.direction === "similarity" ? "" : `${each.looker} → ${each.looked_at}`;
      const title = each.title.toLowerCase();
      const isTelling = !each.partial && title !== each.kind.toLowerCase();
      const names = [who, (isTelling || !who) && title].filter(Boolean);
      return /** @type {const} */ ([each, names.join(": ")]);
    });
    const bar = h(
      "div.ss-row.ss-how-bar",
      {},
      switcher("Map to work out", options, map, (chosen) => {
        this.choose(map, chosen, stage);
        chooseMap(store, state.model, chosen);
      }),
      [map.layer && map.head && this.headMenus(pane, [map.layer, map.head])],
      [this.editButtons(pane, map, sent)],
    );
    const workings = Object.hasOwn(sent.workings, map.name) ? sent.workings[map.name] : [];
    const working = workings.find(({ rows }) => rows.includes(row));
    const picker =
      workings.length > 0 && !map.pooled && this.wordPicker(pane, map.looker, row, sent);
    if (!working) return [bar, picker, this.whyNot(pane, map, workings.length > 0)];

    const at = working.rows.indexOf(row);
    const worked = workOut(working, at, this.isUnfolded ? MOST_UNFOLDED : undefined);
    const who = map.pooled ? `The whole ${map.looker}` : `“${working.lookers[at]}”`;
    const toggle = () => {
      this.isUnfolded = !this.isUnfolded;
      this.context.redraw();
    };
    const unfold = textButton(`${worked.folded.toLocaleString("en")} others`, toggle);
    const showScores = () => {
      chooseMap(store, state.model, map);
      store.set({ scores: true, version: "after" });
      this.wide.parentElement?.querySelector(".ss-maps")?.scrollIntoView();
    };
    return [
      bar,
      picker,
      (map.pooled || !map.used_by_model) && h("p.ss-aside", {}, map.description),
      h(
        "div.ss-row.ss-row-finding",
        {},
        h("p.ss-conclusion", { "aria-live": "polite" }, finding(who, working, worked)),
        textButton("See the whole table of scores", showScores),
      ),
      rowTable(working, worked, { word: working.lookers[at], map, unfold }),
      this.isUnfolded && h("div", {}, textButton("Show fewer lines", toggle)),
    ];
  }

  /** @type {(pane: Pane, chosen: [layer: number, head: number]) => unknown} */
  headMenus({ can, reading }, [layer, head]) {
    /** @type {(layer: number, head: number) => void} */
    const choose = (...place) => chooseHead(this.context.store, reading.model, ...place);
    const [layers, heads] = (can?.heads ?? [0, 0]).map((length) =>
      Array.from({ length }, (_, index) => /** @type {const} */ ([index + 1, `${index + 1}`])),
    );
    return (
      this.context.call &&
      can?.heads && [
        menu("In layer", layers, layer, (chosen) => choose(chosen, head)),
        menu("with head", heads, head, (chosen) => choose(layer, chosen)),
      ]
    );
  }

  /** @type {(pane: Pane, map: AttentionMap, hasOtherRows: boolean) => unknown} */
  whyNot({ can, reading }, map, hasOtherRows) {
    if (hasOtherRows) return h("p.ss-notice", {}, "The model’s tokenizer drops this word.");
    if (!can?.heads || !map.has_heads) {
      const why = "No one softmax lies behind this map, so it has no row to work out.";
      return h("p.ss-aside", {}, `${map.description} ${why} The heatmaps below show it.`);
    }
    const [layer, head] = [map.layer ?? Math.ceil(can.heads[0] / 2), map.head ?? 1];
    const choose = () => chooseHead(this.context.store, reading.model, layer, head);
    return h(
      "div.ss-row.ss-notice",
      {},
      "This map is the mean of several heads. Each has a softmax of its own, so steps 1 to 3 need one head.",
      this.context.call && button(`Work out layer ${layer}, head ${head}`, choose),
    );
  }

  /** @type {(pane: Pane, side: string, row: number, sent: Arithmetic) => HTMLElement} */
  wordPicker({ reading }, side, row, sent) {
    const { store } = this.context;
    const { words } = reading.texts[side];
    const [from, to] = side === "passage" ? sent.window : [0, words.length];
    const choices = words.slice(from, to).map((word, index) => {
      const position = from + index;
      const attributes = {
        type: "button",
        "aria-label": `${word}, word ${position + 1}`,
        "aria-pressed": String(position === row),
        tabindex: position === row ? 0 : -1,
        onclick: () => store.set({ worked_row: position }),
      };
      return h("button", attributes, word || "(nothing)");
    });
    /** @param {KeyboardEvent} event */
    const onkeydown = ({ key }) => {
      const next = choices[row - from + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? Number.NaN)];
      next?.focus();
      next?.click();
    };
    const label = `Pick the ${side} word that looks:`;
    return h(
      "div.ss-picker",
      { role: "group", "aria-label": label, onkeydown },
      h("b", {}, label),
      choices,
    );
  }

  /** @type {(pane: Pane, map: AttentionMap, sent: Arithmetic) => unknown} */
  editButtons({ reading }, map, sent) {
    const { context } = this;
    const { store } = context;
    const reached = reach(context, map.layer, map.head);
    /** @type {(kind: string, fields?: object) => Partial<State>} */
    const adding = (kind, fields) =>
      withEdit(context, {
        kind,
        target: map.name,
        ...fields,
        ...(map.has_heads && reached.fields),
      });
    /** @type {(kind: string, fields?: object) => void} */
    const add = (kind, fields) => store.set(adding(kind, fields));
    const [from, to] = map.looked_at === "passage" ? sent.window : [0, WINDOW];
    const blocks = reading.texts[map.looked_at].words
      .slice(from, to)
      .map((word, index) => /** @type {const} */ ([from + index, word]));
    const controls = !map.locked_because && [
      "Edit:",
      button("Flatten", () => add("flatten"), { title: "Give every word the same score" }),
      button("Shuffle", () => add("shuffle"), { title: "Deal the scores at random" }),
      button("Cut", () => add("cut"), { title: "Let nothing flow this way" }),
      canShow(context, adding("block", { word: 0 })) &&
        select("Block a word", [[-1, "Block…"], ...blocks], -1, (word) => add("block", { word })),
      map.has_heads && reached.control,
    ];
    const undo = () => store.set({ edits: store.get().edits.slice(0, -1) });
    const title = reading.edits.at(-1);
    return h("div.ss-row.ss-how-edits", {}, controls, title && button("Undo", undo, { title }));
  }

  dispose() {
    this.job.want(null);
  }
}

/** @type {(context: Context) => Tool} */
export const howItWorksTool = (context) => new HowItWorks(context);
