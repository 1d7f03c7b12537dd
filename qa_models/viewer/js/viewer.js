// The viewer: one state, drawn. The page, an exported file and a notebook each call `render`.

/** @import * as Sent from "./generated/messages.js" */
/** @import {State} from "./state.js" */
/** @import {Context, Panel, View} from "./types.js" */
import { Checking } from "./check.js";
import { OwnAnswers } from "./document_answers.js";
import { button, h, isDark, refill, statusLine, whenRestyled } from "./dom.js";
import { Legend } from "./heatmap/legend.js";
import { lookFrom } from "./heatmap/look.js";
import { Overview } from "./heatmap/overview.js";
import { PanelList } from "./heatmap/panel.js";
import {
  isLone,
  isOpened,
  isWindowed,
  panelsOf,
  shownReading,
  toggleMaps,
} from "./heatmap/picture.js";
import { Job } from "./job.js";
import * as outputs from "./outputs/index.js";
import { Pointer } from "./pointer.js";
import { unpackView } from "./readings.js";
import { SquareCard } from "./square/card.js";
import { inquiry } from "./state.js";
import { Texts } from "./texts.js";
import * as tools from "./tools/index.js";

/**
 * With `call` or `recording` the viewer asks for its own views; without, it is given them.
 * `bare` leaves out the tools and the candidates.
 * @typedef {Omit<Context, "pointer" | "redraw" | "isSettled"> & {bare?: boolean}} Host
 */

class Viewer {
  /** @type {View | null} */
  view = null;
  /** @type {Panel[]} */
  panels = [];
  /** @type {unknown[]} */
  drawnFrom = [];
  /** @type {State | null} The state that `view` was asked for. */
  asked = null;
  /** The text is read alone, so there is no view but only its whole attention. */
  isAlone = false;
  /** @type {Element | null} What had the focus when the body became inert. */
  focused = null;
  status = h("div.ss-status");
  busy = h("div.ss-busy");
  toolbar = h("div.ss-toolbar");

  /** @param {Host} host */
  constructor({ bare, ...host }) {
    const { el, store } = host;
    const pointer = new Pointer();
    const isSettled = () => !this.job.status.progress && !this.job.status.note;
    /** @type {Context} */
    const context = { ...host, pointer, redraw: () => this.draw(), isSettled };
    this.context = context;
    this.job = new Job(context, "view", (view) => this.accept(view));
    this.checking = new Checking(context, (checked) => this.takeChecks(checked));
    this.texts = new Texts(context, this.checking, (...how) => this.panelList.goToCentre(...how));
    this.ownAnswers = new OwnAnswers(context);
    this.legend = new Legend(context);
    this.overview = new Overview((centre) => store.set({ centre }));
    this.panelList = new PanelList(pointer, {
      isOpen: (model) => Boolean(this.view && isOpened(store.get(), this.view, model)),
      toggle: (model) => this.view && toggleMaps(store, this.view, model),
    });
    this.square = new SquareCard(context);
    this.outputs = Object.values(outputs).map((output) => output(context));
    this.tools = (bare ? [] : Object.values(tools))
      .map((tool) => tool(context))
      .sort((first, second) => first.order - second.order);
    for (const { name, side } of this.tools) {
      side.classList.add("ss-tool");
      side.setAttribute("aria-label", name);
    }

    const { holders, headline, summary, notices, shadeMenu, candidates } = this.texts;
    const side = [
      [holders.question, headline, holders.answer, summary, this.ownAnswers.element],
      this.outputs.map((output) => output.side),
      [this.toolbar, this.tools.map((tool) => tool.side)],
      [notices, holders.passage],
    ];
    const head = h("div.ss-maps-head", {}, this.legend.element, this.overview.element);
    const maps = [head, this.panelList.element, this.legend.foot];
    const extras = [...this.tools, ...this.outputs].map(({ main }) => main);
    this.body = h(
      "div.ss-body",
      { hidden: true },
      this.tools.map(({ wide }) => wide),
      h("section.ss-card.ss-side", {}, side, !bare && [shadeMenu, candidates]),
      h("div.ss-main", {}, this.square.element, extras, h("section.ss-card.ss-maps", {}, maps)),
    );
    this.element = h("div.ss.ss-viewer", {}, this.status, this.busy, this.body);
    el.append(this.element);

    this.stops = [
      store.subscribe(() => this.follow()),
      pointer.subscribe((kind) => kind === "selected" && this.draw()),
      whenRestyled(this.element, () => this.draw()),
    ];
    this.follow();
  }

  follow() {
    const { store, call, recording } = this.context;
    const state = store.get();
    if (state.tab !== "read" && state.tab !== "compare") return;
    if (call || recording) this.job.want(inquiry(state));
    const { pointer } = this.context;
    const outdated = this.outdated(state);
    if (pointer.selected?.spots.some(({ text }) => outdated.includes(text.side))) {
      pointer.set("selected", null);
    }
    this.draw();
  }

  /**
   * What has been changed since the view on show was asked for.
   * @type {(state: State) => string[]}
   */
  outdated(state) {
    const fields = /** @type {const} */ (["passage", "question", "model"]);
    return fields.filter((field) => this.asked && this.asked[field] !== state[field]);
  }

  /** @param {Sent.View} packed */
  accept(packed) {
    const { store } = this.context;
    this.asked = store.get();
    this.take(packed);
    if (!packed.refusal) return;
    this.job.settle(inquiry({ ...store.get(), edits: packed.edits }));
    store.set({ edits: packed.edits }, "adjustment");
  }

  /** @param {Sent.View} packed */
  take(packed) {
    const { pointer } = this.context;
    const model = this.view?.panes[0].reading.model;
    this.isAlone = !packed.panes.length;
    if (this.isAlone) {
      [this.view, pointer.hovered, pointer.selected] = [null, null, null];
      return;
    }
    this.view = unpackView(packed, this.view);
    const { texts } = this.view;
    const { selected } = pointer;
    const isKept =
      selected?.spots.every(({ text }) => texts.includes(text)) &&
      (!selected.cell || model === this.view.panes[0].reading.model);
    pointer.hovered = null;
    if (!isKept) pointer.selected = null;
  }

  /** @param {Sent.Checked} checked */
  takeChecks({ view, checks }) {
    if (view) this.take(view);
    for (const [at, pane] of this.view?.panes.entries() ?? []) pane.check = checks[at];
  }

  /**
   * For a host with no `call`.
   * @param {Sent.View} packed
   */
  show(packed) {
    this.take(packed);
    this.draw();
  }

  /** Asks again after a refusal, as the model may have arrived since. */
  retry() {
    if (!this.job.status.error) return;
    this.job.want(null);
    this.follow();
  }

  /** Brings the answer, or the mistake, into view. */
  reveal() {
    const { top } = this.element.getBoundingClientRect();
    if (top > innerHeight / 3 && this.element.clientWidth < 760) {
      this.element.scrollIntoView({ behavior: "smooth" });
    }
  }

  draw() {
    const { view, job, context } = this;
    const state = context.store.get();
    this.checking.follow(
      job.result?.awaits_check && this.asked
        ? inquiry({ ...this.asked, edits: job.result.edits })
        : null,
    );
    const { error, note, progress } = job.status;
    const mistake = error ?? job.result?.refusal ?? undefined;
    refill(this.status, [mistake, note], () => statusLine({ error: mistake, note }));
    this.busy.hidden = !progress;
    refill(this.busy, [progress], () => statusLine({ progress }));
    this.element.setAttribute("aria-busy", String(Boolean(progress || note)));
    // Results that belong to other text would read as the answer to this.
    if (error) [this.view, this.isAlone] = [null, false];
    this.body.hidden = !this.view && !this.isAlone;
    this.body.classList.toggle("ss-alone", this.isAlone);
    // A click on the old words would be applied, by position, to the new ones.
    this.setInert(this.outdated(state).length > 0);
    this.square.draw(state, this.view, this.isAlone);
    if (!this.body.hidden) this.drawTools(state, view);
    if (!view || error) return;
    this.drawMaps(state, view);
    this.texts.show(state, view, this.panels);
    this.ownAnswers.show(state, view, Boolean(this.checking.status.waiting));

    const [pane] = view.panes;
    const reading = shownReading(state, pane);
    for (const output of this.outputs) output.draw(state, isLone(view) ? reading : undefined);
    const { selected } = context.pointer;
    const cell = selected?.cell;
    const clicked = (cell?.heatmap.source ?? cell?.heatmap.strips?.[cell.row])?.pane.name;
    const owners = view.panes.filter(({ name }) => !clicked || name === clicked);
    const looks = owners.flatMap((owner) => {
      const look = selected && lookFrom(state, view, shownReading(state, owner), selected);
      return look ? [{ ...look, owner }] : [];
    });
    const look = looks.at(view.is_comparison ? 0 : -1) ?? null;
    const whose = view.panes.length > 1 && look ? `${look.owner.label}: ` : "";
    this.legend.say(look ? whose + look.sentence : undefined);
    const boundaries = reading.start && {
      "start chance": { passage: reading.start },
      "end chance": { passage: reading.end },
    };
    const measures = isLone(view) ? [boundaries, ...this.tools.map((tool) => tool.shadings)] : [];
    this.texts.shade(look, Object.assign({}, ...measures), state.contrast);
  }

  /**
   * An inert body loses the keyboard's place, so that is given back once it is drawn again.
   * @param {boolean} isInert
   */
  setInert(isInert) {
    const { body, toolbar, focused } = this;
    if (isInert && body.contains(document.activeElement)) this.focused = document.activeElement;
    body.inert = isInert;
    if (isInert || !focused) return;
    this.focused = null;
    queueMicrotask(() => {
      const tool = toolbar.querySelector("[aria-expanded=true]") ?? toolbar.firstChild;
      const heir = focused.matches("button, select") && focused.checkVisibility() ? focused : tool;
      if (document.activeElement === document.body && heir instanceof HTMLElement) {
        heir.focus({ preventScroll: true });
      }
    });
  }

  /** @type {(state: State, view: View | null) => void} */
  drawTools(state, view) {
    const { store } = this.context;
    const offered = this.tools.filter((tool) => (view ? tool.offered(view) : tool.drawAlone));
    const open = offered.find(({ name }) => name === state.tool);
    const names = offered.map(({ name }) => name);
    refill(this.toolbar, [names, open?.name], () =>
      names.map((name) => {
        const isOpen = name === open?.name;
        const toggle = () => store.set({ tool: isOpen ? null : name });
        return button(name, toggle, { "aria-expanded": String(isOpen) });
      }),
    );
    for (const tool of this.tools) {
      tool.side.hidden = tool !== open;
      if (view) tool.draw(state, view, tool === open);
      else tool.drawAlone?.(state, tool === open);
    }
  }

  /** @type {(state: State, view: View) => void} */
  drawMaps(state, view) {
    const { maps, version, pair, contrast, centre, round, answer, heads } = state;
    const choices = [maps, version, pair, contrast, centre, round, answer, heads, isDark()];
    const facts = [view, JSON.stringify([choices, state.scores, state.opened, state.own_scales])];
    if (facts.every((fact, index) => fact === this.drawnFrom[index])) return;
    this.drawnFrom = facts;
    this.panels = panelsOf(state, view);
    this.legend.show(state, view);
    const long = this.panels.find(isWindowed);
    const readings = view.panes.map((pane) => shownReading(state, pane));
    this.overview.show(
      long,
      readings.filter(({ texts }) => texts.passage === long?.text),
    );
    this.panelList.show(this.panels, contrast);
  }

  dispose() {
    for (const stop of this.stops) stop();
    this.job.want(null);
    this.checking.follow(null);
    this.ownAnswers.dispose();
    const { texts, overview, panelList, outputs, tools, square } = this;
    for (const part of [texts, overview, panelList, square, ...outputs, ...tools]) part.dispose?.();
    this.element.remove();
  }
}

/** @param {Host} host */
export default function render(host) {
  return new Viewer(host);
}
