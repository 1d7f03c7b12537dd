// Lays out a panel: the words run in lines, each with its heatmaps above and below. All
// measures are pixels from the top left. Nothing here touches the DOM.

/** @import {Panel, Cells} from "../types.js" */
import { clamp } from "../dom.js";
import { largest } from "../readings.js";
import { barLevels } from "../words.js";
import { rowWindow } from "./picture.js";

/**
 * @typedef {object} Band A heatmap's part of one line.
 * @property {Cells} heatmap
 * @property {number} top
 * @property {number} rowHeight
 * @property {number} firstRow
 * @property {number} rowCount
 * @property {boolean} isFolded It holds next to nothing, so its rows are thin and have no labels.
 *
 * @typedef {object} Line
 * @property {number} start Its first word's position in the text.
 * @property {number[]} edges Of its columns, so one more than it has words.
 * @property {number} top
 * @property {number} bottom
 * @property {number} wordsTop
 * @property {Band[]} bands
 * @property {string} [name] Of the document that begins here, or in which the panel does.
 *
 * @typedef {ReturnType<typeof layOut>} Layout
 */

export const TITLE_HEIGHT = 17;
const WORD_PADDING = 4;
const NARROWEST_COLUMN = 11;
const MOST_STRETCH = 1.5;
const LINE_GAP = 8;
const BAR_HEIGHT = 4;
const [SHORTEST_ROW, TALLEST_ROW, LONE_ROW] = [13, 20, 16];
const [FOLDED_BAND, THINNEST_ROW] = [14, 1.5];
// A cell with less than this part of the strongest one's colour cannot be told from a blank.
const FAINTEST = 0.04;
// Rows grow until the panel is this tall, which is what a small laptop has left for it.
const HEIGHT_AIMED_AT = 420;
// Words over strips are turned if the lines would hold more strips in all, or fewer words each.
const [MOST_STRIPS, FEWEST_WORDS] = [30, 9];

/**
 * Where each line starts, with the words shared evenly among as few lines as will hold them.
 * @param {number[]} widths
 * @param {number} room
 */
export function breakLines(widths, room) {
  /** @param {number} limit */
  function starts(limit) {
    let used = Infinity;
    return [...widths.keys()].filter((index) => {
      const isFirst = used + widths[index] > limit;
      used = (isFirst ? 0 : used) + widths[index];
      return isFirst;
    });
  }
  const fewest = starts(room).length;
  let limit = room;
  while (limit > 4 && starts(limit - 4).length === fewest) limit -= 4;
  return starts(limit);
}

/** @type {(widths: number[], room: number) => number[]} */
export function stretched(widths, room) {
  const stretch = Math.min(MOST_STRETCH, room / widths.reduce((sum, each) => sum + each));
  return widths.map((width) => width * stretch);
}

/**
 * Whether each line is blank. A flattened or cut map is the same everywhere, so none of it is.
 * @type {(heatmap: Cells, lines: number[][], contrast: number) => boolean[]}
 */
function foldsOf({ rows, strips }, lines, contrast) {
  const canFold = rows.length > 1 && !strips?.length;
  const least = FAINTEST ** contrast * largest(rows.map(largest));
  return lines.map((line) => canFold && rows.every((row) => largest(row.slice(...line)) < least));
}

/**
 * @param {Panel} panel
 * @param {number} width
 * @param {(word: string) => number} measure
 */
export function layOut(panel, width, measure, contrast = 1) {
  const { text, start, stop, heatmaps, marks } = panel;
  const words = text.words.slice(start, stop);
  const labels = heatmaps.flatMap((heatmap) => {
    const names = Array.isArray(heatmap.across) ? heatmap.across : heatmap.across.words;
    return names.slice(...rowWindow(panel, heatmap));
  });
  const strips = heatmaps.flatMap((heatmap) => heatmap.strips ?? []).length;
  const [margin, widest] = strips ? [14, 0.38 * width] : [6, width / 5];
  const gutter = Math.ceil(clamp(0.93 * Math.max(...labels.map(measure)) + margin, 30, widest));
  const room = width - gutter;
  // A passage that looks at itself has a row for each word, so it needs as few lines as can be.
  const isSquare = text.side === "passage" && heatmaps.some(({ across }) => across === text);
  const upright = words.map((word) => clamp(measure(word) + WORD_PADDING, NARROWEST_COLUMN, room));
  const { length: lineCount } = breakLines(upright, room);
  const isCramped =
    strips * lineCount > MOST_STRIPS || words.length < FEWEST_WORDS * (lineCount - 1);
  const isTurned = isSquare || (strips > 0 && isCramped);
  const widths = isTurned ? words.map(() => SHORTEST_ROW) : upright;
  const names = new Map(text.documents.map(([at, name]) => [Math.max(at - start, 0), name]));
  const firsts = [...new Set([0, ...names.keys()])].filter((first) => first < words.length);
  const starts = firsts.flatMap((first, at) =>
    breakLines(widths.slice(first, firsts[at + 1]), room).map((each) => first + each),
  );

  const bars = barLevels(marks).length;
  const wordsHeight =
    BAR_HEIGHT * bars + (isTurned ? Math.min(110, Math.max(...words.map(measure))) + 8 : 20);
  const ranges = starts.map((first, at) => [
    start + first,
    start + (starts[at + 1] ?? words.length),
  ]);
  const folds = new Map(heatmaps.map((heatmap) => [heatmap, foldsOf(heatmap, ranges, contrast)]));
  let [spare, fullRows] = [HEIGHT_AIMED_AT - starts.length * (wordsHeight + LINE_GAP), 0];
  for (const [heatmap, byLine] of folds) {
    const [[firstRow, rowStop], folded] = [
      rowWindow(panel, heatmap),
      byLine.filter(Boolean).length,
    ];
    spare -= folded * FOLDED_BAND;
    fullRows += (byLine.length - folded) * (rowStop - firstRow);
  }
  const rowHeight = clamp(Math.floor(spare / (fullRows || 1)), SHORTEST_ROW, TALLEST_ROW);
  const isStacked = strips > 0 || heatmaps.some(({ label }) => label);

  let y = 0;
  /** @type {(place: Cells["place"], line: number) => Band[]} */
  const stack = (place, line) =>
    heatmaps
      .filter((heatmap) => heatmap.place === place)
      .map((heatmap) => {
        const [firstRow, rowStop] = rowWindow(panel, heatmap);
        const rowCount = rowStop - firstRow;
        const isFolded = Boolean(folds.get(heatmap)?.[line]);
        const full = rowCount === 1 ? Math.max(rowHeight, LONE_ROW) : rowHeight;
        const height = isFolded ? Math.max(THINNEST_ROW, FOLDED_BAND / rowCount) : full;
        const top = y + (heatmap.label ? TITLE_HEIGHT : 0);
        y = Math.round(top + rowCount * height);
        return { heatmap, top, rowHeight: height, firstRow, rowCount, isFolded };
      });

  /** @type {Line[]} */
  const lines = starts.map((first, index) => {
    let x = gutter;
    const edges = [x];
    for (const each of stretched(widths.slice(first, starts[index + 1]), room)) {
      x += each;
      edges.push(Math.round(x));
    }
    if (index) y += isStacked ? 2 * LINE_GAP : LINE_GAP;
    const name = names.get(first);
    if (name) y += TITLE_HEIGHT;
    const [top, above] = [y, stack("above", index)];
    const wordsTop = y;
    y += wordsHeight;
    const bands = [...above, ...stack("below", index)];
    return { start: start + first, edges, top, bottom: y, wordsTop, bands, name };
  });
  return { lines, gutter, height: y, wordsHeight, isTurned, isStacked };
}

/**
 * What lies at a point: a cell, a word (no band), or a row's label (no column).
 * @type {(layout: Layout, x: number, y: number) =>
 *   {column: number | null, band: Band | null, row: number} | null}
 */
export function hit({ lines, wordsHeight }, x, y) {
  const line = lines.find(({ top, bottom }) => y >= top && y < bottom);
  const right = line?.edges.findIndex((edge) => x < edge) ?? -1;
  if (!line || right < 0) return null;
  const column = right ? line.start + right - 1 : null;
  for (const band of line.bands) {
    const row = Math.floor((y - band.top) / band.rowHeight);
    if (row >= 0 && row < band.rowCount) return { column, band, row: band.firstRow + row };
  }
  const isWord = column !== null && y >= line.wordsTop && y < line.wordsTop + wordsHeight;
  return isWord ? { column, band: null, row: 0 } : null;
}

/** @type {(layout: Layout, column: number) => Line | undefined} */
export const lineOf = ({ lines }, column) =>
  lines.find(({ start, edges }) => column >= start && column < start + edges.length - 1);
