//! A tool's result at one level, before and after it is joined with the truth.

use isodelta_formats::benchmark::{ResultTable, Truth};
use isodelta_stats::multiple_testing::adjust_benjamini_hochberg;

use super::case::Case;
use super::level::Level;

/// The table of one result at one level.
#[derive(Clone, Debug)]
pub struct NamedTable {
    /// The name of the result.
    pub result: String,
    /// What the table tests.
    pub level: Level,
    /// The p-values and adjusted p-values.
    pub table: ResultTable,
}

/// One result at one level, joined with the truth.
#[derive(Clone, Debug)]
pub struct Score {
    /// The name of the result.
    pub result: String,
    /// What the result tests.
    pub level: Level,
    /// Every scored feature of the truth, for [`Calls::from_cases`](super::Calls::from_cases) and
    /// [`Ranking::new`](super::Ranking::new).
    pub cases: Vec<Case>,
}

impl NamedTable {
    /// Applies the Benjamini-Hochberg adjustment if `table` has no adjusted p-values.
    pub fn new(result: &str, level: Level, mut table: ResultTable) -> Self {
        if !table.is_adjusted {
            let adjusted = adjust_benjamini_hochberg(table.rows.iter().map(|row| row.pvalue));
            table.rows.iter_mut().zip(adjusted).for_each(|(row, padj)| row.padj = padj);
        }
        Self { result: result.to_owned(), level, table }
    }

    /// Whether any identifier of the table is in `truth`, scored or not.
    pub fn has_id_in(&self, truth: &Truth) -> bool {
        let level = if self.level == Level::Transcript { self.level } else { Level::Gene };
        level.list_scored_ids(truth).into_iter().any(|id| self.table.get(id).is_some())
    }

    /// Joins the table with the features of `truth` that have at least `min_reads` per sample.
    pub fn join_truth(&self, truth: &Truth, min_reads: f64) -> Score {
        let mut cases = self.level.build_cases(truth, &self.table);
        cases.retain(|case| case.reads >= min_reads);
        Score { result: self.result.clone(), level: self.level, cases }
    }
}
