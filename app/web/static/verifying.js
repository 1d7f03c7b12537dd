// The Verify tool: attention beside occlusion and integrated gradients, and a verdict on each map.

class VerifyTool {
  constructor(view, request) {
    Object.assign(this, { view, request, ticket: 0 });
    this.status = h("div");
    this.intro = h("p.ss-muted");
    this.start = button("Test this attention", () => this.run());
    this.sides = ["question", "passage"].map((side) => {
      const stage = side === "passage" ? view.stage : new Stage();
      const [heatmap, text] = [new Heatmap(stage, false), h("div.ss-verdict")];
      const overview = side === "passage" && h("p.ss-caption", {}, "This strip moves with the heatmaps below.");
      return { side, stage, heatmap, text, element: h("div", {}, text, heatmap.element, overview) };
    });
    this.results = h("div.ss-halves.ss-verdicts", {}, this.sides.map(({ element }) => element));
    fill(view.drawer.add("Verify"), h("div.ss-row", {}, this.start, this.intro), this.status, this.results);
    channels.set("verdict", (data) => data.ticket === this.ticket && this.receive(data));
  }

  clear() {
    this.ticket += 1;
    this.results.hidden = true;
    this.start.disabled = false;
    fill(this.status);
    fill(this.intro, "Are the most attended words the ones that the answer depends on?");
  }

  run() {
    const { view } = this;
    const maps = view.panels.map((panel) => {
      const { name, direction } = panel.chosen(view.reading);
      return [panel.direction, direction === panel.direction ? name : panel.direction];
    });
    this.start.disabled = true;
    fill(this.status, statusLine({ progress: { stage: "Waiting to start", share: 0 } }));
    this.request({ ...Object.fromEntries(maps), ticket: ++this.ticket });
  }

  receive(data) {
    fill(this.status, statusLine(data), noticeList(data.notices ?? []));
    this.start.disabled = Boolean(data.progress);
    if (!data.verdicts) return;
    const { view } = this;
    const reading = view.before ?? view.reading;
    fill(
      this.intro,
      `How much each word supports “${data.span}” in the unedited model. Each row is scaled to its own largest ` +
        "value, and orange words count against the answer. The answer’s own words are never deleted.",
    );
    this.results.hidden = false;
    view.shadings = {};
    for (const [method, sides] of Object.entries(data.scores)) {
      view.shadings[method] = { passage: floats(sides.passage), question: floats(sides.question) };
    }
    data.verdicts.forEach((verdict, index) => this.showSide(this.sides[index], reading, verdict));
    view.inspect();
  }

  showSide({ side, stage, heatmap, text }, reading, verdict) {
    const map = reading.maps.find(({ name }) => name === verdict.map);
    const mean = (row) => row.reduce((sum, value) => sum + value, 0) / row.length;
    const attention = side === "passage" ? meanRow(map.rows) : Float32Array.from(map.rows, mean);
    const measures = [attention, ...Object.values(this.view.shadings).map((scores) => scores[side])];
    const names = ["attention", "occlusion", "gradients"];
    const { words } = reading[side];
    const [headline, ...evidence] = verdict.sentences;
    fill(
      text,
      h(
        "div.ss-row",
        {},
        h("h4", {}, `${DIRECTION_TITLES[map.direction]}: ${map.title.toLowerCase()}`),
        usageBadge(map),
        h("span.ss-badge", { "data-verdict": verdict.label }, verdict.label),
      ),
      h("p", {}, h("strong", {}, headline), " ", evidence.join(" ")),
    );
    if (side === "question") {
      stage.reset(words.length, 0);
      stage.zoom = words.length;
    }
    heatmap.show({
      rows: measures.map((values) => {
        const top = largest(values) || 1;
        return values.map((value) => value / top);
      }),
      columnLabels: words,
      rowLabels: names,
      columnTitle: side === "passage" ? "Passage" : "Question",
      rowTitle: "Measure",
      scaleTitle: "relative",
      top: 1,
      diverging: true,
      answer: side === "passage" && reading.candidates[0],
      describe: (row, column) => {
        const value = measures[row][column];
        return `“${words[column]}”, ${names[row]}: ${Number.isNaN(value) ? "not measured" : value.toFixed(3)}`;
      },
    });
  }
}
