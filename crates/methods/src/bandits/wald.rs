//! Wald tests for the equality of the conditions' mean proportions, from their posteriors.
//!
//! The vectors √θ lie on a sphere, on which Dirichlet variation is isotropic. The conditions are compared in the
//! tangent plane at their mean, which treats all isoforms symmetrically. The posterior is a normal mixed over the
//! precision, so the Wald statistic is referred to an F distribution.

use isodelta_sampler::ConditionPosterior;
use isodelta_stats::distributions::compute_ln_f_tail;
use isodelta_stats::multiple_testing::{WeightedTest, combine_cauchy};
use itertools::{Itertools, izip};
use nalgebra::{DMatrix, DVector};

const MIN_DF: f64 = 8.0;
const MAX_DF: f64 = 1e4;
/// The weight of the joint test, relative to that of all transcript tests together.
const JOINT_TEST_WEIGHT: f64 = 0.5;
/// These ridge terms keep the covariances positive definite despite rounding.
const JOINT_RIDGE: f64 = 1e-10;
const MARGINAL_RIDGE: f64 = 1e-14;

pub(super) struct WaldTests {
    pub ln_gene_pvalue: f64,
    pub ln_transcript_pvalues: Vec<f64>,
    /// The denominator degrees of freedom.
    pub df: f64,
}

struct NormalApproximation {
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
}

/// Returns Cochran's Q for the equality of the means, or `None` if a covariance is not positive definite.
fn compute_heterogeneity(conditions: Vec<NormalApproximation>) -> Option<f64> {
    let (mut means, mut precisions) = (Vec::new(), Vec::new());
    for NormalApproximation { mean, covariance } in conditions {
        means.push(mean);
        precisions.push(covariance.cholesky()?.inverse());
    }
    let total_precision = precisions.iter().cloned().reduce(|sum, term| sum + term)?;
    let weighted_sum =
        izip!(&means, &precisions).map(|(mean, precision)| precision * mean).reduce(|sum, term| sum + term)?;
    let common_mean = total_precision.cholesky()?.solve(&weighted_sum);
    let terms = izip!(&means, &precisions).map(|(mean, precision)| {
        let deviation = mean - &common_mean;
        deviation.dot(&(precision * &deviation))
    });
    Some(terms.sum())
}

/// Compares two or more `conditions`.
pub(super) fn test_conditions(conditions: &[&ConditionPosterior]) -> WaldTests {
    let isoform_count = conditions[0].sqrt_means.len();
    let sum_means = |isoform: usize, _| conditions.iter().map(|condition| condition.sqrt_means[isoform]).sum::<f64>();
    let centre = DVector::from_fn(isoform_count, sum_means).normalize();
    let radial_projection = &centre * centre.transpose();
    let tangent_projection = DMatrix::identity(isoform_count, isoform_count) - &radial_projection;
    let project_condition = |condition: &&ConditionPosterior| NormalApproximation {
        mean: &tangent_projection * DVector::from_column_slice(&condition.sqrt_means),
        covariance: &tangent_projection * &condition.sqrt_covariance * &tangent_projection,
    };
    let projected = conditions.iter().map(project_condition).collect_vec();

    // The log of a gamma precision has variance about 2/df. The 3 allows for the conditions' separate precisions.
    let variance =
        conditions.iter().map(|condition| condition.log_precision.sd.powi(2)).sum::<f64>() / conditions.len() as f64;
    let df = (3.0 / variance).clamp(MIN_DF, MAX_DF);
    let compute_ln_pvalue = |approximations: Vec<NormalApproximation>, dimension: usize| {
        let numerator_df = (dimension * (conditions.len() - 1)) as f64;
        let statistic = compute_heterogeneity(approximations).unwrap_or(0.0);
        compute_ln_f_tail(statistic / numerator_df * df / (df - 2.0), numerator_df, df)
    };
    // The projected means have no radial component, so any variance in that direction gives the same statistic.
    let regulariser = radial_projection + DMatrix::identity(isoform_count, isoform_count) * JOINT_RIDGE;
    let regularised = projected.iter().map(|condition| NormalApproximation {
        mean: condition.mean.clone(),
        covariance: &condition.covariance + &regulariser,
    });
    let ln_joint_pvalue = compute_ln_pvalue(regularised.collect(), isoform_count - 1);
    let test_isoform = |isoform: usize| {
        let marginals = projected.iter().map(|condition| NormalApproximation {
            mean: DVector::repeat(1, condition.mean[isoform]),
            covariance: DMatrix::repeat(1, 1, condition.covariance[(isoform, isoform)] + MARGINAL_RIDGE),
        });
        if isoform_count == 2 { ln_joint_pvalue } else { compute_ln_pvalue(marginals.collect(), 1) }
    };
    let ln_transcript_pvalues = (0..isoform_count).map(test_isoform).collect_vec();
    // Each minor isoform costs the joint test a degree of freedom, so it is combined with the marginal tests.
    let mut tests = izip!(&ln_transcript_pvalues, &centre)
        .map(|(&ln_pvalue, sqrt_proportion)| WeightedTest { ln_pvalue, weight: sqrt_proportion.powi(4) })
        .collect_vec();
    let weight = JOINT_TEST_WEIGHT * tests.iter().map(|test| test.weight).sum::<f64>();
    tests.push(WeightedTest { ln_pvalue: ln_joint_pvalue, weight });
    WaldTests { ln_gene_pvalue: combine_cauchy(&tests), ln_transcript_pvalues, df }
}
