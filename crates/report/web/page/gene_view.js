// The view of one gene.

import { drawGeneFigure, renderCaptionedFigures } from "#draw/gene_figure.js";
import { markup } from "#draw/markup.js";
import { formatPercent, formatPvalue } from "#draw/numbers.js";
import { decodeGeneView } from "#draw/rows.js";
import {
  describeConsequences,
  describeEvent,
  describeExpression,
  describeUsage,
  formatEstimate,
  formatEventCaveat,
  formatGeneSubtitle,
  formatShortReason,
  UNTESTED_REASONS,
} from "#draw/sentences.js";
import { renderButton } from "#page/controls.js";
import { genes, layout, listPrimaryTests, loadDetailRow, loadSampleRecord } from "#page/data.js";
import { renderGeneList } from "#page/gene_list.js";
import { registerPlot } from "#page/plots.js";

/** @import { Comparison } from "#draw/layout.js" */
/** @import { Content } from "#draw/markup.js" */
/** @import { GeneView, Test } from "#draw/rows.js" */
/** @import { State } from "#page/state.js" */

const DEFAULT_MAX_ISOFORMS = 8;
const DOWNLOAD_WIDTH = 900;

const TRIMMED_NOTE = markup`<p class="footnote">To keep this file small, only the most significant genes are drawn in full.
  <code>isodelta plot</code> draws this one in full from the result directory.</p>`;
const ANNOTATION_NOTE = markup`<p class="footnote">Run with a GTF or GFF3 annotation to see the exons, and which of them differ.</p>`;

/** @type {(sentence: string, test: Test) => Content} */
function renderTestResult(sentence, { isCalled }) {
  const subjectLength = sentence.indexOf(":") + 1;
  const [subject, predicate] = [sentence.slice(0, subjectLength), sentence.slice(subjectLength)];
  return markup`<p class="test-result ${isCalled && "significant"}"><strong>${subject}</strong>${predicate}</p>`;
}

/** @param {GeneView} view */
function renderMethodResults(view) {
  /** @param {Test} test */
  const formatTest = ({ untestedReason, isCalled, padjScore }) =>
    untestedReason
      ? `not tested (${formatShortReason(layout, view, untestedReason)})`
      : `${isCalled ? "called" : "not called"} (adjusted p = ${formatPvalue(padjScore)})`;
  const results = listPrimaryTests(view).map((test, index) => `${formatTest(test)} by ${layout.methods[index]}`);
  return markup`<p class="test-result"><strong>Methods:</strong> ${results.join("; ")}.</p>`;
}

/** @type {(comparison: Comparison, view: GeneView) => Content} */
function renderEvents(comparison, view) {
  return markup`<h3>Splicing events between the rising and the falling isoform</h3><p>${formatEventCaveat(view)}</p>
    <ol id="events">${view.events.map((event) => markup`<li>${describeEvent(comparison, view, event)}</li>`)}</ol>
    <p>${describeConsequences(view)}</p>
    <p class="footnote">PSI (percent spliced in) is the proportion of transcripts that include the first region named,
      among those with either form.</p>`;
}

/** @type {(comparison: Comparison, view: GeneView) => Content} */
function renderIsoformTable(comparison, { isoforms }) {
  const renderProportion = (value) =>
    markup`<td class="numeric">${Number.isFinite(value) && formatPercent(value)}</td>`;
  const renderRow = ({ id, groupProportions, difference, test }) => {
    const change = difference && formatEstimate(difference, comparison, 100);
    const significance = test.untestedReason ? UNTESTED_REASONS[test.untestedReason] : formatPvalue(test.padjScore);
    return markup`<tr><th scope="row">${id}</th>
      ${comparison.groups.map((_, group) => renderProportion(groupProportions[group]))}
      <td class="numeric">${change && `${change.value} (${change.interval})`}</td>
      <td class="numeric ${test.isCalled && "called"}">${significance}</td></tr>`;
  };
  const headers = [...comparison.groups, "Change, points", "Stage-wise adjusted p"];
  return markup`<details><summary>The isoforms as a table</summary><div class="table-container" tabindex="0"><table class="narrow">
    <thead><tr><th scope="col">Isoform</th>${headers.map((name) => markup`<th scope="col" class="numeric">${name}</th>`)}</tr></thead>
    <tbody>${isoforms.map(renderRow)}</tbody></table></div></details>`;
}

/** @type {(comparison: Comparison, view: GeneView, maxIsoforms: number | null) => Content} */
function renderDownloadLink(comparison, view, maxIsoforms) {
  const svg = renderCaptionedFigures(layout, comparison, [view], { width: DOWNLOAD_WIDTH, maxIsoforms });
  const url = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  return markup`<a class="button" download="${view.label}.svg" href="${url}">Save as SVG</a>`;
}

/** @type {(view: GeneView, showsAll: boolean) => Content} */
function renderIsoformToggle({ isoforms }, showsAll) {
  const label = `Show ${showsAll ? "fewer" : `all ${isoforms.length}`} isoforms`;
  return renderButton("isoforms", label, { isoforms: showsAll ? "" : "all" });
}

/** @param {string} query An identifier, or a symbol that is unique regardless of case. */
function findGene(query) {
  const symbolMatches = genes.filter(({ name }) => name.toLowerCase() === query.toLowerCase());
  return genes.find(({ id }) => id === query) ?? (symbolMatches.length === 1 ? symbolMatches[0] : null);
}

/** @param {State} state */
export async function renderGeneView(state) {
  const gene = findGene(state.gene);
  if (!gene) return renderGeneList({ ...state, q: state.gene });
  const { comparison, comparisonIndex } = state;
  const detailRow = await loadDetailRow(gene);
  const record = loadSampleRecord(gene, comparisonIndex);
  const view = decodeGeneView(gene, detailRow, record, comparisonIndex);
  const maxIsoforms = state.isoforms ? null : DEFAULT_MAX_ISOFORMS;
  const hasFigure = Boolean(detailRow || record || view.expression.estimate);
  const hasSwitch = Boolean(view.usage?.estimate);
  const isTrimmed = record ? hasSwitch && !detailRow : hasFigure;
  return markup`<div class="title-bar"><h2>${view.label}</h2>
      <span><button class="button" data-copy="">Copy link</button>
      ${hasFigure && renderDownloadLink(comparison, view, maxIsoforms)}</span></div>
    <p class="footnote">${formatGeneSubtitle(layout, view)}</p>
    ${view.usage && renderTestResult(describeUsage(layout, comparison, view), view.usage)}
    ${renderTestResult(describeExpression(layout, comparison, view), view.expression)}
    ${layout.methods.length > 1 && renderMethodResults(view)}
    ${hasFigure && registerPlot((width) => drawGeneFigure(layout, comparison, view, { width, maxIsoforms }))}
    ${isTrimmed && TRIMMED_NOTE}
    ${view.isoforms.length > DEFAULT_MAX_ISOFORMS && renderIsoformToggle(view, maxIsoforms === null)}
    ${view.events.length > 0 && renderEvents(comparison, view)}
    ${hasSwitch && detailRow && !view.locus && ANNOTATION_NOTE}
    ${view.isoforms.some(({ groupProportions }) => groupProportions.length > 0) && renderIsoformTable(comparison, view)}`;
}
