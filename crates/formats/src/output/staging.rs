//! Files are written to a hidden staging directory, and moved to the output directory only when all are complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;
use rayon::prelude::*;
use tempfile::TempDir;

use super::journal::{JOURNAL_FILE, Transaction, get_staged_path, has_entry, roll_back_journal};
use super::lock::Lock;
use super::manifest::{EarlierRun, FileHashes, MANIFEST_FILE, Manifest, Ownership};
use crate::{Error, Inputs, Result};

const STAGING_PREFIX: &str = ".isodelta-";
/// Within a staging directory. Its process holds it for as long as it runs.
const STAGING_LOCK_FILE: &str = "lock";
/// Within the output directory. It is held while files there are renamed.
const COMMIT_LOCK_FILE: &str = ".isodelta.commit";

#[derive(Debug)]
struct StagedFile {
    relative_path: PathBuf,
    hash: String,
}

/// A set of uncommitted files. Dropping it leaves the output directory unchanged.
#[derive(Debug)]
pub struct Staging {
    output_directory: PathBuf,
    ownership: Ownership,
    /// Declared before the directory, because NFS cannot remove a directory with an open file.
    _lock: Option<Lock>,
    staging_directory: TempDir,
    files: Mutex<Vec<StagedFile>>,
}

struct HashingWriter {
    file: File,
    hasher: Option<blake3::Hasher>,
}

impl Write for HashingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&bytes[..length]);
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Rolls back and deletes `staging_directory` if its process was killed.
fn recover_staging_directory(staging_directory: &Path, output_directory: &Path) -> io::Result<()> {
    let lock_path = staging_directory.join(STAGING_LOCK_FILE);
    // A live process has a journal only while it holds the commit lock.
    if staging_directory.join(JOURNAL_FILE).exists() {
        roll_back_journal(staging_directory, output_directory)?;
    } else if !lock_path.exists() || Lock::try_acquire(&lock_path)?.is_none() {
        return Ok(());
    }
    fs::remove_dir_all(staging_directory)
}

/// Acquires the commit lock of `directory`, and recovers from any killed process.
fn lock_directory(directory: &Path, inputs: &Inputs) -> io::Result<Lock> {
    let lock = Lock::acquire(&directory.join(COMMIT_LOCK_FILE), inputs)?;
    for entry in fs::read_dir(directory.join("."))?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
            _ = recover_staging_directory(&entry.path(), directory);
        }
    }
    Ok(lock)
}

impl Staging {
    /// Creates `output_directory` if necessary, and verifies that it is writable.
    pub fn new(output_directory: &Path, ownership: Ownership) -> Result<Self> {
        let create_staging = || {
            fs::create_dir_all(output_directory)?;
            let _commit_lock = lock_directory(output_directory, &Inputs::default())?;
            let staging_directory = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(output_directory)?;
            let lock = Lock::try_acquire(&staging_directory.path().join(STAGING_LOCK_FILE))?;
            let output_directory = output_directory.to_owned();
            Ok(Self { output_directory, ownership, _lock: lock, staging_directory, files: Mutex::default() })
        };
        create_staging().map_err(|error| Error::from_write(output_directory, &error))
    }

    fn lock_files(&self) -> MutexGuard<'_, Vec<StagedFile>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stages the file at `relative_path` by calling `write_content`.
    pub fn write_file(
        &self,
        relative_path: &Path,
        write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let index = {
            let mut files = self.lock_files();
            files.push(StagedFile { relative_path: relative_path.to_owned(), hash: String::new() });
            files.len() - 1
        };
        let result = File::create(get_staged_path(self.staging_directory.path(), index)).and_then(|file| {
            let hasher = self.ownership.manifest_section.map(|_| blake3::Hasher::new());
            let mut writer = BufWriter::with_capacity(1 << 16, HashingWriter { file, hasher });
            write_content(&mut writer)?;
            let HashingWriter { file, hasher } = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
            self.lock_files()[index].hash = hasher.map_or_default(|hasher| hasher.finalize().to_string());
            file.sync_data()
        });
        result.map_err(|error| Error::from_write(&self.output_directory.join(relative_path), &error))
    }

    /// The size of the file that was staged for `relative_path`.
    pub fn measure_file(&self, relative_path: &Path) -> Option<u64> {
        let index = self.lock_files().iter().position(|file| file.relative_path == relative_path)?;
        Some(get_staged_path(self.staging_directory.path(), index).metadata().ok()?.len())
    }

    fn read_manifest(&self) -> Result<Option<Manifest>> {
        self.ownership.manifest_section.map(|_| Manifest::read(&self.output_directory)).transpose().map_err(|error| {
            let path = self.output_directory.join(MANIFEST_FILE);
            Error::new(&path, format!("cannot be read: {error}"), "Delete it, or choose another output directory")
        })
    }

    fn find_earlier_run<'a>(&'a self, manifest: Option<&'a Manifest>) -> EarlierRun<'a> {
        let hashes =
            manifest.zip(self.ownership.manifest_section).and_then(|(manifest, name)| manifest.sections.get(name));
        EarlierRun { directory: &self.output_directory, ownership: self.ownership, hashes }
    }

    /// Fails as [`Self::commit_files`] would for `relative_path`, so that a slow command can fail before its work.
    pub fn validate_target(&self, relative_path: &Path, inputs: &Inputs) -> Result<()> {
        let _commit_lock = self.lock_output_directory(inputs)?;
        validate_target(
            &self.find_earlier_run(self.read_manifest()?.as_ref()),
            relative_path,
            &list_input_paths(inputs),
        )
    }

    fn lock_output_directory(&self, inputs: &Inputs) -> Result<Lock> {
        lock_directory(&self.output_directory, inputs)
            .map_err(|error| Error::from_write(&self.output_directory, &error))
    }

    /// Stages `manifest` with this run's files, as the last file but one.
    fn stage_manifest(&self, mut manifest: Manifest, section: &str) -> Result<()> {
        let hashes: FileHashes =
            self.lock_files().iter().map(|file| (file.relative_path.clone(), file.hash.clone())).collect();
        manifest.sections.insert(section.to_owned(), hashes);
        self.write_file(Path::new(MANIFEST_FILE), |writer| Ok(serde_json::to_writer_pretty(writer, &manifest)?))?;
        let mut files = self.lock_files();
        let Some(index) = files.len().checked_sub(2) else { return Ok(()) };
        files.swap(index, index + 1);
        let [first, second, spare] =
            [0, 1, 2].map(|offset| get_staged_path(self.staging_directory.path(), index + offset));
        [(&first, &spare), (&second, &first), (&spare, &second)]
            .into_iter()
            .try_for_each(|(from, to)| fs::rename(from, to))
            .map_err(|error| Error::from_write(&self.output_directory, &error))
    }

    /// Moves the files to the output directory, and removes those of the earlier run that they do not replace.
    /// The file that was staged last marks the directory as complete.
    ///
    /// Fails without changing anything if a file would replace one of `inputs` or a file that the earlier run did not
    /// write, or if the run was cancelled.
    pub fn commit_files(mut self, inputs: &Inputs) -> Result<()> {
        let _commit_lock = self.lock_output_directory(inputs)?;
        let list_written_paths = || self.lock_files().iter().map(|file| file.relative_path.clone()).collect::<Vec<_>>();
        let (manifest, input_paths) = (self.read_manifest()?, list_input_paths(inputs));
        let (earlier_run, written_paths) = (self.find_earlier_run(manifest.as_ref()), list_written_paths());
        let results: Vec<_> =
            written_paths.par_iter().map(|path| validate_target(&earlier_run, path, &input_paths)).collect();
        results.into_iter().collect::<Result<()>>()?;
        let written_paths: HashSet<&Path> = written_paths.iter().map(PathBuf::as_path).collect();
        let removed_paths = earlier_run.list_stale_files(|path| {
            written_paths.contains(path) || is_input(&self.output_directory.join(path), &input_paths)
        });
        if let Some((manifest, section)) = manifest.zip(self.ownership.manifest_section) {
            self.stage_manifest(manifest, section)?;
        }
        let transaction = Transaction {
            staging_directory: self.staging_directory.path(),
            output_directory: &self.output_directory,
            written_paths: list_written_paths(),
            removed_paths,
        };
        let result = inputs.check_cancelled().and_then(|()| transaction.apply_renames());
        if result.is_err() && transaction.roll_back().is_err() {
            // The next run restores the backups from this directory.
            self.staging_directory.disable_cleanup(true);
        } else {
            _ = fs::remove_file(self.staging_directory.path().join(JOURNAL_FILE));
        }
        result.map_err(|error| Error::from_write(&self.output_directory, &error))
    }
}

fn list_input_paths(inputs: &Inputs) -> HashSet<PathBuf> {
    inputs.list_paths().iter().flat_map(fs::canonicalize).collect()
}

fn is_input(path: &Path, input_paths: &HashSet<PathBuf>) -> bool {
    fs::canonicalize(path).is_ok_and(|path| input_paths.contains(&path))
}

/// Rejects replacing an input, a directory, or a file that is neither empty nor from `earlier_run`.
fn validate_target(earlier_run: &EarlierRun, relative_path: &Path, input_paths: &HashSet<PathBuf>) -> Result<()> {
    let target = &earlier_run.directory.join(relative_path);
    let is_empty_file = || target.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0);
    let description = match () {
        () if target.is_dir() => "is a directory",
        () if is_input(target, input_paths) => "is an input",
        () if !has_entry(target) || is_empty_file() || earlier_run.has_file(relative_path) => return Ok(()),
        () if earlier_run.is_listed(relative_path) => "was modified after isodelta wrote it",
        () => "is not from an earlier run",
    };
    Err(Error::new(
        target,
        format!("{description}, and a result would replace it"),
        "Move or delete it, or choose another output path",
    ))
}

#[cfg(test)]
mod tests {
    use isodelta_model::CancellationToken;

    use super::*;

    const FILES: [&str; 3] = ["a.tsv", "more/b.tsv", "done"];
    const OWNERSHIP: Ownership = Ownership::from_predicate(|_, _| true);

    fn stage_files(directory: &Path, names: &[&str], text: &str) -> Staging {
        let staging = Staging::new(directory, OWNERSHIP).unwrap();
        for name in names {
            staging.write_file(Path::new(name), |writer| writer.write_all(text.as_bytes())).unwrap();
        }
        staging
    }

    fn read_files(directory: &Path) -> [String; 3] {
        FILES.map(|name| fs::read_to_string(directory.join(name)).unwrap_or_default())
    }

    #[test]
    fn kill_after_any_rename_leaves_one_complete_run() {
        for rename_count in 0..=6 {
            let directory = TempDir::new().unwrap();
            let directory = directory.path();
            stage_files(directory, &["stale", FILES[1], FILES[2]], "old").commit_files(&Inputs::default()).unwrap();
            fs::write(directory.join("notes"), "mine").unwrap();

            let mut killed = stage_files(directory, &FILES, "new");
            let transaction = Transaction {
                staging_directory: killed.staging_directory.path(),
                output_directory: directory,
                written_paths: FILES.map(PathBuf::from).into(),
                removed_paths: vec!["stale".into()],
            };
            transaction.write_journal().unwrap();
            for [from, to] in transaction.list_renames().into_iter().take(rename_count) {
                fs::rename(from, to).unwrap();
            }
            killed.staging_directory.disable_cleanup(true);
            drop(killed);

            let is_complete = rename_count == 6;
            let expected = if is_complete { ["new"; 3] } else { ["", "old", "old"] };
            assert!(!directory.join("done").exists() || read_files(directory) == expected, "{rename_count} renames");
            drop(Staging::new(directory, OWNERSHIP).unwrap());
            assert_eq!(read_files(directory), expected, "{rename_count} renames");
            assert_eq!(directory.join("stale").exists(), !is_complete);
            assert_eq!(fs::read_dir(directory).unwrap().count(), 4);
        }
    }

    #[test]
    fn recovery_skips_the_staging_directory_of_a_running_process() {
        let directory = TempDir::new().unwrap();
        let slow = stage_files(directory.path(), &FILES, "slow");
        stage_files(directory.path(), &FILES, "fast").commit_files(&Inputs::default()).unwrap();
        slow.commit_files(&Inputs::default()).unwrap();
        assert_eq!(read_files(directory.path()), ["slow"; 3]);
    }

    #[test]
    fn write_error_or_cancellation_leaves_the_directory_unchanged() {
        let directory = TempDir::new().unwrap();
        stage_files(directory.path(), &FILES, "old").commit_files(&Inputs::default()).unwrap();
        let staging = stage_files(directory.path(), &FILES[..2], "new");
        assert!(staging.write_file(Path::new("done"), |_| Err(io::ErrorKind::StorageFull.into())).is_err());
        drop(staging);
        let cancellation = CancellationToken::default();
        cancellation.cancel();
        assert!(stage_files(directory.path(), &FILES, "new").commit_files(&Inputs::new(&cancellation)).is_err());
        assert_eq!(read_files(directory.path()), ["old"; 3]);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 3);
    }
}
