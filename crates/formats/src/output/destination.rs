//! Where result tables are written: to files, to typed in-memory frames, or to both in one pass.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::staging::Staging;
use crate::frame::Frame;
use crate::{Error, Result};

/// Receives the rows of one table as tab-separated text, as typed columns, or as both.
pub struct TableSink<'a> {
    pub(super) text: Option<&'a mut dyn Write>,
    pub(super) frame: Option<&'a mut Frame>,
}

impl<'a, 'w> From<&'a mut (dyn Write + 'w)> for TableSink<'a> {
    fn from(writer: &'a mut (dyn Write + 'w)) -> Self {
        Self { text: Some(writer), frame: None }
    }
}

impl<'a> From<&'a mut Vec<u8>> for TableSink<'a> {
    fn from(buffer: &'a mut Vec<u8>) -> Self {
        Self { text: Some(buffer), frame: None }
    }
}

/// Receives each table as soon as it is complete, with its path relative to the result directory.
pub type FrameReceiver<'a> = &'a (dyn Fn(PathBuf, Frame) + Sync);

/// Receives all tables of a result.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// Receives them as files.
    pub files: Option<&'a Staging>,
    /// Receives them as typed columns.
    pub frames: Option<FrameReceiver<'a>>,
}

impl Destination<'_> {
    /// Writes the table at `relative_path` by calling `write_content`.
    pub fn write_table(
        &self,
        relative_path: &Path,
        write_content: impl FnOnce(TableSink) -> io::Result<()>,
    ) -> Result<()> {
        let mut columns = Frame::default();
        let frame = self.frames.is_some().then_some(&mut columns);
        match self.files {
            Some(staging) => {
                staging.write_file(relative_path, |writer| write_content(TableSink { text: Some(writer), frame }))?
            }
            None => write_content(TableSink { text: None, frame })
                .map_err(|error| Error::from_write(relative_path, &error))?,
        }
        if let Some(receive_frame) = self.frames {
            receive_frame(relative_path.to_owned(), columns);
        }
        Ok(())
    }
}
