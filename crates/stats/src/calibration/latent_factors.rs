//! The effect of latent factors, estimated from how the bulk of the p-values varies between permutations.
//!
//! Replicates share factors, such as a batch or RNA degradation, that affect many features. Labels that align with
//! one make all p-values too small, and orthogonal labels make them too large. The *bulk scale* w of a labelling is
//! the mean of −log p implied by its p-values above a threshold; it is 1 without factors. True effects increase w
//! too, so log w is shrunk by s²/(s² + t² + sampling variance), where s is its standard deviation between
//! permutations and t that of other causes. The exponent on the p-values is exp(−c·shrunken log w).

const EM_ITERATIONS: usize = 200;
const MIN_BULK_SCALE: f64 = 0.1;
const MAX_BULK_SCALE: f64 = 10.0;

crate::define_settings! {
    /// Tuning values of the latent-factor exponent.
    pub struct LatentFactorSettings {
        /// P-values above this form the bulk.
        bulk_threshold: f64 = 0.045 => 1e-9..=0.99;
        /// The sampling variance of log w times the feature count, doubled to be conservative with few features.
        sampling_variance: f64 = 4.0 => 1e-9..=1e6;
        /// t: the standard deviation of log w from causes other than latent factors.
        background_sd: f64 = 0.11 => 0.0..=100.0;
        /// t for real labels with w > 1, where the causes include true effects too small to detect.
        observed_background_sd: f64 = 0.16 => 0.0..=100.0;
        /// The increase in log w per unit proportion of presumed non-null features.
        non_null_slope: f64 = 0.75 => 0.0..=100.0;
        /// The lower bound on the shrunken log w.
        min_ln_scale: f64 = -0.5 => -100.0..=0.0;
        /// The upper bound on the shrunken log w, in multiples of s.
        max_ln_scale_sds: f64 = 2.5 => 0.0..=100.0;
        /// c: a factor affects the tail less than the bulk, because it also increases the residuals.
        tail_coefficient: f64 = 0.6 => 0.0..=10.0;
    }
}

/// Returns log w, by EM for the mean of an exponential variable that is truncated at −log `bulk_threshold`.
fn estimate_ln_bulk_scale(ln_pvalues: &[f64], bulk_threshold: f64) -> f64 {
    let limit = -bulk_threshold.ln();
    let (mut count, mut sum) = (0.0, 0.0);
    for ln_pvalue in ln_pvalues.iter().filter(|&&ln_pvalue| ln_pvalue > -limit) {
        count += 1.0;
        sum -= ln_pvalue;
    }
    if count < 2.0 {
        return 0.0;
    }
    let update = |scale: f64, _| (sum / count + limit / (limit / scale).exp_m1()).clamp(MIN_BULK_SCALE, MAX_BULK_SCALE);
    (0..EM_ITERATIONS).fold(1.0, update).ln()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LatentFactors {
    settings: LatentFactorSettings,
    /// s: the standard deviation of log w between permutations, in excess of sampling error.
    pub sd: f64,
}

impl LatentFactors {
    /// Takes one list of log p-values per permutation. They must be uniform in the absence of latent factors.
    pub fn fit(permutations: &[Vec<f64>], settings: &LatentFactorSettings) -> Self {
        let compute_excess = |ln_pvalues: &Vec<f64>| {
            estimate_ln_bulk_scale(ln_pvalues, settings.bulk_threshold).powi(2)
                - settings.sampling_variance / ln_pvalues.len().max(1) as f64
        };
        let variance = permutations.iter().map(compute_excess).sum::<f64>() / permutations.len().max(1) as f64;
        Self { settings: *settings, sd: variance.max(0.0).sqrt() }
    }

    fn compute_exponent(&self, ln_scale: f64, background_sd: f64, feature_count: usize) -> f64 {
        let settings = &self.settings;
        let (variance, sampling_variance) = (self.sd.powi(2), settings.sampling_variance / feature_count.max(1) as f64);
        let shrunken = ln_scale * variance / (variance + background_sd.powi(2) + sampling_variance);
        (-settings.tail_coefficient * shrunken.clamp(settings.min_ln_scale, settings.max_ln_scale_sds * self.sd)).exp()
    }

    /// Returns the exponent that removes the effect of latent factors from one permutation's p-values.
    pub fn compute_permutation_exponent(&self, ln_pvalues: &[f64]) -> f64 {
        let ln_scale = estimate_ln_bulk_scale(ln_pvalues, self.settings.bulk_threshold);
        self.compute_exponent(ln_scale, self.settings.background_sd, ln_pvalues.len())
    }

    /// Returns the exponent for the real labels, allowing for the true effects below `non_null_pvalue`.
    pub fn compute_observed_exponent(&self, ln_pvalues: &[f64], non_null_pvalue: f64) -> f64 {
        let (settings, ln_threshold) = (&self.settings, non_null_pvalue.ln());
        let non_null_count = ln_pvalues.iter().filter(|&&ln_pvalue| ln_pvalue < ln_threshold).count() as f64;
        let ln_scale = estimate_ln_bulk_scale(ln_pvalues, settings.bulk_threshold)
            - settings.non_null_slope * non_null_count / ln_pvalues.len().max(1) as f64;
        let background_sd = if ln_scale < 0.0 { settings.background_sd } else { settings.observed_background_sd };
        self.compute_exponent(ln_scale, background_sd, ln_pvalues.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::tests::iter_uniform_logs;

    fn build_ln_pvalues(scale: f64) -> Vec<f64> {
        iter_uniform_logs(5000).map(|ln_pvalue| scale * ln_pvalue).collect()
    }

    #[test]
    fn bulk_scale_is_unaffected_by_tail() {
        for scale in [0.5, 1.0, 2.5_f64] {
            let ln_pvalues = [build_ln_pvalues(scale), vec![-20.0; 1000]].concat();
            assert!((estimate_ln_bulk_scale(&ln_pvalues, 0.045) - scale.ln()).abs() < 0.01, "{scale}");
        }
    }

    #[test]
    fn exponent_differs_from_one_only_if_permutations_vary() {
        let compute_exponent = |permutation_scales: &[f64], observed_scale: f64| {
            let permutations: Vec<_> = permutation_scales.iter().copied().map(build_ln_pvalues).collect();
            LatentFactors::fit(&permutations, &LatentFactorSettings::default())
                .compute_observed_exponent(&build_ln_pvalues(observed_scale), 0.005)
        };
        assert_eq!(compute_exponent(&[1.0, 1.01, 0.99], 2.0), 1.0);
        assert_eq!(compute_exponent(&[], 2.0), 1.0);
        assert!(compute_exponent(&[0.5, 1.0, 2.0], 2.0) < 0.75);
        assert!(compute_exponent(&[0.5, 1.0, 2.0], 0.6) > 1.25);
    }
}
