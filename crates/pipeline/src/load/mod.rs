//! Building an [`Experiment`](isodelta_model::Experiment) from the files that the sheet and the options name.

mod classes;
mod confounding;
mod count_table;
mod genes;
mod kallisto;
mod libraries;
mod loader;
mod quantified;
mod review;
mod sample_paths;

pub(crate) use genes::GeneLoader;
use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::quantifier::ReadTotals;
use isodelta_formats::sheet::{FASTQ_1_ALIASES, RunSheet, Sheet};
use isodelta_quant::{CONSTANT_EFFECTIVE_LENGTH, apply_context_rule};
use isodelta_stats::design::Design;
use itertools::Itertools;
use loader::Loader;
pub(crate) use loader::{ErrorMode, InputKind, LoadedExperiment};

use crate::option_fields::describe_ignored_options;
use crate::{CompareOptions, Method, Result, RunContext, SharedReads};

const COUNTING_OPTIONS: [&str; 8] =
    ["index", "transcripts", "genome", "strandedness", "read_length", "fragment_mean", "fragment_sd", "min_mapped"];
const BANDITS_OPTIONS: [&str; 4] = ["precision_prior", "min_share", "min_transcript_reads", "min_gene_reads"];

/// The annotation of a run.
pub(crate) struct AnnotationInput<'a> {
    /// From `--annotation`, or else from the headers of `--transcripts`.
    pub genes: Option<LazyAnnotation<'a>>,
    is_explicit: bool,
}

impl<'a> AnnotationInput<'a> {
    pub fn new(options: &'a CompareOptions, run: &'a RunContext) -> Self {
        let explicit = run.find_source("annotation", options.annotation.as_ref());
        let source = explicit.or(options.input.counting.reads.transcripts.as_ref().map(Into::into));
        Self { genes: source.map(|source| LazyAnnotation::new(source, &run.inputs)), is_explicit: explicit.is_some() }
    }

    /// The annotation from `--annotation`, which is the only one that reads can be counted against.
    pub fn get_explicit(&self) -> Option<&LazyAnnotation<'a>> {
        self.genes.as_ref().filter(|_| self.is_explicit)
    }
}

pub(crate) fn load_experiment(
    options: &CompareOptions,
    sheet: &Sheet,
    design: Option<&Design>,
    error_mode: ErrorMode,
    run: &RunContext,
) -> Result<LoadedExperiment> {
    let (input, annotation) = (&options.input, AnnotationInput::new(options, run));
    let loader = Loader {
        sources: input.find_sources(run),
        options: input,
        design,
        sample_indices: None,
        sheet,
        samples: sheet.sample_names(),
        annotation: annotation.genes.as_ref(),
        error_mode,
        inputs: &run.inputs,
        progress: run.context.progress,
    };
    let (mut loaded, runs) = match loader.sources.counts {
        Some(counts) => sheet.read_by_matching_names(|sheet| {
            let loader = &Loader { sheet, samples: sheet.sample_names(), ..loader.clone() };
            review::review_experiment(loader, count_table::load_count_table(loader, counts)?)
        })?,
        None => load_samples(&loader, annotation.get_explicit(), run)?,
    };
    if let Some(runs) = runs {
        pool_runs(&mut loaded, &loader.samples, &runs);
    }
    if input.no_length_correction {
        loaded
            .experiment
            .samples
            .iter_mut()
            .flat_map(|sample| &mut sample.lengths)
            .for_each(|lengths| lengths.fill(CONSTANT_EFFECTIVE_LENGTH));
    }
    if input.counting.shared_reads == SharedReads::Context
        && [InputKind::EquivalenceClasses, InputKind::ClassesWithoutLengths].contains(&loaded.kind)
    {
        loaded.experiment = apply_context_rule(loaded.experiment);
        loaded.used_options.push("shared_reads");
    }

    loaded.used_options.extend(annotation.get_explicit().is_none().then_some("transcripts"));
    let ignored = COUNTING_OPTIONS.into_iter().chain(["abundance", "read_bases", "shared_reads"]);
    let ignored = ignored.filter(|option| !loaded.used_options.contains(option)).collect_vec();
    loaded.notes.extend(describe_ignored_options(input, &ignored, "on this input"));
    if !options.list_methods().contains(&Method::Bandits) {
        loaded.notes.extend(describe_ignored_options(&options.bandits, &BANDITS_OPTIONS, "without --method bandits"));
    }
    Ok(loaded)
}

/// Sums the `runs`, which are the samples of `loaded`, into `samples`.
fn pool_runs(loaded: &mut LoadedExperiment, samples: &[&str], runs: &RunSheet) {
    loaded.experiment.pool_runs(samples, &runs.sample_indices);
    let mut totals = runs.sample_indices.iter().copied().zip(loaded.read_totals.drain(..)).into_group_map();
    let sum_totals = |sample| {
        totals.remove(&sample)?.into_iter().collect::<Option<Vec<_>>>()?.into_iter().reduce(ReadTotals::add_totals)
    };
    loaded.read_totals = (0..samples.len()).map(sum_totals).collect();
    loaded.notes.push(runs.format_note());
}

/// Reads each sample's own files, counting them first if they are reads or alignments.
fn load_samples(
    loader: &Loader,
    annotation: Option<&LazyAnnotation>,
    run: &RunContext,
) -> Result<(LoadedExperiment, Option<RunSheet>)> {
    let (sheet, column) = (loader.sheet, loader.options.input_column.as_deref());
    let load_paths =
        |loader: &Loader, paths| review::review_experiment(loader, sample_paths::load_sample_paths(loader, paths)?);
    // Mapping takes minutes, so errors in the annotation are reported before it.
    if sheet.find_column(FASTQ_1_ALIASES).is_some() && !sheet.has_path_column() {
        loader.read_annotation()?;
    }
    let Some(input) = loader.options.counting.count(sheet, column, annotation, run)? else {
        let runs = sheet.split_by_path(column);
        let (sheet, sample_indices) =
            runs.as_ref().map_or((sheet, None), |runs| (&runs.sheet, Some(&runs.sample_indices[..])));
        let loaded = load_paths(
            &Loader { sheet, samples: sheet.sample_names(), sample_indices, ..loader.clone() },
            sheet.resolve_input_paths(column)?,
        )?;
        return Ok((loaded, runs));
    };
    let mut loaded =
        load_paths(loader, input.counted.samples.iter().map(|sample| Ok(sample.directory.clone())).collect())?;
    input.validate_unchanged()?;
    loaded.notes.extend(input.counted.notes);
    loaded.used_options.extend(COUNTING_OPTIONS);
    Ok((loaded, None))
}
