// The scores and charts of a dataset, for the Dataset tab and for `evaluate --report` alike.

function table(headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  return h("div.ss-table", {}, h("table", {}, head, h("tbody", {}, rows)));
}

const tableRow = (cells, attributes = {}) => h("tr", attributes, cells.map((cell) => h("td", {}, cell)));

function intervalCell({ mean, low, high }, signed = false) {
  const text = (value) => `${signed && value > 0 ? "+" : ""}${value.toFixed(1)}`.replace("-", "−");
  return [h("strong", {}, text(mean)), " ", h("span.ss-muted", {}, `${text(low)} to ${text(high)}`)];
}

class ReportView {
  // `onPickBar` gets {trait, group, model}.
  constructor(onPickBar) {
    this.metric = "f1";
    this.scores = h("div.ss-scores");
    this.controls = h("div.ss-row");
    this.hint = onPickBar && h("span.ss-muted", {}, "Click a bar to list its examples.");
    const onPick = ({ data, customdata }) => data.meta && onPickBar?.({ ...data.meta, group: customdata });
    this.grids = [new ChartGrid(onPick), new ChartGrid(onPick)];
    this.grids[1].element.style.setProperty("--chart-width", "300px");
    this.element = h("div.ss", {}, this.scores, this.controls, this.grids.map((grid) => grid.element));
  }

  show(report) {
    const { summary, charts } = report;
    const models = Object.entries(summary.models);
    const scores = models.map(([model, { exact_match, f1, calibration }]) =>
      tableRow([model, intervalCell(exact_match), intervalCell(f1), calibration?.expected_error.toFixed(3) ?? "–"]),
    );
    const differences = summary.differences.map(({ first, second, exact_match, f1 }) =>
      tableRow([`${first} − ${second}`, intervalCell(exact_match, true), intervalCell(f1, true)]),
    );
    const counted = `${summary.questions.toLocaleString("en")} questions`;
    const unscored = summary.questions - summary.scored;
    fill(
      this.scores,
      h(
        "section.ss-card",
        {},
        h("h3", {}, `${summary.name}: ${counted}`),
        models.length > 0 && table(["Model", "EM", "F1", "Calibration error"], scores),
        h(
          "p.ss-caption",
          {},
          models.length > 0 && "Ranges are 95% bootstrap intervals. ",
          unscored > 0 && `${unscored.toLocaleString("en")} have no gold answer, so they are predicted and not scored.`,
        ),
      ),
      differences.length > 0 &&
        h(
          "section.ss-card",
          {},
          h("h3", {}, "Paired differences"),
          table(["Models", "EM", "F1"], differences),
          h("p.ss-caption", {}, "If a range holds 0, the difference could be the luck of these questions."),
        ),
    );
    const onChoose = (metric) => {
      this.metric = metric;
      this.show(report);
    };
    const metrics = [["f1", "F1"], ["exact_match", "EM"]];
    fill(this.controls, models.length > 0 && switcher("Score to chart", metrics, this.metric, onChoose), this.hint);
    const shown = charts.filter(({ metric }) => !metric || metric === this.metric);
    this.grids[0].show(shown.filter(({ small }) => !small));
    this.grids[1].show(shown.filter(({ small }) => small));
  }
}
