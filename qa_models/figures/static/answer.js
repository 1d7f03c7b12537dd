// The answer, its rivals, and the diagram of the model that gave them.

const LOW_CONFIDENCE = 0.25;

function answerLine(reading) {
  const [best] = reading.candidates;
  if (reading.abstained) {
    return h(
      "div.ss-answer",
      {},
      h("strong.ss-none", {}, "No answer found"),
      h(
        "span.ss-muted",
        {},
        `${percent(reading.no_answer_probability)} likely that the passage has none. Best guess: “${best.text}”`,
      ),
    );
  }
  return h(
    "div.ss-answer",
    {},
    h("strong", {}, best.text),
    h("span.ss-probability", { title: "The chance that this span is the answer" }, percent(best.probability)),
    best.probability < LOW_CONFIDENCE && h("span.ss-badge.ss-warning", {}, "low confidence"),
  );
}

function candidateList(reading, current, onChoose) {
  const items = reading.candidates.map((span, index) =>
    h(
      "button.ss-candidate",
      {
        type: "button",
        "aria-pressed": String(index === current),
        style: `--share: ${100 * span.probability}%`,
        onclick: () => onChoose(index),
      },
      h("span", {}, span.text),
      h("span.ss-muted", {}, percent(span.probability)),
    ),
  );
  return h("div.ss-candidates", {}, items);
}

function goldLine(gold) {
  if (!gold) return null;
  const text = gold.text == null ? "the passage gives none" : h("span.ss-gold", {}, gold.text);
  return h("p.ss-muted.ss-reference", {}, `${gold.source}: `, text);
}

function noticeList(notices) {
  return notices.map((notice) => h("p.ss-notice", {}, notice));
}

function layerDiagram(reading, onChoose) {
  const chip = (map) =>
    h(
      "button.ss-button.ss-chip",
      { type: "button", onclick: () => onChoose(map) },
      [DIRECTION_TITLES[map.direction], map.title].filter(Boolean).join(": "),
      usageBadge(map),
    );
  const stages = reading.layers.map(({ name, description, maps }) =>
    h(
      "li",
      {},
      h("strong", {}, name),
      h("span.ss-muted", {}, description),
      reading.maps.filter((map) => maps.includes(map.name)).map(chip),
    ),
  );
  return h("ol.ss-layers", { "aria-label": `The layers of ${reading.model}` }, stages);
}
