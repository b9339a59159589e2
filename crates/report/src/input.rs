//! The results that a report is built from.

use isodelta_methods::parameters::FittedParameters;
use isodelta_model::results::{GeneExpression, Test, Usage};
use isodelta_model::{Catalog, GeneId, Sample, TranscriptModels};
use isodelta_stats::design::Design;
use serde_json::Value;

/// The results of one method, with one entry for each comparison.
#[derive(Clone, Copy, Debug)]
pub struct MethodResults<'a> {
    /// The value of `--method`.
    pub name: &'a str,
    /// Transcript usage; empty if only expression was tested.
    pub usage: &'a [Usage],
    /// Gene expression.
    pub expression: &'a [Vec<GeneExpression>],
    /// The fitted parameters of the usage test, if there was one.
    pub usage_parameters: Option<&'a FittedParameters>,
    /// The fitted parameters of the expression test.
    pub expression_parameters: &'a FittedParameters,
}

impl MethodResults<'_> {
    /// The name of this method's expression test, as a `--method` of `isodelta expression`.
    pub(crate) fn get_expression_method(&self) -> &str {
        match self.name {
            "pairs" | "bandits" => "linear",
            "empires" => "empire",
            name => name,
        }
    }

    /// The usage test of `gene`, or its expression test if usage was not tested.
    pub(crate) fn get_primary_test(&self, comparison_index: usize, gene: GeneId) -> &Test {
        match self.usage.get(comparison_index) {
            Some(usage) => &usage.genes[gene.index()].test,
            None => &self.expression[comparison_index][gene.index()].test,
        }
    }
}

/// A completed analysis.
#[derive(Clone, Debug)]
pub struct ReportInput<'a> {
    /// The design, whose comparisons the results follow.
    pub design: &'a Design,
    /// The genes and transcripts.
    pub catalog: &'a Catalog,
    /// The transcript models, if the annotation has exons.
    pub transcript_models: Option<&'a TranscriptModels>,
    /// Whether the genes are proteins, the transcripts peptides, and the reads intensities.
    pub is_proteomics: bool,
    /// Each transcript's mean read count per sample.
    pub mean_reads: &'a [f64],
    /// The results of at least one method. The first is reported in full.
    pub methods: Vec<MethodResults<'a>>,
    /// The samples with their transcript estimates; empty if only expression was tested.
    pub samples: &'a [Sample],
    /// Each gene's natural-log expression by sample: NaN if missing, and empty for a gene below the count filter.
    pub log_expression: &'a [Vec<f64>],
    /// The `input_kind`, `notes`, `samples` and `results` of `run.json`.
    pub record: Value,
}

impl ReportInput<'_> {
    pub(crate) fn get_primary_method(&self) -> &MethodResults<'_> {
        &self.methods[0]
    }

    pub(crate) fn has_usage(&self) -> bool {
        !self.get_primary_method().usage.is_empty()
    }

    /// The name of the quantity that the expression test compares.
    pub(crate) fn get_expression_noun(&self) -> &'static str {
        if self.is_proteomics { "abundance" } else { "expression" }
    }

    pub(crate) fn iter_genes(&self) -> impl Iterator<Item = GeneId> + use<> {
        (0..self.catalog.gene_count()).map(GeneId::new)
    }

    pub(crate) fn get_log_expression(&self, gene: GeneId) -> &[f64] {
        self.log_expression.get(gene.index()).map_or_default(Vec::as_slice)
    }

    pub(crate) fn sum_gene_reads(&self, gene: GeneId) -> f64 {
        self.mean_reads[self.catalog.transcripts_of(gene)].iter().sum()
    }

    /// The indices of the transcripts of `gene` that the primary method modelled in any comparison.
    pub(crate) fn list_modelled_transcripts(&self, gene: GeneId) -> Vec<usize> {
        let comparisons = self.get_primary_method().usage;
        let is_modelled =
            |&index: &usize| comparisons.iter().any(|usage| usage.transcripts[index].proportions.is_some());
        self.catalog.transcripts_of(gene).filter(is_modelled).collect()
    }

    pub(crate) fn list_sample_names(&self) -> Vec<&str> {
        let samples = self.record["samples"].as_array().into_iter().flatten();
        samples.map(|sample| sample["name"].as_str().unwrap_or_default()).collect()
    }
}
