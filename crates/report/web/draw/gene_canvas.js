// The drawing state that the panels of a gene's figure share.

import { drawStripPlot } from "#draw/strip_plot.js";
import { drawText } from "#draw/svg.js";
import { drawLegend, drawParagraph, truncateText } from "#draw/text_layout.js";

/** @import { Comparison, Layout } from "#draw/layout.js" */
/** @import { Content } from "#draw/markup.js" */
/** @import { GeneView } from "#draw/rows.js" */
/** @import { StripPlot } from "#draw/strip_plot.js" */
/** @import { HoverPoint, TextStyle } from "#draw/svg.js" */
/** @import { LegendEntry } from "#draw/text_layout.js" */

export const MARGIN = 10;

/** Accumulates content from top to bottom. Each panel starts at `y` and advances it. */
export class GeneCanvas {
  /** @type {Content[]} */
  content = [];
  /** @type {HoverPoint[]} */
  points = [];
  y = MARGIN / 2;

  /**
   * @param {Layout} layout
   * @param {Comparison} comparison
   * @param {GeneView} view
   * @param {number} width
   */
  constructor(layout, comparison, view, width) {
    this.layout = layout;
    this.comparison = comparison;
    this.view = view;
    this.right = width - MARGIN;
  }

  /** @param {Content[]} content */
  addContent(...content) {
    this.content.push(content);
  }

  /**
   * @param {string} text Nothing is added if it is empty.
   * @param {TextStyle} [style]
   */
  addParagraph(text, style, bottomMargin = 4) {
    if (!text) return;
    const { content, bottom } = drawParagraph(MARGIN, this.y, text, this.right - MARGIN, style);
    this.addContent(content);
    this.y = bottom + bottomMargin;
  }

  /** @param {LegendEntry[]} entries */
  addLegend(entries) {
    const { content, bottom } = drawLegend(MARGIN, this.y, entries, this.right - MARGIN);
    this.addContent(content);
    this.y = bottom + 2;
  }

  /**
   * Does not advance `y`, so that panels can be side by side.
   * @param {number} left
   * @param {string} text
   * @param {number} maxWidth
   */
  addHeading(left, text, maxWidth) {
    this.addContent(drawText(left, this.y + 14, truncateText(text, maxWidth, 13), { isBold: true }));
  }

  /**
   * @param {StripPlot} plot
   * @param {(value: number) => string} formatValue Formats a sample's value for its tooltip.
   */
  addStripPlot(plot, formatValue) {
    const { content, points } = drawStripPlot(this.comparison.strata, plot);
    this.addContent(content);
    for (const { x, y, sample } of points) {
      this.points.push({ x, y, label: `${this.layout.samples[sample]}: ${formatValue(plot.series.values[sample])}` });
    }
  }
}
