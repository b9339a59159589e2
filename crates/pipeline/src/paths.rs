//! Output paths, and directory names derived from user input.

use std::path::Path;

use isodelta_formats::output::{Ownership, Staging};
use isodelta_formats::{Error, Inputs, Result};

/// Fits the name limit of any file system, even at four bytes per character.
const MAX_NAME_CHARS: usize = 60;

/// Converts `name` to a single, visible path component that is valid on any system.
pub(crate) fn to_portable_name(name: &str) -> String {
    let replace_reserved = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let name: String = name.chars().map(replace_reserved).take(MAX_NAME_CHARS).collect();
    if name.starts_with('.') { format!("_{name}") } else { name }
}

/// Like [`to_portable_name`], and also safe in a workflow manager's patterns and shell commands.
pub(crate) fn to_workflow_name(name: &str) -> String {
    let replace_special =
        |(index, c): (usize, char)| if c.is_alphanumeric() || index > 0 && "-+. ".contains(c) { c } else { '_' };
    to_portable_name(&name.chars().enumerate().map(replace_special).collect::<String>())
}

/// The staging area of a command that writes one file.
pub(crate) struct OutputFile<'a> {
    pub staging: Staging,
    pub name: &'a Path,
}

impl<'a> OutputFile<'a> {
    /// Verifies that the file at `path` can be written, and that `ownership` recognises any file there.
    pub fn new(path: &'a Path, ownership: Ownership, inputs: &Inputs) -> Result<Self> {
        let name = path.file_name().filter(|_| !path.is_dir());
        let name = name.ok_or_else(|| Error::new(path, "is a directory", "Give the path of a file"))?;
        let directory = path.parent().filter(|directory| !directory.is_empty()).unwrap_or(Path::new("."));
        let (staging, name) = (Staging::new(directory, ownership)?, Path::new(name));
        staging.validate_target(name, inputs).map(|()| Self { staging, name })
    }
}
