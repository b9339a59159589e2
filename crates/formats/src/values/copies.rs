//! Finding samples that are copies or multiples of one another.
//!
//! A copy has no residual variance, which would make every difference significant.

use itertools::Itertools;
use rayon::prelude::*;

use super::InvalidSamples;
use crate::quote_value;

/// From this value on, two independent counts rarely agree to within rounding.
const MIN_COMPARED_VALUE: f32 = 30.0;
const MIN_COMPARED_COUNT: usize = 20;
const MAX_PROBE_COUNT: usize = 256;
/// Two samples are copies if this fraction of the compared values is proportional.
const MIN_PROPORTIONAL_FRACTION: f64 = 0.8;
/// Two samples with fewer non-zero values than this could be equal by coincidence.
const MIN_EQUAL_COUNT: usize = 100;
/// Each sample is compared with this many others, the nearest by its sort key.
const NEIGHBOUR_COUNT: usize = 16;

struct Probe {
    sample: usize,
    values: Vec<f32>,
    /// A pseudorandom projection that does not depend on the sample's scale.
    sort_key: f64,
}

impl Probe {
    fn new(sample: usize, values: Vec<f32>) -> Self {
        let weigh_value = |(&value, index): (&f32, u32)| f64::from(value) * f64::from(index.wrapping_mul(0x9E37_79B9));
        let total: f64 = values.iter().copied().map(f64::from).sum();
        Self { sample, sort_key: values.iter().zip(0..).map(weigh_value).sum::<f64>() / total, values }
    }

    /// The factor by which `other` is a multiple of this sample, if it is one.
    fn find_factor(&self, other: &Self) -> Option<f32> {
        let pairs = self.values.iter().zip(&other.values).filter(|&(a, b)| a.min(*b) >= MIN_COMPARED_VALUE);
        let mut ratios = pairs.clone().map(|(a, b)| b / a).collect_vec();
        let count = Some(ratios.len()).filter(|&count| count >= MIN_COMPARED_COUNT)?;
        let (_, &mut factor, _) = ratios.select_nth_unstable_by(count / 2, f32::total_cmp);
        let is_proportional = |&(a, b): &(&f32, &f32)| (b - factor * a).abs() <= 0.5 * (1.0 + factor) + 1e-4 * b;
        (pairs.filter(is_proportional).count() as f64 >= MIN_PROPORTIONAL_FRACTION * count as f64).then_some(factor)
    }
}

/// Selects up to [`MAX_PROBE_COUNT`] rows with large values, or else with any.
fn select_probe_rows(columns: &[&[f32]]) -> Vec<usize> {
    let mut maxima = vec![0.0_f32; columns[0].len()];
    for column in columns.iter().step_by(columns.len().div_ceil(NEIGHBOUR_COUNT)) {
        maxima.iter_mut().zip(*column).for_each(|(max, &value)| *max = value.max(*max));
    }
    let mut rows = maxima.iter().positions(|&max| max >= 3.0 * MIN_COMPARED_VALUE).collect_vec();
    if rows.len() < MAX_PROBE_COUNT {
        rows = maxima
            .iter()
            .enumerate()
            .k_largest_by_key(MAX_PROBE_COUNT, |&(row, max)| (max.to_bits(), row))
            .map(|(row, _)| row)
            .collect();
    }
    rows.iter().copied().step_by(rows.len().div_ceil(MAX_PROBE_COUNT).max(1)).collect()
}

/// Lists the samples that repeat another, given the `columns` of values and the `names` of all.
pub fn find_copies(columns: &[&[f32]], names: &[&str]) -> Vec<InvalidSamples> {
    let rows = select_probe_rows(columns);
    let probes = columns
        .iter()
        .enumerate()
        .map(|(sample, column)| Probe::new(sample, rows.iter().map(|&row| column[row]).collect()));
    let probes = probes.sorted_by(|a, b| a.sort_key.total_cmp(&b.sort_key)).collect_vec();
    let describe_copy = |original: &Probe, copy: &Probe| {
        let values = columns[copy.sample];
        let is_equal = original.values == copy.values && columns[original.sample] == values;
        let relation = match original.find_factor(copy) {
            Some(_) if is_equal => "exactly the same values".to_owned(),
            Some(factor) => format!("the same values, apart from a factor of {factor:.2}"),
            None if is_equal && values.iter().filter(|&&value| value > 0.0).count() >= MIN_EQUAL_COUNT => {
                "exactly the same values".to_owned()
            }
            None => return None,
        };
        let [first, second] = [original, copy].map(|probe| quote_value(names[probe.sample]));
        let hint = "One is a copy of the other: correct its data, or delete its row";
        Some(InvalidSamples {
            sample: copy.sample,
            message: format!("samples {first} and {second} have {relation}"),
            hint,
        })
    };
    let find_original = |(rank, probe): (usize, &Probe)| {
        probes[..rank].iter().rev().take(NEIGHBOUR_COUNT).find_map(|other| describe_copy(other, probe))
    };
    let mut copies: Vec<_> = probes.par_iter().enumerate().filter_map(find_original).collect();
    copies.sort_by_key(|copy| copy.sample);
    copies
}
