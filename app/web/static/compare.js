// The Compare tab's view. All panes share one stage, so hover, zoom and contrast are linked.

class Pane {
  constructor(stage, onChooseMap) {
    this.header = h("div");
    this.footer = h("p.ss-caption");
    this.question = new Words(stage, "question");
    this.passage = new Words(stage, "passage");
    this.panels = [C2Q, Q2C].map((direction) => new MapPanel(stage, direction, onChooseMap));
    const text = [this.header, this.question.element, this.passage.element, this.footer];
    this.element = h("section.ss-card.ss-pane", {}, text, this.panels.map((panel) => panel.element));
  }

  show({ label, reading, milliseconds, gold }) {
    this.label = label;
    this.reading = unpackReading(reading);
    const [best, ...others] = reading.candidates;
    fill(
      this.header,
      h("div.ss-row", {}, h("h3", {}, label), h("span.ss-badge", {}, `${milliseconds.toFixed(0)} ms`)),
      answerLine(reading),
      goldLine(gold),
      noticeList(reading.notices),
    );
    const rivals = others.map(({ text, probability }) => `“${text}” ${percent(probability)}`);
    fill(this.footer, rivals.length > 0 && `Runners-up: ${rivals.join(", ")}`);
    this.question.show(reading.question);
    this.passage.show(reading.passage, { ...best, guess: reading.abstained }, gold);
    this.passage.scrollToMark();
  }

  map(index) {
    return this.panels[index].chosen(this.reading);
  }

  dispose() {
    [this.question, this.passage, ...this.panels.map((panel) => panel.heatmap)].forEach((part) => part.dispose());
  }
}

class DifferencePane {
  constructor(stage) {
    this.pair = [0, 1];
    this.controls = h("div.ss-row");
    this.halves = [C2Q, Q2C].map((direction) => {
      const [heatmap, caption] = [new Heatmap(stage), h("p.ss-caption")];
      const title = h("h4", {}, `${DIRECTION_TITLES[direction]} difference`);
      return { heatmap, caption, element: h("section.ss-card.ss-difference", {}, title, caption, heatmap.element) };
    });
    this.element = h("div.ss", {}, this.controls, h("div.ss-panes", {}, this.halves.map(({ element }) => element)));
  }

  show(panes) {
    this.element.hidden = panes.length < 2;
    if (panes.length < 2) return;
    if (Math.max(...this.pair) >= panes.length) this.pair = [0, 1];
    const options = panes.map(({ label }, index) => [index, label]);
    const picker = (label, slot) =>
      menu(label, options, this.pair[slot], (index) => {
        this.pair[slot] = index;
        this.show(panes);
      });
    fill(this.controls, h("h3", {}, "Where they differ"), picker("Attention of", 0), picker("minus", 1));
    const [first, second] = this.pair.map((index) => panes[index]);
    this.halves.forEach((half, index) => this.showHalf(half, first, second, index));
  }

  showHalf({ heatmap, caption }, first, second, index) {
    let maps = [first.map(index), second.map(index)];
    const isSameQuestion = first.reading.question.text === second.reading.question.text;
    const isComparable = maps[0].direction === maps[1].direction && (isSameQuestion || index === 1);
    heatmap.element.hidden = !isComparable;
    if (!isComparable) {
      const cause = isSameQuestion ? "One pane shows cosines and the other attention" : "The questions have different words";
      return fill(caption, `${cause}, so these maps cannot be subtracted.`);
    }
    const needsMean = !isSameQuestion || maps[0].pooled !== maps[1].pooled;
    if (needsMean) maps = maps.map((map) => ({ ...map, rows: [meanRow(map.rows)], pooled: true }));
    fill(
      caption,
      `Blue: more weight in ${first.label}. Orange: more in ${second.label}.`,
      needsMean && " Each map is first averaged over the question’s words.",
    );
    heatmap.show(gridOf(first.reading, subtractMaps(...maps)));
  }
}

VIEWS.CompareView = class {
  constructor() {
    this.stage = new Stage();
    this.panes = [];
    this.agreement = h("p.ss-agreement", { "aria-live": "polite" });
    this.overview = new Overview(this.stage);
    this.grid = h("div.ss-panes");
    this.difference = new DifferencePane(this.stage);
    this.sharing = h("div");
    const top = h("section.ss-card", {}, this.agreement, this.overview.element);
    this.element = h("div.ss", {}, top, this.grid, this.difference.element, this.sharing);
  }

  show({ panes, agreement, link }) {
    const { stage } = this;
    for (const pane of this.panes.splice(panes.length)) pane.dispose();
    while (this.panes.length < panes.length) this.panes.push(new Pane(stage, () => this.showMaps()));
    const [{ reading }] = panes;
    stage.reset(reading.passage.words.length, middleOf(reading.candidates[0]));
    fill(this.grid, this.panes.map((pane) => pane.element));
    this.panes.forEach((pane, index) => pane.show(panes[index]));
    fill(this.agreement, agreement);
    fill(this.sharing, shareLine(link));
    this.overview.show(this.panes.map((pane) => pane.reading));
    this.showMaps();
  }

  showMaps() {
    const { panes } = this;
    for (const index of [0, 1]) {
      for (const pane of panes) {
        const map = pane.map(index);
        const alike = panes.map((other) => other.map(index)).filter(({ direction }) => direction === map.direction);
        pane.panels[index].show(pane.reading, map, largest(alike.map(({ top }) => top)));
      }
    }
    this.difference.show(panes);
  }
};
