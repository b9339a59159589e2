//! Each isoform's transcript proportion in each sample, the feature of the transcript test.
//!
//! The estimates are not shrunk, so they are unbiased whatever the other isoforms do. They are tested on the
//! logit-like scale h(relative change of the isoform) − h(relative change of the others), with h the Box-Cox transform.

use isodelta_stats::regression::JointEstimator;
use isodelta_stats::vector::dot;
use itertools::{Itertools, izip};

use super::box_cox::BoxCox;
use super::fit::{Feature, FeatureStatistics, GeneFit, ProjectedGene};
use crate::score_model::Coordinates;

/// An isoform is not testable if the others have a smaller total proportion.
const MIN_COMPLEMENT: f64 = 1e-9;

/// The tested scale of one transcript's proportion.
#[derive(Clone, Copy)]
pub(super) struct ProportionScale {
    pooled_proportion: f64,
    isoform_transform: BoxCox,
    complement_transform: BoxCox,
}

impl ProportionScale {
    /// Transforms a `difference` from the pooled proportion. `sampling_variance` is that of the result.
    fn transform_difference(self, difference: f64, sampling_variance: f64) -> f64 {
        let (proportion, complement) = (self.pooled_proportion, 1.0 - self.pooled_proportion);
        self.isoform_transform.transform_change(difference / proportion, sampling_variance * complement * complement)
            - self
                .complement_transform
                .transform_change(-difference / complement, sampling_variance * proportion * proportion)
    }

    /// Returns the derivative of the proportion with respect to the tested scale, at `proportion`.
    pub fn compute_inverse_derivative(self, proportion: f64) -> f64 {
        let (pooled, complement) = (self.pooled_proportion, 1.0 - self.pooled_proportion);
        let difference = proportion - pooled;
        let derivative = self.isoform_transform.compute_derivative(difference / pooled) / pooled
            + self.complement_transform.compute_derivative(-difference / complement) / complement;
        derivative.recip()
    }
}

pub(super) struct TranscriptFeature {
    pub feature: Feature,
    pub scale: ProportionScale,
}

/// Returns one feature per modelled isoform, or `None` if its proportion is not identifiable.
pub(super) fn build_transcript_features(fit: &GeneFit) -> Vec<Option<TranscriptFeature>> {
    let (ProjectedGene { pooled, coordinates, prior_dispersion, linear, .. }, settings) =
        (fit.gene, &fit.settings.pairs);
    // The denominator of the proportions: each sample's relative change in transcripts per read.
    let abundance_loadings = izip!(
        coordinates.compute_loadings(&pooled.transcript_proportions),
        coordinates.compute_loadings(&pooled.read_proportions),
        coordinates.compute_shrinkage_factors(pooled.depth, &fit.settings.score_model)
    )
    .map(|(transcripts, reads, shrinkage)| (transcripts - reads) * shrinkage);
    let abundance_changes = Coordinates::combine_rows(linear, &abundance_loadings.collect_vec());
    let total_reads: f64 = pooled.totals.iter().sum();

    let build_feature = |(isoform, &proportion): (usize, &f64)| {
        let complement = 1.0 - proportion;
        let logit_gradient = izip!(0.., &pooled.transcript_proportions)
            .map(|(other, other_proportion)| (f64::from(other == isoform) - other_proportion) / complement)
            .collect_vec();
        let mut loadings = coordinates.compute_loadings(&logit_gradient);
        for (loading, eigenvalue) in izip!(&mut loadings, &coordinates.eigenvalues) {
            // A coordinate with less than unit information in all samples together counts as unidentified.
            if eigenvalue * total_reads < 1.0 {
                *loading = 0.0;
            }
        }
        let identified_variance = dot(&loadings, &loadings);
        let total_variance: f64 =
            izip!(&logit_gradient, &coordinates.scales).map(|(slope, scale)| (slope * scale).powi(2)).sum();
        if complement < MIN_COMPLEMENT || identified_variance < settings.min_identified_fraction * total_variance {
            return None;
        }
        let sampling_variance = coordinates.compute_sampling_variance(&loadings);
        let build_transform = |factor: f64| {
            let sampling = factor * factor * sampling_variance / pooled.depth;
            BoxCox::new(
                coordinates.gamma,
                sampling,
                factor * factor * prior_dispersion * identified_variance,
                &settings.box_cox,
            )
        };
        let scale = ProportionScale {
            pooled_proportion: proportion,
            isoform_transform: build_transform(complement),
            complement_transform: build_transform(proportion),
        };
        let mut values = Coordinates::combine_rows(linear, &loadings);
        for (value, abundance_change, &total) in izip!(&mut values, &abundance_changes, &pooled.totals) {
            if total > 0.0 {
                let difference =
                    proportion * complement * *value / (1.0 + abundance_change).max(settings.min_relative_abundance);
                *value = scale.transform_difference(difference, sampling_variance / total);
            }
        }
        let compute_sum_of_squares =
            |joint: &Option<JointEstimator>| joint.as_ref().map_or(0.0, |joint| joint.compute_sum_of_squares(&values));
        let sums_of_squares = fit.joint_estimators.iter().map(compute_sum_of_squares).collect();
        fit.regression.replace_with_residuals(&mut values);
        let read_proportion = pooled.read_proportions[isoform];
        let feature = fit.build_feature(FeatureStatistics {
            loadings,
            minor_proportion: read_proportion.min(1.0 - read_proportion).max(settings.covariates.min_proportion),
            dropout_rate: pooled.dropout_rates[isoform],
            mean_square: dot(&values, &values) / fit.regression.residual_df() as f64,
            sums_of_squares,
            weight: read_proportion,
        });
        Some(TranscriptFeature { feature, scale })
    };
    pooled.transcript_proportions.iter().enumerate().map(build_feature).collect()
}
