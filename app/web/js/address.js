// Keeps the state in the address and the history, so that reloading, Back and Forward restore it.

/** @import {State, Store} from "#viewer/state.js" */

export const SHARE_LINK = /^#v\d+\./;
// Browsers refuse a page that rewrites its history too often, as dragging a slider would.
const REST_MS = 250;

/**
 * The fragment that Python's `State.from_link` reads.
 * @param {State} state
 */
export async function fragmentOf(state) {
  const packed = new Blob([JSON.stringify(state)]).stream();
  const stream = packed.pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v2.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** @param {State} state */
export const linkOf = async (state) =>
  location.origin + location.pathname + (await fragmentOf(state));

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
      sessionStorage[name] = JSON.stringify(value);
    } catch {
      // The address still holds the state.
    }
  },
});

// Gradio's Settings replace the address and the history's entry, and then load the page again.
const lastState = kept("state");

/** @returns {State | null} What this tab showed before it was loaded again. */
export const earlierState = () =>
  history.state?.spanscope ?? (SHARE_LINK.test(location.hash) ? null : lastState.read());

/**
 * @param {Store} store
 * @param {boolean} isOpening
 * @param {(fragment: string) => void} openLink For a link pasted into the address bar.
 */
export function keepInAddress(store, isOpening, openLink) {
  let previous = store.get();
  /** @type {number | undefined} */
  let resting;

  async function write() {
    const state = store.get();
    history.replaceState({ ...history.state, spanscope: state }, "");
    const fragment = await fragmentOf(state);
    if (state === store.get()) history.replaceState(history.state, "", fragment);
  }

  function rest() {
    const written = store.get();
    clearTimeout(resting);
    resting = setTimeout(() => {
      resting = undefined;
      if (written !== store.get()) write().then(rest);
    }, REST_MS);
  }

  store.subscribe((state, cause) => {
    if (cause === "step") {
      history.replaceState({ spanscope: previous, scroll: scrollY }, "");
      history.pushState(null, "");
    }
    previous = state;
    lastState.write(state);
    if (cause === "adjustment" && resting !== undefined) return;
    write();
    rest();
  });

  addEventListener("popstate", ({ state: entry }) => {
    if (entry?.spanscope) {
      store.restore(entry.spanscope);
      write();
      // After the tab has drawn itself, so that the page is tall enough.
      if (entry.scroll !== undefined) requestAnimationFrame(() => scrollTo(0, entry.scroll));
    } else if (SHARE_LINK.test(location.hash)) openLink(location.hash);
    else write();
  });

  history.replaceState({ ...history.state, spanscope: previous }, "");
  lastState.write(previous);
  // The opening screen keeps a plain address.
  if (!isOpening) write();
}
