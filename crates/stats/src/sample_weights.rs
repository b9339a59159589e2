//! Variance factors that down-weight samples with large residuals across many features.
//!
//! Sample i has variance `sampling_i + φ·s_i`. Its excess e_i is its standardised squared residuals summed over the
//! features, divided by their expectation. Each iteration sets s_i to max(1, s_i·(e_i/(c·median e))^1.5), where c is
//! the tolerated excess.

use itertools::izip;

use crate::design::Design;
use crate::parallel::filter_map_slice;
use crate::regression::{Regression, Variance};
use crate::robust::compute_median;

crate::define_settings! {
    /// Tuning values of [`fit_variance_factors`].
    pub struct SampleWeightSettings {
        /// With fewer features, all factors stay at one.
        min_feature_count: usize = 100 => 1.0..=1e9;
        /// The excess over the median sample's that is left uncorrected. Correcting smaller ones would remove the
        /// variance of a latent factor from the residuals, and make its features look significant.
        tolerated_excess: f64 = 2.5 => 1.0..=1e9;
        /// The maximum number of iterations.
        max_iterations: usize = 4 => 0.0..=1e3;
        /// The cap on a standardised squared residual, so that a few outliers do not down-weight a sample.
        max_squared_residual: f64 = 12.0 => 1.0..=1e9;
        /// The pseudo-count added to both sums of an excess. It stabilises samples with leverage near one.
        pseudo_count: f64 = 10.0 => 1e-9..=1e9;
        /// The exponent of the multiplicative update.
        update_exponent: f64 = 1.5 => 0.0..=10.0;
    }
}

/// One feature's values and variance model.
#[derive(Clone, Debug)]
pub struct Response {
    /// One value per sample.
    pub values: Vec<f64>,
    /// Each sample's sampling variance; `None` excludes the sample.
    pub sampling_variances: Vec<Option<f64>>,
    /// The working dispersion φ.
    pub dispersion: f64,
}

/// Decomposes `design` with variances `sampling_variances[i] + dispersion·variance_factors[i]`.
pub fn build_weighted_regression<'a>(
    design: &'a Design,
    sampling_variances: &[Option<f64>],
    variance_factors: &[f64],
    dispersion: f64,
) -> Regression<'a> {
    let variances = izip!(sampling_variances, variance_factors)
        .map(|(sampling, &biological)| sampling.map(|sampling| Variance { sampling, biological }));
    Regression::new(design, variances, dispersion)
}

/// A standardised squared residual and its expectation.
struct SquaredResidual {
    observed: f64,
    expected: f64,
}

fn compute_squared_residuals(regression: &Regression, values: &[f64], max: f64) -> Option<Vec<SquaredResidual>> {
    let residuals = regression.compute_residuals(values);
    let total: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let df = regression.residual_df() as f64;
    let squares = izip!(&residuals, regression.leverage_complements()).map(|(residual, &expected)| SquaredResidual {
        observed: (df * residual * residual / total).min(max),
        expected,
    });
    (total > 0.0 && df >= 2.0).then(|| squares.collect())
}

/// Returns the factor s_i ≥ 1 on each sample's biological variance.
pub fn fit_variance_factors(responses: &[&Response], design: &Design, settings: &SampleWeightSettings) -> Vec<f64> {
    let mut factors = vec![1.0; design.sample_count()];
    for _ in 0..settings.max_iterations {
        let features = filter_map_slice(responses, |response| {
            let regression =
                build_weighted_regression(design, &response.sampling_variances, &factors, response.dispersion);
            compute_squared_residuals(&regression, &response.values, settings.max_squared_residual)
        });
        if features.len() < settings.min_feature_count {
            break;
        }
        let compute_excess = |sample: usize| {
            let (mut observed, mut expected) = (settings.pseudo_count, settings.pseudo_count);
            for feature in &features {
                observed += feature[sample].observed;
                expected += feature[sample].expected;
            }
            observed / expected
        };
        let excesses: Vec<f64> = (0..factors.len()).map(compute_excess).collect();
        let threshold = compute_median(&mut excesses.clone()).unwrap_or(1.0) * settings.tolerated_excess;
        let updated: Vec<f64> = izip!(&factors, excesses)
            .map(|(factor, excess)| (factor * (excess / threshold).powf(settings.update_exponent)).max(1.0))
            .collect();
        if updated == factors {
            break;
        }
        factors = updated;
    }
    factors
}
