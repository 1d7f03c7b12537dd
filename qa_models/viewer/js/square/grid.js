// Every head as a small picture, with a few measured words.

/** @import {HeadHabits, SquareChoice, SquareOverview} from "../generated/messages.js" */
import { bytesOf, h, percent } from "../dom.js";
import { moveFocus } from "../focus.js";
import { total } from "../working/numbers.js";
import { pixels } from "../working/strips.js";

/**
 * Each measure that a head has, beside what an even spread would get.
 * @type {(overview: SquareOverview, head: HeadHabits) => [name: string, share: number, even: number][]}
 */
const measuresOf = ({ habits }, { shares, even }) =>
  Object.values(habits).flatMap((name, at) =>
    shares[at] === null ? [] : [[name, shares[at], even[at] ?? 0]],
  );

/** @type {(overview: SquareOverview, head: HeadHabits) => HTMLElement} */
export function habitTable(overview, head) {
  const titles = ["It looks at", "Share", "If even"].map((title) => h("th", {}, title));
  const rows = measuresOf(overview, head).map(([name, share, even]) =>
    h(
      "tr",
      {},
      h("td", { style: `--share: ${100 * share}%` }, name),
      h("td", {}, percent(share)),
      h("td.ss-muted", {}, percent(even)),
    ),
  );
  return h("table.ss-habits", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, rows));
}

/** @param {SquareOverview} overview */
export function sinkShare({ habits, heads }) {
  const sinks = ["first", "separators"].map((name) => Object.keys(habits).indexOf(name));
  return total(heads.flatMap(({ shares }) => sinks.map((at) => shares[at] ?? 0))) / heads.length;
}

/**
 * In layers by heads, or sorted by a measure.
 * @param {SquareOverview} overview
 * @param {SquareChoice} choice
 * @param {(head: HeadHabits) => boolean} canOpen
 * @param {(head: HeadHabits) => void} open
 */
export function headGrid(overview, { habit, only_habit, without_sinks }, canOpen, open) {
  const { heads, habits, thumbnail_size } = overview;
  const [bytes, [height, width]] = [bytesOf(overview.thumbnails), thumbnail_size];
  const measure = Object.keys(habits).indexOf(habit);
  const isSorted = measure >= 0;
  /** @param {HeadHabits} head */
  const shareOf = (head) => head.shares[measure] ?? 0;
  const listed = heads.filter(({ names }) => !(isSorted && only_habit) || names.includes(habit));
  if (isSorted) listed.sort((first, second) => shareOf(second) - shareOf(first));
  const count = Math.max(...heads.map(({ head }) => head));

  const buttons = listed.map((each, index) => {
    const start = (2 * heads.indexOf(each) + Number(without_sinks)) * height * width;
    const rows = Array.from({ length: height }, (_, row) =>
      bytes.subarray(start + row * width, start + (row + 1) * width),
    );
    const { layer, head, words } = each;
    const measures = measuresOf(overview, each).map(
      ([name, share, even]) => `${name}: ${percent(share)} (even: ${percent(even)})`,
    );
    const name = `Layer ${layer}, head ${head}`;
    const attributes = {
      type: "button",
      tabindex: index ? -1 : 0,
      title: [name, ...measures].join("\n"),
      "aria-label": `${name}: ${words}`,
      "aria-disabled": String(!canOpen(each)),
      "data-head": `${layer} ${head}`,
      style: !isSorted && `grid-area: ${layer} / ${head}`,
      onclick: () => canOpen(each) && open(each),
    };
    const figure = `${percent(shareOf(each))}, even ${percent(each.even[measure] ?? 0)}`;
    const caption = isSorted ? figure : each.names.join(", ").replaceAll("_", " ");
    return h(
      "button",
      attributes,
      pixels(rows, 255, "above"),
      h("b", {}, `${layer}·${head}`),
      caption,
    );
  });
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => moveFocus(event, buttons, count);
  const grid = { role: "group", "aria-label": "Every head", style: `--heads: ${count}`, onkeydown };
  return h("div.ss-thumbnails", grid, buttons.length ? buttons : "No head has this habit.");
}
