// The options of asking that few visitors need, folded away. `options.py` declares them.

/** @import {OptionBox} from "#viewer/generated/messages.js" */
/** @import {State, Store} from "#viewer/state.js" */
import { fill, h } from "#viewer/dom.js";
import { BLANK, OPTION_BOXES } from "#viewer/generated/constants.js";

/** @type {Record<string, unknown>} */
const USUAL = { ...BLANK.options };

/** @type {(option: OptionBox, store: Store) => {field: HTMLElement, show(value: any): void}} */
function boxFor({ name, label, unit, kind, least, most }, store) {
  const type = { boolean: "checkbox", string: "search" }[kind] ?? "number";
  const scale = unit.startsWith("%") ? 100 : 1;
  const [min, max] = [least, most ?? 100_000].map((bound) => bound && bound * scale);
  const range = type === "number" && { min, max, step: kind === "integer" ? 1 : "any" };
  const box = /** @type {HTMLInputElement} */ (
    h("input", { type, placeholder: "usual", "aria-label": label, ...range })
  );
  box.addEventListener("change", () => {
    const typed = range ? box.valueAsNumber / scale : box.value;
    const value = type === "checkbox" ? box.checked : box.value ? typed : USUAL[name];
    if (box.reportValidity()) store.set({ options: { ...store.get().options, [name]: value } });
  });
  return {
    field: h("label.ss-field", {}, label, box, unit),
    show(value) {
      box.checked = value === true;
      box.value = `${range && value ? Number((value * scale).toPrecision(10)) : (value ?? "")}`;
    },
  };
}

/**
 * A button that unfolds the boxes. It says how many of them are set.
 * @param {Store} store
 */
export function askingOptions(store) {
  const toggle = h("button.ss-text-button", { type: "button", "aria-expanded": "false" });
  const boxes = OPTION_BOXES.map((option) => ({ ...option, ...boxFor(option, store) }));
  const fields = boxes.map(({ field }) => field);
  const element = h("div.ss-row.ss-options", { hidden: true }, fields);
  toggle.addEventListener("click", () => {
    element.hidden = !element.hidden;
    toggle.ariaExpanded = String(!element.hidden);
  });

  /** @param {State} state */
  function draw(state) {
    /** @type {Record<string, unknown>} */
    const options = { ...state.options };
    for (const { name, show } of boxes) show(options[name]);
    const count = boxes.filter(({ name }) => options[name] !== USUAL[name]).length;
    fill(toggle, count ? `Options (${count} set)` : "Options");
  }
  store.subscribe(draw);
  draw(store.get());
  return { toggle, element };
}
