// How it works, for one cell of the square: from a query and a key to their weight.

/** @import {SquareHead, SquareOverview} from "../generated/messages.js" */
import { h } from "../dom.js";
import { decimal } from "../working/numbers.js";
import { scaleFor, strip } from "../working/strips.js";
import { stepsOf } from "./cells.js";

const ROTATED = "If the model rotates its vectors for position, these are already rotated.";

/** @type {(overview: SquareOverview, head: SquareHead, row: number, column: number) => HTMLElement} */
export function cellSteps(overview, head, row, column) {
  const steps = stepsOf(overview, head, row, column);
  const { query, key, products, isHidden } = steps;
  const [from, to] = [`“${overview.rows.labels[row]}”`, `“${overview.columns.labels[column]}”`];
  /** @type {(name: string, meaning: unknown, value: number | string) => HTMLElement} */
  const step = (name, meaning, value) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, [meaning]),
      h("td", {}, typeof value === "number" ? decimal(value, 3) : value),
    );
  /** @type {(name: string, vector: Float32Array) => HTMLElement} */
  const vector = (name, values) =>
    h("figure", {}, h("figcaption", {}, name), strip(values, scaleFor([values])));
  const size = query?.length ?? 0;
  const isUsual = Math.abs(head.scaling * Math.sqrt(size) - 1) < 1e-4;
  const scaling = isUsual ? `÷ √${size}` : `× ${Number(head.scaling.toPrecision(4))}`;
  const lines = [
    products && [
      step("Sum", `of those ${size} products`, steps.sum),
      step("Scaling", scaling, steps.scaled),
    ],
    head.softcap && step("Cap", `${head.softcap} × tanh(that ÷ ${head.softcap})`, steps.capped),
    head.bias && products && step("Bias", "+ what the model adds, as for position", steps.bias),
    head.bias && !products && step("Model’s score", "it does not show its vectors", steps.bias),
    head.edit && step("Edit", "+ what the edits add", steps.edit),
    step("Mask", isHidden ? `hides ${to} from ${from}` : `lets ${from} see ${to}`, ""),
    step("Score", "", steps.score),
    step("Row", "log Σ exp(score), over the row", steps.logSum),
    step("Softmax", "exp(score − that)", steps.weight),
  ];
  const numbers =
    query &&
    key &&
    Array.from(query, (value, at) =>
      h("li", {}, `${decimal(value)} × ${decimal(key[at])} = ${decimal(value * key[at])}`),
    );
  const shared = head.group && `Heads ${head.group.join(" to ")} share these keys and values.`;
  return h(
    "section.ss-square-steps",
    { "aria-label": "How it works for this cell" },
    h("h4", {}, `How it works: ${from} → ${to}`),
    query &&
      key &&
      products && [
        vector(`Query of ${from}`, query),
        vector(`Key of ${to}`, key),
        vector("Query × key (blue is above zero, orange below)", products),
      ],
    h("table", {}, h("tbody", {}, lines)),
    shared && h("p.ss-caption", {}, shared),
    numbers &&
      h(
        "details",
        {},
        h("summary", {}, "Each dimension’s numbers"),
        h("p.ss-caption", {}, ROTATED),
        h("ol", {}, numbers),
      ),
  );
}
