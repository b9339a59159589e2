//! Read counts by gene, with the lengths and size factors that convert them to transcript abundance.

use isodelta_model::results::Untested;
use isodelta_model::{Experiment, GeneId, Sample};
use isodelta_stats::design::Design;
use isodelta_stats::parallel::{filter_map_slice, map_indices, map_slice};
use isodelta_stats::vector::find_max;
use itertools::{Itertools, izip};

use crate::normalisation::compute_size_factors;

/// An isoform contributes to the gene's length if it exceeds this proportion of the reads, or `MIN_MAJOR_RATIO` of
/// the major isoform's. Otherwise a few reads on a very short isoform would dominate the transcript abundance.
const MIN_PROPORTION: f64 = 0.02;
const MIN_MAJOR_RATIO: f64 = 0.1;
/// Each sample's isoform usage is shrunk towards the mean usage by this many reads.
const PRIOR_READS: f64 = 10.0;

const MIN_NORMALISED_READS: f64 = 5.0;
const MIN_TOTAL_READS: f64 = 15.0;
const SUFFICIENT_TOTAL_READS: f64 = 500.0;

/// A filter on read counts that does not depend on which sample is in which group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExpressionFilter {
    /// The number of samples that need `MIN_NORMALISED_READS`.
    min_sample_count: usize,
}

impl ExpressionFilter {
    pub fn new(design: &Design) -> Self {
        let groups = design.comparisons().iter().flat_map(|comparison| &comparison.groups);
        Self { min_sample_count: groups.map(|group| group.samples.len()).min().unwrap_or(0).clamp(2, 10) }
    }

    pub fn accepts_reads(self, reads: &[f64], size_factors: &[f64]) -> bool {
        let expressed =
            izip!(reads, size_factors).filter(|&(&reads, size)| reads >= (MIN_NORMALISED_READS * size).max(1.0));
        let total: f64 = reads.iter().sum();
        total >= MIN_TOTAL_READS && expressed.count() >= self.min_sample_count || total >= SUFFICIENT_TOTAL_READS
    }
}

/// Adds ½ to `reads`, which makes their log nearly unbiased, or `expected_reads` if that is less.
#[inline]
pub(crate) fn add_pseudo_count(reads: f64, expected_reads: f64) -> f64 {
    reads + expected_reads.min(0.5)
}

/// One gene's reads in each sample.
#[derive(Clone, Debug)]
pub struct GeneReads {
    /// The read counts.
    pub reads: Vec<f64>,
    /// The abundance-weighted mean effective length of its isoforms, relative to the mean over the samples.
    pub lengths: Vec<f64>,
}

/// One gene's log expression in each sample.
pub(crate) struct LogExpression {
    /// Zero for a sample without any reads.
    pub values: Vec<f64>,
    /// The expected reads if expression were equal in all samples.
    pub expected_reads: Vec<f64>,
}

impl GeneReads {
    pub(crate) fn compute_log_expression(&self, size_factors: &[f64]) -> LogExpression {
        let exposures = izip!(&self.lengths, size_factors).map(|(length, size)| length * size);
        let rate = self.reads.iter().sum::<f64>() / exposures.clone().sum::<f64>();
        let compute_log = |(&reads, exposure): (&f64, f64)| {
            if exposure > 0.0 { (add_pseudo_count(reads, rate * exposure) / exposure).ln() } else { 0.0 }
        };
        LogExpression {
            values: self.reads.iter().zip(exposures.clone()).map(compute_log).collect(),
            expected_reads: exposures.map(|exposure| rate * exposure).collect(),
        }
    }

    fn from_transcripts(experiment: &Experiment, mean_reads: &[f64], gene: GeneId) -> Result<Self, Untested> {
        let transcripts = experiment.catalog.transcripts_of(gene);
        let means = &mean_reads[transcripts.clone()];
        let total: f64 = means.iter().sum();
        if total <= 0.0 {
            return Err(if means.is_empty() { Untested::NotQuantified } else { Untested::TooFewReads });
        }
        let threshold = (MIN_PROPORTION * total).min(MIN_MAJOR_RATIO * find_max(means));
        let contributing = transcripts.clone().filter(|&transcript| mean_reads[transcript] > threshold).collect_vec();
        let summarise_sample = |sample: &Sample| {
            let (mut shrunken_total, mut abundance) = (0.0, 0.0);
            for &transcript in &contributing {
                let shrunken = f64::from(sample.estimates[transcript]) + PRIOR_READS * mean_reads[transcript] / total;
                shrunken_total += shrunken;
                abundance += shrunken / sample.get_length(transcript);
            }
            let reads: f64 = sample.estimates[transcripts.clone()].iter().copied().map(f64::from).sum();
            (reads, shrunken_total / abundance)
        };
        let (reads, mut lengths): (Vec<f64>, Vec<f64>) = experiment.samples.iter().map(summarise_sample).unzip();
        let mean_length = lengths.iter().sum::<f64>() / lengths.len() as f64;
        lengths.iter_mut().for_each(|length| *length /= mean_length);
        Ok(Self { reads, lengths })
    }
}

/// The reads of all genes.
#[derive(Clone, Debug)]
pub struct GeneTable {
    /// Each gene's reads, or the reason that it has none.
    pub genes: Vec<Result<GeneReads, Untested>>,
    /// Each sample's size factor; zero for a sample without reads.
    pub size_factors: Vec<f64>,
}

impl GeneTable {
    /// Computes the size factors from `genes`.
    pub fn new(genes: Vec<Result<GeneReads, Untested>>, sample_count: usize) -> Self {
        let abundances = filter_map_slice(&genes, |gene| {
            let gene = gene.as_ref().ok()?;
            Some(izip!(&gene.reads, &gene.lengths).map(|(reads, length)| reads / length).collect_vec())
        });
        Self { size_factors: compute_size_factors(&abundances, sample_count), genes }
    }

    pub(crate) fn from_experiment(experiment: &Experiment, mean_reads: &[f64]) -> Self {
        let sum_gene = |gene: usize| GeneReads::from_transcripts(experiment, mean_reads, GeneId::new(gene));
        Self::new(map_indices(experiment.catalog.gene_count(), sum_gene), experiment.samples.len())
    }

    /// Returns each gene's reads if they pass the expression filter, or else the reason that it is untested.
    pub(crate) fn filter_genes(&self, design: &Design) -> Vec<Result<&GeneReads, Untested>> {
        let filter = ExpressionFilter::new(design);
        let genes = self.genes.iter().map(|gene| match gene {
            Ok(gene) if filter.accepts_reads(&gene.reads, &self.size_factors) => Ok(gene),
            Ok(_) => Err(Untested::TooFewReads),
            Err(reason) => Err(*reason),
        });
        genes.collect()
    }

    /// Returns each gene's log expression by sample, with NaN for a sample without any reads. The list of a gene
    /// that fails the expression filter is empty.
    pub fn compute_log_expression(&self, design: &Design) -> Vec<Vec<f64>> {
        map_slice(&self.filter_genes(design), |gene| {
            let Ok(gene) = gene else { return Vec::new() };
            izip!(gene.compute_log_expression(&self.size_factors).values, &self.size_factors)
                .map(|(value, &size)| if size > 0.0 { value } else { f64::NAN })
                .collect()
        })
    }
}
