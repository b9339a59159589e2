//! MS-EmpiRe's robust summary of a protein's peptide fold changes.
//!
//! Each peptide contributes 19 quantiles of a normal distribution around its fold change. The protein's fold change
//! is the median of the pooled quantiles, and peptides beyond their shortest half are winsorised to it.

use std::sync::LazyLock;

use isodelta_stats::distributions::invert_ln_normal_tail;
use isodelta_stats::vector::sort_ascending;
use itertools::izip;

/// The 5%, 10%, …, 95% quantiles of the standard normal distribution.
static NORMAL_QUANTILES: LazyLock<[f64; 19]> =
    LazyLock::new(|| std::array::from_fn(|index| -invert_ln_normal_tail((0.05 * (index + 1) as f64).ln())));

pub(super) struct PeptideChange {
    pub estimate: f64,
    /// The standard deviation of one between-sample log ratio.
    pub ratio_sd: f64,
}

pub(super) struct PooledChanges {
    pub median: f64,
    /// The shortest interval that contains half of the pooled quantiles.
    low: f64,
    high: f64,
}

impl PooledChanges {
    /// `peptides` must not be empty.
    pub fn new(peptides: impl Iterator<Item = PeptideChange>) -> Self {
        let mut points = Vec::new();
        for PeptideChange { estimate, ratio_sd } in peptides {
            points.extend(NORMAL_QUANTILES.iter().map(|quantile| estimate + ratio_sd * quantile));
        }
        sort_ascending(&mut points);
        let half = points.len() / 2;
        let intervals = izip!(&points, &points[half..]).map(|(&low, &high)| low..high);
        let shortest = intervals.min_by(|a, b| (a.end - a.start).total_cmp(&(b.end - b.start))).unwrap_or_default();
        Self { median: 0.5 * (points[half] + points[(points.len() - 1) / 2]), low: shortest.start, high: shortest.end }
    }

    /// Clamps `change` to the shortest half, extended to zero so that no change moves away from zero.
    pub fn winsorise_change(&self, change: f64) -> f64 {
        change.clamp(self.low.min(0.0), self.high.max(0.0))
    }
}
