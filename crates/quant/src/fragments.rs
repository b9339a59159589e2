//! The fragment-length distribution of a library, and the effective lengths that it implies.
//!
//! The effective length of a transcript of length L is L + 1 − E[F | F ≤ L], with F the fragment length.

use std::ops::Range;

/// The effective length of every transcript if counts are independent of length, as with long reads or 3' tags.
pub const CONSTANT_EFFECTIVE_LENGTH: f32 = 1000.0;
/// The weight of the assumed distribution, in read pairs.
const PRIOR_PAIR_COUNT: f64 = 10.0;
/// The probability that is distributed uniformly, so that no length has probability zero.
const UNIFORM_PROBABILITY: f64 = 1e-3;

/// The mean and standard deviation of fragment lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LengthMoments {
    /// The mean, in bases.
    pub mean: f64,
    /// The standard deviation, in bases.
    pub sd: f64,
}

impl LengthMoments {
    fn evaluate_normal_kernel(self, length: usize) -> f64 {
        (-0.5 * ((length as f64 - self.mean) / self.sd.max(0.5)).powi(2)).exp()
    }
}

/// Returns the number of start positions of a fragment of `fragment_length` on a transcript, and at least one.
pub fn compute_effective_length(transcript_length: u32, fragment_length: f64) -> f64 {
    (f64::from(transcript_length) + 1.0 - fragment_length).max(1.0)
}

/// Sums of w, w·F and w·F² over the lengths F below some limit, where w is the weight of F.
#[derive(Clone, Copy, Debug, Default)]
struct PrefixSums {
    weight: f64,
    length: f64,
    squared_length: f64,
}

/// A distribution of fragment lengths.
#[derive(Clone, Debug)]
pub struct FragmentLengths {
    /// Indexed by the exclusive limit.
    prefix_sums: Vec<PrefixSums>,
}

impl FragmentLengths {
    /// Takes the unnormalised weight of each length, starting at zero.
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        let mut sums = PrefixSums::default();
        let mut prefix_sums = vec![sums];
        for (index, weight) in weights.into_iter().enumerate() {
            let length = index as f64;
            sums.weight += weight;
            sums.length += weight * length;
            sums.squared_length += weight * length.powi(2);
            prefix_sums.push(sums);
        }
        Self { prefix_sums }
    }

    /// A normal distribution, truncated to the lengths below `length_limit`.
    pub fn from_normal(moments: LengthMoments, length_limit: usize) -> Self {
        Self::new((0..length_limit).map(|length| moments.evaluate_normal_kernel(length)))
    }

    /// The empirical distribution of `pair_counts`, indexed by length, shrunk towards a normal `prior`.
    pub fn from_pair_counts(pair_counts: &[u64], prior: LengthMoments) -> Self {
        let max_length = pair_counts.len().saturating_sub(1);
        let prior_scale =
            PRIOR_PAIR_COUNT / (1..=max_length).map(|length| prior.evaluate_normal_kernel(length)).sum::<f64>();
        let total = pair_counts.iter().sum::<u64>() as f64 + PRIOR_PAIR_COUNT;
        let compute_probability = |length: usize| {
            let count = pair_counts[length] as f64 + prior_scale * prior.evaluate_normal_kernel(length);
            (1.0 - UNIFORM_PROBABILITY) * count / total + UNIFORM_PROBABILITY / max_length as f64
        };
        Self::new(std::iter::once(0.0).chain((1..=max_length).map(compute_probability)))
    }

    #[inline]
    fn get_sums_below(&self, limit: usize) -> PrefixSums {
        self.prefix_sums[limit.min(self.prefix_sums.len() - 1)]
    }

    /// Returns the probability that a fragment's length is in `lengths`.
    #[inline]
    pub fn compute_probability(&self, lengths: Range<usize>) -> f64 {
        (self.get_sums_below(lengths.end).weight - self.get_sums_below(lengths.start).weight)
            / self.get_sums_below(usize::MAX).weight
    }

    /// Returns the effective length of a transcript, from the mean of the fragments that fit in it.
    pub fn compute_effective_length(&self, transcript_length: u32) -> f64 {
        let sums = self.get_sums_below(transcript_length.max(1) as usize + 1);
        compute_effective_length(transcript_length, if sums.weight > 0.0 { sums.length / sums.weight } else { 1.0 })
    }

    /// Returns the mean and the standard deviation.
    pub fn compute_moments(&self) -> LengthMoments {
        let sums = self.get_sums_below(usize::MAX);
        let mean = sums.length / sums.weight;
        LengthMoments { mean, sd: (sums.squared_length / sums.weight - mean.powi(2)).sqrt() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effective_length_uses_only_fragments_that_fit() {
        let mut weights = [0.0; 301];
        (weights[100], weights[300]) = (3.0, 1.0);
        let fragments = FragmentLengths::new(weights);
        assert_eq!(
            [0, 50, 250, 1000].map(|length| fragments.compute_effective_length(length)),
            [1.0, 50.0, 151.0, 851.0]
        );
        let normal = FragmentLengths::from_normal(LengthMoments { mean: 200.0, sd: 80.0 }, 1000);
        assert!((normal.compute_effective_length(1000) - 800.0).abs() < 2.0);
    }

    #[test]
    fn observed_pairs_dominate_prior() {
        let (mut pair_counts, prior) = ([0; 1001], LengthMoments { mean: 250.0, sd: 50.0 });
        assert!((FragmentLengths::from_pair_counts(&pair_counts, prior).compute_moments().mean - 250.0).abs() < 0.5);
        (pair_counts[100], pair_counts[300]) = (3_000_000, 1_000_000);
        let fragments = FragmentLengths::from_pair_counts(&pair_counts, prior);
        assert!((fragments.compute_effective_length(2000) - 1851.0).abs() < 0.5);
        assert!((fragments.compute_probability(90..110) - 0.75).abs() < 0.001);
    }
}
