//! The transcriptome index: the concatenated transcripts, and the occurrences of each minimizer in them.

mod build;
pub mod minimizer;
mod storage;
mod view;

use std::io::{self, Write};
use std::path::Path;

use isodelta_formats::sequences::TranscriptSequences;
use isodelta_model::{Context, Names};

use crate::error::Result;
pub use build::{MAX_READ_LENGTH, MAX_TRANSCRIPT_LENGTH};
use storage::Storage;
pub use view::IndexView;
use view::{PositionBin, build_position_bins};

/// A transcriptome index for [`map_reads`](crate::map_reads).
#[derive(Debug)]
pub struct Index {
    storage: Storage,
    names: Names,
    position_bins: Vec<PositionBin>,
}

impl Index {
    /// The first bytes of an index file.
    pub const MAGIC: [u8; 8] = storage::MAGIC;

    /// Indexes `transcripts`. Errors name `path`, and `source_hash` is stored to identify the input files.
    pub fn build(
        transcripts: TranscriptSequences,
        path: &Path,
        source_hash: blake3::Hash,
        context: &Context,
    ) -> Result<Self> {
        build::build_storage(transcripts, path, source_hash, context).map(Self::from_storage)
    }

    /// Loads the index file at `path`, and verifies its size and checksum.
    pub fn read(path: &Path) -> isodelta_formats::Result<Self> {
        Storage::read(path).map(Self::from_storage)
    }

    /// Writes the index file to `writer`.
    pub fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        self.storage.write(writer)
    }

    fn from_storage(storage: Storage) -> Self {
        let sections = storage.sections();
        let names = String::from_utf8_lossy(sections.names).split('\n').collect();
        let position_bins = build_position_bins(bytemuck::cast_slice(sections.transcript_starts));
        Self { storage, names, position_bins }
    }

    pub(crate) fn as_view(&self) -> IndexView<'_> {
        IndexView::new(&self.storage, &self.position_bins)
    }

    /// The transcript names.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Returns the length of each transcript.
    pub fn list_lengths(&self) -> Vec<u32> {
        let view = self.as_view();
        (0..self.names.len() as u32).map(|transcript| view.get_transcript_length(transcript)).collect()
    }

    /// The `source_hash` that was passed to [`Index::build`].
    pub fn source_hash(&self) -> blake3::Hash {
        self.storage.header.source_hash.into()
    }

    /// A hash that depends on the transcripts' names, sequences and order.
    pub fn checksum(&self) -> blake3::Hash {
        self.storage.header.checksum.into()
    }
}
