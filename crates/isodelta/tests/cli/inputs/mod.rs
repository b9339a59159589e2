//! Every supported input format gives the same results, and invalid input gives an error that names the cause.

mod check;
#[path = "../../../../formats/tests/parsers/containers.rs"]
mod containers;
mod dataset;
mod edge_cases;
mod exports;
mod formats;
mod genes;
mod libraries;
mod output;
mod rejections;
mod runs;
mod sheets;
mod values;
