//! From per-gene tests to result tables: calibration, multiple-testing adjustment and the largest switch.

use isodelta_model::results::{
    GeneExpression, GeneUsage, Switch, Test, TranscriptUsage, Untested, Usage, compute_proportion_difference,
};
use isodelta_model::{Catalog, GeneId, TranscriptId};
use isodelta_stats::calibration::{Calibration, Correction};
use isodelta_stats::design::Comparison;
use isodelta_stats::multiple_testing::{Stagewise, adjust_benjamini_hochberg};
use itertools::{Itertools, izip};

/// The row of a transcript that a method modelled.
pub(crate) struct ModelledTranscript {
    /// The index in the catalog.
    pub index: usize,
    pub row: TranscriptUsage,
}

/// One gene's uncalibrated tests in one comparison.
pub(crate) struct GeneOutcome {
    pub test: Test,
    pub transcripts: Vec<ModelledTranscript>,
}

impl From<Untested> for GeneOutcome {
    fn from(reason: Untested) -> Self {
        Self { test: Err(reason), transcripts: Vec::new() }
    }
}

/// Returns each test's log p-value, or `None` for an untested feature.
pub(crate) fn collect_ln_pvalues(tests: impl Iterator<Item = Test>) -> Vec<Option<f64>> {
    tests.map(|test| Some(test.ok()?.ln_pvalue)).collect()
}

/// Transposes results by gene and comparison to results by comparison and gene.
pub(crate) fn group_by_comparison<T: From<Untested>>(
    by_gene: Vec<Result<Vec<T>, Untested>>,
    comparison_count: usize,
) -> Vec<Vec<T>> {
    let mut tables: Vec<Vec<T>> = (0..comparison_count).map(|_| Vec::with_capacity(by_gene.len())).collect();
    for gene in by_gene {
        match gene {
            Ok(results) => tables.iter_mut().zip(results).for_each(|(table, result)| table.push(result)),
            Err(reason) => tables.iter_mut().for_each(|table| table.push(reason.into())),
        }
    }
    tables
}

/// Sets `padj` by the Benjamini-Hochberg procedure over `tests`.
pub(crate) fn adjust_tests(tests: &mut dyn Iterator<Item = &mut Test>) {
    let results = tests.flatten().collect_vec();
    let adjusted = adjust_benjamini_hochberg(results.iter().map(|result| Some(result.pvalue())));
    izip!(results, adjusted.into_iter().flatten()).for_each(|(result, padj)| result.padj = padj);
}

fn correct_and_adjust(tests: &mut dyn Iterator<Item = &mut Test>, correction: &Correction) {
    adjust_tests(&mut tests.update(|test| {
        if let Ok(result) = test {
            result.ln_pvalue = correction.correct_ln_pvalue(result.ln_pvalue);
        }
    }));
}

/// Returns the correction for the comparison with these gene `outcomes`.
pub(crate) fn build_usage_correction(
    calibration: &Calibration,
    outcomes: &[GeneOutcome],
    ln_bulk_pvalues: &[f64],
) -> Correction {
    let ln_pvalues = outcomes.iter().flat_map(|outcome| outcome.test).map(|result| result.ln_pvalue).collect_vec();
    calibration.build_correction(&ln_pvalues, ln_bulk_pvalues)
}

fn find_largest_switch(comparison: &Comparison, transcripts: &[ModelledTranscript]) -> Option<Switch> {
    let find_effect_switch = |effect: usize| {
        let changes = transcripts.iter().filter_map(|transcript| {
            let by_group = &transcript.row.proportions.as_ref()?.by_group;
            Some((compute_proportion_difference(&comparison.effects[effect].weights, by_group)?, transcript.index))
        });
        let ((min, down), (max, up)) = changes.minmax_by(|(a, _), (b, _)| a.total_cmp(b)).into_option()?;
        Some(Switch { up: TranscriptId::new(up), down: TranscriptId::new(down), size: 0.5 * (max - min), effect })
    };
    (0..comparison.effects.len()).filter_map(find_effect_switch).max_by(|a, b| a.size.total_cmp(&b.size))
}

/// Calibrates and adjusts `outcomes`, which has one entry per gene of `catalog`, and fills in the unmodelled rows.
pub(crate) fn build_usage_table(
    catalog: &Catalog,
    comparison: &Comparison,
    mut outcomes: Vec<GeneOutcome>,
    correction: &Correction,
) -> Usage {
    correct_and_adjust(&mut outcomes.iter_mut().map(|outcome| &mut outcome.test), correction);
    let transcripts = outcomes.iter_mut().flat_map(|outcome| &mut outcome.transcripts);
    correct_and_adjust(&mut transcripts.map(|transcript| &mut transcript.row.test), correction);
    let stagewise = Stagewise::new(&outcomes.iter().map(|outcome| Some(outcome.test.ok()?.padj)).collect_vec());

    let mut usage = Usage::default();
    usage.transcripts.reserve_exact(catalog.transcript_count());
    for (gene, GeneOutcome { test, mut transcripts }) in outcomes.into_iter().enumerate() {
        let mut switch = None;
        if let Ok(result) = test {
            switch = find_largest_switch(comparison, &transcripts);
            let pvalues = transcripts.iter().map(|transcript| Some(transcript.row.test.ok()?.pvalue())).collect_vec();
            let adjusted = stagewise.adjust_group(result.padj, &pvalues, transcripts.len());
            izip!(&mut transcripts, adjusted).for_each(|(transcript, padj)| transcript.row.stagewise = padj);
        }
        let unmodelled_reason = match test {
            Err(reason) if transcripts.is_empty() => reason,
            _ => Untested::TooFewReads,
        };
        usage.transcripts.resize(catalog.transcripts_of(GeneId::new(gene)).end, unmodelled_reason.into());
        transcripts.into_iter().for_each(|transcript| usage.transcripts[transcript.index] = transcript.row);
        usage.genes.push(GeneUsage { test, switch });
    }
    usage.transcripts.resize(catalog.transcript_count(), Untested::NotAnnotated.into());
    usage
}

/// Calibrates and adjusts the expression tests of each comparison.
pub(crate) fn calibrate_expression(comparisons: &mut [Vec<GeneExpression>], calibration: &Calibration) {
    for genes in comparisons {
        let ln_pvalues = genes.iter().flat_map(|gene| gene.test).map(|result| result.ln_pvalue).collect_vec();
        let correction = calibration.build_correction(&ln_pvalues, &[]);
        correct_and_adjust(&mut genes.iter_mut().map(|gene| &mut gene.test), &correction);
    }
}

#[cfg(test)]
mod tests {
    use isodelta_model::results::{Proportions, TestResult};
    use isodelta_stats::calibration::{CalibrationPlan, CalibrationSettings, LatentFactorCorrection};

    use super::*;
    use crate::fixtures::{assert_close, build_catalog, build_two_group_design};

    fn build_test(pvalue: f64) -> Test {
        Ok(TestResult::new(pvalue.ln()))
    }

    /// A correction that leaves p-values above 1e-4 unchanged.
    fn build_identity_correction() -> Correction {
        let mut settings = CalibrationSettings::default();
        (settings.inflation.base_factor, settings.inflation.few_call_count) = (1.0, 0);
        settings.tail.heavy_pseudo_count = 1e-9;
        let plan = CalibrationPlan {
            test_count: 0,
            min_tail_ratio: 1.0,
            max_inflation: None,
            latent_factor_correction: LatentFactorCorrection::None,
        };
        let calibration =
            Calibration::fit::<()>(&build_two_group_design(3), &[], plan, &settings, &|_, _| Ok(Vec::new()));
        calibration.unwrap().build_correction(&[], &[])
    }

    #[test]
    fn adjustment_ignores_untested_features() {
        let mut tests = [build_test(0.04), Err(Untested::TooFewReads), build_test(0.01)];
        adjust_tests(&mut tests.iter_mut());
        assert_close(tests[0].unwrap().padj, 0.04, 1e-12);
        assert_close(tests[2].unwrap().padj, 0.02, 1e-12);
        assert!(tests[1].is_err());
    }

    #[test]
    fn usage_table_has_adjusted_pvalues_switch_and_unmodelled_rows() {
        let build_transcript = |index: usize, pvalue: f64, by_group: [f64; 2]| {
            let proportions = Some(Box::new(Proportions { by_group: by_group.map(Some).into(), difference: None }));
            ModelledTranscript {
                index,
                row: TranscriptUsage { test: build_test(pvalue), stagewise: None, proportions },
            }
        };
        let transcripts = vec![
            build_transcript(0, 0.001, [0.7, 0.3]),
            build_transcript(1, 0.3, [0.1, 0.2]),
            build_transcript(3, 0.02, [0.2, 0.5]),
        ];
        let outcomes = vec![
            GeneOutcome { test: build_test(0.005), transcripts },
            Untested::OneIsoform.into(),
            GeneOutcome { test: build_test(0.9), transcripts: Vec::new() },
        ];
        let design = build_two_group_design(3);
        let usage =
            build_usage_table(&build_catalog(3, 4), &design.comparisons()[0], outcomes, &build_identity_correction());

        assert_close(usage.genes[0].test.unwrap().padj, 0.01, 1e-6);
        assert_close(usage.transcripts[3].test.unwrap().padj, 0.03, 1e-6);
        // One of two genes passes, so a transcript needs α/2 ≥ p, and α must reach the gene's adjusted p-value.
        for (transcript, expected) in [(0, 0.01), (3, 0.04), (1, 0.6)] {
            assert_close(usage.transcripts[transcript].stagewise.unwrap(), expected, 1e-6);
        }
        let switch = usage.genes[0].switch.unwrap();
        assert_eq!((switch.up.index(), switch.down.index()), (3, 0));
        assert_close(switch.size, 0.35, 1e-12);
        assert_eq!(usage.transcripts[2].test.unwrap_err(), Untested::TooFewReads);
        assert_eq!(usage.transcripts[4].test.unwrap_err(), Untested::OneIsoform);
        assert_eq!(usage.transcripts.len(), 12);
    }
}
