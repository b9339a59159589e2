//! The simulation designs of BANDITS: negative binomial gene counts, with Dirichlet isoform proportions.
//!
//! A gene has the mean of one donor, and the dispersion of the donors' mean-dispersion trend at that mean.

use isodelta_model::{CancellationToken, Cancelled};
use isodelta_stats::parallel::map_indices;
use itertools::{Itertools, izip};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Exp1;

use super::candidates::CandidateGenes;
use super::classes::compute_effective_length;
use super::donors::{Donor, Donors};
use super::gene::{ByCondition, Gene, Isoform};
use super::options::{Changes, Sample, Scenario, Size};
use crate::random::{Generator, Stream, create_generator, sample_poisson, sample_sign, sample_unit_gamma};

const MAX_ISOFORMS: usize = 6;
/// The number of donors in the moving average of the dispersion trend.
const TREND_WINDOW: usize = 200;
const MIN_DISPERSION: f64 = 1e-4;
const MAX_DISPERSION: f64 = 2.0;

/// The moving average of method-of-moments dispersions, at each of `ranked_donors`.
fn compute_dispersion_trend(donors: &Donors, ranked_donors: &[Donor]) -> Vec<f64> {
    let sample_count = donors.sample_count() as f64;
    let poisson_factor = donors.size_factors.iter().map(|factor| factor.recip()).sum::<f64>() / sample_count;
    let estimate_dispersion = |donor: &Donor| {
        let mean = donor.log2_mean.exp2();
        let counts = (0..donors.sample_count()).map(|column| donors.get_normalised_count(donor.row, column));
        let variance = counts.map(|count| (count - mean).powi(2)).sum::<f64>() / (sample_count - 1.0);
        ((variance - poisson_factor * mean) / (mean * mean)).min(MAX_DISPERSION)
    };
    let dispersions = ranked_donors.iter().map(estimate_dispersion).collect_vec();
    let average_window = |rank: usize| {
        let window =
            &dispersions[rank.saturating_sub(TREND_WINDOW / 2)..dispersions.len().min(rank + TREND_WINDOW / 2)];
        (window.iter().sum::<f64>() / window.len() as f64).max(MIN_DISPERSION)
    };
    (0..dispersions.len()).map(average_window).collect()
}

/// Draws descending proportions. Consecutive ones differ by 0.6 to 2.4 in log2, so that every swap is a real change.
fn draw_proportions(isoform_count: usize, effect: Option<f64>, rng: &mut Generator) -> Vec<f64> {
    let mut weights = vec![1.0];
    for index in 1..isoform_count {
        let random_step = rng.random_range(0.6..2.4);
        // Swapping two proportions changes their log ratio by twice its value.
        let step = effect.filter(|_| index == 1).map_or(random_step, |effect| effect / 2.0);
        weights.push(weights[index - 1] / f64::exp2(step));
    }
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Applies a random permutation other than the identity to the first `major_count` of `proportions`.
fn permute_proportions(proportions: &[f64], major_count: usize, rng: &mut Generator) -> Vec<f64> {
    let mut permuted = proportions.to_vec();
    while permuted == proportions {
        permuted[..major_count.min(proportions.len())].shuffle(rng);
    }
    permuted
}

/// Draws a mask of `length` elements, of which `fraction` are true.
fn draw_mask(length: usize, fraction: f64, rng: &mut Generator) -> Vec<bool> {
    let true_count = (fraction * length as f64).round();
    let mut mask = (0..length).map(|index| (index as f64) < true_count).collect_vec();
    mask.shuffle(rng);
    mask
}

pub(super) fn simulate_genes(
    donors: &Donors,
    samples: &[Sample],
    candidates: &CandidateGenes,
    changes: &Changes,
    size: &Size,
    seed: u64,
    cancellation: &CancellationToken,
) -> Result<Vec<Gene>, Cancelled> {
    let rng = &mut create_generator(seed, Stream::GeneSelection, &[]);
    let ranked_donors = donors.rank_donors(&(0..donors.sample_count()).collect_vec());
    let dispersions = compute_dispersion_trend(donors, &ranked_donors);
    let mut donor_ranks = (0..ranked_donors.len()).collect_vec();
    donor_ranks.shuffle(rng);
    let mut selected = candidates.genes.iter().filter(|candidate| candidates.is_expressible(candidate)).collect_vec();
    selected.shuffle(rng);
    selected.sort_by_key(|candidate| candidate.transcripts.len() == 1);
    selected.truncate(donor_ranks.len().min(changes.genes.unwrap_or(usize::MAX)));

    let multi_isoform_count = selected.partition_point(|candidate| candidate.transcripts.len() > 1);
    let dtu_mask = draw_mask(multi_isoform_count, changes.get_dtu_fraction(), rng);
    let de_mask = draw_mask(selected.len(), changes.get_de_fraction(), rng);
    let major_count = if changes.scenario == Scenario::Inverted { 2 } else { 4 };

    let simulate_gene = |index: usize| {
        cancellation.check_cancelled()?;
        let (id, mut transcripts) = (selected[index].gene, selected[index].transcripts.clone());
        let (donor, dispersion) = (ranked_donors[donor_ranks[index]], dispersions[donor_ranks[index]]);
        let rng = &mut create_generator(seed, Stream::Gene, &[id.index()]);
        transcripts.shuffle(rng);
        transcripts.truncate(rng.random_range(2..=MAX_ISOFORMS));
        let control = draw_proportions(transcripts.len(), size.effect, rng);
        let has_dtu = dtu_mask.get(index) == Some(&true);
        let treated = if has_dtu { permute_proportions(&control, major_count, rng) } else { control.clone() };
        let random_effect = (2.0 + rng.sample::<f64, _>(Exp1)).log2();
        let log2fc = if de_mask[index] { sample_sign(rng) * size.effect.unwrap_or(random_effect) } else { 0.0 };

        let lengths = transcripts.iter().map(|&id| compute_effective_length(candidates.models, id)).collect_vec();
        // The two conditions are centred on the donor's mean, so that changed genes are as expressed as the others.
        let mean_length = izip!(&control, &treated, &lengths).map(|(a, b, length)| length * (a + b) / 2.0).sum::<f64>();
        let abundance = size.depth * (donor.log2_mean - log2fc / 2.0).exp2() / mean_length;
        let mut isoforms = izip!(transcripts, &control, &treated)
            .map(|(transcript, control, treated)| Isoform {
                transcript,
                counts: Vec::with_capacity(samples.len()),
                has_dtu: control != treated,
                log2fc: log2fc + (treated / control).log2(),
                donor_rows: ByCondition::from_constant(donor.row),
            })
            .collect_vec();
        for (sample, size_factor) in samples.iter().zip(donors.size_factors.iter().cycle()) {
            let (proportions, fold_change) =
                if sample.is_treated() { (&treated, log2fc.exp2()) } else { (&control, 1.0) };
            let draw_weight =
                |proportion| proportion * sample_unit_gamma(rng, f64::recip(changes.precision * proportion));
            let weights: Vec<f64> = proportions.iter().copied().map(draw_weight).collect();
            let total = abundance * fold_change * size_factor * sample_unit_gamma(rng, dispersion);
            let scale = total / weights.iter().sum::<f64>();
            for (isoform, weight, length) in izip!(&mut isoforms, weights, &lengths) {
                isoform.counts.push(sample_poisson(rng, scale * weight * length));
            }
        }
        Ok(Gene { id, log2fc, isoforms })
    };
    map_indices(selected.len(), simulate_gene).into_iter().collect()
}
