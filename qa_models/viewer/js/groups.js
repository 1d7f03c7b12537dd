// Compared models under the answers that they give. Each model's button opens its maps.

/** @import {Comparison, Group} from "./generated/messages.js" */
/** @import {Store} from "./state.js" */
/** @import {Pane, View} from "./types.js" */
import { placeLine } from "./answers.js";
import { h, percent } from "./dom.js";
import { isOpened, toggleMaps } from "./heatmap/picture.js";

const [LEAST_RIVAL, MOST_RIVALS] = [0.01, 2];

/** @param {Pane} pane */
function details({ label, milliseconds, reading: { abstained, candidates } }) {
  const others = candidates
    .filter(({ probability }, rank) => (rank ? probability >= LEAST_RIVAL : abstained))
    .slice(0, MOST_RIVALS)
    .map(({ text, probability }) => `“${text}” ${percent(probability)}`);
  const rivals = others.length ? `; ${abstained ? "guesses" : "or"} ${others.join(", ")}` : "";
  return `${label}: ${milliseconds?.toFixed(0)} ms${rivals}`;
}

/**
 * @param {Store} store
 * @param {View} view
 * @param {Comparison} comparison
 * @param {(pane: Pane) => void} goTo Brings a pane's answer into view.
 * @param {import("./check.js").Checking} checking
 */
export function answerGroups(store, view, { agreement, groups }, goTo, checking) {
  const state = store.get();

  /** @param {Pane} pane */
  function chip(pane) {
    const { model, maps, abstained, candidates, no_answer_probability: none } = pane.reading;
    const chance = abstained ? (none ?? 1) : candidates[0].probability;
    const opener = maps.length > 0 && {
      "aria-expanded": String(isOpened(state, view, model)),
      onclick: () => toggleMaps(store, view, model),
    };
    return h(
      opener ? "button.ss-chip" : "span.ss-chip",
      { title: details(pane), ...opener },
      h("span", {}, pane.model_label),
      h("span.ss-muted", {}, percent(chance)),
    );
  }

  /** @param {Group} group */
  function card({ panes, text, remark }) {
    const members = panes.map((number) => view.panes[number]);
    const [leader] = members;
    const hasPlace = text !== null && leader.reading.candidates[0].start !== null;
    const answer = hasPlace
      ? h("button", { type: "button", title: "Go to it", onclick: () => goTo(leader) }, text)
      : h(text === null ? "span.ss-none" : "span", {}, text ?? "No answer found");
    const count = `${members.length} model${members.length > 1 ? "s" : ""}`;
    const opened = members.filter(({ reading }) => isOpened(state, view, reading.model));
    return h(
      "div.ss-group",
      { style: `--key: ${leader.colour}` },
      h(
        "div",
        {},
        h("h4", {}, text === "" ? "(nothing)" : answer),
        h("span.ss-caption", {}, count),
      ),
      hasPlace && placeLine(leader.reading.candidates[0]),
      checking.line(leader),
      remark && h("p.ss-caption", {}, remark),
      h("div.ss-chips", {}, members.map(chip)),
      opened.map((pane) => h("p.ss-caption", {}, details(pane))),
    );
  }

  const changed = groups.filter(({ is_changed }) => is_changed);
  return [
    h("p.ss-agreement", {}, agreement),
    groups.filter(({ is_changed }) => !is_changed).map(card),
    changed.length > 0 && [h("p.ss-wording", {}, "After the change"), changed.map(card)],
  ];
}
