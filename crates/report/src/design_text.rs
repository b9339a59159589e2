//! Describes the design and each comparison in sentences.

use isodelta_splicing::phrases::format_group_name;
use isodelta_stats::design::{Comparison, Design, Variable};
use itertools::Itertools;
use serde::Serialize;

use crate::strata::list_tested_variables;

const MAX_LIST_ITEMS: usize = 12;

#[derive(Debug, Serialize)]
pub(crate) struct ComparisonText {
    title: String,
    design: String,
}

/// Formats `items` as "a, b and c".
fn format_enumeration(mut items: Vec<String>) -> String {
    if items.len() > MAX_LIST_ITEMS {
        let omitted_count = items.split_off(MAX_LIST_ITEMS - 1).len();
        items.push(format!("{omitted_count} more"));
    }
    match &items[..] {
        [] => String::new(),
        [item] => item.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

fn describe_variables(variables: &[&Variable]) -> String {
    let describe_variable = |variable: &&Variable| match variable.levels.len() {
        0 => {
            let (min, max) = variable.compute_range().into_inner();
            format!("{} (a number from {min} to {max})", variable.name)
        }
        level_count => format!("{} ({level_count} levels)", variable.name),
    };
    format_enumeration(variables.iter().map(describe_variable).collect())
}

/// The sentences on the samples and the model.
fn describe_model(design: &Design, comparison: &Comparison, is_contrast: bool) -> String {
    let tested = list_tested_variables(design);
    let samples = if is_contrast || tested.iter().all(|variable| variable.is_factor()) {
        let groups = comparison.groups.iter();
        format_enumeration(
            groups.map(|group| format!("{} (n = {})", format_group_name(&group.name), group.samples.len())).collect(),
        )
    } else {
        describe_variables(&tested)
    };
    let separator = if is_contrast { ", of which this contrast compares" } else { ":" };
    let covariates =
        design.variables().filter(|variable| tested.iter().all(|other| other.name != variable.name)).collect_vec();
    let adjustment = match &covariates[..] {
        [] => ", with no adjustment for pairing or batches".to_owned(),
        _ if is_contrast => String::new(),
        _ => format!(", which adjusts for {}", describe_variables(&covariates)),
    };
    let (sample_count, formula) = (design.sample_count(), design.format_formula());
    format!("{sample_count} samples{separator} {samples}. The model is {formula}{adjustment}.")
}

fn describe_comparison(design: &Design, comparison: &Comparison, is_contrast: bool) -> ComparisonText {
    let (term, tested) = (&comparison.name, list_tested_variables(design));
    let baseline = format_group_name(&comparison.groups[0].name);
    let treatments =
        format_enumeration(comparison.groups[1..].iter().map(|group| format_group_name(&group.name)).collect());
    let is_between_groups = is_contrast || matches!(tested[..], [variable] if variable.is_factor());
    let (title, interpretation) = match comparison.effects.len() {
        0 => (
            format!("Isoforms in {baseline}"),
            "There is one group, so proportions are estimated and nothing is tested.".to_owned(),
        ),
        1 if is_between_groups => (
            format!("Changes from {baseline} to {treatments}"),
            format!(
                "The baseline is {baseline}: every change is {treatments} minus {baseline}, so “up” means higher in \
                {treatments}."
            ),
        ),
        _ if is_between_groups => (
            format!("Changes from {baseline} to {treatments}"),
            format!(
                "The baseline is {baseline}. The test is for any difference among the groups, and each result shows \
                its largest change from {baseline}. To test one pair of groups, run with --contrast."
            ),
        ),
        _ if tested.len() == 1 => (
            format!("The trend with {term}"),
            format!("The baseline is {baseline}. Every change is per unit of {term}, so “up” means rising with it."),
        ),
        _ => (
            format!("The interaction {term}"),
            format!(
                "The baseline is {baseline}. The test is whether {} change each other's effects, and each result \
                shows the largest of these effects: {}.",
                format_enumeration(tested.iter().map(|variable| variable.name.clone()).collect()),
                format_enumeration(comparison.effects.iter().map(|effect| effect.name.clone()).collect()),
            ),
        ),
    };
    ComparisonText { title, design: format!("{} {interpretation}", describe_model(design, comparison, is_contrast)) }
}

pub(crate) fn describe_comparisons(design: &Design) -> Vec<ComparisonText> {
    let comparisons = design.comparisons().iter().enumerate();
    comparisons.map(|(index, comparison)| describe_comparison(design, comparison, index > 0)).collect()
}
