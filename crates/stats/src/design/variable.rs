//! A column of the sample sheet, coded as a factor or a numeric covariate.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use itertools::Itertools;

/// A factor or a numeric covariate, with one value per sample.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The column name.
    pub name: String,
    /// The levels of a factor, baseline first; empty for a numeric covariate.
    pub levels: Vec<String>,
    /// Each sample's numeric value, or the index of its level.
    pub values: Vec<f64>,
}

impl Variable {
    /// Creates a factor from each sample's label. Levels are sorted, so the sample order does not affect them.
    pub fn new_factor(name: &str, labels: &[impl AsRef<str>]) -> Self {
        Self::from_labels(name, &labels.iter().map(AsRef::as_ref).collect_vec())
    }

    fn from_labels(name: &str, labels: &[&str]) -> Self {
        let mut distinct = BTreeSet::new();
        distinct.extend(labels.iter().copied());
        let levels: Vec<String> = distinct.into_iter().map(str::to_owned).collect();
        let values =
            labels.iter().map(|&label| levels.partition_point(|level| level.as_str() < label) as f64).collect();
        Self { name: name.to_owned(), levels, values }
    }

    /// Creates a numeric covariate.
    pub fn new_numeric(name: &str, values: Vec<f64>) -> Self {
        Self { name: name.to_owned(), levels: Vec::new(), values }
    }

    /// Whether the variable has levels.
    pub fn is_factor(&self) -> bool {
        !self.levels.is_empty()
    }

    /// Returns the index of the level called `name`.
    pub fn find_level(&self, name: &str) -> Option<usize> {
        self.levels.iter().position(|level| level == name)
    }

    /// Makes the level with index `level` the baseline. The other levels keep their order.
    pub fn set_baseline(&mut self, level: usize) {
        self.levels[..=level].rotate_right(1);
        for value in self.values.iter_mut().filter(|value| **value <= level as f64) {
            *value = if *value == level as f64 { 0.0 } else { *value + 1.0 };
        }
    }

    /// Returns the range from the minimum to the maximum value.
    pub fn compute_range(&self) -> RangeInclusive<f64> {
        let (min, max) = self.values.iter().copied().minmax().into_option().unwrap_or_default();
        min..=max
    }

    /// Formats `value` as a level name, or as `name=value` for a numeric covariate.
    pub(super) fn format_value(&self, value: f64) -> String {
        match self.levels.get(value as usize) {
            Some(level) => level.clone(),
            None => format!("{}={value}", self.name),
        }
    }
}
