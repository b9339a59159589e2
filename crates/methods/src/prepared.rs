//! The quantities that every method derives from an experiment, computed once.

use isodelta_model::{Experiment, Sample};
use isodelta_quant::SharedReads;
use isodelta_stats::parallel::map_indices;

use crate::gene_table::GeneTable;

const TRANSCRIPTS_PER_TASK: usize = 4096;

/// An experiment whose genes can be analysed independently.
pub struct Prepared<'a> {
    /// The experiment.
    pub experiment: &'a Experiment,
    /// Each transcript's estimated reads, averaged over the samples.
    pub mean_reads: Vec<f64>,
    /// Each transcript's effective length, averaged over the samples.
    pub mean_lengths: Vec<f64>,
    /// Each gene's reads, and the size factors.
    pub gene_table: GeneTable,
    pub(crate) shared_reads: SharedReads,
}

impl<'a> Prepared<'a> {
    /// Sums the estimates by gene, computes size factors, and allocates the reads that genes share.
    pub fn new(experiment: &'a Experiment) -> Self {
        let mean_reads = average_samples(experiment, |sample, transcript| f64::from(sample.estimates[transcript]));
        let mean_lengths = average_samples(experiment, Sample::get_length);
        let (gene_table, shared_reads) = rayon::join(
            || GeneTable::from_experiment(experiment, &mean_reads),
            || SharedReads::new(experiment, &mean_reads, &mean_lengths),
        );
        Self { experiment, mean_reads, mean_lengths, gene_table, shared_reads }
    }
}

/// Returns each transcript's mean of `get_value` over the samples.
fn average_samples(experiment: &Experiment, get_value: impl Fn(&Sample, usize) -> f64 + Sync) -> Vec<f64> {
    let transcript_count = experiment.catalog.transcript_count();
    let average_chunk = |chunk: usize| {
        let start = chunk * TRANSCRIPTS_PER_TASK;
        let mut means = vec![0.0; TRANSCRIPTS_PER_TASK.min(transcript_count - start)];
        for sample in &experiment.samples {
            means.iter_mut().zip(start..).for_each(|(sum, transcript)| *sum += get_value(sample, transcript));
        }
        means.iter_mut().for_each(|sum| *sum /= experiment.samples.len() as f64);
        means
    };
    map_indices(transcript_count.div_ceil(TRANSCRIPTS_PER_TASK), average_chunk).concat()
}
