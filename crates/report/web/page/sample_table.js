// The table of samples, with each one's reads by category. Its fields are keys of run.json.

import { markup } from "#draw/markup.js";
import { formatCompact, formatInteger, formatPercent } from "#draw/numbers.js";
import { findMax } from "#draw/scale.js";
import { capitaliseText, UNTESTED_REASONS } from "#draw/sentences.js";
import { layout, metadata } from "#page/data.js";

/** @import { Content } from "#draw/markup.js" */

/** @typedef {{name: string, count: number}} Category */

/** The number of rows that fit `.height-limited`. */
const VISIBLE_ROW_COUNT = 26;
const MIN_LISTED_FRACTION = 0.001;

/** @type {(values: number[]) => number} */
const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);

/** @type {(sample: any) => Category[]} */
function listReadCategories(sample) {
  if (layout.isProteomics) return [{ name: "Peptides measured", count: sample.peptides }];
  const { one_isoform = 0, too_few_reads = 0, ...otherReasons } = sample.reads_set_aside;
  return [
    { name: layout.hasUsage ? "In genes tested for isoform usage" : "In tested genes", count: sample.reads_used },
    { name: capitaliseText(UNTESTED_REASONS.one_isoform), count: one_isoform },
    { name: capitaliseText(UNTESTED_REASONS.too_few_reads), count: too_few_reads },
    { name: "Not annotated, or untested for another reason", count: sumValues(Object.values(otherReasons)) },
    { name: "Not mapped", count: Math.max(0, (sample.reads_processed ?? 0) - (sample.reads_mapped ?? Infinity)) },
  ];
}

/** @param {any[]} samples They have `reads_lost` only if isodelta counted their reads. */
function renderUnassignedReasons(samples) {
  const processedCount = sumValues(samples.map((sample) => sample.reads_processed ?? 0));
  const reasons = new Set(samples.flatMap((sample) => Object.keys(sample.reads_lost ?? {})));
  const items = [...reasons].flatMap((reason) => {
    const fraction = sumValues(samples.map((sample) => sample.reads_lost?.[reason] ?? 0)) / processedCount;
    return fraction >= MIN_LISTED_FRACTION ? `${reason.replaceAll("_", " ")} ${formatPercent(fraction)}` : [];
  });
  return items.length > 0 && markup`<p>Not mapped, over all samples: ${items.join(", ")}.</p>`;
}

/** @type {(categories: Category[], maxTotal: number) => Content} */
function renderStackedBar(categories, maxTotal) {
  const description = categories
    .filter(({ count }) => count > 0)
    .map(({ name, count }) => `${name}: ${formatInteger(count)}`)
    .join("; ");
  const segments = categories.map(
    ({ count }, index) =>
      count > 0 && markup`<i class="category-${index}" style="width:${(100 * count) / maxTotal}%"></i>`,
  );
  return markup`<div class="bar" role="img" aria-label="${description}" title="${description}">${segments}</div>`;
}

/** @type {(count: number, total: number) => Content} */
const renderPercentCell = (count, total) =>
  markup`<td class="numeric">${total > 0 && formatPercent(count / total)}</td>`;

export function renderSampleTable() {
  const { samples } = metadata.record;
  const { isProteomics } = layout;
  /** @type {Category[][]} */
  const categoriesBySample = samples.map(listReadCategories);
  const maxTotal = findMax([1, ...categoriesBySample.map((row) => sumValues(row.map(({ count }) => count)))]);
  const legend = categoriesBySample[0].map(
    ({ name }, index) =>
      categoriesBySample.some((row) => row[index].count > 0) &&
      markup`<span><i class="category-${index}"></i>${name}</span>`,
  );
  const hasMappingRate = samples.some((sample) => sample.reads_processed > 0);
  const renderRow = (sampleIndex, stratumName) => {
    const sample = samples[sampleIndex];
    return markup`<tr><th scope="row">${sample.name}${sample.flag && markup` <span title="${sample.flag}">⚠</span>`}</th>
      <td class="desktop-only">${stratumName}</td>
      <td class="numeric">${isProteomics ? formatInteger(sample.peptides) : formatCompact(sample.reads)}</td>
      ${hasMappingRate && renderPercentCell(sample.reads_mapped, sample.reads_processed)}
      ${!isProteomics && renderPercentCell(sample.reads_used, sample.reads)}
      <td class="bar-cell">${renderStackedBar(categoriesBySample[sampleIndex], maxTotal)}</td></tr>`;
  };
  const collator = new Intl.Collator("en", { numeric: true });
  const compareNames = (a, b) => collator.compare(samples[a].name, samples[b].name);
  const rows = layout.comparisons[0].strata.map((stratum) =>
    stratum.samples.toSorted(compareNames).map((sampleIndex) => renderRow(sampleIndex, stratum.name)),
  );
  const headers = isProteomics ? ["Peptides"] : ["Reads counted", hasMappingRate && "Mapped", "Tested"].filter(Boolean);
  const scrollNote = markup`<p class="footnote">The table scrolls: it has all ${formatInteger(samples.length)} samples.</p>`;
  return markup`<h3>${isProteomics ? "The peptides measured in each sample" : "Where each sample's reads went"}</h3>
    ${renderUnassignedReasons(samples)}<p class="legend">${legend}</p>
    <div class="table-container height-limited" tabindex="0" role="region" aria-label="Samples"><table id="samples">
      <thead><tr><th scope="col">Sample</th><th scope="col" class="desktop-only">Group</th>
        ${headers.map((name) => markup`<th scope="col" class="numeric">${name}</th>`)}<td></td></tr></thead>
      <tbody>${rows}</tbody></table></div>
    ${samples.length > VISIBLE_ROW_COUNT && scrollNote}`;
}
