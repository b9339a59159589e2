//! Percent spliced in: PSI = inclusion / (inclusion + exclusion), where each term sums the proportions of the
//! isoforms with that form of the event.

use crate::event::{Event, EventKind, Segment, is_overlapping};

/// PSI is undefined if the isoforms with either form have no larger total proportion.
const MIN_TOTAL_PROPORTION: f64 = 1e-6;

/// The form of an event that an isoform has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventForm {
    /// The isoform includes the event's segments.
    Inclusion,
    /// The isoform splices them out, or has the alternative segments.
    Exclusion,
}

/// Returns the form of `event` in the isoform with these `exons`; `None` if it has neither form, or both.
pub fn find_event_form(event: &Event, exons: &[Segment]) -> Option<EventForm> {
    let span = event.get_span();
    let has_exons = |expected: &[Segment]| expected.iter().all(|exon| exons.contains(exon));
    let contains_span = |segment: &Segment| segment.start <= span.start && span.end <= segment.end;
    let mut introns = exons.array_windows().map(|[left, right]| left.end..right.start);
    let (is_inclusion, is_exclusion) = match event.kind {
        EventKind::SkippedExon => (has_exons(&event.segments), introns.any(|intron| contains_span(&intron))),
        EventKind::MutuallyExclusiveExons | EventKind::NoSharedExon => {
            (has_exons(&event.segments), has_exons(&event.alternative_segments))
        }
        EventKind::RetainedIntron => (exons.iter().any(contains_span), introns.any(|intron| intron == span)),
        EventKind::SpliceSite(side) => {
            let (outer_site, inner_site) = (side.get_boundary(&span), side.to_opposite().get_boundary(&span));
            (
                exons.iter().any(|exon| side.get_boundary(exon) == outer_site && exon.len() > span.len()),
                exons.iter().any(|exon| side.get_boundary(exon) == inner_site),
            )
        }
        EventKind::TerminalExon(side) => {
            let ends_in = |expected| is_overlapping(side.get_outermost(exons), side.get_outermost(expected));
            (ends_in(&event.segments), ends_in(&event.alternative_segments))
        }
        EventKind::TranscriptEnd(side) => {
            let (terminal_exon, inner_end) = (side.get_outermost(exons), side.to_opposite().get_boundary(&span));
            let is_same_exon =
                is_overlapping(terminal_exon, &(inner_end.saturating_sub(1)..inner_end.saturating_add(1)));
            // Annotated ends vary, so an isoform has the long form if it covers half of the extension.
            let half_length = (span.end - span.start) / 2;
            let is_long = side.select_value(
                terminal_exon.start <= span.start + half_length,
                span.end - half_length <= terminal_exon.end,
            );
            (is_same_exon && is_long, is_same_exon && !is_long)
        }
    };
    match (is_inclusion, is_exclusion) {
        (true, false) => Some(EventForm::Inclusion),
        (false, true) => Some(EventForm::Exclusion),
        _ => None,
    }
}

/// An isoform with its estimated proportion in each group.
pub(crate) struct QuantifiedIsoform<'a> {
    pub exons: &'a [Segment],
    pub proportions: &'a [Option<f64>],
}

/// Returns the PSI of `event` in each group; `None` where an informative isoform has no proportion.
pub(crate) fn compute_psi(event: &Event, isoforms: &[QuantifiedIsoform], group_count: usize) -> Vec<Option<f64>> {
    let forms: Vec<_> = isoforms.iter().map(|isoform| find_event_form(event, isoform.exons)).collect();
    let compute_group_psi = |group: usize| {
        let (mut inclusion, mut total) = (0.0, 0.0);
        for (isoform, form) in isoforms.iter().zip(&forms) {
            let Some(form) = form else { continue };
            let proportion = isoform.proportions[group]?;
            total += proportion;
            if *form == EventForm::Inclusion {
                inclusion += proportion;
            }
        }
        (total > MIN_TOTAL_PROPORTION).then(|| inclusion / total)
    };
    (0..group_count).map(compute_group_psi).collect()
}
