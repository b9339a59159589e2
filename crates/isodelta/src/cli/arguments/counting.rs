//! The arguments of `index` and `count`, and those with which `compare` counts reads.

use std::path::PathBuf;

use super::parse_variant;
use crate::{CountOptions, CountingOptions, IndexOptions, Library, ReadLength, ReadOptions, SharedReads};

const LIBRARIES: &[(&str, &str)] = &[
    ("auto", "Detected in each sample"),
    ("unstranded", "Either strand"),
    ("forward", "The first read is on the sense strand"),
    ("reverse", "The first read is on the antisense strand, as with dUTP kits"),
];
const READ_LENGTHS: &[(&str, &str)] = &[
    ("auto", "Detected from the reads"),
    ("short", "Junctions must match exactly, and counts are corrected for transcript length"),
    ("long", "Nanopore or PacBio: junctions and ends match within a tolerance, with no length correction"),
    ("tags", "One short read from the 3' end of each molecule, with no length correction"),
];
const SHARED_READ_RULES: &[(&str, &str)] = &[
    ("keep", "They keep their equivalence class"),
    ("context", "As in EmpiReS: they go to a gene with over four times the others' unique reads, or are dropped"),
];

define_arguments! {
    IndexArguments for IndexOptions {
        /// The transcript sequences
        #[arg(long, value_name = "FASTA")]
        transcripts: Option<PathBuf>,
        /// Or a genome, from which the transcripts of --annotation are spliced
        #[arg(long, value_name = "FASTA")]
        genome: Option<PathBuf>,
        /// GTF or GFF3, with --genome
        #[arg(long, value_name = "GTF")]
        annotation: Option<PathBuf>,
    }
}

define_arguments! {
    CountArguments for CountOptions {
        /// The sample sheet, with the columns sample and fastq_1 (and fastq_2), or sample and bam
        samples: PathBuf,
        /// GTF or GFF3, for alignments to a genome
        #[arg(long, value_name = "GTF")]
        annotation: Option<PathBuf>,
        /// The sheet's column of reads or alignments, if it has several
        #[arg(long, value_name = "COLUMN")]
        input_column: Option<String>,
        #[command(flatten)]
        reads: ReadArguments,
    }
}

define_arguments! {
    #[command(next_help_heading = "Reads and alignments")]
    ReadArguments for ReadOptions {
        /// An index from `isodelta index`, for a sheet of FASTQ files
        #[arg(long, value_name = "FILE")]
        index: Option<PathBuf>,
        /// Or the transcript sequences, from which an index is built and cached
        #[arg(long, value_name = "FASTA")]
        transcripts: Option<PathBuf>,
        /// The genome: to build the index from with --annotation, or to decode CRAM files
        #[arg(long, value_name = "FASTA")]
        genome: Option<PathBuf>,
        /// For samples that have no `strandedness` in the sheet
        #[arg(long, default_value = "auto", value_parser = parse_variant::<Library>(LIBRARIES))]
        strandedness: Library,
        /// The kind of reads; long reads must be aligned
        #[arg(long, default_value = "auto", value_parser = parse_variant::<ReadLength>(READ_LENGTHS))]
        read_length: ReadLength,
        /// The mean fragment length of single-end reads; for paired reads it is measured
        #[arg(long, value_name = "BASES", default_value_t = ReadOptions::default().fragment_mean)]
        fragment_mean: u16,
        /// Its standard deviation
        #[arg(long, value_name = "BASES", default_value_t = ReadOptions::default().fragment_sd)]
        fragment_sd: u16,
        /// Reject a sample if a smaller percentage of its fragments is counted
        #[arg(long, value_name = "PERCENT", default_value_t = ReadOptions::default().min_mapped)]
        min_mapped: u8,
/// Use libraries that differ in layout, read length or strandedness as they are, which can give false calls
#[arg(long)]
allow_mixed_libraries: bool,
    }
}

define_arguments! {
    CountingArguments for CountingOptions {
        #[command(flatten)]
        reads: ReadArguments,
        /// The directory in which the index and the counts are cached [default: counts, in the output directory]
        #[arg(long, value_name = "DIR")]
        counts_folder: Option<PathBuf>,
        /// How reads that map to several genes are counted
        #[arg(long, default_value = "keep", value_parser = parse_variant::<SharedReads>(SHARED_READ_RULES))]
        shared_reads: SharedReads,
    }
}
