import assert from "node:assert/strict";
import { test } from "node:test";
import { exactPercent } from "#viewer/dom.js";
import { hit, layOut, lineOf } from "#viewer/heatmap/layout.js";
import { ranking } from "#viewer/heatmap/look.js";
import { stackArcs } from "#viewer/outputs/arcs.js";
import { around } from "#viewer/tools/challenge.js";
import { barLevels } from "#viewer/words.js";

const textOf = (side, text) => {
  const words = text.split(" ");
  return { side, text, words, gaps: ["", ...words.slice(1).map(() => " "), ""], documents: [] };
};

test("every word gets a column that holds it, and a point in a cell finds that cell", () => {
  const text = textOf("passage", "a counterrevolutionary , went to the mill ".repeat(20).trim());
  const across = textOf("question", "Who went ?");
  const heatmaps = ["above", "below"].map((place) => ({ place, across, rows: [[], [], []] }));
  const panel = { text, start: 10, stop: 130, heatmaps, marks: [] };
  const measure = (word) => 7 * word.length;
  for (const width of [350, 880, 1500]) {
    const layout = layOut(panel, width, measure);
    for (let column = panel.start; column < panel.stop; column++) {
      const { start, edges, bands } = lineOf(layout, column);
      const [left, right] = edges.slice(column - start);
      assert.ok(right - left > measure(text.words[column]) && right <= width);
      const { top, rowHeight } = bands[1];
      const found = hit(layout, left + 1, top + 2.5 * rowHeight);
      assert.deepEqual(found, { column, band: bands[1], row: 2 });
    }
    assert.equal(lineOf(layout, panel.stop), undefined);
  }
});

test("a line with next to nothing in it is folded, unless the map is even or contrast shows it", () => {
  const [text, across] = [textOf("passage", "aaaa bbbb cccc dddd"), textOf("question", "Who ?")];
  const folds = (row, contrast) => {
    const heatmaps = [{ place: "below", across, rows: [row, row] }];
    const { lines } = layOut(
      { text, start: 0, stop: 4, heatmaps, marks: [] },
      200,
      () => 50,
      contrast,
    );
    return lines.map(({ bands }) => bands[0].isFolded);
  };
  assert.deepEqual(folds([0.9, 0.08, 0.01, 0.01], 1), [false, true]);
  assert.deepEqual(folds([0.9, 0.08, 0.01, 0.01], 2), [false, false]);
  for (const even of [0, 0.25]) assert.deepEqual(folds(Array(4).fill(even), 1), [false, false]);
});

test("equal weights are not ranked", () => {
  const question = textOf("question", "Who went there ?");
  const say = (...weights) => ranking(Float32Array.from(weights), question, "looks most at");
  assert.equal(say(0.25, 0.25, 0.25, 0.25), "gives all 4 words the same weight, 0.25");
  assert.equal(say(0.4, 0.1, 0.4, 0.1), "gives “Who”, “there” the same weight, 0.40");
  assert.equal(say(0, 0, 0, 0), "looks at nothing in the question");
  assert.equal(say(0.1, 0.6, 0.3, 0), "looks most at “went” 0.60, “there” 0.30, “Who” 0.10");
});

test("answers share a level under the words unless they overlap", () => {
  const bar = (first, last) => ({ kind: "bar", first, last });
  const [long, apart, inside] = [bar(2, 6), bar(7, 8), bar(6, 6)];
  const marks = [long, apart, inside, bar(0, -1), { kind: "expected", first: 2, last: 3 }];
  assert.deepEqual(barLevels(marks), [[long, apart], [inside]]);
});

test("words are turned over many strips or on a narrow screen, and a strip is never folded", () => {
  const text = textOf("passage", "word ".repeat(60).trim());
  const layoutOf = (count, width) => {
    const rows = Array(count).fill([1, ...Array(59).fill(0)]);
    const heatmaps = [{ place: "below", across: rows.map(() => "model"), rows, strips: rows }];
    return layOut({ text, start: 0, stop: 60, heatmaps, marks: [] }, width, () => 40);
  };
  const layouts = [layoutOf(2, 900), layoutOf(12, 900), layoutOf(2, 300)];
  assert.deepEqual(
    layouts.map(({ isTurned }) => isTurned),
    [false, true, true],
  );
  assert.ok(layouts[0].lines.every(({ bands }) => !bands[0].isFolded));
});

test("an arc lies above those within it, and shows on every line that it crosses", () => {
  const arc = (head, dependent) => ({ head, dependent });
  const arcs = [arc(2, 6), arc(1, 0), arc(2, 1), arc(2, 4), arc(4, 3)];
  const levels = (start, stop) =>
    Object.fromEntries(
      stackArcs(arcs, start, stop).map((each) => [each.arc.dependent, each.level]),
    );
  assert.deepEqual(levels(0, 7), { 0: 1, 1: 1, 3: 1, 4: 2, 6: 3 });
  assert.deepEqual(levels(5, 6), { 6: 1 });
});

test("a dropped word is struck where it stood", () => {
  assert.deepEqual(around("Is the other the mill?", "the", "Is the other mill?"), [
    "Is the other ",
    " mill?",
  ]);
});

test("a tiny share is not rounded to nothing", () => {
  assert.equal(exactPercent(3e-8), "0.000003%");
});
