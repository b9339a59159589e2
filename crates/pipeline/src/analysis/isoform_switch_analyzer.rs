//! `--export isoformswitchanalyzer`: the input tables of IsoformSwitchAnalyzeR.

use std::io::{self, Write};
use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::{Row, Staging, write_rows};
use isodelta_model::results::Usage;
use isodelta_model::{GeneId, Sample, TranscriptId};
use isodelta_stats::design::{Comparison, Variable};
use itertools::{Itertools, chain, izip};

use super::results::Analysis;

struct SwitchRow<'a> {
    comparison: &'a Comparison,
    gene: GeneId,
    transcript: TranscriptId,
    padj: f64,
    min_padj_of_gene: f64,
}

/// Reads per base of effective length.
fn compute_abundance(sample: &Sample, transcript: usize) -> f64 {
    f64::from(sample.estimates[transcript]) / sample.get_length(transcript)
}

impl Analysis {
    pub(super) fn write_isoform_switch_analyzer(&self, staging: &Staging) -> Result<()> {
        let (directory, samples) = (Path::new("isoformswitchanalyzer"), &self.samples);
        let sum_abundances =
            |sample| (0..self.catalog.transcript_count()).map(|index| compute_abundance(sample, index)).sum::<f64>();
        let tpm_divisors =
            samples.iter().map(|sample| sum_abundances(sample).max(f64::MIN_POSITIVE) / 1e6).collect_vec();
        staging.write_file(&directory.join("counts.tsv"), |writer| {
            self.write_matrix(writer, &|sample, transcript| samples[sample].estimates[transcript].into())
        })?;
        staging.write_file(&directory.join("abundances.tsv"), |writer| {
            self.write_matrix(writer, &|sample, transcript| {
                compute_abundance(&samples[sample], transcript) / tpm_divisors[sample]
            })
        })?;
        staging.write_file(&directory.join("design.tsv"), |writer| self.write_design(writer))?;
        staging.write_file(&directory.join("switches.tsv"), |writer| self.write_switches(writer))
    }

    /// Writes every transcript, because IsoformSwitchAnalyzeR fails if many of the annotation's are missing.
    fn write_matrix(&self, writer: &mut dyn Write, get_value: &(dyn Fn(usize, usize) -> f64 + Sync)) -> io::Result<()> {
        let header = chain!(["isoform_id"], self.samples.iter().map(|sample| sample.name.as_str()));
        write_rows(writer, header, &(0..self.catalog.transcript_count()).collect_vec(), |&transcript, row| {
            row.push_text(self.catalog.transcript(TranscriptId::new(transcript)));
            (0..self.samples.len()).for_each(|sample| _ = row.push_rounded(Some(get_value(sample, transcript))));
        })
    }

    /// Writes the tested groups as conditions, and the other variables of the design as cofactors.
    fn write_design(&self, writer: &mut dyn Write) -> io::Result<()> {
        let (tested, mut conditions) = (&self.design.comparisons()[0], vec![""; self.samples.len()]);
        for group in &tested.groups {
            group.samples.iter().for_each(|&sample| conditions[sample] = &group.name);
        }
        let is_cofactor =
            |variable: &&Variable| !variable.is_factor() || !tested.name.split(':').contains(variable.name.as_str());
        let cofactors = self.design.variables().filter(is_cofactor).collect_vec();
        let format_header = |variable: &&Variable| match variable.name.as_str() {
            reserved @ ("sampleID" | "condition") => format!("{reserved}_"),
            name => name.to_owned(),
        };
        let header = chain!(["sampleID", "condition"].map(String::from), cofactors.iter().map(format_header));
        write_rows(writer, header, &(0..self.samples.len()).collect_vec(), |&sample, row| {
            row.push_text(&self.samples[sample].name).push_text(conditions[sample]);
            for Variable { levels, values, .. } in &cofactors {
                match levels.get(values[sample] as usize) {
                    Some(level) => row.push_text(level),
                    None => row.push_exact(Some(values[sample])),
                };
            }
        })
    }

    /// Writes the tested transcripts of each two-group comparison, with the columns of `isoformFeatures`.
    fn write_switches(&self, writer: &mut dyn Write) -> io::Result<()> {
        let header =
            ["isoform_id", "gene_id", "condition_1", "condition_2", "isoform_switch_q_value", "gene_switch_q_value"];
        let comparisons = izip!(self.design.comparisons(), &self.usage)
            .filter(|(comparison, _)| comparison.groups.len() == 2)
            .unique_by(|(comparison, _)| (&comparison.groups[0].name, &comparison.groups[1].name));
        let get_padj =
            |usage: &Usage, index: usize| Some((TranscriptId::new(index), usage.transcripts[index].test.ok()?.padj));
        let mut rows = Vec::new();
        for ((comparison, usage), gene) in
            comparisons.cartesian_product((0..self.catalog.gene_count()).map(GeneId::new))
        {
            let tests = self.catalog.transcripts_of(gene).filter_map(|index| get_padj(usage, index));
            let min_padj_of_gene = tests.clone().fold(1.0, |min, (_, padj)| padj.min(min));
            rows.extend(tests.map(|(transcript, padj)| SwitchRow {
                comparison,
                gene,
                transcript,
                padj,
                min_padj_of_gene,
            }));
        }
        write_rows(writer, header, &rows, |switch, row: &mut Row| {
            row.push_text(self.catalog.transcript(switch.transcript)).push_text(self.catalog.gene(switch.gene).id);
            row.push_text(&switch.comparison.groups[0].name).push_text(&switch.comparison.groups[1].name);
            row.push_exact(Some(switch.padj)).push_exact(Some(switch.min_padj_of_gene));
        })
    }
}
