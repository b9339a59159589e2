// The isoform panel of a gene's figure: one row per isoform, with its exons, proportions and change.

import { drawExonPanel } from "#draw/exons.js";
import { MARGIN } from "#draw/gene_canvas.js";
import { markup } from "#draw/markup.js";
import { formatCount, formatPercent } from "#draw/numbers.js";
import { findMax } from "#draw/scale.js";
import { formatEstimate } from "#draw/sentences.js";
import { drawVerticalGrid, selectStripHeight } from "#draw/strip_plot.js";
import { drawLine, drawText, GRID_COLOUR, MUTED_COLOUR, SMALL_TEXT } from "#draw/svg.js";
import { estimateTextWidth, truncateText } from "#draw/text_layout.js";

/** @import { RowGrid } from "#draw/exons.js" */
/** @import { GeneCanvas } from "#draw/gene_canvas.js" */
/** @import { Comparison } from "#draw/layout.js" */
/** @import { GeneView, Isoform } from "#draw/rows.js" */

/** A sample with fewer normalised reads of the gene has a hollow marker. */
export const LOW_DEPTH_READS = 10;
const MIN_SIDE_BY_SIDE_WIDTH = 720;
/** The axis ends at the first of these that exceeds all proportions, or else at 100%. */
const AXIS_MAXIMA = [0.08, 0.2, 0.4];
const ROLE_PREFIXES = { up: "↑ ", down: "↓ " };

/** @type {(view: GeneView, sample: number) => boolean} */
export const isLowDepth = (view, sample) => view.logExpression.values[sample] < Math.log(LOW_DEPTH_READS);

/**
 * Calls `addColumns` first, so that the isoform names are drawn over its content.
 * @type {(canvas: GeneCanvas, isoforms: Isoform[], rowHeight: number, nameWidth: number, addColumns: (grid: RowGrid) => void) => void}
 */
function addRows(canvas, isoforms, rowHeight, nameWidth, addColumns) {
  const top = canvas.y + 44;
  addColumns({ top, rowHeight });
  for (const [rowIndex, { id, switchRole, biotype }] of isoforms.entries()) {
    const name = truncateText((ROLE_PREFIXES[switchRole] ?? "") + id, nameWidth, 13);
    const biotypeWidth = nameWidth - estimateTextWidth(name, 13) - 10;
    const biotypeLabel = biotype && truncateText(biotype.replaceAll("_", " "), biotypeWidth, 11);
    const spans = [
      markup`<tspan font-weight="${switchRole ? "bold" : "normal"}">${name}</tspan>`,
      markup`<tspan dx="8" font-size="11" fill="${MUTED_COLOUR}">${biotypeLabel}</tspan>`,
    ];
    const y = top + rowIndex * rowHeight;
    canvas.addContent(drawLine(MARGIN, y, canvas.right, y, GRID_COLOUR), drawText(MARGIN, y + 15, spans));
  }
  canvas.y = top + isoforms.length * rowHeight + 10;
}

/** @type {(canvas: GeneCanvas, isoforms: Isoform[], width: number, grid: RowGrid) => void} */
function addExonColumn(canvas, isoforms, width, grid) {
  const orientation = canvas.view.locus.strand === "." ? "" : " 5′ to 3′,";
  canvas.addHeading(MARGIN, `Exons,${orientation} introns shortened`, width);
  canvas.addContent(drawExonPanel(canvas.view, isoforms, MARGIN, width, grid));
}

/**
 * Returns no label if there is only one effect.
 * @param {Comparison} comparison
 */
function listEffectLabels({ effects, groups }) {
  if (effects.length <= 1) return [];
  return effects.map(({ groupPair, name }) => (groupPair ? `in ${groups[groupPair.treatment]}` : name));
}

/** @type {(comparison: Comparison, isoforms: Isoform[]) => number} */
function estimateChangeColumnWidth(comparison, isoforms) {
  const intervals = isoforms.map(({ difference }) =>
    difference ? formatEstimate(difference, comparison, 100).interval : "",
  );
  const labels = [...listEffectLabels(comparison), ...intervals];
  return 18 + findMax([70, ...labels.map((label) => estimateTextWidth(label, SMALL_TEXT.size))]);
}

/** @type {(canvas: GeneCanvas, isoform: Isoform, centreY: number, width: number) => void} */
function addChangeCell(canvas, { difference, test }, centreY, width) {
  const { value, interval } = formatEstimate(difference, canvas.comparison, 100);
  const effectLabel = listEffectLabels(canvas.comparison)[difference.effect];
  const lines = [
    { text: value + (test.isCalled ? " *" : ""), style: { size: 13, isBold: test.isCalled } },
    { text: interval, style: SMALL_TEXT },
    ...(effectLabel ? [{ text: effectLabel, style: SMALL_TEXT }] : []),
  ];
  for (const [index, { text, style }] of lines.entries()) {
    const y = centreY + 11 + 14 * (index - lines.length / 2);
    canvas.addContent(
      drawText(canvas.right, y, truncateText(text, width - 8, style.size), { anchor: "end", ...style }),
    );
  }
}

/**
 * `topPadding` reserves space in each row for the isoform's name.
 * @type {(canvas: GeneCanvas, isoforms: Isoform[], left: number, grid: RowGrid, topPadding: number) => void}
 */
function addProportionColumn(canvas, isoforms, left, { top, rowHeight }, topPadding) {
  const { comparison, view } = canvas;
  const hasChanges = isoforms.some(({ difference }) => difference);
  const changeWidth = Math.min(0.36 * (canvas.right - left), estimateChangeColumnWidth(comparison, isoforms));
  const right = canvas.right - (hasChanges ? changeWidth : 14);
  const proportions = isoforms.flatMap((isoform) => isoform.sampleProportions.values.concat(isoform.groupProportions));
  const maxProportion = findMax(proportions.filter(Number.isFinite));
  const axisMax = AXIS_MAXIMA.find((limit) => 1.15 * maxProportion <= limit) ?? 1;
  const toX = (proportion) => left + 8 + (right - left - 8) * Math.min(1, Math.max(0, proportion / axisMax));
  const ticks = [0, 0.25, 0.5, 0.75, 1]
    .map((fraction) => fraction * axisMax)
    .map((proportion) => ({ position: toX(proportion), label: formatPercent(proportion) }));
  canvas.addHeading(left, "Isoform proportion", right - left);
  canvas.addContent(drawVerticalGrid(ticks, top, top + isoforms.length * rowHeight));
  if (hasChanges) {
    const unit = comparison.effects[0].isSlope ? "points per unit" : "in points";
    canvas.addContent(
      drawText(canvas.right, canvas.y + 14, "Change", { anchor: "end", isBold: true }),
      drawText(canvas.right, top - 6, unit, { anchor: "end", ...SMALL_TEXT }),
    );
  }
  const stripHeight = selectStripHeight(comparison.strata);
  for (const [rowIndex, isoform] of isoforms.entries()) {
    const centreY = top + rowIndex * rowHeight + (rowHeight + topPadding) / 2;
    const plot = {
      series: isoform.sampleProportions,
      groupEstimates: isoform.groupProportions,
      isHollow: (sample) => isLowDepth(view, sample),
      toX,
      top: centreY - (comparison.strata.length * stripHeight) / 2,
      stripHeight,
    };
    canvas.addStripPlot(plot, formatPercent);
    if (isoform.difference) addChangeCell(canvas, isoform, centreY, changeWidth);
  }
}

/** @type {(view: GeneView, isoforms: Isoform[]) => string} */
function formatFootnote(view, isoforms) {
  const hiddenCount = view.isoforms.length - isoforms.length;
  const filteredCount = view.featureCount - view.isoforms.length;
  const sentences = [
    isoforms[0].switchRole && "↑ and ↓: the isoforms that rise and fall most.",
    isoforms.some(({ difference }) => difference) && "Changes are percentage points, with 95% intervals.",
    isoforms.some(({ test }) => test.isCalled) && "* Confirmed at 5% FDR.",
    hiddenCount > 0 && `Not shown: ${formatCount(hiddenCount, "more isoform")}.`,
    filteredCount > 0 && `Too rare to be included: ${formatCount(filteredCount, "isoform")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @type {(canvas: GeneCanvas, isoforms: Isoform[]) => void} */
export function addIsoformPanel(canvas, isoforms) {
  const { view, comparison, right } = canvas;
  const rowHeight = Math.max(44, comparison.strata.length * selectStripHeight(comparison.strata) + 12);
  if (right >= MIN_SIDE_BY_SIDE_WIDTH) {
    const maxNameWidth = findMax(isoforms.map(({ id }) => estimateTextWidth(ROLE_PREFIXES.up + id, 13)));
    const left = view.locus ? 0.52 * right : 30 + Math.min(260, maxNameWidth);
    addRows(canvas, isoforms, rowHeight, left - 29, (grid) => {
      if (view.locus) addExonColumn(canvas, isoforms, left - 34, grid);
      addProportionColumn(canvas, isoforms, left, grid, 0);
    });
  } else {
    const width = right - MARGIN;
    if (view.locus) addRows(canvas, isoforms, 44, width, (grid) => addExonColumn(canvas, isoforms, width, grid));
    addRows(canvas, isoforms, rowHeight + 14, width, (grid) => addProportionColumn(canvas, isoforms, MARGIN, grid, 16));
  }
  canvas.y -= 6;
  canvas.addParagraph(formatFootnote(view, isoforms), SMALL_TEXT, 10);
}
