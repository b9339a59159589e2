//! The accuracy of p-values against a ground truth. A feature without a p-value is not called, and ranks last.

mod calls;
mod case;
mod level;
mod ranking;
mod result;
mod validation;

pub use calls::{Calls, DEFAULT_FDR};
pub use case::{Case, compute_null_rejection_rate, split_into_tertiles};
pub use level::Level;
pub use ranking::Ranking;
pub use result::{NamedTable, Score};
pub use validation::{GeneMatches, RankedGene, Validation, match_genes, rank_validated_genes};
