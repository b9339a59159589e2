//! The error of a simulation.

use isodelta_model::Cancelled;
use isodelta_stats::design::DesignError;

/// The result of a simulation.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a simulation failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The inputs cannot supply what the options request.
    #[error("{message}. {hint}")]
    Infeasible {
        /// What is missing.
        message: String,
        /// Which option or input to change.
        hint: &'static str,
    },
    /// The design of a simulated experiment cannot be fitted.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// The run was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, hint: &'static str) -> Self {
        Self::Infeasible { message: message.into(), hint }
    }
}
