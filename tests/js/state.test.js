import assert from "node:assert/strict";
import { test } from "node:test";
import { BLANK } from "#viewer/generated/constants.js";
import { asking, changed, createStore, inquiry, linkFields, paneNames } from "#viewer/state.js";

const flatten = { kind: "flatten", target: "context_to_question" };
const busy = {
  ...BLANK,
  passage: "Ann left at noon.",
  question: "Who left?",
  expected: { text: "Ann", start: 0, note: "" },
  model: "a",
  edits: [flatten],
  version: "change",
  verified: true,
  compared: ["a", "b", "c"],
  pair: ["c", "b"],
  maps: { c: ["cosine_similarity", null] },
  centre: 3,
};

test("asking the same text again loses nothing", () => {
  assert.deepEqual(changed(busy, { passage: busy.passage, question: busy.question }), busy);
});

test("a new question clears what belonged to the old one, and keeps the choices", () => {
  const next = changed(busy, { question: "When?" });
  assert.deepEqual(
    [next.edits, next.expected, next.verified, next.version, next.centre],
    [[], null, false, "after", null],
  );
  assert.deepEqual([next.model, next.pair, next.maps], [busy.model, busy.pair, busy.maps]);
});

test("what a change names outlasts the clearing", () => {
  const expected = { text: "noon", start: 12, note: "" };
  assert.deepEqual(changed(busy, { question: "When?", expected }).expected, expected);
});

test("another model drops the edits and keeps the expected answer", () => {
  const next = changed(busy, { model: "b" });
  assert.deepEqual([next.edits, next.expected], [[], busy.expected]);
});

test("an edit leaves the window where it was put", () => {
  assert.equal(changed(busy, { edits: [flatten, flatten] }).centre, 3);
});

test("a round moves the window, and belongs to its reading", () => {
  const stepped = changed(busy, { round: 2 });
  assert.deepEqual([stepped.centre, inquiry(stepped)], [null, inquiry(busy)]);
  assert.equal(changed(stepped, { tab: "compare" }).round, 2);
  for (const change of [{ model: "b" }, { question: "When?" }, { passage: "Bo." }, { edits: [] }]) {
    assert.equal(changed(stepped, change).round, null);
  }
});

test("choices in Compare follow a model, not a position", () => {
  const next = changed(busy, { compared: ["b", "c"] });
  assert.deepEqual([next.pair, next.maps, next.expected], [busy.pair, busy.maps, busy.expected]);
  assert.equal(changed(busy, { compared: ["a", "b"] }).pair, null);
});

test("a variant adds a pane for each model, and belongs to its passage", () => {
  const varied = changed(busy, { compared: ["a"], second_question: "Who went?" });
  assert.deepEqual(paneNames(varied), ["a", "a (changed)"]);
  assert.deepEqual(paneNames(changed(varied, { passage: "Bo left." })), ["a"]);
});

test("the second texts and their difference outlast a revised passage, and not a new one", () => {
  const variant = {
    second_question: "Who?",
    second_passage: "Ann came.",
    pair: ["a (changed)", "a"],
  };
  const [varied, dropped] = [{ ...busy, ...variant }, ["", "", null]];
  const after = (passage) => Object.keys(variant).map((key) => changed(varied, { passage })[key]);
  for (const passage of ["Bo left at noon.", `${busy.passage} It was a cold, wet and windy day.`]) {
    assert.deepEqual(after(passage), Object.values(variant));
  }
  for (const passage of ["The mill burned at night.", ""])
    assert.deepEqual(after(passage), dropped);
});

test("only what the readings depend on is asked of Python", () => {
  const shown = { version: "before", contrast: 3, centre: 1, tool: "edit", heads: { b: [1, 1] } };
  assert.deepEqual(inquiry(changed(busy, shown)), inquiry(busy));
  assert.notDeepEqual(inquiry(changed(busy, { heads: { a: [1, 1] } })), inquiry(busy));
});

test("tools are sent the chosen answer, which outlasts an edit and not its question", () => {
  const chosen = changed(busy, { answer: [12, 16], options: { max_answer_tokens: 1 } });
  const { answer, edits, options } = asking(chosen);
  assert.deepEqual([answer, edits, options.max_answer_tokens], [[12, 16], [flatten], 1]);
  assert.deepEqual(changed(chosen, { edits: [] }).answer, [12, 16]);
  assert.equal(changed(chosen, { question: "When?" }).answer, null);
});

test("a link holds what is on show, and nothing that is at its default", () => {
  const options = { ...BLANK.options, max_answer_tokens: 2 };
  const hidden = { second_passage: "Ann Lee left.", prompts: { c: "Mine" }, stage: "Output" };
  const state = { ...busy, ...hidden, options, dataset: { ...BLANK.dataset, search: "Lee" } };
  const { passage, question, expected, edits, compared, pair, maps } = busy;
  const both = { passage, question, expected, centre: 3, max_answer_tokens: 2 };
  const ofRead = { model: "a", edits, version: "change", verified: true };
  assert.deepEqual(linkFields(state), { ...both, ...ofRead });
  const { stage, ...ofCompare } = { ...hidden, compared, pair, maps, tab: "compare" };
  assert.deepEqual(linkFields({ ...state, tab: "compare" }), { ...both, ...ofCompare });
  assert.equal(linkFields({ ...state, tool: "How it works" }).stage, stage);
  const ofDataset = { passage: "", question: "", tab: "dataset", dataset: { search: "Lee" } };
  assert.deepEqual(linkFields({ ...state, tab: "dataset" }), ofDataset);
});

test("the store tells steps from adjustments, and is silent when nothing changes", () => {
  const [store, causes] = [createStore(busy), []];
  const stop = store.subscribe((_, cause) => causes.push(cause));
  store.set({ contrast: 2 });
  store.set({ tab: "compare" });
  store.set({ tab: "compare" });
  store.restore(busy);
  assert.deepEqual(store.get(), busy);
  stop();
  store.set({ question: "When?" });
  assert.deepEqual(causes, ["adjustment", "step", "restoration"]);
});
