//! Sample quality control: detection of low-depth, mislabelled and outlying samples. A flag changes no result.
//!
//! Samples are compared by the log reads of well-measured transcripts, which reflect both expression and usage,
//! after the untested terms of the design are regressed out. Medians and quartiles keep one bad sample from
//! affecting the flags of the others.

mod group_profile;
mod mislabelling;
mod profiles;

use isodelta_stats::design::Design;
use isodelta_stats::parallel::map_slice;
use isodelta_stats::robust::compute_median;

use itertools::{Itertools, izip};

use crate::Prepared;
use group_profile::GroupProfile;
use mislabelling::find_mislabelled_samples;
use profiles::Profiles;

/// A sample has low depth with at most this fraction of the median sample's reads.
const LOW_DEPTH_FRACTION: f64 = 0.05;
/// A sample is an outlier beyond this multiple of the reference squared distance from its group.
const OUTLIER_RATIO: f64 = 4.0;

/// The reason to inspect a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleFlag {
    /// It has some reads, but far fewer than the median sample.
    LowDepth {
        /// Its total reads.
        reads: f64,
        /// Those of the median sample.
        median_reads: f64,
    },
    /// It resembles another group more than its own. Both are indices into the main comparison's groups.
    Mislabelled {
        /// The group in the sample sheet.
        labelled_group: usize,
        /// The group that it resembles.
        similar_group: usize,
    },
    /// It is far from its replicates.
    Outlier {
        /// Its distance from them, divided by the reference distance between replicates.
        distance_ratio: f64,
    },
}

struct GroupMember {
    sample: usize,
    group: usize,
}

/// Returns each sample's flag, if it has one. A sample without any reads is not flagged.
pub fn flag_samples(prepared: &Prepared, design: &Design) -> Vec<Option<SampleFlag>> {
    let totals = map_slice(&prepared.experiment.samples, |sample| sample.counts.sum_reads());
    let median_reads = compute_median(&mut totals.clone()).unwrap_or(0.0);
    let is_usable = totals.iter().map(|&reads| reads > LOW_DEPTH_FRACTION * median_reads).collect_vec();
    let mut flags = izip!(&totals, &is_usable)
        .map(|(&reads, is_usable)| (!is_usable && reads > 0.0).then_some(SampleFlag::LowDepth { reads, median_reads }))
        .collect_vec();
    // If a slope is tested, its groups do not cover the samples, and all samples are treated as one group.
    let mut design_groups = &design.comparisons()[0].groups[..];
    if design_groups.iter().map(|group| group.samples.len()).sum::<usize>() != design.sample_count() {
        design_groups = &[];
    }
    let Some(profiles) = Profiles::new(prepared, design, design_groups, &is_usable) else { return flags };

    let summarise_group = |samples: &[usize]| {
        GroupProfile::new(samples.iter().copied().filter(|&sample| is_usable[sample]).collect(), &profiles)
    };
    let groups = match design_groups {
        [] => vec![summarise_group(&(0..totals.len()).collect_vec())],
        _ => map_slice(design_groups, |group| summarise_group(&group.samples)),
    };
    let members = (0..groups.len())
        .flat_map(|group| groups[group].samples.iter().map(move |&sample| GroupMember { sample, group }))
        .collect_vec();
    let distances = map_slice(&members, |&GroupMember { sample, group }| {
        let distances = profiles.compute_distances(sample, &groups[group].representatives);
        Some(distances[distances.len().checked_sub(1)? / 2])
    });
    let median_distance = compute_median(&mut distances.iter().flatten().copied().collect_vec()).unwrap_or(0.0);
    for (GroupMember { sample, group }, distance) in izip!(members, distances) {
        // In a group of two, or a uniformly noisy one, no single sample can be identified as the outlier.
        let reference = groups[group].within_distance.map_or(median_distance, |within| within.max(median_distance));
        flags[sample] = distance
            .filter(|&distance| distance > OUTLIER_RATIO * reference)
            .map(|distance| SampleFlag::Outlier { distance_ratio: (distance / reference).sqrt() });
    }
    for (sample, flag) in find_mislabelled_samples(&groups, &profiles) {
        flags[sample] = Some(flag);
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{build_two_group_design, simulate_count_table};

    #[test]
    fn flags_identify_low_depth_mislabelled_and_outlying_samples() {
        let experiment = simulate_count_table(300, 12, |gene, sample| {
            let is_treated = sample >= 6 || sample == 1;
            let effect = if is_treated && gene < 60 { 3.0 } else { 1.0 };
            let distortion = match sample {
                3 => 0.01,
                8 => [0.6, 1.6][gene % 2],
                _ => 1.0,
            };
            [500.0 * effect * distortion; 2]
        });
        let flags = flag_samples(&Prepared::new(&experiment), &build_two_group_design(6));
        assert_eq!(flags[1], Some(SampleFlag::Mislabelled { labelled_group: 0, similar_group: 1 }));
        assert!(matches!(flags[3], Some(SampleFlag::LowDepth { .. })), "{flags:?}");
        assert!(matches!(flags[8], Some(SampleFlag::Outlier { .. })), "{flags:?}");
        assert_eq!(flags.iter().flatten().count(), 3);
    }
}
