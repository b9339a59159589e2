//! The real count table of one condition, and its size factors.

use isodelta_model::Names;
use isodelta_stats::robust::compute_biweight_location;
use itertools::Itertools;
use rand::seq::SliceRandom;

use crate::random::Generator;
use crate::{Error, Result};

/// The minimum mean normalised count of a donor.
pub(super) const MIN_MEAN_COUNT: f64 = 2.0;
/// The biological variance of a log count, which bounds the weight of a highly expressed row.
const BIOLOGICAL_VARIANCE: f64 = 0.05;

/// A count table of genes by replicates.
#[derive(Clone, Debug)]
pub struct Donors {
    row_names: Names,
    sample_names: Vec<String>,
    batches: Vec<String>,
    columns: Vec<Vec<f32>>,
    /// One per sample, with a geometric mean of 1.
    pub(super) size_factors: Vec<f64>,
}

/// A row with a mean normalised count of at least `MIN_MEAN_COUNT`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Donor {
    pub row: usize,
    pub log2_mean: f64,
}

/// The robust mean log ratio of `column` to `row_sums`, over the more precise half of its nonzero rows.
fn estimate_log_size_factor(column: &[f32], row_sums: &[f64], sample_count: usize) -> Option<f64> {
    let compute_ratio_and_weight = |(&count, sum): (&f32, &f64)| {
        ((f64::from(count) / sum).ln(), (BIOLOGICAL_VARIANCE + sample_count as f64 / sum).recip())
    };
    let mut rows =
        column.iter().zip(row_sums).filter(|&(&count, _)| count > 0.0).map(compute_ratio_and_weight).collect_vec();
    rows.sort_by(|(ratio_a, weight_a), (ratio_b, weight_b)| {
        weight_b.total_cmp(weight_a).then(ratio_a.total_cmp(ratio_b))
    });
    let (log_ratios, weights): (Vec<f64>, Vec<f64>) = rows[..rows.len().div_ceil(2)].iter().copied().unzip();
    compute_biweight_location(&log_ratios, &weights)
}

impl Donors {
    /// Takes one of `columns` per sample. `batches` has one label per sample, or is empty.
    pub fn new(
        row_names: Names,
        sample_names: Vec<String>,
        batches: Vec<String>,
        columns: Vec<Vec<f32>>,
    ) -> Result<Self> {
        if sample_names.len() < 2 {
            return Err(Error::new("the donors have one sample", "Give replicates of one condition"));
        }
        let sum_row = |row| columns.iter().map(|column: &Vec<f32>| f64::from(column[row])).sum();
        let row_sums: Vec<f64> = (0..row_names.len()).map(sum_row).collect();
        let mut log_factors = Vec::new();
        for (column, name) in columns.iter().zip(&sample_names) {
            let build_error =
                || Error::new(format!("the donors' sample `{name}` has no reads"), "Omit it with --samples");
            log_factors.push(estimate_log_size_factor(column, &row_sums, columns.len()).ok_or_else(build_error)?);
        }
        let mean = log_factors.iter().sum::<f64>() / log_factors.len() as f64;
        let size_factors = log_factors.iter().map(|log_factor| (log_factor - mean).exp()).collect();
        Ok(Self { row_names, sample_names, batches, columns, size_factors })
    }

    /// The number of columns.
    pub fn sample_count(&self) -> usize {
        self.sample_names.len()
    }

    pub(super) fn get_sample_name(&self, column: usize) -> &str {
        &self.sample_names[column]
    }

    pub(super) fn get_row_name(&self, row: usize) -> &str {
        &self.row_names[row]
    }

    pub(super) fn get_count(&self, row: usize, column: usize) -> u64 {
        self.columns[column][row].round() as u64
    }

    pub(super) fn get_normalised_count(&self, row: usize, column: usize) -> f64 {
        self.get_count(row, column) as f64 / self.size_factors[column]
    }

    /// Draws two groups of `group_size` columns, stratified by batch, and returns them concatenated.
    pub(super) fn assign_groups(&self, group_size: usize, rng: &mut Generator) -> Vec<usize> {
        let mut columns = (0..self.sample_count()).collect_vec();
        columns.shuffle(rng);
        columns.sort_by_key(|&column| self.batches.get(column));
        let batches = columns.chunk_by(|&a, &b| self.batches.get(a) == self.batches.get(b));
        let (mut pairs, unpaired): (Vec<_>, Vec<_>) =
            batches.flat_map(|batch| batch.chunks(2)).partition(|chunk| chunk.len() == 2);
        pairs.shuffle(rng);
        let selected = pairs.into_iter().chain(unpaired).flatten().copied().take(2 * group_size).collect_vec();
        selected.iter().step_by(2).chain(selected.iter().skip(1).step_by(2)).copied().collect()
    }

    /// Lists the rows that qualify as donors in `columns`, by ascending mean.
    pub(super) fn rank_donors(&self, columns: &[usize]) -> Vec<Donor> {
        let build_donor = |row| {
            let sum: f64 = columns.iter().map(|&column| self.get_normalised_count(row, column)).sum();
            let mean = sum / columns.len() as f64;
            (mean >= MIN_MEAN_COUNT).then(|| Donor { row, log2_mean: mean.log2() })
        };
        // Ties go by name, so that the result does not depend on the row order.
        let compare_donors = |a: &Donor, b: &Donor| {
            a.log2_mean.total_cmp(&b.log2_mean).then_with(|| self.get_row_name(a.row).cmp(self.get_row_name(b.row)))
        };
        (0..self.row_names.len()).filter_map(build_donor).sorted_by(compare_donors).collect()
    }
}
