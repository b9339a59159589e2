//! Counting as the first step of `compare` and `check`, for a sheet of reads or alignments.

use isodelta_formats::Error as FileError;
use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::output::Lock;
use isodelta_formats::sheet::Sheet;
use isodelta_mapper::Index;
use isodelta_model::Context;
use tempfile::TempDir;

use super::counter::Counter;
use super::reference::Reference;
use super::results::{Counted, CountedSample};
use super::sample_directory::read_cached_summary;
use super::sources::{InputKind, Precedence, Sources};
use crate::{CountingOptions, Result, RunContext};

/// Counted samples, whose directories are locked until this is dropped.
pub(crate) struct CountedInput {
    pub counted: Counted,
    _lock: Lock,
    /// Holds the counts if they are not cached.
    _temporary_directory: Option<TempDir>,
}

impl CountedInput {
    /// Fails if a sample was replaced since it was counted. `count --sample` takes no lock, so that jobs run in parallel.
    pub fn validate_unchanged(&self) -> Result<()> {
        let is_replaced = |sample: &&CountedSample| {
            read_cached_summary(&sample.directory, &sample.settings)
                .is_none_or(|summary| summary.mode != sample.summary.mode)
        };
        match self.counted.samples.iter().find(is_replaced) {
            Some(sample) => Err(FileError::new(
                &sample.directory,
                "was changed by another run",
                "Give each run its own --counts-folder",
            )
            .into()),
            None => Ok(()),
        }
    }
}

impl CountingOptions {
    /// Counts the reads or alignments of `sheet`, if it has any.
    pub(crate) fn count(
        &self,
        sheet: &Sheet,
        column: Option<&str>,
        annotation: Option<&LazyAnnotation>,
        run: &RunContext,
    ) -> Result<Option<CountedInput>> {
        let Some(sources) = Sources::find(sheet, column, &self.reads, Precedence::Counts)? else { return Ok(None) };
        let mut temporary_directory = None;
        let output_directory = match &self.counts_folder {
            Some(directory) => directory,
            None => {
                let directory =
                    tempfile::tempdir().map_err(|error| FileError::from_write(&std::env::temp_dir(), &error))?;
                temporary_directory.insert(directory).path()
            }
        };
        let (counted, lock) =
            Counter { sources, options: &self.reads, annotation, output_directory, run }.count_sheet(sheet)?;
        Ok(Some(CountedInput { counted, _lock: lock, _temporary_directory: temporary_directory }))
    }

    /// Validates the reference and the start of each file. Returns the input kind if `sheet` has reads or alignments.
    pub(crate) fn check(
        &self,
        sheet: &Sheet,
        column: Option<&str>,
        annotation: Option<&LazyAnnotation>,
    ) -> Result<Option<&'static str>> {
        let Some(sources) = Sources::find(sheet, column, &self.reads, Precedence::Counts)? else { return Ok(None) };
        sources.validate_files()?;
        match sources.kind {
            InputKind::Reads => {
                self.reads.index.as_deref().map(Index::read).transpose()?;
                Ok(Some("reads"))
            }
            InputKind::Alignments => {
                // Only the header is read, so there is nothing to cancel.
                Reference::from_alignments(&sources.samples[0], &self.reads, annotation, &Context::default())?;
                Ok(Some("alignments"))
            }
        }
    }
}
