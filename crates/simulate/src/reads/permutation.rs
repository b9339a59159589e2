//! A pseudorandom permutation of `0..length` in constant memory.
//!
//! An affine map with an odd multiplier and an xorshift are both bijections on integers of a fixed width. Cycle
//! walking, which repeats them until the value is below `length`, restricts the bijection to `0..length`.

use rand::RngExt;

use crate::random::Generator;

#[derive(Clone, Copy)]
struct RoundKey {
    multiplier: u64,
    increment: u64,
}

pub(super) struct Permutation {
    length: u64,
    bit_width: u32,
    keys: [RoundKey; 4],
}

impl Permutation {
    pub fn new(length: u64, rng: &mut Generator) -> Self {
        let keys = std::array::from_fn(|_| RoundKey { multiplier: rng.random::<u64>() | 1, increment: rng.random() });
        Self { length, bit_width: length.next_power_of_two().ilog2().max(2), keys }
    }

    #[inline]
    pub fn permute_index(&self, mut index: u64) -> u64 {
        loop {
            for RoundKey { multiplier, increment } in self.keys {
                index = index.wrapping_mul(multiplier).wrapping_add(increment) & ((1 << self.bit_width) - 1);
                index ^= index >> self.bit_width.div_ceil(2);
            }
            if index < self.length {
                return index;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::random::{Stream, create_generator};

    #[test]
    fn permutation_is_bijective_and_has_random_ascent_count() {
        for length in [1, 2, 3, 64, 65, 10_000] {
            let permutation = Permutation::new(length, &mut create_generator(length, Stream::ReadOrder, &[]));
            let values = (0..length).map(|index| permutation.permute_index(index)).collect_vec();
            assert!(values.iter().copied().sorted().eq(0..length));
            let ascent_count = values.iter().tuple_windows().filter(|(a, b)| a < b).count();
            assert!(length < 10_000 || (4850..5150).contains(&ascent_count), "{ascent_count}");
        }
    }
}
