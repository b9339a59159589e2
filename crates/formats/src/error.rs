//! File errors, each with a location, a message and a hint.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A reader stops after this many row errors, because a file in the wrong format has one in every row.
const MAX_ROW_ERRORS: usize = 10;
const MAX_DISPLAYED_ERRORS: usize = 100;
const MAX_QUOTED_BYTES: usize = 160;
const MAX_LISTED_VALUES: usize = 8;

/// One or more errors in input or output files.
#[derive(Debug)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
struct Diagnostic {
    path: PathBuf,
    line: Option<u64>,
    message: String,
    hint: String,
    is_missing_sample: bool,
}

impl Error {
    /// Creates an error about the file at `path`, without a line number.
    pub fn new(path: &Path, message: impl Display, hint: impl Display) -> Self {
        Self::from_strings(path, message.to_string(), hint.to_string())
    }

    #[cold]
    fn from_strings(path: &Path, message: String, hint: String) -> Self {
        Self {
            diagnostics: vec![Diagnostic {
                path: path.to_owned(),
                line: None,
                message,
                hint,
                is_missing_sample: false,
            }],
        }
    }

    /// Wraps an I/O `error` from reading `path`.
    pub fn from_read(path: &Path, error: &io::Error) -> Self {
        let hint = match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::IsADirectory => "Check the path",
            io::ErrorKind::PermissionDenied => "Check its permissions",
            io::ErrorKind::FileTooLarge => "That is over a limit: check that this is the right file",
            _ => "It may be truncated or corrupt: copy or generate it again",
        };
        Self::new(path, format!("cannot be read: {error}"), hint)
    }

    /// Wraps an I/O `error` from writing `path`.
    pub fn from_write(path: &Path, error: &io::Error) -> Self {
        Self::new(path, format!("cannot be written: {error}"), "Choose a writable directory with free space")
    }

    fn update_diagnostics(mut self, update: impl FnMut(&mut Diagnostic)) -> Self {
        self.diagnostics.iter_mut().for_each(update);
        self
    }

    /// Sets the one-based line number.
    #[must_use]
    pub fn with_line(self, line: u64) -> Self {
        self.update_diagnostics(|diagnostic| diagnostic.line = Some(line))
    }

    /// Prefixes the message with the `sample` that the file belongs to.
    #[must_use]
    pub fn with_sample(self, sample: &str) -> Self {
        let sample = quote_value(sample);
        self.update_diagnostics(|diagnostic| diagnostic.message = format!("sample {sample}: {}", diagnostic.message))
    }

    /// Marks this as the error of a table that lacks a requested sample.
    pub(crate) fn mark_missing_sample(self) -> Self {
        self.update_diagnostics(|diagnostic| diagnostic.is_missing_sample = true)
    }

    /// Whether a table lacks a requested sample, which it may have under another name.
    pub fn is_missing_sample(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.is_missing_sample)
    }

    /// Replaces `old_prefix` with `new_prefix` in the paths that start with it.
    pub(crate) fn replace_path_prefix(self, old_prefix: &Path, new_prefix: &Path) -> Self {
        self.update_diagnostics(|diagnostic| {
            if let Ok(relative_path) = diagnostic.path.strip_prefix(old_prefix) {
                diagnostic.path = new_prefix.join(relative_path);
            }
        })
    }

    /// Appends the errors of `other`.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.diagnostics.extend(other.diagnostics);
        self
    }

    /// Splits this into single errors.
    pub fn into_single_errors(self) -> impl Iterator<Item = Self> {
        self.diagnostics.into_iter().map(|diagnostic| Self { diagnostics: vec![diagnostic] })
    }
}

/// Accumulates errors, so that one run reports all of them.
#[derive(Debug, Default)]
pub struct ErrorList {
    diagnostics: Vec<Diagnostic>,
}

impl ErrorList {
    /// Appends `error`.
    pub fn push(&mut self, error: Error) {
        self.diagnostics.extend(error.diagnostics);
    }

    /// Returns the value of `result`, or appends its error and returns `None`.
    pub fn record_result<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Appends any error of one row. Fails with all errors once there are [`MAX_ROW_ERRORS`].
    #[inline]
    pub(crate) fn record_row(&mut self, result: Result<()>) -> Result<()> {
        if self.record_result(result).is_none() && self.diagnostics.len() >= MAX_ROW_ERRORS {
            return std::mem::take(self).into_result();
        }
        Ok(())
    }

    /// Converts a non-empty list into one error.
    pub fn into_error(self) -> Error {
        Error { diagnostics: self.diagnostics }
    }

    /// Fails if the list is not empty.
    pub fn into_result(self) -> Result<()> {
        if self.diagnostics.is_empty() { Ok(()) } else { Err(self.into_error()) }
    }

    /// Returns all values of `results`, or else all of their errors.
    pub fn collect_results<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut errors = Self::default();
        let values = results.into_iter().filter_map(|result| errors.record_result(result)).collect();
        errors.into_result().map(|()| values)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let diagnostics = &self.diagnostics;
        if let [diagnostic] = &diagnostics[..] {
            return diagnostic.fmt(formatter);
        }
        write!(formatter, "{} errors:", diagnostics.len())?;
        for diagnostic in diagnostics.iter().take(MAX_DISPLAYED_ERRORS) {
            write!(formatter, "\n  - {diagnostic}")?;
        }
        match diagnostics.len().saturating_sub(MAX_DISPLAYED_ERRORS) {
            0 => Ok(()),
            omitted_count => write!(formatter, "\n  - and {omitted_count} more"),
        }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, message, hint, .. } = self;
        write!(formatter, "{}", path.display())?;
        if let Some(line) = line {
            write!(formatter, ", line {line}")?;
        }
        write!(formatter, ": {message}. {hint}")
    }
}

impl std::error::Error for Error {}

/// Formats an input `value` for a message: in backticks, truncated, and with control characters escaped.
pub fn quote_value(value: impl AsRef<[u8]>) -> String {
    quote_bytes(value.as_ref())
}

fn quote_bytes(value: &[u8]) -> String {
    let text = String::from_utf8_lossy(&value[..value.len().min(MAX_QUOTED_BYTES)]);
    let escape_control = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    let ellipsis = if value.len() > MAX_QUOTED_BYTES { "…" } else { "" };
    format!("`{}{ellipsis}`", text.chars().map(escape_control).join(""))
}

/// Formats the first few `values` for a message, followed by the count of the rest.
pub fn format_list<T: AsRef<[u8]>>(values: impl IntoIterator<Item = T>) -> String {
    let mut values = values.into_iter();
    let listed: Vec<String> = values.by_ref().take(MAX_LISTED_VALUES).map(quote_value).collect();
    match values.count() {
        0 => listed.join(", "),
        omitted_count => format!("{} and {omitted_count} more", listed.join(", ")),
    }
}
