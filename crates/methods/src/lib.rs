//! The statistical methods. They take an experiment, a design and settings; they read no file and print nothing.
//!
//! Each method has its own module and imports no other method. Shared code is in the private modules: `prepared`,
//! `gene_table`, `gene_counts` and `score_model` derive inputs, and `tables` turns tests into result tables.
//!
//! ```
//! use isodelta_methods::pairs::Pairs;
//! use isodelta_methods::{MethodSettings, Prepared, UsageMethod};
//! use isodelta_model::{Catalog, Context, Experiment, Gene, Sample, TranscriptEntry};
//! use isodelta_stats::design::{Design, Formula, Variable};
//!
//! let transcripts = ["long", "short"].map(|name| TranscriptEntry { name, gene_index: Some(0) });
//! let (catalog, _) = Catalog::new(&[Gene { id: "gene", name: "" }], &transcripts);
//! let samples = [[800.0, 210.0], [760.0, 180.0], [810.0, 220.0], [190.0, 820.0], [230.0, 790.0], [200.0, 750.0]]
//!     .map(|reads| Sample { name: String::new(), counts: (), estimates: reads.into(), lengths: None });
//! let experiment = Experiment::from_estimates(catalog, samples.into());
//! let condition = Variable::new_factor("condition", &["a", "a", "a", "b", "b", "b"]);
//! let design = Design::new(&Formula::parse("~ condition")?, vec![condition], &[], false)?;
//!
//! let (prepared, settings) = (Prepared::new(&experiment), MethodSettings::default());
//! let fitted = Pairs.test_usage(&prepared, &design, &settings, &Context::default())?;
//! assert!(fitted.comparisons[0].genes[0].test.is_ok_and(|test| test.padj < 0.05));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bandits;
mod cancellable;
pub mod empire;
pub mod expression;
#[cfg(test)]
mod fixtures;
mod gene_counts;
mod gene_table;
mod normalisation;
pub mod pairs;
pub mod parameters;
mod prepared;
pub mod qc;
pub mod sample_summary;
mod score_model;
pub mod settings;
mod tables;

use isodelta_model::results::{GeneExpression, Usage};
use isodelta_model::{Cancelled, Context};
use isodelta_stats::design::Design;

pub use gene_table::{GeneReads, GeneTable};
pub use parameters::FittedParameters;
pub use prepared::Prepared;
pub use settings::MethodSettings;

/// The output of a method.
#[derive(Clone, Debug)]
pub struct Fitted<T> {
    /// The results of each of the design's comparisons.
    pub comparisons: Vec<T>,
    /// The parameters that were estimated across genes.
    pub parameters: FittedParameters,
}

/// The error of a method that cannot fit a design.
#[derive(Debug, thiserror::Error)]
#[error(
    "--method {method} compares the groups of one factor, and cannot fit `{formula}`. Use --method pairs, which takes any design"
)]
pub struct UnsupportedDesign {
    method: &'static str,
    formula: String,
}

/// A test for differential transcript usage. Its results must not depend on the number of threads.
///
/// `settings` must have passed [`Validate::validate`](settings::Validate::validate).
pub trait UsageMethod: Sync {
    /// Returns an error if the method's model cannot express `design`.
    fn check_design(&self, _design: &Design) -> Result<(), UnsupportedDesign> {
        Ok(())
    }

    /// Tests the usage of every gene and transcript.
    fn test_usage(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Usage>, Cancelled>;

    /// Runs the test of gene expression that accompanies this method.
    fn test_expression(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
        expression::test_genes(&prepared.gene_table, design, settings, context)
    }
}
