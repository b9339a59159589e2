//! The long layout: one row for each feature and sample that has a count.

use isodelta_model::NameIndex;

use super::values::Matrix;
use crate::pooling::Pooling;
use crate::table::Table;
use crate::table::headers::{GENE_ALIASES, find_column, find_columns};
use crate::table::sample_columns::is_summary_row;
use crate::{Error, Result, quote_value};

/// The aliases of the feature, group and count columns.
const REQUIRED_COLUMNS: [&[&str]; 3] = [
    &["featureid", "transcriptid", "geneid"],
    &["groupid", "sample", "sampleid"],
    &["count", "counts", "reads", "numreads"],
];

struct Entry {
    feature: u32,
    group: u32,
    reads: f32,
}

pub(super) fn is_header(row: &[String]) -> bool {
    find_columns(row, REQUIRED_COLUMNS).is_some()
}

pub(super) fn read_rows(mut table: Table, headers: &[String], pooling: &Pooling) -> Result<Matrix> {
    let [feature_column, group_column, count_column] = find_columns(headers, REQUIRED_COLUMNS).unwrap_or_default();
    let gene_column = find_column(headers, GENE_ALIASES).filter(|&column| column != feature_column);
    let mut matrix = Matrix::new(table.path, pooling.samples.len());
    matrix.genes.header = gene_column.map_or_default(|column| headers[column].clone());
    let (mut groups, mut entries) = (NameIndex::default(), Vec::new());
    while table.advance_row()? {
        let name = table.get_text(feature_column)?;
        if is_summary_row(name) {
            continue;
        }
        let known_feature = matrix.names.find(name.as_bytes(), matrix.names.len().saturating_sub(1));
        if known_feature.is_none() {
            matrix.add_feature(&table, name, "")?;
            if let Some(column) = gene_column {
                matrix.genes.ids.push(table.get_text(column)?);
            }
        }
        let reads = table.get_count(count_column, &[]).map_err(|hint| {
            table.build_error(format!("{} has {}", quote_value(name), table.quote_cell(count_column)), hint)
        })?;
        let feature = known_feature.unwrap_or(matrix.names.len() - 1) as u32;
        entries.push(Entry { feature, group: groups.intern(table.get_text(group_column)?) as u32, reads });
    }

    // NaN marks a cell that has no entry yet, so that a second entry can be detected.
    let sample_by_group = pooling.assign_cells(table.path, &groups)?;
    matrix.columns.fill(vec![f32::NAN; matrix.names.len()]);
    for Entry { feature, group, reads } in entries {
        let (feature, group) = (feature as usize, group as usize);
        if let Some(sample) = sample_by_group[group]
            && !std::mem::replace(&mut matrix.columns[sample][feature], reads).is_nan()
        {
            let [feature, group] = [&matrix.names[feature], &groups[group]].map(quote_value);
            return Err(Error::new(
                table.path,
                format!("{feature} has two rows for {group}"),
                "Give each count one row",
            ));
        }
    }
    matrix.columns.iter_mut().flatten().filter(|reads| reads.is_nan()).for_each(|reads| *reads = 0.0);
    Ok(matrix)
}
