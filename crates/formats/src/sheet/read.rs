//! Finding a sheet's header, and grouping its rows by sample.

use std::path::Path;

use itertools::Itertools;

use super::aliases::{
    ALIGNMENT_ALIASES, CONDITION_ALIASES, FASTQ_1_ALIASES, PATH_ALIASES, ROW_NAME_ALIASES, RUN_ALIASES, SAMPLE_ALIASES,
    SPECIFIC_SAMPLE_ALIAS_COUNT,
};
use super::samples::{DeclaredType, Sheet, SheetRow};
use crate::frame::{Cells, Column};
use crate::table::headers::{HEADER_SEARCH_ROWS, find_column, has_column};
use crate::table::{Table, TextOrTable};
use crate::{Error, ErrorList, Inputs, Result, Source, format_list, limits, quote_value};

/// Rejects a two-cell note such as `Run, 2024-05-01`, whose only match is a generic alias of `sample`.
fn is_header(row: &[String]) -> bool {
    let has_specific_alias = [CONDITION_ALIASES, PATH_ALIASES, &SAMPLE_ALIASES[..SPECIFIC_SAMPLE_ALIAS_COUNT]]
        .iter()
        .any(|aliases| has_column(row, aliases));
    row.len() > 1 && has_column(row, SAMPLE_ALIASES) && (has_specific_alias || row.len() > 2)
}

/// Stricter than [`is_header`], because a workbook may also have worksheets of counts or notes.
fn is_worksheet_header(row: &[String]) -> bool {
    let alias_lists = [CONDITION_ALIASES, PATH_ALIASES, FASTQ_1_ALIASES, &SAMPLE_ALIASES[..3]];
    is_header(row) && alias_lists.iter().any(|aliases| has_column(row, aliases))
}

/// Finds the index of a header that names no sample column, among the first `rows` of a sheet.
fn find_unnamed_header(rows: &[Vec<String>]) -> Option<usize> {
    let (modal_width, _) =
        rows.iter().map(Vec::len).counts().into_iter().max_by_key(|&(width, count)| (count, width))?;
    // A title has one cell, and R writes no header above its row names.
    let is_candidate =
        |row: &Vec<String>| row.len() + 1 >= modal_width && (row.len() > 1 || has_column(row, CONDITION_ALIASES));
    let index = rows.iter().position(is_candidate).filter(|_| modal_width > 1)?;
    let (header, body) = (&rows[index], &rows[index + 1..]);
    // The first row of a sheet without a header has a condition that recurs, or a numeric value.
    let is_data = |(column, cell): (usize, &String)| {
        cell.parse::<f64>().is_ok() || body.iter().any(|row| row != header && row.get(column) == Some(cell))
    };
    (!body.is_empty() && !header.iter().enumerate().skip(1).any(is_data)).then_some(index)
}

/// Opens `source`, moves past its header, and returns that too.
fn open_sheet<'a>(source: Source<'a>, inputs: &'a Inputs) -> Result<(Table<'a>, Vec<String>)> {
    let open_table = || TextOrTable::open_matching(source, inputs, &is_worksheet_header).map(TextOrTable::into_table);
    let build_error = |row: &[String]| {
        let message = format!("no header has `sample` and another column; found {}", format_list(row));
        Error::new(source.name(), message, "Start the sheet with a header such as `sample,condition,path`")
    };
    let mut table = open_table()?;
    let error = match table.find_header(&is_header, &build_error) {
        Ok(headers) => return Ok((table, headers)),
        Err(error) => error,
    };
    let (mut table, mut rows) = (open_table()?, Vec::new());
    while rows.len() < HEADER_SEARCH_ROWS && table.advance_row()? {
        rows.push(table.collect_row()?);
    }
    let (index, mut table) = (find_unnamed_header(&rows).ok_or(error)?, open_table()?);
    table.find_header(&|row| row == rows[index], &build_error).map(|headers| (table, headers))
}

/// Selects the column with an alias of `sample`. Without one, or if a generic alias has repeated values beside row
/// names, selects the first column.
fn select_sample_column(headers: &[String], rows: &[SheetRow]) -> usize {
    let is_unique = |column: usize| rows.iter().map(|row| row.get_cell(column)).all_unique();
    let has_row_names =
        has_column(&headers[..1], ROW_NAME_ALIASES) && rows.iter().any(|row| row.get_cell(0).parse::<u32>().is_err());
    find_column(headers, &SAMPLE_ALIASES[..SPECIFIC_SAMPLE_ALIAS_COUNT])
        .or_else(|| find_column(headers, SAMPLE_ALIASES).filter(|&column| !has_row_names || is_unique(column)))
        .unwrap_or(0)
}

fn validate_row(path: &Path, row: &SheetRow, header_count: usize, sample_column: usize) -> Result<()> {
    let (message, hint) = match &row.cells[..] {
        [.., last] if row.cells.len() > header_count => (
            format!("{} has no header above it", quote_value(last)),
            "Name its column, or quote a value that holds the separator",
        ),
        cells if row.get_cell(sample_column).is_empty() => {
            (format!("the row {} has no sample name", format_list(cells)), "Name it, or delete the row")
        }
        [first, ..] if first.starts_with('#') => {
            (format!("{} could be a sample or a comment", quote_value(first)), "Delete the row, or its `#`")
        }
        _ => return Ok(()),
    };
    Err(Error::new(path, message, hint).with_line(row.line))
}

impl Sheet {
    /// Reads a sample sheet.
    pub fn read(source: Source, inputs: &Inputs) -> Result<Self> {
        let (sheet, errors) = Self::read_valid_rows(source, inputs)?;
        errors.into_result().map(|()| sheet)
    }

    /// Reads a sample sheet without its invalid rows, and also returns their errors.
    pub fn read_valid_rows(source: Source, inputs: &Inputs) -> Result<(Self, ErrorList)> {
        let (table, headers) = open_sheet(source, inputs)?;
        Self::read_rows(source, table, headers)
    }

    /// Reads a sheet without a header, whose two columns are the sample and its condition.
    pub(crate) fn read_headerless(path: &Path, inputs: &Inputs) -> Result<Self> {
        let headers = vec![SAMPLE_ALIASES[0].to_owned(), CONDITION_ALIASES[0].to_owned()];
        let (sheet, errors) = Self::read_rows(path.into(), Table::open(path, inputs)?, headers)?;
        errors.into_result().map(|()| sheet)
    }

    fn read_rows(source: Source, mut table: Table, mut headers: Vec<String>) -> Result<(Self, ErrorList)> {
        let (has_padded_header, path) = (table.cell_count() > headers.len(), source.name());
        let (header_line, mut all_rows) = (table.line, Vec::new());
        while table.advance_row()? {
            let cells = table.collect_row()?;
            let typed_numbers = (0..cells.len()).map(|column| table.get_typed_number(column)).collect();
            all_rows.extend((cells != headers).then_some(SheetRow { line: table.line, cells, typed_numbers }));
            limits::SAMPLES.check_count(path, all_rows.len())?;
        }
        // R writes no header above its row names, which are unique. A spreadsheet pads the header of an unnamed column.
        if !has_padded_header && all_rows.len() > 1 && all_rows.iter().all(|row| row.cells.len() == headers.len() + 1) {
            let is_unique = |column: usize| all_rows.iter().map(|row| row.get_cell(column)).all_unique();
            if is_unique(0)
                && find_column(&headers, SAMPLE_ALIASES)
                    .is_none_or(|column| has_column(&headers[column..=column], RUN_ALIASES) || is_unique(column + 1))
            {
                headers.insert(0, String::new());
            }
        }
        let (sample_column, mut rows, mut errors) =
            (select_sample_column(&headers, &all_rows), Vec::new(), ErrorList::default());
        if headers[sample_column].is_empty() {
            SAMPLE_ALIASES[0].clone_into(&mut headers[sample_column]);
        }
        for row in all_rows {
            errors.record_row(validate_row(path, &row, headers.len(), sample_column).map(|()| rows.push(row)))?;
        }
        rows.sort_by(|a, b| a.cells[sample_column].cmp(&b.cells[sample_column]));

        let has_other_column =
            |aliases: &&[&str]| find_column(&headers, aliases).is_some_and(|column| column != sample_column);
        let allows_several_runs = [FASTQ_1_ALIASES, ALIGNMENT_ALIASES, RUN_ALIASES].iter().any(has_other_column);
        let mut samples = Vec::<Vec<SheetRow>>::new();
        for row in rows {
            let name = &row.cells[sample_column];
            match samples.last_mut().filter(|runs| runs[0].cells[sample_column] == *name) {
                None => samples.push(vec![row]),
                Some(runs) if allows_several_runs => runs.push(row),
                Some(runs) => {
                    let message = format!("sample {} is also on line {}", quote_value(name), runs[0].line);
                    let error = Error::new(
                        path,
                        message,
                        "Give each sample a unique name, or add a column `run` if these are runs of one sample",
                    );
                    errors.record_row(Err(error.with_line(row.line)))?;
                }
            }
        }
        if samples.is_empty() {
            errors.into_result()?;
            return Err(
                Error::new(path, "no samples follow the header", "Add a row for each sample").with_line(header_line)
            );
        }
        let get_declared_type = |Column { cells, baseline, .. }: &Column| DeclaredType {
            is_text: matches!(cells, Cells::Text(_)),
            baseline: baseline.clone(),
        };
        let sheet = Self {
            path: path.to_owned(),
            base_directory: source.as_path().and_then(Path::parent).map(Path::to_owned).unwrap_or_default(),
            number_format: table.number_format,
            headers,
            header_line,
            declared_types: source.as_frame().iter().flat_map(|frame| frame.columns()).map(get_declared_type).collect(),
            sample_column,
            samples,
        };
        Ok((sheet, errors))
    }
}
