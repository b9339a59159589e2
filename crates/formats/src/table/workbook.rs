//! The worksheets of an xlsx workbook. A row's line number is its row number.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use isodelta_model::Names;

use super::typed::{TypedRows, Value};
use crate::limits::{MAX_WORKBOOK_BYTES, build_limit_error, check_expansion};
use crate::{Error, Result};

pub(super) struct Workbook<'a> {
    path: &'a Path,
    reader: Xlsx<Cursor<Vec<u8>>>,
}

enum StoredValue {
    /// An index into [`Worksheet::strings`].
    Text(usize),
    Integer(i64),
    Double(f64),
}

struct StoredCell {
    row: u32,
    column: u32,
    value: StoredValue,
}

/// The non-empty cells in row-major order. A dense grid would grow with the distance of one isolated cell.
#[derive(Default)]
struct Worksheet {
    cells: Vec<StoredCell>,
    strings: Names,
}

/// A cursor over a worksheet. A clone continues independently from the same row.
#[derive(Clone)]
pub(super) struct WorksheetRows {
    worksheet: Rc<Worksheet>,
    current_cells: Range<usize>,
}

fn build_format_error(path: &Path, cause: impl Display) -> Error {
    let hint = "Save the sheet as xlsx or CSV UTF-8; if it is a zip archive, extract it";
    Error::new(path, format!("cannot be read as an xlsx workbook: {cause}"), hint)
}

fn check_size(byte_count: u64) -> io::Result<()> {
    if byte_count > MAX_WORKBOOK_BYTES {
        let megabytes = MAX_WORKBOOK_BYTES >> 20;
        return Err(build_limit_error(format!("the workbook holds over {megabytes} MB; save it as text")));
    }
    Ok(())
}

/// Decompresses every entry, because the sizes that a zip archive declares can be false.
fn check_uncompressed_size(bytes: &[u8]) -> io::Result<()> {
    let (mut archive, mut total_bytes) = (zip::ZipArchive::new(Cursor::new(bytes))?, 0);
    for index in 0..archive.len() {
        total_bytes += io::copy(&mut archive.by_index(index)?.take(MAX_WORKBOOK_BYTES + 1), &mut io::sink())?;
        check_size(total_bytes).and(check_expansion(total_bytes, bytes.len() as u64))?;
    }
    Ok(())
}

fn format_date(date: &ExcelDateTime) -> String {
    match date.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

impl Worksheet {
    /// Converts a cell's value; `None` if it is empty.
    fn store_value(&mut self, value: &DataRef) -> Option<StoredValue> {
        match value {
            DataRef::Empty => return None,
            DataRef::Int(number) => return Some(StoredValue::Integer(*number)),
            DataRef::Float(number) => return Some(StoredValue::Double(*number)),
            DataRef::DateTime(date) if date.is_duration() => return Some(StoredValue::Double(date.as_f64())),
            DataRef::DateTime(date) => self.strings.push(&format_date(date)),
            DataRef::SharedString(text) => self.strings.push(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => self.strings.push(text),
            DataRef::Bool(flag) => self.strings.push(if *flag { "TRUE" } else { "FALSE" }),
            DataRef::Error(_) => self.strings.push("#N/A"),
        }
        Some(StoredValue::Text(self.strings.len() - 1))
    }
}

impl<'a> Workbook<'a> {
    pub fn new(path: &'a Path, bytes: Vec<u8>) -> Result<Self> {
        check_uncompressed_size(&bytes).map_err(|error| Error::from_read(path, &error))?;
        Ok(Self { path, reader: Xlsx::new(Cursor::new(bytes)).map_err(|error| build_format_error(path, error))? })
    }

    pub fn list_visible_worksheets(&self) -> Vec<String> {
        let sheets = self.reader.sheets_metadata().iter();
        let visible =
            sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
        visible.map(|sheet| sheet.name.clone()).collect()
    }

    pub fn read_worksheet(&mut self, name: &str) -> Result<WorksheetRows> {
        let path = self.path;
        let mut reader = self.reader.worksheet_cells_reader(name).map_err(|error| build_format_error(path, error))?;
        // Counts skipped cells and repeated shared strings too, since readers spend time on both.
        let (mut worksheet, mut expanded_bytes) = (Worksheet::default(), 0);
        while let Some(cell) = reader.next_cell().map_err(|error| build_format_error(path, error))? {
            let (row, column) = cell.get_position();
            let Some(value) = worksheet.store_value(cell.get_value()) else { continue };
            let (last_row, last_column) = worksheet.cells.last().map_or((0, 0), |last| (last.row, last.column));
            if !worksheet.cells.is_empty() && (row, column) <= (last_row, last_column) {
                let [row, column] = [row, column].map(|index| u64::from(index) + 1);
                return Err(build_format_error(
                    path,
                    format!("the cell in row {row}, column {column} is out of order"),
                ));
            }
            expanded_bytes += u64::from(if row == last_row { column - last_column } else { column });
            if let StoredValue::Text(index) = value {
                expanded_bytes += worksheet.strings[index].len() as u64;
            }
            check_size(expanded_bytes).map_err(|error| Error::from_read(path, &error))?;
            worksheet.cells.push(StoredCell { row, column, value });
        }
        Ok(WorksheetRows { worksheet: Rc::new(worksheet), current_cells: 0..0 })
    }
}

impl WorksheetRows {
    pub fn is_empty(&self) -> bool {
        self.worksheet.cells.is_empty()
    }

    fn get_current_cells(&self) -> &[StoredCell] {
        &self.worksheet.cells[self.current_cells.clone()]
    }
}

impl TypedRows for WorksheetRows {
    fn read_row(&mut self) -> Result<Option<u64>> {
        let start = self.current_cells.end;
        let row = self.worksheet.cells[start..].chunk_by(|a, b| a.row == b.row).next().unwrap_or_default();
        self.current_cells = start..start + row.len();
        Ok(row.first().map(|cell| u64::from(cell.row) + 1))
    }

    fn cell_count(&self) -> usize {
        self.get_current_cells().last().map_or(0, |cell| cell.column as usize + 1)
    }

    fn get_value(&self, column: usize) -> Value<'_> {
        let cells = self.get_current_cells();
        match cells.binary_search_by_key(&column, |cell| cell.column as usize).map(|index| &cells[index].value) {
            Ok(&StoredValue::Text(index)) => Value::Text(self.worksheet.strings[index].as_bytes()),
            Ok(&StoredValue::Integer(value)) => Value::Integer(value),
            Ok(&StoredValue::Double(value)) => Value::Double(value),
            Err(_) => Value::EMPTY,
        }
    }

    /// Without an exponent, as a spreadsheet displays it.
    fn format_double(&self, value: f64) -> String {
        value.to_string()
    }
}
