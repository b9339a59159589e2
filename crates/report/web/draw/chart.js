// Scatter, line and bar charts.

import { markup } from "#draw/markup.js";
import { drawPointLabels } from "#draw/point_labels.js";
import { createScale, findMax } from "#draw/scale.js";
import {
  BACKGROUND_STYLE,
  createSvg,
  drawLine,
  drawMarkers,
  drawPolyline,
  drawRect,
  drawText,
  GRID_COLOUR,
  getMarkerStyle,
  MUTED_COLOUR,
  SMALL_TEXT,
  translateContent,
} from "#draw/svg.js";
import { drawLegend, drawParagraph, estimateTextWidth, truncateText } from "#draw/text_layout.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { Bounds } from "#draw/point_labels.js" */
/** @import { Axis, Scale } from "#draw/scale.js" */
/** @import { Figure, MarkerStyle, Point } from "#draw/svg.js" */
/** @import { LegendEntry } from "#draw/text_layout.js" */

/**
 * @typedef {object} Series
 * @property {string} name Series of one name have one style and one legend entry.
 * @property {keyof typeof MARKS} mark
 * @property {number[]} x
 * @property {number[]} y
 * @property {string[]} [labels] The tooltip of each point.
 * @property {(index: number) => void} [onClick]
 *
 * @typedef {object} Chart The counterpart of `Chart` in src/chart.rs.
 * @property {string} title
 * @property {Axis} xAxis
 * @property {Axis} yAxis
 * @property {Series[]} series
 * @property {string[]} [visibleLabels] The labels to draw beside their points, by decreasing priority.
 * @property {string} [caption]
 *
 * @typedef {Series & {style: MarkerStyle}} StyledSeries
 */

const MAX_VISIBLE_LABELS = 16;

/** @type {(points: Point[], style: MarkerStyle, baseline: number) => Content} */
function drawBars(points, { colour }, baseline) {
  const width = points.length > 1 ? points[1].x - points[0].x : 12;
  return points.map(({ x, y }) => drawRect(x - width / 2 + 0.5, y, Math.max(width - 1, 0.5), baseline - y, colour));
}

/** @type {(points: Point[], style: MarkerStyle) => Content} */
const drawSolidLine = (points, { colour }) => drawPolyline(points, colour);

// The output of `drawClipped` is clipped to the plot area, whereas markers may extend beyond it.
const MARKS = {
  points: { hasMarkers: true, isGrey: false, drawClipped: null },
  background: { hasMarkers: true, isGrey: true, drawClipped: null },
  line: { hasMarkers: false, isGrey: false, drawClipped: drawSolidLine },
  linePoints: { hasMarkers: true, isGrey: false, drawClipped: drawSolidLine },
  reference: { hasMarkers: false, isGrey: true, drawClipped: (points) => drawPolyline(points, MUTED_COLOUR, true) },
  bars: { hasMarkers: false, isGrey: false, drawClipped: drawBars },
};

/** @param {Series[]} series */
const listNames = (series) => [...new Set(series.map(({ name }) => name))];
/** @param {Series[]} series */
const selectColouredSeries = (series) => series.filter(({ mark }) => !MARKS[mark].isGrey);

/** @param {Series[]} series */
function selectMarkerRadius(series) {
  const count = series.reduce((sum, { mark, x }) => sum + (MARKS[mark].hasMarkers ? x.length : 0), 0);
  return count > 5000 ? 1.2 : count > 1000 ? 1.8 : count > 60 ? 3 : 4.5;
}

/** @type {(series: StyledSeries, x: number, y: number) => Content} */
function drawSeriesSymbol({ mark, style }, x, y) {
  if (mark === "bars") return drawRect(x - 5, y - 5, 10, 10, style.colour);
  const { hasMarkers, drawClipped } = MARKS[mark];
  const endpoints = [-8, 8].map((offset) => ({ x: x + offset, y }));
  return [drawClipped?.(endpoints, style), hasMarkers && drawMarkers([{ x, y }], style, 4)];
}

/** @type {(series: StyledSeries[]) => LegendEntry[]} */
function listLegendEntries(series) {
  const createEntry = (name) => ({
    name,
    drawSymbol: (x, y) => series.filter((item) => item.name === name).map((item) => drawSeriesSymbol(item, x, y)),
  });
  return listNames(series).filter(Boolean).map(createEntry);
}

/** @type {(chart: Chart, bounds: Bounds, xScale: Scale, yScale: Scale) => Content} */
function drawAxes({ xAxis, yAxis }, { left, right, top, bottom }, xScale, yScale) {
  const yTitle = drawText(0, 0, yAxis.label, { anchor: "middle" });
  return [
    yScale.ticks.map(({ position, label }) => [
      drawLine(left, position, right, position, GRID_COLOUR),
      drawText(left - 6, position + 4, label, { ...SMALL_TEXT, anchor: "end" }),
    ]),
    xScale.ticks.map(({ position, label }) => [
      drawLine(position, bottom, position, bottom + 4, MUTED_COLOUR),
      drawText(position, bottom + 16, label, { ...SMALL_TEXT, anchor: "middle" }),
    ]),
    drawLine(left, bottom, right, bottom, MUTED_COLOUR),
    drawText((left + right) / 2, bottom + 35, truncateText(xAxis.label, right - left + 30), { anchor: "middle" }),
    markup`<g transform="translate(15 ${(top + bottom) / 2}) rotate(-90)">${yTitle}</g>`,
  ];
}

/**
 * @param {StyledSeries[]} allSeries
 * @param {Bounds} bounds
 * @param {Scale} xScale
 * @param {Scale} yScale
 */
function drawSeries(allSeries, { left, right, top, bottom }, xScale, yScale) {
  const isInBounds = ({ x, y }) => x > left - 1 && x < right + 1 && y > top - 1 && y < bottom + 1;
  const backgroundRadius = selectMarkerRadius(allSeries);
  const foregroundRadius = Math.min(selectMarkerRadius(selectColouredSeries(allSeries)), backgroundRadius + 1);
  const [clipped, markers, hoverPoints] = [[], [], []];
  for (const series of allSeries) {
    const { hasMarkers, isGrey, drawClipped } = MARKS[series.mark];
    // JSON has null for NaN, and null would coerce to 0.
    const points = series.x
      .map((x, index) => ({ x: xScale.toPixel(x ?? NaN), y: yScale.toPixel(series.y[index] ?? NaN), index }))
      .filter(({ x, y }) => Number.isFinite(x) && Number.isFinite(y));
    clipped.push(drawClipped?.(points, series.style, bottom));
    if (!hasMarkers) continue;
    const visiblePoints = points.filter(isInBounds);
    markers.push(drawMarkers(visiblePoints, series.style, isGrey ? backgroundRadius : foregroundRadius));
    for (const { x, y, index } of series.labels ? visiblePoints : []) {
      hoverPoints.push({ x, y, label: series.labels[index], onClick: series.onClick?.bind(null, index) });
    }
  }
  const [width, height] = [right - left, bottom - top];
  const viewport = markup`<svg x="${left}" y="${top}" width="${width}" height="${height}"
      viewBox="${left} ${top} ${width} ${height}">${clipped}</svg>`;
  return { content: [markers, viewport], hoverPoints };
}

/**
 * @param {Chart} chart
 * @param {number} width
 * @param {{hasTitle?: boolean, styleNames?: string[]}} options A series' index in `styleNames` selects its style.
 * @returns {Figure & {height: number}}
 */
export function drawChart(chart, width, options = {}) {
  const { hasTitle = false, styleNames = listNames(selectColouredSeries(chart.series)) } = options;
  const series = chart.series.map((item) => ({
    ...item,
    style: MARKS[item.mark].isGrey ? BACKGROUND_STYLE : getMarkerStyle(styleNames.indexOf(item.name)),
  }));
  const title = hasTitle ? drawParagraph(10, 8, chart.title, width - 20, { size: 15, isBold: true }) : null;
  const legend = drawLegend(10, (title?.bottom ?? 0) + 4, listLegendEntries(series), width - 20);
  const collectValues = (dimension) => series.flatMap((item) => item[dimension]).map((value) => value ?? NaN);

  const top = legend.bottom + 8;
  const bottom = top + Math.min(320, Math.max(240, 0.55 * width));
  const yAxis = { includesZero: series.some(({ mark }) => mark === "bars"), ...chart.yAxis };
  const yScale = createScale(yAxis, collectValues("y"), { start: bottom, end: top, tickSpacing: 38 });
  const left = 32 + findMax([12, ...yScale.ticks.map(({ label }) => estimateTextWidth(label, SMALL_TEXT.size))]);
  const bounds = { left, right: width - 18, top, bottom };
  const xScale = createScale(chart.xAxis, collectValues("x"), { start: left, end: bounds.right, tickSpacing: 46 });

  const { content, hoverPoints } = drawSeries(series, bounds, xScale, yScale);
  const labelledPoints = (chart.visibleLabels ?? [])
    .flatMap((label) => hoverPoints.find((point) => point.label === label) ?? [])
    .slice(0, MAX_VISIBLE_LABELS);
  const height = bottom + 44;
  const svg = createSvg(width, height, chart.title, [
    title?.content,
    legend.content,
    drawAxes(chart, bounds, xScale, yScale),
    content,
    drawPointLabels(labelledPoints, hoverPoints, bounds),
  ]);
  return { svg, points: hoverPoints, height };
}

/**
 * Returns the source of an SVG file. `Chart::render_grid` calls this.
 * @param {{charts: Chart[], maxColumns: number}} request
 */
export function renderChartGrid({ charts, maxColumns }) {
  const columnCount = Math.max(1, Math.min(maxColumns, charts.length));
  const width = columnCount > 1 ? 440 : 640;
  const styleNames = listNames(selectColouredSeries(charts.flatMap((chart) => chart.series)));
  const panels = charts.map((chart) => drawChart(chart, width, { hasTitle: true, styleNames }));
  const height = findMax([1, ...panels.map((panel) => panel.height)]);
  const content = panels.map(({ svg }, index) =>
    translateContent((index % columnCount) * width, Math.floor(index / columnCount) * height, svg),
  );
  const description = charts.map((chart) => chart.title).join("; ");
  return createSvg(columnCount * width, Math.ceil(charts.length / columnCount) * height, description, content).source;
}
