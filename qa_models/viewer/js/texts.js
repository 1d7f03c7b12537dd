// Beside the heatmaps: the question, the answers, and the passage with them marked in it.

/** @import {Checking} from "./check.js" */
/** @import {State} from "./state.js" */
/** @import {Context, Pane, Panel, Shadings, Span, Text, View} from "./types.js" */
import {
  answerLine,
  editLine,
  expectedLine,
  explainedLine,
  isAt,
  LONG_ANSWER,
  loneLine,
} from "./answers.js";
import { headlineOf } from "./check.js";
import { choiceBar, h, menu, noticeList, percent, refill } from "./dom.js";
import { WINDOW } from "./generated/constants.js";
import { answerGroups } from "./groups.js";
import { key } from "./heatmap/panel.js";
import { isLone, marksOn, middleOf, shownReading } from "./heatmap/picture.js";
import { canShow } from "./state.js";
import { Words } from "./words.js";

const SIDES = /** @type {const} */ (["question", "answer", "passage"]);
/** @typedef {(typeof SIDES)[number]} Side */

const TOP_ANSWERS =
  "The likeliest answers that share no word. They need not add up to 100%: the rest goes to " +
  "longer or shorter forms of them, and to less likely answers.";

/** @param {State} state */
const finding = ({ challenge }) => challenge && h("p.ss-finding", {}, challenge.summary);

/**
 * What Compare takes over from Read without showing it, and what it leaves there.
 * @param {State} state
 */
function fromRead({ edits, challenge, prompts, compared }) {
  const left = [edits.length > 0 && "edits", challenge && "challenge"]
    .filter(Boolean)
    .join(" and ");
  const prompted = compared.filter((model) => model in prompts);
  return noticeList([
    ...(left ? [`Compare leaves out the ${left} that you made in Read.`] : []),
    ...prompted.map(
      (model) => `${model} has the prompt that you wrote in Read: “${prompts[model]}”`,
    ),
  ]);
}

/**
 * A notice that holds for only some of the models names them.
 * @param {Pane[]} panes
 */
function noticesOf(panes) {
  return [...new Set(panes.flatMap(({ reading }) => reading.notices))].map((notice) => {
    const owners = panes.filter(({ reading }) => reading.notices.includes(notice));
    const models = owners.filter(({ name, reading }) => name === reading.model);
    const names = (models.length ? models : owners).map(({ label }) => label).join(", ");
    return owners.length < panes.length ? `${names}: ${notice}` : notice;
  });
}

export class Texts {
  /** @type {Record<Side, Words[]>} */
  words = { question: [], answer: [], passage: [] };
  holders = { question: h("div.ss-texts"), answer: h("div.ss-texts"), passage: h("div.ss-texts") };
  headline = h("p.ss-unsaid", { "aria-live": "polite" });
  summary = h("div.ss-summary", { "aria-live": "polite" });
  /** They go below the tools, which would else move from under the pointer at each edit. */
  notices = h("div.ss-notices", { "aria-live": "polite" });
  shadeMenu = h("div.ss-row.ss-shading");
  candidates = h("div.ss-candidates");
  /** @type {string | null} */
  shading = null;

  /**
   * @param {Context} context
   * @param {Checking} checking
   * @param {(movesPage: boolean, text?: Text) => void} showInMaps Brings the marked answer into view.
   */
  constructor(context, checking, showInMaps) {
    this.context = context;
    this.checking = checking;
    this.showInMaps = showInMaps;
    this.summary.addEventListener("click", ({ target }) => {
      const isAnswer = /** @type {Element} */ (target).matches(".ss-summary > .ss-answer strong");
      if (isAnswer) this.explain(null, true);
    });
  }

  /** @type {(state: State, view: View, panels: Panel[]) => void} */
  show(state, view, panels) {
    const [pane] = view.panes;
    const [isAlone, { comparison }] = [isLone(view), view.picture];
    const facts = view.panes.map(({ reading, before, ...rest }) => [
      [rest, reading.model, reading.candidates, reading.edits],
      [reading.no_answer_probability, reading.explained, before?.explained, view.expected],
    ]);
    // The tools that make edits list them, where there are such tools.
    const { call, recording } = this.context;
    const listing = call || recording ? ["Edit", "Sources", call && "Heads"] : [];
    const namesEdits = !listing.includes(state.tool ?? "");
    const headline = headlineOf(view);
    refill(this.headline, headline, () => headline);
    this.headline.classList.toggle("ss-long", headline.length > LONG_ANSWER);
    refill(
      this.summary,
      [
        [facts, this.checking.status],
        isAlone,
        namesEdits,
        state.answer,
        state.challenge?.summary,
        [state.opened, state.edits.length, state.prompts],
        comparison,
      ],
      () =>
        isAlone
          ? [
              loneLine(pane, Boolean(state.answer)),
              !state.answer && this.checking.line(pane),
              expectedLine(view),
              this.otherAnswer(state, view),
              state.answer && this.checking.line(pane),
              editLine(pane, namesEdits),
              finding(state),
            ]
          : this.severalAnswers(state, view),
    );
    const notices = noticesOf(view.panes);
    refill(this.notices, notices, () => noticeList(notices));

    for (const side of SIDES) {
      // Models with tokens of their own still share one text.
      const all = view.panes.flatMap(({ reading }) => reading.texts[side] ?? []);
      const own = all.filter((each, at) => all.findIndex(({ text }) => text === each.text) === at);
      const standing = comparison?.passages.map((at) => view.texts[at]) ?? own.slice(-1);
      const shown = { question: own, answer: isAlone ? own : [], passage: standing }[side];
      this.keep(side, shown.length);
      for (const [index, text] of shown.entries()) {
        const options = side === "passage" && this.passageOptions(state, view, panels, text);
        const unknown = isAlone ? pane.reading.unknown[side] : [];
        this.words[side][index].show(text, { unknown, ...options });
      }
    }

    const { candidates } = shownReading(state, pane);
    const { answer, round } = state;
    refill(
      this.candidates,
      [isAlone && candidates, answer, round],
      () =>
        isAlone &&
        !pane.reading.prompt &&
        candidates.map((span, index) => {
          const isChosen = answer ? isAt(span, answer) : !index && !round;
          const bar = choiceBar(span.text, span.probability, isChosen, () =>
            this.explain(index ? span : null),
          );
          return Object.assign(bar, { disabled: Boolean(recording) });
        }),
    );
  }

  /** @param {Span | null} span Null is the model's own answer. */
  explain(span, movesPage = false) {
    const { start = null, end = null } = span ?? {};
    const answer =
      start === null || end === null ? null : /** @type {State["answer"]} */ ([start, end]);
    if (!canShow(this.context, { answer })) return;
    this.context.store.set({ answer, round: null, centre: null });
    for (const words of this.words.passage) words.scrollToOpening();
    this.showInMaps(movesPage);
  }

  /**
   * Says that the tools explain another answer than the model's, or offers the expected one.
   * @type {(state: State, view: View) => unknown}
   */
  otherAnswer({ answer }, { panes: [{ reading, expected, is_expected }] }) {
    const { candidates, explained } = reading;
    /** @type {(label: string, span: Span | null) => HTMLElement} */
    const offer = (label, span) =>
      h("button.ss-text-button", { type: "button", onclick: () => this.explain(span) }, label);
    if (answer) {
      const span = [...candidates, expected].find((each) => isAt(each, answer)) ?? explained;
      const says = `Explaining “${span.text}”, which has ${percent(span.probability)}. `;
      const back = !this.context.recording && offer("Back to the model’s answer", null);
      return h("p.ss-notice.ss-explained", {}, says, back);
    }
    const isMissed = !is_expected && expected;
    return (
      isMissed && this.context.call && h("p", {}, offer(`Why not “${expected.text}”?`, expected))
    );
  }

  /** @type {(side: Side, count: number) => void} */
  keep(side, count) {
    const { pointer, store } = this.context;
    for (const words of this.words[side].splice(count)) {
      words.dispose();
      words.element.remove();
    }
    while (this.words[side].length < count) {
      const words = new Words(pointer, (centre) => store.set({ centre }));
      this.words[side].push(words);
      this.holders[side].append(words.element);
    }
  }

  /** @type {(state: State, view: View, panels: Panel[], text: Text) => object} */
  passageOptions(state, view, panels, text) {
    const panel = panels.find((each) => each.text === text);
    // A passage that another goes on from has no panel of its own.
    const { start = 0, stop = WINDOW } =
      panel ?? panels.find((each) => each.text.side === "passage") ?? {};
    return { start, stop, marks: marksOn(state, view, text) };
  }

  /** @type {(state: State, view: View) => unknown[]} */
  severalAnswers(state, view) {
    const { store } = this.context;
    const { comparison } = view.picture;
    /** @param {Pane} pane */
    const goTo = ({ name, reading }) => {
      /** @param {{pane: Pane}} strip */
      const isOwn = ({ pane }) => pane.name === name;
      // A strip may lie along other words than its model's.
      const strips = view.heatmaps.find((heatmap) => heatmap.strips?.some(isOwn));
      store.set({ centre: middleOf(strips?.strips?.find(isOwn) ?? reading.explained) });
      this.showInMaps(true, strips?.along ?? reading.texts.passage);
    };
    if (comparison) {
      return [
        noticeList(comparison.left_out),
        answerGroups(store, view, comparison, goTo, this.checking),
        expectedLine(view),
        fromRead(state),
      ];
    }
    const rows = view.panes.map((pane) => {
      const isLong = pane.reading.texts.passage.words.length > WINDOW;
      const onclick = () => goTo(pane);
      return h(
        "div.ss-pane",
        {},
        h(
          "div.ss-row",
          {},
          h("h4", {}, key(pane), pane.label),
          isLong && h("button.ss-text-button", { type: "button", onclick }, "Go to its answer"),
        ),
        (state.answer ? explainedLine : answerLine)(pane.reading),
        this.checking.line(pane),
      );
    });
    return [finding(state), rows, expectedLine(view)];
  }

  /**
   * Shades the texts by what the selected word looks at, or else by the chosen measure.
   * @param {{text: Text, values: Float32Array} | null} look
   * @param {Shadings} shadings
   * @param {number} contrast
   */
  shade(look, shadings, contrast) {
    const chosen = this.shading && this.shading in shadings && !look ? this.shading : null;
    for (const words of Object.values(this.words).flat()) {
      const measured = chosen && words.text ? shadings[chosen][words.text.side] : undefined;
      words.shade(look && look.text === words.text ? look.values : measured, contrast);
    }
    const names = Object.keys(shadings);
    const options = [null, ...names].map(
      (name) => /** @type {const} */ ([name, name ?? "nothing"]),
    );
    /** @param {string | null} name */
    const onChoose = (name) => {
      this.shading = name;
      this.context.pointer.set("selected", null);
      this.context.redraw();
    };
    const listed = this.headline.textContent ? "Top guesses" : "Top answers";
    const heading = h("h4", { title: TOP_ANSWERS }, listed);
    refill(this.shadeMenu, [names, chosen, listed], () =>
      names.length ? [heading, menu("Shade text", options, chosen, onChoose)] : null,
    );
  }

  dispose() {
    for (const side of SIDES) this.keep(side, 0);
  }
}
