//! Maximum-likelihood estimation of each transcript's reads from equivalence-class counts.
//!
//! With n_j the reads of class j, l_k the effective length of transcript k and a_jk its relative likelihood in the
//! class, the reads x maximise Σ_j n_j log Σ_{k∈j} a_jk·x_k/l_k subject to Σ x = Σ n. The likelihood factorises over
//! connected components of transcripts, which are fitted in parallel by accelerated EM.

use std::ops::Range;

use isodelta_model::TranscriptId;
use isodelta_stats::parallel::map_slice;
use itertools::izip;

use crate::buckets::Buckets;
use crate::squarem::{Target, find_fixed_point};
use crate::union_find::UnionFind;

const MAX_CYCLES: usize = 200;
/// In Poisson standard deviations.
const TOLERANCE: f64 = 1e-3;
/// This floor keeps the arithmetic out of the slow subnormal range.
const MIN_READS: f64 = 1e-10;

#[derive(Clone, Debug)]
struct Class {
    /// A range of the owner's member list.
    members: Range<usize>,
    reads: f64,
}

/// Equivalence classes whose transcripts can have different likelihoods.
#[derive(Clone, Debug, Default)]
pub struct Mixture {
    members: Vec<TranscriptId>,
    likelihoods: Vec<f32>,
    classes: Vec<Class>,
}

impl Mixture {
    /// Adds a class with `reads` reads. `members` yields at least one transcript, each with its relative likelihood.
    pub fn add_class(&mut self, members: impl Iterator<Item = (TranscriptId, f32)>, reads: f64) {
        let start = self.members.len();
        for (transcript, likelihood) in members {
            self.members.push(transcript);
            self.likelihoods.push(likelihood);
        }
        self.classes.push(Class { members: start..self.members.len(), reads });
    }

    /// Returns each class's transcripts and read count.
    pub fn iter_classes(&self) -> impl Iterator<Item = (&[TranscriptId], f64)> {
        self.classes.iter().map(|class| (&self.members[class.members.clone()], class.reads))
    }

    /// Returns the estimated reads of each transcript, given the effective `lengths` of all transcripts.
    pub fn estimate_reads(&self, lengths: &[f64]) -> Vec<f64> {
        let transcript_count = lengths.len();
        let mut sets = UnionFind::new(transcript_count);
        for [first, second] in self.iter_classes().flat_map(|(members, _)| members.array_windows()) {
            sets.merge_sets(first.index(), second.index());
        }
        let roots: Vec<usize> = (0..transcript_count).map(|transcript| sets.find_root(transcript)).collect();
        let class_roots: Vec<usize> = self.iter_classes().map(|(members, _)| roots[members[0].index()]).collect();
        let transcripts = Buckets::new(&roots, transcript_count);
        let classes = Buckets::new(&class_roots, transcript_count);

        let observed_roots: Vec<usize> = (0..transcript_count).filter(|&root| !classes.get(root).is_empty()).collect();
        let mut local_indices = vec![0; transcript_count];
        for &root in &observed_roots {
            izip!(transcripts.get(root), 0..).for_each(|(&transcript, index)| local_indices[transcript] = index);
        }
        let fit_component = |&root: &usize| {
            let mut component = Component::new(transcripts.get(root).iter().map(|&transcript| lengths[transcript]));
            for Class { members, reads } in classes.get(root).iter().map(|&class| &self.classes[class]) {
                let members = izip!(&self.members[members.clone()], &self.likelihoods[members.clone()])
                    .map(|(transcript, &likelihood)| Member { index: local_indices[transcript.index()], likelihood });
                component.add_class(members, *reads);
            }
            component.estimate_reads()
        };
        let mut estimates = vec![0.0; transcript_count];
        for (&root, reads) in izip!(&observed_roots, map_slice(&observed_roots, fit_component)) {
            izip!(transcripts.get(root), reads).for_each(|(&transcript, reads)| estimates[transcript] = reads);
        }
        estimates
    }
}

#[derive(Clone, Copy)]
struct Member {
    /// The transcript's index within its component.
    index: u32,
    likelihood: f32,
}

/// A connected component of transcripts.
struct Component {
    inverse_lengths: Vec<f64>,
    unique_reads: Vec<f64>,
    members: Vec<Member>,
    ambiguous_classes: Vec<Class>,
}

impl Component {
    fn new(lengths: impl Iterator<Item = f64>) -> Self {
        let inverse_lengths: Vec<f64> = lengths.map(f64::recip).collect();
        let unique_reads = vec![0.0; inverse_lengths.len()];
        Self { inverse_lengths, unique_reads, members: Vec::new(), ambiguous_classes: Vec::new() }
    }

    fn add_class(&mut self, members: impl Iterator<Item = Member>, reads: f64) {
        let start = self.members.len();
        self.members.extend(members);
        if let [member] = self.members[start..] {
            self.unique_reads[member.index as usize] += reads;
            self.members.truncate(start);
        } else {
            self.ambiguous_classes.push(Class { members: start..self.members.len(), reads });
        }
    }

    /// Runs one EM step from `reads` to `next`. `rates` is scratch.
    fn run_em_step(&self, reads: &[f64], next: &mut [f64], rates: &mut [f64]) {
        for (rate, reads, inverse_length) in izip!(&mut *rates, reads, &self.inverse_lengths) {
            *rate = reads.max(MIN_READS) * inverse_length;
        }
        next.fill(0.0);
        for class in &self.ambiguous_classes {
            let members = &self.members[class.members.clone()];
            let class_rate: f64 =
                members.iter().map(|member| rates[member.index as usize] * f64::from(member.likelihood)).sum();
            let ratio = class.reads / class_rate;
            members.iter().for_each(|member| next[member.index as usize] += ratio * f64::from(member.likelihood));
        }
        for (next, rate, unique_reads) in izip!(next, &*rates, &self.unique_reads) {
            *next = *next * rate + unique_reads;
        }
    }

    fn estimate_reads(self) -> Vec<f64> {
        if self.ambiguous_classes.is_empty() {
            return self.unique_reads;
        }
        let [uniform, mut reads, mut rates] = std::array::from_fn(|_| vec![1.0; self.unique_reads.len()]);
        self.run_em_step(&uniform, &mut reads, &mut rates);
        find_fixed_point(&mut reads, Target::Reads { tolerance: TOLERANCE }, MAX_CYCLES, |current, next| {
            self.run_em_step(current, next, &mut rates);
        });
        reads
    }
}

/// Estimates the reads of each transcript from `classes`, which yields each class's transcripts and read count.
///
/// Without effective `lengths` the likelihood is undefined, and each class is divided evenly.
///
/// ```
/// use isodelta_model::TranscriptId;
///
/// let [a, b] = [0, 1].map(TranscriptId::new);
/// let classes = [(&[a][..], 30.0), (&[b], 10.0), (&[a, b], 60.0)];
/// let reads = isodelta_quant::estimate_reads(classes.into_iter(), 2, Some(&[1000.0, 1000.0]));
/// assert!((reads[0] - 75.0).abs() < 0.1);
/// ```
pub fn estimate_reads<'a>(
    classes: impl Iterator<Item = (&'a [TranscriptId], f64)>,
    transcript_count: usize,
    lengths: Option<&[f32]>,
) -> Vec<f32> {
    let classes = classes.filter(|&(_, reads)| reads > 0.0);
    let estimates = match lengths {
        Some(lengths) => {
            let mut mixture = Mixture::default();
            classes.for_each(|(members, reads)| mixture.add_class(members.iter().map(|&member| (member, 1.0)), reads));
            mixture.estimate_reads(&lengths[..transcript_count].iter().copied().map(f64::from).collect::<Vec<_>>())
        }
        None => classes.fold(vec![0.0; transcript_count], |mut sums, (members, reads)| {
            members.iter().for_each(|member| sums[member.index()] += reads / members.len() as f64);
            sums
        }),
    };
    estimates.iter().map(|&reads| reads as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn em_recovers_abundances_from_expected_counts() {
        // Transcripts 1 and 3 have 2 and 6 reads per base, on 900 shared bases and on 100 and 20 unique ones.
        let mut mixture = Mixture::default();
        for (members, reads) in [(&[1][..], 200.0), (&[3], 120.0), (&[1, 3], 7200.0), (&[2], 5.0)] {
            mixture.add_class(members.iter().map(|&member| (TranscriptId::new(member), 1.0)), reads);
        }
        let estimates = mixture.estimate_reads(&[50.0, 1000.0, 50.0, 920.0]);
        for (estimate, expected) in estimates.iter().zip([0.0, 2000.0, 5.0, 5520.0]) {
            assert!((estimate - expected).abs() < 2.0, "{estimates:?}");
        }
    }
}
