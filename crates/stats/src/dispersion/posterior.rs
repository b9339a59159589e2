//! P-values and intervals averaged over the posterior of a feature's dispersion.
//!
//! For q estimates with sum of squares S and variance v(φ) each, p = Σ_φ P(φ | residuals)·P(χ²_q > S/v(φ)).

use itertools::izip;

use super::grid::Grid;
use crate::distributions::{compute_ln_chi_square_tail, compute_t_quantile_975};
use crate::regression::Variance;
use crate::vector::{apply_softmax, dot, find_max};

/// The fast path skips grid points below this probability, and is accepted for p-values above
/// `MIN_FAST_PVALUE`. The skipped points then change the result by less than 0.1%.
const MIN_FAST_PROBABILITY: f64 = 1e-8;
const MIN_FAST_PVALUE: f64 = 1e-4;

/// The mean and standard deviation of a logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogMoments {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
}

/// The distribution of one feature's dispersion given its residuals.
pub struct DispersionPosterior<'a> {
    grid: &'a Grid,
    ln_probabilities: Vec<f64>,
    probabilities: Vec<f64>,
}

impl<'a> DispersionPosterior<'a> {
    /// Normalises `ln_probabilities`, which has one unnormalised value per grid point.
    pub(super) fn new(grid: &'a Grid, mut ln_probabilities: Vec<f64>) -> Self {
        let mut probabilities = ln_probabilities.clone();
        let ln_total = apply_softmax(&mut probabilities);
        ln_probabilities.iter_mut().for_each(|value| *value -= ln_total);
        Self { grid, ln_probabilities, probabilities }
    }

    /// Returns the posterior mean of log φ.
    pub fn compute_mean_log(&self) -> f64 {
        dot(&self.probabilities, &self.grid.ln_values)
    }

    /// Returns the posterior mean and standard deviation of log φ.
    pub fn compute_log_moments(&self) -> LogMoments {
        let mean = self.compute_mean_log();
        let squares = izip!(&self.probabilities, &self.grid.ln_values)
            .map(|(probability, ln_value)| probability * (ln_value - mean).powi(2));
        LogMoments { mean, sd: squares.sum::<f64>().sqrt() }
    }

    /// Returns the log p-value of the sum of `df` squared estimates, each with mean zero and this `variance`.
    pub fn compute_ln_pvalue(&self, sum_of_squares: f64, df: usize, variance: Variance) -> f64 {
        let compute_statistic = |dispersion: f64| sum_of_squares / variance.compute_total(dispersion);
        if df == 1 {
            let pvalue: f64 = izip!(&self.probabilities, &self.grid.values)
                .filter(|&(&probability, _)| probability > MIN_FAST_PROBABILITY)
                .map(|(probability, &dispersion)| {
                    probability * libm::erfc((0.5 * compute_statistic(dispersion)).sqrt())
                })
                .sum();
            if pvalue > MIN_FAST_PVALUE {
                return pvalue.ln().min(0.0);
            }
        }
        // The tail at x is within a power of x of exp(-x/2), which is accurate enough to skip negligible points.
        let mut terms: Vec<f64> = izip!(&self.ln_probabilities, &self.grid.values)
            .map(|(ln_probability, &dispersion)| {
                ln_probability - 0.5 * (compute_statistic(dispersion) - df as f64).max(0.0)
            })
            .collect();
        let cutoff = find_max(&terms) - 12.0 - 4.0 * (df - 1) as f64;
        for (term, ln_probability, &dispersion) in izip!(&mut terms, &self.ln_probabilities, &self.grid.values) {
            *term = if *term > cutoff {
                ln_probability + compute_ln_chi_square_tail(compute_statistic(dispersion), df)
            } else {
                f64::NEG_INFINITY
            };
        }
        apply_softmax(&mut terms).min(0.0)
    }

    /// Returns the half-width of the 95% interval of an estimate with this `variance`.
    pub fn compute_half_width(&self, variance: Variance) -> f64 {
        // Student's t is a normal mixture with gamma precision, so its df follow from the precision's two moments.
        let (mut mean, mut second_moment) = (0.0, 0.0);
        for (probability, &dispersion) in izip!(&self.probabilities, &self.grid.values) {
            let precision = variance.compute_total(dispersion).recip();
            mean += probability * precision;
            second_moment += probability * precision * precision;
        }
        compute_t_quantile_975(2.0 / (second_moment / (mean * mean) - 1.0).max(1e-9)) / mean.sqrt()
    }
}
