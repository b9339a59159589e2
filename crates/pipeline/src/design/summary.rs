//! The description of a design that is printed for the user to verify.

use isodelta_stats::design::{Comparison, Design, Variable};
use itertools::Itertools;

const MAX_LISTED_ITEMS: usize = 8;

fn format_variable(variable: &Variable) -> String {
    let Variable { name, levels, values } = variable;
    if !variable.is_factor() {
        let (min, max) = variable.compute_range().into_inner();
        return format!("{name}: a number from {min} to {max}; write factor({name}) if these are labels");
    }
    let sample_counts = values.iter().map(|&level| level as usize).counts();
    let listed = levels.iter().enumerate().take(MAX_LISTED_ITEMS);
    let listed = listed.map(|(index, level)| format!("{level} ({})", sample_counts[&index])).join(", ");
    let ellipsis = if levels.len() > MAX_LISTED_ITEMS { ", …" } else { "" };
    format!("{name}: a factor with {} levels: {listed}{ellipsis}", levels.len())
}

fn format_comparison(index: usize, Comparison { name, groups, effects }: &Comparison) -> String {
    let role = if index == 0 { "Testing" } else { "Contrast" };
    let quantifier = if effects.len() > 1 { "any of " } else { "" };
    let effects = effects.iter().take(MAX_LISTED_ITEMS).map(|effect| &effect.name).join(", ");
    format!("{role} {name}: {quantifier}{effects}; the baseline is {}", groups[0].name)
}

pub(crate) fn format_design(design: &Design) -> String {
    let (formula, sample_count, df) = (design.format_formula(), design.sample_count(), design.residual_df());
    let mut lines = vec![format!("Design: {formula} ({sample_count} samples, {df} residual df)")];
    lines.extend(design.variables().map(format_variable));
    if design.comparisons()[0].effects.is_empty() {
        lines.push("With one group, proportions are estimated and nothing is tested".to_owned());
    } else {
        lines.extend(
            design.comparisons().iter().enumerate().map(|(index, comparison)| format_comparison(index, comparison)),
        );
    }
    lines.join("\n  ")
}
