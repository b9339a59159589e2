//! Combination of p-values, and adjustment for multiple testing.

use std::f64::consts::PI;

use crate::vector::argsort;

/// Below this log p-value, 1 − p equals 1 to about thirteen digits, and first-order expansions in p are used.
pub(crate) const LN_NEGLIGIBLE_PVALUE: f64 = -30.0;
/// A p-value of 1 has a Cauchy score of negative infinity, which would cancel all other evidence.
const MAX_CAUCHY_PVALUE: f64 = 0.95;

/// Returns Benjamini-Hochberg adjusted p-values. `None` is not counted as a test, and stays `None`.
pub fn adjust_benjamini_hochberg(pvalues: impl IntoIterator<Item = Option<f64>>) -> Vec<Option<f64>> {
    let mut adjusted: Vec<Option<f64>> = pvalues.into_iter().collect();
    apply_step_up(&mut adjusted);
    adjusted
}

fn apply_step_up(pvalues: &mut [Option<f64>]) {
    let ranked = rank_pvalues(pvalues);
    let mut running_min = 1.0_f64;
    for (rank, test) in ranked.iter().enumerate().rev() {
        running_min = running_min.min(test.pvalue * ranked.len() as f64 / (rank + 1) as f64);
        pvalues[test.index] = Some(running_min);
    }
}

struct RankedTest {
    index: usize,
    pvalue: f64,
}

/// Returns the tests that have a p-value, in ascending order.
fn rank_pvalues(pvalues: &[Option<f64>]) -> Vec<RankedTest> {
    let order = argsort(pvalues.iter().map(|pvalue| pvalue.unwrap_or(f64::INFINITY)));
    order.into_iter().filter_map(|index| Some(RankedTest { index, pvalue: pvalues[index]? })).collect()
}

/// An input of [`combine_cauchy`].
#[derive(Clone, Copy, Debug)]
pub struct WeightedTest {
    /// The log p-value.
    pub ln_pvalue: f64,
    /// The weight, on any scale.
    pub weight: f64,
}

/// Returns the log p-value of the Cauchy combination test, whose statistic is the weighted mean of cot(πp).
///
/// Small combined p-values are valid under any dependence between the tests.
pub fn combine_cauchy(tests: &[WeightedTest]) -> f64 {
    if let [test] = tests {
        return test.ln_pvalue;
    }
    let total_weight: f64 = tests.iter().map(|test| test.weight).sum();
    let ln_min = tests.iter().fold(0.0_f64, |min, test| min.min(test.ln_pvalue));
    if ln_min < -40.0 {
        // For such small p-values the test equals the weighted harmonic mean, which does not underflow in log space.
        let sum: f64 = tests.iter().map(|test| test.weight * (ln_min - test.ln_pvalue).exp()).sum();
        return ln_min - (sum / total_weight).ln();
    }
    let compute_score = |ln_pvalue: f64| (PI * ln_pvalue.exp().min(MAX_CAUCHY_PVALUE)).tan().recip();
    let mean = tests.iter().map(|test| test.weight * compute_score(test.ln_pvalue)).sum::<f64>() / total_weight;
    (1.0_f64.atan2(mean) / PI).ln()
}

/// Returns the log of Šidák's correction 1 − (1 − p)^`factor`. It multiplies a small p by any positive `factor`,
/// and never exceeds one.
pub fn apply_sidak(ln_pvalue: f64, factor: f64) -> f64 {
    if ln_pvalue < LN_NEGLIGIBLE_PVALUE {
        ln_pvalue + factor.ln()
    } else {
        (-(factor * (-ln_pvalue.exp()).ln_1p()).exp_m1()).ln()
    }
}

/// Stage-wise testing: hypothesis groups are screened, and the hypotheses of those that pass are confirmed.
///
/// At level α, R of the G groups pass, and each is confirmed at family-wise error rate αR/G. This controls the
/// expected proportion of passing groups with any false rejection at α.
pub struct Stagewise {
    /// The adjusted p-values of the groups, ascending.
    screening_padj: Vec<f64>,
}

impl Stagewise {
    /// Takes the Benjamini-Hochberg adjusted p-values of the groups.
    pub fn new(group_padj: &[Option<f64>]) -> Self {
        Self { screening_padj: rank_pvalues(group_padj).iter().map(|test| test.pvalue).collect() }
    }

    /// Returns the minimum α at which each of a group's `pvalues` passes both stages.
    ///
    /// The hypotheses concern `proportion_count` proportions that sum to one. At least two are non-null in a
    /// non-null group, so Holm's factors are capped at `proportion_count - 2`.
    pub fn adjust_group(&self, group_padj: f64, pvalues: &[Option<f64>], proportion_count: usize) -> Vec<Option<f64>> {
        let ranked = rank_pvalues(pvalues);
        let mut adjusted = vec![None; pvalues.len()];
        let mut holm_padj = 0.0_f64;
        for (rank, test) in ranked.iter().enumerate() {
            let factor = (ranked.len() - rank).min(proportion_count.saturating_sub(2));
            holm_padj = holm_padj.max(test.pvalue * factor as f64);
            adjusted[test.index] = Some(self.find_min_level(holm_padj).max(group_padj));
        }
        adjusted
    }

    /// Returns the minimum α with α·R(α)/G ≥ `pvalue`, by bisection over R.
    fn find_min_level(&self, pvalue: f64) -> f64 {
        let compute_level = |passing_count: usize| pvalue * self.screening_padj.len() as f64 / passing_count as f64;
        let (mut low, mut high) = (0, self.screening_padj.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.screening_padj[middle] < compute_level(middle + 1) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let next_level = self.screening_padj.get(low).copied().unwrap_or(1.0);
        if low == 0 { next_level } else { next_level.min(compute_level(low)) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn benjamini_hochberg_matches_r() {
        let actual = adjust_benjamini_hochberg([Some(0.04), None, Some(0.01), Some(0.03), Some(0.5)]);
        assert_eq!(actual, [Some(0.16 / 3.0), None, Some(0.04), Some(0.16 / 3.0), Some(0.5)]);
    }

    fn combine_pair(first: f64, second: f64) -> f64 {
        combine_cauchy(&[
            WeightedTest { ln_pvalue: first, weight: 1.0 },
            WeightedTest { ln_pvalue: second, weight: 3.0 },
        ])
    }

    #[test]
    fn cauchy_combination_preserves_equal_pvalues() {
        for ln_pvalue in [-0.5, -5.0, -39.0, -41.0, -2000.0] {
            assert!((combine_pair(ln_pvalue, ln_pvalue) - ln_pvalue).abs() < 1e-9, "{ln_pvalue}");
        }
    }

    #[test]
    fn cauchy_combination_divides_small_pvalue_by_its_weight() {
        for ln_pvalue in [-30.0, -900.0] {
            assert!((combine_pair(ln_pvalue, 0.0) - ln_pvalue - 4.0_f64.ln()).abs() < 1e-9, "{ln_pvalue}");
        }
    }

    #[test]
    fn sidak_correction_matches_closed_form() {
        assert!((apply_sidak(0.5_f64.ln(), 2.0).exp() - 0.75).abs() < 1e-12);
        assert!((apply_sidak(-900.0, 2.0) + 900.0 - 2.0_f64.ln()).abs() < 1e-12);
    }

    #[test]
    fn stagewise_padj_matches_procedure_at_each_level() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut draw_pvalue = || rng.random::<f64>().powi(5);
        let screening_padj = adjust_benjamini_hochberg((0..60).map(|_| Some(draw_pvalue())));
        let stagewise = Stagewise::new(&screening_padj);
        for &group_padj in screening_padj.iter().flatten() {
            let mut pvalues: [f64; 5] = std::array::from_fn(|_| draw_pvalue());
            crate::vector::sort_ascending(&mut pvalues);
            let adjusted = stagewise.adjust_group(group_padj, &pvalues.map(Some), 5);
            for level in [0.001, 0.01, 0.05, 0.2] {
                let passing_count = screening_padj.iter().flatten().filter(|&&padj| padj <= level).count();
                let mut is_confirmed = group_padj <= level;
                for (rank, factor) in [3.0, 3.0, 3.0, 2.0, 1.0].into_iter().enumerate() {
                    is_confirmed &= pvalues[rank] * factor <= level * passing_count as f64 / 60.0;
                    assert_eq!(adjusted[rank].unwrap() <= level, is_confirmed);
                }
            }
        }
    }
}
