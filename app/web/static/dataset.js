// The Dataset tab's view. The server filters the table and sends one page of it at a time.

const TYPING_PAUSE_MS = 200;

class ExampleTable {
  constructor(trigger) {
    Object.assign(this, { filter: {}, tab: "read" });
    this.send = (event, request) => trigger(event, { ...request, listing: this.listing });
    let pause;
    const oninput = () => {
      clearTimeout(pause);
      pause = setTimeout(() => this.refine({ search: this.search.value }), TYPING_PAUSE_MS);
    };
    this.search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search the examples", oninput });
    [this.title, this.filters, this.body, this.footer] = [h("h3"), h("div.ss-row"), h("div"), h("div.ss-row")];
    const controls = h("div.ss-row", {}, this.search, this.filters);
    this.element = h("section.ss-card.ss-examples-table", {}, this.title, controls, this.body, this.footer);
    channels.set("dataset-page", (page) => (page.error ? toast(page.error) : this.showPage(page)));
  }

  show({ listing, models, page }) {
    Object.assign(this, { listing, models, filter: {} });
    this.search.value = "";
    this.showPage(page);
  }

  refine(changes) {
    this.filter = { ...this.filter, page: 0, ...changes };
    this.send("browse", this.filter);
  }

  showPage({ number, pages, matches, rows }) {
    const { filter, models } = this;
    const anyModel = [["", "any"], ...models.map((model) => [model, model])];
    const bar = [filter.model, filter.trait?.replace("_", " ")].filter(Boolean).join(" ");
    fill(this.title, `${this.listing}: ${matches.toLocaleString("en")} listed`);
    fill(
      this.filters,
      menu("Right in", anyModel, filter.right ?? "", (right) => this.refine({ right })),
      menu("Wrong in", anyModel, filter.wrong ?? "", (wrong) => this.refine({ wrong })),
      menu("A row opens in", [["read", "Read"], ["compare", "Compare"]], this.tab, (tab) => (this.tab = tab)),
      filter.trait &&
        button(`${bar}: ${filter.group} ✕`, () => this.refine({ trait: "", group: "", model: "" }), { "aria-pressed": "true" }),
    );
    fill(
      this.body,
      matches ? table(["Question", "Expected answer", ...models], rows.map((row) => this.row(row))) : h("p.ss-muted", {}, "No example matches."),
    );
    fill(
      this.footer,
      button("Previous", () => this.refine({ page: number - 1 }), { disabled: number === 0 }),
      h("span.ss-muted", {}, `Page ${number + 1} of ${pages}`),
      button("Next", () => this.refine({ page: number + 1 }), { disabled: number + 1 === pages }),
      h("span.ss-spacer"),
      button("These rows as CSV", () => this.send("save", this.filter)),
      models.map((model) => button(`${model} predictions`, () => this.send("save", { predictions: model }))),
    );
  }

  row({ row, question, gold, models }) {
    const open = (event) => {
      const model = this.models[event.target.closest("td")?.cellIndex - 2];
      this.send("open_row", { row, model, tab: this.tab });
      scrollTo({ top: 0 });
    };
    const none = (text) => h("span.ss-muted", {}, text);
    const answers = Object.values(models).map(({ answer, probability, kind }) => [
      kind && h(kind === "right" ? "span.ss-right" : "span.ss-wrong", {}, kind === "right" ? "✓ " : "✗ "),
      answer || none("no answer"),
      " ",
      none([probability != null && percent(probability), kind !== "right" && kind].filter(Boolean).join(", ")),
    ]);
    const golds = gold ? gold.join(" | ") || none("unanswerable") : none("not given");
    return tableRow([question, golds, ...answers], {
      tabindex: 0,
      onclick: open,
      onkeydown: (event) => event.key === "Enter" && open(event),
    });
  }
}

VIEWS.DatasetView = class {
  constructor(trigger) {
    this.status = h("div.ss-status");
    this.notes = h("div.ss-status");
    this.table = new ExampleTable(trigger);
    this.report = new ReportView((bar) => {
      this.table.refine({ model: "", ...bar });
      this.table.element.scrollIntoView({ behavior: "smooth" });
    });
    this.element = h("div.ss", {}, this.status, this.notes, this.report.element, this.table.element);
    channels.set("dataset-status", (status) => fill(this.status, statusLine(status)));
  }

  show(data) {
    const { notices, problems, problem_count: count } = data;
    fill(
      this.notes,
      noticeList(notices),
      count > 0 &&
        h(
          "details.ss-notice.ss-problems",
          { open: true },
          h("summary", {}, `Rows that could not be used in full: ${count.toLocaleString("en")}`),
          h("ul", {}, problems.map((problem) => h("li", {}, problem))),
        ),
    );
    this.report.show(data.report);
    this.table.show(data);
  }
};
