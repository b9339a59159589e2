//! Descriptive statistics for quality control: PCA of the samples, residual variation by depth, and histograms.

use std::f64::consts::{LN_2, TAU};

use isodelta_stats::design::Design;
use isodelta_stats::regression::{Regression, Variance};
use isodelta_stats::robust::compute_median;
use isodelta_stats::vector::{argsort, dot};
use itertools::Itertools;
use nalgebra::DMatrix;

/// PCA uses this many of the most variable genes.
const PCA_GENE_COUNT: usize = 500;
/// The PCA of isoform usage selects those among this many genes with the highest depth.
const USAGE_PCA_CANDIDATE_COUNT: usize = 1500;
/// Lower counts are clamped to this, because their sampling variance would dominate the PCA.
const MIN_PCA_READS: f64 = 5.0;
const MAX_TREND_BINS: usize = 12;
const MIN_TREND_BIN_SIZE: usize = 15;
const MIN_TREND_BINS: usize = 3;
/// A smaller residual standard deviation is rounding error.
const MIN_RESIDUAL_SD: f64 = 1e-6;

/// The Poisson standard deviation of log2 expression at a depth of one read.
pub const LOG2_EXPRESSION_SAMPLING_SD: f64 = 1.0 / LN_2;
/// The binomial standard deviation of a proportion of 0.5 at a depth of one read.
pub const PROPORTION_SAMPLING_SD: f64 = 0.5;

/// The first two principal components of the samples.
#[derive(Clone, Debug)]
pub struct Pca {
    /// The number of genes used.
    pub gene_count: usize,
    /// The fraction of the variance that each component explains.
    pub explained_variance: [f64; 2],
    /// Each sample's score on each component; NaN for a sample without data.
    pub scores: Vec<[f64; 2]>,
}

impl Pca {
    /// Analyses each gene's natural-log expression by sample. Empty rows are skipped.
    pub fn from_expression(log_expression: &[Vec<f64>], is_read_count: bool) -> Option<Self> {
        let min_value = if is_read_count { MIN_PCA_READS.ln() } else { f64::NEG_INFINITY };
        // Unlike `f64::max`, the comparison preserves NaN.
        let clamp_to_log2 = |&value: &f64| if value < min_value { min_value } else { value } / LN_2;
        let rows = log_expression.iter().filter(|row| !row.is_empty());
        Self::from_rows(rows.map(|row| row.iter().map(clamp_to_log2).collect()).collect())
    }

    /// Analyses arcsine-transformed proportions. `compute_proportions` takes an index into `gene_depths`.
    pub fn from_proportions(gene_depths: &[f64], compute_proportions: &dyn Fn(usize) -> Vec<f64>) -> Option<Self> {
        let candidates = argsort(gene_depths.iter().map(|depth| -depth)).into_iter().take(USAGE_PCA_CANDIDATE_COUNT);
        let transform_row = |index| compute_proportions(index).iter().map(|value| value.sqrt().asin()).collect();
        Self::from_rows(candidates.map(transform_row).collect())
    }

    /// Imputes NaN with the row's mean. Returns `None` with fewer than two samples or variable rows.
    fn from_rows(mut rows: Vec<Vec<f64>>) -> Option<Self> {
        let sample_count = rows.first()?.len();
        let has_data = (0..sample_count).map(|sample| rows.iter().any(|row| row[sample].is_finite())).collect_vec();
        for row in &mut rows {
            let finite_values = row.iter().filter(|value| value.is_finite());
            let mean = finite_values.clone().sum::<f64>() / finite_values.count() as f64;
            row.iter_mut().for_each(|value| *value = if value.is_finite() { *value - mean } else { 0.0 });
        }
        let mut selected = argsort(rows.iter().map(|row| -dot(row, row)));
        selected.truncate(PCA_GENE_COUNT);
        selected.retain(|&gene| dot(&rows[gene], &rows[gene]) > 0.0);
        if selected.len().min(sample_count) < 2 {
            return None;
        }
        let matrix = DMatrix::from_fn(selected.len(), sample_count, |rank, sample| rows[selected[rank]][sample]);
        let svd = matrix.try_svd(false, true, 1e-9, 100 * PCA_GENE_COUNT)?;
        let (singular_values, right_vectors) = (svd.singular_values, svd.v_t?);
        let compute_scores = |sample: usize| {
            [0, 1].map(|k| if has_data[sample] { singular_values[k] * right_vectors[(k, sample)] } else { f64::NAN })
        };
        Some(Self {
            gene_count: selected.len(),
            explained_variance: [0, 1].map(|k| singular_values[k].powi(2) / singular_values.norm_squared()),
            scores: (0..sample_count).map(compute_scores).collect(),
        })
    }
}

/// A standard deviation at a sequencing depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SdAtDepth {
    /// The mean read count or intensity.
    pub depth: f64,
    /// The standard deviation.
    pub sd: f64,
}

/// Returns the residual standard deviation of the finite `values` under `design`, by ordinary least squares.
pub fn compute_residual_sd(design: &Design, values: &[f64]) -> f64 {
    let unit_variance = Variance { sampling: 1.0, biological: 0.0 };
    let regression =
        Regression::new(design, values.iter().map(|value| value.is_finite().then_some(unit_variance)), 0.0);
    let mut residuals = values.iter().map(|&value| if value.is_finite() { value } else { 0.0 }).collect_vec();
    regression.replace_with_residuals(&mut residuals);
    (dot(&residuals, &residuals) / regression.residual_df() as f64).sqrt()
}

/// The residual standard deviation of genes as a function of depth.
#[derive(Clone, Debug)]
pub struct DispersionTrend {
    /// The genes with a positive depth and standard deviation, by increasing depth.
    pub genes: Vec<SdAtDepth>,
    /// The medians of bins of equal size; empty if there are too few bins.
    pub medians: Vec<SdAtDepth>,
}

impl DispersionTrend {
    /// Sorts and bins `genes`.
    pub fn new(mut genes: Vec<SdAtDepth>) -> Self {
        genes.retain(|gene| gene.depth > 0.0 && gene.sd.is_finite() && gene.sd > MIN_RESIDUAL_SD);
        let genes = argsort(genes.iter().map(|gene| gene.depth)).into_iter().map(|index| genes[index]).collect_vec();
        let summarise_bin = |bin: &[SdAtDepth]| {
            let sd = compute_median(&mut bin.iter().map(|gene| gene.sd).collect_vec())?;
            Some(SdAtDepth { depth: bin[bin.len() / 2].depth, sd })
        };
        let bin_size = genes.len().div_ceil(MAX_TREND_BINS).max(MIN_TREND_BIN_SIZE);
        let mut medians = genes.chunks(bin_size).filter_map(summarise_bin).collect_vec();
        if medians.len() < MIN_TREND_BINS {
            medians.clear();
        }
        Self { genes, medians }
    }

    /// Returns the sampling standard deviation, `sd_at_one_read` / √depth, at both ends of the trend.
    pub fn compute_sampling_sd(&self, sd_at_one_read: f64) -> Vec<SdAtDepth> {
        let ends = [self.genes.first(), self.medians.last().or(self.genes.last())].into_iter().flatten();
        ends.map(|&SdAtDepth { depth, .. }| SdAtDepth { depth, sd: sd_at_one_read / depth.sqrt() }).collect()
    }
}

/// The density of the standard normal distribution at `z`.
pub fn compute_normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// Counts of values in bins of equal width.
#[derive(Clone, Debug)]
pub struct Histogram {
    min: f64,
    bin_width: f64,
    counts: Vec<usize>,
}

impl Histogram {
    /// Counts the finite `values`. The outermost bins include those beyond `min` and `max`.
    pub fn new(values: &[f64], min: f64, max: f64, bin_count: usize) -> Self {
        let (bin_width, mut counts) = ((max - min) / bin_count as f64, vec![0; bin_count]);
        for value in values.iter().filter(|value| value.is_finite()) {
            counts[(((value - min) / bin_width) as usize).min(bin_count - 1)] += 1;
        }
        Self { min, bin_width, counts }
    }

    /// The count of each bin.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// The midpoint of the bin at `index`.
    pub fn get_bin_centre(&self, index: usize) -> f64 {
        self.min + (index as f64 + 0.5) * self.bin_width
    }

    /// The number of values counted.
    pub fn count_values(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The expected count of each bin under a uniform distribution.
    pub fn compute_uniform_count(&self) -> f64 {
        self.count_values() as f64 / self.counts.len() as f64
    }

    /// The expected count of a bin centred on `x` under a normal distribution.
    pub fn compute_normal_count(&self, x: f64, mean: f64, sd: f64) -> f64 {
        self.count_values() as f64 * self.bin_width * compute_normal_density((x - mean) / sd) / sd
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pca_recovers_two_simulated_components() {
        let rows = vec![vec![13.0, 13.0, 7.0, 7.0, f64::NAN], vec![1.0, -1.0, 1.0, -1.0, f64::NAN], vec![4.0; 5]];
        let Pca { gene_count, explained_variance: [first, second], scores } = Pca::from_rows(rows).unwrap();
        assert_eq!(gene_count, 2);
        assert!((first - 0.9).abs() < 1e-9 && (second - 0.1).abs() < 1e-9);
        assert!(scores[..4].iter().all(|[x, y]| (x.abs() - 3.0).abs() < 1e-9 && (y.abs() - 1.0).abs() < 1e-9));
        assert!(scores[0][0] * scores[2][0] < 0.0);
    }

    #[test]
    fn trend_sorts_genes_and_takes_bin_medians() {
        let genes = (0..=45).rev().map(|depth| SdAtDepth { depth: f64::from(depth), sd: 2.0 * f64::from(depth) });
        let trend = DispersionTrend::new(genes.collect());
        assert_eq!(trend.medians, [8.0, 23.0, 38.0].map(|depth| SdAtDepth { depth, sd: 2.0 * depth }));
        assert_eq!(trend.compute_sampling_sd(0.5)[0], SdAtDepth { depth: 1.0, sd: 0.5 });
    }

    #[test]
    fn histogram_clamps_outliers_and_skips_nan() {
        let histogram = Histogram::new(&[-1.0, 0.1, 0.6, 1.0, 7.0, f64::NAN], 0.0, 1.0, 4);
        assert_eq!(histogram.counts(), [2, 0, 1, 2]);
        assert_eq!([histogram.get_bin_centre(1), histogram.compute_uniform_count()], [0.375, 1.25]);
    }
}
