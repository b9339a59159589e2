//! Allocation of the reads of equivalence classes that span genes.
//!
//! In each sample, such a class is divided among its genes in proportion to the abundance (reads per base) of its
//! transcripts. The genes can then be analysed independently.
//!
//! Non-uniform coverage biases that allocation, so a change in a neighbour's expression could appear as a change in
//! isoform usage. If a gene has the fraction o of a class, the fraction min(1 − o⁸, 0.95) of its reads there is
//! therefore marked as ambiguous.

use std::ops::Range;

use isodelta_model::{Catalog, ClassCount, ClassCounts, ClassId, Experiment, GeneId, Sample, TranscriptId};
use isodelta_stats::parallel::map_slice;

use crate::buckets::Buckets;

/// Added to each transcript's estimate, so that a class can be divided even if all its estimates are zero.
const PSEUDO_COUNT: f64 = 1e-6;
/// Smaller allocations are dropped, to keep the counts sparse.
const MIN_ALLOCATED_READS: f64 = 1e-3;
/// Above this fraction of a class, none of a gene's reads in it are ambiguous.
const EXCLUSIVE_FRACTION: f64 = 0.995;
const FRACTION_EXPONENT: i32 = 8;
const MAX_AMBIGUOUS_FRACTION: f64 = 0.95;

/// The transcripts of one gene within a shared class.
#[derive(Clone, Debug)]
struct Subclass {
    gene: GeneId,
    class: ClassId,
    members: Range<u32>,
}

impl Subclass {
    /// Selects this subclass from `values`, which has one entry per member of the class.
    fn select_members<'a, T>(&self, values: &'a [T]) -> &'a [T] {
        &values[self.members.start as usize..self.members.end as usize]
    }
}

/// Splits the `members` of `class` by gene, omitting unannotated transcripts.
fn iter_subclasses(catalog: &Catalog, class: ClassId, members: &[TranscriptId]) -> impl Iterator<Item = Subclass> {
    let mut end = 0;
    members.chunk_by(|&a, &b| catalog.gene_of(a) == catalog.gene_of(b)).filter_map(move |chunk| {
        end += chunk.len() as u32;
        Some(Subclass { gene: catalog.gene_of(chunk[0])?, class, members: end - chunk.len() as u32..end })
    })
}

/// The shared classes of an experiment, split into one *subclass* per gene. Subclasses are numbered in gene order.
#[derive(Debug)]
pub struct SharedReads {
    subclasses: Vec<Subclass>,
    gene_starts: Vec<usize>,
    /// Each sample's allocated reads. Their class identifiers are subclass indices.
    pub counts: Vec<ClassCounts>,
    /// The fraction of each subclass's reads that is not evidence about isoform usage.
    pub ambiguous_fractions: Vec<f64>,
}

impl SharedReads {
    /// Allocates the reads. `mean_reads` and `mean_lengths` are each transcript's means over the samples.
    pub fn new(experiment: &Experiment, mean_reads: &[f64], mean_lengths: &[f64]) -> Self {
        let (catalog, classes) = (&experiment.catalog, &experiment.classes);
        let shared_range = classes.get_shared_range();
        let (mut by_class, mut class_starts, mut fractions) = (Vec::new(), vec![0], Vec::new());
        let mut abundances = Vec::new();
        for class in shared_range.clone().map(ClassId::new) {
            let members = classes.get_members(class);
            abundances.clear();
            abundances.extend(members.iter().map(|t| (mean_reads[t.index()] + PSEUDO_COUNT) / mean_lengths[t.index()]));
            let total: f64 = abundances.iter().sum();
            for subclass in iter_subclasses(catalog, class, members) {
                fractions.push(subclass.select_members(&abundances).iter().sum::<f64>() / total);
                by_class.push(subclass);
            }
            class_starts.push(by_class.len());
        }
        let genes: Vec<usize> = by_class.iter().map(|subclass| subclass.gene.index()).collect();
        let Buckets { order, starts: gene_starts } = Buckets::new(&genes, catalog.gene_count());
        let mut subclass_ids = vec![ClassId::new(0); order.len()];
        order.iter().enumerate().for_each(|(rank, &index)| subclass_ids[index] = ClassId::new(rank));

        let allocate_reads = |sample: &Sample| {
            let (mut allocations, mut abundances) = (Vec::new(), Vec::new());
            let compute_abundance = |t: &TranscriptId| {
                (f64::from(sample.estimates[t.index()]) + PSEUDO_COUNT) / sample.get_length(t.index())
            };
            for (class, reads) in sample.counts.iter_range(shared_range.clone()) {
                abundances.clear();
                abundances.extend(classes.get_members(class).iter().map(compute_abundance));
                let reads_per_abundance = reads / abundances.iter().sum::<f64>();
                let offset = class.index() - shared_range.start;
                for index in class_starts[offset]..class_starts[offset + 1] {
                    let reads = reads_per_abundance * by_class[index].select_members(&abundances).iter().sum::<f64>();
                    if reads > MIN_ALLOCATED_READS {
                        allocations.push(ClassCount { class: subclass_ids[index], reads: reads as f32 });
                    }
                }
            }
            ClassCounts::new(allocations)
        };
        Self {
            counts: map_slice(&experiment.samples, allocate_reads),
            subclasses: order.iter().map(|&index| by_class[index].clone()).collect(),
            ambiguous_fractions: order.iter().map(|&index| compute_ambiguous_fraction(fractions[index])).collect(),
            gene_starts,
        }
    }

    /// Returns the indices of the subclasses of `gene`.
    pub fn get_gene_range(&self, gene: GeneId) -> Range<usize> {
        self.gene_starts[gene.index()]..self.gene_starts[gene.index() + 1]
    }

    /// Returns the transcripts of the subclass with this `index`.
    pub fn get_members<'a>(&self, experiment: &'a Experiment, index: usize) -> &'a [TranscriptId] {
        let subclass = &self.subclasses[index];
        subclass.select_members(experiment.classes.get_members(subclass.class))
    }
}

fn compute_ambiguous_fraction(gene_fraction: f64) -> f64 {
    if gene_fraction > EXCLUSIVE_FRACTION {
        0.0
    } else {
        (1.0 - gene_fraction.powi(FRACTION_EXPONENT)).min(MAX_AMBIGUOUS_FRACTION)
    }
}
