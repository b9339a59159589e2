//! Identifying the column of genes by its cells, in a table whose header does not name one.

use isodelta_model::Names;
use itertools::Itertools;

use super::gene_map::is_missing_gene;
use crate::table::headers::normalize_header;

/// The headers and values of columns that describe a transcript, in normalised form.
const DESCRIPTIVE_TERMS: &[&str] = &[
    "length",
    "transcriptlength",
    "count",
    "counts",
    "tpm",
    "biotype",
    "transcriptbiotype",
    "transcripttype",
    "chr",
    "chrom",
    "chromosome",
    "start",
    "end",
    "strand",
    "proteincoding",
    "coding",
    "noncoding",
    "retainedintron",
    "processedtranscript",
    "nonsensemediateddecay",
    "lncrna",
    "lincrna",
    "antisense",
    "mrna",
    "ncrna",
    "pseudogene",
    "processedpseudogene",
    "known",
    "novel",
    "true",
    "false",
];
/// A column with a larger fraction of distinct values names transcripts, unless no other column groups them.
const MAX_DISTINCT_FRACTION: f64 = 0.95;
/// A gene has one symbol, but this fraction of symbols may be shared by several genes.
const MAX_CONFLICT_FRACTION: f64 = 0.1;

struct Candidate<'a> {
    index: usize,
    cells: &'a Names,
    distinct_count: usize,
    is_numeric: bool,
    is_grouping: bool,
}

fn iter_values(cells: &Names) -> impl Iterator<Item = &str> {
    cells.iter().filter(|cell| !is_missing_gene(cell))
}

fn is_majority(cells: &Names, predicate: impl Fn(&str) -> bool) -> bool {
    // A prefix decides as well as all rows.
    let (matching, other): (Vec<_>, Vec<_>) = iter_values(cells).take(1000).partition(|cell| predicate(cell));
    matching.len() > other.len()
}

fn is_descriptive_term(cell: &str) -> bool {
    DESCRIPTIVE_TERMS.contains(&normalize_header(cell).as_str())
}

fn is_description(cell: &str) -> bool {
    let is_chromosome = cell.strip_prefix("chr").is_some_and(|name| name.len() <= 2);
    is_descriptive_term(cell) || is_chromosome || cell == "+" || cell.split(' ').count() > 2
}

fn is_gene_accession(cell: &str) -> bool {
    let prefix = cell.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    prefix.starts_with("ENS") && prefix.ends_with('G') || ["FBgn", "WBGene"].contains(&prefix)
}

impl<'a> Candidate<'a> {
    fn new(index: usize, cells: &'a Names) -> Self {
        let distinct_count = iter_values(cells).collect::<foldhash::HashSet<_>>().len();
        let is_grouping = (distinct_count as f64) < MAX_DISTINCT_FRACTION * iter_values(cells).count() as f64;
        Self {
            index,
            cells,
            distinct_count,
            is_numeric: is_majority(cells, |cell| cell.parse::<f64>().is_ok()),
            is_grouping,
        }
    }

    /// Whether the text column `other` shows that this one does not hold the genes.
    fn is_contradicted_by(&self, other: &Self) -> bool {
        if !self.is_numeric && !self.is_grouping {
            return other.is_grouping && 50 * other.distinct_count > self.distinct_count;
        }
        // A category, such as a support level, may vary within a gene.
        if !self.is_numeric && !other.is_grouping || 3 * other.distinct_count < self.distinct_count {
            return false;
        }
        let pairs =
            self.cells.iter().zip(other.cells.iter()).filter(|(a, b)| !is_missing_gene(a) && !is_missing_gene(b));
        pairs.collect::<foldhash::HashSet<_>>().len() as f64
            > (1.0 + MAX_CONFLICT_FRACTION) * self.distinct_count as f64
    }
}

/// Selects the first of the `columns` at `indices` that can hold the genes.
pub(super) fn infer_gene_column(columns: &[Names], indices: &[usize]) -> Option<usize> {
    if let Some(&index) = indices.iter().find(|&&index| is_majority(&columns[index], is_gene_accession)) {
        return Some(index);
    }
    let is_descriptive = |cells: &Names| is_descriptive_term(&cells[0]) || is_majority(cells, is_description);
    let indices = indices.iter().filter(|&&index| !is_descriptive(&columns[index]));
    let candidates = indices.map(|&index| Candidate::new(index, &columns[index])).collect_vec();
    let text_columns = || candidates.iter().filter(|candidate| !candidate.is_numeric);
    let is_gene_column = |candidate: &&Candidate| {
        // Entrez identifiers are integers. So are counts, but a table has several columns of those.
        let could_be_identifiers = || {
            iter_values(candidate.cells).all(|cell| cell.parse::<u64>().is_ok() || cell.parse::<f64>().is_err())
                && (text_columns().next().is_some() || candidates.len() == 1)
        };
        (!candidate.is_numeric || could_be_identifiers())
            && !text_columns().any(|other| other.index != candidate.index && candidate.is_contradicted_by(other))
    };
    candidates.iter().find(is_gene_column).map(|candidate| candidate.index)
}
