//! The prior of a condition's log Dirichlet precision.
//!
//! On the linear scale with γ = 1, the score model has the covariance of a Dirichlet distribution, with
//! 1/(precision + 1) = φ·reference proportion. Its empirical Bayes prior for φ therefore gives one for the precision,
//! estimated within conditions and free of read ambiguity.

use isodelta_model::{Cancelled, Context};
use isodelta_sampler::NormalPrior;
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::{DispersionPrior, LogMoments};

use crate::cancellable::filter_map_items;
use crate::score_model::{
    Coordinates, build_gene_covariates, build_gene_observation, build_gene_regression, pool_training_genes,
};
use crate::{MethodSettings, Prepared};

/// The choice of the normal prior of a condition's log precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PrecisionPrior {
    /// Estimated from all genes, with a trend in depth and isoform count.
    Empirical,
    /// The same for all genes.
    Fixed {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        sd: f64,
    },
}

impl PrecisionPrior {
    /// The vague prior of the published method.
    pub const VAGUE: Self = Self::Fixed { mean: std::f64::consts::LN_10, sd: 10.0 };
}

pub(super) enum FittedPrior<'a> {
    Fixed(NormalPrior),
    Trend { dispersion_prior: Box<DispersionPrior>, settings: &'a MethodSettings },
}

impl<'a> FittedPrior<'a> {
    pub fn new(
        prior: PrecisionPrior,
        prepared: &Prepared,
        design: &Design,
        settings: &'a MethodSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        if let PrecisionPrior::Fixed { mean, sd } = prior {
            return Ok(Self::Fixed(NormalPrior { mean: mean as f32, sd: sd as f32 }));
        }
        let genes = pool_training_genes(prepared, settings.bandits.training_gene_count, settings, context)?;
        let (variance_factors, model_settings) = (vec![1.0; design.sample_count()], &settings.score_model);
        let observations = filter_map_items(&genes, context, |gene| {
            let coordinates =
                Some(Coordinates::new(gene, 1.0, model_settings)).filter(|coordinates| !coordinates.is_empty())?;
            let regression =
                build_gene_regression(design, gene, &coordinates, &variance_factors, model_settings.initial_dispersion);
            (regression.residual_df() > 0)
                .then(|| build_gene_observation(gene, &gene.scores, &coordinates, &regression, model_settings))
        })?;
        let dispersion_prior =
            Box::new(DispersionPrior::fit(&observations, design.residual_df(), &settings.dispersion));
        Ok(Self::Trend { dispersion_prior, settings })
    }

    /// Returns the prior of a gene with `depth` reads per sample.
    pub fn predict_prior(&self, depth: f64, isoform_count: usize) -> NormalPrior {
        match self {
            Self::Fixed(prior) => *prior,
            Self::Trend { dispersion_prior, settings } => {
                let covariates = build_gene_covariates(depth, isoform_count, &settings.score_model);
                let LogMoments { mean, sd } =
                    dispersion_prior.compute_posterior(&covariates, &[]).compute_log_moments();
                let precision = ((-mean).exp() / settings.score_model.reference_proportion - 1.0).max(1.0);
                NormalPrior { mean: precision.ln() as f32, sd: sd.max(settings.bandits.min_prior_sd) as f32 }
            }
        }
    }
}
