//! Uncorrelated coordinates for a gene's isoform usage.
//!
//! The relative change η_k has biological variance φ·b_k², with b_k ∝ π_k^(−γ/2). With b C b = E Λ Eᵀ, the
//! coordinates Z_i = Λ⁻¹ Eᵀ b U_i are uncorrelated with variances 1/(n_i λ) + φ, and η = b E Z.

use isodelta_stats::vector::{add_scaled, argsort, dot};
use itertools::{Itertools, izip};
use nalgebra::DMatrix;

use super::pooled::PooledGene;
use crate::settings::ScoreModelSettings;

/// A smaller eigenvalue is rounding error, and its direction is not identifiable.
const MIN_EIGENVALUE: f64 = 1e-9;

pub(crate) struct Coordinates {
    pub gamma: f64,
    /// b.
    pub scales: Vec<f64>,
    /// λ, descending.
    pub eigenvalues: Vec<f64>,
    /// Eᵀ: one row of isoforms per coordinate.
    eigenvectors: Vec<f64>,
}

impl Coordinates {
    /// The result has no eigenvalues if the reads cannot distinguish any of the isoforms.
    pub fn new(gene: &PooledGene, gamma: f64, settings: &ScoreModelSettings) -> Self {
        let compute_scale = |proportion: &f64| {
            (proportion.max(settings.min_scale_proportion) / settings.reference_proportion).powf(-0.5 * gamma)
        };
        let scales = gene.read_proportions.iter().map(compute_scale).collect_vec();
        let scale_entry = |row: usize, column: usize| scales[row] * gene.information[(row, column)] * scales[column];
        let eigen = DMatrix::from_fn(scales.len(), scales.len(), scale_entry).symmetric_eigen();
        let (mut eigenvalues, mut eigenvectors) = (Vec::new(), Vec::new());
        for index in argsort(eigen.eigenvalues.iter().map(|eigenvalue| -eigenvalue)) {
            if eigen.eigenvalues[index] > MIN_EIGENVALUE {
                eigenvalues.push(eigen.eigenvalues[index]);
                eigenvectors.extend(eigen.eigenvectors.column(index).iter());
            }
        }
        Self { gamma, scales, eigenvalues, eigenvectors }
    }

    pub fn is_empty(&self) -> bool {
        self.eigenvalues.is_empty()
    }

    pub fn iter_eigenvectors(&self) -> impl Iterator<Item = &[f64]> {
        self.eigenvectors.chunks_exact(self.scales.len())
    }

    /// Returns Σλ²/Σλ, which represents all coordinates in the sample weights.
    pub fn compute_weighted_eigenvalue(&self) -> f64 {
        dot(&self.eigenvalues, &self.eigenvalues) / self.eigenvalues.iter().sum::<f64>()
    }

    /// Maps U, with one row of samples per isoform, to Z, with one row of samples per coordinate.
    pub fn project_scores(&self, scores: &[f64]) -> Vec<f64> {
        let sample_count = scores.len() / self.scales.len();
        let mut projected = vec![0.0; self.eigenvalues.len() * sample_count];
        for (target, eigenvector, eigenvalue) in
            izip!(projected.chunks_exact_mut(sample_count), self.iter_eigenvectors(), &self.eigenvalues)
        {
            for (row, entry, scale) in izip!(scores.chunks_exact(sample_count), eigenvector, &self.scales) {
                add_scaled(target, entry * scale / eigenvalue, row);
            }
        }
        projected
    }

    /// Returns the coefficient of each coordinate in the linear function Σ `weights[k]`·η_k.
    pub fn compute_loadings(&self, weights: &[f64]) -> Vec<f64> {
        let compute_loading = |eigenvector: &[f64]| {
            izip!(eigenvector, &self.scales, weights).map(|(entry, scale, weight)| entry * scale * weight).sum()
        };
        self.iter_eigenvectors().map(compute_loading).collect()
    }

    /// Returns each coordinate's posterior shrinkage factor in a sample of this `depth`, if changes can be large.
    pub fn compute_shrinkage_factors(&self, depth: f64, settings: &ScoreModelSettings) -> Vec<f64> {
        self.eigenvalues
            .iter()
            .map(|eigenvalue| 1.0 / (1.0 + 1.0 / (settings.large_change_variance * depth * eigenvalue)))
            .collect()
    }

    /// Returns the sampling variance, with one read, of the function with these `loadings`.
    pub fn compute_sampling_variance(&self, loadings: &[f64]) -> f64 {
        izip!(loadings, &self.eigenvalues).map(|(loading, eigenvalue)| loading * loading / eigenvalue).sum()
    }

    /// Returns each sample's value of the function with these `loadings`. `rows` has one row per coordinate.
    pub fn combine_rows(rows: &[f64], loadings: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; rows.len() / loadings.len()];
        izip!(rows.chunks_exact(values.len()), loadings)
            .for_each(|(row, &loading)| add_scaled(&mut values, loading, row));
        values
    }
}
