//! Checks that need all samples: duplicated samples, and reads of unannotated transcripts.

use isodelta_formats::annotation::{MAX_UNMATCHED_FRACTION, MatchingStep};
use isodelta_formats::sheet::Sheet;
use isodelta_formats::values::{InvalidSamples, find_copies};
use isodelta_formats::{ErrorList, Result, format_list, quote_value};
use isodelta_model::GeneId;
use itertools::Itertools;
use rayon::prelude::*;

use super::loader::{InputKind, LoadedExperiment, Loader};

/// Fails with an error about the sheet's row of each of `invalid`.
pub(super) fn reject_samples(sheet: &Sheet, invalid: impl IntoIterator<Item = InvalidSamples>) -> Result<()> {
    let errors = invalid
        .into_iter()
        .map(|InvalidSamples { sample, message, hint }| Err::<(), _>(sheet.build_error(sample, message, hint)));
    ErrorList::collect_results(errors).map(drop)
}

struct SampleReads {
    unannotated: f64,
    total: f64,
}

/// Rejects an unusable experiment, and adds the notes that apply to every kind of input.
pub(super) fn review_experiment(loader: &Loader, mut loaded: LoadedExperiment) -> Result<LoadedExperiment> {
    let (LoadedExperiment { experiment, kind, notes, matching_steps, .. }, mut errors) =
        (&mut loaded, ErrorList::default());
    // A table was checked when it was read.
    if *kind != InputKind::CountTable {
        let columns = experiment.samples.iter().map(|sample| &sample.estimates[..]).collect_vec();
        errors.record_result(reject_samples(loader.sheet, find_copies(&columns, &loader.samples)));
    }
    let (catalog, sum_reads) = (&experiment.catalog, |reads: &[f32]| reads.iter().copied().map(f64::from).sum::<f64>());
    let sample_reads: Vec<SampleReads> = (experiment.samples.par_iter())
        .map(|sample| SampleReads {
            unannotated: sum_reads(&sample.estimates[catalog.unannotated_range()]),
            total: sum_reads(&sample.estimates),
        })
        .collect();
    let unannotated_reads = sample_reads.iter().fold(0.0, |sum, reads| sum + reads.unannotated);
    let total_reads = sample_reads.iter().fold(0.0, |sum, reads| sum + reads.total);
    let unannotated_percent = 100.0 * unannotated_reads / total_reads;
    // The join checked this for one sample only, which need not be representative.
    if unannotated_reads > MAX_UNMATCHED_FRACTION * total_reads {
        let sample = sample_reads.iter().position_max_by(|a, b| a.unannotated.total_cmp(&b.unannotated)).unwrap_or(0);
        let name = quote_value(loader.samples[sample]);
        let message = format!(
            "the annotation lacks the transcripts of {unannotated_percent:.0}% of the reads, most of all in sample {name}"
        );
        errors.push(loader.sheet.build_error(
            sample,
            message,
            "Give the annotation that the samples were quantified against",
        ));
    }
    if total_reads == 0.0 {
        let hint = "Check that they were quantified against the right reference";
        errors.push(loader.sheet.build_error(0, "no sample has any reads", hint));
    }
    errors.into_result()?;

    for MatchingStep { rule, transcripts, reads_left_unmatched } in
        matching_steps.iter().filter(|step| step.rule != "exact")
    {
        let percent = 100.0 * reads_left_unmatched;
        notes.push(format!(
            "{transcripts} transcripts matched the annotation by the rule `{rule}`, leaving {percent:.1}% of reads unmatched"
        ));
    }
    if let count @ 1.. = catalog.unannotated_range().len() {
        notes.push(format!(
            "{count} transcripts, with {unannotated_percent:.1}% of the reads, are not in the annotation and were not tested"
        ));
    }
    if (0..catalog.gene_count()).all(|gene| catalog.transcripts_of(GeneId::new(gene)).len() < 2) {
        let note =
            "No gene has two transcripts, so usage cannot be tested. UCSC's GTF files make each transcript a gene";
        notes.push(note.to_owned());
    }
    let empty_samples = sample_reads.iter().positions(|reads| reads.total == 0.0).collect_vec();
    if !empty_samples.is_empty() {
        let names = format_list(empty_samples.iter().map(|&sample| loader.samples[sample]));
        notes.push(format!("These samples have no reads, and do not affect the results: {names}"));
    }
    Ok(loaded)
}
