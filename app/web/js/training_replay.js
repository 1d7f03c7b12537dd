// A player for the snapshots of attention that a run recorded.

import { button, fill, h, menu, refill } from "#viewer/dom.js";
import { createStore } from "#viewer/state.js";
import { counted } from "#viewer/tables.js";
import render from "#viewer/viewer.js";

/** @import {Frame, Replay as Recording, Run, TrainingChoice as Choice, View} from "#viewer/generated/messages.js" */

const FRAME_MS = 700;

/** @type {(frame: Frame, run: Run) => string} */
function placeOf({ step, questions_seen, stage }, { first, stages }) {
  if (!step && !stage) return first ? "Step 0: the weights it started from" : "Step 0: untrained";
  const seen = `Step ${step.toLocaleString("en")}: ${counted(questions_seen, "question")} seen`;
  if (stages.length === 1) return seen;
  return `${seen}. Stage ${stage + 1} of ${stages.length} (${stages[stage].preset})`;
}

export class Replay {
  #slider = /** @type {HTMLInputElement} */ (
    h("input.ss-timeline", { type: "range", min: 0, "aria-label": "Point in training" })
  );
  #playButton = button("Play", () => this.play(!this.#timer), { class: "ss-button ss-primary" });
  #place = h("span.ss-place");
  #examples = h("div");
  /** @type {Recording | null} */
  #recording = null;
  /** @type {View | undefined} */
  #shown;
  #timer = 0;
  #choose;
  #viewer;

  /** @param {(changes: Partial<Choice>) => void} choose */
  constructor(choose) {
    this.#choose = choose;
    this.#slider.addEventListener("input", () => {
      this.play(false);
      this.#goTo(this.#slider.valueAsNumber);
    });
    const controls = [this.#playButton, this.#slider, this.#place, this.#examples];
    this.element = h("div.ss.ss-replay", { hidden: true }, h("div.ss-row", {}, controls));
    this.#viewer = render({ el: this.element, store: createStore(), bare: true });
  }

  /**
   * @param {Recording | null} recording
   * @param {Choice} choice
   */
  show(recording, { frame, example }) {
    this.#recording = recording;
    this.element.hidden = !recording?.frames.length;
    if (!recording?.frames.length) return;
    const { frames, run } = recording;
    const index = Math.min(frame ?? Infinity, frames.length - 1);
    const place = placeOf(frames[index], run);
    Object.assign(this.#slider, { max: frames.length - 1, value: index, ariaValueText: place });
    fill(this.#place, place);
    const { examples } = frames[index];
    const questions = examples.map(
      ({ picture }) => picture.texts.find(({ side }) => side === "question")?.text ?? "",
    );
    refill(this.#examples, [questions, example], () => {
      const options = [...questions.entries()];
      return menu("Example", options, example, (example) => this.#choose({ example }));
    });
    const view = examples[example] ?? examples[0];
    if (view !== this.#shown) this.#viewer.show(view);
    this.#shown = view;
  }

  /** @param {boolean} playing */
  play(playing) {
    clearInterval(this.#timer);
    const advance = () => {
      this.#goTo(this.#slider.valueAsNumber + 1);
      if (this.#slider.value === this.#slider.max) this.play(false);
    };
    this.#timer = playing ? setInterval(advance, FRAME_MS) : 0;
    fill(this.#playButton, playing ? "Pause" : "Play");
    if (playing && this.#slider.value === this.#slider.max) this.#goTo(0);
  }

  /** @param {number} frame */
  #goTo(frame) {
    const isLast = frame >= (this.#recording?.frames.length ?? 0) - 1;
    this.#choose({ frame: isLast ? null : frame });
  }
}
