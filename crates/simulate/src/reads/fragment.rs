//! Samples fragments from a transcript, and reads from their ends.

use std::ops::Range;

use isodelta_formats::sequences::complement_base;
use isodelta_model::Strandedness;
use rand::RngExt;
use rand_distr::Exp1;

use super::bias::BiasProfile;
use super::protocol::Protocol;
use crate::random::{Generator, sample_normal};

/// One read of a fragment.
#[derive(Clone, Debug, Default)]
pub(super) struct Mate {
    /// The sequence in read orientation, with errors.
    pub bases: Vec<u8>,
    /// The lowest transcript position that the read covers.
    pub start: u32,
    /// Whether the read is on the sense strand.
    pub is_sense: bool,
}

/// Both strands of a transcript, and its position bias.
pub(super) struct FragmentSampler {
    sense: Vec<u8>,
    antisense: Vec<u8>,
    profile: Option<BiasProfile>,
}

fn to_reverse_complement(bases: &[u8]) -> Vec<u8> {
    bases.iter().rev().map(|&base| complement_base(base)).collect()
}

/// Substitutes each base with probability `1 - exp(-1 / mean_gap)`.
fn add_substitutions(bases: &mut [u8], mean_gap: f64, rng: &mut Generator) {
    let mut position = 0_usize;
    loop {
        position = position.saturating_add((mean_gap * rng.sample::<f64, _>(Exp1)) as usize);
        let Some(base) = bases.get_mut(position) else { return };
        if *base != b'N' {
            // Bits 1 and 2 of the ASCII code index `ACTG`.
            *base = b"ACTG"[usize::from((*base >> 1) + rng.random_range(1..4_u8)) & 3];
        }
        position += 1;
    }
}

impl FragmentSampler {
    pub fn new(bases: &[u8], profile: Option<BiasProfile>) -> Self {
        // Complementing twice turns U into T, and any ambiguous base into N.
        let sense = bases.iter().map(|&base| complement_base(complement_base(base))).collect();
        Self { sense, antisense: to_reverse_complement(bases), profile }
    }

    /// Draws a fragment and fills `mates`. A transcript shorter than a read gives shorter reads, as after trimming.
    pub fn sample_fragment(&self, protocol: &Protocol, mates: &mut [Mate], rng: &mut Generator) {
        let length = self.sense.len();
        let read_length = length.min(protocol.read_length as usize);
        let drawn_length = sample_normal(rng, protocol.fragment_mean + 0.5, protocol.fragment_sd) as usize;
        let fragment_length = drawn_length.clamp(read_length, length);
        let Range { start, end } = match &self.profile {
            Some(profile) => profile.sample_interval(fragment_length, read_length, rng),
            None => {
                let start = rng.random_range(0..=length - fragment_length);
                start..start + fragment_length
            }
        };
        let first_is_sense = match protocol.strandedness {
            Strandedness::Forward => true,
            Strandedness::Reverse => false,
            Strandedness::Unstranded => rng.random(),
        };
        let mean_gap = (-protocol.error_rate).ln_1p().abs().recip();
        for (mate, is_sense) in mates.iter_mut().zip([first_is_sense, !first_is_sense]) {
            let (start, bases) = if is_sense {
                (start, &self.sense[start..])
            } else {
                (end - read_length, &self.antisense[length - end..])
            };
            (mate.start, mate.is_sense) = (start as u32, is_sense);
            bases[..read_length].clone_into(&mut mate.bases);
            if protocol.error_rate > 0.0 {
                add_substitutions(&mut mate.bases, mean_gap, rng);
            }
        }
    }
}
