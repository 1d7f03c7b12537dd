// One panel on screen. Plotly draws the cells; words and labels are plain text laid over it.

/** @import {Pointer} from "../pointer.js" */
/** @import {Band, Line, Layout} from "./layout.js" */
/** @import {Point, Panel, Cells, Text} from "../types.js" */
import { clamp, fill, h, measurer, whenRestyled } from "../dom.js";
import { baseLayout, colourScale, PLOT_CONFIG } from "../plotting.js";
import { KINDS } from "../pointer.js";
import { same } from "../state.js";
import { barLevels, decorate } from "../words.js";
import { hit, layOut, lineOf, TITLE_HEIGHT } from "./layout.js";
import { rowWindow } from "./picture.js";

/** @typedef {{isOpen(model: string): boolean, toggle(model: string): void}} Opener */

// In pixels: rows further above the words are scrolled off, so that the words are in sight.
const MOST_ABOVE = 240;
const [LONG_PASSAGE, MAP_BAR_HEIGHT] = [80, 40];

/**
 * Whether it scrolls in a box, as the line that matters may lie far down.
 * @param {Panel} panel
 */
const isBoxed = ({ text, marks }) =>
  text.words.length > LONG_PASSAGE || marks.some(({ kind }) => kind === "added");

/** @type {Record<string, [across: number, down: number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(left: number, top: number, width: number, height: number) => string} */
const box = (left, top, width, height) =>
  `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;

export class PanelView {
  /** @type {Panel | undefined} */
  panel;
  /** @type {Layout | undefined} */
  layout;
  contrast = 1;
  plot = h("div.ss-plot");
  labels = h("div.ss-labels");
  lights = h("div.ss-lights");
  tip = h("div.ss-tip", { hidden: true, role: "status" });

  /**
   * @param {Pointer} pointer
   * @param {Opener} [opener]
   */
  constructor(pointer, opener) {
    this.pointer = pointer;
    this.opener = opener;
    const leave = () => pointer.set("hovered", null);
    this.element = h(
      "div.ss-panel",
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

  /** @type {(panel: Panel, contrast: number) => void} */
  show(panel, contrast) {
    [this.panel, this.contrast] = [panel, contrast];
    this.draw();
  }

  dispose() {
    for (const stop of this.stops) stop();
    Plotly.purge(this.plot);
  }

  draw() {
    const { panel, element } = this;
    const width = element.clientWidth;
    if (!panel || !width) return;
    const layout = layOut(panel, width, measurer(element), this.contrast);
    this.layout = layout;
    const { lines, height } = layout;
    const axis = { visible: false, fixedrange: true };
    const frame = {
      ...baseLayout(element),
      height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { ...axis, range: [0, width] },
      yaxis: { ...axis, range: [height, 0] },
    };
    const traces = lines.flatMap((line) => line.bands.map((band) => this.trace(line, band)));
    element.style.height = `${height}px`;
    element.classList.toggle("ss-stacked", layout.isStacked);
    element.style.setProperty("--bars", String(barLevels(panel.marks).length));
    Plotly.react(this.plot, traces, frame, { ...PLOT_CONFIG, staticPlot: true });
    fill(
      this.labels,
      lines.map((line) => this.lineLabels(panel, layout, line)),
    );
    this.light();
  }

  /** @type {(line: Line, band: Band) => object} */
  trace({ start, edges }, { heatmap, top, rowHeight, firstRow, rowCount, isFolded }) {
    const rows = heatmap.rows.slice(firstRow, firstRow + rowCount);
    return {
      type: "heatmap",
      meta: { heatmap: this.panel?.heatmaps.indexOf(heatmap), start },
      x: edges,
      y: Array.from({ length: rowCount + 1 }, (_, row) => top + row * rowHeight),
      // A row ends early where a longer passage goes on.
      z: rows.map((row) => edges.slice(1).map((_, index) => row[start + index] ?? Number.NaN)),
      zmin: heatmap.scale[0],
      zmax: heatmap.scale[1],
      colorscale: colourScale(heatmap, this.contrast),
      showscale: false,
      xgap: isFolded ? 0 : 1,
      ygap: isFolded ? 0 : 1,
    };
  }

  /** @type {(panel: Panel, layout: Layout, line: Line) => unknown[]} */
  lineLabels({ text, marks }, { gutter, wordsHeight, isTurned }, line) {
    const { start, edges, wordsTop, bands } = line;
    const words = edges.slice(1).map((right, index) => {
      const width = right - edges[index];
      const style = `${box(edges[index], wordsTop, width, wordsHeight)};--width:${width}px`;
      const tag = isTurned ? "span.ss-word.ss-turned" : "span.ss-word";
      const word = h(tag, { style, "data-position": start + index }, text.words[start + index]);
      decorate(word, start + index, marks);
      return word;
    });
    const heatmaps = bands.map((band) => {
      const { heatmap, top, rowHeight, firstRow, rowCount, isFolded } = band;
      const width = edges[edges.length - 1] - gutter;
      const names = Array.isArray(heatmap.across) ? heatmap.across : heatmap.across.words;
      const rows = names.slice(firstRow, firstRow + rowCount).map((name, row) => {
        const place = box(0, top + row * rowHeight, gutter - 4, rowHeight);
        const style = `${place};line-height:${rowHeight}px`;
        if (heatmap.strips?.length) return this.stripLabels(line, band, row, style);
        return h("span.ss-row-label", { style }, name);
      });
      const style = box(gutter, top - TITLE_HEIGHT, width, TITLE_HEIGHT);
      const strip = { style: box(gutter, top, width, rowCount * rowHeight) };
      return [
        heatmap.label && h("span.ss-heatmap-title", { style }, key(heatmap), heatmap.label),
        isFolded ? h("span.ss-folded", strip, "next to nothing on this line") : rows,
      ];
    });
    const style = `${box(0, line.top - TITLE_HEIGHT, 0, TITLE_HEIGHT - 1)};width:100%`;
    const name = line.name && h("span.ss-document-name", { style, "data-name": line.name });
    return [name, words, heatmaps];
  }

  /**
   * A strip's name, which opens its model's maps, and the frame around its answer.
   * @type {(line: Line, band: Band, row: number, place: string) => unknown[]}
   */
  stripLabels({ start, edges }, { heatmap: { strips = [], across }, top, rowHeight }, row, place) {
    const { pane, colour, first, last } = strips[row];
    const { model } = pane.reading;
    /** @param {Event} event */
    const onclick = (event) => {
      event.stopPropagation();
      this.keepingInPlace(start, () => this.opener?.toggle(model));
    };
    // The keyboard has the buttons beside the answers, which are not repeated on every line.
    const name = h(
      "button.ss-strip-name",
      {
        tabindex: -1,
        title: `Open or close the maps of ${pane.model_label}`,
        "aria-expanded": String(this.opener?.isOpen(model)),
        style: `${place};--key:${colour}`,
        onclick,
      },
      /** @type {string[]} */ (across)[row],
    );
    const [left, right] = [first, last + 1].map(
      (at) => edges[clamp(at - start, 0, edges.length - 1)],
    );
    // Neighbours with one answer share a frame.
    const alike = strips.map((each) => same([each.first, each.last], [first, last]));
    const height = rowHeight * ([...alike, false].indexOf(false, row) - row);
    const style = `${box(left, top + row * rowHeight, right - left, height)};--key:${colour}`;
    return [name, left < right && !alike[row - 1] && h("span.ss-strip-answer", { style })];
  }

  /** Scrolls by as much as `change` moves the word, as every line above it may grow. */
  keepingInPlace(/** @type {number} */ position, /** @type {() => void} */ change) {
    const bottom = () =>
      this.labels.querySelector(`[data-position="${position}"]`)?.getBoundingClientRect().bottom ??
      0;
    const before = bottom();
    change();
    this.element.closest(".ss-boxed")?.scrollBy(0, bottom() - before);
    scrollBy(0, bottom() - before);
  }

  /** @type {(event: MouseEvent) => Point | null} */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const found = this.layout && hit(this.layout, clientX - left, clientY - top);
    return found ? this.pointOf(found.band?.heatmap, found.row, found.column) : null;
  }

  /** @type {(heatmap: Cells | undefined, row: number, column: number | null) => Point | null} */
  pointOf(heatmap, row, column) {
    const [along, across] = [this.panel?.text, heatmap?.across];
    const spots = [];
    if (along && column !== null) spots.push({ text: along, position: column });
    if (across && !Array.isArray(across)) spots.push({ text: across, position: row });
    if (!spots.length) return null;
    return heatmap && column !== null ? { spots, cell: { heatmap, row, column } } : { spots };
  }

  /** @param {Point | null} point */
  hover(point) {
    /** @param {Point | null} each */
    const facts = (each) => [each?.cell?.heatmap, ...(each?.spots ?? []).flatMap(Object.values)];
    const [now, next] = [facts(this.pointer.hovered), facts(point)];
    const isSame = now.length === next.length && now.every((fact, index) => fact === next[index]);
    if (!isSame || point?.cell?.row !== this.pointer.hovered?.cell?.row) {
      this.pointer.set("hovered", point);
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { panel, pointer } = this;
    const move = ARROWS[event.key];
    if (event.key === "Enter") pointer.set("selected", pointer.hovered);
    else if (event.key === "Escape") pointer.set("selected", null);
    if (!move || !panel) return;
    event.preventDefault();
    const rows = panel.heatmaps.flatMap((heatmap) => {
      const [first, stop] = rowWindow(panel, heatmap);
      return Array.from({ length: stop - first }, (_, index) => ({ heatmap, row: first + index }));
    });
    const cell = pointer.hovered?.cell;
    const at = rows.findIndex(({ heatmap, row }) => heatmap === cell?.heatmap && row === cell.row);
    const { heatmap, row } = rows[at < 0 ? 0 : clamp(at + move[1], 0, rows.length - 1)];
    const column = cell && at >= 0 ? cell.column + move[0] : panel.start;
    this.hover(this.pointOf(heatmap, row, clamp(column, panel.start, panel.stop - 1)));
    this.tip.scrollIntoView({ block: "nearest" });
  }

  // Overlays rather than Plotly shapes, so that hovering never redraws the plot.
  light() {
    const { panel, layout, pointer } = this;
    if (!panel || !layout) return;
    const lights = KINDS.map((kind) =>
      lightBoxes(panel, layout, pointer[kind]).map((style) =>
        h(`div.ss-light.ss-${kind}`, { style }),
      ),
    );
    fill(this.lights, lights);

    const cell = pointer.hovered?.cell;
    const line = cell && lineOf(layout, cell.column);
    const band = line?.bands.find(({ heatmap }) => heatmap === cell?.heatmap);
    this.tip.hidden = !band;
    if (!cell || !line || !band) return;
    fill(this.tip, cell.heatmap.describe(cell.row, cell.column));
    const { offsetWidth, offsetHeight } = this.tip;
    const left = line.edges[cell.column - line.start] - offsetWidth / 2;
    const top = band.top + (cell.row - band.firstRow) * band.rowHeight;
    this.tip.style.left = `${clamp(left, 0, this.element.clientWidth - offsetWidth)}px`;
    const above = top - offsetHeight - 6;
    const isHidden = this.element.offsetTop + above < (this.element.parentElement?.scrollTop ?? 0);
    this.tip.style.top = `${isHidden ? top + band.rowHeight + 6 : above}px`;
  }
}

/**
 * A word lights its column, and its row in every line; a cell lights its row in its own line only.
 * @type {(panel: Panel, layout: Layout, point: Point | null) => string[]}
 */
function lightBoxes(panel, layout, point) {
  const boxes = [];
  const [first, second] = point?.spots ?? [];
  const own = first?.text === panel.text ? lineOf(layout, first.position) : undefined;
  for (const { text, position } of point?.cell ? [first] : (point?.spots ?? [])) {
    const line = text === panel.text && lineOf(layout, position);
    if (!line) continue;
    const [left, right] = line.edges.slice(position - line.start);
    boxes.push(box(left, line.top, right - left, line.bottom - line.top));
  }
  const spot = point?.cell ? second : first;
  for (const { edges, bands } of own && point?.cell ? [own] : layout.lines) {
    for (const { heatmap, top, rowHeight, firstRow, rowCount } of bands) {
      const row = spot?.text === heatmap.across ? spot.position - firstRow : -1;
      if (row < 0 || row >= rowCount) continue;
      boxes.push(box(0, top + row * rowHeight, edges[edges.length - 1], rowHeight));
    }
  }
  return boxes;
}

/** @param {{colour?: string}} pane */
export const key = ({ colour }) => colour && h("span.ss-key", { style: `--key: ${colour}` });

/** Panels, one under another. Those of a long passage scroll in a box, which opens on a word. */
export class PanelList {
  /** @type {PanelView[]} */
  views = [];
  element = h("div.ss-panels");

  /**
   * @param {Pointer} pointer
   * @param {Opener} [opener]
   */
  constructor(pointer, opener) {
    this.pointer = pointer;
    this.opener = opener;
    this.stop = pointer.subscribe((kind) => {
      const spot = kind === "selected" && pointer.selected?.spots[0];
      if (spot && spot.text === this.boxed?.panel?.text) this.bringIn(spot.position);
    });
  }

  get boxed() {
    return this.views.find(({ panel }) => panel && isBoxed(panel));
  }

  /** Scrolls the box to the word, unless it is in sight. */
  bringIn(/** @type {number} */ position, isForced = false, boxed = this.boxed) {
    const { element } = this;
    const line = boxed?.layout && lineOf(boxed.layout, position);
    if (!line) return;
    // Room for the last line to rise above the end of the first screen.
    const hidden = element.getBoundingClientRect().bottom + scrollY - innerHeight + MAP_BAR_HEIGHT;
    if (isForced) element.style.setProperty("--spare", `${clamp(hidden, 0, MOST_ABOVE)}px`);
    const top = boxed.element.offsetTop - element.scrollTop;
    const isSeen = top + line.bottom > 0 && top + line.top < element.clientHeight;
    if (isForced || !isSeen)
      element.scrollTop += top + Math.max(line.top, line.wordsTop - MOST_ABOVE);
  }

  /**
   * Scrolls to the word that a passage's panel opens on; with `movesPage`, the page too.
   * @param {Text} [text] The passage, where there are several.
   */
  goToCentre(movesPage = false, text = this.boxed?.panel?.text) {
    const view = this.views.find(({ panel }) => panel?.text === text) ?? this.views[0];
    const { panel, labels } = view ?? {};
    if (panel?.centre === undefined) return;
    if (isBoxed(panel)) this.bringIn(panel.centre, true, view);
    const word = movesPage && labels?.querySelector(`[data-position="${panel.centre}"]`);
    if (word) word.scrollIntoView({ block: "nearest" });
  }

  /** @type {(panels: Panel[], contrast: number) => void} */
  show(panels, contrast) {
    const [before, now] = [this.boxed?.panel, panels.find(isBoxed)];
    this.element.classList.toggle("ss-boxed", Boolean(now));
    for (const view of this.views.splice(panels.length)) {
      view.dispose();
      view.element.remove();
    }
    for (const [index, panel] of panels.entries()) {
      if (!this.views[index]) {
        this.views[index] = new PanelView(this.pointer, this.opener);
        this.element.append(this.views[index].element);
      }
      this.views[index].show(panel, contrast);
    }
    if (now && (now.text !== before?.text || now.centre !== before.centre)) this.goToCentre();
  }

  dispose() {
    this.stop();
    this.show([], 1);
  }
}
