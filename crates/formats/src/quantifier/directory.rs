//! Locating and reading the files of one sample.

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use isodelta_model::{ClassCount, ClassInterner, Sample};

use super::abundance::{Abundance, Reference};
use super::metadata::{Metadata, find_aux_directory};
use super::program::Program;
use super::replicates::{ReplicateDispersion, ReplicateFiles};
use super::salmon::SalmonClasses;
use crate::input::paths::{find_file, get_directory, get_uncompressed_name, list_files_with_suffix};
use crate::matrix::sparse::find_matrix;
use crate::{Error, Inputs, Result, format_list};

const SALMON_TABLE: &str = "quant.sf";
const KALLISTO_TABLE: &str = "abundance.tsv";
const SALMON_CLASSES: &str = "eq_classes.txt";
const FIXED_TABLE_NAMES: [&str; 4] = [SALMON_TABLE, KALLISTO_TABLE, "t_data.ctab", "counts_transcript.txt"];
/// The suffixes of the tables whose prefix the user chooses.
const TABLE_SUFFIXES: [&str; 3] = [".isoforms.results", ".quant", ".transcript_counts.tsv"];

/// The files that a quantifier wrote for one sample.
#[derive(Clone, Debug)]
pub struct QuantifierOutput {
    /// The abundance table.
    pub table_path: PathBuf,
    /// salmon's equivalence classes, if they were written.
    pub classes_path: Option<PathBuf>,
    /// The quantifier's metadata.
    pub metadata: Metadata,
    replicates: Option<ReplicateFiles>,
}

/// How the ambiguity of a sample's reads is measured.
#[derive(Clone, Copy, Debug)]
pub enum AmbiguitySource<'a> {
    /// By its equivalence classes, to which this interner assigns identifiers.
    Classes(&'a RwLock<ClassInterner>),
    /// By its inferential replicates: bootstraps or Gibbs samples.
    Replicates,
    /// It is not measured.
    None,
}

/// The data of one sample.
#[derive(Debug)]
pub struct Quantification {
    /// The counts and lengths. It has class counts only with [`AmbiguitySource::Classes`].
    pub sample: Sample<Vec<ClassCount>>,
    /// The program that wrote its table.
    pub program: &'static Program,
    /// Present only with [`AmbiguitySource::Replicates`].
    pub dispersion: Option<ReplicateDispersion>,
}

/// Finds the abundance table in `directory`. Among several, it selects the one named after `sample`.
pub fn find_abundance_table(directory: &Path, sample: &str) -> Result<Option<PathBuf>> {
    let prefixed_names = TABLE_SUFFIXES.map(|suffix| format!("{sample}{suffix}"));
    let mut names = FIXED_TABLE_NAMES.into_iter().chain(prefixed_names.iter().map(String::as_str));
    if let Some(path) = names.find_map(|name| find_file(directory, name)) {
        return Ok(Some(path));
    }
    let mut paths: Vec<_> =
        TABLE_SUFFIXES.iter().flat_map(|suffix| list_files_with_suffix(directory, suffix)).collect();
    if paths.len() > 1 {
        let message =
            format!("has several tables, {}", format_list(paths.iter().map(|path| get_uncompressed_name(path))));
        return Err(Error::new(directory, message, "Give the sample's own file as its path"));
    }
    Ok(paths.pop())
}

impl QuantifierOutput {
    /// Finds the files of `sample`, given the `path` of its directory, its table or salmon's class file.
    pub fn locate(path: &Path, sample: &str, inputs: &Inputs) -> Result<Self> {
        let path = if get_uncompressed_name(path) == SALMON_CLASSES { &get_directory(path).join("..") } else { path };
        let table_path = match path.is_dir() {
            true => find_abundance_table(path, sample)?.map_or_else(|| find_matrix(path), |table| Ok(Some(table)))?,
            false => Some(path.to_owned()),
        };
        let table_path = table_path.ok_or_else(|| {
            let hint = match find_file(path, "abundance.h5") {
                Some(_) => "Convert abundance.h5 with `kallisto h5dump`",
                None => "Give the directory that the quantifier wrote, or its table of transcripts",
            };
            Error::new(path, "has no quant.sf, abundance.tsv or other quantifier's table", hint)
        })?;
        // The files beside a renamed table may belong to another sample, so they are ignored.
        let (directory, name) = (get_directory(&table_path), get_uncompressed_name(&table_path));
        let aux_directory = (name == SALMON_TABLE).then(|| find_aux_directory(directory, inputs)).transpose()?;
        let metadata = match &aux_directory {
            Some(aux_directory) => Metadata::read_salmon(aux_directory, inputs)?,
            None if name == KALLISTO_TABLE => Metadata::read_kallisto(directory, inputs),
            None => Metadata::default(),
        };
        let classes_path = aux_directory.as_ref().and_then(|directory| find_file(directory, SALMON_CLASSES));
        let replicates = ReplicateFiles::locate(&table_path, aux_directory.as_deref());
        Ok(Self { table_path, classes_path, metadata, replicates })
    }

    /// Whether the sample has bootstraps or Gibbs samples.
    pub fn has_replicates(&self) -> bool {
        self.replicates.is_some()
    }

    /// Reads the sample called `name`.
    pub fn read_sample(
        &self,
        name: &str,
        ambiguity: AmbiguitySource,
        reference: &Reference,
        inputs: &Inputs,
    ) -> Result<Quantification> {
        let Abundance { program, estimates, lengths } = Abundance::read((&self.table_path).into(), reference, inputs)?;
        let (mut counts, mut dispersion) = (Vec::new(), None);
        let total_reads = estimates.iter().map(|&reads| f64::from(reads)).sum();
        match (ambiguity, &self.classes_path, &self.replicates) {
            (AmbiguitySource::Classes(interner), Some(path), _) => {
                let classes = SalmonClasses::read(path, self.metadata.may_have_bins(), reference, inputs)?;
                self.metadata.validate_salmon_total(path, classes.total_reads, total_reads)?;
                counts = intern_classes(classes, interner);
            }
            (AmbiguitySource::Replicates, _, Some(replicates)) => {
                let expected_count = self.metadata.num_bootstraps;
                dispersion =
                    replicates.read_dispersion(&self.table_path, total_reads, expected_count, reference, inputs)?;
            }
            _ => {}
        }
        Ok(Quantification { sample: Sample { name: name.to_owned(), counts, estimates, lengths }, program, dispersion })
    }
}

fn intern_classes(classes: SalmonClasses, interner: &RwLock<ClassInterner>) -> Vec<ClassCount> {
    // After a few samples most classes are known, and threads can look those up under the read lock.
    let known_ids = interner.read().unwrap_or_else(PoisonError::into_inner).find_all(&classes.sets);
    let mut interner = interner.write().unwrap_or_else(PoisonError::into_inner);
    let ids =
        known_ids.into_iter().zip(classes.sets.iter()).map(|(id, set)| id.unwrap_or_else(|| interner.intern(set)));
    ids.zip(classes.counts).map(|(class, reads)| ClassCount { class, reads }).collect()
}
