//! The genes of an annotation that can be simulated, and the isoforms that each may express.

use std::cmp::Reverse;

use isodelta_formats::annotation::GeneModels;
use isodelta_model::{GeneId, TranscriptId};
use isodelta_stats::parallel::map_indices;
use itertools::Itertools;

use super::options::Scenario;
use super::skipping::find_longest_skip;

/// Shorter transcripts are not expressed.
const MIN_LENGTH: u32 = 100;
/// Excludes small RNAs, which with a whole gene's reads would dominate the total transcript abundance.
pub(super) const MIN_SINGLE_ISOFORM_LENGTH: u32 = 500;

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub gene: GeneId,
    pub transcripts: Vec<TranscriptId>,
}

/// The genes from which every experiment of one scenario selects its own.
#[derive(Clone, Debug)]
pub struct CandidateGenes<'a> {
    pub(super) models: &'a GeneModels,
    /// The genes with an eligible transcript, in catalog order.
    pub(super) genes: Vec<Candidate>,
}

/// Lists the transcripts of `gene` that have `MIN_LENGTH` bases and distinct exons, longest first.
fn list_eligible_transcripts(models: &GeneModels, gene: GeneId) -> Vec<TranscriptId> {
    let get_length = |&transcript: &TranscriptId| models.transcript_models.compute_spliced_length(transcript);
    let mut transcripts = (models.catalog.transcripts_of(gene).map(TranscriptId::new))
        .filter(|transcript| get_length(transcript) >= MIN_LENGTH)
        .unique_by(|&transcript| models.transcript_models.get_exons(transcript))
        .collect_vec();
    transcripts.sort_by_cached_key(|transcript| Reverse(get_length(transcript)));
    transcripts
}

impl<'a> CandidateGenes<'a> {
    /// Selects all eligible transcripts for a Dirichlet `scenario`. For the others, selects each gene's pair with the
    /// most skipped bases, or else its longest isoform.
    pub fn new(models: &'a GeneModels, scenario: Scenario) -> Self {
        let build_candidate = |index| {
            let gene = GeneId::new(index);
            let mut transcripts = list_eligible_transcripts(models, gene);
            let longest = *transcripts.first()?;
            if scenario.uses_real_samples() {
                transcripts =
                    find_longest_skip(&models.transcript_models, &transcripts).map_or(vec![longest], Vec::from);
            }
            Some(Candidate { gene, transcripts })
        };
        Self {
            models,
            genes: map_indices(models.catalog.gene_count(), build_candidate).into_iter().flatten().collect(),
        }
    }

    /// Whether `candidate` has several isoforms, or one of at least `MIN_SINGLE_ISOFORM_LENGTH` bases.
    pub(super) fn is_expressible(&self, candidate: &Candidate) -> bool {
        match candidate.transcripts[..] {
            [transcript] => {
                self.models.transcript_models.compute_spliced_length(transcript) >= MIN_SINGLE_ISOFORM_LENGTH
            }
            _ => true,
        }
    }
}
