// The prompt that a language model was given, to read and to change.

/** @import {Context, Output} from "../types.js" */
import { button, draftBox, fill, h, refill, statusLine } from "../dom.js";

const SLOTS = ["{passage}", "{question}"];

/** @type {(context: Context) => Output} */
export function promptOutput({ store, call, kept }) {
  const [actions, status] = [h("div.ss-row"), h("div")];
  const looks = { "aria-label": "Prompt", rows: 5, maxlength: 2000, readonly: !call };
  const box = draftBox(looks, kept?.("prompt"));
  const content = h("div", {}, box, call && actions);
  const side = h("details.ss-prompt", {}, h("summary", {}, "Prompt"), content, status);

  /** @type {(model: string, prompt: string | null) => void} */
  function use(model, prompt) {
    // Checked here too, as a refused view would hide the box that can mend it.
    const isWhole = SLOTS.every((slot) => prompt === null || prompt.split(slot).length === 2);
    const error = isWhole ? undefined : `The prompt must hold ${SLOTS.join(" and ")}, once each.`;
    fill(status, statusLine({ error }));
    if (!isWhole) return;
    const { [model]: _, ...others } = store.get().prompts;
    store.set({ prompts: prompt === null ? others : { ...others, [model]: prompt } });
  }

  return {
    side,
    draw({ prompts }, reading) {
      side.hidden = !reading?.prompt;
      if (!reading?.prompt) return;
      const { model, prompt } = reading;
      box.offer(prompt);
      refill(actions, [model, model in prompts], () => [
        button("Use this prompt", () => use(model, box.value)),
        model in prompts && button("Restore the default", () => use(model, null)),
      ]);
    },
  };
}
