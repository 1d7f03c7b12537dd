// The Test attention tool: two questions about each map, and attention beside what the answer depends on.

/** @import {Need, State, VerdictData, Verdicts} from "../generated/messages.js" */
/** @import {Cells, Context, Panel, Reading, Shadings, Text, Tool, View} from "../types.js" */
import { button, h, noticeList, percent, refill, statusLine } from "../dom.js";
import { PLACES } from "../generated/constants.js";
import { PanelList } from "../heatmap/panel.js";
import { chosenMaps, panelsOf } from "../heatmap/picture.js";
import { Job } from "../job.js";
import { floats, largest } from "../readings.js";
import { asking, deletionsOf, same } from "../state.js";
import { endChallenge } from "./edit.js";

const INVITATION = "Does the model need each map, and does it point at the words that matter?";

/**
 * The edits under which the maps are judged: all but a trial that is on show.
 * @param {State} state
 */
const ownEdits = ({ edits, trial_edits }) => edits.slice(0, edits.length - trial_edits);

/** @type {(state: State, view: View) => Partial<State>} */
function requestFor(state, view) {
  const { reading, can } = view.panes[0];
  const judged = reading.maps.filter(({ direction }) => can?.verdict.some((d) => d === direction));
  const chosen = chosenMaps(state, view, reading).filter((map) => judged.includes(map));
  const [upper, lower] = PLACES.map(
    (place) => [...chosen, ...judged].find((map) => map.place === place)?.name ?? null,
  );
  return { ...asking(state), edits: ownEdits(state), maps: { [state.model]: [upper, lower] } };
}

/** @type {(context: Context) => Tool} */
export function verifyTool(context) {
  const { store, call, recording, pointer } = context;
  const canAsk = Boolean(call ?? recording);
  const [first, second] = [new Job(context, "needs"), new Job(context, "verify")];
  const [findings, status, actions] = [h("div.ss-verdicts"), h("div"), h("div.ss-row")];
  const [caption, panels] = [h("p.ss-caption"), new PanelList(pointer)];
  const title = h("h4", {}, "Attention beside what the answer depends on");
  const main = h("section.ss-card.ss-evidence", { hidden: true }, title, caption, panels.element);
  /** @type {Set<string>} The maps whose details are open. */
  const opened = new Set();
  /** @type {unknown[]} */
  let drawn = [];

  /** @type {(need: Need, index: number, tried: unknown[]) => HTMLElement} */
  function trialButton(need, index, tried) {
    const { name, edits } = need.trials[index];
    const isShown = same(edits, tried);
    const toggle = () => {
      const shown = isShown ? [] : edits;
      store.set({ edits: [...ownEdits(store.get()), ...shown], trial_edits: shown.length });
    };
    return button([h("b", {}, need.outcomes[index]), ` ${name}`], toggle, {
      "aria-pressed": String(isShown),
      title: isShown ? "Undo this edit" : `Show ${need.title.toLowerCase()} ${name}`,
      disabled: !canAsk,
    });
  }

  /** @type {(need: Need, span: string, tried: unknown[]) => Node | unknown[]} */
  function trialLines(need, span, tried) {
    const { before, trials, reason } = need;
    if (!trials.length) return h("p", {}, reason);
    const doubts = [before, ...trials].map((each) => percent(each.no_answer_probability ?? 0));
    const canAbstain = before.no_answer_probability !== null;
    const buttons = trials.map((_, index) => trialButton(need, index, tried));
    return [
      h("p", {}, canAbstain && "If it answers, ", `“${span}” ${need.lead}`),
      h("div.ss-row.ss-trials", {}, buttons),
      canAbstain &&
        h("p", {}, `“No answer” goes from ${doubts[0]} to ${doubts.slice(1).join(", ")}.`),
    ];
  }

  /** @type {(name: string, details: string[]) => HTMLElement} */
  function detailsOf(name, details) {
    /** @param {ToggleEvent} event */
    const ontoggle = ({ newState }) =>
      newState === "open" ? opened.add(name) : opened.delete(name);
    const lines = details.map((line) => h("p.ss-caption", {}, line));
    return h("details", { open: opened.has(name), ontoggle }, h("summary", {}, "Details"), lines);
  }

  /** @type {(need: Need, verdict: VerdictData | undefined, span: string, tried: unknown[]) => Node} */
  const card = (need, verdict, span, tried) =>
    h(
      "div.ss-verdict",
      { role: "group", "aria-label": `Verdict on ${need.title.toLowerCase()}` },
      h("h4", {}, need.title),
      answered("Is it needed?", "data-needed", need.needed),
      trialLines(need, span, tried),
      need.remark && h("p", {}, need.remark),
      answered("Does it point at what matters?", "data-points", verdict?.points),
      verdict && h("p", {}, verdict.reason),
      verdict?.details.length ? detailsOf(need.title, verdict.details) : null,
    );

  /** @type {(state: State, view: View) => boolean} */
  const canJudge = (state, view) => recording?.holds("needs", requestFor(state, view)) ?? true;

  /** @type {(state: State, view: View) => boolean} Whether the view is yet that of this state. */
  function ask(state, view) {
    const { model, texts } = view.panes[0].reading;
    const isCurrent = model === state.model && !view.is_comparison;
    if (canAsk && (isCurrent || !state.verified)) {
      const request = state.verified && canJudge(state, view) ? requestFor(state, view) : null;
      first.want(request);
      second.want(first.result && request);
    }
    const isFitting =
      (texts.passage.text === state.passage || deletionsOf(state).length > 0) &&
      texts.question.text === state.question;
    return isCurrent && isFitting && view.panes.length === 1;
  }

  return {
    name: "Test attention",
    order: 30,
    side: h("div", {}, findings, status, actions),
    main,
    offered: ({ is_comparison, panes }) =>
      Boolean(context.verdicts ?? (canAsk && !is_comparison && panes[0].can?.verdict.length)),
    draw(state, view, isOpen) {
      const isFitting = ask(state, view);
      const result = isFitting ? (context.verdicts ?? second.result) : null;
      const early = result ?? (isFitting ? first.result : null);
      const shadings = shadingsOf(result);
      this.shadings = shadings;
      main.hidden = !(isOpen && result);
      if (!isOpen) return;

      const { verified, contrast } = state;
      const isChallenged = view.panes.length > 1;
      const tried = state.edits.slice(ownEdits(state).length);
      const reasons = result?.verdicts.map(({ reason, details }) => [reason, details]);
      const isUnrecorded = !canJudge(state, view);
      refill(
        findings,
        [isChallenged, isUnrecorded, early?.span, early?.needs, reasons, tried],
        () => {
          if (isChallenged) return endChallenge(store, call);
          if (isUnrecorded) return withoutEdits(store);
          if (!early) return h("p.ss-caption", {}, INVITATION);
          return [
            early.needs.map((need, at) => card(need, result?.verdicts[at], early.span, tried)),
            noticeList(result?.notices ?? []),
          ];
        },
      );
      // Apart from the buttons, which stay in place while the bar moves, so that no click is lost.
      const running = isChallenged ? {} : first.result ? second.status : first.status;
      refill(status, running, () => statusLine(running));
      const label = !verified ? "Test this attention" : running.error ? "Dismiss" : "Stop";
      const isSettled = Boolean(result) || isChallenged || isUnrecorded;
      const toggle = () => store.set({ verified: !verified });
      refill(actions, [label, isSettled], () => !isSettled && button(label, toggle));

      const { reading } = view.panes[0];
      const window = panelsOf(state, view).find(({ text }) => text === reading.texts.passage);
      const facts = [result, reading, window?.start, contrast];
      if (!result || facts.every((fact, index) => fact === drawn[index])) return;
      drawn = facts;
      caption.textContent =
        `How much the model needs each word for “${result.span}”${tried.length ? ", without the trial edit" : ""}. ` +
        `Occlusion deletes the word${"integrated gradients" in shadings ? "; gradients fade it in" : ""}. ` +
        "Each row is scaled to its own largest value, and orange counts against the answer.";
      panels.show(evidence(result, shadings, reading, window), contrast);
    },
    dispose() {
      first.want(null);
      second.want(null);
      panels.dispose();
    },
  };
}

/** @param {Context["store"]} store */
function withoutEdits(store) {
  const judge = () => store.set({ edits: [], verified: true });
  return [
    h("p.ss-caption", {}, "This file holds no verdict on the edited model."),
    h("div.ss-row", {}, button("Test without the edit", judge)),
  ];
}

/**
 * `finding` is undefined while it is still being measured.
 * @type {(question: string, attribute: string, finding: boolean | null | undefined) => HTMLElement}
 */
function answered(question, attribute, finding) {
  const word = finding === null ? "Can’t tell" : finding ? "Yes" : "No";
  const badge =
    finding === undefined
      ? h("span.ss-muted", {}, "…")
      : h("span.ss-badge", { [attribute]: String(finding) }, word);
  return h("div.ss-row.ss-asked", {}, question, badge);
}

/** @type {(result: Verdicts | null) => Shadings} */
const shadingsOf = (result) =>
  Object.fromEntries(
    Object.entries(result?.scores ?? {}).map(([method, sides]) => [
      method,
      Object.fromEntries(Object.entries(sides).map(([side, values]) => [side, floats(values)])),
    ]),
  );

/**
 * `window` is the passage's panel among the maps, whose part of the text is followed.
 * @type {(result: Verdicts, shadings: Shadings, reading: Reading, window?: Panel) => Panel[]}
 */
const evidence = ({ verdicts, first, last }, shadings, { texts }, window) =>
  verdicts.map(({ side, attention }) => {
    const [text, isPassage] = [texts[side], side === "passage"];
    const scores = Object.values(shadings).map((each) => each[side] ?? new Float32Array());
    const names = ["attention", ...Object.keys(shadings)];
    const heatmaps = [importance(text, names, [floats(attention), ...scores])];
    const { start = 0, stop = text.words.length } = isPassage && window ? window : {};
    return {
      text,
      start,
      stop,
      heatmaps,
      marks: isPassage ? [{ first, last, kind: "answer" }] : [],
    };
  });

/** @type {(text: Text, names: string[], measures: Float32Array[]) => Cells} */
const importance = (text, names, measures) => ({
  label: "",
  place: "below",
  along: text,
  across: names.map((name) => name.replace("integrated ", "")),
  rows: measures.map((values) => {
    const top = largest(values) || 1;
    return values.map((value) => value / top);
  }),
  scale: [-1, 1],
  palette: "diverging",
  describe(row, column) {
    const value = measures[row][column];
    const figure = Number.isNaN(value) ? "not measured" : value.toFixed(3);
    return `“${text.words[column]}”, ${names[row]}: ${figure}`;
  },
});
