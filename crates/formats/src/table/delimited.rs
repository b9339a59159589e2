//! Rows of delimited text, separated by tabs, commas, semicolons or spaces.

use std::io::{Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use itertools::Itertools;

use super::headers::HEADER_SEARCH_ROWS;
use super::numbers::NumberFormat;
use crate::input::Text;
use crate::{Error, Result};

/// A comment line appended to every input. A record that includes it has an unclosed quotation mark.
const SENTINEL_LINE: &[u8] = b"#\x04";

pub(super) struct DelimitedRows<'a> {
    reader: csv::Reader<Box<dyn Read + 'a>>,
    pub record: ByteRecord,
    separator: u8,
    terminator: u8,
    record_count: u64,
}

fn build_reader<R: Read>(text: R, separator: u8, terminator: u8) -> csv::Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .terminator(Terminator::Any(terminator))
        .buffer_capacity(1 << 16)
        .from_reader(text)
}

/// Selects the separator that gives the most rows the same width.
pub(super) fn detect_separator(text: &Text) -> u8 {
    let terminator = text.detect_line_terminator();
    let score_separator = |separator: u8| {
        let records = build_reader(&text.prefix[..], separator, terminator).into_byte_records().flatten();
        let count_fields = |record: ByteRecord| {
            record.iter().filter(|cell| separator != b' ' || !cell.trim_ascii().is_empty()).count()
        };
        let widths = records.take(HEADER_SEARCH_ROWS).map(count_fields).filter(|&width| width > 1);
        let row_count = widths.counts().into_values().max().unwrap_or(0);
        match separator {
            // Titles contain spaces, so a space must fit twice as many rows.
            b' ' => row_count,
            // Decimal commas can give all rows but the header one width, so tabs and semicolons get a bonus row.
            b',' => 2 * row_count,
            _ => 2 * row_count + 2 * usize::from(row_count > 1),
        }
    };
    (*b" ,;\t").into_iter().max_by_key(|&separator| score_separator(separator)).unwrap_or(b'\t')
}

/// Detects the format of the numbers in the first rows of `text`.
pub(super) fn detect_number_format(text: &Text, separator: u8) -> NumberFormat {
    let terminator = text.detect_line_terminator();
    // The prefix may end within a cell.
    let complete_lines = &text.prefix[..memchr::memrchr(terminator, &text.prefix).unwrap_or(0)];
    let records = build_reader(complete_lines, separator, terminator).into_records().flatten().collect_vec();
    NumberFormat::detect(&records.iter().flatten().map(str::trim).collect_vec(), separator)
}

impl<'a> DelimitedRows<'a> {
    pub fn new(text: Text<'a>, separator: u8) -> Self {
        let terminator = text.detect_line_terminator();
        // With a final terminator, the reader is always one line past the record that it returned.
        let padded: Box<dyn Read> = Box::new(text.into_reader().chain(Cursor::new([terminator])).chain(SENTINEL_LINE));
        let reader = build_reader(padded, separator, terminator);
        Self { reader, record: ByteRecord::new(), separator, terminator, record_count: 0 }
    }

    /// Reads the next record and returns its line number; `None` at the end of the file at `path`.
    pub fn read_row(&mut self, path: &Path) -> Result<Option<u64>> {
        let first_line = self.reader.position().line();
        if !self.reader.read_byte_record(&mut self.record).map_err(|error| Error::from_read(path, &error.into()))? {
            return Ok(None);
        }
        if self.record.as_slice().strip_suffix(SENTINEL_LINE).is_some_and(|content| !content.is_empty()) {
            let error = Error::new(path, "a quotation mark is never closed", "Close or remove it");
            return Err(error.with_line(first_line));
        }
        if self.separator == b' ' {
            self.record = self.record.iter().filter(|cell| !cell.is_empty()).collect();
        }
        self.record_count += 1;
        Ok(Some(if self.terminator == b'\n' { self.reader.position().line() - 1 } else { self.record_count }))
    }
}
