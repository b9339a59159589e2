//! The arguments of `compare`, `check`, `shard`, `expression` and `plot`.

use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};

use super::counting::CountingArguments;
use super::parse_possible_value;
use crate::{BanditsOptions, CompareOptions, DesignOptions, Export, ExpressionOptions, InputOptions, PlotOptions};

fn parse_export() -> impl TypedValueParser<Value = Export> {
    let help = "Unfiltered counts and abundances, the design and the q-values, in isoformswitchanalyzer/";
    parse_possible_value(vec![
        PossibleValue::new("isoformswitchanalyzer").alias("isar").help(help),
        PossibleValue::new("multiqc").help("Custom content, in multiqc/"),
    ])
}

define_arguments! {
    CompareArguments for CompareOptions {
        /// The sample sheet, with the columns sample, condition and path
        samples: PathBuf,
        /// GTF, GFF3, transcript FASTA whose headers name the gene, or a transcript-to-gene table
        /// [default: the genes that the counts name, if any]
        #[arg(long, value_name = "FILE")]
        annotation: Option<PathBuf>,
        /// Also write files for another tool; repeatable
        #[arg(long, value_name = "TOOL", value_delimiter = ',', ignore_case = true, value_parser = parse_export())]
        export: Vec<Export>,
        #[command(flatten)]
        input: InputArguments,
        #[command(flatten)]
        design: DesignArguments,
        #[command(flatten)]
        bandits: BanditsArguments,
    }
}

define_arguments! {
    #[command(next_help_heading = "Input")]
    InputArguments for InputOptions {
        /// One file for all samples, instead of a path each: a table of transcripts or classes, a MatrixMarket
        /// matrix, or a kallisto run
        #[arg(long, value_name = "TABLE")]
        counts: Option<PathBuf>,
        /// With --counts: effective lengths, as a table of transcripts by samples
        #[arg(long, value_name = "TABLE")]
        lengths: Option<PathBuf>,
        /// With --counts of single cells: a table with the columns barcode and sample, by which cells are summed
        #[arg(long, value_name = "TABLE")]
        cells: Option<PathBuf>,
        /// The sheet's column of paths, if it has several
        #[arg(long, value_name = "COLUMN")]
        input_column: Option<String>,
        /// For classes without effective lengths: an abundance.tsv or quant.sf from the same index
        #[arg(long, value_name = "FILE")]
        abundance: Option<PathBuf>,
        /// For StringTie, which gives coverage: the bases of a read, or of both mates together [default: 75]
        #[arg(long, value_name = "BASES")]
        read_bases: Option<u32>,
/// Counts do not depend on transcript length, as with 3' tag libraries
#[arg(long)]
no_length_correction: bool,
        #[command(flatten)]
        counting: CountingArguments,
    }
}

define_arguments! {
    #[command(next_help_heading = "Design")]
    DesignArguments for DesignOptions {
        /// The model, over columns of the sheet; its last term is tested. For paired samples: '~ donor + condition'
        #[arg(long = "design", value_name = "FORMULA", default_value_t = DesignOptions::default().formula)]
        formula: String,
        /// The baseline, as LEVEL or COLUMN=LEVEL; repeatable [default: the first in the sheet]
        #[arg(long, value_name = "LEVEL")]
        reference: Vec<String>,
        /// An additional comparison of two levels, written to contrasts/B-vs-A; repeatable
        #[arg(long, value_name = "B-vs-A")]
        contrast: Vec<String>,
        /// A sheet of additional comparisons, with the columns contrast, treatment and control
        #[arg(long, value_name = "SHEET")]
        contrasts: Option<PathBuf>,
    }
}

define_arguments! {
    #[command(next_help_heading = "With --method bandits")]
    BanditsArguments for BanditsOptions {
        /// The prior of the log precision: learnt, vague, or MEAN,SD
        #[arg(long, value_name = "PRIOR", allow_hyphen_values = true)]
        #[arg(default_value_t = BanditsOptions::default().precision_prior)]
        precision_prior: String,
        /// A modelled isoform's minimum mean proportion of its gene's reads
        #[arg(long, value_name = "PROPORTION", default_value_t = BanditsOptions::default().min_share)]
        min_share: f64,
        /// A modelled isoform's minimum read count over all samples
        #[arg(long, value_name = "READS", default_value_t = BanditsOptions::default().min_transcript_reads)]
        min_transcript_reads: f64,
        /// A gene is modelled if its modelled isoforms have more reads than this over all samples
        #[arg(long, value_name = "READS", default_value_t = BanditsOptions::default().min_gene_reads)]
        min_gene_reads: f64,
        /// All files that `isodelta shard` wrote with these options, which replace the sampling
        #[arg(long, value_name = "FILE", num_args = 1..)]
        shards: Vec<PathBuf>,
    }
}

define_arguments! {
    ExpressionArguments for ExpressionOptions {
        /// The sample sheet, with the columns sample and condition, and a path to gene counts without --counts; or an expression-set directory
        samples: PathBuf,
        /// A table of genes by samples, or an expression-set directory
        #[arg(long, value_name = "TABLE")]
        counts: Option<PathBuf>,
        /// The effective gene lengths, in the layout of --counts
        #[arg(long, value_name = "TABLE")]
        lengths: Option<PathBuf>,
        /// Peptide intensities: a generic table, MaxQuant's peptides.txt, or DIA-NN's matrix or report
        #[arg(long, value_name = "TABLE")]
        peptides: Option<PathBuf>,
/// Counts do not depend on transcript length, as with 3' tag libraries
#[arg(long)]
no_length_correction: bool,
        #[command(flatten)]
        design: DesignArguments,
    }
}

define_arguments! {
    PlotArguments for PlotOptions {
        /// The result directory of `compare` or `expression`
        #[arg(value_name = "DIR")]
        results: PathBuf,
        /// Gene identifiers or symbols; the genes are drawn from top to bottom
        #[arg(value_name = "GENE", required = true)]
        genes: Vec<String>,
        /// The contrast to draw instead of the main comparison
        #[arg(long, value_name = "NAME")]
        contrast: Option<String>,
        /// The maximum number of isoforms: the switching pair, and then the most abundant [default: all]
        #[arg(long, value_name = "N")]
        isoforms: Option<u32>,
        /// The width in units of 1/96 inch; the text size does not depend on it
        #[arg(long, value_name = "N", default_value_t = PlotOptions::default().width)]
        width: u32,
    }
}
