//! The file formats that isodelta reads and writes, with one module for each.
//!
//! A reader takes an explicit [`Source`] and opens it through [`Inputs`], which decompresses and decodes it,
//! records its digest, and checks for cancellation. Every [`Error`] has the source's name, the line number
//! where there is one, and a hint.
//!
//! ```
//! use isodelta_formats::matrix::{FeatureKind, Matrix};
//! use isodelta_formats::{Inputs, Source};
//!
//! let source = Source::Bytes { name: "counts.csv".as_ref(), bytes: b"gene,a,b\ng1,5,7\ng2,0,3\n" };
//! let matrix = Matrix::read(source, FeatureKind::Genes, &["b", "a"], &Inputs::default())?;
//! assert_eq!(matrix.columns, [[7.0, 3.0], [5.0, 0.0]]);
//! # Ok::<(), isodelta_formats::Error>(())
//! ```

pub mod annotation;
pub mod benchmark;
pub mod class_table;
pub mod contrasts;
pub mod counts;
mod empires;
mod error;
pub mod expression_set;
pub mod frame;
pub mod gene_counts;
mod input;
pub mod kallisto;
mod limits;
pub mod matrix;
pub mod output;
pub mod peptides;
mod pooling;
pub mod quantifier;
pub mod sequences;
pub mod sheet;
mod table;
pub mod values;

pub use error::{Error, ErrorList, Result, format_list, quote_value};
pub use input::{Digest, ExtractedArchive, Inputs, Source, is_pipe};
pub use pooling::CellAssignments;
