// One head's numbers as they are shown, from what Python sent. Nothing here touches the DOM.

/** @import {PiecesData, SquareChoice, SquareHead, SquareOverview} from "../generated/messages.js" */
import { floats, largest } from "../readings.js";

/**
 * @typedef {object} Unit A piece, or a word of several.
 * @property {string} label
 * @property {string} part
 * @property {boolean} isSpaced
 * @property {number[]} pieces
 *
 * @typedef {ReturnType<typeof cellsOf>} Cells
 */

/** @type {(pieces: PiecesData, merges: boolean) => Unit[]} */
function unitsOf({ labels, parts, spaced, words }, merges) {
  const starts = merges ? words : [...labels.entries()];
  return starts.map(([first, label], index) => {
    const length = (starts[index + 1]?.[0] ?? labels.length) - first;
    const pieces = Array.from({ length }, (_, each) => first + each);
    return { label, part: parts[first], isSpaced: spaced[first], pieces };
  });
}

/**
 * A word's columns are added up, and its rows averaged. NaN marks a cell that the model hides.
 * @param {SquareOverview} overview
 * @param {SquareHead} head
 * @param {Pick<SquareChoice, "shows" | "words" | "without_sinks">} choice
 */
export function cellsOf(overview, head, { shows, words, without_sinks }) {
  const [weights, width] = [floats(head.weights), overview.columns.labels.length];
  const sizes = shows === "by value" && head.value_sizes ? floats(head.value_sizes) : null;
  const rows = unitsOf(overview.rows, words);
  const columns = overview.is_self ? rows : unitsOf(overview.columns, words);
  const values = rows.map(({ pieces: lookers }) =>
    Float32Array.from(columns, ({ pieces }) => {
      let sum = Number.NaN;
      for (const row of lookers) {
        for (const column of pieces) {
          const value = weights[row * width + column] * (sizes ? sizes[column] : 1);
          if (!Number.isNaN(value)) sum = (sum || 0) + value;
        }
      }
      return sum / lookers.length;
    }),
  );
  const isSink = columns.map(({ pieces }) => overview.sinks.includes(pieces[0]));
  const isScaled = isSink.map((each) => !(each && without_sinks));
  let [all, sunk, top] = [0, 0, 0];
  for (const row of values) {
    top = Math.max(top, largest(row.filter((_, column) => isScaled[column])));
    row.forEach((value, column) => {
      all += value || 0;
      sunk += (isSink[column] && value) || 0;
    });
  }

  /**
   * The two pieces that weigh most in a cell.
   * @type {(row: number, column: number) => number[]}
   */
  function strongest(row, column) {
    const pairs = rows[row].pieces.flatMap((a) => columns[column].pieces.map((b) => [a, b]));
    const weight = (/** @type {number[]} */ [a, b]) => weights[a * width + b] + 1 || 0;
    return pairs.reduce((best, pair) => (weight(pair) > weight(best) ? pair : best));
  }
  const shares = { sinks: sunk / (all || 1), shown: all / rows.length };
  // An even map would otherwise have the strongest colour throughout.
  const mean = (without_sinks ? all - sunk : all) / (rows.length * columns.length);
  top = Math.max(top, Math.min(1, 4 * mean));
  return { rows, columns, values, isScaled, top: top || 1, shares, strongest };
}

/**
 * Every step from two vectors to their weight. `row` and `column` count the pieces on show.
 * @type {(overview: SquareOverview, head: SquareHead, row: number, column: number) => Steps}
 * @typedef {{query?: Float32Array, key?: Float32Array, products?: Float32Array, sum: number,
 *   scaled: number, capped: number, bias: number, edit: number, isHidden: boolean, score: number,
 *   logSum: number, weight: number}} Steps
 */
export function stepsOf({ rows, columns }, head, row, column) {
  /** @type {(sent: string | null, count: number, index: number) => Float32Array | undefined} */
  function line(sent, count, index) {
    if (!sent) return undefined;
    const all = floats(sent);
    return all.subarray((index * all.length) / count, ((index + 1) * all.length) / count);
  }
  const [height, width] = [rows.labels.length, columns.labels.length];
  const [query, key] = [line(head.queries, height, row), line(head.keys, width, column)];
  const products = query && key && query.map((value, index) => value * key[index]);
  const sum = products?.reduce((total, value) => total + value, 0) ?? 0;
  const { scaling, softcap } = head;
  const scaled = sum * scaling;
  const capped = softcap ? softcap * Math.tanh(scaled / softcap) : scaled;
  const [bias, edit, shown] = [head.bias, head.edit, head.weights].map(
    (sent) => line(sent, height, row)?.[column] ?? 0,
  );
  const isHidden = Number.isNaN(shown);
  const score = isHidden ? -Infinity : capped + bias + edit;
  const logSum = line(head.log_sums, height, row)?.[0] ?? 0;
  const weight = Math.exp(score - logSum) || 0;
  return { query, key, products, sum, scaled, capped, bias, edit, isHidden, score, logSum, weight };
}
