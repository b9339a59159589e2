//! The quadrature grid for the dispersion.

use super::{DispersionSettings, MeanSquare};

/// Values of φ that are evenly spaced in log φ.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub ln_values: Vec<f64>,
    pub values: Vec<f64>,
}

impl Grid {
    /// Creates a grid that resolves likelihoods with `df` degrees of freedom.
    pub fn new(df: usize, settings: &DispersionSettings) -> Self {
        let step = (settings.grid_step_sds * (2.0 / df.max(1) as f64).sqrt()).min(settings.max_grid_step);
        let step_count = ((settings.max_ln_dispersion - settings.min_ln_dispersion) / step) as usize;
        let ln_values: Vec<f64> =
            (0..=step_count).map(|index| settings.min_ln_dispersion + step * index as f64).collect();
        Self { values: ln_values.iter().map(|ln_value| ln_value.exp()).collect(), ln_values }
    }

    /// Returns the log likelihood at each grid point of independent `mean_squares` that share one φ.
    pub fn compute_ln_likelihood(&self, mean_squares: &[MeanSquare]) -> Vec<f64> {
        let mut sums = vec![0.0; self.values.len()];
        for mean_square in mean_squares {
            for (sum, &dispersion) in sums.iter_mut().zip(&self.values) {
                let variance = mean_square.expected.compute_total(dispersion);
                *sum -= 0.5 * mean_square.df * (variance.ln() + mean_square.value / variance);
            }
        }
        sums
    }
}
