// One head in full: as a heatmap or as lines, beside its running text.

/** @import {Cells, Unit} from "./cells.js" */
import { fill, h, isDark, whenRestyled } from "../dom.js";
import { moveFocus } from "../focus.js";
import { baseLayout, colourScale, PLOT_CONFIG, palette } from "../plotting.js";
import { largest } from "../readings.js";
import { topPositions } from "../working/numbers.js";

export const MOST_LINED = 64;
const [LINE_HEIGHT, LINES_WIDTH, FAINTEST_LINE] = [18, 220, 0.02];
const HINT =
  "Point at a word: blue is what it looks at, and orange what looks at it. " +
  "Click a cell to work it out or edit it, and drag to zoom.";
const GOES_ON = /^##(?=[\p{L}\p{N}])/u;
/** @type {Record<string, string[] | undefined>} In a light theme, and in a dark one. */
const PART_COLOURS = {
  question: ["#6b3fa8", "#c4a5f0"],
  prompt: ["#7a6a1e", "#cdbb68"],
  answer: ["#047857", "#4ade9f"],
  special: ["#6b7280", "#a0aaba"],
};

/** @param {string} part */
const colourOf = (part) => PART_COLOURS[part]?.[Number(isDark())] ?? palette().ink;

/** @param {string} text Plotly reads tags in its labels. */
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/**
 * Plotly thins the labels of an axis of categories, and brings them back on zooming in.
 * @param {Unit[]} units
 */
function axisOf(units) {
  const labels = units.map(({ label, part }, at) => [
    `#${at}`,
    `<span style="color:${colourOf(part)}">${escaped(label.slice(0, 18))}</span>`,
  ]);
  const fixed = { type: "category", automargin: true, showgrid: false, ticks: "" };
  const all = units.length <= MOST_LINED && { dtick: 1 };
  const tickfont = { size: units.length > 40 ? 9 : 11 };
  return { ...fixed, ...all, tickfont, labelalias: Object.fromEntries(labels) };
}

/** @type {(tag: string, attributes: Record<string, unknown>) => SVGElement} */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

export class Drawing {
  plot = h("div.ss-square-plot");
  lines = h("div.ss-square-lines");
  text = h("div.ss-square-text");
  look = h("p.ss-square-look.ss-caption", { "aria-live": "polite" });
  /** @type {{cells: Cells, asLines: boolean, cell: number[] | null} | null} */
  shown = null;
  /** @type {{element: HTMLElement, unit: Unit}[]} */
  words = [];
  isListening = false;

  /** @param {(row: number, column: number) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.legend = h("div.ss-square-drawing", {}, this.text, this.look);
    this.element = h("div.ss-square-drawing", {}, this.plot, this.lines);
    this.stop = whenRestyled(this.element, () => this.draw());
  }

  /** @type {(cells: Cells, asLines: boolean, cell: number[] | null) => void} */
  show(cells, asLines, cell) {
    const isNew = cells !== this.shown?.cells || asLines !== this.shown.asLines;
    const hasMoved = String(cell) !== String(this.shown?.cell);
    this.shown = { cells, asLines, cell };
    if (isNew) this.draw();
    else if (hasMoved) {
      if (!asLines) Plotly.relayout(this.plot, { shapes: this.shapes(cells, cell) });
      this.light(null);
    }
  }

  draw() {
    if (!this.shown || !this.element.clientWidth) return;
    const { cells, asLines, cell } = this.shown;
    const { rows, columns } = cells;
    this.words = [];
    [this.plot.hidden, this.lines.hidden] = [asLines, !asLines];
    const parts = [...new Set([...columns, ...rows].map(({ part }) => part))];
    const key = parts.map((part) => h("span", { style: `color: ${colourOf(part)}` }, `■ ${part}`));
    const texts = [...new Set([columns, rows])].map((units) => this.wordList(units, true));
    fill(this.text, texts, h("div.ss-row.ss-caption", {}, key));
    if (asLines) this.drawLines(cells);
    else this.drawHeatmap(cells, cell);
    this.light(null);
  }

  /** @param {Unit[]} units */
  wordList(units, isRunning = false) {
    const elements = units.map((unit, at) => {
      const point = () => this.light(unit);
      const attributes = {
        type: "button",
        tabindex: at ? -1 : 0,
        style: `color: ${colourOf(unit.part)}`,
        onpointerenter: point,
        onfocus: point,
        onclick: () => this.chooseStrongest(unit),
      };
      const label = isRunning && !unit.isSpaced ? unit.label.replace(GOES_ON, "") : unit.label;
      const element = h(unit.isSpaced ? "button.ss-spaced" : "button", attributes, label);
      this.words.push({ element, unit });
      return element;
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) => moveFocus(event, elements, 10);
    const label = "Pieces; arrow keys move, Enter works out the strongest look";
    const onpointerleave = () => this.light(null);
    return h("div", { role: "group", "aria-label": label, onkeydown, onpointerleave }, elements);
  }

  /**
   * What a unit looks at, and what looks at it. Either is absent if it lies along one axis only.
   * @type {(cells: Cells, unit: Unit | undefined) => (ArrayLike<number> | undefined)[]}
   */
  looksOf({ rows, columns, values, isScaled }, unit) {
    const [row, column] = [rows, columns].map((units) => (unit ? units.indexOf(unit) : -1));
    const from = values[row]?.map((value, at) => (isScaled[at] && value) || 0);
    return [from, column < 0 ? undefined : values.map((each) => each[column] || 0)];
  }

  /** @param {Unit} unit */
  chooseStrongest(unit) {
    if (!this.shown) return;
    const { cells } = this.shown;
    const [from, to = []] = this.looksOf(cells, unit);
    if (from) this.onChoose(cells.rows.indexOf(unit), topPositions(from, 1)[0]);
    else this.onChoose(topPositions(to, 1)[0], cells.columns.indexOf(unit));
  }

  /** @param {Unit | null} pointed Null falls back on the row of the chosen cell. */
  light(pointed, sentence = "") {
    if (!this.shown) return;
    const { cells, cell } = this.shown;
    const unit = pointed ?? cells.rows[cell?.[0] ?? -1];
    const sides = /** @type {const} */ ([
      [cells.columns, "--from", "looks most at", "looks evenly"],
      [cells.rows, "--to", "is looked at most by", "is looked at evenly"],
    ]);
    const clauses = this.looksOf(cells, unit).flatMap((values, side) => {
      const [units, property, verb, evenly] = sides[side];
      const top = largest(Array.from(values ?? [])) || 1;
      const strengths = new Map(units.map((each, at) => [each, (values?.[at] ?? 0) / top]));
      for (const { element, unit: each } of this.words) {
        element.style.setProperty(property, (strengths.get(each) ?? 0).toFixed(2));
        element.classList.toggle("ss-pointed", each === unit);
      }
      const seen = Array.from(values ?? []).filter(Boolean);
      if (seen.length > 3 && seen.every((value) => value > 0.999 * top)) return evenly;
      const best = values ? topPositions(values, 3).filter((at) => values[at] > 0) : [];
      const list = best.map((at) => `“${units[at].label}” ${values?.[at].toFixed(2)}`);
      return list.length ? `${verb} ${list.join(", ")}` : [];
    });
    const looks = `“${unit?.label}” ${clauses.join(", and ") || "looks at nothing"}.`;
    fill(this.look, sentence || (unit ? looks : HINT));
    const [row, column] = [cells.rows.indexOf(unit), cells.columns.indexOf(unit)];
    for (const line of this.lines.querySelectorAll("line")) {
      const isOwn = row < 0 ? line.dataset.column === `${column}` : line.dataset.row === `${row}`;
      line.classList.toggle("ss-unlit", Boolean(pointed) && !isOwn);
    }
  }

  /** @param {Cells} cells */
  drawLines({ rows, columns, values, top, isScaled }) {
    const height = LINE_HEIGHT * Math.max(rows.length, columns.length);
    /** @type {(units: Unit[], at: number) => number} The shorter column is centred. */
    const middleOf = ({ length }, at) => height / 2 + LINE_HEIGHT * (at + 0.5 - length / 2);
    const picture = svg("svg", { width: LINES_WIDTH, height, "aria-hidden": true });
    for (const [row, weights] of values.entries()) {
      for (const [column, weight] of weights.entries()) {
        if (!(weight / top >= FAINTEST_LINE && isScaled[column])) continue;
        const [y1, y2] = [middleOf(rows, row), middleOf(columns, column)];
        const place = { x1: 0, x2: LINES_WIDTH, y1, y2, "data-row": row, "data-column": column };
        picture.append(svg("line", { ...place, "stroke-opacity": weight / top }));
      }
    }
    fill(this.lines, this.wordList(rows), picture, this.wordList(columns));
  }

  /** @type {(cells: Cells, cell: number[] | null) => void} */
  drawHeatmap(cells, cell) {
    const { rows, columns, values, top } = cells;
    const [y, x] = [rows, columns].map((units) => units.map((_, at) => `#${at}`));
    const colorscale = colourScale({ palette: "above" }, 1);
    const colorbar = { thickness: 10, len: 140, lenmode: "pixels", y: 1, yanchor: "top" };
    const z = values.map((row) => Array.from(row));
    const trace = { type: "heatmap", x, y, z, zmin: 0, zmax: top, colorscale, colorbar };
    const base = baseLayout(this.element);
    const side = Math.min(base.width, columns.length > 48 ? 780 : 640, 190 + 26 * columns.length);
    const layout = {
      ...base,
      width: side,
      height: Math.min(side - 50, 130 + 26 * rows.length),
      margin: { l: 20, r: 50, t: 20, b: 6 },
      xaxis: { ...axisOf(columns), side: "top", tickangle: -90 },
      yaxis: { ...axisOf(rows), autorange: "reversed" },
      shapes: this.shapes(cells, cell),
      uirevision: `${rows.length} ${columns.length}`,
    };
    const config = { ...PLOT_CONFIG, doubleClick: "reset" };
    Plotly.react(this.plot, [{ ...trace, hoverinfo: "none" }], layout, config);
    if (this.isListening) return;
    this.isListening = true;
    const plot = /** @type {any} */ (this.plot);
    /** @typedef {{points: {pointIndex: [row: number, column: number]}[]}} Event */
    plot.on("plotly_click", (/** @type {Event} */ { points }) =>
      this.onChoose(...points[0].pointIndex),
    );
    plot.on("plotly_hover", (/** @type {Event} */ { points }) =>
      this.hover(...points[0].pointIndex),
    );
    plot.on("plotly_unhover", () => this.light(null));
  }

  /** @type {(row: number, column: number) => void} */
  hover(row, column) {
    if (!this.shown) return;
    const { rows, columns, values } = this.shown.cells;
    const value = values[row][column];
    const figure = Number.isNaN(value) ? "hidden by the mask" : value.toFixed(3);
    this.light(rows[row], `“${rows[row].label}” → “${columns[column].label}”: ${figure}`);
  }

  /**
   * Lines between the texts, and a frame around the chosen cell.
   * @type {(cells: Cells, cell: number[] | null) => object[]}
   */
  shapes({ rows, columns }, cell) {
    /** @param {Unit[]} units */
    const edges = (units) =>
      units.flatMap(({ part }, at) => (at && part !== units[at - 1].part ? at - 0.5 : []));
    const rule = { type: "line", line: { color: "#94a3b8", width: 0.6 } };
    const [row, column] = cell ?? [];
    const frame = { x0: column - 0.5, x1: column + 0.5, y0: row - 0.5, y1: row + 0.5 };
    return [
      ...edges(rows).map((y) => ({ ...rule, xref: "paper", x0: 0, x1: 1, y0: y, y1: y })),
      ...edges(columns).map((x) => ({ ...rule, yref: "paper", y0: 0, y1: 1, x0: x, x1: x })),
      ...(cell ? [{ type: "rect", ...frame, line: { color: "#e08214", width: 2.5 } }] : []),
    ];
  }

  dispose() {
    this.stop();
    Plotly.purge(this.plot);
  }
}
