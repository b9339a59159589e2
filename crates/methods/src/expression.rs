//! The linear test of differential gene expression, for any design.
//!
//! A gene's log expression in sample i is y_i = log((reads + ½)/(size factor·length)). The length is that of the
//! sample's own isoform usage, so a switch to a longer isoform is not a change. y_i has variance 1/μ_i + φ·s_i, with
//! μ_i the fitted reads, s_i the sample's variance factor, and an empirical Bayes prior on the dispersion φ.

use std::f64::consts::LN_2;

use isodelta_model::results::{Estimate, GeneExpression, TestResult, Untested};
use isodelta_model::{Cancelled, Context};
use isodelta_stats::calibration::{Calibration, CalibrationPlan, LatentFactorCorrection, PermutationTest};
use isodelta_stats::design::{Comparison, Design};
use isodelta_stats::dispersion::{Covariates, DispersionPosterior, DispersionPrior, MeanSquare, Observation};
use isodelta_stats::regression::Regression;
use isodelta_stats::sample_weights::{Response, build_weighted_regression, fit_variance_factors};
use isodelta_stats::vector::{dot, subsample_evenly};
use itertools::{Itertools, izip};

use crate::Fitted;
use crate::cancellable::{filter_map_items, map_items};
use crate::gene_table::{GeneReads, GeneTable, LogExpression};
use crate::parameters::{FittedParameters, LinearParameters};
use crate::settings::MethodSettings;
use crate::tables::{calibrate_expression, collect_ln_pvalues, group_by_comparison};

/// The sampling variance of a sample is capped at this, or at its value under equal expression if that is larger.
const MAX_SAMPLING_VARIANCE: f64 = 0.5;

/// A gene's log expression with its sampling variances, and the covariates of its dispersion.
struct GeneResponse {
    response: Response,
    covariates: Covariates,
}

impl GeneResponse {
    fn new(gene: &GeneReads, size_factors: &[f64], design: &Design, dispersion: f64) -> Self {
        let LogExpression { values, expected_reads } = gene.compute_log_expression(size_factors);
        // The log of the mean normalised reads, scaled to about [−1, 1].
        let level =
            ((expected_reads.iter().sum::<f64>() / size_factors.iter().sum::<f64>()).ln().min(10.0) - 5.5) / 2.5;
        let covariates = Covariates::new(dispersion.ln(), &[level, level * level, level * level * level], &[level]);
        let mut sampling_variances =
            expected_reads.iter().map(|&reads| (reads > 0.0).then(|| reads.recip())).collect_vec();

        // An initial fit gives each sample's own mean, on which its sampling variance depends.
        let regression = build_weighted_regression(design, &sampling_variances, &vec![1.0; values.len()], dispersion);
        let residuals = regression.compute_residuals(&values);
        for (variance, value, residual, sqrt_weight, length, size) in
            izip!(&mut sampling_variances, &values, residuals, regression.sqrt_weights(), &gene.lengths, size_factors)
        {
            if let Some(variance) = variance {
                let fitted_reads = (value - residual / sqrt_weight).exp() * length * size;
                *variance = fitted_reads.recip().min(variance.max(MAX_SAMPLING_VARIANCE));
            }
        }
        Self { response: Response { values, sampling_variances, dispersion }, covariates }
    }

    /// Returns `None` if there are no residual degrees of freedom.
    fn compute_mean_square(&self, regression: &Regression) -> Option<MeanSquare> {
        let (residuals, df) = (regression.compute_residuals(&self.response.values), regression.residual_df() as f64);
        (df > 0.0).then(|| MeanSquare {
            value: dot(&residuals, &residuals) / df,
            expected: regression.residual_variance(),
            df,
        })
    }

    fn test_comparison(
        &self,
        regression: &Regression,
        posterior: &DispersionPosterior,
        comparison: &Comparison,
    ) -> GeneExpression {
        let Some(joint) = regression.build_joint_estimator(comparison) else { return Untested::TooFewReads.into() };
        let values = &self.response.values;
        let ln_pvalue =
            posterior.compute_ln_pvalue(joint.compute_sum_of_squares(values), joint.weights.len(), joint.variance);
        let estimate_effect = |effect: usize| {
            let estimator = regression.build_effect_estimator(&comparison.effects[effect])?;
            let value = dot(&estimator.weights, values) / LN_2;
            let half_width = posterior.compute_half_width(estimator.variance) / LN_2;
            Some(Estimate { value, low: value - half_width, high: value + half_width, effect })
        };
        let changes = (0..comparison.effects.len()).filter_map(estimate_effect).collect();
        GeneExpression { test: Ok(TestResult::new(ln_pvalue)), changes }
    }
}

/// The parameters that are estimated across genes.
struct ExpressionModel<'a> {
    size_factors: &'a [f64],
    initial_dispersion: f64,
    variance_factors: Vec<f64>,
    prior: DispersionPrior,
}

impl<'a> ExpressionModel<'a> {
    fn fit(
        genes: &[&GeneReads],
        size_factors: &'a [f64],
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        let initial_dispersion = settings.expression.initial_dispersion;
        let genes =
            map_items(genes, context, |gene| GeneResponse::new(gene, size_factors, design, initial_dispersion))?;
        let pilot =
            subsample_evenly(&genes, settings.expression.pilot_gene_count).map(|gene| &gene.response).collect_vec();
        let variance_factors = fit_variance_factors(&pilot, design, &settings.sample_weights);
        let observations = filter_map_items(&genes, context, |gene| {
            let regression = build_weighted_regression(
                design,
                &gene.response.sampling_variances,
                &variance_factors,
                initial_dispersion,
            );
            Some(Observation {
                covariates: gene.covariates,
                mean_squares: vec![gene.compute_mean_square(&regression)?],
            })
        })?;
        let prior = DispersionPrior::fit(&observations, design.residual_df(), &settings.dispersion);
        Ok(Self { size_factors, initial_dispersion, variance_factors, prior })
    }

    /// Returns the gene's result in each comparison of `design`.
    fn test_gene(&self, reads: &GeneReads, design: &Design) -> Result<Vec<GeneExpression>, Untested> {
        let gene = GeneResponse::new(reads, self.size_factors, design, self.initial_dispersion);
        let dispersion = self.prior.compute_mode(&gene.covariates);
        let regression =
            build_weighted_regression(design, &gene.response.sampling_variances, &self.variance_factors, dispersion);
        let mean_square = gene.compute_mean_square(&regression).ok_or(Untested::TooFewReads)?;
        let posterior = self.prior.compute_posterior(&gene.covariates, &[mean_square]);
        Ok(design
            .comparisons()
            .iter()
            .map(|comparison| gene.test_comparison(&regression, &posterior, comparison))
            .collect())
    }
}

/// Tests the expression of every gene in every comparison of `design`.
pub fn test_genes(
    table: &GeneTable,
    design: &Design,
    settings: &MethodSettings,
    context: &Context,
) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
    if design.comparisons()[0].effects.is_empty() {
        let untested = vec![Untested::OneGroup.into(); table.genes.len()];
        return Ok(Fitted { comparisons: vec![untested], parameters: FittedParameters::None });
    }
    let genes = table.filter_genes(design);
    let testable = genes.iter().flatten().copied().collect_vec();
    let training = subsample_evenly(&testable, settings.expression.training_gene_count).copied().collect_vec();
    let model = ExpressionModel::fit(&training, &table.size_factors, design, settings, context)?;
    let by_gene = map_items(&genes, context, |&gene| model.test_gene(gene?, design))?;
    let mut comparisons = group_by_comparison(by_gene, design.comparisons().len());

    let plan = CalibrationPlan {
        test_count: settings.expression.permutation_test_count,
        min_tail_ratio: 1.0,
        max_inflation: None,
        latent_factor_correction: LatentFactorCorrection::Inflation,
    };
    let ln_pvalues = collect_ln_pvalues(comparisons[0].iter().map(|gene| gene.test));
    let calibration = Calibration::fit(design, &ln_pvalues, plan, &settings.calibration, &|gene, permutations| {
        let test_permutation = |permuted: &&Design| {
            let results = model.test_gene(genes[gene].ok()?, permuted).ok()?;
            Some(PermutationTest::from_ln_pvalue(results[0].test.ok()?.ln_pvalue))
        };
        context.check_cancelled().map(|()| permutations.iter().map(test_permutation).collect())
    })?;
    calibrate_expression(&mut comparisons, &calibration);
    let parameters = LinearParameters {
        size_factors: table.size_factors.clone(),
        variance_factors: model.variance_factors,
        tail_masses: calibration.tail_masses(),
    };
    Ok(Fitted { comparisons, parameters: FittedParameters::Linear(parameters) })
}

#[cfg(test)]
mod tests {
    use isodelta_model::results::is_called;

    use super::*;
    use crate::Prepared;
    use crate::fixtures::{assert_close, build_two_group_design, simulate_count_table};

    /// Genes 0..30 double in the treatment, 30..60 switch isoforms at constant abundance, and 60 is nearly silent.
    fn simulate_table() -> GeneTable {
        let experiment = simulate_count_table(600, 8, |gene, sample| {
            let means = match (gene, sample >= 4) {
                (0..30, true) => [800.0, 800.0],
                (30..60, true) => [100.0, 1600.0],
                (60, _) => [0.5, 0.5],
                _ => [400.0, 400.0],
            };
            means.map(|mean| mean * if sample % 2 == 0 { 0.5 } else { 2.0 })
        });
        Prepared::new(&experiment).gene_table
    }

    fn run_test(table: &GeneTable, context: &Context) -> Result<Vec<GeneExpression>, Cancelled> {
        Ok(test_genes(table, &build_two_group_design(4), &MethodSettings::default(), context)?.comparisons.remove(0))
    }

    #[test]
    fn test_finds_fold_changes_and_ignores_isoform_switches() {
        let genes = run_test(&simulate_table(), &Context::default()).unwrap();
        assert!(genes[..30].iter().all(|gene| is_called(&gene.test)));
        assert_close(genes[..30].iter().map(|gene| gene.changes[0].value).sum::<f64>() / 30.0, 1.0, 0.05);
        assert!(genes[30..].iter().filter(|gene| is_called(&gene.test)).count() <= 4);
        assert_eq!(genes[60].test.unwrap_err(), Untested::TooFewReads);

        let null_genes = &genes[61..];
        let covered_count =
            null_genes.iter().filter(|gene| (gene.changes[0].low..gene.changes[0].high).contains(&0.0)).count();
        assert_close(covered_count as f64 / null_genes.len() as f64, 0.95, 0.03);
    }

    #[test]
    fn fold_change_matches_closed_form_for_equal_replicates() {
        let gene = GeneReads { reads: [[100.0; 4], [400.0; 4]].concat(), lengths: vec![1.0; 8] };
        let table = GeneTable { genes: vec![Ok(gene)], size_factors: vec![1.0; 8] };
        let genes = run_test(&table, &Context::default()).unwrap();
        assert_close(genes[0].changes[0].value, (400.5_f64 / 100.5).log2(), 1e-12);
    }

    #[test]
    fn cancelled_context_stops_test() {
        let context = Context::default();
        context.cancellation.cancel();
        assert_eq!(run_test(&simulate_table(), &context).unwrap_err(), Cancelled);
    }
}
