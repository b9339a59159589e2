//! The regression of a gene's coordinates on the design, and the dispersion covariates of features derived from it.
//!
//! At the prior mode of the dispersion, a fraction F_d of coordinate d's variance is biological. If the gene's
//! dispersion is R times that mode, the standardised residuals have covariance I + (R − 1)·F. One penalised scoring
//! step estimates R. With a feature's own direction projected out, R is an independent predictor of its dispersion.

use isodelta_model::results::Untested;
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::{Covariates, MeanSquare};
use isodelta_stats::regression::{JointEstimator, Regression, Variance};
use isodelta_stats::vector::dot;
use itertools::{iproduct, izip};

use super::box_cox::transform_scores;
use crate::score_model::{Coordinates, PooledGene, build_gene_regression, compute_depth_covariate};
use crate::settings::MethodSettings;

/// The design-independent fit of a gene, which permutations reuse.
pub(super) struct ProjectedGene {
    pub pooled: PooledGene,
    pub coordinates: Coordinates,
    /// The prior mode of the gene's dispersion.
    pub prior_dispersion: f64,
    /// Z: one row of samples per coordinate.
    pub linear: Vec<f64>,
    /// Z after the Box-Cox transform.
    pub transformed: Vec<f64>,
}

impl ProjectedGene {
    pub fn new(
        pooled: PooledGene,
        gamma: f64,
        prior_dispersion: f64,
        settings: &MethodSettings,
    ) -> Result<Self, Untested> {
        let coordinates = Coordinates::new(&pooled, gamma, &settings.score_model);
        if coordinates.is_empty() {
            return Err(Untested::Indistinguishable);
        }
        let linear = coordinates.project_scores(&pooled.scores);
        let transformed =
            coordinates.project_scores(&transform_scores(&pooled, &coordinates, &linear, prior_dispersion, settings));
        Ok(Self { pooled, coordinates, prior_dispersion, linear, transformed })
    }
}

/// The statistics of a feature, which is a function of the coordinates with one value per sample.
pub(super) struct FeatureStatistics {
    /// The coefficients of its linear approximation in the coordinates.
    pub loadings: Vec<f64>,
    /// The read proportion of the less abundant of its two sides.
    pub minor_proportion: f64,
    pub dropout_rate: f64,
    pub mean_square: f64,
    /// The sum of its squared estimates in each comparison.
    pub sums_of_squares: Vec<f64>,
    /// Its weight among the gene's features of the same kind.
    pub weight: f64,
}

/// All that the tests of a feature need. Its size does not depend on the number of samples.
pub(super) struct Feature {
    pub covariates: Covariates,
    pub mean_square: MeanSquare,
    /// Its variance components, as multiples of the samples'.
    pub variance: Variance,
    pub sums_of_squares: Vec<f64>,
    pub weight: f64,
}

/// The score and the information for R at R = 1, per residual degree of freedom.
#[derive(Clone, Copy, Default)]
struct RatioScore {
    score: f64,
    information: f64,
}

struct RatioEstimate {
    /// R, shrunk towards one.
    ratio: f64,
    /// The weight of the data in `ratio`, between 0 and 1.
    reliability: f64,
}

/// A coordinate's expected residual mean square at the prior mode of the dispersion.
struct CoordinateVariance {
    total: f64,
    /// F.
    biological_fraction: f64,
}

pub(super) struct GeneFit<'a> {
    pub gene: &'a ProjectedGene,
    pub settings: &'a MethodSettings,
    pub regression: Regression<'a>,
    /// One per comparison; `None` if it is not estimable from the samples with reads.
    pub joint_estimators: Vec<Option<JointEstimator>>,
    /// The gene's dispersion, estimated from its residuals.
    pub dispersion: f64,
    /// The residual covariance matrix of the transformed coordinates, by row.
    residual_covariance: Vec<f64>,
    ratio_score: RatioScore,
    /// The log of the residual standard deviation of the gene's log expression.
    ln_expression_sd: f64,
}

impl<'a> GeneFit<'a> {
    pub fn new(
        gene: &'a ProjectedGene,
        design: &'a Design,
        variance_factors: &[f64],
        settings: &'a MethodSettings,
    ) -> Result<Self, Untested> {
        let regression =
            build_gene_regression(design, &gene.pooled, &gene.coordinates, variance_factors, gene.prior_dispersion);
        if regression.residual_df() == 0 {
            return Err(Untested::TooFewReads);
        }
        let df = regression.residual_df() as f64;
        let residuals = regression.compute_residuals(&gene.transformed);
        let rows = residuals.chunks_exact(design.sample_count());
        let expression_residuals = regression.compute_residuals(&gene.pooled.log_expression);
        let expression_variance =
            dot(&expression_residuals, &expression_residuals) / (df * regression.residual_variance().biological);
        let mut fit = Self {
            gene,
            settings,
            joint_estimators: design
                .comparisons()
                .iter()
                .map(|comparison| regression.build_joint_estimator(comparison))
                .collect(),
            regression,
            dispersion: gene.prior_dispersion,
            residual_covariance: iproduct!(rows.clone(), rows).map(|(left, right)| dot(left, right) / df).collect(),
            ratio_score: RatioScore::default(),
            ln_expression_sd: 0.5 * (expression_variance + settings.pairs.covariates.expression_variance_offset).ln(),
        };
        fit.ratio_score = fit.compute_ratio_score();
        fit.dispersion *= fit.estimate_ratio(fit.ratio_score).ratio;
        Ok(fit)
    }

    /// Returns the expected residual mean square of the coordinate with this `eigenvalue`.
    pub fn compute_expected_variance(&self, eigenvalue: f64) -> Variance {
        self.regression.residual_variance().scale_components(Variance { sampling: eigenvalue.recip(), biological: 1.0 })
    }

    /// Returns the residual mean square of the combination of the transformed coordinates with these `loadings`.
    pub fn compute_mean_square(&self, loadings: &[f64]) -> f64 {
        izip!(self.residual_covariance.chunks_exact(loadings.len()), loadings)
            .map(|(row, loading)| loading * dot(row, loadings))
            .sum()
    }

    fn iter_coordinate_variances(&self) -> impl Iterator<Item = CoordinateVariance> {
        self.gene.coordinates.eigenvalues.iter().map(|&eigenvalue| {
            let expected = self.compute_expected_variance(eigenvalue);
            let total = expected.compute_total(self.gene.prior_dispersion);
            CoordinateVariance { total, biological_fraction: 1.0 - expected.sampling / total }
        })
    }

    fn compute_ratio_score(&self) -> RatioScore {
        let diagonal = self.residual_covariance.iter().step_by(self.gene.coordinates.eigenvalues.len() + 1);
        let mut sum = RatioScore::default();
        for (CoordinateVariance { total, biological_fraction }, mean_square) in
            self.iter_coordinate_variances().zip(diagonal)
        {
            sum.score += biological_fraction * (mean_square / total - 1.0);
            sum.information += biological_fraction * biological_fraction;
        }
        sum
    }

    fn estimate_ratio(&self, RatioScore { score, information }: RatioScore) -> RatioEstimate {
        let settings = &self.settings.pairs.covariates;
        let precision = information + settings.ratio_prior_df / self.regression.residual_df() as f64;
        RatioEstimate { ratio: (1.0 + score / precision).max(settings.min_ratio), reliability: information / precision }
    }

    /// Estimates R from the orthogonal complement of the feature with these `loadings`.
    fn estimate_complement_ratio(&self, loadings: &[f64]) -> RatioEstimate {
        let (mut variance, mut fraction_sum, mut squared_fraction_sum, mut cross_product) = (0.0, 0.0, 0.0, 0.0);
        for (CoordinateVariance { total, biological_fraction }, loading, row) in
            izip!(self.iter_coordinate_variances(), loadings, self.residual_covariance.chunks_exact(loadings.len()))
        {
            let contribution = loading * loading * total;
            variance += contribution;
            fraction_sum += contribution * biological_fraction;
            squared_fraction_sum += contribution * biological_fraction * biological_fraction;
            cross_product += loading * biological_fraction * dot(row, loadings);
        }
        let (mean_fraction, RatioScore { score, information }) = (fraction_sum / variance, self.ratio_score);
        self.estimate_ratio(RatioScore {
            score: score + mean_fraction * (self.compute_mean_square(loadings) / variance + 1.0)
                - 2.0 * cross_product / variance,
            information: (information - 2.0 * squared_fraction_sum / variance + mean_fraction * mean_fraction).max(0.0),
        })
    }

    /// Adds the variance components and the dispersion covariates to `statistics`.
    pub fn build_feature(&self, statistics: FeatureStatistics) -> Feature {
        let FeatureStatistics { loadings, minor_proportion, dropout_rate, mean_square, sums_of_squares, weight } =
            statistics;
        let ProjectedGene { pooled, coordinates, prior_dispersion, .. } = self.gene;
        let settings = &self.settings.pairs.covariates;
        let variance = Variance {
            sampling: coordinates.compute_sampling_variance(&loadings),
            biological: dot(&loadings, &loadings),
        };
        let expected = self.regression.residual_variance().scale_components(variance);
        let RatioEstimate { ratio, reliability } = self.estimate_complement_ratio(&loadings);
        let (ln_ratio, depth) = (ratio.ln(), compute_depth_covariate(pooled.depth, &self.settings.score_model));
        let ln_variance_ratio = (expected.sampling / (prior_dispersion * expected.biological)).ln();
        let ln_sd_ratio = 0.5 * ln_variance_ratio.clamp(settings.min_ln_variance_ratio, settings.max_ln_variance_ratio);
        let dropout = settings.dropout_scale * dropout_rate.sqrt();
        let location_covariates = [
            ln_ratio,
            ln_ratio * reliability,
            reliability,
            self.ln_expression_sd,
            self.ln_expression_sd * reliability,
            depth,
            ln_sd_ratio,
            minor_proportion.ln(),
            dropout,
            dropout * ln_sd_ratio,
            (pooled.isoforms.len() as f64).ln(),
        ];
        let offset = prior_dispersion.ln() + settings.ratio_offset_coefficient * ln_ratio;
        Feature {
            covariates: Covariates::new(offset, &location_covariates, &[reliability, depth, ln_sd_ratio]),
            mean_square: MeanSquare {
                value: mean_square,
                expected,
                df: self.regression.compute_effective_df(variance, self.dispersion),
            },
            variance,
            sums_of_squares,
            weight,
        }
    }
}
