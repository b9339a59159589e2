//! Transcript quantification from equivalence-class counts.
//!
//! - [`Mixture`] and [`estimate_reads`] estimate the reads of all transcripts in a sample by EM.
//! - [`ClassLikelihood`] estimates the isoform proportions of one gene.
//! - [`FragmentLengths`] gives effective lengths.
//! - [`SharedReads`] and [`apply_context_rule`] resolve reads that are compatible with several genes.

mod buckets;
mod class_likelihood;
mod context_rule;
mod fragments;
mod mixture;
mod shared_reads;
mod squarem;
mod union_find;

pub use class_likelihood::{ClassLikelihood, compute_transcript_proportions};
pub use context_rule::apply_context_rule;
pub use fragments::{CONSTANT_EFFECTIVE_LENGTH, FragmentLengths, LengthMoments, compute_effective_length};
pub use mixture::{Mixture, estimate_reads};
pub use shared_reads::SharedReads;
pub use union_find::UnionFind;
