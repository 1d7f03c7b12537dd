// The Training tab. What it shows follows from `state.training`, and from the runs' folders.

import { ChartGrid } from "#viewer/charts.js";
import { h, menu, noticeList, refill, statusLine, switcher } from "#viewer/dom.js";
import { Job } from "#viewer/job.js";
import { counted, tableRow, wideTable } from "#viewer/tables.js";
import { ModelTicks } from "./model_ticks.js";
import { trainingCharts } from "./training_charts.js";
import { Replay } from "./training_replay.js";

/** @import {Replay as Recording, Run, TrainingChoice as Choice} from "#viewer/generated/messages.js" */
/** @import {Page} from "./main.js" */

const LOOK_AGAIN_MS = 3000;
const FEW_QUESTIONS = 30;
/** @type {[boolean, string][]} */
const AXES = [
  [true, "Logarithmic"],
  [false, "Linear"],
];
/** @type {[boolean, string][]} */
const HISTORIES = [
  [false, "Your stage"],
  [true, "All stages"],
];
const CAPTION =
  "Solid lines are samples of held-out questions, dotted ones of training questions. " +
  "An upright line marks a change of data or architecture, where a curve breaks. Drag to zoom.";

/** @param {Run[]} runs */
function cautions(runs) {
  return runs.flatMap(({ name, stages }) => {
    const { data, warning, calibrated } = stages[stages.length - 1];
    const held = `${counted(data.validation_questions, "held-out question")} of ${data.name}`;
    const few = `${name} is measured on only ${held}, so its scores say little.`;
    const uncalibrated = `${name} had too few held-out questions to calibrate its probabilities.`;
    return [
      warning && `${name}: ${warning}`,
      data.validation_questions < FEW_QUESTIONS && few,
      calibrated === false && uncalibrated,
    ].filter(Boolean);
  });
}

/** @type {(run: Run, index: number) => string} */
const stageName = ({ name, first, stages }, index) =>
  first || stages.length > 1 ? `${name}, stage ${first + index + 1}` : name;

/** @type {(run: Run, index: number) => import("#viewer/dom.js").Child} */
function outcome({ stages, first }, index) {
  const { finished, validation, data, scored_questions, always_abstaining } = stages[index];
  if (finished) {
    const f1 = h("strong", {}, validation?.f1.toFixed(1) ?? "–");
    const floor = always_abstaining && `; always abstaining scores ${always_abstaining.toFixed(1)}`;
    return [
      f1,
      ` on ${counted(scored_questions ?? data.validation_questions, "question")}`,
      floor || "",
    ];
  }
  return index === stages.length - 1
    ? h("span.ss-badge.ss-warning", {}, "unfinished")
    : `Not scored: carried on in stage ${first + index + 2}`;
}

/** @param {Run[]} runs */
function stageTable(runs) {
  const rows = runs.flatMap((run) =>
    run.stages.map(({ preset, data, steps, minutes, hardware, change }, index) =>
      tableRow([
        [stageName(run, index), " ", change && h("span.ss-badge", {}, change)],
        `${preset} on ${data.name}`,
        `${counted(steps, "step")}, ${minutes.toFixed(1)} min, ${hardware.device}`,
        outcome(run, index),
      ]),
    ),
  );
  return wideTable(["Run", "What was trained", "Cost", "Held-out F1"], rows);
}

/** @param {Run[]} runs */
function commandList(runs) {
  /** @param {string} line It breaks before an option, never at the hyphens inside one. */
  const command = (line) => {
    const parts = line.split(/ (?=--)/).map((part) => [h("span", {}, part), " "]);
    return h("dd", {}, h("code", {}, parts));
  };
  return runs.flatMap((run) =>
    run.stages.map((stage, index) => [
      h("dt", {}, stageName(run, index)),
      [stage.command, ...stage.resumed_with].map(command),
    ]),
  );
}

/**
 * It opens on the host's own runs. Those may be scored on other data, so ours are left unticked.
 * @param {Choice} choice
 * @param {{runs: string[], extras: string[], first_choices: string[]}} catalog
 */
export function withOfferedRuns(choice, { runs, extras, first_choices }) {
  const candidates = [extras, first_choices, runs.slice(0, 1)];
  const known = candidates.map((names) => names.filter((name) => runs.includes(name)));
  const usual = known.find((names) => names.length) ?? [];
  const curves = runs.filter((name) => (choice.curves ?? usual).includes(name));
  return { ...choice, run: runs.includes(choice.run) ? choice.run : usual[0], curves };
}

/** @type {(el: HTMLElement, page: Page) => void} */
export function mount(el, { store, call, catalog }) {
  const current = () => withOfferedRuns(store.get().training, catalog);
  /** @param {Partial<Choice>} changes */
  const choose = (changes) => store.set({ training: { ...store.get().training, ...changes } });
  // Each stays on show while the next is on its way.
  /** @type {Recording | null} */
  let recording = null;
  /** @type {Run[]} */
  let runs = [];
  /** @type {Record<string, string> | undefined} When the host's own runs last wrote. */
  let written;

  const replay = new Replay(choose);
  const grid = new ChartGrid(330);
  const ticks = new ModelTicks("Curves of", (curves) => choose({ curves }));
  const [picker, scope, axis, notices, stages] = Array.from({ length: 5 }, () => h("div"));
  const [replayStatus, curvesStatus] = [h("div.ss-status"), h("div.ss-status")];
  const commands = h("dl.ss-commands");
  const context = { call, redraw: draw };
  const jobs = {
    written: new Job(context, "training_written"),
    replay: new Job(context, "training_replay"),
    curves: new Job(context, "training_curves"),
  };
  const devNote =
    "A held-out question has one gold answer and dev’s have several, so dev scores higher.";
  const records = h(
    "section.ss-card",
    {},
    stages,
    h("p.ss-caption", {}, devNote),
    h("details", {}, h("summary", {}, "Commands"), commands),
  );
  const results = h("div.ss", {}, notices, grid.element, h("p.ss-caption", {}, CAPTION), records);
  el.append(
    h(
      "div.ss.ss-training",
      {},
      h("div.ss-row", {}, picker, scope),
      [replayStatus, replay.element],
      h("div.ss-row.ss-curve-controls", {}, axis, ticks.element),
      [curvesStatus, results],
    ),
  );

  /** @param {ReturnType<typeof current>} choice */
  function follow({ run, curves, inherited }) {
    written = jobs.written.result ?? (jobs.written.status.error ? {} : written);
    if (!written) return;
    /** @param {string[]} names A request differs, and so is made again, once they have written. */
    const since = (names) => ({ inherited, written: names.map((name) => written?.[name]) });
    jobs.replay.want({ run, ...since([run]) });
    jobs.curves.want({ runs: curves, ...since(curves) });
    recording = jobs.replay.result ?? (jobs.replay.status.error ? null : recording);
    runs = jobs.curves.result ?? (jobs.curves.status.error ? [] : runs);
  }

  function draw() {
    if (store.get().tab !== "training") return replay.play(false);
    const choice = current();
    follow(choice);
    const isLoaded = recording?.run.name === choice.run;
    const { error, note = isLoaded ? jobs.written.status.note : "Loading the replay…" } =
      jobs.replay.status;
    refill(replayStatus, [error, note], () => statusLine({ error, note }));
    refill(curvesStatus, [jobs.curves.status.error], () =>
      statusLine({ error: jobs.curves.status.error }),
    );
    const cards = catalog.models.filter(({ name }) => catalog.runs.includes(name));
    refill(picker, [cards, choice.run], () => {
      /** @type {[string, string, string][]} */
      const options = cards.map(({ name, short_name, group }) => [name, short_name, group]);
      return menu("Watch attention being learned by", options, choice.run, (run) => {
        replay.play(false);
        choose({ run, frame: null, curves: [...new Set([...current().curves, run])] });
      });
    });
    const hasHistory = [recording?.run, ...runs].some(
      (run) => run && catalog.extras.includes(run.name) && run.first + run.stages.length > 1,
    );
    scope.hidden = !hasHistory;
    refill(scope, choice.inherited, () =>
      switcher("Stages", HISTORIES, choice.inherited, (inherited) => {
        choose({ inherited, frame: null });
      }),
    );
    replay.show(isLoaded ? recording : null, choice);
    ticks.show(
      cards,
      choice.curves,
      catalog.missing.filter(({ cost }) => !cost),
    );
    refill(axis, choice.logarithmic, () =>
      switcher("Axis", AXES, choice.logarithmic, (logarithmic) => choose({ logarithmic })),
    );
    results.hidden = !runs.length;
    grid.show(trainingCharts(runs, cards, choice.logarithmic));
    refill(notices, runs, () => noticeList(cautions(runs)));
    refill(stages, runs, () => stageTable(runs));
    refill(commands, runs, () => commandList(runs));
  }

  function lookForWriting() {
    const own = catalog.runs.filter((name) => catalog.extras.includes(name));
    const isWatched = store.get().tab === "training" && !document.hidden && own.length > 0;
    if (jobs.written.status.progress || (written && !isWatched)) return;
    jobs.written.restart({ runs: own });
  }
  store.subscribe(draw);
  setInterval(lookForWriting, LOOK_AGAIN_MS);
  lookForWriting();
  draw();
}
