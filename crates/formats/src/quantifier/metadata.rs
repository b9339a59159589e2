//! A quantifier's metadata: salmon's `meta_info.json` and kallisto's `run_info.json`.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::input::Text;
use crate::input::paths::find_file;
use crate::{Error, Inputs, Result, format_list};

/// The allowed relative difference between the class total and the mapped reads.
const CLASS_TOTAL_TOLERANCE: f64 = 0.01;

/// A sample's read counts according to its quantifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadTotals {
    /// The number of reads or read pairs.
    pub processed: u64,
    /// The number that mapped to a transcript.
    pub mapped: u64,
    /// The remainder by reason, if isodelta counted the sample.
    pub unassigned: BTreeMap<String, u64>,
}

impl ReadTotals {
    /// Adds the totals of the `other` run of the sample.
    #[must_use]
    pub fn add_totals(mut self, other: Self) -> Self {
        other.unassigned.into_iter().for_each(|(reason, count)| *self.unassigned.entry(reason).or_default() += count);
        Self { processed: self.processed + other.processed, mapped: self.mapped + other.mapped, ..self }
    }
}

/// The section that `isodelta count` adds to `meta_info.json`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct IsodeltaSection {
    #[serde(rename = "lost")]
    unassigned: BTreeMap<String, u64>,
    sense_share: Option<f64>,
    long_reads: bool,
    library: Option<LibrarySection>,
    mode: ModeSection,
}

#[derive(Clone, Debug, Deserialize)]
struct LibrarySection {
    read_length: u32,
    three_prime_fraction: Option<f64>,
    is_single_hit: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct ModeSection {
    max_read_length: Option<u32>,
}

/// What the metadata says about a library, as it was quantified.
#[derive(Clone, Copy, Debug)]
pub struct LibraryType {
    /// Whether both mates were used.
    pub is_paired: Option<bool>,
    /// Whether the strand was used.
    pub is_stranded: Option<bool>,
    /// The proportion of fragments whose read 1 is sense.
    pub sense_proportion: Option<f64>,
    /// The length of short reads.
    pub read_length: Option<u32>,
    /// The mean fragment length, if it was measured.
    pub fragment_length: Option<f64>,
    /// The fraction of the fragments of long transcripts that is near the 3' end.
    pub three_prime_fraction: Option<f64>,
    /// Whether it is aligned to transcripts, with only one alignment for every read.
    pub is_single_hit: Option<bool>,
}

/// The metadata of a run. Every field is optional.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(alias = "n_processed")]
    num_processed: Option<f64>,
    #[serde(alias = "n_pseudoaligned")]
    num_mapped: Option<f64>,
    pub(super) num_bootstraps: Option<f64>,
    index_seq_hash: Option<String>,
    salmon_version: Option<String>,
    eq_class_properties: Option<Vec<String>>,
    quant_errors: Option<Vec<String>>,
    /// salmon's codes, such as `ISR` or `U`.
    library_types: Option<Vec<String>>,
    frag_length_mean: Option<f64>,
    /// kallisto's command line.
    call: Option<String>,
    isodelta: IsodeltaSection,
}

#[derive(Deserialize, Default)]
struct CommandInfo {
    #[serde(rename = "auxDir")]
    aux_directory: Option<String>,
}

/// Parses the file `name` in `directory`; the default value if it does not exist.
fn read_optional_json<T: DeserializeOwned + Default>(directory: &Path, name: &str, inputs: &Inputs) -> Result<T> {
    let Some(path) = find_file(directory, name) else { return Ok(T::default()) };
    serde_json::from_reader(BufReader::new(Text::open(&path, inputs)?.into_reader()))
        .map_err(|error| Error::new(&path, error, "Copy the directory again, or delete this file"))
}

/// Finds salmon's auxiliary directory, whose name is an option.
pub(super) fn find_aux_directory(directory: &Path, inputs: &Inputs) -> Result<PathBuf> {
    let command: CommandInfo = read_optional_json(directory, "cmd_info.json", inputs)?;
    Ok(directory.join(command.aux_directory.as_deref().unwrap_or("aux_info")))
}

impl Metadata {
    pub(super) fn read_salmon(aux_directory: &Path, inputs: &Inputs) -> Result<Self> {
        let metadata: Self = read_optional_json(aux_directory, "meta_info.json", inputs)?;
        match metadata.quant_errors.as_deref() {
            None | Some([]) => Ok(metadata),
            Some(errors) => {
                let (path, message) =
                    (aux_directory.join("meta_info.json"), format!("salmon failed with {}", format_list(errors)));
                Err(Error::new(&path, message, "Run it again, or delete the sample's row"))
            }
        }
    }

    /// Ignores parse errors: kallisto does not escape its command line, so a successful run can write invalid JSON.
    pub(crate) fn read_kallisto(directory: &Path, inputs: &Inputs) -> Self {
        let metadata: Self = read_optional_json(directory, "run_info.json", inputs).unwrap_or_default();
        // `kallisto pseudo` always reports zero mapped reads.
        Self { num_mapped: metadata.num_mapped.filter(|&mapped| mapped > 0.0), ..metadata }
    }

    /// The processed and the mapped reads; `None` unless both are known.
    pub fn to_read_totals(&self) -> Option<ReadTotals> {
        let (processed, mapped) = (self.num_processed? as u64, self.num_mapped? as u64);
        Some(ReadTotals { processed, mapped, unassigned: self.isodelta.unassigned.clone() })
    }

    /// The properties of the library, where they are recorded.
    pub fn to_library_type(&self) -> LibraryType {
        let (code, IsodeltaSection { sense_share, long_reads, library, mode, .. }) =
            (self.library_types.iter().flatten().next(), &self.isodelta);
        let has_flag =
            |flags: &[&str]| self.call.as_ref().map(|call| call.split(' ').any(|argument| flags.contains(&argument)));
        let is_paired =
            code.map(|code| code.starts_with(['I', 'O', 'M'])).or(has_flag(&["--single"]).map(|is_single| !is_single));
        let is_stranded = code.map(|code| code.contains('S')).or(has_flag(&["--fr-stranded", "--rf-stranded"]));
        let is_forward = code.map(|code| code.ends_with('F')).or(has_flag(&["--fr-stranded"])) == Some(true);
        LibraryType {
            is_paired,
            is_stranded,
            sense_proportion: sense_share
                .or(is_stranded.map(|is_stranded| if is_stranded { is_forward.into() } else { 0.5 })),
            read_length: library
                .as_ref()
                .filter(|_| !long_reads)
                .map(|library| library.read_length.min(mode.max_read_length.unwrap_or(u32::MAX))),
            fragment_length: self.frag_length_mean.filter(|&mean| mean > 0.0 && is_paired == Some(true)),
            three_prime_fraction: library.as_ref().and_then(|library| library.three_prime_fraction),
            is_single_hit: library.as_ref().map(|library| library.is_single_hit),
        }
    }

    /// The hash of the index's sequences. salmon has none in alignment mode.
    pub fn index_seq_hash(&self) -> Option<&str> {
        self.index_seq_hash.as_deref().filter(|hash| !hash.is_empty())
    }

    /// Whether the rows of the class file may have the bins of range factorisation, as salmon 0.x writes them.
    pub(super) fn may_have_bins(&self) -> bool {
        self.salmon_version.as_ref().is_some_and(|version| version.starts_with("0."))
            && self.eq_class_properties.iter().flatten().any(|property| property == "range_factorized")
    }

    /// Like [`Self::validate_class_total`], but a smaller total may equal `estimated_reads`: in alignment mode, salmon
    /// counts the fragments on the wrong strand as mapped.
    pub(super) fn validate_salmon_total(&self, path: &Path, total_reads: f64, estimated_reads: f64) -> Result<()> {
        if self.num_mapped > Some(total_reads)
            && (total_reads - estimated_reads).abs() <= CLASS_TOTAL_TOLERANCE * estimated_reads
        {
            return Ok(());
        }
        self.validate_class_total(path, total_reads)
    }

    /// Rejects the class file at `path` if its `total_reads` differs from the mapped reads.
    pub(crate) fn validate_class_total(&self, path: &Path, total_reads: f64) -> Result<()> {
        match self.num_mapped.filter(|mapped| (total_reads - mapped).abs() > CLASS_TOTAL_TOLERANCE * mapped) {
            None => Ok(()),
            Some(mapped) => {
                let message = format!(
                    "the classes hold {total_reads} fragments, but the run's metadata says that {mapped} mapped"
                );
                Err(Error::new(path, message, "The files are incomplete or from different runs: quantify again"))
            }
        }
    }
}
