//! The arguments of `simulate counts`, `simulate reads` and `simulate power`.

use std::path::PathBuf;

use super::{USAGE_METHODS, parse_variant};
use crate::{
    BiasOptions, Changes, Method, PowerOptions, Protocol, Scenario, SimulateCountsOptions, SimulateReadsOptions, Size,
    SourceOptions, Strandedness,
};

const SCENARIOS: &[(&str, &str)] = &[
    ("swap", "Each isoform has a real gene's counts, and a change swaps them with another's"),
    ("null", "The same real counts, without changes"),
    ("inverted", "Dirichlet-multinomial counts; the two major isoforms swap proportions"),
    ("permuted", "Dirichlet-multinomial counts; the four major isoforms are permuted"),
    ("three-groups", "As permuted, with the controls split into two groups"),
    ("dirichlet-null", "Dirichlet-multinomial counts, without changes"),
];
const STRANDS: &[(&str, &str)] = &[
    ("forward", "The first read is on the sense strand"),
    ("reverse", "The first read is on the antisense strand"),
    ("unstranded", "Either strand, at random"),
];

define_arguments! {
    SourceArguments for SourceOptions {
        /// Real gene counts in replicates of one condition, from any organism
        #[arg(long, value_name = "TABLE")]
        counts: PathBuf,
        /// The GTF or GFF3 whose transcripts are assigned those counts
        #[arg(long, value_name = "GTF")]
        annotation: PathBuf,
        /// A sample sheet that names the columns to use [default: all]
        #[arg(long, value_name = "SHEET")]
        samples: Option<PathBuf>,
        /// The condition to use, if the sheet has several
        #[arg(long, value_name = "LEVEL")]
        condition: Option<String>,
        /// A column of the sheet, such as a batch, whose levels are balanced between the two groups
        #[arg(long, value_name = "COLUMN")]
        balance: Option<String>,
    }
}

define_arguments! {
    #[command(next_help_heading = "Changes")]
    ChangeArguments for Changes {
        /// The count model and the kind of change
        #[arg(long, default_value = "swap", value_parser = parse_variant::<Scenario>(SCENARIOS))]
        scenario: Scenario,
        /// The fraction of multi-isoform genes whose isoform usage changes
        #[arg(long, value_name = "FRACTION", default_value_t = Changes::default().dtu)]
        dtu: f64,
        /// The fraction of genes whose expression changes
        #[arg(long, value_name = "FRACTION", default_value_t = Changes::default().de)]
        de: f64,
        /// The maximum number of genes [default: as many as --counts can supply; for power, 2000]
        #[arg(long, value_name = "N")]
        genes: Option<usize>,
        /// The precision of the Dirichlet distribution
        #[arg(long, value_name = "X", default_value_t = Changes::default().precision)]
        precision: f64,
    }
}

define_arguments! {
    #[command(next_help_heading = "Size")]
    SizeArguments for Size {
        /// The samples in each condition [default: 3; 6 for permuted; 3, 3 and 6 for three-groups]
        #[arg(long, value_name = "N")]
        replicates: Option<usize>,
        /// The depth, as a multiple of that of --counts; at most 1 for swap and null
        #[arg(long, value_name = "X", default_value_t = Size::default().depth)]
        depth: f64,
        /// One effect size, in log2 of the isoform ratio or the expression [default: random, as in the papers]
        #[arg(long, value_name = "LOG2")]
        effect: Option<f64>,
    }
}

define_arguments! {
    SimulateCountsArguments for SimulateCountsOptions {
        #[command(flatten)]
        source: SourceArguments,
        #[command(flatten)]
        changes: ChangeArguments,
        #[command(flatten)]
        size: SizeArguments,
    }
}

define_arguments! {
    #[command(next_help_heading = "Sequencing")]
    ProtocolArguments for Protocol {
        /// The read length
        #[arg(long, value_name = "BASES", default_value_t = Protocol::default().read_length)]
        read_length: u32,
        /// The mean fragment length
        #[arg(long, value_name = "BASES", default_value_t = Protocol::default().fragment_mean)]
        fragment_mean: f64,
        /// Its standard deviation
        #[arg(long, value_name = "BASES", default_value_t = Protocol::default().fragment_sd)]
        fragment_sd: f64,
        /// The substitution probability per base
        #[arg(long, value_name = "RATE", default_value_t = Protocol::default().error_rate)]
        error_rate: f64,
        /// The strandedness of the library
        #[arg(long, default_value = "forward", value_parser = parse_variant::<Strandedness>(STRANDS))]
        strandedness: Strandedness,
        /// Single-end reads instead of pairs
        #[arg(long)]
        single: bool,
    }
}

define_arguments! {
    #[command(next_help_heading = "Position bias")]
    BiasArguments for BiasOptions {
        /// A table as in EmpiReS: a transcript, its length, and the comma-separated read starts at each position
        #[arg(long, value_name = "TABLE")]
        bias: Option<PathBuf>,
        /// Or estimate that table from alignments to the genome, and save it as bias.tsv
        #[arg(long, value_name = "BAM", num_args = 1..)]
        bias_from: Vec<PathBuf>,
        /// The annotation of those alignments [default: --annotation]
        #[arg(long, value_name = "GTF")]
        bias_annotation: Option<PathBuf>,
        /// The minimum fragment count of a transcript whose bias is estimated
        #[arg(long, value_name = "N", default_value_t = BiasOptions::default().bias_min_reads)]
        bias_min_reads: u64,
    }
}

define_arguments! {
    SimulateReadsArguments for SimulateReadsOptions {
        /// A directory with samples.tsv and counts.tsv, as `simulate counts` writes it
        experiment: PathBuf,
        /// The GTF or GFF3 that the counts were simulated for
        #[arg(long, value_name = "GTF")]
        annotation: PathBuf,
        /// Its genome
        #[arg(long, value_name = "FASTA")]
        genome: Option<PathBuf>,
        /// Or its spliced transcripts
        #[arg(long, value_name = "FASTA")]
        transcripts: Option<PathBuf>,
        /// Omit the true alignments
        #[arg(long)]
        no_bam: bool,
        #[command(flatten)]
        protocol: ProtocolArguments,
        #[command(flatten)]
        bias: BiasArguments,
    }
}

define_arguments! {
    PowerArguments for PowerOptions {
        #[command(flatten)]
        source: SourceArguments,
        /// The samples in each condition [default: 2,3,4,6,8,12, limited by the samples of --counts]
        #[arg(long, value_name = "N,…", value_delimiter = ',')]
        replicates: Vec<usize>,
        /// The depths, as multiples of that of --counts
        #[arg(long, value_name = "X,…", value_delimiter = ',', default_values_t = PowerOptions::default().depths)]
        depths: Vec<f64>,
        /// The effect sizes, in log2 of the isoform ratio or the expression
        #[arg(long, value_name = "LOG2,…", value_delimiter = ',', default_values_t = PowerOptions::default().effects)]
        effects: Vec<f64>,
        /// The number of experiments for each combination
        #[arg(long, value_name = "N", default_value_t = PowerOptions::default().rounds)]
        rounds: usize,
        /// The test for transcript usage
        #[arg(long, default_value = "pairs", value_parser = parse_variant::<Method>(USAGE_METHODS))]
        method: Method,
        #[command(flatten)]
        changes: ChangeArguments,
    }
}
