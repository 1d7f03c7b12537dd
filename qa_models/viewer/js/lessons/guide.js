// The teacher's words beside the page, with Back and Next. The state says which step is open.

/** @import {Lesson, State, Step} from "../generated/messages.js" */
/** @import {Store} from "../state.js" */
import { button, h, refill } from "../dom.js";
import { BLANK } from "../generated/constants.js";
import { changed, fieldsWhere, pick, same } from "../state.js";

export class Guide {
  top = h("div.ss-row.ss-guide-top");
  words = h("div.ss-guide-words", { tabindex: 0, "aria-live": "polite" });
  wandered = h("div");
  moves = h("nav.ss-guide-moves", { "aria-label": "Steps of the lesson" });
  element = h("aside.ss.ss-guide", { "aria-label": "Lesson" });

  /**
   * @param {Store} store
   * @param {Lesson[]} lessons
   * @param {(lesson: Lesson) => Node[]} heading What the host puts above a lesson's words.
   */
  constructor(store, lessons, heading) {
    this.store = store;
    this.lessons = lessons;
    this.heading = heading;
    this.element.append(this.top, this.words, this.wandered, this.moves);
    store.subscribe(() => this.draw());
    this.draw();
  }

  /** @type {(lesson: Lesson, index: number) => void} */
  open(lesson, index) {
    this.store.set(this.changesFor(lesson, index), "step");
    // That tool brings itself into view.
    if (lesson.steps[index].state.tool !== "How it works") scrollTo(0, 0);
  }

  /** @type {(lesson: Lesson, index: number) => Partial<State>} */
  changesFor({ name, steps }, index) {
    const { state } = steps[index];
    // What a student has set up in the other tabs outlasts a step that does not show them.
    const fields = fieldsWhere(
      ({ tabs }, field) => tabs.includes(state.tab) || !same(state[field], BLANK[field]),
    );
    return { ...pick(state, fields), lesson: [name, index] };
  }

  draw() {
    const state = this.store.get();
    const [name, index = 0] = state.lesson ?? [];
    const lesson = this.lessons.find((each) => each.name === name);
    const step = lesson?.steps[index];
    this.element.hidden = !step;
    if (!step) return;
    refill(this.top, name, () => this.heading(lesson));
    refill(this.words, state.lesson, () => {
      this.words.scrollTop = 0;
      return wordsOf(step);
    });
    const isAway = !same(state, changed(state, this.changesFor(lesson, index)));
    refill(
      this.wandered,
      [isAway, state.lesson],
      () => isAway && button("Return to this step", () => this.open(lesson, index)),
    );
    refill(this.moves, state.lesson, () => this.movesFrom(lesson, index));
  }

  /** @type {(lesson: Lesson, index: number) => unknown[]} */
  movesFrom(lesson, index) {
    const { length } = lesson.steps;
    /** @type {(label: string, to: number) => HTMLElement} */
    const move = (label, to) =>
      button(label, () => this.open(lesson, to), { disabled: to < 0 || to >= length });
    const place = h("span.ss-muted", {}, `Step ${index + 1} of ${length}`);
    return [move("Back", index - 1), place, move("Next", index + 1)];
  }
}

/** @param {Step} step */
function wordsOf({ title, html }) {
  const text = h("div", { dir: "auto" });
  // Python made this from Markdown, and escaped any HTML that the file held.
  text.innerHTML = html;
  for (const link of text.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }
  return [h("h3", { dir: "auto" }, title), text];
}
