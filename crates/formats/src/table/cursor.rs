//! The row cursor that all table readers use. It skips empty rows and comments, and trims cells.

use std::fmt::Display;
use std::path::Path;

use super::delimited::{DelimitedRows, detect_number_format};
use super::headers::HEADER_SEARCH_ROWS;
use super::numbers::{AMBIGUOUS_COMMA_HINT, NumberError, NumberFormat, parse_number};
use super::typed::{LabelledRows, TypedRows};
use crate::input::{Text, decode_utf8};
use crate::limits::{self, MAX_VALUE};
use crate::{Error, Result, quote_value};

enum Rows<'a> {
    Delimited(DelimitedRows<'a>),
    Typed(LabelledRows<'a>),
}

/// A table that is read one row at a time.
pub(crate) struct Table<'a> {
    pub path: &'a Path,
    pub number_format: NumberFormat,
    /// The line number of the current row.
    pub line: u64,
    rows: Rows<'a>,
}

impl<'a> Table<'a> {
    pub(super) fn from_text(text: Text<'a>, separator: u8) -> Self {
        let number_format = detect_number_format(&text, separator);
        Self { path: text.path, number_format, line: 0, rows: Rows::Delimited(DelimitedRows::new(text, separator)) }
    }

    pub(super) fn from_typed_rows(path: &'a Path, rows: impl TypedRows + 'a) -> Self {
        Self { path, number_format: NumberFormat::Plain, line: 0, rows: Rows::Typed(LabelledRows::new(Box::new(rows))) }
    }

    /// Moves to the next row that is neither empty nor a `#` comment. Returns `false` at the end.
    pub fn advance_row(&mut self) -> Result<bool> {
        loop {
            let line = match &mut self.rows {
                Rows::Delimited(rows) => rows.read_row(self.path)?,
                Rows::Typed(rows) => rows.read_row()?,
            };
            let Some(line) = line else { return Ok(false) };
            self.line = line;
            limits::COLUMNS.check_count(self.path, self.cell_count()).map_err(|error| error.with_line(line))?;
            let mut filled_columns = (0..self.cell_count()).filter(|&column| !self.is_cell_empty(column));
            let is_comment = |column| self.get_typed_number(column).is_none() && self.get_bytes(column)[0] == b'#';
            if filled_columns.next().is_some_and(|first| !is_comment(first) || filled_columns.next().is_some()) {
                return Ok(true);
            }
        }
    }

    /// Moves past any title to the first row that `is_header` accepts, and returns it.
    /// If there is none, `build_error` receives the widest row, which is the most probable header.
    pub fn find_header(
        &mut self,
        is_header: &dyn Fn(&[String]) -> bool,
        build_error: &dyn Fn(&[String]) -> Error,
    ) -> Result<Vec<String>> {
        let (mut widest_row, mut widest_line) = (Vec::new(), 1);
        for _ in 0..HEADER_SEARCH_ROWS {
            if !self.advance_row()? {
                break;
            }
            let row = self.collect_row()?;
            if is_header(&row) {
                return Ok(row);
            }
            if row.len() > widest_row.len() {
                (widest_row, widest_line) = (row, self.line);
            }
        }
        if widest_row.is_empty() {
            return Err(build_empty_error(self.path));
        }
        Err(build_error(&widest_row).with_line(widest_line))
    }

    /// The number of cells in the current row, including empty ones.
    #[inline]
    pub fn cell_count(&self) -> usize {
        match &self.rows {
            Rows::Delimited(rows) => rows.record.len(),
            Rows::Typed(rows) => rows.rows.cell_count(),
        }
    }

    /// The number of cells in the current row, up to the last non-empty one.
    pub fn column_count(&self) -> usize {
        (0..self.cell_count()).rfind(|&column| !self.is_cell_empty(column)).map_or(0, |last| last + 1)
    }

    #[inline]
    pub fn is_cell_empty(&self, column: usize) -> bool {
        self.get_typed_number(column).is_none() && self.get_bytes(column).is_empty()
    }

    /// The value of a cell that its source stores as a number.
    #[inline]
    pub fn get_typed_number(&self, column: usize) -> Option<f64> {
        match &self.rows {
            Rows::Delimited(_) => None,
            Rows::Typed(rows) => rows.rows.get_value(column).as_number(),
        }
    }

    /// The trimmed bytes of a cell; empty beyond the end of the row.
    #[inline]
    pub fn get_bytes(&self, column: usize) -> &[u8] {
        match &self.rows {
            Rows::Delimited(rows) => rows.record.get(column).unwrap_or_default().trim_ascii(),
            Rows::Typed(rows) => rows.get_label(column).trim_ascii(),
        }
    }

    /// The text of a cell, without surrounding whitespace, quotation marks or a spreadsheet's escape prefix.
    #[inline]
    pub fn get_text(&self, column: usize) -> Result<&str> {
        let text = decode_utf8(self.get_bytes(column), self.path).map_err(|error| error.with_line(self.line))?;
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}');
        // The CSV parser keeps quotation marks that follow a space.
        let text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
        // A leading apostrophe stops a spreadsheet from evaluating `-dox` as a formula.
        Ok(text.strip_prefix('\'').filter(|escaped| escaped.starts_with(['=', '+', '-', '@'])).unwrap_or(text))
    }

    /// Like [`Self::get_text`], but empty if the table has no such `column`.
    pub fn get_optional_text(&self, column: Option<usize>) -> Result<&str> {
        column.map_or(Ok(""), |column| self.get_text(column))
    }

    pub fn collect_row(&self) -> Result<Vec<String>> {
        (0..self.column_count()).map(|column| self.get_text(column).map(str::to_owned)).collect()
    }

    /// The value of a cell as a finite number.
    #[inline]
    pub fn get_number(&self, column: usize) -> std::result::Result<f64, NumberError> {
        match self.get_typed_number(column) {
            Some(value) if value.is_finite() => Ok(value),
            Some(_) => Err(NumberError::NotNumeric),
            None => parse_number(self.get_bytes(column), self.number_format),
        }
    }

    /// The value of a cell as a read count or an intensity, with `missing_markers` as zero. The error is a hint.
    #[inline]
    pub fn get_count(&self, column: usize, missing_markers: &[&[u8]]) -> std::result::Result<f32, &'static str> {
        match self.get_number(column) {
            Ok(value) if (0.0..MAX_VALUE).contains(&value) => Ok(value as f32),
            Ok(value) if value < 0.0 => Err("It cannot be negative: give raw values, not logs or corrected ones"),
            Err(NumberError::AmbiguousComma) => Err(AMBIGUOUS_COMMA_HINT),
            _ if missing_markers.contains(&self.get_bytes(column)) => Ok(0.0),
            _ => Err("Every cell needs a number; write 0 for no reads"),
        }
    }

    /// Like [`Self::get_count`] without missing values, and with a complete error.
    pub fn require_count(&self, column: usize) -> Result<f32> {
        self.get_count(column, &[])
            .map_err(|hint| self.build_error(format!("{} is not a count", self.quote_cell(column)), hint))
    }

    /// Builds an error about the current row.
    pub fn build_error(&self, message: impl Display, hint: impl Display) -> Error {
        Error::new(self.path, message, hint).with_line(self.line)
    }

    /// Builds the error for an `identifier` that an earlier row has too.
    pub fn build_duplicate_error(&self, identifier: &str) -> Error {
        self.build_error(format!("{} has a second row", quote_value(identifier)), "Give each identifier one row")
    }

    pub fn quote_cell(&self, column: usize) -> String {
        quote_value(self.get_bytes(column))
    }
}

pub(super) fn build_empty_error(path: &Path) -> Error {
    Error::new(path, "is empty", "Check the path, or save it again")
}
