//! The MCMC sampler of the `bandits` method, which runs sixteen chains per gene in the lanes of a SIMD vector.
//!
//! `model` defines the posterior. `cluster`, `chains`, `condition` and `sample_state` sample it, from the outermost
//! level to the innermost, and `moments` summarises the draws. The code is compiled once per instruction set, so this
//! crate depends on no other crate of the workspace and is rarely rebuilt.

mod chains;
mod cluster;
mod condition;
mod directions;
mod dirichlet;
mod lanes;
mod model;
mod moments;
mod sample_state;
#[cfg(test)]
mod tests;

pub use chains::{GeneSummary, MAX_RHAT, SamplerSettings};
pub use cluster::Cluster;
pub use model::{ClassCount, ConditionData, GeneModel, Link, Mask, NormalPrior, SampleData, iter_bits};
pub use moments::{ConditionPosterior, Marginal};
