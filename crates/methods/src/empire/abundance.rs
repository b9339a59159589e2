//! EmpiRe and MS-EmpiRe: differential abundance of genes, or of proteins from their peptides.

use isodelta_model::results::{GeneExpression, TestResult, Untested};
use isodelta_model::{Cancelled, Context};
use isodelta_stats::calibration::{Calibration, CalibrationPlan, LatentFactorCorrection, PermutationTest};
use isodelta_stats::design::Design;
use isodelta_stats::parallel::{map_slice, map_vec};
use isodelta_stats::robust::compute_median;
use itertools::{Itertools, izip};

use super::Variant;
use super::design_tester::DesignTester;
use super::split::Feature;
use crate::cancellable::map_items;
use crate::gene_table::LogExpression;
use crate::normalisation::compute_log_offsets;
use crate::tables::{calibrate_expression, collect_ln_pvalues, group_by_comparison};
use crate::{Fitted, FittedParameters, GeneReads, GeneTable, MethodSettings};

/// A sample with at most this size factor is treated as missing, because sampling variance dominates its values.
const MIN_SIZE_FACTOR: f64 = 0.02;
const MAX_SAMPLING_VARIANCE: f64 = 0.5;

/// The features of a gene or protein, or the reason that it is untested.
type Unit = Result<Vec<Feature>, Untested>;

fn test_units(
    units: &[Unit],
    size_factors: Vec<f64>,
    design: &Design,
    variant: Variant,
    settings: &MethodSettings,
    context: &Context,
) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
    let testable = units.iter().flatten().map(Vec::as_slice).collect_vec();
    let tester = DesignTester::fit(design, &testable, variant, &settings.dispersion, context)?;
    let by_unit = map_items(units, context, |unit| {
        let features = unit.as_ref().map_err(|&reason| reason)?;
        let test_comparison = |comparison| match tester.test_unit(comparison, features) {
            Some(result) => GeneExpression { test: Ok(TestResult::new(result.ln_pvalue)), changes: result.changes },
            None => Untested::TooFewReads.into(),
        };
        Ok((0..design.comparisons().len()).map(test_comparison).collect())
    })?;
    let mut comparisons: Vec<Vec<GeneExpression>> = group_by_comparison(by_unit, design.comparisons().len());

    // The cost of a permutation test is proportional to the number of features of its unit.
    let ln_pvalues = collect_ln_pvalues(comparisons[0].iter().map(|result| result.test));
    let feature_counts = izip!(units, &ln_pvalues)
        .filter_map(|(unit, ln_pvalue)| ln_pvalue.and(unit.as_ref().ok()).map(Vec::len))
        .collect_vec();
    let max_test_count = settings.empire.abundance_permutation_test_count;
    let test_count = max_test_count * feature_counts.len() / feature_counts.iter().sum::<usize>().max(1);
    let plan = CalibrationPlan {
        test_count: test_count.max(max_test_count / settings.empire.max_test_count_divisor),
        min_tail_ratio: 1.0,
        max_inflation: None,
        latent_factor_correction: LatentFactorCorrection::Inflation,
    };
    let calibration = Calibration::fit(design, &ln_pvalues, plan, &settings.calibration, &|unit, permutations| {
        let test_permutation = |permuted: &&Design| {
            tester.build_permuted_test(permuted)(units[unit].as_ref().ok()?).map(PermutationTest::from_ln_pvalue)
        };
        context.check_cancelled().map(|()| permutations.iter().map(test_permutation).collect())
    })?;
    calibrate_expression(&mut comparisons, &calibration);
    let parameters = tester.build_parameters(Some(size_factors), calibration.tail_masses());
    Ok(Fitted { comparisons, parameters: FittedParameters::Empire(parameters) })
}

/// Runs EmpiRe's test on every gene. A zero count is an observation, with a pseudo-count of ½.
pub fn test_genes(
    table: &GeneTable,
    design: &Design,
    settings: &MethodSettings,
    context: &Context,
) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
    let build_unit = |gene: &GeneReads| {
        let LogExpression { values, expected_reads } = gene.compute_log_expression(&table.size_factors);
        let values = izip!(values, &table.size_factors)
            .map(|(value, &size)| if size > MIN_SIZE_FACTOR { value } else { f64::NAN })
            .collect_vec();
        let sampling_variance =
            (expected_reads.len() as f64 / expected_reads.iter().sum::<f64>()).min(MAX_SAMPLING_VARIANCE);
        vec![Feature { intensities: values.clone(), values, sampling_variance }]
    };
    let units = map_items(&table.filter_genes(design), context, |gene| gene.map(build_unit))?;
    test_units(&units, table.size_factors.clone(), design, Variant::Empire, settings, context)
}

/// Proteins, represented by the normalised log intensities of their peptides.
pub struct Proteins {
    units: Vec<Unit>,
    log_offsets: Vec<f64>,
}

impl Proteins {
    /// `intensities` is indexed by protein, peptide and sample. Zero is a missing value.
    pub fn new(intensities: &[Vec<Vec<f64>>], sample_count: usize) -> Self {
        let take_logs = |peptide: &Vec<f64>| {
            peptide.iter().map(|&value| if value > 0.0 { value.ln() } else { f64::NAN }).collect_vec()
        };
        let logs = map_slice(intensities, |peptides| peptides.iter().map(take_logs).collect_vec());
        let log_offsets = compute_log_offsets(&logs.iter().flatten().map(Vec::as_slice).collect_vec(), sample_count);
        let build_feature = |logs: Vec<f64>| {
            let values = izip!(logs, &log_offsets).map(|(value, offset)| value - offset).collect_vec();
            Feature { intensities: values.clone(), values, sampling_variance: 0.0 }
        };
        let units = map_vec(logs, |peptides| Ok(peptides.into_iter().map(build_feature).collect()));
        Self { units, log_offsets }
    }

    /// Tests the abundance of every protein.
    pub fn test_abundance(
        &self,
        design: &Design,
        variant: Variant,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
        let size_factors = self.log_offsets.iter().map(|offset| offset.exp()).collect();
        test_units(&self.units, size_factors, design, variant, settings, context)
    }

    /// Returns each protein's log intensity by sample, for display, with NaN where no peptide was observed. It is
    /// the log sum of the peptides' geometric means plus the sample's median deviation from those.
    pub fn compute_log_intensities(&self) -> Vec<Vec<f64>> {
        map_slice(&self.units, |unit| {
            let Ok(peptides) = unit else { return Vec::new() };
            let compute_mean = |peptide: &Feature| {
                let observed = peptide.values.iter().filter(|value| value.is_finite());
                observed.clone().sum::<f64>() / observed.count() as f64
            };
            let means = peptides.iter().map(compute_mean).collect_vec();
            let ln_total = means.iter().filter(|mean| mean.is_finite()).map(|mean| mean.exp()).sum::<f64>().ln();
            let summarise_sample = |sample: usize| {
                let deviations = izip!(peptides, &means).map(|(peptide, mean)| peptide.values[sample] - mean);
                compute_median(&mut deviations.filter(|value| value.is_finite()).collect_vec())
                    .map_or(f64::NAN, |median| ln_total + median)
            };
            (0..self.log_offsets.len()).map(summarise_sample).collect()
        })
    }
}
