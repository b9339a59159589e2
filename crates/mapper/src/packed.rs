//! Two-bit encoding of nucleotides, four per byte, starting at the least significant bits.
//!
//! The code is bits 1 and 2 of the ASCII letter in either case: A 0, C 1, T and U 2, G 3. Complementing flips the
//! high bit. `N` encodes as G, so it is usually a mismatch.

/// The number of bases that an unaligned eight-byte load always contains.
pub const WORD_BASES: usize = 28;
const LOW_BITS: u64 = 0x0055_5555_5555_5555;

/// Encodes up to 32 `letters` as one word.
#[inline(always)]
pub fn pack_word(letters: &[u8]) -> u64 {
    letters.iter().rev().fold(0, |word, letter| word << 2 | u64::from(letter >> 1 & 3))
}

/// Encodes `letters` into `packed`, padded so that [`load_word`] is in bounds at every base.
#[inline(always)]
pub fn pack_bases(letters: &[u8], packed: &mut Vec<u8>) {
    #[inline(always)]
    fn pack_block(letters: &[u8; 32]) -> [u8; 8] {
        let mut bytes = [0; 8];
        for (byte, chunk) in bytes.iter_mut().zip(letters.as_chunks::<4>().0) {
            *byte = ((u32::from_le_bytes(*chunk) >> 1 & 0x0303_0303).wrapping_mul(0x0104_1040) >> 24) as u8;
        }
        bytes
    }
    let (blocks, remainder) = letters.as_chunks::<32>();
    packed.resize(8 * (blocks.len() + 2), 0);
    let (packed_blocks, _) = packed.as_chunks_mut::<8>();
    for (packed_block, block) in packed_blocks.iter_mut().zip(blocks) {
        *packed_block = pack_block(block);
    }
    let last_word = match letters.last_chunk::<32>() {
        Some(last) => u64::from_le_bytes(pack_block(last)).unbounded_shr(2 * (32 - remainder.len()) as u32),
        None => pack_word(remainder),
    };
    packed_blocks[blocks.len()] = last_word.to_le_bytes();
}

/// Loads the [`WORD_BASES`] bases at `position`. The bits above them are unspecified.
#[inline(always)]
pub fn load_word(packed: &[u8], position: usize) -> u64 {
    let bytes = packed[position / 4..position / 4 + 8].try_into().expect("the slice has eight bytes");
    u64::from_le_bytes(bytes) >> (position % 4 * 2)
}

/// Returns the reverse complement of the [`WORD_BASES`] bases in `word`.
#[inline(always)]
pub fn reverse_complement(word: u64) -> u64 {
    let bytes = word.swap_bytes();
    let nibbles = (bytes >> 4 & 0x0F0F_0F0F_0F0F_0F0F) | (bytes & 0x0F0F_0F0F_0F0F_0F0F) << 4;
    let bases = (nibbles >> 2 & 0x3333_3333_3333_3333) | (nibbles & 0x3333_3333_3333_3333) << 2;
    (bases ^ 0xAAAA_AAAA_AAAA_AAAA) >> (64 - 2 * WORD_BASES)
}

/// Writes the reverse complement of the first `length` bases of `packed` to `reversed`.
#[inline(always)]
pub fn pack_reverse_complement(packed: &[u8], length: usize, reversed: &mut Vec<u8>) {
    reversed.resize(packed.len(), 0);
    let mut offset = 0;
    while offset < length {
        let remaining = length - offset;
        let word = if remaining >= WORD_BASES {
            load_word(packed, remaining - WORD_BASES)
        } else {
            load_word(packed, 0) << (2 * (WORD_BASES - remaining))
        };
        reversed[offset / 4..offset / 4 + 8].copy_from_slice(&reverse_complement(word).to_le_bytes());
        offset += WORD_BASES;
    }
}

/// Counts the mismatches in the first `length` bases of two words. `length` is at most [`WORD_BASES`].
#[inline(always)]
pub fn count_word_mismatches(first: u64, second: u64, length: usize) -> u32 {
    let difference = first ^ second;
    ((difference | difference >> 1) & LOW_BITS >> (2 * (WORD_BASES - length))).count_ones()
}

/// Counts the mismatches between `length` bases of `read` and `target`, from the given start in each.
#[inline(always)]
pub fn count_mismatches(read: &[u8], read_start: usize, target: &[u8], target_start: usize, length: usize) -> u32 {
    let (mut total, mut offset) = (0, 0);
    while offset < length {
        let (read_word, target_word) = (load_word(read, read_start + offset), load_word(target, target_start + offset));
        total += count_word_mismatches(read_word, target_word, WORD_BASES.min(length - offset));
        offset += WORD_BASES;
    }
    total
}

#[cfg(test)]
mod tests {
    use isodelta_formats::sequences::complement_base;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn packed_mismatch_count_equals_bytewise_count() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut packed_read, mut packed_target, mut packed_reverse) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..2000 {
            let mut draw_bases = || (0..rng.random_range(1..200)).map(|_| b"ACGT"[rng.random_range(0..4)]).collect();
            let (read, target): (Vec<u8>, Vec<u8>) = (draw_bases(), draw_bases());
            pack_bases(&read.to_ascii_lowercase(), &mut packed_read);
            pack_bases(&target, &mut packed_target);
            pack_reverse_complement(&packed_target, target.len(), &mut packed_reverse);
            let (read_start, target_start) = (rng.random_range(0..read.len()), rng.random_range(0..target.len()));
            let length = (read.len() - read_start).min(target.len() - target_start);
            let reverse: Vec<u8> = target.iter().rev().map(|&base| complement_base(base)).collect();
            for (letters, packed) in [(&target, &packed_target), (&reverse, &packed_reverse)] {
                let expected = read[read_start..].iter().zip(&letters[target_start..]).filter(|(a, b)| a != b).count();
                assert_eq!(count_mismatches(&packed_read, read_start, packed, target_start, length) as usize, expected);
            }
        }
    }
}
