//! Power analysis: the FDR and recall of a method over a grid of sample sizes, depths and effect sizes.

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::{ResultRow, ResultTable};
use isodelta_methods::{MethodSettings, Prepared, UsageMethod};
use isodelta_model::results::{GeneExpression, Test, Usage};
use isodelta_model::{Catalog, Context, GeneId, TranscriptId};
use isodelta_stats::design::{Design, Formula, Variable};
use isodelta_stats::parallel::map_slice;
use itertools::{Itertools, iproduct};

use crate::Result;
use crate::counts::{CandidateGenes, Changes, Donors, Quantification, Scenario, Simulation, Size, validate_size};
use crate::score::{Calls, DEFAULT_FDR, Level};

const DEFAULT_GENE_COUNT: usize = 2000;
const DEFAULT_REPLICATES: [usize; 6] = [2, 3, 4, 6, 8, 12];

/// The axes of a power analysis, each sorted and distinct.
#[derive(Clone, Debug)]
pub struct PowerGrid {
    replicates: Vec<usize>,
    depths: Vec<f64>,
    effects: Vec<f64>,
}

impl PowerGrid {
    /// An empty `replicates` selects the default sample sizes, capped at what `donors` can supply in `scenario`.
    pub fn new(replicates: &[usize], depths: &[f64], effects: &[f64], donors: &Donors, scenario: Scenario) -> Self {
        let max_replicates = if scenario.uses_real_samples() { (donors.sample_count() / 2).max(2) } else { usize::MAX };
        let defaults = DEFAULT_REPLICATES.map(|count| count.min(max_replicates));
        let replicates = if replicates.is_empty() { &defaults } else { replicates };
        let sort_axis = |values: &[f64]| values.iter().copied().sorted_by(f64::total_cmp).dedup().collect();
        Self {
            replicates: replicates.iter().copied().sorted().dedup().collect(),
            depths: sort_axis(depths),
            effects: sort_axis(effects),
        }
    }

    /// The number of combinations, saturating at `usize::MAX`.
    pub fn point_count(&self) -> usize {
        self.replicates.len().saturating_mul(self.depths.len()).saturating_mul(self.effects.len())
    }
}

/// One point of the grid, and its scores.
#[derive(Clone, Debug, Default)]
pub struct PowerRow {
    /// The samples per condition.
    pub replicates: usize,
    /// The depth, as a multiple of the donors'.
    pub depth: f64,
    /// The effect size, in log2.
    pub effect: f64,
    /// The mean fragment count per gene and sample.
    pub reads_per_gene: f64,
    /// The calls at a nominal FDR of 5%, summed over all rounds, for each of [`Level::ALL`].
    pub calls: [Calls; 3],
}

impl PowerRow {
    /// The element of `calls` for `level`.
    pub fn get_calls(&self, level: Level) -> Calls {
        self.calls[level as usize]
    }

    fn to_size(&self) -> Size {
        Size { replicates: Some(self.replicates), depth: self.depth, effect: Some(self.effect) }
    }
}

/// Converts the tests at `level` to the table that `evaluate` would read.
fn build_result_table(level: Level, catalog: &Catalog, usage: &Usage, expression: &[GeneExpression]) -> ResultTable {
    let gene_ids = (0..catalog.gene_count()).map(|index| catalog.gene(GeneId::new(index)).id);
    let transcript_ids = (0..catalog.transcript_count()).map(|index| catalog.transcript(TranscriptId::new(index)));
    let tests: Vec<(&str, Test)> = match level {
        Level::Gene => gene_ids.zip(usage.genes.iter().map(|row| row.test)).collect(),
        Level::Transcript => transcript_ids.zip(usage.transcripts.iter().map(|row| row.test)).collect(),
        Level::Expression => gene_ids.zip(expression.iter().map(|row| row.test)).collect(),
    };
    let mut table = ResultTable::default();
    for (id, test) in tests.into_iter().filter_map(|(id, test)| Some((id, test.ok()?))) {
        table.ids.insert(id);
        table.rows.push(ResultRow { pvalue: Some(test.pvalue()), padj: Some(test.padj), ..ResultRow::default() });
    }
    table
}

/// The settings that all experiments of a power analysis have in common.
pub struct PowerAnalysis<'a> {
    /// The real counts.
    pub donors: &'a Donors,
    /// The annotation.
    pub models: &'a GeneModels,
    /// The changes to simulate.
    pub changes: &'a Changes,
    /// The method whose power is estimated.
    pub method: &'a dyn UsageMethod,
    /// The number of experiments at each grid point.
    pub round_count: usize,
    /// The seed of the first round. Each further round increments it.
    pub seed: u64,
}

impl PowerAnalysis<'_> {
    /// Runs the method on `simulation`, and returns the calls at each of [`Level::ALL`].
    fn score_experiment(&self, simulation: &Simulation, context: &Context) -> Result<[Calls; 3]> {
        let samples = simulation.samples.iter().sorted_by_key(|sample| &sample.name);
        let condition = Variable::new_factor("condition", &samples.map(|sample| sample.condition).collect_vec());
        let design = Design::new(&Formula::parse("~ condition")?, vec![condition], &[], false)?;
        let experiment = Quantification::new(simulation, &context.cancellation)?.build_experiment();
        let (prepared, settings) = (Prepared::new(&experiment), MethodSettings::default());
        let (usage, expression) = rayon::join(
            || self.method.test_usage(&prepared, &design, &settings, context),
            || self.method.test_expression(&prepared, &design, &settings, context),
        );
        let (usage, expression, truth) = (usage?.comparisons, expression?.comparisons, simulation.build_truth());
        Ok(Level::ALL.map(|level| {
            let table = build_result_table(level, &experiment.catalog, &usage[0], &expression[0]);
            Calls::from_cases(&level.build_cases(&truth, &table), DEFAULT_FDR)
        }))
    }

    /// Simulates and scores every point of `grid`. Rows are ordered by replicates, then depth, then effect.
    pub fn run_grid(&self, grid: &PowerGrid, context: &Context) -> Result<Vec<PowerRow>> {
        let points = iproduct!(&grid.replicates, &grid.depths, &grid.effects)
            .map(|(&replicates, &depth, &effect)| PowerRow { replicates, depth, effect, ..PowerRow::default() })
            .collect_vec();
        points.iter().try_for_each(|point| validate_size(self.donors, self.changes.scenario, &point.to_size()))?;

        context.begin_stage("Simulating experiments", points.len() * self.round_count)?;
        let changes = Changes { genes: self.changes.genes.or(Some(DEFAULT_GENE_COUNT)), ..self.changes.clone() };
        let candidates = CandidateGenes::new(self.models, changes.scenario);
        let silent_context = Context { cancellation: context.cancellation.clone(), ..Context::default() };
        let score_point = |point: &PowerRow| {
            let (mut row, size) = (point.clone(), point.to_size());
            for round in 0..self.round_count {
                let seed = self.seed.wrapping_add(round as u64);
                let simulation =
                    Simulation::new(self.donors, &candidates, &changes, &size, seed, &context.cancellation)?;
                for (total, calls) in row.calls.iter_mut().zip(self.score_experiment(&simulation, &silent_context)?) {
                    *total += calls;
                }
                row.reads_per_gene += simulation.compute_reads_per_gene() / self.round_count as f64;
                context.advance_steps(1)?;
            }
            Ok(row)
        };
        // Batches bound the memory: with work stealing, a blocked thread would otherwise start further experiments.
        points.chunks(rayon::current_num_threads()).flat_map(|batch| map_slice(batch, score_point)).collect()
    }
}
