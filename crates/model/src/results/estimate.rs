//! Effect estimates with confidence intervals.

/// An estimate with its 95% confidence interval.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The lower bound of the interval.
    pub low: f64,
    /// The upper bound of the interval.
    pub high: f64,
    /// The index of the estimated effect, among those of the comparison.
    pub effect: usize,
}

impl Estimate {
    /// Returns the estimate with the largest absolute value.
    pub fn find_largest(estimates: impl IntoIterator<Item = Self>) -> Option<Self> {
        estimates.into_iter().max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))
    }

    /// Builds the estimate of a contrast of proportions, clamping its interval to the range that `group_weights` allow.
    pub fn from_proportion_difference(value: f64, half_width: f64, group_weights: &[f64], effect: usize) -> Self {
        let limit: f64 = group_weights.iter().map(|weight| weight.max(0.0)).sum();
        Self { value, low: (value - half_width).max(-limit), high: (value + half_width).min(limit), effect }
    }
}

/// The weighted sum of the groups' `proportions`; `None` if a group with a non-zero weight has no proportion.
pub fn compute_proportion_difference(group_weights: &[f64], proportions: &[Option<f64>]) -> Option<f64> {
    let terms = group_weights.iter().zip(proportions).filter(|&(&weight, _)| weight != 0.0);
    terms.map(|(weight, proportion)| Some(weight * (*proportion)?)).sum()
}
