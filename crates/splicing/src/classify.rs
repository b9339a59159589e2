//! Classifies the differences between two exon chains.
//!
//! Overlapping exons form a block. A run of blocks that only one isoform has is a skipped, mutually exclusive or
//! terminal exon. Within a shared block, the boundaries can differ and introns can be retained.

use std::ops::Range;

use itertools::Itertools;

use crate::event::{Event, EventKind, Segment, Side};

/// Annotated transcript ends are imprecise, so a smaller difference is reported only if there is no other event.
const MIN_END_DIFFERENCE: u32 = 100;

/// The exons of one isoform, with the indices of those in a shared block.
struct BlockExons<'a> {
    exons: &'a [Segment],
    indices: Range<usize>,
}

impl BlockExons<'_> {
    fn get_boundary(&self, side: Side) -> u32 {
        side.get_boundary(side.get_outermost(&self.exons[self.indices.clone()]))
    }

    fn get_flanking_exons(&self, side: Side) -> &[Segment] {
        side.select_value(&self.exons[..self.indices.start], &self.exons[self.indices.end..])
    }

    /// The flanking exons on `side`, or the outermost exon if there are none.
    fn get_terminal_exons(&self, side: Side) -> &[Segment] {
        match self.get_flanking_exons(side) {
            [] => std::slice::from_ref(side.get_outermost(self.exons)),
            flanking_exons => flanking_exons,
        }
    }

    fn get_exons_before(&self, next_block: &Self) -> &[Segment] {
        &self.exons[self.indices.end..next_block.indices.start]
    }

    /// Each intron within the block is retained by the other isoform.
    fn iter_retained_introns(&self, is_in_first: bool) -> impl Iterator<Item = Event> {
        self.exons[self.indices.clone()].array_windows().map(move |[left, right]| {
            build_segment_event(EventKind::RetainedIntron, is_in_first, left.end..right.start)
        })
    }
}

/// A block in which both isoforms have exons.
struct SharedBlock<'a> {
    first: BlockExons<'a>,
    second: BlockExons<'a>,
}

impl SharedBlock<'_> {
    /// The events at the block's boundary on `side`, in genomic order.
    fn find_boundary_events(&self, side: Side, is_outermost: bool) -> [Option<Event>; 2] {
        let Self { first, second } = self;
        let [a, b] = [first, second].map(|isoform| isoform.get_boundary(side));
        let build_extension =
            |kind| (a != b).then(|| build_segment_event(kind, side.select_value(a < b, a > b), a.min(b)..a.max(b)));
        let terminal_exon = is_outermost.then(|| {
            build_exon_event(
                EventKind::TerminalExon(side),
                first.get_terminal_exons(side),
                second.get_terminal_exons(side),
            )
        });
        let [outer, inner] = match [first, second].map(|isoform| isoform.get_flanking_exons(side).is_empty()) {
            [true, true] => [build_extension(EventKind::TranscriptEnd(side)), None],
            [false, false] => [terminal_exon, build_extension(EventKind::SpliceSite(side))],
            _ => [terminal_exon, None],
        };
        if side == Side::Left { [outer, inner] } else { [inner, outer] }
    }

    /// The event formed by the exons between this block and `next_block`.
    fn find_cassette_event(&self, next_block: &Self) -> Option<Event> {
        let first = self.first.get_exons_before(&next_block.first);
        let second = self.second.get_exons_before(&next_block.second);
        match (first, second) {
            ([], []) => None,
            ([], _) | (_, []) => Some(build_exon_event(EventKind::SkippedExon, first, second)),
            _ => Some(build_exon_event(EventKind::MutuallyExclusiveExons, first, second)),
        }
    }
}

fn build_segment_event(kind: EventKind, is_in_first: bool, segment: Segment) -> Event {
    Event { kind, is_in_first, segments: vec![segment], alternative_segments: Vec::new() }
}

/// The segments are the exons of `first`, unless it is empty.
fn build_exon_event(kind: EventKind, first: &[Segment], second: &[Segment]) -> Event {
    let is_in_first = !first.is_empty();
    let (segments, alternative) = if is_in_first { (first, second) } else { (second, first) };
    Event { kind, is_in_first, segments: segments.to_vec(), alternative_segments: alternative.to_vec() }
}

fn find_shared_blocks<'a>(first: &'a [Segment], second: &'a [Segment]) -> Vec<SharedBlock<'a>> {
    let isoforms = [first, second];
    let (mut blocks, mut cursors) = (Vec::new(), [0, 0]);
    while let Some(block_start) = (0..2).filter_map(|k| Some(isoforms[k].get(cursors[k])?.start)).min() {
        let (start_cursors, mut block_end) = (cursors, block_start + 1);
        while let Some(k) = (0..2).find(|&k| isoforms[k].get(cursors[k]).is_some_and(|exon| exon.start < block_end)) {
            block_end = block_end.max(isoforms[k][cursors[k]].end);
            cursors[k] += 1;
        }
        let [first, second] = [0, 1].map(|k| BlockExons { exons: isoforms[k], indices: start_cursors[k]..cursors[k] });
        if !first.indices.is_empty() && !second.indices.is_empty() {
            blocks.push(SharedBlock { first, second });
        }
    }
    blocks
}

/// Returns the events between two isoforms in genomic order. Each must have exons, sorted and disjoint.
pub fn classify_events(first: &[Segment], second: &[Segment]) -> Vec<Event> {
    let blocks = find_shared_blocks(first, second);
    if blocks.is_empty() {
        return vec![build_exon_event(EventKind::NoSharedExon, first, second)];
    }
    let mut events = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let next_block = blocks.get(index + 1);
        events.extend(block.find_boundary_events(Side::Left, index == 0).into_iter().flatten());
        events.extend(
            (block.first.iter_retained_introns(false))
                .merge_by(block.second.iter_retained_introns(true), |a, b| a.get_span().start <= b.get_span().start),
        );
        events.extend(block.find_boundary_events(Side::Right, next_block.is_none()).into_iter().flatten());
        events.extend(next_block.and_then(|next_block| block.find_cassette_event(next_block)));
    }
    let is_negligible = |event: &Event| {
        matches!(event.kind, EventKind::TranscriptEnd(_)) && event.compute_length() < MIN_END_DIFFERENCE
    };
    if !events.iter().all(is_negligible) {
        events.retain(|event| !is_negligible(event));
    }
    events
}
