//! Detecting the sample columns of a count table that has no sample sheet.

use itertools::Itertools;

use crate::table::Table;
use crate::table::headers::{HEADER_SEARCH_ROWS, has_column, normalize_header};
use crate::table::numbers::NumberError;
use crate::{Error, Inputs, Result, Source};

/// The numeric columns that counters and spreadsheets add to describe a row.
const METADATA_ALIASES: &[&str] = &[
    "chr",
    "chrom",
    "chromosome",
    "start",
    "end",
    "strand",
    "length",
    "genelength",
    "effectivelength",
    "width",
    "gc",
    "id",
    "gene",
    "geneid",
    "entrez",
    "entrezid",
    "entrezgeneid",
    "total",
    "sum",
    "mean",
];

struct PreviewRow {
    cells: Vec<String>,
    is_numeric: Vec<bool>,
}

/// Returns the sorted headers of the columns that hold counts.
pub fn detect_sample_names(source: Source, inputs: &Inputs) -> Result<Vec<String>> {
    let (mut table, mut rows) = (Table::open(source, inputs)?, Vec::new());
    while rows.len() < HEADER_SEARCH_ROWS && table.advance_row()? {
        let is_numeric =
            (0..table.column_count()).map(|column| table.get_number(column) != Err(NumberError::NotNumeric));
        rows.push(PreviewRow { cells: table.collect_row()?, is_numeric: is_numeric.collect() });
    }
    let width_counts = rows.iter().map(|row| row.cells.len()).counts();
    let modal_width =
        width_counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width);
    // Titles are narrower than the table, and R writes no header above its row names.
    let mut rows = rows.iter().skip_while(|row| row.cells.len() + 1 < modal_width);
    let headers = rows.next().map_or(&[][..], |row| &row.cells);
    // The first column holds the identifiers, which may be numbers, unless a header says otherwise.
    let first_sample_column = usize::from(!has_column(headers, &["geneid", "gene"]));
    let is_sample = |header: &String, column: usize| {
        let numeric_count = rows.clone().filter(|row| row.is_numeric.get(column) == Some(&true)).count();
        column >= first_sample_column
            && !header.is_empty()
            && 2 * numeric_count > rows.clone().count()
            && !METADATA_ALIASES.contains(&normalize_header(header).as_str())
    };
    let columns = headers.iter().zip(modal_width.saturating_sub(headers.len())..);
    let names = columns.filter_map(|(header, column)| is_sample(header, column).then_some(header));
    let names = names.cloned().sorted().dedup().collect_vec();
    if names.is_empty() {
        let hint = "Give a table with one row for each gene and one column for each sample";
        return Err(Error::new(source.name(), "has no columns of counts", hint));
    }
    Ok(names)
}
