//! Matching sample names to the columns of a wide table.

use itertools::Itertools;

use super::cursor::Table;
use super::headers::find_column;
use crate::{Error, Result, format_list, quote_value};

/// Converts `name` to lower case and applies R's `make.names`, which turns `1-a` into `X1.a`.
fn to_r_name(name: &str) -> String {
    let dotted = name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '_', ".");
    if name.starts_with(char::is_alphabetic) { dotted } else { format!("x{dotted}") }
}

/// For each of `samples`, the indices of the `headers` that equal its name exactly, or else in another letter
/// case or as an R name.
pub(crate) fn match_sample_names(headers: &[String], samples: &[&str]) -> Vec<Vec<usize>> {
    let by_header = headers.iter().map(String::as_str).zip(0..).into_group_map();
    let by_lowercase = headers.iter().map(|header| header.to_lowercase()).zip(0..).into_group_map();
    let r_name_counts = samples.iter().map(|sample| to_r_name(sample)).counts();
    let find_matches = |sample: &&str| {
        let find_inexact = || {
            let r_name = to_r_name(sample);
            let columns = by_lowercase.get(&sample.to_lowercase()).or_else(|| by_lowercase.get(&r_name));
            columns.filter(|_| r_name_counts[&r_name] == 1)
        };
        by_header.get(sample).or_else(find_inexact).cloned().unwrap_or_default()
    };
    samples.iter().map(find_matches).collect()
}

/// Whether `name` labels a counter's summary row, such as `__no_feature`, or a spreadsheet's total.
pub(crate) fn is_summary_row(name: &str) -> bool {
    let labels =
        ["total", "totals", "sum", "grand total", "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"];
    name.starts_with("__") || labels.iter().any(|label| name.eq_ignore_ascii_case(label))
}

/// The requested samples, and how a format embeds their names in its headers.
#[derive(Clone, Copy)]
pub(crate) struct SampleMatcher<'a> {
    pub samples: &'a [&'a str],
    /// Extracts the sample name from a header that does not match as it is.
    pub extract_name: fn(&str) -> &str,
}

impl<'a> SampleMatcher<'a> {
    fn match_headers(self, headers: &[String]) -> Vec<Vec<usize>> {
        let extracted = headers.iter().map(|header| (self.extract_name)(header).to_owned()).collect_vec();
        let matches = match_sample_names(headers, self.samples).into_iter();
        let matches = matches.zip(match_sample_names(&extracted, self.samples));
        matches.map(|(direct, extracted)| if direct.is_empty() { extracted } else { direct }).collect()
    }

    /// Finds the first row that has a column for every sample, or that `is_long_header` accepts.
    pub fn find_header(self, table: &mut Table, is_long_header: fn(&[String]) -> bool) -> Result<Vec<String>> {
        let path = table.path;
        let is_header = |row: &[String]| is_long_header(row) || !self.match_headers(row).iter().any(Vec::is_empty);
        table.find_header(&is_header, &|row| {
            let missing = self.samples.iter().zip(self.match_headers(row)).filter(|(_, columns)| columns.is_empty());
            let (missing, found) = (format_list(missing.map(|(sample, _)| sample)), format_list(row));
            let message = format!("no column is named {missing}; found {found}");
            Error::new(path, message, "Give the samples the same names here and in the sample sheet")
                .mark_missing_sample()
        })
    }

    /// Resolves the sample columns of a wide table with these `headers`, and moves to its first data row.
    pub fn resolve_columns(self, table: &mut Table, mut headers: Vec<String>) -> Result<SampleColumns<'a>> {
        let matches = self.match_headers(&headers);
        if let Some(sample) = matches.iter().position(|columns| columns.len() > 1) {
            let message = format!("two columns are named {}", quote_value(self.samples[sample]));
            return Err(table.build_error(message, "Rename or delete one"));
        }
        if !table.advance_row()? {
            return Err(table.build_error("no rows follow the header", "Check that the file is complete"));
        }
        // R writes no header above its row names.
        let offset = usize::from(table.column_count() == headers.len() + 1);
        headers.splice(0..0, vec![String::new(); offset]);
        let columns = matches.iter().map(|columns| columns[0] + offset).collect();
        Ok(SampleColumns { headers, samples: self.samples, columns })
    }
}

/// The resolved header of a wide table.
pub(crate) struct SampleColumns<'a> {
    pub headers: Vec<String>,
    samples: &'a [&'a str],
    /// The column index of each sample.
    columns: Vec<usize>,
}

impl SampleColumns<'_> {
    /// Finds a column by `aliases`, unless it belongs to a sample.
    pub fn find_metadata_column(&self, aliases: &[&str]) -> Option<usize> {
        find_column(&self.headers, aliases).filter(|column| !self.columns.contains(column))
    }

    /// Finds the column of row identifiers: by `aliases`, or else the first non-empty one that is not a sample's.
    pub fn find_identifier_column(&self, table: &Table, aliases: &[&str]) -> Result<usize> {
        let is_candidate = |column: &usize| !self.columns.contains(column) && !table.is_cell_empty(*column);
        let named = self.find_metadata_column(aliases).filter(is_candidate);
        let column = named.or_else(|| (0..table.column_count()).find(is_candidate));
        column.ok_or_else(|| table.build_error("the row has no name", "Put the identifiers in the first column"))
    }

    /// Calls `visit` with each sample's index, column and value in the current row.
    pub fn for_each_value(
        &self,
        table: &Table,
        row_name: &str,
        missing_markers: &[&[u8]],
        mut visit: impl FnMut(usize, usize, f32),
    ) -> Result<()> {
        let (cell_count, header_count) = (table.column_count(), self.headers.len());
        if cell_count > header_count {
            let message = format!("the row has {cell_count} cells, but the header has {header_count}");
            return Err(table.build_error(message, "Save numbers without separators, and quote text that holds one"));
        }
        for (sample, &column) in self.columns.iter().enumerate() {
            let value = table.get_count(column, missing_markers).map_err(|hint| {
                let [row_name, sample] = [row_name, self.samples[sample]].map(quote_value);
                table.build_error(format!("{row_name} has {} for sample {sample}", table.quote_cell(column)), hint)
            })?;
            visit(sample, column, value);
        }
        Ok(())
    }
}
