//! The `simulate counts` command.

use std::fmt;
use std::path::Path;

use isodelta_formats::benchmark::Truth;
use isodelta_formats::output::Staging;
use isodelta_simulate::counts::{
    CandidateGenes, Changes, Quantification, Simulation, Size, write_salmon_samples, write_true_counts,
};
use serde_json::json;

use super::record::commit_simulation;
use super::source::SourceOptions;
use super::validation::{validate_changes, validate_size};
use crate::{DEFAULT_SEED, Result, RunContext, ownership};

const COMMAND: &str = "simulate counts";

/// The options of [`simulate_counts`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SimulateCountsOptions {
    /// The donors and the annotation.
    pub source: SourceOptions,
    /// The changes to simulate.
    pub changes: Changes,
    /// The size of the experiment.
    pub size: Size,
    /// The seed of all random streams.
    pub seed: u64,
}

impl Default for SimulateCountsOptions {
    fn default() -> Self {
        Self::new(SourceOptions::default())
    }
}

impl SimulateCountsOptions {
    /// Creates options for the `swap` scenario with three replicates per condition.
    pub fn new(source: SourceOptions) -> Self {
        Self { source, changes: Changes::default(), size: Size::default(), seed: DEFAULT_SEED }
    }
}

/// The outcome of [`simulate_counts`].
#[derive(Clone, Debug)]
pub struct SimulatedCounts {
    /// The number of samples.
    pub samples: usize,
    /// The ground truth.
    pub truth: Truth,
}

impl fmt::Display for SimulatedCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (genes, sample_count) = (&self.truth.genes, self.samples);
        let reads: f64 = genes.iter().map(|gene| gene.reads).sum();
        let dtu_count = genes.iter().filter(|gene| gene.dtu).count();
        let de_count = genes.iter().filter(|gene| !gene.dtu && gene.log2fc != 0.0).count();
        writeln!(
            formatter,
            "Simulated {} genes in {sample_count} samples of about {reads:.0} fragments. Changes:",
            genes.len()
        )?;
        writeln!(formatter, "  isoform usage      {dtu_count} genes")?;
        writeln!(formatter, "  expression only    {de_count} genes")
    }
}

/// Simulates changes in real counts, and writes the experiment and its truth to `output_directory`.
///
/// # Errors
/// Fails if an option is invalid, a file cannot be read, the donors are too few, or an unrelated file would be replaced.
pub fn simulate_counts<'a>(
    options: &SimulateCountsOptions,
    output_directory: &Path,
    context: impl Into<RunContext<'a>>,
) -> Result<SimulatedCounts> {
    run_simulate_counts(options, output_directory, &context.into())
}

fn run_simulate_counts(
    options: &SimulateCountsOptions,
    output_directory: &Path,
    run: &RunContext,
) -> Result<SimulatedCounts> {
    let (SimulateCountsOptions { source, changes, size, seed }, cancellation) = (options, &run.context.cancellation);
    validate_changes(changes)?;
    validate_size(size)?;

    let (donors, models) = source.read_inputs(run)?;

    run.context.begin_stage("Simulating counts", 1)?;
    let candidates = CandidateGenes::new(&models, changes.scenario);
    let simulation = Simulation::new(&donors, &candidates, changes, size, *seed, cancellation)?;
    let (staging, truth) = (Staging::new(output_directory, ownership::SIMULATED_COUNTS)?, simulation.build_truth());
    let (samples_result, truth_result) = rayon::join(
        || -> Result<()> { Ok(write_salmon_samples(&staging, &Quantification::new(&simulation, cancellation)?)?) },
        || write_true_counts(&staging, &simulation).and_then(|()| truth.write(&staging)),
    );
    samples_result?;
    truth_result?;
    commit_simulation(staging, COMMAND, run.serialize_options(options), json!(simulation.samples), run)?;
    Ok(SimulatedCounts { samples: simulation.samples.len(), truth })
}
