//! Location estimators that are robust to a minority of outliers.

use crate::vector::find_max;

/// The half-width of the biweight kernel, in median absolute deviations.
const BIWEIGHT_HALF_WIDTH: f64 = 4.0;
const SCALE_ITERATIONS: usize = 3;
const LOCATION_ITERATIONS: usize = 5;

/// Returns the median, or `None` for an empty slice. Reorders `values`.
pub fn compute_median(values: &mut [f64]) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    let (middle, is_odd) = (values.len() / 2, values.len() % 2 == 1);
    let (lower_half, &mut upper_median, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    Some(if is_odd { upper_median } else { 0.5 * (find_max(lower_half) + upper_median) })
}

/// Returns Tukey's biweight location of `values` with these `weights`, started at the median.
///
/// Unlike a trimmed mean, it is unaffected by a large minority that lies on one side of the mode.
pub fn compute_biweight_location(values: &[f64], weights: &[f64]) -> Option<f64> {
    let mut scratch = values.to_vec();
    let mut location = compute_median(&mut scratch)?;
    for _ in 0..SCALE_ITERATIONS {
        for (deviation, value) in scratch.iter_mut().zip(values) {
            *deviation = (value - location).abs();
        }
        let half_width = BIWEIGHT_HALF_WIDTH * compute_median(&mut scratch)?;
        if half_width <= 0.0 {
            break;
        }
        for _ in 0..LOCATION_ITERATIONS {
            let (mut shift, mut total_weight) = (0.0, 0.0);
            for (value, weight) in values.iter().zip(weights) {
                let distance = (value - location) / half_width;
                let weight = weight * (1.0 - distance * distance).max(0.0).powi(2);
                shift += weight * distance;
                total_weight += weight;
            }
            if total_weight > 0.0 {
                location += half_width * shift / total_weight;
            }
        }
    }
    Some(location)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_handles_empty_odd_and_even_lengths() {
        assert_eq!(compute_median(&mut []), None);
        assert_eq!(compute_median(&mut [3.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(compute_median(&mut [4.0, 1.0, 3.0, 2.0]), Some(2.5));
    }

    #[test]
    fn biweight_location_ignores_one_sided_outliers() {
        let inliers = (-100..=100).map(|step| 1.0 + f64::from(step) / 500.0);
        let values: Vec<f64> = inliers.chain([3.0; 100]).collect();
        assert!((compute_biweight_location(&values, &[1.0; 301]).unwrap() - 1.0).abs() < 1e-3);
    }
}
