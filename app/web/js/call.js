// How the page's calls reach the server, and their replies come back.

/** @import {Call} from "#viewer/types.js" */
import { callThrough } from "#viewer/calls.js";
import { statusLine } from "#viewer/dom.js";

const LARGEST_FILE_MB = 100;
const LOOK_AGAIN_MS = 2000;
const UNREACHABLE = "The server cannot be reached. Nothing here is lost.";

/** The server could not be reached, so the same call may succeed later. */
export class Disconnected extends Error {
  name = "Disconnected";
  message = UNREACHABLE;
}

let isWaiting = false;

/** A call that is not tried again leaves an alert, which must not outlast the fault. */
async function withdrawAlerts() {
  if (isWaiting) return;
  isWaiting = true;
  const status = () =>
    fetch(".", { method: "HEAD" }).then(
      ({ status }) => status,
      () => 503,
    );
  do await new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
  while ((await status()) > 501);
  isWaiting = false;
  for (const alert of document.querySelectorAll(".ss-alert")) {
    const note = statusLine({ note: "The server is back. Try that again." });
    if (note && alert.textContent === UNREACHABLE) alert.replaceWith(note);
  }
}

/** Names this browser tab for as long as it is open. `randomUUID` is missing over plain HTTP. */
function visitorId() {
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    sessionStorage.visitor ??= fresh;
    return sessionStorage.visitor;
  } catch {
    return fresh; // A frame may be refused storage.
  }
}

/**
 * @param {number} component The id of the Gradio component that has the server function.
 * @returns {Call}
 */
export function connect(component) {
  const visitor = visitorId();
  const target = { component_id: component, fn_name: "call", session_hash: "page" };
  /** @type {string[]} The next call names them, in case a proxy hides that they were given up. */
  const givenUp = [];

  const call = callThrough(async (asked, hear, { signal, file }) => {
    signal?.addEventListener("abort", () => givenUp.push(asked.ticket));
    const sender = { visitor, replaces: givenUp.splice(0) };
    const message = JSON.stringify({ ...asked, ...sender, file: file && (await packed(file)) });
    const body = JSON.stringify({ ...target, data: message });
    const headers = { "Content-Type": "application/json" };
    const options = { method: "POST", signal, headers, body };
    try {
      const response = await fetch("gradio_api/component_server/", options);
      if (!response.ok) throw await refusal(response);
      for await (const line of linesOf(response)) hear(line);
    } catch (error) {
      // Fetch reports every fault of the network as a TypeError.
      if (!(error instanceof TypeError)) throw error;
    }
    // A call that has had its result or its error is settled, and ignores this.
    throw new Disconnected();
  });
  return (...request) =>
    call(...request).catch((error) => {
      if (error instanceof Disconnected) withdrawAlerts();
      throw error;
    });
}

/**
 * As base64, since Gradio would write a form's file to the server's disk.
 * @param {File} file
 * @returns {Promise<[name: string, base64: string]>}
 */
function packed(file) {
  if (file.size > LARGEST_FILE_MB * 1e6) {
    throw new Error(`${file.name} is larger than the limit of ${LARGEST_FILE_MB} MB.`);
  }
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, String(reader.result).split("base64,")[1] ?? ""]);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; open it again.`));
    reader.readAsDataURL(file);
  });
}

/** @param {Response} response */
async function refusal(response) {
  if (response.status === 401) return new Error("You are signed out. Reload the page to sign in.");
  if (response.status > 501) return new Disconnected();
  const { detail } = await response.json().catch(() => ({}));
  return new Error(typeof detail === "string" ? detail : `The server said ${response.status}.`);
}

/** @param {Response} response */
async function* linesOf({ body }) {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let begun = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = part.value.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    yield* lines;
  }
}
