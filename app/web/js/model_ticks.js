// A folded list of models to tick. Folded, it names the ticked ones in their colours, as a legend.

import { h, refill } from "#viewer/dom.js";

/**
 * @typedef {object} Card As `ServedModels.catalogue` gives it.
 * @property {string} name
 * @property {string} short_name
 * @property {string} group
 * @property {string} description
 * @property {number | null} f1
 * @property {string} colour
 * @property {string} [remedy] How to get a model that is missing.
 * @property {string | null} [cost] Of fetching it, if a visitor may.
 */

const MOST_NAMED = 4;

export const SCORE_KEY =
  "A score is how far a model’s answers overlap with people’s: F1 on SQuAD’s dev questions.";

/** @param {Card} card */
export const scoreOf = ({ f1 }) => (f1 === null ? "" : `scores ${f1.toFixed(0)} of 100`);

export class ModelTicks {
  #summary = h("summary");
  #list = h("div.ss-model-list", { tabindex: -1 });
  /** @type {string[]} */
  #ticked = [];
  #label;
  #isLegend;
  #onChange;

  /**
   * @param {string} label
   * @param {(ticked: string[]) => void} onChange
   * @param {boolean} isLegend False where colours stand for something else than models.
   */
  constructor(label, onChange, isLegend = true) {
    this.#label = label;
    this.#isLegend = isLegend;
    this.#onChange = onChange;
    this.element = h("details.ss-models", {}, this.#summary, this.#list);
    /** @param {Event} event */
    const foldUnlessInside = (event) => {
      if (!event.composedPath().includes(this.element)) this.element.removeAttribute("open");
    };
    for (const kind of ["pointerdown", "focusin"]) addEventListener(kind, foldUnlessInside);
    this.element.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      this.element.removeAttribute("open");
      this.#summary.focus();
    });
  }

  /**
   * @param {Card[]} cards
   * @param {string[]} ticked
   * @param {Card[]} missing
   */
  show(cards, ticked, missing = []) {
    this.#ticked = ticked;
    const chosen = cards.filter(({ name }) => ticked.includes(name));
    const names = chosen.map(({ short_name }) => short_name).join(", ") || "none";
    const brief = chosen.length > MOST_NAMED ? `${chosen.length} of ${cards.length}` : names;
    refill(this.#summary, [chosen, brief], () => [
      h("span.ss-muted", {}, this.#label),
      this.#isLegend && chosen.length ? chosen.map(keyOf) : h("span", {}, brief),
    ]);
    const all = [...cards, ...missing];
    const usable = cards.filter(({ remedy }) => !remedy).map(({ name }) => name);
    /** @type {(label: string, names: () => string[]) => HTMLElement} */
    const choose = (label, names) =>
      h("button.ss-text-button", { type: "button", onclick: () => this.#onChange(names()) }, label);
    const every = () => [...new Set([...this.#ticked, ...usable])];
    refill(this.#list, all, () => [
      h(
        "div.ss-row",
        {},
        choose("All", every),
        choose("None", () => []),
      ),
      [...new Set(all.map(({ group }) => group))].map((group) => {
        const lines = all.filter((card) => card.group === group).map((card) => this.#line(card));
        return h("fieldset", {}, h("legend", {}, group), lines);
      }),
    ]);
    for (const box of this.#list.querySelectorAll("input")) box.checked = ticked.includes(box.name);
  }

  /** @param {Card} card */
  #line({ name, short_name, description, f1, colour, remedy }) {
    const onchange = () => {
      const others = this.#ticked.filter((other) => other !== name);
      this.#onChange(this.#ticked.includes(name) ? others : [...others, name]);
    };
    const disabled = Boolean(remedy);
    return h(
      "label",
      { style: this.#isLegend && `--key: ${colour}` },
      h("input", { type: "checkbox", name, "aria-label": short_name, disabled, onchange }),
      h("span.ss-model-name", {}, short_name),
      h("span.ss-model-score", { title: SCORE_KEY }, f1 !== null && `${f1.toFixed(1)} F1`),
      h("span.ss-model-about", {}, remedy ?? description),
    );
  }
}

/** @param {Card} card */
const keyOf = ({ short_name, colour }) =>
  h("span.ss-key", { style: `--key: ${colour}` }, short_name);
