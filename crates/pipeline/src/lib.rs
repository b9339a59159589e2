//! The commands of isodelta as functions, each over validated options and an explicit [`RunContext`].
//!
//! The `isodelta` crate re-exports this one, and adds the command line. Python and R use [`call`].

mod analysis;
pub mod call;
mod check;
mod command;
mod compare;
mod context;
mod count;
mod demo;
mod design;
mod error;
mod evaluate;
mod expression;
mod index;
mod load;
mod option_fields;
mod options;
mod ownership;
mod paths;
mod plot;
mod sample_flags;
mod shard;
mod simulate;
mod study;

/// The experiment and result types, and the EM estimate of a sample's reads.
pub mod model {
    pub use isodelta_model::*;
    pub use isodelta_quant::estimate_reads;
}

pub use analysis::{Analysis, MethodResults};
pub use check::{Checked, check};
pub use command::Command;
pub use compare::compare;
pub use context::RunContext;
pub use count::{CountOptions, Counted, CountedSample, SampleJob, SampleSummary, count, count_jobs, count_sample};
pub use demo::{Demo, demo};
pub use error::{Error, Result};
pub use evaluate::{
    Calls, Case, EvaluateOptions, Evaluation, Level, RankedGene, Ranking, ResultInput, Score, Validation, evaluate,
};
pub use expression::{ExpressionMethod, ExpressionOptions, expression};
pub use index::{IndexOptions, index};
pub use isodelta_formats::frame;
pub use isodelta_mapper::{CountingMode, LibraryProfile, ReadKind};
pub use isodelta_model::{CancellationToken, Context, Progress, Silent};
pub use isodelta_stats::design::Design;
pub use options::{
    BanditsOptions, CompareOptions, CountingOptions, DEFAULT_SEED, DesignOptions, Export, InputOptions, Library,
    Method, ReadLength, ReadOptions, SharedReads,
};
pub use plot::{PlotOptions, plot};
pub use shard::{Part, shard};
pub use simulate::{
    BiasOptions, Changes, Power, PowerOptions, PowerRow, Protocol, Scenario, SimulateCountsOptions,
    SimulateReadsOptions, SimulatedCounts, SimulatedReads, Size, SourceOptions, Strandedness, power, simulate_counts,
    simulate_reads,
};
