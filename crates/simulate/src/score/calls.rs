//! The confusion counts at one significance threshold.

use std::fmt;

use super::case::Case;

/// The nominal false discovery rate of the main scores.
pub const DEFAULT_FDR: f64 = 0.05;

/// The calls at one threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// The number of features that truly change.
    pub positives: usize,
    /// The number of changed features that are called.
    pub true_positives: usize,
    /// The number of unchanged features that are called.
    pub false_positives: usize,
}

impl Calls {
    /// Calls the `cases` with an adjusted p-value of at most `threshold`.
    pub fn from_cases(cases: &[Case], threshold: f64) -> Self {
        let called = cases.iter().filter(|case| case.pvalue.and(case.padj).is_some_and(|padj| padj <= threshold));
        let true_positives = called.clone().filter(|case| case.is_changed).count();
        let positives = cases.iter().filter(|case| case.is_changed).count();
        Self { positives, true_positives, false_positives: called.count() - true_positives }
    }

    /// The number of called features.
    pub fn call_count(self) -> usize {
        self.true_positives + self.false_positives
    }

    /// The false discovery proportion; 0 without calls.
    pub fn compute_fdr(self) -> f64 {
        self.false_positives as f64 / self.call_count().max(1) as f64
    }

    /// The true positive rate, or recall.
    pub fn compute_tpr(self) -> f64 {
        self.true_positives as f64 / self.positives.max(1) as f64
    }

    /// The harmonic mean of precision and recall.
    pub fn compute_f1(self) -> f64 {
        2.0 * self.true_positives as f64 / (self.call_count() + self.positives).max(1) as f64
    }
}

impl std::ops::AddAssign for Calls {
    fn add_assign(&mut self, other: Self) {
        self.positives += other.positives;
        self.true_positives += other.true_positives;
        self.false_positives += other.false_positives;
    }
}

impl fmt::Display for Calls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { positives, true_positives, false_positives }, percent) = (self, 100.0 * self.compute_fdr());
        write!(
            formatter,
            "found {true_positives} of {positives} changes, with {false_positives} false positives ({percent:.1}%)"
        )
    }
}
