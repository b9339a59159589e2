//! Random streams that depend on the seed and a key, never on the thread, and variates drawn from them.

use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Gamma, Poisson, StandardNormal};
pub(crate) use rand_xoshiro::Xoshiro256PlusPlus as Generator;

/// The first part of a stream's key. Discriminants are hashed into the seed, so reordering changes every output.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    GroupAssignment,
    GeneSelection,
    Gene,
    Thinning,
    Classes,
    Bias,
    ReadOrder,
    Fragments,
    Toy,
}

pub(crate) fn create_generator(seed: u64, stream: Stream, indices: &[usize]) -> Generator {
    let combine = |state: u64, key: u64| Generator::seed_from_u64(state).random::<u64>() ^ key;
    Generator::seed_from_u64(indices.iter().map(|&index| index as u64).fold(combine(seed, stream as u64), combine))
}

pub(crate) fn sample_normal(rng: &mut Generator, mean: f64, standard_deviation: f64) -> f64 {
    mean + standard_deviation * rng.sample::<f64, _>(StandardNormal)
}

pub(crate) fn sample_sign(rng: &mut Generator) -> f64 {
    if rng.random() { 1.0 } else { -1.0 }
}

/// Draws a gamma variate with mean 1 and the given `variance`.
pub(crate) fn sample_unit_gamma(rng: &mut Generator, variance: f64) -> f64 {
    Gamma::new(variance.recip(), variance).map_or(1.0, |gamma| rng.sample(gamma))
}

pub(crate) fn sample_poisson(rng: &mut Generator, mean: f64) -> u64 {
    Poisson::new(mean).map_or(0, |poisson| rng.sample(poisson) as u64)
}

pub(crate) fn sample_binomial(rng: &mut Generator, trial_count: u64, probability: f64) -> u64 {
    Binomial::new(trial_count, probability.min(1.0)).map_or(0, |binomial| rng.sample(binomial))
}
