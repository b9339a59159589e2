//! The entry points of `count`: for all samples, or as one job per sample for a workflow manager.

use std::path::{Path, PathBuf};

use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Error as FileError, format_list, quote_value};
use serde::{Deserialize, Serialize};

use super::counter::Counter;
use super::output_sheet::assign_directory_names;
use super::results::{Counted, CountedSample};
use super::sources::{Precedence, Sources};
use crate::{Error, ReadOptions, Result, RunContext, Silent};

/// The options of [`count`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CountOptions {
    /// The sample sheet, with the columns `sample` and `fastq_1` (and `fastq_2`), or `sample` and `bam`.
    pub samples: PathBuf,
    /// A GTF or GFF3 file, for alignments to a genome.
    pub annotation: Option<PathBuf>,
    /// The sheet's column of reads or alignments, if it has several.
    pub input_column: Option<String>,
    /// How reads and alignments are counted.
    pub reads: ReadOptions,
}

impl CountOptions {
    /// Creates the default options for the sheet `samples`. An index or an annotation must be added.
    pub fn new(samples: impl Into<PathBuf>) -> Self {
        Self { samples: samples.into(), ..Self::default() }
    }

    fn find_annotation<'a>(&'a self, run: &'a RunContext) -> Option<LazyAnnotation<'a>> {
        run.find_source("annotation", self.annotation.as_ref()).map(|source| LazyAnnotation::new(source, &run.inputs))
    }

    fn read_sources(&self, run: &RunContext) -> Result<(Sheet, Sources)> {
        self.reads.validate()?;
        let source = run.require_source("samples", &self.samples)?;
        let sheet = Sheet::read(source, &run.inputs)?;
        let Some(sources) = Sources::find(&sheet, self.input_column.as_deref(), &self.reads, Precedence::Alignments)?
        else {
            let message = "has no column of reads or alignments";
            return Err(FileError::new(source.name(), message, "Add `fastq_1` (and `fastq_2`), or `bam`").into());
        };
        Ok((sheet, sources))
    }
}

/// Counts each sample's reads or alignments into `output_directory`, skipping samples that are up to date.
///
/// # Errors
/// Fails if a file is corrupt, or is inconsistent with the index or the annotation. Completed samples are kept.
pub fn count<'a>(
    options: &CountOptions,
    output_directory: &Path,
    context: impl Into<RunContext<'a>>,
) -> Result<Counted> {
    let run = &context.into();
    let (sheet, sources) = options.read_sources(run)?;
    let annotation = options.find_annotation(run);
    Counter { sources, options: &options.reads, annotation: annotation.as_ref(), output_directory, run }
        .count_sheet(&sheet)
        .map(|(counted, _)| counted)
}

/// A sample that [`count`] would count.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SampleJob {
    /// Its name in the sheet.
    pub sample: String,
    /// The name of its directory within the output directory.
    #[serde(rename = "folder")]
    pub directory_name: String,
    /// Its FASTQ, BAM or CRAM files.
    pub files: Vec<PathBuf>,
}

/// Lists the samples of the sheet, without reading their files.
///
/// # Errors
/// Fails if the sheet is invalid, or names a file that does not exist.
pub fn count_jobs(options: &CountOptions) -> Result<Vec<SampleJob>> {
    let (sheet, sources) = options.read_sources(&(&Silent).into())?;
    let samples = sources.samples.into_iter().zip(assign_directory_names(&sheet.sample_names()));
    Ok(samples
        .map(|(source, directory_name)| SampleJob { sample: source.name, directory_name, files: source.runs.concat() })
        .collect())
}

/// Counts the sample `name` into its directory within `output_directory`, where a later [`count`] reuses it.
///
/// # Errors
/// Fails as [`count`] does, or if the sheet has no such sample.
pub fn count_sample<'a>(
    options: &CountOptions,
    name: &str,
    output_directory: &Path,
    context: impl Into<RunContext<'a>>,
) -> Result<CountedSample> {
    let run = &context.into();
    let (sheet, mut sources) = options.read_sources(run)?;
    let Some(index) = sources.samples.iter().position(|source| source.name == name) else {
        let (name, names) = (quote_value(name), format_list(sheet.sample_names()));
        return Err(Error::Option(format!("--sample {name} is not in the sheet, which has {names}")));
    };
    sources.samples = vec![sources.samples.swap_remove(index)];
    let directory_names = &assign_directory_names(&sheet.sample_names())[index..=index];
    let annotation = options.find_annotation(run);
    let counter = Counter { sources, options: &options.reads, annotation: annotation.as_ref(), output_directory, run };
    counter.validate_paths(directory_names)?;
    Ok(counter.count_samples(&counter.load_reference()?, directory_names)?.remove(0))
}
