//! A command with its options and its output path, as the command line, Python and R run it.

use std::path::{Path, PathBuf};

use isodelta_formats::output::FrameReceiver;

use crate::{
    Analysis, CompareOptions, CountOptions, Demo, Error, EvaluateOptions, ExpressionOptions, IndexOptions, Part,
    PlotOptions, PowerOptions, Result, RunContext, SimulateCountsOptions, SimulateReadsOptions,
};

/// A call of one function of this crate. The path is the output, which is optional if tables can be returned.
#[derive(Debug)]
#[non_exhaustive]
pub enum Command {
    /// [`compare`](fn@crate::compare). Counts are cached in the output directory, unless `counts_folder` is set.
    Compare(Box<CompareOptions>, Option<PathBuf>),
    /// [`expression`](fn@crate::expression).
    Expression(ExpressionOptions, Option<PathBuf>),
    /// [`plot`](fn@crate::plot).
    Plot(PlotOptions, PathBuf),
    /// [`check`](fn@crate::check).
    Check(Box<CompareOptions>),
    /// [`index`](fn@crate::index).
    Index(IndexOptions, PathBuf),
    /// [`count`](fn@crate::count).
    Count(CountOptions, PathBuf),
    /// [`count_sample`](crate::count_sample), with the sample's name.
    CountSample(CountOptions, String, PathBuf),
    /// [`count_jobs`](crate::count_jobs), whose summary is JSON.
    CountJobs(CountOptions),
    /// [`shard`](fn@crate::shard).
    Shard(Box<CompareOptions>, Part, PathBuf),
    /// [`demo`](fn@crate::demo), with its seed.
    Demo(u64, PathBuf),
    /// [`simulate_counts`](crate::simulate_counts).
    SimulateCounts(SimulateCountsOptions, PathBuf),
    /// [`simulate_reads`](crate::simulate_reads).
    SimulateReads(SimulateReadsOptions, PathBuf),
    /// [`power`](crate::power).
    Power(PowerOptions, PathBuf),
    /// [`evaluate`](fn@crate::evaluate).
    Evaluate(EvaluateOptions, Option<PathBuf>),
}

/// More threads than any node has cores.
const MAX_THREADS: usize = 4096;

fn format_location(output_directory: &Path) -> String {
    format!("The results are in {}", output_directory.display())
}

/// Writes `analysis`, and returns its summary.
fn write_analysis(
    analysis: &Analysis,
    output_directory: Option<&Path>,
    frames: Option<FrameReceiver>,
) -> Result<String> {
    analysis.write_outputs(output_directory, frames)?;
    let format_hint =
        |directory| format!("{}: open {}", format_location(directory), directory.join("report.html").display());
    Ok(format!("{analysis}{}", output_directory.map_or_default(format_hint)))
}

impl Command {
    /// Runs the command on a new pool of `thread_count` threads, or one per core if that is 0, and returns its summary.
    ///
    /// Any `frames` receives each result table of `compare`, `expression` and `evaluate`.
    ///
    /// # Errors
    /// Fails as the command's function does, or if the threads cannot be started.
    pub fn run(self, thread_count: usize, run: RunContext, frames: Option<FrameReceiver>) -> Result<String> {
        crate::options::validation::validate_range("threads", thread_count, 0..=MAX_THREADS)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build();
        let pool =
            pool.map_err(|error| Error::Option(format!("cannot start the threads: {error}. Lower --threads")))?;
        pool.install(|| self.dispatch(run, frames))
    }

    fn dispatch(self, run: RunContext, frames: Option<FrameReceiver>) -> Result<String> {
        Ok(match self {
            Self::Compare(mut options, output) => {
                if let Some(output) = &output {
                    options.input.counting.counts_folder.get_or_insert(output.join("counts"));
                }
                write_analysis(&crate::compare(&options, run)?, output.as_deref(), frames)?
            }
            Self::Expression(options, output) => {
                write_analysis(&crate::expression(&options, run)?, output.as_deref(), frames)?
            }
            Self::Plot(options, output) => {
                crate::plot(&options, &output)?;
                format!("The figure is in {}", output.display())
            }
            Self::Check(options) => crate::check(&options, run)?.to_string(),
            Self::Index(options, output) => {
                format!("{} transcripts are indexed in {}", crate::index(&options, &output, run)?, output.display())
            }
            Self::Count(options, output) => {
                let counted = crate::count(&options, &output, run)?;
                format!("{counted}The sheet for `isodelta compare` is {}", counted.sheet.display())
            }
            Self::CountSample(options, name, output) => {
                let sample = crate::count_sample(&options, &name, &output, run)?;
                let percent = sample.summary.percent_mapped();
                format!("{percent:.1}% of the fragments of {name} are counted in {}", sample.directory.display())
            }
            Self::CountJobs(options) => serde_json::to_string_pretty(&crate::count_jobs(&options)?)
                .map_err(|error| Error::Option(format!("the samples cannot be listed: {error}")))?,
            Self::Shard(options, part, output) => {
                crate::shard(&options, part, &output, run)?;
                format!("Shard {part} is in {}", output.display())
            }
            Self::Demo(seed, output) => {
                let Demo { analysis, evaluation } = crate::demo(&output, seed, run)?;
                format!("{analysis}{evaluation}{}", format_location(&output))
            }
            Self::SimulateCounts(options, output) => {
                format!("{}{}", crate::simulate_counts(&options, &output, run)?, format_location(&output))
            }
            Self::SimulateReads(options, output) => {
                format!("{}{}", crate::simulate_reads(&options, &output, run)?, format_location(&output))
            }
            Self::Power(options, output) => {
                let power = crate::power(&options, run)?;
                power.write(&output)?;
                format!("{power}{}", format_location(&output))
            }
            Self::Evaluate(options, output) => {
                let evaluation = crate::evaluate(&options, run)?;
                evaluation.write_outputs(output.as_deref(), frames)?;
                format!("{evaluation}{}", output.as_deref().map_or_default(format_location))
            }
        })
    }
}
