//! What a quantifier would report for a simulation: equivalence-class counts and EM estimates.

use std::collections::BTreeMap;

use isodelta_formats::annotation::GeneModels;
use isodelta_model::{
    CancellationToken, Cancelled, Catalog, ClassCount, ClassInterner, Experiment, Sample, TranscriptEntry,
    TranscriptId, TranscriptSets,
};
use isodelta_quant::estimate_reads;
use isodelta_stats::parallel::map_slice;
use itertools::{Itertools, izip};

use super::classes::{compute_effective_length, count_class_starts};
use super::gene::Gene;
use super::simulation::Simulation;
use crate::random::{Generator, Stream, create_generator, sample_binomial};

/// The quantification of one gene. Transcripts are numbered from the gene's first.
struct GeneQuantification {
    /// The fragment count of each class in each sample.
    class_counts: BTreeMap<Vec<TranscriptId>, Vec<u64>>,
    /// The estimated reads, by sample and then by transcript.
    estimates: Vec<Vec<f32>>,
}

impl GeneQuantification {
    fn new(models: &GeneModels, gene: &Gene, sample_count: usize, rng: &mut Generator) -> Self {
        let (transcripts, mut class_counts) = (models.catalog.transcripts_of(gene.id), BTreeMap::new());
        // Draws each isoform's multinomial over its classes as a sequence of conditional binomials.
        for isoform in &gene.isoforms {
            let start_counts = count_class_starts(models, isoform.transcript, transcripts.clone());
            let (mut remaining_counts, mut remaining_starts) =
                (isoform.counts.clone(), start_counts.values().sum::<u32>());
            for (class, start_count) in start_counts {
                let counts = class_counts.entry(class).or_insert_with(|| vec![0; sample_count]);
                for (count, remaining) in counts.iter_mut().zip(&mut remaining_counts) {
                    let drawn = sample_binomial(rng, *remaining, f64::from(start_count) / f64::from(remaining_starts));
                    *count += drawn;
                    *remaining -= drawn;
                }
                remaining_starts -= start_count;
            }
        }
        let lengths =
            transcripts.map(|index| compute_effective_length(models, TranscriptId::new(index)) as f32).collect_vec();
        let estimate_sample = |sample: usize| {
            let counts = class_counts.iter().map(|(class, counts)| (&class[..], counts[sample] as f64));
            estimate_reads(counts, lengths.len(), Some(&lengths))
        };
        Self { estimates: (0..sample_count).map(estimate_sample).collect(), class_counts }
    }
}

/// The equivalence classes and estimates of all genes of a simulation.
pub struct Quantification<'a> {
    pub(super) simulation: &'a Simulation<'a>,
    /// Transcripts are numbered as in [`Simulation::list_transcripts`].
    pub(super) classes: TranscriptSets,
    genes: Vec<GeneQuantification>,
}

/// Rounds to the three decimals of `quant.sf`, so that a negligible estimate is zero as it is in the file.
fn round_estimate(reads: f32) -> f32 {
    ((f64::from(reads) * 1e3).round_ties_even() / 1e3) as f32
}

impl<'a> Quantification<'a> {
    /// Distributes the fragments of `simulation` over equivalence classes, and runs EM on each gene and sample.
    pub fn new(simulation: &'a Simulation, cancellation: &CancellationToken) -> Result<Self, Cancelled> {
        let quantify_gene = |gene: &Gene| {
            cancellation.check_cancelled()?;
            let rng = &mut create_generator(simulation.seed, Stream::Classes, &[gene.id.index()]);
            Ok(GeneQuantification::new(simulation.models, gene, simulation.samples.len(), rng))
        };
        let genes: Vec<GeneQuantification> = map_slice(&simulation.genes, quantify_gene).into_iter().try_collect()?;
        let (mut classes, mut offset) = (TranscriptSets::default(), 0);
        for gene in &genes {
            for class in gene.class_counts.keys() {
                classes
                    .push(&class.iter().map(|transcript| TranscriptId::new(offset + transcript.index())).collect_vec());
            }
            offset += gene.estimates[0].len();
        }
        Ok(Self { simulation, classes, genes })
    }

    /// The fragment count of each class in `sample`.
    pub(super) fn iter_class_counts(&self, sample: usize) -> impl Iterator<Item = u64> {
        self.genes.iter().flat_map(|gene| gene.class_counts.values()).map(move |counts| counts[sample])
    }

    /// The estimated reads of each transcript in `sample`.
    pub(super) fn iter_estimates(&self, sample: usize) -> impl Iterator<Item = f32> {
        self.genes.iter().flat_map(move |gene| &gene.estimates[sample]).copied()
    }

    /// Builds the experiment that `compare` would read from the salmon directories. Samples are sorted by name.
    pub fn build_experiment(&self) -> Experiment {
        let (Simulation { models, genes, samples, .. }, rows) = (self.simulation, self.simulation.list_transcripts());
        let genes = genes.iter().map(|gene| models.catalog.gene(gene.id)).collect_vec();
        let transcripts = rows
            .iter()
            .map(|row| TranscriptEntry {
                name: models.catalog.transcript(row.transcript),
                gene_index: Some(row.gene_index),
            })
            .collect_vec();
        // A subset of a catalog is already sorted, so the transcripts keep their indices.
        let (catalog, _) = Catalog::new(&genes, &transcripts);
        let mut interner = ClassInterner::default();
        let class_ids = self.classes.iter().map(|class| interner.intern(class)).collect_vec();
        let lengths = rows.iter().map(|row| compute_effective_length(models, row.transcript) as f32).collect_vec();
        let build_sample = |index: usize| Sample {
            name: samples[index].name.clone(),
            counts: izip!(&class_ids, self.iter_class_counts(index))
                .map(|(&class, reads)| ClassCount { class, reads: reads as f32 })
                .collect(),
            estimates: self.iter_estimates(index).map(round_estimate).collect(),
            lengths: Some(lengths.clone()),
        };
        let order = (0..samples.len()).sorted_by_key(|&index| &samples[index].name);
        Experiment::from_classes(catalog, interner, order.map(build_sample).collect())
    }
}
