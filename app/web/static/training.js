// The Training tab's views: curves, and a player for the snapshots that a run recorded.

const FRAME_MS = 800;
const count = (number) => number.toLocaleString("en");
// A line breaks before an option, never at the hyphens inside one.
const commandLine = (line) => h("code", {}, line.split(/ (?=--)/).map((part) => [h("span", {}, part), " "]));

VIEWS.CurvesView = class {
  constructor() {
    this.charts = new ChartGrid();
    this.charts.element.style.setProperty("--chart-width", "340px");
    this.runs = h("section.ss-card");
    this.element = h("div.ss", {}, this.charts.element, this.runs);
  }

  show({ charts, stages }) {
    this.charts.show(charts);
    const rows = Object.entries(stages).flatMap(([run, itsStages]) =>
      itsStages.flatMap(({ command, resumed_with, minutes, steps, hardware, finished, validation }, index) => [
        tableRow([
          h("strong", {}, itsStages.length > 1 ? `${run}, stage ${index + 1}` : run),
          `${count(steps)} steps, ${minutes.toFixed(1)} min, ${hardware.device}`,
          finished ? validation.f1.toFixed(1) : h("span.ss-badge.ss-warning", {}, "unfinished"),
        ]),
        h("tr", {}, h("td.ss-commands", { colspan: 3 }, [command, ...resumed_with].map(commandLine))),
      ]),
    );
    fill(
      this.runs,
      table(["Run", "Cost", "Held-out F1"], rows),
      h(
        "p.ss-caption",
        {},
        "Curves are measured on fixed samples of a few hundred questions. Validation has one gold answer " +
          "for each question and dev has several, so dev scores are higher.",
      ),
    );
  }
};

VIEWS.PlaybackView = class {
  constructor() {
    Object.assign(this, { stage: new Stage(), example: 0 });
    this.slider = h("input.ss-timeline", { type: "range", min: 0, "aria-label": "Point in training" });
    this.slider.addEventListener("input", () => this.play(false));
    this.playButton = button("Play", () => this.play(!this.timer));
    [this.picker, this.place, this.answer] = [h("div"), h("span.ss-place"), h("div")];
    this.words = ["question", "passage"].map((side) => new Words(this.stage, side));
    this.panels = [C2Q, Q2C].map((direction) => new MapPanel(this.stage, direction));
    const controls = h("div.ss-row", {}, this.playButton, this.slider, this.place);
    const text = [this.words[0].element, this.answer, this.words[1].element];
    this.element = h(
      "div.ss-reading",
      {},
      h("section.ss-card", {}, controls, this.picker, text),
      h("section.ss-card", {}, this.panels.map((panel) => panel.element)),
    );
  }

  show({ run, frames }) {
    const wasAtEnd = run !== this.run || this.slider.value === this.slider.max;
    Object.assign(this, { run, frames });
    this.slider.max = frames.length - 1;
    if (wasAtEnd) this.slider.value = this.slider.max;
    this.draw();
  }

  play(playing) {
    clearInterval(this.timer);
    if (playing && this.slider.value === this.slider.max) this.slider.value = 0;
    const advance = () => {
      this.slider.stepUp();
      this.play(this.slider.value !== this.slider.max);
    };
    this.timer = playing && setInterval(advance, FRAME_MS);
    fill(this.playButton, playing ? "Pause" : "Play");
    this.draw();
  }

  draw() {
    const { step, questions_seen, preset, examples } = this.frames[this.slider.value];
    const reading = unpackReading(examples[this.example]);
    const questions = examples.map(({ question }, index) => [index, question.text]);
    const onChoose = (example) => {
      this.example = example;
      this.draw();
    };
    fill(this.picker, menu("Example", questions, this.example, onChoose));
    fill(this.place, step ? `Step ${count(step)}: ${count(questions_seen)} questions seen (${preset})` : "Step 0: untrained weights");
    fill(this.answer, answerLine(reading));
    this.stage.reset(reading.passage.words.length, middleOf(reading.candidates[0]));
    this.words[0].show(reading.question);
    this.words[1].show(reading.passage, reading.candidates[0]);
    // One colour scale for all frames, so that attention is seen to sharpen.
    this.panels.forEach((panel, index) => panel.show(reading, reading.maps[index], 1));
  }
};
