//! Finding files by name, with or without a compression extension.

use std::path::{Path, PathBuf};

const COMPRESSION_EXTENSIONS: [&str; 4] = [".gz", ".bz2", ".xz", ".zst"];

/// Finds the file `name` in `directory`, compressed or not.
pub(crate) fn find_file(directory: &Path, name: &str) -> Option<PathBuf> {
    let extensions = std::iter::once("").chain(COMPRESSION_EXTENSIONS);
    extensions.map(|extension| directory.join(format!("{name}{extension}"))).find(|path| path.is_file())
}

/// The file name of `path` without any compression extension.
pub(crate) fn get_uncompressed_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    COMPRESSION_EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// Whether `path` is a hidden file, such as the `._*` files of macOS.
pub(crate) fn is_hidden(path: &Path) -> bool {
    get_uncompressed_name(path).starts_with('.')
}

/// Lists the visible files of `directory` whose uncompressed name ends with `suffix`, sorted.
pub(crate) fn list_files_with_suffix(directory: &Path, suffix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory.join(".")).into_iter().flatten().flatten();
    let paths = entries.map(|entry| directory.join(entry.file_name()));
    let mut files: Vec<_> =
        paths.filter(|path| get_uncompressed_name(path).ends_with(suffix) && !is_hidden(path)).collect();
    files.sort();
    files.dedup_by(|a, b| get_uncompressed_name(a) == get_uncompressed_name(b));
    files
}

/// `path` itself if it is a directory, and otherwise its parent.
pub(crate) fn get_directory(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}
