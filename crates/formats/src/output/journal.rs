//! Replacing several files as one transaction.
//!
//! A rename is atomic for one file only. So the old files are first moved to backups in reverse order, and the new
//! ones are then moved in forward order: a directory that has the last file has all files of one run. A journal
//! lists the files meanwhile. An error is rolled back immediately, and a killed process by the next run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

pub(super) const JOURNAL_FILE: &str = "journal";
/// Lists the files that are removed without a replacement. It is written before [`JOURNAL_FILE`].
const REMOVALS_FILE: &str = "removals";

/// The three paths of one file.
struct Replacement {
    staged: PathBuf,
    target: PathBuf,
    backup: PathBuf,
}

/// Its paths are relative to `output_directory`.
pub(super) struct Transaction<'a> {
    pub staging_directory: &'a Path,
    pub output_directory: &'a Path,
    pub written_paths: Vec<PathBuf>,
    pub removed_paths: Vec<PathBuf>,
}

/// Whether `path` exists, counting a dangling symbolic link.
pub(super) fn has_entry(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether `relative_path` has neither a root nor a `..` component.
pub(super) fn is_within_directory(relative_path: &Path) -> bool {
    relative_path.components().all(|component| matches!(component, Component::Normal(_)))
}

/// A staged file is named by its index.
pub(super) fn get_staged_path(staging_directory: &Path, index: usize) -> PathBuf {
    staging_directory.join(index.to_string())
}

impl Transaction<'_> {
    /// Lists the removed files, whose staged paths do not exist, and then the written ones.
    fn list_replacements(&self) -> Vec<Replacement> {
        let build_replacement = |(relative_path, index): (&PathBuf, usize)| Replacement {
            staged: get_staged_path(self.staging_directory, index),
            target: self.output_directory.join(relative_path),
            backup: self.staging_directory.join(format!("{index}.earlier")),
        };
        let removed = self.removed_paths.iter().zip(self.written_paths.len()..);
        removed.chain(self.written_paths.iter().zip(0..)).map(build_replacement).collect()
    }

    pub fn write_journal(&self) -> io::Result<()> {
        for (name, paths) in [(REMOVALS_FILE, &self.removed_paths), (JOURNAL_FILE, &self.written_paths)] {
            let mut journal = File::create(self.staging_directory.join(name))?;
            journal.write_all(&serde_json::to_vec(paths)?)?;
            journal.sync_data()?;
        }
        Ok(())
    }

    /// Lists the source and the destination of each rename, in execution order.
    pub fn list_renames(&self) -> Vec<[PathBuf; 2]> {
        let replacements = self.list_replacements();
        let existing = replacements.iter().rev().filter(|file| has_entry(&file.target));
        let backups = existing.map(|file| [file.target.clone(), file.backup.clone()]);
        let written = replacements[self.removed_paths.len()..].iter();
        backups.chain(written.map(|file| [file.staged.clone(), file.target.clone()])).collect()
    }

    pub fn apply_renames(&self) -> io::Result<()> {
        let mut directories = self.written_paths.iter().filter_map(|path| path.parent());
        directories.try_for_each(|directory| fs::create_dir_all(self.output_directory.join(directory)))?;
        // A single rename is atomic, and needs no journal.
        if let [file] = &self.list_replacements()[..] {
            return fs::rename(&file.staged, &file.target);
        }
        self.write_journal()?;
        self.list_renames().into_iter().try_for_each(|[from, to]| fs::rename(from, to))?;
        for directory in
            self.removed_paths.iter().flat_map(|path| path.ancestors().skip(1)).filter(|path| !path.is_empty())
        {
            // This fails unless the directory is now empty.
            _ = fs::remove_dir(self.output_directory.join(directory));
        }
        Ok(())
    }

    /// Restores the backups, unless all new files have been moved.
    pub fn roll_back(&self) -> io::Result<()> {
        let replacements = self.list_replacements();
        if self.written_paths.is_empty() || replacements.last().is_some_and(|last| !has_entry(&last.staged)) {
            return Ok(());
        }
        for (index, file) in replacements.iter().enumerate() {
            if index >= self.removed_paths.len() && !has_entry(&file.staged) && has_entry(&file.target) {
                fs::rename(&file.target, &file.staged)?;
            }
            if has_entry(&file.backup) {
                fs::rename(&file.backup, &file.target)?;
            }
        }
        Ok(())
    }
}

/// Rolls back the transaction in the journal of `staging_directory`.
pub(super) fn roll_back_journal(staging_directory: &Path, output_directory: &Path) -> io::Result<()> {
    // A truncated journal means that no rename had started.
    let [written_paths, removed_paths]: [Vec<PathBuf>; 2] = [JOURNAL_FILE, REMOVALS_FILE].map(|name| {
        serde_json::from_slice(&fs::read(staging_directory.join(name)).unwrap_or_default()).unwrap_or_default()
    });
    if written_paths.iter().chain(&removed_paths).all(|path| is_within_directory(path)) {
        Transaction { staging_directory, output_directory, written_paths, removed_paths }.roll_back()?;
    }
    fs::remove_file(staging_directory.join(JOURNAL_FILE))
}
