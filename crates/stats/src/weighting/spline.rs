//! A linear spline basis for the covariates of the hypotheses, constant beyond its outer knots.

use itertools::izip;
use nalgebra::SVector;

use super::{COVARIATE_COUNT, Hypothesis};
use crate::vector::argsort;

const SEGMENT_COUNT: usize = 3;
/// An intercept, then the segments of each covariate.
pub(super) const BASIS_SIZE: usize = 1 + COVARIATE_COUNT * SEGMENT_COUNT;
/// A segment between closer knots is constant.
const MIN_SEGMENT_WIDTH: f32 = 1e-3;

pub(super) type BasisRow = SVector<f64, BASIS_SIZE>;

/// A ramp from 0 to 1 between two knots, minus its mean.
#[derive(Clone, Copy, Debug)]
struct Segment {
    start: f32,
    slope: f32,
    mean: f32,
}

impl Segment {
    fn evaluate_ramp(self, value: f32) -> f32 {
        ((value - self.start) * self.slope).clamp(0.0, 1.0) - self.mean
    }
}

#[derive(Clone, Debug)]
pub(super) struct SplineBasis {
    segments: [[Segment; SEGMENT_COUNT]; COVARIATE_COUNT],
}

impl SplineBasis {
    /// Puts the knots at quantiles of the covariates, weighted by the base weights.
    pub fn new(hypotheses: &[&Hypothesis], knot_quantiles: [f64; SEGMENT_COUNT + 1]) -> Self {
        let total_weight: f64 = hypotheses.iter().map(|hypothesis| hypothesis.base_weight).sum();
        let build_segments = |covariate: usize| {
            let order = argsort(hypotheses.iter().map(|hypothesis| f64::from(hypothesis.covariates[covariate])));
            let values: Vec<f32> = order.iter().map(|&index| hypotheses[index].covariates[covariate]).collect();
            let weights: Vec<f64> = order.iter().map(|&index| hypotheses[index].base_weight / total_weight).collect();
            let knots = knot_quantiles.map(|mut remaining| {
                let index = weights.iter().position(|weight| {
                    remaining -= weight;
                    remaining < 0.0
                });
                index.map_or(0.0, |index| values[index])
            });
            std::array::from_fn(|segment| {
                let (start, width) = (knots[segment], knots[segment + 1] - knots[segment]);
                let uncentred =
                    Segment { start, slope: if width > MIN_SEGMENT_WIDTH { width.recip() } else { 0.0 }, mean: 0.0 };
                let mean: f64 = izip!(&values, &weights)
                    .map(|(&value, weight)| weight * f64::from(uncentred.evaluate_ramp(value)))
                    .sum();
                Segment { mean: mean as f32, ..uncentred }
            })
        };
        Self { segments: std::array::from_fn(build_segments) }
    }

    pub fn build_row(&self, covariates: [f32; COVARIATE_COUNT]) -> BasisRow {
        let mut row = BasisRow::repeat(1.0);
        for (segments, value, entries) in
            izip!(&self.segments, covariates, row.as_mut_slice()[1..].chunks_mut(SEGMENT_COUNT))
        {
            for (segment, entry) in izip!(segments, entries) {
                *entry = f64::from(segment.evaluate_ramp(value));
            }
        }
        row
    }
}
