//! Fitted hypothesis weights control the FDR, and gain power if a covariate is informative.

use isodelta_stats::distributions::compute_ln_chi_square_tail;
use isodelta_stats::multiple_testing::{WeightedTest, adjust_benjamini_hochberg, combine_cauchy};
use isodelta_stats::weighting::{GroupResult, Hypothesis, HypothesisWeights, WeightingSettings};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

struct Simulation {
    groups: Vec<Vec<Hypothesis>>,
    is_non_null: Vec<bool>,
}

impl Simulation {
    /// Simulates groups of three. A hypothesis whose first covariate exceeds 0.8 is non-null with probability `rate`.
    fn new(group_count: usize, rate: f64, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let simulate_group = |_| {
            let mut has_effect = false;
            let simulate_hypothesis = |_| {
                let covariates = std::array::from_fn(|_| rng.random::<f32>());
                let is_non_null = !has_effect && covariates[0] > 0.8 && rng.random::<f64>() < rate;
                has_effect |= is_non_null;
                let z = rng.sample::<f64, _>(StandardNormal) + if is_non_null { 3.0 } else { 0.0 };
                Hypothesis { ln_pvalue: compute_ln_chi_square_tail(z * z, 1), base_weight: 1.0 / 3.0, covariates }
            };
            ((0..3).map(simulate_hypothesis).collect::<Vec<_>>(), has_effect)
        };
        let (groups, is_non_null) = (0..group_count).map(simulate_group).unzip();
        Self { groups, is_non_null }
    }

    /// Returns the numbers of false and of true calls at an FDR of 5%.
    fn count_calls(&self, ln_pvalues: impl Iterator<Item = f64>) -> [f64; 2] {
        let mut counts = [0.0; 2];
        let padj = adjust_benjamini_hochberg(ln_pvalues.map(|ln_pvalue| Some(ln_pvalue.exp())));
        for (padj, &is_non_null) in padj.into_iter().zip(&self.is_non_null) {
            counts[usize::from(is_non_null)] += f64::from(padj <= Some(0.05));
        }
        counts
    }
}

fn test_groups(groups: &[Vec<Hypothesis>]) -> Vec<GroupResult> {
    HypothesisWeights::fit(&groups.iter().map(Vec::as_slice).collect::<Vec<_>>(), &WeightingSettings::default()).results
}

fn combine_unweighted(group: &[Hypothesis]) -> f64 {
    let tests = group.iter().map(|hypothesis| WeightedTest { ln_pvalue: hypothesis.ln_pvalue, weight: 1.0 });
    combine_cauchy(&tests.collect::<Vec<_>>())
}

#[test]
fn weights_increase_power_and_control_fdr() {
    let simulation = Simulation::new(20_000, 0.25, 1);
    let [_, unweighted_calls] = simulation.count_calls(simulation.groups.iter().map(|group| combine_unweighted(group)));
    let [false_calls, true_calls] =
        simulation.count_calls(test_groups(&simulation.groups).iter().map(|result| result.ln_pvalue));
    assert!(true_calls > 1.2 * unweighted_calls, "{true_calls} true calls, {unweighted_calls} without weights");
    assert!(false_calls / (false_calls + true_calls) < 0.06, "{false_calls} false and {true_calls} true calls");
}

#[test]
fn null_groups_have_uniform_pvalues() {
    let results = test_groups(&Simulation::new(20_000, 0.0, 2).groups);
    for level in [0.01, 0.1_f64] {
        let rate = results.iter().filter(|result| result.ln_pvalue < level.ln()).count() as f64 / 20_000.0;
        assert!((rate / level - 1.0).abs() < 0.15, "rejection rate {rate} at level {level}");
    }
}

#[test]
fn small_pvalue_does_not_raise_its_own_weight() {
    let mut groups = Simulation::new(300, 0.0, 3).groups;
    groups[0][0].covariates.fill(1.0);
    let original_weight = test_groups(&groups)[0].weight;
    groups[0][0].ln_pvalue = -12.0;
    assert!(test_groups(&groups)[0].weight < 1.2 * original_weight);
}

#[test]
fn single_group_keeps_its_pvalue() {
    assert!(test_groups(&[]).is_empty());
    for ln_pvalue in [-1e-9, -0.7, -2.0] {
        let results = test_groups(&[vec![Hypothesis { ln_pvalue, base_weight: 0.2, covariates: Default::default() }]]);
        assert!((results[0].ln_pvalue - ln_pvalue).abs() < 1e-6, "{results:?}");
    }
}
