//! EmpiReS: differential splicing, tested as a change in the log ratio of two sets of equivalence classes.

use isodelta_model::results::{Estimate, GeneExpression, MethodColumn, TestResult, Untested, Usage};
use isodelta_model::{Cancelled, Catalog, Context, GeneId, TranscriptId};
use isodelta_stats::calibration::{Calibration, CalibrationPlan, LatentFactorCorrection, PermutationTest};
use isodelta_stats::design::{Comparison, Design};
use isodelta_stats::multiple_testing::{WeightedTest, combine_cauchy};
use isodelta_stats::vector::subsample_evenly;
use itertools::{Itertools, izip};

use super::Variant;
use super::design_tester::DesignTester;
use super::effect_tester::Accuracy;
use super::ratios::{Ratio, build_ratios};
use super::split::Feature;
use super::transcripts::GeneTranscripts;
use crate::cancellable::{map_genes, map_items};
use crate::gene_table::ExpressionFilter;
use crate::tables::{GeneOutcome, build_usage_correction, build_usage_table, collect_ln_pvalues, group_by_comparison};
use crate::{Fitted, FittedParameters, MethodSettings, Prepared, UsageMethod};

/// Only this many ratios per gene are used for training, so that genes with many transcripts do not dominate.
const TRAINING_RATIOS_PER_GENE: usize = 2;
/// A ratio with at most this proportion of its gene's weight matters only if its p-value is small.
const MIN_EXACT_WEIGHT: f64 = 0.05;
/// Ratios with at most this proportion do not affect the null tail, and are omitted under permutation.
const MIN_PERMUTATION_WEIGHT: f64 = 0.005;

/// The `empires` method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Empires;

/// The Cauchy combination of a gene's `ratio_count` ratios, and the ratio with the smallest weighted p-value.
struct GeneTest {
    ln_pvalue: f64,
    ratio_count: usize,
    transcripts: [TranscriptId; 2],
    is_mixed: bool,
    change: Estimate,
}

impl GeneTest {
    fn new(tester: &DesignTester, comparison: usize, ratios: &[Ratio]) -> Option<Self> {
        let threshold = MIN_EXACT_WEIGHT * ratios.iter().map(|ratio| ratio.weight).sum::<f64>();
        let (mut tested, mut tests) = (Vec::new(), Vec::new());
        for ratio in ratios {
            let accuracy = if ratio.weight > threshold { Accuracy::Exact } else { Accuracy::TailOnly };
            if let Some(ln_pvalue) = tester.compute_ln_pvalue(comparison, &ratio.unit, accuracy) {
                tested.push(ratio);
                tests.push(WeightedTest { ln_pvalue, weight: ratio.weight });
            }
        }
        let best =
            tested[tests.iter().map(|test| test.ln_pvalue - test.weight.ln()).position_min_by(f64::total_cmp)?];
        Some(Self {
            ln_pvalue: combine_cauchy(&tests),
            ratio_count: tests.len(),
            transcripts: best.transcripts,
            is_mixed: best.is_mixed,
            change: Estimate::find_largest(tester.test_unit(comparison, &best.unit)?.changes)?,
        })
    }
}

struct SplicingOutcome {
    outcome: GeneOutcome,
    gene_test: Option<GeneTest>,
}

impl From<Untested> for SplicingOutcome {
    fn from(reason: Untested) -> Self {
        Self { outcome: reason.into(), gene_test: None }
    }
}

fn build_method_columns(catalog: &Catalog, genes: &[Option<GeneTest>]) -> Vec<MethodColumn> {
    let iter_genes = || genes.iter().map(Option::as_ref);
    let build_transcript_column = |name: &str, index: usize| {
        MethodColumn::from_labels(name, iter_genes().map(|gene| Some(catalog.transcript(gene?.transcripts[index]))))
    };
    let build_numeric_column = |name: &str, get_value: fn(&GeneTest) -> f64| {
        MethodColumn::from_numbers(name, iter_genes().map(|gene| gene.map(get_value)))
    };
    let sets = iter_genes().map(|gene| Some(if gene?.is_mixed { "unique1-vs-mix" } else { "unique1-vs-unique2" }));
    vec![
        build_transcript_column("transcript_1", 0),
        build_transcript_column("transcript_2", 1),
        MethodColumn::from_labels("sets", sets),
        build_numeric_column("log2fc_change", |gene| gene.change.value),
        build_numeric_column("log2fc_change_low", |gene| gene.change.low),
        build_numeric_column("log2fc_change_high", |gene| gene.change.high),
        build_numeric_column("tests", |gene| gene.ratio_count as f64),
    ]
}

/// The testers of the two kinds of feature.
struct SplicingModel<'a> {
    prepared: &'a Prepared<'a>,
    design: &'a Design,
    filter: ExpressionFilter,
    ratio_tester: DesignTester<'a>,
    transcript_tester: DesignTester<'a>,
}

impl<'a> SplicingModel<'a> {
    fn fit(
        prepared: &'a Prepared,
        design: &'a Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        let filter = ExpressionFilter::new(design);
        let expressed =
            prepared.gene_table.filter_genes(design).into_iter().positions(|gene| gene.is_ok()).map(GeneId::new);
        let candidates =
            expressed.filter(|&gene| prepared.experiment.catalog.transcripts_of(gene).len() > 1).collect_vec();
        let training_genes =
            subsample_evenly(&candidates, settings.empire.splicing_training_gene_count).copied().collect_vec();
        let fit_tester = |build_units: &(dyn Fn(GeneId) -> Vec<[Feature; 1]> + Sync)| {
            let units = map_items(&training_genes, context, |&gene| build_units(gene))?;
            let units = units.iter().flatten().map(|unit| &unit[..]).collect_vec();
            DesignTester::fit(design, &units, Variant::Empire, &settings.dispersion, context)
        };
        let build_ratio_units = |gene: GeneId| {
            build_ratios(prepared, gene, filter)
                .into_iter()
                .flatten()
                .take(TRAINING_RATIOS_PER_GENE)
                .map(|ratio| ratio.unit)
                .collect()
        };
        let (ratio_tester, transcript_tester) = rayon::join(
            || fit_tester(&build_ratio_units),
            || fit_tester(&|gene| GeneTranscripts::new(prepared, gene, filter).units),
        );
        Ok(Self { prepared, design, filter, ratio_tester: ratio_tester?, transcript_tester: transcript_tester? })
    }

    /// Returns the outcome of `gene` in each comparison.
    fn test_gene(&self, gene: GeneId) -> Result<Vec<SplicingOutcome>, Untested> {
        let ratios = build_ratios(self.prepared, gene, self.filter)?;
        let transcripts = GeneTranscripts::new(self.prepared, gene, self.filter);
        let test_comparison = |comparison: usize| {
            let Some(test) = GeneTest::new(&self.ratio_tester, comparison, &ratios) else {
                return Untested::TooFewReads.into();
            };
            let outcome = GeneOutcome {
                test: Ok(TestResult::new(test.ln_pvalue)),
                transcripts: transcripts.test_transcripts(
                    &self.transcript_tester,
                    self.design,
                    comparison,
                    test.ln_pvalue,
                ),
            };
            SplicingOutcome { outcome, gene_test: Some(test) }
        };
        Ok((0..self.design.comparisons().len()).map(test_comparison).collect())
    }

    fn test_permutations(&self, gene: GeneId, permutations: &[&Design]) -> Vec<Option<PermutationTest>> {
        let mut ratios = build_ratios(self.prepared, gene, self.filter).unwrap_or_default();
        let total_weight: f64 = ratios.iter().map(|ratio| ratio.weight).sum();
        ratios.retain(|ratio| ratio.weight > MIN_PERMUTATION_WEIGHT * total_weight);
        let test_permutation = |permuted: &&Design| {
            let test_unit = self.ratio_tester.build_permuted_test(permuted);
            let tests = ratios
                .iter()
                .filter_map(|ratio| Some(WeightedTest { ln_pvalue: test_unit(&ratio.unit)?, weight: ratio.weight }))
                .collect_vec();
            (!tests.is_empty()).then(|| PermutationTest::from_ln_pvalue(combine_cauchy(&tests)))
        };
        permutations.iter().map(test_permutation).collect()
    }
}

impl UsageMethod for Empires {
    fn test_usage(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Usage>, Cancelled> {
        let catalog = &prepared.experiment.catalog;
        context.begin_stage("Testing transcript usage", catalog.gene_count())?;
        let model = SplicingModel::fit(prepared, design, settings, context)?;
        let comparisons =
            group_by_comparison(map_genes(catalog, context, |gene| model.test_gene(gene))?, design.comparisons().len());

        let plan = CalibrationPlan {
            test_count: settings.empire.splicing_permutation_test_count,
            min_tail_ratio: 1.0,
            max_inflation: Some(settings.empire.splicing_max_inflation),
            latent_factor_correction: LatentFactorCorrection::None,
        };
        let ln_pvalues = collect_ln_pvalues(comparisons[0].iter().map(|gene| gene.outcome.test));
        let calibration = Calibration::fit(design, &ln_pvalues, plan, &settings.calibration, &|gene, permutations| {
            context.check_cancelled().map(|()| model.test_permutations(GeneId::new(gene), permutations))
        })?;
        let build_table = |(genes, comparison): (Vec<SplicingOutcome>, &Comparison)| {
            let (outcomes, gene_tests): (Vec<_>, Vec<_>) =
                genes.into_iter().map(|gene| (gene.outcome, gene.gene_test)).unzip();
            let correction = build_usage_correction(&calibration, &outcomes, &[]);
            Usage {
                gene_columns: build_method_columns(catalog, &gene_tests),
                ..build_usage_table(catalog, comparison, outcomes, &correction)
            }
        };
        Ok(Fitted {
            comparisons: izip!(comparisons, design.comparisons()).map(build_table).collect(),
            parameters: FittedParameters::Empire(model.ratio_tester.build_parameters(None, calibration.tail_masses())),
        })
    }

    fn test_expression(
        &self,
        prepared: &Prepared,
        design: &Design,
        settings: &MethodSettings,
        context: &Context,
    ) -> Result<Fitted<Vec<GeneExpression>>, Cancelled> {
        super::abundance::test_genes(&prepared.gene_table, design, settings, context)
    }
}
