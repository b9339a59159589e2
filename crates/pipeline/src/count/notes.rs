//! Notes on counted samples: their mapping rates, their runs, and the options that did not apply.

use isodelta_formats::format_list;
use isodelta_formats::sheet::Sheet;
use isodelta_mapper::{ReadKind, UnassignedReason};

use super::reference::Reference;
use super::results::{CountedSample, SampleSummary};
use super::sources::list_copied_columns;
use crate::option_fields::describe_ignored_options;
use crate::{ReadLength, ReadOptions};

/// A sample with a lower mapping rate gets a note.
const LOW_PERCENT_MAPPED: f64 = 40.0;

pub(super) fn collect_notes(
    samples: &[CountedSample],
    sheet: &Sheet,
    reference: &Reference,
    options: &ReadOptions,
) -> Vec<String> {
    let mut notes = Vec::new();
    let mut add_note = |message: &str, applies_to: &dyn Fn(&SampleSummary) -> bool| {
        let names: Vec<_> =
            samples.iter().filter(|sample| applies_to(&sample.summary)).map(|sample| &sample.name).collect();
        if !names.is_empty() {
            notes.push(format!("{message}: {}", format_list(names)));
        }
    };
    let message = format!("Less than {LOW_PERCENT_MAPPED}% of the fragments were counted in");
    add_note(&message, &|summary| summary.percent_mapped() < LOW_PERCENT_MAPPED);
    add_note("A strandedness was stated, but over a quarter of the reads are on the other strand in", &|summary| {
        let wrong_strand_count = summary.unassigned_counts.get(UnassignedReason::WrongStrand.as_str());
        wrong_strand_count.is_some_and(|&count| 3 * count > summary.assigned_count)
    });

    let has_conflict =
        |&column: &usize| (0..samples.len()).any(|sample| sheet.find_common_value(sample, column).is_err());
    let conflicting = list_copied_columns(sheet)
        .into_iter()
        .filter(has_conflict)
        .map(|column| &sheet.headers()[column])
        .collect::<Vec<_>>();
    if !conflicting.is_empty() {
        notes.push(format!("The runs of a sample differ in {}, so a design cannot use that", format_list(conflicting)));
    }

    let mut ignored = match reference.is_index() {
        true if options.index.is_some() || options.transcripts.is_some() => vec!["genome"],
        true => Vec::new(),
        false => vec!["index"],
    };
    if reference.is_index() && options.read_length == ReadLength::Long {
        ignored.push("read_length");
    }
    let assumes_fragment_length =
        |CountedSample { summary: SampleSummary { mode, library, .. }, .. }: &CountedSample| {
            mode.read_kind == ReadKind::Fragments && (mode.is_first_mate_only || library.paired_fraction == 0.0)
        };
    if !samples.iter().any(assumes_fragment_length) {
        ignored.extend(["fragment_mean", "fragment_sd"]);
    }
    notes.extend(describe_ignored_options(options, &ignored, "on this input"));
    notes
}
