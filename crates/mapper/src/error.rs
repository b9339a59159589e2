//! The error of indexing, mapping and counting.

use isodelta_model::Cancelled;

/// The result of indexing, mapping or counting.
pub type Result<T> = std::result::Result<T, Error>;

/// An invalid input file, or a cancelled run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is unreadable or invalid.
    #[error(transparent)]
    File(#[from] isodelta_formats::Error),
    /// The run was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// Prefixes a file error with the `sample` that the file belongs to.
    #[must_use]
    pub fn with_sample(self, sample: &str) -> Self {
        match self {
            Self::File(error) => Self::File(error.with_sample(sample)),
            Self::Cancelled(_) => self,
        }
    }
}
