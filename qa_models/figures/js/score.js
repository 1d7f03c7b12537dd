// One sheet on screen. Plotly draws the cells; words and labels are plain text laid over it.

/** @import {Pointer} from "./pointer.js" */
/** @import {Band, Line, Setting} from "./setting.js" */
/** @import {Point, Sheet, Staff} from "./types.js" */
import { clamp, fill, h, measurer, whenRestyled } from "./dom.js";
import { baseLayout, colourScale, PLOT_CONFIG } from "./plotting.js";
import { KINDS } from "./pointer.js";
import { hit, lineOf, setSheet, TITLE_HEIGHT } from "./setting.js";
import { rowText, rowWindow } from "./staves.js";
import { decorate } from "./words.js";

/** @type {Record<string, [across: number, down: number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(left: number, top: number, width: number, height: number) => string} */
const box = (left, top, width, height) =>
  `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;

export class Score {
  /** @type {Sheet | undefined} */
  sheet;
  /** @type {Setting | undefined} */
  setting;
  contrast = 1;
  plot = h("div.ss-plot");
  labels = h("div.ss-labels");
  lights = h("div.ss-lights");
  tip = h("div.ss-tip", { hidden: true, role: "status" });

  /** @param {Pointer} pointer */
  constructor(pointer) {
    this.pointer = pointer;
    const leave = () => pointer.set("hovered", null);
    this.element = h(
      "div.ss-score",
      {
        tabindex: 0,
        role: "group",
        "aria-label": "Heatmaps; arrow keys move between cells, Enter selects one",
        onpointermove: (/** @type {PointerEvent} */ event) => this.hover(this.pointAt(event)),
        onpointerleave: leave,
        onblur: leave,
        // A finger has no hover, so a tap must show the value as well.
        onclick: (/** @type {PointerEvent} */ event) => {
          this.hover(this.pointAt(event));
          pointer.set("selected", pointer.hovered);
        },
        onkeydown: (/** @type {KeyboardEvent} */ event) => this.onKey(event),
      },
      [this.plot, this.labels, this.lights, this.tip],
    );
    this.stops = [
      pointer.subscribe(() => this.light()),
      whenRestyled(this.element, () => this.draw()),
    ];
  }

  /** @type {(sheet: Sheet, contrast: number) => void} */
  show(sheet, contrast) {
    [this.sheet, this.contrast] = [sheet, contrast];
    this.draw();
  }

  dispose() {
    for (const stop of this.stops) stop();
    Plotly.purge(this.plot);
  }

  draw() {
    const { sheet, element } = this;
    const width = element.clientWidth;
    if (!sheet || !width) return;
    const setting = setSheet(sheet, width, measurer(element));
    this.setting = setting;
    const { lines, height } = setting;
    const axis = { visible: false, fixedrange: true };
    const layout = {
      ...baseLayout(element),
      height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { ...axis, range: [0, width] },
      yaxis: { ...axis, range: [height, 0] },
    };
    const traces = lines.flatMap((line) => line.bands.map((band) => this.trace(line, band)));
    element.style.height = `${height}px`;
    element.classList.toggle("ss-stacked", setting.isTitled);
    Plotly.react(this.plot, traces, layout, { ...PLOT_CONFIG, staticPlot: true });
    fill(
      this.labels,
      lines.map((line) => this.lineLabels(sheet, setting, line)),
    );
    this.light();
  }

  /** @type {(line: Line, band: Band) => object} */
  trace({ start, edges }, { staff, top, rowHeight, firstRow, rowCount }) {
    const rows = staff.rows.slice(firstRow, firstRow + rowCount);
    return {
      type: "heatmap",
      meta: { staff: this.sheet?.staves.indexOf(staff), start },
      x: edges,
      y: Array.from({ length: rowCount + 1 }, (_, row) => top + row * rowHeight),
      z: rows.map((row) => Array.from(row.subarray(start, start + edges.length - 1))),
      zmin: staff.diverging ? -staff.top : 0,
      zmax: staff.top,
      colorscale: colourScale(staff, this.contrast),
      showscale: false,
      xgap: 1,
      ygap: 1,
    };
  }

  /** @type {(sheet: Sheet, setting: Setting, line: Line) => unknown[]} */
  lineLabels({ text, marks }, { gutter, wordsHeight, isTurned, isTitled }, line) {
    const { start, edges, wordsTop, bands } = line;
    const words = edges.slice(1).map((right, index) => {
      const style = box(edges[index], wordsTop, right - edges[index], wordsHeight);
      const tag = isTurned ? "span.ss-word.ss-turned" : "span.ss-word";
      const word = h(tag, { style, "data-position": start + index }, text.words[start + index]);
      decorate(word, start + index, marks);
      return word;
    });
    const staves = bands.map(({ staff, top, rowHeight, firstRow, rowCount }) => {
      const names = Array.isArray(staff.across) ? staff.across : staff.across.words;
      const rows = names.slice(firstRow, firstRow + rowCount).map((name, row) => {
        const place = box(0, top + row * rowHeight, gutter - 4, rowHeight);
        return h("span.ss-row-label", { style: `${place};line-height:${rowHeight}px` }, name);
      });
      const style = box(gutter, top - TITLE_HEIGHT, edges[edges.length - 1] - gutter, TITLE_HEIGHT);
      return [isTitled && h("span.ss-staff-title", { style }, key(staff), staff.title), rows];
    });
    return [words, staves];
  }

  /** @type {(event: MouseEvent) => Point | null} */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const found = this.setting && hit(this.setting, clientX - left, clientY - top);
    return found ? this.pointOf(found.band?.staff, found.row, found.column) : null;
  }

  /** @type {(staff: Staff | undefined, row: number, column: number | null) => Point | null} */
  pointOf(staff, row, column) {
    const [along, across] = [this.sheet?.text, staff && rowText(staff)];
    const spots = [];
    if (along && column !== null) spots.push({ text: along, position: column });
    if (across) spots.push({ text: across, position: row });
    if (!spots.length) return null;
    return staff && column !== null ? { spots, cell: { staff, row, column } } : { spots };
  }

  /** @param {Point | null} point */
  hover(point) {
    /** @param {Point | null} each */
    const facts = (each) => [each?.cell?.staff, ...(each?.spots ?? []).flatMap(Object.values)];
    const [now, next] = [facts(this.pointer.hovered), facts(point)];
    const isSame = now.length === next.length && now.every((fact, index) => fact === next[index]);
    if (!isSame || point?.cell?.row !== this.pointer.hovered?.cell?.row) {
      this.pointer.set("hovered", point);
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { sheet, pointer } = this;
    const move = ARROWS[event.key];
    if (event.key === "Enter") pointer.set("selected", pointer.hovered);
    else if (event.key === "Escape") pointer.set("selected", null);
    if (!move || !sheet) return;
    event.preventDefault();
    const rows = sheet.staves.flatMap((staff) => {
      const [first, stop] = rowWindow(sheet, staff);
      return Array.from({ length: stop - first }, (_, index) => ({ staff, row: first + index }));
    });
    const cell = pointer.hovered?.cell;
    const at = rows.findIndex(({ staff, row }) => staff === cell?.staff && row === cell.row);
    const { staff, row } = rows[at < 0 ? 0 : clamp(at + move[1], 0, rows.length - 1)];
    const column = cell && at >= 0 ? cell.column + move[0] : sheet.start;
    this.hover(this.pointOf(staff, row, clamp(column, sheet.start, sheet.stop - 1)));
    this.tip.scrollIntoView({ block: "nearest" });
  }

  // Overlays rather than Plotly shapes, so that hovering never redraws the plot.
  light() {
    const { sheet, setting, pointer } = this;
    if (!sheet || !setting) return;
    const lights = KINDS.map((kind) =>
      lightBoxes(sheet, setting, pointer[kind]).map((style) =>
        h(`div.ss-light.ss-${kind}`, { style }),
      ),
    );
    fill(this.lights, lights);

    const cell = pointer.hovered?.cell;
    const line = cell && lineOf(setting, cell.column);
    const band = line?.bands.find(({ staff }) => staff === cell?.staff);
    this.tip.hidden = !band;
    if (!cell || !line || !band) return;
    fill(this.tip, cell.staff.describe(cell.row, cell.column));
    const { offsetWidth, offsetHeight } = this.tip;
    const left = line.edges[cell.column - line.start] - offsetWidth / 2;
    const top = band.top + (cell.row - band.firstRow) * band.rowHeight;
    this.tip.style.left = `${clamp(left, 0, this.element.clientWidth - offsetWidth)}px`;
    this.tip.style.top = `${top - offsetHeight - 6}px`;
  }
}

/**
 * A word lights its column, and its row in every line; a cell lights its row in its own line only.
 * @type {(sheet: Sheet, setting: Setting, point: Point | null) => string[]}
 */
function lightBoxes(sheet, setting, point) {
  const boxes = [];
  const [first, second] = point?.spots ?? [];
  const own = first?.text === sheet.text ? lineOf(setting, first.position) : undefined;
  if (own) {
    const [left, right] = own.edges.slice(first.position - own.start);
    boxes.push(box(left, own.top, right - left, own.bottom - own.top));
  }
  const spot = point?.cell ? second : first;
  for (const { edges, bands } of own && point?.cell ? [own] : setting.lines) {
    for (const { staff, top, rowHeight, firstRow, rowCount } of bands) {
      const row = spot?.text === staff.across ? spot.position - firstRow : -1;
      if (row < 0 || row >= rowCount) continue;
      boxes.push(box(0, top + row * rowHeight, edges[edges.length - 1], rowHeight));
    }
  }
  return boxes;
}

/** @param {{colour?: string}} pane */
export const key = ({ colour }) => colour && h("span.ss-key", { style: `--key: ${colour}` });

/** Sheets, one under another. */
export class Scores {
  /** @type {Score[]} */
  scores = [];
  element = h("div.ss-sheets");

  /** @param {Pointer} pointer */
  constructor(pointer) {
    this.pointer = pointer;
  }

  /** @type {(sheets: Sheet[], contrast: number) => void} */
  show(sheets, contrast) {
    for (const score of this.scores.splice(sheets.length)) {
      score.dispose();
      score.element.remove();
    }
    for (const [index, sheet] of sheets.entries()) {
      if (!this.scores[index]) {
        this.scores[index] = new Score(this.pointer);
        this.element.append(this.scores[index].element);
      }
      this.scores[index].show(sheet, contrast);
    }
  }

  dispose() {
    this.show([], 1);
  }
}
