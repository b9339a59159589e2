//! Canonical minimizers: of the eight 21-mers in a 28-base window, the one with the minimum hash on either strand.
//!
//! The choice depends only on the window, so one lookup finds every transcript that contains the window.

use crate::packed::{WORD_BASES, reverse_complement};

/// Odd, so that no k-mer is its own reverse complement.
pub const KMER_LENGTH: usize = 21;
pub const KMERS_PER_WINDOW: usize = WORD_BASES - KMER_LENGTH + 1;
const KMER_MASK: u64 = (1 << (2 * KMER_LENGTH)) - 1;
/// The number of low bits of a [`HashedKmer`] that store its offset and strand.
const LOCATION_BITS: u32 = 4;

/// The hash of a canonical k-mer, packed with its offset in the window and its strand.
#[derive(Clone, Copy, Debug)]
pub struct HashedKmer(u64);

impl HashedKmer {
    /// Hashes each k-mer of `window`.
    #[inline(always)]
    pub fn hash_window(window: u64) -> [Self; KMERS_PER_WINDOW] {
        let (reverse_window, mut kmers) = (reverse_complement(window), [Self(0); KMERS_PER_WINDOW]);
        for (offset, kmer) in kmers.iter_mut().enumerate() {
            let forward = window >> (2 * offset) & KMER_MASK;
            let reverse = reverse_window >> (2 * (KMERS_PER_WINDOW - 1 - offset)) & KMER_MASK;
            // Without the XOR, poly-A encodes as zero and would always be the minimizer.
            let hash = (forward.min(reverse) ^ 0x2B5_93C7_1E4D).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            *kmer = Self(hash >> LOCATION_BITS << LOCATION_BITS | (offset as u64) << 1 | u64::from(reverse < forward));
        }
        kmers
    }

    #[inline(always)]
    pub fn select_minimizer(kmers: [Self; KMERS_PER_WINDOW]) -> Self {
        Self(kmers.iter().fold(u64::MAX, |min, kmer| min.min(kmer.0)))
    }

    /// The non-zero hash table key. Collisions are resolved when the read is verified against the text.
    #[inline(always)]
    pub fn key(self) -> u32 {
        let hash = self.0 >> LOCATION_BITS;
        (((hash ^ hash >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32).max(1)
    }

    /// The offset of the k-mer in its window.
    #[inline(always)]
    pub fn offset(self) -> usize {
        (self.0 >> 1) as usize % KMERS_PER_WINDOW
    }

    /// 1 if the canonical k-mer is the reverse complement, and otherwise 0.
    #[inline(always)]
    pub fn strand(self) -> u32 {
        self.0 as u32 & 1
    }
}
