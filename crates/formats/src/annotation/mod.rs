//! The gene of each transcript, from GTF, GFF3, FASTA headers or a table.

mod exons;
mod fasta;
mod feature_row;
mod gene_column;
mod gene_map;
mod gff;
mod gff3;
mod gtf;
mod join;
mod lazy;
mod loci;
mod matching;
mod reader;
mod tx2gene;

pub(crate) use gene_map::GeneMap;
pub(crate) use join::GENE_COUNTS_HINT;
pub use join::{JoinedAnnotation, MAX_UNMATCHED_FRACTION};
pub use lazy::LazyAnnotation;
pub use matching::MatchingStep;
pub use reader::{Annotation, EmbeddedGenes, GeneModels};
