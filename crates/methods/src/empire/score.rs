//! A feature's signed Z-scores, one per pair of a baseline and a treatment sample, and their standardised sum.
//!
//! The covariance of two scores with a common sample is that sample's fraction of the variance. If sample i is in d_i
//! pairs, the sum therefore has variance Σ d_i²·v_i/(v₁ + v₂). With all n₁·n₂ pairs, this is EmpiRe's
//! n₁n₂(n₂v₁ + n₁v₂)/(v₁ + v₂). Large groups use a subset of the pairs, with negligible loss of efficiency.

use super::error_model::ErrorModel;
use super::split::Split;

/// Each sample of the larger side is paired with at most this many of the other, which keeps the cost linear.
const MAX_PARTNERS: usize = 6;

/// Returns the compared pairs of indices within sides of these `sizes`.
fn iter_sample_pairs(sizes: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    let (smaller, larger) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
    let build_pair = move |index: usize, offset: usize| {
        let partner = (index + offset) % smaller;
        if sizes[0] == larger { [index, partner] } else { [partner, index] }
    };
    (0..larger).flat_map(move |index| (0..smaller.min(MAX_PARTNERS)).map(move |offset| build_pair(index, offset)))
}

/// Returns the variance of the sum of the scores of those pairs, given the sides' error `variances`.
fn compute_sum_variance(sizes: [usize; 2], variances: [f64; 2]) -> f64 {
    let larger_side = usize::from(sizes[1] > sizes[0]);
    let (larger, smaller) = (sizes[larger_side], sizes[1 - larger_side]);
    let (partner_count, quotient, remainder) = (smaller.min(MAX_PARTNERS), larger / smaller, larger % smaller);
    let count_pairs = |index: usize| {
        quotient * partner_count
            + (0..partner_count).filter(|offset| (index + smaller - offset) % smaller < remainder).count()
    };
    let smaller_side_sum: usize = (0..smaller).map(|index| count_pairs(index).pow(2)).sum();
    ((larger * partner_count * partner_count) as f64 * variances[larger_side]
        + smaller_side_sum as f64 * variances[1 - larger_side])
        / (variances[0] + variances[1])
}

pub(super) struct ResidualScore {
    pub sample: usize,
    /// The normal score of the residual, weighted so that the squares of a feature sum to a mean square.
    pub value: f64,
}

pub(super) struct FeatureScore {
    /// The standardised sum of the pair scores.
    pub z: f64,
    pub residual_scores: Vec<ResidualScore>,
    pub df: f64,
    /// The mean square of the standardised residuals before their conversion to normal scores.
    pub raw_mean_square: f64,
    /// The standard error of the estimate according to the variance trend.
    pub standard_error: f64,
    /// The fraction of the variance that is due to sampling.
    pub sampling_fraction: f64,
    /// The mean of the sides' intensity bands.
    pub mean_band: f64,
}

impl FeatureScore {
    pub fn new(split: &Split, sampling_variance: f64, errors: &ErrorModel) -> Self {
        let sizes = split.sides.each_ref().map(|side| side.residuals.len());
        // A side without reads has no residual variance, but would have sampling variance under the null.
        let variances = [0, 1].map(|side| {
            errors.sides[side].trend.interpolate_variance(split.sides[side].mean_intensity).max(sampling_variance)
        });
        let bands = [0, 1].map(|side| errors.sides[side].find_band(split.sides[side].mean_intensity));
        let total_variance = variances[0] + variances[1];
        let scale = split.compute_moderated_scale(variances);
        let table = errors.get_difference_table(bands, variances[1] / total_variance);
        let inverse_sd = (total_variance.sqrt() * scale).recip();
        let shrinkage_factors = sizes.map(|size| (1.0 - (size as f64).recip()).sqrt());
        let get_deviation =
            |side: usize, index: usize| shrinkage_factors[side] * split.sides[side].residuals[index].value;
        let score_pair = |[baseline, treatment]: [usize; 2]| {
            let difference =
                split.estimate * split.effect_scale + get_deviation(1, treatment) - get_deviation(0, baseline);
            table.interpolate_score(inverse_sd * difference)
        };
        let score_sum: f64 = iter_sample_pairs(sizes).map(score_pair).sum();

        // Each side's residuals are weighted by its contribution to the variance of the estimate.
        let mean_variances = [0, 1].map(|side| variances[side] / sizes[side] as f64);
        let side_dfs =
            split.sides.each_ref().map(|side| side.residuals.iter().map(|residual| residual.df).sum::<f64>());
        let side_weights = [0, 1].map(|side| if side_dfs[side] > 0.0 { mean_variances[side] } else { 0.0 });
        let (mut residual_scores, mut raw_mean_square, mut inverse_df) =
            (Vec::with_capacity(sizes[0] + sizes[1]), 0.0, 0.0);
        for side in (0..2).filter(|&side| side_dfs[side] > 0.0) {
            let side_weight = side_weights[side] / (side_weights[0] + side_weights[1]);
            let (table, inverse_sd) = (&errors.sides[side].score_tables[bands[side]], variances[side].sqrt().recip());
            inverse_df += side_weight * side_weight / side_dfs[side];
            for residual in &split.sides[side].residuals {
                let (weight, error) = (side_weight * residual.df / side_dfs[side], residual.value * inverse_sd);
                let value = weight.sqrt() * scale * table.interpolate_score(error / scale);
                residual_scores.push(ResidualScore { sample: residual.sample, value });
                raw_mean_square += weight * error * error;
            }
        }
        Self {
            z: scale * score_sum / compute_sum_variance(sizes, variances).sqrt(),
            residual_scores,
            df: if inverse_df > 0.0 { inverse_df.recip() } else { 0.0 },
            raw_mean_square,
            standard_error: (mean_variances[0] + mean_variances[1]).sqrt() / split.effect_scale,
            sampling_fraction: 2.0 * sampling_variance / total_variance,
            mean_band: 0.5 * (bands[0] + bands[1]) as f64,
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    /// Sums the correlation matrix of the pairs' differences.
    fn sum_correlations(pairs: &[[usize; 2]], variances: [f64; 2]) -> f64 {
        let compute_covariance = |(a, b): (&[usize; 2], &[usize; 2])| {
            (0..2).filter(|&side| a[side] == b[side]).map(|side| variances[side]).sum::<f64>()
        };
        iproduct!(pairs, pairs).map(compute_covariance).sum::<f64>() / (variances[0] + variances[1])
    }

    #[test]
    fn sum_variance_equals_sum_of_correlation_matrix() {
        for (sizes, variances) in iproduct!(iproduct!(1..15, [1, 2, 3, 6, 7, 11, 23]), [[0.3, 1.7], [1.2, 0.2]]) {
            let pairs = iter_sample_pairs(sizes.into()).collect_vec();
            assert!(pairs.iter().all_unique());
            assert!(
                (compute_sum_variance(sizes.into(), variances) / sum_correlations(&pairs, variances) - 1.0).abs()
                    < 1e-10,
                "{sizes:?}"
            );
        }
    }

    #[test]
    fn sum_variance_matches_published_formula_for_all_pairs() {
        let [v1, v2] = [0.3, 1.7];
        assert!((compute_sum_variance([3, 5], [v1, v2]) - 3.0 * 5.0 * (5.0 * v1 + 3.0 * v2) / (v1 + v2)).abs() < 1e-10);
    }
}
