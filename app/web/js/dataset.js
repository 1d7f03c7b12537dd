// The Dataset tab. What it shows follows from `state.dataset`, and from the file opened here.

import { button, fill, h, menu, refill, save, statusLine, switcher } from "#viewer/dom.js";
import { Job } from "#viewer/job.js";
import { ReportView } from "#viewer/report_view.js";
import { kept } from "./address.js";
import { columnCard, UNNAMED } from "./dataset_columns.js";
import { invitation, offerToRun, problemList } from "./dataset_notes.js";
import { ExampleTable } from "./dataset_table.js";
import { ModelTicks } from "./model_ticks.js";

/** @import {Column, DatasetChoice as Choice, ExamplePage, FileLayout, ListedExample, Naming, Overview} from "#viewer/generated/messages.js" */
/** @import {Report} from "#viewer/report_view.js" */
/** @import {Page} from "./main.js" */

/** @type {[Choice["source"], string][]} */
const SOURCES = [
  ["dev", "SQuAD dev"],
  ["examples", "Bundled examples"],
  ["file", "Your file"],
];
const UNFILTERED = { bar: null, search: "", right: "", wrong: "", page: 0, row: null };
// The alphas that make a model's colour paler under an edit and under the check.
const [EDITED, CHECKED] = ["59", "a6"];
const RESPONSES_COLOUR = "#7a5230";
const keptFile = kept("dataset-file");

/**
 * All that is known of one set of questions. It is dropped whole when another is chosen.
 * @param {string} name
 */
const blankStudy = (name) => ({
  name,
  overview: /** @type {Overview | null} */ (null),
  page: /** @type {ExamplePage | null} */ (null),
  /** @type {Map<string, boolean>} Whether a column may run. On dev, which is slow, it must ask. */
  allowed: new Map(),
  /** The label of the column that runs. They go one by one, so a new tick loses no work. */
  running: "",
});

/** @type {(el: HTMLElement, page: Page) => void} */
export function mount(el, { store, call, catalog }) {
  /** @type {FileLayout | null} It survives a reload, as the server has its bytes. */
  let file = keptFile.read();
  /** @type {File | undefined} */
  let bytes;
  /** The name of a file that the server no longer has. */
  let forgotten = "";
  let study = blankStudy("");
  /** Counts the times that the server has had something new, so that it is asked again. */
  let revision = 0;
  /** @type {Parameters<typeof statusLine>[0]} Why the last slow work ended early. */
  let ending = {};
  let shouldRefocus = true;

  const context = { call, redraw: draw };
  const jobs = {
    open: new Job(context, "dataset_open"),
    fetch: new Job(context, "dataset_fetch", () => revision++),
    run: new Job(context, "dataset_run", () => {
      study.running = "";
      revision++;
    }),
    overview: new Job(context, "dataset_overview", (overview) => {
      study.overview = overview;
      // A restart, or an hour's pause, makes the server forget a file that we may still have.
      if (!overview && file && bytes) openFile(file.naming, bytes);
      else if (!overview) keep(null, file?.name);
    }),
    page: new Job(context, "dataset_page", (page) => {
      study.page = page;
    }),
  };
  const slowJobs = [jobs.open, jobs.fetch, jobs.run];

  const ticks = new ModelTicks("Models", (models) => choose({ models }));
  const report = new ReportView(choose, (bar) => {
    choose({ bar, page: 0, row: null });
    table.reveal();
  });
  const table = new ExampleTable({ choose, open: openRow, download, fetchDev });
  const chooser = /** @type {HTMLInputElement} */ (h("input", { type: "file", hidden: true }));
  chooser.addEventListener("change", () => {
    if (chooser.files?.[0]) openFile(UNNAMED, chooser.files[0]);
    chooser.value = "";
  });
  const another = button("Open a file", () => chooser.click());
  const cancel = button("Cancel", () => {
    stop({ note: "Cancelled." });
    draw();
  });
  const [sources, edit, status] = [h("div"), h("div"), h("div.ss-row")];
  const [columns, notes] = [h("div.ss-status"), h("div.ss-status")];
  const onchange = () => choose({ check: checkBox.checked, page: 0, row: null });
  const checkBox = /** @type {HTMLInputElement} */ (h("input", { type: "checkbox", onchange }));
  const checking = h("label.ss-field", {}, checkBox, "Check the answers");
  const controls = h("div.ss-row", {}, sources, another, chooser, ticks.element, checking, edit);
  const progress = h("div.ss-row.ss-progress", {}, status, cancel);
  el.append(
    h("div.ss.ss-dataset", {}, controls, progress, columns, notes, report.element, table.element),
  );

  let { tab } = store.get();
  store.subscribe((state, cause) => {
    shouldRefocus ||= tab !== "dataset" && state.tab === "dataset" && cause === "restoration";
    tab = state.tab;
    if (tab === "dataset") draw();
  });
  draw();

  /** @param {Partial<Choice>} changes */
  function choose(changes) {
    store.set({ dataset: { ...store.get().dataset, ...changes } });
  }

  /** A link may come from another server, with other models. */
  function current() {
    const choice = store.get().dataset;
    const wanted = choice.models ?? catalog.first_choices;
    const models = catalog.models.map(({ name }) => name).filter((name) => wanted.includes(name));
    return { choice: { ...choice, models }, key: (choice.source === "file" && file?.key) || "" };
  }

  /** @param {Column} column */
  function mayRun({ label }) {
    return study.allowed.get(label) ?? store.get().dataset.source !== "dev";
  }

  /** Asks for whatever the choice needs. */
  function follow() {
    const { choice, key } = current();
    const { source, models, edit, check, bar, search, right, wrong, page } = choice;
    if (study.name !== source + key) {
      [study, ending] = [blankStudy(source + key), {}];
      for (const job of [jobs.run, jobs.page]) job.want(null);
    }
    const failed = slowJobs.find(({ status }) => status.error);
    if (failed) stop(failed.status);
    const isReadable = source !== "file" || (file && !file.cause);
    // A failure may mean that the server has lost something.
    const news = [revision, jobs.page.status.error];
    const asked = { choice: /** @type {Choice} */ ({ source, models, edit, check }), key, news };
    jobs.overview.want(isReadable ? asked : null);
    const overview = jobs.overview.result;
    if (!overview) return;

    const filtered = { ...asked.choice, bar, search, right, wrong, page };
    const listed = { choice: filtered, key, ready: [overview.columns, overview.has_text] };
    jobs.page.want(overview.report && listed);
    const runnable = overview.has_text
      ? overview.pending.filter(mayRun).map(({ label }) => label)
      : [];
    if (runnable.includes(study.running)) return;
    study.running = runnable[0] ?? "";
    jobs.run.restart(study.running ? { ...asked, label: study.running } : null);
  }

  /** @param {typeof ending} why */
  function stop(why) {
    for (const job of slowJobs) job.want(null);
    for (const { label } of study.overview?.pending ?? []) study.allowed.set(label, false);
    [ending, study.running] = [why, ""];
    revision++;
  }

  /** @param {Column[]} waiting */
  function run(waiting) {
    for (const { label } of waiting) study.allowed.set(label, true);
    ending = {};
    if (study.overview?.has_text) draw();
    else fetchDev();
  }

  function fetchDev() {
    ending = {};
    jobs.fetch.restart({});
    draw();
  }

  /**
   * @param {Naming} naming
   * @param {File} [picked] Without it, the server reads its copy of the open file again.
   */
  function openFile(naming, picked) {
    jobs.open.onResult = (layout) => {
      const isSame = picked && picked === bytes && naming === file?.naming;
      bytes = picked ?? bytes;
      keep(layout);
      if (!isSame) choose({ ...UNFILTERED, source: "file" });
    };
    ending = {};
    jobs.open.restart({ naming, key: file?.key }, picked);
    draw();
  }

  /** @param {FileLayout | null} layout */
  function keep(layout, lost = "") {
    [file, forgotten] = [layout, lost];
    keptFile.write(layout);
  }

  /** @param {string} [label] Whose predictions; by default, the rows that match. */
  function download(label) {
    const line = h("div");
    const redraw = () => void fill(line, statusLine(job.status));
    const end = () => {
      job.want(null);
      row.remove();
    };
    const job = new Job({ call, redraw }, "dataset_save", (made) => {
      save(made);
      end();
    });
    const row = table.status.appendChild(
      h("div.ss-row", {}, line, button("Cancel the download", end)),
    );
    job.want({ ...current(), label });
    redraw();
  }

  /** @type {(row: ListedExample, tab: "read" | "compare", columns: Column[]) => void} */
  function openRow({ row, passage, documents, example, expected }, tab, columns) {
    const compared = [...new Set(columns.map(({ model }) => model))].filter(Boolean);
    const [{ model, edits }] = columns;
    const read = model && { model, edits };
    choose({ row });
    // The row's answer is the one in its cell, even if this text was being edited a moment ago.
    const fresh = { edits: [], trial_edits: 0, challenge: null, answer: null, switched_off: [] };
    const asked = { tab, passage, documents, question: example.question, expected };
    store.set({ ...fresh, ...asked, ...(tab === "compare" ? { compared } : read) });
  }

  function draw() {
    follow();
    const { choice } = current();
    const { source, models } = choice;
    const { overview, page } = study;
    const shownFile = source === "file" ? file : null;
    refill(sources, source, () =>
      switcher("Questions", SOURCES, source, (source) => choose({ ...UNFILTERED, source })),
    );
    another.hidden = !shownFile;
    ticks.show(catalog.models, models, catalog.missing);
    [checking.hidden, checkBox.checked] = [!overview?.can_check, choice.check];
    const edits = [...new Set(["", ...(overview?.edits ?? []), choice.edit])];
    refill(edit, [edits, choice.edit], () => {
      const options = edits.map((name) => /** @type {const} */ ([name, name || "none"]));
      return (
        edits[1] &&
        menu("Edit", options, choice.edit, (edit) => choose({ edit, page: 0, row: null }))
      );
    });
    const busy = slowJobs.find(({ status }) => status.progress || status.note);
    const { error, note } = { ...jobs.page.status, ...jobs.overview.status };
    const said = busy?.status ?? (error || note ? { error, note } : ending);
    refill(status, said, () => statusLine(said));
    cancel.hidden = !busy;
    refill(columns, [shownFile?.key], () => shownFile && columnCard(shownFile, openFile));

    const waiting = overview?.pending.filter((column) => !mayRun(column)) ?? [];
    const isInviting = source === "file" && !file && !busy;
    const isEmpty = !models.length && !overview?.columns.length && !overview?.pending.length;
    const facts = [study.name, isInviting, isEmpty, waiting, overview?.has_text];
    refill(notes, [facts, overview?.problem_count], () => [
      isInviting && invitation(() => chooser.click(), forgotten),
      isEmpty && h("p.ss-notice", {}, "Tick at least one model."),
      waiting.length > 0 &&
        offerToRun(waiting, source === "dev", Boolean(overview?.has_text), () => run(waiting)),
      source === "examples" && h("p.ss-caption", {}, "The expected answers are model-labelled."),
      overview && problemList(overview),
    ]);
    report.element.hidden = !overview?.report;
    table.element.hidden = !overview?.report || !page;
    if (!overview?.report) return;

    const colours = overview.columns.map(({ label, model, edits, is_checked }) => {
      const colour = catalog.models.find(({ name }) => name === model)?.colour;
      const alpha = edits.length ? EDITED : is_checked ? CHECKED : "";
      return [label, model ? colour + alpha : RESPONSES_COLOUR];
    });
    const baseline = choice.baseline || (choice.edit || choice.check ? models[0] : "");
    const shown = /** @type {Report} */ ({
      ...overview.report,
      colours: Object.fromEntries(colours),
    });
    report.show(shown, { ...choice, baseline });
    if (!page) return;
    table.show(page, choice);
    const { row } = choice;
    if (shouldRefocus && row !== null) requestAnimationFrame(() => table.focusRow(row));
    shouldRefocus = false;
  }
}
