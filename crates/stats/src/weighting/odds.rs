//! The prior odds that a hypothesis is non-null, as a function of its covariates.
//!
//! The odds are o = base weight·exp(β·x), with x the spline basis. With f the density of a non-null p-value, β
//! maximises Σ_groups log[(1 + Σ o·f(p))/(1 + Σ o)] under a normal prior.

use nalgebra::SMatrix;

use super::spline::{BASIS_SIZE, BasisRow, SplineBasis};
use super::{Hypothesis, WeightingSettings};
use crate::optimise::{Objective, Score, maximise_objective};
use crate::parallel::{map_slice, map_vec};
use crate::vector::subsample_evenly;

/// A floor on log p that keeps the non-null density finite.
const MIN_LN_PVALUE: f64 = -600.0;

/// A hypothesis with its covariates expanded.
struct ExpandedHypothesis {
    basis_row: BasisRow,
    base_weight: f64,
    /// f(p).
    non_null_density: f64,
}

impl ExpandedHypothesis {
    fn compute_odds(&self, coefficients: &BasisRow) -> f64 {
        self.base_weight * self.basis_row.dot(coefficients).exp()
    }
}

fn expand_group(group: &[Hypothesis], basis: &SplineBasis, settings: &WeightingSettings) -> Vec<ExpandedHypothesis> {
    let (max_pvalue, exponent) = (settings.non_null_max_pvalue, settings.non_null_exponent);
    let ln_max_pvalue = max_pvalue.ln();
    let expand = |hypothesis: &Hypothesis| {
        let ln_ratio = hypothesis.ln_pvalue.max(MIN_LN_PVALUE) - ln_max_pvalue;
        ExpandedHypothesis {
            basis_row: basis.build_row(hypothesis.covariates),
            base_weight: hypothesis.base_weight,
            non_null_density: if ln_ratio < 0.0 {
                (1.0 + exponent) / max_pvalue * (exponent * ln_ratio).exp()
            } else {
                0.0
            },
        }
    };
    group.iter().map(expand).collect()
}

fn score_group(group: &[ExpandedHypothesis], coefficients: &BasisRow) -> Score<BASIS_SIZE> {
    let (mut prior_total, mut posterior_total) = (1.0, 1.0);
    let (mut prior_sum, mut posterior_sum) = (BasisRow::zeros(), BasisRow::zeros());
    for hypothesis in group {
        let odds = hypothesis.compute_odds(coefficients);
        prior_total += odds;
        prior_sum += hypothesis.basis_row * odds;
        if hypothesis.non_null_density > 0.0 {
            posterior_total += odds * hypothesis.non_null_density;
            posterior_sum += hypothesis.basis_row * (odds * hypothesis.non_null_density);
        }
    }
    Score {
        ln_likelihood: (posterior_total / prior_total).ln(),
        gradient: posterior_sum / posterior_total - prior_sum / prior_total,
    }
}

#[derive(Clone, Debug)]
pub(super) struct OddsModel {
    settings: WeightingSettings,
    basis: SplineBasis,
    coefficients: BasisRow,
    /// A weight is the odds plus this multiple of the base weight.
    base_weight_factor: f64,
}

impl OddsModel {
    /// Returns the model, and the leave-one-out weights of each group's hypotheses.
    pub fn fit(groups: &[&[Hypothesis]], settings: &WeightingSettings) -> (Self, Vec<Vec<f64>>) {
        let knot_sample: Vec<_> = subsample_evenly(groups, settings.knot_group_count).copied().flatten().collect();
        let basis = SplineBasis::new(&knot_sample, settings.knot_quantiles);
        let groups = map_slice(groups, |group| expand_group(group, &basis, settings));
        let (mut prior_mean, mut prior_precision) = (BasisRow::zeros(), BasisRow::repeat(settings.slope_sd.powf(-2.0)));
        (prior_mean[0], prior_precision[0]) = (settings.intercept_mean, settings.intercept_precision);
        let mut coefficients = prior_mean;
        let objective = maximise_objective(&mut coefficients, |candidate| {
            Objective::from_prior(&(candidate - prior_mean), &prior_precision)
                .add_observations(&groups, || |group: &Vec<ExpandedHypothesis>| score_group(group, candidate))
        });
        let covariance = objective.information.try_inverse().unwrap_or_else(SMatrix::zeros);

        let total_odds: f64 = groups.iter().flatten().map(|hypothesis| hypothesis.compute_odds(&coefficients)).sum();
        let total_base_weight: f64 = groups.iter().flatten().map(|hypothesis| hypothesis.base_weight).sum();
        let proportion = settings.base_weight_proportion;
        let base_weight_factor = proportion / (1.0 - proportion) * total_odds / total_base_weight;
        let model = Self { settings: *settings, basis, coefficients, base_weight_factor };
        // One Newton step removes a group from the fit, so that a false positive cannot raise its own weight.
        let weights = map_vec(groups, |group| {
            let gradient = score_group(&group, &coefficients).gradient;
            let step = covariance * gradient;
            model.compute_weights(&group, &(coefficients - step / (1.0 - gradient.dot(&step))))
        });
        (model, weights)
    }

    fn compute_weights(&self, group: &[ExpandedHypothesis], coefficients: &BasisRow) -> Vec<f64> {
        let compute_weight = |hypothesis: &ExpandedHypothesis| {
            hypothesis.compute_odds(coefficients) + self.base_weight_factor * hypothesis.base_weight
        };
        group.iter().map(compute_weight).collect()
    }

    /// Returns the weights of a group that was not in the fit.
    pub fn predict_weights(&self, group: &[Hypothesis]) -> Vec<f64> {
        self.compute_weights(&expand_group(group, &self.basis, &self.settings), &self.coefficients)
    }
}
