// The check's finding under an answer. It is asked for once the view is drawn.

/** @import * as Sent from "./generated/messages.js" */
/** @import {Context, Pane, View} from "./types.js" */
import { h, percent } from "./dom.js";
import { Job } from "./job.js";

const LOOK_AGAIN_MS = 1000;
const SIGNS = { supported: "✓", disputed: "✗", "not said": "∅", "can't tell": "?" };

/** @param {string} checker A hub id or a folder. */
const shortName = (checker) => checker.replace(/^.*[/\\](?=.)/, "").replace(/(?<=.{8})-.*/, "");

export class Checking {
  /** @type {string | null} What the view on show was asked for, if it awaits its findings. */
  #asked = null;
  /** @type {Sent.Checked["arriving"]} */
  #arriving = null;
  /** Whether the last request asked for a missing checker to be fetched. */
  #download = false;

  /**
   * @param {Context} context
   * @param {(checked: Sent.Checked) => void} onChecked
   */
  constructor(context, onChecked) {
    this.context = context;
    this.job = new Job(context, "check", (checked) => {
      this.#arriving = checked.arriving;
      if (!checked.arriving) return onChecked(checked);
      setTimeout(() => this.job.result === checked && this.#ask(), LOOK_AGAIN_MS);
    });
  }

  /** @param {object | null} request */
  follow(request) {
    const asked = request && this.context.call ? JSON.stringify(request) : null;
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#ask();
  }

  #ask(download = false) {
    this.#download = download;
    this.job.want(null);
    this.job.want(this.#asked && { ...JSON.parse(this.#asked), download });
  }

  /** All that `line` depends on, beside its pane. */
  get status() {
    const { result, status } = this.job;
    const { stage, share } = status.progress ?? {};
    const done = this.#arriving?.[1] ?? (stage?.startsWith("Downloading") ? share : undefined);
    const fetching = `Getting the checker${done ? `: ${percent(done)}` : "…"}`;
    const waiting = done === undefined ? "Checking…" : fetching;
    const isWaiting = this.#asked && !status.error && (!result || result.arriving);
    return { waiting: isWaiting && waiting, error: status.error, offer: result?.offer };
  }

  /** @param {Pane} pane */
  line({ check, unsaid }) {
    const { waiting, error, offer } = this.status;
    if (waiting) return h("p.ss-check.ss-muted", {}, waiting);
    if (error) {
      const said = h("p.ss-check.ss-muted", {}, `This answer is unchecked. ${error}`);
      return [said, this.#button("Try again", this.#download)];
    }
    if (!check) return null;
    const name = check.is_second_opinion ? shortName(check.checker) : "no second opinion";
    const isHeadline = unsaid === check.remark;
    const isPlain = check.finding === "not said" && check.claims.length === 1;
    return [
      h(
        "details.ss-check",
        { "data-finding": check.finding },
        h(
          "summary",
          {},
          !isHeadline &&
            h("span", { "data-sign": SIGNS[check.finding] }, isPlain ? "Not said." : check.remark),
          check.claims.length > 0 &&
            h("small", {}, isHeadline && check.is_second_opinion ? `Checked by ${name}` : name),
        ),
        check.claims.map((claim) => claimOf(claim, check.claims.length > 1)),
        h("p.ss-muted", {}, check.credit, check.claims.length > 0 && " It can be wrong too."),
      ),
      check.missing && offer && this.#button(offer, true),
    ];
  }

  /** @type {(label: string, download: boolean) => HTMLElement} */
  #button(label, download) {
    const onclick = () => {
      this.#ask(download);
      this.context.redraw();
    };
    return h("button.ss-text-button", { type: "button", onclick }, label);
  }
}

/**
 * Where the passage does not say, that comes before any model's guess.
 * @param {View} view
 */
export function headlineOf({ panes, is_comparison }) {
  const remarks = panes.map(({ check }) => (check?.finding === "not said" ? check.remark : ""));
  // The shortest is the one that holds for every answer, and is empty if any is said.
  const words = is_comparison ? remarks.sort((a, b) => a.length - b.length)[0] : panes[0].unsaid;
  return words?.replace(/\.$/, "") ?? "";
}

/** @type {(claim: Sent.Claim, isOneOfSeveral: boolean) => unknown} */
function claimOf({ text, finding, evidence }, isOneOfSeveral) {
  const named = isOneOfSeveral && h("p", {}, h("b", {}, `${SIGNS[finding]} `), `“${text}”`);
  const documents = evidence.map((each) => {
    const says = each.says && each.finding === "disputed" ? `says “${each.says}”` : each.finding;
    const heading = h("summary", {}, h("b", {}, each.document), `: ${says}`);
    return each.document ? h("details", {}, heading, quotesOf(each)) : quotesOf(each);
  });
  return [named, documents];
}

/** @param {Sent.Evidence} evidence */
function quotesOf({ finding, quotes, says }) {
  const lines = quotes.map(({ sentence, text, page }) => {
    const at = says && !["yes", "no"].includes(says) ? text.indexOf(says) : -1;
    const parts =
      says && at >= 0 ? [text.slice(0, at), h("u", {}, says), text.slice(at + says.length)] : text;
    return h("p", { dir: "auto" }, h("b", {}, page ? `p. ${page}` : sentence + 1), " ", parts);
  });
  const lead = finding === "not said" && h("p.ss-muted", {}, "The checker found nothing in:");
  return [lead, h("blockquote", {}, lines)];
}
