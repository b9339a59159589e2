//! Weighted least squares for features with sampling variance and biological variance.
//!
//! Sample i has variance `sampling_i + φ·biological_i`. The weights use a working value of the dispersion φ, but
//! every variance is returned as its two components, and so is correct for any φ. One decomposition therefore serves
//! all features of a gene and all values of φ.

use itertools::izip;

use crate::basis::Basis;
use crate::design::{Comparison, Design, Effect, Group};
use crate::vector::{add_scaled, dot};

/// A projection on the null space with a smaller squared cosine is rounding error.
const ESTIMABILITY_TOLERANCE: f64 = 1e-14;

/// A variance of the form `sampling + φ·biological`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variance {
    /// The known component, which decreases with depth.
    pub sampling: f64,
    /// The coefficient of the unknown dispersion φ.
    pub biological: f64,
}

impl Variance {
    /// Returns the total variance at `dispersion`.
    #[inline]
    pub fn compute_total(self, dispersion: f64) -> f64 {
        self.sampling + dispersion * self.biological
    }

    /// Multiplies each component by the same component of `factor`.
    #[inline]
    pub fn scale_components(self, factor: Self) -> Self {
        Self { sampling: self.sampling * factor.sampling, biological: self.biological * factor.biological }
    }

    fn add_scaled(&mut self, factor: f64, other: Self) {
        self.sampling += factor * other.sampling;
        self.biological += factor * other.biological;
    }
}

/// A linear function of the samples' values.
#[derive(Clone, Debug)]
pub struct Estimator {
    /// The weight of each sample.
    pub weights: Vec<f64>,
    /// The variance of the estimate.
    pub variance: Variance,
}

/// Uncorrelated estimators that span the estimable part of a comparison.
#[derive(Clone, Debug)]
pub struct JointEstimator {
    /// One vector of sample weights per degree of freedom.
    pub weights: Vec<Vec<f64>>,
    /// The mean variance of the estimates.
    pub variance: Variance,
}

impl JointEstimator {
    /// Returns the sum of the squared estimates from `values`.
    pub fn compute_sum_of_squares(&self, values: &[f64]) -> f64 {
        self.weights.iter().map(|weights| dot(weights, values).powi(2)).sum()
    }
}

/// The decomposition of a design under one set of sample variances.
pub struct Regression<'a> {
    design: &'a Design,
    /// Zero for an excluded sample.
    sample_variances: Vec<Variance>,
    sqrt_weights: Vec<f64>,
    block_weights: Vec<f64>,
    basis: Basis,
    leverage_complements: Vec<f64>,
    residual_df: usize,
    residual_variance: Variance,
    /// Weighted sums of sampling², sampling·biological and biological², for Satterthwaite's approximation.
    residual_moments: [f64; 3],
}

impl<'a> Regression<'a> {
    /// Decomposes `design` with inverse-variance weights at `dispersion`. A sample with variance `None` is excluded.
    pub fn new(design: &'a Design, variances: impl IntoIterator<Item = Option<Variance>>, dispersion: f64) -> Self {
        let (sqrt_weights, sample_variances) = variances
            .into_iter()
            .map(|variance| match variance {
                Some(variance) => (variance.compute_total(dispersion).sqrt().recip(), variance),
                None => (0.0, Variance::default()),
            })
            .unzip();
        Self::from_weights(design, sqrt_weights, sample_variances)
    }

    /// Decomposes `design` for ordinary least squares on the samples for which `is_included` is true.
    pub fn new_unweighted(design: &'a Design, is_included: impl Fn(usize) -> bool) -> Self {
        let unit = Variance { sampling: 1.0, biological: 0.0 };
        Self::new(design, (0..design.sample_count()).map(|sample| is_included(sample).then_some(unit)), 0.0)
    }

    fn from_weights(design: &'a Design, sqrt_weights: Vec<f64>, sample_variances: Vec<Variance>) -> Self {
        let mut block_weights = vec![0.0; design.block_count];
        for (&block, sqrt_weight) in design.blocks.iter().zip(&sqrt_weights) {
            block_weights[block] += sqrt_weight * sqrt_weight;
        }
        let mut regression = Self {
            design,
            sample_variances,
            sqrt_weights,
            block_weights,
            basis: Basis::new(design.sample_count(), design.regressors.len()),
            leverage_complements: Vec::new(),
            residual_df: 0,
            residual_variance: Variance::default(),
            residual_moments: [0.0; 3],
        };
        let mut column = Vec::new();
        for values in &design.regressors {
            column.clone_from(values);
            let squared_norm = izip!(values, &regression.sqrt_weights).map(|(x, weight)| (x * weight).powi(2)).sum();
            regression.centre_within_blocks(&mut column);
            regression.basis.add_column(&column, squared_norm);
        }
        regression.compute_residual_moments();
        regression
    }

    fn compute_residual_moments(&mut self) {
        let subtract_block_leverage = |(&sqrt_weight, &block): (&f64, &usize)| {
            if sqrt_weight > 0.0 { 1.0 - sqrt_weight * sqrt_weight / self.block_weights[block] } else { 0.0 }
        };
        self.leverage_complements =
            izip!(&self.sqrt_weights, &self.design.blocks).map(subtract_block_leverage).collect();
        for vector in self.basis.iter() {
            izip!(&mut self.leverage_complements, vector.values).for_each(|(complement, q)| *complement -= q * q);
        }
        self.residual_df = self.leverage_complements.iter().sum::<f64>().round() as usize;
        for (complement, sqrt_weight, variance) in
            izip!(&self.leverage_complements, &self.sqrt_weights, &self.sample_variances)
        {
            let df_fraction = complement / self.residual_df.max(1) as f64;
            self.residual_variance.add_scaled(df_fraction * sqrt_weight * sqrt_weight, *variance);
            let sampling = variance.sampling * sqrt_weight * sqrt_weight;
            let biological = variance.biological * sqrt_weight * sqrt_weight;
            let products = [sampling * sampling, sampling * biological, biological * biological];
            add_scaled(&mut self.residual_moments, df_fraction, &products);
        }
    }

    /// Subtracts each block's weighted mean, and multiplies by the square roots of the weights.
    fn centre_within_blocks(&self, values: &mut [f64]) {
        let mut means = vec![0.0; self.block_weights.len()];
        for (value, sqrt_weight, &block) in izip!(&*values, &self.sqrt_weights, &self.design.blocks) {
            means[block] += sqrt_weight * sqrt_weight * value;
        }
        for (mean, &weight) in means.iter_mut().zip(&self.block_weights) {
            *mean = if weight > 0.0 { *mean / weight } else { 0.0 };
        }
        for (value, sqrt_weight, &block) in izip!(values, &self.sqrt_weights, &self.design.blocks) {
            *value = sqrt_weight * (*value - means[block]);
        }
    }

    /// Replaces `values` with their weighted residuals: the residuals times the square roots of the weights.
    pub fn replace_with_residuals(&self, values: &mut [f64]) {
        self.centre_within_blocks(values);
        for vector in self.basis.iter() {
            add_scaled(values, -dot(vector.values, values), vector.values);
        }
    }

    /// Returns the weighted residuals of `rows`, which holds one or more rows of one value per sample.
    pub fn compute_residuals(&self, rows: &[f64]) -> Vec<f64> {
        let mut residuals = rows.to_vec();
        residuals.chunks_exact_mut(self.sqrt_weights.len()).for_each(|row| self.replace_with_residuals(row));
        residuals
    }

    /// The square root of each sample's weight; zero for an excluded sample.
    pub fn sqrt_weights(&self) -> &[f64] {
        &self.sqrt_weights
    }

    /// One minus each sample's leverage, which is the fraction of its variance that remains in its residual.
    pub fn leverage_complements(&self) -> &[f64] {
        &self.leverage_complements
    }

    /// The residual degrees of freedom.
    pub fn residual_df(&self) -> usize {
        self.residual_df
    }

    /// The expectation of the mean square of the weighted residuals.
    pub fn residual_variance(&self) -> Variance {
        self.residual_variance
    }

    /// Returns Satterthwaite's degrees of freedom for a feature whose variance components are the samples' times
    /// those of `feature`. They are below the residual df if the weights are not optimal for the feature.
    pub fn compute_effective_df(&self, feature: Variance, dispersion: f64) -> f64 {
        let (sampling, biological) = (feature.sampling, feature.biological * dispersion);
        let products = [sampling * sampling, 2.0 * sampling * biological, biological * biological];
        let second_moment = dot(&self.residual_moments, &products);
        let mean = self.residual_variance.scale_components(feature).compute_total(dispersion);
        (self.residual_df as f64 * mean * mean / second_moment).max(self.residual_df.min(1) as f64)
    }

    /// Returns the vector whose dot product with the weighted values estimates `contrast` times the coefficients.
    fn compute_direction(&self, contrast: &[f64]) -> Vec<f64> {
        let mut direction = vec![0.0; self.sqrt_weights.len()];
        for vector in self.basis.iter() {
            add_scaled(&mut direction, dot(contrast, vector.coefficients), vector.values);
        }
        direction
    }

    /// Projects `contrast` on each null vector of the weighted design. It is estimable if all projections are zero.
    fn project_on_null_space(&self, contrast: &[f64]) -> Vec<f64> {
        let project = |null_vector: &Vec<f64>| {
            let projection = dot(contrast, null_vector);
            let tolerance = ESTIMABILITY_TOLERANCE * dot(null_vector, null_vector) * dot(contrast, contrast).max(1.0);
            if projection * projection > tolerance { projection } else { 0.0 }
        };
        self.basis.null_space().iter().map(project).collect()
    }

    fn compute_estimable_direction(&self, contrast: &[f64]) -> Option<Vec<f64>> {
        let is_estimable = self.project_on_null_space(contrast).iter().all(|&projection| projection == 0.0);
        is_estimable.then(|| self.compute_direction(contrast))
    }

    fn build_estimator(&self, mut direction: Vec<f64>) -> Estimator {
        let mut variance = Variance::default();
        for (weight, sqrt_weight, sample_variance) in izip!(&mut direction, &self.sqrt_weights, &self.sample_variances)
        {
            *weight *= sqrt_weight;
            variance.add_scaled(*weight * *weight, *sample_variance);
        }
        Estimator { weights: direction, variance }
    }

    /// Returns the estimator of `effect`, or `None` if it is not estimable from the included samples.
    pub fn build_effect_estimator(&self, effect: &Effect) -> Option<Estimator> {
        Some(self.build_estimator(self.compute_estimable_direction(&effect.contrast)?))
    }

    /// Returns the estimator of the mean of `group` adjusted for the other variables, or `None` if it is not estimable.
    pub fn build_group_mean_estimator(&self, group: &Group) -> Option<Estimator> {
        let total_weight: f64 = self.block_weights.iter().sum();
        if total_weight == 0.0 {
            return None;
        }
        let subtract_column_mean = |(value, column): (&f64, &Vec<f64>)| {
            let sum: f64 = izip!(column, &self.sqrt_weights).map(|(x, weight)| x * weight * weight).sum();
            value - sum / total_weight
        };
        let contrast: Vec<f64> = izip!(&group.mean_row, &self.design.regressors).map(subtract_column_mean).collect();
        let mut direction = self.compute_estimable_direction(&contrast)?;
        add_scaled(&mut direction, total_weight.recip(), &self.sqrt_weights);
        Some(self.build_estimator(direction))
    }

    /// Returns the estimators of the estimable part of `comparison`, or `None` if no part is estimable.
    pub fn build_joint_estimator(&self, comparison: &Comparison) -> Option<JointEstimator> {
        let effects = &comparison.effects;
        // A combination of effects is estimable if their projections on the null space cancel.
        let mut projections = Basis::new(self.basis.null_space().len(), effects.len());
        for effect in effects {
            let projection = self.project_on_null_space(&effect.contrast);
            projections.add_column(&projection, dot(&projection, &projection));
        }
        let mut directions = Basis::new(self.sqrt_weights.len(), effects.len());
        for combination in projections.null_space() {
            let mut contrast = vec![0.0; self.design.regressors.len()];
            for (effect, &weight) in effects.iter().zip(combination) {
                add_scaled(&mut contrast, weight, &effect.contrast);
            }
            let direction = self.compute_direction(&contrast);
            directions.add_column(&direction, dot(&direction, &direction));
        }
        let df = directions.iter().len();
        let mut joint = JointEstimator { weights: Vec::with_capacity(df), variance: Variance::default() };
        for direction in directions.iter() {
            let estimator = self.build_estimator(direction.values.to_vec());
            joint.variance.add_scaled((df as f64).recip(), estimator.variance);
            joint.weights.push(estimator.weights);
        }
        (df > 0).then_some(joint)
    }
}
