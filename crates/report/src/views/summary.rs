//! Builds a gene's summary row.

use std::f64::consts::LN_10;

use isodelta_model::GeneId;
use isodelta_model::results::{Estimate, GeneUsage, Test, get_status_label, is_called};
use isodelta_splicing::AnnotatedSwitch;

use super::rows::{EffectSize, GeneTest, GeneTests, Outcome, Summary, SwitchSize, Thousandths, round_significant};
use crate::input::ReportInput;

/// The result tables clamp p-values to 1e-300 too.
const MAX_PVALUE_SCORE: f64 = 300.0;

fn encode_test(test: &Test, effect_size: Option<EffectSize>) -> Outcome<GeneTest> {
    let Ok(result) = test else { return Outcome::Untested(get_status_label(test)) };
    Outcome::Tested(GeneTest {
        pvalue_score: Thousandths::new((-result.ln_pvalue / LN_10).min(MAX_PVALUE_SCORE)),
        padj_score: Thousandths::new(-result.padj.log10()),
        is_called: is_called(test).into(),
        effect_size,
    })
}

/// The distinct labels of the events, in alphabetical order.
fn list_event_labels(annotated: &AnnotatedSwitch) -> Vec<&'static str> {
    let mut labels = Vec::new();
    for label in annotated.events.iter().map(|quantified| quantified.event.get_label(annotated.strand)) {
        if let Err(index) = labels.binary_search(&label) {
            labels.insert(index, label);
        }
    }
    labels
}

fn encode_usage_test(usage: &GeneUsage, annotated: Option<&AnnotatedSwitch>) -> Outcome<GeneTest> {
    let size = usage.switch.map(|switch| SwitchSize {
        size: round_significant(switch.size),
        effect: switch.effect,
        event_labels: annotated.map_or_default(list_event_labels),
    });
    encode_test(&usage.test, size.map(EffectSize::Switch))
}

/// `switches` has one entry for each comparison in which usage was tested.
pub(super) fn build_summary<'a>(
    input: &ReportInput<'a>,
    gene: GeneId,
    switches: &[Option<AnnotatedSwitch>],
) -> Summary<'a> {
    let primary = input.get_primary_method();
    let encode_tests = |index: usize| {
        let expression = &primary.expression[index][gene.index()];
        let largest_change = Estimate::find_largest(expression.changes.iter().copied());
        let other_tests = input.methods[1..].iter().map(|method| method.get_primary_test(index, gene));
        GeneTests {
            usage: (primary.usage.get(index))
                .map(|usage| encode_usage_test(&usage.genes[gene.index()], switches[index].as_ref())),
            expression: encode_test(
                &expression.test,
                largest_change.map(|change| EffectSize::Log2FoldChange(change.into())),
            ),
            other_methods: other_tests.map(|test| encode_test(test, None)).collect(),
        }
    };
    let names = input.catalog.gene(gene);
    Summary {
        id: names.id,
        name: names.name,
        mean_reads: round_significant(input.sum_gene_reads(gene)),
        feature_count: input.catalog.transcripts_of(gene).len(),
        comparisons: (0..primary.expression.len()).map(encode_tests).collect(),
    }
}
