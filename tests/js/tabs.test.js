import assert from "node:assert/strict";
import { test } from "node:test";
import { leadsOver } from "#viewer/report_view.js";
import { withOfferedRuns } from "../../app/web/js/training.js";
import { trainingCharts } from "../../app/web/js/training_charts.js";

const OFFERED = ["a", "b", "c"];

test("a difference that is turned round keeps its interval in order", () => {
  const gap = { mean: 2, low: -1, high: 3 };
  const pairs = ["ab", "ac", "bc"].map(([first, second]) => ({ first, second }));
  const differences = pairs.map((pair) => ({ ...pair, exact_match: gap, f1: gap }));
  const leads = leadsOver(differences, "b").map(({ model, f1 }) => [model, f1]);
  assert.deepEqual(Object.fromEntries(leads), { a: gap, c: { mean: -2, low: -3, high: 1 } });
});

test("Training opens on the host's own run, if there is one", () => {
  const catalog = { runs: OFFERED, extras: ["wrapped"], first_choices: ["b", "wrapped"] };
  assert.deepEqual(withOfferedRuns({}, catalog).curves, ["b"]);
  const own = withOfferedRuns({ run: "gone" }, { ...catalog, extras: ["wrapped", "c"] });
  assert.deepEqual([own.run, own.curves], ["c", ["c"]]);
});

test("a logarithmic axis keeps the untrained point, and names stay text", () => {
  const points = [0, 800, 90_000].map((seen) => ({
    questions_seen: seen,
    train: {},
    validation: {},
  }));
  const data = { name: "<quiz>.csv", train_questions: 9, validation_questions: 1 };
  const [{ traces, x }] = trainingCharts([{ name: "a", stretches: [{ data, points }] }], [], true);
  assert.deepEqual([traces[0].customdata[0], traces[0].x[0]], [0, x.tickvals[0]]);
  assert.deepEqual([x.tickvals[0], x.ticktext], [200, ["0", "1K", "10K", "100K"]]);
  assert.equal(traces[0].text, "&lt;quiz>.csv: 1 held out");
});
