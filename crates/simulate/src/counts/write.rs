//! The files of a simulated count experiment.

use std::iter::once;
use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::{Staging, write_rows};
use isodelta_formats::quantifier::{QuantRow, write_salmon_directory};
use isodelta_model::{Catalog, TranscriptId};
use isodelta_stats::parallel::map_indices;
use itertools::Itertools;

use super::classes::compute_effective_length;
use super::options::Sample;
use super::quantification::Quantification;
use super::simulation::{Simulation, TranscriptRow};

/// Stages `tx2gene.tsv`, with a row for each of `transcripts`.
pub fn write_gene_table(staging: &Staging, catalog: &Catalog, transcripts: &[TranscriptId]) -> Result<()> {
    staging.write_file(Path::new("tx2gene.tsv"), |out| {
        write_rows(out, ["transcript_id", "gene_id", "gene_name"], transcripts, |&transcript, row| {
            let gene = catalog.gene_of(transcript).map(|gene| catalog.gene(gene));
            let (id, name) = gene.map_or(("", ""), |gene| (gene.id, gene.name));
            row.push_text(catalog.transcript(transcript)).push_text(id).push_text(name);
        })
    })
}

fn format_sample_path(sample: &Sample) -> String {
    format!("salmon/{}", sample.name)
}

/// Stages the inputs of `compare`: `samples.tsv`, `tx2gene.tsv`, and a salmon directory per sample.
pub fn write_salmon_samples(staging: &Staging, quantification: &Quantification) -> Result<()> {
    let simulation @ Simulation { models, samples, .. } = quantification.simulation;
    staging.write_file(Path::new("samples.tsv"), |out| {
        write_rows(out, ["sample", "condition", "path"], samples, |sample, row| {
            row.push_text(&sample.name).push_text(sample.condition).push_text(&format_sample_path(sample));
        })
    })?;
    let transcripts = simulation.list_transcripts().iter().map(|row| row.transcript).collect_vec();
    write_gene_table(staging, &models.catalog, &transcripts)?;

    let build_row = |(&transcript, reads): (&TranscriptId, f32)| QuantRow {
        name: models.catalog.transcript(transcript),
        length: models.transcript_models.compute_spliced_length(transcript),
        effective_length: compute_effective_length(models, transcript),
        reads: reads.into(),
    };
    let write_sample = |index: usize| {
        let rows = transcripts.iter().zip(quantification.iter_estimates(index)).map(build_row).collect_vec();
        let (path, counts) =
            (format_sample_path(&samples[index]), quantification.iter_class_counts(index).collect_vec());
        write_salmon_directory(staging, Path::new(&path), &rows, &quantification.classes, &counts)
    };
    map_indices(samples.len(), write_sample).into_iter().collect()
}

/// Stages the true counts, the effective lengths, and each expressed transcript's fold change and donors.
pub fn write_true_counts(staging: &Staging, simulation: &Simulation) -> Result<()> {
    let (Simulation { models, samples, donors, .. }, transcripts) = (simulation, simulation.list_transcripts());
    let write_matrix = |file_name: &str, get_value: &(dyn Fn(&TranscriptRow, usize) -> f64 + Sync)| {
        let header = once("transcript_id").chain(samples.iter().map(|sample| sample.name.as_str()));
        staging.write_file(Path::new(file_name), |out| {
            write_rows(out, header, &transcripts, |entry, row| {
                row.push_text(models.catalog.transcript(entry.transcript));
                for sample in 0..samples.len() {
                    row.push_exact(Some(get_value(entry, sample)));
                }
            })
        })
    };
    write_matrix("counts.tsv", &|entry, sample| entry.isoform.map_or(0.0, |isoform| isoform.counts[sample] as f64))?;
    write_matrix("lengths.tsv", &|entry, _| compute_effective_length(models, entry.transcript))?;

    let expressed = transcripts.iter().filter_map(|entry| Some((entry.gene_id, entry.isoform?))).collect_vec();
    staging.write_file(Path::new("planted.tsv"), |out| {
        let header = ["transcript_id", "gene_id", "log2fc", "donor_control", "donor_treated"];
        write_rows(out, header, &expressed, |(gene_id, isoform), row| {
            let donor_names = isoform.donor_rows.map(|donor_row| donors.get_row_name(donor_row));
            row.push_text(models.catalog.transcript(isoform.transcript)).push_text(gene_id);
            row.push_rounded(Some(isoform.log2fc)).push_text(donor_names.control).push_text(donor_names.treated);
        })
    })
}
