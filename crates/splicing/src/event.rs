//! A splicing event: one local difference between two isoforms.

use std::ops::Range;

use isodelta_model::Strand;

/// An exon, an intron or a part of one, in zero-based, half-open genomic coordinates.
pub type Segment = Range<u32>;

pub(crate) fn is_overlapping(a: &Segment, b: &Segment) -> bool {
    a.start < b.end && b.start < a.end
}

/// The symbol of `strand` in a GTF file.
pub fn get_strand_symbol(strand: Strand) -> &'static str {
    match strand {
        Strand::Forward => "+",
        Strand::Reverse => "-",
        Strand::Unknown => ".",
    }
}

/// A side in genomic coordinates, regardless of strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Towards lower coordinates.
    Left,
    /// Towards higher coordinates.
    Right,
}

impl Side {
    pub(crate) fn select_value<T>(self, left: T, right: T) -> T {
        if self == Self::Left { left } else { right }
    }

    pub(crate) fn to_opposite(self) -> Self {
        self.select_value(Self::Right, Self::Left)
    }

    /// Whether this is the 5′ side on `strand`; `None` if the strand is unknown.
    pub(crate) fn is_upstream(self, strand: Strand) -> Option<bool> {
        (strand != Strand::Unknown).then_some((self == Self::Left) == (strand == Strand::Forward))
    }

    /// `exons` must not be empty.
    pub(crate) fn get_outermost(self, exons: &[Segment]) -> &Segment {
        &exons[self.select_value(0, exons.len() - 1)]
    }

    pub(crate) fn get_boundary(self, segment: &Segment) -> u32 {
        self.select_value(segment.start, segment.end)
    }
}

/// The type of an event, independent of strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// One or more consecutive exons that the other isoform splices out.
    SkippedExon,
    /// Different exons between the same flanking exons.
    MutuallyExclusiveExons,
    /// An intron that the other isoform splices out.
    RetainedIntron,
    /// An alternative splice site on this side of an exon.
    SpliceSite(Side),
    /// An alternative terminal exon on this side of the transcript.
    TerminalExon(Side),
    /// An extension of the same terminal exon on this side of the transcript.
    TranscriptEnd(Side),
    /// No exon of one isoform overlaps an exon of the other.
    NoSharedExon,
}

/// A difference between a first and a second isoform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The type of the event.
    pub kind: EventKind,
    /// Whether the first isoform is the one that includes `segments`.
    pub is_in_first: bool,
    /// The segments whose inclusion PSI measures, in genomic order. Never empty.
    pub segments: Vec<Segment>,
    /// The exons that the other isoform has instead, if any.
    pub alternative_segments: Vec<Segment>,
}

impl Event {
    /// The summed length of the segments.
    pub fn compute_length(&self) -> u32 {
        self.segments.iter().map(|segment| segment.end - segment.start).sum()
    }

    /// The range from the start of the first segment to the end of the last.
    pub fn get_span(&self) -> Segment {
        self.segments[0].start..Side::Right.get_outermost(&self.segments).end
    }

    /// The value of the `event` column of `events.tsv`.
    pub fn get_label(&self, strand: Strand) -> &'static str {
        match self.kind {
            EventKind::SkippedExon => "skipped_exon",
            EventKind::MutuallyExclusiveExons => "mutually_exclusive_exons",
            EventKind::RetainedIntron => "retained_intron",
            // Splice sites are named after the intron, whose 3′ end adjoins the 5′ end of an exon.
            EventKind::SpliceSite(side) => match side.is_upstream(strand) {
                Some(true) => "alternative_3_site",
                Some(false) => "alternative_5_site",
                None => "alternative_site",
            },
            EventKind::TerminalExon(side) => match side.is_upstream(strand) {
                Some(true) => "alternative_first_exon",
                Some(false) => "alternative_last_exon",
                None => "alternative_outer_exon",
            },
            EventKind::TranscriptEnd(side) => match side.is_upstream(strand) {
                Some(true) => "alternative_start",
                Some(false) => "alternative_end",
                None => "alternative_edge",
            },
            EventKind::NoSharedExon => "no_shared_exon",
        }
    }
}
