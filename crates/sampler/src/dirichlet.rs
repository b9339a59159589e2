//! A condition's Dirichlet parameters δ, and their density given the samples' proportions.

use fearless_simd::prelude::*;

use crate::directions::{Direction, Partner};
use crate::lanes::{LN_ZERO, LaneMask, Lanes, Positive, compute_stirling_remainder, splat};
use crate::model::{MAX_PRECISION, MEAN_CONCENTRATION, MIN_CONCENTRATION, MIN_PRECISION};

/// Keeps the arguments of `ln` normal in proposals that will be rejected.
const MIN_LN_ARGUMENT: f32 = 1e-20;

/// The normal prior of a condition's log precision, conditional on the other conditions'.
#[derive(Clone, Copy)]
pub struct ConditionalPrior<S: Simd> {
    pub mean: Lanes<S>,
    pub variance: f32,
}

/// One δ_k, with the cached terms of its density.
#[derive(Clone, Copy)]
pub struct Component<S: Simd> {
    pub concentration: Positive<S>,
    stirling_remainder: Lanes<S>,
    /// The sum of log π_ik over the samples.
    pub ln_proportion_sum: Lanes<S>,
}

impl<S: Simd> Component<S> {
    #[inline(always)]
    pub fn new(concentration: Positive<S>, ln_proportion_sum: Lanes<S>) -> Self {
        let stirling_remainder =
            compute_stirling_remainder(concentration.value.max(MIN_LN_ARGUMENT), concentration.log);
        Self { concentration, stirling_remainder, ln_proportion_sum }
    }

    #[inline(always)]
    fn assign_where(&mut self, mask: LaneMask<S>, other: &Self) {
        self.concentration.assign_where(mask, other.concentration);
        self.stirling_remainder = mask.select(other.stirling_remainder, self.stirling_remainder);
        self.ln_proportion_sum = mask.select(other.ln_proportion_sum, self.ln_proportion_sum);
    }
}

#[derive(Clone)]
pub struct Dirichlet<S: Simd> {
    pub components: Vec<Component<S>>,
    /// δ₊. Its `ln_proportion_sum` is unused.
    pub precision: Component<S>,
}

impl<S: Simd> Dirichlet<S> {
    #[inline(always)]
    pub fn new(components: Vec<Component<S>>) -> Self {
        let mut dirichlet = Self { precision: components[0], components };
        dirichlet.update_precision();
        dirichlet
    }

    #[inline(always)]
    fn update_precision(&mut self) {
        let mut total = splat(self.precision.stirling_remainder.simd, 0.0);
        for component in &self.components {
            total += component.concentration.value;
        }
        self.precision = Component::new(Positive::new(total.max(MIN_LN_ARGUMENT)), total);
    }

    /// Returns the joint log density of log δ and the samples' log proportions, up to a constant.
    #[inline(always)]
    pub fn compute_ln_density(&self, sample_count: f32, prior: ConditionalPrior<S>) -> Lanes<S> {
        let precision = self.precision.concentration;
        let deviation = precision.log - prior.mean;
        let mut sum =
            deviation * deviation * (-0.5 / prior.variance) - self.precision.stirling_remainder * sample_count;
        let mut min_concentration = precision.value;
        for component in &self.components {
            // In terms of the mean proportion, the large terms of the log gamma functions cancel analytically.
            let ln_mean = component.concentration.log - precision.log;
            sum += component.concentration.value * ln_mean.mul_add(-sample_count, component.ln_proportion_sum)
                + component.stirling_remainder.mul_add(sample_count, ln_mean * MEAN_CONCENTRATION);
            min_concentration = min_concentration.min(component.concentration.value);
        }
        let is_supported = min_concentration.simd_gt(MIN_CONCENTRATION)
            & precision.value.simd_gt(MIN_PRECISION)
            & precision.value.simd_lt(MAX_PRECISION);
        is_supported.select(sum, splat(sum.simd, LN_ZERO))
    }

    /// Sets `self` to `current` displaced by `step` along `direction`, and returns the log Jacobian.
    #[inline(always)]
    pub fn propose_mean(&mut self, current: &Self, direction: &Direction, step: Lanes<S>) -> Lanes<S> {
        self.components.copy_from_slice(&current.components);
        let original = current.components[direction.isoform];
        let proposed = Positive::from_log(original.concentration.log + step);
        self.components[direction.isoform] = Component::new(proposed, original.ln_proportion_sum);
        let mut ln_jacobian = splat(step.simd, 0.0);
        for &Partner { isoform, coefficient } in &direction.partners {
            let Component { concentration, ln_proportion_sum, .. } = current.components[isoform];
            let value = (proposed.value - original.concentration.value).mul_add(coefficient, concentration.value);
            self.components[isoform] = Component::new(Positive::new(value.max(MIN_LN_ARGUMENT)), ln_proportion_sum);
            ln_jacobian += concentration.log - self.components[isoform].concentration.log;
        }
        self.update_precision();
        ln_jacobian
    }

    /// Sets `self` to `current` with `step` added to the log precision and the mean unchanged.
    #[inline(always)]
    pub fn propose_precision(&mut self, current: &Self, step: Lanes<S>) {
        for (component, original) in self.components.iter_mut().zip(&current.components) {
            *component =
                Component::new(Positive::from_log(original.concentration.log + step), original.ln_proportion_sum);
        }
        self.update_precision();
    }

    #[inline(always)]
    pub fn assign_where(&mut self, mask: LaneMask<S>, other: &Self) {
        for (component, other) in self.components.iter_mut().zip(&other.components) {
            component.assign_where(mask, other);
        }
        self.precision.assign_where(mask, &other.precision);
    }
}
