//! The data types that flow through isodelta: a method takes an [`Experiment`] and returns result rows.
//!
//! Every input is converted to the same structure, a sparse matrix of equivalence classes by samples.
//! A count table is an experiment in which each class holds one transcript.

mod catalog;
mod class_counts;
mod classes;
mod context;
mod experiment;
mod ids;
mod names;
pub mod results;
mod strandedness;
mod transcript_models;

pub use catalog::{Catalog, Gene, TranscriptEntry};
pub use class_counts::{ClassCount, ClassCounts};
pub use classes::{ClassInterner, Classes, TranscriptSets};
pub use context::{CancellationToken, Cancelled, Context, Progress, Silent};
pub use experiment::{Experiment, Sample};
pub use ids::{ClassId, GeneId, SampleId, TranscriptId};
pub use names::{NameIndex, Names};
pub use strandedness::Strandedness;
pub use transcript_models::{Locus, Placement, Strand, TranscriptModels};
