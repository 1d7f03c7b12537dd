// The Share tool: what is on screen as a file, or as a link.

/** @import {Context, Tool} from "../types.js" */
import { button, fill, h, save, statusLine } from "../dom.js";
import { shownState } from "../state.js";

const KINDS = ["SVG", "PDF", "PNG", "HTML", "JSON"];
const COPY_STEP = "Copy as a lesson step";
const UNASKED =
  "The boxes hold changes that you have not asked yet. A link or a file holds the text as it was " +
  "last asked, so ask first if you mean to share the changes.";
const TOO_LARGE = "This is too large for a link. Share the HTML file instead.";
// Mail and chat programs cut addresses from about this length.
const SAFE_LINK = 8000;

/** @param {string | null | undefined} address */
function about(address) {
  if (!address) return TOO_LARGE;
  const length = address.length.toLocaleString("en");
  return address.length > SAFE_LINK
    ? `This link has ${length} characters, too large for most mail and chat. Share the HTML file instead.`
    : "The link itself holds what is on show, and no more.";
}

/**
 * A box's default value is what was last asked.
 * @param {Element} host
 */
const hasUnasked = (host) =>
  [...host.querySelectorAll("textarea, input[type=text]")].some((element) => {
    const box = /** @type {HTMLInputElement} */ (element);
    return !box.readOnly && box.offsetParent && box.value !== box.defaultValue;
  });

/**
 * Copies a box's text, and says how that went.
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 */
async function copied(box) {
  box.select();
  // The clipboard API is missing over plain HTTP, as on a classroom network.
  const isCopied = navigator.clipboard
    ? await navigator.clipboard.writeText(box.value).then(
        () => true,
        () => false,
      )
    : document.execCommand("copy");
  return isCopied ? "Copied" : "Press Ctrl+C";
}

/** @type {(context: Context) => Tool} */
export function shareTool({ el, store, call, link }) {
  const [status, unasked] = [h("div"), h("p.ss-notice", { role: "status" }, UNASKED)];
  const warn = () => (unasked.hidden = !hasUnasked(el));
  el.addEventListener("input", warn);
  const box = /** @type {HTMLInputElement} */ (
    h("input.ss-link", { type: "text", readonly: true, "aria-label": "Share link" })
  );
  /** @type {unknown} */
  let linked = null;
  /** @type {string | null} What a link or a step opens: the tool that was open before this one. */
  let tool = null;
  const shared = () => shownState({ ...store.get(), tool });

  /** @param {string} kind */
  async function download(kind) {
    const [stop, bar] = [new AbortController(), h("div")];
    const cancel = button("Stop", () => stop.abort());
    const line = h("div", {}, bar, cancel);
    /** @param {import("../dom.js").Progress} progress */
    const onProgress = (progress) => fill(bar, statusLine({ progress }));
    onProgress({ stage: `Making the ${kind}`, share: 0 });
    for (const earlier of status.querySelectorAll("[role=alert]")) earlier.remove();
    status.append(line);
    try {
      const request = { ...shownState(store.get()), kind: kind.toLowerCase() };
      save(await call?.("export", request, { onProgress, signal: stop.signal }));
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (!stop.signal.aborted) status.append(statusLine({ error: message }) ?? "");
    }
    line.remove();
  }

  const aboutLink = h("p.ss-caption");
  async function showLink() {
    const state = store.get();
    const address = await link?.(shared());
    if (state !== store.get()) return;
    box.value = address ?? "";
    copy.toggleAttribute("disabled", !address);
    fill(aboutLink, about(address));
  }
  const copy = button("Copy link", async () => {
    await showLink();
    fill(copy, await copied(box));
  });
  const step = /** @type {HTMLTextAreaElement} */ (
    h("textarea.ss-step", { readonly: true, hidden: true, rows: 6, "aria-label": "Lesson step" })
  );
  const copyStep = button(COPY_STEP, async () => {
    try {
      step.value = (await call?.("lesson_step", shared()))?.text;
      step.hidden = false;
      fill(copyStep, await copied(step));
    } catch (error) {
      fill(status, statusLine({ error: /** @type {Error} */ (error).message }));
    }
  });
  const downloads = KINDS.map((kind) => button(kind, () => download(kind)));
  const side = h(
    "div",
    {},
    unasked,
    h("div.ss-row", {}, downloads),
    h("p.ss-caption", {}, "Each holds the maps as they are shown. The HTML works offline."),
    status,
    link && [h("div.ss-row", {}, copy, box), aboutLink],
    h("div.ss-row", {}, copyStep),
    step,
  );

  /** @type {NonNullable<Tool["drawAlone"]>} */
  function draw(state, isOpen) {
    if (!isOpen) tool = state.tool;
    else warn();
    if (!isOpen || state === linked) return;
    linked = state;
    fill(copy, "Copy link");
    fill(copyStep, COPY_STEP);
    step.hidden = true;
    showLink();
  }

  return {
    name: "Share",
    order: 60,
    side,
    offered: () => Boolean(call),
    draw: (state, _, isOpen) => draw(state, isOpen),
    drawAlone: call && draw,
    dispose: () => el.removeEventListener("input", warn),
  };
}
