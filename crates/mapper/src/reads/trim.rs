//! Detection of adapters, poly-A tails and poly-G dark cycles in reads.

use super::mate::Mate;
use crate::packed::{WORD_BASES, count_mismatches, count_word_mismatches, load_word, pack_word};

const ADAPTER_PREFIX_LENGTH: usize = 13;
/// The TruSeq, Nextera, small RNA and BGI adapters.
const ADAPTER_PREFIXES: [&[u8; ADAPTER_PREFIX_LENGTH]; 4] =
    [b"AGATCGGAAGAGC", b"CTGTCTCTTATAC", b"TGGAATTCTCGGG", b"AAGTCGGAGGCCA"];
/// The minimum length of an adapter match or a homopolymer that is trimmed.
const MIN_TRIM_LENGTH: usize = 6;

/// Returns the fragment length if the mates overlap completely, so that any further bases are adapter.
#[inline(always)]
pub fn find_read_through_length([first, second]: &[Mate; 2]) -> Option<usize> {
    let (first_forward, second_reverse) = (&first.strands[0], &second.strands[1]);
    let first_word = load_word(first_forward, 0);
    for length in (WORD_BASES..=first.length.min(second.length)).rev() {
        let offset = second.length - length;
        if count_word_mismatches(first_word, load_word(second_reverse, offset), WORD_BASES) <= 6
            && count_mismatches(first_forward, 0, second_reverse, offset, length) as usize <= length / 6
        {
            return Some(length);
        }
    }
    None
}

/// Returns the position of the first known adapter in a single-end `read`.
#[inline(always)]
pub fn find_adapter_start(read: &Mate) -> Option<usize> {
    let adapters = ADAPTER_PREFIXES.map(|letters| pack_word(letters));
    for position in 0..read.length.saturating_sub(MIN_TRIM_LENGTH - 1) {
        let (word, length) = (load_word(&read.strands[0], position), ADAPTER_PREFIX_LENGTH.min(read.length - position));
        if adapters.iter().any(|&adapter| count_word_mismatches(word, adapter, length) as usize <= length / 10) {
            return Some(position);
        }
    }
    None
}

/// Returns `read` without trailing poly-G and poly-A, and without leading poly-T.
pub fn trim_homopolymers(read: &[u8]) -> &[u8] {
    let mut end = read.len();
    for letters in [b"GN", b"AN"] {
        end -= measure_homopolymer(read[..end].iter().rev(), letters);
    }
    &read[measure_homopolymer(read[..end].iter(), b"TN")..end]
}

/// Returns the length of the leading run of `letters` in `bases`, allowing up to one mismatch in four.
fn measure_homopolymer<'a>(bases: impl Iterator<Item = &'a u8>, letters: &[u8; 2]) -> usize {
    let (mut score, mut max_score, mut length) = (0, MIN_TRIM_LENGTH as i32 - 1, 0);
    for (position, base) in bases.enumerate() {
        score += if letters.contains(&base.to_ascii_uppercase()) { 1 } else { -3 };
        if score > max_score {
            (max_score, length) = (score, position + 1);
        } else if score < -6 {
            break;
        }
    }
    length
}
