//! The centre and the spread of one group's samples.

use isodelta_stats::robust::compute_median;
use isodelta_stats::vector::{sort_ascending, subsample_evenly};
use itertools::Itertools;

use super::profiles::Profiles;

/// The maximum number of samples that represent a group.
const MAX_REPRESENTATIVES: usize = 15;

/// Robust summaries of one group's samples.
pub(super) struct GroupProfile {
    pub samples: Vec<usize>,
    pub representatives: Vec<usize>,
    /// The lower quartile of the squared distances between the representatives.
    pub within_distance: Option<f64>,
    /// Each transcript's median.
    pub medians: Vec<f64>,
    /// Each transcript's median absolute deviation, plus twice the median of those.
    pub scales: Vec<f64>,
}

impl GroupProfile {
    pub fn new(samples: Vec<usize>, profiles: &Profiles) -> Self {
        let representatives = subsample_evenly(&samples, MAX_REPRESENTATIVES).copied().collect_vec();
        let medians = profiles.compute_medians(&representatives, |_, value| value);
        let mut scales =
            profiles.compute_medians(&representatives, |transcript, value| (value - medians[transcript]).abs());
        let offset = 2.0 * compute_median(&mut scales.clone()).unwrap_or(0.0) + 1e-9;
        scales.iter_mut().for_each(|scale| *scale += offset);
        let mut distances = representatives
            .iter()
            .flat_map(|&sample| profiles.compute_distances(sample, &representatives))
            .collect_vec();
        sort_ascending(&mut distances);
        Self { within_distance: distances.get(distances.len() / 4).copied(), samples, representatives, medians, scales }
    }
}
