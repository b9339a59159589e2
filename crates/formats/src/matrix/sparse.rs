//! The sparse layout: a MatrixMarket file, with sidecar files that name its cells and features.

use std::path::{Path, PathBuf};

use isodelta_model::Names;
use itertools::Itertools;

use super::market::for_each_entry;
use super::values::Matrix;
use crate::input::Text;
use crate::input::paths::{find_file, get_directory, get_uncompressed_name, list_files_with_suffix};
use crate::pooling::Pooling;
use crate::table::Table;
use crate::{Error, Inputs, Result, format_list, limits};

const CELL_SUFFIXES: &[&str] = &["barcodes.tsv", "barcodes.txt", "cells", "samples.tsv", "samples.txt", "rows.txt"];
const FEATURE_SUFFIXES: &[&str] =
    &["features.tsv", "features.txt", "genes.tsv", "genes.txt", "transcripts.tsv", "transcripts.txt", "cols.txt"];

/// Finds the `.mtx` file of `directory`. Fails if there are several.
pub(crate) fn find_matrix(directory: &Path) -> Result<Option<PathBuf>> {
    let paths = list_files_with_suffix(directory, ".mtx");
    if paths.len() > 1 {
        let names = format_list(paths.iter().map(|path| get_uncompressed_name(path)));
        return Err(Error::new(directory, format!("has several matrices, {names}"), "Give the path of one file"));
    }
    Ok(paths.into_iter().next())
}

/// Finds the file beside `matrix_path` whose name is a prefix of the matrix's name followed by one of `suffixes`.
pub(crate) fn find_sidecar(matrix_path: &Path, suffixes: &[&str]) -> Option<PathBuf> {
    let stem = get_uncompressed_name(matrix_path).trim_end_matches(".mtx");
    let base = [".tcc", ".count", "matrix"].iter().find_map(|suffix| stem.strip_suffix(suffix)).unwrap_or(stem);
    let prefixes = [format!("{stem}."), format!("{stem}_"), format!("{base}."), base.to_owned(), String::new()];
    let mut candidates = prefixes.iter().cartesian_product(suffixes);
    candidates.find_map(|(prefix, suffix)| find_file(get_directory(matrix_path), &format!("{prefix}{suffix}")))
}

fn require_sidecar(matrix_path: &Path, suffixes: &[&str]) -> Result<PathBuf> {
    find_sidecar(matrix_path, suffixes).ok_or_else(|| {
        let message = format!("has no {} beside it, nor any of {}", suffixes[0], format_list(&suffixes[1..]));
        Error::new(matrix_path, message, "Put the files that name its rows and columns in its directory")
    })
}

/// Reads the first field of each line.
pub(crate) fn read_name_list(path: &Path, inputs: &Inputs) -> Result<Names> {
    let (mut table, mut names) = (Table::open_tab_separated(path, inputs)?, Names::default());
    while table.advance_row()? {
        names.push(table.get_text(0)?);
        limits::CELLS.check_count(path, names.len())?;
    }
    Ok(names)
}

/// Reads the names of the cells or samples of the matrix at `matrix_path`.
pub(crate) fn read_cell_names(matrix_path: &Path, inputs: &Inputs) -> Result<Names> {
    read_name_list(&require_sidecar(matrix_path, CELL_SUFFIXES)?, inputs)
}

/// The number of genes, if `names` are alevin-fry's spliced, unspliced and ambiguous features of each.
fn count_usa_genes(names: &Names) -> Option<usize> {
    let gene_count = names.len() / 3;
    let has_suffixes = |gene: usize| {
        [(1, "-U"), (2, "-A")]
            .iter()
            .all(|&(block, suffix)| names[block * gene_count + gene].strip_suffix(suffix) == Some(&names[gene]))
    };
    (gene_count > 0 && names.len() == 3 * gene_count && (0..gene_count).all(has_suffixes)).then_some(gene_count)
}

/// Reads a matrix of transcripts or genes in either orientation, and sums its cells by sample.
pub(crate) fn read_matrix(path: &Path, pooling: &Pooling, inputs: &Inputs) -> Result<Matrix> {
    let features_path = require_sidecar(path, FEATURE_SUFFIXES)?;
    let mut features = Table::open_tab_separated(&features_path, inputs)?;
    let mut matrix = Matrix::new(path, pooling.samples.len());
    while features.advance_row()? {
        matrix.add_feature(&features, features.get_text(0)?, features.get_text(1)?)?;
    }
    let sample_by_cell = pooling.assign_cells(path, &read_cell_names(path, inputs)?)?;
    let feature_count = matrix.names.len();
    if sample_by_cell.len() == feature_count && feature_count > 1 {
        let message = format!("has {feature_count} cells and as many features, so either could be its rows");
        return Err(Error::new(path, message, "Give it as a table with a header"));
    }
    let row_count = count_usa_genes(&matrix.names).unwrap_or(feature_count);
    if row_count < feature_count {
        matrix.names = matrix.names.iter().take(row_count).collect();
        matrix.genes.symbols = matrix.genes.symbols.iter().take(row_count).collect();
    }
    // Sums over many cells exceed the integers that single precision represents exactly.
    let mut sums = vec![vec![0.0_f64; row_count]; matrix.columns.len()];
    for_each_entry(Text::open(path, inputs)?, sample_by_cell.len(), feature_count, |cell, feature, value| {
        if let Some(sample) = sample_by_cell[cell] {
            sums[sample][if feature < row_count { feature } else { feature % row_count }] += value;
        }
    })?;
    matrix.columns = sums.into_iter().map(|sums| sums.iter().map(|&sum| sum as f32).collect()).collect();
    Ok(matrix)
}
