// SVG primitives and the colour palette.

import { markup } from "#draw/markup.js";

/** @import { Content, Markup } from "#draw/markup.js" */

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {label: string, onClick?: () => void}} HoverPoint A point with a tooltip.
 * @typedef {{svg: Markup, points: HoverPoint[]}} Figure
 * @typedef {{colour: string, buildPath: (radius: number) => string}} MarkerStyle
 * @typedef {{anchor?: string, colour?: string, size?: number, isBold?: boolean}} TextStyle
 */

export const TEXT_COLOUR = "#1c2430";
export const MUTED_COLOUR = "#59636f";
export const GRID_COLOUR = "#e4e7eb";
export const FONT_SIZE = 12;
export const SMALL_TEXT = { size: 11, colour: MUTED_COLOUR };

// The Okabe-Ito palette, ending with the colours that look grey with red-green colour blindness.
const COLOURS = ["#0072b2", "#d55e00", "#1c2430", "#56b4e9", "#cc79a7", "#e69f00", "#009e73"];

/** @type {(offsets: number[]) => MarkerStyle["buildPath"]} */
const createPolygon = (offsets) => (radius) => `m${offsets.map((offset) => (offset * radius).toFixed(1)).join(" ")}z`;
/** @type {MarkerStyle["buildPath"]} */
const buildCircle = (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const SHAPES = [
  buildCircle,
  createPolygon([0, -1.25, 1.2, 2.1, -2.4, 0]),
  createPolygon([-0.9, -0.9, 1.8, 0, 0, 1.8, -1.8, 0]),
  createPolygon([0, -1.3, 1.3, 1.3, -1.3, 1.3, -1.3, -1.3]),
  createPolygon([0, 1.25, 1.2, -2.1, -2.4, 0]),
];

export const BACKGROUND_STYLE = { colour: "#aab1ba", buildPath: buildCircle };

/**
 * Series differ in shape too, so that colour is never the only encoding.
 * @type {(seriesIndex: number) => MarkerStyle}
 */
export const getMarkerStyle = (seriesIndex) => ({
  colour: COLOURS[seriesIndex % COLOURS.length],
  buildPath: SHAPES[seriesIndex % SHAPES.length],
});

/**
 * Draws all markers as one path, omitting those with duplicate rounded coordinates.
 * @type {(points: Point[], style: MarkerStyle, radius: number, isHollow?: boolean) => Content}
 */
export function drawMarkers(points, { colour, buildPath }, radius, isHollow = false) {
  if (points.length === 0) return null;
  const stepsPerPixel = points.length > 1000 ? 1 : 10;
  const roundCoordinate = (value) => Math.round(value * stepsPerPixel) / stepsPerPixel;
  const moveCommands = new Set(points.map(({ x, y }) => `M${roundCoordinate(x)} ${roundCoordinate(y)}`));
  const outline = buildPath(radius);
  const paint = isHollow ? markup`fill="none" stroke="${colour}"` : markup`fill="${colour}" fill-opacity="0.8"`;
  return markup`<path d="${[...moveCommands].join(outline) + outline}" ${paint}/>`;
}

/** @type {(x1: number, y1: number, x2: number, y2: number, colour: string, width?: number) => Markup} */
export function drawLine(x1, y1, x2, y2, colour, width = 1) {
  return markup`<path d="M${x1} ${y1}L${x2} ${y2}" stroke="${colour}" stroke-width="${width}"/>`;
}

/** @type {(points: Point[], colour: string, isDashed?: boolean) => Markup} */
export function drawPolyline(points, colour, isDashed = false) {
  const coordinates = points.map(({ x, y }) => markup`${x},${y} `);
  const stroke = markup`stroke-width="${isDashed ? 1.2 : 2}" stroke-dasharray="${isDashed ? "5 4" : "none"}"`;
  return markup`<polyline points="${coordinates}" fill="none" stroke="${colour}" ${stroke}/>`;
}

/** @type {(x: number, y: number, width: number, height: number, fill: string, stroke?: string) => Markup} */
export function drawRect(x, y, width, height, fill, stroke = "none") {
  return markup`<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${fill}" stroke="${stroke}"/>`;
}

/** @type {(x: number, y: number, content: Content, style?: TextStyle) => Markup} */
export function drawText(x, y, content, style = {}) {
  const { anchor = "start", colour = TEXT_COLOUR, size = FONT_SIZE, isBold = false } = style;
  return markup`<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${colour}" font-size="${size}"
    font-weight="${isBold ? "bold" : "normal"}">${content}</text>`;
}

/** @type {(x: number, y: number, content: Content) => Markup} */
export const translateContent = (x, y, content) => markup`<g transform="translate(${x} ${y})">${content}</g>`;

/** @type {(width: number, height: number, description: string, content: Content) => Markup} */
export function createSvg(width, height, description, content) {
  const background = drawRect(0, 0, width, Math.ceil(height), "#fff");
  return markup`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${Math.ceil(height)}"
    viewBox="0 0 ${width} ${Math.ceil(height)}" role="img" aria-label="${description}"
    font-family="Arial, Helvetica, 'Liberation Sans', sans-serif">${background}${content}</svg>`;
}
