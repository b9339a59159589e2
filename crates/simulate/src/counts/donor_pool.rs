//! Sampling of donors without replacement, by expression level.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::donors::Donor;
use crate::random::{Generator, sample_normal};

/// The maximum difference between a realised and a requested log2 fold change.
const TOLERANCE: f64 = 0.1;
/// The same between the isoforms of a gene without differential usage.
const EQUAL_CHANGE_TOLERANCE: f64 = 0.03;
/// The standard deviation of the noise that is added to log2 means before neighbours are paired.
const PAIRING_SD: f64 = 1.5;

/// Donors, identified by their rank in ascending order of mean.
pub(super) struct DonorPool {
    donors: Vec<Donor>,
    unused_ranks: BTreeSet<usize>,
}

impl DonorPool {
    pub fn new(ranked_donors: Vec<Donor>) -> Self {
        Self { unused_ranks: (0..ranked_donors.len()).collect(), donors: ranked_donors }
    }

    pub fn get_donor(&self, rank: usize) -> Donor {
        self.donors[rank]
    }

    pub fn mark_used(&mut self, rank: usize) {
        self.unused_ranks.remove(&rank);
    }

    /// Removes the unused donor whose mean is nearest to `log2_mean`, and returns its rank.
    pub fn take_nearest(&mut self, log2_mean: f64) -> Option<usize> {
        let split = self.donors.partition_point(|donor| donor.log2_mean < log2_mean);
        let (below, above) = (self.unused_ranks.range(..split).next_back(), self.unused_ranks.range(split..).next());
        let get_distance = |rank: usize| (self.donors[rank].log2_mean - log2_mean).abs();
        let nearest = *below.into_iter().chain(above).min_by(|&&a, &&b| get_distance(a).total_cmp(&get_distance(b)))?;
        self.unused_ranks.take(&nearest)
    }

    /// Draws up to `pair_count` pairs of unused ranks with correlated means, the higher first. They stay unused.
    pub fn draw_pairs(&self, pair_count: usize, rng: &mut Generator) -> Vec<[usize; 2]> {
        let mut ranks = self.unused_ranks.iter().copied().collect_vec();
        ranks.shuffle(rng);
        let add_sort_key = |rank: usize| (sample_normal(rng, self.donors[rank].log2_mean, PAIRING_SD), rank);
        let sorted =
            ranks.into_iter().take(2 * pair_count).map(add_sort_key).sorted_by(|(a, _), (b, _)| a.total_cmp(b));
        let mut pairs = sorted.tuples().map(|((_, a), (_, b))| [a.max(b), a.min(b)]).collect_vec();
        pairs.shuffle(rng);
        pairs
    }

    /// For each isoform, takes two donors that are centred on its `log2_means` entry and differ by its `log2fcs` entry.
    ///
    /// Returns `None` and takes no donor if any difference is out of tolerance.
    pub fn take_swap_partners(&mut self, log2_means: &[f64], log2fcs: &[f64]) -> Option<Vec<[usize; 2]>> {
        let (mut taken_ranks, mut first_realised) = (Vec::new(), None);
        let take_pair = |(&log2_mean, &log2fc): (&f64, &f64)| {
            let (target, tolerance) = match first_realised {
                Some(realised) if log2fc == log2fcs[0] => (realised, EQUAL_CHANGE_TOLERANCE),
                _ => (log2fc, TOLERANCE),
            };
            // A low mean is raised until both donors exist. Rejection sampling would favour highly expressed genes.
            let centre = log2_mean.max(self.donors[0].log2_mean + target.abs() / 2.0);
            let first = self.take_nearest(centre - target / 2.0).inspect(|&rank| taken_ranks.push(rank))?;
            let second =
                self.take_nearest(self.donors[first].log2_mean + target).inspect(|&rank| taken_ranks.push(rank))?;
            let realised = self.donors[second].log2_mean - self.donors[first].log2_mean;
            first_realised.get_or_insert(realised);
            let tolerance = if target == 0.0 { tolerance } else { tolerance.min(target.abs() / 2.0) };
            ((realised - target).abs() <= tolerance).then_some([first, second])
        };
        let partners: Option<Vec<_>> = log2_means.iter().zip(log2fcs).map(take_pair).collect();
        if partners.is_none() {
            self.unused_ranks.extend(taken_ranks);
        }
        partners
    }
}
