//! The state and the result that all kinds of input have in common.

use std::path::Path;

use isodelta_formats::annotation::{Annotation, EmbeddedGenes, JoinedAnnotation, LazyAnnotation, MatchingStep};
use isodelta_formats::quantifier::ReadTotals;
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Error, ErrorList, Inputs, Result};
use isodelta_model::{Experiment, NameIndex, Progress, TranscriptModels};
use isodelta_stats::design::Design;

use crate::InputOptions;
use crate::options::InputSources;

/// What the counts of an experiment were read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputKind {
    EquivalenceClasses,
    ClassesWithoutLengths,
    QuantifierEstimates,
    CountTable,
}

impl InputKind {
    /// The value of `input_kind` in `run.json`.
    pub fn as_label(self) -> &'static str {
        match self {
            Self::EquivalenceClasses => "equivalence classes",
            Self::ClassesWithoutLengths => "class counts",
            Self::QuantifierEstimates => "quantifier estimates",
            Self::CountTable => "count table",
        }
    }
}

/// An experiment, with the record of how it was read.
pub(crate) struct LoadedExperiment {
    pub experiment: Experiment,
    pub kind: InputKind,
    pub matching_steps: Vec<MatchingStep>,
    /// Present if the annotation has exons.
    pub transcript_models: Option<TranscriptModels>,
    /// For each sample whose quantifier reports them.
    pub read_totals: Vec<Option<ReadTotals>>,
    pub notes: Vec<String>,
    /// The fields of [`InputOptions`] that applied, among those that apply only to some inputs.
    pub used_options: Vec<&'static str>,
}

/// Whether reading continues after an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorMode {
    /// Stops before the next slow stage.
    FailFast,
    /// Reads every file, to report all errors.
    CollectAll,
}

/// A value that belongs to the sample at an index of the sheet.
pub(super) struct ForSample<T> {
    pub sample: usize,
    pub value: T,
}

#[derive(Clone)]
pub(super) struct Loader<'a> {
    pub sources: InputSources<'a>,
    pub options: &'a InputOptions,
    /// `None` if it has errors.
    pub design: Option<&'a Design>,
    /// If the samples of `sheet` are runs, the index of each one's sample in the design.
    pub sample_indices: Option<&'a [usize]>,
    pub sheet: &'a Sheet,
    pub samples: Vec<&'a str>,
    pub annotation: Option<&'a LazyAnnotation<'a>>,
    pub error_mode: ErrorMode,
    pub inputs: &'a Inputs,
    pub progress: &'a dyn Progress,
}

impl Loader<'_> {
    pub fn read_annotation(&self) -> Result<Option<&Annotation>> {
        self.annotation.map(LazyAnnotation::get_or_read).transpose()
    }

    /// In [`ErrorMode::FailFast`], fails with the `errors` so far.
    pub fn fail_fast(&self, errors: &mut ErrorList) -> Result<()> {
        if self.error_mode == ErrorMode::FailFast { std::mem::take(errors).into_result() } else { Ok(()) }
    }
}

/// Returns both values, or else the errors of both.
pub(super) fn zip_results<A, B>((first, second): (Result<A>, Result<B>)) -> Result<(A, B)> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (Err(first), Err(second)) => Err(first.merge(second)),
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// Joins the transcript `names` of the file at `path` to `annotation`, or else to the `genes` in that file.
pub(super) fn join_annotation(
    annotation: Option<&Annotation>,
    path: &Path,
    names: &NameIndex,
    genes: &EmbeddedGenes,
    reads: &[f64],
) -> Result<JoinedAnnotation> {
    let embedded = if annotation.is_none() { Annotation::from_count_table(path, names, genes)? } else { None };
    let Some(annotation) = annotation.or(embedded.as_ref()) else {
        let hint = "--annotation is needed: a GTF, a GFF3, a transcript FASTA or a transcript-to-gene table";
        return Err(Error::new(path, "does not group its transcripts into genes", hint));
    };
    annotation.join_transcripts(names, &genes.ids, reads)
}
