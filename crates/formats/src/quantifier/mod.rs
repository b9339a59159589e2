//! A quantifier's output for one sample: its abundance table, and any classes, inferential replicates and metadata.

mod abundance;
mod directory;
mod listing;
mod metadata;
mod program;
mod replicates;
mod rows;
mod salmon;
mod write;

pub use abundance::{Abundance, Reference};
pub use directory::{AmbiguitySource, Quantification, QuantifierOutput, find_abundance_table};
pub use listing::TranscriptListing;
pub use metadata::{LibraryType, Metadata, ReadTotals};
pub use program::{Measure, Program};
pub use replicates::{ReplicateDispersion, pool_overdispersions};
pub use write::{FRAGMENT_LENGTH_FILES, QuantRow, write_fragment_lengths, write_salmon_directory};
