// Steps 1 to 3 as one table: a line for each word looked at, read from left to right.

/** @import {WorkingData} from "../generated/messages.js" */
/** @import {AttentionMap} from "../types.js" */
/** @import {Line} from "./numbers.js" */
/** @typedef {ReturnType<typeof import("./numbers.js").workOut>} Worked */
import { h } from "../dom.js";
import { decimal, significant, tenths, total } from "./numbers.js";
import { scaleFor, strip } from "./strips.js";
import { definition, numbersOf, Symbols, signsIn } from "./symbols.js";

/**
 * @typedef {object} Column
 * @property {unknown[]} heading
 * @property {string[]} signs The symbols that light it.
 * @property {(column: number, line: Line) => unknown} cell
 * @property {(line: Line) => unknown} [folded]
 * @property {unknown} [foot]
 * @property {string} [style] Its classes.
 *
 * @typedef {{title: string, formula: unknown, columns: Column[], notes: unknown[]}} Step
 *
 * @typedef {object} Row
 * @property {AttentionMap} map
 * @property {WorkingData} working
 * @property {Worked} worked
 * @property {Symbols} symbols
 * @property {number[]} listed The columns that have a line of their own.
 */

const MEANINGS = {
  score: "how well a line’s word fits; only the gaps between scores count",
  exp: "e to that power: always positive, and it stretches the gaps",
  sum: "all the exponentials, added up",
  weight: "a line’s share of that sum",
  Σ: "add up over all the lines",
};

const BLANK_PIECE = /^[␣↵]+$/;
const BLANKS = "␣ is a space, and ↵ a line break.";

/** @type {(number: number, title: string) => HTMLElement} */
export const stepTitle = (number, title) => h("h4.ss-step-title", {}, h("span", {}, number), title);

/** @type {(share: number, text: unknown) => HTMLElement} */
export const shareBar = (share, text) =>
  h("div.ss-weight-bar", { style: `--share: ${100 * share}%` }, [text]);

/** @type {(row: Row) => Step} */
function scoring({ working, worked, symbols, listed, map }) {
  const { query, keys, terms, scores } = worked;
  const top = keys ? scaleFor(listed.map(keys)) : 1;
  /** @type {Column[]} */
  const columns = terms.map(({ name, formula, row }, index) => {
    const handle = name.replaceAll(" ", "_");
    const signs = signsIn(formula).filter((sign) => sign !== working.query && sign !== working.key);
    return {
      heading: [
        h("b", { "data-sign": handle }, index > 0 && "+\u00a0", name),
        symbols.formula(formula),
      ],
      signs: [handle, ...signs],
      cell: (column) => decimal(row[column]),
      style: name === "edit" ? ".ss-edited" : "",
    };
  });
  const score = symbols.symbol("score");
  const [isAlone, written] = [terms.length === 1, terms.map(({ formula }) => formula)];
  if (isAlone) {
    // A lone term is the score itself.
    columns[0].heading = [score, written[0] && [" = ", symbols.formula(written[0])]];
    columns[0].signs.push("score");
    columns[0].style = ".ss-strong";
  } else {
    const cell = (/** @type {number} */ column) => decimal(scores[column]);
    columns.push({ heading: ["=\u00a0", score], signs: ["score"], cell, style: ".ss-strong" });
  }
  if (keys) {
    columns.unshift({
      heading: [symbols.symbol(working.key)],
      signs: [working.key],
      cell: (column) => strip(keys(column), top),
      style: ".ss-vector.ss-key-vector",
    });
  }
  const looker = query && [symbols.symbol(working.query), strip(query, scaleFor([query]))];
  return {
    title: "Scores",
    formula: looker && h("span.ss-query", numbersOf(working.query), looker),
    columns,
    notes: [
      terms.map(({ name, meaning }) => definition([name.replaceAll(" ", "_")], [name], meaning)),
      symbols.definitions(query ? working.query : "", keys ? working.key : "", ...written),
      !written[0] && map.equation && h("p.ss-aside", {}, `The map is ${map.equation}.`),
    ],
  };
}

/** @type {(row: Row) => Step} */
function weighing({ working: { tokens, columns }, worked, symbols, listed, map }) {
  const { shift, sum, weights, unedited } = worked;
  const power = shift
    ? `exp(score ${shift > 0 ? "−" : "+"} ${decimal(Math.abs(shift))})`
    : "exp(score)";
  /** @param {Line} line */
  const bar = ({ column, weight }) => {
    const was = column !== null && unedited && tenths(unedited[column]);
    const isChanged = was && was !== tenths(weight);
    return shareBar(weight, [
      isChanged && h("s", { title: "Without the edit" }, was),
      tenths(weight),
    ]);
  };
  const inMap = tokens && total(weights.filter((_, column) => tokens[column] !== null));
  const remarks = [
    unedited && "A weight that is struck out is what the other terms give without the edit.",
    unedited &&
      inMap &&
      `An edit keeps the ${map.looked_at}’s total, so its other pieces make up what one loses.`,
    shift !== 0 &&
      "Taking the top score off every score keeps the numbers short, and changes no weight.",
    inMap === null
      ? "These weights are the heatmap’s."
      : `The ${map.looked_at}’s pieces, in bold, get ${tenths(inMap)}. The heatmap shows that part alone, by word, scaled up to 100%.`,
    tokens && listed.some((column) => BLANK_PIECE.test(columns[column])) && BLANKS,
  ];
  return {
    title: "Softmax",
    formula: symbols.formula("weight = exp(score) ÷ sum"),
    columns: [
      {
        heading: [symbols.formula(power)],
        signs: ["exp"],
        cell: (_, line) => significant(line.power),
        folded: (line) => significant(line.power),
        foot: h("span", numbersOf("sum"), symbols.symbol("sum"), " ", significant(sum)),
      },
      {
        heading: [symbols.symbol("weight")],
        signs: ["weight"],
        cell: (_, line) => bar(line),
        folded: bar,
        foot: tenths(total(weights)),
        style: ".ss-weight",
      },
    ],
    notes: [
      symbols.definitions("score exp sum weight"),
      remarks.map((remark) => remark && h("p.ss-aside", {}, remark)),
    ],
  };
}

/** @type {(row: Row) => Step} */
function mixing({ working, worked: { values, result }, symbols, listed, map }) {
  const title = "Weighted sum";
  if (!values || !result) {
    const why = map.used_by_model
      ? "This model does not show which vectors these weights mix."
      : "There is none: the model does not use this map.";
    const blank = { heading: [], signs: [], cell: () => null, style: ".ss-absent-step" };
    return { title, formula: h("span.ss-aside", {}, why), columns: [blank], notes: [] };
  }
  const { value, result: sign } = working;
  const top = scaleFor(listed.map(values));
  // A mean of many vectors is small, and would be too pale on their scale.
  const mixedTop = Math.min(top, scaleFor([result]));
  const written = `${sign} = Σ weight × ${value}`;
  /** @param {Line} line */
  const part = (line) => line.part && strip(line.part, mixedTop);
  const shown = `A strip shows the first ${result.length} of a vector’s ${working.values?.size} numbers.`;
  return {
    title,
    formula: symbols.formula(written),
    columns: [
      {
        heading: [symbols.symbol(value)],
        signs: [value],
        cell: (column) => strip(values(column), top),
        foot: symbols.formula(`${sign} =`),
        style: ".ss-vector",
      },
      {
        heading: [symbols.formula(`weight × ${value}`)],
        signs: ["Σ"],
        cell: (_, line) => part(line),
        folded: part,
        foot: h("div.ss-result", numbersOf(sign), strip(result, mixedTop)),
        style: ".ss-vector",
      },
    ],
    notes: [
      symbols.definitions(`${value} Σ ${sign}`),
      h(
        "p.ss-aside",
        {},
        `${shown} Blue is above zero and orange below; point at one for its value.`,
      ),
    ],
  };
}

/**
 * @param {WorkingData} working
 * @param {Worked} worked
 * @param {{word: string, map: AttentionMap, unfold: unknown}} about `word` is the one that looks.
 */
export function rowTable(working, worked, { word, map, unfold }) {
  const own = Object.entries(working.symbols).map(([sign, meaning]) => [
    sign,
    meaning.split("{word}").join(word),
  ]);
  const symbols = new Symbols({ ...MEANINGS, ...Object.fromEntries(own) });
  const listed = worked.lines.flatMap(({ column }) => (column === null ? [] : [column]));
  const row = { map, working, worked, symbols, listed };
  const steps = [scoring(row), weighing(row), mixing(row)];

  /** @type {(tag: string, content: (column: Column) => unknown, isLit?: boolean) => unknown[]} */
  const cells = (tag, content, isLit = false) =>
    steps.map(({ columns }) =>
      columns.map((column, index) => {
        const style = `${column.style ?? ""}${index ? "" : ".ss-first"}`;
        return h(tag + style, isLit ? numbersOf(...column.signs) : {}, [content(column)]);
      }),
    );
  /** @type {(tag: string, content: (step: Step, index: number) => unknown) => unknown[]} */
  const byStep = (tag, content) =>
    steps.map((step, index) =>
      h(`${tag}.ss-first`, { colspan: step.columns.length }, [content(step, index)]),
    );
  const lines = worked.lines.map((line) => {
    const { column } = line;
    if (column === null) {
      return h(
        "tr",
        {},
        h("th", {}, [unfold]),
        cells("td", (each) => each.folded?.(line), true),
      );
    }
    const isOutside = working.tokens?.[column] === null;
    const label = h(isOutside ? "th.ss-outside" : "th", { scope: "row" }, working.columns[column]);
    return h(
      "tr",
      {},
      label,
      cells("td", (each) => each.cell(column, line), true),
    );
  });
  const titles = byStep("th", ({ title, formula }, index) => [
    stepTitle(index + 1, title),
    formula,
  ]);
  const table = h(
    "table.ss-arithmetic",
    {},
    h(
      "thead",
      {},
      h("tr.ss-titles", {}, h("td"), titles),
      h(
        "tr",
        {},
        h("th", {}, working.tokens ? "every piece" : map.looked_at),
        cells("th", (each) => each.heading),
      ),
    ),
    h("tbody", {}, lines),
    h(
      "tfoot",
      {},
      h(
        "tr.ss-totals",
        {},
        h("td"),
        cells("td", (each) => each.foot),
      ),
      h(
        "tr.ss-notes",
        {},
        h("td"),
        byStep("td", ({ notes }) => h("div", {}, notes)),
      ),
    ),
  );
  return h("div.ss-scroller", {}, table);
}
