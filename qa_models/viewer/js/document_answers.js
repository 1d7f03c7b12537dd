// Under the answer to several documents: whether they disagree, and each one's own answer.

/** @import {DocumentAnswers, State} from "./generated/messages.js" */
/** @import {Context, View} from "./types.js" */
import { placeOf } from "./answers.js";
import { h, refill } from "./dom.js";
import { isLone } from "./heatmap/picture.js";
import { Job } from "./job.js";
import { asking, pick, same } from "./state.js";

export class OwnAnswers {
  #heading = h("summary", { "aria-live": "polite" });
  #rows = h("div");
  element = h("details.ss-own-answers", { hidden: true }, this.#heading, this.#rows);
  /** @type {unknown} */
  #asked = null;

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.job = new Job(context, "document_answers");
  }

  /**
   * It waits for the check of the main answer, whose checker it needs too.
   * @type {(state: State, view: View, isChecking: boolean) => void}
   */
  show(state, view, isChecking) {
    const { call, recording, isSettled } = this.context;
    const isWanted = state.documents.length > 1 && isLone(view);
    const request = pick({ ...state, ...asking(state) }, [
      "documents",
      "question",
      "model",
      "options",
      "prompts",
    ]);
    if (!same(request, this.#asked) || !isWanted) this.job.want(null);
    if (isWanted && (call ?? recording) && isSettled() && !isChecking) {
      this.#asked = request;
      // So that it is asked again once the checker has come.
      const lacksChecker = call && view.panes.some(({ check }) => check?.missing);
      this.job.want(Object.assign({ lacksChecker }, request));
    }
    const [found, { error }] = [view.document_answers ?? this.job.result, this.job.status];
    this.element.hidden = !(isWanted && (found ?? call ?? recording));
    this.element.dataset.finding = found?.finding ?? "";
    const heading = found?.summary ?? error ?? "Asking each document alone…";
    refill(this.#heading, heading, () => heading);
    refill(this.#rows, [found], () => found && rowsOf(found));
  }

  dispose() {
    this.job.want(null);
  }
}

/** @param {DocumentAnswers} found */
const rowsOf = ({ answers }) => [
  h(
    "dl",
    {},
    answers.map((each) => [
      h("dt", { dir: "auto" }, placeOf(each)),
      h(
        "dd",
        { dir: "auto" },
        each.answer === null ? "No answer." : h("b", {}, each.answer),
        h("span.ss-muted", {}, ` ${each.remark}`),
      ),
    ]),
  ),
  h("p.ss-muted", {}, "Each document was asked alone, without edits."),
];
