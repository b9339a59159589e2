//! The test of each transcript against the rest of its gene, from the quantifier's estimates.
//!
//! A significant pair does not show which of its transcripts changed. This applies the same doubly differential
//! test to the logit of each transcript's proportion.

use std::f64::consts::LN_2;

use isodelta_model::GeneId;
use isodelta_model::results::{
    Estimate, Proportions, TestResult, TranscriptUsage, Untested, compute_proportion_difference,
};
use isodelta_stats::design::{Comparison, Design, Group};
use isodelta_stats::regression::{Regression, Variance};
use isodelta_stats::vector::{add_scaled, dot, find_max, normalise_sum};
use itertools::{Itertools, izip};

use super::design_tester::DesignTester;
use super::ratios::build_log_ratio;
use super::split::Feature;
use crate::Prepared;
use crate::gene_table::ExpressionFilter;
use crate::tables::ModelledTranscript;

/// A transcript needs more than this fraction of the major transcript's reads.
const MIN_MAJOR_RATIO: f64 = 0.02;
/// The working dispersion in the sample weights of the group proportions.
const POOLING_DISPERSION: f64 = 0.01;
/// The floor on θ(1 − θ), so that an interval at a proportion of 0 or 1 has positive width.
const MIN_LOGISTIC_SLOPE: f64 = 1e-3;

/// The tested transcripts of a gene: none, or at least two.
pub(super) struct GeneTranscripts {
    /// Their indices in the catalog.
    indices: Vec<usize>,
    /// Indexed by transcript and sample, and scaled so that the totals are close to the gene's reads.
    abundances: Vec<Vec<f64>>,
    totals: Vec<f64>,
    pub units: Vec<[Feature; 1]>,
}

impl GeneTranscripts {
    pub fn new(prepared: &Prepared, gene: GeneId, filter: ExpressionFilter) -> Self {
        let (samples, range) = (&prepared.experiment.samples, prepared.experiment.catalog.transcripts_of(gene));
        let (mean_reads, mean_lengths) = (&prepared.mean_reads, &prepared.mean_lengths);
        let threshold = MIN_MAJOR_RATIO * find_max(&mean_reads[range.clone()]);
        let (mut indices, mut abundances): (Vec<usize>, Vec<Vec<f64>>) = range
            .filter(|&index| mean_reads[index] > threshold)
            .map(|index| (index, samples.iter().map(|sample| f64::from(sample.estimates[index])).collect_vec()))
            .filter(|(_, reads)| filter.accepts_reads(reads, &prepared.gene_table.size_factors))
            .unzip();
        if indices.len() < 2 {
            indices.clear();
            abundances.clear();
        }
        let gene_length = indices.iter().map(|&index| mean_reads[index]).sum::<f64>()
            / indices.iter().map(|&index| mean_reads[index] / mean_lengths[index]).sum::<f64>();
        let mut totals = vec![0.0; samples.len()];
        for (&index, row) in izip!(&indices, &mut abundances) {
            izip!(&mut *row, samples)
                .for_each(|(reads, sample)| *reads = *reads * gene_length / sample.get_length(index));
            add_scaled(&mut totals, 1.0, row);
        }
        let build_unit = |(&index, row): (&usize, &Vec<f64>)| {
            // The sampling variance depends on the transcript's reads, so its abundance is converted back to reads.
            let reads = row.iter().map(|abundance| abundance * mean_lengths[index] / gene_length).collect_vec();
            [build_log_ratio(
                &reads,
                &izip!(&totals, row).map(|(total, abundance)| (total - abundance).max(0.0)).collect_vec(),
            )]
        };
        Self { units: izip!(&indices, &abundances).map(build_unit).collect(), indices, abundances, totals }
    }

    /// Returns each group's mean proportions, adjusted for the other terms.
    fn estimate_proportions(&self, design: &Design, comparison: &Comparison) -> Vec<Option<Vec<f64>>> {
        let variances = self
            .totals
            .iter()
            .map(|&total| (total > 0.0).then(|| Variance { sampling: total.recip(), biological: 1.0 }));
        let regression = Regression::new(design, variances, POOLING_DISPERSION);
        let estimate_group = |group: &Group| {
            let weights = izip!(regression.build_group_mean_estimator(group)?.weights, &self.totals)
                .map(|(weight, total)| weight / total.max(1e-300))
                .collect_vec();
            let mut proportions = self.abundances.iter().map(|row| dot(row, &weights).max(0.0)).collect_vec();
            normalise_sum(&mut proportions);
            Some(proportions)
        };
        comparison.groups.iter().map(estimate_group).collect()
    }

    /// Tests each transcript in the comparison with this index. No p-value is smaller than the gene's.
    pub fn test_transcripts(
        &self,
        tester: &DesignTester,
        design: &Design,
        comparison_index: usize,
        ln_gene_pvalue: f64,
    ) -> Vec<ModelledTranscript> {
        let comparison = &design.comparisons()[comparison_index];
        let group_proportions = self.estimate_proportions(design, comparison);
        let test_transcript = |(isoform, unit): (usize, &[Feature; 1])| {
            let result = tester.test_unit(comparison_index, unit);
            let by_group =
                group_proportions.iter().map(|proportions| Some(proportions.as_ref()?[isoform])).collect_vec();
            // The delta method converts the interval of the log odds to one of the proportions.
            let convert_change = |change: &Estimate| {
                let weights = &comparison.effects[change.effect].weights;
                let value = compute_proportion_difference(weights, &by_group)?;
                let squared_slopes = izip!(weights, &by_group).filter_map(|(weight, proportion)| {
                    proportion
                        .map(|proportion| (weight * (proportion * (1.0 - proportion)).max(MIN_LOGISTIC_SLOPE)).powi(2))
                });
                let half_width =
                    (change.high - change.value) * LN_2 * (squared_slopes.sum::<f64>() / dot(weights, weights)).sqrt();
                Some(Estimate::from_proportion_difference(value, half_width, weights, change.effect))
            };
            let difference =
                Estimate::find_largest(result.iter().flat_map(|result| &result.changes).filter_map(convert_change));
            let row = TranscriptUsage {
                test: result
                    .map(|result| TestResult::new(result.ln_pvalue.max(ln_gene_pvalue)))
                    .ok_or(Untested::TooFewReads),
                stagewise: None,
                proportions: Some(Box::new(Proportions { by_group, difference })),
            };
            ModelledTranscript { index: self.indices[isoform], row }
        };
        self.units.iter().enumerate().map(test_transcript).collect()
    }
}
