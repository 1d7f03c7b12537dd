// The Challenge tool. What it finds goes into the state, so that links and exports hold it too.

/** @import {Finding, Services, State} from "../generated/messages.js" */
/** @import {Context, Tool, View} from "../types.js" */
import { button, choiceBar, draftBox, fill, h, percent, refill, statusLine } from "../dom.js";
import { chosenMaps } from "../heatmap/picture.js";
import { Job } from "../job.js";
import { asking, pick, same } from "../state.js";

// A full stop may have been put between the passage and a distractor.
const JOINT = /^\.?\s*/;
/** @type {WeakMap<Context["store"], HTMLTextAreaElement>} Each viewer's box for a distractor. */
const sentenceBoxes = new WeakMap();

/**
 * The challenge as it reads in the box, where its distractor has been reworded and not tried.
 * @type {(store: Context["store"]) => Finding | null}
 */
function reworded(store) {
  const [{ challenge }, typed] = [store.get(), sentenceBoxes.get(store)?.value.trim()];
  if (!challenge?.appended || !typed) return challenge;
  return { ...challenge, appended: challenge.appended.match(JOINT)?.[0] + typed };
}

/**
 * What stands on each side of the word whose loss made `shorter`. The word may occur twice.
 * @type {(longer: string, word: string, shorter: string) => [before: string, after: string]}
 */
export function around(longer, word, shorter) {
  /** @param {string} text */
  const squeezed = (text) => text.replace(/\s/g, "");
  for (let at = longer.indexOf(word); word && at >= 0; at = longer.indexOf(word, at + 1)) {
    const [before, after] = [longer.slice(0, at), longer.slice(at + word.length)];
    if (squeezed(before + after) === squeezed(shorter)) return [before, after];
  }
  return [`${shorter} `, ""];
}

/**
 * Buttons that end the challenge on show: one keeps what it found, and the other drops it.
 * @type {(store: Context["store"], call: Context["call"]) => unknown[]}
 */
export function challengeExits(store, call) {
  const status = h("div");
  async function take() {
    if (!call) return;
    const state = store.get();
    try {
      const request = { ...asking(state), expected: state.expected, challenge: reworded(store) };
      const taken = await call("take_finding", request);
      if (store.get().challenge !== state.challenge) return;
      const fields = pick(taken, [
        "passage",
        "documents",
        "question",
        "edits",
        "expected",
        "answer",
      ]);
      store.set({ ...fields, switched_off: state.switched_off, challenge: null });
    } catch (error) {
      fill(status, statusLine({ error: /** @type {Error} */ (error).message }));
    }
  }
  const title = "Then every tool works on it. Back returns here.";
  const { challenge } = store.get();
  return [
    call && challenge && hasResult(challenge) && button("Take it into the page", take, { title }),
    button("End the challenge", () => store.set({ challenge: null })),
    status,
  ];
}

/** @param {Finding} challenge */
const hasResult = ({ question, appended, edit, order }) =>
  Boolean(question || appended || edit || order?.length);

/**
 * The answer's chance with its document in each place. A dot is one order of the other documents.
 * @type {(store: Context["store"], challenge: Finding) => unknown[]}
 */
function placeChart(store, challenge) {
  const columns = challenge.places.map((tried, place) => {
    const mean = tried.reduce((sum, [, probability]) => sum + probability, 0) / tried.length;
    const dots = tried.map(([, probability]) =>
      h("i", { style: `--share: ${100 * probability}%` }),
    );
    const [[order]] = tried;
    return h(
      "button",
      {
        type: "button",
        "aria-label": `Place ${place + 1}: ${percent(mean)}`,
        "aria-pressed": String(tried.some(([own]) => same(own, challenge.order))),
        onclick: () => store.set({ challenge: { ...challenge, order } }, "adjustment"),
      },
      percent(mean),
      h("span.ss-place-bar", { style: `--share: ${100 * mean}%` }, dots),
      h("b", {}, place + 1),
    );
  });
  const about = `The answer’s chance with ${challenge.moved} in each place. A dot is one order of the others. Click a place to see its worst.`;
  return [
    h("div.ss-places", { role: "group", "aria-label": "Places" }, columns),
    h("p.ss-caption", {}, about),
  ];
}

/** @type {(context: Context) => Tool} */
export function challengeTool(context) {
  const { store, call } = context;
  const [content, status, actions] = [h("div.ss-challenge"), h("div"), h("div.ss-row")];
  const looks = { "aria-label": "Distracting sentence", rows: 2, dir: "auto" };
  const sentence = draftBox(looks, context.kept?.("distractor"));
  sentenceBoxes.set(store, sentence);
  const side = h("div", {}, content, sentence, status, actions);
  const job = new Job(context, "challenge", (challenge) => {
    job.want(null);
    store.set({ challenge });
  });
  let challenged = "";

  /** @param {State} state */
  const inputOf = (state) => JSON.stringify([asking(state), state.tab, state.challenge?.summary]);

  /** @param {Services["challenge"]["fields"]} fields */
  function start(fields) {
    const state = store.get();
    challenged = inputOf(state);
    job.want(null);
    job.want({ ...asking(state), expected: state.expected, ...fields });
    context.redraw();
  }

  function stop() {
    job.want(null);
    context.redraw();
  }

  /** @type {(state: State, view: View) => unknown[]} */
  function choices(state, view) {
    /** @type {(controls: unknown[], about: string) => HTMLElement} */
    const choice = (controls, about) =>
      h("div.ss-edit-line", {}, h("div.ss-row", {}, controls), h("p.ss-caption", {}, about));
    const rivals = chosenMaps(state, view, view.panes[0].reading)
      .filter((map) => !map.locked_because)
      .map((map) =>
        button(`Rival ${map.kind.toLowerCase()}`, () => start({ kind: "rival", map: map.name })),
      );
    return [
      choice(
        [button("Reduce the question", () => start({ kind: "reduce" }))],
        "Drop words while the answer stays, with at least half its chance.",
      ),
      choice(
        [button("Add a distractor", () => start({ kind: "distract" }))],
        "Append a sentence that looks like an answer and is none.",
      ),
      state.documents.length > 1 &&
        choice(
          [button("Change the order", () => start({ kind: "order" }))],
          "Move the answer’s document through every place, and shuffle the rest.",
        ),
      rivals.length > 0 && choice(rivals, "Look for very different weights with the same output."),
    ];
  }

  /** @type {(whole: string, challenge: Finding) => HTMLElement} */
  function steps(whole, challenge) {
    const items = challenge.steps.map(([question, removed, probability], index) => {
      const [before, after] = around(challenge.steps[index - 1]?.[0] ?? whole, removed, question);
      // Links from earlier releases hold only the last step's finding.
      const summary =
        challenge.summaries?.[index] ?? `“${question}” gets the answer at ${percent(probability)}.`;
      const show = () =>
        store.set({ challenge: { ...challenge, question, summary } }, "adjustment");
      const label = [before, h("s", {}, removed), after];
      return choiceBar(label, probability, question === challenge.question, show);
    });
    return h("div.ss-candidates", { role: "group", "aria-label": "Steps" }, items);
  }

  return {
    name: "Challenge",
    order: 40,
    side,
    offered: ({ is_comparison }) => Boolean(call && !is_comparison),
    draw(state, view, isOpen) {
      if (inputOf(state) !== challenged) job.want(null);
      sentence.offer(state.challenge?.appended?.replace(JOINT, "") ?? "");
      if (!isOpen) return;
      const { challenge, question, maps } = state;
      const { reading } = view.panes[0];
      const isRunning = Boolean(job.status.progress || job.status.note);
      const found = challenge && { ...challenge, edit: null };
      refill(
        content,
        [isRunning, found, question, reading.model, maps, state.documents.length],
        () => {
          if (challenge?.kind === "order") return placeChart(store, challenge);
          if (challenge) return challenge.steps.length > 0 && steps(question, challenge);
          return !isRunning && choices(state, view);
        },
      );

      const isDistracting = challenge?.kind === "distract";
      sentence.hidden = !isDistracting;
      // Apart from the buttons, which stay in place while the bar moves, so that no click is lost.
      refill(status, job.status, () => statusLine(job.status));
      refill(actions, [isRunning, challenge?.kind, challenge && hasResult(challenge)], () => {
        if (isRunning) return button("Stop", stop);
        const again = () => start({ kind: "distract", sentence: sentence.value });
        return [
          isDistracting && button("Try this sentence", again),
          challenge && challengeExits(store, call),
        ];
      });
    },
    dispose: () => job.want(null),
  };
}
