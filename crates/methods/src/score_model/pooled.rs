//! A gene's pooled isoform proportions, and each sample's score vector at them. Neither depends on the design.
//!
//! With r_jk the responsibility of isoform k for class j, p_j the pooled class proportions and m = Σ p_j r_j, sample
//! i has the score U_i = Σ_j (f_ij/n_i) r_j − m. If its read proportions are π_k(1 + η_ik), then E U_i = C η_i and
//! its sampling covariance is C/n_i, where C = Σ p_j r_j r_jᵀ − m mᵀ is the Fisher information of one read.

use isodelta_model::GeneId;
use isodelta_model::results::Untested;
use isodelta_quant::{ClassLikelihood, compute_transcript_proportions};
use isodelta_stats::vector::{add_scaled, dot, normalise_sum};
use itertools::{Itertools, izip};
use nalgebra::DMatrix;

use super::filter::{CandidateFit, select_candidates};
use crate::gene_counts::{GeneCounts, SharedClasses};
use crate::prepared::Prepared;
use crate::settings::{MethodSettings, ScoreModelSettings};

pub(crate) struct PooledGene {
    /// The catalog indices of the modelled isoforms.
    pub isoforms: Vec<usize>,
    lengths: Vec<f64>,
    /// π.
    pub read_proportions: Vec<f64>,
    /// θ, proportional to π/l.
    pub transcript_proportions: Vec<f64>,
    likelihood: ClassLikelihood,
    /// n: each sample's reads, or zero if the sample is excluded.
    pub totals: Vec<f64>,
    /// f/n: one row of samples per class.
    class_proportions: Vec<f64>,
    /// C.
    pub information: DMatrix<f64>,
    /// U: one row of samples per isoform.
    pub scores: Vec<f64>,
    /// Each isoform's proportion of samples with a dropout; zero unless the input is a count table.
    pub dropout_rates: Vec<f64>,
    /// The log of each sample's normalised reads.
    pub log_expression: Vec<f64>,
    /// The squared mean of √n over the included samples.
    pub depth: f64,
}

/// Returns the mean class proportions over the samples, with weights that saturate with depth.
fn pool_class_proportions(counts: &GeneCounts, totals: &[f64], settings: &ScoreModelSettings) -> Vec<f64> {
    let weights = totals.iter().map(|total| 1.0 / (1.0 + settings.pooling_dispersion * total)).collect_vec();
    let mut proportions = counts.iter_rows().map(|row| dot(row, &weights)).collect_vec();
    normalise_sum(&mut proportions);
    proportions
}

/// A quantifier that cannot distinguish isoforms assigns all their reads to one, which varies between samples. A
/// count table does not show that ambiguity, and its only sign is a *dropout*: a count far below its expectation.
fn compute_dropout_rates(
    counts: &GeneCounts,
    proportions: &[f64],
    totals: &[f64],
    settings: &ScoreModelSettings,
) -> Vec<f64> {
    let mut rates = vec![0.0; proportions.len()];
    if counts.masks.iter().all(|mask| mask.is_power_of_two()) {
        for (mask, row) in counts.masks.iter().zip(counts.iter_rows()) {
            let isoform = mask.trailing_zeros() as usize;
            let dropouts = izip!(row, totals).filter(|&(&reads, total)| {
                total * proportions[isoform] > settings.dropout_expected_reads
                    && reads < settings.dropout_fraction * total * proportions[isoform]
            });
            rates[isoform] = dropouts.count() as f64 / totals.len() as f64;
        }
    }
    rates
}

impl PooledGene {
    pub fn new(prepared: &Prepared, gene: GeneId, settings: &MethodSettings) -> Result<Self, Untested> {
        let candidates = select_candidates(prepared, gene, &settings.isoform_filter)?;
        let counts = GeneCounts::new(prepared, gene, candidates, SharedClasses::Include);
        let totals = counts.compute_sample_totals();
        let total_reads: f64 = totals.iter().sum();
        if total_reads < 2.0 * settings.isoform_filter.min_total_reads {
            return Err(Untested::TooFewReads);
        }
        let lengths = counts.isoforms.iter().map(|&isoform| prepared.mean_lengths[isoform]).collect_vec();
        let mut proportions = counts.isoforms.iter().map(|&isoform| prepared.mean_reads[isoform]).collect_vec();
        normalise_sum(&mut proportions);
        let likelihood = ClassLikelihood::new(&counts.masks, &lengths);
        let class_proportions = pool_class_proportions(&counts, &totals, &settings.score_model);
        likelihood.fit_proportions(&class_proportions, &mut proportions, settings.score_model.em_tolerance);

        let fit = CandidateFit {
            total_reads,
            sample_count: totals.len(),
            read_proportions: &proportions,
            class_proportions: &class_proportions,
            responsibilities: &likelihood.compute_responsibilities(&proportions),
        };
        let selected = fit.select_isoforms(&settings.isoform_filter)?;
        let select = |values: &[f64]| selected.iter().map(|&index| values[index]).collect_vec();
        let counts = counts.select_isoforms(&selected);
        Ok(Self::from_counts(prepared, counts, select(&lengths), select(&proportions), &settings.score_model))
    }

    /// Refits the `proportions` of the modelled isoforms, and computes the scores.
    fn from_counts(
        prepared: &Prepared,
        mut counts: GeneCounts,
        mut lengths: Vec<f64>,
        mut proportions: Vec<f64>,
        settings: &ScoreModelSettings,
    ) -> Self {
        let (sample_count, class_count) = (counts.sample_count, counts.masks.len());
        normalise_sum(&mut proportions);
        let mut likelihood = ClassLikelihood::new(&counts.masks, &lengths);
        let pooled = pool_class_proportions(&counts, &counts.compute_sample_totals(), settings);
        likelihood.fit_proportions(&pooled, &mut proportions, settings.em_tolerance);
        if let Some(retained_fractions) = counts.remove_ambiguous_reads() {
            // Removing part of a class shortens its isoforms, and leaves their transcript proportions unchanged.
            let retained =
                izip!(&pooled, retained_fractions).map(|(proportion, fraction)| proportion * fraction).collect_vec();
            let responsibilities = likelihood.compute_responsibilities(&proportions);
            for (row, proportion, length) in
                izip!(responsibilities.chunks_exact(class_count), &mut proportions, &mut lengths)
            {
                let fraction = (dot(row, &retained) / dot(row, &pooled)).max(settings.min_retained_fraction);
                *proportion *= fraction;
                *length *= fraction;
            }
            normalise_sum(&mut proportions);
            likelihood = ClassLikelihood::new(&counts.masks, &lengths);
        }
        let mut totals = counts.compute_sample_totals();
        totals.iter_mut().filter(|total| **total < settings.min_sample_reads).for_each(|total| *total = 0.0);
        let responsibilities = likelihood.compute_responsibilities(&proportions);

        counts.correct_lengths(prepared, |isoform, class| responsibilities[isoform * class_count + class]);
        let corrected_totals = counts.compute_sample_totals();
        let pooled = pool_class_proportions(&counts, &corrected_totals, settings);
        let dropout_rates = compute_dropout_rates(&counts, &proportions, &totals, settings);
        let inverse_totals = izip!(&totals, &corrected_totals)
            .map(|(&total, corrected)| if total > 0.0 { corrected.recip() } else { 0.0 })
            .collect_vec();
        let mut class_proportions = counts.counts;
        for row in class_proportions.chunks_exact_mut(sample_count) {
            izip!(row, &inverse_totals).for_each(|(count, inverse)| *count *= inverse);
        }

        let isoform_rows = responsibilities.chunks_exact(class_count);
        let means = isoform_rows.clone().map(|row| dot(row, &pooled)).collect_vec();
        let mut information = DMatrix::zeros(means.len(), means.len());
        let mut scores = Vec::with_capacity(means.len() * sample_count);
        for (isoform, row) in isoform_rows.clone().enumerate() {
            let weighted_row =
                izip!(row, &pooled).map(|(responsibility, proportion)| responsibility * proportion).collect_vec();
            for (other, other_row) in isoform_rows.clone().enumerate().take(isoform + 1) {
                information[(isoform, other)] = dot(&weighted_row, other_row) - means[isoform] * means[other];
                information[(other, isoform)] = information[(isoform, other)];
            }
            scores.extend(totals.iter().map(|&total| if total > 0.0 { -means[isoform] } else { 0.0 }));
            for (class_row, &responsibility) in class_proportions.chunks_exact(sample_count).zip(row) {
                if responsibility > 0.0 {
                    add_scaled(&mut scores[isoform * sample_count..], responsibility, class_row);
                }
            }
        }
        let log_expression = izip!(&totals, &prepared.gene_table.size_factors).map(|(total, size)| (total / size).ln());
        let included = totals.iter().filter(|&&total| total > 0.0);
        let mean_sqrt_total = included.clone().map(|total| total.sqrt()).sum::<f64>() / included.count().max(1) as f64;
        Self {
            isoforms: counts.isoforms,
            transcript_proportions: compute_transcript_proportions(&proportions, &lengths),
            log_expression: log_expression.map(|value| if value.is_finite() { value } else { 0.0 }).collect(),
            depth: mean_sqrt_total.powi(2).max(1.0),
            read_proportions: proportions,
            lengths,
            likelihood,
            totals,
            class_proportions,
            information,
            scores,
            dropout_rates,
        }
    }

    /// Returns 1/n for each sample, or `None` if it is excluded.
    pub fn compute_sampling_variances(&self) -> Vec<Option<f64>> {
        self.totals.iter().map(|&total| (total > 0.0).then(|| total.recip())).collect()
    }

    /// Estimates θ from the mean of the samples' class proportions with these `sample_weights`.
    pub fn estimate_proportions(&self, sample_weights: &[f64], em_tolerance: f64) -> Vec<f64> {
        let rows = self.class_proportions.chunks_exact(self.totals.len());
        let mut class_proportions = rows.map(|row| dot(row, sample_weights).max(0.0)).collect_vec();
        normalise_sum(&mut class_proportions);
        let mut proportions = self.read_proportions.clone();
        self.likelihood.fit_proportions(&class_proportions, &mut proportions, em_tolerance);
        compute_transcript_proportions(&proportions, &self.lengths)
    }
}
