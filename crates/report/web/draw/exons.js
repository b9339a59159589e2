// Transcript models, drawn from 5′ to 3′ with shortened introns.

import { markup } from "#draw/markup.js";
import { drawLine, drawRect, drawText, MUTED_COLOUR, TEXT_COLOUR } from "#draw/svg.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { GeneView, Isoform, Segment } from "#draw/rows.js" */
/** @import { LegendEntry } from "#draw/text_layout.js" */

/**
 * @typedef {{top: number, rowHeight: number}} RowGrid
 * @typedef {(boundary: number) => number} BoundaryScale Maps an exon or CDS boundary to its x coordinate.
 */

const EXON_FILL = "#66717f";
const DIFFERING_FILL = "#ffc20a";
const EVENT_BAND_FILL = "#fff4cf";
// Drawn lengths, in bases.
const MAX_INTRON_LENGTH = 70;
const MIN_EXON_LENGTH = 8;
const MAX_LINEAR_EXON_LENGTH = 300;

/** @type {(segments: Segment[], inner: Segment) => boolean} */
const containsSegment = (segments, inner) =>
  segments.some(({ start, end }) => start <= inner.start && inner.end <= end);

/** @type {(segments: Segment[]) => number[]} */
const listBoundaries = (segments) =>
  [...new Set(segments.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);

/** @type {(boundaries: number[]) => Segment[]} */
const splitAtBoundaries = (boundaries) => boundaries.slice(1).map((end, index) => ({ start: boundaries[index], end }));

/** @type {(segments: Segment[]) => Segment} */
const getSpan = (segments) => ({ start: segments[0].start, end: segments.at(-1).end });

/** @type {(length: number, isExonic: boolean) => number} */
function computeDrawnLength(length, isExonic) {
  if (!isExonic) return Math.min(length, MAX_INTRON_LENGTH);
  const excess = length - MAX_LINEAR_EXON_LENGTH;
  return excess > 0 ? MAX_LINEAR_EXON_LENGTH + 6 * Math.sqrt(excess) : Math.max(length, MIN_EXON_LENGTH);
}

/** @type {(isoforms: Isoform[], isReversed: boolean, left: number, width: number) => BoundaryScale} */
function createBoundaryScale(isoforms, isReversed, left, width) {
  const exons = isoforms.flatMap((isoform) => isoform.exons);
  const boundaries = listBoundaries([...exons, ...isoforms.flatMap(({ cds }) => cds ?? [])]);
  const offsets = [0];
  for (const segment of splitAtBoundaries(boundaries)) {
    offsets.push(offsets.at(-1) + computeDrawnLength(segment.end - segment.start, containsSegment(exons, segment)));
  }
  const fractions = new Map(boundaries.map((boundary, index) => [boundary, offsets[index] / offsets.at(-1)]));
  return (boundary) => left + width * (isReversed ? 1 - fractions.get(boundary) : fractions.get(boundary));
}

/** @type {(toX: BoundaryScale, segment: Segment, top: number, height: number, fill: string, stroke?: string) => Content} */
function drawSegment(toX, { start, end }, top, height, fill, stroke) {
  const width = Math.max(1.2, Math.abs(toX(end) - toX(start)));
  return drawRect(Math.min(toX(start), toX(end)), top, width, height, fill, stroke);
}

/**
 * Highlights the segments that `partner`, the other isoform of the switch, lacks.
 * @type {(isoform: Isoform, partner: Isoform | null, toX: BoundaryScale, y: number, geneHasCds: boolean) => Content}
 */
function drawTranscriptModel({ exons, cds }, partner, toX, y, geneHasCds) {
  const codingSegments = cds ? [cds] : [];
  const splitPositions = listBoundaries([...codingSegments, ...(partner?.exons ?? [])]);
  const segments = exons.flatMap(({ start, end }) =>
    splitAtBoundaries([start, ...splitPositions.filter((position) => start < position && position < end), end]),
  );
  const drawExonSegment = (segment) => {
    const height = !geneHasCds || containsSegment(codingSegments, segment) ? 14 : 7;
    const isDiffering = partner && !containsSegment(partner.exons, segment);
    const [fill, stroke] = isDiffering ? [DIFFERING_FILL, TEXT_COLOUR] : [EXON_FILL, "none"];
    return drawSegment(toX, segment, y - height / 2, height, fill, stroke);
  };
  const { start, end } = getSpan(exons);
  return [drawLine(toX(start), y, toX(end), y, MUTED_COLOUR), segments.map(drawExonSegment)];
}

/**
 * Shifts the numbers from `centres` so that they are `minSpacing` apart and keep their order.
 * @type {(centres: number[], y: number, maxX: number, minSpacing: number) => Content}
 */
function drawEventNumbers(centres, y, maxX, minSpacing) {
  const badges = centres.map((centre, index) => ({ centre, number: index + 1 })).sort((a, b) => a.centre - b.centre);
  let minX = -Infinity;
  return badges.map(({ centre, number }, rank) => {
    const shiftedX = Math.max(centre, minX);
    minX = shiftedX + minSpacing;
    const x = Math.min(shiftedX, maxX - minSpacing * (badges.length - 1 - rank));
    return [
      markup`<circle cx="${x}" cy="${y}" r="8" fill="${TEXT_COLOUR}"/>`,
      drawText(x, y + 3.7, String(number), { anchor: "middle", colour: "#fff", size: 10.5, isBold: true }),
    ];
  });
}

/** @type {(view: GeneView, isoforms: Isoform[], left: number, width: number, grid: RowGrid) => Content} */
export function drawExonPanel({ locus, events }, isoforms, left, width, { top, rowHeight }) {
  const annotatedIsoforms = isoforms.filter(({ exons }) => exons);
  if (annotatedIsoforms.length === 0) return null;
  const toX = createBoundaryScale(annotatedIsoforms, locus.strand === "-", left, width);
  const geneHasCds = annotatedIsoforms.some(({ cds }) => cds);
  const switchPair = annotatedIsoforms.filter(({ switchRole }) => switchRole);
  const spans = events.map(({ segments }) => getSpan(segments));
  const alternativeSpans = events
    .filter(({ alternativeSegments }) => alternativeSegments.length > 0)
    .map(({ alternativeSegments }) => getSpan(alternativeSegments));
  const drawBand = (span) => drawSegment(toX, span, top - 6, rowHeight * switchPair.length + 6, EVENT_BAND_FILL);
  const drawRow = (isoform, rowIndex) => {
    const y = top + rowHeight * rowIndex + Math.max(29, rowHeight / 2 + 6);
    const partner = isoform.switchRole && switchPair.find((other) => other !== isoform);
    return isoform.exons && drawTranscriptModel(isoform, partner, toX, y, geneHasCds);
  };
  const centres = spans.map(({ start, end }) => (toX(start) + toX(end)) / 2);
  return [
    [...spans, ...alternativeSpans].map(drawBand),
    drawEventNumbers(centres, top - 11, left + width, Math.min(18, width / spans.length)),
    isoforms.map(drawRow),
  ];
}

/** @type {(view: GeneView) => LegendEntry[]} */
export function listExonLegendEntries({ isoforms, events }) {
  const createEntry = (name, height, fill, stroke) => ({
    name,
    drawSymbol: (x, y) => drawRect(x - 7, y - height / 2, 14, height, fill, stroke),
  });
  const geneHasCds = isoforms.some(({ cds }) => cds);
  return [
    createEntry(geneHasCds ? "Coding" : "Exon", 12, EXON_FILL),
    geneHasCds && createEntry("Untranslated", 6, EXON_FILL),
    events.length > 0 && createEntry("Differs between ↑ and ↓", 12, DIFFERING_FILL, TEXT_COLOUR),
  ].filter(Boolean);
}
