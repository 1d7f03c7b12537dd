// Bar and line charts, drawn to follow the theme and the width.

import { button, fill, h, refill, whenRestyled } from "./dom.js";
import { baseLayout, PLOT_CONFIG, palette } from "./plotting.js";
import { same } from "./state.js";

/** @import {Bar} from "./generated/messages.js" */

/**
 * @typedef {Record<string, any>} Plotted A trace or an axis, as Plotly takes it.
 *
 * @typedef {object} ChartData A bar's `meta` and `customdata` say which examples it counts.
 * @property {string} title
 * @property {number} height
 * @property {Plotted[]} traces
 * @property {Plotted} x
 * @property {Plotted} y
 * @property {string[][]} [labels] Of the bars along x, each in parts that may be set on two lines.
 * @property {Plotted[]} [shapes]
 * @property {string} [zoomKey] The chart can be zoomed, and stays so while this is the same.
 *
 * @typedef {(bar: Bar) => void} OnPick
 * @typedef {HTMLElement & {on?: (event: string, listener: (data: any) => void) => void}} Plot
 */

export const GREY = "#8795a8";
// In pixels: the room under a bar for a label that lies level, and for one that leans.
const [LEVEL_LABEL, LEANING_LABEL, Y_AXIS] = [58, 22, 55];

/** @param {string} text Plotly reads tags and entities in labels. */
export const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** @type {(labels: string[][], width: number) => Plotted} */
function labelledAxis(labels, width) {
  const room = (width - Y_AXIS) / labels.length;
  const tickangle = room >= LEVEL_LABEL ? 0 : room >= LEANING_LABEL ? -50 : -90;
  const ticktext = labels.map((parts) => parts.join(tickangle ? " " : "<br>"));
  return {
    type: "category",
    showgrid: false,
    tickvals: labels.map(([group]) => group),
    ticktext,
    tickangle,
  };
}

/** @type {(chart: ChartData, plot: HTMLElement) => Plotted} */
function layoutOf({ height, x, y, labels, shapes, zoomKey }, plot) {
  /** @param {Plotted} own */
  const axis = ({ title, ...own }) => ({
    automargin: true,
    zeroline: false,
    fixedrange: !zoomKey,
    gridcolor: palette().grid,
    // Plotly would keep room for an empty title.
    ...(title && { title: { text: title, standoff: 8 } }),
    ...own,
  });
  return {
    ...baseLayout(plot),
    height,
    shapes,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    // The page has one legend for all its charts.
    showlegend: false,
    hoverlabel: { namelength: -1 },
    // Under a finger, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: axis({ ...x, ...(labels && labelledAxis(labels, plot.clientWidth)) }),
    yaxis: axis({ ticklabelstandoff: 3, ...y }),
  };
}

/** @param {Bar} bar */
export const barName = ({ model, trait, group }) =>
  `${model ? `${model} ` : ""}${trait.replaceAll("_", " ")}: ${group}`;

/**
 * Bars that count the same examples, one for each model, are one choice.
 * @param {Plotted[]} traces
 * @returns {Bar[]}
 */
function barsOf(traces) {
  const bars = traces.flatMap(({ meta, customdata = [] }) =>
    meta ? customdata.map((/** @type {string} */ group) => ({ ...meta, group })) : [],
  );
  return [...new Map(bars.map((bar) => [barName(bar), bar])).values()];
}

class Chart {
  #title = h("h4");
  #keys = h("div.ss-bar-keys", { role: "toolbar", onkeydown: moveAlong });
  #unzoom = button("Reset zoom", () => this.#resetZoom(), { hidden: true });
  /** @type {Plot} */
  #plot = h("div.ss-plot");
  /** @type {ChartData | undefined} */
  #chart;
  #resets = 0;
  #onPick;

  /** @param {OnPick} [onPick] */
  constructor(onPick) {
    this.#onPick = onPick;
    const header = h("header", {}, this.#title, this.#unzoom, this.#keys);
    this.element = h("figure.ss-card.ss-chart", {}, header, this.#plot);
    whenRestyled(this.#plot, () => this.#draw());
  }

  /** @param {ChartData} chart */
  show(chart) {
    if (same(chart, this.#chart)) return;
    if (chart.zoomKey !== this.#chart?.zoomKey) this.#unzoom.hidden = true;
    this.#chart = chart;
    fill(this.#title, chart.title);
    const bars = this.#onPick ? barsOf(chart.traces) : [];
    this.#keys.hidden = !bars.length;
    this.#keys.ariaLabel = `Bars of ${chart.title}`;
    refill(this.#keys, bars, () =>
      bars.map((bar, index) =>
        button(`List ${barName(bar)}`, () => this.#onPick?.(bar), { tabindex: index ? -1 : 0 }),
      ),
    );
    this.#draw();
  }

  #resetZoom() {
    this.#resets += 1;
    this.#unzoom.hidden = true;
    this.#draw();
  }

  #draw() {
    const plot = this.#plot;
    if (!this.#chart || !plot.clientWidth) return;
    const [chart, isNew] = [structuredClone(this.#chart), !plot.on];
    const uirevision = chart.zoomKey && `${chart.zoomKey} ${this.#resets}`;
    Plotly.react(plot, chart.traces, { ...layoutOf(chart, plot), uirevision }, PLOT_CONFIG);
    if (!isNew) return;
    plot.on?.("plotly_click", ({ points: [{ data, customdata }] }) => {
      if (data.meta) this.#onPick?.({ ...data.meta, group: customdata });
    });
    plot.on?.("plotly_relayout", (changes) => {
      if (Object.keys(changes).some((key) => key.includes(".range"))) this.#unzoom.hidden = false;
    });
  }
}

/**
 * A chart is one stop for the Tab key, and the arrow keys go along its bars.
 * @param {KeyboardEvent} event
 */
function moveAlong(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  const to = {
    ArrowRight: from.nextElementSibling,
    ArrowDown: from.nextElementSibling,
    ArrowLeft: from.previousElementSibling,
    ArrowUp: from.previousElementSibling,
  }[event.key];
  if (to !== undefined) event.preventDefault();
  if (!(to instanceof HTMLElement)) return;
  [from.tabIndex, to.tabIndex] = [-1, 0];
  to.focus();
}

/** Its charts are kept between updates, so that Plotly redraws them in place. */
export class ChartGrid {
  /** @type {Chart[]} */
  #charts = [];
  #onPick;

  /**
   * @param {number} narrowest The least width of a chart, in pixels.
   * @param {OnPick} [onPick]
   */
  constructor(narrowest, onPick) {
    this.element = h("div.ss-charts", { style: `--chart-width: ${narrowest}px` });
    this.#onPick = onPick;
  }

  /** @param {ChartData[]} charts */
  show(charts) {
    this.#charts = charts.map((_, index) => this.#charts[index] ?? new Chart(this.#onPick));
    refill(this.element, charts.length, () => this.#charts.map((chart) => chart.element));
    for (const [index, chart] of this.#charts.entries()) chart.show(charts[index]);
  }
}
