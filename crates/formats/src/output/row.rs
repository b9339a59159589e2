//! Formatting the rows of a result table, as tab-separated text and as typed columns.

use std::io;
use std::ops::Range;

use isodelta_model::Names;
use rayon::prelude::*;

use super::destination::TableSink;
use crate::frame::{Cells, Column, Frame};

/// Bounds the formatted rows that are held in memory.
const ROWS_PER_BATCH: usize = 1 << 15;
const ROWS_PER_TASK: usize = 1024;
const ESTIMATED_ROW_BYTES: usize = 128;

/// A buffer of rows, to whose current row cells are appended.
#[derive(Debug)]
pub struct Row {
    /// Present if the sink takes text. Every cell is followed by a tab, which [`Self::end_row`] replaces.
    text: Option<Vec<u8>>,
    /// Present if the sink takes typed columns. The first row determines their types.
    columns: Option<Vec<Cells>>,
    next_column: usize,
}

impl Row {
    /// Advances to the next typed column, creating it with `create_column` in the first row.
    fn advance_column(&mut self, create_column: fn() -> Cells) -> Option<&mut Cells> {
        let columns = self.columns.as_mut()?;
        if self.next_column == columns.len() {
            columns.push(create_column());
        }
        self.next_column += 1;
        columns.get_mut(self.next_column - 1)
    }

    fn append_typed_text(&mut self, cell: &str) {
        if let Some(Cells::Text(cells)) = self.advance_column(|| Cells::Text(Names::default())) {
            cells.push(cell);
        }
    }

    fn append_formatted(&mut self, cell: &str) -> &mut Self {
        if let Some(text) = &mut self.text {
            text.extend_from_slice(cell.as_bytes());
            text.push(b'\t');
        }
        self
    }

    /// Appends `cell`, or `NA` if it is empty. Text that a spreadsheet would evaluate as a formula gets a leading `'`.
    pub fn push_text(&mut self, cell: &str) -> &mut Self {
        self.append_typed_text(cell);
        let Some(text) = &mut self.text else { return self };
        let escape = if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        if cell.bytes().any(|byte| matches!(byte, b'\t' | b'\n' | b'\r' | b'"')) {
            return self.append_formatted(&format!("\"{escape}{}\"", cell.replace('"', "\"\"")));
        }
        text.extend_from_slice(escape.as_bytes());
        self.append_formatted(if cell.is_empty() { "NA" } else { cell })
    }

    /// Appends `cell` without escaping. It must not come from user input.
    pub fn push_verbatim(&mut self, cell: &str) -> &mut Self {
        self.append_typed_text(cell);
        self.append_formatted(cell)
    }

    /// Appends `value` at full precision, or `NA` if it is missing or not finite.
    pub fn push_exact(&mut self, value: Option<f64>) -> &mut Self {
        let value = value.filter(|value| value.is_finite());
        if let Some(Cells::Numbers(cells)) = self.advance_column(|| Cells::Numbers(Vec::new())) {
            // Adding zero turns -0 into 0, as in the text.
            cells.push(value.map_or(f64::NAN, |value| value + 0.0));
        }
        match value {
            _ if self.text.is_none() => self,
            None => self.append_formatted("NA"),
            Some(0.0) => self.append_formatted("0"),
            Some(value) => self.append_formatted(zmij::Buffer::new().format_finite(value).trim_end_matches(".0")),
        }
    }

    /// Appends `value` rounded to six significant digits, or `NA`.
    pub fn push_rounded(&mut self, value: Option<f64>) -> &mut Self {
        self.push_exact(value.filter(|value| value.is_finite()).map(round_to_six_digits))
    }

    fn end_row(&mut self) {
        self.next_column = 0;
        if let Some(text) = &mut self.text {
            text.pop();
            text.push(b'\n');
        }
    }
}

/// Keeps all digits of the integer part.
fn round_to_six_digits(value: f64) -> f64 {
    if value.abs() < 1e-300 {
        return 0.0;
    }
    let scale = 10.0_f64.powi((5.0 - value.abs().log10().floor()).max(0.0) as i32);
    // Powers of ten above 1e22 are not exactly representable, and dividing by one would leave extra digits.
    if scale > 1e22 { format!("{value:.5e}").parse().unwrap_or(value) } else { (value * scale).round() / scale }
}

/// Writes `header`, and one row for each of `items`. `fill_row` is called in parallel.
pub fn write_rows<'a, T: Sync>(
    sink: impl Into<TableSink<'a>>,
    header: impl IntoIterator<Item = impl AsRef<str>>,
    items: &[T],
    fill_row: impl Fn(&T, &mut Row) + Sync,
) -> io::Result<()> {
    write_indexed_rows(sink.into(), &header.into_iter().collect(), items.len(), &|index, row| {
        fill_row(&items[index], row)
    })
}

/// Not generic, so that the parallel loop is compiled once for all tables.
fn write_indexed_rows(
    sink: TableSink,
    header: &Names,
    row_count: usize,
    fill_row: &(dyn Fn(usize, &mut Row) + Sync),
) -> io::Result<()> {
    let TableSink { text: mut writer, frame } = sink;
    let (has_text, has_columns) = (writer.is_some(), frame.is_some());
    let format_rows = |indices: Range<usize>| {
        let text = has_text.then(|| Vec::with_capacity(ESTIMATED_ROW_BYTES * indices.len()));
        let mut rows = Row { text, columns: has_columns.then(Vec::new), next_column: 0 };
        for index in indices {
            fill_row(index, &mut rows);
            rows.end_row();
        }
        rows
    };
    let format_batch = |start: usize| {
        let task_starts = (start..row_count.min(start + ROWS_PER_BATCH)).into_par_iter().step_by(ROWS_PER_TASK);
        task_starts.map(|start| format_rows(start..row_count.min(start + ROWS_PER_TASK))).collect::<Vec<Row>>()
    };
    let mut header_row = Row { text: Some(Vec::new()), columns: None, next_column: 0 };
    header.iter().for_each(|name| _ = header_row.push_text(name));
    header_row.end_row();

    let mut columns: Vec<Cells> = Vec::new();
    for rows in std::iter::once(header_row).chain((0..row_count).step_by(ROWS_PER_BATCH).flat_map(format_batch)) {
        if let (Some(writer), Some(text)) = (&mut writer, rows.text) {
            writer.write_all(&text)?;
        }
        for (index, cells) in rows.columns.into_iter().flatten().enumerate() {
            match columns.get_mut(index) {
                Some(column) => column.append(cells),
                None => columns.push(cells.with_capacity(row_count)),
            }
        }
    }
    if let Some(frame) = frame {
        columns.resize(header.len(), Cells::Text(Names::default()));
        let build_column = |(name, cells): (&str, Cells)| Column { name: name.to_owned(), cells, baseline: None };
        *frame = Frame(header.iter().zip(columns).map(build_column).collect());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn write_rows_escapes_text_and_rounds_numbers() {
        let mut buffer = Vec::new();
        write_rows(&mut buffer, ["a"], &[()], |(), row| {
            row.push_text("=1+1").push_text("a\t\"b\"").push_text("");
            row.push_exact(Some(1.5e-200)).push_exact(Some(f64::NAN));
            row.push_rounded(Some(-0.123_456_789)).push_rounded(Some(1_234_567.8)).push_rounded(Some(100.0));
        })
        .unwrap();
        let expected = "a\n'=1+1\t\"a\t\"\"b\"\"\"\tNA\t1.5e-200\tNA\t-0.123457\t1234568\t100\n";
        assert_eq!(String::from_utf8(buffer).unwrap(), expected);
    }
}
