// Strip plots: one point per sample and one strip per stratum, with the stratum's mean and interval.

import { findMax } from "#draw/scale.js";
import { drawLine, drawMarkers, drawText, GRID_COLOUR, getMarkerStyle, SMALL_TEXT, TEXT_COLOUR } from "#draw/svg.js";

/** @import { Stratum } from "#draw/layout.js" */
/** @import { Content } from "#draw/markup.js" */
/** @import { SampleSeries } from "#draw/sample_record.js" */
/** @import { Tick } from "#draw/scale.js" */
/** @import { Point } from "#draw/svg.js" */
/** @import { LegendEntry } from "#draw/text_layout.js" */

/**
 * @typedef {object} StripPlot
 * @property {SampleSeries} series
 * @property {number[]} [groupEstimates] The model's estimates, which replace the means of the strata.
 * @property {(sample: number) => boolean} [isHollow]
 * @property {(value: number) => number} toX
 * @property {number} top
 * @property {number} stripHeight
 */

/** @type {LegendEntry} */
export const MEAN_LEGEND_ENTRY = {
  name: "Mean, 95% interval",
  drawSymbol: (x, y) => [drawLine(x - 8, y, x + 8, y, TEXT_COLOUR), drawLine(x, y - 6, x, y + 6, TEXT_COLOUR, 2)],
};

/** @param {Stratum[]} strata */
export function selectStripHeight(strata) {
  const maxSampleCount = findMax(strata.map(({ samples }) => samples.length));
  return maxSampleCount > 30 ? 28 : maxSampleCount > 8 ? 21 : 16;
}

/** @type {(left: number, right: number, y: number) => Content} */
const drawErrorBar = (left, right, y) => [
  drawLine(left, y, right, y, TEXT_COLOUR),
  [left, right].map((x) => drawLine(x, y - 2.5, x, y + 2.5, TEXT_COLOUR)),
];

/** @type {(strata: Stratum[], plot: StripPlot) => {content: Content, points: (Point & {sample: number})[]}} */
export function drawStripPlot(strata, { series, groupEstimates = [], isHollow = () => false, toX, top, stripHeight }) {
  const allPoints = [];
  const content = strata.map(({ samples, group }, index) => {
    const [y, style] = [top + (index + 0.5) * stripHeight, getMarkerStyle(index)];
    const radius = samples.length > 30 ? 2 : samples.length > 8 ? 2.7 : 3.3;
    // Multiples of the golden ratio give an even jitter that is identical in every row.
    const computeJitter = (rank) => (((rank * 0.618 + 0.25) % 1) - 0.5) * (stripHeight - 2 * radius - 2);
    const points = samples.flatMap((sample, rank) =>
      Number.isFinite(series.values[sample])
        ? { sample, x: toX(series.values[sample]), y: y + computeJitter(rank) }
        : [],
    );
    allPoints.push(...points);
    const { mean = NaN, halfWidth = NaN } = series.intervals[index] ?? {};
    const centre = Number.isFinite(groupEstimates[group]) ? groupEstimates[group] : mean;
    // Without points, the estimate carries the stratum's colour and shape.
    if (points.length === 0) return Number.isFinite(centre) && drawMarkers([{ x: toX(centre), y }], style, 5);
    const selectPoints = (expected) => points.filter(({ sample }) => isHollow(sample) === expected);
    return [
      drawMarkers(selectPoints(false), style, radius),
      drawMarkers(selectPoints(true), style, radius, true),
      Number.isFinite(halfWidth) && drawErrorBar(toX(centre - halfWidth), toX(centre + halfWidth), y),
      drawLine(toX(centre), y - stripHeight / 2 + 1.5, toX(centre), y + stripHeight / 2 - 1.5, TEXT_COLOUR, 2),
    ];
  });
  return { content, points: allPoints };
}

/** @type {(ticks: Tick[], top: number, bottom: number) => Content} */
export function drawVerticalGrid(ticks, top, bottom) {
  return ticks.map(({ position, label }) => [
    drawLine(position, top, position, bottom, GRID_COLOUR),
    drawText(position, top - 6, label, { ...SMALL_TEXT, anchor: "middle" }),
  ]);
}

/** @type {(strata: Stratum[], showsSampleCount: boolean) => LegendEntry[]} */
export function listStratumLegendEntries(strata, showsSampleCount) {
  return strata.map(({ name, samples }, index) => ({
    name: showsSampleCount ? `${name} (n = ${samples.length})` : name,
    drawSymbol: (x, y) => drawMarkers([{ x, y }], getMarkerStyle(index), 4.5),
  }));
}
