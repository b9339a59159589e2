//! The test of one effect in a unit: a gene, a ratio of two sets of classes, or the peptides of a protein.
//!
//! A unit of K features has Z = ΣZ_k/√K. Its variance is one only if the features are independent and follow the
//! variance trend. The residual scores, summed in the same way, estimate the unit's own variance. An empirical Bayes
//! prior moderates that estimate, and the p-value averages over the posterior.

use std::f64::consts::LN_2;

use isodelta_model::results::Estimate;
use isodelta_model::{Cancelled, Context};
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::{
    Covariates, DispersionPosterior, DispersionPrior, DispersionSettings, MeanSquare, Observation,
};
use isodelta_stats::regression::Variance;
use isodelta_stats::vector::subsample_evenly;
use itertools::Itertools;

use super::Variant;
use super::error_model::ErrorModel;
use super::score::{FeatureScore, ResidualScore};
use super::split::{Feature, Split, Splitter};
use super::winsorise::{PeptideChange, PooledChanges};
use crate::cancellable::filter_map_items;

/// The approximate number of residuals per side from which the error distributions are estimated.
const MAX_RESIDUALS: usize = 60_000;
/// The number of units to which the dispersion prior is fitted.
const MAX_TRAINING_UNITS: usize = 4000;
/// [`Accuracy::TailOnly`] skips the p-value of a unit with a smaller F statistic.
const SCREENING_STATISTIC: f64 = 2.0;

/// The range in which a p-value is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Accuracy {
    Exact,
    /// A p-value that is clearly large is reported as ½.
    TailOnly,
}

struct ScoredFeature {
    split: Split,
    score: FeatureScore,
}

/// All that the test of a unit needs.
struct UnitSummary {
    z: f64,
    covariates: Covariates,
    mean_square: MeanSquare,
    /// The natural-log fold change.
    estimate: f64,
    /// The standard error of `estimate` if Z has variance one.
    standard_error: f64,
}

pub(super) struct EffectResult {
    pub ln_pvalue: f64,
    /// The log2 fold change.
    pub change: Estimate,
}

/// Reduces units to their summaries.
struct UnitScorer {
    variant: Variant,
    sample_count: usize,
    errors: ErrorModel,
}

impl UnitScorer {
    /// Rescores the outlying `peptides` at their winsorised fold changes, and returns the protein's fold change.
    fn winsorise_peptides(&self, peptides: &mut [ScoredFeature]) -> f64 {
        let pooled = PooledChanges::new(peptides.iter().map(|ScoredFeature { split, score }| {
            // With n samples, one between-sample ratio has about n/2 times the variance of the estimate.
            let sample_count: usize = split.sides.iter().map(|side| side.residuals.len()).sum();
            PeptideChange {
                estimate: split.estimate,
                ratio_sd: score.standard_error * (0.5 * sample_count as f64).sqrt(),
            }
        }));
        for ScoredFeature { split, score } in peptides {
            let winsorised = pooled.winsorise_change(split.estimate);
            if winsorised != split.estimate {
                split.estimate = winsorised;
                score.z = FeatureScore::new(split, 0.0, &self.errors).z;
            }
        }
        pooled.median
    }

    /// Returns `None` if no feature of `unit` has an estimate and residual degrees of freedom.
    fn summarise_unit(&self, splitter: &Splitter, unit: &[Feature]) -> Option<UnitSummary> {
        let score_feature = |feature: &Feature| {
            let split = splitter.split_feature(feature)?;
            let score = FeatureScore::new(&split, feature.sampling_variance, &self.errors);
            (score.df > 0.0).then_some(ScoredFeature { split, score })
        };
        let mut features = unit.iter().filter_map(score_feature).collect_vec();
        if features.is_empty() {
            return None;
        }
        let count = features.len() as f64;
        let robust_estimate =
            (self.variant == Variant::MsEmpire && count > 1.0).then(|| self.winsorise_peptides(&mut features));
        let sum_features = |get_term: &dyn Fn(f64, f64) -> f64| -> f64 {
            features.iter().map(|feature| get_term(feature.split.estimate, feature.score.standard_error)).sum()
        };
        let precision = sum_features(&|_, error| error.powi(-2));
        let weighted_mean = sum_features(&|estimate, error| estimate / error.powi(2)) / precision;
        let heterogeneity = sum_features(&|estimate, error| ((estimate - weighted_mean) / error).powi(2));

        let mut sample_sums = vec![0.0; self.sample_count];
        let (mut z, mut df, mut feature_mean_square) = (0.0, 0.0_f64, 0.0);
        let (mut raw_mean_square, mut sampling_fraction, mut mean_band) = (0.0, 0.0, 0.0);
        for ScoredFeature { score, .. } in &features {
            for &ResidualScore { sample, value } in &score.residual_scores {
                sample_sums[sample] += value;
                feature_mean_square += value * value / count;
            }
            z += score.z / count.sqrt();
            df = df.max(score.df);
            raw_mean_square += score.raw_mean_square / count;
            sampling_fraction += score.sampling_fraction / count;
            mean_band += score.mean_band / count;
        }
        let mean_square = sample_sums.iter().map(|sum| sum * sum).sum::<f64>() / count;
        // The residual variance between the features predicts that of their sum, and is independent of it.
        let between_fraction = 1.0 - count.recip();
        let between_mean_square = (feature_mean_square - mean_square / count).max(0.0) / between_fraction.max(0.5);
        let between_covariate = between_fraction * (between_mean_square + 0.05).ln();
        let covariates = Covariates::new(
            -0.5 + 0.5 * between_covariate,
            &[between_covariate, count.ln(), between_fraction, 0.5 * mean_band, sampling_fraction],
            &[between_fraction, 0.5 * mean_band, sampling_fraction],
        );
        // Excess heterogeneity indicates feature-specific biases, which the replicates do not show.
        let inflation = ((heterogeneity / raw_mean_square.max(0.05) + 2.0) / (count + 1.0)).max(1.0).sqrt();
        Some(UnitSummary {
            z: z / inflation,
            covariates,
            mean_square: MeanSquare {
                value: mean_square,
                expected: Variance { sampling: 0.5 * sampling_fraction, biological: 1.0 },
                df,
            },
            estimate: robust_estimate.unwrap_or(weighted_mean),
            standard_error: inflation
                * ((df * raw_mean_square + 1.0) / (df * feature_mean_square + 1.0) / precision).sqrt(),
        })
    }
}

/// The error model and dispersion prior of one effect. Its methods take a [`Splitter`], so that they also apply to
/// permutations of the effect.
pub(super) struct EffectTester {
    scorer: UnitScorer,
    prior: DispersionPrior,
}

impl EffectTester {
    pub fn fit(
        design: &Design,
        splitter: &Splitter,
        units: &[&[Feature]],
        variant: Variant,
        settings: &DispersionSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        let (features, sample_count) = (units.iter().copied().flatten().collect_vec(), design.sample_count());
        let features = subsample_evenly(&features, 2 * MAX_RESIDUALS / sample_count).copied().collect_vec();
        let splits = filter_map_items(&features, context, |feature| splitter.split_feature(feature))?;
        let scorer = UnitScorer { variant, sample_count, errors: ErrorModel::fit(&splits, variant) };
        let training_units = subsample_evenly(units, MAX_TRAINING_UNITS).copied().collect_vec();
        let observations = filter_map_items(&training_units, context, |unit| {
            let summary = scorer.summarise_unit(splitter, unit)?;
            Some(Observation { covariates: summary.covariates, mean_squares: vec![summary.mean_square] })
        })?;
        Ok(Self { scorer, prior: DispersionPrior::fit(&observations, design.residual_df(), settings) })
    }

    pub fn errors(&self) -> &ErrorModel {
        &self.scorer.errors
    }

    fn compute_posterior(&self, summary: &UnitSummary) -> DispersionPosterior<'_> {
        self.prior.compute_posterior(&summary.covariates, &[summary.mean_square])
    }

    /// Returns `None` if the effect is not estimable in `unit`. `effect` is its index in the comparison.
    pub fn test_unit(&self, splitter: &Splitter, unit: &[Feature], effect: usize) -> Option<EffectResult> {
        let summary = self.scorer.summarise_unit(splitter, unit)?;
        let (posterior, variance) = (self.compute_posterior(&summary), summary.mean_square.expected);
        let (value, half_width) =
            (summary.estimate / LN_2, summary.standard_error * posterior.compute_half_width(variance) / LN_2);
        Some(EffectResult {
            ln_pvalue: posterior.compute_ln_pvalue(summary.z * summary.z, 1, variance),
            change: Estimate { value, low: value - half_width, high: value + half_width, effect },
        })
    }

    /// Returns the log p-value of [`Self::test_unit`] without the interval.
    pub fn compute_ln_pvalue(&self, splitter: &Splitter, unit: &[Feature], accuracy: Accuracy) -> Option<f64> {
        let summary = self.scorer.summarise_unit(splitter, unit)?;
        let (square, MeanSquare { value, expected, .. }) = (summary.z * summary.z, summary.mean_square);
        if accuracy == Accuracy::TailOnly && square < SCREENING_STATISTIC * value.max(expected.sampling) {
            return Some(-LN_2);
        }
        Some(self.compute_posterior(&summary).compute_ln_pvalue(square, 1, expected))
    }
}
