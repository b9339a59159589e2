//! The result of a hypothesis test, or the reason that none was run.

/// Why a gene or transcript has no p-value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Untested {
    /// The gene is annotated, but none of its transcripts was quantified.
    NotQuantified,
    /// The transcript was quantified, but is not annotated.
    NotAnnotated,
    /// The gene has one isoform, or only one with enough reads.
    OneIsoform,
    /// The read count is too low, overall or in the compared samples.
    TooFewReads,
    /// No read distinguishes the transcript from the other isoforms.
    Indistinguishable,
    /// The MCMC chains did not converge.
    NoConvergence,
    /// The design has only one group.
    OneGroup,
}

impl Untested {
    /// All variants.
    pub const ALL: [Self; 7] = [
        Self::NotQuantified,
        Self::NotAnnotated,
        Self::OneIsoform,
        Self::TooFewReads,
        Self::Indistinguishable,
        Self::NoConvergence,
        Self::OneGroup,
    ];

    /// The value of the `status` column.
    pub fn as_label(self) -> &'static str {
        match self {
            Self::NotQuantified => "not_quantified",
            Self::NotAnnotated => "not_annotated",
            Self::OneIsoform => "one_isoform",
            Self::TooFewReads => "too_few_reads",
            Self::Indistinguishable => "indistinguishable",
            Self::NoConvergence => "no_convergence",
            Self::OneGroup => "one_group",
        }
    }
}

/// The raw and the adjusted p-value of a test.
#[derive(Clone, Copy, Debug)]
pub struct TestResult {
    /// The natural logarithm of the p-value, which still ranks tests whose p-value underflows.
    pub ln_pvalue: f64,
    /// The p-value adjusted for all tests of its table.
    pub padj: f64,
}

impl TestResult {
    /// Creates an unadjusted result, with `padj` set to 1.
    pub fn new(ln_pvalue: f64) -> Self {
        Self { ln_pvalue, padj: 1.0 }
    }

    /// The p-value, clamped to at least 1e-300 so that its logarithm is finite.
    pub fn pvalue(self) -> f64 {
        self.ln_pvalue.exp().max(1e-300)
    }
}

/// A test result, or the reason that the feature was not tested.
pub type Test = Result<TestResult, Untested>;

/// The value of the `status` column for `test`.
pub fn get_status_label(test: &Test) -> &'static str {
    test.map_or_else(Untested::as_label, |_| "tested")
}

/// The false discovery rate at which summaries count calls.
pub const FDR_THRESHOLD: f64 = 0.05;

/// Whether `test` is significant at [`FDR_THRESHOLD`].
pub fn is_called(test: &Test) -> bool {
    test.is_ok_and(|result| result.padj <= FDR_THRESHOLD)
}

/// Returns the indices of `tests` by increasing p-value, followed by those of the untested features in input order.
pub fn rank_by_pvalue<'a>(tests: impl Iterator<Item = &'a Test>) -> Vec<usize> {
    let (mut tested, mut untested) = (Vec::new(), Vec::new());
    for (index, test) in tests.enumerate() {
        match test {
            Ok(result) => tested.push((result.ln_pvalue, index)),
            Err(_) => untested.push(index),
        }
    }
    tested.sort_unstable_by(|(a, a_index), (b, b_index)| a.total_cmp(b).then(a_index.cmp(b_index)));
    tested.into_iter().map(|(_, index)| index).chain(untested).collect()
}
