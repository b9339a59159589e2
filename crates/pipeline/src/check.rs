//! The `check` command: the validation of `compare`, without the tests.

use std::fmt;

use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::sheet::Sheet;
use isodelta_methods::Prepared;
use itertools::Itertools;

use crate::error::ErrorCollector;
use crate::load::{AnnotationInput, ErrorMode, LoadedExperiment};
use crate::sample_flags::describe_sample_flags;
use crate::study::{Study, load_supported, read_study_with};
use crate::{CompareOptions, Design, Result, RunContext};

/// The result of [`check`] for valid inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// A description of the kind of input.
    pub kind: &'static str,
    /// The number of samples.
    pub samples: usize,
    /// The read count of each sample; empty for reads or alignments, which are not counted.
    pub reads: Vec<f64>,
    /// Notes on how the inputs were read, and on flagged samples.
    pub notes: Vec<String>,
}

enum CheckedData {
    /// The kind of files of which only the start was read.
    Uncounted(&'static str),
    Loaded(Box<LoadedExperiment>),
}

/// Checks the start of each file and returns the kind of input, if it is reads or alignments.
fn check_uncounted_files(options: &CompareOptions, sheet: &Sheet, run: &RunContext) -> Result<Option<&'static str>> {
    let (input, annotation) = (&options.input, AnnotationInput::new(options, run));
    if input.find_sources(run).counts.is_some() {
        return Ok(None);
    }
    let mut errors = ErrorCollector::default();
    let kind =
        errors.record_result(input.counting.check(sheet, input.input_column.as_deref(), annotation.get_explicit()));
    if kind != Some(None) {
        errors.record_result(annotation.genes.as_ref().map(LazyAnnotation::get_or_read).transpose());
    }
    errors.into_result(kind)
}

/// Validates everything that [`compare`](fn@crate::compare) would read, and runs no test.
///
/// # Errors
/// Returns every error that it finds, in [`Error::Several`](crate::Error::Several) if there are several.
pub fn check<'a>(options: &CompareOptions, context: impl Into<RunContext<'a>>) -> Result<Checked> {
    let run = &context.into();
    let read_data = |sheet: &Sheet, design: Option<&Design>| match check_uncounted_files(options, sheet, run)? {
        Some(kind) => Ok(CheckedData::Uncounted(kind)),
        None => Ok(CheckedData::Loaded(load_supported(options, sheet, design, ErrorMode::CollectAll, run)?.into())),
    };
    let Study { design, data } = read_study_with(options, ErrorMode::CollectAll, run, read_data)?;
    let samples = design.sample_count();
    Ok(match data {
        CheckedData::Uncounted(kind) => {
            Checked { kind, samples, reads: Vec::new(), notes: vec!["Only the start of each file was read".to_owned()] }
        }
        CheckedData::Loaded(loaded) => {
            let LoadedExperiment { experiment, kind, mut notes, .. } = *loaded;
            notes.extend(describe_sample_flags(&Prepared::new(&experiment), &design).into_iter().flatten());
            let reads = experiment.samples.iter().map(|sample| sample.counts.sum_reads()).collect();
            Checked { kind: kind.as_label(), samples, reads, notes }
        }
    })
}

impl fmt::Display for Checked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = self.reads.iter().minmax().into_option();
        let reads = range.map_or_default(|(min, max)| format!(" of {min:.0} to {max:.0} reads"));
        writeln!(formatter, "Input: {}, {} samples{reads}", self.kind, self.samples)?;
        self.notes.iter().try_for_each(|note| writeln!(formatter, "Note: {note}."))?;
        write!(formatter, "No errors were found.")
    }
}
