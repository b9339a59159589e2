//! Acceleration of EM by squared extrapolation (SQUAREM; Varadhan and Roland 2008).
//!
//! From x₀, two EM steps give x₁ and x₂. With r = x₁ − x₀, v = x₂ − 2x₁ + x₀ and step length α = ‖r‖/‖v‖, a third
//! EM step starts from x₀ + 2αr + α²v. α is at least 1, and its upper bound grows from cycle to cycle.

use itertools::izip;

/// An extrapolated value is at least this fraction of x₂, because EM cannot leave zero.
const MIN_SHRINKAGE: f64 = 0.1;

/// What is estimated, which determines the norm, the stopping rule and the step bounds.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// Read counts. The norm is scaled by their Poisson variances, and the iteration stops when no EM step exceeds
    /// `tolerance` Poisson standard deviations.
    Reads { tolerance: f64 },
    /// Proportions. The norm is Euclidean, and the iteration stops when ‖r‖ is below `tolerance`.
    Proportions { tolerance: f64 },
}

/// Iterates `em_step`, which maps its first argument to its second, from `estimate` to a fixed point.
/// Returns whether it converged within `max_cycles` cycles of three steps.
#[inline]
pub(crate) fn find_fixed_point(
    estimate: &mut [f64],
    target: Target,
    max_cycles: usize,
    mut em_step: impl FnMut(&[f64], &mut [f64]),
) -> bool {
    let mut buffer = vec![0.0; 2 * estimate.len()];
    let (first, second) = buffer.split_at_mut(estimate.len());
    let is_reads = matches!(target, Target::Reads { .. });
    let mut max_step_length = if is_reads { 2.0 } else { 4.0 };
    for _ in 0..max_cycles {
        em_step(estimate, first);
        if let Target::Reads { tolerance } = target
            && izip!(&*estimate, &*first).all(|(x0, x1)| (x0 - x1).abs() < tolerance * (1.0 + x1).sqrt())
        {
            estimate.copy_from_slice(first);
            return true;
        }
        em_step(first, second);
        let (mut r_squared, mut v_squared) = (0.0, 0.0_f64);
        for (x0, x1, x2) in izip!(&*estimate, &*first, &*second) {
            let (r, v, variance) = (x1 - x0, x2 - 2.0 * x1 + x0, if is_reads { 1.0 + x2 } else { 1.0 });
            r_squared += r * r / variance;
            v_squared += v * v / variance;
        }
        if let Target::Proportions { tolerance } = target
            && r_squared < tolerance * tolerance
        {
            estimate.copy_from_slice(second);
            return true;
        }
        let alpha = (r_squared / v_squared.max(f64::MIN_POSITIVE)).sqrt().clamp(1.0, max_step_length);
        max_step_length = if is_reads { (2.0 * alpha).min(64.0) } else { (2.0 * max_step_length).min(256.0) };
        for (x0, x1, x2) in izip!(&*estimate, &mut *first, &*second) {
            let (r, v) = (*x1 - x0, x2 - 2.0 * *x1 + x0);
            // The two forms differ only in rounding, which reaches the last digits of the results.
            let extrapolated =
                if is_reads { x0 + alpha * (2.0 * r + alpha * v) } else { x0 + 2.0 * alpha * r + alpha * alpha * v };
            *x1 = extrapolated.max(MIN_SHRINKAGE * x2);
        }
        em_step(first, estimate);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_linear_contraction_converges_in_few_cycles() {
        for target in [Target::Reads { tolerance: 1e-9 }, Target::Proportions { tolerance: 1e-9 }] {
            // Without extrapolation, this map needs over 500 steps.
            let contract = |current: &[f64], next: &mut [f64]| next[0] = 0.3 + 0.97 * (current[0] - 0.3);
            let mut estimate = [0.9];
            assert!(find_fixed_point(&mut estimate, target, 10, contract));
            assert!((estimate[0] - 0.3).abs() < 1e-7, "{estimate:?}");
        }
    }
}
