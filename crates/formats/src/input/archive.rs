//! A quantifier's output directory in a tar archive, as nf-core/rnasplice accepts it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempDir;

use super::digests::Inputs;
use super::paths::{get_uncompressed_name, is_hidden};
use crate::{Error, Result, limits};

/// A quantifier writes a few dozen files, or one for each bootstrap.
const MAX_ENTRIES: usize = 10_000;

/// The files of an archive, in a temporary directory that is deleted on drop.
#[derive(Debug)]
pub struct ExtractedArchive<'a> {
    archive_path: PathBuf,
    temporary_directory: TempDir,
    inputs: &'a Inputs,
}

fn extract_entries(reader: impl Read, directory: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(reader);
    for (index, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        if index == MAX_ENTRIES {
            return Err(limits::build_limit_error(format!("it has over {MAX_ENTRIES} entries")));
        }
        // Links are skipped, and `unpack_in` writes nothing outside `directory`.
        if entry.header().entry_type().is_file() {
            entry.unpack_in(directory)?;
        }
    }
    // The digest is recorded, and the compression checksum verified, only at the end of the stream.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

impl<'a> ExtractedArchive<'a> {
    /// Extracts the file at `path`; `None` if it has no tar extension.
    pub fn extract_if_tar(path: &Path, inputs: &'a Inputs) -> Result<Option<Self>> {
        if path.is_dir() || ![".tar", ".tgz"].iter().any(|extension| get_uncompressed_name(path).ends_with(extension)) {
            return Ok(None);
        }
        let temporary_directory =
            TempDir::with_prefix("isodelta-").map_err(|error| Error::from_write(&std::env::temp_dir(), &error))?;
        extract_entries(inputs.open_bytes(path)?, temporary_directory.path())
            .map_err(|error| Error::from_read(path, &error))?;
        Ok(Some(Self { archive_path: path.to_owned(), temporary_directory, inputs }))
    }

    /// Descends from the archive's root through directories whose only entry is a directory.
    pub fn find_content_directory(&self) -> PathBuf {
        let find_only_subdirectory = |directory: &PathBuf| {
            let entries = std::fs::read_dir(directory).ok()?.flatten().map(|entry| entry.path());
            entries.filter(|path| !is_hidden(path)).exactly_one().ok().filter(|path| path.is_dir())
        };
        let root = self.temporary_directory.path().to_owned();
        std::iter::successors(Some(root), find_only_subdirectory).last().unwrap_or_default()
    }

    /// Replaces the temporary directory with the archive's path in `error`.
    #[must_use]
    pub fn rewrite_error_paths(&self, error: Error) -> Error {
        error.replace_path_prefix(self.temporary_directory.path(), &self.archive_path)
    }
}

/// The archive's own digest replaces those of its files.
impl Drop for ExtractedArchive<'_> {
    fn drop(&mut self) {
        self.inputs.remove_digests_under(self.temporary_directory.path());
    }
}
