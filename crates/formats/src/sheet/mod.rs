//! The sample sheet: one row for each sample, with its condition, its files and any covariates.

mod aliases;
mod read;
mod runs;
mod samples;
mod variable;

pub use aliases::{ALIGNMENT_ALIASES, CONDITION_ALIASES, FASTQ_1_ALIASES};
pub use runs::RunSheet;
pub use samples::{SequencingRun, Sheet};
pub use variable::VariableColumn;
