//! The fitted prior gives uniform p-values and nominal coverage for several distributions of the dispersion.

use isodelta_stats::dispersion::{Covariates, DispersionPrior, DispersionSettings, MeanSquare, Observation};
use isodelta_stats::regression::Variance;
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

fn draw_normal(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

fn draw_scaled_chi_square(rng: &mut Generator, df: f64) -> f64 {
    rng.sample(ChiSquared::new(df).unwrap()) / df
}

/// `draw_factor` draws the ratio of a feature's dispersion to the trend.
fn assert_calibrated(df: usize, draw_factor: fn(&mut Generator) -> f64) {
    let mut rng = Generator::seed_from_u64(df as u64);
    let simulate_feature = |_| {
        let x = rng.random_range(-1.0..1.0);
        let expected = Variance { sampling: rng.random_range(0.001..0.03), biological: 1.0 };
        let variance = expected.compute_total(0.03 * f64::exp(-x) * draw_factor(&mut rng));
        let value = variance * draw_scaled_chi_square(&mut rng, df as f64);
        let mean_squares = vec![MeanSquare { value, expected, df: df as f64 }];
        (
            Observation { covariates: Covariates::new(-3.0, &[x], &[]), mean_squares },
            variance.sqrt() * draw_normal(&mut rng),
        )
    };
    let (observations, estimates): (Vec<Observation>, Vec<f64>) = (0..20_000).map(simulate_feature).unzip();
    let prior = DispersionPrior::fit(&observations[..3000], df, &DispersionSettings::default());
    let (mut rejection_count, mut uncovered_count) = (0, 0);
    for (Observation { covariates, mean_squares }, estimate) in observations.iter().zip(estimates) {
        let (posterior, variance) = (prior.compute_posterior(covariates, mean_squares), mean_squares[0].expected);
        rejection_count += i32::from(posterior.compute_ln_pvalue(estimate * estimate, 1, variance) < 0.01_f64.ln());
        uncovered_count += i32::from(estimate.abs() > posterior.compute_half_width(variance));
    }
    assert!((150..250).contains(&rejection_count), "{rejection_count} rejections, expected 200");
    assert!((800..1200).contains(&uncovered_count), "{uncovered_count} intervals exclude zero, expected 1000");
}

#[test]
fn tests_are_calibrated_for_log_normal_dispersions() {
    assert_calibrated(4, |rng| draw_normal(rng).exp());
}

#[test]
fn tests_are_calibrated_for_heavy_tailed_dispersions() {
    assert_calibrated(2, |rng| draw_scaled_chi_square(rng, 3.0).recip());
}

#[test]
fn tests_are_calibrated_with_many_degrees_of_freedom() {
    assert_calibrated(200, |rng| (0.5 * draw_normal(rng)).exp());
}
