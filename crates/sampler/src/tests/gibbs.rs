//! A reference Gibbs sampler that allocates each read to an isoform.

use std::ops::Range;

use itertools::{Itertools, iproduct, izip};
use libm::lgamma;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Gamma};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

use super::{Dataset, PRIOR, assert_marginals_agree};
use crate::model::{ABUNDANCE_SHAPE, MEAN_CONCENTRATION, PRECISION_CORRELATION};
use crate::{Marginal, iter_bits};

pub fn draw_dirichlet(concentrations: impl Iterator<Item = f64>, rng: &mut Generator) -> Vec<f64> {
    // A gamma variable with a small shape underflows, so its log is drawn.
    let mut values = concentrations
        .map(|shape| rng.sample(Gamma::new(shape + 1.0, 1.0).unwrap()).ln() + rng.random::<f64>().ln() / shape)
        .collect_vec();
    isodelta_stats::vector::apply_softmax(&mut values);
    values
}

pub fn draw_multinomial(mut remaining: u64, weights: &[f64], rng: &mut Generator) -> Vec<u64> {
    let draw_count = |index: usize| {
        let probability = weights[index] / weights[index..].iter().sum::<f64>().max(1e-300);
        let count = rng.sample(Binomial::new(remaining, probability.min(1.0)).unwrap());
        remaining -= count;
        count
    };
    (0..weights.len()).map(draw_count).collect()
}

/// Returns the log density of one gene's log δ in two conditions, given the reads allocated to each isoform.
fn compute_ln_density(concentrations: &[Vec<f64>], reads: &[Vec<Vec<f64>>], isoforms: &Range<usize>) -> f64 {
    let precisions = concentrations.iter().map(|delta| delta[isoforms.clone()].iter().sum::<f64>()).collect_vec();
    let [a, b] = [0, 1].map(|condition| (precisions[condition].ln() - f64::from(PRIOR.mean)) / f64::from(PRIOR.sd));
    let rho = f64::from(PRECISION_CORRELATION);
    let mut sum = -0.5 * (a * a - 2.0 * rho * a * b + b * b) / (1.0 - rho * rho);
    for (delta, precision, samples) in izip!(concentrations, precisions, reads) {
        sum += isoforms.clone().map(|k| f64::from(MEAN_CONCENTRATION) * (delta[k] / precision).ln()).sum::<f64>();
        for sample in samples {
            sum += lgamma(precision) - lgamma(precision + sample[isoforms.clone()].iter().sum::<f64>());
            sum += isoforms.clone().map(|k| lgamma(delta[k] + sample[k]) - lgamma(delta[k])).sum::<f64>();
        }
    }
    sum
}

/// Returns the posterior of each isoform's transcript proportion, indexed by condition and isoform.
fn run_reference_sampler(dataset: &Dataset, iteration_count: usize) -> Vec<Vec<Marginal>> {
    let mut rng = Generator::seed_from_u64(5);
    let (isoform_count, sample_count) = (dataset.lengths.len(), dataset.counts[0].len());
    let mut concentrations = vec![vec![5.0; isoform_count]; 2];
    let mut abundances = vec![vec![vec![1.0; isoform_count]; sample_count]; 2];
    let (mut means, mut second_moments) = (vec![vec![0.0; isoform_count]; 2], vec![vec![0.0; isoform_count]; 2]);
    for _ in 0..iteration_count {
        let mut reads = vec![vec![vec![0.0; isoform_count]; sample_count]; 2];
        for (condition, sample) in iproduct!(0..2, 0..sample_count) {
            for (&class, &count) in dataset.classes.iter().zip(&dataset.counts[condition][sample]) {
                let weights =
                    iter_bits(class).map(|k| abundances[condition][sample][k] / dataset.lengths[k]).collect_vec();
                for (k, allocated) in iter_bits(class).zip(draw_multinomial(count, &weights, &mut rng)) {
                    reads[condition][sample][k] += allocated as f64;
                }
            }
        }
        for (isoforms, condition) in iproduct!(&dataset.genes, 0..2) {
            let mut ln_density = compute_ln_density(&concentrations, &reads, isoforms);
            for updated in isoforms.clone().map(|k| k..k + 1).chain([isoforms.clone()]) {
                let (mut proposed, factor) = (concentrations.clone(), rng.random_range(-1.5..1.5_f64).exp());
                proposed[condition][updated].iter_mut().for_each(|delta| *delta *= factor);
                let proposed_ln_density = compute_ln_density(&proposed, &reads, isoforms);
                if rng.random::<f64>().ln() < proposed_ln_density - ln_density {
                    (concentrations, ln_density) = (proposed, proposed_ln_density);
                }
            }
            let delta = &concentrations[condition];
            for (abundance, reads) in abundances[condition].iter_mut().zip(&reads[condition]) {
                let shape = f64::from(ABUNDANCE_SHAPE) + reads[isoforms.clone()].iter().sum::<f64>();
                let total = rng.sample(Gamma::new(shape, 1.0).unwrap());
                let proportions = draw_dirichlet(isoforms.clone().map(|k| delta[k] + reads[k]), &mut rng);
                isoforms.clone().zip(proportions).for_each(|(k, proportion)| abundance[k] = total * proportion);
            }
            let total: f64 = isoforms.clone().map(|k| delta[k] / dataset.lengths[k]).sum();
            for k in isoforms.clone() {
                let proportion = delta[k] / dataset.lengths[k] / total;
                means[condition][k] += proportion / iteration_count as f64;
                second_moments[condition][k] += proportion * proportion / iteration_count as f64;
            }
        }
    }
    let build_marginal =
        |(mean, second_moment): (f64, f64)| Marginal { mean, sd: (second_moment - mean * mean).sqrt() };
    izip!(means, second_moments).map(|(means, seconds)| izip!(means, seconds).map(build_marginal).collect()).collect()
}

/// Three genes linked in a chain. The first has an isoform without unique reads, and the last has one isoform.
pub fn build_linked_dataset() -> Dataset {
    Dataset {
        genes: vec![0..4, 4..6, 6..7],
        lengths: vec![900.0, 500.0, 1400.0, 700.0, 1000.0, 3000.0, 600.0],
        classes: vec![
            0b1, 0b11, 0b101, 0b1110, 0b1111, 0b100, 0b1_0010, 0b11_0000, 0b10_0000, 0b110_0000, 0b100_0000, 0b1000,
        ],
        counts: vec![
            vec![vec![9, 6, 8, 3, 20, 2, 12, 10, 7, 9, 1, 0], vec![4, 9, 5, 6, 25, 0, 20, 6, 9, 4, 0, 0]],
            vec![vec![0, 3, 6, 9, 14, 11, 5, 12, 0, 15, 6, 0], vec![1, 1, 9, 7, 22, 8, 9, 17, 0, 11, 3, 0]],
        ],
    }
}

fn assert_matches_reference(iteration_count: usize, tolerance: f64) {
    let dataset = build_linked_dataset();
    let (expected, actual) = rayon::join(
        || run_reference_sampler(&dataset, iteration_count),
        || dataset.run_fixed_length(iteration_count / 8),
    );
    for (isoforms, summary) in dataset.genes.iter().zip(&actual).take(2) {
        assert_eq!(summary.conditions.len(), 2);
        for posterior in &summary.conditions {
            for (isoform, &marginal) in isoforms.clone().zip(&posterior.proportions) {
                assert_marginals_agree(marginal, expected[posterior.group][isoform], tolerance);
            }
        }
    }
}

#[test]
fn linked_genes_match_reference_sampler() {
    assert_matches_reference(1 << 17, 0.08);
}

#[test]
#[ignore = "slow"]
fn linked_genes_match_long_run_of_reference_sampler() {
    assert_matches_reference(1 << 21, 0.02);
}
