//! Calibration of p-values against permutations of the design. Every method uses this one stage.
//!
//! 1. **Permute.** Presumed null features are tested again under permuted designs (`permutation`).
//! 2. **Fit.** The permutation p-values estimate how far latent factors shift the bulk of the distribution
//!    (`latent_factors`), and the null distribution F of its tail (`tail`).
//! 3. **Correct.** In each comparison, p becomes 1 − (1 − F(p^κ))^m, with κ the latent-factor exponent and m an
//!    inflation factor (`correction`). The map is monotone, so the ranking of the features is unchanged.
//!
//! The corrected p-values are then adjusted by [`crate::multiple_testing`].

mod correction;
mod latent_factors;
mod permutation;
mod tail;

pub use correction::{Correction, InflationSettings};
pub use latent_factors::LatentFactorSettings;
pub use permutation::PermutationSettings;
pub use tail::TailSettings;

use crate::design::Design;
use crate::parallel::map_indices;
use crate::vector::scale_values;
use latent_factors::LatentFactors;
use permutation::Schedule;
use tail::NullTail;

crate::define_settings! {
    /// The tuning values of [`Calibration`] that all methods share.
    pub struct CalibrationSettings {
        /// A feature with a smaller p-value is presumed non-null.
        non_null_pvalue: f64 = 0.005 => 0.0..=1.0;
        /// The choice of permutations, and of the features to test under them.
        permutation: PermutationSettings = PermutationSettings::default();
        /// The estimate of the effect of latent factors.
        latent_factors: LatentFactorSettings = LatentFactorSettings::default();
        /// The fit of the null tail.
        tail: TailSettings = TailSettings::default();
        /// The inflation factors on corrected p-values.
        inflation: InflationSettings = InflationSettings::default();
    }
}

/// How a method's p-values are protected against latent factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LatentFactorCorrection {
    /// They are not.
    None,
    /// They are raised to an exponent estimated from the bulk of [`PermutationTest::ln_bulk_pvalue`].
    Exponent,
    /// They are inflated if the permutations have too few small p-values.
    Inflation,
}

/// The choices in which the methods' calibrations differ.
#[derive(Clone, Copy, Debug)]
pub struct CalibrationPlan {
    /// The number of permutation tests in a study of [`PermutationSettings::reference_sample_count`] samples.
    pub test_count: usize,
    /// The minimum of F(p)/p. At one, the permutations never lower a p-value.
    pub min_tail_ratio: f64,
    /// The maximum inflation factor for heavy tails; `None` for [`InflationSettings::base_factor`].
    pub max_inflation: Option<f64>,
    /// The protection against latent factors.
    pub latent_factor_correction: LatentFactorCorrection,
}

/// A feature's test under one permutation.
#[derive(Clone, Copy, Debug)]
pub struct PermutationTest {
    /// The log p-value. It needs to be exact only below [`TailSettings::threshold`].
    pub ln_pvalue: f64,
    /// A log p-value of the same feature that is uniform over its whole range in the absence of latent factors.
    pub ln_bulk_pvalue: f64,
}

impl PermutationTest {
    /// A test with no separate bulk p-value.
    pub fn from_ln_pvalue(ln_pvalue: f64) -> Self {
        Self { ln_pvalue, ln_bulk_pvalue: ln_pvalue }
    }
}

/// Tests the feature with this index in the main comparison of each design. `None` is a feature that is not
/// testable under that design.
pub type Retest<'a, E> = dyn Fn(usize, &[&Design]) -> Result<Vec<Option<PermutationTest>>, E> + Sync + 'a;

/// The null distribution of a method's p-values, estimated by permutation.
///
/// ```
/// use std::convert::Infallible;
///
/// use isodelta_stats::calibration::*;
/// use isodelta_stats::design::{Design, Formula, Variable};
///
/// let condition = Variable::new_factor("condition", &["a", "a", "a", "b", "b", "b"]);
/// let design = Design::new(&Formula::parse("~ condition")?, vec![condition], &[], false)?;
/// let plan = CalibrationPlan {
///     test_count: 9000,
///     min_tail_ratio: 1.0,
///     max_inflation: None,
///     latent_factor_correction: LatentFactorCorrection::None,
/// };
/// // Under permutation, this method's p-values are the squares of uniform ones, and so too small.
/// let retest = |feature: usize, designs: &[&Design]| {
///     let ln_pvalue = 2.0 * ((feature as f64 + 0.5) / 1000.0).ln();
///     Ok::<_, Infallible>(vec![Some(PermutationTest::from_ln_pvalue(ln_pvalue)); designs.len()])
/// };
/// let settings = CalibrationSettings::default();
/// let Ok(calibration) = Calibration::fit(&design, &[Some(-1.0); 1000], plan, &settings, &retest);
/// let correction = calibration.build_correction(&[-1.0; 1000], &[]);
/// assert!(correction.correct_ln_pvalue(1e-4_f64.ln()).exp() > 5e-3);
/// # Ok::<(), isodelta_stats::design::DesignError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Calibration {
    settings: CalibrationSettings,
    plan: CalibrationPlan,
    latent_factors: Option<LatentFactors>,
    tail: NullTail,
}

impl Calibration {
    /// Permutes `design`, runs `retest` in parallel, and fits the null distribution. Returns the first error of
    /// `retest`. `ln_pvalues` has each feature's log p-value in the main comparison, or `None` if it is untested.
    pub fn fit<E: Send>(
        design: &Design,
        ln_pvalues: &[Option<f64>],
        plan: CalibrationPlan,
        settings: &CalibrationSettings,
        retest: &Retest<E>,
    ) -> Result<Self, E> {
        let schedule = Schedule::new(design, ln_pvalues, plan.test_count, settings);
        let run_job = |job: usize| {
            let designs: Vec<&Design> = schedule.iter_permutations(job).map(|index| &schedule.designs[index]).collect();
            retest(schedule.features[job], &designs)
        };
        let mut tests = vec![Vec::new(); schedule.designs.len()];
        for (job, results) in map_indices(schedule.features.len(), run_job).into_iter().enumerate() {
            for (permutation, test) in schedule.iter_permutations(job).zip(results?) {
                tests[permutation].extend(test);
            }
        }
        Ok(Self::from_tests(&tests, plan, settings))
    }

    /// `tests` has one list per permutation.
    fn from_tests(tests: &[Vec<PermutationTest>], plan: CalibrationPlan, settings: &CalibrationSettings) -> Self {
        let select = |get_field: fn(&PermutationTest) -> f64| -> Vec<Vec<f64>> {
            tests.iter().map(|permutation| permutation.iter().map(get_field).collect()).collect()
        };
        let mut ln_pvalues = select(|test| test.ln_pvalue);
        let latent_factors = (plan.latent_factor_correction == LatentFactorCorrection::Exponent).then(|| {
            let ln_bulk_pvalues = select(|test| test.ln_bulk_pvalue);
            let latent_factors = LatentFactors::fit(&ln_bulk_pvalues, &settings.latent_factors);
            for (permutation, bulk) in ln_pvalues.iter_mut().zip(&ln_bulk_pvalues) {
                scale_values(permutation, latent_factors.compute_permutation_exponent(bulk));
            }
            latent_factors
        });
        Self { settings: *settings, plan, latent_factors, tail: NullTail::fit(ln_pvalues, &settings.tail) }
    }

    /// Returns the correction for one comparison, from the log p-values of its tested features. `ln_bulk_pvalues`
    /// is read only with [`LatentFactorCorrection::Exponent`].
    pub fn build_correction(&self, ln_pvalues: &[f64], ln_bulk_pvalues: &[f64]) -> Correction {
        let exponent = self.compute_exponent(ln_bulk_pvalues);
        let settings = &self.settings.inflation;
        let max_inflation = self.plan.max_inflation.unwrap_or(settings.base_factor);
        let mut correction =
            Correction::new(self.tail, self.plan.min_tail_ratio, exponent, settings.base_factor..=max_inflation);
        if self.plan.latent_factor_correction == LatentFactorCorrection::Inflation {
            correction.inflate_for_latent_factors(ln_pvalues, settings);
        }
        correction.inflate_for_few_calls(ln_pvalues, settings);
        correction
    }

    /// Returns the latent-factor exponent κ of a comparison, which is one unless the plan asks for it.
    pub fn compute_exponent(&self, ln_bulk_pvalues: &[f64]) -> f64 {
        self.latent_factors.map_or(1.0, |latent_factors| {
            latent_factors.compute_observed_exponent(ln_bulk_pvalues, self.settings.non_null_pvalue)
        })
    }

    /// The standard deviation of the log bulk scale between permutations, in excess of sampling error.
    pub fn latent_factor_sd(&self) -> f64 {
        self.latent_factors.map_or(0.0, |latent_factors| latent_factors.sd)
    }

    /// The heavy, uniform and light components of the null probability of a p-value below the tail threshold.
    pub fn tail_masses(&self) -> [f64; 3] {
        self.tail.masses
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::{Formula, Variable};

    const PLAN: CalibrationPlan = CalibrationPlan {
        test_count: 900,
        min_tail_ratio: 1.0,
        max_inflation: None,
        latent_factor_correction: LatentFactorCorrection::None,
    };

    pub(super) fn build_two_group_design(group_size: usize) -> Design {
        let labels = [vec!["a"; group_size], vec!["b"; group_size]].concat();
        Design::new(&Formula::parse("~ c").unwrap(), vec![Variable::new_factor("c", &labels)], &[], false).unwrap()
    }

    /// Returns the logs of `count` evenly spaced quantiles of the uniform distribution.
    pub(super) fn iter_uniform_logs(count: u32) -> impl Iterator<Item = f64> {
        (0..count).map(move |index| ((f64::from(index) + 0.5) / f64::from(count)).ln())
    }

    #[test]
    fn fit_retests_only_presumed_null_features_and_propagates_errors() {
        let ln_pvalues = [None, Some(-20.0), Some(-1.0)];
        let fail_with_index = |feature: usize, _: &[&Design]| Err(feature);
        let design = build_two_group_design(3);
        let result = Calibration::fit(&design, &ln_pvalues, PLAN, &CalibrationSettings::default(), &fail_with_index);
        assert_eq!(result.unwrap_err(), 2);
    }

    #[test]
    fn correction_is_monotone_and_conservative() {
        let tests = iter_uniform_logs(5000).map(|ln_pvalue| PermutationTest::from_ln_pvalue(1.3 * ln_pvalue));
        let calibration = Calibration::from_tests(&[tests.collect()], PLAN, &CalibrationSettings::default());
        let ln_pvalues: Vec<f64> = iter_uniform_logs(500).map(|ln_pvalue| 20.0 * ln_pvalue).collect();
        let correction = calibration.build_correction(&ln_pvalues, &[]);
        let corrected: Vec<f64> = ln_pvalues.iter().map(|&ln_pvalue| correction.correct_ln_pvalue(ln_pvalue)).collect();
        assert!(corrected.is_sorted());
        assert!(corrected.iter().zip(&ln_pvalues).all(|(corrected, raw)| (*raw..=0.0).contains(corrected)));
    }
}
