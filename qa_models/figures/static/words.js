// A passage or a question exactly as given, with words that can be pointed at, shaded and marked.

class Words {
  // `side` is "passage" or "question".
  constructor(stage, side) {
    Object.assign(this, { stage, side, spans: [], lit: {} });
    const positionOf = (event) => event.target.dataset?.position;
    const at = (act) => (event) => act(positionOf(event) === undefined ? null : this.pointAt(Number(positionOf(event))));
    this.element = h(`div.ss-words.ss-${side}`, {
      role: "group",
      "aria-label": `The ${side}; arrow keys move between words, Enter selects one`,
      dir: "auto",
      onpointerover: at((point) => stage.hover(point)),
      onfocusin: at((point) => stage.hover(point)),
      onpointerleave: () => stage.hover(null),
      onfocusout: () => stage.hover(null),
      onclick: at((point) => this.toggle(point)),
      onkeydown: (event) => positionOf(event) && this.onKey(event, Number(positionOf(event))),
    });
    this.stops = [stage.on("hover", () => this.light()), stage.on("select", () => this.light())];
  }

  dispose() {
    this.stops.forEach((stop) => stop());
  }

  // `marked` and `gold` are {first, last}; `marked.guess` draws it as a mere guess.
  show({ text, words, gaps, unknown }, marked = null, gold = null) {
    this.text = text;
    this.mark = marked && h(marked.guess ? "mark.ss-guess" : "mark");
    const content = document.createDocumentFragment();
    const within = (span, position) => span && position >= span.first && position <= span.last;
    this.spans = words.map((word, position) => {
      const span = document.createElement("span");
      span.textContent = word;
      span.dataset.position = position;
      span.tabIndex = position === (marked?.first ?? 0) ? 0 : -1;
      span.role = "button";
      if (within(gold, position)) span.classList.add("ss-gold");
      if (position === marked?.first) content.append(gaps[position], this.mark);
      const parent = within(marked, position) ? this.mark : content;
      parent.append(position === marked?.first ? "" : gaps[position], span);
      return span;
    });
    content.append(gaps.at(-1));
    for (const position of unknown) {
      this.spans[position].classList.add("ss-unknown");
      this.spans[position].title = "Unknown word: it has no GloVe vector";
    }
    this.element.replaceChildren(content);
    this.light();
  }

  scrollToMark() {
    const { element, mark } = this;
    if (mark) element.scrollTop = mark.offsetTop - element.clientHeight / 2;
  }

  // Blue for positive values and orange for negative ones, relative to the largest.
  shade(values) {
    const top = values ? largest(values) : 0;
    this.spans.forEach((span, position) => {
      const strength = top ? (Math.abs(values[position] || 0) / top) ** (1 / this.stage.contrast) : 0;
      const colour = values?.[position] < 0 ? "224 130 20" : "43 127 196";
      span.style.backgroundColor = strength > 0.01 ? `rgb(${colour} / ${0.7 * strength})` : "";
    });
  }

  pointAt(position) {
    return this.side === "passage"
      ? { passage: position, question: null }
      : { passage: null, question: position, asked: this.text };
  }

  toggle(point) {
    const { selected } = this.stage;
    const same = selected?.passage === point?.passage && selected?.question === point?.question;
    this.stage.select(same ? null : point);
  }

  onKey(event, position) {
    const last = this.spans.length - 1;
    const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -last, End: last };
    if (event.key === "Enter" || event.key === " ") this.toggle(this.pointAt(position));
    else if (event.key === "Escape") this.stage.select(null);
    else if (event.key in moves) {
      const next = this.spans[clamp(position + moves[event.key], 0, last)];
      this.spans[position].tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    } else return;
    event.preventDefault();
  }

  light() {
    for (const kind of ["hovered", "selected"]) {
      const point = this.stage[kind];
      const isMine = this.side === "passage" || point?.asked === this.text;
      this.lit[kind]?.classList.remove(`ss-${kind}`);
      this.lit[kind] = isMine ? this.spans[point?.[this.side]] : undefined;
      this.lit[kind]?.classList.add(`ss-${kind}`);
    }
  }
}
