//! Descriptive 95% t intervals for the mean of a group's per-sample values.
//!
//! For n values x and a centre c, the half-width is t(0.975, n − 1) · √(Σ(x − c)² / (n (n − 1))).

use isodelta_stats::distributions::compute_t_quantile_975;

/// The centre and the half-width of an interval.
#[derive(Clone, Copy, Debug)]
pub struct MeanInterval {
    /// The given estimate, or else the sample mean, which is NaN without values.
    pub centre: f64,
    /// NaN with fewer than two values.
    pub half_width: f64,
}

impl MeanInterval {
    /// Computes the interval of the finite `values`, centred on a model's `estimate` if there is one.
    pub fn from_values(values: &[f64], estimate: Option<f64>) -> Self {
        let iter_finite = || values.iter().filter(|value| value.is_finite());
        let count = iter_finite().count();
        let centre = estimate.unwrap_or_else(|| iter_finite().sum::<f64>() / count as f64);
        // The series expansion is inaccurate for one and two degrees of freedom.
        let t_quantile = match count {
            0 | 1 => return Self { centre, half_width: f64::NAN },
            2 => 12.706,
            3 => 4.303,
            _ => compute_t_quantile_975((count - 1) as f64),
        };
        let sum_of_squares: f64 = iter_finite().map(|value| (value - centre).powi(2)).sum();
        Self { centre, half_width: t_quantile * (sum_of_squares / (count * (count - 1)) as f64).sqrt() }
    }
}
