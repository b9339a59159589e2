//! Isoform-pair contrasts, the features of the gene test.
//!
//! A shift of abundance between isoforms s and t, with the others constant, is the direction η = e_s/θ_s − e_t/θ_t.
//! Its generalised least-squares estimate from the coordinates gives one value per sample.

use isodelta_stats::vector::{argsort, dot, scale_values};
use isodelta_stats::weighting::COVARIATE_COUNT;
use itertools::{Itertools, izip};

use super::fit::{FeatureStatistics, GeneFit, ProjectedGene};

/// The properties of a pair that do not depend on the comparison.
#[derive(Clone, Copy)]
pub(super) struct IsoformPair {
    /// Indices among the modelled isoforms, the more abundant first.
    pub isoforms: [usize; 2],
    /// All covariates of its hypothesis weight but the standard error.
    pub covariates: [f32; COVARIATE_COUNT - 1],
    /// The change in the log ratio of the two isoforms per unit change of the feature.
    pub log_ratio_scale: f64,
}

pub(super) struct PairContrast {
    pub pair: IsoformPair,
    /// The weights of a gene's pairs sum to one.
    pub statistics: FeatureStatistics,
}

/// Returns the identifiable contrasts, ordered by the abundance of their isoforms.
pub(super) fn build_contrasts(fit: &GeneFit) -> Vec<PairContrast> {
    let (ProjectedGene { pooled, coordinates, transformed, .. }, settings) = (fit.gene, &fit.settings.pairs);
    let (proportions, scales) = (&pooled.transcript_proportions, &coordinates.scales);
    let estimate_coordinates =
        |weights: &Vec<f64>| transformed.chunks_exact(weights.len()).map(|row| dot(row, weights)).collect_vec();
    // Indexed by comparison, degree of freedom and coordinate.
    let estimates: Vec<Vec<Vec<f64>>> = fit
        .joint_estimators
        .iter()
        .map(|joint| joint.iter().flat_map(|joint| &joint.weights).map(estimate_coordinates).collect())
        .collect();
    let compute_precision =
        |&eigenvalue: &f64| fit.compute_expected_variance(eigenvalue).compute_total(fit.dispersion).recip();
    let precisions = coordinates.eigenvalues.iter().map(compute_precision).collect_vec();

    let build_contrast = |isoforms @ [major, minor]: [usize; 2]| {
        let [major_step, minor_step] = isoforms.map(|isoform| (proportions[isoform] * scales[isoform]).recip());
        let (mut loadings, mut information) = (Vec::with_capacity(precisions.len()), 0.0);
        for (eigenvector, precision) in izip!(coordinates.iter_eigenvectors(), &precisions) {
            let direction = major_step * eigenvector[major] - minor_step * eigenvector[minor];
            information += direction * direction * precision;
            loadings.push(direction * precision);
        }
        if information * proportions[minor].powi(2) < settings.min_detectability {
            return None;
        }
        let norm = dot(&loadings, &loadings).sqrt();
        scale_values(&mut loadings, norm.recip());
        let minor_proportion = pooled.read_proportions[major].min(pooled.read_proportions[minor]);
        let dropout_rate = pooled.dropout_rates[major].max(pooled.dropout_rates[minor]);
        let [ln_depth, ln_minor_reads, ln_major, ln_minor, ln_isoform_count] =
            [pooled.depth, minor_proportion, proportions[major], proportions[minor], proportions.len() as f64]
                .map(|value| (value as f32).ln());
        let pair = IsoformPair {
            isoforms,
            covariates: [ln_depth, ln_minor_reads, ln_major, ln_minor, ln_isoform_count, dropout_rate.sqrt() as f32],
            log_ratio_scale: norm / information * (proportions[major].recip() + proportions[minor].recip()),
        };
        let statistics = FeatureStatistics {
            minor_proportion,
            dropout_rate,
            mean_square: fit.compute_mean_square(&loadings),
            sums_of_squares: estimates
                .iter()
                .map(|rows| rows.iter().map(|row| dot(row, &loadings).powi(2)).sum())
                .collect(),
            weight: (minor_proportion * proportions[major] * proportions[minor]).powf(settings.pair_weight_exponent),
            loadings,
        };
        Some(PairContrast { pair, statistics })
    };
    let ranked = argsort(proportions.iter().map(|proportion| -proportion));
    let mut contrasts = Vec::new();
    for (rank, &major) in ranked.iter().enumerate().take(settings.major_isoform_count) {
        contrasts.extend(ranked[rank + 1..].iter().filter_map(|&minor| build_contrast([major, minor])));
    }
    // The uniform component keeps a strong change between minor isoforms detectable.
    let total_weight: f64 = contrasts.iter().map(|contrast| contrast.statistics.weight).sum();
    let uniform_weight = settings.uniform_pair_weight / contrasts.len() as f64;
    for PairContrast { statistics, .. } in &mut contrasts {
        statistics.weight = (1.0 - settings.uniform_pair_weight) * statistics.weight / total_weight + uniform_weight;
    }
    contrasts
}
