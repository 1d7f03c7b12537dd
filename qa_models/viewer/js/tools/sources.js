// The Sources tool: what the model used, and each sentence's attention beside its effect.

/** @import {SourceList, SourceRow} from "../generated/messages.js" */
/** @import {State} from "../state.js" */
/** @import {Context, Reading, Tool} from "../types.js" */
import { button, h, noticeList, percent, refill, statusLine, switcher } from "../dom.js";
import { Job } from "../job.js";
import { crossingMaps } from "../readings.js";
import { asking, canShow } from "../state.js";
import { editList, endChallenge, withEdit } from "./edit.js";

const USED_IS_NOT_SAID = "This is what the model used. It does not show that the passage says so.";
// A bar is full at the largest effect, or at this one, a twentyfold fall, if that is larger.
const LEAST_FULL_BAR = 3;

/** @type {(share: number, text: string, kind: string) => HTMLElement} */
const bar = (share, text, kind) =>
  h(`span.ss-source-bar.${kind}`, { style: `--share: ${100 * Math.max(0, share)}%` }, text);

/** @type {(context: Context) => Tool} */
export function sourcesTool(context) {
  const { store, call } = context;
  const side = h("div");
  const main = h("section.ss-card.ss-source-list", { hidden: true, "aria-label": "Sentences" });
  /** Which effects are on show: 0 for the whole answer's, or the number of one of its sentences. */
  let part = 0;
  const job = new Job(context, "sources", () => {
    part = 0;
  });

  /** @type {(row: SourceRow, name: string, reading: Reading) => HTMLElement} */
  function actions({ first: word, last }, name, reading) {
    const map = crossingMaps(reading).find((m) => m.looked_at === "passage" && !m.locked_because);
    const isAll = last - word + 1 === reading.texts.passage.words.length;
    /** @type {(verb: string, title: string, edit: State["edits"][number]) => unknown} */
    const action = (verb, title, edit) =>
      !isAll &&
      canShow(context, withEdit(context, edit)) &&
      button(verb, () => store.set(withEdit(context, edit)), {
        title,
        "aria-label": `${verb} ${name}`,
      });
    const block = { kind: "block", target: map?.direction, word, last };
    return h(
      "span.ss-source-actions",
      {},
      [map && action("Block", `Keep the ${map.looker} from looking at it, in every head`, block)],
      [action("Delete", "Ask again without it", { kind: "delete", word, last })],
    );
  }

  /** @type {(found: SourceList, reading: Reading) => unknown[]} */
  function list({ sentences, documents, cited, parts, map }, reading) {
    const effects = [...sentences, ...documents].map(({ effects }) => effects[part][0] ?? 0);
    const full = Math.max(LEAST_FULL_BAR, ...effects);
    /** @type {(tag: string, row: SourceRow, name: string, isCited: boolean, ...text: unknown[]) => HTMLElement} */
    function line(tag, row, name, isCited, ...text) {
      const [effect, change] = row.effects[part];
      return h(
        `${tag}.ss-source${isCited ? ".ss-cited" : ""}`,
        {},
        bar(row.attention ?? 0, row.attention === null ? "–" : percent(row.attention), "ss-looked"),
        bar((effect ?? 0) / full, change, "ss-lost"),
        h("span.ss-source-text", { dir: "auto" }, text),
        actions(row, name, reading),
      );
    }
    const lines = sentences.map((row, at) =>
      line(
        "div",
        row,
        `sentence ${at + 1}`,
        cited[part].includes(at),
        h("b", {}, at + 1),
        row.text,
      ),
    );
    const folded = documents.map((row) => {
      const own = lines.filter((_, at) => sentences[at].document === row.document);
      const isCited = cited[part].some((at) => sentences[at].document === row.document);
      return h("details", {}, line("summary", row, row.text, isCited, row.text), own);
    });
    const choices = ["Whole answer", ...parts].map((text, at) => /** @type {const} */ ([at, text]));
    /** @param {number} chosen */
    const choose = (chosen) => {
      part = chosen;
      context.redraw();
    };
    /** @type {(name: string, meaning?: string) => HTMLElement} */
    const heading = (name, meaning) => h("strong", {}, name, h("small", {}, meaning));
    const headings = [
      heading("Attention", map?.toLowerCase() ?? "none"),
      heading("If deleted", "answer’s chance"),
      documents.length ? heading("Document", "open one for its sentences") : heading("Sentence"),
    ];
    return [
      parts.length > 0 && switcher("Part of the answer", choices, part, choose),
      h("div.ss-source.ss-source-headings", {}, headings),
      documents.length ? folded : lines,
    ];
  }

  return {
    name: "Sources",
    order: 25,
    side,
    main,
    offered: ({ is_comparison }) => Boolean(!is_comparison && (call ?? context.recording)),
    draw(state, view, isOpen) {
      const isWanted = isOpen && view.panes.length === 1;
      job.want(isWanted ? asking(state) : null);
      const [{ result, status }, { reading }] = [job, view.panes[0]];
      main.hidden = !result;
      refill(main, [result, part, reading.edits], () => result && list(result, reading));
      refill(side, [result, status, isWanted, reading.edits], () => {
        if (!isWanted) return endChallenge(store, call);
        const finding = result && [
          result.summary.split("\n").map((text) => h("p", {}, text)),
          result.cited[0].length > 0 && h("p.ss-caption", {}, USED_IS_NOT_SAID),
          noticeList(result.notices),
        ];
        const question = h("h4", {}, "What did the model use?");
        return [question, finding ?? statusLine(status), editList(store, reading)];
      });
    },
    dispose: () => job.want(null),
  };
}
