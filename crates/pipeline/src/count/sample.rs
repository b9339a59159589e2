//! Counting and validation of one sample.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use isodelta_formats::{Error, Result, is_pipe};
use isodelta_mapper::{ClassCounter, CountingMode, LibraryProfile, Quantification};
use isodelta_model::Strandedness;
use isodelta_quant::LengthMoments;
use serde_json::{Value, json};

use super::modes::infer_read_kind;
use super::reference::Reference;
use super::results::{CountedSample, SampleSummary};
use super::sample_directory::{read_cached_summary, write_sample};
use super::sources::SampleSource;
use crate::{ReadOptions, RunContext};

/// `--min-mapped` does not apply to a sample with fewer fragments, whose mapping rate is too imprecise.
pub(super) const MIN_FRAGMENTS_FOR_RATE: u64 = 100;

pub(super) struct SampleTask<'a> {
    pub source: &'a SampleSource,
    pub reference: &'a Reference,
    pub options: &'a ReadOptions,
    pub run: &'a RunContext<'a>,
}

impl SampleTask<'_> {
    /// Counts the sample into `directory` as its own library requires, unless the counts there are up to date.
    pub fn count_or_reuse(&self, directory: PathBuf) -> isodelta_mapper::Result<CountedSample> {
        let Self { source, reference, options, run } = self;
        let (name, settings) = (source.name.clone(), self.serialize_settings()?);
        if let Some(summary) = read_cached_summary(&directory, &settings).filter(|_| self.find_pipe().is_none()) {
            self.validate_mapping_rate(&summary)?;
            return Ok(CountedSample { name, directory, summary, is_reused: true, settings });
        }

        let declared_kind = options.read_length.to_read_kind(reference);
        let read_kind = declared_kind.map_or_else(|| reference.predict_read_kind(source, &run.context), Ok)?;
        let mut mode = CountingMode { read_kind, ..CountingMode::default() };
        let mut counter = reference.count_fragments(source, mode, &run.context)?;
        let library = counter.compute_profile();
        mode.read_kind = declared_kind.unwrap_or_else(|| infer_read_kind(&library, reference));
        if mode.read_kind != read_kind {
            counter = self.count_again(mode)?;
        }
        let summary = self.quantify_sample(counter, library, mode, &directory, &settings)?;
        Ok(CountedSample { name, directory, summary, is_reused: false, settings })
    }

    /// Replaces the counts of `sample` with those in `mode`.
    pub fn recount_sample(&self, sample: &mut CountedSample, mode: CountingMode) -> isodelta_mapper::Result<()> {
        sample.summary = self.quantify_sample(
            self.count_again(mode)?,
            sample.summary.library,
            mode,
            &sample.directory,
            &sample.settings,
        )?;
        sample.is_reused = false;
        Ok(())
    }

    fn find_pipe(&self) -> Option<&PathBuf> {
        self.source.runs.iter().flatten().find(|path| is_pipe(path))
    }

    fn count_again(&self, mode: CountingMode) -> isodelta_mapper::Result<ClassCounter> {
        if let Some(path) = self.find_pipe() {
            let message =
                "is a pipe, but must be read again: it has 3' tags, or differs in kind from the other libraries";
            return Err(Error::new(path, message, "Give a file; for 3' tags, --read-length tags suffices").into());
        }
        self.reference.count_fragments(self.source, mode, &self.run.context)
    }

    /// Estimates the reads of each transcript, validates them, and writes them to `directory`.
    fn quantify_sample(
        &self,
        counter: ClassCounter,
        library: LibraryProfile,
        mode: CountingMode,
        directory: &Path,
        settings: &Value,
    ) -> Result<SampleSummary> {
        let Self { source, reference, options, run } = self;
        let length_prior = LengthMoments { mean: options.fragment_mean.into(), sd: options.fragment_sd.into() };
        let declared_strandedness = source.library.to_strandedness();
        let quantification =
            Quantification::estimate(counter, &reference.lengths, mode, declared_strandedness, length_prior);
        let is_stranded =
            declared_strandedness.unwrap_or(quantification.inferred_strandedness) != Strandedness::Unstranded;
        let summary = SampleSummary::new(&quantification, is_stranded, library, mode);
        self.validate_strandedness(&quantification, &summary)?;
        self.validate_mapping_rate(&summary)?;
        write_sample(directory, &quantification, &summary, reference, settings, &run.inputs).map(|()| summary)
    }

    /// Returns everything that the counts depend on. Its JSON text is hashed, so the keys and their order are fixed.
    fn serialize_settings(&self) -> Result<Value> {
        let serialize_run =
            |paths: &Vec<PathBuf>| paths.iter().map(|path| describe_file(path)).collect::<Result<Value>>();
        Ok(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "reference": self.reference.digest.to_string(),
            "runs": self.source.runs.iter().map(serialize_run).collect::<Result<Value>>()?,
            "strandedness": self.source.library,
            "read_length": self.options.read_length,
            "fragment_length": [self.options.fragment_mean, self.options.fragment_sd],
        }))
    }

    /// Fails if the declared strandedness is the opposite of the inferred one.
    fn validate_strandedness(&self, quantification: &Quantification, summary: &SampleSummary) -> Result<()> {
        let (applied, inferred) = (quantification.strandedness, quantification.inferred_strandedness);
        if applied != inferred && ![applied, inferred].contains(&Strandedness::Unstranded) {
            let (declared, percent) = (&summary.strandedness, 100.0 * summary.sense_proportion);
            let message = format!("is declared as {declared}, but {percent:.0}% of its first reads are sense");
            return Err(Error::new(self.source.first_path(), message, "Correct its strandedness, or write `auto`"));
        }
        Ok(())
    }

    fn validate_mapping_rate(&self, summary: &SampleSummary) -> Result<()> {
        let (percent, fragment_count) = (summary.percent_mapped(), summary.fragment_count);
        if fragment_count >= MIN_FRAGMENTS_FOR_RATE && percent < self.options.min_mapped.into() {
            let message = format!("only {percent:.1}% of {fragment_count} fragments map to the transcripts");
            let hint =
                "Check that the index or annotation is of this species and assembly; if it is, lower --min-mapped";
            return Err(Error::new(self.source.first_path(), message, hint));
        }
        Ok(())
    }
}

/// Identifies a file by path, size and modification time, because hashing it would mean reading it on every rerun.
fn describe_file(path: &Path) -> Result<Value> {
    let metadata = path.metadata().map_err(|error| Error::from_read(path, &error))?;
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    Ok(
        json!({"path": path.to_string_lossy(), "bytes": metadata.len(), "modified": modified.map(|time| time.as_secs_f64())}),
    )
}
