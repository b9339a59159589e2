//! Detecting the container of a source: text, xlsx, Parquet or a frame.

use std::path::Path;

use super::cursor::{Table, build_empty_error};
use super::delimited::detect_separator;
use super::frame_rows::FrameRows;
use super::parquet::ParquetRows;
use super::workbook::Workbook;
use crate::input::{RawReader, Text};
use crate::{Error, Inputs, Result, Source, format_list};

type HeaderPredicate<'a> = &'a dyn Fn(&[String]) -> bool;

/// An open source, for readers that accept both tables and other text formats.
pub(crate) enum TextOrTable<'a> {
    Text(Text<'a>),
    Table(Table<'a>),
}

/// Selects the visible worksheet that has a row accepted by `is_header`, or else the first non-empty one.
fn select_worksheet<'a>(path: &'a Path, bytes: Vec<u8>, is_header: HeaderPredicate) -> Result<Table<'a>> {
    let mut workbook = Workbook::new(path, bytes)?;
    let (mut matching, mut first_other) = (None, None);
    for name in workbook.list_visible_worksheets() {
        let rows = workbook.read_worksheet(&name)?;
        if Table::from_typed_rows(path, rows.clone()).find_header(is_header, &|_| build_empty_error(path)).is_err() {
            first_other = first_other.or((!rows.is_empty()).then_some(rows));
        } else if let Some((other_name, _)) = matching.replace((name.clone(), rows)) {
            let message = format!("the worksheets {} could each be the table", format_list([other_name, name]));
            return Err(Error::new(path, message, "Hide or delete the others, or save this one as a separate file"));
        }
    }
    let rows = matching.map(|(_, rows)| rows).or(first_other).ok_or_else(|| build_empty_error(path))?;
    Ok(Table::from_typed_rows(path, rows))
}

impl<'a> TextOrTable<'a> {
    /// Opens `source`. A workbook must have only one worksheet with several columns.
    pub fn open(source: Source<'a>, inputs: &'a Inputs) -> Result<Self> {
        Self::open_matching(source, inputs, &|row| row.len() > 1)
    }

    /// Opens `source`. From a workbook, takes the worksheet that has a row accepted by `is_header`.
    pub fn open_matching(source: Source<'a>, inputs: &'a Inputs, is_header: HeaderPredicate) -> Result<Self> {
        let path = source.name();
        if let Some(frame) = source.as_frame() {
            inputs.compute_hash(source)?;
            return Ok(Self::Table(Table::from_typed_rows(path, FrameRows::new(path, frame, inputs))));
        }
        let mut raw = RawReader::open(source, inputs)?;
        Ok(match raw.peek_signature()? {
            [b'P', b'K', 3, 4, ..] => Self::Table(select_worksheet(path, raw.read_all()?, is_header)?),
            [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => {
                Self::Table(Table::from_typed_rows(path, ParquetRows::new(path, raw.read_all()?)?))
            }
            _ => Self::Text(Text::from_raw(raw)?),
        })
    }

    /// Whether this is text whose first line starts with `prefix`.
    pub fn is_text_starting_with(&self, prefix: &str) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(prefix))
    }

    /// Reads text as a table with a detected separator.
    pub fn into_table(self) -> Table<'a> {
        self.into_table_with(detect_separator)
    }

    /// Reads text as a tab-separated table, for formats that fix the separator.
    pub fn into_tab_separated_table(self) -> Table<'a> {
        self.into_table_with(|_| b'\t')
    }

    fn into_table_with(self, select_separator: fn(&Text) -> u8) -> Table<'a> {
        match self {
            Self::Text(text) => {
                let separator = select_separator(&text);
                Table::from_text(text, separator)
            }
            Self::Table(table) => table,
        }
    }

    /// Calls `visit` with the cells of each table row, or with each text line as a single cell.
    /// This serves formats without a fixed separator, whose readers split the cells further.
    pub fn for_each_record(self, mut visit: impl FnMut(&[&[u8]]) -> Result<()>) -> Result<()> {
        let mut table = match self {
            Self::Text(text) => return text.for_each_line(|line| visit(&[line])),
            Self::Table(table) => table,
        };
        while table.advance_row()? {
            let cells: Vec<&[u8]> = (0..table.column_count()).map(|column| table.get_bytes(column)).collect();
            visit(&cells).map_err(|error| error.with_line(table.line))?;
        }
        Ok(())
    }
}

impl<'a> Table<'a> {
    /// Opens `source` as a table; see [`TextOrTable::open`].
    pub fn open(source: impl Into<Source<'a>>, inputs: &'a Inputs) -> Result<Self> {
        TextOrTable::open(source.into(), inputs).map(TextOrTable::into_table)
    }

    /// Opens a file whose format fixes the separator as a tab.
    pub fn open_tab_separated(path: &'a Path, inputs: &'a Inputs) -> Result<Self> {
        TextOrTable::open(path.into(), inputs).map(TextOrTable::into_tab_separated_table)
    }
}
