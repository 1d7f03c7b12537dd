// The browser's half of bridge.py.

const VIEWS = {};
const channels = new Map();

window.SpanScope = {
  mount(name, element, props, watch, trigger) {
    // A view that kept its last good content shows the mistake above it.
    const alert = h("p.ss-alert", { role: "alert", hidden: true });
    const view = new VIEWS[name](trigger);
    element.firstElementChild.replaceChildren(h("div.ss", {}, alert, view.element));
    let newest = 0;
    const show = () => {
      const data = JSON.parse(props.value);
      // A slow answer must not replace the answer to a later request.
      if (data.serial < newest) return;
      newest = data.serial;
      fill(alert, data.error).hidden = !data.error;
      if (data.error) alert.scrollIntoView({ block: "nearest" });
      else view.show(data);
      view.settle?.(data);
    };
    watch("value", show);
    show();
  },

  deliver(name, value) {
    if (value) channels.get(name)?.(JSON.parse(value));
  },
};

function toast(text) {
  const note = h("div.ss.ss-toast", {}, h("p.ss-alert", { role: "alert" }, text));
  document.body.append(note);
  setTimeout(() => note.remove(), 8000);
}

channels.set("alert", ({ error }) => toast(error));

channels.set("download", ({ error, name, base64 }) => {
  if (error) return toast(error);
  const address = URL.createObjectURL(new Blob([bytesOf(base64)]));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
});

function statusLine({ error, note, progress }) {
  if (error) return h("p.ss-alert", { role: "alert" }, error);
  if (note) return h("p.ss-notice", { role: "status" }, note);
  return progress && h("div.ss-row", { role: "status" }, h("progress", { value: progress.share }), progress.stage);
}

channels.set("open", ({ changes }) => dispatchEvent(new CustomEvent("spanscope-open", { detail: changes })));
