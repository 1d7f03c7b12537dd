// Small pictures of numbers, one pixel for each, which CSS enlarges.

import { clamp, h, isDark } from "../dom.js";
import { PALETTES } from "../generated/constants.js";
import { decimal } from "./numbers.js";

/** @param {string} palette */
const coloursOf = (palette) =>
  PALETTES[isDark() ? "dark" : "light"][palette].map((colour) =>
    [1, 3, 5].map((start) => Number.parseInt(colour.slice(start, start + 2), 16)),
  );

/**
 * @param {ArrayLike<number>[]} rows
 * @param {number} top The number with the strongest colour.
 * @param {string} palette
 */
export function pixels(rows, top, palette = "diverging") {
  const [width, height, colours] = [rows[0].length, rows.length, coloursOf(palette)];
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const value = rows[Math.floor(pixel / width)][pixel % width] / (top || 1) || 0;
    const share = clamp(palette === "diverging" ? (value + 1) / 2 : value, 0, 0.999);
    const place = share * (colours.length - 1);
    const [low, high] = [colours[Math.floor(place)], colours[Math.floor(place) + 1]];
    for (let at = 0; at < 3; at++) {
      image.data[4 * pixel + at] = low[at] + (high[at] - low[at]) * (place % 1);
    }
    image.data[4 * pixel + 3] = 255;
  }
  const canvas = /** @type {HTMLCanvasElement} */ (h("canvas.ss-pixels", { width, height }));
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * A vector. Pointing at one of its cells gives that number.
 * @type {(vector: Float32Array, top: number) => HTMLElement}
 */
export function strip(vector, top) {
  const canvas = pixels([vector], top);
  const numbers = Array.from(vector, (value) => decimal(value));
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${numbers.slice(0, 3).join(", ")}, …`);
  canvas.addEventListener("pointermove", ({ offsetX }) => {
    const at = clamp(
      Math.floor((offsetX / canvas.clientWidth) * vector.length),
      0,
      vector.length - 1,
    );
    canvas.title = `Number ${at + 1}: ${decimal(vector[at], 3)}`;
  });
  return canvas;
}

/**
 * A scale on which a few very large numbers do not leave all the others pale.
 * @param {Float32Array[]} vectors
 */
export function scaleFor(vectors) {
  const sizes = vectors.flatMap((vector) => Array.from(vector, Math.abs)).sort((a, b) => a - b);
  return sizes[Math.floor(0.97 * (sizes.length - 1))];
}
