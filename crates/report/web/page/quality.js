// The quality-control view.

import { markup } from "#draw/markup.js";
import { formatCount, formatPercent } from "#draw/numbers.js";
import { findMax } from "#draw/scale.js";
import { renderSelect } from "#page/controls.js";
import { featureNoun, layout, metadata } from "#page/data.js";
import { renderCharts } from "#page/plots.js";
import { renderSampleTable } from "#page/sample_table.js";

/** @import { Chart } from "#draw/chart.js" */
/** @import { Stratum } from "#draw/layout.js" */
/** @import { Content } from "#draw/markup.js" */
/** @import { Pca } from "#page/data.js" */
/** @import { State } from "#page/state.js" */

const MIN_INFORMATIVE_GENES = 100;
const MAX_LABELLED_SAMPLES = 12;
const MAX_LEGEND_ENTRIES = 20;

/** @type {(pca: Pca, strata: Stratum[]) => Chart} */
function buildPcaChart({ title, geneCount, explainedVariance, scores }, strata) {
  const [xLimit, yLimit] = [0, 1].map((component) => 1.12 * findMax(scores.map((row) => Math.abs(row[component]))));
  const createAxis = (component, limit) => ({
    label: `PC${component + 1} (${formatPercent(explainedVariance[component])} of variance)`,
    range: { min: -limit, max: limit },
  });
  const flaggedSamples = layout.samples.filter((_, index) => metadata.record.samples[index].flag);
  return {
    title,
    xAxis: createAxis(0, xLimit),
    // A similar scale on both axes avoids exaggerating a minor second component.
    yAxis: createAxis(1, Math.max(yLimit, 0.6 * xLimit)),
    series: strata.map(({ name, samples }) => ({
      name: strata.length > MAX_LEGEND_ENTRIES ? "" : name,
      mark: "points",
      x: samples.map((sample) => scores[sample][0]),
      y: samples.map((sample) => scores[sample][1]),
      labels: samples.map((sample) => layout.samples[sample]),
    })),
    visibleLabels:
      layout.samples.length > MAX_LABELLED_SAMPLES
        ? flaggedSamples
        : [...new Set([...flaggedSamples, ...layout.samples])],
    caption:
      `Principal components of the ${geneCount} most variable ${featureNoun}s, without adjustment for covariates. ` +
      "Replicates should cluster; one among another group may be mislabelled.",
  };
}

/** @type {(title: string, charts: Chart[], introduction?: Content) => Content} */
const renderSection = (title, charts, introduction) => markup`<h3>${title}</h3>${introduction}${renderCharts(charts)}`;

/** @param {State} state */
function renderPcaSection(state) {
  const { groupings, pcas } = metadata.quality;
  const [testedTerm] = layout.comparisons;
  const allGroupings = [testedTerm, ...groupings.filter(({ name }) => name !== testedTerm.name)];
  const grouping = allGroupings.find(({ name }) => name === state.colour) ?? testedTerm;
  const options = allGroupings.map(({ name }) => ({ value: name, name }));
  const select = options.length > 1 && renderSelect("colour", "Colour by", options, grouping.name);
  const charts = pcas.map((pca) => buildPcaChart(pca, grouping.strata));
  return charts.length > 0 && renderSection("Do the samples cluster as expected?", charts, select);
}

/** @param {State} state */
export function renderQualityView(state) {
  const { record, quality, diagnostics } = metadata;
  const { dispersionCharts } = quality;
  const pvalueCharts = quality.pvalueCharts[state.comparisonIndex];
  const flags = record.samples.filter(({ flag }) => flag).map(({ flag }) => markup`<li>${flag}.</li>`);
  const testedCount = record.results[0].expression.tested;
  const hasFewGenes = testedCount > 0 && testedCount < MIN_INFORMATIVE_GENES;
  const renderNote = (note) => markup`<p>${note}</p>`;
  return markup`<h2>Quality</h2>
    ${hasFewGenes && renderNote(`With only ${formatCount(testedCount, featureNoun)} tested, these checks say little.`)}
    ${flags.length > 0 && markup`<div class="warnings"><ul>${flags}</ul></div>`}
    ${renderPcaSection(state)}
    ${renderSampleTable()}
    ${pvalueCharts.length > 0 && renderSection("Are the p-values calibrated?", pvalueCharts)}
    ${dispersionCharts.length > 0 && renderSection("How much do replicates vary?", dispersionCharts)}
    ${diagnostics.map(({ title, notes, charts }) => renderSection(title, charts, notes.map(renderNote)))}`;
}
