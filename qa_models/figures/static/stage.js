// What linked views share: the stretch of the text on show, the contrast, and what is pointed at.
// A point is {passage, question, asked}: two token positions, either null, and the question's text.

const NARROWEST_WINDOW = 4;

class Stage {
  constructor() {
    this.listeners = [];
    this.contrast = 1;
    this.fitting = 50;
    this.reset(1, 0);
  }

  // Returns a function that stops the listening.
  on(topic, listener) {
    const entry = { topic, listener };
    this.listeners.push(entry);
    return () => (this.listeners = this.listeners.filter((other) => other !== entry));
  }

  emit(topic) {
    for (const entry of this.listeners) if (entry.topic === topic) entry.listener();
  }

  reset(length, centre) {
    Object.assign(this, { length, centre, zoom: null, hovered: null, selected: null });
  }

  get size() {
    return Math.min(this.length, this.zoom ?? this.fitting);
  }

  get start() {
    return clamp(Math.round(this.centre + 0.5 - this.size / 2), 0, this.length - this.size);
  }

  shows(position) {
    return position >= this.start && position < this.start + this.size;
  }

  // `zoom` is how many tokens to show; null shows as many as can be labelled.
  moveTo(centre, zoom = this.zoom) {
    this.centre = centre;
    this.zoom = zoom && clamp(Math.round(zoom), Math.min(NARROWEST_WINDOW, this.length), this.length);
    this.emit("view");
  }

  fit(tokens) {
    if (tokens === this.fitting) return;
    this.fitting = tokens;
    this.emit("view");
  }

  setContrast(contrast) {
    this.contrast = contrast;
    this.emit("view");
  }

  hover(point) {
    this.hovered = point;
    this.emit("hover");
  }

  select(point) {
    this.selected = point;
    if (point?.passage != null && !this.shows(point.passage)) this.moveTo(point.passage);
    this.emit("select");
  }
}

function contrastControl(stage) {
  const oninput = (event) => stage.setContrast(Number(event.target.value));
  const slider = h("input", { type: "range", min: 1, max: 5, step: 0.5, value: 1, oninput });
  return h("label.ss-field", { title: "Brings out small weights" }, "Contrast", slider);
}

const middleOf = (span) => (span.first + span.last) / 2;
