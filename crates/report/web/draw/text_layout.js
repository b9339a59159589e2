// Truncates and wraps SVG text, without access to font metrics.

import { drawText, FONT_SIZE } from "#draw/svg.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { TextStyle } from "#draw/svg.js" */

/**
 * @typedef {{content: Content, bottom: number}} Block Content with the y coordinate below it.
 * @typedef {{name: string, drawSymbol: (x: number, y: number) => Content}} LegendEntry
 */

const LINE_HEIGHT = 1.35;

/** @param {string} character */
function estimateEmWidth(character) {
  if (" .,:;iljtfr()".includes(character)) return 0.33;
  // CJK characters start at U+2E80.
  if (character > "\u2e7f") return 1;
  return /[A-Zmw%]/.test(character) ? 0.73 : 0.57;
}

/**
 * Overestimates slightly, because the viewer's font is unknown.
 * @type {(text: string, size?: number) => number}
 */
export function estimateTextWidth(text, size = FONT_SIZE) {
  return size * [...text].reduce((sum, character) => sum + estimateEmWidth(character), 0);
}

/**
 * Elides the middle, because identifiers often differ only in their suffixes.
 * @type {(text: string, maxWidth: number, size?: number) => string}
 */
export function truncateText(text, maxWidth, size = FONT_SIZE) {
  const width = estimateTextWidth(text, size);
  if (width <= maxWidth) return text;
  const characters = [...text];
  const endLength = Math.floor((characters.length * maxWidth) / width / 2) - 1;
  return endLength < 1 ? "…" : `${characters.slice(0, endLength).join("")}…${characters.slice(-endLength).join("")}`;
}

/** @type {(left: number, top: number, text: string, maxWidth: number, style?: TextStyle) => Block} */
export function drawParagraph(left, top, text, maxWidth, style = {}) {
  const size = style.size ?? FONT_SIZE;
  const effectiveSize = style.isBold ? 1.1 * size : size;
  const lines = [];
  for (const word of text.split(" ")) {
    const extended = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && estimateTextWidth(extended, effectiveSize) <= maxWidth) lines[lines.length - 1] = extended;
    else lines.push(truncateText(word, maxWidth, effectiveSize));
  }
  const content = lines.map((line, index) => drawText(left, top + size * (1 + LINE_HEIGHT * index), line, style));
  return { content, bottom: top + LINE_HEIGHT * size * lines.length };
}

/** @type {(left: number, top: number, entries: LegendEntry[], maxWidth: number) => Block} */
export function drawLegend(left, top, entries, maxWidth) {
  let [x, y] = [left, top + 9];
  const content = entries.map(({ name, drawSymbol }) => {
    const label = truncateText(name, maxWidth - 22);
    if (x > left && x + 20 + estimateTextWidth(label) > left + maxWidth) [x, y] = [left, y + 18];
    const entry = [drawSymbol(x + 7, y), drawText(x + 19, y + 4, label)];
    x += 32 + estimateTextWidth(label);
    return entry;
  });
  return { content, bottom: entries.length > 0 ? y + 11 : top };
}
