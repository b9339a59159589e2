//! With two isoforms, the samples' proportions integrate out in closed form. The remaining two-dimensional posterior
//! is summed on a grid.

use isodelta_stats::vector::apply_softmax;
use itertools::{iproduct, izip};
use libm::lgamma;

use super::{Dataset, PRIOR, assert_marginals_agree};
use crate::Marginal;
use crate::model::MEAN_CONCENTRATION;

const LENGTHS: [f64; 2] = [400.0, 1000.0];

fn compute_ln_beta(a: f64, b: f64) -> f64 {
    lgamma(a) + lgamma(b) - lgamma(a + b)
}

/// Marginalises over the number of shared reads that came from the first isoform.
fn compute_ln_likelihood(&[first, second, shared]: &[u64; 3], a: f64, b: f64) -> f64 {
    let compute_term = |allocated: u64| {
        let (to_first, to_second) = (allocated as f64, (shared - allocated) as f64);
        let ln_weight = -lgamma(to_first + 1.0)
            - lgamma(to_second + 1.0)
            - to_first * LENGTHS[0].ln()
            - to_second * LENGTHS[1].ln();
        ln_weight + compute_ln_beta(a + first as f64 + to_first, b + second as f64 + to_second) - compute_ln_beta(a, b)
    };
    apply_softmax(&mut (0..=shared).map(compute_term).collect::<Vec<_>>())
}

fn assert_matches_quadrature(samples: [[u64; 3]; 3]) {
    let (mut weights, mut proportions, mut log_precisions) = (Vec::new(), Vec::new(), Vec::new());
    for (logit, log_precision) in iproduct!(-220..80, -10..40).map(|(i, j)| (0.1 * f64::from(i), 0.2 * f64::from(j))) {
        let mean = 1.0 / (1.0 + (-logit).exp());
        let (a, b) = (log_precision.exp() * mean, log_precision.exp() * (1.0 - mean));
        let ln_prior = f64::from(MEAN_CONCENTRATION) * (mean * (1.0 - mean)).ln()
            - 0.5 * ((log_precision - f64::from(PRIOR.mean)) / f64::from(PRIOR.sd)).powi(2);
        weights.push(ln_prior + samples.iter().map(|counts| compute_ln_likelihood(counts, a, b)).sum::<f64>());
        proportions.push(a / LENGTHS[0] / (a / LENGTHS[0] + b / LENGTHS[1]));
        log_precisions.push(log_precision);
    }
    apply_softmax(&mut weights);
    let compute_marginal = |values: &[f64]| {
        let [mean, second_moment] =
            [1, 2].map(|order| izip!(&weights, values).map(|(weight, value)| weight * value.powi(order)).sum::<f64>());
        Marginal { mean, sd: (second_moment - mean * mean).sqrt() }
    };
    let dataset = Dataset::from_one_gene(LENGTHS, vec![1, 2, 3], samples.map(Vec::from).into());
    let actual = &dataset.run_fixed_length(16_384)[0].conditions[0];
    assert_marginals_agree(actual.proportions[0], compute_marginal(&proportions), 0.025);
    assert_marginals_agree(actual.log_precision, compute_marginal(&log_precisions), 0.025);
}

#[test]
fn posterior_matches_with_mostly_ambiguous_reads() {
    assert_matches_quadrature([[3, 9, 30], [1, 14, 22], [6, 4, 35]]);
}

#[test]
fn posterior_matches_with_proportion_near_zero() {
    assert_matches_quadrature([[0, 40, 20], [0, 55, 31], [0, 31, 9]]);
}

#[test]
fn posterior_matches_with_isoform_in_one_sample() {
    assert_matches_quadrature([[0, 200, 5], [25, 150, 9], [0, 310, 4]]);
}

#[test]
fn posterior_matches_with_million_reads() {
    assert_matches_quadrature([[300_000, 700_000, 5], [410_000, 650_000, 9], [250_000, 900_000, 4]]);
}
