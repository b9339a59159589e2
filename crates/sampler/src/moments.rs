//! Running sums of the draws, from which the posterior moments and the convergence diagnostics are computed.
//!
//! The monitored quantities are each √θ_k, with θ the transcript proportions, and log δ₊. Each chain's draws are
//! summed in two halves for split R-hat. When a run is doubled, all draws so far become the first half.

use fearless_simd::prelude::*;
use itertools::izip;
use nalgebra::DMatrix;

use crate::dirichlet::Dirichlet;
use crate::lanes::{CHAIN_COUNT, Lanes, average_lanes, splat};

/// The moments of a marginal posterior.
#[derive(Clone, Copy, Debug)]
pub struct Marginal {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
}

/// The posterior of one condition of one gene.
#[derive(Clone, Debug)]
pub struct ConditionPosterior {
    /// The index of the condition among the design's groups.
    pub group: usize,
    /// Each isoform's proportion θ of the gene's transcripts.
    pub proportions: Vec<Marginal>,
    /// The mean of √θ, which is much closer to normal than θ.
    pub sqrt_means: Vec<f64>,
    /// The covariance of √θ.
    pub sqrt_covariance: DMatrix<f64>,
    /// log δ₊.
    pub log_precision: Marginal,
    /// The maximum split R-hat of √θ and log δ₊.
    pub rhat: f64,
    /// Their minimum effective sample size.
    pub ess: f64,
}

/// All sums are of differences from `origins`, which avoids cancellation in `f32`.
pub struct RunningMoments<S: Simd> {
    origins: Vec<f32>,
    half_sums: [Vec<Lanes<S>>; 2],
    /// The lower triangle of the sums of products, packed by row.
    product_sums: Vec<Lanes<S>>,
    proportion_sums: Vec<Lanes<S>>,
    proportion_square_sums: Vec<Lanes<S>>,
    /// Scratch for the current draw.
    draw: Vec<Lanes<S>>,
    draw_count: usize,
}

#[inline(always)]
fn write_draw<S: Simd>(draw: &mut [Lanes<S>], dirichlet: &Dirichlet<S>, inverse_lengths: &[f32]) {
    let mut total = splat(draw[0].simd, 0.0);
    for (component, &inverse_length) in dirichlet.components.iter().zip(inverse_lengths) {
        total = component.concentration.value.mul_add(inverse_length, total);
    }
    for (value, component, &inverse_length) in izip!(&mut *draw, &dirichlet.components, inverse_lengths) {
        *value = (component.concentration.value * inverse_length / total).sqrt();
    }
    draw[inverse_lengths.len()] = dirichlet.precision.concentration.log;
}

#[inline]
fn get_packed_index(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl<S: Simd> RunningMoments<S> {
    /// Creates empty sums, with the current mean of the chains as their origin.
    pub fn new(simd: S, dirichlet: &Dirichlet<S>, inverse_lengths: &[f32]) -> Self {
        let (zero, dimension) = (splat(simd, 0.0), inverse_lengths.len() + 1);
        let mut draw = vec![zero; dimension];
        write_draw(&mut draw, dirichlet, inverse_lengths);
        Self {
            origins: draw.iter().map(|values| average_lanes(values) as f32).collect(),
            half_sums: [vec![zero; dimension], vec![zero; dimension]],
            product_sums: vec![zero; get_packed_index(dimension, 0)],
            proportion_sums: vec![zero; inverse_lengths.len()],
            proportion_square_sums: vec![zero; inverse_lengths.len()],
            draw,
            draw_count: 0,
        }
    }

    #[inline(always)]
    pub fn record_draw(&mut self, dirichlet: &Dirichlet<S>, inverse_lengths: &[f32]) {
        write_draw(&mut self.draw, dirichlet, inverse_lengths);
        for (sum, square_sum, &value, origin) in
            izip!(&mut self.proportion_sums, &mut self.proportion_square_sums, &self.draw, &self.origins)
        {
            let proportion = value.mul_add(value, -origin * origin);
            *sum += proportion;
            *square_sum = proportion.mul_add(proportion, *square_sum);
        }
        for row in 0..self.draw.len() {
            self.draw[row] -= self.origins[row];
            self.half_sums[1][row] += self.draw[row];
            for (sum, &other) in self.product_sums[get_packed_index(row, 0)..].iter_mut().zip(&self.draw[..=row]) {
                *sum = other.mul_add(self.draw[row], *sum);
            }
        }
        self.draw_count += 1;
    }

    /// Moves all draws so far into the first half.
    pub fn merge_halves(&mut self) {
        let [first, second] = &mut self.half_sums;
        for (first, second) in first.iter_mut().zip(second) {
            (*first, *second) = (*first + *second, splat(second.simd, 0.0));
        }
    }

    /// The two halves must have equal lengths.
    pub fn compute_posterior(&self, group: usize) -> ConditionPosterior {
        let (draw_count, isoform_count) = (self.draw_count as f64, self.proportion_sums.len());
        let compute_mean = |sums: Lanes<S>| average_lanes(&sums) / draw_count;
        let [first_half, second_half] = &self.half_sums;
        let offsets: Vec<f64> =
            izip!(first_half, second_half).map(|(&first, &second)| compute_mean(first + second)).collect();
        let compute_covariance = |row: usize, column: usize| {
            compute_mean(self.product_sums[get_packed_index(row.max(column), row.min(column))])
                - offsets[row] * offsets[column]
        };
        let (mut rhat, mut ess) = (1.0_f64, draw_count * CHAIN_COUNT as f64);
        let (half_length, sequence_count) = (0.5 * draw_count, 2.0 * CHAIN_COUNT as f64);
        for (index, offset) in offsets.iter().enumerate() {
            let means =
                first_half[index].iter().chain(second_half[index].iter()).map(|&sum| f64::from(sum) / half_length);
            let between = means.map(|mean| (mean - offset).powi(2)).sum::<f64>() / sequence_count;
            let within = (compute_covariance(index, index) - between).max(1e-30);
            let pooled = within + between * sequence_count / (sequence_count - 1.0);
            rhat = rhat.max((pooled * (half_length - 1.0) / (within * half_length)).sqrt());
            // The half chains are nearly independent, so the variance of their means estimates the Monte Carlo error.
            ess = ess.min((sequence_count - 1.0) * pooled / between);
        }
        let summarise_proportion = |isoform: usize| {
            let (origin, offset) = (self.origins[isoform], compute_mean(self.proportion_sums[isoform]));
            let variance = compute_mean(self.proportion_square_sums[isoform]) - offset * offset;
            Marginal { mean: (f64::from(origin * origin) + offset).max(0.0), sd: variance.max(0.0).sqrt() }
        };
        let get_mean = |index: usize| f64::from(self.origins[index]) + offsets[index];
        ConditionPosterior {
            group,
            proportions: (0..isoform_count).map(summarise_proportion).collect(),
            sqrt_means: (0..isoform_count).map(get_mean).collect(),
            sqrt_covariance: DMatrix::from_fn(isoform_count, isoform_count, compute_covariance),
            log_precision: Marginal {
                mean: get_mean(isoform_count),
                sd: compute_covariance(isoform_count, isoform_count).max(0.0).sqrt(),
            },
            rhat,
            ess,
        }
    }
}
