//! The error of a command. Every message ends with a hint.

use isodelta_stats::design::DesignError;
use itertools::Itertools;

/// The result of a command.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] isodelta_formats::Error),
    /// The design cannot be fitted.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// The method cannot fit the design.
    #[error(transparent)]
    Method(#[from] isodelta_methods::UnsupportedDesign),
    /// The run was cancelled.
    #[error(transparent)]
    Cancelled(#[from] isodelta_model::Cancelled),
    /// Several errors, which are displayed one on each line.
    #[error("{} errors:\n{}", .0.len(), .0.iter().map(|error| format!("  - {error}")).join("\n"))]
    Several(Vec<Error>),
    /// An option is invalid, or is inconsistent with the data.
    #[error("{0}")]
    Option(String),
}

impl From<isodelta_mapper::Error> for Error {
    fn from(error: isodelta_mapper::Error) -> Self {
        match error {
            isodelta_mapper::Error::File(error) => Self::File(error),
            isodelta_mapper::Error::Cancelled(error) => Self::Cancelled(error),
        }
    }
}

impl Error {
    pub(crate) fn from_missing_option(option: &str) -> Self {
        Self::Option(format!("`{option}` is required. Give its path"))
    }
}

/// Accumulates errors of any kind, so that one run reports all of them.
#[derive(Debug, Default)]
pub(crate) struct ErrorCollector {
    errors: Vec<Error>,
}

impl ErrorCollector {
    pub fn push(&mut self, error: Error) {
        match error {
            Error::Several(errors) => self.errors.extend(errors),
            Error::File(error) => self.errors.extend(error.into_single_errors().map(Error::File)),
            error => self.errors.push(error),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    /// Returns the value of `result`, or appends its error and returns `None`.
    pub fn record_result<T>(&mut self, result: std::result::Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.push(error.into())).ok()
    }

    /// Returns `value` if there were no errors. `value` may be `None` only if there were some.
    pub fn into_result<T>(mut self, value: Option<T>) -> Result<T> {
        match (value, self.errors.len()) {
            (Some(value), 0) => Ok(value),
            (_, 1) => Err(self.errors.remove(0)),
            _ => Err(Error::Several(self.errors)),
        }
    }

    /// Returns all values of `results`, or else all of their errors.
    pub fn collect_results<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut errors = Self::default();
        let values = results.into_iter().filter_map(|result| errors.record_result(result)).collect();
        errors.into_result(Some(values))
    }
}
