//! The quality-control charts of every method: PCA, p-value histograms, and dispersion against depth.

use std::f64::consts::LN_2;

use isodelta_methods::sample_summary::{
    DispersionTrend, Histogram, LOG2_EXPRESSION_SAMPLING_SD, PROPORTION_SAMPLING_SD, Pca, SdAtDepth,
    compute_residual_sd,
};
use isodelta_model::GeneId;
use isodelta_model::results::Test;
use isodelta_splicing::proportions::compute_major_isoform_proportions;
use isodelta_stats::vector::subsample_evenly;
use itertools::Itertools;
use serde::Serialize;

use crate::chart::{Axis, Chart, Mark};
use crate::input::ReportInput;
use crate::strata::{Stratum, stratify_samples};

const MAX_DISPERSION_GENES: usize = 1000;
const PVALUE_BIN_COUNT: usize = 20;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct PcaPlot {
    title: String,
    gene_count: usize,
    explained_variance: [f64; 2],
    scores: Vec<[f64; 2]>,
}

impl PcaPlot {
    fn new(quantity: &str, Pca { gene_count, explained_variance, scores }: Pca) -> Self {
        Self { title: format!("PCA of {quantity}"), gene_count, explained_variance, scores }
    }
}

/// A variable by which the PCA plots can be coloured.
#[derive(Debug, Serialize)]
struct Grouping {
    name: String,
    strata: Vec<Stratum>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Quality {
    groupings: Vec<Grouping>,
    pcas: Vec<PcaPlot>,
    /// One entry per comparison.
    pvalue_charts: Vec<Vec<Chart>>,
    dispersion_charts: Vec<Chart>,
}

fn list_major_proportions(input: &ReportInput, gene: GeneId) -> Vec<f64> {
    compute_major_isoform_proportions(input.samples, &input.list_modelled_transcripts(gene), input.mean_reads)
}

fn build_pca_plots(input: &ReportInput, modelled_genes: &[GeneId]) -> Vec<PcaPlot> {
    let depths = modelled_genes.iter().map(|&gene| input.sum_gene_reads(gene)).collect_vec();
    let expression = Pca::from_expression(input.log_expression, !input.is_proteomics);
    let usage = Pca::from_proportions(&depths, &|index| list_major_proportions(input, modelled_genes[index]));
    let plots = [
        expression.map(|pca| PcaPlot::new(input.get_expression_noun(), pca)),
        usage.map(|pca| PcaPlot::new("isoform usage", pca)),
    ];
    plots.into_iter().flatten().collect()
}

/// Returns `None` if nothing was tested.
fn build_pvalue_chart(quantity: &str, tests: &mut dyn Iterator<Item = &Test>) -> Option<Chart> {
    let pvalues = tests.flatten().map(|result| result.pvalue()).collect_vec();
    let histogram = Histogram::new(&pvalues, 0.0, 1.0, PVALUE_BIN_COUNT);
    let null_count = histogram.compute_uniform_count();
    let (x_axis, y_axis) = (Axis::new("P-value").with_range(0.0, 1.0), Axis::new("Tests").with_integer_ticks());
    let chart = Chart::new(format!("P-values of {quantity}"), x_axis, y_axis)
        .with_histogram("", &histogram)
        .with_series("Uniform null", Mark::Reference, [(0.0, null_count), (1.0, null_count)])
        .with_caption(
            "True changes form a peak at the left, above a roughly uniform background. A peak in the middle or at \
            the right means that the test is conservative here, as when the design lacks a batch or a pairing.",
        );
    (null_count > 0.0).then_some(chart)
}

fn build_pvalue_charts(input: &ReportInput, comparison_index: usize) -> Vec<Chart> {
    let primary = input.get_primary_method();
    let usage = primary.usage.get(comparison_index).map_or_default(|usage| &usage.genes[..]);
    let expression = &primary.expression[comparison_index];
    let charts = [
        build_pvalue_chart("isoform usage", &mut usage.iter().map(|gene| &gene.test)),
        build_pvalue_chart(input.get_expression_noun(), &mut expression.iter().map(|gene| &gene.test)),
    ];
    charts.into_iter().flatten().collect()
}

/// `sampling_sd` is the value at one read; it is not drawn for intensities.
fn build_dispersion_chart(
    input: &ReportInput,
    quantity: &str,
    y_axis: Axis,
    genes: &[GeneId],
    compute_sd: &dyn Fn(GeneId) -> f64,
    sampling_sd: f64,
) -> Chart {
    let trend = DispersionTrend::new(
        subsample_evenly(genes, MAX_DISPERSION_GENES)
            .map(|&gene| SdAtDepth { depth: input.sum_gene_reads(gene), sd: compute_sd(gene) })
            .collect(),
    );
    let to_points = |values: &[SdAtDepth]| values.iter().map(|&SdAtDepth { depth, sd }| (depth, sd)).collect_vec();
    let x_axis = Axis::new(if input.is_proteomics { "Mean intensity" } else { "Mean reads of the gene" });
    let mut chart = Chart::new(format!("Dispersion of {quantity}"), x_axis.with_log_scale(), y_axis.with_log_scale())
        .with_series("", Mark::Background, to_points(&trend.genes));
    if !trend.medians.is_empty() {
        chart = chart.with_series("Median", Mark::Line, to_points(&trend.medians));
    }
    if !input.is_proteomics {
        chart = chart.with_series(
            "Sampling variance only",
            Mark::Reference,
            to_points(&trend.compute_sampling_sd(sampling_sd)),
        );
    }
    chart
}

fn build_dispersion_charts(input: &ReportInput, modelled_genes: &[GeneId]) -> Vec<Chart> {
    let mut charts = Vec::new();
    let expressed_genes = input.iter_genes().filter(|&gene| !input.get_log_expression(gene).is_empty()).collect_vec();
    if !expressed_genes.is_empty() {
        let quantity = input.get_expression_noun();
        let y_axis = Axis::new(format!("SD of log2 {quantity}"));
        let compute_sd = |gene| compute_residual_sd(input.design, input.get_log_expression(gene)) / LN_2;
        let chart =
            build_dispersion_chart(input, quantity, y_axis, &expressed_genes, &compute_sd, LOG2_EXPRESSION_SAMPLING_SD);
        charts.push(chart.with_caption(
            "The residual standard deviation once the design is fitted. It should fall with depth, and then level \
            off at the biological variation. A change must be large against it to be called.",
        ));
    }
    if !modelled_genes.is_empty() {
        let y_axis = Axis::new("SD of the major isoform's proportion").with_percent_labels();
        let compute_sd = |gene| compute_residual_sd(input.design, &list_major_proportions(input, gene));
        let chart =
            build_dispersion_chart(input, "isoform usage", y_axis, modelled_genes, &compute_sd, PROPORTION_SAMPLING_SD);
        charts.push(chart.with_caption(
            "The same for each gene's major isoform. The dashed line is for two equally abundant isoforms that every \
            read distinguishes; ambiguous reads add to it.",
        ));
    }
    charts
}

pub(crate) fn build_quality(input: &ReportInput) -> Quality {
    let design = input.design;
    let modelled_genes =
        input.iter_genes().filter(|&gene| !input.list_modelled_transcripts(gene).is_empty()).collect_vec();
    let groupings = design.variables().map(|variable| Grouping {
        name: variable.name.clone(),
        strata: stratify_samples(&[variable], design.sample_count()),
    });
    Quality {
        groupings: groupings.collect(),
        pcas: build_pca_plots(input, &modelled_genes),
        pvalue_charts: (0..design.comparisons().len()).map(|index| build_pvalue_charts(input, index)).collect(),
        dispersion_charts: build_dispersion_charts(input, &modelled_genes),
    }
}
