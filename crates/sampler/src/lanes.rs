//! Vector arithmetic and random numbers for sixteen chains, one per lane.
//!
//! The width is fixed, so the number of chains does not depend on the CPU. Vector maths libraries work at the native
//! width and handle special values that cannot occur here, hence these kernels. They are `#[inline(always)]` because
//! only code inlined into `Simd::vectorize` is compiled for the instruction set selected at run time.

use std::f32::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};
use rand::Rng;

pub const CHAIN_COUNT: usize = 16;
/// The log Metropolis ratio of a proposal outside the support.
pub const LN_ZERO: f32 = -1e30;

pub type Lanes<S> = f32x16<S>;
pub type LaneMask<S> = mask32x16<S>;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

pub fn average_lanes(values: &[f32; CHAIN_COUNT]) -> f64 {
    values.iter().map(|&value| f64::from(value)).sum::<f64>() / CHAIN_COUNT as f64
}

/// Uses Horner's rule; `coefficients` start with the highest degree.
#[inline(always)]
fn evaluate_polynomial<S: Simd>(x: Lanes<S>, coefficients: &[f32]) -> Lanes<S> {
    let mut sum = splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    const SQRT_HALF_BITS: i32 = 0x3f35_04f3;
    let shifted = x.bitcast::<i32x16<S>>() - SQRT_HALF_BITS;
    let exponent: Lanes<S> = (shifted >> 23).to_float();
    let mantissa: Lanes<S> = ((shifted & 0x007f_ffff) + SQRT_HALF_BITS).bitcast();
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    exponent.mul_add(LN_2, z * evaluate_polynomial(z * z, &[2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]))
}

/// ln(1 + x), accurate for small x because large counts multiply it. Large and negative if 1 + x ≤ 0.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let sum = x + 1.0;
    ln(sum.max(1e-37)) + (x.min(1.0) - (sum.min(2.0) - 1.0))
}

/// The exponential function, with x clamped to [−80, 40].
#[inline(always)]
pub fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Cody-Waite reduction: the high part of ln 2 has few enough bits that its integer multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    const TAYLOR_SERIES: [f32; 8] = [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let x = x.max(-80.0).min(40.0);
    let exponent = (x * LOG2_E).round_ties_even();
    let remainder = exponent.mul_add(-LN_2_LOW, exponent.mul_add(-LN_2_HIGH, x));
    evaluate_polynomial(remainder, &TAYLOR_SERIES)
        * ((exponent.to_int::<i32x16<S>>() + 127) << 23).bitcast::<Lanes<S>>()
}

/// Returns x·ln x − x − ln Γ(x) + ½ ln 2π, which stays small where ln Γ(x) itself would lose all precision.
#[inline(always)]
pub fn compute_stirling_remainder<S: Simd>(x: Lanes<S>, ln_x: Lanes<S>) -> Lanes<S> {
    // Stirling's series at x + 2, followed by the recurrence Γ(x + 2) = x(x + 1)Γ(x).
    let shifted = x + 2.0;
    let inverse = 1.0 / shifted;
    let series = inverse * evaluate_polynomial(inverse * inverse, &[1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0]);
    ln_x + ln(x + 1.0) - ln(shifted) * 1.5 - x * ln_1p(2.0 / x) + 2.0 - series
}

/// A positive number with its logarithm, which stays accurate where the number underflows.
#[derive(Clone, Copy)]
pub struct Positive<S: Simd> {
    pub value: Lanes<S>,
    pub log: Lanes<S>,
}

impl<S: Simd> Positive<S> {
    #[inline(always)]
    pub fn new(value: Lanes<S>) -> Self {
        Self { value, log: ln(value) }
    }

    #[inline(always)]
    pub fn from_log(log: Lanes<S>) -> Self {
        Self { value: exp(log), log }
    }

    #[inline(always)]
    pub fn assign_where(&mut self, mask: LaneMask<S>, other: Self) {
        *self = Self { value: mask.select(other.value, self.value), log: mask.select(other.log, self.log) };
    }
}

/// One xoshiro128+ generator per chain.
pub struct LaneRng<S: Simd> {
    state: [u32x16<S>; 4],
}

impl<S: Simd> LaneRng<S> {
    pub fn new(simd: S, seed_rng: &mut impl Rng) -> Self {
        Self { state: std::array::from_fn(|_| u32x16::from_fn(simd, |_| seed_rng.next_u32())) }
    }

    /// Draws from the uniform distribution on the open interval (0, 1).
    #[inline(always)]
    pub fn draw_uniform(&mut self) -> Lanes<S> {
        let [a, b, c, d] = self.state;
        let (c_mixed, d_mixed) = (c ^ a, d ^ b);
        self.state = [a ^ d_mixed, b ^ c_mixed, c_mixed ^ (b << 9), (d_mixed << 11) | (d_mixed >> 21)];
        (((a + d) >> 9) | 0x3f80_0000).bitcast::<Lanes<S>>() - (1.0 - f32::EPSILON / 2.0)
    }

    /// Draws a symmetric step with magnitude in (0.45, 1.45). A random walk mixes faster without small steps.
    #[inline(always)]
    pub fn draw_step(&mut self) -> Lanes<S> {
        let signed = self.draw_uniform().mul_add(2.0, -1.0);
        signed + splat(signed.simd, 0.45).copysign(signed)
    }

    /// Draws the chains that accept a proposal with this log Metropolis ratio. A NaN ratio is always rejected.
    #[inline(always)]
    pub fn draw_acceptance(&mut self, ln_ratio: Lanes<S>) -> LaneMask<S> {
        ln(self.draw_uniform()).simd_lt(ln_ratio)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use rand::SeedableRng;

    use super::*;

    fn assert_kernels_accurate<S: Simd>(simd: S) {
        for x in (-180..100).map(|step| (0.1 * f64::from(step)).exp() as f32) {
            let (lanes, x) = (splat(simd, x), f64::from(x));
            assert!((average_lanes(&ln(lanes)) - x.ln()).abs() <= 3e-7 * x.ln().abs(), "ln({x})");
            assert!((average_lanes(&ln_1p(lanes)) / x.ln_1p() - 1.0).abs() < 4e-7, "ln_1p({x})");
            assert!(x > 80.0 || (average_lanes(&exp(-lanes)) / (-x).exp() - 1.0).abs() < 3e-7, "exp(-{x})");
            let expected = x * x.ln() - x - libm::lgamma(x) + 0.5 * std::f64::consts::TAU.ln();
            let actual = average_lanes(&compute_stirling_remainder(lanes, ln(lanes)));
            assert!((actual - expected).abs() < 2e-5, "Stirling remainder at {x}");
        }
        let mut rng = LaneRng::new(simd, &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let draws: Vec<f32> = (0..5000).flat_map(|_| *rng.draw_uniform()).collect();
        for quantile in [0.01, 0.3, 0.9] {
            let frequency = draws.iter().filter(|&&draw| draw < quantile).count() as f32 / draws.len() as f32;
            assert!((frequency - quantile).abs() < 0.02 * quantile.sqrt(), "{frequency} below {quantile}");
        }
    }

    #[test]
    fn kernels_match_scalar_functions() {
        for level in [Level::new(), Level::baseline()] {
            dispatch!(level, simd => assert_kernels_accurate(simd));
        }
    }
}
