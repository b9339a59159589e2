//! The choice of permuted designs, and of the features to test under each.
//!
//! The tested columns are shuffled within blocks. A shuffle is useful if it is nearly orthogonal to the real design,
//! because a true effect then cannot appear as an effect of the permuted term.

use itertools::{Itertools, iproduct};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::CalibrationSettings;
use crate::design::Design;
use crate::regression::Regression;
use crate::vector::{argsort, dot, subsample_evenly};

/// Added before a percentage is truncated, so that rounding errors at simple fractions do not break ties.
const TRUNCATION_OFFSET: f64 = 0.317;

crate::define_settings! {
    /// Tuning values of the permutations.
    pub struct PermutationSettings {
        /// The maximum number of permutations. Three samples against three have nine other splits.
        max_count: usize = 9 => 0.0..=1e6;
        /// The number of random shuffles from which they are chosen.
        candidate_count: usize = 200 => 0.0..=1e6;
        /// The minimum percentage of a shuffled contrast's variance that is orthogonal to the real design.
        min_orthogonal_percent: f64 = 40.0 => 0.0..=100.0;
        /// Two permutations are duplicates if the mean squared cosine of their contrasts reaches this.
        duplicate_overlap: f64 = 0.99 => 0.0..=1.0;
        /// The maximum number of features that are retested.
        max_feature_count: usize = 4500 => 0.0..=1e9;
        /// Beyond this many samples, the number of tests is inversely proportional to the sample count: larger
        /// studies have fewer outlier false positives and more expensive tests.
        reference_sample_count: usize = 6 => 1.0..=1e6;
        /// Beyond this many samples, the number of tests stays constant.
        max_sample_count: usize = 48 => 1.0..=1e9;
    }
}

fn reorder_values(values: &[f64], order: &[usize]) -> Vec<f64> {
    order.iter().map(|&source| values[source]).collect()
}

/// Returns distinct permutations of `design`, the most nearly orthogonal first.
fn permute_design(design: &Design, settings: &PermutationSettings) -> Vec<Design> {
    let regression = Regression::new_unweighted(design, |_| true);
    let contrasts =
        regression.build_joint_estimator(&design.comparisons()[0]).map_or(Vec::new(), |joint| joint.weights);
    let mut blocks = vec![Vec::new(); design.block_count];
    design.blocks.iter().enumerate().for_each(|(sample, &block)| blocks[block].push(sample));

    // The seed is fixed so that the permutations depend on the design alone.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let draw_order = |_| -> Vec<usize> {
        let mut shuffled = blocks.clone();
        shuffled.iter_mut().for_each(|block| block.shuffle(&mut rng));
        design.blocks.iter().filter_map(|&block| shuffled[block].pop()).collect()
    };
    let orders = (0..settings.candidate_count).map(draw_order).collect_vec();
    let compute_orthogonal_percent = |order: &Vec<usize>| {
        let squared_norms = contrasts.iter().map(|contrast| {
            let residuals = regression.compute_residuals(&reorder_values(contrast, order));
            dot(&residuals, &residuals)
        });
        (100.0 * squared_norms.sum::<f64>() / contrasts.len() as f64 + TRUNCATION_OFFSET).floor()
    };
    let percents = orders.iter().map(compute_orthogonal_percent).collect_vec();

    let (mut designs, mut accepted_contrasts) = (Vec::new(), Vec::<Vec<Vec<f64>>>::new());
    for candidate in argsort(percents.iter().map(|percent| -percent)) {
        let shuffled = contrasts.iter().map(|contrast| reorder_values(contrast, &orders[candidate])).collect_vec();
        let is_distinct = |accepted: &Vec<Vec<f64>>| {
            let overlap: f64 = iproduct!(accepted, &shuffled).map(|(left, right)| dot(left, right).powi(2)).sum();
            overlap < settings.duplicate_overlap * shuffled.len() as f64
        };
        if percents[candidate] >= settings.min_orthogonal_percent
            && designs.len() < settings.max_count
            && accepted_contrasts.iter().all(is_distinct)
        {
            designs.push(design.permute_tested_term(&orders[candidate]));
            accepted_contrasts.push(shuffled);
        }
    }
    designs
}

/// The permutation tests to run. Job j tests `features[j]` under some of the `designs`.
pub(super) struct Schedule {
    pub designs: Vec<Design>,
    pub features: Vec<usize>,
    permutations_per_feature: usize,
}

impl Schedule {
    pub fn new(design: &Design, ln_pvalues: &[Option<f64>], test_count: usize, settings: &CalibrationSettings) -> Self {
        let PermutationSettings { reference_sample_count, max_sample_count, max_feature_count, .. } =
            settings.permutation;
        let designs = permute_design(design, &settings.permutation);
        // A non-null feature has large residuals under every permutation, and would make the tail too light.
        let ln_threshold = settings.non_null_pvalue.ln();
        let presumed_null = ln_pvalues.iter().positions(|&ln_pvalue| ln_pvalue > Some(ln_threshold)).collect_vec();
        let sample_count = design.sample_count().min(max_sample_count).max(reference_sample_count);
        let test_count = if designs.is_empty() { 0 } else { reference_sample_count * test_count / sample_count };
        // Tests of one feature are correlated, so they are distributed over as many features as possible.
        let features = subsample_evenly(&presumed_null, test_count.min(max_feature_count)).copied().collect_vec();
        let permutations_per_feature = test_count.div_ceil(features.len().max(1)).min(designs.len());
        Self { designs, features, permutations_per_feature }
    }

    /// Returns the indices of the designs of `job`, which are assigned round-robin.
    pub fn iter_permutations(&self, job: usize) -> impl Iterator<Item = usize> {
        let first = job * self.permutations_per_feature;
        (first..first + self.permutations_per_feature).map(|index| index % self.designs.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::tests::build_two_group_design;

    #[test]
    fn three_against_three_yields_all_nine_other_splits() {
        let designs = permute_design(&build_two_group_design(3), &PermutationSettings::default());
        // The group that contains sample 0 identifies a split.
        let splits = designs.iter().flat_map(|design| &design.comparisons()[0].groups).map(|group| &group.samples);
        let splits = splits.filter(|samples| samples[0] == 0).collect_vec();
        assert_eq!(splits.len(), 9);
        assert!(splits.iter().all_unique());
        assert!(!splits.contains(&&vec![0, 1, 2]));
    }

    #[test]
    fn schedule_scales_test_count_with_sample_count() {
        for (group_size, expected) in [(3, 9000), (6, 4500), (50, 1125)] {
            let design = build_two_group_design(group_size);
            let schedule = Schedule::new(&design, &[Some(-1.0); 5000], 9000, &CalibrationSettings::default());
            assert_eq!(schedule.features.len() * schedule.permutations_per_feature, expected);
        }
    }
}
