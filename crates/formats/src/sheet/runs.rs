//! A sheet under the names in another of its columns, for data that is named or divided by sequencing run.

use itertools::Itertools;

use super::aliases::{RUN_ALIASES, SAMPLE_ALIASES};
use super::samples::{MISSING_MARKERS, Sheet};
use crate::{Result, quote_value};

/// Each attempt opens the data again.
const MAX_NAME_COLUMNS: usize = 16;

/// A sheet whose samples are the runs of another.
#[derive(Clone, Debug)]
pub struct RunSheet {
    /// Has one sample for each run.
    pub sheet: Sheet,
    /// The index in the original sheet of each run's sample.
    pub sample_indices: Vec<usize>,
}

impl RunSheet {
    /// Whether any sample has several runs.
    pub fn has_several_runs(&self) -> bool {
        !self.sample_indices.iter().all_unique()
    }

    /// Describes how the data was matched to the samples.
    pub fn format_note(&self) -> String {
        let (header, run_count) =
            (quote_value(&self.sheet.headers[self.sheet.sample_column]), self.sample_indices.len());
        match self.sample_indices.iter().unique().count() {
            sample_count if sample_count < run_count => {
                format!("The {run_count} runs in column {header} were summed into {sample_count} samples")
            }
            _ if self.sheet.headers[self.sheet.sample_column].is_empty() => {
                "The samples were matched to the data by row name".to_owned()
            }
            _ => format!("The samples were matched to the data by column {header}"),
        }
    }
}

impl Sheet {
    /// Returns `None` if a cell of `column` is missing, or if two samples have the same.
    fn split_runs(&self, column: usize) -> Option<RunSheet> {
        let rows = self.samples.iter().enumerate().flat_map(|(sample, rows)| rows.iter().map(move |row| (sample, row)));
        let rows = rows.sorted_by_key(|(_, row)| row.get_cell(column)).collect_vec();
        let (mut samples, mut sample_indices) = (Vec::new(), Vec::new());
        for run in rows.chunk_by(|(_, a), (_, b)| a.get_cell(column) == b.get_cell(column)) {
            sample_indices.push(run.iter().map(|&(sample, _)| sample).all_equal_value().ok()?);
            samples.push(run.iter().map(|&(_, row)| row.clone()).collect());
        }
        let is_complete = !rows.iter().any(|(_, row)| MISSING_MARKERS.contains(&row.get_cell(column)));
        is_complete.then(|| RunSheet { sheet: Self { sample_column: column, samples, ..self.clone() }, sample_indices })
    }

    /// Splits the samples by their paths, if any has several. `column_name` is as in [`Self::resolve_input_paths`].
    pub fn split_by_path(&self, column_name: Option<&str>) -> Option<RunSheet> {
        self.samples.iter().find(|rows| rows.len() > 1)?;
        self.split_runs(self.find_path_column(column_name).ok()?).filter(RunSheet::has_several_runs)
    }

    /// Lists the other columns that could name the data, with those that have an alias of `sample` first.
    fn list_name_columns(&self) -> Vec<RunSheet> {
        let named =
            [SAMPLE_ALIASES, RUN_ALIASES].concat().iter().filter_map(|alias| self.find_column(&[alias])).collect_vec();
        // Numbers could match a row of counts.
        let has_text = |&column: &usize| {
            column != self.sample_column
                && self.samples.iter().any(|rows| rows[0].get_cell(column).parse::<f64>().is_err())
        };
        let columns = named.iter().copied().chain(0..self.headers.len()).unique().filter(has_text);
        let candidates = columns.filter_map(|column| self.split_runs(column)).take(MAX_NAME_COLUMNS).collect_vec();
        // A column such as each sample's partner has the same names in another order.
        let is_ambiguous = |runs: &RunSheet| {
            !named.contains(&runs.sheet.sample_column)
                && candidates.iter().any(|other| {
                    other.sample_indices != runs.sample_indices
                        && other.sheet.sample_names() == runs.sheet.sample_names()
                })
        };
        candidates.iter().filter(|runs| !is_ambiguous(runs)).cloned().collect()
    }

    /// Calls `read_data` with this sheet under each column of names, until the data has all those names.
    ///
    /// Also returns the runs, unless they are this sheet's samples. Runs are tried before samples that have several.
    pub fn read_by_matching_names<T>(&self, read_data: impl Fn(&Self) -> Result<T>) -> Result<(T, Option<RunSheet>)> {
        let try_columns = |has_several_runs: bool| {
            let mut candidates =
                self.list_name_columns().into_iter().filter(|runs| runs.has_several_runs() == has_several_runs);
            candidates.find_map(|runs| match read_data(&runs.sheet) {
                Err(error) if error.is_missing_sample() => None,
                result => Some(result.map(|data| (data, Some(runs)))),
            })
        };
        if self.samples.iter().any(|rows| rows.len() > 1)
            && let Some(result) = try_columns(true)
        {
            return result;
        }
        match read_data(self) {
            Err(error) if error.is_missing_sample() => try_columns(false).unwrap_or(Err(error)),
            result => result.map(|data| (data, None)),
        }
    }
}
