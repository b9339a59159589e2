//! Reads the inputs of a count simulation: real replicates and an annotation.

use std::path::PathBuf;

use isodelta_formats::annotation::{Annotation, GeneModels};
use isodelta_formats::benchmark::detect_sample_names;
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::sheet::{CONDITION_ALIASES, Sheet};
use isodelta_formats::{Inputs, Source, format_list, quote_value};
use isodelta_simulate::counts::Donors;
use itertools::Itertools;

use crate::options::validation::OptionUse;
use crate::{Error, Result, RunContext};

/// The real counts, and the annotation whose genes are simulated.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The donors: real gene counts in replicates of one condition, from any organism.
    pub counts: PathBuf,
    /// The GTF or GFF3 whose transcripts are assigned the donors' counts.
    pub annotation: PathBuf,
    /// A sample sheet that names the columns to use. By default all are used.
    pub samples: Option<PathBuf>,
    /// The condition to use, if the sheet has several.
    pub condition: Option<String>,
    /// A column of the sheet, such as a batch, whose levels are balanced between the two groups.
    pub balance: Option<String>,
}

pub(super) fn read_gene_models(annotation: Source, inputs: &Inputs) -> Result<GeneModels> {
    Ok(Annotation::read(annotation, inputs)?.to_gene_models()?)
}

impl SourceOptions {
    /// Creates options that use all columns of `counts`.
    pub fn new(counts: impl Into<PathBuf>, annotation: impl Into<PathBuf>) -> Self {
        Self { counts: counts.into(), annotation: annotation.into(), samples: None, condition: None, balance: None }
    }

    /// Selects the rows of `sheet` that have the requested condition, or its only one.
    fn select_rows(&self, sheet: &Sheet) -> Result<Vec<usize>> {
        if self.condition.is_none() && sheet.find_column(CONDITION_ALIASES).is_none() {
            return Ok((0..sheet.sample_names().len()).collect());
        }
        let column = sheet.read_variable("condition")?;
        column.reject_similar_levels()?;
        let levels = column.values.iter().unique().collect_vec();
        let requested = self.condition.as_deref().or(levels.iter().exactly_one().ok().map(|level| **level));
        let is_requested =
            |value: &&str| requested.is_some_and(|requested| requested.to_lowercase() == value.to_lowercase());
        let rows = column.values.iter().positions(is_requested).collect_vec();
        if rows.is_empty() {
            let suffix = requested.map_or(String::new(), |requested| format!(", not {}", quote_value(requested)));
            let message = format!("the sheet has the conditions {}{suffix}", format_list(levels));
            return Err(Error::Option(format!("{message}. Donors are of one condition: choose it with --condition")));
        }
        Ok(rows)
    }

    /// Returns the sample names, and the batch of each if `balance` is set.
    fn select_samples(
        &self,
        counts: Source,
        sheet: Option<Source>,
        inputs: &Inputs,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let Some(sheet) = sheet else {
            return Ok((detect_sample_names(counts, inputs)?, Vec::new()));
        };
        let sheet = Sheet::read(sheet, inputs)?;
        let rows = self.select_rows(&sheet)?;
        let select_values = |values: Vec<&str>| rows.iter().map(|&row| values[row].to_owned()).collect_vec();
        let batches = self.balance.as_ref().map(|name| sheet.read_variable(name)).transpose()?;
        Ok((select_values(sheet.sample_names()), batches.map_or(Vec::new(), |column| select_values(column.values))))
    }

    pub(super) fn read_inputs(&self, run: &RunContext) -> Result<(Donors, GeneModels)> {
        let (inputs, progress) = (&*run.inputs, run.context.progress);
        let counts = run.require_source("counts", &self.counts)?;
        let annotation = run.require_source("annotation", &self.annotation)?;
        let sheet = run.find_source("samples", self.samples.as_ref());
        let sheet_use = OptionUse::new("samples", sheet.is_some());
        OptionUse::new("condition", self.condition.is_some()).require_option(sheet_use)?;
        OptionUse::new("balance", self.balance.is_some()).require_option(sheet_use)?;
        let (samples, batches) = self.select_samples(counts, sheet, inputs)?;
        progress.inform(&format!(
            "Taking {} samples as replicates of one condition: {}.",
            samples.len(),
            format_list(&samples)
        ));
        run.context.begin_stage("Reading the inputs", 1)?;
        let read_donors = || -> Result<Donors> {
            let names = samples.iter().map(String::as_str).collect_vec();
            let table = Matrix::read(counts, FeatureKind::DonorGenes, &names, inputs)?;
            table.validate_counts(&names)?;
            Ok(Donors::new((*table.names).clone(), samples, batches, table.columns)?)
        };
        let (donors, models) = rayon::join(read_donors, || read_gene_models(annotation, inputs));
        Ok((donors?, models?))
    }
}
