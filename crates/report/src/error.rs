//! The error of rendering a figure.

use std::fmt::Display;

/// Why a figure cannot be rendered.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct RenderError {
    message: String,
}

impl RenderError {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string() }
    }
}
