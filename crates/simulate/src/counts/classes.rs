//! The equivalence classes of a transcript's fragments, derived from exon structures.
//!
//! Fragments have a fixed length, uniform starts and no errors, and are compatible with no other gene.

use std::collections::BTreeMap;
use std::ops::Range;

use isodelta_formats::annotation::GeneModels;
use isodelta_model::TranscriptId;
use itertools::Itertools;

const FRAGMENT_LENGTH: u32 = 200;

/// `FRAGMENT_LENGTH`, or four fifths of a short transcript.
fn get_fragment_length(transcript_length: u32) -> u32 {
    (transcript_length - transcript_length / 5).clamp(1, FRAGMENT_LENGTH)
}

/// The number of positions in `transcript` at which a fragment can start.
pub(super) fn compute_effective_length(models: &GeneModels, transcript: TranscriptId) -> f64 {
    let length = models.transcript_models.compute_spliced_length(transcript);
    isodelta_quant::compute_effective_length(length, get_fragment_length(length).into())
}

/// Finds the intervals of `exons`, in spliced coordinates, that are also contiguous in `other_exons`.
fn find_shared_intervals(exons: &[Range<u32>], other_exons: &[Range<u32>]) -> Vec<Range<u32>> {
    let (mut intervals, mut offset) = (Vec::<Range<u32>>::new(), 0);
    // The index in `other_exons` that follows a splice site which both transcripts have.
    let mut next_index = None;
    for exon in exons {
        let first_index = other_exons.partition_point(|other| other.end <= exon.start);
        let continuing_index = next_index.take();
        for (index, other) in
            other_exons.iter().enumerate().skip(first_index).take_while(|(_, other)| other.start < exon.end)
        {
            let to_spliced = |position: u32| offset + position.clamp(exon.start, exon.end) - exon.start;
            match intervals.last_mut() {
                Some(last) if continuing_index == Some(index) && other.start == exon.start => {
                    last.end = to_spliced(other.end)
                }
                _ => intervals.push(to_spliced(other.start)..to_spliced(other.end)),
            }
            next_index = (other.end == exon.end).then_some(index + 1);
        }
        offset += exon.end - exon.start;
    }
    intervals
}

/// Counts the start positions of `source` in each equivalence class. A class holds offsets into `isoforms`.
pub(super) fn count_class_starts(
    models: &GeneModels,
    source: TranscriptId,
    isoforms: Range<usize>,
) -> BTreeMap<Vec<TranscriptId>, u32> {
    let models = &models.transcript_models;
    let fragment_length = get_fragment_length(models.compute_spliced_length(source));
    // A sweep line over the start positions, at each of which an isoform enters or leaves the class.
    let mut boundaries = Vec::new();
    for (offset, other) in isoforms.map(TranscriptId::new).enumerate() {
        if models.get_locus(other).chromosome != models.get_locus(source).chromosome {
            continue;
        }
        for Range { start, end } in find_shared_intervals(models.get_exons(source), models.get_exons(other)) {
            if end - start >= fragment_length {
                boundaries
                    .extend([start, end - fragment_length + 1].map(|position| (position, TranscriptId::new(offset))));
            }
        }
    }
    let (mut start_counts, mut class) = (BTreeMap::new(), Vec::new());
    for ((position, isoform), (next_position, _)) in boundaries.into_iter().sorted_unstable().tuple_windows() {
        match class.binary_search(&isoform) {
            Ok(index) => _ = class.remove(index),
            Err(index) => class.insert(index, isoform),
        }
        if next_position > position {
            *start_counts.entry(class.clone()).or_default() += next_position - position;
        }
    }
    start_counts
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Stream, create_generator};

    #[test]
    fn shared_intervals_match_brute_force_search() {
        let mut rng = create_generator(1, Stream::Toy, &[]);
        let mut draw_exons =
            || (0..12).filter(|_| rng.random_bool(0.7)).map(|k| 3 * k).tuples().map(|(a, b)| a..b).collect_vec();
        for _ in 0..2000 {
            let (exons, other_exons) = (draw_exons(), draw_exons());
            let [positions, other_positions] =
                [&exons, &other_exons].map(|exons| exons.iter().cloned().flatten().collect_vec());
            let intervals = find_shared_intervals(&exons, &other_exons);
            for (start, fragment) in (0..).zip(positions.windows(4)) {
                let is_shared = intervals.iter().any(|interval| interval.start <= start && start + 4 <= interval.end);
                assert_eq!(
                    is_shared,
                    other_positions.windows(4).contains(&fragment),
                    "{exons:?} {other_exons:?} {start}"
                );
            }
        }
    }
}
