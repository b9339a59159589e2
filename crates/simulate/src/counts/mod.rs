//! Transcript counts with simulated changes, whose dispersion comes from real replicates.
//!
//! A *donor* is a row of the real count table. It supplies a transcript's counts, or a gene's mean.

mod candidates;
mod classes;
mod dirichlet;
mod donor_pool;
mod donors;
mod gene;
mod options;
mod quantification;
mod simulation;
mod skipping;
mod swap;
mod write;

pub use candidates::CandidateGenes;
pub use donors::Donors;
pub use options::{Changes, Sample, Scenario, Size};
pub use quantification::Quantification;
pub use simulation::{Simulation, validate_size};
pub use write::{write_gene_table, write_salmon_samples, write_true_counts};
