//! Equivalence-class counts, accumulated before strandedness and fragment lengths are known.
//!
//! A class key is a tag, the members, and then each member's length term unless all are equal. A member is
//! `transcript << 1`, plus one if its strand differs from the first member's. Unequal fragment lengths are stored
//! as the bin of the minimum and each member's exact offset from that minimum. The number of keys is therefore
//! bounded by the transcriptome and not by the read count.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use crate::library::{FragmentHits, LibraryProfile, LibraryTally, ReadKind};
use crate::mapping::{MAX_FRAGMENT_LENGTH, Mapping, MappingKind};

const LENGTH_BIN_WIDTH: usize = 32;
const QUEUE_CAPACITY: usize = 32;
/// The tag of a key without length terms.
const TAG_UNIFORM: u32 = 0;
/// The tag of a key with long-read truncation penalties.
const TAG_TRUNCATION: u32 = 1;
/// The tag of a key in the first fragment-length bin. Later bins follow consecutively.
const TAG_FIRST_BIN: u32 = 2;

/// Why a fragment was not assigned to an equivalence class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnassignedReason {
    /// The aligner flagged it as unmapped or as failing quality control.
    Unaligned,
    /// After trimming, it is shorter than a minimizer window.
    TooShort,
    /// It is compatible with no transcript: intronic, unannotated or from another organism.
    NoTranscript,
    /// One mate is compatible with a transcript, but the pair is not concordant on it.
    DiscordantMates,
    /// It maps only in the orientation that the library's strandedness excludes.
    WrongStrand,
}

impl UnassignedReason {
    /// All reasons, in declaration order.
    pub const ALL: [Self; 5] =
        [Self::Unaligned, Self::TooShort, Self::NoTranscript, Self::DiscordantMates, Self::WrongStrand];

    /// Returns its key in a sample's metadata.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unaligned => "unaligned",
            Self::TooShort => "too_short",
            Self::NoTranscript => "no_transcript",
            Self::DiscordantMates => "mates_disagree",
            Self::WrongStrand => "wrong_strand",
        }
    }
}

#[derive(Clone, Debug)]
struct Entry {
    hash: u64,
    key_range: Range<usize>,
    /// The number of fragments that are sense, and antisense, to the first member.
    strand_counts: [u32; 2],
}

/// A decoded class key with its counts.
pub(crate) struct Class<'a> {
    members: &'a [u32],
    tag: u32,
    length_terms: &'a [u32],
    /// The number of fragments that are sense, and antisense, to the first member.
    pub strand_counts: [u32; 2],
}

/// One transcript of a [`Class`].
pub(crate) struct Member {
    pub transcript: usize,
    /// Whether the fragments map to it on the opposite strand from the first member.
    pub is_opposite_strand: bool,
    pub length_term: LengthTerm,
}

/// The factor of the fragment likelihood that differs between the members of a class.
pub(crate) enum LengthTerm {
    Uniform,
    /// The fragment length is in this range.
    FragmentLength(Range<usize>),
    /// A long read's negative log2 likelihood.
    TruncationPenalty(u32),
}

impl Class<'_> {
    pub fn iter_members(&self) -> impl Iterator<Item = Member> {
        self.members.iter().enumerate().map(|(index, &member)| {
            let length_term = match self.tag {
                TAG_UNIFORM => LengthTerm::Uniform,
                TAG_TRUNCATION => LengthTerm::TruncationPenalty(self.length_terms[index]),
                tag => {
                    let start = (tag - TAG_FIRST_BIN) as usize * LENGTH_BIN_WIDTH + self.length_terms[index] as usize;
                    LengthTerm::FragmentLength(start..start + LENGTH_BIN_WIDTH)
                }
            };
            Member { transcript: member as usize / 2, is_opposite_strand: member % 2 == 1, length_term }
        })
    }
}

/// The equivalence-class counts of one sample, or of part of one.
#[derive(Clone, Debug)]
pub struct ClassCounter {
    keys: Vec<u32>,
    entries: HashTable<Entry>,
    hasher: RandomState,
    /// Fragments that are not yet in `entries`. Batching their lookups overlaps the cache misses.
    queue: Vec<Entry>,
    queued_keys: Vec<u32>,
    /// The number of pairs by fragment length, among pairs with the same length on all their transcripts.
    pub(crate) length_histogram: Vec<u64>,
    pub(crate) unassigned_counts: [u64; UnassignedReason::ALL.len()],
    pub(crate) tally: LibraryTally,
}

impl Default for ClassCounter {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            entries: HashTable::new(),
            hasher: RandomState::default(),
            queue: Vec::new(),
            queued_keys: Vec::new(),
            length_histogram: vec![0; MAX_FRAGMENT_LENGTH + 1],
            unassigned_counts: Default::default(),
            tally: LibraryTally::default(),
        }
    }
}

impl ClassCounter {
    #[inline(always)]
    pub(crate) fn add_unassigned(&mut self, reason: UnassignedReason) {
        self.unassigned_counts[reason as usize] += 1;
    }

    /// The properties of the library that was counted.
    pub fn compute_profile(&self) -> LibraryProfile {
        self.tally.to_profile()
    }

    /// Tallies a fragment's position if it `is_sampled`, and restricts its `mappings` if it is a 3' tag.
    #[inline(always)]
    pub(crate) fn apply_position(
        &mut self,
        fragment: FragmentHits<impl Fn(u32) -> u32>,
        mappings: &mut Vec<Mapping>,
        read_kind: ReadKind,
        is_sampled: bool,
    ) {
        if is_sampled {
            self.tally.add_position(&fragment, mappings);
        }
        if read_kind == ReadKind::Tags {
            fragment.retain_tag_mappings(mappings);
        }
    }

    /// Counts one fragment. `mappings` is not empty, and is sorted by transcript.
    #[inline(always)]
    pub(crate) fn add_fragment(&mut self, mappings: &mut Vec<Mapping>, kind: MappingKind) {
        if !mappings.is_sorted_by(|a, b| a.transcript < b.transcript) {
            mappings.sort_unstable();
            mappings.dedup_by_key(|mapping| (mapping.transcript, mapping.is_antisense));
        }
        let (first, key_start, keys) = (mappings[0], self.queued_keys.len(), &mut self.queued_keys);
        let is_paired = kind == MappingKind::Paired;
        let encode_member =
            |mapping: &Mapping| mapping.transcript << 1 | u32::from(mapping.is_antisense != first.is_antisense);
        keys.push(TAG_UNIFORM);
        keys.extend(mappings.iter().map(encode_member));
        if mappings.iter().all(|mapping| mapping.length_term == first.length_term) {
            self.length_histogram[usize::from(first.length_term)] += u64::from(is_paired);
        } else {
            let min_term = mappings.iter().map(|mapping| mapping.length_term).min().unwrap_or(0);
            keys[key_start] =
                if is_paired { TAG_FIRST_BIN + u32::from(min_term) / LENGTH_BIN_WIDTH as u32 } else { TAG_TRUNCATION };
            keys.extend(mappings.iter().map(|mapping| u32::from(mapping.length_term - min_term)));
        }
        self.queue.push(Entry {
            hash: self.hasher.hash_one(&keys[key_start..]),
            key_range: key_start..keys.len(),
            strand_counts: [!first.is_antisense, first.is_antisense].map(u32::from),
        });
        if self.queue.len() == QUEUE_CAPACITY {
            self.flush_queue();
        }
    }

    fn flush_queue(&mut self) {
        let (mut queue, mut keys) = (std::mem::take(&mut self.queue), std::mem::take(&mut self.queued_keys));
        for queued in &queue {
            if let Some(candidate) = self.entries.iter_hash(queued.hash).next() {
                prefetch_index(&self.keys, candidate.key_range.start);
            }
        }
        for queued in queue.drain(..) {
            self.add_counts(&keys[queued.key_range], queued.hash, queued.strand_counts);
        }
        keys.clear();
        (self.queue, self.queued_keys) = (queue, keys);
    }

    #[inline]
    fn add_counts(&mut self, key: &[u32], hash: u64, strand_counts: [u32; 2]) {
        let has_key = |entry: &&mut Entry| entry.hash == hash && self.keys[entry.key_range.clone()] == *key;
        if let Some(entry) = self.entries.iter_hash_mut(hash).find(has_key) {
            entry.strand_counts =
                [0, 1].map(|strand| entry.strand_counts[strand].saturating_add(strand_counts[strand]));
            return;
        }
        let key_range = self.keys.len()..self.keys.len() + key.len();
        self.keys.extend_from_slice(key);
        self.entries.insert_unique(hash, Entry { hash, key_range, strand_counts }, |entry| entry.hash);
    }

    /// Returns the sum of both counters.
    #[must_use]
    pub fn merge(mut self, mut other: Self) -> Self {
        if other.entries.len() > self.entries.len() {
            return other.merge(self);
        }
        other.flush_queue();
        for entry in &other.entries {
            let key = &other.keys[entry.key_range.clone()];
            self.add_counts(key, self.hasher.hash_one(key), entry.strand_counts);
        }
        let histogram = self.length_histogram.iter_mut().zip(other.length_histogram);
        for (total, count) in histogram.chain(self.unassigned_counts.iter_mut().zip(other.unassigned_counts)) {
            *total += count;
        }
        self.tally.add_tally(&other.tally);
        self
    }

    /// Returns the classes sorted by key, so that their order is independent of the hash seed.
    pub(crate) fn list_classes(&mut self) -> Vec<Class<'_>> {
        self.flush_queue();
        let decode_entry = |entry: &Entry| {
            let key = &self.keys[entry.key_range.clone()];
            let (tag, body) = (key[0], &key[1..]);
            let (members, length_terms) = body.split_at(if tag == TAG_UNIFORM { body.len() } else { body.len() / 2 });
            // An inline copy of the first member decides most comparisons without a cache miss.
            (members[0], Class { members, tag, length_terms, strand_counts: entry.strand_counts })
        };
        let mut classes: Vec<_> = self.entries.iter().map(decode_entry).collect();
        classes.par_sort_unstable_by_key(|(first, class)| (*first, class.members, class.tag, class.length_terms));
        classes.into_iter().map(|(_, class)| class).collect()
    }
}
