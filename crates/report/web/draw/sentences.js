// Formats results as sentences.

import {
  formatCompact,
  formatCount,
  formatFixed,
  formatInteger,
  formatPercent,
  formatPvalue,
  formatSigned,
} from "#draw/numbers.js";
import { findMax } from "#draw/scale.js";

/** @import { Comparison, Layout } from "#draw/layout.js" */
/** @import { Estimate, GeneSummary, GeneView, Locus, Segment, SplicingEvent, Test } from "#draw/rows.js" */

export const EVENT_NAMES = {
  skipped_exon: "Skipped exon",
  mutually_exclusive_exons: "Mutually exclusive exons",
  alternative_5_site: "Alternative 5′ splice site",
  alternative_3_site: "Alternative 3′ splice site",
  alternative_site: "Alternative splice site",
  retained_intron: "Retained intron",
  alternative_first_exon: "Alternative first exon",
  alternative_last_exon: "Alternative last exon",
  alternative_outer_exon: "Alternative first or last exon",
  alternative_start: "Alternative start",
  alternative_end: "Alternative end",
  alternative_edge: "Alternative start or end",
  no_shared_exon: "No shared exon",
};

const CONSEQUENCE_SENTENCES = {
  coding_changed: "The two isoforms have different coding sequences.",
  coding_same: "The two isoforms have the same coding sequence, and differ only in untranslated regions.",
  coding_lost: "Coding is lost: the falling isoform is annotated as coding, and the rising one is not.",
  coding_gained: "Coding is gained: the rising isoform is annotated as coding, and the falling one is not.",
  noncoding: "Neither isoform is annotated as coding.",
  nmd_gained: "The rising isoform is annotated as a target of nonsense-mediated decay.",
  nmd_lost: "The falling isoform is annotated as a target of nonsense-mediated decay.",
  nmd_both: "Both are annotated as targets of nonsense-mediated decay.",
};

export const UNTESTED_REASONS = {
  not_quantified: "not in the input",
  not_annotated: "not in the annotation",
  one_isoform: "one isoform",
  too_few_reads: "too few reads",
  indistinguishable: "indistinguishable isoforms",
  no_convergence: "no convergence",
  one_group: "one group",
};

/** @param {string} text */
export const capitaliseText = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Layout} layout */
export const getExpressionTitle = (layout) => (layout.isProteomics ? "Abundance" : "Expression");

/** @type {(layout: Layout, gene: GeneSummary, reason: string) => string} */
export function formatShortReason(layout, gene, reason) {
  if (layout.isProteomics && reason === "too_few_reads") return "too few measurements";
  if (reason === "one_isoform" && gene.featureCount > 1) return "one isoform with enough reads";
  return UNTESTED_REASONS[reason];
}

/** @type {(layout: Layout, gene: GeneSummary, reason: string) => string} */
function formatLongReason(layout, { meanReads, featureCount }, reason) {
  const depth = meanReads > 0 ? `${formatCompact(meanReads)} in the average sample` : "none in any sample";
  return {
    not_quantified: "the annotation has this gene, but the input has none of its transcripts",
    one_isoform: featureCount > 1 ? `only one of its ${featureCount} isoforms has enough reads` : "it has one isoform",
    too_few_reads: layout.isProteomics
      ? "its peptides were measured in too few of the compared samples"
      : `it has too few reads, overall or in one of the groups (${depth})`,
    indistinguishable: "no read distinguishes its isoforms",
    no_convergence: "the MCMC chains did not converge",
    one_group: "there is one group, and nothing to compare it with",
  }[reason];
}

/** @param {Test} test */
const formatSignificance = ({ isCalled, padjScore }) =>
  `${isCalled ? "changed" : "no significant change"} (adjusted p = ${formatPvalue(padjScore)})`;

/**
 * Multiplies `estimate` by `factor`: 100 for percentage points, and 1 for a log2 fold change.
 * @type {(estimate: Estimate, comparison: Comparison, factor: number) => {value: string, interval: string}}
 */
export function formatEstimate({ value, low, high, effect }, { effects }, factor) {
  const minDecimals = factor === 1 ? 2 : Math.abs(value) < 0.1 ? 1 : 0;
  // A slope can be arbitrarily small, so it keeps two significant digits.
  const slopeDecimals = 1 - Math.floor(Math.log10(Math.abs(factor * value) || 1));
  const decimals = effects[effect].isSlope ? Math.min(12, Math.max(minDecimals, slopeDecimals)) : minDecimals;
  const formatBound = (bound) => formatFixed(factor * bound, decimals);
  const interval = low === undefined ? "" : `${formatBound(low)} to ${formatBound(high)}`;
  return { value: formatSigned(factor * value, decimals), interval };
}

/** @type {(layout: Layout, comparison: Comparison, view: GeneView) => string} */
export function describeUsage(layout, { effects, groups }, view) {
  const { usage, isoforms } = view;
  if (usage.untestedReason) {
    return `Isoform usage: not tested, because ${formatLongReason(layout, view, usage.untestedReason)}.`;
  }
  const summary = `Isoform usage: ${formatSignificance(usage)}.`;
  const groupPair = usage.estimate && effects[usage.estimate.effect].groupPair;
  const [up, down] = isoforms;
  if (!usage.isCalled || !groupPair || !up?.switchRole) return summary;
  const { baseline, treatment } = groupPair;
  const formatProportion = (isoform, group) => formatPercent(isoform.groupProportions[group]);
  return (
    `${summary} The proportion of ${up.id} rises from ${formatProportion(up, baseline)} in ${groups[baseline]} ` +
    `to ${formatProportion(up, treatment)} in ${groups[treatment]}, while that of ${down.id} falls from ` +
    `${formatProportion(down, baseline)} to ${formatProportion(down, treatment)}.`
  );
}

/** @type {(layout: Layout, comparison: Comparison, view: GeneView) => string} */
export function describeExpression(layout, comparison, view) {
  const { untestedReason, estimate, isCalled } = view.expression;
  const title = getExpressionTitle(layout);
  if (untestedReason) return `${title}: not tested, because ${formatLongReason(layout, view, untestedReason)}.`;
  const summary = `${title}: ${formatSignificance(view.expression)}.`;
  if (!estimate) return summary;
  const effect = comparison.effects[estimate.effect];
  const { value, interval } = formatEstimate(estimate, comparison, 1);
  const foldChange = `${formatCompact(2 ** Math.abs(estimate.value), 2)}-fold ${estimate.value > 0 ? "higher" : "lower"}`;
  const subject =
    isCalled && effect.groupPair && !effect.isSlope
      ? `It is ${foldChange} ${effect.phrase}: log2 fold change`
      : `The log2 fold change ${effect.isSlope ? "per unit of" : "for"} ${effect.name} is`;
  return `${summary} ${subject} ${value} (95% interval ${interval}).`;
}

/** @type {(locus: Locus, start: number, end: number) => string} */
function formatRegion({ chromosome, origin }, start, end) {
  // Without the prefix, a numeric chromosome name looks like part of the position.
  return `${chromosome.replace(/^\d+$/, "chr$&")}:${formatInteger(origin + start + 1)}–${formatInteger(origin + end)}`;
}

/** @type {(locus: Locus, segments: Segment[]) => string} */
function formatSegments(locus, segments) {
  const length = segments.reduce((sum, { start, end }) => sum + end - start, 0);
  const exonCount = segments.length > 1 ? `${segments.length} exons, ` : "";
  return `${formatRegion(locus, segments[0].start, segments.at(-1).end)} (${exonCount}${formatInteger(length)} nt)`;
}

/** @type {(comparison: Comparison, view: GeneView, event: SplicingEvent) => string} */
export function describeEvent({ effects }, { usage, locus }, { label, direction, segments, alternativeSegments, psi }) {
  const { groupPair, phrase } = effects[usage.estimate.effect];
  const alternative = alternativeSegments.length > 0 ? ` instead of ${formatSegments(locus, alternativeSegments)}` : "";
  const change = direction ? `${capitaliseText(direction)} ${phrase}` : "No net change over all isoforms";
  const psiPair = groupPair && [psi[groupPair.baseline], psi[groupPair.treatment]];
  const psiChange = psiPair?.every(Number.isFinite) ? `: PSI goes from ${psiPair.map(formatPercent).join(" to ")}` : "";
  return `${EVENT_NAMES[label]}, ${formatSegments(locus, segments)}${alternative}. ${change}${psiChange}.`;
}

/** @param {GeneView} view */
export const formatEventCaveat = ({ events, usage }) =>
  events.length > 0 && !usage.isCalled
    ? "Isoform usage did not change significantly, so these directions may be due to random variation."
    : "";

/** @param {GeneView} view */
export const describeConsequences = (view) => view.consequences.map((label) => CONSEQUENCE_SENTENCES[label]).join(" ");

/** @type {(layout: Layout, view: GeneView) => string} */
export function formatGeneSubtitle({ isProteomics, hasUsage }, { id, name, locus, isoforms, featureCount, meanReads }) {
  const geneEnd = findMax(isoforms.flatMap(({ exons }) => exons ?? []).map(({ end }) => end));
  const strand = { "+": ", forward strand", "-": ", reverse strand" }[locus?.strand] ?? "";
  const fields = [
    name && name !== id && id,
    locus && formatRegion(locus, 0, geneEnd) + strand,
    (isProteomics || hasUsage) && formatCount(featureCount, isProteomics ? "peptide" : "isoform"),
    isProteomics ? `mean intensity ${formatCompact(meanReads)}` : `${formatCompact(meanReads)} reads per sample`,
  ];
  return fields.filter(Boolean).join(" · ");
}
