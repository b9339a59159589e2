//! Parsing the rows of one sample's abundance table. The header identifies the program that wrote it.

use std::path::Path;

use bstr::ByteSlice;

use super::program::{BAMBU, CELL_MATRIX, PROGRAMS, Program};
use crate::input::Text;
use crate::limits::{self, MAX_VALUE};
use crate::matrix::{market, sparse};
use crate::pooling::Pooling;
use crate::table::headers::{SYMBOL_ALIASES, find_column, has_column};
use crate::table::numbers::take_integer;
use crate::table::sample_columns::is_summary_row;
use crate::table::{Table, TextOrTable};
use crate::{Error, Inputs, Result, Source, quote_value};

/// Every column that is read has a smaller index.
const MAX_COLUMNS: usize = 12;

/// One transcript's row. A field that the table lacks is empty or zero.
#[derive(Default)]
pub(super) struct AbundanceRow<'a> {
    pub name: &'a [u8],
    pub gene: &'a [u8],
    pub symbol: &'a [u8],
    pub reads: f32,
    pub length: u32,
    pub effective_length: f32,
}

/// The cells of one row, from text or from a typed table.
trait RowCells<'a> {
    fn get_bytes(&self, column: usize) -> &'a [u8];
    fn get_float(&self, column: usize) -> Option<f32>;
    fn get_integer(&self, column: usize) -> Option<u64>;
}

/// A text line, split without the CSV parser because this is the hot path of reading a cohort.
struct SplitLine<'a> {
    line: &'a [u8],
    offsets: [usize; MAX_COLUMNS + 1],
    cell_count: usize,
}

impl<'a> SplitLine<'a> {
    #[inline]
    fn new(line: &'a [u8], separator: u8) -> Self {
        let (mut offsets, mut cell_count) = ([0; MAX_COLUMNS + 1], 1);
        for position in memchr::memchr_iter(separator, line) {
            if let Some(offset) = offsets.get_mut(cell_count) {
                *offset = position + 1;
            }
            cell_count += 1;
        }
        if let Some(offset) = offsets.get_mut(cell_count) {
            *offset = line.len() + 1;
        }
        Self { line, offsets, cell_count }
    }
}

impl<'a> RowCells<'a> for SplitLine<'a> {
    #[inline]
    fn get_bytes(&self, column: usize) -> &'a [u8] {
        match &self.line[self.offsets[column]..self.offsets[column + 1] - 1] {
            [b'"', cell @ .., b'"'] | cell => cell,
        }
    }

    #[inline]
    fn get_float(&self, column: usize) -> Option<f32> {
        fast_float2::parse(self.get_bytes(column)).ok()
    }

    #[inline]
    fn get_integer(&self, column: usize) -> Option<u64> {
        take_integer(&mut self.get_bytes(column))
    }
}

impl<'a> RowCells<'a> for &'a Table<'_> {
    fn get_bytes(&self, column: usize) -> &'a [u8] {
        Table::get_bytes(self, column)
    }

    fn get_float(&self, column: usize) -> Option<f32> {
        self.get_number(column).ok().map(|value| value as f32)
    }

    fn get_integer(&self, column: usize) -> Option<u64> {
        self.get_number(column).ok().filter(|&value| value >= 0.0).map(|value| value as u64)
    }
}

/// The program and the column indices of a table.
struct Layout {
    program: &'static Program,
    /// In the order of [`Program::headers`].
    columns: [Option<usize>; 5],
    symbol_column: Option<usize>,
    column_count: usize,
}

impl Layout {
    /// Identifies the program by the cells of the header `line`.
    fn detect(headers: &[String], line: &[u8], path: &Path) -> Result<Self> {
        let (column_count, headers) = (headers.len(), &headers[..headers.len().min(MAX_COLUMNS)]);
        let match_program = |program: &'static Program| {
            let columns = program.headers.map(|alias| find_column(headers, &[alias]).filter(|_| !alias.is_empty()));
            let is_complete =
                columns.iter().zip(program.headers).all(|(column, alias)| column.is_some() != alias.is_empty());
            is_complete.then_some(Self {
                program,
                columns,
                symbol_column: find_column(headers, SYMBOL_ALIASES),
                column_count,
            })
        };
        let has_header = |alias| has_column(headers, &[alias]);
        let bambu =
            match_program(&BAMBU).map(|layout| Self { columns: [Some(0), Some(2), None, None, Some(1)], ..layout });
        let layout = PROGRAMS.iter().find_map(match_program).filter(|_| !has_header("groupid"));
        layout.or(bambu.filter(|_| column_count == 3)).ok_or_else(|| {
            let hint = match () {
                () if has_header("transcriptids") => {
                    "These are RSEM's genes: give its .isoforms.results, or test these with `isodelta expression`"
                }
                () if has_header("featureid") && has_header("tpm") => {
                    "These are TPM: give IsoQuant's transcript_counts.tsv"
                }
                () if line.contains_str("stringtie") || line.contains_str("StringTie") => {
                    "Give the t_data.ctab that `stringtie -e -B` writes"
                }
                () => "Give the file as the quantifier wrote it, or a table of all samples with --counts",
            };
            Error::new(path, format!("{} is not the header of a quantifier's transcripts", quote_value(line)), hint)
        })
    }

    #[inline]
    fn parse_row<'a>(&self, cells: &impl RowCells<'a>) -> Option<AbundanceRow<'a>> {
        let get_text = |column: Option<usize>| column.map_or(&b""[..], |column| cells.get_bytes(column));
        let get_value = |column: Option<usize>| match column {
            Some(column) => cells.get_float(column).filter(|value| (0.0..MAX_VALUE as f32).contains(value)),
            None => Some(0.0),
        };
        let [name, reads, length, effective_length, gene] = self.columns;
        let integer_length = length.and_then(|column| cells.get_integer(column)).map(|length| length as u32);
        Some(AbundanceRow {
            name: Some(get_text(name)).filter(|name| !name.is_empty())?,
            gene: get_text(gene),
            symbol: get_text(self.symbol_column),
            reads: get_value(reads)?,
            length: integer_length.or_else(|| get_value(length).map(|length| length as u32))?,
            effective_length: get_value(effective_length)?,
        })
    }

    #[cold]
    fn build_row_error(&self, path: &Path, line: &[u8]) -> Error {
        let (line, column_count) = (quote_value(line), self.column_count);
        let message = format!("{line} is not a transcript with {column_count} cells and non-negative numbers");
        Error::new(path, message, format!("The file is truncated or edited: give it as {} wrote it", self.program.name))
    }
}

type RowVisitor<'a> = &'a mut dyn FnMut(&Layout, &AbundanceRow) -> Result<()>;

fn visit_text_rows(text: Text, visit: RowVisitor) -> Result<()> {
    let (path, mut layout, mut separator) = (text.path, None::<Layout>, b'\t');
    text.for_each_line(|line| {
        let Some(layout) = &layout else {
            separator = if line.contains(&b'\t') { b'\t' } else { b',' };
            let headers: Vec<String> =
                line.split(|&byte| byte == separator).map(|cell| cell.to_str_lossy().into()).collect();
            return Layout::detect(&headers, line, path).map(|detected| layout = Some(detected));
        };
        let cells = SplitLine::new(line, separator);
        let row = (cells.cell_count == layout.column_count).then(|| layout.parse_row(&cells)).flatten();
        visit(layout, &row.ok_or_else(|| layout.build_row_error(path, line))?)
    })
}

fn visit_table_rows(mut table: Table, visit: RowVisitor) -> Result<()> {
    let path = table.path;
    if !table.advance_row()? {
        return Ok(());
    }
    let headers = table.collect_row()?;
    let layout =
        Layout::detect(&headers, headers.join("\t").as_bytes(), path).map_err(|error| error.with_line(table.line))?;
    while table.advance_row()? {
        let result = match layout.parse_row(&&table) {
            Some(row) => visit(&layout, &row),
            None => Err(layout.build_row_error(path, table.collect_row()?.join("\t").as_bytes())),
        };
        result.map_err(|error| error.with_line(table.line))?;
    }
    Ok(())
}

/// Calls `visit` with each transcript of `source`, and returns the program that wrote it.
pub(super) fn for_each_row(
    source: Source,
    inputs: &Inputs,
    mut visit: impl FnMut(&AbundanceRow) -> Result<()>,
) -> Result<&'static Program> {
    let (path, input) = (source.name(), TextOrTable::open(source, inputs)?);
    if input.is_text_starting_with(market::BANNER) {
        let matrix =
            sparse::read_matrix(path, &Pooling { pools_all_cells: true, ..Pooling::new(&[""], None) }, inputs)?;
        for (name, &reads) in matrix.names.iter().zip(&matrix.columns[0]) {
            visit(&AbundanceRow { name: name.as_bytes(), reads, ..AbundanceRow::default() })?;
        }
        return Ok(&CELL_MATRIX);
    }
    let (mut program, mut row_count) = (None, 0);
    let mut visit_transcript = |layout: &Layout, row: &AbundanceRow| {
        if layout.program.omits_zeros && row.name.to_str().is_ok_and(is_summary_row) {
            return Ok(());
        }
        (program, row_count) = (Some(layout.program), row_count + 1);
        limits::FEATURES.check_count(path, row_count).and_then(|()| visit(row))
    };
    match input {
        TextOrTable::Text(text) => visit_text_rows(text, &mut visit_transcript)?,
        TextOrTable::Table(table) => visit_table_rows(table, &mut visit_transcript)?,
    }
    program.ok_or_else(|| Error::new(path, "has no transcripts", "Quantify the sample again"))
}

pub(super) fn build_duplicate_error(path: &Path, name: &[u8]) -> Error {
    Error::new(
        path,
        format!("{} has a second row", quote_value(name)),
        "Give each transcript of the index a unique name",
    )
}
