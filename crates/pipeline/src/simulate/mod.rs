//! The `simulate` commands: experiments with ground truth, from the user's own counts.

mod bias;
mod counts;
mod power;
mod power_output;
mod reads;
mod record;
mod sequences;
mod source;
mod validation;

pub use bias::BiasOptions;
pub use counts::{SimulateCountsOptions, SimulatedCounts, simulate_counts};
pub use isodelta_model::Strandedness;
pub use isodelta_simulate::counts::{Changes, Scenario, Size};
pub use isodelta_simulate::power::PowerRow;
pub use isodelta_simulate::reads::Protocol;
pub use power::{PowerOptions, power};
pub use power_output::Power;
pub use reads::{SimulateReadsOptions, SimulatedReads, simulate_reads};
pub use source::SourceOptions;
