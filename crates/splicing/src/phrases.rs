//! Phrases that name groups and effects, shared by `events.tsv` and the report.

use isodelta_stats::design::{Comparison, Effect};
use itertools::Itertools;

/// The indices of the two groups that an effect compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupPair {
    /// The group with the negative weight.
    pub baseline: usize,
    /// The group with the positive weight.
    pub treatment: usize,
}

impl GroupPair {
    /// Returns `None` unless exactly two groups have a non-zero weight in `effect`, which excludes interactions.
    pub fn from_effect(effect: &Effect) -> Option<Self> {
        let [first, second] = effect.weights.iter().positions(|&weight| weight != 0.0).collect_array()?;
        let (baseline, treatment) = if effect.weights[first] < 0.0 { (first, second) } else { (second, first) };
        Some(Self { baseline, treatment })
    }
}

/// Prefixes a numeric `name` with "group", because a bare number is ambiguous in a sentence.
pub fn format_group_name(name: &str) -> String {
    let is_numeric = name.starts_with(|c: char| c.is_ascii_digit()) && !name.contains(char::is_alphabetic);
    if is_numeric { format!("group {name}") } else { name.to_owned() }
}

/// Formats the phrase that follows a comparative, such as "in treated than in control".
pub fn format_effect_phrase(comparison: &Comparison, effect: &Effect) -> String {
    let format_group = |index: usize| format_group_name(&comparison.groups[index].name);
    match GroupPair::from_effect(effect) {
        Some(pair) => format!("in {} than in {}", format_group(pair.treatment), format_group(pair.baseline)),
        None => format!("under the effect {}", effect.name),
    }
}
