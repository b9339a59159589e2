//! Counts reads and alignments by equivalence class.
//!
//! [`map_reads`] takes FASTQ files and an [`Index`], and [`AlignmentFile::count_fragments`] takes BAM, SAM or CRAM.
//! Both find the hits of each mate on transcripts, and add the fragment's best mappings to a [`ClassCounter`].
//! [`Quantification::estimate`] then infers strandedness and fragment lengths from all fragments, so the result
//! depends on neither read order nor thread count.

mod alignments;
mod counter;
mod error;
mod index;
mod library;
mod mapping;
mod mate_names;
mod packed;
mod quantify;
mod reads;

pub use alignments::{AlignmentFile, AlignmentTarget, ExonMap, Genome, Header, is_alignment_file};
pub use counter::{ClassCounter, UnassignedReason};
pub use error::{Error, Result};
pub use index::Index;
pub use library::{CountingMode, LibraryProfile, ReadKind};
pub use quantify::Quantification;
pub use reads::{map_reads, validate_fastq};
