//! The prior of the dispersion, fitted by penalised marginal likelihood.
//!
//! `log φ = location + scale·ε`. The location and the log scale are linear in a feature's covariates, and ε has a
//! log-F distribution with one shape parameter per tail. That family includes the inverse gamma and, as a limit, the
//! log-normal, so heavy tails among the replicates carry over to the p-values. With few features, weak normal
//! hyperpriors keep the parameters near their defaults.

use itertools::izip;
use nalgebra::SVector;

use super::grid::Grid;
use super::posterior::DispersionPosterior;
use super::{DispersionSettings, MeanSquare, Observation};
use crate::optimise::{Objective, Score, maximise_objective};
use crate::parallel::map_slice;
use crate::vector::{apply_softmax, dot, subsample_evenly};

const LOCATION_COVARIATE_COUNT: usize = 11;
const SCALE_COVARIATE_COUNT: usize = 3;
/// The parameter vector holds the location's intercept and slopes, then the log scale's, then two log shapes.
const SCALE_START: usize = 1 + LOCATION_COVARIATE_COUNT;
const SHAPE_START: usize = SCALE_START + 1 + SCALE_COVARIATE_COUNT;
const PARAMETER_COUNT: usize = SHAPE_START + 2;

/// These bounds keep the odds in [`LogF::iter_grid`] from overflowing or underflowing.
const MAX_INVERSE_SCALE: f64 = 20.0;
const MIN_LOCATION: f64 = -20.0;
const MAX_LOCATION: f64 = 14.0;

type Parameters = SVector<f64, PARAMETER_COUNT>;

/// Predictors of a feature's dispersion that do not depend on its own residuals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Covariates {
    offset: f64,
    location: [f64; LOCATION_COVARIATE_COUNT],
    scale: [f64; SCALE_COVARIATE_COUNT],
}

impl Covariates {
    /// `offset` is an initial estimate of log φ. Predictors should be scaled so that a slope of 1 is large.
    ///
    /// # Panics
    /// If there are more than 11 `location` or 3 `scale` predictors.
    pub fn new(offset: f64, location: &[f64], scale: &[f64]) -> Self {
        let mut covariates = Self { offset, ..Self::default() };
        covariates.location[..location.len()].copy_from_slice(location);
        covariates.scale[..scale.len()].copy_from_slice(scale);
        covariates
    }

    /// Returns the derivative of the location, log scale or log shape with respect to each parameter.
    fn to_model_row(self) -> Parameters {
        let segments: [&[f64]; 5] = [&[1.0], &self.location, &[1.0], &self.scale, &[1.0; 2]];
        Parameters::from_iterator(segments.into_iter().flatten().copied())
    }
}

/// A feature's covariates and its log likelihood at each grid point.
#[derive(Clone)]
struct GridLikelihood {
    covariates: Covariates,
    ln_likelihood: Vec<f64>,
}

/// The prior of one feature's log φ.
struct LogF {
    location: f64,
    /// The factor from `log φ - location` to the log-F variable. It gives the mode a curvature of scale⁻².
    inverse_scale: f64,
    left_shape: f64,
    right_shape: f64,
}

/// A log-F density at one grid point.
struct DensityPoint {
    /// The log-F variable.
    y: f64,
    /// The log density, up to a constant.
    ln_density: f64,
    odds: f64,
}

impl LogF {
    #[inline]
    fn iter_grid(&self, grid: &Grid) -> impl Iterator<Item = DensityPoint> {
        // On an even grid the odds form a geometric sequence, which saves an `exp` per point.
        let first = (grid.ln_values[0] - self.location) * self.inverse_scale;
        let step = (grid.ln_values[1] - grid.ln_values[0]) * self.inverse_scale;
        let (mut next_odds, ratio) = (self.left_shape / self.right_shape * first.exp(), step.exp());
        (0..grid.ln_values.len()).map(move |index| {
            let (y, odds) = (first + step * index as f64, next_odds);
            next_odds *= ratio;
            let ln_density = self.left_shape * y - (self.left_shape + self.right_shape) * (1.0 + odds).ln();
            DensityPoint { y, ln_density, odds }
        })
    }
}

/// Independent normal priors on the parameters.
struct Hyperprior {
    mean: Parameters,
    precision: Parameters,
}

impl Hyperprior {
    fn new(settings: &DispersionSettings) -> Self {
        let mut mean = Parameters::zeros();
        mean[SCALE_START] = settings.scale_intercept_mean;
        mean.as_mut_slice()[SHAPE_START..].fill(settings.ln_shape_mean);
        let precision = Parameters::from_fn(|index, _| {
            let sd = match index {
                0 => settings.location_intercept_sd,
                1..SCALE_START => settings.location_slope_sd,
                SCALE_START => settings.scale_intercept_sd,
                SHAPE_START.. => settings.ln_shape_sd,
                _ => settings.scale_slope_sd,
            };
            sd.powf(-2.0)
        });
        Self { mean, precision }
    }
}

/// A fitted prior for the dispersions of one kind of feature.
#[derive(Clone, Debug)]
pub struct DispersionPrior {
    settings: DispersionSettings,
    grid: Grid,
    parameters: Parameters,
    row_mean: Parameters,
    /// Covariates are clamped to their range in the training set, so that trends are not extrapolated.
    row_min: Parameters,
    row_max: Parameters,
    /// The variance that the estimation error of the location adds to log φ.
    location_variance: f64,
    ln_marginal_likelihood: f64,
}

impl DispersionPrior {
    /// Fits the prior to independent features whose mean squares have at most `residual_df` degrees of freedom.
    pub fn fit(observations: &[Observation], residual_df: usize, settings: &DispersionSettings) -> Self {
        let rows: Vec<Parameters> = observations.iter().map(|feature| feature.covariates.to_model_row()).collect();
        let mut row_mean = rows.iter().sum::<Parameters>() / rows.len().max(1) as f64;
        for intercept in [0, SCALE_START, SHAPE_START, SHAPE_START + 1] {
            row_mean[intercept] = 0.0;
        }
        let first_row = rows.first().copied().unwrap_or_else(|| Covariates::default().to_model_row());
        let mut prior = Self {
            settings: *settings,
            grid: Grid::new(residual_df, settings),
            parameters: Hyperprior::new(settings).mean,
            row_mean,
            row_min: rows.iter().fold(first_row, |min, row| min.inf(row)),
            row_max: rows.iter().fold(first_row, |max, row| max.sup(row)),
            location_variance: 0.0,
            ln_marginal_likelihood: 0.0,
        };
        let features = map_slice(observations, |feature| GridLikelihood {
            covariates: feature.covariates,
            ln_likelihood: prior.grid.compute_ln_likelihood(&feature.mean_squares),
        });
        if features.len() > settings.warm_start_threshold {
            prior.optimise_parameters(
                &subsample_evenly(&features, settings.warm_start_count).cloned().collect::<Vec<_>>(),
            );
        }
        prior.optimise_parameters(&features);
        prior.location_variance = settings.location_variance / (1 + features.len()) as f64;
        prior
    }

    fn optimise_parameters(&mut self, features: &[GridLikelihood]) {
        let mut parameters = self.parameters;
        let objective = maximise_objective(&mut parameters, |candidate| self.evaluate_objective(candidate, features));
        (self.parameters, self.ln_marginal_likelihood) = (parameters, objective.value);
    }

    fn evaluate_objective(&self, parameters: &Parameters, features: &[GridLikelihood]) -> Objective<PARAMETER_COUNT> {
        let Hyperprior { mean, precision } = Hyperprior::new(&self.settings);
        Objective::from_prior(&(parameters - mean), &precision)
            .add_observations(features, || self.create_scorer(parameters))
    }

    /// Returns a function that computes a feature's marginal log likelihood and its gradient.
    fn create_scorer(&self, parameters: &Parameters) -> impl FnMut(&GridLikelihood) -> Score<PARAMETER_COUNT> {
        let (mut points, mut prior, mut posterior) = (Vec::new(), Vec::new(), Vec::new());
        move |feature| {
            let row = self.centre_covariates(&feature.covariates);
            let distribution = self.predict_distribution(parameters, &row, feature.covariates.offset);
            points.clear();
            points.extend(distribution.iter_grid(&self.grid));
            prior.clear();
            prior.extend(points.iter().map(|point| point.ln_density));
            posterior.clear();
            posterior.extend(izip!(&prior, &feature.ln_likelihood).map(|(prior, likelihood)| prior + likelihood));
            let ln_likelihood = apply_softmax(&mut posterior) - apply_softmax(&mut prior);

            // A score is the posterior mean of a derivative of the log density minus its prior mean. The `shift_`
            // sums are such differences of means.
            let LogF { left_shape, right_shape, inverse_scale, .. } = distribution;
            let total_shape = left_shape + right_shape;
            let (mut shift_slope, mut shift_slope_y) = (0.0, 0.0);
            let (mut shift_y, mut shift_density, mut shift_logistic) = (0.0, 0.0, 0.0);
            for (&DensityPoint { y, ln_density, odds }, posterior, prior) in izip!(&points, &posterior, &prior) {
                let (shift, logistic) = (posterior - prior, odds / (1.0 + odds));
                let slope = left_shape - total_shape * logistic;
                shift_slope += shift * slope;
                shift_slope_y += shift * slope * y;
                shift_y += shift * y;
                shift_density += shift * ln_density;
                shift_logistic += shift * logistic;
            }
            let shift_softplus = (left_shape * shift_y - shift_density) / total_shape;
            let odds_term = -total_shape * shift_logistic;
            let scale_term = -0.5 * shift_slope_y / total_shape;
            let mut gradient = row;
            gradient.rows_mut(0, SCALE_START).scale_mut(-inverse_scale * shift_slope);
            gradient.rows_mut(SCALE_START, 1 + SCALE_COVARIATE_COUNT).scale_mut(-shift_slope_y);
            gradient[SHAPE_START] = left_shape * (shift_y - shift_softplus) + odds_term + right_shape * scale_term;
            gradient[SHAPE_START + 1] = -right_shape * shift_softplus - odds_term + left_shape * scale_term;
            Score { ln_likelihood, gradient }
        }
    }

    fn centre_covariates(&self, covariates: &Covariates) -> Parameters {
        covariates.to_model_row().sup(&self.row_min).inf(&self.row_max) - self.row_mean
    }

    fn predict_distribution(&self, parameters: &Parameters, row: &Parameters, offset: f64) -> LogF {
        let predict = |start: usize, end: usize| dot(&row.as_slice()[start..end], &parameters.as_slice()[start..end]);
        let variance = (2.0 * predict(SCALE_START, SHAPE_START)).exp() + self.location_variance;
        let (left_shape, right_shape) = (parameters[SHAPE_START].exp(), parameters[SHAPE_START + 1].exp());
        LogF {
            location: (offset + predict(0, SCALE_START)).clamp(MIN_LOCATION, MAX_LOCATION),
            inverse_scale: ((left_shape.recip() + right_shape.recip()) / variance).sqrt().min(MAX_INVERSE_SCALE),
            left_shape,
            right_shape,
        }
    }

    fn predict_feature(&self, covariates: &Covariates) -> LogF {
        self.predict_distribution(&self.parameters, &self.centre_covariates(covariates), covariates.offset)
    }

    /// Returns the dispersion at the prior mode of log φ.
    pub fn compute_mode(&self, covariates: &Covariates) -> f64 {
        let location = self.predict_feature(covariates).location;
        location.clamp(self.settings.min_ln_dispersion, self.settings.max_ln_dispersion).exp()
    }

    /// The penalised marginal log likelihood, for comparing models of the same features.
    pub fn ln_marginal_likelihood(&self) -> f64 {
        self.ln_marginal_likelihood
    }

    /// Returns the posterior of a feature's dispersion, given independent `mean_squares` that share it.
    pub fn compute_posterior(&self, covariates: &Covariates, mean_squares: &[MeanSquare]) -> DispersionPosterior<'_> {
        let mut ln_probabilities = self.grid.compute_ln_likelihood(mean_squares);
        for (sum, point) in izip!(&mut ln_probabilities, self.predict_feature(covariates).iter_grid(&self.grid)) {
            *sum += point.ln_density;
        }
        DispersionPosterior::new(&self.grid, ln_probabilities)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::Variance;

    #[test]
    fn gradient_matches_finite_differences() {
        let mut prior = DispersionPrior::fit(&[], 4, &DispersionSettings::default());
        (prior.row_min, prior.row_max) = (Parameters::repeat(-9.0), Parameters::repeat(9.0));
        prior.location_variance = 0.0;
        let build_feature = |index: i32| {
            let (x, expected) = (f64::from(index) / 5.0, Variance { sampling: 0.01, biological: 1.0 });
            let mean_square = MeanSquare { value: 0.02 + 0.3 * x.sin().powi(2), expected, df: 4.0 };
            GridLikelihood {
                covariates: Covariates::new(-3.0, &[x, x.cos()], &[x]),
                ln_likelihood: prior.grid.compute_ln_likelihood(&[mean_square]),
            }
        };
        let features: Vec<_> = (0..20).map(build_feature).collect();
        let parameters = Parameters::from_fn(|index, _| 0.3 * (index as f64).sin());
        let objective = prior.evaluate_objective(&parameters, &features);
        for index in 0..PARAMETER_COUNT {
            let mut perturbed = parameters;
            perturbed[index] += 1e-6;
            let expected = (prior.evaluate_objective(&perturbed, &features).value - objective.value) / 1e-6;
            let actual = objective.gradient[index];
            assert!((actual - expected).abs() < 1e-3, "parameter {index}: {actual}, expected {expected}");
        }
    }
}
