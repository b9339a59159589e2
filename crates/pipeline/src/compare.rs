//! The `compare` command: differential transcript usage and gene expression.

use isodelta_methods::Prepared;

use crate::analysis::{Analysis, FeatureData, MethodResults, RunRecord, Stopwatch, summarize_sample_reads};
use crate::load::LoadedExperiment;
use crate::sample_flags::describe_sample_flags;
use crate::shard::build_methods_with_shards;
use crate::study::{Study, read_study};
use crate::{CompareOptions, Result, RunContext};

/// Tests transcript usage and gene expression, on the current rayon thread pool.
///
/// # Errors
/// Fails if an option is invalid, a file cannot be read, or the design cannot be fitted. One gene never fails a run.
pub fn compare<'a>(options: &CompareOptions, context: impl Into<RunContext<'a>>) -> Result<Analysis> {
    run_compare(options, context.into())
}

fn run_compare(options: &CompareOptions, mut run: RunContext) -> Result<Analysis> {
    let mut stopwatch = Stopwatch::start();
    let Study { design, data } = read_study(options, &run)?;
    let LoadedExperiment { experiment, kind, matching_steps, transcript_models, read_totals, mut notes, .. } = data;
    let methods = build_methods_with_shards(options, &experiment, &design, &run.inputs)?;
    run.release_frames();
    stopwatch.end_stage("read");

    let prepared = Prepared::new(&experiment);
    let flags = describe_sample_flags(&prepared, &design);
    notes.extend(flags.iter().flatten().cloned());
    notes.iter().for_each(|note| run.report_note(note));
    stopwatch.end_stage("prepare");

    let mut results = Vec::new();
    for (method, name) in methods.iter().zip(options.list_methods()) {
        results.push(MethodResults::run_tests(name, &**method, &prepared, &design, &run.context)?);
    }
    stopwatch.end_stage("test");

    let gene_tests: Vec<_> = results[0].usage[0].genes.iter().map(|gene| gene.test).collect();
    let record = RunRecord::new(options, options.method, &design, &run, stopwatch)
        .with_field("input_kind", kind.as_label())
        .with_field("identifier_matching", matching_steps)
        .with_field("notes", notes)
        .with_field("samples", summarize_sample_reads(&experiment, &read_totals, &flags, &gene_tests));
    let (log_expression, mean_reads) = (prepared.gene_table.compute_log_expression(&design), prepared.mean_reads);
    let features = FeatureData { catalog: experiment.catalog, mean_reads, log_expression, is_proteomics: false };
    Ok(Analysis {
        transcript_models,
        samples: experiment.samples,
        exports: options.export.clone(),
        ..Analysis::new(features, design, results, record)
    })
}
