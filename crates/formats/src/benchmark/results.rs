//! Any tool's table of p-values, and lists of validated genes.

use bstr::ByteSlice;
use isodelta_model::NameIndex;

use crate::input::decode_utf8;
use crate::table::headers::{GENE_ALIASES, SYMBOL_ALIASES, TRANSCRIPT_ALIASES, find_column, has_column};
use crate::table::numbers::NumberError;
use crate::table::{Table, TextOrTable};
use crate::{Error, Inputs, Result, Source, format_list};

const PVALUE_ALIASES: &[&str] = &["pvalue", "pvalues", "pval", "p", "empiricalpval"];
const PADJ_ALIASES: &[&str] =
    &["padj", "fdr", "adjpval", "adjpvalue", "adjpvalues", "padjust", "qvalue", "qval", "empiricalfdr", "diffsplicfdr"];
/// EmpiReS reports expression and splicing in one table.
const EXPRESSION_PADJ_ALIASES: &[&str] = &["diffexpfdr"];
const MISSING_MARKERS: &[&str] = &["", "na", "nan", "n/a", "#n/a", "null", "none", "-", "."];

/// What a result table tests. It selects among the columns of a table that has several identifiers or tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultLevel {
    /// Differential transcript usage, by gene.
    GeneUsage,
    /// Differential transcript usage, by transcript.
    TranscriptUsage,
    /// Differential gene expression.
    Expression,
}

/// One row of a result table.
#[derive(Clone, Debug, Default)]
pub struct ResultRow {
    /// The gene symbol; empty if there is none.
    pub symbol: String,
    /// The p-value, or the adjusted p-value if the table has only those.
    pub pvalue: Option<f64>,
    /// The adjusted p-value.
    pub padj: Option<f64>,
}

/// A tool's results at one level.
#[derive(Clone, Debug, Default)]
pub struct ResultTable {
    /// The gene or transcript identifiers.
    pub ids: NameIndex,
    /// The row of each identifier.
    pub rows: Vec<ResultRow>,
    /// Whether the table has adjusted p-values.
    pub is_adjusted: bool,
}

fn read_probability(table: &Table, column: Option<usize>) -> Result<Option<f64>> {
    let Some(column) = column else { return Ok(None) };
    match table.get_number(column) {
        Ok(value) if (0.0..=1.0 + 1e-9).contains(&value) => Ok(Some(value)),
        // A probability cannot have a thousands separator.
        Err(NumberError::AmbiguousComma) if table.get_bytes(column) == b"1,000" => Ok(Some(1.0)),
        _ if MISSING_MARKERS.contains(&table.get_text(column)?.to_lowercase().as_str()) => Ok(None),
        _ => {
            let message = format!("{} is not a p-value", table.quote_cell(column));
            Err(table.build_error(message, "Write a number from 0 to 1, or NA"))
        }
    }
}

impl ResultTable {
    /// Reads the tests at `level`.
    pub fn read(source: Source, level: ResultLevel, inputs: &Inputs) -> Result<Self> {
        let mut table = Table::open(source, inputs)?;
        let level_aliases = if level == ResultLevel::Expression { EXPRESSION_PADJ_ALIASES } else { &[] };
        let padj_aliases = [level_aliases, PADJ_ALIASES].concat();
        let is_header = |row: &[String]| has_column(row, PVALUE_ALIASES) || has_column(row, &padj_aliases);
        let mut headers = table.find_header(&is_header, &|row| {
            Error::new(source.name(), format!("has the columns {}", format_list(row)), "Name one `pvalue` or `padj`")
        })?;
        let mut has_row = table.advance_row()?;
        // R writes no header above its row names.
        if has_row && table.column_count() == headers.len() + 1 {
            headers.insert(0, String::new());
        }
        let id_aliases = match level {
            ResultLevel::TranscriptUsage => [TRANSCRIPT_ALIASES, GENE_ALIASES].concat(),
            _ => [GENE_ALIASES, TRANSCRIPT_ALIASES].concat(),
        };
        let first_named_column = headers.iter().position(|header| !header.is_empty());
        let id_column = find_column(&headers, &id_aliases)
            .or(first_named_column.filter(|_| has_row && table.is_cell_empty(0)))
            .unwrap_or(0);
        let (symbol_column, padj_column) =
            (find_column(&headers, SYMBOL_ALIASES), find_column(&headers, &padj_aliases));
        let pvalue_column = find_column(&headers, PVALUE_ALIASES).or(padj_column);

        let mut results = Self { is_adjusted: padj_column.is_some(), ..Self::default() };
        while has_row {
            let (id, cell_count) = (table.get_text(id_column)?, table.column_count());
            if cell_count > headers.len() {
                let message = format!("the row has {cell_count} cells, but the header has {}", headers.len());
                return Err(table.build_error(message, "Quote cells that hold the separator"));
            }
            if !results.ids.insert(id) {
                return Err(table.build_duplicate_error(id));
            }
            results.rows.push(ResultRow {
                symbol: table.get_optional_text(symbol_column)?.to_owned(),
                pvalue: read_probability(&table, pvalue_column)?,
                padj: read_probability(&table, padj_column)?,
            });
            has_row = table.advance_row()?;
        }
        Ok(results)
    }

    /// The row of the gene or transcript `id`.
    pub fn get(&self, id: &str) -> Option<&ResultRow> {
        self.ids.find(id.as_bytes(), 0).map(|index| &self.rows[index])
    }
}

/// Reads the first token of each line, skipping a gene header and anything above it.
pub fn read_gene_list(source: Source, inputs: &Inputs) -> Result<NameIndex> {
    let (path, mut ids) = (source.name(), NameIndex::default());
    TextOrTable::open(source, inputs)?.for_each_record(|cells| {
        let fields = cells.iter().flat_map(|cell| cell.split(|byte| b"\t,;".contains(byte)));
        let mut fields = fields.map(|field| field.trim_with(|c| c == '"' || c.is_whitespace()));
        let first_field = decode_utf8(fields.find(|field| !field.is_empty()).unwrap_or_default(), path)?;
        if has_column(&[first_field.to_owned()], &[GENE_ALIASES, SYMBOL_ALIASES].concat()) {
            ids = NameIndex::default();
        } else if let Some(id) = first_field.split_whitespace().next().filter(|id| !id.starts_with('#')) {
            ids.insert(id);
        }
        Ok(())
    })?;
    if ids.is_empty() { Err(Error::new(path, "names no genes", "Write one gene on each line")) } else { Ok(ids) }
}
