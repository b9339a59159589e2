//! The tuning values of the methods, in one serialisable struct.
//!
//! ```
//! use isodelta_methods::settings::{MethodSettings, Validate};
//!
//! let mut settings = MethodSettings::default();
//! settings.calibration.tail.threshold = 2.0;
//! assert_eq!(settings.validate().unwrap_err().path, "calibration.tail.threshold");
//! ```

use isodelta_stats::calibration::CalibrationSettings;
use isodelta_stats::define_settings;
use isodelta_stats::dispersion::DispersionSettings;
use isodelta_stats::sample_weights::SampleWeightSettings;
pub use isodelta_stats::settings::{InvalidSetting, Validate};
use isodelta_stats::weighting::WeightingSettings;

define_settings! {
    /// All tuning values. The defaults give the documented methods.
    pub struct MethodSettings {
        /// The permutation calibration of all methods.
        calibration: CalibrationSettings = CalibrationSettings::default();
        /// The dispersion priors of all methods.
        dispersion: DispersionSettings = DispersionSettings::default();
        /// The sample variance factors of `pairs` and the linear test of expression.
        sample_weights: SampleWeightSettings = SampleWeightSettings::default();
        /// The hypothesis weights of `pairs`.
        weighting: WeightingSettings = WeightingSettings::default();
        /// The genes and isoforms of `pairs`, and of the precision prior of `bandits`.
        isoform_filter: IsoformFilterSettings = IsoformFilterSettings::default();
        /// The scores and coordinates of the same.
        score_model: ScoreModelSettings = ScoreModelSettings::default();
        /// The `pairs` method.
        pairs: PairsSettings = PairsSettings::default();
        /// The linear test of expression.
        expression: ExpressionSettings = ExpressionSettings::default();
        /// The `bandits` method.
        bandits: BanditsSettings = BanditsSettings::default();
        /// The EmpiRe methods.
        empire: EmpireSettings = EmpireSettings::default();
    }
}

define_settings! {
    /// The filters on genes and isoforms.
    pub struct IsoformFilterSettings {
        /// A gene needs this many reads in the mean sample, or `sufficient_gene_reads` in total.
        min_mean_gene_reads: f64 = 10.0 => 0.0..=1e12;
        /// The total reads that suffice for a gene.
        sufficient_gene_reads: f64 = 200.0 => 0.0..=1e12;
        /// An isoform's minimum total reads.
        min_total_reads: f64 = 30.0 => 1.0..=1e12;
        /// An isoform's minimum reads in the mean sample.
        min_mean_reads: f64 = 0.5 => 0.0..=1e12;
        /// An isoform with this proportion of the gene's reads needs no specific reads.
        common_proportion: f64 = 0.03 => 0.0..=1.0;
        /// Nor does one with this fraction of the major isoform's reads.
        common_ratio: f64 = 0.3 => 0.0..=1.0;
        /// Any other isoform needs this fraction of the major isoform's reads, and specific reads.
        rare_ratio: f64 = 0.01 => 0.0..=1.0;
        /// Reads are specific to an isoform in classes where its responsibility exceeds this.
        specific_responsibility: f64 = 0.8 => 0.0..=1.0;
        /// The specific reads that a rare isoform needs.
        min_specific_reads: f64 = 200.0 => 0.0..=1e12;
        /// The same, if at least `mostly_specific_fraction` of its reads are specific.
        min_mostly_specific_reads: f64 = 60.0 => 0.0..=1e12;
        /// The fraction of specific reads above which the lower threshold applies.
        mostly_specific_fraction: f64 = 0.7 => 0.0..=1.0;
        /// The prefilter on the quantifier's estimates multiplies the read thresholds by this.
        prefilter_reads_factor: f64 = 0.5 => 0.0..=1.0;
        /// The prefilter multiplies `rare_ratio` by this.
        prefilter_ratio_factor: f64 = 0.4 => 0.0..=1.0;
    }
}

define_settings! {
    /// Tuning values of a gene's pooled proportions, scores and coordinates.
    pub struct ScoreModelSettings {
        /// The convergence tolerance of EM.
        em_tolerance: f64 = 1e-4 => 1e-15..=1.0;
        /// Samples are pooled with weights 1/(1/n + this).
        pooling_dispersion: f64 = 0.01 => 0.0..=1e6;
        /// A sample with fewer reads in a gene is excluded from it.
        min_sample_reads: f64 = 0.99 => 0.0..=1e6;
        /// The minimum fraction of an isoform's length that remains when ambiguous reads are removed.
        min_retained_fraction: f64 = 1e-3 => 1e-12..=1.0;
        /// A dropout needs more expected reads than this.
        dropout_expected_reads: f64 = 8.0 => 0.0..=1e12;
        /// A dropout has less than this fraction of its expected reads.
        dropout_fraction: f64 = 0.05 => 0.0..=1.0;
        /// The proportion at which φ is the variance of the relative change η, for any γ.
        reference_proportion: f64 = 0.3 => 1e-6..=1.0;
        /// The floor on a proportion in the scale factor b.
        min_scale_proportion: f64 = 1e-3 => 1e-12..=1.0;
        /// The variance of a large change, which determines each coordinate's shrinkage factor.
        large_change_variance: f64 = 0.5 => 1e-9..=1e9;
        /// The working dispersion before a prior is fitted.
        initial_dispersion: f64 = 0.05 => 1e-9..=1e3;
        /// The cap on the log depth as a covariate.
        max_ln_depth: f64 = 10.0 => 0.0..=100.0;
        /// The log depth at which that covariate is zero.
        ln_depth_centre: f64 = 6.5 => 0.0..=100.0;
        /// The difference in log depth per unit of that covariate.
        ln_depth_scale: f64 = 2.0 => 1e-6..=100.0;
    }
}

define_settings! {
    /// Tuning values of `pairs`.
    pub struct PairsSettings {
        /// The number of genes from which γ, the gene-level prior and the sample factors are estimated.
        pilot_gene_count: usize = 1200 => 0.0..=1e9;
        /// The number of genes to which the priors of the pairs and transcripts are fitted.
        training_gene_count: usize = 6000 => 0.0..=1e9;
        /// γ before it is estimated.
        initial_gamma: f64 = 0.5 => 0.0..=1.0;
        /// Added to the curvature of the log likelihood of γ, which shrinks the estimate towards ½.
        gamma_penalty: f64 = 2.0 => 1e-9..=1e9;
        /// The Box-Cox transform of relative changes.
        box_cox: BoxCoxSettings = BoxCoxSettings::default();
        /// The covariates of the dispersion priors.
        covariates: CovariateSettings = CovariateSettings::default();
        /// Each tested pair includes one of this many most abundant isoforms.
        major_isoform_count: usize = 3 => 1.0..=64.0;
        /// A pair is tested if a complete switch of its minor isoform would give this squared Z-score.
        min_detectability: f64 = 1e-4 => 1e-300..=1e6;
        /// The exponent of min(π_s, π_t)·θ_s·θ_t in a pair's base weight.
        pair_weight_exponent: f64 = 0.75 => 0.0..=10.0;
        /// The proportion of a gene's base weight that is uniform over its pairs.
        uniform_pair_weight: f64 = 0.1 => 0.0..=1.0;
        /// The standard error of a log ratio beyond which a pair's base weight decays.
        max_useful_error: f64 = 0.5 => 1e-9..=1e9;
        /// The proportion of the transcript weights that is uniform.
        uniform_transcript_weight: f64 = 0.1 => 1e-9..=1.0;
        /// A transcript is tested if the reads identify this fraction of its proportion's biological variance.
        min_identified_fraction: f64 = 0.95 => 1e-9..=1.0;
        /// The floor on a sample's transcripts per read, relative to the pooled value.
        min_relative_abundance: f64 = 0.2 => 1e-9..=1.0;
        /// The misassignment bias of a non-switching isoform, as a fraction of the gene's switch.
        misassignment_fraction: f64 = 0.07 => 0.0..=10.0;
        /// Under permutation, a minor pair with a smaller F statistic is not tested.
        screening_statistic: f64 = 1.5 => 0.0..=1e6;
        /// The number of permutation tests with six samples.
        permutation_test_count: usize = 36_000 => 0.0..=1e9;
        /// The minimum factor by which the permutations can multiply a p-value.
        min_tail_ratio: f64 = 0.7 => 1e-9..=1.0;
        /// The maximum p-value inflation factor for heavy tails.
        max_inflation: f64 = 1.2 => 1.0..=100.0;
    }
}

define_settings! {
    /// Tuning values of the Box-Cox transform. Its offset is a·v/u + b·√v + c, for sampling variance v and
    /// biological variance u.
    pub struct BoxCoxSettings {
        /// a.
        variance_ratio_coefficient: f64 = 2.0 => 0.0..=1e6;
        /// b.
        sampling_sd_coefficient: f64 = 0.5 => 0.0..=1e6;
        /// c.
        min_offset: f64 = 0.02 => 1e-9..=1e6;
        /// The power is this multiple of γ.
        power_per_gamma: f64 = 0.75 => 0.0..=1.0;
        /// The minimum power, which approximates the logarithm.
        min_power: f64 = 0.01 => 1e-6..=1.0;
        /// The cap on the squared coefficient of variation in the bias correction.
        max_bias_variance: f64 = 0.5 => 0.0..=1e6;
    }
}

define_settings! {
    /// Tuning values of the covariates from which `pairs` predicts a feature's dispersion.
    pub struct CovariateSettings {
        /// The prior degrees of freedom that shrink a gene's dispersion ratio towards one.
        ratio_prior_df: f64 = 2.0 => 1e-9..=1e9;
        /// The floor on that ratio.
        min_ratio: f64 = 0.1 => 1e-9..=1.0;
        /// The coefficient of its logarithm in the offset of the prior.
        ratio_offset_coefficient: f64 = 0.5 => 0.0..=1.0;
        /// Added to the residual variance of log expression before its logarithm is taken.
        expression_variance_offset: f64 = 0.02 => 1e-9..=1e6;
        /// The lower bound on the log ratio of sampling to biological variance.
        min_ln_variance_ratio: f64 = -5.0 => -100.0..=0.0;
        /// The upper bound on that log ratio.
        max_ln_variance_ratio: f64 = 3.0 => 0.0..=100.0;
        /// The factor on the square root of the dropout rate.
        dropout_scale: f64 = 2.0 => 0.0..=100.0;
        /// The floor on a transcript's minor read proportion.
        min_proportion: f64 = 1e-4 => 1e-300..=0.5;
    }
}

define_settings! {
    /// Tuning values of the linear test of expression.
    pub struct ExpressionSettings {
        /// The number of genes from which the sample factors are estimated.
        pilot_gene_count: usize = 2000 => 0.0..=1e9;
        /// The number of genes to which the dispersion prior is fitted.
        training_gene_count: usize = 6000 => 0.0..=1e9;
        /// The working dispersion before the prior is fitted.
        initial_dispersion: f64 = 0.05 => 1e-9..=1e3;
        /// The number of permutation tests with six samples.
        permutation_test_count: usize = 36_000 => 0.0..=1e9;
    }
}

define_settings! {
    /// Tuning values of `bandits`.
    pub struct BanditsSettings {
        /// The number of genes to which the precision prior is fitted.
        training_gene_count: usize = 6000 => 0.0..=1e9;
        /// The minimum standard deviation of that prior.
        min_prior_sd: f64 = 0.3 => 1e-3..=100.0;
        /// The target effective sample size.
        target_ess: f64 = 100.0 => 0.0..=1e9;
        /// The target for a gene with a p-value below `candidate_pvalue`.
        candidate_target_ess: f64 = 400.0 => 0.0..=1e9;
        /// The p-value below which the larger target applies.
        candidate_pvalue: f64 = 0.1 => 0.0..=1.0;
        /// The number of permutation tests with six samples. Each needs MCMC, so there are few.
        permutation_test_count: usize = 4500 => 0.0..=1e9;
        /// The maximum p-value inflation factor for heavy tails.
        max_inflation: f64 = 1.3 => 1.0..=100.0;
    }
}

define_settings! {
    /// Tuning values of EmpiRe, EmpiReS and MS-EmpiRe.
    pub struct EmpireSettings {
        /// The number of genes from which EmpiReS estimates its error distributions.
        splicing_training_gene_count: usize = 2400 => 0.0..=1e9;
        /// The number of permutation tests of EmpiReS with six samples.
        splicing_permutation_test_count: usize = 9000 => 0.0..=1e9;
        /// The maximum p-value inflation factor of EmpiReS for heavy tails.
        splicing_max_inflation: f64 = 1.3 => 1.0..=100.0;
        /// The number of permutation tests of abundance with six samples and one feature per unit.
        abundance_permutation_test_count: usize = 18_000 => 0.0..=1e9;
        /// That number is divided by the mean number of features per unit, but by at most this.
        max_test_count_divisor: usize = 3 => 1.0..=1e9;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_valid_and_round_trip_through_json() {
        let settings = MethodSettings::default();
        assert_eq!(settings.validate(), Ok(()));
        assert_eq!(
            serde_json::from_value::<MethodSettings>(serde_json::to_value(settings).unwrap()).unwrap(),
            settings
        );
    }

    #[test]
    fn partial_json_keeps_defaults_and_unknown_fields_are_rejected() {
        let mut expected = MethodSettings::default();
        expected.pairs.max_inflation = 1.5;
        assert_eq!(serde_json::from_str::<MethodSettings>(r#"{"pairs": {"max_inflation": 1.5}}"#).unwrap(), expected);
        assert!(serde_json::from_str::<MethodSettings>(r#"{"pairs": {"unknown": 1}}"#).is_err());
    }

    #[test]
    fn validation_error_names_path_value_and_range() {
        let mut settings = MethodSettings::default();
        settings.pairs.box_cox.power_per_gamma = f64::NAN;
        let message = settings.validate().unwrap_err().to_string();
        assert_eq!(message, "setting `pairs.box_cox.power_per_gamma` is NaN, but must be between 0 and 1");
    }
}
