// Small DOM helpers. Strings always become text nodes, so users' text can never be markup.

/** @typedef {Node | string | number | boolean | null | undefined | readonly unknown[]} Child */
/** @typedef {{stage: string, share: number}} Progress */

/**
 * @param {string} tag A tag's name and its classes, as in `p.ss-caption`.
 * @param {Record<string, unknown>} attributes Those that start with `on` are listeners.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), /** @type {any} */ (value));
    else element.setAttribute(key, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * @param {readonly unknown[]} children
 * @returns {(Node | string)[]}
 */
const nodesOf = (children) =>
  /** @type {any[]} */ (children).flat(Infinity).filter((child) => child || child === 0);

/**
 * Replaces the children, keeping keyboard focus on the control of the same name, or else here.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  /** @param {Element} control */
  const nameOf = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const active = document.activeElement;
  const focused = active && active !== element && element.contains(active) && nameOf(active);
  element.replaceChildren(...nodesOf(children));
  if (focused) {
    const controls = [...element.querySelectorAll("button, select, input, summary")];
    const same = controls.find((control) => nameOf(control) === focused);
    const heir = same instanceof HTMLElement && !same.matches(":disabled") ? same : element;
    if (heir === element && !element.hasAttribute("tabindex")) element.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
  return element;
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/**
 * Like `fill`, but only when `facts` differ from last time, so that a reply which arrives in the
 * middle of a click, or under an open menu, does not take the control away.
 * @param {HTMLElement} element
 * @param {unknown} facts Everything that the children depend on, as JSON.
 * @param {() => Child} build
 */
export function refill(element, facts, build) {
  const key = JSON.stringify(facts);
  if (filledFrom.get(element) === key) return;
  filledFrom.set(element, key);
  fill(element, build());
}

/**
 * @param {Child} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Record<string, unknown>} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h("button.ss-button", { type: "button", onclick, ...attributes }, label);
}

/**
 * A bare `select`. `onChoose` gets the value itself, whatever its type.
 * @template T
 * @param {string} label
 * @param {readonly (readonly [value: T, text: string, group?: string])[]} options
 * @param {T} current
 * @param {(value: T) => unknown} onChoose
 */
export function select(label, options, current, onChoose) {
  const element = /** @type {HTMLSelectElement} */ (h("select", { "aria-label": label }));
  element.addEventListener("change", () => onChoose(options[element.selectedIndex][0]));
  /** @type {HTMLElement} */
  let parent = element;
  for (const [value, text, group] of options) {
    if (!group) parent = element;
    else if (group !== parent.getAttribute("label")) {
      parent = element.appendChild(h("optgroup", { label: group }));
    }
    const name = typeof value === "string" && value;
    parent.append(h("option", { value: name, selected: value === current }, text));
  }
  return element;
}

/**
 * A `select` with its label in view.
 * @template T
 * @param {string} label
 * @param {readonly (readonly [value: T, text: string, group?: string])[]} options
 * @param {T} current
 * @param {(value: T) => unknown} onChoose
 */
export function menu(label, options, current, onChoose) {
  return h("label.ss-field", {}, label, select(label, options, current, onChoose));
}

/**
 * @template T
 * @param {string} label
 * @param {readonly (readonly [value: T, text: string])[]} options
 * @param {T} current
 * @param {(value: T) => unknown} onChoose
 */
export function switcher(label, options, current, onChoose) {
  const choices = options.map(([value, text]) =>
    button(text, () => onChoose(value), { "aria-pressed": String(value === current) }),
  );
  return h("div.ss-switcher", { role: "group", "aria-label": label }, choices);
}

/**
 * One line of a list to choose from, filled as far as its `share`.
 * @type {(label: Child, share: number, isChosen: boolean, onclick: () => void) => HTMLElement}
 */
export const choiceBar = (label, share, isChosen, onclick) =>
  h(
    "button.ss-candidate",
    {
      type: "button",
      "aria-pressed": String(isChosen),
      style: `--share: ${100 * share}%`,
      onclick,
    },
    h("span", {}, label),
    h("span.ss-muted", {}, percent(share)),
  );

/**
 * A box that is offered one text after another. What was typed over one comes back with it.
 * @param {Record<string, unknown>} attributes
 * @param {import("./types.js").Stored} [stored] With it, that also outlasts a reload.
 */
export function draftBox(attributes, stored) {
  const box = /** @type {HTMLTextAreaElement} */ (h("textarea", attributes));
  /** @type {Map<string, string>} */
  const drafts = new Map(stored?.read());
  /** @param {string} draft */
  function keep(draft) {
    drafts.delete(box.defaultValue);
    if (draft !== box.defaultValue) drafts.set(box.defaultValue, draft);
    stored?.write([...drafts]);
  }
  /** @param {string} text */
  function offer(text) {
    if (text === box.defaultValue) return;
    if (box.value.trim() === text.trim()) keep(box.defaultValue);
    [box.defaultValue, box.value] = [text, drafts.get(text) ?? text];
  }
  box.value = drafts.get("") ?? "";
  box.addEventListener("input", () => keep(box.value));
  return Object.assign(box, { offer });
}

/** @param {{error?: string, note?: string, progress?: Progress}} status */
export function statusLine({ error, note, progress }) {
  if (error) return h("p.ss-alert", { role: "alert" }, error);
  if (note) return h("p.ss-notice", { role: "status" }, note);
  if (!progress) return null;
  const bar = h("progress", { value: progress.share });
  return h("div.ss-row", { role: "status" }, bar, progress.stage);
}

/** @param {readonly string[]} notices */
export const noticeList = (notices) => notices.map((notice) => h("p.ss-notice", {}, notice));

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0)}%`;
}

/** @param {number} share However small, since that is the point of showing it. */
export const exactPercent = (share) =>
  `${(100 * share).toLocaleString("en", { maximumSignificantDigits: 2 })}%`;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {string} base64 */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {import("./generated/messages.js").Download} file */
export function save({ name, content }) {
  const address = URL.createObjectURL(new Blob([bytesOf(content)]));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/**
 * The width that a word would have in this element's font.
 * @type {(element: Element) => (word: string) => number}
 */
export function measurer(element) {
  const pen = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  const { fontSize, fontFamily } = getComputedStyle(element);
  pen.font = `${fontSize} ${fontFamily}`;
  return (word) => pen.measureText(word).width;
}

/** As Gradio, JupyterLab and VS Code each mark it. */
export const isDark = () =>
  document.body.matches('.dark, .vscode-dark, [data-jp-theme-light="false"]');

/**
 * Calls `redraw` when the element's width or the theme changes; returns a function that stops it.
 * @param {Element} element
 * @param {() => void} redraw
 */
export function whenRestyled(element, redraw) {
  let seen = "";
  const check = () => {
    const now = `${element.clientWidth} ${isDark()}`;
    if (now === seen) return;
    seen = now;
    if (element.clientWidth) redraw();
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(check));
  const themes = new MutationObserver(check);
  sizes.observe(element);
  themes.observe(document.body, { attributeFilter: ["class", "data-jp-theme-light"] });
  return () => {
    sizes.disconnect();
    themes.disconnect();
  };
}
