//! The variance-stabilising transform of relative changes in proportion.
//!
//! h(η) = (1 + c)·[(1 + η/(1 + c))^ρ − 1]/ρ has slope one at η = 0. The power ρ is proportional to γ, so h is the
//! logarithm for γ = 0. The offset c grows with the sampling variance, which makes h nearly linear for a poorly
//! measured value and keeps it defined for an estimate of zero or less.

use isodelta_stats::vector::{add_scaled, dot};
use itertools::{Itertools, izip};

use crate::score_model::{Coordinates, PooledGene};
use crate::settings::{BoxCoxSettings, MethodSettings};

#[derive(Clone, Copy, Debug)]
pub(super) struct BoxCox {
    /// ρ.
    power: f64,
    /// 1 + c.
    base: f64,
    max_bias_variance: f64,
}

impl BoxCox {
    /// The variances are those of the relative change in a sample of the gene's mean depth.
    pub fn new(gamma: f64, sampling_variance: f64, biological_variance: f64, settings: &BoxCoxSettings) -> Self {
        let offset = settings.variance_ratio_coefficient * sampling_variance / biological_variance
            + settings.sampling_sd_coefficient * sampling_variance.sqrt()
            + settings.min_offset;
        Self {
            power: (settings.power_per_gamma * gamma).max(settings.min_power),
            base: 1.0 + offset,
            max_bias_variance: settings.max_bias_variance,
        }
    }

    pub fn compute_derivative(self, change: f64) -> f64 {
        (1.0 + change.max(-1.0) / self.base).powf(self.power - 1.0)
    }

    /// Returns h(`change`), extended linearly below −1, plus a second-order correction for `sampling_variance`.
    /// Without it, shallow samples would be biased downwards, and expression changes would appear as usage changes.
    #[inline]
    pub fn transform_change(self, change: f64, sampling_variance: f64) -> f64 {
        let ratio = 1.0 + change.max(-1.0) / self.base;
        let powered = ratio.powf(self.power);
        let extension = (change + 1.0).min(0.0) * powered / ratio;
        let bias = 0.5 * (1.0 - self.power) * (sampling_variance / self.base).min(self.max_bias_variance * self.base);
        self.base * (powered - 1.0) / self.power + extension + bias
    }
}

/// Returns the scores U + C·(h(η̂) − η̂), as if each isoform's change were on the transformed scale. `linear` is Z.
///
/// η̂ is a shrunken estimate, so sampling error in weakly identified directions stays linear and cancels as in C.
pub(super) fn transform_scores(
    gene: &PooledGene,
    coordinates: &Coordinates,
    linear: &[f64],
    dispersion: f64,
    settings: &MethodSettings,
) -> Vec<f64> {
    let shrinkage_factors = coordinates.compute_shrinkage_factors(gene.depth, &settings.score_model);
    let mean_loadings = coordinates.compute_loadings(&gene.read_proportions);
    let mut scores = gene.scores.clone();
    for (isoform, scale) in coordinates.scales.iter().enumerate() {
        let loadings = izip!(coordinates.iter_eigenvectors(), &mean_loadings, &shrinkage_factors)
            .map(|(eigenvector, mean_loading, shrinkage)| (scale * eigenvector[isoform] - mean_loading) * shrinkage)
            .collect_vec();
        let sampling_variance = coordinates.compute_sampling_variance(&loadings);
        let biological_variance = dispersion * dot(&loadings, &loadings) + 1e-12;
        let transform = BoxCox::new(
            coordinates.gamma,
            sampling_variance / gene.depth,
            biological_variance,
            &settings.pairs.box_cox,
        );
        let mut corrections = Coordinates::combine_rows(linear, &loadings);
        for (change, &total) in izip!(&mut corrections, &gene.totals).filter(|&(_, &total)| total > 0.0) {
            *change = transform.transform_change(*change, sampling_variance / total) - *change;
        }
        for (row, &weight) in scores.chunks_exact_mut(gene.totals.len()).zip(gene.information.column(isoform).iter()) {
            add_scaled(row, weight, &corrections);
        }
    }
    scores
}
