// A passage or a question exactly as given, with words that can be pointed at, shaded and marked.

/** @import {Pointer} from "./pointer.js" */
/** @import {Mark, Point, Range, Text} from "./types.js" */
import { h } from "./dom.js";
import { moveFocus } from "./focus.js";
import { KINDS } from "./pointer.js";
import { largest } from "./readings.js";

const WORDS_IN_STRETCH = 40;
const WORDS_IN_ROW = 10;

/** @type {(range: Range, position: number) => boolean} */
const within = ({ first, last }, position) => position >= first && position <= last;

/**
 * The bars, in as few levels as keep them from overlapping.
 * @param {Mark[]} marks
 */
export function barLevels(marks) {
  /** @type {Mark[][]} */
  const levels = [];
  for (const bar of marks.filter(({ kind, first, last }) => kind === "bar" && first <= last)) {
    const free = levels.find((level) =>
      level.every(({ first, last }) => last < bar.first || first > bar.last),
    );
    if (free) free.push(bar);
    else levels.push([bar]);
  }
  return levels;
}

/**
 * Gives a word the classes of its marks, and its bars. A gap is marked only inside a mark.
 * @type {(element: HTMLElement, position: number, marks: Mark[], isGap?: boolean) => void}
 */
export function decorate(element, position, marks, isGap = false) {
  /** @param {Mark} mark */
  const covers = (mark) => within(mark, position) && !(isGap && position === mark.first);
  const layers = barLevels(marks).flatMap((bars, level, { length }) => {
    const place = `left 0 bottom ${4 * (length - 1 - level)}px / 100% 3px no-repeat`;
    return bars.filter(covers).map(({ colour }) => `linear-gradient(${colour} 0 0) ${place}`);
  });
  if (layers.length) Object.assign(element.style, { background: `${layers}`, backgroundColor: "" });
  for (const { kind } of marks.filter(covers)) element.classList.add(`ss-in-${kind}`);
}

/** @type {(event: KeyboardEvent, words: HTMLElement[], pointer: Pointer, at: Point | null) => void} */
export function onWordKey(event, words, pointer, at) {
  moveFocus(event, words, WORDS_IN_ROW);
  if (!at || !["Enter", " ", "Escape"].includes(event.key)) return;
  event.preventDefault();
  pointer.set("selected", event.key === "Escape" ? null : at);
}

export class Words {
  /** @type {Text | undefined} */
  text;
  /** @type {Map<number, HTMLElement>} */
  spans = new Map();
  /** @type {HTMLElement[]} */
  lit = [];
  drawn = "";
  start = 0;
  /** @type {HTMLElement | undefined} */
  opening;
  /** @type {Point["spots"][number] | undefined} Where a run of selected words begins. */
  anchor;
  /** @type {Point["spots"][number] | undefined} */
  lastHovered;

  /**
   * @param {Pointer} pointer
   * @param {(position: number) => void} onFar Told of a click outside the stretch on show.
   */
  constructor(pointer, onFar) {
    this.pointer = pointer;
    /** @param {Event} event */
    const hover = (event) => {
      const point = this.pointAt(event);
      // A drag may end between two words.
      this.lastHovered = point?.spots[0] ?? this.lastHovered;
      pointer.set("hovered", point);
    };
    const leave = () => pointer.set("hovered", null);
    this.element = h("div.ss-words", {
      role: "group",
      dir: "auto",
      onpointerover: hover,
      onfocusin: hover,
      onpointerleave: leave,
      onfocusout: leave,
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        if (!event.shiftKey) this.anchor = this.pointAt(event)?.spots[0];
      },
      onclick: (/** @type {MouseEvent} */ event) => {
        const { far } = /** @type {HTMLElement} */ (event.target).dataset;
        const run = pointer.takesRuns && this.runTo(this.lastHovered);
        if (run) getSelection()?.removeAllRanges();
        pointer.set("selected", run || this.pointAt(event));
        if (far && !run) onFar(Number(far));
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const at = this.pointAt(event);
        if (!event.shiftKey && ["Enter", " "].includes(event.key)) this.anchor = at?.spots[0];
        const run = pointer.takesRuns && this.runTo(at?.spots[0]);
        onWordKey(event, [...this.spans.values()], pointer, run || at);
      },
    });
    this.dispose = pointer.subscribe(() => this.light());
  }

  /**
   * Only the words from `start` up to `stop`, and marked ones, get an element each, so that a
   * long passage is cheap.
   * @param {Text} text
   * @param {{marks?: Mark[], unknown?: number[], start?: number, stop?: number}} options
   */
  show(text, options) {
    const drawn = JSON.stringify(options);
    if (text === this.text && drawn === this.drawn) return;
    const { marks = [], unknown = [], start = 0, stop = Infinity } = options;
    // A window that stays where it is, as after an edit, keeps its scroll as well.
    const staysPut = text === this.text && start === this.start && text.words.length > stop - start;
    const { scrollTop } = this.element;
    [this.text, this.drawn, this.start] = [text, drawn, start];
    const { side, words } = text;
    const [names, gaps] = [new Map(text.documents), [...text.gaps]];
    // A written answer that the passage lacks covers no word.
    const main = marks.find(
      ({ kind, first, last }) => (kind === "answer" || kind === "guess") && first <= last,
    );
    const mark = h(main?.kind === "guess" ? "mark.ss-guess" : "mark");
    const content = document.createDocumentFragment();
    /** @param {number} position */
    const isMarked = (position) => marks.some((each) => within(each, position));
    /** @param {number} position */
    const isFar = (position) => position < start || position >= stop;
    this.spans.clear();
    for (let position = 0; position < words.length; position++) {
      if (names.has(position)) {
        content.append(h("span.ss-document-name", { "data-name": names.get(position) }));
        gaps[position] = "";
      }
      if (isFar(position) && !isMarked(position)) {
        const first = position;
        const next = text.documents.find(([at]) => at > first)?.[0] ?? words.length;
        const end = Math.min(next, first + WORDS_IN_STRETCH);
        let stretch = "";
        for (; position < end && isFar(position) && !isMarked(position); position++) {
          stretch += gaps[position] + words[position];
        }
        position--;
        content.append(h("span.ss-far", { "data-far": (first + position) >> 1 }, stretch));
        continue;
      }
      const far = isFar(position) && position;
      const attributes = { role: "button", tabindex: -1, "data-position": position };
      const span = h("span", { ...attributes, "data-far": far }, words[position]);
      const gap = h("span", {}, gaps[position]);
      decorate(span, position, marks);
      decorate(gap, position, marks, true);
      this.spans.set(position, span);
      if (position === main?.first) content.append(gap, mark);
      const parent = main && within(main, position) ? mark : content;
      if (position !== main?.first) parent.append(gap.className ? gap : gaps[position]);
      parent.append(span);
    }
    content.append(gaps[words.length]);
    for (const position of unknown) {
      this.spans.get(position)?.classList.add("ss-unknown");
      this.spans.get(position)?.setAttribute("title", "The model has no vector for this word");
    }
    const { element } = this;
    element.className = `ss-words ss-${side}`;
    element.style.setProperty("--bars", String(barLevels(marks).length));
    element.setAttribute("aria-label", `The ${side}; arrow keys move, Enter selects a word`);
    element.replaceChildren(content);
    const followed = marks.find(({ is_followed }) => is_followed) ?? marks[0];
    const answer = followed && !isFar(followed.first) ? followed.first : undefined;
    const middle = words.length > stop - start ? (start + stop) >> 1 : 0;
    this.opening = this.spans.get(answer ?? middle);
    if (this.opening) this.opening.tabIndex = 0;
    if (staysPut) element.scrollTop = scrollTop;
    else if (side === "passage") this.scrollToOpening();
    this.light();
  }

  scrollToOpening() {
    const { element, opening } = this;
    if (opening) element.scrollTop = opening.offsetTop - element.clientHeight / 2;
  }

  /**
   * Blue for positive values and orange for negative ones, relative to the largest.
   * @type {(values: Float32Array | undefined, contrast: number) => void}
   */
  shade(values, contrast) {
    const top = values ? largest(values) : 0;
    for (const [position, span] of this.spans) {
      const value = values?.[position] || 0;
      const strength = top ? (Math.abs(value) / top) ** (1 / contrast) : 0;
      const colour = value < 0 ? "224 130 20" : "43 127 196";
      span.style.backgroundColor = strength > 0.01 ? `rgb(${colour} / ${0.7 * strength})` : "";
    }
  }

  /** @param {Event} event */
  pointAt({ target }) {
    const { position } = /** @type {HTMLElement} */ (target).dataset;
    if (!this.text || position === undefined) return null;
    return { spots: [{ text: this.text, position: Number(position) }] };
  }

  /**
   * The words from the anchor to this one, if they are several.
   * @param {Point["spots"][number] | undefined} end
   */
  runTo(end) {
    const { anchor } = this;
    if (!end || anchor?.text !== end.text || anchor.position === end.position) return null;
    const first = Math.min(anchor.position, end.position);
    const length = Math.abs(anchor.position - end.position) + 1;
    return { spots: Array.from({ length }, (_, at) => ({ text: end.text, position: first + at })) };
  }

  light() {
    for (const span of this.lit.splice(0)) span.classList.remove("ss-hovered", "ss-selected");
    for (const kind of KINDS) {
      for (const { text, position } of this.pointer[kind]?.spots ?? []) {
        const span = text === this.text && this.spans.get(position);
        if (!span) continue;
        span.classList.add(`ss-${kind}`);
        this.lit.push(span);
      }
    }
  }
}
