//! Where a reader's input comes from.

use std::path::{Path, PathBuf};

use crate::frame::Frame;

/// The input of a reader.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// A file or, for formats with several files, a directory.
    File(&'a Path),
    /// The content of one file, in any supported compression or container.
    Bytes {
        /// The name in error messages and digests.
        name: &'a Path,
        /// The content.
        bytes: &'a [u8],
    },
    /// Typed columns. Only readers of tables accept them.
    Frame {
        /// The name in error messages and digests.
        name: &'a Path,
        /// The columns.
        frame: &'a Frame,
    },
}

impl<'a> Source<'a> {
    /// The name in error messages and digests.
    pub fn name(self) -> &'a Path {
        match self {
            Self::File(name) | Self::Bytes { name, .. } | Self::Frame { name, .. } => name,
        }
    }

    /// The file system path; `None` for an in-memory source.
    pub fn as_path(self) -> Option<&'a Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) fn as_frame(self) -> Option<&'a Frame> {
        if let Self::Frame { frame, .. } = self { Some(frame) } else { None }
    }
}

impl<'a> From<&'a Path> for Source<'a> {
    fn from(path: &'a Path) -> Self {
        Self::File(path)
    }
}

impl<'a> From<&'a PathBuf> for Source<'a> {
    fn from(path: &'a PathBuf) -> Self {
        Self::File(path)
    }
}
