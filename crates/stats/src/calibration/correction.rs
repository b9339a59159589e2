//! The monotone map from a raw to a calibrated p-value in one comparison.
//!
//! With q = p^κ and F = max(F(q), r·q), the result is 1 − (1 − F)^m. The inflation factor m is m₀·F/q, kept between
//! m₀ and a maximum. It covers outlier false positives that accompany a true change, such as an isoform that becomes
//! erratic when its gene is down-regulated. Permutations cannot show those, and heavy tails make them more likely.

use std::ops::RangeInclusive;

use super::tail::NullTail;
use crate::multiple_testing::{adjust_benjamini_hochberg, apply_sidak};

crate::define_settings! {
    /// Tuning values of the p-value inflation factors.
    pub struct InflationSettings {
        /// m₀: the minimum inflation factor.
        base_factor: f64 = 1.1 => 1.0..=100.0;
        /// The latent-factor inflation is the square of this times T over the uniform and light tail mass.
        latent_mass_ratio: f64 = 0.55 => 0.0..=10.0;
        /// The maximum latent-factor inflation.
        max_latent_factor: f64 = 2.5 => 1.0..=100.0;
        /// An adjusted p-value below this disables the latent-factor inflation.
        decisive_padj: f64 = 0.001 => 0.0..=1.0;
        /// The FDR at which calls are counted.
        call_level: f64 = 0.05 => 0.0..=1.0;
        /// The inflation for few calls applies below this many.
        few_call_count: usize = 10 => 0.0..=1e9;
        /// That inflation is the minimum adjusted p-value divided by this, and at least one.
        borderline_padj: f64 = 0.0125 => 1e-12..=1.0;
        /// The maximum inflation for few calls.
        max_few_call_factor: f64 = 2.0 => 1.0..=100.0;
    }
}

/// The calibration of one comparison's p-values.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    tail: NullTail,
    ln_min_tail_ratio: f64,
    exponent: f64,
    min_inflation: f64,
    max_inflation: f64,
    /// Multiplies both bounds.
    few_call_factor: f64,
}

impl Correction {
    pub(super) fn new(tail: NullTail, min_tail_ratio: f64, exponent: f64, inflation: RangeInclusive<f64>) -> Self {
        let (min_inflation, max_inflation) = inflation.into_inner();
        Self {
            tail,
            ln_min_tail_ratio: min_tail_ratio.ln(),
            exponent,
            min_inflation,
            max_inflation,
            few_call_factor: 1.0,
        }
    }

    /// Returns the calibrated log p-value.
    pub fn correct_ln_pvalue(&self, ln_pvalue: f64) -> f64 {
        let ln_pvalue = self.exponent * ln_pvalue;
        let ln_cdf = self.tail.compute_ln_cdf(ln_pvalue).max(ln_pvalue + self.ln_min_tail_ratio).min(0.0);
        let inflation = self.few_call_factor * self.min_inflation * (ln_cdf - ln_pvalue).max(0.0).exp();
        apply_sidak(ln_cdf, inflation.min(self.few_call_factor * self.max_inflation))
    }

    /// Returns the correction for a p-value that is read on its own, and not as one of the comparison's calls.
    #[must_use]
    pub fn without_few_call_inflation(self) -> Self {
        Self { few_call_factor: 1.0, ..self }
    }

    fn compute_padj(&self, ln_pvalues: &[f64]) -> Vec<f64> {
        let corrected = ln_pvalues.iter().map(|&ln_pvalue| Some(self.correct_ln_pvalue(ln_pvalue).exp()));
        adjust_benjamini_hochberg(corrected).into_iter().flatten().collect()
    }

    /// If one latent factor affects most features, most permutations have too few hits and the rare one that aligns
    /// with the factor has thousands. The real labels may align with it, so the inflation grows with that deficit.
    ///
    /// A latent factor produces no very small p-values. If `ln_pvalues` has one, the deficit is attributed to a true
    /// difference between the conditions, and nothing changes.
    pub(super) fn inflate_for_latent_factors(&mut self, ln_pvalues: &[f64], settings: &InflationSettings) {
        if self.compute_padj(ln_pvalues).iter().any(|&padj| padj < settings.decisive_padj) {
            return;
        }
        let [_, uniform_mass, light_mass] = self.tail.masses;
        let deficit = settings.latent_mass_ratio * self.tail.threshold / (uniform_mass + light_mass);
        let inflation = deficit.powi(2).min(settings.max_latent_factor).max(settings.base_factor);
        (self.min_inflation, self.max_inflation) = (inflation, inflation);
    }

    /// Outlier false positives appear as a few borderline calls, and the fitted tail at such p-values depends on few
    /// permutation tests. In that case the inflation grows with the minimum adjusted p-value.
    pub(super) fn inflate_for_few_calls(&mut self, ln_pvalues: &[f64], settings: &InflationSettings) {
        let padj = self.compute_padj(ln_pvalues);
        let call_count = padj.iter().filter(|&&padj| padj <= settings.call_level).count();
        if (1..settings.few_call_count).contains(&call_count) {
            let min_padj = padj.into_iter().fold(1.0, f64::min);
            self.few_call_factor = (min_padj / settings.borderline_padj).clamp(1.0, settings.max_few_call_factor);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::TailSettings;
    use crate::calibration::tests::iter_uniform_logs;

    /// Fits the tail to uniform p-values raised to `exponent`.
    fn fit_tail(exponent: f64) -> NullTail {
        let ln_pvalues = iter_uniform_logs(40_000).map(|ln_pvalue| exponent * ln_pvalue).collect();
        NullTail::fit(vec![ln_pvalues], &TailSettings::default())
    }

    #[test]
    fn few_call_inflation_drops_borderline_call_and_keeps_strong_call() {
        for (pvalue, expected_calls) in [(3e-4_f64, 0), (3e-5, 1)] {
            let ln_pvalues: Vec<f64> = iter_uniform_logs(99).chain([pvalue.ln()]).collect();
            let count_calls = |correction: &Correction| {
                correction.compute_padj(&ln_pvalues).iter().filter(|&&padj| padj <= 0.05).count()
            };
            let mut correction = Correction::new(fit_tail(1.0), 1.0, 1.0, 1.1..=1.1);
            assert_eq!(count_calls(&correction), 1);
            correction.inflate_for_few_calls(&ln_pvalues, &InflationSettings::default());
            assert_eq!(count_calls(&correction), expected_calls);
            assert_eq!(count_calls(&correction.without_few_call_inflation()), 1);
        }
    }

    #[test]
    fn light_tail_lowers_pvalue_to_min_tail_ratio() {
        let correction = Correction::new(fit_tail(0.6), 0.7, 1.0, 1.0..=1.0);
        assert!((correction.correct_ln_pvalue(0.002_f64.ln()).exp() / 0.002 - 0.7).abs() < 1e-9);
    }

    #[test]
    fn latent_factor_inflation_applies_only_without_decisive_call() {
        for (ln_min_pvalue, expected) in [(-5.0, 2.5), (-90.0, 1.1)] {
            let mut correction = Correction::new(fit_tail(0.6), 1.0, 1.0, 1.1..=1.1);
            correction.inflate_for_latent_factors(&[ln_min_pvalue, -1.0], &InflationSettings::default());
            assert_eq!(correction.max_inflation, expected);
        }
    }
}
