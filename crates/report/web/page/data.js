// Reads the data that src/html.rs embeds in the page. A block of genes is decoded on first use.

import { decodeLayout } from "#draw/layout.js";
import { decodeSummary } from "#draw/rows.js";
import { decodeSampleRecord } from "#draw/sample_record.js";

/** @import { Chart } from "#draw/chart.js" */
/** @import { Stratum } from "#draw/layout.js" */
/** @import { GeneSummary, GeneTests, Test } from "#draw/rows.js" */

/**
 * @typedef {GeneSummary & {index: number, searchKeys?: string[]}} Gene
 * @typedef {{title: string, geneCount: number, explainedVariance: number[], scores: number[][]}} Pca
 * @typedef {{name: string, strata: Stratum[]}} Grouping
 *
 * @typedef {object} Metadata The counterpart of `Metadata` in src/report.rs.
 * @property {any} layout
 * @property {number} genesPerBlock
 * @property {any} record A subset of run.json.
 * @property {{version: string, comparisons: {title: string, design: string}[], methods: string, references: string[]}} text
 * @property {{groupings: Grouping[], pcas: Pca[], pvalueCharts: Chart[][], dispersionCharts: Chart[]}} quality
 * @property {{title: string, notes: string[], charts: Chart[]}[]} diagnostics
 */

/** @type {Metadata} */
export const metadata = JSON.parse(document.getElementById("metadata").textContent);
export const layout = decodeLayout(metadata.layout);
export const featureNoun = layout.isProteomics ? "protein" : "gene";

/** @param {Element} element */
function decodeBase64(element) {
  const text = atob(element.textContent);
  // This loop is several times faster than `Uint8Array.from` with a callback.
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** @type {Map<Element, Promise<any[]>>} */
const rowCache = new Map();

/** @param {Element} block */
function loadRows(block) {
  if (!rowCache.has(block)) {
    const stream = new Response(decodeBase64(block)).body.pipeThrough(new DecompressionStream("gzip"));
    rowCache.set(block, new Response(stream).json());
  }
  return rowCache.get(block);
}

/** @param {string} section */
const listBlocks = (section) => [...document.querySelectorAll(`script.${section}`)];

/** @type {(section: string, gene: Gene) => Element} */
const findBlock = (section, gene) => listBlocks(section)[Math.floor(gene.index / metadata.genesPerBlock)];

/** @param {"summaries" | "details"} section */
export const loadAllRows = async (section) => (await Promise.all(listBlocks(section).map(loadRows))).flat();

/** @param {Gene} gene */
export const loadDetailRow = async (gene) =>
  (await loadRows(findBlock("details", gene)))[gene.index % metadata.genesPerBlock];

/**
 * @param {Gene} gene
 * @param {number} comparisonIndex
 */
export function loadSampleRecord(gene, comparisonIndex) {
  const block = decodeBase64(findBlock("sample-records", gene));
  return decodeSampleRecord(block, gene.index % metadata.genesPerBlock, layout, comparisonIndex);
}

/** @type {Gene[]} */
export const genes = (await loadAllRows("summaries")).map((row, index) => Object.assign(decodeSummary(row), { index }));

/**
 * Returns, for each method, the test that `--method` selects.
 * @type {(tests: GeneTests) => Test[]}
 */
export const listPrimaryTests = (tests) => [tests.usage ?? tests.expression, ...tests.otherMethods];
