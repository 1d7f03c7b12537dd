// Small DOM helpers. Strings always become text nodes, so users' text can never be markup.

function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return fill(element, ...children);
}

// Replaces the children, keeping keyboard focus on the control of the same name.
function fill(element, ...children) {
  const nameOf = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) {
    const controls = [...element.querySelectorAll("button, select, input")];
    controls.find((control) => nameOf(control) === focused)?.focus({ preventScroll: true });
  }
  return element;
}

function button(label, onclick, attributes = {}) {
  return h("button.ss-button", { type: "button", onclick, ...attributes }, label);
}

// `options` are [value, text] pairs; `onChoose` gets the value itself, whatever its type.
function menu(label, options, current, onChoose) {
  const onchange = (event) => onChoose(options[event.target.selectedIndex][0]);
  const items = options.map(([value, text]) => h("option", { selected: value === current }, text));
  return h("label.ss-field", {}, label, h("select", { onchange, "aria-label": label }, items));
}

function switcher(label, options, current, onChoose) {
  const choices = options.map(([value, text]) =>
    button(text, () => onChoose(value), { "aria-pressed": String(value === current) }),
  );
  return h("div.ss-switcher", { role: "group", "aria-label": label }, choices);
}

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0)}%`;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0);
const isDark = () => document.body.classList.contains("dark");

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const floats = (base64) => new Float32Array(bytesOf(base64).buffer);

// Calls `redraw` when the element's width or the theme changes; returns a function that stops it.
function whenRestyled(element, redraw) {
  let seen = "";
  const check = () => {
    const now = `${element.clientWidth} ${isDark()}`;
    if (now === seen) return;
    seen = now;
    if (element.clientWidth) redraw();
  };
  const observers = [new ResizeObserver(() => requestAnimationFrame(check)), new MutationObserver(check)];
  observers[0].observe(element);
  observers[1].observe(document.body, { attributeFilter: ["class"] });
  return () => observers.forEach((observer) => observer.disconnect());
}
