//! A simulated count experiment and its ground truth.

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::{GeneTruth, TranscriptTruth, Truth};
use isodelta_model::{CancellationToken, TranscriptId};
use isodelta_stats::parallel::map_vec;

use super::candidates::{CandidateGenes, MIN_SINGLE_ISOFORM_LENGTH};
use super::donors::{Donors, MIN_MEAN_COUNT};
use super::gene::{Gene, Isoform};
use super::options::{Changes, Sample, Scenario, Size, list_samples};
use super::{dirichlet, swap};
use crate::random::{Stream, create_generator, sample_binomial};
use crate::{Error, Result};

/// A simulated experiment.
#[derive(Clone, Debug)]
pub struct Simulation<'a> {
    /// The samples, controls first.
    pub samples: Vec<Sample>,
    /// Sorted by identifier, as in the catalog.
    pub(super) genes: Vec<Gene>,
    pub(super) models: &'a GeneModels,
    pub(super) donors: &'a Donors,
    pub(super) seed: u64,
}

/// An annotated transcript of a simulated gene.
#[derive(Clone, Copy)]
pub(super) struct TranscriptRow<'a> {
    pub transcript: TranscriptId,
    /// The index in [`Simulation::genes`].
    pub gene_index: usize,
    pub gene_id: &'a str,
    /// `None` if the transcript is not expressed.
    pub isoform: Option<&'a Isoform>,
}

/// Rejects a `size` that needs more samples or depth than `donors` have, if `scenario` uses real samples.
pub fn validate_size(donors: &Donors, scenario: Scenario, size: &Size) -> Result<()> {
    if !scenario.uses_real_samples() {
        return Ok(());
    }
    let (required, available) = (list_samples(scenario, size).len(), donors.sample_count());
    if required > available {
        let hint = "Lower --replicates, or use --scenario inverted, which draws new samples";
        return Err(Error::new(format!("{required} samples are needed, and the donors have {available}"), hint));
    }
    if size.depth > 1.0 {
        let hint = "Give a depth of at most 1, or use --scenario inverted, which draws new samples";
        return Err(Error::new(format!("the depth is {}, but real samples cannot be made deeper", size.depth), hint));
    }
    Ok(())
}

fn apply_binomial_thinning(mut gene: Gene, depth: f64, seed: u64) -> Gene {
    let mut rng = create_generator(seed, Stream::Thinning, &[gene.id.index()]);
    for count in gene.isoforms.iter_mut().flat_map(|isoform| &mut isoform.counts) {
        *count = sample_binomial(&mut rng, *count, depth);
    }
    gene
}

impl<'a> Simulation<'a> {
    /// Simulates the counts of genes from `candidates`. The numbers in `changes` and `size` must be within range.
    pub fn new(
        donors: &'a Donors,
        candidates: &CandidateGenes<'a>,
        changes: &Changes,
        size: &Size,
        seed: u64,
        cancellation: &CancellationToken,
    ) -> Result<Self> {
        validate_size(donors, changes.scenario, size)?;
        let mut samples = list_samples(changes.scenario, size);
        let mut genes = if changes.scenario.uses_real_samples() {
            let rng = &mut create_generator(seed, Stream::GroupAssignment, &[]);
            let columns = donors.assign_groups(samples.len() / 2, rng);
            for (sample, &column) in samples.iter_mut().zip(&columns) {
                sample.donor = Some(donors.get_sample_name(column).into());
            }
            let genes = swap::simulate_genes(donors, &columns, candidates, changes, size.effect, seed, cancellation)?;
            map_vec(genes, |gene| apply_binomial_thinning(gene, size.depth, seed))
        } else {
            dirichlet::simulate_genes(donors, &samples, candidates, changes, size, seed, cancellation)?
        };
        if genes.is_empty() {
            let message = format!(
                "no gene can be simulated: a donor needs a mean count of {MIN_MEAN_COUNT}, \
                 and a gene's only isoform {MIN_SINGLE_ISOFORM_LENGTH} bases"
            );
            return Err(Error::new(message, "Give raw counts and a complete annotation"));
        }
        genes.sort_unstable_by_key(|gene| gene.id);
        Ok(Self { samples, genes, models: candidates.models, donors, seed })
    }

    /// Lists all annotated transcripts of the simulated genes, in catalog order.
    pub(super) fn list_transcripts(&self) -> Vec<TranscriptRow<'_>> {
        let (catalog, mut rows) = (&self.models.catalog, Vec::new());
        for (gene_index, gene) in self.genes.iter().enumerate() {
            for transcript in catalog.transcripts_of(gene.id).map(TranscriptId::new) {
                let isoform = gene.isoforms.iter().find(|isoform| isoform.transcript == transcript);
                rows.push(TranscriptRow { transcript, gene_index, gene_id: catalog.gene(gene.id).id, isoform });
            }
        }
        rows
    }

    /// The mean fragment count per gene and sample.
    pub fn compute_reads_per_gene(&self) -> f64 {
        let isoforms = self.genes.iter().flat_map(|gene| &gene.isoforms);
        isoforms.map(Isoform::compute_mean_count).sum::<f64>() / self.genes.len() as f64
    }

    /// The ground truth of the simulated genes and of all their transcripts.
    pub fn build_truth(&self) -> Truth {
        let catalog = &self.models.catalog;
        let build_gene_truth = |gene: &Gene| GeneTruth {
            id: catalog.gene(gene.id).id.to_owned(),
            reads: gene.isoforms.iter().map(Isoform::compute_mean_count).sum(),
            dtu: gene.isoforms.iter().any(|isoform| isoform.has_dtu),
            log2fc: gene.log2fc,
        };
        let build_transcript_truth = |row: &TranscriptRow| TranscriptTruth {
            id: catalog.transcript(row.transcript).to_owned(),
            gene: row.gene_id.to_owned(),
            reads: row.isoform.map_or(0.0, Isoform::compute_mean_count),
            dtu: row.isoform.is_some_and(|isoform| isoform.has_dtu),
        };
        Truth {
            genes: self.genes.iter().map(build_gene_truth).collect(),
            transcripts: self.list_transcripts().iter().map(build_transcript_truth).collect(),
        }
    }
}
