//! Empirical distributions of standardised errors on a fixed grid, their differences, and their normal scores.

use isodelta_stats::distributions::invert_ln_normal_tail;
use isodelta_stats::vector::{add_scaled, normalise_sum};

/// In standard deviations.
const BIN_WIDTH: f64 = 0.05;
/// The index of the bin at zero, and the number of bins on each side of it.
const ZERO_BIN: usize = 240;
const BIN_COUNT: usize = 2 * ZERO_BIN + 1;
/// The pseudo-count of standard normal errors, which determine the shape if there are few observations.
const NORMAL_PSEUDO_COUNT: f64 = 200.0;
/// The bandwidth of the kernel that smooths the discreteness of integer counts.
const BANDWIDTH: f64 = 0.1;
/// The empirical tails are used up to the last this many errors, and to this tail probability.
const MIN_TAIL_COUNT: f64 = 5.0;
const MIN_TAIL_PROBABILITY: f64 = 2e-4;

fn get_bin_centre(bin: usize) -> f64 {
    (bin as f64 - ZERO_BIN as f64) * BIN_WIDTH
}

fn discretise_normal(sd: f64) -> Vec<f64> {
    let mut masses: Vec<f64> =
        (0..BIN_COUNT).map(|bin| (-0.5 * (get_bin_centre(bin) / sd).powi(2).min(200.0)).exp()).collect();
    normalise_sum(&mut masses);
    masses
}

/// Divides `weight` linearly between the two bins nearest to `value`.
#[inline]
fn add_to_histogram(masses: &mut [f64], value: f64, weight: f64) {
    let position = (value / BIN_WIDTH + ZERO_BIN as f64).clamp(0.0, 2.0 * ZERO_BIN as f64 - 1e-9);
    masses[position as usize] += weight * (1.0 - position.fract());
    masses[position as usize + 1] += weight * position.fract();
}

/// Returns the distribution of a sum. Mass beyond the grid is added to the outermost bins.
fn convolve_masses(first: &[f64], second: &[f64]) -> Vec<f64> {
    let mut extended = vec![0.0; 2 * BIN_COUNT - 1];
    for (bin, &mass) in first.iter().enumerate().filter(|&(_, &mass)| mass > 1e-15) {
        add_scaled(&mut extended[bin..], mass, second);
    }
    let mut masses = extended[ZERO_BIN..][..BIN_COUNT].to_vec();
    masses[0] += extended[..ZERO_BIN].iter().sum::<f64>();
    masses[BIN_COUNT - 1] += extended[ZERO_BIN + BIN_COUNT..].iter().sum::<f64>();
    masses
}

#[derive(Clone, Debug)]
pub(super) struct Distribution {
    /// The probability of each bin.
    masses: Vec<f64>,
    /// The number of errors from which it was estimated, including the pseudo-count.
    error_count: f64,
}

impl Distribution {
    pub fn from_errors(errors: impl Iterator<Item = f64>) -> Self {
        let mut histogram = vec![0.0; BIN_COUNT];
        errors.for_each(|error| add_to_histogram(&mut histogram, error, 1.0));
        let mut masses = convolve_masses(&discretise_normal(BANDWIDTH), &histogram);
        add_scaled(&mut masses, NORMAL_PSEUDO_COUNT, &discretise_normal(1.0));
        Self { error_count: normalise_sum(&mut masses), masses }
    }

    /// Returns the masses of the variable times `factor`.
    fn rescale_masses(&self, factor: f64) -> Vec<f64> {
        let mut histogram = vec![0.0; BIN_COUNT];
        for (bin, &mass) in self.masses.iter().enumerate() {
            add_to_histogram(&mut histogram, factor * get_bin_centre(bin), mass);
        }
        histogram
    }

    /// Returns the distribution of √f·X − √(1 − f)·Y, with X from `self`, Y from `other`, and f `variance_fraction`.
    pub fn compute_difference(&self, other: &Self, variance_fraction: f64) -> Self {
        Self {
            masses: convolve_masses(
                &self.rescale_masses(variance_fraction.sqrt()),
                &other.rescale_masses(-(1.0 - variance_fraction).sqrt()),
            ),
            error_count: self.error_count.min(other.error_count),
        }
    }

    pub fn get_density(&self, value: f64) -> f64 {
        self.masses.get((value / BIN_WIDTH + ZERO_BIN as f64).round() as usize).map_or(0.0, |mass| mass / BIN_WIDTH)
    }

    pub fn tabulate_scores(&self) -> ScoreTable {
        let min_tail = (MIN_TAIL_COUNT / self.error_count).max(MIN_TAIL_PROBABILITY);
        let (mut cumulative, mut bins, mut scores) = (0.0, Vec::new(), Vec::new());
        for (bin, mass) in self.masses.iter().enumerate() {
            cumulative += mass;
            let mid_probability = cumulative - 0.5 * mass;
            if (min_tail..1.0 - min_tail).contains(&mid_probability) {
                bins.push(bin);
                scores.push(-invert_ln_normal_tail(mid_probability.ln()));
            }
        }
        // Beyond the tabulated range, the score is proportional to the value.
        let [lower_slope, upper_slope] = [0, scores.len() - 1]
            .map(|end| scores[end].abs().max(1.0) / get_bin_centre(bins[end]).abs().max(BIN_WIDTH) * BIN_WIDTH);
        ScoreTable { first_value: get_bin_centre(bins[0]), scores, lower_slope, upper_slope }
    }
}

/// The normal scores Φ⁻¹(F(x)) of a distribution F, at consecutive bin centres.
#[derive(Clone, Debug)]
pub(super) struct ScoreTable {
    first_value: f64,
    scores: Vec<f64>,
    /// The change in score per bin, below and above the table.
    lower_slope: f64,
    upper_slope: f64,
}

impl ScoreTable {
    #[inline]
    pub fn interpolate_score(&self, value: f64) -> f64 {
        let (position, last) = ((value - self.first_value) / BIN_WIDTH, self.scores.len() - 1);
        let bin = position as usize;
        match position {
            ..0.0 => self.scores[0] + position * self.lower_slope,
            _ if bin >= last => self.scores[last] + (position - last as f64) * self.upper_slope,
            _ => self.scores[bin] + (position - bin as f64) * (self.scores[bin + 1] - self.scores[bin]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn difference_of_exponentials_has_laplace_scores() {
        let errors = Distribution::from_errors((0..200_000).map(|index| -((f64::from(index) + 0.5) / 2e5).ln() - 1.0));
        let table = errors.compute_difference(&errors, 0.5).tabulate_scores();
        for difference in [0.5, 1.0, 2.5, 4.0] {
            let expected = invert_ln_normal_tail(0.5_f64.ln() - difference * std::f64::consts::SQRT_2);
            assert!((table.interpolate_score(difference) - expected).abs() < 0.03, "{difference}");
            assert!((table.interpolate_score(-difference) + expected).abs() < 0.03, "-{difference}");
        }
        assert!(table.interpolate_score(200.0) > table.interpolate_score(100.0) + 1.0);
    }
}
