//! The `simulate reads` command.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::{Truth, write_bias_templates};
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::output::{Staging, write_rows};
use isodelta_formats::sequences::TranscriptSequences;
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Error as FileError, Inputs, quote_value};
use isodelta_model::TranscriptId;
use isodelta_simulate::counts::write_gene_table;
use isodelta_simulate::reads::{Protocol, Sequencer, add_unexpressed_features};
use itertools::Itertools;
use serde_json::json;

use super::bias::BiasOptions;
use super::record::commit_simulation;
use super::sequences::match_sequences;
use super::source::read_gene_models;
use super::validation::validate_protocol;
use crate::options::validation::OptionUse;
use crate::{DEFAULT_SEED, Error, Result, RunContext, ownership};

const COMMAND: &str = "simulate reads";
const ALIGNMENT_SHEET: &str = "alignments.tsv";
const BIAS_FILE: &str = "bias.tsv";

/// The maximum total count, which rejects a table that no disk could hold as reads.
const MAX_FRAGMENTS: f64 = 1e11;

/// The options of [`simulate_reads`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SimulateReadsOptions {
    /// A directory with `samples.tsv` and `counts.tsv`, as `simulate counts` writes it.
    pub experiment: PathBuf,
    /// The GTF or GFF3 that the counts were simulated for.
    pub annotation: PathBuf,
    /// The genome FASTA of the annotation.
    pub genome: Option<PathBuf>,
    /// The transcript FASTA of the annotation, instead of `genome`.
    pub transcripts: Option<PathBuf>,
    /// Whether to omit the true alignments.
    pub no_bam: bool,
    /// The library and sequencing parameters.
    pub protocol: Protocol,
    /// The source of position bias.
    pub bias: BiasOptions,
    /// The seed of all random streams.
    pub seed: u64,
}

impl Default for SimulateReadsOptions {
    fn default() -> Self {
        Self {
            experiment: PathBuf::new(),
            annotation: PathBuf::new(),
            genome: None,
            transcripts: None,
            no_bam: false,
            protocol: Protocol::default(),
            bias: BiasOptions::default(),
            seed: DEFAULT_SEED,
        }
    }
}

impl SimulateReadsOptions {
    /// Creates options for stranded read pairs of 100 bases with uniform coverage, and their alignments.
    pub fn new(experiment: impl Into<PathBuf>, annotation: impl Into<PathBuf>, genome: impl Into<PathBuf>) -> Self {
        Self {
            experiment: experiment.into(),
            annotation: annotation.into(),
            genome: Some(genome.into()),
            ..Self::default()
        }
    }

    fn validate(&self, run: &RunContext) -> Result<()> {
        if self.experiment.as_os_str().is_empty() {
            return Err(Error::from_missing_option("experiment"));
        }
        OptionUse::new("genome", self.genome.is_some())
            .reject_option(OptionUse::new("transcripts", self.transcripts.is_some()))?;
        self.bias.validate(run)?;
        validate_protocol(&self.protocol)
    }

    fn require_fasta(&self) -> Result<&Path> {
        let path = self.transcripts.as_deref().or(self.genome.as_deref()).filter(|path| !path.as_os_str().is_empty());
        path.ok_or_else(|| {
            Error::Option("the transcript sequences are missing. Give --genome or --transcripts".to_owned())
        })
    }

    fn read_sequences(&self, fasta_path: &Path, models: &GeneModels, inputs: &Inputs) -> Result<TranscriptSequences> {
        Ok(match self.transcripts {
            Some(_) => TranscriptSequences::read(fasta_path, inputs)?,
            None => TranscriptSequences::from_genome(fasta_path, models, inputs)?,
        })
    }
}

/// The outcome of [`simulate_reads`].
#[derive(Clone, Debug)]
pub struct SimulatedReads {
    /// Each sample's name and fragment count.
    pub samples: Vec<(String, u64)>,
}

impl fmt::Display for SimulatedReads {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fragment_count: u64 = self.samples.iter().map(|(_, count)| count).sum();
        writeln!(formatter, "Simulated {fragment_count} fragments in {} samples.", self.samples.len())
    }
}

/// A column of an output sample sheet, which names one file per sample.
#[derive(Clone, Copy)]
struct FileColumn {
    header: &'static str,
    /// The relative path, with `*` for the sample name.
    pattern: &'static str,
}

const FASTQ_COLUMNS: [FileColumn; 2] = [
    FileColumn { header: "fastq_1", pattern: "fastq/*_1.fastq.gz" },
    FileColumn { header: "fastq_2", pattern: "fastq/*_2.fastq.gz" },
];
const BAM_COLUMN: FileColumn = FileColumn { header: "path", pattern: "bam/*.bam" };

impl FileColumn {
    fn format_path(self, sample_name: &str) -> String {
        self.pattern.replace('*', sample_name)
    }
}

/// Stages a file for each of `paths`, and calls `write_content` with `writers` and those files, all open at once.
fn write_files(
    staging: &Staging,
    paths: &[String],
    writers: Vec<&mut dyn Write>,
    write_content: &dyn Fn(&mut [&mut dyn Write]) -> io::Result<()>,
) -> isodelta_formats::Result<()> {
    let mut nested_result = Ok(());
    staging.write_file(Path::new(&paths[0]), |out| {
        let mut writers =
            writers.into_iter().map(|writer| writer as &mut dyn Write).chain([out as &mut dyn Write]).collect_vec();
        if paths.len() == 1 {
            return write_content(&mut writers);
        }
        nested_result = write_files(staging, &paths[1..], writers, write_content);
        Ok(())
    })?;
    nested_result
}

/// Stages a sample sheet with `columns`. Rows keep the line order of `sheet`, whose first sample sets the baseline.
fn write_sheet(staging: &Staging, file_name: &str, sheet: &Sheet, columns: &[FileColumn]) -> Result<()> {
    let (names, conditions) = (sheet.sample_names(), sheet.read_variable("condition")?.values);
    let order =
        (0..names.len()).sorted_by_key(|&sample| sheet.iter_runs(sample).next().map(|run| run.line())).collect_vec();
    Ok(staging.write_file(Path::new(file_name), |out| {
        let header = ["sample", "condition"].into_iter().chain(columns.iter().map(|column| column.header));
        write_rows(out, header, &order, |&sample, row| {
            row.push_text(names[sample]).push_text(conditions[sample]);
            for column in columns {
                row.push_text(&column.format_path(names[sample]));
            }
        })
    })?)
}

/// Reads the sample sheet and the transcript counts in `directory`.
fn read_experiment(directory: &Path, inputs: &Inputs) -> Result<(Sheet, Matrix)> {
    let sheet = Sheet::read((&directory.join("samples.tsv")).into(), inputs)?;
    let names = sheet.sample_names();
    if let Some(row) = names.iter().position(|name| name.contains(['/', '\\'])) {
        let message = format!("the sample name {} is not a valid file name", quote_value(names[row]));
        return Err(sheet.build_error(row, message, "Remove its slashes").into());
    }
    let counts_path = &directory.join("counts.tsv");
    let matrix = Matrix::read(counts_path.into(), FeatureKind::Transcripts, &names, inputs)?;
    if matrix.sum_rows().iter().sum::<f64>() > MAX_FRAGMENTS {
        let message = format!("has over {MAX_FRAGMENTS:e} fragments");
        return Err(FileError::new(counts_path, message, "Simulate fewer, with --depth").into());
    }
    Ok((sheet, matrix))
}

/// Turns each count of an experiment into a fragment, and writes its reads and true alignments to `output_directory`.
///
/// # Errors
/// Fails if an option is invalid, a file cannot be read, a transcript has no sequence, or an unrelated file would be
/// replaced.
pub fn simulate_reads<'a>(
    options: &SimulateReadsOptions,
    output_directory: &Path,
    context: impl Into<RunContext<'a>>,
) -> Result<SimulatedReads> {
    run_simulate_reads(options, output_directory, &context.into())
}

fn run_simulate_reads(
    options: &SimulateReadsOptions,
    output_directory: &Path,
    run: &RunContext,
) -> Result<SimulatedReads> {
    options.validate(run)?;
    let (annotation, fasta_path) = (run.require_source("annotation", &options.annotation)?, options.require_fasta()?);

    run.context.begin_stage("Reading the inputs", 1)?;
    let (sheet, matrix) = read_experiment(&options.experiment, &run.inputs)?;
    let expressed_rows = matrix.sum_rows().iter().positions(|&total| total > 0.0).collect_vec();
    let expressed_names = expressed_rows.iter().map(|&row| &matrix.names[row]).collect_vec();
    let models = read_gene_models(annotation, &run.inputs)?;
    let sequences = options.read_sequences(fasta_path, &models, &run.inputs)?;
    let transcripts = match_sequences(&expressed_names, &models, annotation.name(), &sequences, fasta_path)?;
    let templates = options.bias.load_templates(&models, options.genome.as_deref(), run)?;
    let has_truth = options.experiment.join(Truth::GENES_FILE).exists();
    let truth = has_truth.then(|| Truth::read(&options.experiment, &run.inputs)).transpose()?;

    let staging = Staging::new(output_directory, ownership::SIMULATED_READS)?;
    staging.validate_target(Path::new("samples.tsv"), &run.inputs)?;
    let mut columns = FASTQ_COLUMNS[..options.protocol.mate_count()].to_vec();
    write_sheet(&staging, "samples.tsv", &sheet, &columns)?;
    if !options.no_bam {
        columns.push(BAM_COLUMN);
        write_sheet(&staging, ALIGNMENT_SHEET, &sheet, &[BAM_COLUMN])?;
    }
    let all_transcripts = (0..models.catalog.transcript_count()).map(TranscriptId::new).collect_vec();
    write_gene_table(&staging, &models.catalog, &all_transcripts)?;
    if let Some(mut truth) = truth {
        add_unexpressed_features(&mut truth, &models.catalog);
        truth.write(&staging)?;
    }
    if !options.bias.bias_from.is_empty() {
        staging.write_file(Path::new(BIAS_FILE), |out| write_bias_templates(out, &templates))?;
    }

    let chromosome_lengths = &sequences.chromosome_lengths;
    let sequencer =
        Sequencer::new(&options.protocol, &models, &transcripts, chromosome_lengths, &templates, options.seed);
    let mut samples = Vec::new();
    for (index, (name, column)) in sheet.sample_names().into_iter().zip(&matrix.columns).enumerate() {
        let counts = expressed_rows.iter().map(|&row| column[row].round() as u64).collect_vec();
        let fragment_count: u64 = counts.iter().sum();
        run.context.begin_stage(&format!("Sequencing {name}"), fragment_count as usize)?;
        let paths = columns.iter().map(|column| column.format_path(name)).collect_vec();
        let result = write_files(&staging, &paths, Vec::new(), &|files| {
            sequencer.write_sample(index, &counts, files, &run.context)
        });
        // Cancellation takes precedence over the write error that it causes.
        run.context.check_cancelled()?;
        result?;
        samples.push((name.to_owned(), fragment_count));
    }
    let sample_records = samples.iter().map(|(name, count)| json!({"name": name, "fragments": count})).collect();
    commit_simulation(staging, COMMAND, run.serialize_options(options), sample_records, run)?;

    Ok(SimulatedReads { samples })
}
