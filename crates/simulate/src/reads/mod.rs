//! Read simulation: each count becomes one fragment, which is written as FASTQ and as its true alignment.

mod bam;
mod bias;
mod fragment;
mod permutation;
mod protocol;
mod sequencer;
mod start_counts;
mod truth;

pub use protocol::Protocol;
pub use sequencer::{Sequencer, TranscriptSequence};
pub use start_counts::StartCounter;
pub use truth::add_unexpressed_features;
