// What all Plotly drawing shares: colours, settings, and a chart that follows theme and width.

const PLOT_CONFIG = {
  displayModeBar: false,
  displaylogo: false,
  showSendToCloud: false,
  typesetMath: false,
  showTips: false,
  doubleClick: false,
};

// Lightness alone orders the sequential scales, and blue against orange survives colour blindness.
const PALETTES = {
  light: {
    ink: "#1f2937",
    grid: "#e5e7eb",
    answer: "#b45309",
    sequential: ["#f3f7fb", "#b5d8ea", "#549fcd", "#1f5da6", "#0b2152"],
    diverging: ["#9a4506", "#f0a95c", "#f6f6f6", "#74add6", "#14468f"],
  },
  dark: {
    ink: "#e5e7eb",
    grid: "#334155",
    answer: "#fbbf24",
    sequential: ["#151e30", "#1d4a80", "#2f8fc0", "#8fd6e0", "#f2fbe0"],
    diverging: ["#ffc37a", "#a85d16", "#1b2230", "#2673b0", "#a5e0fa"],
  },
};
const palette = () => PALETTES[isDark() ? "dark" : "light"];

function baseLayout(element) {
  return {
    width: element.clientWidth,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: palette().ink, size: 12, family: getComputedStyle(element).fontFamily },
  };
}

// Contrast moves the colour stops, not the data, so the colour bar stays truthful.
function colourScale(diverging, contrast) {
  const colours = palette()[diverging ? "diverging" : "sequential"];
  return colours.map((colour, index) => {
    const place = index / (colours.length - 1);
    if (!diverging) return [place ** contrast, colour];
    return [0.5 + (Math.sign(place - 0.5) * Math.abs(2 * place - 1) ** contrast) / 2, colour];
  });
}

// Plotly reads tags and entities in labels.
function plotLabel(text, longest) {
  const characters = [...text];
  const short = characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// A titled figure that was built in Python.
class Chart {
  constructor(onPick) {
    this.title = h("h4");
    this.plot = h("div.ss-plot");
    this.element = h("figure.ss-card.ss-chart", {}, this.title, this.plot);
    this.onPick = onPick;
    whenRestyled(this.plot, () => this.draw());
  }

  show(chart) {
    this.element.hidden = !chart;
    this.figure = chart?.figure;
    fill(this.title, chart?.title);
    this.draw();
  }

  draw() {
    if (!this.figure || !this.plot.clientWidth) return;
    const { data, layout } = structuredClone(this.figure);
    for (const axis of [layout.xaxis, layout.yaxis]) axis.gridcolor = palette().grid;
    const isNew = !this.plot.on;
    Plotly.react(this.plot, data, { ...layout, ...baseLayout(this.plot) }, PLOT_CONFIG);
    if (isNew) this.plot.on("plotly_click", ({ points }) => this.onPick?.(points[0]));
  }
}

// Charts by name, kept between updates so that Plotly redraws them in place.
class ChartGrid {
  constructor(onPick) {
    this.element = h("div.ss-charts");
    this.charts = new Map();
    this.onPick = onPick;
  }

  show(charts) {
    for (const { name } of charts) {
      if (!this.charts.has(name)) this.charts.set(name, new Chart(this.onPick));
    }
    fill(this.element, charts.map(({ name }) => this.charts.get(name).element));
    for (const chart of charts) this.charts.get(chart.name).show(chart);
  }
}
