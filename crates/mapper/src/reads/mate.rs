//! Seed lookup and verification for one read.
//!
//! By the pigeonhole principle, a hit with `m` mismatches matches exactly in one of any `m + 1` disjoint windows.
//! The search can therefore stop once more windows were verified than the best hit has mismatches.

use prefetch_index::prefetch_index;

use super::gap::realign_hit;
use crate::index::IndexView;
use crate::index::minimizer::{HashedKmer, KMER_LENGTH, KMERS_PER_WINDOW};
use crate::mapping::{Hit, MAX_FRAGMENT_LENGTH};
use crate::packed::{WORD_BASES, count_mismatches, load_word, pack_bases, pack_reverse_complement};

/// The number of seeds that are looked up for every read.
const INITIAL_SEED_COUNT: usize = 2;
/// The number of occurrences by which prefetching leads verification.
const PREFETCH_DISTANCE: usize = 16;
/// A seed with more occurrences is repetitive (a repeat, or a gene with many isoforms), and is only a fallback.
const MAX_OCCURRENCES: usize = 200;
/// A repetitive seed with more occurrences is verified only near a hit of the other mate.
const MAX_REPEAT_OCCURRENCES: usize = 5000;
/// A read whose best hit has a lower cost is not realigned with a gap.
const MIN_REALIGNMENT_COST: u32 = 4;

/// When [`Mate::search_windows`] stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchMode {
    /// Once no remaining window can yield a better hit.
    UntilOptimal,
    /// After the last window.
    Exhaustive,
}

/// The minimizer of one window of the read.
#[derive(Clone, Copy, Default)]
struct Seed<'a> {
    key: u32,
    strand: u32,
    /// The offset of the k-mer in the read.
    offset: usize,
    occurrences: &'a [u32],
}

/// The search state of one read. Its buffers are reused between reads.
#[derive(Default)]
pub struct Mate<'a> {
    pub length: usize,
    /// The read and its reverse complement, two-bit encoded.
    pub strands: [Vec<u8>; 2],
    seeds: Vec<Seed<'a>>,
    /// The number of seeds that were verified, or skipped as repetitive.
    processed_seed_count: usize,
    /// The number of windows whose occurrences were all verified.
    verified_window_count: u32,
    /// `text position << 1 | strand` of each read start that was verified.
    diagonals: Vec<u32>,
    /// The hits within [`Self::max_cost`], sorted by transcript.
    pub hits: Vec<Hit>,
    /// The hits above that cost, which gapped realignment may recover.
    rejected_hits: Vec<Hit>,
    /// A buffer for [`Self::search_near_mate`].
    nearby_occurrences: Vec<u32>,
    /// The minimum cost of a hit.
    pub min_cost: u32,
}

impl<'a> Mate<'a> {
    /// Resets the state for `read`, and prefetches the slots of its initial seeds.
    #[inline(always)]
    pub fn load_read(&mut self, read: &[u8], index: &IndexView) {
        let [forward, reverse] = &mut self.strands;
        pack_bases(read, forward);
        pack_reverse_complement(forward, read.len(), reverse);
        (self.length, self.min_cost) = (read.len(), u32::MAX);
        (self.processed_seed_count, self.verified_window_count) = (0, 0);
        self.seeds.clear();
        self.diagonals.clear();
        self.hits.clear();
        self.rejected_hits.clear();
        for window in 0..INITIAL_SEED_COUNT.min(self.window_count()) {
            self.add_seed(self.get_window_start(window), index);
        }
    }

    /// Looks up the unprocessed seeds, and prefetches their occurrences.
    #[inline(always)]
    pub fn look_up_seeds(&mut self, index: &IndexView<'a>) {
        for seed in &mut self.seeds[self.processed_seed_count..] {
            seed.occurrences = index.find_occurrences(seed.key);
            prefetch_index(seed.occurrences, 0);
            prefetch_index(seed.occurrences, seed.occurrences.len().saturating_sub(1));
        }
    }

    /// Prefetches the text at the occurrences of the first seed that has any.
    #[inline(always)]
    pub fn prefetch_text(&self, index: &IndexView) {
        if let Some(seed) = self.seeds.iter().find(|seed| !seed.occurrences.is_empty()) {
            for &occurrence in seed.occurrences.iter().take(PREFETCH_DISTANCE) {
                let start = self.compute_diagonal(seed, occurrence) as usize / 2;
                index.prefetch_position(start as u32);
                prefetch_index(index.text, (start + self.length) / 4 + 4);
            }
        }
    }

    #[inline(always)]
    fn window_count(&self) -> usize {
        if self.length < WORD_BASES { 0 } else { self.length.div_ceil(WORD_BASES).max(3) }
    }

    /// Windows tile the read, with the last one flush with its end. A short read has a third window at its centre.
    #[inline(always)]
    fn get_window_start(&self, window: usize) -> usize {
        let max_start = self.length - WORD_BASES;
        if window * WORD_BASES < self.length { max_start.min(window * WORD_BASES) } else { max_start / 2 }
    }

    #[inline(always)]
    fn add_seed(&mut self, window_start: usize, index: &IndexView) {
        let kmer = HashedKmer::select_minimizer(HashedKmer::hash_window(load_word(&self.strands[0], window_start)));
        let (key, offset) = (kmer.key(), window_start + kmer.offset());
        index.prefetch_slots(key);
        self.seeds.push(Seed { key, strand: kmer.strand(), offset, occurrences: &[] });
    }

    /// The maximum cost of an accepted hit.
    #[inline(always)]
    fn max_cost(&self) -> u32 {
        self.length as u32 / 10 + 1
    }

    #[inline(always)]
    pub fn has_seed_match(&self) -> bool {
        self.seeds.iter().any(|seed| !seed.occurrences.is_empty())
    }

    /// Returns `text position << 1 | strand` of the read start that an `occurrence` of `seed` implies.
    #[inline(always)]
    fn compute_diagonal(&self, seed: &Seed, occurrence: u32) -> u32 {
        let strand = (occurrence ^ seed.strand) & 1;
        let offset = if strand == 1 { self.length - KMER_LENGTH - seed.offset } else { seed.offset };
        (occurrence & !1) - 2 * offset as u32 + strand
    }

    /// Verifies the seeds of the tiling windows. Returns whether the best hits are known to be optimal.
    #[inline(always)]
    pub fn search_windows(&mut self, mode: SearchMode, index: &IndexView<'a>) -> bool {
        while self.processed_seed_count < self.window_count()
            && (mode == SearchMode::Exhaustive || self.verified_window_count <= self.min_cost)
        {
            if self.processed_seed_count == self.seeds.len() {
                for window in self.processed_seed_count..self.window_count() {
                    self.add_seed(self.get_window_start(window), index);
                }
                self.look_up_seeds(index);
            }
            let seed = self.seeds[self.processed_seed_count];
            self.processed_seed_count += 1;
            if seed.occurrences.len() <= MAX_OCCURRENCES {
                self.verify_occurrences(&seed, seed.occurrences, index);
                self.verified_window_count += 1;
            }
        }
        self.verified_window_count > self.min_cost
    }

    /// Verifies the seeds of overlapping windows, for a read with an error in every tiling window.
    #[inline(always)]
    pub fn search_dense_windows(&mut self, index: &IndexView<'a>) {
        for start in (KMERS_PER_WINDOW / 2..self.length.saturating_sub(WORD_BASES)).step_by(KMERS_PER_WINDOW - 1) {
            self.add_seed(start, index);
        }
        self.look_up_seeds(index);
        for seed_index in std::mem::replace(&mut self.processed_seed_count, self.seeds.len())..self.seeds.len() {
            let seed = self.seeds[seed_index];
            if seed.occurrences.len() <= MAX_OCCURRENCES && seed.offset != self.seeds[seed_index - 1].offset {
                self.verify_occurrences(&seed, seed.occurrences, index);
            }
        }
    }

    /// Returns the occurrence count of the rarest repetitive seed, or `usize::MAX` if no seed is repetitive.
    #[inline(always)]
    pub fn find_min_repeat_count(&self) -> usize {
        let counts = self.seeds.iter().map(|seed| seed.occurrences.len());
        counts.filter(|&count| count > MAX_OCCURRENCES).min().unwrap_or(usize::MAX)
    }

    /// Verifies the rarest repetitive seed.
    #[inline(always)]
    pub fn search_rarest_repeat(&mut self, index: &IndexView) {
        let count = self.find_min_repeat_count();
        if count <= MAX_REPEAT_OCCURRENCES
            && let Some(&seed) = self.seeds.iter().find(|seed| seed.occurrences.len() == count)
        {
            self.verify_occurrences(&seed, seed.occurrences, index);
        }
    }

    /// Verifies the occurrences of repetitive seeds within one fragment length of the best hits of `mate`.
    #[inline(always)]
    pub fn search_near_mate(&mut self, mate: &Self, index: &IndexView) {
        let mut nearby = std::mem::take(&mut self.nearby_occurrences);
        for seed_index in 0..self.seeds.len() {
            let seed = self.seeds[seed_index];
            let is_duplicate = self.seeds[..seed_index].iter().any(|earlier| earlier.offset == seed.offset);
            if seed.occurrences.len() <= MAX_OCCURRENCES || is_duplicate {
                continue;
            }
            nearby.clear();
            let mut remaining = seed.occurrences;
            for anchor in mate.hits.iter().filter(|hit| u32::from(hit.cost) <= mate.min_cost + 1) {
                let range = index.get_transcript_range(anchor.transcript);
                let start = range.start + (anchor.end - MAX_FRAGMENT_LENGTH as i32).max(0) as u32;
                let end = range.end.min(range.start + (anchor.start + MAX_FRAGMENT_LENGTH as i32).max(0) as u32);
                remaining = &remaining[remaining.partition_point(|occurrence| occurrence / 2 < range.start)..];
                let candidates =
                    &remaining[remaining.iter().take_while(|&occurrence| occurrence / 2 < start).count()..];
                nearby.extend(candidates.iter().take_while(|&occurrence| occurrence / 2 < end).take(MAX_OCCURRENCES));
            }
            nearby.sort_unstable();
            nearby.dedup();
            self.verify_occurrences(&seed, &nearby, index);
        }
        self.nearby_occurrences = nearby;
    }

    /// Compares the read with the text at the `occurrences` of `seed`, skipping diagonals that were verified before.
    #[inline(always)]
    fn verify_occurrences(&mut self, seed: &Seed, occurrences: &[u32], index: &IndexView) {
        let (old_diagonal_count, old_hit_count, length) = (self.diagonals.len(), self.hits.len(), self.length as i32);
        let mut cursor = 0;
        for (occurrence_index, &occurrence) in occurrences.iter().enumerate() {
            if let Some(upcoming) = occurrences.get(occurrence_index + PREFETCH_DISTANCE) {
                index.prefetch_position(upcoming / 2);
            }
            let diagonal = self.compute_diagonal(seed, occurrence);
            // The new diagonals are nearly sorted. One that is out of order is verified twice, which is harmless.
            while cursor < old_diagonal_count && self.diagonals[cursor] < diagonal {
                cursor += 1;
            }
            if cursor < old_diagonal_count && self.diagonals[cursor] == diagonal {
                continue;
            }
            self.diagonals.push(diagonal);
            let (transcript, range) = index.find_transcript(occurrence / 2);
            let (transcript_start, transcript_end) = (range.start as i32, range.end as i32);
            let (position, is_reverse) = (diagonal as usize / 2, diagonal % 2 == 1);
            let (read, start) = (&self.strands[usize::from(is_reverse)], position as i32 - transcript_start);
            let cost = if start >= 0 && transcript_start + start + length <= transcript_end {
                count_mismatches(read, 0, index.text, position, self.length)
            } else {
                // Each base that overhangs the transcript counts as a mismatch.
                let overlap_start = (-start).max(0) as usize;
                let overlap_length = length.min(transcript_end - transcript_start - start) as usize - overlap_start;
                count_mismatches(read, overlap_start, index.text, position + overlap_start, overlap_length)
                    + (self.length - overlap_length) as u32
            };
            let hit = Hit { transcript, start, end: start + length, cost: cost as u16, is_reverse };
            if cost <= self.max_cost() {
                self.min_cost = self.min_cost.min(cost);
                self.hits.push(hit);
            } else {
                self.rejected_hits.push(hit);
            }
        }
        if old_diagonal_count > 0 && self.diagonals.len() > old_diagonal_count {
            self.diagonals.sort();
        }
        if old_hit_count > 0 && self.hits.len() > old_hit_count {
            sort_by_transcript(&mut self.hits);
        }
    }

    /// Realigns the hits with one gap, on the transcripts that `is_candidate` accepts.
    #[inline(always)]
    pub fn realign_with_gaps(&mut self, index: &IndexView, is_candidate: impl Fn(u32) -> bool) {
        if self.min_cost < MIN_REALIGNMENT_COST {
            return;
        }
        self.hits.append(&mut self.rejected_hits);
        for hit in self.hits.iter_mut().filter(|hit| is_candidate(hit.transcript)).take(MAX_OCCURRENCES) {
            realign_hit(hit, &self.strands[usize::from(hit.is_reverse)], self.length, index);
            self.min_cost = self.min_cost.min(hit.cost.into());
        }
        let max_cost = self.max_cost();
        self.hits.retain(|hit| u32::from(hit.cost) <= max_cost);
        sort_by_transcript(&mut self.hits);
    }
}

/// A separate function, so that all callers share one instantiation of the sort.
#[inline]
fn sort_by_transcript(hits: &mut [Hit]) {
    hits.sort_by_key(|hit| hit.transcript);
}
