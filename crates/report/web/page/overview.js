// The default view: the design, the counts of calls, and the top genes.

import { markup } from "#draw/markup.js";
import { formatCount, formatInteger } from "#draw/numbers.js";
import { getExpressionTitle } from "#draw/sentences.js";
import { renderAgreement } from "#page/agreement.js";
import { featureNoun, genes, layout, metadata } from "#page/data.js";
import { renderGeneTable, sortGenes } from "#page/gene_table.js";
import { renderCharts } from "#page/plots.js";
import { buildFragment } from "#page/state.js";
import { buildVolcanoCharts } from "#page/volcano.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { State } from "#page/state.js" */

const TOP_GENE_COUNT = 8;

/** @type {(counts: {called: number, tested: number}, noun: string, quantity: string, filter: string, suffix?: Content) => Content} */
function renderCard({ called, tested }, noun, quantity, filter, suffix) {
  return markup`<a class="card" href="${buildFragment({ view: "genes", show: filter })}"><strong>${formatInteger(called)}</strong>
    <span>${noun}${called === 1 ? "" : "s"} changed ${quantity}</span><small>of ${formatInteger(tested)} tested${suffix}</small></a>`;
}

/** @param {number} comparisonIndex */
function renderCallCounts(comparisonIndex) {
  const counts = metadata.record.results[comparisonIndex];
  const calls = genes.map(({ tests }) => tests[comparisonIndex].expression).filter(({ isCalled }) => isCalled);
  const upCount = calls.filter(({ estimate }) => estimate?.value > 0).length;
  const directions =
    calls.length > 0 && `: ${formatInteger(upCount)} up, ${formatInteger(calls.length - upCount)} down`;
  return markup`<div class="cards">
    ${counts.genes && renderCard(counts.genes, "gene", "isoform usage", "usage")}
    ${counts.genes && renderCard(counts.transcripts, "isoform", "proportion", "usage")}
    ${renderCard(counts.expression, featureNoun, getExpressionTitle(layout).toLowerCase(), "expression", directions)}
    </div><p class="footnote">At a 5% false discovery rate: about one in twenty of these calls may be false.</p>`;
}

function renderWarnings() {
  const { samples, notes } = metadata.record;
  const warnings = new Set([...samples.flatMap(({ flag }) => flag ?? []), ...(notes ?? [])]);
  const items = [...warnings].map((warning) => markup`<li>${warning}.</li>`);
  return (
    items.length > 0 && markup`<div class="warnings"><h3>Before you rely on these results</h3><ul>${items}</ul></div>`
  );
}

/** @param {State} state */
export function renderOverview(state) {
  const { comparison, comparisonIndex } = state;
  const { comparisons, methods, references } = metadata.text;
  const { title, design } = comparisons[comparisonIndex];
  const hasEffects = comparison.effects.length > 0;
  const charts = hasEffects ? buildVolcanoCharts(state) : [];
  const topGenes = sortGenes(genes, { comparisonIndex }).slice(0, TOP_GENE_COUNT);
  return markup`<h2>${title}</h2>
    <p>${design}</p>
    ${renderWarnings()}
    ${hasEffects && renderCallCounts(comparisonIndex)}
    ${charts.length > 0 && [renderCharts(charts), markup`<p class="footnote">Each point is a ${featureNoun}: click one to open it.</p>`]}
    <h3>${charts.length > 0 ? `The most significant ${featureNoun}s` : "The genes with most reads"}</h3>
    ${renderGeneTable(topGenes, state, { isSortable: false })}
    <p><a href="${buildFragment({ view: "genes" })}">List all ${formatCount(genes.length, featureNoun)}</a></p>
    ${layout.methods.length > 1 && renderAgreement(comparisonIndex)}
    <h3>Methods, for a paper</h3>
    <div id="methods" class="methods-text"><p>${methods}</p>
      <ul>${references.map((reference) => markup`<li>${reference}</li>`)}</ul></div>
    <button class="button" data-copy="methods">Copy the text</button>`;
}
