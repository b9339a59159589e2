//! The outcome of `evaluate`, its output files and its summary.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use isodelta_formats::Inputs;
use isodelta_formats::output::{Destination, FrameReceiver, Staging};
use isodelta_simulate::score::{Calls, DEFAULT_FDR, Score, Validation};

use super::charts::write_charts;
use super::tables::{write_score_tables, write_validation_tables};
use crate::{Result, ownership};

/// The outcome of [`evaluate`](fn@crate::evaluate).
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Ordered by level, and then as the results were given. Empty if there is no truth.
    pub scores: Vec<Score>,
    /// The ranks of the validated genes, if any were given.
    pub validations: Vec<Validation>,
    pub(super) thresholds: Vec<f64>,
    pub(super) inputs: Arc<Inputs>,
}

impl Evaluation {
    /// Writes the tables and the charts.
    ///
    /// # Errors
    /// Fails if `output_directory` cannot be written, or a file that no earlier run wrote would be replaced.
    pub fn write(&self, output_directory: &Path) -> Result<()> {
        self.write_outputs(Some(output_directory), None)
    }

    /// Writes the files if there is an `output_directory`, and sends the tables to any `frames`.
    pub(crate) fn write_outputs(&self, output_directory: Option<&Path>, frames: Option<FrameReceiver>) -> Result<()> {
        let staging = output_directory.map(|directory| Staging::new(directory, ownership::EVALUATION)).transpose()?;
        let destination = Destination { files: staging.as_ref(), frames };
        if !self.scores.is_empty() {
            write_score_tables(destination, &self.scores, &self.thresholds)?;
        }
        if !self.validations.is_empty() {
            write_validation_tables(destination, &self.validations)?;
        }
        let Some(staging) = staging else { return Ok(()) };
        if !self.scores.is_empty() {
            write_charts(&staging, &self.scores, &self.thresholds)?;
        }
        Ok(staging.commit_files(&self.inputs)?)
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(width) = self.scores.iter().map(|score| score.result.chars().count()).max() {
            writeln!(formatter, "Against the truth, at 5% FDR:")?;
            for Score { result, level, cases } in &self.scores {
                writeln!(
                    formatter,
                    "  {:10}   {result:width$}   {}",
                    level.as_label(),
                    Calls::from_cases(cases, DEFAULT_FDR)
                )?;
            }
        }
        if let Some(width) = self.validations.iter().map(|validation| validation.result.chars().count()).max() {
            writeln!(formatter, "Validated genes:")?;
            for validation @ Validation { result, level, ranks, .. } in &self.validations {
                let (median, top_count) = (validation.compute_median_rank(), validation.count_in_top(100));
                write!(formatter, "  {:10}   {result:width$}   ", level.as_label())?;
                writeln!(formatter, "median rank {median}, with {top_count} of {} in the top 100", ranks.len())?;
            }
        }
        Ok(())
    }
}
