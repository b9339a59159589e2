//! Empirical Bayes estimation of dispersions, and tests that average over their posteriors.
//!
//! A feature's residual mean square is a scaled chi-square variable with mean `sampling + φ·biological`. Its
//! dispersion φ has a prior that is fitted over all features. Tests average over the posterior of φ, because a
//! plug-in estimate makes their tails too light.

mod grid;
mod posterior;
mod prior;

pub use posterior::{DispersionPosterior, LogMoments};
pub use prior::{Covariates, DispersionPrior};

use crate::regression::Variance;

/// A residual mean square with its sampling distribution.
#[derive(Clone, Copy, Debug)]
pub struct MeanSquare {
    /// The mean square of the weighted residuals.
    pub value: f64,
    /// Its expectation as a function of the dispersion.
    pub expected: Variance,
    /// Its degrees of freedom.
    pub df: f64,
}

/// One feature of the training set of a [`DispersionPrior`].
#[derive(Clone, Debug)]
pub struct Observation {
    /// The predictors of its dispersion.
    pub covariates: Covariates,
    /// Independent mean squares that share its dispersion.
    pub mean_squares: Vec<MeanSquare>,
}

crate::define_settings! {
    /// Tuning values of [`DispersionPrior`]: its grid, and the normal hyperpriors on its parameters.
    pub struct DispersionSettings {
        /// The lower end of the grid of log φ.
        min_ln_dispersion: f64 = -10.5 => -20.0..=-1.0;
        /// The upper end of the grid of log φ.
        max_ln_dispersion: f64 = 4.0 => 0.0..=14.0;
        /// The grid spacing in standard deviations of the likelihood. At 1.25, a normal density sums to five digits.
        grid_step_sds: f64 = 1.25 => 0.01..=10.0;
        /// The maximum grid spacing in log φ.
        max_grid_step: f64 = 0.45 => 0.001..=1.0;
        /// The hyperprior standard deviation of the location's intercept.
        location_intercept_sd: f64 = 3.0 => 1e-6..=1e6;
        /// The hyperprior standard deviation of the location's slopes.
        location_slope_sd: f64 = 0.4 => 1e-6..=1e6;
        /// The hyperprior mean of the log scale's intercept.
        scale_intercept_mean: f64 = -0.2 => -10.0..=10.0;
        /// The hyperprior standard deviation of the log scale's intercept.
        scale_intercept_sd: f64 = 0.4 => 1e-6..=1e6;
        /// The hyperprior standard deviation of the log scale's slopes.
        scale_slope_sd: f64 = 0.2 => 1e-6..=1e6;
        /// The hyperprior mean of the two log shape parameters.
        ln_shape_mean: f64 = 0.7 => -10.0..=10.0;
        /// The hyperprior standard deviation of the two log shape parameters.
        ln_shape_sd: f64 = 0.6 => 1e-6..=1e6;
        /// Divided by one plus the feature count, the variance that the estimated location adds to log φ.
        location_variance: f64 = 4.0 => 0.0..=1e6;
        /// With more features than this, the fit starts from a fit to a subsample.
        warm_start_threshold: usize = 1500 => 0.0..=1e9;
        /// The size of that subsample.
        warm_start_count: usize = 400 => 1.0..=1e9;
    }
}
