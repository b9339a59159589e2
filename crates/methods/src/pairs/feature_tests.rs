//! The dispersion priors of the features, and their p-values, proportions and intervals.

use isodelta_model::results::{
    Estimate, Proportions, TestResult, TranscriptUsage, Untested, compute_proportion_difference,
};
use isodelta_stats::design::{Comparison, Design, Effect, Group};
use isodelta_stats::dispersion::{DispersionPosterior, DispersionPrior, Observation};
use isodelta_stats::regression::{JointEstimator, Variance};
use isodelta_stats::vector::sort_ascending;
use isodelta_stats::weighting::{COVARIATE_COUNT, Hypothesis};
use itertools::{Itertools, izip};

use super::contrasts::{IsoformPair, PairContrast, build_contrasts};
use super::fit::{Feature, GeneFit};
use super::gene_test::UnweightedGene;
use super::proportions::{TranscriptFeature, build_transcript_features};
use crate::settings::{MethodSettings, PairsSettings};
use crate::tables::ModelledTranscript;

/// Its multiples modulo one are a low-discrepancy sequence, which needs no seed.
const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// Converts the standard deviation of the misassignment bias to a 95% half-width.
const BIAS_QUANTILE: f64 = 1.96;

struct PairFeature {
    feature: Feature,
    pair: IsoformPair,
}

impl PairFeature {
    fn new(contrast: PairContrast, fit: &GeneFit) -> Self {
        Self { feature: fit.build_feature(contrast.statistics), pair: contrast.pair }
    }
}

/// The properties of one comparison's [`JointEstimator`] that do not grow with the number of samples.
#[derive(Clone, Copy)]
struct JointTest {
    comparison: usize,
    df: usize,
    variance: Variance,
    /// The estimate that results from a unit difference between the two sides.
    unit_effect: f64,
}

impl JointTest {
    fn new(comparison: usize, joint: &JointEstimator) -> Self {
        let df = joint.weights.len();
        let unit_effect = joint.weights.iter().flatten().map(|weight| weight.abs()).sum::<f64>() / (2 * df) as f64;
        Self { comparison, df, variance: joint.variance, unit_effect }
    }

    /// `relative_bias` is the standard deviation of a bias, as a fraction of the estimates.
    fn compute_ln_pvalue(self, feature: &Feature, posterior: &DispersionPosterior, relative_bias: f64) -> f64 {
        let sum_of_squares = feature.sums_of_squares[self.comparison];
        let mut variance = self.variance.scale_components(feature.variance);
        variance.sampling += relative_bias * relative_bias * sum_of_squares / self.df as f64;
        posterior.compute_ln_pvalue(sum_of_squares, self.df, variance)
    }

    fn test_pair(
        self,
        PairFeature { feature, pair }: &PairFeature,
        posterior: &DispersionPosterior,
        settings: &PairsSettings,
    ) -> Hypothesis {
        let variance =
            self.variance.scale_components(feature.variance).compute_total(posterior.compute_mean_log().exp());
        let log_ratio_error = variance.sqrt() / self.unit_effect * pair.log_ratio_scale;
        let mut covariates = [(log_ratio_error as f32).ln(); COVARIATE_COUNT];
        covariates[1..].copy_from_slice(&pair.covariates);
        // A pair that is too imprecise to detect a change of ordinary size gets little weight.
        let penalty = 1.0 + (log_ratio_error / settings.max_useful_error).powi(2);
        Hypothesis {
            ln_pvalue: self.compute_ln_pvalue(feature, posterior, 0.0),
            base_weight: feature.weight / (penalty * penalty.sqrt()),
            covariates,
        }
    }
}

/// A gene's estimates in one comparison, apart from its features.
struct ComparisonFit {
    test: JointTest,
    /// θ in each group, if it is estimable.
    group_proportions: Vec<Option<Vec<f64>>>,
    effect_variances: Vec<Option<Variance>>,
}

impl ComparisonFit {
    fn new(fit: &GeneFit, index: usize, comparison: &Comparison) -> Option<Self> {
        let estimate_group = |group: &Group| {
            let weights = fit.regression.build_group_mean_estimator(group)?.weights;
            Some(fit.gene.pooled.estimate_proportions(&weights, fit.settings.score_model.em_tolerance))
        };
        let compute_variance = |effect: &Effect| Some(fit.regression.build_effect_estimator(effect)?.variance);
        Some(Self {
            test: JointTest::new(index, fit.joint_estimators[index].as_ref()?),
            group_proportions: comparison.groups.iter().map(estimate_group).collect(),
            effect_variances: comparison.effects.iter().map(compute_variance).collect(),
        })
    }

    /// Returns the standard deviation of each isoform's misassignment bias, relative to its own change.
    ///
    /// Non-uniform coverage transfers part of a switch to the non-switching isoforms, which a large study would call.
    fn compute_relative_biases(&self, isoform_count: usize, misassignment_fraction: f64) -> Vec<f64> {
        let compute_range = |isoform: usize| {
            let proportions = self.group_proportions.iter().flatten().map(|proportions| proportions[isoform]);
            proportions.minmax().into_option().map_or(0.0, |(min, max)| max - min)
        };
        let changes = (0..isoform_count).map(compute_range).collect_vec();
        let mut sorted = changes.clone();
        sort_ascending(&mut sorted);
        let switch_size = sorted.iter().nth_back(1).copied().unwrap_or(0.0);
        let compute_bias = |&change: &f64| {
            if change >= switch_size { 0.0 } else { misassignment_fraction * switch_size / change.max(1e-9) }
        };
        changes.iter().map(compute_bias).collect()
    }

    /// Returns the largest effect on a transcript's proportion, with its interval by the delta method.
    fn estimate_difference(
        &self,
        comparison: &Comparison,
        by_group: &[Option<f64>],
        transcript: &TranscriptFeature,
        posterior: &DispersionPosterior,
        relative_bias: f64,
    ) -> Option<Estimate> {
        let estimate_effect = |effect: usize| {
            let weights = &comparison.effects[effect].weights;
            let value = compute_proportion_difference(weights, by_group)?;
            let (mut squared_slopes, mut squared_weights) = (0.0, 0.0);
            for (weight, proportion) in weights.iter().zip(by_group) {
                squared_slopes += proportion.map_or(0.0, |proportion| {
                    (weight * transcript.scale.compute_inverse_derivative(proportion)).powi(2)
                });
                squared_weights += weight * weight;
            }
            let variance = self.effect_variances[effect]?.scale_components(transcript.feature.variance);
            let half_width = posterior.compute_half_width(variance) * (squared_slopes / squared_weights).sqrt();
            Some(Estimate::from_proportion_difference(
                value,
                half_width.hypot(BIAS_QUANTILE * relative_bias * value),
                weights,
                effect,
            ))
        };
        Estimate::find_largest((0..comparison.effects.len()).filter_map(estimate_effect))
    }
}

/// All that is kept of a gene until the priors are fitted. Its size does not depend on the number of samples.
pub(super) struct GeneFeatures {
    isoforms: Vec<usize>,
    pairs: Vec<PairFeature>,
    transcripts: Vec<Option<TranscriptFeature>>,
    comparisons: Vec<Option<ComparisonFit>>,
}

impl GeneFeatures {
    pub fn new(fit: &GeneFit, design: &Design) -> Result<Self, Untested> {
        let pairs = build_contrasts(fit).into_iter().map(|contrast| PairFeature::new(contrast, fit)).collect_vec();
        if pairs.is_empty() {
            return Err(Untested::Indistinguishable);
        }
        let comparisons = design
            .comparisons()
            .iter()
            .enumerate()
            .map(|(index, comparison)| ComparisonFit::new(fit, index, comparison));
        Ok(Self {
            isoforms: fit.gene.pooled.isoforms.clone(),
            pairs,
            transcripts: build_transcript_features(fit),
            comparisons: comparisons.collect(),
        })
    }
}

/// Selects one of the `features` of training gene number `gene`, with probability proportional to its weight.
fn select_observation(gene: usize, features: &[&Feature]) -> Option<Observation> {
    let total_weight: f64 = features.iter().map(|feature| feature.weight).sum();
    let mut remaining = (gene as f64 * INVERSE_GOLDEN_RATIO).fract() * total_weight;
    let selected = features.iter().find(|feature| {
        remaining -= feature.weight;
        remaining < 0.0
    })?;
    Some(Observation { covariates: selected.covariates, mean_squares: vec![selected.mean_square] })
}

fn compute_posterior<'a>(prior: &'a DispersionPrior, feature: &Feature) -> DispersionPosterior<'a> {
    prior.compute_posterior(&feature.covariates, &[feature.mean_square])
}

pub(super) struct FeaturePriors<'a> {
    settings: &'a PairsSettings,
    pair_prior: DispersionPrior,
    transcript_prior: DispersionPrior,
}

impl<'a> FeaturePriors<'a> {
    /// Fits each prior to one feature per gene, because the features of a gene are correlated.
    pub fn fit(genes: &[&GeneFeatures], residual_df: usize, settings: &'a MethodSettings) -> Self {
        let fit_prior = |list_features: fn(&GeneFeatures) -> Vec<&Feature>| {
            let observations =
                genes.iter().enumerate().filter_map(|(index, gene)| select_observation(index, &list_features(gene)));
            DispersionPrior::fit(&observations.collect_vec(), residual_df, &settings.dispersion)
        };
        let (pair_prior, transcript_prior) = rayon::join(
            || fit_prior(|gene| gene.pairs.iter().map(|pair| &pair.feature).collect()),
            || fit_prior(|gene| gene.transcripts.iter().flatten().map(|transcript| &transcript.feature).collect()),
        );
        Self { settings: &settings.pairs, pair_prior, transcript_prior }
    }

    /// Tests the first pair in the main comparison, and every other pair that could have a small p-value.
    pub fn screen_pairs(&self, fit: &GeneFit) -> Option<Vec<Hypothesis>> {
        let test = JointTest::new(0, fit.joint_estimators[0].as_ref()?);
        let mut hypotheses = Vec::new();
        for (rank, contrast) in build_contrasts(fit).into_iter().enumerate() {
            let statistics = &contrast.statistics;
            let sampling_variance = fit.regression.residual_variance().sampling
                * fit.gene.coordinates.compute_sampling_variance(&statistics.loadings);
            let threshold =
                self.settings.screening_statistic * test.df as f64 * statistics.mean_square.max(sampling_variance);
            if rank == 0 || statistics.sums_of_squares[0] >= threshold {
                let pair = PairFeature::new(contrast, fit);
                hypotheses.push(test.test_pair(
                    &pair,
                    &compute_posterior(&self.pair_prior, &pair.feature),
                    self.settings,
                ));
            }
        }
        (!hypotheses.is_empty()).then_some(hypotheses)
    }

    /// Tests the pairs and transcripts of `gene` in each comparison.
    pub fn test_gene(&self, gene: &GeneFeatures, design: &Design) -> Vec<UnweightedGene> {
        let pair_posteriors =
            gene.pairs.iter().map(|pair| compute_posterior(&self.pair_prior, &pair.feature)).collect_vec();
        let transcript_posteriors = gene
            .transcripts
            .iter()
            .map(|transcript| Some(compute_posterior(&self.transcript_prior, &transcript.as_ref()?.feature)))
            .collect_vec();
        let test_comparison = |(comparison, fit): (&Comparison, &Option<ComparisonFit>)| {
            let Some(fit) = fit else { return Untested::TooFewReads.into() };
            let biases = fit.compute_relative_biases(gene.isoforms.len(), self.settings.misassignment_fraction);
            let test_transcript = |isoform: usize| {
                let by_group =
                    fit.group_proportions.iter().map(|proportions| Some(proportions.as_ref()?[isoform])).collect_vec();
                let (mut test, mut difference) = (Err(Untested::Indistinguishable), None);
                if let (Some(transcript), Some(posterior)) =
                    (&gene.transcripts[isoform], &transcript_posteriors[isoform])
                {
                    test = Ok(TestResult::new(fit.test.compute_ln_pvalue(
                        &transcript.feature,
                        posterior,
                        biases[isoform],
                    )));
                    difference = fit.estimate_difference(comparison, &by_group, transcript, posterior, biases[isoform]);
                }
                let proportions = Some(Box::new(Proportions { by_group, difference }));
                ModelledTranscript {
                    index: gene.isoforms[isoform],
                    row: TranscriptUsage { test, stagewise: None, proportions },
                }
            };
            let pairs = izip!(&gene.pairs, &pair_posteriors)
                .map(|(pair, posterior)| fit.test.test_pair(pair, posterior, self.settings));
            UnweightedGene {
                pairs: Ok(pairs.collect()),
                pair_isoforms: gene.pairs.iter().map(|feature| feature.pair.isoforms).collect(),
                transcripts: (0..gene.isoforms.len()).map(test_transcript).collect(),
            }
        };
        izip!(design.comparisons(), &gene.comparisons).map(test_comparison).collect()
    }
}
