//! Estimation of strandedness, fragment lengths and transcript read counts from a sample's class counts.

use isodelta_model::{Strandedness, TranscriptId, TranscriptSets};
use isodelta_quant::{CONSTANT_EFFECTIVE_LENGTH, FragmentLengths, LengthMoments, Mixture};
use rayon::prelude::*;

use crate::counter::{Class, ClassCounter, LengthTerm, UnassignedReason};
use crate::library::{CountingMode, ReadKind};

/// The minimum proportion of fragments on one strand in a stranded library.
const MIN_STRANDED_PROPORTION: f64 = 0.8;
/// Added to the count of each strand, so that a few reads cannot decide the strandedness.
const STRAND_PSEUDOCOUNT: f64 = 5.0;
/// A transcript is dropped from a class if its likelihood is below this fraction of the class maximum.
const MIN_LIKELIHOOD_RATIO: f32 = 1.0 / 200.0;

/// The equivalence classes and the estimates of one sample.
#[derive(Clone, Debug)]
pub struct Quantification {
    /// The transcripts of each equivalence class.
    pub classes: TranscriptSets,
    /// The number of fragments in each class.
    pub class_counts: Vec<u64>,
    /// The estimated number of fragments from each transcript.
    pub transcript_reads: Vec<f64>,
    /// The effective length of each transcript.
    pub effective_lengths: Vec<f64>,
    /// The number of pairs by fragment length. Empty for long reads.
    pub length_histogram: Vec<u64>,
    /// The fragment-length distribution. `None` for long reads.
    pub fragment_lengths: Option<FragmentLengths>,
    /// The strandedness that was applied.
    pub strandedness: Strandedness,
    /// The strandedness that was inferred from the reads.
    pub inferred_strandedness: Strandedness,
    /// The proportion of fragments whose read 1 is sense.
    pub sense_proportion: f64,
    unassigned_counts: [u64; UnassignedReason::ALL.len()],
}

impl Quantification {
    /// Quantifies a sample from its `counter`.
    ///
    /// `declared_strandedness` overrides the inferred one. `length_prior` applies where there are few or no pairs.
    pub fn estimate(
        mut counter: ClassCounter,
        transcript_lengths: &[u32],
        mode: CountingMode,
        declared_strandedness: Option<Strandedness>,
        length_prior: LengthMoments,
    ) -> Self {
        let length_histogram = std::mem::take(&mut counter.length_histogram);
        let fragment_lengths = FragmentLengths::from_pair_counts(&length_histogram, length_prior);
        let (has_long_reads, mut unassigned_counts) = (mode.read_kind == ReadKind::Long, counter.unassigned_counts);
        let classes = counter.list_classes();
        let strand_counts = StrandCounts::from_classes(&classes);
        let (inferred_strandedness, sense_proportion) =
            (strand_counts.infer_strandedness(), strand_counts.compute_sense_proportion());
        let strandedness = if mode.ignores_strand {
            Strandedness::Unstranded
        } else {
            declared_strandedness.unwrap_or(inferred_strandedness)
        };
        let (mixture, wrong_strand_count) = build_mixture(&classes, strandedness, &fragment_lengths);
        unassigned_counts[UnassignedReason::WrongStrand as usize] += wrong_strand_count;

        let effective_lengths: Vec<f64> = if mode.read_kind != ReadKind::Fragments {
            vec![CONSTANT_EFFECTIVE_LENGTH.into(); transcript_lengths.len()]
        } else {
            transcript_lengths.iter().map(|&length| fragment_lengths.compute_effective_length(length)).collect()
        };
        // The fragment-length likelihood is conditional on the fragment being no longer than the transcript.
        let has_pairs = length_histogram.iter().any(|&count| count > 0);
        let compute_normalizer = |(&length, effective_length): (&u32, &f64)| {
            let probability =
                if has_pairs { fragment_lengths.compute_probability(0..length.max(1) as usize + 1) } else { 1.0 };
            effective_length * probability
        };
        let normalizers: Vec<f64> = transcript_lengths.iter().zip(&effective_lengths).map(compute_normalizer).collect();
        let transcript_reads = mixture.estimate_reads(&normalizers);
        let (classes, class_counts) = merge_classes(&mixture);
        Self {
            classes,
            class_counts,
            transcript_reads,
            effective_lengths,
            length_histogram: if has_long_reads { Vec::new() } else { length_histogram },
            fragment_lengths: (!has_long_reads).then_some(fragment_lengths),
            strandedness,
            inferred_strandedness,
            sense_proportion,
            unassigned_counts,
        }
    }

    /// Returns the number of fragments that are in a class.
    pub fn assigned_count(&self) -> u64 {
        self.class_counts.iter().sum()
    }

    /// Returns the number of fragments that are unassigned for `reason`.
    pub fn unassigned_count(&self, reason: UnassignedReason) -> u64 {
        self.unassigned_counts[reason as usize]
    }

    /// Returns the total number of fragments.
    pub fn fragment_count(&self) -> u64 {
        self.assigned_count() + self.unassigned_counts.iter().sum::<u64>()
    }
}

/// The fragments of the classes whose members are all on one strand, by the orientation of read 1.
#[derive(Clone, Copy, Default)]
struct StrandCounts {
    sense: f64,
    antisense: f64,
}

impl StrandCounts {
    fn from_classes(classes: &[Class]) -> Self {
        let mut counts = Self::default();
        for class in classes.iter().filter(|class| class.iter_members().all(|member| !member.is_opposite_strand)) {
            counts.sense += f64::from(class.strand_counts[0]);
            counts.antisense += f64::from(class.strand_counts[1]);
        }
        counts
    }

    fn infer_strandedness(self) -> Strandedness {
        match (self.sense + STRAND_PSEUDOCOUNT) / (self.sense + self.antisense + 2.0 * STRAND_PSEUDOCOUNT) {
            proportion if proportion >= MIN_STRANDED_PROPORTION => Strandedness::Forward,
            proportion if proportion <= 1.0 - MIN_STRANDED_PROPORTION => Strandedness::Reverse,
            _ => Strandedness::Unstranded,
        }
    }

    fn compute_sense_proportion(self) -> f64 {
        self.sense / (self.sense + self.antisense).max(1.0)
    }
}

/// Returns the mixture model of `classes`, and the number of fragments that `strandedness` excludes.
fn build_mixture(classes: &[Class], strandedness: Strandedness, fragment_lengths: &FragmentLengths) -> (Mixture, u64) {
    let (mut mixture, mut members, mut wrong_strand_count) = (Mixture::default(), Vec::new(), 0);
    for class in classes {
        let [sense, antisense] = class.strand_counts.map(u64::from);
        let counts = if strandedness == Strandedness::Unstranded { [sense + antisense, 0] } else { [sense, antisense] };
        for (is_antisense, count) in [false, true].into_iter().zip(counts).filter(|&(_, count)| count > 0) {
            let allowed_members = class
                .iter_members()
                .filter(|member| strandedness.allows_orientation(member.is_opposite_strand != is_antisense));
            members.clear();
            members.extend(allowed_members.map(|member| {
                (TranscriptId::new(member.transcript), compute_likelihood(member.length_term, fragment_lengths))
            }));
            let max_likelihood = members.iter().map(|&(_, likelihood)| likelihood).fold(0.0, f32::max);
            members.retain(|&(_, likelihood)| likelihood >= MIN_LIKELIHOOD_RATIO * max_likelihood);
            members.dedup_by_key(|&mut (transcript, _)| transcript);
            if members.is_empty() {
                wrong_strand_count += count;
            } else {
                mixture.add_class(members.iter().copied(), count as f64);
            }
        }
    }
    (mixture, wrong_strand_count)
}

fn compute_likelihood(term: LengthTerm, fragment_lengths: &FragmentLengths) -> f32 {
    match term {
        LengthTerm::Uniform => 1.0,
        LengthTerm::FragmentLength(range) => fragment_lengths.compute_probability(range) as f32,
        LengthTerm::TruncationPenalty(penalty) => 0.5_f32.powi(penalty as i32),
    }
}

/// Merges the classes that have the same transcripts, and returns them sorted, with their fragment counts.
fn merge_classes(mixture: &Mixture) -> (TranscriptSets, Vec<u64>) {
    let mut classes: Vec<_> = mixture.iter_classes().collect();
    classes.par_sort_by_key(|&(transcripts, _)| transcripts);
    let (mut merged_classes, mut counts) = (TranscriptSets::default(), Vec::new());
    for group in classes.chunk_by(|(a, _), (b, _)| a == b) {
        let (transcripts, _) = group[0];
        merged_classes.push(transcripts);
        counts.push(group.iter().map(|&(_, count)| count as u64).sum());
    }
    (merged_classes, counts)
}
