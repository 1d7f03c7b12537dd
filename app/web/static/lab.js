// The Read tab's view: a reading, and the tools that need the server.

VIEWS.LabView = class extends ReadingView {
  constructor(trigger) {
    super();
    this.send = (event, changes) => trigger(event, { ...this.data.inquiry, ...changes });
    this.exporting = this.drawer.add("Export and share");
    this.verifying = new VerifyTool(this, (request) => this.send("verify", request));
    this.editing = new EditTool(this, (request) => this.send("revise", request));
  }

  show(data) {
    // A gold answer from the Dataset tab outlasts edits and changes of model.
    const asked = ({ inquiry }) => JSON.stringify([inquiry.passage, inquiry.question]);
    if (this.data && asked(this.data) === asked(data)) data.gold ??= this.data.gold;
    const isSameInput = super.show(data);
    if (!isSameInput) this.verifying.clear();
    fill(this.exporting, exportPanel(data.link, (kind) => this.send("export", { kind })));
  }

  settle({ ticket }) {
    this.editing.settle(this.data?.inquiry.edits ?? [], ticket);
  }

  extraMapControls() {
    const { head_grid: grid, inquiry } = this.data;
    return grid?.map((count, index) => {
      const [name, label] = index ? ["head", "Head"] : ["layer", "Layer"];
      const options = [[null, "mean of all"], ...Array.from({ length: count }, (_, i) => [i + 1, String(i + 1)])];
      return menu(label, options, inquiry[name], (choice) => {
        inquiry[name] = choice;
        this.send("revise");
      });
    });
  }
};
