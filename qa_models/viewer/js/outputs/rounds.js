// The guesses of a decoder that guesses more than once, to step through.

/** @import {Context, Output} from "../types.js" */
import { isAt } from "../answers.js";
import { choiceBar, h, refill } from "../dom.js";

const JUDGE = "Its confidence can differ widely from the answer’s own probability, above.";
const CAPPED =
  "The judge saw these guesses whole. The answer above is the last round’s best within your limits.";

/** @type {(masked: [start: number, end: number][], passage: string) => string} */
function maskLine(masked, passage) {
  const letters = [...passage];
  const quoted = masked.map((ends) => `“${letters.slice(...ends).join("")}”`).join(", ");
  return quoted ? `Masked for this guess: ${quoted}.` : "Nothing was masked for this guess.";
}

/** @type {(context: Context) => Output} */
export function roundsOutput({ store }) {
  const side = h("div.ss-rounds");
  return {
    side,
    draw({ round, answer }, reading) {
      const rounds = reading?.outputs.rounds ?? [];
      const last = rounds.at(-1);
      const isCapped = last && !isAt(reading?.candidates[0] ?? null, [last.start, last.end]);
      const number = answer ? 0 : Math.min(round ?? (isCapped ? 0 : Infinity), rounds.length);
      refill(side, [rounds, number, isCapped], () => {
        if (!reading || !rounds.length) return null;
        const guesses = rounds.map(({ text, confidence }, index) =>
          choiceBar([h("b", {}, index + 1), text], confidence, index + 1 === number, () =>
            store.set({ round: index + 1, answer: null }),
          ),
        );
        const isMasking = number > 0 && rounds.some(({ masked }) => masked.length);
        const { text } = reading.texts.passage;
        const isJudged = rounds.some(({ confidence, probability }) => confidence !== probability);
        const figure = h("span.ss-caption", {}, isJudged ? "Judge’s confidence" : "Probability");
        // The last stage is the one that guesses again.
        const rule = reading.layers.at(-1)?.slice(0, 2).join(": ");
        return [
          h("div.ss-row", {}, h("h4", {}, "Rounds"), figure),
          h("div.ss-candidates", { role: "group", "aria-label": "Rounds" }, guesses),
          rule && h("p.ss-caption", {}, rule),
          isJudged && h("p.ss-caption", {}, isCapped ? CAPPED : JUDGE),
          isMasking && h("p.ss-caption", {}, maskLine(rounds[number - 1].masked, text)),
        ];
      });
    },
  };
}
