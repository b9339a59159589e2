//! Slice arithmetic with a fixed order of summation, so that results do not depend on the CPU.

const LANE_COUNT: usize = 4;
/// `exp` of a smaller value is below the rounding error of a sum that contains 1.
const MIN_SOFTMAX_EXPONENT: f64 = -37.0;

/// Returns the dot product of two slices of equal length.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    debug_assert_eq!(left.len(), right.len());
    let (left_chunks, left_remainder) = left.as_chunks::<LANE_COUNT>();
    let (right_chunks, right_remainder) = right.as_chunks::<LANE_COUNT>();
    let mut sums = [0.0; LANE_COUNT];
    for (x, y) in left_chunks.iter().zip(right_chunks) {
        for lane in 0..LANE_COUNT {
            sums[lane] += x[lane] * y[lane];
        }
    }
    let remainder: f64 = left_remainder.iter().zip(right_remainder).map(|(x, y)| x * y).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + remainder
}

/// Adds `factor` times `source` to `target`, up to the length of the shorter slice.
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// Multiplies every value by `factor`.
#[inline]
pub fn scale_values(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// Scales `values` to sum to one if their sum is positive, and returns the original sum.
#[inline]
pub fn normalise_sum(values: &mut [f64]) -> f64 {
    let total: f64 = values.iter().sum();
    if total > 0.0 {
        scale_values(values, total.recip());
    }
    total
}

/// Returns the maximum, or negative infinity for an empty slice. NaN is ignored.
#[inline]
pub fn find_max(values: &[f64]) -> f64 {
    values.iter().fold(f64::NEG_INFINITY, |max, &value| if value > max { value } else { max })
}

/// Converts log weights to probabilities, and returns the log of the sum of the weights.
#[inline]
pub fn apply_softmax(values: &mut [f64]) -> f64 {
    let max = find_max(values);
    for value in values.iter_mut() {
        // `exp` dominates the run time, so negligible terms skip it.
        *value = if *value - max > MIN_SOFTMAX_EXPONENT { (*value - max).exp() } else { 0.0 };
    }
    max + normalise_sum(values).ln()
}

/// Returns at most `max_count` evenly spaced items.
pub fn subsample_evenly<T>(items: &[T], max_count: usize) -> impl ExactSizeIterator<Item = &T> {
    let count = items.len().min(max_count);
    (0..count).map(move |index| &items[index * items.len() / count])
}

/// Sorts in ascending order. Callers share this function because each `sort_by` closure compiles its own sort.
pub fn sort_ascending(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
}

/// Returns the indices that sort `keys` in ascending order. Equal keys keep their order; negate the keys for
/// descending order.
pub fn argsort(keys: impl IntoIterator<Item = f64>) -> Vec<usize> {
    sort_indexed_keys(keys.into_iter().enumerate().collect())
}

fn sort_indexed_keys(mut entries: Vec<(usize, f64)>) -> Vec<usize> {
    entries.sort_by(|(_, left), (_, right)| left.total_cmp(right));
    entries.iter().map(|&(index, _)| index).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn argsort_is_stable() {
        assert_eq!(argsort([2.0, 1.0, 2.0, -1.0, 1.0]), [3, 1, 4, 0, 2]);
    }

    #[test]
    fn subsample_evenly_spans_the_slice() {
        let items: Vec<usize> = (0..10).collect();
        assert!(subsample_evenly(&items, 4).eq(&[0, 2, 5, 7]));
        assert!(subsample_evenly(&items, 99).eq(&items));
    }
}
