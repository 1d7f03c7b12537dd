// One reading: the answer in its passage, beside both heatmaps. It needs no server.

const middleOf = (span) => (span.first + span.last) / 2;

class ReadingView {
  constructor() {
    const stage = (this.stage = new Stage());
    this.passage = new Words(stage, "passage");
    this.question = new Words(stage, "question");
    this.overview = new Overview(stage);
    this.panels = [C2Q, Q2C].map((direction) => new MapPanel(stage, direction, () => this.showMaps()));
    this.parts = Object.fromEntries(
      ["summary", "inspection", "candidates", "mapControls"].map((name) => [name, h("div")]),
    );
    this.parts.summary.setAttribute("aria-live", "polite");
    this.drawer = new Drawer();
    this.layers = this.drawer.add("Layers");
    this.shadings = {};
    this.element = h(
      "div.ss",
      {},
      this.drawer.element,
      h(
        "div.ss-reading",
        {},
        h(
          "section.ss-card.ss-text",
          {},
          this.question.element,
          this.parts.summary,
          this.passage.element,
          this.parts.inspection,
          this.parts.candidates,
        ),
        h("section.ss-card", {}, this.parts.mapControls, this.overview.element, this.panels.map((p) => p.element)),
      ),
    );
    stage.on("select", () => this.inspect());
    stage.on("view", () => this.contrast !== stage.contrast && this.inspect());
  }

  // data: {reading, before, gold, original_probability}; the last three are optional.
  show(data) {
    const previous = this.reading;
    this.data = data;
    this.reading = unpackReading(data.reading);
    this.before = data.before && unpackReading(data.before);
    const { passage, question, model } = this.reading;
    const isSameInput =
      previous?.passage.text === passage.text && previous.question.text === question.text && previous.model === model;
    if (!isSameInput) {
      this.stage.reset(passage.words.length, middleOf(this.reading.candidates[0]));
      this.shadings = {};
      this.shading = null;
    }
    this.version = this.before && isSameInput ? this.version : "after";
    fill(this.parts.summary, answerLine(this.reading), this.editSummary(), goldLine(data.gold), noticeList(this.reading.notices));
    fill(this.layers, layerDiagram(this.reading, (map) => this.panels[map.direction === Q2C ? 1 : 0].choose(map.name)));
    this.question.show(question);
    this.markCandidate(0);
    this.showMaps();
    return isSameInput;
  }

  editSummary() {
    if (!this.reading.edits.length) return null;
    if (!this.before) return h("p.ss-notice", {}, `Edited attention: ${this.reading.edits.join("; ")}.`);
    const [old] = this.before.candidates;
    const now = this.data.original_probability;
    return h(
      "p.ss-notice.ss-before",
      {},
      `Before the edits: ${this.before.abstained ? "no answer, best guess " : ""}“${old.text}” at ${percent(old.probability)}. `,
      now == null ? "That span is now out of the running." : `That span now has ${percent(now)}.`,
    );
  }

  markCandidate(index) {
    const { reading, stage } = this;
    const span = reading.candidates[index];
    this.passage.show(reading.passage, { ...span, guess: reading.abstained || index > 0 }, this.data.gold);
    this.passage.scrollToMark();
    const onChoose = (chosen) => {
      this.markCandidate(chosen);
      stage.moveTo(middleOf(reading.candidates[chosen]));
    };
    fill(this.parts.candidates, h("h4", {}, `Candidates from ${reading.model}`), candidateList(reading, index, onChoose));
    this.inspect();
  }

  get shown() {
    return this.version === "before" ? this.before : this.reading;
  }

  showMaps() {
    const versions = [["before", "Before edits"], ["after", "After"], ["change", "Change"]];
    const onChoose = (version) => {
      this.version = version;
      this.showMaps();
    };
    fill(
      this.parts.mapControls,
      this.before && switcher("Version of the maps", versions, this.version, onChoose),
      this.extraMapControls?.(),
    ).className = "ss-row";
    this.overview.show([this.shown]);
    for (const panel of this.panels) {
      const [after, before] = [this.reading, this.before ?? this.reading].map((each) => panel.chosen(each));
      if (this.version === "change") panel.show(this.reading, subtractMaps(after, before));
      else panel.show(this.shown, panel.chosen(this.shown), Math.max(after.top, before.top));
    }
    this.inspect();
  }

  // Shades the texts by what the selected word looks at, or else by the chosen measure.
  inspect() {
    const { shown, stage } = this;
    if (!shown) return;
    this.contrast = stage.contrast;
    const shadings = {
      "start probability": { passage: shown.start },
      "end probability": { passage: shown.end },
      ...this.shadings,
    };
    const look = stage.selected && this.lookFrom(stage.selected);
    const shading = look ?? shadings[this.shading] ?? {};
    this.passage.shade(shading.passage);
    this.question.shade(shading.question);
    const options = [[null, "nothing"], ...Object.keys(shadings).map((name) => [name, name])];
    const onChoose = (name) => {
      this.shading = name;
      stage.select(null);
    };
    const hasUnknown = shown.passage.unknown.length + shown.question.unknown.length > 0;
    fill(
      this.parts.inspection,
      h("p.ss-look", { "aria-live": "polite" }, look?.sentence ?? "Click any word to see what it looks at."),
      h(
        "div.ss-row",
        {},
        menu("Shade by", options, look ? null : this.shading, onChoose),
        hasUnknown && h("span.ss-muted.ss-unknown", {}, "unknown word"),
      ),
    );
  }

  lookFrom({ passage, question, map: clicked }) {
    const { shown, panels } = this;
    const fromPassage = question === null || (passage !== null && !clicked.startsWith(Q2C));
    const chosen = panels[fromPassage ? 0 : 1].chosen(shown);
    // A map of one row cannot tell the question's words apart.
    const byWord = shown.maps.find((map) => map.direction === Q2C && !map.pooled) ?? panels[0].chosen(shown);
    const map = chosen.pooled ? byWord : chosen;
    const values = fromPassage ? map.rows.map((row) => row[passage]) : map.rows[question];
    const [looker, words] = fromPassage
      ? [shown.passage.words[passage], shown.question.words]
      : [shown.question.words[question], shown.passage.words];
    const top = [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, 3);
    const list = top.map((position) => `“${words[position]}” ${values[position].toFixed(2)}`).join(", ");
    const looks = map.direction === (fromPassage ? C2Q : Q2C) ? "looks most at" : "is closest to";
    return {
      [fromPassage ? "question" : "passage"]: values,
      sentence: `“${looker}” ${looks} ${list} (${map.title.toLowerCase()}${map.used_by_model ? "" : ", derived"}).`,
    };
  }
}

// A row of tools, of which at most one is open.
class Drawer {
  constructor() {
    this.tools = new Map();
    this.bar = h("div.ss-row.ss-tools");
    this.element = h("div.ss-drawer", {}, this.bar);
  }

  add(name) {
    const panel = h("section.ss-card.ss-tool", { "aria-label": name });
    this.tools = new Map([[name, panel], ...this.tools]);
    this.element.append(panel);
    this.open(null);
    return panel;
  }

  open(name) {
    for (const [other, panel] of this.tools) panel.hidden = other !== name;
    const toggles = [...this.tools.keys()].map((other) =>
      button(other, () => this.open(other === name ? null : other), { "aria-expanded": String(other === name) }),
    );
    fill(this.bar, h("span.ss-muted", {}, "Go deeper"), toggles);
  }
}
