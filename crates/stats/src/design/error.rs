//! Validation errors of formulas and designs.

/// The rank check costs the square of the coefficient count per sample.
pub(super) const MAX_COEFFICIENTS: usize = 2000;

/// The reason why a design cannot be fitted.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum DesignError {
    #[error("cannot parse the design `{formula}`: {reason}. Example: '~ donor + condition'")]
    Syntax { formula: String, reason: String },
    #[error(
        "column `{column}` is `{value}` in every sample, so there is nothing to compare. \
         Add the other samples, or remove the column from --design. --method bandits can describe one group"
    )]
    Constant { column: String, value: String },
    #[error("the sheet has one sample, so there is nothing to compare. Add the other samples")]
    OneSample,
    #[error(
        "the design is confounded: {columns} are collinear, because `{coefficient}` is a linear combination of the \
         other coefficients. Remove one of them from --design, or add samples in which they vary separately"
    )]
    Confounded { columns: String, coefficient: String },
    #[error(
        "the design has no sample for `{coefficient}`, so the interaction {columns} cannot be \
         fitted. Remove it from --design, or merge its columns into one factor"
    )]
    EmptyCell { columns: String, coefficient: String },
    #[error(
        "the design has no replicates: fitting {columns} to {sample_count} samples leaves no residual degrees of \
         freedom. Add replicates, or remove a column from --design"
    )]
    Unreplicated { columns: String, sample_count: usize },
    #[error(
        "the design is too large: {columns} need more than {MAX_COEFFICIENTS} coefficients. \
         Remove a column from --design, or write numeric(x) if it holds measurements"
    )]
    TooLarge { columns: String },
}
