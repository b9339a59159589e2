//! Differential transcript usage and gene expression from RNA-seq.
//!
//! Each command of the `isodelta` program is a function. It takes its options and a [`Progress`] or a
//! [`RunContext`], and returns results that can be inspected or written to a directory.
//!
//! ```
//! use isodelta::{CompareOptions, Silent};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let temporary_directory = tempfile::tempdir()?;
//! # let directory = temporary_directory.path();
//! # isodelta::demo(directory, 1, &Silent)?;
//! let mut options = CompareOptions::new(directory.join("samples.tsv"), directory.join("tx2gene.tsv"));
//! options.design.reference = vec!["control".to_owned()];
//! let analysis = isodelta::compare(&options, &Silent)?;
//!
//! let genes = &analysis.usage[0].genes;
//! let called = genes.iter().filter(|gene| gene.test.is_ok_and(|test| test.padj <= 0.05));
//! assert!(called.count() > 0);
//! analysis.write(&directory.join("results"))?;
//! # Ok(())
//! # }
//! ```

pub mod cli;

#[doc(inline)]
pub use isodelta_pipeline::*;
