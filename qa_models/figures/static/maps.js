// Attention maps as the viewer holds them, and the panel that shows one direction.

const C2Q = "context_to_question";
const Q2C = "question_to_context";
const DIRECTION_TITLES = { [C2Q]: "Context-to-question", [Q2C]: "Question-to-context" };

// Every map becomes `rows`: one for each question word (or one in all), along the passage.
function unpackReading(reading) {
  const length = reading.passage.words.length;
  const maps = reading.maps.map((map) => {
    const all = floats(map.weights);
    const rows = Array.from({ length: all.length / length }, (_, row) =>
      all.subarray(row * length, (row + 1) * length),
    );
    return { ...map, rows, top: largest(all) };
  });
  return { ...reading, maps, start: floats(reading.start ?? ""), end: floats(reading.end ?? "") };
}

function meanRow(rows) {
  return rows[0].map((_, column) => rows.reduce((sum, row) => sum + row[column], 0) / rows.length);
}

function subtractMaps(map, other) {
  const rows = map.rows.map((row, r) => row.map((value, column) => value - other.rows[r][column]));
  return { ...map, rows, top: largest(rows.map(largest)) || 1e-3, difference: true };
}

function howToRead(map) {
  if (map.difference) return "Blue cells have more weight, orange cells less.";
  if (map.direction === C2Q) {
    return "Each column is one passage word looking at the question’s words, and sums to 1.";
  }
  if (map.direction !== Q2C) return "Each cell says how alike two words are, from −1 to 1; nothing sums to 1.";
  return map.pooled
    ? "The row is the whole question looking at the passage, and sums to 1 over the passage."
    : "Each row is one question word looking at the passage, and sums to 1 over the passage.";
}

function gridOf(reading, map, top = map.top) {
  const [passage, question] = [reading.passage.words, reading.question.words];
  const describe = (row, column) => {
    const [inPassage, inQuestion] = [`“${passage[column]}”`, map.pooled ? "the question" : `“${question[row]}”`];
    const pair = map.direction === C2Q ? [inPassage, inQuestion] : [inQuestion, inPassage];
    return `${pair.join(map.direction in DIRECTION_TITLES ? " → " : " and ")}: ${map.rows[row][column].toFixed(3)}`;
  };
  const isAttention = map.direction in DIRECTION_TITLES;
  return {
    rows: map.rows,
    columnLabels: passage,
    rowLabels: map.pooled ? ["all words"] : question,
    columnTitle: "Passage",
    rowTitle: "Question",
    scaleTitle: map.difference ? "difference" : isAttention ? "weight" : "cosine",
    top,
    diverging: map.difference || !isAttention,
    answer: reading.candidates[0],
    asked: map.pooled ? undefined : reading.question.text,
    map: map.name,
    describe,
  };
}

function usageBadge(map) {
  const kind = map.used_by_model ? "ss-used" : "ss-derived";
  return h(`span.ss-badge.${kind}`, { title: map.description }, map.used_by_model ? "used by the model" : "derived");
}

class MapPanel {
  constructor(stage, direction, onChoose) {
    Object.assign(this, { direction, onChoose });
    this.heatmap = new Heatmap(stage);
    this.header = h("header");
    this.caption = h("p.ss-caption");
    this.method = h("div");
    this.details = h("details.ss-method", {}, h("summary", {}, "Equation"), this.method);
    this.element = h(
      "section.ss-map",
      { "data-direction": direction },
      this.header,
      this.caption,
      this.heatmap.element,
      this.details,
    );
  }

  // Maps of neither direction, such as cosines, are offered beside context-to-question.
  choices(reading) {
    return reading.maps.filter((map) => (map.direction === Q2C) === (this.direction === Q2C));
  }

  chosen(reading) {
    const choices = this.choices(reading);
    return choices.find((map) => map.name === this.name) ?? choices[0];
  }

  choose(name) {
    this.name = name;
    this.onChoose();
  }

  show(reading, map = this.chosen(reading), top = map.top) {
    const choices = this.choices(reading).map(({ name, title }) => [name, title]);
    const title = DIRECTION_TITLES[map.direction];
    fill(
      this.header,
      h("h4", {}, title ? `${title} attention` : map.title),
      usageBadge(map),
      choices.length > 1 && switcher("Map", choices, map.name, (name) => this.choose(name)),
    );
    fill(this.caption, howToRead(map), !map.used_by_model && map.description && ` ${map.description}`);
    this.details.hidden = !map.equation;
    fill(this.method, h("code", {}, map.equation), map.used_by_model && h("p", {}, map.description));
    this.heatmap.show(gridOf(reading, map, top));
  }
}
