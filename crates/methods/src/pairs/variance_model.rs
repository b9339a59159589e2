//! The variance parameters that are estimated across genes before any gene is tested.
//!
//! In sample i, the relative change of isoform k has biological variance φ·s_i·b_k², with b_k ∝ π_k^(−γ/2). This
//! module estimates the sample factors s, the exponent γ by marginal likelihood, and a gene-level prior for φ.

use isodelta_model::{Cancelled, Context};
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::DispersionPrior;
use isodelta_stats::sample_weights::{Response, fit_variance_factors};
use itertools::Itertools;

use super::box_cox::transform_scores;
use crate::cancellable::{filter_map_items, map_items};
use crate::score_model::{
    Coordinates, PooledGene, build_gene_covariates, build_gene_observation, build_gene_regression,
};
use crate::settings::MethodSettings;

/// A gene transformed with the initial γ and dispersion.
struct InitialFit<'a> {
    gene: &'a PooledGene,
    coordinates: Coordinates,
    scores: Vec<f64>,
    /// The best-determined coordinate, from which the sample factors are estimated.
    first_coordinate: Response,
}

impl<'a> InitialFit<'a> {
    fn new(gene: &'a PooledGene, settings: &MethodSettings) -> Option<Self> {
        let dispersion = settings.score_model.initial_dispersion;
        let coordinates = Coordinates::new(gene, settings.pairs.initial_gamma, &settings.score_model);
        if coordinates.is_empty() {
            return None;
        }
        let scores =
            transform_scores(gene, &coordinates, &coordinates.project_scores(&gene.scores), dispersion, settings);
        let first_coordinate = Response {
            values: coordinates.project_scores(&scores)[..gene.totals.len()].to_vec(),
            sampling_variances: gene.compute_sampling_variances(),
            dispersion: dispersion * coordinates.compute_weighted_eigenvalue(),
        };
        Some(Self { gene, coordinates, scores, first_coordinate })
    }
}

pub(super) struct VarianceModel {
    pub gamma: f64,
    pub variance_factors: Vec<f64>,
    gene_prior: DispersionPrior,
}

impl VarianceModel {
    pub fn fit(
        genes: &[PooledGene],
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        let fits = filter_map_items(genes, context, |gene| InitialFit::new(gene, settings))?;
        let responses = fits.iter().map(|fit| &fit.first_coordinate).collect_vec();
        let variance_factors = fit_variance_factors(&responses, design, &settings.sample_weights);
        let regressions = filter_map_items(&fits, context, |fit| {
            let dispersion = settings.score_model.initial_dispersion;
            let regression = build_gene_regression(design, fit.gene, &fit.coordinates, &variance_factors, dispersion);
            (regression.residual_df() > 0).then_some((fit, regression))
        })?;

        let fit_prior = |gamma: f64| {
            let observations = map_items(&regressions, context, |(fit, regression)| {
                let coordinates = Coordinates::new(fit.gene, gamma, &settings.score_model);
                build_gene_observation(fit.gene, &fit.scores, &coordinates, regression, &settings.score_model)
            })?;
            Ok(DispersionPrior::fit(&observations, design.residual_df(), &settings.dispersion))
        };
        // γ is the vertex of the parabola through three log likelihoods, penalised towards ½.
        let compute_ln_likelihood = |gamma: f64| fit_prior(gamma).map(|prior| prior.ln_marginal_likelihood());
        let (low, middle, high) =
            (compute_ln_likelihood(0.0)?, compute_ln_likelihood(0.5)?, compute_ln_likelihood(1.0)?);
        let curvature = (2.0 * middle - low - high).max(0.0) + settings.pairs.gamma_penalty;
        let gamma = (0.5 + 0.25 * (high - low) / curvature).clamp(0.0, 1.0);
        Ok(Self { gamma, gene_prior: fit_prior(gamma)?, variance_factors })
    }

    /// Returns the prior mode of the dispersion of `gene`.
    pub fn predict_dispersion(&self, gene: &PooledGene, settings: &MethodSettings) -> f64 {
        self.gene_prior.compute_mode(&build_gene_covariates(gene.depth, gene.isoforms.len(), &settings.score_model))
    }
}
