// Above the heatmaps: what each one is, its colour scale, and the choices among them.

/** @import {State, Store} from "../state.js" */
/** @import {AttentionMap, Context, Heatmap, View} from "../types.js" */
import { button, exactPercent, fill, h, isDark, menu, refill, select, switcher } from "../dom.js";
import { PLACES } from "../generated/constants.js";
import { colourScale } from "../plotting.js";
import { mean } from "../readings.js";
import { key } from "./panel.js";
import { heatmapsOnShow, onShow } from "./picture.js";

/** @type {[State["version"], string][]} */
const VERSIONS = [
  ["before", "Before"],
  ["after", "After"],
  ["change", "Change"],
];

/** @type {[boolean, string][]} */
const SCALES = [
  [false, "Shared"],
  [true, "Each its own"],
];

/** @type {(store: Store, model: string, map: AttentionMap) => void} */
export function chooseMap(store, model, map) {
  const { maps } = store.get();
  const [upper, lower] = maps[model] ?? [null, null];
  store.set({
    maps: { ...maps, [model]: map.place === "below" ? [upper, map.name] : [map.name, lower] },
  });
}

/** @type {(store: Store, model: string, layer: number | null, head: number | null) => void} */
export function chooseHead(store, model, layer, head) {
  const { heads, head_sets } = store.get();
  const { [model]: _, ...others } = head_sets;
  store.set({ heads: { ...heads, [model]: [layer, head] }, head_sets: others });
}

/** @type {(place: string, kind: string) => unknown[]} */
const heading = (place, kind) => [
  h("span.ss-arrow", { title: `${place} the words` }, place === "above" ? "▲" : "▼"),
  kind,
];

/** @type {(heatmap: Heatmap, contrast: number) => HTMLElement} */
function colourBar(heatmap, contrast) {
  const stops = colourScale(heatmap, contrast).map(
    ([place, colour]) => `${colour} ${100 * place}%`,
  );
  const [low, high] = heatmap.scale.map((end) =>
    end.toLocaleString("en", { maximumSignificantDigits: 2 }).replace("-", "−"),
  );
  const bar = h("span", { style: `background: linear-gradient(to right, ${stops.join(", ")})` });
  return h("span.ss-scale", {}, low, bar, high);
}

/**
 * Heatmaps of one kind on one scale share an entry.
 * @param {Heatmap[]} heatmaps
 */
function byScale(heatmaps) {
  /** @type {Map<string, Heatmap[]>} */
  const groups = new Map();
  for (const heatmap of heatmaps) {
    const key = `${heatmap.kind} ${heatmap.palette} ${heatmap.scale}`;
    groups.set(key, [...(groups.get(key) ?? []), heatmap]);
  }
  return [...groups.values()];
}

export class Legend {
  choices = h("div.ss-row");
  look = h("p.ss-look", { "aria-live": "polite" });
  entries = h("div.ss-entries");
  numbers = h("div.ss-row");

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    const oninput = () => context.store.set({ contrast: this.contrast.valueAsNumber });
    this.contrast = /** @type {HTMLInputElement} */ (
      h("input", { type: "range", min: 1, max: 5, step: 0.5, oninput })
    );
    const title = "Brings out small weights";
    const contrast = h("label.ss-field", { title }, "Contrast", this.contrast);
    this.element = h("div.ss-legend", {}, this.choices, this.entries);
    const explain = h("button.ss-text-button", { "aria-expanded": "false" }, "About these maps");
    explain.addEventListener("click", () => {
      explain.ariaExpanded = String(this.element.classList.toggle("ss-explaining"));
    });
    /** It goes under the maps. */
    this.foot = h("div.ss-map-bar", {}, this.look, explain, this.numbers, contrast);
  }

  /** @type {(state: State, view: View) => void} */
  show(state, view) {
    const heatmaps = heatmapsOnShow(state, view);
    const notes = onShow(state, view, view.picture.notes);
    const { version, pair, heads, contrast, own_scales } = state;
    this.contrast.valueAsNumber = contrast;
    this.showNumbers(state, view, heatmaps);
    const panes = view.panes.map(({ name, before, can }) => [name, Boolean(before), can?.heads]);
    const models = view.panes.map(({ reading }) => reading.model);
    refill(
      this.choices,
      [version, pair, heads, own_scales, panes, models, view.is_comparison],
      () => [
        view.panes[0].before &&
          switcher("Version of the maps", VERSIONS, version, (chosen) =>
            this.context.store.set({ version: chosen }),
          ),
        view.is_comparison && view.panes.length > 1 && this.comparisonChoices(state, view),
        this.context.call && this.headMenus(state, view),
      ],
    );
    const facts = heatmaps.map(({ title, remark, scale, when, source, colour }) => [
      colour,
      title,
      remark,
      scale,
      when,
      source?.map.description,
    ]);
    // From the top down, as the panels lie: a writer's passage comes before its question.
    const first = heatmaps.filter(({ along }) => along === heatmaps[0].along);
    const places = new Set([
      ...PLACES.filter((each) => first.some(({ place }) => place === each)),
      ...PLACES,
    ]);
    refill(this.entries, [facts, notes, contrast, isDark()], () =>
      [...places].map((place) => {
        const groups = byScale(heatmaps.filter((heatmap) => heatmap.place === place));
        const absent = notes.filter((note) => note.place === place);
        return [
          groups.map((group, index) => this.entry(group, groups[index - 1]?.[0], view, contrast)),
          absent.map(({ kind, reason }) =>
            h(
              "div.ss-entry.ss-absent",
              {},
              h("h4", {}, heading(place, kind)),
              h("p.ss-caption", {}, reason),
            ),
          ),
        ];
      }),
    );
  }

  /** @type {(state: State, view: View, heatmaps: Heatmap[]) => void} */
  showNumbers({ scores, version }, { is_comparison, picture }, heatmaps) {
    const { call, store } = this.context;
    const hasScores = version !== "change" && heatmaps.some((each) => each.source?.map.has_scores);
    const isOffered = hasScores && !is_comparison && (call || picture.options.numbers);
    const toggle = () => store.set({ scores: !scores });
    const title = "The softmax turns scores into weights";
    const label = scores ? "Show weights" : "Show scores";
    refill(this.numbers, [scores, Boolean(isOffered)], () =>
      isOffered ? h("button.ss-text-button", { title, onclick: toggle }, label) : null,
    );
  }

  /** @param {string | undefined} sentence */
  say(sentence) {
    const hint = "Point at a cell for its value. Click a word to see what it looks at.";
    if (this.look.textContent !== (sentence ?? hint)) fill(this.look, sentence ?? hint);
    this.look.title = sentence ?? "";
    this.look.classList.toggle("ss-muted", !sentence);
  }

  /** @type {(group: Heatmap[], previous: Heatmap | undefined, view: View, contrast: number) => Node} */
  entry(group, previous, view, contrast) {
    const [heatmap] = group;
    const { place, kind, title, how_to_read, remark } = heatmap;
    const models = [...new Set(group.flatMap(({ source }) => source?.reading.model ?? []))];
    const owned = models.map((model) =>
      group.filter((each) => each.source?.reading.model === model),
    );
    // Compared models need the room for their names.
    const isBrief = view.is_comparison && models.length > 0;
    const about = owned.flatMap(([{ source, how_to_read }]) =>
      source ? `${isBrief ? `${how_to_read} ` : ""}${aboutMap(source.map)}` : [],
    );
    return h(
      view.panes.length > 1 ? "div.ss-entry.ss-several" : "div.ss-entry",
      { "data-place": place, "data-palette": heatmap.palette, role: "group", "aria-label": title },
      h("h4", {}, kind !== previous?.kind && heading(place, kind)),
      h(
        "div.ss-row",
        {},
        heatmap.subtracted && h("span.ss-pane-name", {}, heatmap.label),
        !isBrief && how_to_read !== previous?.how_to_read && h("span.ss-caption", {}, how_to_read),
        owned.map((heatmaps) => this.owner(heatmaps, view)),
      ),
      colourBar(heatmap, contrast),
      remark && h("p.ss-remark", {}, remark),
      heatmap.strips?.length ? h("p.ss-caption.ss-about", {}, ABOUT_STRIPS) : null,
      [...new Set(about)].map((text) => h("p.ss-caption.ss-about", {}, text)),
    );
  }

  /**
   * One model's part of an entry: its name, its choice of map, and what to know of that map.
   * @type {(heatmaps: Heatmap[], view: View) => Node}
   */
  owner(heatmaps, view) {
    const [{ source }] = heatmaps;
    const names = heatmaps.map((each) => [
      each.label && h("span.ss-pane-name", {}, key(each), each.label),
      each.source?.map.share &&
        shareBadge(each.source.map, mean(each.source.map.share), !this.context.call),
    ]);
    return h(
      "span.ss-row",
      {},
      names,
      source && this.mapMenu(source, view.is_comparison),
      source &&
        !source.map.used_by_model &&
        h("span.ss-badge.ss-derived", { title: source.map.description }, "not used by the model"),
      source?.map.caveat && h("span.ss-badge.ss-derived", {}, source.map.caveat),
    );
  }

  /** @type {(source: NonNullable<Heatmap["source"]>, namesPane: boolean) => Node | null} */
  mapMenu({ pane, reading, map }, namesPane) {
    const choices = reading.maps.filter((each) => each.place === map.place);
    if (choices.length < 2) return null;
    const isMixed = choices.some(({ direction }) => direction !== map.direction);
    const options = choices.map(
      (each) => /** @type {const} */ ([each.name, each.title, isMixed ? each.kind : ""]),
    );
    const label = `${map.place === "below" ? "Lower" : "Upper"} map${namesPane ? ` of ${pane.label}` : ""}`;
    const chooser = select(label, options, map.name, (name) => {
      const chosen = choices.find((each) => each.name === name) ?? map;
      chooseMap(this.context.store, reading.model, chosen);
    });
    const lead = !namesPane && `${choices.length} maps:`;
    return h("span.ss-field", { title: map.description }, lead, chooser);
  }

  /** @type {(state: State, view: View) => unknown[]} */
  headMenus(state, view) {
    const { store } = this.context;
    const owners = view.panes.filter(
      ({ name, reading }, index) => !index || name === reading.model,
    );
    return owners.map(({ label: owner, reading: { model }, can }) => {
      const grid = can?.heads;
      if (!grid) return null;
      const chosen = state.heads[model] ?? [null, null];
      const menus = grid.map((count, index) => {
        const numbers = Array.from({ length: count }, (_, each) => each + 1);
        const options = [null, ...numbers].map(
          (number) => /** @type {const} */ ([number, `${number ?? "mean"}`]),
        );
        const what = index ? "Head" : "Layer";
        const label = view.is_comparison ? `${what} of ${owner}` : what;
        const numbered = select(label, options, chosen[index], (number) =>
          chooseHead(store, model, index ? chosen[0] : number, index ? number : chosen[1]),
        );
        return h("label.ss-field", {}, what, numbered);
      });
      if (!view.is_comparison) return menus;
      const inRead = button("Heads", () => store.set({ tab: "read", model, tool: "Heads" }), {
        "aria-label": `Heads of ${owner}`,
        title: "See and cut each of its heads, in Read",
      });
      return h("span.ss-row.ss-head-choice", {}, h("span.ss-pane-name", {}, owner), menus, inRead);
    });
  }

  /** @type {(state: State, view: View) => unknown[]} */
  comparisonChoices({ pair, own_scales }, view) {
    const { store, call } = this.context;
    const options = view.panes.map(({ name, label }) => /** @type {const} */ ([name, label]));
    /** @param {string} name */
    const others = (name) => options.filter(([other]) => other !== name);
    /** @param {string} first */
    const begin = (first) => {
      const second = pair && pair[1] !== first ? pair[1] : others(first)[0][0];
      store.set({ pair: first ? [first, second] : null });
    };
    const scales = switcher("Colour scale", SCALES, own_scales, (chosen) =>
      store.set({ own_scales: chosen }),
    );
    return [
      h("span.ss-field", {}, "Colour scale", scales),
      call && menu("Difference", [["", "none"], ...options], pair?.[0] ?? "", begin),
      call &&
        pair &&
        menu("minus", others(pair[0]), pair[1], (second) => store.set({ pair: [pair[0], second] })),
    ];
  }
}

const ABOUT_STRIPS =
  "A strip is a model’s question-to-context map (a writer’s answer-to-context), averaged over " +
  "its rows and moved onto the same words. It sums to 1; of a transformer’s attention, it " +
  "is the part that goes to the passage, scaled up. Click its name for the model’s maps.";

/** @param {AttentionMap} map */
const aboutShare = ({ looker, looked_at }) =>
  `The share is how much of its attention a word of the ${looker} gives the ${looked_at}, on ` +
  "average. The map is that part, scaled up to sum to 1.";

/** @param {AttentionMap} map */
function aboutMap(map) {
  const sum = map.direction === "similarity" ? "" : "Each look’s weights sum to 1.";
  const use = map.used_by_model
    ? "The model computes this map on its way to the answer."
    : "We work this map out for display, so editing it could change nothing.";
  return [`${map.title}:`, map.description, map.share ? aboutShare(map) : sum, use].join(" ");
}

/** @type {(map: AttentionMap, share: number, namesHead: boolean) => HTMLElement} */
function shareBadge(map, share, namesHead) {
  const [{ layer, head }, title] = [map, aboutShare(map)];
  const where = namesHead ? [layer && `layer ${layer}`, head && `head ${head}`] : [];
  const parts = [...where, `${exactPercent(share)} share`].filter(Boolean);
  return h("span.ss-badge.ss-share", { title }, parts.join(", "));
}
