// The dependency parse of the answer's sentence: arcs above the words, and relations below them.

/** @import {Pointer} from "../pointer.js" */
/** @import {Context, Output, Reading} from "../types.js" */
import { isAt } from "../answers.js";
import { fill, h, measurer, whenRestyled } from "../dom.js";
import { breakLines, stretched } from "../heatmap/layout.js";
import { KINDS } from "../pointer.js";
import { decorate, onWordKey } from "../words.js";

/** @typedef {{head: number, dependent: number, label: string}} Arc */

const [LEVEL_HEIGHT, ARROW, CORNER, WORD_PADDING] = [6, 5, 4, 9];
const RELATION_SIZE = 0.8;

/**
 * The arcs that pass over the words from `start` up to `stop`, each above all that lie within it.
 * @type {(arcs: Arc[], start: number, stop: number) => {arc: Arc, level: number}[]}
 */
export function stackArcs(arcs, start, stop) {
  const spans = arcs
    .map((arc) => {
      const [left, right] = [Math.min(arc.head, arc.dependent), Math.max(arc.head, arc.dependent)];
      return { arc, left, right, level: 1 };
    })
    .filter(({ left, right }) => left < stop && right >= start)
    .sort((first, second) => first.right - first.left - (second.right - second.left));
  for (const [index, span] of spans.entries()) {
    for (const { left, right, level } of spans.slice(0, index)) {
      if (left < span.right && span.left < right) span.level = Math.max(span.level, level + 1);
    }
  }
  return spans.map(({ arc, level }) => ({ arc, level }));
}

/** @type {(tag: string, attributes: Record<string, unknown>) => SVGElement} */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * An arc whose other end is on another line runs off the side.
 * @type {(arcs: Arc[], start: number, widths: number[]) => SVGElement}
 */
function arcsOver(arcs, start, widths) {
  const stacked = stackArcs(arcs, start, start + widths.length);
  const floor = ARROW + 2 + LEVEL_HEIGHT * Math.max(0, ...stacked.map(({ level }) => level));
  let width = 0;
  const centres = widths.map((each) => {
    width += each;
    return width - each / 2;
  });
  const picture = shape("svg", { width, height: floor, "aria-hidden": true });
  for (const { arc, level } of stacked) {
    const [from, to] = [centres[arc.head - start], centres[arc.dependent - start]];
    const [way, y] = [Math.sign(arc.dependent - arc.head), floor - ARROW - LEVEL_HEIGHT * level];
    const [entry, exit] = way > 0 ? [0, width] : [width, 0];
    const turn = way * CORNER;
    const rise = from
      ? `M${from + turn} ${floor}V${y + CORNER}q0 ${-CORNER} ${turn} ${-CORNER}`
      : "";
    const tip = `V${floor}m-2.5 ${-ARROW}l2.5 ${ARROW}l2.5 ${-ARROW}`;
    const fall = to ? `H${to - turn}q${turn} 0 ${turn} ${CORNER}${tip}` : `H${exit}`;
    const ends = { "data-head": arc.head, "data-position": arc.dependent };
    picture.append(shape("path", { d: (rise || `M${entry} ${y}`) + fall, ...ends }));
  }
  return picture;
}

/** @type {(context: Context) => Output} */
export const arcsOutput = ({ pointer }) => new Arcs(pointer);

class Arcs {
  /** @type {Reading | undefined} */
  reading;
  /** @type {HTMLElement[]} */
  words = [];
  lines = h("div.ss-arc-lines", {
    role: "group",
    "aria-label": "The parse; arrow keys move, Enter selects a word",
  });

  /** @param {Pointer} pointer */
  constructor(pointer) {
    this.pointer = pointer;
    const key = "An arrow runs from a word to one that depends on it, and the label says how.";
    const title = [h("h4", {}, "Parse of the answer’s sentence"), h("span.ss-caption", {}, key)];
    this.main = h(
      "section.ss-card.ss-arcs",
      { hidden: true },
      h("div.ss-row", {}, title),
      this.lines,
    );
    this.stops = [
      pointer.subscribe(() => this.light()),
      whenRestyled(this.lines, () => this.layOut()),
    ];
  }

  /** @type {Output["draw"]} */
  draw(_, reading) {
    if (reading === this.reading) return;
    this.reading = reading;
    this.main.hidden = !reading?.outputs.arcs;
    this.layOut();
  }

  layOut() {
    const { reading, lines } = this;
    if (!reading?.outputs.arcs) return void fill(lines);
    const room = lines.clientWidth;
    if (!room) return;
    const [arcs, { passage }] = [/** @type {Arc[]} */ (reading.outputs.arcs), reading.texts];
    const ends = arcs.flatMap(({ head, dependent }) => [head, dependent]);
    const first = Math.min(...ends);
    const words = passage.words.slice(first, Math.max(...ends) + 1);
    const incoming = new Map(arcs.map((arc) => [arc.dependent, arc]));
    const measure = measurer(lines);
    const widths = words.map((word, index) => {
      const relation = RELATION_SIZE * measure(incoming.get(first + index)?.label ?? "root");
      return Math.min(room, Math.ceil(Math.max(measure(word), relation)) + WORD_PADDING);
    });
    const starts = breakLines(widths, room);
    this.words = [];
    const drawn = starts.map((start, index) => {
      const own = stretched(widths.slice(start, starts[index + 1]), room).map(Math.floor);
      const labels = own.map((width, place) => {
        const position = first + start + place;
        return this.word(reading, position, incoming.get(position), width);
      });
      this.words.push(...labels);
      return [arcsOver(arcs, first + start, own), h("div", {}, labels)];
    });
    this.words[0].tabIndex = 0;
    fill(lines, drawn);
    this.light();
  }

  /** @type {(reading: Reading, position: number, arc: Arc | undefined, width: number) => HTMLElement} */
  word({ texts: { passage }, candidates, explained, abstained }, position, arc, width) {
    const { pointer } = this;
    const point = { spots: [{ text: passage, position }] };
    const word = h("span.ss-word", {}, passage.words[position]);
    const isAnswer = !abstained && isAt(candidates[0], [explained.start, explained.end]);
    decorate(word, position, [{ ...explained, kind: isAnswer ? "answer" : "guess" }]);
    const relation = arc ? `${arc.label} of “${passage.words[arc.head]}”` : "root";
    const [enter, leave] = [point, null].map((each) => () => pointer.set("hovered", each));
    const attributes = {
      role: "button",
      tabindex: -1,
      style: `width: ${width}px`,
      title: arc && relation,
      "aria-label": `${passage.words[position]}: ${relation}`,
      "data-position": position,
      onpointerenter: enter,
      onfocus: enter,
      onpointerleave: leave,
      onblur: leave,
      onclick: () => pointer.set("selected", point),
      onkeydown: (/** @type {KeyboardEvent} */ event) =>
        onWordKey(event, this.words, pointer, point),
    };
    return h("div", attributes, word, h("small", {}, arc?.label ?? "root"));
  }

  light() {
    const spots = KINDS.flatMap((kind) => this.pointer[kind]?.spots ?? []);
    const lit = spots.flatMap(({ text, position }) =>
      text === this.reading?.texts.passage ? [String(position)] : [],
    );
    for (const part of this.lines.querySelectorAll("[data-position]")) {
      const ends = ["data-position", "data-head"].map((name) => part.getAttribute(name) ?? "");
      part.classList.toggle(
        "ss-lit",
        ends.some((end) => lit.includes(end)),
      );
    }
  }

  dispose() {
    for (const stop of this.stops) stop();
  }
}
