//! Assigning the cells or groups of a count file to samples, for pseudobulk sums.

use std::path::{Path, PathBuf};

use isodelta_model::{NameIndex, Names};
use itertools::Itertools;

use crate::table::TextOrTable;
use crate::table::headers::find_columns;
use crate::table::sample_columns::match_sample_names;
use crate::{Error, Inputs, Result, Source, format_list, limits, quote_value};

const BARCODE_ALIASES: &[&str] = &["barcode", "barcodes", "cell", "cells", "cellid", "cellbarcode", ""];
const SAMPLE_ALIASES: &[&str] = &["sample", "sampleid", "samplename"];

/// The sample of each single-cell barcode.
#[derive(Debug)]
pub struct CellAssignments {
    path: PathBuf,
    barcodes: NameIndex,
    samples: Names,
}

impl CellAssignments {
    /// Reads a table with the columns `barcode` and `sample`.
    pub fn read(source: Source, inputs: &Inputs) -> Result<Self> {
        let path = source.name();
        let find_required_columns = |row: &[String]| find_columns(row, [BARCODE_ALIASES, SAMPLE_ALIASES]);
        let is_header = |row: &[String]| find_required_columns(row).is_some();
        let mut table = TextOrTable::open_matching(source, inputs, &is_header)?.into_table();
        let headers = table.find_header(&is_header, &|row| {
            let message = format!("no header has `barcode` and `sample`; found {}", format_list(row));
            Error::new(path, message, "Start the table with `barcode,sample`")
        })?;
        let [barcode_column, sample_column] = find_required_columns(&headers).unwrap_or_default();
        let (mut barcodes, mut samples) = (NameIndex::default(), Names::default());
        while table.advance_row()? {
            let barcode = table.get_text(barcode_column)?;
            if !barcodes.insert(barcode) {
                return Err(table.build_duplicate_error(barcode));
            }
            samples.push(table.get_text(sample_column)?);
            limits::CELLS.check_count(path, samples.len())?;
        }
        Ok(Self { path: path.to_owned(), barcodes, samples })
    }

    /// The sample name of `barcode`; empty if it is not listed.
    fn find_sample(&self, barcode: &str) -> &str {
        self.barcodes.find(barcode.as_bytes(), 0).map_or("", |row| &self.samples[row])
    }
}

/// The requested samples, and the rule that assigns cells to them.
#[derive(Clone, Copy)]
pub(crate) struct Pooling<'a> {
    pub samples: &'a [&'a str],
    /// Without assignments, a cell belongs to the sample of the same name.
    pub assignments: Option<&'a CellAssignments>,
    /// Assigns every cell to the first sample, regardless of names.
    pub pools_all_cells: bool,
}

impl<'a> Pooling<'a> {
    pub fn new(samples: &'a [&'a str], assignments: Option<&'a CellAssignments>) -> Self {
        Self { samples, assignments, pools_all_cells: false }
    }

    /// The sample index of each of `cells` in the file at `path`; `None` for an excluded cell.
    pub fn assign_cells(&self, path: &Path, cells: &Names) -> Result<Vec<Option<usize>>> {
        if self.pools_all_cells {
            return Ok(vec![Some(0); cells.len()]);
        }
        let labels = cells.iter().map(|cell| self.assignments.map_or(cell, |table| table.find_sample(cell)).to_owned());
        let cells_by_sample = match_sample_names(&labels.collect_vec(), self.samples);
        let missing = cells_by_sample.iter().positions(Vec::is_empty).map(|sample| self.samples[sample]).collect_vec();
        if !missing.is_empty() {
            let message = format!("has no counts for {}, only for {}", format_list(missing), format_list(cells.iter()));
            let hint = match self.assignments {
                Some(table) => format!("Check the names in {}", quote_value(table.path.as_os_str().as_encoded_bytes())),
                None => "Give the samples the same names in the sheet; single cells are pooled with --cells".to_owned(),
            };
            return Err(Error::new(path, message, hint).mark_missing_sample());
        }
        let mut sample_by_cell = vec![None; cells.len()];
        for (sample, cells) in cells_by_sample.iter().enumerate() {
            cells.iter().for_each(|&cell| sample_by_cell[cell] = Some(sample));
        }
        Ok(sample_by_cell)
    }
}
