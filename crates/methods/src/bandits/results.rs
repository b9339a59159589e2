//! The table rows and method-specific columns of a sampled gene.

use isodelta_model::results::{
    Estimate, MethodColumn, Proportions, Test, TestResult, TranscriptUsage, Untested, Usage,
    compute_proportion_difference,
};
use isodelta_sampler::{ConditionPosterior, GeneSummary, MAX_RHAT};
use isodelta_stats::design::Comparison;
use isodelta_stats::distributions::compute_t_quantile_975;
use isodelta_stats::vector::sort_ascending;
use itertools::{Itertools, izip};

use super::wald::{WaldTests, test_conditions};
use crate::tables::{GeneOutcome, ModelledTranscript};

/// A gene's posteriors and tests in one comparison.
pub(super) struct SampledGene<'a> {
    summary: &'a GeneSummary,
    /// The catalog indices of the modelled isoforms.
    isoforms: &'a [usize],
    /// One per group of the comparison; `None` for a group with too few reads.
    posteriors: Vec<Option<&'a ConditionPosterior>>,
    tests: Result<WaldTests, Untested>,
}

impl<'a> SampledGene<'a> {
    /// `groups` has the index of each compared group among those of the main comparison.
    pub fn new(summary: &'a GeneSummary, isoforms: &'a [usize], groups: &[usize]) -> Result<Self, Untested> {
        let posteriors = groups
            .iter()
            .map(|&group| summary.conditions.iter().find(|condition| condition.group == group))
            .collect_vec();
        let reported = posteriors.iter().flatten().copied().collect_vec();
        let tests = match reported.len() {
            0 => return Err(Untested::TooFewReads),
            _ if summary.rhat > MAX_RHAT => Err(Untested::NoConvergence),
            1 if groups.len() == 1 => Err(Untested::OneGroup),
            1 => Err(Untested::TooFewReads),
            _ => Ok(test_conditions(&reported)),
        };
        Ok(Self { summary, isoforms, posteriors, tests })
    }

    fn get_tests(&self) -> Result<&WaldTests, Untested> {
        self.tests.as_ref().map_err(|&reason| reason)
    }

    pub fn get_gene_test(&self) -> Test {
        Ok(TestResult::new(self.get_tests()?.ln_gene_pvalue))
    }

    pub fn build_outcome(&self, comparison: &Comparison) -> GeneOutcome {
        let build_transcript = |(isoform, &index): (usize, &usize)| {
            let marginals =
                self.posteriors.iter().map(|posterior| posterior.map(|posterior| posterior.proportions[isoform]));
            let by_group = marginals.clone().map(|marginal| Some(marginal?.mean)).collect_vec();
            let estimate_effect = |effect: usize| {
                let weights = &comparison.effects[effect].weights;
                let (value, df) = (compute_proportion_difference(weights, &by_group)?, self.get_tests().ok()?.df);
                let variance: f64 = izip!(weights, marginals.clone())
                    .filter_map(|(weight, marginal)| Some((weight * marginal?.sd).powi(2)))
                    .sum();
                let half_width = compute_t_quantile_975(df) * (variance * (df - 2.0) / df).sqrt();
                Some(Estimate::from_proportion_difference(value, half_width, weights, effect))
            };
            let difference = Estimate::find_largest((0..comparison.effects.len()).filter_map(estimate_effect));
            let row = TranscriptUsage {
                test: self.get_tests().map(|tests| TestResult::new(tests.ln_transcript_pvalues[isoform])),
                stagewise: None,
                proportions: Some(Box::new(Proportions { by_group, difference })),
            };
            ModelledTranscript { index, row }
        };
        GeneOutcome {
            test: self.get_gene_test(),
            transcripts: self.isoforms.iter().enumerate().map(build_transcript).collect(),
        }
    }

    /// Returns both posteriors if the gene is tested in a comparison of two groups.
    fn get_tested_pair(&self) -> Option<[&ConditionPosterior; 2]> {
        match self.posteriors[..] {
            [Some(first), Some(second)] if self.tests.is_ok() => Some([first, second]),
            _ => None,
        }
    }

    /// Returns the exponent of the `*_inverted` columns: 1 if the major isoform changes, and otherwise ½.
    fn compute_inversion_exponent(&self) -> Option<f64> {
        let [first, second] = self
            .get_tested_pair()?
            .map(|posterior| posterior.proportions.iter().position_max_by(|a, b| a.mean.total_cmp(&b.mean)));
        Some(if first == second { 0.5 } else { 1.0 })
    }

    /// Returns the sum of the two largest absolute changes in proportion.
    fn compute_dtu_measure(&self) -> Option<f64> {
        let [first, second] = self.get_tested_pair()?;
        let mut changes =
            izip!(&first.proportions, &second.proportions).map(|(a, b)| (a.mean - b.mean).abs()).collect_vec();
        sort_ascending(&mut changes);
        Some(changes.iter().rev().take(2).sum())
    }
}

/// Takes a gene, its adjusted test, and the index of one of its modelled isoforms.
type GetTranscriptValue<'a> = dyn Fn(&SampledGene, Option<TestResult>, usize) -> Option<f64> + 'a;

/// Adds the method-specific columns. `genes` is in catalog order, and `usage` has its adjusted p-values.
pub(super) fn add_method_columns(usage: &mut Usage, genes: &[Result<SampledGene, Untested>], comparison: &Comparison) {
    let iter_genes = || izip!(genes, &usage.genes).map(|(gene, row)| Some((gene.as_ref().ok()?, row.test.ok())));
    let build_gene_column = |name: &str, get_value: &dyn Fn(&SampledGene, Option<TestResult>) -> Option<f64>| {
        MethodColumn::from_numbers(name, iter_genes().map(|entry| entry.and_then(|(gene, test)| get_value(gene, test))))
    };
    let build_transcript_column = |name: &str, get_value: &GetTranscriptValue| {
        let mut values = vec![None; usage.transcripts.len()];
        for (gene, gene_test) in iter_genes().flatten() {
            for (isoform, &transcript) in gene.isoforms.iter().enumerate() {
                values[transcript] = get_value(gene, gene_test, isoform);
            }
        }
        MethodColumn::from_numbers(name, values)
    };
    let build_max_column = |name: &str, get_value: fn(TestResult) -> f64| {
        build_transcript_column(name, &|gene, gene_test, isoform| {
            Some(get_value(usage.transcripts[gene.isoforms[isoform]].test.ok()?).max(get_value(gene_test?)))
        })
    };
    let mut gene_columns = vec![
        build_gene_column("rhat", &|gene, _| Some(gene.summary.rhat)),
        build_gene_column("ess", &|gene, _| Some(gene.summary.ess.round())),
        build_gene_column("draws", &|gene, _| Some(gene.summary.draw_count as f64)),
        build_gene_column("restarts", &|gene, _| Some(gene.summary.restart_count as f64)),
        build_gene_column("pvalue_inverted", &|gene, test| {
            Some(test?.pvalue().powf(gene.compute_inversion_exponent()?))
        }),
        build_gene_column("padj_inverted", &|gene, test| Some(test?.padj.powf(gene.compute_inversion_exponent()?))),
        build_gene_column("dtu_measure", &|gene, _| gene.compute_dtu_measure()),
    ];
    let mut transcript_columns = vec![
        build_max_column("pvalue_max_gene", TestResult::pvalue),
        build_max_column("padj_max_gene", |test| test.padj),
    ];
    for (group, name) in comparison.groups.iter().map(|group| &group.name).enumerate() {
        gene_columns.extend([
            build_gene_column(&format!("log_precision_{name}"), &|gene, _| {
                Some(gene.posteriors[group]?.log_precision.mean)
            }),
            build_gene_column(&format!("log_precision_sd_{name}"), &|gene, _| {
                Some(gene.posteriors[group]?.log_precision.sd)
            }),
        ]);
        transcript_columns.push(build_transcript_column(&format!("sd_{name}"), &|gene, _, isoform| {
            Some(gene.posteriors[group]?.proportions[isoform].sd)
        }));
    }
    (usage.gene_columns, usage.transcript_columns) = (gene_columns, transcript_columns);
}
