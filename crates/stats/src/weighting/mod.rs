//! Hypothesis weights estimated from covariates.
//!
//! A hypothesis group has several tests, of which at most one is assumed non-null. `odds` fits each hypothesis's
//! prior odds of being that one, and the odds become the weights of a Cauchy combination with p-value P. With W the
//! group's total weight, the statistic −log(1 − P)/W is exponential with rate W under the null. The weighted p-value
//! is its distribution function in a randomly drawn null group, times the estimated null proportion.
//!
//! The covariates must be independent of the p-values under the null.

mod odds;
mod spline;

use itertools::izip;

use crate::multiple_testing::{
    LN_NEGLIGIBLE_PVALUE, WeightedTest, adjust_benjamini_hochberg, apply_sidak, combine_cauchy,
};
use crate::parallel::{map_indices, map_vec};
use crate::vector::sort_ascending;
use odds::OddsModel;

/// The number of covariates of a hypothesis.
pub const COVARIATE_COUNT: usize = 7;

crate::define_settings! {
    /// Tuning values of [`HypothesisWeights`].
    pub struct WeightingSettings {
        /// The quantiles of each covariate at which its linear spline has knots, ascending.
        knot_quantiles: [f64; 4] = [0.02, 0.2, 0.5, 0.98] => 0.0..=1.0;
        /// The maximum number of groups from which the quantiles are computed.
        knot_group_count: usize = 1500 => 1.0..=1e9;
        /// The prior standard deviation of the change in log odds between adjacent knots.
        slope_sd: f64 = 0.7 => 1e-6..=1e6;
        /// The prior mean of the intercept of the log odds.
        intercept_mean: f64 = -2.5 => -100.0..=100.0;
        /// The prior precision of that intercept.
        intercept_precision: f64 = 0.1 => 1e-12..=1e12;
        /// Non-null p-values are modelled as lying below this, so that undetectable effects attract no weight.
        non_null_max_pvalue: f64 = 0.3 => 1e-9..=1.0;
        /// Their density is proportional to p raised to this exponent.
        non_null_exponent: f64 = -0.7 => -0.99..=0.0;
        /// The proportion of the total weight that follows the base weights, so that no hypothesis has none.
        base_weight_proportion: f64 = 0.1 => 0.0..=0.999;
        /// λ of Storey's estimator of the null proportion.
        storey_lambda: f64 = 0.5 => 0.0..=0.999;
        /// The FDR of the first pass, whose uncalled groups give the null distribution of the weights.
        first_pass_level: f64 = 0.05 => 0.0..=1.0;
        /// If the first pass calls at least this proportion, all groups give that distribution.
        max_called_proportion: f64 = 0.5 => 0.0..=1.0;
        /// The cap on the estimated non-null proportion, which a latent factor would inflate.
        max_non_null_proportion: f64 = 0.3 => 0.0..=0.999;
        /// A second cap on it, as a multiple of the proportion that the first pass calls.
        max_non_null_per_call: f64 = 8.0 => 0.0..=1e9;
        /// The null distribution of the weights is summarised by the means of this many quantile bins.
        weight_bin_count: usize = 12 => 1.0..=1e6;
    }
}

/// One test in a hypothesis group.
#[derive(Clone, Copy, Debug)]
pub struct Hypothesis {
    /// The log p-value.
    pub ln_pvalue: f64,
    /// The weight before the covariates are taken into account.
    pub base_weight: f64,
    /// Predictors of being non-null. The fit is nearly invariant to monotone transformations of them.
    pub covariates: [f32; COVARIATE_COUNT],
}

/// The weighted test of a hypothesis group.
#[derive(Clone, Debug)]
pub struct GroupResult {
    /// The weighted log p-value.
    pub ln_pvalue: f64,
    /// The log p-value of the combination within the group, without the group's own weight.
    pub ln_unweighted_pvalue: f64,
    /// The factor by which weighting divides a small p-value of this group.
    pub weight: f64,
    /// Each hypothesis's proportion of `weight`.
    pub weight_proportions: Vec<f32>,
}

/// The Cauchy combination of a group's tests.
struct CombinedTest {
    total_weight: f64,
    weight_proportions: Vec<f32>,
    ln_pvalue: f64,
    /// The log of −log(1 − P)/W.
    ln_statistic: f64,
    /// The log p-value of the hypothesis with the largest weight.
    ln_main_pvalue: Option<f64>,
}

impl CombinedTest {
    fn new(group: &[Hypothesis], weights: &[f64]) -> Self {
        let tests: Vec<WeightedTest> = izip!(group, weights)
            .map(|(hypothesis, &weight)| WeightedTest { ln_pvalue: hypothesis.ln_pvalue, weight })
            .collect();
        let total_weight: f64 = weights.iter().sum();
        let ln_pvalue = combine_cauchy(&tests);
        let ln_exponential =
            if ln_pvalue < LN_NEGLIGIBLE_PVALUE { ln_pvalue } else { (-(-ln_pvalue.exp()).ln_1p()).ln() };
        Self {
            total_weight,
            weight_proportions: weights.iter().map(|weight| (weight / total_weight) as f32).collect(),
            ln_pvalue,
            ln_statistic: ln_exponential - total_weight.ln(),
            ln_main_pvalue: tests.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|test| test.ln_pvalue),
        }
    }
}

/// The distribution of the statistic in a randomly drawn null group: an equal mixture of exponentials.
#[derive(Clone, Debug)]
struct NullDistribution {
    rates: Vec<f64>,
}

impl NullDistribution {
    fn new(mut total_weights: Vec<f64>, max_bin_count: usize) -> Self {
        sort_ascending(&mut total_weights);
        let (count, bin_count) = (total_weights.len(), max_bin_count.min(total_weights.len()));
        let bins = (0..bin_count).map(|bin| &total_weights[bin * count / bin_count..(bin + 1) * count / bin_count]);
        Self { rates: bins.map(|bin| bin.iter().sum::<f64>() / bin.len() as f64).collect() }
    }

    fn compute_mean_rate(&self) -> f64 {
        self.rates.iter().sum::<f64>() / self.rates.len() as f64
    }

    /// Returns the log distribution function at `ln_statistic`, with small values multiplied by `null_proportion`.
    fn compute_ln_pvalue(&self, ln_statistic: f64, null_proportion: f64) -> f64 {
        if ln_statistic < LN_NEGLIGIBLE_PVALUE {
            return ln_statistic + (null_proportion * self.compute_mean_rate()).ln();
        }
        let statistic = ln_statistic.exp();
        let cdf = self.rates.iter().map(|rate| -(-rate * statistic).exp_m1()).sum::<f64>() / self.rates.len() as f64;
        apply_sidak(cdf.min(1.0).ln(), null_proportion)
    }
}

/// Fitted hypothesis weights.
#[derive(Clone, Debug)]
pub struct HypothesisWeights {
    odds: OddsModel,
    null: NullDistribution,
    null_proportion: f64,
}

/// The result of [`HypothesisWeights::fit`].
#[derive(Clone, Debug)]
pub struct WeightedGroups {
    /// The fitted weights, for testing further groups.
    pub weights: HypothesisWeights,
    /// The test of each group in the fit.
    pub results: Vec<GroupResult>,
}

impl HypothesisWeights {
    /// Fits the weights, and tests each group with leave-one-out weights.
    ///
    /// The weighted p-values are uniform over all null groups together, but not within one group.
    pub fn fit(groups: &[&[Hypothesis]], settings: &WeightingSettings) -> WeightedGroups {
        let (odds, leave_one_out_weights) = OddsModel::fit(groups, settings);
        let tests = map_indices(groups.len(), |group| CombinedTest::new(groups[group], &leave_one_out_weights[group]));
        let weights = Self::from_tests(odds, &tests, settings);
        let results = map_vec(tests, |test| GroupResult {
            ln_pvalue: weights.null.compute_ln_pvalue(test.ln_statistic, weights.null_proportion),
            ln_unweighted_pvalue: test.ln_pvalue,
            weight: test.total_weight / (weights.null_proportion * weights.null.compute_mean_rate()),
            weight_proportions: test.weight_proportions,
        });
        WeightedGroups { weights, results }
    }

    /// Estimates the null distribution from the groups that a first pass does not call, and the null proportion by
    /// a weighted version of Storey's estimator.
    fn from_tests(odds: OddsModel, tests: &[CombinedTest], settings: &WeightingSettings) -> Self {
        let overall =
            NullDistribution::new(tests.iter().map(|test| test.total_weight).collect(), settings.weight_bin_count);
        let padj = adjust_benjamini_hochberg(
            tests.iter().map(|test| Some(overall.compute_ln_pvalue(test.ln_statistic, 1.0).exp())),
        );
        let uncalled_weights: Vec<f64> = izip!(tests, padj)
            .filter(|&(_, padj)| padj > Some(settings.first_pass_level))
            .map(|(test, _)| test.total_weight)
            .collect();
        let called_proportion = 1.0 - uncalled_weights.len() as f64 / tests.len() as f64;
        // If most groups are called, the remainder is not representative of the null groups.
        let null = if called_proportion < settings.max_called_proportion {
            NullDistribution::new(uncalled_weights, settings.weight_bin_count)
        } else {
            overall
        };
        let ln_lambda = settings.storey_lambda.ln();
        let weight_above_lambda: f64 =
            tests.iter().filter(|test| test.ln_main_pvalue > Some(ln_lambda)).map(|test| test.total_weight).sum();
        let null_weight = weight_above_lambda / (1.0 - settings.storey_lambda) / tests.len() as f64;
        let max_non_null = settings.max_non_null_proportion.min(settings.max_non_null_per_call * called_proportion);
        let null_proportion = (null_weight / null.compute_mean_rate()).max(1.0 - max_non_null).min(1.0);
        Self { odds, null, null_proportion }
    }

    /// Returns the weighted log p-value of a group that was not in the fit, without the null-proportion factor.
    /// Omitting hypotheses with large p-values from `group` leaves a small result nearly unchanged.
    pub fn test_group(&self, group: &[Hypothesis]) -> f64 {
        let test = CombinedTest::new(group, &self.odds.predict_weights(group));
        self.null.compute_ln_pvalue(test.ln_statistic, 1.0)
    }

    /// The estimated proportion of the weight that is on null groups.
    pub fn null_proportion(&self) -> f64 {
        self.null_proportion
    }
}
