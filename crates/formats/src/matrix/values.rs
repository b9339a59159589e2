//! The values of a feature-by-sample table, in any layout.

use std::path::{Path, PathBuf};

use isodelta_model::{NameIndex, Names, TranscriptId};
use itertools::Itertools;
use rayon::prelude::*;

use crate::annotation::EmbeddedGenes;
use crate::table::Table;
use crate::values::{find_copies, find_non_counts, reject_samples};
use crate::{Error, Result, limits, quote_value};

/// What the rows of a table are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureKind {
    /// Transcripts.
    Transcripts,
    /// Genes.
    Genes,
    /// Genes whose counts are the template of a simulation, and are expected to be integers.
    DonorGenes,
}

/// The columns of the requested samples.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// The name of the source.
    pub path: PathBuf,
    /// The row identifiers.
    pub names: NameIndex,
    /// The gene of each row. A table of genes has only symbols.
    pub genes: EmbeddedGenes,
    /// The comma-separated transcripts of each class; an empty list if the rows are not classes.
    pub(crate) class_members: Names,
    /// The values of each sample.
    pub columns: Vec<Vec<f32>>,
}

impl Matrix {
    pub(crate) fn new(path: &Path, sample_count: usize) -> Self {
        let (names, genes, class_members) = Default::default();
        Self { path: path.to_owned(), names, genes, class_members, columns: vec![Vec::new(); sample_count] }
    }

    /// Registers the feature in the current row of `table`.
    pub(crate) fn add_feature(&mut self, table: &Table, name: &str, symbol: &str) -> Result<()> {
        if name.is_empty() {
            return Err(table.build_error("the row has no identifier", "Name it, or delete the row"));
        }
        if !self.names.insert(name) {
            return Err(table.build_duplicate_error(name));
        }
        self.genes.symbols.push(symbol);
        limits::FEATURES.check_count(table.path, self.names.len())
    }

    /// Rejects copies among the `samples`, and values that are not read counts.
    pub fn validate_counts(&self, samples: &[&str]) -> Result<()> {
        let columns = self.columns.iter().map(Vec::as_slice).collect_vec();
        reject_samples(&self.path, find_copies(&columns, samples))?;
        reject_samples(&self.path, find_non_counts(&columns, samples))
    }

    /// Sums each row over the samples.
    pub fn sum_rows(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.names.len()];
        for column in &self.columns {
            totals.iter_mut().zip(column).for_each(|(total, &value)| *total += f64::from(value));
        }
        totals
    }

    /// Returns the columns in catalog order, given the identifier of each row in `ids`.
    pub fn into_columns(self, ids: &[TranscriptId]) -> Vec<Vec<f32>> {
        let reorder_column = |column: Vec<f32>| {
            let mut reordered = vec![0.0; ids.len()];
            ids.iter().zip(column).for_each(|(id, value)| reordered[id.index()] = value);
            reordered
        };
        self.columns.into_par_iter().map(reorder_column).collect()
    }

    /// Returns the effective lengths of the transcripts in `names`, in the catalog order given by their `ids`.
    pub fn into_lengths(self, names: &NameIndex, ids: &[TranscriptId]) -> Result<Vec<Vec<f32>>> {
        let find_row = |(index, name): (usize, &str)| {
            self.names.find(name.as_bytes(), index).ok_or_else(|| {
                let message = format!("{} has counts but no length", quote_value(name));
                Error::new(&self.path, message, "Give both tables the same rows")
            })
        };
        let rows: Vec<usize> = names.iter().enumerate().map(find_row).try_collect()?;
        let reorder_column = |column: Vec<f32>| {
            let mut reordered = vec![0.0; ids.len()];
            ids.iter().zip(&rows).for_each(|(id, &row)| reordered[id.index()] = clamp_effective_length(column[row]));
            reordered
        };
        Ok(self.columns.into_par_iter().map(reorder_column).collect())
    }
}

/// Quantifiers give an effective length of zero to a transcript that is shorter than the fragments.
pub(crate) fn clamp_effective_length(length: f32) -> f32 {
    length.max(1.0)
}
