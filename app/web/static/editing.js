// The Edit tool. The list of edits lives here; the server runs the network with all of them.

const BOOST_FACTORS = [2, 10, 100];

class EditTool {
  constructor(view, onChange) {
    Object.assign(this, { view, onChange, factor: 10, edits: [], ticket: 0 });
    this.element = view.drawer.add("Edit");
    view.stage.on("select", () => this.draw());
  }

  // Clicks that come before the server has answered build on each other.
  change(edits) {
    this.edits = edits;
    this.onChange({ edits, ticket: ++this.ticket });
  }

  // Falls back to what the server last accepted, unless later edits are still on their way.
  settle(edits, ticket) {
    if (ticket == null || ticket === this.ticket) this.edits = edits;
    this.draw();
  }

  add(edit) {
    this.change([...this.edits, edit]);
  }

  whyLocked(target) {
    const maps = this.view.reading.maps.filter((map) => map.name === target || map.direction === target);
    const named = maps.find((map) => map.name === target);
    return (named ?? maps.find((map) => !map.locked_because) ?? maps[0]).locked_because;
  }

  // A word is edited where it is looked at: a question word in context-to-question, and the reverse.
  selectedPlace() {
    const { reading, stage } = this.view;
    if (!stage.selected) return null;
    const { passage, question, map } = stage.selected;
    const [inPassage, inQuestion] = [reading.passage.words[passage], reading.question.words[question]];
    if (question === null) return { label: `“${inPassage}”, as the question sees it`, target: Q2C, word: passage };
    if (passage === null) return { label: `“${inQuestion}”, as the passage sees it`, target: C2Q, word: question };
    return map.startsWith(Q2C)
      ? { label: `The cell “${inQuestion}” → “${inPassage}”`, target: map, word: passage, row: question }
      : { label: `The cell “${inPassage}” → “${inQuestion}”`, target: map, word: question, row: passage };
  }

  line(label, target, controls) {
    const locked = this.whyLocked(target);
    const action = locked ? h("span.ss-muted", {}, `Cannot be edited. ${locked}`) : controls;
    return h("div.ss-row", {}, h("span.ss-subject", {}, label), action);
  }

  selectionLine() {
    if (!this.selectedPlace()) return h("p.ss-muted", {}, "Click a word or a heatmap cell to block or boost it.");
    const { label, ...place } = this.selectedPlace();
    const factors = BOOST_FACTORS.map((factor) => [factor, `×${factor}`]);
    return this.line(label, place.target, [
      button("Block", () => this.add({ kind: "block", ...place })),
      button("Boost", () => this.add({ kind: "boost", ...place, factor: this.factor })),
      menu("by", factors, this.factor, (factor) => (this.factor = factor)),
    ]);
  }

  directionLine(target) {
    const title = DIRECTION_TITLES[target];
    const named = (verb) => ({ "aria-label": `${verb} ${title.toLowerCase()}` });
    return this.line(`All of ${title.toLowerCase()}`, target, [
      button("Flatten", () => this.add({ kind: "flatten", target }), named("Flatten")),
      button("Shuffle", () => this.add({ kind: "shuffle", target, seed: this.edits.length }), named("Shuffle")),
    ]);
  }

  draw() {
    const { reading } = this.view;
    if (!reading) return;
    const disabled = !reading.edits.length;
    fill(
      this.element,
      h(
        "div.ss-halves",
        {},
        h("div", {}, h("h4", {}, "Change the attention, and the network runs again"), this.selectionLine(), [C2Q, Q2C].map((target) => this.directionLine(target))),
        h(
          "div",
          {},
          h(
            "div.ss-row",
            {},
            h("h4", {}, "Edits"),
            button("Undo", () => this.change(this.edits.slice(0, -1)), { disabled }),
            button("Reset", () => this.change([]), { disabled }),
          ),
          disabled ? h("p.ss-muted", {}, "None yet.") : h("ol.ss-edits", {}, reading.edits.map((text) => h("li", {}, text))),
        ),
      ),
    );
  }
}
