// Share links and exports.

const EXPORTS = [
  ["svg", "SVG"],
  ["pdf", "PDF"],
  ["png", "PNG"],
  ["html", "Interactive HTML"],
  ["json", "JSON"],
];

function shareLine(fragment) {
  const address = location.href.split("#")[0] + fragment;
  const box = h("input.ss-link", { type: "text", readonly: true, value: address, "aria-label": "Share link" });
  const copy = button("Copy link", async () => {
    box.select();
    // The clipboard API is missing over plain HTTP, as on a classroom network.
    if (navigator.clipboard) await navigator.clipboard.writeText(address);
    else document.execCommand("copy");
    fill(copy, "Copied");
  });
  return h("div.ss-row", {}, copy, box);
}

function exportPanel(fragment, onExport) {
  return h(
    "div.ss-halves",
    {},
    h(
      "div",
      {},
      h("h4", {}, "Download"),
      h("div.ss-row", {}, EXPORTS.map(([kind, label]) => button(label, () => onExport(kind)))),
      h("p.ss-caption", {}, "The figures are laid out for print. The HTML file works offline."),
    ),
    h(
      "div",
      {},
      h("h4", {}, "Share"),
      shareLine(fragment),
      h("p.ss-caption", {}, "The link itself holds the passage, the question, the model and the edits."),
    ),
  );
}
