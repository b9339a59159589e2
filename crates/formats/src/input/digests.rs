//! The registry of a run's inputs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isodelta_model::CancellationToken;
use serde::Serialize;

use super::pipe::PipeCopies;

/// The size and the hash of an input that was read to its end.
#[derive(Clone, Debug, Serialize)]
pub struct Digest {
    /// The path as it was given, or the name of an in-memory source.
    pub path: String,
    /// The size before decompression.
    pub bytes: u64,
    /// The BLAKE3 hash before decompression.
    pub blake3: String,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    byte_count: u64,
    hash: blake3::Hash,
}

/// Opens the inputs of one run and records their digests. Every read fails once the run is cancelled.
#[derive(Debug, Default)]
pub struct Inputs {
    entries: Mutex<BTreeMap<PathBuf, Entry>>,
    cancellation: CancellationToken,
    pub(super) pipe_copies: Arc<PipeCopies>,
}

impl Inputs {
    /// Creates an empty registry whose reads observe `cancellation`.
    pub fn new(cancellation: &CancellationToken) -> Self {
        Self { cancellation: cancellation.clone(), ..Self::default() }
    }

    /// Creates an empty registry for the same run, whose digests this one does not list.
    #[must_use]
    pub fn fork_registry(&self) -> Self {
        Self { pipe_copies: self.pipe_copies.clone(), ..Self::new(&self.cancellation) }
    }

    /// Fails if the run was cancelled.
    pub fn check_cancelled(&self) -> io::Result<()> {
        self.cancellation.check_cancelled().map_err(io::Error::other)
    }

    /// Lists the digests recorded so far, sorted by path.
    pub fn list_digests(&self) -> Vec<Digest> {
        let build_digest = |(path, entry): (&PathBuf, &Entry)| Digest {
            path: path.display().to_string(),
            bytes: entry.byte_count,
            blake3: entry.hash.to_string(),
        };
        self.lock_entries().iter().map(build_digest).collect()
    }

    pub(crate) fn list_paths(&self) -> Vec<PathBuf> {
        self.lock_entries().keys().cloned().collect()
    }

    fn lock_entries(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn find_hash(&self, path: &Path) -> Option<blake3::Hash> {
        self.lock_entries().get(path).map(|entry| entry.hash)
    }

    pub(super) fn record_digest(&self, path: &Path, hasher: &blake3::Hasher) {
        self.lock_entries().insert(path.to_owned(), Entry { byte_count: hasher.count(), hash: hasher.finalize() });
    }

    pub(super) fn remove_digests_under(&self, directory: &Path) {
        self.lock_entries().retain(|path, _| !path.starts_with(directory));
    }
}
