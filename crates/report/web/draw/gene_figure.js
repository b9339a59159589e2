// Assembles a gene's figure from its panels.

import { listExonLegendEntries } from "#draw/exons.js";
import { addExpressionPanel, addFoldChangePanel } from "#draw/expression_panel.js";
import { GeneCanvas, MARGIN } from "#draw/gene_canvas.js";
import { addIsoformPanel, isLowDepth, LOW_DEPTH_READS } from "#draw/isoform_panel.js";
import { decodeLayout } from "#draw/layout.js";
import { decodeGeneView, decodeSummary } from "#draw/rows.js";
import { decodeSampleRecord } from "#draw/sample_record.js";
import {
  describeConsequences,
  describeEvent,
  describeExpression,
  describeUsage,
  formatEventCaveat,
  formatGeneSubtitle,
} from "#draw/sentences.js";
import { listStratumLegendEntries, MEAN_LEGEND_ENTRY } from "#draw/strip_plot.js";
import { createSvg, drawLine, drawMarkers, getMarkerStyle, MUTED_COLOUR, translateContent } from "#draw/svg.js";

/** @import { Comparison, Layout } from "#draw/layout.js" */
/** @import { GeneView } from "#draw/rows.js" */
/** @import { Figure } from "#draw/svg.js" */

/** @typedef {{width: number, maxIsoforms: number | null}} FigureOptions */

const LOW_DEPTH_LEGEND_ENTRY = {
  name: `Under ${LOW_DEPTH_READS} reads`,
  drawSymbol: (x, y) => drawMarkers([{ x, y }], getMarkerStyle(0), 4, true),
};

/** @type {(canvas: GeneCanvas, maxIsoforms: number | null) => void} */
function addPanels(canvas, maxIsoforms) {
  const { view, comparison } = canvas;
  const isoforms = view.isoforms.slice(0, maxIsoforms ?? Infinity);
  const samples = comparison.strata.flatMap((stratum) => stratum.samples);
  const hasIsoforms = isoforms.length > 0;
  const hasExpression = samples.some((sample) => Number.isFinite(view.logExpression.values[sample]));
  const hasPoints = hasExpression || isoforms.some(({ sampleProportions }) => sampleProportions.values.length > 0);
  const legendEntries = [
    ...listStratumLegendEntries(comparison.strata, hasPoints),
    hasPoints && MEAN_LEGEND_ENTRY,
    hasIsoforms && samples.some((sample) => isLowDepth(view, sample)) && LOW_DEPTH_LEGEND_ENTRY,
    ...(view.locus ? listExonLegendEntries(view) : []),
  ];
  if (hasPoints || hasIsoforms) canvas.addLegend(legendEntries.filter(Boolean));
  if (hasIsoforms) addIsoformPanel(canvas, isoforms);
  if (hasExpression) addExpressionPanel(canvas);
  else if (view.expression.estimate) addFoldChangePanel(canvas, view.expression.estimate);
}

/**
 * Draws only the panels, because the page has the sentences as HTML.
 * @type {(layout: Layout, comparison: Comparison, view: GeneView, options: FigureOptions) => Figure}
 */
export function drawGeneFigure(layout, comparison, view, { width, maxIsoforms }) {
  const canvas = new GeneCanvas(layout, comparison, view, width);
  addPanels(canvas, maxIsoforms);
  const description = `Figure of ${view.label}. The text on this page gives the same results.`;
  return { svg: createSvg(width, canvas.y, description, canvas.content), points: canvas.points };
}

/**
 * Returns the source of an SVG file that stacks the figures of `views`, each with its sentences.
 * @type {(layout: Layout, comparison: Comparison, views: GeneView[], options: FigureOptions) => string}
 */
export function renderCaptionedFigures(layout, comparison, views, { width, maxIsoforms }) {
  let top = 0;
  const figures = views.map((view) => {
    const canvas = new GeneCanvas(layout, comparison, view, width);
    canvas.addParagraph(view.label, { size: 18, isBold: true }, 0);
    canvas.addParagraph(formatGeneSubtitle(layout, view), { colour: MUTED_COLOUR }, 8);
    if (view.usage) canvas.addParagraph(describeUsage(layout, comparison, view));
    canvas.addParagraph(describeExpression(layout, comparison, view), {}, 8);
    addPanels(canvas, maxIsoforms);
    canvas.addParagraph(formatEventCaveat(view));
    for (const [index, event] of view.events.entries()) {
      canvas.addParagraph(`${index + 1}. ${describeEvent(comparison, view, event)}`);
    }
    canvas.addParagraph(describeConsequences(view));
    const separator = top > 0 && drawLine(MARGIN, -6, canvas.right, -6, MUTED_COLOUR);
    const figure = translateContent(0, top, [separator, canvas.content]);
    top += canvas.y + 20;
    return figure;
  });
  return createSvg(width, top - 12, views.map(({ label }) => label).join(", "), figures).source;
}

/**
 * Decodes and draws stored views. `StoredViews::render_svg` calls this.
 * @param {object} request
 * @param {any} request.layout
 * @param {{summary: any[], detail: any[] | null, sampleRecord: number[]}[]} request.genes
 * @param {FigureOptions & {comparisonIndex: number}} request.options
 */
export function renderStoredViews({ layout: encodedLayout, genes, options }) {
  const layout = decodeLayout(encodedLayout);
  const { comparisonIndex } = options;
  const views = genes.map(({ summary, detail, sampleRecord }) => {
    const record = decodeSampleRecord(sampleRecord, 0, layout, comparisonIndex);
    return decodeGeneView(decodeSummary(summary), detail, record, comparisonIndex);
  });
  return renderCaptionedFigures(layout, layout.comparisons[comparisonIndex], views, options);
}
