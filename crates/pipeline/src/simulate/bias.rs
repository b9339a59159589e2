//! The position bias templates of `simulate reads`: read from a table, or estimated from alignments.

use std::path::{Path, PathBuf};

use isodelta_formats::Error as FileError;
use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::{BiasTemplate, read_bias_templates};
use isodelta_formats::sequences::ChromosomeIndex;
use isodelta_mapper::{AlignmentFile, Genome};
use isodelta_simulate::reads::StartCounter;
use itertools::Itertools;

use super::source::read_gene_models;
use crate::options::validation::OptionUse;
use crate::{Result, RunContext};

/// The source of position bias. Without one, coverage is uniform.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BiasOptions {
    /// A table as in EmpiReS: a transcript, its length, and the comma-separated read starts at each position.
    pub bias: Option<PathBuf>,
    /// Genome alignments from which that table is estimated and saved as `bias.tsv`.
    pub bias_from: Vec<PathBuf>,
    /// The annotation of those alignments, if it differs from that of the simulation.
    pub bias_annotation: Option<PathBuf>,
    /// The minimum fragment count of a transcript whose bias is estimated.
    pub bias_min_reads: u64,
}

impl Default for BiasOptions {
    fn default() -> Self {
        Self { bias: None, bias_from: Vec::new(), bias_annotation: None, bias_min_reads: 2000 }
    }
}

impl BiasOptions {
    pub(super) fn validate(&self, run: &RunContext) -> Result<()> {
        let alignments = OptionUse::new("bias-from", !self.bias_from.is_empty());
        OptionUse::new("bias", run.find_source("bias", self.bias.as_ref()).is_some()).reject_option(alignments)?;
        OptionUse::new("bias-annotation", self.bias_annotation.is_some()).require_option(alignments)
    }

    /// Reads or estimates the templates. `genome` is the reference of any CRAM files.
    pub(super) fn load_templates(
        &self,
        models: &GeneModels,
        genome: Option<&Path>,
        run: &RunContext,
    ) -> Result<Vec<BiasTemplate>> {
        let (inputs, progress) = (&*run.inputs, run.context.progress);
        if self.bias_from.is_empty() {
            let table = run.find_source("bias", self.bias.as_ref());
            return Ok(table.map_or(Ok(Vec::new()), |table| read_bias_templates(table, inputs))?);
        }
        run.context.begin_stage("Estimating position bias", 1)?;
        let bias_models =
            self.bias_annotation.as_ref().map(|path| read_gene_models(path.into(), inputs)).transpose()?;
        let templates =
            self.estimate_templates(bias_models.as_ref().unwrap_or(models), &Genome::new(genome, &run.context), run)?;
        progress.inform(&format!("Estimated position bias from {} transcripts.", templates.len()));
        Ok(templates)
    }

    fn estimate_templates(&self, models: &GeneModels, genome: &Genome, run: &RunContext) -> Result<Vec<BiasTemplate>> {
        let (mut counter, chromosome_index) =
            (StartCounter::new(models), ChromosomeIndex::new(&models.transcript_models.chromosomes));
        for path in &self.bias_from {
            run.inputs.compute_hash(path.into())?;
            let file = AlignmentFile::open(path, genome)?;
            let chromosomes = file.header().names.iter().map(|name| chromosome_index.find(name)).collect_vec();
            file.for_each_read_start(&run.context, |sequence, is_reverse, position| {
                if let Some(&Some(chromosome)) = chromosomes.get(sequence) {
                    counter.add_start(chromosome, is_reverse, position);
                }
            })?;
        }
        let templates = counter.build_templates(self.bias_min_reads);
        if templates.is_empty() {
            let message = format!("no transcript has {} fragments", self.bias_min_reads);
            let hint = "Give more alignments, their annotation with --bias-annotation, or a lower --bias-min-reads";
            return Err(FileError::new(&self.bias_from[0], message, hint).into());
        }
        Ok(templates)
    }
}
