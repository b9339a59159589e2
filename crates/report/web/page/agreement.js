// The overlap among the calls of several methods.

import { markup } from "#draw/markup.js";
import { formatCount, formatInteger } from "#draw/numbers.js";
import { findMax } from "#draw/scale.js";
import { capitaliseText } from "#draw/sentences.js";
import { featureNoun, genes, layout, listPrimaryTests } from "#page/data.js";
import { buildFragment } from "#page/state.js";

/** @import { GeneTests } from "#draw/rows.js" */

/**
 * Returns one digit per method, such as "101" for a gene that the first and the third call.
 * @param {GeneTests} tests
 */
export const getCallPattern = (tests) =>
  listPrimaryTests(tests)
    .map(({ isCalled }) => (isCalled ? "1" : "0"))
    .join("");

/** @param {string} pattern */
export function formatCallPattern(pattern) {
  const methods = layout.methods.filter((_, index) => pattern[index] === "1");
  return methods.join(" and ") + (methods.length < layout.methods.length ? " only" : "");
}

/**
 * Omits the pattern of the genes that no method calls.
 * @type {(comparisonIndex: number) => {pattern: string, count: number}[]}
 */
export function countCallPatterns(comparisonIndex) {
  const counts = new Map();
  for (const gene of genes) {
    const pattern = getCallPattern(gene.tests[comparisonIndex]);
    if (pattern.includes("1")) counts.set(pattern, (counts.get(pattern) ?? 0) + 1);
  }
  return [...counts].map(([pattern, count]) => ({ pattern, count }));
}

/** @param {number} comparisonIndex */
export function renderAgreement(comparisonIndex) {
  const rows = countCallPatterns(comparisonIndex).sort((a, b) => b.count - a.count);
  const maxCount = findMax(rows.map(({ count }) => count));
  const renderRow = ({ pattern, count }) => markup`<tr>
    <th scope="row"><a href="${buildFragment({ view: "genes", show: pattern })}">${formatCallPattern(pattern)}</a></th>
    <td class="numeric">${formatInteger(count)}</td>
    <td class="bar-cell"><div class="bar"><i class="category-0" style="width:${(100 * count) / maxCount}%"></i></div></td></tr>`;
  const table = markup`<table id="agreement" class="narrow">
    <thead><tr><th scope="col">Called by</th><th scope="col" class="numeric">${capitaliseText(featureNoun)}s</th><td></td></tr></thead>
    <tbody>${rows.map(renderRow)}</tbody></table>`;
  const totals = layout.methods.map((name, index) => {
    const total = rows.reduce((sum, { pattern, count }) => sum + (pattern[index] === "1" ? count : 0), 0);
    return `${name} calls ${formatCount(total, featureNoun)}`;
  });
  return markup`<h3>Where the methods agree</h3>
    <p>${layout.hasUsage ? "For isoform usage" : "In all"}, ${totals.join("; ")}.
      The rest of this report shows ${layout.methods[0]}, and the others' tables are in the directory <code>methods</code>.</p>
    ${rows.length > 0 && table}`;
}
