// The Challenge tool. What it finds goes into the state, so that links and exports hold it too.

/** @import {Challenge, State} from "./state.js" */
/** @import {Context, Reading, Tool} from "./types.js" */
import { button, h, percent, refill, statusLine } from "./dom.js";
import { Job } from "./job.js";
import { chosenMap } from "./readings.js";
import { titleOf } from "./staves.js";

/** @type {(context: Context) => Tool} */
export function challengeTool(context) {
  const { store, call } = context;
  const [status, content] = [h("div"), h("div.ss-challenge")];
  const element = h("div", {}, status, content);
  /** @type {Job<Challenge>} */
  const job = new Job(context, "challenge", (challenge) => {
    job.want(null);
    store.set({ challenge, edits: [] });
  });
  let challenged = "";

  /** @param {State} state */
  const inputOf = ({ passage, question, model, tab }) =>
    JSON.stringify([passage, question, model, tab]);

  /** @type {(kind: Challenge["kind"], more?: object) => void} */
  function start(kind, more) {
    const state = store.get();
    const { passage, question, model, expected, heads } = state;
    challenged = inputOf(state);
    job.want(null);
    job.want({ passage, question, model, expected, heads, kind, ...more });
    context.redraw();
  }

  function stop() {
    job.want(null);
    context.redraw();
  }

  /** @type {(state: State, reading: Reading) => unknown[]} */
  function choices(state, reading) {
    /** @type {(controls: unknown[], about: string) => HTMLElement} */
    const choice = (controls, about) =>
      h("div.ss-edit-line", {}, h("div.ss-row", {}, controls), h("p.ss-caption", {}, about));
    const rivals = [0, 1]
      .map((slot) => chosenMap(state.maps, reading, slot))
      .filter((map) => !map.locked_because)
      .map((map) =>
        button(`Rival ${titleOf(map).toLowerCase()}`, () => start("rival", { map: map.name })),
      );
    return [
      choice(
        [button("Reduce the question", () => start("reduce"))],
        "Drop words for as long as the answer stays.",
      ),
      choice(
        [button("Add a distractor", () => start("distract"))],
        "Append a sentence that looks like an answer and is none.",
      ),
      rivals.length > 0 && choice(rivals, "Look for very different weights with the same output."),
      state.edits.length > 0 && h("p.ss-caption", {}, "A challenge starts without your edits."),
    ];
  }

  /** @param {Challenge} challenge */
  function steps(challenge) {
    const items = challenge.steps.map(([question, removed, probability]) =>
      h(
        "button.ss-candidate",
        {
          type: "button",
          "aria-pressed": String(question === challenge.question),
          style: `--share: ${100 * probability}%`,
          title: question,
          onclick: () => store.set({ challenge: { ...challenge, question } }, "adjustment"),
        },
        h("span", {}, h("s", {}, removed), " ", question),
        h("span.ss-muted", {}, percent(probability)),
      ),
    );
    return h("div.ss-candidates", { role: "group", "aria-label": "Steps" }, items);
  }

  /** @param {Challenge} challenge */
  function sentenceBox({ appended }) {
    const attributes = { "aria-label": "Distracting sentence", rows: 3, dir: "auto" };
    // A full stop may have been put between the passage and the sentence.
    const box = /** @type {HTMLTextAreaElement} */ (
      h("textarea", attributes, appended?.replace(/^\.?\s*/, ""))
    );
    const again = button("Try this sentence", () => start("distract", { sentence: box.value }));
    return [box, h("div.ss-row", {}, again)];
  }

  return {
    name: "Challenge",
    element,
    offered: ({ is_comparison }) => Boolean(call && !is_comparison),
    draw(state, view, isOpen) {
      if (inputOf(state) !== challenged) job.want(null);
      if (!isOpen) return;
      const { challenge, maps, edits } = state;
      const { reading } = view.panes[0];
      const isRunning = Boolean(job.status.progress || job.status.note);
      // The button stays in place while the bar moves, so that a click on it is not lost.
      refill(status, job.status, () => statusLine(job.status));
      const found = challenge && { ...challenge, edit: null };
      refill(content, [isRunning, found, reading.model, maps, edits.length], () => {
        if (isRunning) return h("div.ss-row", {}, button("Stop", stop));
        if (!challenge) return choices(state, reading);
        return [
          challenge.steps.length > 0 && steps(challenge),
          challenge.kind === "distract" && sentenceBox(challenge),
          h(
            "div.ss-row",
            {},
            button("End the challenge", () => store.set({ challenge: null })),
          ),
        ];
      });
    },
    dispose: () => job.want(null),
  };
}
