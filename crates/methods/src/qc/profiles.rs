//! Each sample's log reads of the most abundant transcripts, and the distances between samples.

use isodelta_stats::design::{Design, Group};
use isodelta_stats::parallel::{map_indices, map_slice};
use isodelta_stats::regression::Regression;
use isodelta_stats::robust::compute_median;
use isodelta_stats::vector::{argsort, dot, sort_ascending};
use itertools::{Itertools, izip};

use crate::Prepared;

const MAX_TRANSCRIPTS: usize = 5000;
const MIN_TRANSCRIPTS: usize = 100;
const MIN_MEAN_READS: f64 = 50.0;
/// Added to the ratio of a count to its mean, so that a zero does not dominate a distance.
const RATIO_OFFSET: f64 = 0.1;
/// The floor on size factors and distances, which are divisors.
const EPSILON: f64 = 1e-9;

pub(super) struct Profiles {
    /// Indexed by sample and transcript.
    pub values: Vec<Vec<f64>>,
    /// Each sample's mean sampling variance.
    sampling_variances: Vec<f64>,
}

impl Profiles {
    /// The values are the residuals from `design` plus the means of `groups`. Returns `None` if too few transcripts
    /// are well measured.
    pub fn new(prepared: &Prepared, design: &Design, groups: &[Group], is_usable: &[bool]) -> Option<Self> {
        let (samples, means) = (&prepared.experiment.samples, &prepared.mean_reads);
        let size_factors = &prepared.gene_table.size_factors;
        let candidates = means.iter().positions(|&mean| mean >= MIN_MEAN_READS).collect_vec();
        if candidates.len() < MIN_TRANSCRIPTS {
            return None;
        }
        let ranked = argsort(candidates.iter().map(|&transcript| means[transcript]));
        let transcripts = ranked.iter().rev().take(MAX_TRANSCRIPTS).map(|&index| candidates[index]).collect_vec();
        let regression = Regression::new_unweighted(design, |sample| is_usable[sample]);
        let mean_estimators = groups.iter().map(|group| regression.build_group_mean_estimator(group)).collect_vec();
        let rows = map_slice(&transcripts, |&transcript| {
            let values = izip!(samples, size_factors)
                .map(|(sample, size)| {
                    (f64::from(sample.estimates[transcript]) / size.max(EPSILON) / means[transcript] + RATIO_OFFSET)
                        .ln()
                })
                .collect_vec();
            let mut adjusted = regression.compute_residuals(&values);
            for (group, estimator) in izip!(groups, &mean_estimators) {
                let mean = estimator.as_ref().map_or(0.0, |estimator| dot(&estimator.weights, &values));
                group.samples.iter().for_each(|&sample| adjusted[sample] += mean);
            }
            adjusted
        });
        let sampling_variance =
            transcripts.iter().map(|&transcript| means[transcript].recip()).sum::<f64>() / transcripts.len() as f64;
        Some(Self {
            values: map_indices(samples.len(), |sample| rows.iter().map(|row| row[sample]).collect()),
            sampling_variances: size_factors.iter().map(|size| sampling_variance / size.max(EPSILON)).collect(),
        })
    }

    /// Returns the mean squared distances from `sample` to the `others`, ascending. The excess sampling variance of
    /// the shallower sample of each pair is subtracted.
    pub fn compute_distances(&self, sample: usize, others: &[usize]) -> Vec<f64> {
        let compute_distance = |&other: &usize| {
            let sum_of_squares: f64 =
                izip!(&self.values[sample], &self.values[other]).map(|(a, b)| (a - b) * (a - b)).sum();
            let excess_variance = (self.sampling_variances[sample] - self.sampling_variances[other]).abs();
            (sum_of_squares / self.values[sample].len() as f64 - excess_variance).max(EPSILON)
        };
        let mut distances = others.iter().filter(|&&other| other != sample).map(compute_distance).collect_vec();
        sort_ascending(&mut distances);
        distances
    }

    /// Returns each transcript's median over `samples` of `transform(transcript, value)`.
    pub fn compute_medians(&self, samples: &[usize], transform: impl Fn(usize, f64) -> f64) -> Vec<f64> {
        let mut buffer = Vec::new();
        let compute_transcript_median = |transcript: usize| {
            buffer.clear();
            buffer.extend(samples.iter().map(|&sample| transform(transcript, self.values[sample][transcript])));
            compute_median(&mut buffer).unwrap_or(0.0)
        };
        (0..self.values[0].len()).map(compute_transcript_median).collect()
    }
}
