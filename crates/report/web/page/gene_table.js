// Sorts and renders the table of genes.

import { markup } from "#draw/markup.js";
import { formatCompact, formatPvalue } from "#draw/numbers.js";
import { capitaliseText, EVENT_NAMES, formatEstimate, formatShortReason, getExpressionTitle } from "#draw/sentences.js";
import { renderButton } from "#page/controls.js";
import { featureNoun, layout, listPrimaryTests } from "#page/data.js";
import { buildFragment } from "#page/state.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { GeneTests, Test } from "#draw/rows.js" */
/** @import { Gene } from "#page/data.js" */
/** @import { State } from "#page/state.js" */

/** @type {Record<string, (gene: Gene, tests: GeneTests) => string | number | undefined>} */
const SORT_KEYS = {
  name: (gene) => gene.label.toLowerCase(),
  reads: (gene) => gene.meanReads,
  usage: (_, tests) => tests.usage?.pvalueScore,
  switch: (_, tests) => tests.usage?.estimate?.value,
  expression: (_, tests) => tests.expression.pvalueScore,
  fold: (_, tests) => tests.expression.estimate?.value,
};
/** The columns whose displayed values ascend by default. A p-value ascends while its score descends. */
const ASCENDING_COLUMNS = ["name", "usage", "expression"];

/** @param {Pick<State, "sort" | "reverse">} state */
function getSortOrder({ sort, reverse }) {
  const defaultColumn = layout.hasUsage ? "usage" : "expression";
  return { column: Object.hasOwn(SORT_KEYS, sort) ? sort : defaultColumn, isReversed: Boolean(reverse) };
}

/**
 * Genes without a sort key come last in either direction, by decreasing depth.
 * @type {(genes: Gene[], state: Pick<State, "comparisonIndex" | "sort" | "reverse">) => Gene[]}
 */
export function sortGenes(genes, state) {
  const { column, isReversed } = getSortOrder(state);
  const sign = (column === "name") === isReversed ? 1 : -1;
  const entries = genes.map((gene) => ({ gene, key: SORT_KEYS[column](gene, gene.tests[state.comparisonIndex]) }));
  const compareKeys = (a, b) => (a.key < b.key ? sign : a.key > b.key ? -sign : 0);
  const withKey = entries.filter(({ key }) => key !== undefined).sort(compareKeys);
  const withoutKey = entries.filter(({ key }) => key === undefined).sort((a, b) => b.gene.meanReads - a.gene.meanReads);
  return [...withKey, ...withoutKey].map(({ gene }) => gene);
}

/** @type {(gene: Gene, test: Test, estimateCell: Content) => Content} */
function renderTestCells(gene, { untestedReason, isCalled, padjScore }, estimateCell) {
  if (untestedReason) {
    const reason = formatShortReason(layout, gene, untestedReason);
    return markup`<td class="untested column-group-start" colspan="2">Not tested: ${reason}</td>`;
  }
  return markup`<td class="numeric column-group-start ${isCalled && "called"}">${formatPvalue(padjScore)}</td>${estimateCell}`;
}

/** @type {(gene: Gene, state: State, hasEventColumn: boolean) => Content} */
function renderGeneRow(gene, { comparisonIndex, comparison }, hasEventColumn) {
  const tests = gene.tests[comparisonIndex];
  const { usage, expression } = tests;
  const renderEstimateCell = (estimate, text) => {
    const effectName = estimate && comparison.effects.length > 1 && comparison.effects[estimate.effect].name;
    return markup`<td class="numeric">${text}${effectName && markup`<small>${effectName}</small>`}</td>`;
  };
  const switchSize = usage?.estimate && formatEstimate(usage.estimate, comparison, 100).value.replace("+", "");
  const foldChange = expression.estimate && formatEstimate(expression.estimate, comparison, 1).value;
  const eventNames = usage?.estimate?.eventLabels.map((label) => EVENT_NAMES[label].replace("Alternative", "Alt."));
  const callingMethods = layout.methods.filter((_, index) => listPrimaryTests(tests)[index].isCalled);
  const identifier = gene.label !== gene.id && markup`<small class="desktop-only">${gene.id}</small>`;
  return markup`<tr>
    <th scope="row"><a href="${buildFragment({ gene: gene.id })}">${gene.label}</a>${identifier}</th>
    <td class="numeric desktop-only">${formatCompact(gene.meanReads)}</td>
    ${usage && renderTestCells(gene, usage, renderEstimateCell(usage.estimate, switchSize))}
    ${hasEventColumn && markup`<td class="desktop-only event-cell">${eventNames?.join(", ")}</td>`}
    ${renderTestCells(gene, expression, renderEstimateCell(expression.estimate, foldChange))}
    ${layout.methods.length > 1 && markup`<td class="desktop-only column-group-start">${callingMethods.join(", ") || "–"}</td>`}</tr>`;
}

/** @type {(state: State, isSortable: boolean, hasEventColumn: boolean) => Content} */
function renderTableHead(state, isSortable, hasEventColumn) {
  const { column, isReversed } = getSortOrder(state);
  const renderHeader = (key, name, className) => {
    if (!isSortable) return markup`<th scope="col" class="${className}">${name}</th>`;
    const order = key !== column ? "none" : ASCENDING_COLUMNS.includes(key) === isReversed ? "descending" : "ascending";
    const parameters = { sort: key, reverse: key === column && !isReversed ? "1" : "", rows: "" };
    return markup`<th scope="col" class="${className}" aria-sort="${order}">${renderButton(`sort-${key}`, name, parameters, "")}</th>`;
  };
  const renderGroupHeader = (name) => markup`<th colspan="2" scope="colgroup" class="column-group-start">${name}</th>`;
  const hasSeveralMethods = layout.methods.length > 1;
  return markup`<thead>
    <tr><td></td><td class="desktop-only"></td>
      ${layout.hasUsage && renderGroupHeader("Isoform usage")}
      ${hasEventColumn && markup`<td class="desktop-only"></td>`}
      ${renderGroupHeader(getExpressionTitle(layout))}
      ${hasSeveralMethods && markup`<td class="desktop-only column-group-start"></td>`}</tr>
    <tr>${renderHeader("name", capitaliseText(featureNoun), "")}
      ${renderHeader("reads", layout.isProteomics ? "Intensity" : "Reads", "numeric desktop-only")}
      ${layout.hasUsage && renderHeader("usage", "Adjusted p", "numeric column-group-start")}
      ${layout.hasUsage && renderHeader("switch", "Switch, points", "numeric")}
      ${hasEventColumn && markup`<th scope="col" class="desktop-only">Splicing events</th>`}
      ${renderHeader("expression", "Adjusted p", "numeric column-group-start")}
      ${renderHeader("fold", "Log2 fold change", "numeric")}
      ${hasSeveralMethods && markup`<th scope="col" class="desktop-only column-group-start">Called by</th>`}</tr>
    </thead>`;
}

/** @type {(genes: Gene[], state: State, options: {isSortable: boolean}) => Content} */
export function renderGeneTable(genes, state, { isSortable }) {
  const hasEventColumn = genes.some(
    ({ tests }) => tests[state.comparisonIndex].usage?.estimate?.eventLabels.length > 0,
  );
  const switchNote =
    "A switch of 20 points means that a fifth of the gene's transcripts moved from one isoform to another.";
  return markup`<div class="table-container"><table class="genes">${renderTableHead(state, isSortable, hasEventColumn)}
    <tbody>${genes.map((gene) => renderGeneRow(gene, state, hasEventColumn))}</tbody></table></div>
    <p class="footnote">Bold: significant at a 5% false discovery rate (FDR). ${layout.hasUsage && switchNote}</p>`;
}
