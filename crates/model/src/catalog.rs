//! The quantified transcripts, and the gene of each.

use std::ops::Range;

use rayon::prelude::*;

use crate::{GeneId, Names, TranscriptId};

/// A gene of the annotation.
#[derive(Clone, Copy, Debug)]
pub struct Gene<'a> {
    /// The gene identifier.
    pub id: &'a str,
    /// The gene symbol; empty if the annotation has none.
    pub name: &'a str,
}

/// A transcript, as passed to [`Catalog::new`].
#[derive(Clone, Copy, Debug)]
pub struct TranscriptEntry<'a> {
    /// The transcript identifier.
    pub name: &'a str,
    /// The index of its gene in the `genes` argument; `None` if it is not annotated.
    pub gene_index: Option<usize>,
}

/// Genes sorted by identifier, each with a contiguous range of transcripts sorted by name.
///
/// The order depends only on the names, so results do not depend on the row order of any file.
/// Unannotated transcripts come last and have no gene. They are kept because they compete for reads.
#[derive(Clone, Debug)]
pub struct Catalog {
    transcripts: Names,
    gene_of: Vec<GeneId>,
    gene_ids: Names,
    gene_names: Names,
    /// The index of each gene's first transcript, followed by that of the first unannotated transcript.
    gene_offsets: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    gene_rank: u32,
    input_index: u32,
}

impl Catalog {
    /// Sorts `genes` and `transcripts`. Also returns the identifier assigned to each entry of `transcripts`.
    pub fn new(genes: &[Gene], transcripts: &[TranscriptEntry]) -> (Self, Vec<TranscriptId>) {
        let mut gene_order: Vec<usize> = (0..genes.len()).collect();
        gene_order.par_sort_unstable_by_key(|&gene| genes[gene].id);
        let mut gene_ranks = vec![0; genes.len()];
        for (rank, &gene) in gene_order.iter().enumerate() {
            gene_ranks[gene] = rank as u32;
        }
        let build_key = |(transcript, input_index): (&TranscriptEntry, u32)| SortKey {
            gene_rank: transcript.gene_index.map_or(genes.len() as u32, |gene| gene_ranks[gene]),
            input_index,
        };
        let get_name = |key: &SortKey| transcripts[key.input_index as usize].name;
        let mut keys: Vec<SortKey> = transcripts.iter().zip(0..).map(build_key).collect();
        keys.sort_unstable();
        keys.par_chunk_by_mut(|a, b| a.gene_rank == b.gene_rank).for_each(|gene| gene.sort_by_key(get_name));

        let mut ids = vec![TranscriptId::new(0); transcripts.len()];
        let mut gene_offsets = Vec::with_capacity(genes.len() + 1);
        for (index, key) in keys.iter().enumerate() {
            ids[key.input_index as usize] = TranscriptId::new(index);
            gene_offsets.resize(key.gene_rank as usize + 1, index);
        }
        gene_offsets.resize(genes.len() + 1, keys.len());
        let catalog = Self {
            transcripts: keys.iter().map(get_name).collect(),
            gene_of: keys[..gene_offsets[genes.len()]].iter().map(|key| GeneId::new(key.gene_rank as usize)).collect(),
            gene_ids: gene_order.iter().map(|&gene| genes[gene].id).collect(),
            gene_names: gene_order.iter().map(|&gene| genes[gene].name).collect(),
            gene_offsets,
        };
        (catalog, ids)
    }

    /// The number of genes, quantified or not.
    pub fn gene_count(&self) -> usize {
        self.gene_ids.len()
    }

    /// The number of transcripts, annotated or not.
    pub fn transcript_count(&self) -> usize {
        self.transcripts.len()
    }

    /// Iterates over all genes in parallel.
    pub fn par_iter_genes(&self) -> impl IndexedParallelIterator<Item = GeneId> + use<> {
        (0..self.gene_count()).into_par_iter().map(GeneId::new)
    }

    /// The identifier and symbol of `gene`.
    pub fn gene(&self, gene: GeneId) -> Gene<'_> {
        Gene { id: &self.gene_ids[gene.index()], name: &self.gene_names[gene.index()] }
    }

    /// The indices of the transcripts of `gene`.
    #[inline]
    pub fn transcripts_of(&self, gene: GeneId) -> Range<usize> {
        self.gene_offsets[gene.index()]..self.gene_offsets[gene.index() + 1]
    }

    /// The indices of the unannotated transcripts.
    pub fn unannotated_range(&self) -> Range<usize> {
        self.gene_of.len()..self.transcripts.len()
    }

    /// The name of `transcript`.
    pub fn transcript(&self, transcript: TranscriptId) -> &str {
        &self.transcripts[transcript.index()]
    }

    /// The gene of `transcript`; `None` if it is not annotated.
    #[inline]
    pub fn gene_of(&self, transcript: TranscriptId) -> Option<GeneId> {
        self.gene_of.get(transcript.index()).copied()
    }
}
