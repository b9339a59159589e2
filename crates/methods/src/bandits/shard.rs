//! Sampling in shards.
//!
//! Only the sampling is divided. Each shard fits the prior to all genes, and the merge calibrates and adjusts over
//! all genes, so the results equal those of a single run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use isodelta_model::results::Usage;
use isodelta_model::{Cancelled, Context};
use isodelta_sampler::{ConditionPosterior, GeneSummary, Marginal};
use isodelta_stats::design::Design;
use isodelta_stats::vector::argsort;
use itertools::{Itertools, izip};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{Bandits, BanditsRun, IsoformFilter, PrecisionPrior};
use crate::{Fitted, MethodSettings, Prepared, UsageMethod};

/// The posteriors of the genes of one shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Posteriors {
    pub(super) genes: Vec<GenePosterior>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredGene", into = "StoredGene")]
pub(super) struct GenePosterior {
    /// The index in the catalog.
    pub gene: usize,
    pub summary: GeneSummary,
}

/// Shard files store fields by position, so any change here or in [`StoredCondition`] is a new format version.
#[derive(Serialize, Deserialize)]
struct StoredGene {
    gene: usize,
    conditions: Vec<StoredCondition>,
    rhat: f64,
    ess: f64,
    draw_count: usize,
    restart_count: usize,
}

/// Each [`Marginal`] is stored as its mean and standard deviation.
#[derive(Serialize, Deserialize)]
struct StoredCondition {
    group: usize,
    proportions: Vec<[f64; 2]>,
    sqrt_means: Vec<f64>,
    sqrt_covariance: Vec<f64>,
    log_precision: [f64; 2],
    rhat: f64,
    ess: f64,
}

impl From<GenePosterior> for StoredGene {
    fn from(GenePosterior { gene, summary }: GenePosterior) -> Self {
        let encode_marginal = |Marginal { mean, sd }| [mean, sd];
        let encode_condition = |condition: ConditionPosterior| StoredCondition {
            group: condition.group,
            proportions: condition.proportions.into_iter().map(encode_marginal).collect(),
            sqrt_means: condition.sqrt_means,
            sqrt_covariance: condition.sqrt_covariance.as_slice().to_vec(),
            log_precision: encode_marginal(condition.log_precision),
            rhat: condition.rhat,
            ess: condition.ess,
        };
        let GeneSummary { conditions, rhat, ess, draw_count, restart_count } = summary;
        Self {
            gene,
            conditions: conditions.into_iter().map(encode_condition).collect(),
            rhat,
            ess,
            draw_count,
            restart_count,
        }
    }
}

impl From<StoredGene> for GenePosterior {
    fn from(StoredGene { gene, conditions, rhat, ess, draw_count, restart_count }: StoredGene) -> Self {
        let decode_marginal = |[mean, sd]: [f64; 2]| Marginal { mean, sd };
        let decode_condition = |stored: StoredCondition| ConditionPosterior {
            group: stored.group,
            proportions: stored.proportions.into_iter().map(decode_marginal).collect(),
            sqrt_covariance: DMatrix::from_vec(
                stored.sqrt_means.len(),
                stored.sqrt_means.len(),
                stored.sqrt_covariance,
            ),
            sqrt_means: stored.sqrt_means,
            log_precision: decode_marginal(stored.log_precision),
            rhat: stored.rhat,
            ess: stored.ess,
        };
        let conditions = conditions.into_iter().map(decode_condition).collect();
        Self { gene, summary: GeneSummary { conditions, rhat, ess, draw_count, restart_count } }
    }
}

/// Ordered by load, then by index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ShardLoad {
    load: usize,
    index: usize,
}

/// Returns the shard of each job, by assigning jobs in descending order of cost to the least loaded shard.
fn assign_shards(costs: &[usize], shard_count: usize) -> Vec<usize> {
    let mut loads: BinaryHeap<_> =
        (0..shard_count.min(costs.len())).map(|index| Reverse(ShardLoad { load: 0, index })).collect();
    let mut assignments = vec![0; costs.len()];
    for job in argsort(costs.iter().map(|&cost| -(cost as f64))) {
        if let Some(Reverse(shard)) = loads.pop() {
            assignments[job] = shard.index;
            loads.push(Reverse(ShardLoad { load: shard.load + costs[job], ..shard }));
        }
    }
    assignments
}

impl Bandits {
    /// Formats the options for the fingerprint of a shard file. The text is part of that file format.
    pub fn format_fingerprint(&self) -> String {
        let IsoformFilter { min_proportion, min_transcript_reads, min_gene_reads } = self.filter;
        let filter = format!(
            "share: {min_proportion:?}, transcript_reads: {min_transcript_reads:?}, gene_reads: {min_gene_reads:?}"
        );
        let prior = match self.prior {
            PrecisionPrior::Empirical => "Learnt".to_owned(),
            PrecisionPrior::Fixed { mean, sd } => format!("Given {{ mean: {mean:?}, deviation: {sd:?} }}"),
        };
        format!("Bandits {{ filter: Filter {{ {filter} }}, prior: {prior}, seed: {} }}", self.seed)
    }

    /// Samples the shard with zero-based `shard_index`. Genes that share reads are in the same shard.
    pub fn sample_shard(
        &self,
        shard_index: usize,
        shard_count: usize,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Posteriors, Cancelled> {
        let run = BanditsRun::new(self, prepared, design, settings, context)?;
        let (clusters, isoforms) = (&run.network.clusters, &run.network.isoforms);
        let costs =
            clusters.iter().map(|genes| genes.iter().map(|gene| isoforms[gene.index()].len()).sum()).collect_vec();
        let assigned = izip!(clusters, assign_shards(&costs, shard_count)).filter(|&(_, shard)| shard == shard_index);
        run.sample_clusters(&assigned.map(|(genes, _)| genes.clone()).collect_vec())
    }
}

/// `bandits` with posteriors that were sampled in shards.
#[derive(Debug)]
pub struct MergedShards {
    /// The options with which the shards were sampled.
    pub bandits: Bandits,
    /// All shards of the experiment and design.
    pub shards: Vec<Posteriors>,
}

impl UsageMethod for MergedShards {
    fn test_usage(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Usage>, Cancelled> {
        BanditsRun::new(&self.bandits, prepared, design, settings, context)?.test_posteriors(&self.shards)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shard_assignment_balances_costs() {
        assert_eq!(assign_shards(&[2, 9, 3, 4, 1], 2), [1, 0, 1, 1, 0]);
        assert_eq!(assign_shards(&[2, 3], 1_000_000), [1, 0]);
    }
}
