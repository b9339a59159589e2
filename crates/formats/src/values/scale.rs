//! Distinguishing read counts from normalised or log-transformed values, which do not show their sampling variance.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;

use super::{InvalidSamples, format_samples};

/// An upper bound on the log2 of a read count.
const MAX_LOG2_COUNT: f32 = 30.0;
/// Rounding changes the sum of a sample's TPM by less than this, unless it is to integers.
const MILLION_TOLERANCE: f64 = 200.0;
/// A sample with fewer positive values is judged only together with the others.
const MIN_POSITIVE_COUNT: usize = 100;
/// With a smaller expected count than this, a feature has no read or one.
const MAX_RARE_READS: f64 = 0.25;
/// Real estimates give at least 0.74 for [`estimate_value_of_one_read`], and FPKM gives 0.2 to 0.6.
const MIN_VALUE_OF_ONE_READ: f64 = 0.6;
/// The sums over two samples at which their difference is compared with the binomial variance.
const LOW_COUNT_SUMS: RangeInclusive<f32> = 4.0..=12.0;
/// The mean of min(z², 1) is 0.52 for Poisson counts, and biological variation increases it.
const MIN_CLIPPED_VARIANCE: f64 = 0.3;

/// Summary statistics of one sample's positive values.
struct ColumnSummary {
    total: f64,
    max: f32,
    positive_count: usize,
    integer_count: usize,
}

impl ColumnSummary {
    fn new(column: &[f32]) -> Self {
        // Adding 2^23 rounds a smaller value to an integer. This form has no branches, and is vectorised.
        const ROUNDING_TERM: f32 = 8_388_608.0;
        let is_integer = |value: f32| (value >= ROUNDING_TERM) | (value + ROUNDING_TERM - ROUNDING_TERM == value);
        Self {
            total: column.iter().map(|&value| f64::from(value)).fold(0.0, f64::algebraic_add),
            max: column.iter().copied().fold(0.0, f32::max),
            positive_count: column.iter().map(|&value| u32::from(value > 0.0)).sum::<u32>() as usize,
            integer_count: column.iter().map(|&value| u32::from((value > 0.0) & is_integer(value))).sum::<u32>()
                as usize,
        }
    }

    fn compute_integer_fraction(&self) -> f64 {
        self.integer_count as f64 / self.positive_count as f64
    }

    /// A filtered TPM table sums to less than a million. So can estimated counts, but many of those are integers.
    fn could_be_per_million(&self) -> bool {
        (self.total - 1e6).abs() < 1e3 && self.integer_count < self.positive_count
            || (8e5..1e6).contains(&self.total) && 30 * self.integer_count < self.positive_count
    }

    fn could_be_logarithmic(&self) -> bool {
        self.max <= MAX_LOG2_COUNT && self.compute_integer_fraction() < 0.5
    }
}

/// The typical value of a feature that the other samples predict to be rare, capped at 1; `None` if there are too few.
fn estimate_value_of_one_read(column: &[f32], total: f64, proportion_sums: &[f64], other_count: usize) -> Option<f64> {
    let is_rare = |&(&value, proportion_sum): &(&f32, &f64)| {
        value > 0.0
            && (1e-6..=MAX_RARE_READS).contains(&((proportion_sum * total - f64::from(value)) / other_count as f64))
    };
    let values =
        column.iter().zip(proportion_sums).filter(is_rare).map(|(&value, _)| f64::from(value.min(1.0))).collect_vec();
    // Weighting by value discounts the tiny fractions that EM leaves.
    (values.len() >= 150).then(|| values.iter().map(|value| value * value).sum::<f64>() / values.iter().sum::<f64>())
}

/// Whether the low values of two samples differ less than counts would. `proportion` is the depth of `first` over both.
fn is_underdispersed(first: &[f32], second: &[f32], proportion: f32) -> bool {
    let (mut lower_count, mut count, mut clipped_sum) = (0, 0, 0.0_f32);
    let (min_sum, max_sum) = LOW_COUNT_SUMS.into_inner();
    for (&value, sum) in first.iter().zip(second).map(|(a, b)| (a, a + b)) {
        let (expected, is_low) = (sum * proportion, (sum >= min_sum) & (sum <= max_sum));
        let squared_z = (value - expected).powi(2) / (expected * (1.0 - proportion));
        lower_count += u32::from((sum > 0.0) & (sum < min_sum));
        count += u32::from(is_low);
        clipped_sum = clipped_sum.algebraic_add(if is_low { squared_z.min(1.0) } else { 0.0 });
    }
    // A filter on each sample's count, or a pseudocount, truncates the differences too, and leaves no lower sums.
    count >= 300
        && 2 * lower_count > count
        && (0.25..=0.75).contains(&proportion)
        && f64::from(clipped_sum) < MIN_CLIPPED_VARIANCE * f64::from(count)
}

/// The samples that have any positive value.
struct Samples<'a> {
    columns: &'a [&'a [f32]],
    /// Sorted by total, each with its index in `columns`.
    summaries: Vec<(usize, ColumnSummary)>,
}

impl Samples<'_> {
    fn select_samples(&self, predicate: impl Fn(&ColumnSummary) -> bool) -> Vec<usize> {
        self.summaries.iter().filter(|(_, summary)| predicate(summary)).map(|&(sample, _)| sample).collect()
    }

    /// Returns all samples if all satisfy `is_possible`, and otherwise those that also satisfy `is_certain`.
    fn select_all_or_certain(
        &self,
        is_possible: fn(&ColumnSummary) -> bool,
        is_certain: impl Fn(&ColumnSummary) -> bool,
    ) -> Vec<usize> {
        let is_unanimous = self.summaries.iter().all(|(_, summary)| is_possible(summary));
        self.select_samples(|summary| {
            is_possible(summary)
                && (is_unanimous || summary.positive_count >= MIN_POSITIVE_COUNT && is_certain(summary))
        })
    }

    fn find_per_million(&self) -> Vec<usize> {
        // In a cohort whose depths are around a million, some sum to a million by coincidence.
        let is_coincidence =
            !self.select_samples(|summary| (1e6 + MILLION_TOLERANCE..1.05e6).contains(&summary.total)).is_empty();
        let others_have_integers = !self.select_samples(|summary| summary.compute_integer_fraction() > 0.25).is_empty();
        let unrounded = self.select_all_or_certain(ColumnSummary::could_be_per_million, |summary| {
            let integer_fraction = summary.compute_integer_fraction();
            !is_coincidence && (summary.total - 1e6).abs() < MILLION_TOLERANCE && integer_fraction < 0.1
                || others_have_integers && integer_fraction < 0.01
        });
        // Rounding loses the values below 0.5, similarly in each sample. Subsampled counts have exactly a million.
        let rounded = self
            .summaries
            .iter()
            .filter(|(_, summary)| {
                summary.integer_count == summary.positive_count
                    && (0.99e6..1e6 + MILLION_TOLERANCE).contains(&summary.total)
            })
            .collect_vec();
        let (sample_count, spread) =
            (self.summaries.len(), rounded.last().map_or(0.0, |(_, last)| last.total - rounded[0].1.total));
        let is_frequent = rounded.len() >= sample_count.clamp(2, 3) && 4 * rounded.len() >= sample_count;
        if unrounded.is_empty() && is_frequent && !is_coincidence && spread > 0.0 && spread <= 1000.0 {
            return rounded.iter().map(|(sample, _)| *sample).collect();
        }
        unrounded
    }

    fn find_logarithmic(&self) -> Vec<usize> {
        // A shallow sample has small estimates too, but many of them are integers, and their mean is near 1.
        self.select_all_or_certain(ColumnSummary::could_be_logarithmic, |summary| {
            summary.compute_integer_fraction() < 0.05 || summary.total > 4.0 * summary.positive_count as f64
        })
    }

    fn find_fractional_reads(&self) -> Vec<usize> {
        let candidates =
            self.summaries.iter().filter(|(_, summary)| summary.compute_integer_fraction() < 0.05).collect_vec();
        if candidates.is_empty() || self.summaries.len() < 2 {
            return Vec::new();
        }
        let mut proportion_sums = vec![0.0; self.columns[0].len()];
        for (sample, summary) in &self.summaries {
            let scale = summary.total.recip();
            proportion_sums
                .iter_mut()
                .zip(self.columns[*sample])
                .for_each(|(sum, &value)| *sum += f64::from(value) * scale);
        }
        let is_fractional = |(sample, summary): &&(usize, ColumnSummary)| {
            estimate_value_of_one_read(self.columns[*sample], summary.total, &proportion_sums, self.summaries.len() - 1)
                .is_some_and(|value| value < MIN_VALUE_OF_ONE_READ)
        };
        candidates.into_par_iter().filter(is_fractional).map(|(sample, _)| *sample).collect()
    }

    fn find_underdispersed(&self) -> Vec<usize> {
        let test_pair = |pair: &[(usize, ColumnSummary)]| {
            let [(first, first_summary), (second, second_summary)] = pair else { return None };
            let proportion = first_summary.total / (first_summary.total + second_summary.total);
            is_underdispersed(self.columns[*first], self.columns[*second], proportion as f32)
                .then_some([*first, *second])
        };
        self.summaries.par_windows(2).filter_map(test_pair).flatten_iter().collect()
    }
}

/// Finds the samples whose values are not read counts, given the `columns` of values and the `names` of all.
pub fn find_non_counts(columns: &[&[f32]], names: &[&str]) -> Option<InvalidSamples> {
    let mut summaries: Vec<_> = columns.par_iter().map(|column| ColumnSummary::new(column)).enumerate().collect();
    summaries.retain(|(_, summary)| summary.positive_count > 0);
    if summaries.is_empty() {
        return Some(InvalidSamples {
            sample: 0,
            message: "every count is zero".to_owned(),
            hint: "Check that this is the table of counts",
        });
    }
    summaries.sort_by(|(_, a), (_, b)| a.total.total_cmp(&b.total));
    let all_samples = Samples { columns, summaries };
    let checks: [(&dyn Fn() -> Vec<usize>, &str); 4] = [
        (&|| all_samples.find_per_million(), "the sum is about a million, so these are TPM or CPM"),
        (
            &|| all_samples.find_logarithmic(),
            "no value is over 30 and few are integers, so these are logs or proportions",
        ),
        (
            &|| all_samples.find_fractional_reads(),
            "the rarest features have a fraction of a read, so these are FPKM or other normalised values",
        ),
        (
            &|| all_samples.find_underdispersed(),
            "low values vary less than counts can, so these are FPKM or other normalised values",
        ),
    ];
    checks.iter().find_map(|(find_samples, reason)| {
        let samples = find_samples().into_iter().sorted().dedup().collect_vec();
        Some(InvalidSamples {
            sample: *samples.first()?,
            message: format!("in {}, {reason}", format_samples(&samples, names)),
            hint: "Give read counts",
        })
    })
}
