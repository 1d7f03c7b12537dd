// Keeps what is on show in the address. The history and the tab's storage hold the whole state, so
// that reloading, Back and Forward lose nothing.

/** @import {State, Store} from "#viewer/state.js" */
import { linkFields } from "#viewer/state.js";

/** Also one that has been cut short, so that Python can say so. */
export const SHARE_LINK = /^#v\d*(\.|$)/;
// Safari refuses a page that touches its history 100 times in 10 seconds, as a slider would.
const REST_MS = 250;
// Firefox opens no longer address.
const LONGEST_LINK = 1_000_000;

const plainAddress = () => location.origin + location.pathname + location.search;

/**
 * The address that Python's `State.from_link` reads, or null if it would be too long.
 * @param {State} state
 */
export async function linkOf(state) {
  const packed = new Blob([JSON.stringify(linkFields(state))]).stream();
  const stream = packed.pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const safe = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return safe.length < LONGEST_LINK ? `${plainAddress()}#v2.${safe}` : null;
}

/**
 * Storage for this browser tab, which a frame may be refused and a long text may overfill.
 * @param {string} name
 */
export const kept = (name) => ({
  read() {
    try {
      return JSON.parse(sessionStorage[name]);
    } catch {
      return null;
    }
  },
  /** @param {unknown} value */
  write(value) {
    try {
      // First, so that an older value never stands in for one that does not fit.
      sessionStorage.removeItem(name);
      sessionStorage[name] = JSON.stringify(value);
    } catch {
      // The history still holds the state.
    }
  },
});

// Gradio's Settings replace the address and the history's entry, and then load the page again.
const [lastState, lastEntry] = [kept("state"), kept("entry")];

/** @returns {State | null} What this tab showed before it was loaded again. */
export function earlierState() {
  const { spanscope, entry } = history.state ?? {};
  if (!spanscope) return SHARE_LINK.test(location.hash) ? null : lastState.read();
  // The history may lag behind the last change.
  return (entry === lastEntry.read() && lastState.read()) || spanscope;
}

const newEntry = () => Math.random().toString(36).slice(2);

/**
 * Whether the browser allowed it.
 * @type {(method: "pushState" | "replaceState", data: object, address?: string) => boolean}
 */
function record(method, data, address) {
  try {
    history[method](data, "", address);
    return true;
  } catch {
    return false;
  }
}

export class Address {
  /** Names the place in the history that is on show. */
  entry = history.state?.entry ?? lastEntry.read() ?? newEntry();
  #store;
  #state;
  #isBehind = false;
  #isWriting = false;

  /**
   * @param {Store} store
   * @param {boolean} isOpening The opening screen keeps a plain address.
   * @param {(fragment: string) => void} openLink For a link pasted into the address bar.
   */
  constructor(store, isOpening, openLink) {
    this.#store = store;
    this.#state = store.get();
    store.subscribe((_, cause) => (cause === "step" ? this.step() : this.#follow()));
    addEventListener("popstate", ({ state: place }) => {
      this.entry = place?.entry ?? newEntry();
      if (place?.spanscope) store.restore(place.spanscope);
      else if (SHARE_LINK.test(location.hash)) return openLink(location.hash);
      this.#follow();
      // After the tab has drawn itself, so that the page is tall enough.
      if (place?.scroll !== undefined) requestAnimationFrame(() => scrollTo(0, place.scroll));
    });
    record("replaceState", this.#place());
    if (isOpening) this.#remember();
    else this.#follow();
  }

  /** Leaves what was on show behind, for Back to return to. */
  step() {
    record("replaceState", { ...this.#place(), scroll: scrollY });
    const entry = newEntry();
    if (record("pushState", { spanscope: this.#store.get(), entry })) this.entry = entry;
    this.#follow();
  }

  #place = () => ({ ...history.state, spanscope: this.#state, entry: this.entry });

  #remember() {
    lastState.write(this.#state);
    lastEntry.write(this.entry);
  }

  /** Writes the state into the address, now and then after each rest until it has caught up. */
  async #follow() {
    [this.#state, this.#isBehind] = [this.#store.get(), true];
    this.#remember();
    if (this.#isWriting) return;
    this.#isWriting = true;
    while (this.#isBehind) {
      this.#isBehind = false;
      const address = (await linkOf(this.#state)) ?? plainAddress();
      if (this.#isBehind) continue;
      this.#isBehind = !record("replaceState", this.#place(), address);
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    this.#isWriting = false;
  }
}
