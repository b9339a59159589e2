//! Detecting the layout of a feature-by-sample table: wide, long or sparse.

use std::path::PathBuf;

use super::values::{FeatureKind, Matrix};
use super::{long, market, sparse, wide};
use crate::pooling::Pooling;
use crate::table::TextOrTable;
use crate::table::sample_columns::{SampleMatcher, match_sample_names};
use crate::{Error, Inputs, Result, Source};

/// An open source of values by sample.
pub(crate) enum MatrixInput<'a> {
    Dense(TextOrTable<'a>),
    /// The path of a MatrixMarket file.
    Sparse(PathBuf),
}

impl<'a> MatrixInput<'a> {
    pub fn open(source: Source<'a>, samples: &[&str], inputs: &'a Inputs) -> Result<Self> {
        if let Some(directory) = source.as_path().filter(|path| path.is_dir()) {
            let build_error = || Error::new(directory, "is a directory without a matrix", "Give the file of counts");
            return sparse::find_matrix(directory)?.ok_or_else(build_error).map(Self::Sparse);
        }
        let is_header =
            |row: &[String]| !match_sample_names(row, samples).iter().any(Vec::is_empty) || long::is_header(row);
        let input = TextOrTable::open_matching(source, inputs, &is_header)?;
        Ok(match source.as_path() {
            Some(path) if input.is_text_starting_with(market::BANNER) => Self::Sparse(path.to_owned()),
            _ => Self::Dense(input),
        })
    }

    pub fn read_matrix(self, kind: FeatureKind, pooling: &Pooling, inputs: &Inputs) -> Result<Matrix> {
        let mut table = match self {
            Self::Sparse(path) => return sparse::read_matrix(&path, pooling, inputs),
            Self::Dense(input) => input.into_table(),
        };
        if pooling.assignments.is_some() {
            return Err(Error::new(table.path, "is not a sparse matrix of cells", "Omit --cells"));
        }
        let matcher = SampleMatcher { samples: pooling.samples, extract_name: wide::extract_sample_name };
        let headers = matcher.find_header(&mut table, long::is_header)?;
        if long::is_header(&headers) {
            return long::read_rows(table, &headers, pooling);
        }
        let columns = matcher.resolve_columns(&mut table, headers)?;
        wide::read_rows(table, &columns, kind, pooling.samples.len())
    }
}

impl Matrix {
    /// Reads the columns of `samples`, in that order. Other columns are ignored.
    pub fn read(source: Source, kind: FeatureKind, samples: &[&str], inputs: &Inputs) -> Result<Self> {
        MatrixInput::open(source, samples, inputs)?.read_matrix(kind, &Pooling::new(samples, None), inputs)
    }
}
