//! The test fixture, synthetic experiments, and assertions that the test modules share.

mod experiments;
mod fixture;
mod table;

pub use experiments::{Accuracy, Simulation, THREE_VS_THREE, compute_accuracy, simulate_experiment};
pub use fixture::{Fixture, Outcome};
pub use table::Table;

#[track_caller]
pub fn assert_error_contains(outcome: Outcome, expected: &str) {
    assert_error_contains_all(outcome, &[expected]);
}

#[track_caller]
pub fn assert_error_contains_all<T: std::fmt::Debug>(outcome: Result<T, String>, substrings: &[&str]) {
    let message = outcome.unwrap_err();
    for expected in substrings {
        assert_contains(&message, expected);
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in: {text}");
}

/// Maps `key` to a deterministic, irregular value in [-1, 1].
pub fn compute_jitter(key: usize) -> f64 {
    (key as f64).powi(2).sin()
}

/// Independent of the library's implementation, which the read tests check.
pub fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    bases.iter().rev().map(|base| b"TGCA"[b"ACGT".binary_search(base).unwrap()]).collect()
}
