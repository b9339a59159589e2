//! Read counts by equivalence class and sample, without a quantifier's estimates.

use std::path::{Path, PathBuf};

use isodelta_model::{ClassCount, ClassId, NameIndex, TranscriptId, TranscriptSets};
use itertools::Itertools;

use crate::annotation::Annotation;
use crate::matrix::Matrix;
use crate::quantifier::ReadTotals;
use crate::{Error, Result, limits, quote_value};

/// Read counts by class and sample.
pub struct ClassTable {
    /// The name of the source of the counts.
    pub path: PathBuf,
    /// The transcript names.
    pub names: NameIndex,
    /// The genes of the transcripts, if the file has them.
    pub annotation: Option<Annotation>,
    /// The transcripts of each class, as indices into `names`. A set may occur several times.
    pub classes: TranscriptSets,
    /// The samples.
    pub samples: Vec<ClassSample>,
}

/// One sample of a [`ClassTable`].
#[derive(Clone, Debug, Default)]
pub struct ClassSample {
    /// The non-zero counts, whose classes are indices into [`ClassTable::classes`].
    pub counts: Vec<ClassCount>,
    /// The number of fragments of each length; empty if unknown.
    pub fragment_histogram: Vec<f64>,
    /// The read totals from the quantifier's metadata.
    pub totals: Option<ReadTotals>,
}

/// Parses the comma-separated transcript names in `members`, and appends them to `classes` as one set.
pub(crate) fn push_class(
    classes: &mut TranscriptSets,
    names: &mut NameIndex,
    members: &str,
    path: &Path,
) -> Result<()> {
    let members = members.split(',').map(str::trim).filter(|name| !name.is_empty());
    limits::CLASS_SIZE.check_count(path, members.clone().count())?;
    let mut set: Vec<_> = members.map(|name| TranscriptId::new(names.intern(name))).collect();
    if set.is_empty() {
        let message = format!("class {} has no transcripts", classes.iter().len() + 1);
        return Err(Error::new(path, message, "List them, separated by commas"));
    }
    set.sort_unstable();
    set.dedup();
    classes.push(&set);
    limits::FEATURES.check_count(path, names.len())
}

impl ClassTable {
    /// Keeps only the classes that have reads, which in kallisto's files are a minority.
    pub(crate) fn new(
        path: &Path,
        names: NameIndex,
        all_classes: &TranscriptSets,
        columns: Vec<Vec<ClassCount>>,
    ) -> Self {
        let mut samples = columns.into_iter().map(|counts| ClassSample { counts, ..Default::default() }).collect_vec();
        let (mut classes, mut new_ids) = (TranscriptSets::default(), vec![None; all_classes.iter().len()]);
        for ClassCount { class, .. } in samples.iter_mut().flat_map(|sample| &mut sample.counts) {
            *class = *new_ids[class.index()].get_or_insert_with(|| {
                classes.push(all_classes.get(class.index()));
                ClassId::new(classes.iter().len() - 1)
            });
        }
        Self { path: path.to_owned(), names, annotation: None, classes, samples }
    }

    /// Builds a table from `columns` that have one count for each of `classes`.
    pub(crate) fn from_dense(path: &Path, names: NameIndex, classes: &TranscriptSets, columns: &[Vec<f32>]) -> Self {
        let drop_zeros = |column: &Vec<f32>| {
            let counts =
                column.iter().enumerate().map(|(index, &reads)| ClassCount { class: ClassId::new(index), reads });
            counts.filter(|count| count.reads > 0.0).collect()
        };
        Self::new(path, names, classes, columns.iter().map(drop_zeros).collect())
    }

    /// Converts a wide table whose rows list the transcripts of a class.
    pub(crate) fn from_matrix(matrix: &Matrix) -> Result<Self> {
        let (mut names, mut classes) = Default::default();
        for members in matrix.class_members.iter() {
            push_class(&mut classes, &mut names, members, &matrix.path)?;
        }
        Ok(Self::from_dense(&matrix.path, names, &classes, &matrix.columns))
    }

    /// Appends the samples of `other`, which must have the same transcripts.
    pub fn append(&mut self, other: Self) -> Result<()> {
        if *other.names != *self.names {
            let (expected, actual) = match self.names.iter().zip(other.names.iter()).find(|(a, b)| a != b) {
                Some((expected, actual)) => (quote_value(expected), quote_value(actual)),
                None => (self.names.len().to_string(), format!("{} transcripts", other.names.len())),
            };
            let message = format!("has {actual} where {} has {expected}", self.path.display());
            return Err(Error::new(&other.path, message, "Quantify all samples against one index"));
        }
        let class_offset = self.classes.iter().len();
        other.classes.iter().for_each(|set| self.classes.push(set));
        for mut sample in other.samples {
            sample.counts.iter_mut().for_each(|count| count.class = ClassId::new(count.class.index() + class_offset));
            self.samples.push(sample);
        }
        Ok(())
    }

    /// Moves each sample to its index in `new_indices`.
    pub fn reorder_samples(&mut self, new_indices: &[usize]) {
        let sorted = self.samples.drain(..).zip(new_indices).sorted_by_key(|&(_, index)| index);
        self.samples = sorted.map(|(sample, _)| sample).collect();
    }

    /// Sums each transcript's reads over all samples, dividing each class evenly among its transcripts.
    pub fn sum_transcript_reads(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.names.len()];
        for &ClassCount { class, reads } in self.samples.iter().flat_map(|sample| &sample.counts) {
            let members = self.classes.get(class.index());
            members.iter().for_each(|member| totals[member.index()] += f64::from(reads) / members.len() as f64);
        }
        totals
    }
}
