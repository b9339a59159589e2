//! Converts results to the rows of `views.jsonl.gz`.

mod detail;
pub(crate) mod layout;
pub(crate) mod rows;
mod summary;

use isodelta_model::GeneId;
use isodelta_model::results::rank_by_pvalue;
use isodelta_splicing::SwitchAnnotator;
use isodelta_splicing::proportions::compute_sample_proportions;
use itertools::Itertools;

use crate::input::ReportInput;
use rows::{Detail, FixedPoint, SampleValues, Summary};

/// The name of the views file in a result directory.
pub const VIEWS_FILE: &str = "views.jsonl.gz";

/// In a gene that was not modelled, an isoform is plotted if it has this fraction of the reads.
const MIN_PLOTTED_READ_FRACTION: f64 = 0.05;

/// Transcript indices of one gene.
struct IsoformSelection {
    plotted: Vec<usize>,
    /// The transcripts whose total abundance is the denominator of the proportions.
    denominator: Vec<usize>,
}

pub(crate) struct GeneRows<'a> {
    pub summary: Summary<'a>,
    pub detail: Option<Detail<'a>>,
}

pub(crate) struct ViewBuilder<'a> {
    input: &'a ReportInput<'a>,
    annotator: SwitchAnnotator<'a>,
}

impl<'a> ViewBuilder<'a> {
    pub fn new(input: &'a ReportInput) -> Self {
        Self { input, annotator: SwitchAnnotator::new(input.catalog, input.transcript_models) }
    }

    fn select_isoforms(&self, gene: GeneId) -> IsoformSelection {
        let input = self.input;
        let (modelled, transcripts) = (input.list_modelled_transcripts(gene), input.catalog.transcripts_of(gene));
        // A single isoform is worth a row only for its exons.
        let is_informative = transcripts.len() > 1 || input.transcript_models.is_some();
        if !modelled.is_empty() || !input.has_usage() || !is_informative || input.get_log_expression(gene).is_empty() {
            return IsoformSelection { plotted: modelled.clone(), denominator: modelled };
        }
        let min_reads = MIN_PLOTTED_READ_FRACTION * input.sum_gene_reads(gene);
        IsoformSelection {
            plotted: transcripts.clone().filter(|&index| input.mean_reads[index] >= min_reads).collect(),
            denominator: transcripts.collect(),
        }
    }

    /// One row for each plotted isoform, and one for expression.
    pub fn count_plotted_rows(&self, gene: GeneId) -> usize {
        self.select_isoforms(gene).plotted.len() + usize::from(!self.input.get_log_expression(gene).is_empty())
    }

    /// Returns all gene indices, by their best rank in any test of the primary method.
    pub fn rank_genes(&self) -> Vec<usize> {
        let primary = self.input.get_primary_method();
        let by_usage = primary.usage.iter().map(|usage| rank_by_pvalue(usage.genes.iter().map(|gene| &gene.test)));
        let by_expression = primary.expression.iter().map(|genes| rank_by_pvalue(genes.iter().map(|gene| &gene.test)));
        let rankings = by_usage.chain(by_expression).collect_vec();
        let mut is_ranked = vec![false; self.input.catalog.gene_count()];
        (0..is_ranked.len())
            .flat_map(|rank| rankings.iter().map(move |ranking| ranking[rank]))
            .filter(|&gene| !std::mem::replace(&mut is_ranked[gene], true))
            .collect()
    }

    pub fn build_rows(&self, gene: GeneId) -> GeneRows<'a> {
        let input = self.input;
        let switches = (input.design.comparisons().iter().zip(input.get_primary_method().usage))
            .map(|(comparison, usage)| self.annotator.annotate_switch(comparison, usage, gene))
            .collect_vec();
        GeneRows {
            summary: summary::build_summary(input, gene, &switches),
            detail: detail::build_detail(input, gene, &self.select_isoforms(gene).plotted, &switches),
        }
    }

    pub fn build_sample_values(&self, gene: GeneId) -> Option<SampleValues> {
        let IsoformSelection { plotted, denominator } = self.select_isoforms(gene);
        let log_expression = self.input.get_log_expression(gene);
        if plotted.is_empty() && log_expression.is_empty() {
            return None;
        }
        let proportions = compute_sample_proportions(self.input.samples, &plotted, &denominator);
        Some(SampleValues {
            log_expression: log_expression.iter().copied().map(FixedPoint::new).collect(),
            proportions: proportions.into_iter().map(|row| row.into_iter().map(FixedPoint::new).collect()).collect(),
        })
    }
}
