//! Tail probabilities in log space, which still rank strong effects after the probabilities underflow to zero.

use std::f64::consts::{LN_2, PI, SQRT_2};

/// The 97.5% quantile of the standard normal distribution.
pub const NORMAL_QUANTILE_975: f64 = 1.959_963_984_540_054;

/// Returns exp(x²)·erfc(x), for x ≥ 0.
fn compute_scaled_erfc(x: f64) -> f64 {
    if x < 20.0 {
        return libm::erfc(x) * (x * x).exp();
    }
    // The asymptotic series in 1/(2x²), by Horner's rule.
    let ratio = 0.5 / (x * x);
    let series = (1..=8).rev().fold(1.0, |sum, k| 1.0 - f64::from(2 * k - 1) * ratio * sum);
    series / (x * PI.sqrt())
}

/// Returns the log probability that a chi-square variable with `df` degrees of freedom exceeds `x`.
pub fn compute_ln_chi_square_tail(x: f64, df: usize) -> f64 {
    // With h = x/2, the tail is exp(-h) times a finite sum of h^a/Γ(a+1), plus an erfc term if `df` is odd.
    let half = 0.5 * x.max(0.0);
    let (mut sum, mut term, mut order) =
        if df % 2 == 1 { (compute_scaled_erfc(half.sqrt()), 2.0 * (half / PI).sqrt(), 0.5) } else { (0.0, 1.0, 0.0) };
    let mut ln_scale = -half;
    for _ in 0..df / 2 {
        sum += term;
        order += 1.0;
        term *= half / order;
        if term > 1e100 {
            ln_scale += term.ln();
            sum /= term;
            term = 1.0;
        }
    }
    (sum.ln() + ln_scale).min(0.0)
}

/// Returns the value that a standard normal variable exceeds with log probability `ln_tail`.
pub fn invert_ln_normal_tail(ln_tail: f64) -> f64 {
    if ln_tail > -LN_2 {
        return -invert_ln_normal_tail((-ln_tail.exp_m1()).max(f64::MIN_POSITIVE).ln());
    }
    // The log tail is concave, so Newton's method converges monotonically from above.
    (0..6).fold((-2.0 * (ln_tail + LN_2)).sqrt(), |z: f64, _| {
        let scaled = compute_scaled_erfc(z.max(0.0) / SQRT_2);
        z + (scaled.ln() - LN_2 - 0.5 * z * z - ln_tail) * scaled * (0.5 * PI).sqrt()
    })
}

/// Returns the log of the regularised incomplete beta function at `x`. `complement` is 1 − x, to full precision.
fn compute_ln_incomplete_beta(a: f64, b: f64, x: f64, complement: f64) -> f64 {
    if x > (a + 1.0) / (a + b + 2.0) {
        return (-compute_ln_incomplete_beta(b, a, complement, x).exp()).ln_1p();
    }
    // The continued fraction 1/(1 + d₁/(1 + d₂/…)), by Lentz's method.
    let (mut upper, mut lower, mut fraction) = (1.0, 0.0, 1.0);
    for step in 1..2000 {
        let m = f64::from(step / 2);
        let term = if step % 2 == 0 { m * (b - m) } else { -(a + m) * (a + b + m) } * x
            / ((a + f64::from(step) - 1.0) * (a + f64::from(step)));
        (upper, lower) = (1.0 + term / upper, 1.0 / (1.0 + term * lower));
        fraction *= upper * lower;
        if (upper * lower - 1.0_f64).abs() < 1e-14 {
            break;
        }
    }
    a * x.ln() + b * complement.ln() + libm::lgamma(a + b) - libm::lgamma(a) - libm::lgamma(b) - (a * fraction).ln()
}

/// Returns the log probability that an F variable with these degrees of freedom exceeds `x`.
pub fn compute_ln_f_tail(x: f64, numerator_df: f64, denominator_df: f64) -> f64 {
    let scaled = numerator_df * x.clamp(0.0, 1e200);
    let total = denominator_df + scaled;
    compute_ln_incomplete_beta(0.5 * denominator_df, 0.5 * numerator_df, denominator_df / total, scaled / total)
}

/// Returns the 97.5% quantile of Student's t distribution, within 1% for `df` ≥ 2.
pub fn compute_t_quantile_975(df: f64) -> f64 {
    // The Cornish-Fisher expansion in 1/df around the normal quantile.
    let inverse_df = df.max(1.0).recip();
    [1.589_534, 2.555_850, 2.822_499, 2.372_271, NORMAL_QUANTILE_975]
        .iter()
        .fold(0.0, |sum, coefficient| sum * inverse_df + coefficient)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chi_square_tails_match_r() {
        // pchisq(x, df, lower.tail = FALSE, log.p = TRUE)
        for (x, df, expected) in [
            (0.30, 1, -5.380556507217e-01),
            (3.84, 1, -2.994862227180e+00),
            (799.00, 1, -4.030687194979e+02),
            (801.00, 1, -4.040699663929e+02),
            (100000.00, 1, -5.000598226408e+04),
            (5.00, 2, -2.500000000000e+00),
            (2000.00, 3, -9.964248404973e+02),
            (7.00, 4, -1.995922603224e+00),
            (40.00, 9, -1.178755637826e+01),
            (3000.00, 600, -7.223270680076e+02),
            (90.00, 101, -2.544267578863e-01),
        ] {
            let actual = compute_ln_chi_square_tail(x, df);
            assert!((actual - expected).abs() < 1e-10 * (1.0 - expected), "{x} {df}: {actual}");
        }
        assert_eq!(compute_ln_chi_square_tail(0.0, 1), 0.0);
    }

    #[test]
    fn f_tails_match_r() {
        // pf(x, a, b, lower.tail = FALSE, log.p = TRUE)
        for (x, a, b, expected) in [
            (0.2, 1.0, 8.0, -4.055934552697e-01),
            (4.0, 1.0, 8.5, -2.545713156101e+00),
            (900.0, 3.0, 5000.0, -1.075946700102e+03),
            (1.1, 40.0, 300.0, -1.136513437558e+00),
            (50.0, 7.0, 3.0, -5.472157400037e+00),
            (0.0, 2.0, 9.0, 0.000000000000e+00),
        ] {
            assert!((compute_ln_f_tail(x, a, b) - expected).abs() < 1e-9 * (1.0 - expected), "{x} {a} {b}");
        }
    }

    #[test]
    fn normal_quantile_inverts_tail() {
        for z in [0.0, 0.3, NORMAL_QUANTILE_975, 9.0, 300.0] {
            assert!((invert_ln_normal_tail(compute_ln_chi_square_tail(z * z, 1) - LN_2) - z).abs() < 1e-9, "{z}");
        }
        assert!((invert_ln_normal_tail(0.975_f64.ln()) + NORMAL_QUANTILE_975).abs() < 1e-9);
    }

    #[test]
    fn t_quantiles_match_r() {
        for (df, expected) in [(2.0, 4.302_653), (4.0, 2.776_445), (30.0, 2.042_272)] {
            assert!((compute_t_quantile_975(df) / expected - 1.0).abs() < 0.01);
        }
    }
}
