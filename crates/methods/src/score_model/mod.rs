//! A linear model of each sample's deviation from a gene's pooled isoform usage.
//!
//! `pooled` computes each sample's score vector under the class likelihood, and `coordinates` decorrelates it.
//! `pairs` tests on this model, and `bandits` derives its precision prior from it. `docs/pairs.md` has the equations.

mod coordinates;
mod filter;
mod pooled;

use isodelta_model::{Cancelled, Context, GeneId};
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::{Covariates, MeanSquare, Observation};
use isodelta_stats::regression::{Regression, Variance};
use isodelta_stats::sample_weights::build_weighted_regression;
use isodelta_stats::vector::{dot, subsample_evenly};
use itertools::{Itertools, izip};

use crate::cancellable::filter_map_items;
use crate::prepared::Prepared;
use crate::settings::{MethodSettings, ScoreModelSettings};
pub(crate) use coordinates::Coordinates;
pub(crate) use pooled::PooledGene;

/// Pools at most `max_count` genes, evenly spaced among those that pass the prefilter.
pub(crate) fn pool_training_genes(
    prepared: &Prepared,
    max_count: usize,
    settings: &MethodSettings,
    context: &Context,
) -> Result<Vec<PooledGene>, Cancelled> {
    let genes = (0..prepared.experiment.catalog.gene_count()).map(GeneId::new);
    let candidates =
        genes.filter(|&gene| filter::select_candidates(prepared, gene, &settings.isoform_filter).is_ok()).collect_vec();
    let selected = subsample_evenly(&candidates, max_count).copied().collect_vec();
    filter_map_items(&selected, context, |&gene| PooledGene::new(prepared, gene, settings).ok())
}

/// Returns the log of `depth`, scaled to about [−1, 1].
pub(crate) fn compute_depth_covariate(depth: f64, settings: &ScoreModelSettings) -> f64 {
    (depth.max(1.0).ln().min(settings.max_ln_depth) - settings.ln_depth_centre) / settings.ln_depth_scale
}

/// Returns the covariates of the dispersion that all coordinates of a gene share.
pub(crate) fn build_gene_covariates(depth: f64, isoform_count: usize, settings: &ScoreModelSettings) -> Covariates {
    let depth = compute_depth_covariate(depth, settings);
    Covariates::new(settings.initial_dispersion.ln(), &[depth, depth * depth, (isoform_count as f64).ln()], &[depth])
}

/// Decomposes `design` with one set of sample weights for all `coordinates` of `gene`.
pub(crate) fn build_gene_regression<'a>(
    design: &'a Design,
    gene: &PooledGene,
    coordinates: &Coordinates,
    variance_factors: &[f64],
    dispersion: f64,
) -> Regression<'a> {
    let working_dispersion = dispersion * coordinates.compute_weighted_eigenvalue();
    build_weighted_regression(design, &gene.compute_sampling_variances(), variance_factors, working_dispersion)
}

/// Returns the residual mean square of each coordinate of `scores`, times its eigenvalue. On that scale, the
/// coordinates for different γ are rotations of each other, so their likelihoods are comparable.
pub(crate) fn build_gene_observation(
    gene: &PooledGene,
    scores: &[f64],
    coordinates: &Coordinates,
    regression: &Regression,
    settings: &ScoreModelSettings,
) -> Observation {
    let (residuals, df) =
        (regression.compute_residuals(&coordinates.project_scores(scores)), regression.residual_df() as f64);
    let mean_squares =
        izip!(residuals.chunks_exact(gene.totals.len()), &coordinates.eigenvalues).map(|(row, &eigenvalue)| {
            let expected =
                regression.residual_variance().scale_components(Variance { sampling: 1.0, biological: eigenvalue });
            MeanSquare { value: eigenvalue * dot(row, row) / df, expected, df }
        });
    Observation {
        covariates: build_gene_covariates(gene.depth, gene.isoforms.len(), settings),
        mean_squares: mean_squares.collect(),
    }
}
