//! Tests of the public API, in one binary to save link time.

mod against_r;
mod dispersion;
mod sample_weights;
mod weighting;
