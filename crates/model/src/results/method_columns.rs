//! Result columns that only some methods have.

use crate::Names;

/// The values of a [`MethodColumn`], one for each gene or each transcript of the catalog.
#[derive(Clone, Debug)]
pub enum MethodValues {
    /// Numbers, with NaN for a missing value.
    Numbers(Vec<f64>),
    /// Labels, with the empty string for a missing value.
    Labels(Names),
}

/// A named, method-specific column of a result table.
#[derive(Clone, Debug)]
pub struct MethodColumn {
    /// The column header.
    pub name: String,
    /// The values, in catalog order.
    pub values: MethodValues,
}

impl MethodColumn {
    /// Collects a numeric column.
    pub fn from_numbers(name: impl Into<String>, values: impl IntoIterator<Item = Option<f64>>) -> Self {
        let values = values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        Self { name: name.into(), values: MethodValues::Numbers(values) }
    }

    /// Collects a text column.
    pub fn from_labels<'a>(name: impl Into<String>, values: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let values = values.into_iter().map(Option::unwrap_or_default).collect();
        Self { name: name.into(), values: MethodValues::Labels(values) }
    }

    /// The values of a numeric column; empty for a text column.
    pub fn as_numbers(&self) -> &[f64] {
        match &self.values {
            MethodValues::Numbers(values) => values,
            MethodValues::Labels(_) => &[],
        }
    }
}
