//! The sampler is compared with three independent references: numerical quadrature, a data-augmentation Gibbs
//! sampler, and simulation-based calibration.

mod calibration;
mod gibbs;
mod quadrature;

use std::ops::{ControlFlow, Range};

use itertools::Itertools;

use crate::{
    ClassCount, Cluster, ConditionData, GeneModel, GeneSummary, Link, MAX_RHAT, Marginal, Mask, NormalPrior,
    SampleData, SamplerSettings,
};

const PRIOR: NormalPrior = NormalPrior { mean: 3.0, sd: 1.0 };

/// A few genes, whose isoforms are numbered consecutively.
#[derive(Clone)]
struct Dataset {
    genes: Vec<Range<usize>>,
    lengths: Vec<f64>,
    classes: Vec<Mask>,
    /// Indexed by condition, sample and class.
    counts: Vec<Vec<Vec<u64>>>,
}

impl Dataset {
    fn from_one_gene(lengths: [f64; 2], classes: Vec<Mask>, samples: Vec<Vec<u64>>) -> Self {
        Self { genes: std::iter::once(0..2).collect(), lengths: lengths.into(), classes, counts: vec![samples] }
    }

    fn build_gene_model(&self, isoforms: &Range<usize>) -> GeneModel {
        let masks =
            self.classes.iter().map(|class| class >> isoforms.start & ((1 << isoforms.len()) - 1)).collect_vec();
        let is_shared = |class: usize| masks[class] << isoforms.start != self.classes[class];
        let mut model = GeneModel {
            stream: isoforms.start as u64,
            inverse_lengths: self.lengths[isoforms.clone()].iter().map(|length| length.recip() as f32).collect(),
            masks: masks.clone(),
            precision_prior: PRIOR,
            ..GeneModel::default()
        };
        for (group, samples) in self.counts.iter().enumerate() {
            let first_sample = model.samples.len();
            for (sample, counts) in samples.iter().enumerate() {
                let (first_count, first_link) = (model.counts.len(), model.links.len());
                let observed = (0..masks.len()).filter(|&class| masks[class] != 0 && counts[class] > 0);
                for class in observed.sorted_by_key(|&class| is_shared(class)) {
                    model.counts.push(ClassCount { class, reads: counts[class] as f32 });
                    let slot = Some((group * samples.len() + sample) * masks.len() + class);
                    model.links.extend(is_shared(class).then_some(Link { fixed_rate: 0.0, slot }));
                }
                // Dividing each class evenly gives deliberately poor initial values.
                let estimate_reads = |isoform| {
                    let classes = (0..masks.len()).filter(|&class| masks[class] >> isoform & 1 == 1);
                    classes.map(|class| counts[class] as f64 / f64::from(self.classes[class].count_ones())).sum()
                };
                let estimated_reads: Vec<f64> = (0..isoforms.len()).map(estimate_reads).collect();
                model.samples.push(SampleData {
                    counts: first_count..model.counts.len(),
                    links: first_link..model.links.len(),
                    depth: estimated_reads.iter().sum::<f64>() as f32 + 0.5,
                    length_ratios: vec![1.0; isoforms.len()],
                    estimated_reads,
                });
            }
            model.conditions.push(ConditionData {
                group,
                samples: first_sample..model.samples.len(),
                is_reported: true,
            });
        }
        model
    }

    fn build_cluster(&self) -> Cluster {
        Cluster {
            genes: self.genes.iter().map(|isoforms| self.build_gene_model(isoforms)).collect(),
            slot_count: self.counts.len() * self.counts[0].len() * self.classes.len(),
        }
    }

    fn run_sampler(&self, settings: SamplerSettings) -> Vec<GeneSummary> {
        self.build_cluster().sample_posteriors(settings, &|_| ControlFlow::Continue(())).continue_value().unwrap()
    }

    fn run_fixed_length(&self, draws: usize) -> Vec<GeneSummary> {
        self.run_sampler(SamplerSettings {
            warm_up_sweeps: 200,
            min_draws: draws,
            max_draws: draws,
            ..Default::default()
        })
    }
}

/// `tolerance` is relative to the expected standard deviation.
#[track_caller]
fn assert_marginals_agree(actual: Marginal, expected: Marginal, tolerance: f64) {
    let max_error = tolerance * expected.sd;
    assert!(
        (actual.mean - expected.mean).abs() < max_error && (actual.sd - expected.sd).abs() < 2.0 * max_error,
        "{actual:?}, expected {expected:?}"
    );
}

#[test]
fn unconverged_chains_restart_and_report_large_rhat() {
    let dataset = Dataset::from_one_gene([100.0, 1000.0], vec![1, 2, 3], vec![vec![0, 900_000, 3_000_000]; 4]);
    let short_run =
        &dataset.run_sampler(SamplerSettings { warm_up_sweeps: 1, min_draws: 4, max_draws: 4, ..Default::default() })
            [0];
    assert!(short_run.rhat > MAX_RHAT && short_run.restart_count == 2 && short_run.ess < 64.0, "{short_run:?}");
    assert!(dataset.run_fixed_length(1024)[0].rhat < MAX_RHAT);
}

#[test]
fn run_is_extended_to_target_ess() {
    let dataset = Dataset::from_one_gene([1.0; 2], vec![1, 2], vec![vec![30, 60], vec![40, 50]]);
    let [short_run, long_run] = [50.0, 3000.0].map(|ess| {
        dataset
            .run_sampler(SamplerSettings { max_draws: 8192, get_target_ess: &|_| ess, ..Default::default() })
            .remove(0)
    });
    assert!(long_run.ess >= 3000.0 && long_run.draw_count >= 4 * short_run.draw_count);
}

#[test]
fn progress_callback_stops_sampling() {
    let cluster = gibbs::build_linked_dataset().build_cluster();
    assert!(cluster.sample_posteriors(SamplerSettings::default(), &|_| ControlFlow::Break(())).is_break());
}
