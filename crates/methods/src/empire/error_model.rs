//! The error distributions of the two sides of an effect, estimated from their replicates.
//!
//! Each side has a piecewise linear trend of the variance in intensity and, for each band of intensity, an empirical
//! error distribution (EED) of the standardised errors. Their convolutions are the differential ones (DEED).

use std::sync::OnceLock;

use isodelta_stats::vector::argsort;
use itertools::{Itertools, iproduct};

use super::Variant;
use super::distribution::{Distribution, ScoreTable};
use super::split::Split;

const MAX_KNOTS: usize = 30;
const MIN_ERRORS_PER_KNOT: usize = 400;
const MAX_BANDS: usize = 4;
const MIN_ERRORS_PER_BAND: usize = 4000;
/// Differences are tabulated for this many values of the treatment's fraction of the variance.
const FRACTION_COUNT: usize = 5;
const MIN_VARIANCE: f64 = 1e-4;
/// Squared errors are capped at this multiple of their mean, so that one outlier does not distort the trend.
const MAX_SQUARED_ERROR_RATIO: f64 = 16.0;

#[derive(Clone, Copy)]
struct ObservedError {
    /// The mean intensity of the feature on the error's side.
    intensity: f64,
    value: f64,
}

fn sort_by_intensity(errors: &[ObservedError]) -> Vec<ObservedError> {
    argsort(errors.iter().map(|error| error.intensity)).iter().map(|&index| errors[index]).collect()
}

/// Splits `errors` into at most `max_count` chunks of about equal size, at least `min_size` if possible.
fn split_evenly(errors: &[ObservedError], max_count: usize, min_size: usize) -> impl Iterator<Item = &[ObservedError]> {
    errors.chunks(errors.len().div_ceil((errors.len() / min_size).clamp(1, max_count)).max(1))
}

#[derive(Clone, Copy)]
pub(super) struct Knot {
    pub intensity: f64,
    pub variance: f64,
}

#[derive(Clone)]
pub(super) struct VarianceTrend {
    /// Ascending in intensity.
    pub knots: Vec<Knot>,
}

impl VarianceTrend {
    fn fit(errors: &[ObservedError]) -> Self {
        let fit_knot = |chunk: &[ObservedError]| {
            let compute_mean_square =
                |cap: f64| chunk.iter().map(|error| error.value.powi(2).min(cap)).sum::<f64>() / chunk.len() as f64;
            let variance = compute_mean_square(MAX_SQUARED_ERROR_RATIO * compute_mean_square(f64::INFINITY));
            Knot { intensity: chunk[chunk.len() / 2].intensity, variance: variance.max(MIN_VARIANCE) }
        };
        Self { knots: split_evenly(&sort_by_intensity(errors), MAX_KNOTS, MIN_ERRORS_PER_KNOT).map(fit_knot).collect() }
    }

    #[inline]
    pub fn interpolate_variance(&self, intensity: f64) -> f64 {
        let next = self.knots.partition_point(|knot| knot.intensity < intensity);
        match (self.knots.get(next.wrapping_sub(1)), self.knots.get(next)) {
            (Some(low), Some(high)) => {
                low.variance
                    + (high.variance - low.variance) * (intensity - low.intensity) / (high.intensity - low.intensity)
            }
            (low, high) => low.or(high).map_or(1.0, |knot| knot.variance),
        }
    }
}

/// The error distribution of one side.
#[derive(Clone)]
pub(super) struct SideErrors {
    pub trend: VarianceTrend,
    /// The intensity at which each band but the first starts.
    band_starts: Vec<f64>,
    distributions: Vec<Distribution>,
    /// One per band.
    pub score_tables: Vec<ScoreTable>,
}

impl SideErrors {
    fn fit(trend: VarianceTrend, standardised_errors: &[ObservedError]) -> Self {
        let errors = sort_by_intensity(standardised_errors);
        let bands = split_evenly(&errors, MAX_BANDS, MIN_ERRORS_PER_BAND).pad_using(1, |_| &[]).collect_vec();
        let distributions =
            bands.iter().map(|band| Distribution::from_errors(band.iter().map(|error| error.value))).collect_vec();
        Self {
            trend,
            band_starts: bands[1..].iter().map(|band| band[0].intensity).collect(),
            score_tables: distributions.iter().map(Distribution::tabulate_scores).collect(),
            distributions,
        }
    }

    #[inline]
    pub fn find_band(&self, intensity: f64) -> usize {
        self.band_starts.partition_point(|&start| start <= intensity)
    }

    /// Returns the density of the standardised errors, averaged over the bands.
    pub fn compute_density(&self, error: f64) -> f64 {
        self.distributions.iter().map(|distribution| distribution.get_density(error)).sum::<f64>()
            / self.distributions.len() as f64
    }
}

/// Runs `fit_side` for both sides, or once if they share their errors.
fn fit_both_sides<T: Clone + Send>(is_pooled: bool, fit_side: impl Fn(usize) -> T + Sync) -> [T; 2] {
    if is_pooled { std::array::repeat(fit_side(0)) } else { rayon::join(|| fit_side(0), || fit_side(1)).into() }
}

pub(super) struct ErrorModel {
    /// The baseline and the treatment.
    pub sides: [SideErrors; 2],
    /// Indexed by the two bands and the variance fraction, and computed on first use.
    difference_tables: Vec<OnceLock<ScoreTable>>,
}

impl ErrorModel {
    pub fn fit(splits: &[Split], variant: Variant) -> Self {
        let has_residuals = |side: usize| {
            splits.iter().flat_map(|split| &split.sides[side].residuals).any(|residual| residual.df > 0.0)
        };
        // A side with one sample has no residuals, and uses those of the other side.
        let is_pooled = variant == Variant::MsEmpire || !has_residuals(0) || !has_residuals(1);
        let collect_errors = |side: usize, compute_scale: &(dyn Fn(&Split, usize) -> f64 + Sync)| {
            let mut errors = Vec::new();
            for (split, side) in iproduct!(splits, if is_pooled { 0..2 } else { side..side + 1 }) {
                let (scale, intensity) = (compute_scale(split, side), split.sides[side].mean_intensity);
                let residuals = split.sides[side].residuals.iter().filter(|residual| residual.df > 0.0);
                errors.extend(residuals.map(|residual| ObservedError { intensity, value: residual.value / scale }));
            }
            errors
        };
        let trends = fit_both_sides(is_pooled, |side| VarianceTrend::fit(&collect_errors(side, &|_, _| 1.0)));
        let compute_error_sd = |split: &Split, side: usize| {
            let variances = [0, 1].map(|side| trends[side].interpolate_variance(split.sides[side].mean_intensity));
            variances[side].sqrt() * split.compute_moderated_scale(variances)
        };
        Self {
            sides: fit_both_sides(is_pooled, |side| {
                SideErrors::fit(trends[side].clone(), &collect_errors(side, &compute_error_sd))
            }),
            difference_tables: vec![OnceLock::new(); MAX_BANDS * MAX_BANDS * FRACTION_COUNT],
        }
    }

    /// Returns the scores of treatment minus baseline, if the treatment has `variance_fraction` of the variance.
    #[inline]
    pub fn get_difference_table(&self, bands: [usize; 2], variance_fraction: f64) -> &ScoreTable {
        let step = ((variance_fraction * FRACTION_COUNT as f64) as usize).min(FRACTION_COUNT - 1);
        self.difference_tables[(bands[0] * MAX_BANDS + bands[1]) * FRACTION_COUNT + step].get_or_init(|| {
            let [baseline, treatment] = [0, 1].map(|side| &self.sides[side].distributions[bands[side]]);
            treatment.compute_difference(baseline, (step as f64 + 0.5) / FRACTION_COUNT as f64).tabulate_scores()
        })
    }
}
