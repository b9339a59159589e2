//! Proposal directions. They affect the mixing rate, but not the stationary distribution.
//!
//! The reads determine some sums of isoforms precisely and others hardly at all, so the posterior has long linear
//! ridges. A step multiplies one isoform's reads, which suits a proportion near zero. In a *balanced* direction,
//! more abundant *partner* isoforms compensate for the change, with coefficients that follow the ridge.

use itertools::{Itertools, iproduct, izip};
use nalgebra::{DMatrix, DVector};

use crate::model::{ConditionData, GeneModel, Mask, SampleData, iter_bits};

pub const MAX_PARTNERS: usize = 8;
/// A partner costs one logarithm per step, so it must account for this fraction of the residual curvature.
const MIN_PARTNER_CURVATURE: f64 = 0.05;
/// A direction is prior-dominated if the prior has this mean fraction of a sample's information.
const PRIOR_DOMINANCE_THRESHOLD: f32 = 0.35;
/// The major isoform gets a balanced direction if it has fewer effective reads than this per sample.
const MAX_MAJOR_READS: f32 = 10.0;

#[derive(Clone, Copy, Debug)]
pub struct Partner {
    pub isoform: usize,
    /// Its change per unit increase of the direction's isoform.
    pub coefficient: f32,
}

#[derive(Clone, Debug)]
pub struct Direction {
    pub isoform: usize,
    /// Empty for a coordinate direction.
    pub partners: Vec<Partner>,
    /// The derivative of each class's rate.
    pub class_slopes: Vec<f32>,
    /// The derivative of each sample's expected total.
    pub total_slopes: Vec<f32>,
    /// The curvature of the prior, divided by the isoform's concentration.
    pub prior_curvature: f32,
    /// For each sample, the number of unique reads that would give the likelihood the same curvature.
    pub effective_reads: Vec<f32>,
    /// For each sample, the gene total that corresponds to `effective_reads`.
    pub effective_depths: Vec<f32>,
    /// Whether the samples' proportions depend on δ enough to need non-centred updates.
    pub is_prior_dominated: bool,
}

impl Direction {
    fn compute_mean_reads(&self) -> f32 {
        self.effective_reads.iter().sum::<f32>() / self.effective_reads.len() as f32
    }
}

/// The proposal directions of one condition.
#[derive(Clone, Debug, Default)]
pub struct Directions {
    pub major: usize,
    /// Directions that preserve λ: one per minor isoform, then one for the major isoform if it is poorly determined.
    pub balanced: Vec<Direction>,
    /// One direction per isoform without partners, which a partner near zero cannot block.
    pub coordinate: Vec<Direction>,
}

/// Returns the indices of `values` in descending order of value.
fn rank_descending(values: &[f64]) -> Vec<usize> {
    (0..values.len()).sorted_by(|&a, &b| values[b].total_cmp(&values[a])).collect()
}

/// Returns the negative Hessian in x of the log likelihood of the mean sample.
fn compute_information(model: &GeneModel, samples: &[SampleData], proportions: &[f64], depth: f64) -> DMatrix<f64> {
    let mut class_reads = vec![0.0; model.masks.len()];
    for count in samples.iter().flat_map(|sample| model.get_counts(sample)) {
        class_reads[count.class] += f64::from(count.reads) / samples.len() as f64;
    }
    let get_inverse_length = |isoform: usize| f64::from(model.inverse_lengths[isoform]);
    let mut information = DMatrix::zeros(proportions.len(), proportions.len());
    for (&mask, reads) in izip!(&model.masks, class_reads).filter(|&(_, reads)| reads > 0.0) {
        let rate: f64 = iter_bits(mask).map(|isoform| proportions[isoform] * get_inverse_length(isoform)).sum();
        // A class shared with a more abundant gene has more reads than this gene's isoforms can explain.
        let reads = reads.min(depth * iter_bits(mask).map(|isoform| proportions[isoform]).sum::<f64>());
        for row in iter_bits(mask) {
            for column in iter_bits(mask) {
                information[(row, column)] +=
                    reads * get_inverse_length(row) * get_inverse_length(column) / (rate * rate);
            }
        }
    }
    information
}

/// A quadratic approximation to the log posterior of one sample, at the current state.
struct LocalApproximation<'a> {
    model: &'a GeneModel,
    samples: &'a [SampleData],
    sample_proportions: &'a [Vec<f64>],
    proportions: Vec<f64>,
    precision: f64,
    depth: f64,
    likelihood_information: DMatrix<f64>,
    posterior_information: DMatrix<f64>,
}

impl LocalApproximation<'_> {
    fn get_concentration(&self, isoform: usize) -> f32 {
        (self.precision * self.proportions[isoform]) as f32
    }

    fn build_direction(&self, isoform: usize, partners: Vec<Partner>) -> Direction {
        let Self { model, samples, .. } = *self;
        let proportion = self.proportions[isoform];
        let terms = partners.iter().copied().chain([Partner { isoform, coefficient: 1.0 }]).collect_vec();
        let curvature: f64 = iproduct!(&terms, &terms)
            .map(|(a, b)| {
                f64::from(a.coefficient * b.coefficient) * self.likelihood_information[(a.isoform, b.isoform)]
            })
            .sum();
        let effective_depths =
            samples.iter().map(|sample| (curvature * proportion / self.depth) as f32 * sample.depth).collect_vec();
        // One read is subtracted because an absent isoform has that much curvature too.
        let effective_reads = izip!(&effective_depths, self.sample_proportions)
            .map(|(depth, proportions)| (depth * proportions[isoform] as f32 - 1.0).max(0.0))
            .collect_vec();
        let prior_reads = self.get_concentration(isoform) + 0.5;
        let prior_fraction_sum: f32 = effective_reads.iter().map(|reads| prior_reads / (prior_reads + reads)).sum();
        let partner_curvature: f32 = partners
            .iter()
            .map(|partner| {
                partner.coefficient * partner.coefficient * (proportion / self.proportions[partner.isoform]) as f32
            })
            .sum();
        let compute_class_slope = |mask: &Mask| {
            let members = terms.iter().filter(|term| mask >> term.isoform & 1 == 1);
            members.map(|term| term.coefficient * model.inverse_lengths[term.isoform]).sum()
        };
        let compute_total_slope = |sample: &SampleData| {
            sample.depth * terms.iter().map(|term| term.coefficient * sample.length_ratios[term.isoform]).sum::<f32>()
        };
        Direction {
            isoform,
            class_slopes: model.masks.iter().map(compute_class_slope).collect(),
            total_slopes: samples.iter().map(compute_total_slope).collect(),
            prior_curvature: if partners.is_empty() { 1.0 - 0.9 * proportion as f32 } else { 1.0 + partner_curvature },
            is_prior_dominated: prior_fraction_sum > PRIOR_DOMINANCE_THRESHOLD * samples.len() as f32,
            effective_reads,
            effective_depths,
            partners,
        }
    }

    /// Builds the direction of `isoform` in which some `candidates` follow their conditional mean, and `reference`
    /// takes up the remainder so that the total is constant.
    fn build_balanced_direction(&self, isoform: usize, reference: usize, candidates: &[usize]) -> Direction {
        let information = &self.posterior_information;
        let compute_curvature = |a: usize, b: usize| {
            information[(a, b)] - information[(a, reference)] - information[(reference, b)]
                + information[(reference, reference)]
        };
        let solve_partners = |isoforms: &[usize]| {
            let count = isoforms.len();
            let matrix =
                DMatrix::from_fn(count, count, |row, column| compute_curvature(isoforms[row], isoforms[column]));
            let right_side = DVector::from_fn(count, |row, _| -compute_curvature(isoforms[row], isoform));
            let solution = matrix.cholesky().map_or(DVector::zeros(count), |cholesky| cholesky.solve(&right_side));
            izip!(isoforms, &solution)
                .map(|(&isoform, &value)| Partner { isoform, coefficient: value as f32 })
                .collect_vec()
        };
        let all_partners = solve_partners(candidates);
        let reduction: f64 = all_partners
            .iter()
            .map(|partner| f64::from(partner.coefficient) * compute_curvature(partner.isoform, isoform))
            .sum();
        let min_contribution = MIN_PARTNER_CURVATURE * (compute_curvature(isoform, isoform) + reduction);
        let contributions = all_partners
            .iter()
            .map(|partner| f64::from(partner.coefficient).powi(2) * compute_curvature(partner.isoform, partner.isoform))
            .collect_vec();
        let selected =
            rank_descending(&contributions).into_iter().filter(|&index| contributions[index] > min_contribution);
        let mut partners =
            solve_partners(&selected.take(MAX_PARTNERS - 1).map(|index| candidates[index]).collect_vec());
        let coefficient = -1.0 - partners.iter().map(|partner| partner.coefficient).sum::<f32>();
        partners.push(Partner { isoform: reference, coefficient });
        self.build_direction(isoform, partners)
    }
}

impl Directions {
    /// Fits the directions to a state with these read proportions per sample and this Dirichlet `precision`.
    pub fn new(model: &GeneModel, condition: &ConditionData, sample_proportions: &[Vec<f64>], precision: f64) -> Self {
        let (isoform_count, samples) = (model.isoform_count(), model.get_samples(condition));
        let compute_mean_proportion = |isoform: usize| {
            (sample_proportions.iter().map(|proportions| proportions[isoform]).sum::<f64>() / samples.len() as f64)
                .max(1e-6)
        };
        let proportions = (0..isoform_count).map(compute_mean_proportion).collect_vec();
        let depth = samples.iter().map(|sample| f64::from(sample.depth)).sum::<f64>() / samples.len() as f64;
        let likelihood_information = compute_information(model, samples, &proportions, depth);
        let mut posterior_information = likelihood_information.clone();
        for (isoform, proportion) in proportions.iter().enumerate() {
            posterior_information[(isoform, isoform)] += (precision * proportion + 1.0) / proportion.powi(2);
        }
        let ranked = rank_descending(&proportions);
        let approximation = LocalApproximation {
            model,
            samples,
            sample_proportions,
            proportions,
            precision,
            depth,
            likelihood_information,
            posterior_information,
        };

        let (major, mut balanced, mut candidates) = (ranked[0], Vec::new(), Vec::new());
        for &isoform in &ranked[1..] {
            let direction = approximation.build_balanced_direction(isoform, major, &candidates);
            // An isoform whose posterior has mass near zero would block the steps of others.
            if approximation.get_concentration(isoform) + direction.compute_mean_reads() > 1.0 {
                candidates.push(isoform);
            }
            balanced.push(direction);
        }
        if let Some(&second) = ranked.get(1) {
            candidates.retain(|&isoform| isoform != second);
            let direction = approximation.build_balanced_direction(major, second, &candidates);
            if direction.compute_mean_reads() < MAX_MAJOR_READS {
                balanced.push(direction);
            }
        }
        let coordinate = (0..isoform_count).map(|isoform| approximation.build_direction(isoform, Vec::new())).collect();
        Self { major, balanced, coordinate }
    }
}
