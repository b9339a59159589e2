//! A parsed sample sheet, and access to its cells.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::aliases::{CONDITION_ALIASES, PATH_ALIASES};
use crate::table::headers::{find_column, normalize_header};
use crate::table::numbers::NumberFormat;
use crate::{Error, Result, format_list, quote_value};

pub(super) const MISSING_MARKERS: &[&str] = &["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"];

#[derive(Clone, Debug)]
pub(super) struct SheetRow {
    pub line: u64,
    /// May be shorter than the header.
    pub cells: Vec<String>,
    /// The value of each cell that the source stores as a number.
    pub typed_numbers: Vec<Option<f64>>,
}

impl SheetRow {
    pub fn get_cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// The type that a data frame declares for a column.
#[derive(Clone, Debug, Default)]
pub(super) struct DeclaredType {
    pub is_text: bool,
    pub baseline: Option<String>,
}

/// A sample sheet. Its samples are sorted by name, so the row order of the file does not matter.
#[derive(Clone, Debug)]
pub struct Sheet {
    pub(super) path: PathBuf,
    /// The base of relative paths in the cells.
    pub(super) base_directory: PathBuf,
    pub(super) number_format: NumberFormat,
    pub(super) headers: Vec<String>,
    pub(super) header_line: u64,
    /// Empty unless the source is a data frame.
    pub(super) declared_types: Vec<DeclaredType>,
    pub(super) sample_column: usize,
    /// The rows of each sample: at least one, and several if its reads come from several sequencing runs.
    pub(super) samples: Vec<Vec<SheetRow>>,
}

/// One row of the sheet, which is one sequencing run of its sample.
#[derive(Clone, Copy, Debug)]
pub struct SequencingRun<'a> {
    sheet: &'a Sheet,
    row: &'a SheetRow,
}

impl<'a> SequencingRun<'a> {
    /// The line number.
    pub fn line(&self) -> u64 {
        self.row.line
    }

    /// The cells, which may be fewer than the headers.
    pub fn cells(&self) -> &'a [String] {
        &self.row.cells
    }

    /// The cell in the first column that matches `aliases`; `None` if there is no such column or the value is missing.
    pub fn find_cell(&self, aliases: &[&str]) -> Option<&'a str> {
        Some(self.row.get_cell(self.sheet.find_column(aliases)?)).filter(|cell| !MISSING_MARKERS.contains(cell))
    }

    /// Resolves the path in `cell` relative to the sheet. Fails if it does not exist.
    pub fn resolve_path(&self, cell: &str) -> Result<PathBuf> {
        let base_directory: &Path = &self.sheet.base_directory;
        // Sheets written on Windows have backslashes.
        let candidates = [base_directory.join(cell), base_directory.join(cell.replace('\\', "/"))];
        candidates.iter().find(|path| path.exists()).cloned().ok_or_else(|| {
            let message = format!("{} does not exist", quote_value(candidates[0].as_os_str().as_encoded_bytes()));
            self.build_error(message, "Correct the path; it is relative to the sheet")
        })
    }

    /// Builds an error about this row.
    pub fn build_error(&self, message: impl Display, hint: impl Display) -> Error {
        Error::new(&self.sheet.path, message, hint).with_line(self.row.line)
    }
}

impl Sheet {
    /// The sorted sample names.
    pub fn sample_names(&self) -> Vec<&str> {
        self.samples.iter().map(|rows| rows[0].get_cell(self.sample_column)).collect()
    }

    /// The headers as written.
    pub fn headers(&self) -> &[String] {
        &self.headers
    }

    /// The index of the first column that matches `aliases`, which are in lower case and without punctuation.
    pub fn find_column(&self, aliases: &[&str]) -> Option<usize> {
        find_column(&self.headers, aliases)
    }

    /// Iterates over the rows of the sample at index `sample`.
    pub fn iter_runs(&self, sample: usize) -> impl Iterator<Item = SequencingRun<'_>> {
        self.samples[sample].iter().map(|row| SequencingRun { sheet: self, row })
    }

    fn get_first_run(&self, sample: usize) -> SequencingRun<'_> {
        SequencingRun { sheet: self, row: &self.samples[sample][0] }
    }

    /// The index of the sample whose row is first in the file.
    pub fn find_first_sample(&self) -> usize {
        self.samples.iter().position_min_by_key(|rows| rows[0].line).unwrap_or(0)
    }

    /// The rank of each sample's row in the file.
    pub(crate) fn compute_file_order(&self) -> Vec<usize> {
        let lines = self.samples.iter().map(|rows| rows[0].line).sorted_unstable().collect_vec();
        self.samples.iter().map(|rows| lines.partition_point(|&line| line < rows[0].line)).collect()
    }

    /// Builds an error about the sample at index `sample`.
    pub fn build_error(&self, sample: usize, message: impl Display, hint: impl Display) -> Error {
        self.get_first_run(sample).build_error(message, hint)
    }

    /// Builds an error about the sheet as a whole.
    pub fn build_header_error(&self, message: String, hint: &str) -> Error {
        Error::new(&self.path, message, hint).with_line(self.header_line)
    }

    fn format_headers(&self, columns: &[usize]) -> String {
        format_list(columns.iter().map(|&column| &self.headers[column]))
    }

    /// The index of the column that the user calls `name`, ignoring case and punctuation if there is no exact match.
    pub fn resolve_column(&self, name: &str) -> Result<usize> {
        let normalized_name = normalize_header(name);
        let mut matches = self.headers.iter().positions(|header| header == name).collect_vec();
        if matches.is_empty() {
            matches.extend(self.headers.iter().positions(|header| normalize_header(header) == normalized_name));
        }
        if matches.is_empty() && normalized_name == CONDITION_ALIASES[0] {
            matches.extend(CONDITION_ALIASES.iter().filter_map(|alias| self.find_column(&[alias])));
        }
        match matches[..] {
            [column] => Ok(column),
            [] => {
                let message = format!("there is no column {}, only {}", quote_value(name), format_list(&self.headers));
                Err(self.build_header_error(message, "Add it, or name another column (see --design)"))
            }
            _ => {
                let message = format!("{} could each be {}", self.format_headers(&matches), quote_value(name));
                Err(self.build_header_error(message, "Rename one, or name one exactly (see --design)"))
            }
        }
    }

    /// The value that the runs of `sample` have in `column`; `None` if all lack one. Fails if two runs differ.
    pub fn find_common_value(&self, sample: usize, column: usize) -> Result<Option<&str>> {
        let mut rows = self.samples[sample].iter().filter(|row| !MISSING_MARKERS.contains(&row.get_cell(column)));
        let Some(first) = rows.next() else { return Ok(None) };
        let value = first.get_cell(column);
        if let Some(conflicting) = rows.find(|row| row.get_cell(column) != value) {
            let [name, header, value, other] =
                [first.get_cell(self.sample_column), &self.headers[column], value, conflicting.get_cell(column)]
                    .map(quote_value);
            let message =
                format!("sample {name} has {value} for {header} here, but {other} on line {}", conflicting.line);
            let hint = "Rows with one name are runs of one sample: rename one";
            return Err(Error::new(&self.path, message, hint).with_line(first.line));
        }
        Ok(Some(value))
    }

    /// Like [`Self::find_common_value`], but the value must be present.
    pub(super) fn require_value(&self, sample: usize, column: usize) -> Result<&str> {
        self.find_common_value(sample, column)?.ok_or_else(|| {
            let row = &self.samples[sample][0];
            let [name, header, value] =
                [row.get_cell(self.sample_column), &self.headers[column], row.get_cell(column)].map(quote_value);
            self.build_error(
                sample,
                format!("sample {name} has no value for {header} ({value})"),
                "Fill it in, or delete the row",
            )
        })
    }

    /// The index of the column `column_name`, or else of the only column of paths.
    pub(super) fn find_path_column(&self, column_name: Option<&str>) -> Result<usize> {
        let candidates = PATH_ALIASES.iter().filter_map(|alias| self.find_column(&[alias])).collect_vec();
        Ok(match (column_name, &candidates[..]) {
            (Some(name), _) => self.resolve_column(name)?,
            (None, []) => {
                let message = format!("there is no column `path`, only {}", format_list(&self.headers));
                let hint = "Add one with each sample's directory or file, or give --counts";
                return Err(self.build_header_error(message, hint));
            }
            (None, &[column]) => column,
            (None, &[first, ..]) if normalize_header(&self.headers[first]) == PATH_ALIASES[0] => first,
            (None, _) => {
                let message = format!("{} could each be the input", self.format_headers(&candidates));
                return Err(self.build_header_error(message, "Choose one with --input-column"));
            }
        })
    }

    /// Whether exactly one column can hold the samples' paths.
    pub fn has_path_column(&self) -> bool {
        self.find_path_column(None).is_ok()
    }

    /// Resolves each sample's input path, from the column `column_name` or else from the only column of paths.
    pub fn resolve_input_paths(&self, column_name: Option<&str>) -> Result<Vec<Result<PathBuf>>> {
        let column = self.find_path_column(column_name)?;
        let resolve_path = |sample| self.get_first_run(sample).resolve_path(self.require_value(sample, column)?);
        Ok((0..self.samples.len()).map(resolve_path).collect())
    }
}
