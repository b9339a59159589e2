//! Under the null, the scores are standard normal for several error distributions.

use std::f64::consts::LN_2;

use isodelta_model::Context;
use isodelta_stats::design::{Design, Formula, Variable};
use isodelta_stats::dispersion::DispersionSettings;
use isodelta_stats::distributions::invert_ln_normal_tail;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal, StudentT};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

use super::Variant;
use super::effect_tester::EffectTester;
use super::split::{Feature, Splitter};

const GROUP_SIZES: [[usize; 2]; 3] = [[3, 3], [4, 8], [20, 25]];

struct NullScenario {
    group_sizes: [usize; 2],
    features_per_unit: usize,
    /// The coefficient of an error term that the features of a unit share.
    shared_loading: f64,
    draw_error: fn(&mut Generator) -> f64,
}

impl NullScenario {
    /// The variance falls with intensity, and is twice as large in the second group.
    fn simulate_units(&self) -> Vec<Vec<Feature>> {
        let (mut rng, [baseline_size, treatment_size]) = (Generator::seed_from_u64(4), self.group_sizes);
        let simulate_unit = |_| {
            let shared_errors = (0..baseline_size + treatment_size).map(|_| (self.draw_error)(&mut rng)).collect_vec();
            let simulate_feature = |_| {
                let intensity = rng.random_range(1.0..5.0);
                let values = shared_errors.iter().enumerate().map(|(sample, shared)| {
                    let error = (self.draw_error)(&mut rng) + self.shared_loading * shared;
                    error / intensity * if sample < baseline_size { 1.0 } else { 1.4 }
                });
                Feature {
                    values: values.collect(),
                    intensities: vec![intensity; shared_errors.len()],
                    sampling_variance: 0.0,
                }
            };
            (0..self.features_per_unit).map(simulate_feature).collect()
        };
        (0..12_000).map(simulate_unit).collect()
    }

    fn assert_calibrated(&self) {
        let sizes = self.group_sizes;
        let condition = Variable::new_factor("c", &[vec!["a"; sizes[0]], vec!["b"; sizes[1]]].concat());
        let design = Design::new(&Formula::parse("~ c").unwrap(), vec![condition], &[], false).unwrap();
        let splitter = Splitter::new(&design, &design.comparisons()[0].effects[0]).unwrap();
        let units = self.simulate_units();
        let units = units.iter().map(Vec::as_slice).collect_vec();
        let tester = EffectTester::fit(
            &design,
            &splitter,
            &units,
            Variant::Empire,
            &DispersionSettings::default(),
            &Context::default(),
        )
        .unwrap();
        let results = units.iter().map(|unit| tester.test_unit(&splitter, unit, 0).unwrap()).collect_vec();

        let scores = results
            .iter()
            .map(|result| invert_ln_normal_tail(result.ln_pvalue - LN_2).copysign(result.change.value))
            .collect_vec();
        for (order, expected, tolerance) in [(1, 0.0, 0.1), (2, 1.0, 0.1), (3, 0.0, 0.25), (4, 3.0, 0.6)] {
            let moment = scores.iter().map(|z| z.powi(order)).sum::<f64>() / scores.len() as f64;
            assert!((moment - expected).abs() < tolerance, "{sizes:?}: moment {order} is {moment}");
        }
        let compute_rate = |count: usize| count as f64 / results.len() as f64;
        let rejection_rate = compute_rate(results.iter().filter(|result| result.ln_pvalue < 0.01_f64.ln()).count());
        assert!((0.003..0.014).contains(&rejection_rate), "{sizes:?}: rejection rate {rejection_rate}");
        let miss_rate =
            compute_rate(results.iter().filter(|result| result.change.low > 0.0 || result.change.high < 0.0).count());
        assert!((0.025..0.07).contains(&miss_rate), "{sizes:?}: {miss_rate} of the intervals exclude zero");
    }
}

#[test]
fn scores_are_normal_with_skewed_errors() {
    for group_sizes in GROUP_SIZES {
        let draw_error = |rng: &mut Generator| rng.sample::<f64, _>(Exp1) - 1.0;
        NullScenario { group_sizes, features_per_unit: 1, shared_loading: 0.0, draw_error }.assert_calibrated();
    }
}

#[test]
fn scores_are_normal_with_heavy_tailed_errors() {
    for group_sizes in GROUP_SIZES {
        let draw_error = |rng: &mut Generator| rng.sample(StudentT::new(4.0).unwrap());
        NullScenario { group_sizes, features_per_unit: 1, shared_loading: 0.0, draw_error }.assert_calibrated();
    }
}

#[test]
fn scores_are_normal_with_correlated_peptides() {
    let draw_error = |rng: &mut Generator| rng.sample(StandardNormal);
    NullScenario { group_sizes: [3, 4], features_per_unit: 6, shared_loading: 0.8, draw_error }.assert_calibrated();
}
