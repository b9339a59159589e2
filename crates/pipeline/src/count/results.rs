//! The result types of `count`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use isodelta_mapper::{CountingMode, LibraryProfile, Quantification, ReadKind, UnassignedReason};
use isodelta_model::Strandedness;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The mapping statistics of one sample. The serialised names are part of the sample directory's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SampleSummary {
    /// The total number of fragments.
    #[serde(rename = "processed")]
    pub fragment_count: u64,
    /// The number of fragments that are assigned to an equivalence class.
    #[serde(rename = "mapped")]
    pub assigned_count: u64,
    /// The number of unassigned fragments, by reason.
    #[serde(rename = "lost")]
    pub unassigned_counts: BTreeMap<String, u64>,
    /// The strandedness that was applied: `unstranded`, `forward` or `reverse`.
    pub strandedness: String,
    /// The proportion of fragments whose read 1 is sense.
    #[serde(rename = "sense_share")]
    pub sense_proportion: f64,
    /// Whether the sample was counted as long reads.
    #[serde(rename = "long_reads")]
    pub has_long_reads: bool,
    /// Whether the library is stranded, even if it was counted as unstranded.
    #[serde(rename = "stranded")]
    pub is_stranded: bool,
    /// The properties of the library as it was sequenced.
    pub library: LibraryProfile,
    /// How it was counted.
    pub mode: CountingMode,
}

impl SampleSummary {
    pub(super) fn new(
        quantification: &Quantification,
        is_stranded: bool,
        library: LibraryProfile,
        mode: CountingMode,
    ) -> Self {
        let build_entry =
            |reason: UnassignedReason| (reason.as_str().to_owned(), quantification.unassigned_count(reason));
        let strandedness = match quantification.strandedness {
            Strandedness::Unstranded => "unstranded",
            Strandedness::Forward => "forward",
            Strandedness::Reverse => "reverse",
        };
        Self {
            fragment_count: quantification.fragment_count(),
            assigned_count: quantification.assigned_count(),
            unassigned_counts: UnassignedReason::ALL.map(build_entry).into(),
            strandedness: strandedness.to_owned(),
            sense_proportion: quantification.sense_proportion,
            has_long_reads: quantification.fragment_lengths.is_none(),
            is_stranded,
            library,
            mode,
        }
    }

    /// The percentage of fragments that are assigned.
    pub fn percent_mapped(&self) -> f64 {
        100.0 * self.assigned_count as f64 / self.fragment_count.max(1) as f64
    }
}

/// One counted sample.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CountedSample {
    /// Its name in the sheet.
    pub name: String,
    /// The directory of its counts.
    pub directory: PathBuf,
    /// Its mapping statistics.
    pub summary: SampleSummary,
    /// Whether the counts of an earlier run were up to date.
    pub is_reused: bool,
    /// Everything but the mode that the counts depend on.
    pub(super) settings: Value,
}

/// The result of [`count`](fn@crate::count).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counted {
    /// The samples, sorted by name.
    pub samples: Vec<CountedSample>,
    /// The sheet that lists their directories, as input for `compare`.
    pub sheet: PathBuf,
    /// Notes on mapping rates and library types.
    pub notes: Vec<String>,
}

impl fmt::Display for Counted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.samples.iter().map(|sample| sample.name.chars().count()).max().unwrap_or(0);
        for CountedSample { name, summary, is_reused, .. } in &self.samples {
            let (percent, SampleSummary { fragment_count, strandedness, .. }) = (summary.percent_mapped(), summary);
            write!(formatter, "{name:width$} {percent:5.1}% of {fragment_count} fragments counted; {strandedness}")?;
            let kind_label = match summary.mode.read_kind {
                ReadKind::Fragments => "",
                ReadKind::Tags => ", 3' tags",
                ReadKind::Long => ", long",
            };
            writeln!(formatter, "{kind_label}{}", if *is_reused { " (already counted)" } else { "" })?;
        }
        self.notes.iter().try_for_each(|note| writeln!(formatter, "Note: {note}."))
    }
}
