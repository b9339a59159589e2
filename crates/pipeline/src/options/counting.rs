//! The options for counting reads and alignments, which `count` and `compare` have in common.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::validation::{OptionUse, validate_range};
use crate::Result;

/// The strand of its transcript that a fragment's first read is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Library {
    /// Detected in each sample.
    #[default]
    Auto,
    /// Either strand.
    Unstranded,
    /// The sense strand.
    Forward,
    /// The antisense strand, as with dUTP kits.
    Reverse,
}

/// Whether reads are fragments, 3' tags or full-length transcripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadLength {
    /// Detected from the reads.
    #[default]
    Auto,
    /// Junctions must match exactly, and counts are corrected for transcript length.
    Short,
    /// Nanopore or PacBio: junctions and ends match within a tolerance, and there is no length correction.
    Long,
    /// One short read from the 3' end of each molecule, with no length correction.
    Tags,
}

/// How reads that map to several genes are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SharedReads {
    /// They keep their equivalence class.
    #[default]
    Keep,
    /// The rule of EmpiReS: they go to a gene with over four times the unique reads of the others, or are dropped.
    Context,
}

/// How reads and alignments are counted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// An index from [`index`](fn@crate::index), for a sheet of FASTQ files.
    pub index: Option<PathBuf>,
    /// A FASTA file of transcripts, from which an index is built and cached.
    pub transcripts: Option<PathBuf>,
    /// A genome FASTA file, to build the index from with the annotation, or to decode CRAM files.
    pub genome: Option<PathBuf>,
    /// The strandedness of the samples that have none in the sheet.
    pub strandedness: Library,
    /// The kind of reads.
    pub read_length: ReadLength,
    /// The mean fragment length of single-end reads, from 20 to 1,000.
    pub fragment_mean: u16,
    /// Its standard deviation.
    pub fragment_sd: u16,
    /// A sample is rejected if a smaller percentage of its fragments is counted.
    pub min_mapped: u8,
    /// Whether libraries that differ in kind are used as they are, and neither made comparable nor rejected.
    pub allow_mixed_libraries: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            index: None,
            transcripts: None,
            genome: None,
            strandedness: Library::default(),
            read_length: ReadLength::default(),
            fragment_mean: 250,
            fragment_sd: 60,
            min_mapped: 10,
            allow_mixed_libraries: false,
        }
    }
}

impl ReadOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        let transcripts = OptionUse::new("transcripts", self.transcripts.is_some());
        OptionUse::new("index", self.index.is_some()).reject_option(transcripts)?;
        validate_range("fragment-mean", self.fragment_mean, 20..=1000)?;
        validate_range("min-mapped", self.min_mapped, 0..=100)
    }
}

/// How `compare` counts reads and alignments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CountingOptions {
    /// The options of `count`.
    #[serde(flatten)]
    pub reads: ReadOptions,
    /// The directory in which the index and the counts are cached for the next run. By default nothing is cached.
    pub counts_folder: Option<PathBuf>,
    /// How reads that map to several genes are counted.
    pub shared_reads: SharedReads,
}
