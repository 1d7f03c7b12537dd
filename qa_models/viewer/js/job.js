// A call to Python that follows the state: asking for something else stops it.

/** @import {Progress} from "./dom.js" */
/** @import {Services, State} from "./generated/messages.js" */
/** @import {Context} from "./types.js" */

const RETRY_MS = 2000;

/** @template {keyof Services} Name */
export class Job {
  /** @type {Services[Name]["reply"] | null} */
  result = null;
  /** @type {{error?: string, note?: string, progress?: Progress}} */
  status = {};
  #wanted = "null";
  #running = new AbortController();

  /**
   * @param {Pick<Context, "call" | "recording" | "redraw">} context
   * @param {Name} service
   * @param {(result: Services[Name]["reply"]) => void} [onResult]
   */
  constructor(context, service, onResult) {
    this.context = context;
    this.service = service;
    this.onResult = onResult;
  }

  /**
   * Starts the call, unless it is the one that was last wanted.
   * @param {(Partial<State> & Services[Name]["fields"]) | null} request Null wants nothing.
   * @param {File} [file] To send with it.
   */
  want(request, file) {
    const key = JSON.stringify(request);
    if (key === this.#wanted) return;
    this.#wanted = key;
    this.#running.abort();
    this.#running = new AbortController();
    this.result = null;
    this.status = request ? { progress: { stage: "Starting", share: 0 } } : {};
    if (request) this.#run(request, this.#running.signal, file);
  }

  /**
   * Starts the call, even if it is the one that was last wanted.
   * @type {Job<Name>["want"]}
   */
  restart(request, file) {
    this.#wanted = "";
    this.want(request, file);
  }

  /**
   * Takes the result in hand to be the answer to `request`.
   * @param {object} request
   */
  settle(request) {
    this.#wanted = JSON.stringify(request);
  }

  /** @type {(request: object, signal: AbortSignal, file?: File) => Promise<void>} */
  async #run(request, signal, file) {
    const { recording, call = recording?.call, redraw } = this.context;
    /** @param {Progress} progress */
    const onProgress = (progress) => {
      if (signal.aborted) return;
      this.status = { progress };
      redraw();
    };
    try {
      const result = await call?.(this.service, request, { signal, onProgress, file });
      if (signal.aborted) return;
      [this.result, this.status] = [result, {}];
    } catch (error) {
      if (signal.aborted) return;
      const { name, message } = /** @type {Error} */ (error);
      const isPassing = name === "Disconnected";
      this.status = isPassing ? { note: `${message} Trying again…` } : { error: message };
      if (isPassing) setTimeout(() => signal.aborted || this.#run(request, signal, file), RETRY_MS);
      return redraw();
    }
    this.onResult?.(/** @type {Services[Name]["reply"]} */ (this.result));
    redraw();
  }
}
