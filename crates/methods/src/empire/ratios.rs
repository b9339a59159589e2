//! The features of EmpiReS: log ratios between sets of equivalence classes.
//!
//! A pair of transcripts defines three sets: the classes unique to the first, those unique to the second, and the
//! *mixed* ones that contain both.

use foldhash::HashSet;
use isodelta_model::results::Untested;
use isodelta_model::{GeneId, TranscriptId};
use isodelta_stats::vector::{add_scaled, argsort};
use itertools::{Itertools, izip};

use super::split::Feature;
use crate::Prepared;
use crate::gene_counts::{GeneCounts, Mask, SharedClasses, iter_bits, truncate_to_mask_width};
use crate::gene_table::{ExpressionFilter, add_pseudo_count};

/// A gene's transcripts are merged until at most this many remain.
const MAX_TRANSCRIPTS: usize = 10;
/// In the weight of a pair, this fraction of the major transcript's reads is added to the minor one's.
const ABUNDANCE_OFFSET: f64 = 0.03;
/// The mixed set changes with both transcripts, so a ratio to it has less power and gets this relative weight.
const MIXED_WEIGHT: f64 = 0.1;
const MAX_SAMPLING_VARIANCE: f64 = 0.5;
/// The index of the mixed set, after those of the two unique sets.
const MIXED_SET: usize = 2;

pub(super) struct Ratio {
    /// The numerator is the unique set of the first transcript.
    pub transcripts: [TranscriptId; 2],
    /// Whether the denominator is the mixed set, or else the unique set of the second transcript.
    pub is_mixed: bool,
    /// Its weight in the gene test, which grows with the reads of the smaller set and of the minor transcript.
    pub weight: f64,
    pub unit: [Feature; 1],
}

/// Builds the log ratio of two counts per sample. A sample with less than one read in total is missing.
pub(super) fn build_log_ratio(numerators: &[f64], denominators: &[f64]) -> Feature {
    let (numerator_sum, denominator_sum) = (numerators.iter().sum::<f64>(), denominators.iter().sum::<f64>());
    let proportion = numerator_sum / (numerator_sum + denominator_sum);
    // The pseudo-counts depend on the sample's reads, so that an expression change does not appear as a usage change.
    let compute_value = |(&numerator, &denominator): (&f64, &f64)| match numerator + denominator {
        ..1.0 => f64::NAN,
        total => (add_pseudo_count(numerator, proportion * total)
            / add_pseudo_count(denominator, (1.0 - proportion) * total))
        .ln(),
    };
    let compute_variance = |sum: f64| (numerators.len() as f64 / sum).min(MAX_SAMPLING_VARIANCE);
    Feature {
        values: izip!(numerators, denominators).map(compute_value).collect(),
        intensities: izip!(numerators, denominators)
            .map(|(a, b)| ((a + 0.5) * (b + 0.5) / (a + b + 1.0)).sqrt())
            .collect(),
        sampling_variance: compute_variance(numerator_sum) + compute_variance(denominator_sum),
    }
}

fn merge_masks(masks: &[Mask]) -> Mask {
    masks.iter().fold(0, |merged, mask| merged | mask)
}

/// Repeatedly removes from `masks` the transcript with the fewest reads that distinguish it from an overlapping one.
/// Its unique classes are reassigned to the closest overlapping transcript.
fn merge_transcripts(masks: &mut [Mask], class_reads: &[f64], transcript_count: usize) {
    let mut overlaps = vec![vec![0.0; transcript_count]; transcript_count];
    for (&mask, reads) in masks.iter().zip(class_reads) {
        iter_bits(mask).for_each(|row| iter_bits(mask).for_each(|column| overlaps[row][column] += reads));
    }
    let (overlaps, mut remaining) = (&overlaps, merge_masks(masks));
    let count_exclusive =
        |transcript: usize, other: usize| (overlaps[transcript][transcript] - overlaps[transcript][other]).max(0.0);
    while remaining.count_ones() as usize > MAX_TRANSCRIPTS {
        let iter_neighbours = |transcript: usize| {
            iter_bits(remaining).filter(move |&other| other != transcript && overlaps[transcript][other] > 0.0)
        };
        let candidates = iter_bits(remaining).filter_map(|transcript| {
            Some((
                transcript,
                iter_neighbours(transcript).map(|other| count_exclusive(transcript, other)).reduce(f64::max)?,
            ))
        });
        let Some((removed, _)) = candidates.min_by(|(_, a), (_, b)| a.total_cmp(b)) else { return };
        let compute_distance = |other: usize| {
            (2.0 + count_exclusive(removed, other)).log10() * (2.0 + count_exclusive(other, removed)).log10()
        };
        let closest = iter_neighbours(removed)
            .min_by(|&a, &b| compute_distance(a).total_cmp(&compute_distance(b)))
            .unwrap_or(removed);
        masks
            .iter_mut()
            .for_each(|mask| *mask = if *mask == 1 << removed { 1 << closest } else { *mask & !(1 << removed) });
        remaining &= !(1 << removed);
    }
}

/// Returns the length-corrected, unambiguous class counts of `gene`, with its transcripts merged if it has many.
fn build_class_counts(prepared: &Prepared, gene: GeneId) -> GeneCounts {
    let isoforms = truncate_to_mask_width(prepared, prepared.experiment.catalog.transcripts_of(gene).collect());
    let mut counts = GeneCounts::new(prepared, gene, isoforms, SharedClasses::Include);
    counts.remove_ambiguous_reads();
    let abundances = counts
        .isoforms
        .iter()
        .map(|&isoform| (prepared.mean_reads[isoform] + 1e-6) / prepared.mean_lengths[isoform])
        .collect_vec();
    counts.correct_lengths(prepared, |isoform, _| abundances[isoform]);
    if counts.isoforms.len() <= MAX_TRANSCRIPTS {
        return counts;
    }
    let (mut masks, class_reads) = (counts.masks.clone(), counts.iter_rows().map(|row| row.iter().sum()).collect_vec());
    merge_transcripts(&mut masks, &class_reads, counts.isoforms.len());
    counts.replace_masks(&masks)
}

fn hash_counts(counts: &[f64]) -> u64 {
    counts
        .iter()
        .fold(0, |hash: u64, reads| (hash.rotate_left(23) ^ reads.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// Returns the distinct ratios of `gene` whose two sets both pass `filter`.
pub(super) fn build_ratios(
    prepared: &Prepared,
    gene: GeneId,
    filter: ExpressionFilter,
) -> Result<Vec<Ratio>, Untested> {
    let size_factors = &prepared.gene_table.size_factors;
    if prepared.experiment.catalog.transcripts_of(gene).len() == 1 {
        return Err(Untested::OneIsoform);
    }
    let gene_reads = prepared.gene_table.genes[gene.index()].as_ref().map_err(|&reason| reason)?;
    if !filter.accepts_reads(&gene_reads.reads, size_factors) {
        return Err(Untested::TooFewReads);
    }
    let counts = build_class_counts(prepared, gene);
    // Pairs are visited in descending order of reads, so of those with identical sets the most abundant is reported.
    let get_reads = |isoform: usize| prepared.mean_reads[counts.isoforms[isoform]];
    let observed = iter_bits(merge_masks(&counts.masks)).collect_vec();
    let ranked =
        argsort(observed.iter().map(|&isoform| -get_reads(isoform))).iter().map(|&index| observed[index]).collect_vec();
    // The transcripts of a count table cannot be merged, so the first of a pair is limited to the most abundant.
    let pairs = ranked
        .iter()
        .take(MAX_TRANSCRIPTS)
        .enumerate()
        .flat_map(|(rank, &major)| ranked[rank + 1..].iter().map(move |&minor| [major, minor]));

    let (mut seen_hashes, mut ratios) = (HashSet::default(), Vec::new());
    let mut sets: [Vec<f64>; 3] = std::array::repeat(vec![0.0; counts.sample_count]);
    for [major, minor] in pairs {
        sets.iter_mut().for_each(|set| set.fill(0.0));
        for (mask, row) in counts.masks.iter().zip(counts.iter_rows()) {
            if let Some(set) = ((mask >> major & 1) + 2 * (mask >> minor & 1)).checked_sub(1) {
                add_scaled(&mut sets[set as usize], 1.0, row);
            }
        }
        let totals =
            sets.each_ref().map(|set| filter.accepts_reads(set, size_factors).then(|| set.iter().sum::<f64>()));
        for (numerator, denominator) in [(0, 1), (0, MIXED_SET), (1, MIXED_SET)] {
            let (Some(numerator_total), Some(denominator_total)) = (totals[numerator], totals[denominator]) else {
                continue;
            };
            let [first_hash, second_hash] = [numerator, denominator].map(|set| hash_counts(&sets[set]));
            if !seen_hashes.insert([first_hash.min(second_hash), first_hash.max(second_hash)]) {
                continue;
            }
            let (isoforms, is_mixed) =
                (if numerator == 0 { [major, minor] } else { [minor, major] }, denominator == MIXED_SET);
            let abundance_weight = (get_reads(minor) + ABUNDANCE_OFFSET * get_reads(ranked[0])).powi(2);
            ratios.push(Ratio {
                transcripts: isoforms.map(|isoform| TranscriptId::new(counts.isoforms[isoform])),
                is_mixed,
                weight: numerator_total.min(denominator_total).sqrt()
                    * abundance_weight
                    * if is_mixed { MIXED_WEIGHT } else { 1.0 },
                unit: [build_log_ratio(&sets[numerator], &sets[denominator])],
            });
        }
    }
    match counts.masks[..] {
        _ if !ratios.is_empty() => Ok(ratios),
        [mask] if mask.count_ones() > 1 => Err(Untested::Indistinguishable),
        _ => Err(Untested::OneIsoform),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_every_class_and_the_distinct_transcripts() {
        // Twelve transcripts share a class, and the last two have few unique reads.
        let mut masks: Vec<Mask> = (0..12).map(|transcript| 1 << transcript).chain([0xfff, 0b1000_0000_0001]).collect();
        let class_reads = [vec![500.0; 10], vec![3.0, 4.0, 900.0, 60.0]].concat();
        merge_transcripts(&mut masks, &class_reads, 12);
        assert_eq!(merge_masks(&masks), 0x3ff);
        assert!(masks.iter().all(|&mask| mask != 0));
        assert_eq!(masks[11], 1);
    }
}
