//! The transcript-to-gene map that every annotation format is parsed into.

use std::path::Path;

use isodelta_model::NameIndex;

use super::exons::ExonCollector;
use super::loci::is_assembled_locus;
use crate::{Error, Result, format_list, limits, quote_value};

/// Whether `gene` is a marker for a missing value, which many unrelated transcripts have.
pub(super) fn is_missing_gene(gene: &str) -> bool {
    matches!(
        gene,
        "" | "NA"
            | "N/A"
            | "n/a"
            | "#N/A"
            | "<NA>"
            | "NaN"
            | "nan"
            | "NULL"
            | "null"
            | "None"
            | "none"
            | "unknown"
            | "-"
            | "--"
            | "---"
            | "."
    )
}

/// A gene for the transcript at an index, other than the gene that it was added under.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct GeneAssignment {
    pub transcript: usize,
    pub gene: String,
    pub symbol: String,
}

/// Transcripts and their genes.
#[derive(Default)]
pub(crate) struct GeneMap {
    pub(super) transcripts: NameIndex,
    pub(super) genes: NameIndex,
    /// The index in `genes` of each transcript's gene.
    pub(super) gene_indices: Vec<usize>,
    pub(super) symbols: Vec<String>,
    pub(super) exons: ExonCollector,
    /// Each transcript's key in `exons`; empty if the keys are the transcript indices.
    pub(super) exon_keys: Vec<usize>,
    /// An alternative name for each transcript; empty if there are none.
    pub(super) aliases: NameIndex,
    /// Each transcript's sequence length; empty unless the file has sequences.
    pub(super) lengths: Vec<u32>,
    /// The reference genes of an assembly's known transcripts, from their identifiers.
    pub(super) reference_genes: Vec<GeneAssignment>,
    /// The same from their symbols.
    pub(super) symbol_genes: Vec<GeneAssignment>,
    /// The genes of the transcripts that were added without one, unless another row has it.
    default_genes: Vec<GeneAssignment>,
    pub(super) notes: Vec<String>,
}

impl GeneMap {
    /// Adds `transcript` unless it is present, and returns its index. `path` is for errors.
    pub fn add_transcript(&mut self, path: &Path, transcript: &str, gene: &str, symbol: &str) -> Result<usize> {
        let gene = if is_missing_gene(gene) { "" } else { gene };
        let previous_gene = self.gene_indices.last().copied().filter(|&index| &self.genes[index] == gene);
        let gene_index = previous_gene.unwrap_or_else(|| self.genes.intern(gene));
        self.symbols.resize(self.genes.len(), String::new());
        self.update_symbol(gene_index, symbol);

        let (index, is_new) = self.transcripts.insert_full(transcript);
        limits::FEATURES.check_count(path, self.transcripts.len())?;
        let assign_gene =
            |gene: &str| GeneAssignment { transcript: index, gene: gene.to_owned(), symbol: symbol.to_owned() };
        if is_new {
            self.gene_indices.push(gene_index);
            if gene.is_empty() {
                self.default_genes.push(assign_gene(if is_missing_gene(symbol) { transcript } else { symbol }));
            } else if is_assembled_locus(gene) && !is_missing_gene(symbol) && !is_assembled_locus(symbol) {
                self.symbol_genes.push(assign_gene(&format!("{gene}:{symbol}")));
            }
        } else if self.genes[self.gene_indices[index]].is_empty() {
            self.gene_indices[index] = gene_index;
        } else if self.gene_indices[index] != gene_index && !gene.is_empty() {
            let genes = format_list([&self.genes[self.gene_indices[index]], gene]);
            let message = format!("transcript {} is in two genes, {genes}", quote_value(transcript));
            return Err(Error::new(path, message, "Keep each transcript under one gene"));
        }
        Ok(index)
    }

    /// Keeps a gene's lexicographically smallest symbol, so that row order does not matter.
    pub(super) fn update_symbol(&mut self, gene_index: usize, symbol: &str) {
        let current = &mut self.symbols[gene_index];
        if !["", "-", ".", "NA"].contains(&symbol) && (current.is_empty() || symbol < current.as_str()) {
            symbol.clone_into(current);
        }
    }

    pub(super) fn get_exon_key(&self, transcript: usize) -> usize {
        self.exon_keys.get(transcript).copied().unwrap_or(transcript)
    }

    /// Must be called after the last transcript is added. Afterwards each has a gene, and no gene is a merged locus.
    #[must_use]
    pub fn finalize_genes(mut self) -> Self {
        self.exons.sort_segments();
        let mut assignments = std::mem::take(&mut self.default_genes);
        assignments.retain(|assignment| self.genes[self.gene_indices[assignment.transcript]].is_empty());
        if !assignments.is_empty() {
            self.notes.push(format!(
                "{} transcripts have no gene identifier, and were grouped by gene name or else left separate",
                assignments.len()
            ));
        }
        assignments.extend(self.split_merged_loci());
        if assignments.is_empty() && self.genes.find(b"", 0).is_none() {
            return self;
        }

        // The genes are indexed again, so that none is left without transcripts.
        let (genes, symbols) = (std::mem::take(&mut self.genes), std::mem::take(&mut self.symbols));
        let mut labels: Vec<(&str, &str)> =
            self.gene_indices.iter().map(|&gene| (&genes[gene], &*symbols[gene])).collect();
        assignments.iter().for_each(|GeneAssignment { transcript, gene, symbol }| labels[*transcript] = (gene, symbol));
        for (transcript, (gene, symbol)) in labels.into_iter().enumerate() {
            self.gene_indices[transcript] = self.genes.intern(gene);
            self.symbols.resize(self.genes.len(), String::new());
            self.update_symbol(self.gene_indices[transcript], symbol);
        }
        self
    }
}
