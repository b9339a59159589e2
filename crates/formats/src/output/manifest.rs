//! The record of which files in a directory isodelta wrote, and may therefore replace or remove.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::is_within_directory;

pub(super) const MANIFEST_FILE: &str = ".isodelta.json";
const FORMAT_VERSION: u32 = 1;

/// How a command recognises the files that its earlier runs wrote.
#[derive(Clone, Copy, Debug)]
pub struct Ownership {
    /// The command's section of the directory's manifest; `None` if its files identify themselves.
    pub manifest_section: Option<&'static str>,
    /// Without such a section: whether the command wrote a file, given the directory and the relative path.
    pub is_own_file: fn(&Path, &Path) -> bool,
    /// Without such a section: the relative paths that an earlier run may have written and this one may not.
    pub list_optional_files: fn(&Path) -> Vec<PathBuf>,
}

impl Ownership {
    /// For files that `is_own_file` recognises, with no manifest and no optional files.
    pub const fn from_predicate(is_own_file: fn(&Path, &Path) -> bool) -> Self {
        Self { manifest_section: None, is_own_file, list_optional_files: |_| Vec::new() }
    }

    /// Records the files under `section` of the manifest.
    #[must_use]
    pub const fn with_manifest(self, section: &'static str) -> Self {
        Self { manifest_section: Some(section), ..self }
    }
}

/// Whether `path` is a regular file that starts with `signature`.
pub fn has_signature(path: &Path, signature: &[u8]) -> bool {
    let mut prefix = vec![0; signature.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut prefix)).is_ok() && prefix == signature
}

/// The BLAKE3 hash of each file, by relative path.
pub(super) type FileHashes = BTreeMap<PathBuf, String>;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format_version: u32,
    pub sections: BTreeMap<String, FileHashes>,
}

impl Manifest {
    /// Reads the manifest of `directory`; an empty one if it has none.
    pub fn read(directory: &Path) -> io::Result<Self> {
        let manifest = match fs::read(directory.join(MANIFEST_FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Self { format_version: FORMAT_VERSION, sections: BTreeMap::new() }
            }
            bytes => serde_json::from_slice(&bytes?)?,
        };
        if manifest.format_version != FORMAT_VERSION {
            return Err(io::Error::other(format!("it has format {}, not {FORMAT_VERSION}", manifest.format_version)));
        }
        Ok(manifest)
    }
}

/// The files that a command's earlier run left in a directory.
pub(super) struct EarlierRun<'a> {
    pub directory: &'a Path,
    pub ownership: Ownership,
    /// The command's section of the manifest, if there is one.
    pub hashes: Option<&'a FileHashes>,
}

impl EarlierRun<'_> {
    pub fn is_listed(&self, relative_path: &Path) -> bool {
        self.hashes.is_some_and(|hashes| hashes.contains_key(relative_path))
    }

    /// Whether the file at `relative_path` is as the earlier run wrote it.
    pub fn has_file(&self, relative_path: &Path) -> bool {
        let path = self.directory.join(relative_path);
        let compute_hash =
            || io::Result::Ok(blake3::Hasher::new().update_reader(File::open(&path)?)?.finalize().to_string());
        path.is_file()
            && match self.hashes {
                Some(hashes) => {
                    hashes.get(relative_path).is_some_and(|hash| compute_hash().is_ok_and(|actual| actual == *hash))
                }
                None => (self.ownership.is_own_file)(self.directory, relative_path),
            }
    }

    /// Lists its unmodified files, except those that `is_retained` accepts.
    pub fn list_stale_files(&self, is_retained: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut paths = match self.hashes {
            Some(hashes) => hashes.keys().cloned().collect(),
            None => (self.ownership.list_optional_files)(self.directory),
        };
        paths.retain(|path| is_within_directory(path) && !is_retained(path) && self.has_file(path));
        paths
    }
}
