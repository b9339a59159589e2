//! Assignment of aligned fragments to equivalence classes.

use std::ops::Range;
use std::path::Path;

use isodelta_formats::{Error, Result};

use super::exons::{ASSEMBLY_HINT, ExonMap, Tolerances};
use super::header::Header;
use super::pairing::{AlignmentRank, FragmentConsumer, Mate};
use super::record::Record;
use crate::counter::{ClassCounter, UnassignedReason};
use crate::library::{CountingMode, FragmentHits, ReadKind, TALLY_INTERVAL};
use crate::mapping::{BestMappings, Hit, MappingKind};

/// The number of uncovered bases at a transcript end that halves a long read's likelihood.
const TRUNCATION_SCALE: f32 = 50.0;

/// The kind of reference that reads were aligned to.
#[derive(Clone, Copy)]
pub enum AlignmentTarget<'a> {
    /// A genome, with the exons of its transcripts.
    Genome(&'a ExonMap),
    /// The transcripts in the file's header.
    Transcriptome,
}

struct ScoredAlignment {
    /// The end of its range in [`MateHits::hits`].
    hits_end: usize,
    score: i32,
}

/// The hits of all alignments of one read.
#[derive(Default)]
pub struct MateHits {
    hits: Vec<Hit>,
    /// The alignments that must be ranked by score.
    scored_alignments: Vec<ScoredAlignment>,
    /// The aligned length of the primary alignment.
    read_length: u32,
    is_paired: bool,
    /// Whether MAPQ or `NH` says that the read has another alignment that is as good.
    is_ambiguous: bool,
}

impl MateHits {
    /// Removes the hits of alignments that score over 2% below the maximum.
    #[inline]
    fn remove_low_scoring_hits(&mut self) {
        let alignments = &self.scored_alignments;
        if alignments.len() > 1 {
            let max_score = alignments.iter().map(|alignment| alignment.score).max().unwrap_or(0);
            let min_score = max_score.saturating_sub(max_score.max(0) / 50);
            for (index, alignment) in alignments.iter().enumerate().rev() {
                if alignment.score < min_score {
                    let hits_start = index.checked_sub(1).map_or(0, |previous| alignments[previous].hits_end);
                    self.hits.drain(hits_start..alignment.hits_end);
                }
            }
        }
    }
}

pub struct ClassAssigner<'a> {
    target: AlignmentTarget<'a>,
    /// For a genome, the [`ExonMap`] bins of each reference sequence.
    reference_bins: Vec<Range<usize>>,
    transcript_lengths: &'a [u32],
    tolerances: Tolerances,
    read_kind: ReadKind,
    fragment_count: usize,
    /// The number of fragments with several alignments.
    multi_hit_count: usize,
    /// The number of fragments that are marked as ambiguous, but have one alignment.
    incomplete_count: usize,
    /// The number of spliced alignments that start in an exon.
    exonic_spliced_count: u64,
    /// The number of those that are compatible with a transcript.
    compatible_spliced_count: u64,
    best: BestMappings,
    counter: ClassCounter,
}

impl<'a> ClassAssigner<'a> {
    /// Creates an assigner for the file at `path`.
    pub fn new(target: AlignmentTarget<'a>, header: &'a Header, mode: CountingMode, path: &Path) -> Result<Self> {
        let (reference_bins, transcript_lengths) = match target {
            AlignmentTarget::Genome(exons) => {
                (exons.resolve_references(&header.names, &header.lengths, path)?, exons.lengths())
            }
            AlignmentTarget::Transcriptome => (Vec::new(), &header.lengths[..]),
        };

        Ok(Self {
            target,
            reference_bins,
            transcript_lengths,
            read_kind: mode.read_kind,
            fragment_count: 0,
            multi_hit_count: 0,
            incomplete_count: 0,
            tolerances: if mode.read_kind == ReadKind::Long { Tolerances::LONG_READS } else { Tolerances::SHORT_READS },
            exonic_spliced_count: 0,
            compatible_spliced_count: 0,
            best: BestMappings::default(),
            counter: ClassCounter::default(),
        })
    }

    /// Returns the counts. Fails if the junctions in the file at `path` indicate another assembly, or if it omits most of
    /// its reads' transcripts.
    pub fn finish(mut self, path: &Path) -> Result<ClassCounter> {
        if let AlignmentTarget::Transcriptome = self.target {
            let Self { fragment_count, multi_hit_count, incomplete_count, .. } = self;
            if incomplete_count > multi_hit_count && 10 * incomplete_count > fragment_count {
                let message = format!(
                    "{incomplete_count} of {fragment_count} fragments fit several transcripts by their MAPQ or NH, but have one alignment"
                );
                return Err(Error::new(
                    path,
                    message,
                    "Keep all alignments (bowtie2 -k 200, minimap2 -N 100), or give the FASTQ files",
                ));
            }
            self.counter.tally.has_several_hits = Some(multi_hit_count > 0);
        }
        let (total_count, compatible_count) = (self.exonic_spliced_count, self.compatible_spliced_count);
        let incompatible_count = total_count - compatible_count;
        if incompatible_count >= 100 && incompatible_count > 4 * compatible_count {
            let message = format!(
                "only {compatible_count} of {total_count} spliced alignments in exons fit the annotation's junctions"
            );
            return Err(Error::new(path, message, ASSEMBLY_HINT));
        }
        Ok(self.counter)
    }
}

impl FragmentConsumer for ClassAssigner<'_> {
    type MateState = MateHits;

    #[inline]
    fn prefetch_alignment(&self, record: &Record) {
        if let AlignmentTarget::Genome(exons) = self.target {
            exons.prefetch_exons(&self.reference_bins[record.reference], &record.blocks);
        }
    }

    #[inline]
    fn clear_state(state: &mut MateHits) {
        state.hits.clear();
        state.scored_alignments.clear();
    }

    #[inline]
    fn add_alignment(&mut self, state: &mut MateHits, record: &Record, rank: AlignmentRank) {
        if !record.flags.is_secondary() {
            (state.read_length, state.is_paired) = (record.compute_aligned_length(), record.flags.is_segmented());
            state.is_ambiguous =
                record.alignment_count.map_or(record.mapq.is_some_and(|mapq| mapq.get() <= 1), |count| count > 1);
        }
        let (old_hit_count, is_reverse) = (state.hits.len(), record.flags.is_reverse_complemented());
        match self.target {
            AlignmentTarget::Genome(exons) => {
                let bins = &self.reference_bins[record.reference];
                let is_exonic =
                    exons.project_alignment(bins, &record.blocks, is_reverse, &self.tolerances, &mut state.hits);
                let is_exonic_spliced = is_exonic && record.blocks.len() > 1;
                self.exonic_spliced_count += u64::from(is_exonic_spliced);
                self.compatible_spliced_count += u64::from(is_exonic_spliced && state.hits.len() > old_hit_count);
            }
            AlignmentTarget::Transcriptome => {
                let (transcript, span) = (record.reference as u32, record.reference_span());
                state.hits.push(Hit {
                    transcript,
                    start: span.start as i32,
                    end: span.end as i32,
                    cost: 0,
                    is_reverse,
                });
            }
        }
        let uses_scores = matches!(self.target, AlignmentTarget::Genome(_)) || self.read_kind == ReadKind::Long;
        match rank {
            AlignmentRank::Unique => {
                state.hits.drain(..old_hit_count);
                state.scored_alignments.clear();
            }
            AlignmentRank::Superseded => state.hits.truncate(old_hit_count),
            AlignmentRank::Unranked if uses_scores => {
                state.scored_alignments.push(ScoredAlignment { hits_end: state.hits.len(), score: record.score });
            }
            AlignmentRank::Unranked | AlignmentRank::Equivalent => {}
        }
    }

    #[inline]
    fn add_fragment(&mut self, mates: &mut [Mate<MateHits>; 2]) {
        for mate in mates.iter_mut() {
            mate.state.remove_low_scoring_hits();
            if mate.record_count > 1 {
                mate.state.hits.sort_unstable_by_key(|hit| hit.transcript);
            }
        }
        let [first, second] = &*mates;
        let (first_hits, second_hits) = (&first.state.hits, &second.state.hits);
        let (single_hits, is_second_mate) = if first.has_primary { (first_hits, false) } else { (second_hits, true) };
        let (read, is_sampled) =
            (if first.has_primary { first } else { second }, self.fragment_count.is_multiple_of(TALLY_INTERVAL));
        if is_sampled {
            self.counter.tally.add_read(read.state.read_length as usize, read.state.is_paired);
        }
        self.fragment_count += 1;
        self.multi_hit_count += usize::from(read.record_count > 1);
        self.incomplete_count += usize::from(read.record_count == 1 && read.state.is_ambiguous);
        let get_length = |transcript: u32| self.transcript_lengths[transcript as usize];
        let kind = if first.has_primary && second.has_primary {
            self.best.select_paired(first_hits, second_hits);
            if self.best.mappings.is_empty() {
                self.best.select_orphan(first_hits, second_hits, get_length);
                MappingKind::Single
            } else {
                MappingKind::Paired
            }
        } else if self.read_kind == ReadKind::Long {
            let compute_penalty = |hit: &Hit| compute_truncation_penalty(hit, get_length(hit.transcript));
            self.best.select_single(single_hits, is_second_mate, compute_penalty);
            MappingKind::Long
        } else {
            self.best.select_single(single_hits, is_second_mate, |_| 0);
            MappingKind::Single
        };
        if !self.best.mappings.is_empty() {
            let hits = FragmentHits { hits: [first_hits, second_hits], get_length };
            self.counter.apply_position(hits, &mut self.best.mappings, self.read_kind, is_sampled);
            self.counter.add_fragment(&mut self.best.mappings, kind);
        } else if first_hits.is_empty() && second_hits.is_empty() {
            self.counter.add_unassigned(UnassignedReason::NoTranscript);
        } else {
            self.counter.add_unassigned(UnassignedReason::DiscordantMates);
        }
    }

    #[inline]
    fn add_unaligned_fragment(&mut self) {
        self.counter.add_unassigned(UnassignedReason::Unaligned);
    }
}

/// Returns the negative log2 likelihood of the bases that a long read leaves uncovered at the transcript's ends.
///
/// Truncation is modelled as scale-free, so its density is inversely proportional to its length.
fn compute_truncation_penalty(hit: &Hit, transcript_length: u32) -> u16 {
    let compute_factor = |uncovered_length: i32| 1.0 + uncovered_length.max(0) as f32 / TRUNCATION_SCALE;
    (compute_factor(hit.start) * compute_factor((transcript_length as i32).saturating_sub(hit.end))).log2().round()
        as u16
}
