//! The arguments of `evaluate`.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::parse_variant;
use crate::{EvaluateOptions, Level, ResultInput};

const LEVELS: &[(&str, &str)] = &[
    ("gene", "Genes whose isoform usage changes"),
    ("transcript", "Transcripts whose proportion changes"),
    ("expression", "Genes whose expression changes"),
];

define_arguments! {
    EvaluateArguments for EvaluateOptions {
        /// The directory with truth_genes.tsv and truth_transcripts.tsv
        experiment: PathBuf,
        /// A directory with genes.tsv, transcripts.tsv or expression.tsv, or one table; NAME=PATH names it
        #[arg(required = true, value_name = "RESULT", value_parser = PathBufValueParser::new().map(ResultInput::Path))]
        results: Vec<ResultInput>,
        /// Score only this level, which is then also the level of a single table
        #[arg(long, value_parser = parse_variant::<Level>(LEVELS))]
        level: Option<Level>,
        /// The adjusted p-values at which thresholds.tsv and the plots count calls
        #[arg(long, value_name = "FDR,…", value_delimiter = ',')]
        #[arg(default_values_t = EvaluateOptions::default().thresholds)]
        thresholds: Vec<f64>,
        /// Score only features with at least this many reads per sample
        #[arg(long, value_name = "READS", default_value_t = EvaluateOptions::default().min_reads)]
        min_reads: f64,
        /// Genes known to change, one per line, to be ranked; with it the experiment needs no truth
        #[arg(long, value_name = "LIST")]
        validated: Option<PathBuf>,
    }
}
