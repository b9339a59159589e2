//! Tables of features by samples, which hold counts or effective lengths.

mod long;
pub(crate) mod market;
mod read;
pub(crate) mod sparse;
mod thousands;

mod values;
mod wide;

pub(crate) use read::MatrixInput;
pub(crate) use thousands::DecimalPointStats;
pub(crate) use values::clamp_effective_length;
pub use values::{FeatureKind, Matrix};
