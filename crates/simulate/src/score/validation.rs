//! The ranks of experimentally validated genes, which need no simulated truth.

use isodelta_stats::robust::compute_median;
use itertools::Itertools;

use super::case::Case;
use super::level::Level;
use super::ranking::compute_ranks;
use super::result::NamedTable;

/// A validated gene in one table.
#[derive(Clone, Debug)]
pub struct RankedGene {
    /// The gene identifier.
    pub id: String,
    /// The 1-based rank by p-value, among the genes that any result tests at this level.
    pub rank: f64,
}

/// The validated genes in one table.
#[derive(Clone, Debug)]
pub struct Validation {
    /// The name of the result.
    pub result: String,
    /// What the table tests.
    pub level: Level,
    /// The validated genes, sorted by identifier.
    pub ranks: Vec<RankedGene>,
    /// All ranked genes, starting with those of `ranks`. The validated ones count as changed.
    pub cases: Vec<Case>,
}

impl Validation {
    /// The median rank of the validated genes.
    pub fn compute_median_rank(&self) -> f64 {
        compute_median(&mut self.ranks.iter().map(|gene| gene.rank).collect_vec()).unwrap_or(f64::NAN)
    }

    /// Counts the validated genes with a rank of at most `max_rank`.
    pub fn count_in_top(&self, max_rank: usize) -> usize {
        self.ranks.iter().filter(|gene| gene.rank <= max_rank as f64).count()
    }
}

/// The outcome of [`match_genes`].
#[derive(Debug, Default)]
pub struct GeneMatches<'a> {
    /// The matched gene identifiers, sorted and distinct.
    pub ids: Vec<&'a str>,
    /// The names that no table has.
    pub unknown_names: Vec<&'a str>,
}

fn iter_gene_tables(tables: &[NamedTable]) -> impl Iterator<Item = &NamedTable> + Clone {
    tables.iter().filter(|named| named.level != Level::Transcript)
}

/// Looks up `names` case-insensitively in the gene-level `tables`, first as identifiers and then as symbols.
pub fn match_genes<'a>(names: &[&'a str], tables: &'a [NamedTable]) -> GeneMatches<'a> {
    let rows = iter_gene_tables(tables).flat_map(|named| named.table.ids.iter().zip(&named.table.rows));
    let by_symbol = rows.clone().map(|(id, row)| (row.symbol.to_lowercase(), id)).into_group_map();
    let by_id: foldhash::HashMap<_, _> = rows.map(|(id, _)| (id.to_lowercase(), id)).collect();
    let mut matches = GeneMatches::default();
    for name in names {
        let key = name.to_lowercase();
        match (by_id.get(&key), by_symbol.get(&key)) {
            (Some(id), _) => matches.ids.push(id),
            (_, Some(ids)) => matches.ids.extend(ids),
            _ => matches.unknown_names.push(name),
        }
    }
    matches.ids.sort_unstable();
    matches.ids.dedup();
    matches
}

/// Ranks the distinct `validated_ids` in each gene-level table of `tables`.
pub fn rank_validated_genes(validated_ids: &[&str], tables: &[NamedTable]) -> Vec<Validation> {
    let rank_in_table = |NamedTable { result, level, table }: &NamedTable| {
        let same_level = tables.iter().filter(|other| other.level == *level);
        let rows = same_level.flat_map(|other| other.table.ids.iter().zip(&other.table.rows));
        let tested_ids = rows.filter_map(|(id, row)| row.pvalue.map(|_| id));
        let ids = validated_ids.iter().copied().chain(tested_ids).unique();
        let cases =
            ids.enumerate().map(|(index, id)| Case::new(table.get(id), index < validated_ids.len(), 0.0)).collect_vec();
        let ranks =
            validated_ids.iter().zip(compute_ranks(&cases)).map(|(&id, rank)| RankedGene { id: id.to_owned(), rank });
        Validation { result: result.clone(), level: *level, ranks: ranks.collect(), cases }
    };
    iter_gene_tables(tables).map(rank_in_table).collect()
}
