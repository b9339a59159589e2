//! Method-specific diagnostics, from fitted parameters and method-specific result columns.

use std::f64::consts::LN_2;

use isodelta_methods::parameters::{BanditsParameters, EmpireParameters, FittedParameters};
use isodelta_methods::sample_summary::{Histogram, compute_normal_density};
use isodelta_model::results::{Untested, Usage};
use isodelta_sampler::MAX_RHAT;
use itertools::Itertools;
use serde::Serialize;

use crate::chart::{Axis, Chart, Mark};
use crate::input::ReportInput;

const PRIOR_CURVE_SEGMENTS: u32 = 140;
/// A sample is listed as down-weighted if its variance factor exceeds this.
const MIN_LISTED_VARIANCE_FACTOR: f64 = 1.05;

/// The diagnostics of one test.
#[derive(Debug, Serialize)]
pub(crate) struct DiagnosticSection {
    title: String,
    notes: Vec<String>,
    charts: Vec<Chart>,
}

fn get_gene_column<'a>(usage: &'a Usage, name: &str) -> &'a [f64] {
    usage.gene_columns.iter().find(|column| column.name == name).map_or_default(|column| column.as_numbers())
}

fn build_precision_chart(usage: &Usage, parameters: &BanditsParameters) -> Chart {
    let (prior_mean, prior_sd) = (parameters.log_precision_mean, parameters.log_precision_sd);
    // Each group's column of means is followed by its column of standard deviations.
    let mean_columns = usage.gene_columns.iter().filter(|column| column.name.starts_with("log_precision_")).step_by(2);
    let (min, max) = (-2.0, 12.0);
    let histogram =
        Histogram::new(&mean_columns.map(|column| column.as_numbers()).collect_vec().concat(), min, max, 42);
    let prior_curve = (0..=PRIOR_CURVE_SEGMENTS)
        .map(|index| min + (max - min) * f64::from(index) / f64::from(PRIOR_CURVE_SEGMENTS))
        .map(|x| (x, histogram.compute_normal_count(x, prior_mean, prior_sd)));
    let x_axis = Axis::new("Log precision").with_range(min, max);
    Chart::new("Precision and its prior", x_axis, Axis::new("Genes × groups").with_integer_ticks())
        .with_histogram("Posterior means", &histogram)
        .with_series("Prior", Mark::Line, prior_curve)
        .with_caption(&format!(
            "A high precision means that replicates agree. The prior has mean {prior_mean:.1} and SD {prior_sd:.1} \
            for a gene of 1,000 reads and three isoforms. Bars far from it would mean that it does not fit these data."
        ))
}

fn build_convergence_chart(usage: &Usage) -> Chart {
    let (min, max) = (1.0, 1.15);
    let histogram = Histogram::new(get_gene_column(usage, "rhat"), min, max, 30);
    let max_count = histogram.counts().iter().copied().fold(1, usize::max);
    let failed_count = usage.genes.iter().filter(|gene| gene.test.err() == Some(Untested::NoConvergence)).count();
    Chart::new("Convergence", Axis::new("R-hat").with_range(min, max), Axis::new("Genes").with_integer_ticks())
        .with_histogram("", &histogram)
        .with_series("Limit", Mark::Reference, [(MAX_RHAT, 0.0), (MAX_RHAT, max_count as f64)])
        .with_caption(&format!(
            "R-hat is 1 when a gene's chains agree. {failed_count} of {} genes stayed above the limit, and were not \
            tested.",
            histogram.count_values()
        ))
}

fn build_ess_chart(usage: &Usage) -> Chart {
    let (min, max) = (0.0, 1500.0);
    let x_axis = Axis::new("Effective sample size").with_range(min, max);
    Chart::new("Effective draws", x_axis, Axis::new("Genes").with_integer_ticks())
        .with_histogram("", &Histogram::new(get_gene_column(usage, "ess"), min, max, 30))
        .with_caption(
            "Sampling aims at 100 effective draws, and at 400 for a gene that may be significant. The last bar \
            includes all larger values.",
        )
}

/// `to_axis_units` converts a fitted intensity to the units of `signal_label`.
fn build_empire_charts(parameters: &EmpireParameters, signal_label: &str, to_axis_units: fn(f64) -> f64) -> Vec<Chart> {
    let error_grid = &parameters.error_grid;
    let mut sd_chart = Chart::new(
        "Error standard deviation",
        Axis::new(signal_label).with_log_scale(),
        Axis::new("SD of an error (log2)"),
    );
    let density_axis = Axis::new("Density").with_log_scale().with_range(1e-4, 1.0);
    let mut density_chart = Chart::new("Error distribution", Axis::new("Error, in standard deviations"), density_axis);
    for (condition, curves) in ["Baseline", "Treatment"].into_iter().zip(parameters.errors.iter().flatten()) {
        let sd_points = curves.intensities.iter().zip(&curves.sds).map(|(&x, sd)| (to_axis_units(x), sd / LN_2));
        sd_chart = sd_chart.with_series(condition, Mark::LinePoints, sd_points);
        let density_points = error_grid.iter().copied().zip(curves.densities.iter().copied());
        density_chart = density_chart.with_series(condition, Mark::Line, density_points);
    }
    let normal_points = error_grid.iter().map(|&z| (z, compute_normal_density(z)));
    vec![
        sd_chart.with_caption(
            "The error distributions are estimated from replicates, here for the first effect. Weak signals should \
            have the largest errors.",
        ),
        density_chart.with_series("Normal", Mark::Reference, normal_points).with_caption(
            "Tails above the dashed curve mean that large errors are more frequent than under a normal distribution. \
            The test uses the fitted distribution.",
        ),
    ]
}

fn list_parameter_notes(parameters: &FittedParameters, sample_names: &[&str]) -> Vec<String> {
    let mut notes = Vec::new();
    if let FittedParameters::Pairs(pairs) = parameters {
        let gamma = pairs.gamma;
        notes.push(format!(
            "The dispersion exponent γ is {gamma:.2}: at 0 rare and common isoforms vary by the same factor, and at 1 \
            rare ones vary more, as in a Dirichlet distribution."
        ));
    }
    let variance_factors = match parameters {
        FittedParameters::Pairs(pairs) => &pairs.variance_factors[..],
        FittedParameters::Linear(linear) => &linear.variance_factors,
        _ => &[],
    };
    let down_weighted = (sample_names.iter().zip(variance_factors))
        .filter(|&(_, &factor)| factor > MIN_LISTED_VARIANCE_FACTOR)
        .map(|(name, factor)| format!("{name} ({factor:.1} times the variance)"))
        .join(", ");
    if !down_weighted.is_empty() {
        notes.push(format!(
            "These samples had a higher dispersion than the rest, and were down-weighted: {down_weighted}."
        ));
    } else if !variance_factors.is_empty() {
        notes.push("No sample was down-weighted for a high dispersion.".to_owned());
    }
    notes
}

pub(crate) fn build_diagnostics(input: &ReportInput) -> Vec<DiagnosticSection> {
    let sample_names = input.list_sample_names();
    let mut sections: Vec<DiagnosticSection> = Vec::new();
    let mut add_section = |method: &str, quantity: &str, parameters: &FittedParameters, charts: Vec<Chart>| {
        let title = format!("Diagnostics of the {method} test of {quantity}");
        let notes = list_parameter_notes(parameters, &sample_names);
        // Several methods can have the same expression test.
        let is_duplicate = sections.iter().any(|section| section.title == title);
        if !is_duplicate && notes.len() + charts.len() > 0 {
            sections.push(DiagnosticSection { title, notes, charts });
        }
    };
    for method in &input.methods {
        if let (Some(usage), Some(parameters)) = (method.usage.first(), method.usage_parameters) {
            let charts = match parameters {
                FittedParameters::Bandits(bandits) => {
                    vec![build_precision_chart(usage, bandits), build_convergence_chart(usage), build_ess_chart(usage)]
                }
                // The intensity of a ratio is the square root of the harmonic sum of its read counts.
                FittedParameters::Empire(empire) => {
                    build_empire_charts(empire, "Effective reads of the ratio", |x| x * x)
                }
                _ => Vec::new(),
            };
            add_section(method.name, "isoform usage", parameters, charts);
        }
        let signal_label = if input.is_proteomics { "Peptide intensity" } else { "Normalised reads" };
        let charts = match method.expression_parameters {
            FittedParameters::Empire(empire) => build_empire_charts(empire, signal_label, f64::exp),
            _ => Vec::new(),
        };
        add_section(method.get_expression_method(), input.get_expression_noun(), method.expression_parameters, charts);
    }
    sections
}
