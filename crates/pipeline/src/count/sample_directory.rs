//! The directory of one counted sample, in salmon's layout.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use isodelta_formats::output::Staging;
use isodelta_formats::quantifier::{QuantRow, write_fragment_lengths, write_salmon_directory};
use isodelta_formats::{Error, Inputs, Result};
use isodelta_mapper::Quantification;
use isodelta_model::Strandedness;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reference::Reference;
use super::results::SampleSummary;
use crate::ownership::{self, COMMAND_FILE, is_counted_sample, read_json};

const FORMAT_VERSION: u32 = 1;
/// The salmon release whose layout is written. tximport and MultiQC require the key.
const SALMON_VERSION: &str = "1.10.1";

const METADATA_FILE: &str = "aux_info/meta_info.json";
const QUANT_FILE: &str = "quant.sf";
/// A sample is complete only if these files have the sizes that its metadata records.
const COUNT_FILES: [&str; 2] = [QUANT_FILE, "aux_info/eq_classes.txt.gz"];

/// The `isodelta` object in [`METADATA_FILE`].
#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: u32,
    /// The hash of all settings that the counts depend on.
    fingerprint: String,
    /// The sizes of [`COUNT_FILES`].
    sizes: [u64; 2],
    #[serde(flatten)]
    summary: SampleSummary,
}

fn compute_fingerprint(settings: &Value) -> String {
    blake3::hash(settings.to_string().as_bytes()).to_string()
}

fn write_json(writer: &mut dyn Write, value: &Value) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *writer, value)?;
    writeln!(writer)
}

/// Returns the summary in `directory` if its counts are complete and were made with `settings`.
pub(super) fn read_cached_summary(directory: &Path, settings: &Value) -> Option<SampleSummary> {
    let metadata = read_json(&directory.join(METADATA_FILE))?.get_mut("isodelta")?.take();
    let Metadata { fingerprint, sizes, summary, .. } = serde_json::from_value(metadata).ok()?;
    let actual_sizes = COUNT_FILES.map(|name| fs::metadata(directory.join(name)).map_or(0, |metadata| metadata.len()));
    (fingerprint == compute_fingerprint(settings) && sizes == actual_sizes).then_some(summary)
}

/// Fails if `directory` contains another program's counts.
pub(super) fn reject_foreign_counts(directory: &Path) -> Result<()> {
    if !is_counted_sample(directory) && directory.join(QUANT_FILE).exists() {
        let message = "contains counts that isodelta did not write";
        return Err(Error::new(directory, message, "Choose another output directory"));
    }
    Ok(())
}

/// Writes a sample to `directory`, without replacing any of `inputs`.
///
/// The metadata is staged last, so that an interrupted write is never reused.
pub(super) fn write_sample(
    directory: &Path,
    quantification: &Quantification,
    summary: &SampleSummary,
    reference: &Reference,
    settings: &Value,
    inputs: &Inputs,
) -> Result<()> {
    let staging = Staging::new(directory, ownership::COUNTED_SAMPLE)?;
    let command =
        json!({"program": "isodelta", "salmon_version": SALMON_VERSION, "auxDir": "aux_info", "settings": settings});
    staging.write_file(Path::new(COMMAND_FILE), |writer| write_json(writer, &command))?;
    let build_row = |(transcript, name)| QuantRow {
        name,
        length: reference.lengths[transcript],
        effective_length: quantification.effective_lengths[transcript],
        reads: quantification.transcript_reads[transcript],
    };
    let rows: Vec<_> = reference.names.iter().enumerate().map(build_row).collect();
    write_salmon_directory(&staging, Path::new(""), &rows, &quantification.classes, &quantification.class_counts)?;
    write_fragment_lengths(&staging, &quantification.length_histogram)?;

    let metadata = Metadata {
        format_version: FORMAT_VERSION,
        fingerprint: compute_fingerprint(settings),
        sizes: COUNT_FILES.map(|name| staging.measure_file(Path::new(name)).unwrap_or(0)),
        summary: summary.clone(),
    };
    let meta_info = build_meta_info(quantification, reference, &metadata);
    staging.write_file(Path::new(METADATA_FILE), |writer| write_json(writer, &meta_info))?;
    staging.commit_files(inputs)
}

fn build_meta_info(quantification: &Quantification, reference: &Reference, metadata: &Metadata) -> Value {
    let moments = quantification.fragment_lengths.as_ref().map_or_default(|lengths| lengths.compute_moments());
    let orientation = if quantification.length_histogram.iter().any(|&count| count > 0) { "I" } else { "" };
    let strand = match quantification.strandedness {
        Strandedness::Unstranded => "U",
        Strandedness::Forward => "SF",
        Strandedness::Reverse => "SR",
    };
    json!({
        "salmon_version": SALMON_VERSION,
        "samp_type": "none",
        "num_bootstraps": 0,
        "mapping_type": reference.mapping_type(),
        "library_types": [format!("{orientation}{strand}")],
        "frag_length_mean": moments.mean,
        "frag_length_sd": moments.sd,
        "num_valid_targets": reference.names.len(),
        "num_eq_classes": quantification.class_counts.len(),
        "serialized_eq_classes": true,
        "eq_class_properties": ["gzipped"],
        "index_seq_hash": reference.digest.to_string(),
        "num_processed": metadata.summary.fragment_count,
        "num_mapped": metadata.summary.assigned_count,
        "percent_mapped": metadata.summary.percent_mapped(),
        "isodelta": metadata,
    })
}
