//! One gene's factor of the posterior.
//!
//! In sample i, isoform k has x_ik expected reads. The gene's total is λ_i = Σ_k x_ik, and its read proportions are
//! π_i = x_i/λ_i. With l_k the isoform's median effective length and w_ik its length in sample i divided by l_k:
//!
//! - class j has a Poisson count with rate ∝ Σ_{k∈j} x_ik/l_k, and the sample's total has mean Σ_k x_ik·w_ik;
//! - π_i ~ Dirichlet(δ_c) in condition c, and λ_i ~ Gamma(½, 0);
//! - δ_c/δ_c₊ is symmetric Dirichlet, and the log precisions log δ_c₊ are normal and correlated between conditions.
//!
//! The rate of a class that spans genes is the sum of their rates, so no read is counted twice.

use std::ops::Range;

/// A set of a gene's modelled isoforms, with one bit per isoform.
pub type Mask = u64;

/// Returns the indices of the set bits, ascending.
#[inline]
pub fn iter_bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// The shape of the gamma prior on λ.
pub const ABUNDANCE_SHAPE: f32 = 0.5;
/// The concentration of the Dirichlet prior on a condition's mean proportions.
pub const MEAN_CONCENTRATION: f32 = 1.0;
/// The prior correlation between the log precisions of two conditions.
pub const PRECISION_CORRELATION: f32 = 0.8;
/// The prior is truncated to the values of δ₊ and δ_k at which `f32` arithmetic is accurate.
pub const MIN_PRECISION: f32 = 0.05;
pub const MAX_PRECISION: f32 = 20_000.0;
pub const MIN_CONCENTRATION: f32 = 1e-9;

/// A normal prior.
#[derive(Clone, Copy, Debug, Default)]
pub struct NormalPrior {
    /// The mean.
    pub mean: f32,
    /// The standard deviation.
    pub sd: f32,
}

/// A sample's reads in one equivalence class.
#[derive(Clone, Copy, Debug)]
pub struct ClassCount {
    /// An index into [`GeneModel::masks`].
    pub class: usize,
    /// The read count.
    pub reads: f32,
}

/// The contributions of other genes to a [`ClassCount`] whose class spans genes.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The rate of the transcripts that are not sampled, in reads per base.
    pub fixed_rate: f32,
    /// The cluster's accumulator for this class and sample, if several sampled genes contribute.
    pub slot: Option<usize>,
}

/// A sample that has reads in the gene's classes.
#[derive(Clone, Debug)]
pub struct SampleData {
    /// Its range of [`GeneModel::counts`], with the linked counts last.
    pub counts: Range<usize>,
    /// Its range of [`GeneModel::links`], with one link per linked count.
    pub links: Range<usize>,
    /// The quantifier's estimate of each isoform's reads, which initialises the chains.
    pub estimated_reads: Vec<f64>,
    /// x is stored divided by this, so that λ is near one.
    pub depth: f32,
    /// w: each isoform's effective length divided by its median.
    pub length_ratios: Vec<f32>,
}

/// A condition that has at least one such sample.
#[derive(Clone, Debug)]
pub struct ConditionData {
    /// Its index among the design's groups.
    pub group: usize,
    /// Its range of [`GeneModel::samples`].
    pub samples: Range<usize>,
    /// Whether it has enough reads for its posterior to be reported.
    pub is_reported: bool,
}

/// One gene's data and prior.
#[derive(Clone, Debug, Default)]
pub struct GeneModel {
    /// Identifies the gene's stream of random numbers.
    pub stream: u64,
    /// 1/l for each isoform.
    pub inverse_lengths: Vec<f32>,
    /// The isoforms of each class.
    pub masks: Vec<Mask>,
    /// The non-zero class counts of all samples.
    pub counts: Vec<ClassCount>,
    /// The links of all samples.
    pub links: Vec<Link>,
    /// The samples, ordered by condition.
    pub samples: Vec<SampleData>,
    /// The conditions.
    pub conditions: Vec<ConditionData>,
    /// The prior of log δ₊.
    pub precision_prior: NormalPrior,
}

impl GeneModel {
    #[inline]
    pub(crate) fn isoform_count(&self) -> usize {
        self.inverse_lengths.len()
    }

    #[inline]
    pub(crate) fn get_samples(&self, condition: &ConditionData) -> &[SampleData] {
        &self.samples[condition.samples.clone()]
    }

    #[inline]
    pub(crate) fn get_counts(&self, sample: &SampleData) -> &[ClassCount] {
        &self.counts[sample.counts.clone()]
    }

    pub(crate) fn iter_slots(&self) -> impl Iterator<Item = usize> {
        self.links.iter().filter_map(|link| link.slot)
    }
}
