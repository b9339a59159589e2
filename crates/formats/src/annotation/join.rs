//! Joining a gene map to the quantified transcripts.

use std::path::Path;

use isodelta_model::{Catalog, Gene, NameIndex, Names, TranscriptEntry, TranscriptId, TranscriptModels};

use super::gene_map::GeneMap;
use super::matching::{MatchingStep, NameMatches, get_first_field, match_names, strip_gff_prefix};
use crate::{Error, Result, format_list};

/// An annotation is rejected as the wrong one if it lacks the transcripts of a larger fraction of the reads.
pub const MAX_UNMATCHED_FRACTION: f64 = 0.5;
pub(crate) const GENE_COUNTS_HINT: &str =
    "The counts are of genes: give those of transcripts, or test these with `isodelta expression`";
/// The number of quantified names that are tested for being gene identifiers.
const GENE_PROBE_COUNT: usize = 1000;
/// Bounds the search for a gene within a name.
const MAX_NAME_FIELDS: usize = 32;

/// An annotation joined to the quantified transcripts.
#[derive(Debug)]
pub struct JoinedAnnotation {
    /// The genes and transcripts.
    pub catalog: Catalog,
    /// The identifier of each quantified transcript.
    pub ids: Vec<TranscriptId>,
    /// The rules by which names were matched.
    pub matching_steps: Vec<MatchingStep>,
    /// The exons, if the annotation has them.
    pub transcript_models: Option<TranscriptModels>,
    /// How the genes were determined.
    pub notes: Vec<String>,
    sequence_lengths: Option<Vec<u32>>,
}

impl GeneMap {
    /// Splits FLAIR's `ISOFORM_GENE` at an annotated gene, and returns the isoform's name and the gene's index.
    fn split_gene_suffix<'a>(&self, name: &'a str) -> Option<(&'a str, usize)> {
        let find_gene =
            |(offset, _): (usize, &str)| Some((&name[..offset], self.genes.find(&name.as_bytes()[offset + 1..], 0)?));
        name.match_indices('_').take(MAX_NAME_FIELDS).find_map(find_gene)
    }

    /// Returns each transcript's gene. One that is not annotated takes the gene that its name or its row in `genes` has,
    /// because the gene's expression would otherwise appear to change with its usage.
    fn resolve_genes(&self, names: &NameIndex, genes: &Names, indices: &mut [Option<usize>]) -> Vec<Option<usize>> {
        let mut is_matched = vec![false; self.transcripts.len()];
        indices.iter().flatten().for_each(|&index| is_matched[index] = true);
        let named_genes: NameIndex =
            genes.iter().zip(&*indices).filter(|(_, index)| index.is_none()).map(|(gene, _)| gene).collect();
        let gene_matches =
            if named_genes.is_empty() { Vec::new() } else { match_names(&named_genes, &[], &self.genes).indices };
        let resolve_gene = |(row, index): (usize, &mut Option<usize>)| {
            if index.is_none()
                && let Some((isoform, gene)) = self.split_gene_suffix(&names[row])
            {
                let annotated = self.transcripts.find(isoform.as_bytes(), 0);
                *index = annotated.filter(|&index| !std::mem::replace(&mut is_matched[index], true));
                return Some(index.map_or(gene, |index| self.gene_indices[index]));
            }
            index
                .map(|index| self.gene_indices[index])
                .or_else(|| gene_matches[named_genes.find(genes.get(row)?.as_bytes(), 0)?])
        };
        indices.iter_mut().enumerate().map(resolve_gene).collect()
    }

    pub(super) fn join_transcripts(
        &self,
        path: &Path,
        names: &NameIndex,
        genes: &Names,
        reads: &[f64],
    ) -> Result<JoinedAnnotation> {
        let by_name = match_names(names, reads, &self.transcripts);
        let by_alias = (!self.aliases.is_empty() && by_name.indices.contains(&None))
            .then(|| match_names(names, reads, &self.aliases));
        let matches = by_alias.filter(|by_alias| by_alias.count_matches() > by_name.count_matches()).unwrap_or(by_name);
        let (match_count, NameMatches { mut indices, mut steps }) = (matches.count_matches(), matches);
        let gene_indices = self.resolve_genes(names, genes, &mut indices);
        steps.extend(MatchingStep::new(
            "gene named in the counts",
            gene_indices.iter().flatten().count() - match_count,
            &gene_indices,
            reads,
        ));
        let unmatched_fraction =
            steps.last().filter(|_| indices.iter().any(Option::is_some)).map_or(1.0, |step| step.reads_left_unmatched);
        if unmatched_fraction > MAX_UNMATCHED_FRACTION {
            return Err(self.build_mismatch_error(path, names, &indices, unmatched_fraction));
        }
        // Results keep the quantified names, without the pipe-joined fields that the annotation lacks.
        let select_name = |(name, index): (_, &Option<usize>)| {
            if index.is_none_or(|index| self.transcripts[index].contains('|')) { name } else { get_first_field(name) }
        };
        Ok(self.build_catalog(&mut names.iter().zip(&indices).map(select_name), &indices, &gene_indices, steps))
    }

    pub(super) fn join_all_transcripts(&self) -> JoinedAnnotation {
        let indices: Vec<_> = (0..self.transcripts.len()).map(Some).collect();
        self.build_catalog(
            &mut self.transcripts.iter().map(strip_gff_prefix),
            &indices,
            &self.gene_indices.iter().copied().map(Some).collect::<Vec<_>>(),
            Vec::new(),
        )
    }

    fn build_mismatch_error(&self, path: &Path, names: &NameIndex, indices: &[Option<usize>], fraction: f64) -> Error {
        let unmatched = names.iter().zip(indices).filter_map(|(name, index)| index.is_none().then_some(name));
        let message = format!(
            "lacks the transcripts of {:.0}% of the reads, such as {}; its own are named like {}",
            100.0 * fraction,
            format_list(unmatched.take(2)),
            format_list(self.transcripts.iter().take(2)),
        );
        let probe: NameIndex = names.iter().take(GENE_PROBE_COUNT).collect();
        let hint = if 2 * match_names(&probe, &[], &self.genes).count_matches() > probe.len() {
            GENE_COUNTS_HINT
        } else {
            "Give the annotation that the samples were quantified against"
        };
        Error::new(path, message, hint)
    }

    /// Builds the catalog of the transcripts with these `names`, whose `indices` refer to `self.transcripts`.
    fn build_catalog(
        &self,
        names: &mut dyn Iterator<Item = &str>,
        indices: &[Option<usize>],
        gene_indices: &[Option<usize>],
        matching_steps: Vec<MatchingStep>,
    ) -> JoinedAnnotation {
        let genes: Vec<Gene> = self.genes.iter().zip(&self.symbols).map(|(id, name)| Gene { id, name }).collect();

        let entries: Vec<_> =
            names.zip(gene_indices).map(|(name, &gene_index)| TranscriptEntry { name, gene_index }).collect();
        let (catalog, ids) = Catalog::new(&genes, &entries);
        let mut keys = vec![None; ids.len()];
        for (id, index) in ids.iter().zip(indices) {
            keys[id.index()] = index.map(|index| self.get_exon_key(index));
        }
        let get_length = |key: &Option<usize>| key.map_or(0, |key| self.lengths[key]);
        let sequence_lengths = (!self.lengths.is_empty()).then(|| keys.iter().map(get_length).collect());
        JoinedAnnotation {
            catalog,
            ids,
            matching_steps,
            transcript_models: self.exons.build_models(&keys),
            notes: self.notes.clone(),
            sequence_lengths,
        }
    }
}

impl JoinedAnnotation {
    /// A catalog without genes, so that the samples can still be validated when the annotation has errors.
    pub fn from_unannotated(names: &NameIndex) -> Self {
        let indices = &vec![None; names.len()];
        GeneMap::default().build_catalog(&mut names.iter(), indices, indices, Vec::new())
    }

    /// Each transcript's length, or zero if it is unannotated; `None` if the annotation has no exons or sequences.
    pub fn compute_lengths(&self) -> Option<Vec<u32>> {
        let compute_spliced_lengths = |models: &TranscriptModels| {
            (0..self.ids.len()).map(|index| models.compute_full_length(TranscriptId::new(index))).collect()
        };
        self.sequence_lengths.clone().or_else(|| self.transcript_models.as_ref().map(compute_spliced_lengths))
    }
}
