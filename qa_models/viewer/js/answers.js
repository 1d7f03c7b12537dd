// One model's answer in words.

/** @import {Pane, Reading, Span, View} from "./types.js" */
import { h, percent } from "./dom.js";

const LOW_CONFIDENCE = 0.25;
export const LONG_ANSWER = 40;

/** @type {(span: Span | null, place: (number | null)[] | string | null) => boolean} */
export const isAt = (span, place) => Boolean(span && `${[span.start, span.end]}` === `${place}`);

/** @param {{document?: string | null, page?: number | null}} span */
export const placeOf = ({ document, page }) =>
  [document, page && `page ${page}`].filter(Boolean).join(", ");

/** @param {Span} span */
export const placeLine = (span) =>
  placeOf(span) && h("span.ss-caption.ss-place", {}, `in ${placeOf(span)}`);

/** @param {Span} span */
const lowConfidence = ({ probability }) =>
  probability < LOW_CONFIDENCE && h("span.ss-badge.ss-warning", {}, "low confidence");

/** @type {(pane: Pane, explainsAnother: boolean) => HTMLElement} */
export function loneLine({ reading, unsaid }, explainsAnother) {
  if (reading.prompt && !explainsAnother) return writtenLine(reading);
  if (!unsaid) return answerLine(reading);
  const [{ text, probability }] = reading.candidates;
  return h("p.ss-guessed", {}, `The model guessed “${text}”, at ${percent(probability)}.`);
}

/**
 * Under a written answer, whose words are shown so that they can be clicked.
 * @param {Reading} reading
 */
function writtenLine({ candidates: [best] }) {
  const title = "The chance that the model writes exactly this";
  return h(
    "div.ss-answer",
    {},
    h("span.ss-probability", { title }, percent(best.probability)),
    lowConfidence(best),
    placeLine(best),
    h("span.ss-caption", {}, "uncalibrated. Click a word to follow it."),
  );
}

/** @param {Reading} reading */
export function answerLine({ candidates: [best], abstained, no_answer_probability: none }) {
  if (abstained) {
    const why = `${percent(none ?? 1)} likely that the passage has none. Best guess: “${best.text}”`;
    const verdict = h("strong.ss-none", {}, "No answer found");
    return h("div.ss-answer", {}, verdict, h("span.ss-muted", {}, why));
  }
  const title = "The chance that this span is the answer";
  return h(
    best.text.length > LONG_ANSWER ? "div.ss-answer.ss-long" : "div.ss-answer",
    {},
    h("strong", {}, best.text || "(nothing)"),
    h("span.ss-probability", { title }, percent(best.probability)),
    lowConfidence(best),
    placeLine(best),
  );
}

/**
 * In a challenge to another answer than the model's own.
 * @param {Reading} reading
 */
export function explainedLine(reading) {
  const { explained, candidates, abstained } = reading;
  const own = abstained ? "finds no answer" : `answers “${candidates[0].text}”`;
  return [
    answerLine({ ...reading, candidates: [explained], abstained: false }),
    h("p.ss-caption", {}, `That is the answer you chose. The model ${own}.`),
  ];
}

/** @param {View} view */
export function expectedLine({ expected }) {
  if (!expected) return null;
  const { text, others, note } = expected;
  return h(
    "p.ss-reference",
    {},
    "Expected answer: ",
    text === null ? "none in the passage" : h("span.ss-in-expected", {}, text),
    others.map((other) => ` or “${other}”`),
    note && [" ", h("small", {}, `(${note})`)],
  );
}

/** @type {(pane: Pane, namesEdits: boolean) => HTMLElement | null} */
export function editLine({ reading, effect_of_edits: effect }, namesEdits) {
  if (!reading.edits.length) return null;
  const edits = (namesEdits || !effect) && `Edited: ${reading.edits.join("; ")}. `;
  return h("p.ss-notice.ss-before", {}, edits, effect);
}
