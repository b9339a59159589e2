//! A feature with its true state and its test result.

use isodelta_formats::benchmark::ResultRow;
use itertools::Itertools;

/// A gene or transcript of the truth, and a tool's result for it.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Whether the feature truly changes.
    pub is_changed: bool,
    /// The mean read count per sample.
    pub reads: f64,
    /// The p-value; `None` if the feature was not tested.
    pub pvalue: Option<f64>,
    /// The adjusted p-value.
    pub padj: Option<f64>,
}

impl Case {
    pub(super) fn new(row: Option<&ResultRow>, is_changed: bool, reads: f64) -> Self {
        Self { is_changed, reads, pvalue: row.and_then(|row| row.pvalue), padj: row.and_then(|row| row.padj) }
    }
}

/// The fraction of the tested null features with a p-value below `alpha`; `None` if there are none.
pub fn compute_null_rejection_rate(cases: &[Case], alpha: f64) -> Option<f64> {
    let pvalues = cases.iter().filter(|case| !case.is_changed).filter_map(|case| case.pvalue).collect_vec();
    let rejected_count = pvalues.iter().filter(|&&pvalue| pvalue < alpha).count();
    (!pvalues.is_empty()).then(|| rejected_count as f64 / pvalues.len() as f64)
}

/// Splits `cases` at the tertiles of the nonzero read counts, in ascending order.
pub fn split_into_tertiles(cases: &[Case]) -> [Vec<Case>; 3] {
    let reads =
        cases.iter().map(|case| case.reads).filter(|&reads| reads > 0.0).sorted_by(f64::total_cmp).collect_vec();
    let cutoffs = [1, 2].map(|tertile| reads.get(tertile * reads.len() / 3).copied().unwrap_or(f64::INFINITY));
    let mut strata: [Vec<Case>; 3] = Default::default();
    for case in cases {
        strata[cutoffs.iter().filter(|&&cutoff| case.reads >= cutoff).count()].push(*case);
    }
    strata
}
