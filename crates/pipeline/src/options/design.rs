//! The options that define the linear model and its comparisons.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The model, its baselines and its contrasts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DesignOptions {
    /// The formula, over columns of the sample sheet. Its last term is tested.
    pub formula: String,
    /// The baseline levels, each as `LEVEL` or `COLUMN=LEVEL`. The default is a factor's first level in the sheet.
    pub reference: Vec<String>,
    /// Additional comparisons of two levels, each as `B-vs-A`.
    pub contrast: Vec<String>,
    /// A sheet of additional comparisons.
    pub contrasts: Option<PathBuf>,
}

impl Default for DesignOptions {
    fn default() -> Self {
        Self { formula: "~ condition".to_owned(), reference: Vec::new(), contrast: Vec::new(), contrasts: None }
    }
}
