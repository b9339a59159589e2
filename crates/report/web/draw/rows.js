// Decodes the JSON arrays that src/views/rows.rs writes.

import { EMPTY_SERIES } from "#draw/sample_record.js";

/** @import { SampleRecord, SampleSeries } from "#draw/sample_record.js" */

/**
 * @typedef {object} Estimate
 * @property {number} value
 * @property {number} effect An index into the comparison's effects.
 * @property {number} [low] A switch size has no interval.
 * @property {number} [high]
 * @property {string[]} [eventLabels] Only for a switch size.
 *
 * @typedef {object} Test
 * @property {string} [untestedReason] The `status` of an untested feature, which has no other property.
 * @property {number} [pvalueScore] The p-value as −log10 p.
 * @property {number} [padjScore] The adjusted p-value, on the same scale.
 * @property {boolean} [isCalled]
 * @property {Estimate | null} [estimate]
 *
 * @typedef {{usage: Test | null, expression: Test, otherMethods: Test[]}} GeneTests
 *
 * @typedef {object} GeneSummary
 * @property {string} id
 * @property {string} name
 * @property {string} label The name, or else the identifier.
 * @property {number} meanReads
 * @property {number} featureCount The number of transcripts or peptides.
 * @property {GeneTests[]} tests One entry per comparison.
 *
 * @typedef {{start: number, end: number}} Segment Zero-based, half-open, and relative to the origin of the locus.
 * @typedef {{chromosome: string, strand: string, origin: number}} Locus
 *
 * @typedef {object} Isoform
 * @property {string} id
 * @property {string} [biotype]
 * @property {Segment[]} [exons]
 * @property {Segment} [cds]
 * @property {"up" | "down" | null} switchRole
 * @property {Test} test The stage-wise test.
 * @property {number[]} groupProportions Empty if the isoform was not modelled.
 * @property {Estimate | null} difference
 * @property {SampleSeries} sampleProportions
 *
 * @typedef {object} SplicingEvent
 * @property {string} label
 * @property {string | null} direction
 * @property {Segment[]} segments
 * @property {Segment[]} alternativeSegments
 * @property {number[]} psi One value per group.
 *
 * @typedef {object} GeneDetail
 * @property {Locus | null} locus
 * @property {Isoform[]} isoforms The increasing one, the decreasing one, then the rest by decreasing proportion.
 * @property {SplicingEvent[]} events
 * @property {string[]} consequences
 * @property {SampleSeries} logExpression
 *
 * @typedef {GeneSummary & GeneTests & GeneDetail} GeneView A gene in one comparison.
 */

/** @type {(thousandths: number | null) => number} */
const decodeThousandths = (thousandths) => (thousandths === null ? NaN : thousandths / 1000);

/** @type {(boundaries: number[]) => Segment[]} */
const decodeSegments = (boundaries) =>
  boundaries.flatMap((start, index) => (index % 2 === 0 ? { start, end: boundaries[index + 1] } : []));

/** @type {(row: any[]) => Estimate} */
const decodeEstimate = ([value, low, high, effect]) => ({ value, low, high, effect });
/** @type {(row: any[]) => Estimate} */
const decodeSwitchSize = ([value, effect, eventLabels]) => ({ value, effect, eventLabels });

/** @type {(row: any[] | string, decodeRow?: (row: any[]) => Estimate) => Test} */
function decodeGeneTest(row, decodeRow) {
  if (typeof row === "string") return { untestedReason: row };
  const [pvalue, padj, isCalled, estimate] = row;
  return {
    pvalueScore: pvalue / 1000,
    padjScore: padj / 1000,
    isCalled: isCalled === 1,
    estimate: estimate && decodeRow(estimate),
  };
}

/** @type {(row: any[]) => GeneSummary} */
export function decodeSummary([id, name, meanReads, featureCount, comparisons]) {
  const tests = comparisons.map(([usage, expression, otherMethods]) => ({
    usage: usage && decodeGeneTest(usage, decodeSwitchSize),
    expression: decodeGeneTest(expression, decodeEstimate),
    otherMethods: otherMethods.map((row) => decodeGeneTest(row)),
  }));
  return { id, name, label: name || id, meanReads, featureCount, tests };
}

/** @type {(row: any[]) => Pick<Isoform, "biotype" | "cds" | "exons">} */
function decodeTranscriptModel([biotype, cdsBoundaries, boundaryDeltas]) {
  const boundaries = [];
  for (const delta of boundaryDeltas) boundaries.push((boundaries.at(-1) ?? 0) + delta);
  return { biotype, cds: decodeSegments(cdsBoundaries).at(0), exons: decodeSegments(boundaries) };
}

/** @type {(row: any[]) => SplicingEvent} */
const decodeEvent = ([label, direction, boundaries, alternativeBoundaries, psi]) => ({
  label,
  direction,
  segments: decodeSegments(boundaries),
  alternativeSegments: decodeSegments(alternativeBoundaries),
  psi: psi.map(decodeThousandths),
});

/** @type {(row: any[]) => Locus} */
const decodeLocus = ([chromosome, strand, origin]) => ({ chromosome, strand, origin });

/** @type {(row: any[]) => Pick<Isoform, "test" | "groupProportions" | "difference">} */
function decodeIsoformResult([stagewise, isConfirmed, proportions, difference]) {
  const isTested = typeof stagewise !== "string";
  return {
    test: isTested ? { padjScore: stagewise / 1000, isCalled: isConfirmed === 1 } : { untestedReason: stagewise },
    groupProportions: proportions.map(decodeThousandths),
    difference: difference && decodeEstimate(difference),
  };
}

/** @param {Isoform} isoform */
function getSortKey({ switchRole, groupProportions, sampleProportions }) {
  if (switchRole) return switchRole === "up" ? 3 : 2;
  const values = (groupProportions.length > 0 ? groupProportions : sampleProportions.values).filter(Number.isFinite);
  return values.reduce((sum, value) => sum + value / values.length, 0);
}

/** @type {(summary: GeneSummary, detailRow: any[] | null, record: SampleRecord | null, comparisonIndex: number) => GeneView} */
export function decodeGeneView(summary, detailRow, record, comparisonIndex) {
  const [locus, isoformRows, switches] = detailRow ?? [null, [], []];
  const [upIndex, downIndex, events = [], consequences = []] = switches[comparisonIndex] ?? [];
  const isoforms = isoformRows.map(([id, model, results], index) => ({
    id,
    ...(model && decodeTranscriptModel(model)),
    ...decodeIsoformResult(results[comparisonIndex]),
    switchRole: index === upIndex ? "up" : index === downIndex ? "down" : null,
    sampleProportions: record?.proportions[index] ?? EMPTY_SERIES,
  }));
  return {
    ...summary,
    ...summary.tests[comparisonIndex],
    locus: locus && decodeLocus(locus),
    isoforms: isoforms.sort((a, b) => getSortKey(b) - getSortKey(a)),
    events: events.map(decodeEvent),
    consequences,
    logExpression: record?.logExpression ?? EMPTY_SERIES,
  };
}

/** @type {(detailRow: any[] | null) => string[]} */
export function decodeIsoformIds(detailRow) {
  const [, isoformRows = []] = detailRow ?? [];
  return isoformRows.map(([id]) => id);
}
