//! A completed analysis, and its result directory.

mod isoform_switch_analyzer;
mod multiqc;
mod record;
mod results;
mod sample_reads;
mod summary;
mod write;

pub(crate) use record::{RunRecord, Stopwatch};
pub(crate) use results::FeatureData;
pub use results::{Analysis, MethodResults};
pub(crate) use sample_reads::summarize_sample_reads;
