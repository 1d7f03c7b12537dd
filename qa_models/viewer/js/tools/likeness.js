// The Likeness tool: how alike the compared models' maps are, pair by pair.

/** @import {Likeness} from "../generated/messages.js" */
/** @import {Context, Tool, View} from "../types.js" */
import { h, refill } from "../dom.js";
import { moveFocus } from "../focus.js";
import { key } from "../heatmap/panel.js";
import { same } from "../state.js";

const METHOD =
  "Each number is the correlation of two models’ usual maps over the same words: 1 if they rise " +
  "and fall together, and 0 if they are unrelated. Alike maps need not give one answer.";

/** @param {number} value As in “−.25”, so that twelve columns fit. */
function brief(value) {
  const rounded = Math.round(100 * value) / 100;
  const figure = Number.isInteger(rounded) ? `${rounded}` : rounded.toFixed(2).replace("0.", ".");
  return figure.replace("-", "−");
}

/** @type {(context: Context) => Tool} */
export function likenessTool({ store, call }) {
  const hint = call ? " Click a number to subtract one map from the other." : "";
  const side = h("p.ss-caption", {}, METHOD, hint);
  const main = h("section.ss-card.ss-likeness", { hidden: true });

  /** @type {(view: View, likeness: Likeness) => HTMLElement} */
  function table(view, { subject, summary, panes, values }) {
    const members = panes.map((number) => view.panes[number]);
    /** @type {(row: number, column: number) => HTMLElement} */
    function cell(row, column) {
      const [first, second, value] = [members[row], members[column], values[row][column]];
      if (row === column || value === null) return h("td");
      const pair = /** @type {[string, string]} */ ([first.name, second.name]);
      const isChosen = same(pair, store.get().pair);
      const title = `${first.label} and ${second.label}: ${value.toFixed(2)}`;
      const chooser = call && {
        tabindex: -1,
        "aria-label": title,
        "aria-pressed": String(isChosen),
        onclick: () => store.set({ pair: isChosen ? null : pair }),
      };
      const style = `--share: ${100 * Math.abs(value)}%`;
      const number = h(call ? "button" : "span", { title, ...chooser }, brief(value));
      return h(value < 0 ? "td.ss-opposed" : "td", { style }, number);
    }
    const rows = members.map((pane, row) => [
      h("th", { scope: "row" }, key(pane), pane.label, h("small", {}, row + 1)),
      members.map((_, column) => cell(row, column)),
    ]);
    const numbers = members.map(({ label }, at) => h("th", { scope: "col", title: label }, at + 1));
    const lines = [[h("td"), numbers], ...rows].map((cells) => h("tr", {}, cells));
    const grid = h("table", { "aria-label": subject }, lines);
    const buttons = [...grid.querySelectorAll("button")];
    if (buttons[0]) buttons[0].tabIndex = 0;
    grid.addEventListener("keydown", (event) => moveFocus(event, buttons, members.length - 1));
    return h("div", {}, h("h4", {}, subject), h("p.ss-caption", {}, summary), h("div", {}, grid));
  }

  return {
    name: "Likeness",
    order: 10,
    side,
    main,
    offered: ({ picture }) => Boolean(picture.comparison?.likeness.length),
    draw({ pair }, view, isOpen) {
      const tables = (isOpen && view.picture.comparison?.likeness) || [];
      main.hidden = !tables.length;
      const keys = view.panes.map(({ label, colour }) => [label, colour]);
      refill(main, [tables, keys, pair], () => tables.map((each) => table(view, each)));
    },
  };
}
