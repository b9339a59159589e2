//! EmpiRe, EmpiReS and MS-EmpiRe, which test fold changes against empirical error distributions of the replicates.
//!
//! `docs/empire.md` has the method and the differences from the published programs. A *feature* is one log signal
//! per sample. A *unit* is the set of features that is tested together: a gene, a ratio, or a protein's peptides.
//!
//! | Module | Step |
//! |---|---|
//! | `split` | Reduces an effect of any design to a baseline and a treatment side |
//! | `error_model`, `distribution` | Estimates the error distributions of the sides |
//! | `score`, `winsorise` | Sums a feature's signed Z-scores |
//! | `effect_tester`, `design_tester` | Tests a unit in one effect, and in all effects of a comparison |
//! | `abundance` | Applies the test to genes and proteins |
//! | `splicing`, `ratios`, `transcripts` | Applies it to ratios of equivalence classes and of transcripts |

mod abundance;
mod design_tester;
mod distribution;
mod effect_tester;
mod error_model;
mod ratios;
mod score;
mod splicing;
mod split;
#[cfg(test)]
mod tests;
mod transcripts;
mod winsorise;

pub use abundance::{Proteins, test_genes};
pub use splicing::Empires;

/// The published method whose choices are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Each condition has its own error distribution, and all peptides have full weight.
    Empire,
    /// The conditions share an error distribution, and outlying peptides are winsorised.
    MsEmpire,
}
