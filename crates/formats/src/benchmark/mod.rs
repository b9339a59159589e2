//! The files of a benchmark: donor counts, position bias, the truth, and any tool's results.

mod bias;
mod donors;
mod results;
mod truth;

pub use bias::{BiasTemplate, read_bias_templates, write_bias_templates};
pub use donors::detect_sample_names;
pub use results::{ResultLevel, ResultRow, ResultTable, read_gene_list};
pub use truth::{GeneTruth, TranscriptTruth, Truth};
