//! Simulated experiments with ground truth, and the accuracy of a method on them.
//!
//! [`counts`] simulates changes in real counts, and [`reads`] generates reads from those counts. [`score`] compares
//! results with the truth, and [`power`] does so over a grid of experiment sizes. [`toy`] generates synthetic inputs.

pub mod counts;
mod error;
pub mod power;
mod random;
pub mod reads;
pub mod score;
pub mod toy;

pub use error::{Error, Result};
