//! Statistics that are independent of RNA-seq.
//!
//! | Module | Purpose |
//! |---|---|
//! | [`design`] | Formulas, model matrices, comparisons and permutations |
//! | [`regression`], [`sample_weights`] | Weighted least squares, and variance factors for noisy samples |
//! | [`dispersion`] | Empirical Bayes priors for dispersions, and the tests that average over them |
//! | [`weighting`] | Hypothesis weights estimated from covariates |
//! | [`calibration`], [`multiple_testing`] | Permutation calibration and adjustment of p-values |
//! | [`settings`] | Declaration and validation of tuning values |
//! | [`distributions`], [`robust`], [`vector`], [`parallel`] | Numerical utilities |

mod basis;
pub mod calibration;
pub mod design;
pub mod dispersion;
pub mod distributions;
pub mod multiple_testing;
mod optimise;
pub mod parallel;
pub mod regression;
pub mod robust;
pub mod sample_weights;
pub mod settings;
pub mod vector;
pub mod weighting;
