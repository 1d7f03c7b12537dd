// Step 4: from start and end probabilities to a span or, for a language model, to the next piece.

/** @import {NextPieces} from "../generated/messages.js" */
/** @import {State} from "../state.js" */
/** @import {Pane, Reading} from "../types.js" */
import { h, percent } from "../dom.js";
import { tenths, topPositions } from "./numbers.js";
import { shareBar, stepTitle } from "./row.js";
import { numbersOf, Symbols } from "./symbols.js";

const ENDS_LISTED = 5;
const SPAN_FORMULA = "span = start × end";
const SPAN_MEANINGS = {
  start:
    "the probability that the answer starts at a word, from a softmax over the passage: the blue bars",
  end: "the probability that it ends there, from a second softmax: the purple bars",
  span: "the stretch from one to the other. It may not run backwards, or be too long",
};

/**
 * Each word's chance to start the answer, upwards, and to end it, downwards.
 * @type {(reading: Reading, from: number, to: number, withWords?: boolean) => HTMLElement}
 */
export function boundaryBars({ start, end, texts }, from, to, withWords = false) {
  const bars = texts.passage.words.slice(from, to).map((word, index) => {
    const [starts, ends] = [start, end].map((chances) => chances?.[from + index] ?? 0);
    const title = `“${word}”: start ${tenths(starts)}, end ${tenths(ends)}`;
    return h(
      "span",
      { style: `--starts: ${starts}; --ends: ${ends}`, title: withWords && title },
      h("i", numbersOf("start")),
      withWords && word,
      h("i", numbersOf("end")),
    );
  });
  return h(withWords ? "div.ss-boundaries.ss-worded" : "div.ss-boundaries", {}, bars);
}

/** @type {(pane: Pane, longest: number) => HTMLElement} */
function spanTable({ reading, before }, longest) {
  const { start = [], end = [], texts, explained } = reading;
  const kept = [explained, reading.candidates[0], before?.explained ?? explained];
  /** @type {(chances: ArrayLike<number>, own: number[]) => number[]} */
  const listed = (chances, own) =>
    [...new Set([...own, ...topPositions(chances, ENDS_LISTED)])]
      .slice(0, ENDS_LISTED)
      .sort((first, second) => first - second);
  const firsts = listed(
    start,
    kept.map(({ first }) => first),
  );
  const lasts = listed(
    end,
    kept.map(({ last }) => last),
  );
  /** @type {(side: "start" | "end", position: number) => HTMLElement} */
  function heading(side, position) {
    const [was, now] = [before, reading].map((each) => each && tenths(each[side]?.[position] ?? 0));
    const chance = h(
      "span",
      {},
      was !== now && was && h("s", { title: "Before the edits" }, was),
      now,
    );
    return h("th", numbersOf(side), h("b", {}, texts.passage.words[position]), chance);
  }
  /** @type {(first: number, last: number) => HTMLElement} */
  function cell(first, last) {
    if (last < first) return h("td.ss-muted", {}, "backwards");
    if (last - first >= longest) return h("td.ss-muted", {}, "too long");
    const product = start[first] * end[last];
    const isChosen = first === explained.first && last === explained.last;
    const title = texts.passage.words.slice(first, last + 1).join(" ");
    const attributes = { ...numbersOf("span"), title, style: `--share: ${100 * product}%` };
    return h(isChosen ? "td.ss-chosen" : "td", attributes, tenths(product));
  }
  const corner = h("td.ss-muted", {}, "start ↓  end →");
  return h(
    "table.ss-spans",
    { "aria-label": "The likeliest spans" },
    h(
      "tr",
      {},
      corner,
      lasts.map((last) => heading("end", last)),
    ),
    firsts.map((first) =>
      h(
        "tr",
        {},
        heading("start", first),
        lasts.map((last) => cell(first, last)),
      ),
    ),
  );
}

/** @param {Reading} reading */
const outcome = ({ abstained, explained: { text, probability } }) =>
  `${abstained ? "no answer, and " : ""}“${text}” at ${percent(probability)}`;

/** @type {(pane: Pane) => string[]} */
function conclusions({ reading, before }) {
  const { explained, candidates, start = [], end = [], no_answer_probability: doubt } = reading;
  const { rounds = [] } = reading.outputs;
  const [starts, ends] = [start[explained.first], end[explained.last]];
  const isBest = explained.first === candidates[0].first && explained.last === candidates[0].last;
  const best = reading.abstained ? "is the best span" : "is picked";
  const verb = isBest ? best : "is the answer being explained";
  const allowing = !doubt || doubt < 0.005 ? "" : `, and leaving ${percent(doubt)} for “no answer”`;
  return [
    `“${explained.text}” ${verb}: ${tenths(starts)} × ${tenths(ends)} = ${tenths(starts * ends)}.`,
    `The page reports ${percent(explained.probability)}: that product’s share of all allowed spans, adjusted if the model is known to be too sure or too timid${allowing}.`,
    reading.abstained ? "That is enough for the model to give no answer." : "",
    rounds.length > 1 ? `These numbers are from the last of its ${rounds.length} rounds.` : "",
    before ? `Before the edits: ${outcome(before)}.` : "",
  ];
}

/** @type {(finding: string[]) => unknown[]} */
const sentences = ([first, ...rest]) => [
  h("p.ss-conclusion", {}, first),
  rest.map((text) => text && h("p.ss-aside", {}, text)),
];

/** @type {(state: State, pane: Pane, window: [number, number]) => HTMLElement} */
export function spanStep(state, pane, window) {
  const symbols = new Symbols(SPAN_MEANINGS);
  const longest = state.options.max_answer_tokens ?? pane.can?.longest_answer ?? Infinity;
  return h(
    "section.ss-last-step",
    {},
    h(
      "div.ss-row",
      {},
      stepTitle(4, "Later layers point at the answer"),
      symbols.formula(SPAN_FORMULA),
    ),
    boundaryBars(pane.reading, ...window, true),
    h("div.ss-scroller", {}, spanTable(pane, longest)),
    h("div", {}, sentences(conclusions(pane)), symbols.definitions("start end span")),
  );
}

/** @type {(next: NextPieces, most?: number) => HTMLElement} */
export function pieceBars({ pieces, probabilities }, most = pieces.length) {
  const bars = pieces.slice(0, most).map((piece, index) => {
    const text = [h(index ? "span" : "b", {}, piece), tenths(probabilities[index])];
    return shareBar(probabilities[index], text);
  });
  return h("div.ss-next-pieces", {}, bars);
}

/** @type {(pane: Pane, next: NextPieces, row: number) => HTMLElement} */
export function pieceStep({ reading, before }, next, row) {
  const { words, gaps } = reading.texts.answer;
  const written = words.slice(0, row).map((word, index) => gaps[index] + word);
  const when = row ? `After “${written.join("")}”` : "First";
  const finding = [
    `${when} comes “${next.pieces[0]}”, with ${tenths(next.probabilities[0])}.`,
    "The last layer scores every piece that the model knows, and a softmax makes the scores probabilities. The likeliest is written, and the model runs again.",
    `Multiplied together, all the steps give this answer ${percent(reading.explained.probability)}.`,
    before ? `Before the edits it wrote “${before.explained.text}”.` : "",
  ];
  return h(
    "section.ss-last-step",
    {},
    h("div.ss-row", {}, stepTitle(4, "Later layers choose the next piece")),
    pieceBars(next),
    h("div", {}, sentences(finding)),
  );
}
