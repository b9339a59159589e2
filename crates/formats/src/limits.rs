//! Size limits on input files. Each is far above real data; `docs/inputs.md` lists them.

use std::io;
use std::path::Path;

use crate::{Error, Result};

/// Enough for a row of a million samples.
pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
/// A FASTA line may hold a complete chromosome.
pub(crate) const MAX_FASTA_LINE_BYTES: usize = 256 << 20;
/// `xz -9` uses a quarter of this.
pub(crate) const MAX_XZ_DICTIONARY_BYTES: u32 = 256 << 20;
/// Applies to the uncompressed workbook, which is held in memory.
pub(crate) const MAX_WORKBOOK_BYTES: u64 = 256 << 20;
/// Applies to a pipe that is copied to a temporary file, which a FASTQ file is not.
pub(crate) const MAX_PIPE_BYTES: u64 = 16 << 30;
/// A compressed file may expand to this many bytes, plus [`MAX_EXPANSION_RATIO`] times its size.
const EXPANSION_ALLOWANCE_BYTES: u64 = 64 << 20;
const MAX_EXPANSION_RATIO: u64 = 500;
/// Exceeds any read count or peptide intensity, and keeps sums finite in single precision.
pub(crate) const MAX_VALUE: f64 = 1e15;

/// The maximum number of items of one kind.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    max_count: usize,
    item_name: &'static str,
}

pub(crate) const SAMPLES: Limit = Limit { max_count: 1_000_000, item_name: "samples" };
pub(crate) const COLUMNS: Limit = Limit { max_count: 1_000_100, item_name: "columns" };
pub(crate) const FEATURES: Limit = Limit { max_count: 4_000_000, item_name: "transcripts or genes" };
pub(crate) const CELLS: Limit = Limit { max_count: 10_000_000, item_name: "cells" };
pub(crate) const CLASSES: Limit = Limit { max_count: 200_000_000, item_name: "classes" };
pub(crate) const CLASS_SIZE: Limit = Limit { max_count: 100_000, item_name: "transcripts in a class" };
pub(crate) const ROWS: Limit = Limit { max_count: 1_000_000_000, item_name: "rows" };
pub(crate) const CONTRASTS: Limit = Limit { max_count: 10_000, item_name: "contrasts" };

impl Limit {
    /// Rejects an observed or declared `count` above the limit.
    #[inline]
    pub fn check_count(self, path: &Path, count: usize) -> Result<()> {
        if count <= self.max_count { Ok(()) } else { Err(self.build_error(path, count)) }
    }

    #[cold]
    fn build_error(self, path: &Path, count: usize) -> Error {
        let message = format!("{count} {} are over the limit of {}", self.item_name, self.max_count);
        Error::new(path, message, "Check that this is the right file, and that it is not corrupt")
    }
}

/// Builds the I/O error of a stream that exceeds a limit.
pub(crate) fn build_limit_error(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Rejects a decompression ratio that only a decompression bomb has.
pub(crate) fn check_expansion(uncompressed_bytes: u64, compressed_bytes: u64) -> io::Result<()> {
    if uncompressed_bytes > EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * compressed_bytes {
        return Err(build_limit_error(format!("it expands to over {MAX_EXPANSION_RATIO} times its size")));
    }
    Ok(())
}
