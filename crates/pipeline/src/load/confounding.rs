//! Testing whether a property of the samples differs between the groups that the design compares.

use isodelta_stats::design::{Comparison, Design};
use isodelta_stats::distributions::compute_ln_f_tail;
use itertools::Itertools;

/// A weaker association is treated as variation between replicates, which the tests allow for.
const MAX_PVALUE: f64 = 0.01;

/// The two groups of a comparison whose means differ most.
pub(super) struct Confounding<'a> {
    pub low_group: &'a str,
    pub high_group: &'a str,
    pub difference: f64,
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A one-way analysis of variance of `values`, after subtracting the level means of the factors that cross the groups.
fn test_comparison<'a>(design: &Design, comparison: &'a Comparison, values: &[Option<f64>]) -> Option<Confounding<'a>> {
    let members = comparison
        .groups
        .iter()
        .enumerate()
        .flat_map(|(index, group)| group.samples.iter().map(move |&sample| (index, sample)));
    let (groups, samples): (Vec<usize>, Vec<usize>) = members.filter(|&(_, sample)| values[sample].is_some()).unzip();
    let mut residuals = samples.iter().filter_map(|&sample| values[sample]).collect_vec();
    for factor in design.variables().filter(|variable| variable.is_factor()) {
        let levels = (0..samples.len()).into_group_map_by(|&row| factor.values[samples[row]] as usize);
        if levels.values().any(|rows| !rows.iter().map(|&row| groups[row]).all_equal()) {
            for rows in levels.values() {
                let mean = compute_mean(&rows.iter().map(|&row| residuals[row]).collect_vec());
                rows.iter().for_each(|&row| residuals[row] -= mean);
            }
        }
    }

    let (overall_mean, mut between, mut within, mut means) = (compute_mean(&residuals), 0.0, 0.0, Vec::new());
    for (group, rows) in &groups.iter().zip(&residuals).chunk_by(|(group, _)| **group) {
        let values = rows.map(|(_, &value)| value).collect_vec();
        let mean = compute_mean(&values);
        between += values.len() as f64 * (mean - overall_mean).powi(2);
        within += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
        means.push((comparison.groups[group].name.as_str(), mean));
    }
    let ((low_group, low), (high_group, high)) =
        means.iter().copied().minmax_by(|(_, a), (_, b)| a.total_cmp(b)).into_option()?;
    let (group_df, residual_df) = ((means.len() - 1) as f64, (samples.len() - means.len()) as f64);
    let statistic = between / group_df / (within / residual_df).max(1e-12);
    (high > low && residual_df > 0.0 && compute_ln_f_tail(statistic, group_df, residual_df) < MAX_PVALUE.ln())
        .then_some(Confounding { low_group, high_group, difference: high - low })
}

/// Finds the largest significant difference in `values`, which has an entry for each sample, in any comparison.
pub(super) fn find_confounding<'a>(design: &'a Design, values: &[Option<f64>]) -> Option<Confounding<'a>> {
    if values.iter().flatten().all_equal() {
        return None;
    }
    let significant = design.comparisons().iter().filter_map(|comparison| test_comparison(design, comparison, values));
    significant.max_by(|a, b| a.difference.total_cmp(&b.difference))
}
