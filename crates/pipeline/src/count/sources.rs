//! Resolution of each sample's FASTQ, BAM or CRAM files from the sample sheet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use isodelta_formats::quote_value;
use isodelta_formats::sheet::{ALIGNMENT_ALIASES, FASTQ_1_ALIASES, SequencingRun, Sheet};
use isodelta_mapper::{AlignmentFile, Genome, is_alignment_file, validate_fastq};
use isodelta_model::Context;
use itertools::Itertools;
use rayon::prelude::*;

use super::strandedness::{STRANDEDNESS_ALIASES, read_library};
use crate::error::ErrorCollector;
use crate::{Error, Library, ReadOptions, Result};

const FASTQ_2_ALIASES: &[&str] = &["fastq2", "fq2", "r2", "read2", "reads2", "rw"];

const PATH_ALIASES: &[&str] = &["path", "paths", "file", "files", "filename"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InputKind {
    Reads,
    Alignments,
}

/// Which input is used if a sheet has both quantified samples and alignments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precedence {
    Counts,
    Alignments,
}

/// The input files of one sample.
pub(super) struct SampleSource {
    pub name: String,
    /// The files of each sequencing run: two for paired-end FASTQ, and otherwise one.
    pub runs: Vec<Vec<PathBuf>>,
    pub library: Library,
}

impl SampleSource {
    pub fn first_path(&self) -> &Path {
        &self.runs[0][0]
    }
}

/// The input files of all samples, in the order of [`Sheet::sample_names`].
pub(super) struct Sources {
    pub kind: InputKind,
    pub samples: Vec<SampleSource>,
}

impl Sources {
    /// Resolves the files in `column_name`, or in the default column. Returns `None` if there is nothing to count.
    pub fn find(
        sheet: &Sheet,
        column_name: Option<&str>,
        options: &ReadOptions,
        precedence: Precedence,
    ) -> Result<Option<Self>> {
        let fastq_column = sheet.find_column(FASTQ_1_ALIASES);
        let has_index = options.index.is_some() || options.transcripts.is_some();
        let column = match column_name {
            Some(name) => Some(sheet.resolve_column(name)?)
                .filter(|&column| Some(column) == fastq_column || has_alignment_files(sheet, column)),
            None if has_index && fastq_column.is_some() => fastq_column,
            None => {
                let path_column = sheet.find_column(PATH_ALIASES).filter(|&column| has_alignment_files(sheet, column));
                if precedence == Precedence::Counts && path_column.is_none() && sheet.has_path_column() {
                    return Ok(None);
                }
                path_column.or(sheet.find_column(ALIGNMENT_ALIASES)).or(fastq_column)
            }
        };
        let Some(column) = column else { return Ok(None) };
        let kind = if Some(column) == fastq_column { InputKind::Reads } else { InputKind::Alignments };
        if kind == InputKind::Reads && !has_index && options.genome.is_none() {
            let hint = "Give --index, --transcripts, or --genome with a GTF as --annotation";
            return Err(Error::Option(format!("the sheet has reads, but no reference to map them to. {hint}")));
        }
        let resolve_sample = |(sample, name): (usize, &str)| {
            let runs = resolve_runs(sheet, sample, column, kind).map_err(|error| error.with_sample(name))?;
            Ok(SampleSource {
                name: name.to_owned(),
                runs,
                library: read_library(sheet, sample, options.strandedness)?,
            })
        };
        let samples =
            ErrorCollector::collect_results(sheet.sample_names().into_iter().enumerate().map(resolve_sample))?;
        reject_duplicate_files(&samples, sheet)?;
        Ok(Some(Self { kind, samples }))
    }

    /// Reads the start of every file, so that an invalid one fails before any counting.
    pub fn validate_files(&self) -> Result<()> {
        // A CRAM header is readable without the genome.
        let genome = Genome::new(None, &Context::default());
        let validate_runs = |runs: &[Vec<PathBuf>]| match self.kind {
            InputKind::Reads => validate_fastq(runs),
            InputKind::Alignments => {
                runs.iter().try_for_each(|paths| AlignmentFile::open(&paths[0], &genome).map(drop))
            }
        };
        let validate_sample = |SampleSource { name, runs, .. }: &SampleSource| {
            Ok(validate_runs(runs).map_err(|error| error.with_sample(name))?)
        };
        ErrorCollector::collect_results(self.samples.par_iter().map(validate_sample).collect::<Vec<_>>()).map(drop)
    }
}

/// Lists the columns that apply to counted samples: all but those of input paths and strandedness.
pub(super) fn list_copied_columns(sheet: &Sheet) -> Vec<usize> {
    let aliases = [FASTQ_1_ALIASES, FASTQ_2_ALIASES, ALIGNMENT_ALIASES, PATH_ALIASES, STRANDEDNESS_ALIASES].concat();
    let input_columns = aliases.iter().filter_map(|alias| sheet.find_column(&[alias])).collect_vec();
    (0..sheet.headers().len()).filter(|column| !input_columns.contains(column)).collect()
}

fn get_cell<'a>(run: &SequencingRun<'a>, column: usize) -> &'a str {
    run.cells().get(column).map_or("", String::as_str)
}

/// Resolves `cell` as one path, or else as a list separated by commas or semicolons.
fn resolve_paths(run: &SequencingRun, cell: &str) -> isodelta_formats::Result<Vec<PathBuf>> {
    run.resolve_path(cell).map(|path| vec![path]).or_else(|_| {
        cell.split([',', ';'])
            .map(str::trim)
            .filter(|part| !part.is_empty())
            .map(|part| run.resolve_path(part))
            .collect()
    })
}

fn has_alignment_files(sheet: &Sheet, column: usize) -> bool {
    (0..sheet.sample_names().len()).flat_map(|sample| sheet.iter_runs(sample)).any(|run| {
        resolve_paths(&run, get_cell(&run, column)).is_ok_and(|paths| paths.iter().any(|path| is_alignment_file(path)))
    })
}

fn resolve_runs(
    sheet: &Sheet,
    sample: usize,
    column: usize,
    kind: InputKind,
) -> isodelta_formats::Result<Vec<Vec<PathBuf>>> {
    let mut runs = Vec::new();
    for run in sheet.iter_runs(sample) {
        let cell = get_cell(&run, column);
        if cell.is_empty() {
            let message = format!("there is no file in column {}", quote_value(&sheet.headers()[column]));
            return Err(run.build_error(message, "Fill it in, or delete the row"));
        }
        let paths = resolve_paths(&run, cell)?;
        let Some(mate_cell) = run.find_cell(FASTQ_2_ALIASES).filter(|_| kind == InputKind::Reads) else {
            runs.extend(paths.into_iter().map(|path| vec![path]));
            continue;
        };
        let mate_paths = resolve_paths(&run, mate_cell)?;
        if mate_paths.len() != paths.len() {
            let message = format!("there are {} read 1 files, but {} read 2 files", paths.len(), mate_paths.len());
            return Err(run.build_error(message, "List as many of each, in the same order"));
        }
        runs.extend(paths.into_iter().zip(mate_paths).map(|(path, mate_path)| vec![path, mate_path]));
    }
    // Each row of a sample may name the same merged alignment file.
    Ok(if kind == InputKind::Alignments { runs.into_iter().unique().collect() } else { runs })
}

fn reject_duplicate_files(samples: &[SampleSource], sheet: &Sheet) -> Result<()> {
    let mut sample_by_path = HashMap::new();
    for (sample, SampleSource { name, runs, .. }) in samples.iter().enumerate() {
        for path in runs.iter().flatten() {
            if let Some(other) = sample_by_path.insert(path.canonicalize().unwrap_or_else(|_| path.clone()), name) {
                let message = format!("{} is listed for sample `{other}` and again for `{name}`", path.display());
                return Err(sheet.build_error(sample, message, "List each file once").into());
            }
        }
    }
    Ok(())
}
