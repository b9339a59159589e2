//! The modelled isoforms, and the clusters of genes that their shared classes connect.

use isodelta_model::{ClassId, GeneId, Sample, TranscriptId};
use isodelta_quant::UnionFind;
use isodelta_stats::parallel::map_indices;
use isodelta_stats::vector::argsort;
use itertools::{Itertools, izip};

use crate::Prepared;
use crate::gene_counts::{Mask, truncate_to_mask_width};

/// A total that is reconstructed from its mean can be below the true total by this relative rounding error.
const ROUNDING_TOLERANCE: f64 = 1e-9;

/// The thresholds for an isoform to be modelled.
#[derive(Clone, Copy, Debug)]
pub struct IsoformFilter {
    /// Its minimum mean proportion of the gene's reads.
    pub min_proportion: f64,
    /// Its minimum reads over all samples.
    pub min_transcript_reads: f64,
    /// The reads over all samples that a gene's remaining isoforms must exceed.
    pub min_gene_reads: f64,
}

impl IsoformFilter {
    /// Returns the catalog indices of the modelled isoforms of `gene`.
    fn select_isoforms(self, prepared: &Prepared, gene: GeneId) -> Vec<usize> {
        let (samples, Ok(gene_reads)) = (&prepared.experiment.samples, &prepared.gene_table.genes[gene.index()]) else {
            return Vec::new();
        };
        let compute_total = |transcript: usize| prepared.mean_reads[transcript] * samples.len() as f64;
        let is_modelled = |&transcript: &usize| {
            let compute_proportion = |(sample, &total): (&Sample, &f64)| {
                if total > 0.0 { f64::from(sample.estimates[transcript]) / total } else { 0.0 }
            };
            let reads = compute_total(transcript);
            reads > 0.0
                && reads >= self.min_transcript_reads * (1.0 - ROUNDING_TOLERANCE)
                && izip!(samples, &gene_reads.reads).map(compute_proportion).sum::<f64>()
                    >= self.min_proportion * samples.len() as f64
        };
        let isoforms = prepared.experiment.catalog.transcripts_of(gene).filter(is_modelled).collect_vec();
        if isoforms.iter().map(|&isoform| compute_total(isoform)).sum::<f64>() > self.min_gene_reads {
            truncate_to_mask_width(prepared, isoforms)
        } else {
            Vec::new()
        }
    }
}

pub(super) struct Network<'a> {
    pub prepared: &'a Prepared<'a>,
    /// The catalog indices of each gene's modelled isoforms.
    pub isoforms: Vec<Vec<usize>>,
    /// Each transcript's bit in its gene's masks; zero if it is not modelled.
    transcript_bits: Vec<Mask>,
    /// For each gene, the shared classes that contain one of its modelled isoforms.
    pub shared_classes: Vec<Vec<ClassId>>,
    /// The connected components that have a gene to test, largest first. Each is in catalog order.
    pub clusters: Vec<Vec<GeneId>>,
}

impl<'a> Network<'a> {
    pub fn new(prepared: &'a Prepared<'a>, filter: IsoformFilter) -> Self {
        let (catalog, classes) = (&prepared.experiment.catalog, &prepared.experiment.classes);
        let isoforms = map_indices(catalog.gene_count(), |gene| filter.select_isoforms(prepared, GeneId::new(gene)));
        let mut transcript_bits = vec![0; catalog.transcript_count()];
        for (bit, &transcript) in isoforms.iter().flat_map(|gene| gene.iter().enumerate()) {
            transcript_bits[transcript] = 1 << bit;
        }
        let shared_classes = vec![Vec::new(); catalog.gene_count()];
        let mut network = Self { prepared, isoforms, transcript_bits, shared_classes, clusters: Vec::new() };

        let mut sets = UnionFind::new(catalog.gene_count());
        for class in classes.get_shared_range().map(ClassId::new) {
            let genes = network.iter_modelled_genes(class).collect_vec();
            for gene in &genes {
                network.shared_classes[gene.index()].push(class);
                sets.merge_sets(genes[0].index(), gene.index());
            }
        }
        let mut clusters = vec![Vec::new(); catalog.gene_count()];
        for gene in network.isoforms.iter().positions(|isoforms| !isoforms.is_empty()) {
            clusters[sets.find_root(gene)].push(GeneId::new(gene));
        }
        clusters.retain(|genes| genes.iter().any(|gene| network.isoforms[gene.index()].len() > 1));
        let order = argsort(clusters.iter().map(|genes| -(genes.len() as f64)));
        network.clusters = order.into_iter().map(|index| std::mem::take(&mut clusters[index])).collect();
        network
    }

    pub fn get_bit(&self, transcript: TranscriptId) -> Mask {
        self.transcript_bits[transcript.index()]
    }

    /// Returns the genes that have a modelled isoform in `class`, in catalog order.
    pub fn iter_modelled_genes(&self, class: ClassId) -> impl Iterator<Item = GeneId> {
        let experiment = self.prepared.experiment;
        let modelled = experiment.classes.get_members(class).iter().filter(|&&member| self.get_bit(member) != 0);
        modelled.filter_map(|&member| experiment.catalog.gene_of(member)).dedup()
    }
}
