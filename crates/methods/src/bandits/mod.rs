//! `bandits`: the hierarchical Dirichlet-multinomial model of Tiberi and Robinson (2020), fitted by MCMC.
//!
//! `docs/bandits.md` has the model and the differences from the published program. `network` selects isoforms and
//! clusters genes, `gene_model` and `precision_prior` build the sampler's input, `wald` and `results` turn posteriors
//! into tests and table rows, and `shard` distributes the sampling over jobs.

mod gene_model;
mod network;
mod precision_prior;
mod results;
mod shard;
mod wald;

use std::ops::ControlFlow;

use isodelta_model::results::{Untested, Usage};
use isodelta_model::{Cancelled, Context, GeneId};
use isodelta_sampler::{GeneSummary, SamplerSettings};
use isodelta_stats::calibration::{Calibration, CalibrationPlan, LatentFactorCorrection, PermutationTest};
use isodelta_stats::design::{Comparison, Design};
use isodelta_stats::parallel::{map_indices, map_slice};
use itertools::{Itertools, izip};

use crate::parameters::{BanditsParameters, FittedParameters};
use crate::tables::{GeneOutcome, build_usage_correction, build_usage_table, collect_ln_pvalues};
use crate::{Fitted, MethodSettings, Prepared, UnsupportedDesign, UsageMethod};
pub use network::IsoformFilter;
use network::Network;
use precision_prior::FittedPrior;
pub use precision_prior::PrecisionPrior;
use results::SampledGene;
use shard::GenePosterior;
pub use shard::{MergedShards, Posteriors};

/// The gene for which [`BanditsParameters`] reports the prior.
const REPORTED_DEPTH: f64 = 1000.0;
const REPORTED_ISOFORM_COUNT: usize = 3;

/// The `bandits` method.
#[derive(Clone, Copy, Debug)]
pub struct Bandits {
    /// The choice of modelled isoforms.
    pub filter: IsoformFilter,
    /// The prior of the precision.
    pub prior: PrecisionPrior,
    /// The seed of the chains.
    pub seed: u64,
}

impl UsageMethod for Bandits {
    fn check_design(&self, design: &Design) -> Result<(), UnsupportedDesign> {
        match design.variables().collect_vec()[..] {
            [variable] if variable.is_factor() => Ok(()),
            _ => Err(UnsupportedDesign { method: "bandits", formula: design.format_formula() }),
        }
    }

    fn test_usage(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Usage>, Cancelled> {
        let run = BanditsRun::new(self, prepared, design, settings, context)?;
        run.test_posteriors(&[run.sample_clusters(&run.network.clusters)?])
    }
}

/// Returns the gene's log p-value over all reported conditions, if there are at least two.
fn compute_gene_ln_pvalue(summary: &GeneSummary) -> Option<f64> {
    (summary.conditions.len() > 1)
        .then(|| wald::test_conditions(&summary.conditions.iter().collect_vec()).ln_gene_pvalue)
}

/// The inputs of one run, with everything that is derived from all genes before sampling.
struct BanditsRun<'a> {
    seed: u64,
    prepared: &'a Prepared<'a>,
    design: &'a Design,
    settings: &'a MethodSettings,
    context: &'a Context<'a>,
    network: Network<'a>,
    prior: FittedPrior<'a>,
}

impl<'a> BanditsRun<'a> {
    fn new(
        bandits: &Bandits,
        prepared: &'a Prepared,
        design: &'a Design,
        settings: &'a MethodSettings,
        context: &'a Context,
    ) -> Result<Self, Cancelled> {
        let prior = FittedPrior::new(bandits.prior, prepared, design, settings, context)?;
        Ok(Self {
            seed: bandits.seed,
            prepared,
            design,
            settings,
            context,
            network: Network::new(prepared, bandits.filter),
            prior,
        })
    }

    /// Samples `genes` jointly, with the groups of `design`. `on_progress` receives the count of newly finished genes.
    fn sample_cluster(
        &self,
        genes: &[GeneId],
        design: &Design,
        max_draws: usize,
        on_progress: &(dyn Fn(usize) -> Result<(), Cancelled> + Sync),
    ) -> Result<Vec<GeneSummary>, Cancelled> {
        self.context.check_cancelled()?;
        let settings = &self.settings.bandits;
        let get_target_ess = |summary: &GeneSummary| {
            let is_candidate =
                compute_gene_ln_pvalue(summary).is_none_or(|ln_pvalue| ln_pvalue < settings.candidate_pvalue.ln());
            if is_candidate { settings.candidate_target_ess } else { settings.target_ess }
        };
        let sampler_settings =
            SamplerSettings { seed: self.seed, max_draws, get_target_ess: &get_target_ess, ..Default::default() };
        gene_model::build_cluster(&self.network, genes, &design.comparisons()[0].groups, &self.prior)
            .sample_posteriors(sampler_settings, &|count| {
                on_progress(count).map_or(ControlFlow::Break(()), ControlFlow::Continue)
            })
            .continue_value()
            .ok_or(Cancelled)
    }

    fn sample_clusters(&self, clusters: &[Vec<GeneId>]) -> Result<Posteriors, Cancelled> {
        self.context.begin_stage("Sampling", clusters.iter().map(Vec::len).sum())?;
        let max_draws = SamplerSettings::default().max_draws;
        let summaries = map_slice(clusters, |genes| {
            self.sample_cluster(genes, self.design, max_draws, &|count| self.context.advance_steps(count))
        });
        let mut posteriors = Vec::new();
        for (genes, summaries) in izip!(clusters, summaries) {
            posteriors
                .extend(izip!(genes, summaries?).map(|(gene, summary)| GenePosterior { gene: gene.index(), summary }));
        }
        Ok(Posteriors { genes: posteriors })
    }

    /// Tests each gene in `comparison`. `summaries` is in catalog order.
    fn test_comparison<'s>(
        &'s self,
        comparison: &Comparison,
        summaries: &[Option<&'s GeneSummary>],
    ) -> Vec<Result<SampledGene<'s>, Untested>> {
        let (catalog, main_groups) = (&self.prepared.experiment.catalog, &self.design.comparisons()[0].groups);
        let groups = comparison
            .groups
            .iter()
            .filter_map(|group| main_groups.iter().position(|main| main.name == group.name))
            .collect_vec();
        map_indices(catalog.gene_count(), |gene| {
            match (catalog.transcripts_of(GeneId::new(gene)).len(), &self.network.isoforms[gene][..], summaries[gene]) {
                (0, ..) => Err(Untested::NotQuantified),
                (1, ..) | (_, [_], _) => Err(Untested::OneIsoform),
                (_, isoforms, Some(summary)) => SampledGene::new(summary, isoforms, &groups),
                _ => Err(Untested::TooFewReads),
            }
        })
    }

    /// Under each permutation, a gene is sampled alone, in a short run, with its neighbours fixed.
    fn fit_calibration(&self, ln_pvalues: &[Option<f64>]) -> Result<Calibration, Cancelled> {
        self.context.begin_stage("Calibrating", 1)?;
        let plan = CalibrationPlan {
            test_count: self.settings.bandits.permutation_test_count,
            min_tail_ratio: 1.0,
            max_inflation: Some(self.settings.bandits.max_inflation),
            latent_factor_correction: LatentFactorCorrection::None,
        };
        let max_draws = 2 * SamplerSettings::default().min_draws;
        Calibration::fit(self.design, ln_pvalues, plan, &self.settings.calibration, &|gene, permutations| {
            let test_permutation = |permuted: &&Design| {
                let summaries = self
                    .sample_cluster(&[GeneId::new(gene)], permuted, max_draws, &|_| self.context.check_cancelled())?;
                Ok(summaries.first().and_then(compute_gene_ln_pvalue).map(PermutationTest::from_ln_pvalue))
            };
            permutations.iter().map(test_permutation).collect()
        })
    }

    /// Tests, calibrates and adjusts. Together, `shards` have the posteriors of all clusters.
    fn test_posteriors(&self, shards: &[Posteriors]) -> Result<Fitted<Usage>, Cancelled> {
        let catalog = &self.prepared.experiment.catalog;
        let mut summaries = vec![None; catalog.gene_count()];
        for GenePosterior { gene, summary } in shards.iter().flat_map(|shard| &shard.genes) {
            if let Some(entry) = summaries.get_mut(*gene) {
                *entry = Some(summary);
            }
        }
        let tested = self
            .design
            .comparisons()
            .iter()
            .map(|comparison| self.test_comparison(comparison, &summaries))
            .collect_vec();
        let main_tests =
            tested[0].iter().map(|gene| gene.as_ref().map_err(|&reason| reason).and_then(SampledGene::get_gene_test));
        let calibration = self.fit_calibration(&collect_ln_pvalues(main_tests))?;

        let build_table = |(genes, comparison): (&Vec<Result<SampledGene, Untested>>, &Comparison)| {
            let outcomes = genes
                .iter()
                .map(|gene| gene.as_ref().map_or_else(|&reason| reason.into(), |gene| gene.build_outcome(comparison)));
            let outcomes: Vec<GeneOutcome> = outcomes.collect();
            let correction = build_usage_correction(&calibration, &outcomes, &[]);
            let mut usage = build_usage_table(catalog, comparison, outcomes, &correction);
            results::add_method_columns(&mut usage, genes, comparison);
            usage
        };
        let prior = self.prior.predict_prior(REPORTED_DEPTH, REPORTED_ISOFORM_COUNT);
        let parameters = BanditsParameters {
            log_precision_mean: prior.mean.into(),
            log_precision_sd: prior.sd.into(),
            tail_masses: calibration.tail_masses(),
        };
        Ok(Fitted {
            comparisons: izip!(&tested, self.design.comparisons()).map(build_table).collect(),
            parameters: FittedParameters::Bandits(parameters),
        })
    }
}
