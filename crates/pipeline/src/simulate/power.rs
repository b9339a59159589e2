//! The `simulate power` command.

use isodelta_simulate::counts::Changes;
use isodelta_simulate::power::{PowerAnalysis, PowerGrid};

use super::power_output::Power;
use super::source::SourceOptions;
use super::validation::{DEPTH_RANGE, EFFECT_RANGE, REPLICATE_RANGE, validate_changes};
use crate::options::validation::validate_range;
use crate::{BanditsOptions, DEFAULT_SEED, Error, Method, Result, RunContext};

const MAX_EXPERIMENTS: usize = 100_000;

/// The options of [`power`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PowerOptions {
    /// The donors and the annotation.
    pub source: SourceOptions,
    /// The samples per condition. If empty, 2, 3, 4, 6, 8 and 12, capped at half of the donors' samples.
    pub replicates: Vec<usize>,
    /// The depths, as multiples of the donors'.
    pub depths: Vec<f64>,
    /// The effect sizes, in log2 of the isoform ratio or the expression.
    pub effects: Vec<f64>,
    /// The number of experiments for each combination.
    pub rounds: usize,
    /// The test for transcript usage.
    pub method: Method,
    /// The changes to simulate.
    pub changes: Changes,
    /// The seed of the first round.
    pub seed: u64,
}

impl Default for PowerOptions {
    fn default() -> Self {
        Self::new(SourceOptions::default())
    }
}

impl PowerOptions {
    /// Creates options with the default grid.
    pub fn new(source: SourceOptions) -> Self {
        Self {
            source,
            replicates: Vec::new(),
            depths: vec![0.25, 0.5, 1.0],
            effects: vec![0.5, 1.0, 2.0],
            rounds: 3,
            method: Method::default(),
            changes: Changes::default(),
            seed: DEFAULT_SEED,
        }
    }

    fn validate(&self) -> Result<()> {
        validate_changes(&self.changes)?;
        self.replicates.iter().try_for_each(|&count| validate_range("replicates", count, REPLICATE_RANGE))?;
        self.depths.iter().try_for_each(|&depth| validate_range("depths", depth, DEPTH_RANGE))?;
        self.effects.iter().try_for_each(|&effect| validate_range("effects", effect, EFFECT_RANGE))
    }
}

/// Simulates and analyses experiments at each combination of replicates, depth and effect size.
///
/// # Errors
/// Fails if an option is invalid, a file cannot be read, or the grid needs more samples or reads than the donors have.
pub fn power<'a>(options: &PowerOptions, context: impl Into<RunContext<'a>>) -> Result<Power> {
    run_power(options, &context.into())
}

fn run_power(options: &PowerOptions, run: &RunContext) -> Result<Power> {
    options.validate()?;
    let (donors, models) = &options.source.read_inputs(run)?;
    let PowerOptions { replicates, depths, effects, changes, .. } = options;
    let grid = PowerGrid::new(replicates, depths, effects, donors, changes.scenario);
    let experiment_count = grid.point_count().saturating_mul(options.rounds);
    if !(1..=MAX_EXPERIMENTS).contains(&experiment_count) {
        return Err(Error::Option(format!(
            "the grid has {experiment_count} experiments, but must have from 1 to {MAX_EXPERIMENTS}. \
             Change --rounds, --replicates, --depths or --effects"
        )));
    }
    let method = &*options.method.build_method(&BanditsOptions::default(), options.seed)?;
    let analysis = PowerAnalysis { donors, models, changes, method, round_count: options.rounds, seed: options.seed };
    Ok(Power { rows: analysis.run_grid(&grid, &run.context)?, inputs: run.inputs.clone() })
}
