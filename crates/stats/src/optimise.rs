//! Maximisation of a penalised log likelihood of independent observations by the BHHH method.
//!
//! With s_i the score of observation i and P the precision of a normal prior, the information is approximated by
//! I = P + Σ s_i s_iᵀ, and each step is I⁻¹ times the gradient, shortened until the objective increases.

use nalgebra::{SMatrix, SVector};

use crate::parallel::map_indices;

/// Chunks of fixed size, summed in order, make the sum independent of the thread count.
const CHUNK_SIZE: usize = 64;
const MAX_ITERATIONS: usize = 40;
/// The squared Newton decrement at convergence, which is well inside the sampling error of the parameters.
const DECREMENT_TOLERANCE: f64 = 0.5;
const MIN_STEP_LENGTH: f64 = 0.01;
const BACKTRACKING_FACTOR: f64 = 0.3;

/// One observation's log likelihood and its gradient.
pub(crate) struct Score<const N: usize> {
    pub ln_likelihood: f64,
    pub gradient: SVector<f64, N>,
}

/// The penalised log likelihood at one point, with its gradient and outer-product information.
pub(crate) struct Objective<const N: usize> {
    pub value: f64,
    pub gradient: SVector<f64, N>,
    pub information: SMatrix<f64, N, N>,
}

impl<const N: usize> Objective<N> {
    /// The log density of a normal prior with diagonal `precision`, at `offset` from its mean.
    pub fn from_prior(offset: &SVector<f64, N>, precision: &SVector<f64, N>) -> Self {
        let gradient = -offset.component_mul(precision);
        Self { value: 0.5 * gradient.dot(offset), gradient, information: SMatrix::from_diagonal(precision) }
    }

    /// Adds the scores of `observations`. Each chunk calls `create_scorer` once, so a scorer can own scratch buffers.
    pub fn add_observations<T: Sync, S: FnMut(&T) -> Score<N>>(
        mut self,
        observations: &[T],
        create_scorer: impl Fn() -> S + Sync,
    ) -> Self {
        let sum_chunk = |chunk: usize| {
            let mut sum = Self::from_prior(&SVector::zeros(), &SVector::zeros());
            for score in observations[chunk * CHUNK_SIZE..].iter().take(CHUNK_SIZE).map(create_scorer()) {
                sum.value += score.ln_likelihood;
                sum.gradient += score.gradient;
                sum.information.ger(1.0, &score.gradient, &score.gradient, 1.0);
            }
            sum
        };
        for sum in &map_indices(observations.len().div_ceil(CHUNK_SIZE), sum_chunk) {
            self.value += sum.value;
            self.gradient += sum.gradient;
            self.information += sum.information;
        }
        self
    }
}

/// Updates `parameters` to the maximum of `evaluate`, and returns the objective there.
pub(crate) fn maximise_objective<const N: usize>(
    parameters: &mut SVector<f64, N>,
    evaluate: impl Fn(&SVector<f64, N>) -> Objective<N>,
) -> Objective<N> {
    let mut best = evaluate(parameters);
    let mut step_length = 1.0_f64;
    for _ in 0..MAX_ITERATIONS {
        let Some(cholesky) = best.information.cholesky() else { break };
        let step = cholesky.solve(&best.gradient);
        if step.dot(&best.gradient) < DECREMENT_TOLERANCE || step_length < MIN_STEP_LENGTH {
            break;
        }
        let candidate = *parameters + step * step_length.min(step.amax().recip());
        let objective = evaluate(&candidate);
        if objective.value > best.value {
            (*parameters, best, step_length) = (candidate, objective, (2.0 * step_length).min(1.0));
        } else {
            step_length *= BACKTRACKING_FACTOR;
        }
    }
    best
}
