//! The accepted headers of a sample sheet's standard columns, in normalised form and in order of preference.

pub(super) const SAMPLE_ALIASES: &[&str] =
    &["sample", "sampleid", "samplename", "samples", "label", "name", "names", "id", "run"];
/// The number of leading [`SAMPLE_ALIASES`] that can mean nothing else.
pub(super) const SPECIFIC_SAMPLE_ALIAS_COUNT: usize = 4;

/// The headers that R and pandas give to a column of row names.
pub(super) const ROW_NAME_ALIASES: &[&str] =
    &["", "x", "1", "v1", "unnamed0", "rownames", "rowname", "index", "indexlevel0"];

/// The columns that tell the sequencing runs of one sample apart.
pub(super) const RUN_ALIASES: &[&str] = &["run", "runid", "runaccession", "srarun", "lane"];

/// The column of BAM, SAM or CRAM files.
pub const ALIGNMENT_ALIASES: &[&str] =
    &["bam", "cram", "sam", "genomebam", "transcriptomebam", "alignments", "bamfile"];

/// The column that the default design tests.
pub const CONDITION_ALIASES: &[&str] = &["condition", "conditions", "group", "treatment"];
pub(super) const PATH_ALIASES: &[&str] = &[
    "path",
    "paths",
    "salmon",
    "salmonresults",
    "kallisto",
    "rsem",
    "stringtie",
    "oarfish",
    "isoquant",
    "quant",
    "file",
    "files",
    "filename",
    "folder",
    "dir",
    "directory",
];
/// The column of single-end reads, or of first mates.
pub const FASTQ_1_ALIASES: &[&str] = &["fastq1", "fastq", "fq1", "r1", "read1", "reads1", "reads", "fw"];

/// Columns whose numbers are categorical: donor 3 is not three times donor 1.
pub(super) const FACTOR_ALIASES: &[&str] = &[
    "condition",
    "group",
    "treatment",
    "donor",
    "subject",
    "patient",
    "individual",
    "participant",
    "person",
    "animal",
    "mouse",
    "pair",
    "block",
    "batch",
    "replicate",
    "rep",
    "lane",
    "flowcell",
    "run",
    "plate",
    "litter",
    "family",
    "cage",
    "clone",
    "line",
    "cellline",
    "site",
    "lab",
    "centre",
    "center",
    "cluster",
    "genotype",
    "strain",
    "sample",
    "experiment",
    "study",
    "cohort",
];
