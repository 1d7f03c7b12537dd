// The whole passage in one strip: start and end probabilities, and a handle that moves the window.

const OVERVIEW_HEIGHT = 40;
const BOUNDARY_COLOURS = ["#2b7fc4", "#e08214"];

class Overview {
  constructor(stage) {
    this.stage = stage;
    this.canvas = h("canvas");
    this.handle = h("div.ss-handle");
    const drag = (event) => {
      if (event.buttons !== 1) return;
      this.track.setPointerCapture(event.pointerId);
      const box = this.track.getBoundingClientRect();
      stage.moveTo(((event.clientX - box.left) / box.width) * stage.length);
    };
    this.track = h(
      "div.ss-track",
      {
        role: "slider",
        tabindex: 0,
        "aria-label": "Part of the passage on show",
        "aria-valuemin": 1,
        onpointerdown: drag,
        onpointermove: drag,
        onkeydown: (event) => this.onKey(event),
      },
      this.canvas,
      this.handle,
    );
    this.range = h("span.ss-range");
    const zoom = (factor) => () => stage.moveTo(stage.centre, factor && stage.size * factor);
    const key = (side, text) => h("span.ss-key", { style: `--key: ${BOUNDARY_COLOURS[side]}` }, text);
    this.element = h(
      "div.ss-overview",
      {},
      h(
        "div.ss-row",
        {},
        h("span", {}, "Chance that the answer ", key(0, "starts"), key(1, "ends")),
        this.range,
        h(
          "div.ss-switcher",
          {},
          button("−", zoom(2), { "aria-label": "Zoom out" }),
          button("Fit", zoom(null)),
          button("+", zoom(0.5), { "aria-label": "Zoom in" }),
        ),
        contrastControl(stage),
      ),
      this.track,
    );
    stage.on("view", () => this.place());
    whenRestyled(this.track, () => this.paint());
  }

  show(readings) {
    this.readings = readings;
    this.paint();
  }

  paint() {
    const [width, middle] = [this.track.clientWidth, OVERVIEW_HEIGHT / 2];
    if (!this.readings || !width) return;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: OVERVIEW_HEIGHT * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = palette().grid;
    pen.fillRect(0, middle, width, 1);
    pen.globalAlpha = this.readings.length > 1 ? 0.55 : 1;
    const step = width / this.stage.length;
    for (const { start, end } of this.readings) {
      [start, end].forEach((probabilities, side) => {
        pen.fillStyle = BOUNDARY_COLOURS[side];
        probabilities.forEach((probability, position) => {
          const height = (side ? 1 : -1) * probability * (middle - 2);
          if (probability > 0.002) pen.fillRect(position * step, middle, Math.max(step - 1, 2), height);
        });
      });
    }
    this.place();
  }

  place() {
    const { start, size, length } = this.stage;
    this.handle.style.left = `${(100 * start) / length}%`;
    this.handle.style.width = `${(100 * size) / length}%`;
    this.track.setAttribute("aria-valuenow", start + 1);
    this.track.setAttribute("aria-valuemax", length - size + 1);
    const part = `Tokens ${start + 1}–${start + size} of ${length}; drag the frame`;
    fill(this.range, size < length ? part : `All ${length} tokens`);
  }

  onKey(event) {
    const { start, size, length } = this.stage;
    const moves = { ArrowLeft: -size / 4, ArrowRight: size / 4, Home: -length, End: length };
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.stage.moveTo(start + size / 2 + moves[event.key]);
  }
}
