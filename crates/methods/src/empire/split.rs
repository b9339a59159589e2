//! The reduction of an effect in any design to a comparison of a baseline and a treatment side.
//!
//! The design is fitted by least squares. Each sample's value is replaced by its side's mean plus its residual, and
//! the two means differ by as many standard errors as the effect does from zero. For two groups this reproduces the
//! data; otherwise it removes the pairing or covariates.

use isodelta_stats::design::{Design, Effect};
use isodelta_stats::regression::Regression;
use isodelta_stats::vector::{dot, find_max};
use itertools::Itertools;

/// A sample is on a side if its weight in the estimator exceeds this fraction of the side's largest. Samples that
/// only help to fit other terms are on neither.
const MIN_RELATIVE_WEIGHT: f64 = 0.3;
/// A sample whose leverage is this close to one has no residual.
const LEVERAGE_TOLERANCE: f64 = 1e-9;
/// The degrees of freedom of the variance trend in a feature's moderated scale.
const TREND_DF: f64 = 4.0;

#[derive(Clone, Debug)]
pub(super) struct Feature {
    /// Each sample's log signal; NaN if it is missing.
    pub values: Vec<f64>,
    /// Each sample's intensity, on any scale, which predicts the variance.
    pub intensities: Vec<f64>,
    /// The variance of a value from sampling alone.
    pub sampling_variance: f64,
}

pub(super) struct Residual {
    pub sample: usize,
    /// The residual divided by √(1 − leverage), so that it has the variance of an error.
    pub value: f64,
    /// 1 − leverage.
    pub df: f64,
}

pub(super) struct Side {
    pub mean_intensity: f64,
    pub residuals: Vec<Residual>,
}

/// One feature in one effect.
pub(super) struct Split {
    /// The baseline and the treatment.
    pub sides: [Side; 2],
    pub estimate: f64,
    /// The difference between the sides' means per unit of `estimate`.
    pub effect_scale: f64,
}

/// The least-squares estimator of one effect, and its assignment of samples to sides.
pub(super) struct Splitter<'a> {
    design: &'a Design,
    effect: &'a Effect,
    regression: Regression<'a>,
    weights: Vec<f64>,
    side_samples: [Vec<usize>; 2],
}

impl<'a> Splitter<'a> {
    /// Returns `None` if `effect` is not estimable.
    pub fn new(design: &'a Design, effect: &'a Effect) -> Option<Self> {
        Self::from_regression(design, effect, Regression::new_unweighted(design, |_| true))
    }

    fn from_regression(design: &'a Design, effect: &'a Effect, regression: Regression<'a>) -> Option<Self> {
        let weights = regression.build_effect_estimator(effect).filter(|_| regression.residual_df() > 0)?.weights;
        let side_samples = [-1.0, 1.0].map(|sign: f64| {
            let signed_weights = weights.iter().map(|weight| sign * weight).collect_vec();
            let threshold = MIN_RELATIVE_WEIGHT * find_max(&signed_weights);
            signed_weights.iter().positions(|&weight| weight > threshold).collect()
        });
        Some(Self { design, effect, regression, weights, side_samples })
    }

    /// Returns `None` if the effect is not estimable from the samples in which `feature` is observed.
    pub fn split_feature(&self, feature: &Feature) -> Option<Split> {
        if feature.values.iter().any(|value| value.is_nan()) {
            let regression = Regression::new_unweighted(self.design, |sample| !feature.values[sample].is_nan());
            return Self::from_regression(self.design, self.effect, regression)?.split_observed(feature);
        }
        self.split_observed(feature)
    }

    fn split_observed(&self, feature: &Feature) -> Option<Split> {
        let mut residuals = feature.values.iter().map(|&value| if value.is_nan() { 0.0 } else { value }).collect_vec();
        let estimate = dot(&self.weights, &residuals);
        self.regression.replace_with_residuals(&mut residuals);
        let standardise_residual = |&sample: &usize| match self.regression.leverage_complements()[sample] {
            df if df > LEVERAGE_TOLERANCE => Residual { sample, value: residuals[sample] / df.sqrt(), df },
            _ => Residual { sample, value: 0.0, df: 0.0 },
        };
        let build_side = |samples: &Vec<usize>| Side {
            mean_intensity: samples.iter().map(|&sample| feature.intensities[sample]).sum::<f64>()
                / samples.len() as f64,
            residuals: samples.iter().map(standardise_residual).collect(),
        };
        let two_group_variance: f64 = self.side_samples.iter().map(|samples| (samples.len() as f64).recip()).sum();
        let effect_scale = (two_group_variance / dot(&self.weights, &self.weights)).sqrt();
        effect_scale.is_finite().then(|| Split {
            sides: self.side_samples.each_ref().map(build_side),
            estimate,
            effect_scale,
        })
    }
}

impl Split {
    /// Returns the feature's residual standard deviation relative to `trend_variances`, moderated towards one.
    ///
    /// Errors are scored on this scale. Otherwise the variation of scales between features would appear as a heavy
    /// tail within each, and would reduce the scores of large changes.
    pub fn compute_moderated_scale(&self, trend_variances: [f64; 2]) -> f64 {
        let (mut sum_of_squares, mut df) = (TREND_DF, TREND_DF);
        for (side, variance) in self.sides.iter().zip(trend_variances) {
            for residual in &side.residuals {
                sum_of_squares += residual.df * (residual.value.powi(2) / variance);
                df += residual.df;
            }
        }
        (sum_of_squares / df).sqrt()
    }
}
