//! `pairs`, the default method, which tests each pair of isoforms for a shift of abundance from one to the other.
//!
//! Read ambiguity enters through the equivalence-class likelihood, without bootstraps or MCMC, and the dispersions
//! have empirical Bayes priors. `docs/pairs.md` has the equations.
//!
//! | Module | Step |
//! |---|---|
//! | `variance_model` | Estimates γ, the gene-level prior and the sample factors from a subsample of genes |
//! | `fit`, `box_cox` | Transforms a gene's scores and regresses them on the design |
//! | `contrasts`, `proportions` | Derives the tested features: isoform-pair contrasts and transcript proportions |
//! | `feature_tests` | Fits the features' priors and tests them |
//! | `gene_test` | Combines a gene's pairs with hypothesis weights |

mod box_cox;
mod contrasts;
mod feature_tests;
mod fit;
mod gene_test;
mod proportions;
#[cfg(test)]
mod tests;
mod variance_model;

use isodelta_model::results::Usage;
use isodelta_model::{Cancelled, Context, GeneId};
use isodelta_stats::calibration::{Calibration, CalibrationPlan, LatentFactorCorrection, PermutationTest};
use isodelta_stats::design::Design;
use isodelta_stats::parallel::map_vec;
use isodelta_stats::vector::subsample_evenly;
use itertools::{Itertools, izip};

use crate::cancellable::map_genes;
use crate::parameters::{FittedParameters, PairsParameters};
use crate::score_model::{PooledGene, pool_training_genes};
use crate::tables::{collect_ln_pvalues, group_by_comparison};
use crate::{Fitted, MethodSettings, Prepared, UsageMethod};
use feature_tests::{FeaturePriors, GeneFeatures};
use fit::{GeneFit, ProjectedGene};
use gene_test::WeightedComparison;
use variance_model::VarianceModel;

/// The `pairs` method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pairs;

impl UsageMethod for Pairs {
    fn test_usage(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Usage>, Cancelled> {
        let catalog = &prepared.experiment.catalog;
        context.begin_stage("Testing transcript usage", catalog.gene_count())?;
        let pilot_genes = pool_training_genes(prepared, settings.pairs.pilot_gene_count, settings, context)?;
        let model = VarianceModel::fit(&pilot_genes, design, settings, context)?;
        drop(pilot_genes);

        let project_gene = |gene: GeneId| {
            let pooled = PooledGene::new(prepared, gene, settings)?;
            let prior_dispersion = model.predict_dispersion(&pooled, settings);
            ProjectedGene::new(pooled, model.gamma, prior_dispersion, settings)
        };
        let genes = map_genes(catalog, context, |gene| {
            GeneFeatures::new(&GeneFit::new(&project_gene(gene)?, design, &model.variance_factors, settings)?, design)
        })?;
        let testable = genes.iter().flatten().collect_vec();
        let training = subsample_evenly(&testable, settings.pairs.training_gene_count).copied().collect_vec();
        let priors = FeaturePriors::fit(&training, design.residual_df(), settings);
        let by_gene =
            map_vec(genes, |gene| context.check_cancelled().map(|()| gene.map(|gene| priors.test_gene(&gene, design))));
        let by_comparison = group_by_comparison(by_gene.into_iter().try_collect()?, design.comparisons().len());
        let comparisons = map_vec(by_comparison, |genes| WeightedComparison::new(genes, &settings.weighting));

        let main = &comparisons[0];
        let plan = CalibrationPlan {
            test_count: settings.pairs.permutation_test_count,
            min_tail_ratio: settings.pairs.min_tail_ratio,
            max_inflation: Some(settings.pairs.max_inflation),
            latent_factor_correction: LatentFactorCorrection::Exponent,
        };
        let ln_pvalues = collect_ln_pvalues(main.outcomes.iter().map(|outcome| outcome.test));
        let calibration = Calibration::fit(design, &ln_pvalues, plan, &settings.calibration, &|gene, permutations| {
            context.check_cancelled()?;
            let Ok(gene) = project_gene(GeneId::new(gene)) else { return Ok(Vec::new()) };
            let test_permutation = |permuted: &&Design| {
                let pairs =
                    priors.screen_pairs(&GeneFit::new(&gene, permuted, &model.variance_factors, settings).ok()?)?;
                Some(PermutationTest { ln_pvalue: main.weights.test_group(&pairs), ln_bulk_pvalue: pairs[0].ln_pvalue })
            };
            Ok(permutations.iter().map(test_permutation).collect())
        })?;

        let parameters = PairsParameters {
            gamma: model.gamma,
            variance_factors: model.variance_factors,
            null_proportion: main.weights.null_proportion(),
            latent_factor_sd: calibration.latent_factor_sd(),
            latent_factor_exponent: calibration.compute_exponent(&main.ln_major_pair_pvalues),
            tail_masses: calibration.tail_masses(),
        };
        let comparisons = map_vec(izip!(comparisons, design.comparisons()).collect(), |(weighted, comparison)| {
            weighted.into_usage(catalog, comparison, &calibration, &settings.pairs)
        });
        Ok(Fitted { comparisons, parameters: FittedParameters::Pairs(parameters) })
    }
}
