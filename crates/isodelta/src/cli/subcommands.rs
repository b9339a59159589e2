//! The subcommands that run a [`Command`] of the library.

use std::path::PathBuf;

use super::arguments::{
    CompareArguments, CountArguments, EvaluateArguments, ExpressionArguments, IndexArguments, PlotArguments,
    PowerArguments, SimulateCountsArguments, SimulateReadsArguments, USAGE_METHODS, parse_variant,
};
use crate::{
    Command, CompareOptions, ExpressionMethod, ExpressionOptions, Method, Part, PowerOptions, SimulateCountsOptions,
    SimulateReadsOptions,
};

const EXPRESSION_METHODS: &[(&str, &str)] = &[
    ("linear", "The test of `compare`: a linear model with empirical Bayes dispersions; for counts"),
    ("empire", "EmpiRe: fold changes against each condition's empirical error distribution"),
    ("ms-empire", "MS-EmpiRe: the same with pooled errors, and outlying peptides down-weighted; for peptides"),
];

#[derive(clap::Args)]
pub struct MethodArguments {
    /// The test for transcript usage; repeat it to compare methods, of which the first fills the main tables
    #[arg(long, value_delimiter = ',', default_value = "pairs", value_parser = parse_variant::<Method>(USAGE_METHODS))]
    method: Vec<Method>,
    #[command(flatten)]
    arguments: CompareArguments,
}

impl MethodArguments {
    fn into_options(self, seed: u64) -> Box<CompareOptions> {
        let (mut options, mut methods) = (CompareOptions::from(self.arguments), self.method.into_iter());
        (options.method, options.more_methods, options.seed) =
            (methods.next().unwrap_or_default(), methods.collect(), seed);
        options.into()
    }
}

#[derive(clap::Args)]
pub struct OutputDirectory {
    /// The output directory
    #[arg(long = "output", short = 'o', value_name = "DIR")]
    path: PathBuf,
}

#[derive(clap::Subcommand)]
pub enum PipelineSubcommand {
    /// Find genes whose isoform usage or expression differs between conditions
    Compare {
        #[command(flatten)]
        output: OutputDirectory,
        #[command(flatten)]
        arguments: MethodArguments,
    },
    /// Find genes or proteins whose expression differs, from gene counts or peptide intensities
    Expression {
        #[command(flatten)]
        output: OutputDirectory,
        /// The test; repeat it to compare methods [default: linear for counts, empire for peptides]
        #[arg(long, value_delimiter = ',', value_parser = parse_variant::<ExpressionMethod>(EXPRESSION_METHODS))]
        method: Vec<ExpressionMethod>,
        #[command(flatten)]
        arguments: ExpressionArguments,
    },
    /// Draw genes of a result directory as SVG, PDF or PNG
    Plot {
        /// The figure, ending in .svg, .pdf or .png
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        arguments: PlotArguments,
    },
    /// List every error that would stop `compare`, and any flagged sample; takes the same options
    Check {
        /// Ignored, so that `check` can replace `compare` in a command line
        #[arg(long, short, value_name = "DIR", hide = true)]
        output: Option<PathBuf>,
        #[command(flatten)]
        arguments: MethodArguments,
    },
    /// Build the mapper's index, from transcripts or from a genome and its annotation
    Index {
        /// The index file
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        arguments: IndexArguments,
    },
    /// Count reads (FASTQ) or alignments (BAM, CRAM) into equivalence classes, and write a sheet for `compare`
    Count {
        #[command(flatten)]
        output: OutputDirectory,
        /// Count only this sample, as one job on a cluster; a final run without it writes the sheet
        #[arg(long, value_name = "NAME")]
        sample: Option<String>,
        /// Count nothing, and print each sample's name, directory and files as JSON
        #[arg(long, conflicts_with = "sample")]
        list: bool,
        #[command(flatten)]
        arguments: CountArguments,
    },
    /// Sample a subset of the genes with bandits, as one job on a cluster; `compare --shards` merges the shards
    #[command(mut_arg("shards", |arg| arg.hide(true)), mut_arg("export", |arg| arg.hide(true)))]
    Shard {
        /// The shard file
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        /// The number of this shard and the number of shards, such as 3/20
        #[arg(long, value_name = "K/N")]
        part: Part,
        #[command(flatten)]
        arguments: CompareArguments,
    },
    /// Simulate a small experiment with known truth, analyse its reads, and score the results
    Demo {
        /// The directory for the experiment and its results
        #[arg(long, short, value_name = "DIR", default_value = "isodelta-demo")]
        output: PathBuf,
    },
    /// Simulate an experiment with known truth from your own counts
    #[command(subcommand)]
    Simulate(SimulateSubcommand),
    /// Score any tool's results against an experiment's truth
    Evaluate {
        #[command(flatten)]
        output: OutputDirectory,
        #[command(flatten)]
        arguments: EvaluateArguments,
    },
}

#[derive(clap::Subcommand)]
pub enum SimulateSubcommand {
    /// Add known changes to real counts
    Counts {
        #[command(flatten)]
        output: OutputDirectory,
        #[command(flatten)]
        arguments: SimulateCountsArguments,
    },
    /// Convert simulated counts to FASTQ files and their true alignments
    Reads {
        #[command(flatten)]
        output: OutputDirectory,
        #[command(flatten)]
        arguments: SimulateReadsArguments,
    },
    /// Estimate the recall by replicates, depth and effect size
    Power {
        #[command(flatten)]
        output: OutputDirectory,
        #[command(flatten)]
        arguments: PowerArguments,
    },
}

impl SimulateSubcommand {
    fn into_command(self, seed: u64) -> Command {
        match self {
            Self::Counts { output, arguments } => {
                let mut options = SimulateCountsOptions::from(arguments);
                options.seed = seed;
                Command::SimulateCounts(options, output.path)
            }
            Self::Reads { output, arguments } => {
                let mut options = SimulateReadsOptions::from(arguments);
                options.seed = seed;
                Command::SimulateReads(options, output.path)
            }
            Self::Power { output, arguments } => {
                let mut options = PowerOptions::from(arguments);
                options.seed = seed;
                Command::Power(options, output.path)
            }
        }
    }
}

impl PipelineSubcommand {
    pub fn into_command(self, seed: u64) -> Command {
        match self {
            Self::Compare { output, arguments } => Command::Compare(arguments.into_options(seed), Some(output.path)),
            Self::Expression { output, method, arguments } => {
                let (mut options, mut methods) = (ExpressionOptions::from(arguments), method.into_iter());
                (options.method, options.more_methods) = (methods.next(), methods.collect());
                Command::Expression(options, Some(output.path))
            }
            Self::Plot { output, arguments } => Command::Plot(arguments.into(), output),
            Self::Check { arguments, .. } => Command::Check(arguments.into_options(seed)),
            Self::Index { output, arguments } => Command::Index(arguments.into(), output),
            Self::Count { list: true, arguments, .. } => Command::CountJobs(arguments.into()),
            Self::Count { output, sample: Some(name), arguments, .. } => {
                Command::CountSample(arguments.into(), name, output.path)
            }
            Self::Count { output, arguments, .. } => Command::Count(arguments.into(), output.path),
            Self::Shard { output, part, arguments } => Command::Shard(
                MethodArguments { method: vec![Method::Bandits], arguments }.into_options(seed),
                part,
                output,
            ),
            Self::Demo { output } => Command::Demo(seed, output),
            Self::Simulate(subcommand) => subcommand.into_command(seed),
            Self::Evaluate { output, arguments } => Command::Evaluate(arguments.into(), Some(output.path)),
        }
    }
}
