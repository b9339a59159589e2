//! Simulation-based calibration: for data drawn from the prior, the rank of the true value among posterior draws is
//! uniform. The chains are independent, so their final states are such draws.

use std::ops::ControlFlow;

use fearless_simd::{Level, Simd, dispatch};
use isodelta_stats::distributions::compute_ln_chi_square_tail;
use isodelta_stats::parallel::map_indices;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

use super::gibbs::{build_linked_dataset, draw_dirichlet, draw_multinomial};
use super::{Dataset, PRIOR};
use crate::lanes::{CHAIN_COUNT, Lanes};
use crate::model::{ABUNDANCE_SHAPE, MEAN_CONCENTRATION, PRECISION_CORRELATION};
use crate::{Mask, SamplerSettings, iter_bits};

struct Simulation {
    dataset: Dataset,
    /// The true δ, indexed by condition and isoform.
    concentrations: Vec<Vec<f64>>,
}

fn simulate_from_prior(rng: &mut Generator) -> Simulation {
    let mut dataset = build_linked_dataset();
    // Every class has 100 start positions.
    dataset.lengths = (0..dataset.lengths.len())
        .map(|isoform| dataset.classes.iter().filter(|&class| class >> isoform & 1 == 1).count() as f64 * 100.0)
        .collect();
    let (mut concentrations, rho) = (vec![Vec::new(); 2], f64::from(PRECISION_CORRELATION));
    for isoforms in &dataset.genes {
        let shared_score: f64 = rng.sample(StandardNormal);
        for delta in &mut concentrations {
            let score = rho.sqrt() * shared_score + (1.0 - rho).sqrt() * rng.sample::<f64, _>(StandardNormal);
            let precision = (f64::from(PRIOR.mean) + f64::from(PRIOR.sd) * score).exp();
            let means = draw_dirichlet(isoforms.clone().map(|_| f64::from(MEAN_CONCENTRATION)), rng);
            delta.extend(means.iter().map(|mean| (mean * precision).max(1e-12)));
        }
    }
    let depth = 10_f64.powf(rng.random_range(1.3..3.7)) as u64;
    let mut simulate_sample = |delta: &Vec<f64>| {
        let totals = draw_dirichlet(dataset.genes.iter().map(|_| f64::from(ABUNDANCE_SHAPE)), rng);
        let mut reads = Vec::new();
        for (isoforms, total) in dataset.genes.iter().zip(totals) {
            let proportions = draw_dirichlet(delta[isoforms.clone()].iter().copied(), rng);
            reads.extend(proportions.iter().map(|proportion| proportion * total));
        }
        let compute_rate =
            |&class: &Mask| iter_bits(class).map(|isoform| reads[isoform] / dataset.lengths[isoform]).sum();
        draw_multinomial(depth, &dataset.classes.iter().map(compute_rate).collect_vec(), rng)
    };
    let counts = concentrations.iter().map(|delta| (0..3).map(|_| simulate_sample(delta)).collect()).collect();
    Simulation { dataset: Dataset { counts, ..dataset }, concentrations }
}

/// Returns the ranks of the first condition's precision and mean proportions, for the genes with several isoforms.
fn compute_ranks<S: Simd>(simd: S, seed: u64) -> Vec<usize> {
    let Simulation { dataset, concentrations } = simulate_from_prior(&mut Generator::seed_from_u64(seed));
    let settings = SamplerSettings { seed, ..SamplerSettings::default() };
    let genes =
        dataset.build_cluster().run_chains(simd, settings, &|_| ControlFlow::Continue(())).continue_value().unwrap();
    let compute_rank = |draws: Lanes<S>, truth: f64| draws.iter().filter(|&&draw| f64::from(draw) < truth).count();
    let mut ranks = Vec::new();
    for (isoforms, chains) in dataset.genes.iter().zip(&genes).take(2) {
        let (state, true_delta) = (&chains.conditions[0].dirichlet, &concentrations[0][isoforms.clone()]);
        let (precision, true_precision) = (state.precision.concentration.value, true_delta.iter().sum::<f64>());
        ranks.push(compute_rank(precision, true_precision));
        for (component, truth) in state.components.iter().zip(true_delta) {
            ranks.push(compute_rank(component.concentration.value / precision, truth / true_precision));
        }
    }
    ranks
}

fn assert_ranks_uniform(simulation_count: usize) {
    let ranks = map_indices(simulation_count, |seed| dispatch!(Level::new(), simd => compute_ranks(simd, seed as u64)));
    let expected = simulation_count as f64 / (CHAIN_COUNT + 1) as f64;
    for quantity in 0..ranks[0].len() {
        let mut histogram = [0.0; CHAIN_COUNT + 1];
        ranks.iter().for_each(|ranks| histogram[ranks[quantity]] += 1.0);
        let statistic: f64 = histogram.iter().map(|count| (count - expected).powi(2) / expected).sum();
        let pvalue = compute_ln_chi_square_tail(statistic, CHAIN_COUNT).exp();
        assert!(pvalue > 0.001, "quantity {quantity} has rank histogram {histogram:?}");
    }
}

#[test]
fn ranks_are_uniform() {
    assert_ranks_uniform(500);
}

#[test]
#[ignore = "slow"]
fn ranks_are_uniform_in_many_simulations() {
    assert_ranks_uniform(10_000);
}
