// The viewer in an exported file, which holds its one view.

/** @import {State, Verdicts, View} from "./generated/messages.js" */
/** @import {Recording} from "./types.js" */
import { createStore } from "./state.js";
import render from "./viewer.js";

/** @typedef {[service: string, fields: object, reply: unknown][]} Replies */

/** @type {(replies: Replies) => Recording} */
function recordingOf(replies) {
  /** @type {(name: string, request: any) => Replies[number] | undefined} */
  const find = (name, request) =>
    replies.find(
      ([service, fields]) =>
        service === name && Object.entries(fields).every(([key, value]) => request[key] === value),
    );
  return {
    call: async (...call) => find(call[0], call[1])?.[2],
    holds: (...call) => Boolean(find(...call)),
  };
}

/** @type {(el: HTMLElement, data: {state: State, view: View, verdicts?: Verdicts, square?: Replies}) => void} */
export default function open(el, { state, view, verdicts, square }) {
  render({ el, store: createStore(state), verdicts, square: recordingOf(square ?? []) }).show(view);
}
