//! The `evaluate` command: scores any tool's results against the truth of an experiment.

mod charts;
mod evaluation;
mod results;
mod tables;

use std::path::PathBuf;

pub use evaluation::Evaluation;
use isodelta_formats::benchmark::{Truth, read_gene_list};
use isodelta_formats::{Error as FileError, Source, format_list};
pub use isodelta_simulate::score::{Calls, Case, Level, RankedGene, Ranking, Score, Validation};
use isodelta_simulate::score::{DEFAULT_FDR, GeneMatches, NamedTable, match_genes, rank_validated_genes};
use isodelta_stats::parallel::map_slice;
use itertools::Itertools;
pub use results::ResultInput;

use crate::options::validation::{validate_min, validate_range};
use crate::{Error, Result, RunContext};

const DEFAULT_THRESHOLDS: [f64; 3] = [0.01, DEFAULT_FDR, 0.1];

/// The options of [`evaluate`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EvaluateOptions {
    /// The directory with `truth_genes.tsv` and `truth_transcripts.tsv`.
    pub experiment: PathBuf,
    /// The results to score, in the order of the output.
    #[serde(skip)]
    pub results: Vec<ResultInput>,
    /// The only level to score, which is then also the level of a single table.
    pub level: Option<Level>,
    /// The adjusted p-values at which `thresholds.tsv` and the charts count calls.
    pub thresholds: Vec<f64>,
    /// The minimum mean read count of a scored feature.
    pub min_reads: f64,
    /// A list of genes known to change, one per line, which are ranked. With it, `experiment` needs no truth.
    pub validated: Option<PathBuf>,
}

impl Default for EvaluateOptions {
    fn default() -> Self {
        Self::new("", Vec::new())
    }
}

impl EvaluateOptions {
    /// Creates options that score every level of `results`.
    pub fn new(experiment: impl Into<PathBuf>, results: Vec<PathBuf>) -> Self {
        let (experiment, thresholds) = (experiment.into(), DEFAULT_THRESHOLDS.into());
        let results = results.into_iter().map(ResultInput::Path).collect();
        Self { experiment, results, level: None, thresholds, min_reads: 0.0, validated: None }
    }
}

/// Scores each result against the truth, and ranks any validated genes.
///
/// # Errors
/// Fails if an option is invalid, or a table cannot be read or has none of the truth's identifiers.
pub fn evaluate<'a>(options: &EvaluateOptions, context: impl Into<RunContext<'a>>) -> Result<Evaluation> {
    run_evaluate(options, &context.into())
}

fn run_evaluate(options: &EvaluateOptions, run: &RunContext) -> Result<Evaluation> {
    options.thresholds.iter().try_for_each(|&threshold| validate_range("thresholds", threshold, 0.0..=1.0))?;
    validate_min("min-reads", options.min_reads, 0.0)?;
    let (experiment, inputs) = (&options.experiment, run.inputs.clone());
    if experiment.as_os_str().is_empty() {
        return Err(Error::from_missing_option("experiment"));
    }
    let gene_list = run.find_source("validated", options.validated.as_ref());
    let needs_truth = gene_list.is_none() || !experiment.is_dir() || experiment.join(Truth::GENES_FILE).exists();
    let truth = needs_truth.then(|| Truth::read(experiment, &inputs)).transpose()?;
    let tables = results::read_results(&options.results, options.level, truth.as_ref(), &inputs)?;
    run.context.check_cancelled()?;

    let scores = truth.map_or_default(|truth| map_slice(&tables, |table| table.join_truth(&truth, options.min_reads)));
    let validations = gene_list.map_or(Ok(Vec::new()), |gene_list| rank_gene_list(gene_list, &tables, run))?;
    Ok(Evaluation { scores, validations, thresholds: options.thresholds.clone(), inputs })
}

fn rank_gene_list(gene_list: Source, tables: &[NamedTable], run: &RunContext) -> Result<Vec<Validation>> {
    let names = read_gene_list(gene_list, &run.inputs)?;
    let GeneMatches { ids, unknown_names } = match_genes(&names.iter().collect_vec(), tables);
    if ids.is_empty() {
        let message = format!("names no gene that a result has, only {}", format_list(unknown_names));
        let hint = "Write the results' gene_id or gene_name, one per line";
        return Err(FileError::new(gene_list.name(), message, hint).into());
    }
    if !unknown_names.is_empty() {
        run.report_note(&format!(
            "no result has the validated genes {}, which are left out",
            format_list(unknown_names)
        ));
    }
    Ok(rank_validated_genes(&ids, tables))
}
