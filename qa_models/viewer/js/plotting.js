// What all Plotly drawing shares: colours and settings.

import { isDark } from "./dom.js";
import { PALETTES } from "./generated/constants.js";

export const PLOT_CONFIG = {
  displayModeBar: false,
  displaylogo: false,
  showSendToCloud: false,
  typesetMath: false,
  showTips: false,
  doubleClick: false,
};

export const palette = () =>
  isDark() ? { ink: "#e5e7eb", grid: "#334155" } : { ink: "#1f2937", grid: "#e5e7eb" };

/** @param {HTMLElement} element */
export function baseLayout(element) {
  return {
    width: element.clientWidth,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: palette().ink, size: 12, family: getComputedStyle(element).fontFamily },
  };
}

/**
 * Contrast moves the colour stops, not the data, so the colour bar stays truthful.
 * @param {{palette: string}} heatmap
 * @param {number} contrast
 * @returns {[place: number, colour: string][]}
 */
export function colourScale(heatmap, contrast) {
  const colours = PALETTES[isDark() ? "dark" : "light"][heatmap.palette];
  return colours.map((colour, index) => {
    const place = index / (colours.length - 1);
    if (heatmap.palette !== "diverging") return [place ** contrast, colour];
    return [0.5 + (Math.sign(place - 0.5) * Math.abs(2 * place - 1) ** contrast) / 2, colour];
  });
}
