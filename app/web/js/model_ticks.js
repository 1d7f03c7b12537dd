// A row of tick boxes for models. Each shows the model's colour, so the row is a legend too.

import { h } from "#viewer/dom.js";

/**
 * @typedef {object} Card As `Shelf.catalogue` gives it.
 * @property {string} name
 * @property {string} short_name
 * @property {string} description
 * @property {string} colour
 */

/**
 * @param {string} label
 * @param {Card[]} cards
 * @param {string[]} ticked
 * @param {(ticked: string[]) => void} onChange
 */
export function modelTicks(label, cards, ticked, onChange) {
  const ticks = cards.map(({ name, short_name, description, colour }) => {
    const checked = ticked.includes(name);
    const onchange = () =>
      onChange(checked ? ticked.filter((other) => other !== name) : [...ticked, name]);
    const box = h("input", { type: "checkbox", "aria-label": name, checked, onchange });
    return h("label.ss-tick", { title: description, style: `--tick: ${colour}` }, box, short_name);
  });
  return h("div.ss-ticks.ss-coloured-ticks", { role: "group", "aria-label": label }, ticks);
}
