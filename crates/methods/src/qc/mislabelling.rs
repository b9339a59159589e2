//! Detection of samples that belong to another group than their label says.
//!
//! Where groups overlap, some samples resemble the other group through random variation. So a sample is reported only if nearly all
//! other samples of both groups can be classified by the same rule, and if random labels would rarely be as accurate.

use isodelta_stats::distributions::compute_ln_chi_square_tail;
use isodelta_stats::parallel::map_slice;
use isodelta_stats::vector::argsort;
use itertools::{Itertools, izip};

use super::SampleFlag;
use super::group_profile::GroupProfile;
use super::profiles::Profiles;

/// The maximum number of groups that are considered as alternative labels.
const MAX_CANDIDATE_GROUPS: usize = 24;
/// The number of transcripts that best separate two groups, and vote on a sample's label.
const MARKER_COUNT: usize = 50;
/// A sample resembles a group if, against three quarters of the rival group's samples, this fraction of the markers
/// puts it closer to the former.
const MIN_VOTE_FRACTION: f64 = 0.75;
/// Two groups are separate if this fraction of their other samples resembles its own.
const MIN_CLASSIFIED_FRACTION: f64 = 0.9;
const MAX_PVALUE: f64 = 0.05;
/// Replaces [`MIN_VOTE_FRACTION`] for the other samples, if they are too few for a significant test.
const MIN_STRICT_VOTE_FRACTION: f64 = 0.9;

#[derive(Clone, Copy)]
struct Suspect {
    sample: usize,
    labelled_group: usize,
    similar_group: usize,
}

/// Counts the markers that put `sample` closer to `target` than to `rival`. It is left out of either group.
fn count_votes(sample: usize, target: &GroupProfile, rival: &GroupProfile, profiles: &Profiles) -> f64 {
    let list_others =
        |group: &GroupProfile| group.representatives.iter().copied().filter(|&other| other != sample).collect_vec();
    let [target_medians, rival_medians] = [target, rival].map(|group| match group.representatives.contains(&sample) {
        true => profiles.compute_medians(&list_others(group), |_, value| value),
        false => group.medians.clone(),
    });
    let separations = izip!(&target_medians, &rival_medians, &target.scales, &rival.scales)
        .map(|(a, b, a_scale, b_scale)| (a - b).abs() / (a_scale + b_scale));
    let markers = separations
        .enumerate()
        .k_largest_by(MARKER_COUNT, |(_, a), (_, b)| a.total_cmp(b))
        .map(|(marker, _)| marker)
        .collect_vec();
    let values = &profiles.values[sample];
    let count_against = |other: usize| {
        let is_closer_to_target = |&&marker: &&usize| {
            (values[marker] - target_medians[marker]).abs() < (values[marker] - profiles.values[other][marker]).abs()
        };
        markers.iter().filter(is_closer_to_target).count() as f64
    };
    let votes = list_others(rival).into_iter().map(count_against).collect_vec();
    votes[argsort(votes.iter().copied())[votes.len() / 4]]
}

fn is_decisive(votes: f64) -> bool {
    votes >= MIN_VOTE_FRACTION * MARKER_COUNT as f64
}

fn find_suspect(sample: usize, labelled_group: usize, groups: &[GroupProfile], profiles: &Profiles) -> Option<Suspect> {
    // A noisy sample is closer to any homogeneous group than to its replicates, but is not within that group's range.
    let is_within_range = |other: &GroupProfile| {
        other
            .within_distance
            .is_some_and(|distance| profiles.compute_distances(sample, &other.representatives)[0] < 2.0 * distance)
    };
    let candidates = (0..groups.len().min(MAX_CANDIDATE_GROUPS))
        .filter(|&group| group != labelled_group)
        .map(|group| (group, count_votes(sample, &groups[group], &groups[labelled_group], profiles)))
        .filter(|&(group, votes)| is_decisive(votes) && is_within_range(&groups[group]));
    candidates.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(similar_group, _)| Suspect {
        sample,
        labelled_group,
        similar_group,
    })
}

/// Whether labels with `trusted_counts` correct and `suspect_counts` wrong are better than random ones, by a
/// chi-square test with Yates' correction.
fn is_better_than_random(trusted_counts: [usize; 2], suspect_counts: [usize; 2]) -> bool {
    let ([a, d], [b, c]) = (trusted_counts.map(|count| count as f64), suspect_counts.map(|count| count as f64));
    let total = a + b + c + d;
    let statistic = total * (a * d - b * c - total / 2.0).max(0.0).powi(2) / ((a + b) * (c + d) * (a + c) * (b + d));
    compute_ln_chi_square_tail(statistic, 1) < MAX_PVALUE.ln()
}

/// Whether the two groups of `pair` are separate without the `suspects`.
fn are_separate(pair: [&GroupProfile; 2], suspects: &[Suspect], profiles: &Profiles) -> bool {
    let is_trusted = |sample: &usize| suspects.iter().all(|suspect| suspect.sample != *sample);
    let trusted = pair.map(|group| group.samples.iter().copied().filter(is_trusted).collect_vec());
    let suspect_counts = [0, 1].map(|index| pair[index].samples.len() - trusted[index].len());
    if trusted.iter().any(|samples| samples.len() < 2) {
        return false;
    }
    let is_significant = is_better_than_random(trusted.each_ref().map(Vec::len), suspect_counts);
    let [first, second] = &trusted.map(|samples| GroupProfile::new(samples, profiles));
    let tests = [(first, second), (second, first)]
        .into_iter()
        .flat_map(|(own, other)| own.representatives.iter().map(move |&sample| (sample, own, other)))
        .collect_vec();
    let is_classified = |&(sample, own, other): &(usize, &GroupProfile, &GroupProfile)| {
        let find_nearest = |group: &GroupProfile| profiles.compute_distances(sample, &group.representatives)[0];
        let votes = count_votes(sample, own, other, profiles);
        if is_significant {
            is_decisive(votes)
        } else {
            votes >= MIN_STRICT_VOTE_FRACTION * MARKER_COUNT as f64 && find_nearest(own) < find_nearest(other)
        }
    };
    // No test can show one swap among six samples a group or fewer, so there the rule is stricter instead.
    (is_significant || suspect_counts.iter().all(|&count| count <= 1))
        && map_slice(&tests, is_classified).into_iter().filter(|&result| result).count() as f64
            >= MIN_CLASSIFIED_FRACTION * tests.len() as f64
}

/// Lists each mislabelled sample with its flag.
pub(super) fn find_mislabelled_samples(groups: &[GroupProfile], profiles: &Profiles) -> Vec<(usize, SampleFlag)> {
    // With one replicate, either of the two samples could be the mislabelled one.
    let replicated = groups.iter().enumerate().filter(|(_, group)| group.samples.len() > 2);
    let members =
        replicated.flat_map(|(index, group)| group.samples.iter().map(move |&sample| (sample, index))).collect_vec();
    let suspects = map_slice(&members, |&(sample, group)| find_suspect(sample, group, groups, profiles))
        .into_iter()
        .flatten()
        .collect_vec();
    let by_pair = suspects.iter().into_group_map_by(|suspect| {
        [suspect.labelled_group.min(suspect.similar_group), suspect.labelled_group.max(suspect.similar_group)]
    });
    let confirmed = by_pair
        .into_iter()
        .filter(|(pair, _)| are_separate(pair.map(|group| &groups[group]), &suspects, profiles))
        .flat_map(|(_, suspects)| suspects);
    confirmed
        .map(|&Suspect { sample, labelled_group, similar_group }| {
            (sample, SampleFlag::Mislabelled { labelled_group, similar_group })
        })
        .collect()
}
