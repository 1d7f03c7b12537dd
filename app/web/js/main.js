// The page: one store, the tabs, and the viewer that Read and Compare share.

/** @import {State, Store} from "#viewer/state.js" */
/** @import {Call} from "#viewer/types.js" */
import { fill, h, refill, statusLine } from "#viewer/dom.js";
import { createStore } from "#viewer/state.js";
import render from "#viewer/viewer.js";
import { Address, earlierState, kept, linkOf, SHARE_LINK } from "./address.js";
import { connect } from "./call.js";
import { mount as dataset } from "./dataset.js";
import { downloads } from "./downloads.js";
import { Form } from "./form.js";
import { lessonsOf } from "./lessons.js";
import { mount as training } from "./training.js";

/**
 * @typedef {object} Catalog
 * @property {import("./model_ticks.js").Card[]} models
 * @property {import("./model_ticks.js").Card[]} missing Models that cannot be used here yet.
 * @property {{title: string, passage: string, questions: string[]}[]} examples
 * @property {import("#viewer/generated/messages.js").Lesson[]} lessons
 * @property {string} opening
 * @property {string[]} leading Those that the menu shows before “More models”.
 * @property {string[]} first_choices
 * @property {string[]} runs
 * @property {string[]} extras The host's own models.
 * @property {string | null} notice
 * @property {boolean} loading Whether a model may yet join.
 * @property {string} device
 *
 * @typedef {{store: Store, call: Call, catalog: Catalog}} Page
 */

/**
 * The tabs that have a script of their own, each mounted when it is first shown.
 * @type {Partial<Record<State["tab"], (el: HTMLElement, page: Page) => void>>}
 */
const TABS = { dataset, training };
const LOOK_AGAIN_MS = 3000;

/** @type {(el: HTMLElement, component: number) => Promise<void>} */
export default async function start(el, component) {
  const call = connect(component);
  const earlier = earlierState();
  const link = !earlier && SHARE_LINK.test(location.hash) ? location.hash : null;
  let opened;
  try {
    opened = await call("open", { link });
  } catch (error) {
    fill(el, h("div.ss", {}, statusLine({ error: /** @type {Error} */ (error).message })));
    return void setTimeout(() => start(el, component), LOOK_AGAIN_MS);
  }
  /** @type {Page} */
  const page = { store: createStore(earlier ?? opened.state), call, catalog: opened.catalog };
  const { store, catalog } = page;

  // It listens first, so that it notes the scroll position before the tabs reset it.
  const address = new Address(store, !earlier && (!link || opened.mistake), async (fragment) => {
    const reply = await call("open", { link: fragment }).catch(({ message }) => ({
      mistake: message,
    }));
    if (reply.mistake) form.complain(reply.mistake);
    else store.restore(reply.state);
  });
  const form = new Form(page, address, () => viewer.reveal());
  const bench = h("div.ss-bench", { role: "tabpanel" }, form.element);
  const [{ toggle, guide }, tabs] = [lessonsOf(store, catalog.lessons), h("div", {}, bench)];
  fill(el, masthead(page, toggle), h("div.ss-guided", {}, guide, tabs));
  const viewer = render({ el: bench, store, call, link: linkOf, kept });
  if (opened.mistake) form.complain(opened.mistake);
  const onArrival = () => {
    form.draw();
    viewer.retry();
  };
  form.element.after(downloads(page, onArrival));
  showTabs(page, tabs, bench);

  while (catalog.loading) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
    Object.assign(catalog, (await call("open", {}).catch(() => null))?.catalog);
    form.draw();
    if (!catalog.loading) viewer.retry();
  }
}

/** @type {(page: Page, lessons: HTMLElement) => HTMLElement} */
function masthead({ store, catalog }, lessons) {
  const names = ["Read", "Compare", "Dataset", ...(catalog.runs.length ? ["Training"] : [])];
  const ids = /** @type {State["tab"][]} */ (names.map((name) => name.toLowerCase()));
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowLeft: ids.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (ids.indexOf(store.get().tab) + step) % ids.length;
    store.set({ tab: ids[next] });
    /** @type {HTMLElement} */ (tabs.children[next]).focus();
  };
  const tabs = h("div.ss-tabs", { role: "tablist", onkeydown });
  function draw() {
    const current = store.get().tab;
    refill(tabs, current, () =>
      ids.map((tab, index) => {
        const place = { "aria-selected": String(tab === current), tabindex: tab !== current && -1 };
        const onclick = () => store.set({ tab });
        return h("button", { type: "button", role: "tab", onclick, ...place }, names[index]);
      }),
    );
  }
  store.subscribe(draw);
  draw();
  const motto = "See how a model finds its answer, and test whether its attention tells the truth.";
  return h(
    "header.ss.ss-masthead",
    {},
    h("h1", {}, "SpanScope"),
    tabs,
    lessons,
    h("p", {}, motto),
    h("span", {}, `Running on ${catalog.device}`),
  );
}

/** @type {(page: Page, el: HTMLElement, bench: HTMLElement) => void} */
function showTabs(page, el, bench) {
  /** @type {Map<string, HTMLElement>} */
  const panels = new Map([
    ["read", bench],
    ["compare", bench],
  ]);
  let shown = "";
  /** @type {Parameters<Store["subscribe"]>[0]} */
  function show({ tab }, cause) {
    if (tab === shown) return;
    shown = tab;
    const isNew = !panels.has(tab);
    const panel = panels.get(tab) ?? el.appendChild(h("div", { role: "tabpanel", id: tab }));
    panels.set(tab, panel);
    const hadFocus = [...panels.values()].find((each) => each.contains(document.activeElement));
    for (const each of panels.values()) each.hidden = each !== panel;
    // The keyboard's place would be lost with the panel that held it.
    const current = /** @type {HTMLElement} */ (
      document.querySelector(".ss-tabs [aria-selected=true]")
    );
    if (hadFocus?.hidden) current.focus({ preventScroll: true });
    if (cause === "step") scrollTo(0, 0);
    if (isNew) TABS[tab]?.(panel, page);
  }
  page.store.subscribe(show);
  show(page.store.get(), "restoration");
}
