//! The sample sheet that `count` writes, and the directory names that it lists.

use std::collections::HashSet;
use std::path::Path;

use isodelta_formats::output::{Staging, write_rows};
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Inputs, Result};
use itertools::Itertools;

use super::reference::INDEX_FILE;
use super::sources::list_copied_columns;
use crate::ownership;
use crate::paths::to_workflow_name;

pub(super) const SHEET_FILE: &str = "samples.tsv";

/// Returns a directory name for each of `samples` that is unique even on a case-insensitive file system.
pub(super) fn assign_directory_names(samples: &[&str]) -> Vec<String> {
    let mut used_names = HashSet::from([SHEET_FILE, INDEX_FILE].map(str::to_owned));
    let assign_name = |sample: &&str| {
        let stem = to_workflow_name(sample);
        let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        candidates.find(|name| used_names.insert(name.to_lowercase())).unwrap_or_default()
    };
    samples.iter().map(assign_name).collect()
}

/// Stages a copy of `sheet` with one row per sample, in which a `path` column replaces the input columns.
pub(super) fn stage_sheet(
    sheet: &Sheet,
    directory_names: &[String],
    output_directory: &Path,
    inputs: &Inputs,
) -> Result<Staging> {
    // The runs of a sample may differ in a column such as the lane, but not in the condition.
    if let Ok(column) = sheet.resolve_column("condition") {
        (0..directory_names.len()).try_for_each(|sample| sheet.find_common_value(sample, column).map(drop))?;
    }
    let columns = list_copied_columns(sheet);
    let header = columns.iter().map(|&column| sheet.headers()[column].as_str()).chain(["path"]);
    let find_first_line = |&sample: &usize| sheet.iter_runs(sample).map(|run| run.line()).min();
    let samples = (0..directory_names.len()).sorted_by_key(find_first_line).collect_vec();
    let staging = Staging::new(output_directory, ownership::COUNT_SHEET)?;
    // The commit would reject this too, but only after all samples are counted.
    staging.validate_target(Path::new(SHEET_FILE), inputs)?;
    staging.write_file(Path::new(SHEET_FILE), |writer| {
        write_rows(writer, header, &samples, |&sample, row| {
            for &column in &columns {
                // A value that differs between runs is written as missing, so that a design cannot use it.
                row.push_text(sheet.find_common_value(sample, column).ok().flatten().unwrap_or_default());
            }
            row.push_text(&directory_names[sample]);
        })
    })?;
    Ok(staging)
}
