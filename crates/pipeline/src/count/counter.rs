//! Counting several samples in parallel against one reference.

use std::path::Path;

use isodelta_formats::Error as FileError;
use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::output::Lock;
use isodelta_formats::sheet::Sheet;
use rayon::prelude::*;

use super::modes::CommonMode;
use super::notes::collect_notes;
use super::output_sheet::{SHEET_FILE, assign_directory_names, stage_sheet};
use super::reference::Reference;
use super::results::{Counted, CountedSample};
use super::sample::SampleTask;
use super::sample_directory::reject_foreign_counts;
use super::sources::{SampleSource, Sources};
use crate::error::ErrorCollector;
use crate::{ReadOptions, Result, RunContext};

const LOCK_FILE: &str = ".isodelta.counting";

/// The inputs and the destination of one counting run.
pub(super) struct Counter<'a> {
    pub sources: Sources,
    pub options: &'a ReadOptions,
    pub annotation: Option<&'a LazyAnnotation<'a>>,
    pub output_directory: &'a Path,
    pub run: &'a RunContext<'a>,
}

impl Counter<'_> {
    /// Counts all samples of `sheet` comparably, and writes a sheet that lists their directories.
    ///
    /// No other run does so in the output directory until the returned lock is dropped.
    pub fn count_sheet(&self, sheet: &Sheet) -> Result<(Counted, Lock)> {
        let directory_names = assign_directory_names(&sheet.sample_names());
        self.validate_paths(&directory_names)?;
        let staging = stage_sheet(sheet, &directory_names, self.output_directory, &self.run.inputs)?;
        let lock = self.lock_directory()?;
        let reference = &self.load_reference()?;
        let mut samples = self.count_samples(reference, &directory_names)?;

        let common_mode = CommonMode::select(&samples, reference, self.options)?;
        let tasks = self
            .sources
            .samples
            .iter()
            .zip(&mut samples)
            .map(|(source, sample)| (source, (common_mode.apply_to(&sample.summary, reference), sample)));
        let tasks = tasks.filter(|(_, (mode, sample))| *mode != sample.summary.mode).collect();
        self.run_tasks("Counting samples again", reference, tasks, |task, (mode, sample)| {
            task.recount_sample(sample, mode)
        })?;
        staging.commit_files(&self.run.inputs)?;

        let notes = [common_mode.notes, collect_notes(&samples, sheet, reference, self.options)].concat();
        Ok((Counted { notes, samples, sheet: self.output_directory.join(SHEET_FILE) }, lock))
    }

    fn lock_directory(&self) -> Result<Lock> {
        let path = self.output_directory.join(LOCK_FILE);
        let wait_for_lock = || {
            self.run
                .context
                .progress
                .inform(&format!("Waiting for another run in {}", self.output_directory.display()));
            Lock::acquire(&path, &self.run.inputs)
        };
        let result = Lock::try_acquire(&path).and_then(|lock| lock.map_or_else(wait_for_lock, Ok));
        self.run.context.check_cancelled()?;
        Ok(result.map_err(|error| FileError::from_write(self.output_directory, &error))?)
    }

    /// Rejects an invalid input file, or a sample directory that holds another program's counts.
    pub fn validate_paths(&self, directory_names: &[String]) -> Result<()> {
        self.sources.validate_files()?;
        Ok(directory_names.iter().try_for_each(|name| reject_foreign_counts(&self.output_directory.join(name)))?)
    }

    pub fn load_reference(&self) -> Result<Reference> {
        Reference::load(&self.sources, self.options, self.annotation, self.output_directory, self.run)
    }

    /// Counts each sample into the corresponding one of `directory_names`.
    pub fn count_samples(&self, reference: &Reference, directory_names: &[String]) -> Result<Vec<CountedSample>> {
        let tasks = self.sources.samples.iter().zip(directory_names).collect();
        self.run_tasks("Counting samples", reference, tasks, |task, name| {
            task.count_or_reuse(self.output_directory.join(name))
        })
    }

    /// Calls `run_task` with each of `tasks` in parallel, as the progress stage `stage`.
    fn run_tasks<Argument: Send, Output: Send>(
        &self,
        stage: &str,
        reference: &Reference,
        tasks: Vec<(&SampleSource, Argument)>,
        run_task: impl Fn(SampleTask, Argument) -> isodelta_mapper::Result<Output> + Sync,
    ) -> Result<Vec<Output>> {
        let Self { options, run, .. } = *self;
        run.context.begin_stage(stage, tasks.len())?;
        let run_for_sample = |(source, argument): (&SampleSource, Argument)| {
            let result = run_task(SampleTask { source, reference, options, run }, argument);
            run.context.advance_steps(1)?;
            Ok(result.map_err(|error| error.with_sample(&source.name))?)
        };
        // An error does not stop the other samples, so that a rerun repeats only those that failed.
        let results: Vec<_> = tasks.into_par_iter().with_max_len(1).map(run_for_sample).collect();
        run.context.check_cancelled()?;
        ErrorCollector::collect_results(results)
    }
}
