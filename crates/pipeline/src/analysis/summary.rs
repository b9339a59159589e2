//! The numbers of tested and called features.

use std::fmt;

use isodelta_model::results::{FDR_THRESHOLD, Test, is_called};
use serde::Serialize;

use super::results::{Analysis, MethodView};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct CallCount {
    tested: usize,
    pub called: usize,
}

impl CallCount {
    fn from_tests<'a>(tests: impl Iterator<Item = &'a Test>) -> Self {
        tests.fold(Self::default(), |count, test| Self {
            tested: count.tested + usize::from(test.is_ok()),
            called: count.called + usize::from(is_called(test)),
        })
    }
}

impl fmt::Display for CallCount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {} tested", self.called, self.tested)
    }
}

/// An entry of `results` in `run.json`.
#[derive(Clone, Debug, Serialize)]
pub(super) struct ComparisonCalls<'a> {
    pub comparison: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub genes: Option<CallCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcripts: Option<CallCount>,
    pub expression: CallCount,
}

impl Analysis {
    pub(super) fn count_calls(&self, method: MethodView) -> Vec<ComparisonCalls<'_>> {
        let comparisons = self.design.comparisons().iter().zip(method.expression).enumerate();
        let calls = comparisons.map(|(index, (comparison, expression))| {
            let usage = method.usage.get(index);
            ComparisonCalls {
                comparison: &comparison.name,
                genes: usage.map(|usage| CallCount::from_tests(usage.genes.iter().map(|row| &row.test))),
                transcripts: usage.map(|usage| CallCount::from_tests(usage.transcripts.iter().map(|row| &row.test))),
                expression: CallCount::from_tests(expression.iter().map(|row| &row.test)),
            }
        });
        calls.collect()
    }
}

/// The summary that the command prints at its end.
impl fmt::Display for Analysis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ComparisonCalls { comparison, genes, transcripts, expression } in
            self.count_calls(self.get_primary_method())
        {
            writeln!(formatter, "Changes with {comparison}, at {}% FDR:", 100.0 * FDR_THRESHOLD)?;
            if let (Some(genes), Some(transcripts)) = (genes, transcripts) {
                writeln!(formatter, "  isoform usage   {genes} genes\n  proportion      {transcripts} transcripts")?;
            }
            writeln!(
                formatter,
                "  expression      {expression} {}",
                if self.of_proteins { "proteins" } else { "genes" }
            )?;
        }
        self.iter_more_methods().try_for_each(|method| {
            let calls = &self.count_calls(method)[0];
            let (test, count) = calls.genes.map_or(("expression", calls.expression), |genes| ("isoform usage", genes));
            writeln!(formatter, "With {} ({test}, {}): {count}", method.name, calls.comparison)
        })
    }
}
