//! The `count` command: reads or alignments to equivalence classes, with one directory per sample.

mod command;
mod counter;
mod modes;
mod notes;
mod output_sheet;
mod preprocess;
mod reference;
mod results;
mod sample;
mod sample_directory;
mod sources;
mod strandedness;

pub use command::{CountOptions, SampleJob, count, count_jobs, count_sample};
pub(crate) use modes::MAX_LENGTH_RATIO;
pub use results::{Counted, CountedSample, SampleSummary};
