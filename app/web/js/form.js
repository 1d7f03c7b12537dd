// The boxes and pickers that Read and Compare share. A box holds a draft until it is asked.

/** @import {State} from "#viewer/state.js" */
/** @import {Address} from "./address.js" */
/** @import {Row} from "./documents.js" */
/** @import {Page} from "./main.js" */
/** @import {Card} from "./model_ticks.js" */
import { button, fill, h, noticeList, refill, select, statusLine } from "#viewer/dom.js";
import { changed } from "#viewer/state.js";
import {
  DocumentList,
  fieldsOf,
  openText,
  rowsOf,
  takeDrops,
  withAdded,
  withText,
} from "./documents.js";
import { Displaced, draftsAt, keepDraftsAt } from "./drafts.js";
import { ModelMenu } from "./model_menu.js";
import { ModelTicks } from "./model_ticks.js";
import { askingOptions } from "./options.js";

const FIELDS = /** @type {const} */ (["passage", "question", "second_passage", "second_question"]);
/** @typedef {(typeof FIELDS)[number]} Field */

const VARIANT_DROPPED = "The changed passage was dropped with the old passage. Back restores both.";
const ALL_OFF = "Every document is switched off. Tick one to read it.";

/** @type {(state: State, field: Field) => string} */
const textOf = (state, field) => (field === "passage" ? openText(state) : state[field]);

/** @type {(tag: string, label: string, placeholder: string) => HTMLInputElement} */
const textBox = (tag, label, placeholder) =>
  /** @type {HTMLInputElement} */ (
    h(tag, { "aria-label": label, placeholder, type: tag === "input" && "text", dir: "auto" })
  );

export class Form {
  /** @type {Record<Field, HTMLInputElement>} */
  boxes = {
    passage: textBox("textarea", "Passage", "Paste a passage in English."),
    question: textBox("input", "Question", "Ask a question about it."),
    second_passage: textBox("textarea", "Changed passage", "The passage, changed."),
    second_question: textBox("input", "Second question", "A second question, if you like"),
  };
  /** What the state last put in each box. */
  given = Object.fromEntries(FIELDS.map((field) => [field, ""]));
  menu = new ModelMenu((model) => this.commit({ model }));
  ticks = new ModelTicks("Models", (compared) => this.commit({ compared }), false);
  displaced = new Displaced((field, draft) => {
    this.put(field, draft);
    this.keepDrafts();
    this.draw();
  });
  documents = new DocumentList((change, open) => this.alter(change(this.takeRows()), open));
  captions = [0, 1].map(() => h("span.ss-caption", { "aria-hidden": "true" }));
  adding = h("button.ss-text-button", { type: "button" }, "Add a document");
  examples = h("div.ss-row.ss-examples");
  status = h("div.ss-status");
  notice = h("p.ss-caption.ss-advice");

  /**
   * @param {Page} page
   * @param {Address} address
   * @param {() => void} onAsk
   */
  constructor(page, address, onAsk) {
    this.page = page;
    this.address = address;
    const { boxes } = this;
    const ask = () => {
      this.commit({});
      onAsk();
    };
    for (const box of Object.values(boxes)) {
      box.addEventListener("input", () => this.keepDrafts());
      box.addEventListener("keydown", (event) => {
        const isAsking = box.type === "text" || event.shiftKey || event.ctrlKey || event.metaKey;
        if (event.key !== "Enter" || event.isComposing || !isAsking) return;
        event.preventDefault();
        ask();
      });
    }
    const chooser = /** @type {HTMLInputElement} */ (
      h("input", { type: "file", multiple: true, hidden: true })
    );
    chooser.addEventListener("change", () => {
      this.openFiles([...(chooser.files ?? [])]);
      chooser.value = "";
    });
    this.vary = button("Change the passage", () => this.toggleVariant());
    this.variant = h("div.ss-row.ss-box-row", {}, boxes.second_question, this.vary);
    const askButton = h("button.ss-button.ss-primary", { type: "button", onclick: ask }, "Ask");
    const asking = h("div.ss-row.ss-box-row", {}, boxes.question, askButton);
    const title = "PDF, Word, HTML, Markdown or text. You can also drop files on the page.";
    const open = h("button.ss-text-button", { type: "button", title }, "Open files");
    open.addEventListener("click", () => chooser.click());
    this.adding.addEventListener("click", () => {
      this.add([{}]);
      boxes.passage.focus();
    });
    const options = askingOptions(page.store);
    this.element = h(
      "div.ss.ss-form",
      {},
      h(
        "div.ss-passages",
        {},
        this.documents.element,
        this.captions[0],
        boxes.passage,
        this.captions[1],
        boxes.second_passage,
      ),
      h("div.ss-asking", {}, asking, this.variant, this.menu.element, this.ticks.element),
      h(
        "div.ss-sources",
        {},
        this.examples,
        h("div.ss-row", {}, this.displaced.element, this.adding, open, options.toggle),
        chooser,
      ),
      options.element,
      this.notice,
      this.status,
    );

    takeDrops(this.element, (files) => this.openFiles(files));
    page.store.subscribe((state, cause) => {
      if (cause !== "adjustment") fill(this.status);
      // What was typed over other texts has stayed behind with them, in the history.
      if (
        cause === "restoration" &&
        FIELDS.some((each) => textOf(state, each) !== this.given[each])
      ) {
        for (const field of FIELDS) this.give(field, textOf(state, field));
      }
      this.draw();
      if (cause === "step") this.keepDrafts();
    });
    addEventListener("popstate", () => this.recallDrafts());
    this.draw();
    this.recallDrafts();
  }

  get drafted() {
    return FIELDS.filter((field) => this.boxes[field].value !== this.boxes[field].defaultValue);
  }

  keepDrafts(fields = this.drafted) {
    const entries = fields.map((field) => [
      field,
      { over: this.given[field], draft: this.boxes[field].value },
    ]);
    keepDraftsAt(this.address.entry, Object.fromEntries(entries));
  }

  recallDrafts() {
    const saved = draftsAt(this.address.entry);
    for (const field of FIELDS) {
      const { over, draft } = saved[field] ?? {};
      if (over === this.given[field]) this.put(field, draft);
    }
    this.keepDrafts();
    this.draw();
  }

  /**
   * Asks what the boxes hold, together with `changes`. A draft that these replace is left in the
   * history, for Back to return to.
   * @param {Partial<State>} changes
   */
  commit(changes) {
    const { store } = this.page;
    const state = store.get();
    const isComparing = state.tab === "compare";
    const inView = FIELDS.slice(0, isComparing ? undefined : 2);
    const asked = this.drafted.filter((field) => inView.includes(field) && !(field in changes));
    const texts = Object.fromEntries(asked.map((field) => [field, this.boxes[field].value]));
    if (asked.includes("passage") && rowsOf(state).length) {
      Object.assign(texts, fieldsOf(this.takeRows(), state.open_document));
    }
    // Like the first question, the second stays for as long as it is in view.
    const inSight = isComparing && { second_question: state.second_question };
    const isReplacing = this.drafted.some((field) => field in changes);
    this.keepDrafts(this.drafted.filter((field) => !asked.includes(field)));
    for (const field of FIELDS.filter((each) => each in changes)) {
      this.give(field, textOf(changed(state, changes), field));
    }
    fill(this.status);
    store.set({ ...inSight, ...texts, ...changes });
    if (isReplacing && store.get() === state) this.address.step();
    this.draw();
    const isDropped = state.second_passage && !store.get().second_passage;
    if (isComparing && isDropped && !("second_passage" in { ...texts, ...changes })) {
      fill(this.status, statusLine({ note: VARIANT_DROPPED }));
    }
  }

  /** @type {(field: Field, text: string) => void} */
  give(field, text) {
    this.put(field, text);
    this.given[field] = text;
    // As it reads there: boxes rewrite line ends.
    this.boxes[field].defaultValue = this.boxes[field].value;
  }

  /**
   * The only way in which text replaces what was typed, so that none is lost.
   * @type {(field: Field, text: string) => void}
   */
  put(field, text) {
    const box = this.boxes[field];
    const typed = box.value;
    const isKnown = [box.defaultValue, this.boxes.passage.defaultValue, text].includes(typed);
    if (!isKnown && typed.trim()) this.displaced.add(field, typed);
    this.displaced.forget(field, text);
    box.value = text;
  }

  /** The documents, with what has been typed into the open one, which is then no longer a draft. */
  takeRows() {
    const [state, { value }] = [this.page.store.get(), this.boxes.passage];
    const [rows, open] = [rowsOf(state), state.open_document];
    if (!this.drafted.includes("passage")) return rows;
    this.give("passage", value);
    return rows[open] ? rows.with(open, withText(rows[open], value)) : rows;
  }

  /** @type {(rows: Row[], open?: number) => void} */
  alter(rows, open = this.page.store.get().open_document) {
    const state = this.page.store.get();
    const varied = rowsOf(state).findIndex(({ name }) => name === state.second_document);
    const isRenamed =
      rows.length === rowsOf(state).length &&
      rows.every(({ name }) => name !== state.second_document);
    const name = isRenamed && rows[varied] && { second_document: rows[varied].name };
    this.commit({ ...fieldsOf(rows, open), ...name });
  }

  /** Whether the passage box holds something of the visitor's, and not an example. */
  get isOwn() {
    const { value } = this.boxes.passage;
    return value.trim() && !this.page.catalog.examples.some(({ passage }) => passage === value);
  }

  /**
   * A pasted passage stays, as the first document.
   * @param {Partial<Row>[]} added
   */
  add(added) {
    let rows = this.takeRows();
    if (!rows.length && this.isOwn) rows = withAdded(rows, { text: this.boxes.passage.value });
    this.alter(added.reduce(withAdded, rows), rows.length);
  }

  /**
   * One that cannot be read does not keep the others from opening.
   * @param {File[]} files
   */
  async openFiles(files) {
    const [documents, lines] = [/** @type {Partial<Row>[]} */ ([]), /** @type {unknown[]} */ ([])];
    for (const file of files) {
      fill(this.status, statusLine({ note: `Reading ${file.name}…` }));
      try {
        const { document, notices } = await this.page.call("document", {}, { file });
        documents.push(document);
        lines.push(noticeList(notices));
      } catch (error) {
        lines.push(statusLine({ error: /** @type {Error} */ (error).message }));
      }
    }
    if (documents.length) this.add(documents);
    fill(this.status, lines);
  }

  /** @param {string} error */
  complain(error) {
    fill(this.status, statusLine({ error }));
  }

  toggleVariant() {
    const { passage, second_passage: box } = this.boxes;
    if (!box.hidden) return this.commit({ second_passage: "", second_document: "" });
    const state = this.page.store.get();
    const [rows, open] = [rowsOf(state), state.open_document];
    if (rows[open]?.isOn === false) return this.complain(`Switch on ${rows[open].name} first.`);
    this.page.store.set({ second_document: rows[open]?.name ?? "" }, "adjustment");
    box.value = passage.value || " ";
    this.keepDrafts();
    this.draw();
    box.focus();
  }

  draw() {
    const { store, catalog } = this.page;
    const state = store.get();
    for (const field of FIELDS) {
      if (textOf(state, field) !== this.given[field]) this.give(field, textOf(state, field));
    }
    const rows = rowsOf(state);
    this.documents.show(rows, state.open_document);
    this.adding.hidden = !(rows.length || this.isOwn);
    fill(this.captions[0], rows[state.open_document]?.name ?? "Passage");
    fill(this.captions[1], `Changed ${state.second_document || "passage"}`);
    const isComparing = state.tab === "compare";
    const isVaried = isComparing && Boolean(this.boxes.second_passage.value);
    this.variant.hidden = !isComparing;
    for (const each of [this.boxes.second_passage, ...this.captions]) each.hidden = !isVaried;
    fill(this.vary, isVaried ? "Drop the change" : "Change the passage");
    const notice = rows.length && !state.documents.length ? ALL_OFF : catalog.notice;
    fill(this.notice, notice).hidden = !notice;

    this.menu.element.hidden = isComparing;
    this.ticks.element.hidden = !isComparing;
    const [compared, missing] = [state.compared, catalog.missing];
    // One that is ticked must be there to untick, even if it cannot be had.
    const others = missing.filter(({ name }) => !compared.includes(name));
    this.ticks.show([...catalog.models, ...this.strangers(compared)], compared, others);
    // A missing model can be chosen too, as the refusal then shows all of how to get it.
    const isListed = missing.some(({ name }) => name === state.model);
    const cards = [...catalog.models, ...missing, ...this.strangers(isListed ? [] : [state.model])];
    this.menu.show(cards, catalog.leading, state.model);
    const example = catalog.examples.findIndex(({ passage }) => passage === state.passage);
    refill(this.examples, [example, state.question], () => this.exampleChoices(example, state));
  }

  /**
   * Cards for those of a link's models that this server cannot run.
   * @type {(names: string[]) => Card[]}
   */
  strangers(names) {
    const facts = { group: "Not on this server", description: "", f1: null, colour: "grey" };
    return names
      .filter((name) => !this.page.catalog.models.some((model) => model.name === name))
      .map((name) => ({ name, short_name: name, ...facts }));
  }

  /** @type {(current: number, state: State) => unknown[]} */
  exampleChoices(current, { question }) {
    const { examples } = this.page.catalog;
    /** @type {[number, string][]} */
    const options = examples.map(({ title }, index) => [index, title]);
    if (current < 0) options.unshift([-1, "Examples…"]);
    /** @type {(index: number, asked?: string) => void} */
    const open = (index, asked) => {
      const { passage, questions } = examples[index];
      const variant = index === current ? {} : { second_passage: "", second_question: "" };
      this.commit({ ...fieldsOf([], 0), passage, question: asked ?? questions[0], ...variant });
    };
    const questions = (examples[current]?.questions ?? []).map((each) =>
      button(each, () => open(current, each), { "aria-pressed": String(each === question) }),
    );
    return [select("Example", options, current, (index) => open(index)), questions];
  }
}
