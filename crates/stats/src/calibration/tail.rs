//! The null distribution of small p-values, fitted to the permutation tests.
//!
//! Errors are not always normal: a quantifier alternates between two isoforms, or a genotype splits the samples in
//! two. With few replicates such a split sometimes coincides with the conditions, and it coincides with a permutation
//! equally often. Below a threshold T, the distribution function is fitted by EM as the mixture
//! F(p) = a·(p/T)^⅓ + b·(p/T) + c·(p/T)^1.5 of a heavy, a uniform and a light component. Above T it is linear.

use crate::robust::compute_median;
use crate::vector::dot;

const EM_ITERATIONS: usize = 200;
const INITIAL_COUNTS: [f64; 3] = [1.0, 8.0, 1.0];
/// A floor on log(p/T) that keeps the component densities finite.
const MIN_LN_RATIO: f64 = -200.0;

crate::define_settings! {
    /// Tuning values of the null tail.
    pub struct TailSettings {
        /// T: the tail is fitted to p-values below this.
        threshold: f64 = 0.02 => 1e-9..=0.5;
        /// The exponent of the heavy component.
        heavy_exponent: f64 = 1.0 / 3.0 => 0.01..=1.0;
        /// The exponent of the light component.
        light_exponent: f64 = 1.5 => 1.0..=10.0;
        /// The pseudo-count of tail p-values in the uniform component.
        uniform_pseudo_count: f64 = 10.0 => 1e-9..=1e9;
        /// The pseudo-count in the heavy component, for outlier false positives too rare to have been observed.
        heavy_pseudo_count: f64 = 3.0 => 1e-9..=1e9;
        /// The number added to the test count in the denominator of `heavy_pseudo_count`.
        heavy_pseudo_total: f64 = 3000.0 => 1.0..=1e12;
        /// A permutation's hits are its p-values below this fraction of T.
        hit_fraction: f64 = 0.1 => 0.0..=1.0;
        /// A permutation is excluded if its hits exceed the median by this many Poisson standard deviations.
        max_excess_hit_sds: f64 = 3.0 => 0.0..=1e9;
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct NullTail {
    pub threshold: f64,
    exponents: [f64; 3],
    /// a, b and c, whose sum is F(T).
    pub masses: [f64; 3],
}

impl NullTail {
    /// Takes one list of log p-values per permutation. Only those below the threshold need to be exact.
    pub fn fit(permutations: Vec<Vec<f64>>, settings: &TailSettings) -> Self {
        let ln_pvalues = pool_permutations(permutations, settings);
        let (threshold, exponents) = (settings.threshold, [settings.heavy_exponent, 1.0, settings.light_exponent]);
        let ln_threshold = threshold.ln();
        let densities: Vec<[f64; 3]> = ln_pvalues
            .iter()
            .map(|ln_pvalue| ln_pvalue - ln_threshold)
            .filter(|&ln_ratio| ln_ratio < 0.0)
            .map(|ln_ratio| exponents.map(|exponent| exponent * ((exponent - 1.0) * ln_ratio.max(MIN_LN_RATIO)).exp()))
            .collect();
        let counts = (0..EM_ITERATIONS).fold(INITIAL_COUNTS, |counts, _| {
            let mut updated = [0.0, settings.uniform_pseudo_count, 0.0];
            for density in &densities {
                let total = dot(density, &counts);
                (0..3).for_each(|component| updated[component] += density[component] * counts[component] / total);
            }
            updated
        });
        let test_count = ln_pvalues.len() as f64;
        let mut masses = counts.map(|count| count / (test_count + settings.uniform_pseudo_count / threshold));
        masses[0] += settings.heavy_pseudo_count / (test_count + settings.heavy_pseudo_total);
        Self { threshold, exponents, masses }
    }

    /// Returns log F(p).
    pub fn compute_ln_cdf(&self, ln_pvalue: f64) -> f64 {
        let ln_threshold = self.threshold.ln();
        if ln_pvalue < ln_threshold {
            return self.compute_ln_mixture(ln_pvalue - ln_threshold);
        }
        let tail_mass = self.compute_ln_mixture(0.0).exp();
        (tail_mass + (1.0 - tail_mass) * (ln_pvalue.exp() - self.threshold) / (1.0 - self.threshold)).ln()
    }

    fn compute_ln_mixture(&self, ln_ratio: f64) -> f64 {
        // The heavy component's power is factored out, so that the smallest p-values do not underflow.
        let [heavy_exponent, ..] = self.exponents;
        let relative_powers = self.exponents.map(|exponent| ((exponent - heavy_exponent) * ln_ratio).exp());
        heavy_exponent * ln_ratio + dot(&self.masses, &relative_powers).ln()
    }
}

/// Concatenates the permutations, except those with far more hits than the median. Such a permutation aligns with a
/// latent factor, and its hits are not outlier false positives.
fn pool_permutations(permutations: Vec<Vec<f64>>, settings: &TailSettings) -> Vec<f64> {
    let ln_hit_threshold = (settings.hit_fraction * settings.threshold).ln();
    let count_hits =
        |ln_pvalues: &Vec<f64>| ln_pvalues.iter().filter(|&&ln_pvalue| ln_pvalue < ln_hit_threshold).count() as f64;
    let median = compute_median(&mut permutations.iter().map(count_hits).collect::<Vec<_>>()).unwrap_or(0.0);
    let max_hits = median + settings.max_excess_hit_sds * (median + 1.0).sqrt();
    permutations.into_iter().filter(|ln_pvalues| count_hits(ln_pvalues) <= max_hits).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::tests::iter_uniform_logs;

    fn fit_tail(ln_pvalues: impl Iterator<Item = f64>) -> NullTail {
        NullTail::fit(vec![ln_pvalues.collect()], &TailSettings::default())
    }

    #[test]
    fn uniform_pvalues_give_identity_cdf() {
        let tail = fit_tail(iter_uniform_logs(40_000));
        for pvalue in [0.9, 0.05, 0.01, 0.001_f64] {
            assert!((tail.compute_ln_cdf(pvalue.ln()) - pvalue.ln()).abs() < 0.04, "{pvalue}");
        }
    }

    #[test]
    fn fit_recovers_light_tail() {
        let light = iter_uniform_logs(800).map(|ln_pvalue| 0.02_f64.ln() + ln_pvalue / 1.5);
        let tail = fit_tail(light.chain(std::iter::repeat_n(0.0, 39_200)));
        // The true ratio is 0.32, and the uniform pseudo-count biases the fit upwards.
        let ratio = tail.compute_ln_cdf(0.002_f64.ln()).exp() / 0.002;
        assert!((0.32..0.55).contains(&ratio), "{ratio}");
    }

    #[test]
    fn fit_recovers_heavy_tail() {
        let tail = fit_tail(iter_uniform_logs(19_800).chain(iter_uniform_logs(200).map(|ln_pvalue| 3.0 * ln_pvalue)));
        for pvalue in [1e-2, 1e-4, 1e-7_f64] {
            let expected = 0.99 * pvalue + 0.01 * pvalue.cbrt();
            assert!((tail.compute_ln_cdf(pvalue.ln()).exp() / expected - 1.0).abs() < 0.12, "{pvalue}");
        }
    }

    #[test]
    fn pooling_excludes_permutation_with_excess_hits() {
        let uniform: Vec<f64> = iter_uniform_logs(1000).collect();
        let pooled = pool_permutations(vec![uniform.clone(), vec![-9.0; 50], uniform], &TailSettings::default());
        assert_eq!(pooled.len(), 2000);
    }
}
