//! What kind of library a sample is, and how its reads are counted.

use serde::{Deserialize, Serialize};

use crate::index::MAX_READ_LENGTH;
use crate::mapping::{Hit, Mapping};

/// One fragment in this many is tallied.
pub(crate) const TALLY_INTERVAL: usize = 8;
/// More aligned bases than a short-read sequencer produces.
const MAX_SHORT_READ_LENGTH: usize = 500;
/// A library has long reads if a larger fraction of its reads is long.
const MIN_LONG_FRACTION: f64 = 0.05;
/// A 3' tag ends within this many bases of its transcript's end.
const TAG_WINDOW: i32 = 500;
/// On transcripts of this length, uniform coverage has under a third of its fragments in that window.
const MIN_PROBED_LENGTH: u32 = 1500;
const MIN_PROBE_COUNT: u64 = 50;
/// A library has 3' tags if at least this fraction of its fragments is in that window.
const MIN_TAG_FRACTION: f64 = 0.6;

/// How a read relates to its transcript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReadKind {
    /// A fragment from any position, so that the count is proportional to the transcript's length.
    #[default]
    Fragments,
    /// One fragment from the 3' end of each molecule.
    Tags,
    /// One long read of each molecule.
    Long,
}

/// How a sample is counted. The restrictions make it comparable with a less informative library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CountingMode {
    /// The kind of reads.
    pub read_kind: ReadKind,
    /// Whether second mates are ignored.
    pub is_first_mate_only: bool,
    /// The length to which reads are truncated.
    pub max_read_length: Option<u32>,
    /// Whether a stranded library is counted as unstranded.
    pub ignores_strand: bool,
}

/// The measured properties of a library.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LibraryProfile {
    /// The fraction of its fragments that has two mates.
    pub paired_fraction: f64,
    /// The 90th percentile of the length of read 1, which trimming leaves unchanged.
    pub read_length: u32,
    /// The fraction of its fragments that is one long read.
    pub long_fraction: f64,
    /// The fraction of the fragments of long transcripts that is near the 3' end; `None` if they are too few.
    pub three_prime_fraction: Option<f64>,
    /// Whether it is aligned to transcripts, with only one alignment for every read.
    pub is_single_hit: bool,
}

impl LibraryProfile {
    /// The kind of reads that these properties indicate.
    pub fn infer_read_kind(&self) -> ReadKind {
        match self.three_prime_fraction {
            _ if self.long_fraction > MIN_LONG_FRACTION => ReadKind::Long,
            Some(fraction) if fraction >= MIN_TAG_FRACTION => ReadKind::Tags,
            _ => ReadKind::Fragments,
        }
    }
}

/// The hits of both mates of a fragment, each sorted by transcript.
#[derive(Clone, Copy)]
pub(crate) struct FragmentHits<'a, GetLength> {
    pub hits: [&'a [Hit]; 2],
    pub get_length: GetLength,
}

impl<GetLength: Fn(u32) -> u32> FragmentHits<'_, GetLength> {
    fn is_near_three_prime_end(&self, &Mapping { transcript, .. }: &Mapping) -> bool {
        let min_end = (self.get_length)(transcript) as i32 - TAG_WINDOW;
        self.hits.iter().any(|hits| {
            let hits = &hits[hits.partition_point(|hit| hit.transcript < transcript)..];
            hits.iter().take_while(|hit| hit.transcript == transcript).any(|hit| hit.end >= min_end)
        })
    }

    /// Keeps the `mappings` of a 3' tag that are near a transcript's end, if any is.
    pub fn retain_tag_mappings(&self, mappings: &mut Vec<Mapping>) {
        if mappings.iter().any(|mapping| self.is_near_three_prime_end(mapping)) {
            mappings.retain(|mapping| self.is_near_three_prime_end(mapping));
        }
    }
}

/// The counts from which a [`LibraryProfile`] is computed.
#[derive(Clone, Debug)]
pub(crate) struct LibraryTally {
    /// The number of fragments by the length of read 1. The last bin includes longer reads.
    read_lengths: Vec<u64>,
    paired_count: u64,
    long_count: u64,
    probe_count: u64,
    three_prime_count: u64,
    /// Whether any read has several alignments; `None` unless they are alignments to transcripts.
    pub has_several_hits: Option<bool>,
}

impl Default for LibraryTally {
    fn default() -> Self {
        let read_lengths = vec![0; MAX_READ_LENGTH + 1];
        Self {
            read_lengths,
            paired_count: 0,
            long_count: 0,
            probe_count: 0,
            three_prime_count: 0,
            has_several_hits: None,
        }
    }
}

impl LibraryTally {
    pub fn add_read(&mut self, length: usize, is_paired: bool) {
        self.read_lengths[length.min(MAX_READ_LENGTH)] += 1;
        self.paired_count += u64::from(is_paired);
        self.long_count += u64::from(!is_paired && length > MAX_SHORT_READ_LENGTH);
    }

    pub fn add_position(&mut self, fragment: &FragmentHits<impl Fn(u32) -> u32>, mappings: &[Mapping]) {
        if mappings.iter().all(|mapping| (fragment.get_length)(mapping.transcript) >= MIN_PROBED_LENGTH) {
            self.probe_count += 1;
            self.three_prime_count +=
                u64::from(mappings.iter().any(|mapping| fragment.is_near_three_prime_end(mapping)));
        }
    }

    pub fn add_tally(&mut self, other: &Self) {
        self.read_lengths.iter_mut().zip(&other.read_lengths).for_each(|(total, count)| *total += count);
        self.paired_count += other.paired_count;
        self.long_count += other.long_count;
        self.probe_count += other.probe_count;
        self.three_prime_count += other.three_prime_count;
        self.has_several_hits = self.has_several_hits.max(other.has_several_hits);
    }

    pub fn to_profile(&self) -> LibraryProfile {
        let (read_count, mut cumulative_count) = (self.read_lengths.iter().sum::<u64>(), 0);
        let reaches_percentile = |count: &u64| {
            cumulative_count += count;
            10 * cumulative_count >= 9 * read_count
        };
        LibraryProfile {
            paired_fraction: self.paired_count as f64 / read_count.max(1) as f64,
            read_length: self.read_lengths.iter().position(reaches_percentile).unwrap_or(0) as u32,
            long_fraction: self.long_count as f64 / read_count.max(1) as f64,
            three_prime_fraction: (self.probe_count >= MIN_PROBE_COUNT)
                .then(|| self.three_prime_count as f64 / self.probe_count as f64),
            is_single_hit: self.has_several_hits == Some(false),
        }
    }
}
