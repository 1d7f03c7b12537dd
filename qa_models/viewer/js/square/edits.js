// The buttons that edit a cell of the square, its column, its row or all of it.

/** @import {SquareChoice, SquareOverview} from "../generated/messages.js" */
/** @import {Context} from "../types.js" */
import { button, h } from "../dom.js";
import { canShow } from "../state.js";
import { reach, withEdit } from "../tools/edit.js";

const BOOST = 10;

/** @type {(context: Context, choice: SquareChoice, overview: SquareOverview, cell: number[] | null) => unknown[]} */
export function editButtons(context, choice, { name: target, rows, columns, blocks }, cell) {
  const reached = reach(context, choice.layer, choice.head ?? 1);
  /** @type {(label: string, edit: {kind: string, target?: string}, name?: string) => HTMLElement | false} */
  function action(label, edit, name) {
    const changes = () => withEdit(context, { target, ...edit, ...reached.fields });
    const make = () => context.store.set(changes());
    return canShow(context, changes()) && button(label, make, { "aria-label": name });
  }
  /** @type {(title: string, what: string, place: {row?: number, word?: number}) => unknown} */
  function line(title, what, place) {
    const edits =
      "word" in place
        ? { Block: { kind: "block" }, [`Boost ×${BOOST}`]: { kind: "boost", factor: BOOST } }
        : { Flatten: { kind: "flatten" }, Cut: { kind: "cut" } };
    const buttons = Object.entries(edits).map(([label, edit]) =>
      action(label, { ...edit, ...place }, `${label} ${what}`),
    );
    return buttons.some(Boolean) && h("div.ss-square-edit", {}, h("span", {}, title), buttons);
  }
  const [row, word] = cell ? [rows.positions[cell[0]], columns.positions[cell[1]]] : [];
  const lines = [
    cell && line("This cell", "this cell", { word, row }),
    cell && line("Its column", "its column", { word }),
    cell && line("Its row", "its row", { row }),
    line("The square", "the square", {}),
    blocks.includes("question_to_context") &&
      action("Keep the question from the passage", { kind: "cut", target: "question_to_context" }),
  ];
  return lines.some(Boolean) ? [h("h4", {}, "Edit"), lines, reached.control] : [];
}
