//! The `demo` command: simulates a small experiment, analyses it with each method, and scores the results.

use std::fs;
use std::path::{Path, PathBuf};

use isodelta_formats::benchmark::Truth;
use isodelta_formats::output::Staging;
use isodelta_model::Context;
use isodelta_simulate::toy::ToyGenome;

use crate::{
    Analysis, CompareOptions, CountOptions, Error, EvaluateOptions, Evaluation, Method, Result, RunContext,
    SimulateCountsOptions, SimulateReadsOptions, SourceOptions, compare, count, evaluate, ownership, simulate_counts,
    simulate_reads,
};

const GENE_COUNT: usize = 300;
const REPLICATE_COUNT: usize = 4;
const READS_PER_ISOFORM: f64 = 120.0;
const READ_LENGTH: u32 = 60;
/// Holds the synthetic inputs. Its presence marks an output directory as that of an earlier demo.
const INPUT_DIRECTORY: &str = "demo-inputs";

/// The outcome of [`demo`].
#[derive(Debug)]
pub struct Demo {
    /// The results, the default method first.
    pub analysis: Analysis,
    /// The scores of every method.
    pub evaluation: Evaluation,
}

/// A context for one sub-command, whose record then lists only the inputs that it read itself.
fn create_child_context<'a>(run: &RunContext<'a>) -> RunContext<'a> {
    RunContext::new(run.context.clone()).with_command_line(run.command_line.clone())
}

/// Simulates counts and then reads from the files in `input_directory`, and returns the directory of the reads.
fn simulate_experiment(input_directory: &Path, seed: u64, run: &RunContext) -> Result<PathBuf> {
    let [donors, annotation, genome, counts, reads] =
        [ToyGenome::DONORS_FILE, ToyGenome::ANNOTATION_FILE, ToyGenome::GENOME_FILE, "counts", "reads"]
            .map(|name| input_directory.join(name));
    let mut options = SimulateCountsOptions::new(SourceOptions::new(donors, &annotation));
    (options.size.replicates, options.seed) = (Some(REPLICATE_COUNT), seed);
    simulate_counts(
        &options,
        &counts,
        Context { cancellation: run.context.cancellation.clone(), ..Context::default() },
    )?;
    let mut options = SimulateReadsOptions::new(counts, annotation, genome);
    (options.protocol.read_length, options.no_bam, options.seed) = (READ_LENGTH, true, seed);
    simulate_reads(&options, &reads, create_child_context(run))?;
    Ok(reads)
}

/// Runs the commands from `simulate counts` to `evaluate` on a synthetic genome, all within `output_directory`.
///
/// # Errors
/// Fails if the directory cannot be written, or holds something other than an earlier demo.
pub fn demo<'a>(output_directory: &Path, seed: u64, context: impl Into<RunContext<'a>>) -> Result<Demo> {
    run_demo(output_directory, seed, &context.into())
}

fn run_demo(output_directory: &Path, seed: u64, run: &RunContext) -> Result<Demo> {
    let input_directory = output_directory.join(INPUT_DIRECTORY);
    if !input_directory.exists() && output_directory.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Option(format!(
            "{} holds files that the demo might replace. Choose a new directory with -o",
            output_directory.display()
        )));
    }
    let staging = Staging::new(&input_directory, ownership::DEMO_INPUTS)?;
    ToyGenome::new(GENE_COUNT, seed).write_files(&staging, 2 * REPLICATE_COUNT, READS_PER_ISOFORM)?;
    staging.commit_files(&run.inputs)?;
    let annotation = input_directory.join(ToyGenome::ANNOTATION_FILE);
    let reads = simulate_experiment(&input_directory, seed, run)?;
    let staging = Staging::new(output_directory, ownership::DEMO)?;
    for name in ["tx2gene.tsv", Truth::GENES_FILE, Truth::TRANSCRIPTS_FILE] {
        staging.write_file(Path::new(name), |writer| writer.write_all(&fs::read(reads.join(name))?))?;
    }
    staging.commit_files(&run.inputs)?;

    let mut counting = CountOptions::new(reads.join("samples.tsv"));
    (counting.reads.genome, counting.annotation) =
        (Some(input_directory.join(ToyGenome::GENOME_FILE)), Some(annotation.clone()));
    let sheet = count(&counting, output_directory, create_child_context(run))?.sheet;

    let mut options = CompareOptions::new(sheet, annotation);
    (options.more_methods, options.seed) = (vec![Method::Bandits, Method::Empires], seed);
    let analysis = compare(&options, create_child_context(run))?;
    analysis.write(output_directory)?;
    let other_results = analysis.more_methods.iter().map(|method| output_directory.join("methods").join(&method.name));
    let results = [format!("pairs={}", output_directory.display()).into()].into_iter().chain(other_results).collect();
    let evaluation = evaluate(&EvaluateOptions::new(output_directory, results), create_child_context(run))?;
    evaluation.write(&output_directory.join("scores"))?;
    Ok(Demo { analysis, evaluation })
}
