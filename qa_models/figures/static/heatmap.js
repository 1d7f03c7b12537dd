// One Plotly heatmap of the stage's window: a column for each token, a row for each question word.

const TOKEN_WIDTH = 16;
const NARROWEST_LABEL = 13;
const ROW_HEIGHT = 17;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Heatmap {
  constructor(stage, setsWindow = true) {
    Object.assign(this, { stage, setsWindow });
    this.plot = h("div.ss-plot");
    this.lights = Object.fromEntries(
      ["hovered", "selected"].map((kind) => [
        kind,
        [0, 1].map(() => h(`div.ss-light.ss-${kind}`, { hidden: true })),
      ]),
    );
    this.tip = h("div.ss-tip", { hidden: true, role: "status" });
    this.element = h(
      "div.ss-heatmap",
      {
        tabindex: 0,
        role: "group",
        onpointermove: (event) => this.point(this.cellAt(event)),
        onpointerleave: () => this.point(null),
        onblur: () => this.point(null),
        onkeydown: (event) => this.onKey(event),
      },
      this.plot,
      Object.values(this.lights),
      this.tip,
    );
    this.stops = [
      stage.on("view", () => this.draw()),
      stage.on("hover", () => this.light()),
      stage.on("select", () => this.light()),
      whenRestyled(this.plot, () => this.draw()),
    ];
  }

  // grid: {rows, columnLabels, rowLabels, columnTitle, rowTitle, scaleTitle, top, diverging,
  //        answer, asked, map, describe(row, column)}. `asked` is set if rows are question words.
  show(grid) {
    this.grid = grid;
    this.point(null);
    this.element.setAttribute("aria-label", `Heatmap of ${grid.scaleTitle}; arrow keys move, Enter selects`);
    this.draw();
  }

  dispose() {
    this.stops.forEach((stop) => stop());
    Plotly.purge(this.plot);
  }

  draw() {
    const { grid, stage, plot } = this;
    if (!grid || !plot.clientWidth || grid.columnLabels.length !== stage.length) return;
    const narrow = plot.clientWidth < 480;
    const margin = { l: narrow ? 84 : 108, r: narrow ? 60 : 66, t: 8, b: 84, autoexpand: false };
    const fitting = Math.max(NARROWEST_WINDOW, Math.floor((plot.clientWidth - margin.l - margin.r) / TOKEN_WIDTH));
    // Only a change of its own width counts, or heatmaps of two widths would never settle.
    if (this.setsWindow && fitting !== this.fitting) stage.fit((this.fitting = fitting));

    const { start, size } = stage;
    const height = Math.max(48, grid.rows.length * (grid.rows.length > 6 ? ROW_HEIGHT : 24));
    this.area = { left: margin.l, top: margin.t, width: plot.clientWidth - margin.l - margin.r, height };
    const every = Math.ceil((size * NARROWEST_LABEL) / this.area.width);
    const ticks = Array.from({ length: Math.ceil(size / every) }, (_, i) => start + i * every);
    const bottom = grid.diverging ? -grid.top : 0;
    const trace = {
      type: "heatmap",
      z: grid.rows.map((row) => row.subarray(start, start + size)),
      x0: start,
      zmin: bottom,
      zmax: grid.top,
      colorscale: colourScale(grid.diverging, stage.contrast),
      xgap: every > 1 ? 0 : 1,
      ygap: 1,
      hoverinfo: "none",
      colorbar: {
        title: { text: grid.scaleTitle, side: "right", font: { size: 11 } },
        tickfont: { size: 10 },
        ...{ x: 1, xpad: 6, y: 1, ypad: 0, yanchor: "top", thickness: 9, outlinewidth: 0 },
        ...{ lenmode: "pixels", len: clamp(height, 70, 220), tickformat: ".2~r" },
        // Left to itself, Plotly may label a short bar with 0 alone.
        tickvals: [bottom, (bottom + grid.top) / 2, grid.top],
        ticklabeloverflow: "allow",
      },
    };
    const axis = { showgrid: false, zeroline: false, ticks: "", tickmode: "array" };
    const layout = {
      ...baseLayout(plot),
      height: height + margin.t + margin.b,
      margin,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: {
        ...axis,
        range: [start - 0.5, start + size - 0.5],
        tickvals: ticks,
        ticktext: ticks.map((position) => this.columnTick(position)),
        tickangle: -50,
        title: { text: grid.columnTitle, standoff: 60, font: { size: 11 } },
      },
      yaxis: {
        ...axis,
        range: [grid.rows.length - 0.5, -0.5],
        fixedrange: true,
        tickvals: grid.rowLabels.map((_, row) => row),
        ticktext: grid.rowLabels.map((label) => plotLabel(label, narrow ? 10 : 14)),
        title: { text: grid.rowTitle, standoff: 80, font: { size: 11 } },
      },
    };
    const isNew = !plot.on;
    Plotly.react(plot, [trace], layout, PLOT_CONFIG);
    if (isNew) this.listen();
    this.light();
  }

  columnTick(position) {
    const label = plotLabel(this.grid.columnLabels[position], 12);
    const { answer } = this.grid;
    const inAnswer = answer && position >= answer.first && position <= answer.last;
    return inAnswer ? `<span style="color:${palette().answer}"><b>${label}</b></span>` : label;
  }

  listen() {
    this.plot.on("plotly_click", ({ event }) => this.choose(this.cellAt(event)));
    this.plot.on("plotly_relayout", (change) => {
      const [low, high] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
      if (low !== undefined) this.stage.moveTo((low + high) / 2, high - low);
    });
  }

  cellAt({ clientX, clientY }) {
    if (!this.area) return null;
    const box = this.element.getBoundingClientRect();
    const across = (clientX - box.left - this.area.left) / this.area.width;
    const down = (clientY - box.top - this.area.top) / this.area.height;
    if (across < 0 || across >= 1 || down < 0 || down >= 1) return null;
    const column = this.stage.start + Math.floor(across * this.stage.size);
    return { column, row: Math.floor(down * this.grid.rows.length) };
  }

  pointOf({ column, row }) {
    const { asked, map } = this.grid;
    return { passage: column, question: asked === undefined ? null : row, asked, map };
  }

  point(cell) {
    if (cell?.column === this.cell?.column && cell?.row === this.cell?.row) return;
    this.cell = cell;
    this.tip.hidden = !cell;
    this.stage.hover(cell && this.pointOf(cell));
    if (!cell) return;
    fill(this.tip, this.grid.describe(cell.row, cell.column));
    const { left, top } = this.boxOf(cell.column, cell.row);
    const room = this.element.clientWidth - this.tip.offsetWidth;
    this.tip.style.left = `${clamp(left - this.tip.offsetWidth / 2, 0, room)}px`;
    this.tip.style.top = `${top - this.tip.offsetHeight - 6}px`;
  }

  choose(cell) {
    if (cell) this.stage.select(this.pointOf(cell));
  }

  onKey(event) {
    if (event.key === "Enter") return this.choose(this.cell);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [across, down] = this.cell ? ARROWS[event.key] : [0, 0];
    const from = this.cell ?? { column: this.stage.start, row: 0 };
    const column = clamp(from.column + across, 0, this.stage.length - 1);
    if (!this.stage.shows(column)) this.stage.moveTo(column);
    this.point({ column, row: clamp(from.row + down, 0, this.grid.rows.length - 1) });
  }

  // In pixels. A null column or row means all of them.
  boxOf(column, row) {
    const { left, top, width, height } = this.area;
    const [across, down] = [width / this.stage.size, height / this.grid.rows.length];
    return {
      ...(column == null ? { left, width } : { left: left + (column - this.stage.start) * across, width: across }),
      ...(row == null ? { top, height } : { top: top + row * down, height: down }),
    };
  }

  // Overlays rather than Plotly shapes, so that hovering never redraws the plot.
  light() {
    if (!this.area) return;
    for (const [kind, [columnLight, rowLight]] of Object.entries(this.lights)) {
      const point = this.stage[kind];
      const column = point?.passage != null && this.stage.shows(point.passage) ? point.passage : null;
      const row = point?.asked === this.grid.asked ? point?.question : null;
      for (const [light, box] of [
        [columnLight, column != null && this.boxOf(column, null)],
        [rowLight, row != null && this.boxOf(null, row)],
      ]) {
        light.hidden = !box;
        for (const [side, pixels] of Object.entries(box)) light.style[side] = `${pixels}px`;
      }
    }
  }
}
