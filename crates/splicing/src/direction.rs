//! The biological meaning of a change in an event's PSI.

use isodelta_model::Strand;

use crate::event::{Event, EventKind, Side};

/// The form of an event whose usage increases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// One cassette exon is included.
    ExonIncluded,
    /// One cassette exon is skipped.
    ExonSkipped,
    /// Several consecutive exons are included.
    ExonsIncluded,
    /// Several consecutive exons are skipped.
    ExonsSkipped,
    /// The intron is retained.
    IntronRetained,
    /// The intron is spliced out.
    IntronSpliced,
    /// The longer form of the exon.
    LongerExon,
    /// The shorter form of the exon.
    ShorterExon,
    /// The 5′ one of two alternative exons.
    UpstreamExon,
    /// The 3′ one of two alternative exons.
    DownstreamExon,
    /// The alternative exon on this side, where the strand is unknown.
    UnstrandedExon(Side),
}

impl Direction {
    /// The direction of `event` if its PSI increases, or else decreases.
    pub fn from_psi_change(event: &Event, strand: Strand, is_increase: bool) -> Self {
        let select_by_sign = |increase, decrease| if is_increase { increase } else { decrease };
        let select_alternative_exon = |side: Side| {
            let is_left =
                side.get_outermost(&event.segments).start < side.get_outermost(&event.alternative_segments).start;
            let increased_side = if is_left == is_increase { Side::Left } else { Side::Right };
            match increased_side.is_upstream(strand) {
                Some(true) => Self::UpstreamExon,
                Some(false) => Self::DownstreamExon,
                None => Self::UnstrandedExon(increased_side),
            }
        };
        match event.kind {
            EventKind::SkippedExon if event.segments.len() > 1 => {
                select_by_sign(Self::ExonsIncluded, Self::ExonsSkipped)
            }
            EventKind::SkippedExon => select_by_sign(Self::ExonIncluded, Self::ExonSkipped),
            EventKind::RetainedIntron => select_by_sign(Self::IntronRetained, Self::IntronSpliced),
            EventKind::SpliceSite(_) | EventKind::TranscriptEnd(_) => {
                select_by_sign(Self::LongerExon, Self::ShorterExon)
            }
            EventKind::TerminalExon(side) => select_alternative_exon(side),
            EventKind::MutuallyExclusiveExons | EventKind::NoSharedExon => select_alternative_exon(Side::Left),
        }
    }

    /// The start of the `direction` column of `events.tsv`.
    pub fn as_label(self) -> &'static str {
        match self {
            Self::ExonIncluded => "exon included more",
            Self::ExonSkipped => "exon skipped more",
            Self::ExonsIncluded => "exons included more",
            Self::ExonsSkipped => "exons skipped more",
            Self::IntronRetained => "intron retained more",
            Self::IntronSpliced => "intron spliced out more",
            Self::LongerExon => "longer exon used more",
            Self::ShorterExon => "shorter exon used more",
            Self::UpstreamExon => "upstream exon used more",
            Self::DownstreamExon => "downstream exon used more",
            Self::UnstrandedExon(Side::Left) => "left exon used more",
            Self::UnstrandedExon(Side::Right) => "right exon used more",
        }
    }
}
