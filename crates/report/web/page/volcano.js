// The overview's scatter plots, with one point per gene.

import { getExpressionTitle } from "#draw/sentences.js";
import { genes, layout } from "#page/data.js";
import { buildFragment } from "#page/state.js";

/** @import { Chart, Series } from "#draw/chart.js" */
/** @import { GeneTests } from "#draw/rows.js" */
/** @import { Axis } from "#draw/scale.js" */
/** @import { State } from "#page/state.js" */

/**
 * @typedef {{axis: Axis, getValue: (tests: GeneTests) => number | undefined}} Dimension
 *
 * @typedef {object} ScatterSpecification
 * @property {string} title
 * @property {string} caption
 * @property {Dimension} x
 * @property {Dimension} y
 * @property {{name: string, isMatch: (tests: GeneTests) => boolean}[]} categories A gene is in the first that matches.
 * @property {(tests: GeneTests) => number} getLabelPriority A gene is labelled only if this is positive.
 */

const MAX_LABELLED_GENES = 8;

/** @type {(name: string, mark: Series["mark"]) => Series & {geneIds: string[]}} */
function createGeneSeries(name, mark) {
  const geneIds = [];
  const onClick = (index) => location.assign(buildFragment({ gene: geneIds[index] }));
  return { name, mark, x: [], y: [], labels: [], geneIds, onClick };
}

/**
 * Returns null if no gene has both coordinates.
 * @type {(comparisonIndex: number, specification: ScatterSpecification) => Chart | null}
 */
function buildScatterChart(comparisonIndex, { title, caption, x, y, categories, getLabelPriority }) {
  const background = createGeneSeries("Not significant", "background");
  const foreground = categories.map(({ name }) => createGeneSeries(name, "points"));
  const labelCandidates = [];
  for (const { id, label, tests: allTests } of genes) {
    const tests = allTests[comparisonIndex];
    const [xValue, yValue] = [x.getValue(tests), y.getValue(tests)];
    if (xValue === undefined || yValue === undefined) continue;
    const categoryIndex = categories.findIndex(({ isMatch }) => isMatch(tests));
    const series = categoryIndex < 0 ? background : foreground[categoryIndex];
    series.x.push(xValue);
    series.y.push(yValue);
    series.labels.push(label);
    series.geneIds.push(id);
    const priority = categoryIndex < 0 ? 0 : getLabelPriority(tests);
    if (priority > 0) labelCandidates.push({ label, priority });
  }
  labelCandidates.sort((a, b) => b.priority - a.priority);
  const visibleLabels = labelCandidates.slice(0, MAX_LABELLED_GENES).map(({ label }) => label);
  const series = [background, ...foreground];
  if (series.every(({ geneIds }) => geneIds.length === 0)) return null;
  return { title, caption, xAxis: x.axis, yAxis: y.axis, series, visibleLabels };
}

/** @type {(state: State) => Chart[]} */
export function buildVolcanoCharts({ comparison: { effects }, comparisonIndex }) {
  const unit = effects[0].isSlope ? " per unit" : "";
  const pvalueAxis = { label: "−log10 p", includesZero: true };
  const foldChange = {
    axis: { label: `${effects.length > 1 ? "Largest log2" : "Log2"} fold change${unit}`, includesZero: true },
    getValue: ({ expression }) => expression.estimate?.value,
  };
  const switchSize = {
    axis: { label: `Change in isoform proportion${unit}`, isPercent: true, includesZero: true },
    getValue: ({ usage }) => usage.estimate?.value,
  };
  const expressionPlot = {
    title: getExpressionTitle(layout),
    caption:
      effects.length === 1
        ? `To the right: higher ${effects[0].phrase}.`
        : "Each point shows the largest of its effects.",
    x: foldChange,
    y: { axis: pvalueAxis, getValue: ({ expression }) => expression.pvalueScore },
    categories: [
      { name: "Down", isMatch: ({ expression }) => expression.isCalled && expression.estimate.value < 0 },
      { name: "Up", isMatch: ({ expression }) => expression.isCalled },
    ],
    getLabelPriority: ({ expression }) => expression.pvalueScore,
  };
  const usagePlot = {
    title: "Isoform usage (DTU)",
    caption: "Large, significant isoform switches lie at the top right.",
    x: switchSize,
    y: { axis: pvalueAxis, getValue: ({ usage }) => usage.pvalueScore },
    categories: [{ name: "Changed", isMatch: ({ usage }) => usage.isCalled }],
    getLabelPriority: ({ usage }) => usage.pvalueScore,
  };
  const jointPlot = {
    title: "Usage against expression",
    caption: "Genes high up and near zero switch isoform with little change in their total expression.",
    x: foldChange,
    y: switchSize,
    categories: [
      { name: "Expression", isMatch: ({ usage, expression }) => expression.isCalled && !usage.isCalled },
      { name: "Usage", isMatch: ({ usage, expression }) => usage.isCalled && !expression.isCalled },
      { name: "Both", isMatch: ({ usage }) => usage.isCalled },
    ],
    getLabelPriority: ({ usage }) => (usage.isCalled ? usage.estimate.value : 0),
  };
  const specifications = layout.hasUsage ? [usagePlot, expressionPlot, jointPlot] : [expressionPlot];
  return specifications.flatMap((specification) => buildScatterChart(comparisonIndex, specification) ?? []);
}
