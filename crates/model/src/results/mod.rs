//! What a method returns: one row for each gene and each transcript, in catalog order.

mod estimate;
mod method_columns;
mod test_result;

pub use estimate::{Estimate, compute_proportion_difference};
pub use method_columns::{MethodColumn, MethodValues};
pub use test_result::{FDR_THRESHOLD, Test, TestResult, Untested, get_status_label, is_called, rank_by_pvalue};

use crate::TranscriptId;

/// The pair of isoforms with the largest opposite changes in proportion.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// The isoform with the largest increase.
    pub up: TranscriptId,
    /// The isoform with the largest decrease.
    pub down: TranscriptId,
    /// The mean magnitude of that increase and that decrease.
    pub size: f64,
    /// The index of the effect, among those of the comparison.
    pub effect: usize,
}

/// A gene's test for differential transcript usage.
#[derive(Clone, Debug)]
pub struct GeneUsage {
    /// The test.
    pub test: Test,
    /// The largest isoform switch.
    pub switch: Option<Switch>,
}

impl From<Untested> for GeneUsage {
    fn from(reason: Untested) -> Self {
        Self { test: Err(reason), switch: None }
    }
}

/// A transcript's test for a change in its proportion of the gene's transcript abundance.
#[derive(Clone, Debug)]
pub struct TranscriptUsage {
    /// The test.
    pub test: Test,
    /// The stage-wise adjusted p-value: the minimum FDR at which the gene is called and this transcript confirmed.
    pub stagewise: Option<f64>,
    /// The estimates, if the method modelled this transcript. Boxed because most transcripts are not modelled.
    pub proportions: Option<Box<Proportions>>,
}

impl From<Untested> for TranscriptUsage {
    fn from(reason: Untested) -> Self {
        Self { test: Err(reason), stagewise: None, proportions: None }
    }
}

/// A transcript's proportion of its gene's transcript abundance.
#[derive(Clone, Debug)]
pub struct Proportions {
    /// The proportion in each group of the comparison; `None` for a group without reads.
    pub by_group: Vec<Option<f64>>,
    /// The difference in proportion.
    pub difference: Option<Estimate>,
}

/// Differential transcript usage in one comparison.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// One row for each gene.
    pub genes: Vec<GeneUsage>,
    /// One row for each transcript.
    pub transcripts: Vec<TranscriptUsage>,
    /// The method-specific columns of `genes.tsv`, parallel to `genes`.
    pub gene_columns: Vec<MethodColumn>,
    /// The method-specific columns of `transcripts.tsv`, parallel to `transcripts`.
    pub transcript_columns: Vec<MethodColumn>,
}

/// A gene's test for differential expression.
#[derive(Clone, Debug)]
pub struct GeneExpression {
    /// The test.
    pub test: Test,
    /// The log2 fold change of each estimable effect.
    pub changes: Vec<Estimate>,
}

impl From<Untested> for GeneExpression {
    fn from(reason: Untested) -> Self {
        Self { test: Err(reason), changes: Vec::new() }
    }
}
