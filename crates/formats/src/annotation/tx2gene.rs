//! Transcript-to-gene tables, with or without a header, and with the columns in any order.

use std::cmp::Reverse;
use std::path::Path;

use isodelta_model::{NameIndex, Names};
use itertools::Itertools;
use rayon::prelude::*;

use super::gene_column::infer_gene_column;
use super::gene_map::{GeneMap, is_missing_gene};
use super::matching::match_names;
use crate::table::Table;
use crate::table::headers::{
    GENE_ALIASES, HEADER_SEARCH_ROWS, SYMBOL_ALIASES, find_column, has_column, normalize_header,
};
use crate::{Error, ErrorList, Result, format_list, limits, quote_value};

/// Identifier columns precede any long run of descriptive ones.
const MAX_STORED_COLUMNS: usize = 16;

#[derive(Default)]
pub(super) struct Tx2GeneTable {
    /// Empty if the table has no header.
    headers: Vec<String>,
    columns: Vec<Names>,
    line_numbers: Vec<u64>,
}

fn count_non_empty(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Identifiers contain digits, and headers do not.
fn is_header(row: &[String]) -> bool {
    let is_identifier_header = |cell: &String| {
        let cell = normalize_header(cell);
        cell.chars().all(char::is_alphabetic)
            && ["gene", "transcript", "tx", "target", "isoform"].iter().any(|keyword| cell.contains(keyword))
    };
    count_non_empty(row) > 1
        && (has_column(row, GENE_ALIASES) || has_column(row, SYMBOL_ALIASES))
        && row.iter().any(is_identifier_header)
}

/// Whether `row` holds the default column names of R, pandas or a spreadsheet, such as `V1 V2` or `0 1`.
fn is_placeholder_header(row: &[String], is_frame: bool) -> bool {
    let is_sequence_with_prefix = |prefix: &&str| {
        let cells = row.iter().filter(|cell| !cell.is_empty());
        let numbers: Option<Vec<u8>> =
            cells.map(|cell| normalize_header(cell).strip_prefix(prefix)?.parse().ok()).collect();
        // In a file, `1 2` may be a transcript and its gene.
        let max_start = if is_frame || !prefix.is_empty() { 2 } else { 0 };
        numbers.is_some_and(|numbers| {
            numbers.array_windows().all(|&[a, b]| a.checked_add(1) == Some(b))
                && numbers.first().is_some_and(|&start| start <= max_start)
        })
    };
    // A frame's column names are a data row only if they have digits, as when a headerless file was read with a header.
    ["", "v", "x", "column"].iter().any(is_sequence_with_prefix)
        || is_frame && !row.concat().contains(|c: char| c.is_ascii_digit())
}

impl Tx2GeneTable {
    pub fn read(mut table: Table, is_frame: bool) -> Result<Self> {
        let (mut this, mut placeholder_count) = (Self::default(), None);
        while table.advance_row()? {
            if this.headers.is_empty() && this.line_numbers.len() < HEADER_SEARCH_ROWS {
                let row = table.collect_row()?;
                if is_header(&row) {
                    // Any preceding rows were a title.
                    this = Self { headers: row, ..Self::default() };
                    continue;
                }
                if this.line_numbers.is_empty() && placeholder_count.is_none() && is_placeholder_header(&row, is_frame)
                {
                    placeholder_count = Some(count_non_empty(&row));
                    continue;
                }
            }
            this.push_row(&table)?;
        }
        if this.columns.len() < 2 {
            let hint = "Give a GTF, a GFF3, a transcript FASTA, or a table of transcripts and their genes";
            return Err(Error::new(table.path, "has fewer than two columns", hint));
        }
        if this.headers.is_empty() {
            let has_unnamed_column = placeholder_count.is_some_and(|count| count > 1 && this.columns.len() > count);
            // That column holds row numbers if all its cells are integers.
            if has_unnamed_column && this.columns[0].iter().all(|cell| cell.parse::<u32>().is_ok()) {
                this.columns.remove(0);
            }
        } else if this.columns.len() == this.headers.len() + 1 && !this.columns[this.headers.len()][0].is_empty() {
            // R writes no header above its row names.
            this.headers.insert(0, String::new());
        }
        Ok(this)
    }

    fn push_row(&mut self, table: &Table) -> Result<()> {
        while self.columns.len() < table.column_count().min(MAX_STORED_COLUMNS) {
            self.columns.push(std::iter::repeat_n("", self.line_numbers.len()).collect());
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.push(table.get_text(index)?);
        }
        self.line_numbers.push(table.line);
        limits::FEATURES.check_count(table.path, self.line_numbers.len())
    }

    /// Finds the column that matches the most `quantified` names.
    fn find_transcript_column(&self, quantified: &NameIndex) -> usize {
        let gene_column = find_column(&self.headers, GENE_ALIASES);
        // Exact matches in the first rows usually decide, without matching every column in full.
        let has_exact_matches = |&column: &usize| {
            let first_cells = self.columns[column].iter().take(HEADER_SEARCH_ROWS);
            let match_count = first_cells.filter(|cell| quantified.find(cell.as_bytes(), 0).is_some()).count();
            gene_column != Some(column) && 2 * match_count > HEADER_SEARCH_ROWS
        };
        let count_matches =
            |column: usize| match_names(quantified, &[], &self.columns[column].iter().collect()).count_matches();
        let columns = 0..self.columns.len();
        let find_best =
            || columns.clone().into_par_iter().max_by_key(|&column| (count_matches(column), Reverse(column)));
        columns.clone().filter(has_exact_matches).exactly_one().ok().or_else(find_best).unwrap_or(0)
    }

    pub fn to_gene_map(&self, path: &Path, quantified: &NameIndex) -> Result<GeneMap> {
        let transcript = self.find_transcript_column(quantified);
        let is_other_column = |&column: &usize| column != transcript && column < self.columns.len();
        let has_values = |&column: &usize| self.columns[column].iter().any(|cell| !cell.is_empty());
        let other_columns = (0..self.columns.len()).filter(is_other_column).filter(has_values).collect_vec();
        let find_named = |aliases| find_column(&self.headers, aliases).filter(is_other_column);
        let named_gene = find_named(GENE_ALIASES).or(find_named(SYMBOL_ALIASES));
        let Some(gene) = named_gene.or_else(|| infer_gene_column(&self.columns, &other_columns)) else {
            let message = format!(
                "has no column of genes; its first row is {}",
                format_list(self.columns.iter().map(|column| &column[0]))
            );
            return Err(Error::new(path, message, "Give each transcript's gene in a column with the header `gene_id`"));
        };
        let symbol = if self.headers.is_empty() {
            other_columns.into_iter().find(|&column| column > gene)
        } else {
            find_named(SYMBOL_ALIASES)
        };
        // Gene-level counts match the gene column. With the columns swapped, the join reports that cause.
        self.build_gene_map(path, transcript, gene, symbol)
            .or_else(|error| self.build_gene_map(path, gene, transcript, symbol).or(Err(error)))
    }

    fn build_gene_map(&self, path: &Path, transcript: usize, gene: usize, symbol: Option<usize>) -> Result<GeneMap> {
        let (mut map, mut errors) = (GeneMap::default(), ErrorList::default());
        for (row, &line) in self.line_numbers.iter().enumerate() {
            let (transcript_id, gene_id) = (&self.columns[transcript][row], &self.columns[gene][row]);
            let repeats_header = self.headers.get(gene).is_some_and(|header| header == gene_id);
            if !transcript_id.is_empty() && !is_missing_gene(gene_id) && !repeats_header {
                let symbol = symbol.map_or("", |column| &self.columns[column][row]);
                let result = map.add_transcript(path, transcript_id, gene_id, symbol);
                errors.record_row(result.map(drop).map_err(|error| error.with_line(line)))?;
            }
        }
        let column = match (self.headers.get(gene), map.genes.iter().last()) {
            (Some(header), _) => quote_value(header),
            (None, example) => format!("{} (such as {})", gene + 1, quote_value(example.unwrap_or_default())),
        };
        map.notes.push(format!("The genes were taken from column {column} of the annotation"));
        errors.into_result().map(|()| map.finalize_genes())
    }
}
