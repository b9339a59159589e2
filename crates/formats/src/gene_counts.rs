//! Gene counts in one file for each sample: from htseq-count, STAR, featureCounts, RSEM or salmon.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use crate::input::paths::{get_uncompressed_name, list_files_with_suffix};
use crate::matrix::{DecimalPointStats, FeatureKind, Matrix};
use crate::table::Table;
use crate::table::headers::{HEADER_SEARCH_ROWS, SYMBOL_ALIASES, TRANSCRIPT_ALIASES, find_column, has_column};
use crate::table::numbers::NumberError;
use crate::table::sample_columns::is_summary_row;
use crate::{Error, ErrorList, Inputs, Result, format_list, quote_value};

const FILE_SUFFIXES: [&str; 3] = ["ReadsPerGene.out.tab", ".genes.results", "quant.genes.sf"];
const COUNT_ALIASES: &[&str] = &["expectedcount", "numreads", "count", "counts", "readcount", "rawcount", "reads"];
/// The minimum proportion of reads on one strand in a stranded library.
const MIN_STRANDED_PROPORTION: f64 = 0.8;
const STAR_COLUMNS: [&str; 3] = ["unstranded", "forward", "reverse"];

/// The gene counts of all samples.
#[derive(Debug)]
pub struct GeneCounts {
    /// The read counts.
    pub counts: Matrix,
    /// The effective lengths, if the files have them.
    pub lengths: Option<Matrix>,
    /// Which of several columns was read.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Layout {
    /// A count, in the column at this index.
    Counts(usize),
    /// The columns of a count and an effective length.
    Estimates([usize; 2]),
    /// [`STAR_COLUMNS`], after the identifier.
    Star,
}

/// Moves `table` to its first row of counts. Also returns the column of gene symbols.
fn detect_layout(table: &mut Table) -> Result<(Layout, Option<usize>)> {
    let (mut headers, mut row_count) = (Vec::new(), 0);
    while row_count < HEADER_SEARCH_ROWS && table.advance_row()? {
        let last = table.column_count() - 1;
        let numeric =
            (1..=last).filter(|&column| table.get_number(column) != Err(NumberError::NotNumeric)).collect_vec();
        if numeric.is_empty() {
            (headers, row_count) = (table.collect_row()?, row_count + 1);
            continue;
        }
        if has_column(&headers, TRANSCRIPT_ALIASES) || get_uncompressed_name(table.path) == "quant.sf" {
            return Err(Error::new(
                table.path,
                "has counts of transcripts",
                "Give it to `isodelta compare`, which tests expression too",
            ));
        }
        // R writes no header above its row names.
        let find_named =
            |aliases: &[&str]| find_column(&headers, aliases).map(|column| column + usize::from(headers.len() == last));
        let layout = match (find_named(COUNT_ALIASES), find_named(&["effectivelength"]), &numeric[..]) {
            (Some(count), Some(length), _) => Layout::Estimates([count, length]),
            (Some(count), ..) | (_, _, &[count]) => Layout::Counts(count),
            (_, _, [1, 2, 3]) if table.get_bytes(0) == b"N_unmapped" => Layout::Star,
            // featureCounts has six columns before those of its samples.
            _ if has_column(&headers, &["chr"]) && last == 6 => Layout::Counts(last),
            _ => break,
        };
        // htseq-count writes any `--additional-attr` between the identifier and the count.
        let symbol_column =
            find_named(SYMBOL_ALIASES).or((headers.is_empty() && layout == Layout::Counts(2)).then_some(1));
        return Ok((layout, symbol_column));
    }
    let hint = "Give the file as the counting program wrote it, or a table of all samples with --counts";
    Err(Error::new(table.path, "does not have one column of gene counts", hint))
}

/// Reads the file at `path` as a matrix with the columns of its layout.
fn read_file(path: &Path, inputs: &Inputs) -> Result<(Layout, Matrix)> {
    let mut table = Table::open(path, inputs)?;
    let (layout, symbol_column) = detect_layout(&mut table)?;
    let columns = match layout {
        Layout::Counts(column) => vec![column],
        Layout::Estimates(columns) => columns.into(),
        Layout::Star => vec![1, 2, 3],
    };
    let (mut matrix, mut decimal_points) = (Matrix::new(path, columns.len()), DecimalPointStats::default());
    loop {
        let name = table.get_text(0)?;
        // htseq-count 0.5 wrote its summary rows without the underscores.
        if !is_summary_row(name)
            && !["no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"].contains(&name)
        {
            matrix.add_feature(&table, name, table.get_optional_text(symbol_column)?)?;
            for (values, &column) in matrix.columns.iter_mut().zip(&columns) {
                let value = table.require_count(column)?;
                values.push(value);
                decimal_points.add_cell(&table, column, value);
            }
        }
        if !table.advance_row()? {
            return decimal_points
                .reject_ambiguous(&matrix, FeatureKind::Genes, table.number_format)
                .map(|()| (layout, matrix));
        }
    }
}

fn locate_file(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    FILE_SUFFIXES.iter().flat_map(|suffix| list_files_with_suffix(path, suffix)).exactly_one().map_err(|_| {
        let message = format!("does not have exactly one file that ends in any of {}", format_list(FILE_SUFFIXES));
        Error::new(path, message, "Give the file of gene counts; counts of transcripts are for `isodelta compare`")
    })
}

/// Returns the columns of `matrix` in the row order of `first`, which must have the same genes.
fn align_rows(matrix: &Matrix, first: &Matrix) -> Result<Vec<Vec<f32>>> {
    let build_error = |name: &str, relation: &str| {
        let message = format!("{} {relation} {}", quote_value(name), first.path.display());
        Error::new(
            &matrix.path,
            message,
            "Count all samples against one annotation, and check that no file is truncated",
        )
    };
    if let Some((_, name)) =
        matrix.names.iter().enumerate().find(|(row, name)| first.names.find(name.as_bytes(), *row).is_none())
    {
        return Err(build_error(name, "is here but not in"));
    }
    let find_row = |(row, name): (usize, &str)| {
        matrix.names.find(name.as_bytes(), row).ok_or_else(|| build_error(name, "is missing here but is in"))
    };
    let rows: Vec<usize> = first.names.iter().enumerate().map(find_row).try_collect()?;
    Ok(matrix.columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect())
}

/// The index in [`STAR_COLUMNS`] that fits the strandedness of a sample with these `columns`.
fn select_star_column(columns: &[Vec<f32>]) -> usize {
    let [forward, reverse] = [1, 2].map(|column| columns[column].iter().copied().map(f64::from).sum::<f64>());
    [forward, reverse]
        .iter()
        .position(|&reads| reads > MIN_STRANDED_PROPORTION * (forward + reverse))
        .map_or(0, |strand| strand + 1)
}

impl GeneCounts {
    /// Reads the file or directory at each of `paths`, which belong to `samples`.
    pub fn read(paths: &[PathBuf], samples: &[&str], inputs: &Inputs) -> Result<Self> {
        let (layout, first) =
            read_file(&locate_file(&paths[0])?, inputs).map_err(|error| error.with_sample(samples[0]))?;
        let read_columns = |path: &Path| {
            let (other_layout, matrix) = read_file(&locate_file(path)?, inputs)?;
            if other_layout != layout {
                let message = format!("has other columns than {}", first.path.display());
                return Err(Error::new(path, message, "Count all samples with one program"));
            }
            align_rows(&matrix, &first)
        };
        let results = paths
            .par_iter()
            .zip(samples)
            .map(|(path, sample)| read_columns(path).map_err(|error| error.with_sample(sample)));
        let mut files = ErrorList::collect_results(results.collect::<Vec<_>>())?;

        // Libraries that differ in strandedness are comparable only in the unstranded column.
        let star_column = (layout == Layout::Star)
            .then(|| files.iter().map(|columns| select_star_column(columns)).all_equal_value().unwrap_or(0));
        let mut take_matrix = |column: usize| Matrix {
            columns: files.iter_mut().map(|columns| std::mem::take(&mut columns[column])).collect(),
            ..first.clone()
        };
        Ok(Self {
            counts: take_matrix(star_column.unwrap_or(0)),
            lengths: matches!(layout, Layout::Estimates(_)).then(|| take_matrix(1)),
            note: star_column
                .map(|column| format!("STAR's {} counts were used, from column {}", STAR_COLUMNS[column], column + 2)),
        })
    }
}
