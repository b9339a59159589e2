// The expression panel of a gene's figure.

import { MARGIN } from "#draw/gene_canvas.js";
import { formatCompact } from "#draw/numbers.js";
import { createScale, findMax, findMin } from "#draw/scale.js";
import { getExpressionTitle } from "#draw/sentences.js";
import { drawVerticalGrid, selectStripHeight } from "#draw/strip_plot.js";
import { drawLine, drawMarkers, drawText, getMarkerStyle, MUTED_COLOUR } from "#draw/svg.js";
import { estimateTextWidth, truncateText } from "#draw/text_layout.js";

/** @import { GeneCanvas } from "#draw/gene_canvas.js" */
/** @import { Estimate } from "#draw/rows.js" */

/** In natural log units. The axis spans at least a twofold range, so that it does not magnify random variation. */
const MIN_AXIS_HALF_WIDTH = 0.35;
const MAX_AXIS_PIXELS = 560;
const TICK_SPACING = 60;

/** @param {GeneCanvas} canvas */
export function addExpressionPanel(canvas) {
  const { layout, view, right } = canvas;
  const { strata } = canvas.comparison;
  const series = view.logExpression;
  const unit = layout.isProteomics ? "intensity" : "reads";
  const left = MARGIN + 16 + Math.min(0.3 * right, findMax(strata.map(({ name }) => estimateTextWidth(name))));
  const plottedValues = [
    ...strata.flatMap(({ samples }) => samples.map((sample) => series.values[sample])),
    ...series.intervals.flatMap(({ mean, halfWidth }) => [mean - halfWidth, mean + halfWidth]),
  ].filter(Number.isFinite);
  const midpoint = (findMin(plottedValues) + findMax(plottedValues)) / 2;
  const domain = [...plottedValues, midpoint - MIN_AXIS_HALF_WIDTH, midpoint + MIN_AXIS_HALF_WIDTH].map(Math.exp);
  const end = Math.min(right - 14, left + MAX_AXIS_PIXELS);
  const { ticks, toPixel } = createScale({ isLog: true }, domain, { start: left, end, tickSpacing: TICK_SPACING });

  const top = canvas.y + 40;
  const stripHeight = selectStripHeight(strata) + (view.isoforms.length > 0 ? 4 : 20);
  const drawStratumName = ({ name }, index) =>
    drawText(MARGIN, top + 8 + (index + 0.5) * stripHeight, truncateText(name, left - MARGIN - 15));
  canvas.addHeading(MARGIN, `${getExpressionTitle(layout)} (normalised ${unit}, log scale)`, right);
  canvas.addContent(drawVerticalGrid(ticks, top, top + strata.length * stripHeight + 8), strata.map(drawStratumName));
  canvas.addStripPlot(
    { series, toX: (logValue) => toPixel(Math.exp(logValue)), top: top + 4, stripHeight },
    (logValue) => `${formatCompact(Math.exp(logValue), 2)} ${unit}`,
  );
  canvas.y = top + strata.length * stripHeight + 18;
}

/**
 * Replaces the expression panel for a gene whose per-sample values are not in the page.
 * @type {(canvas: GeneCanvas, estimate: Estimate) => void}
 */
export function addFoldChangePanel(canvas, { value, low, high, effect }) {
  const pixels = { start: MARGIN + 10, end: Math.min(canvas.right - 14, MAX_AXIS_PIXELS), tickSpacing: TICK_SPACING };
  const { ticks, toPixel } = createScale({}, [low, high, -0.5, 0.5], pixels);
  const y = canvas.y + 54;
  canvas.addHeading(MARGIN, `Log2 fold change, ${canvas.comparison.effects[effect].name}`, canvas.right);
  canvas.addContent(
    drawVerticalGrid(ticks, y - 14, y + 14),
    drawLine(toPixel(0), y - 14, toPixel(0), y + 14, MUTED_COLOUR),
    drawLine(toPixel(low), y, toPixel(high), y, MUTED_COLOUR, 2),
    drawMarkers([{ x: toPixel(value), y }], getMarkerStyle(2), 5),
  );
  canvas.y = y + 24;
}
