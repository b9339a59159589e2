//! Choosing counting modes in which libraries of different kinds are comparable.
//!
//! Layout, read length and strandedness decide which equivalence classes a transcript's fragments fall into. A
//! difference in any of them would be tested as one in isoform usage, so all samples are reduced to the least
//! informative library.

use isodelta_formats::{format_list, quote_value};
use isodelta_mapper::{CountingMode, LibraryProfile, ReadKind};
use itertools::Itertools;

use super::reference::Reference;
use super::results::{CountedSample, SampleSummary};
use super::sample::MIN_FRAGMENTS_FOR_RATE;
use crate::{Error, ReadLength, ReadOptions, Result};

/// Smaller ratios of read lengths, such as 101 to 100, change the classes negligibly.
pub(crate) const MAX_LENGTH_RATIO: f64 = 1.1;
/// Allows for the few unpaired reads that trimming leaves.
const MAX_PAIRED_FRACTION_RANGE: f64 = 0.1;

impl ReadLength {
    /// Returns `None` if the kind is to be inferred. The mapper has no mode for long reads.
    pub(super) fn to_read_kind(self, reference: &Reference) -> Option<ReadKind> {
        match self {
            Self::Auto => None,
            Self::Tags => Some(ReadKind::Tags),
            Self::Long if !reference.is_index() => Some(ReadKind::Long),
            Self::Short | Self::Long => Some(ReadKind::Fragments),
        }
    }
}

pub(super) fn infer_read_kind(library: &LibraryProfile, reference: &Reference) -> ReadKind {
    LibraryProfile { long_fraction: if reference.is_index() { 0.0 } else { library.long_fraction }, ..*library }
        .infer_read_kind()
}

/// The restrictions that apply to all samples, with a note for each.
#[derive(Default)]
pub(super) struct CommonMode {
    /// `None` if each sample keeps its own.
    read_kind: Option<ReadKind>,
    is_first_mate_only: bool,
    max_read_length: Option<u32>,
    ignores_strand: bool,
    pub notes: Vec<String>,
}

impl CommonMode {
    pub fn select(samples: &[CountedSample], reference: &Reference, options: &ReadOptions) -> Result<Self> {
        let (mut mode, declared_kind) = (Self::default(), options.read_length.to_read_kind(reference));
        let samples =
            samples.iter().filter(|sample| sample.summary.fragment_count >= MIN_FRAGMENTS_FOR_RATE).collect_vec();
        let get_kind =
            |summary: &SampleSummary| declared_kind.unwrap_or_else(|| infer_read_kind(&summary.library, reference));
        let list_names = |predicate: &dyn Fn(&SampleSummary) -> bool| {
            samples.iter().filter(|sample| predicate(&sample.summary)).map(|sample| &sample.name).collect_vec()
        };

        let [long, short] =
            [true, false].map(|is_long| list_names(&|summary| (get_kind(summary) == ReadKind::Long) == is_long));
        if let (Some(long), Some(short)) = (long.first(), short.first()) {
            let [long, short] = [long, short].map(quote_value);
            return Err(Error::Option(format!(
                "sample {long} has long reads, but {short} has short reads. Count them separately, or set --read-length"
            )));
        }
        if !long.is_empty() {
            return Ok(Self { read_kind: Some(ReadKind::Long), ..mode });
        }
        if options.allow_mixed_libraries || samples.is_empty() {
            return Ok(mode);
        }

        let tags = list_names(&|summary| get_kind(summary) == ReadKind::Tags);
        let fragments = list_names(&|summary| {
            get_kind(summary) == ReadKind::Fragments && summary.library.three_prime_fraction.is_some()
        });
        mode.read_kind = Some(if tags.len() > fragments.len() { ReadKind::Tags } else { ReadKind::Fragments });
        if tags.len() > fragments.len() {
            mode.notes.push("The reads are 3' tags, so counts were not corrected for transcript length".to_owned());
        } else if !tags.is_empty() {
            mode.notes.push(format!("Most reads are near 3' ends, as with degraded RNA, in {}", format_list(tags)));
        }

        let unstranded = list_names(&|summary| !summary.is_stranded);
        mode.ignores_strand = (1..samples.len()).contains(&unstranded.len());
        if mode.ignores_strand {
            mode.notes.push(format!(
                "All samples were counted as unstranded, to be comparable with {}",
                format_list(unstranded)
            ));
        }
        if reference.is_transcriptome() {
            return Ok(mode);
        }

        let max_paired_fraction =
            samples.iter().map(|sample| sample.summary.library.paired_fraction).fold(0.0, f64::max);
        let single_end =
            list_names(&|summary| summary.library.paired_fraction < max_paired_fraction - MAX_PAIRED_FRACTION_RANGE);
        mode.is_first_mate_only = !single_end.is_empty();
        if mode.is_first_mate_only {
            mode.notes.push(format!(
                "Only read 1 of each pair was counted, to be comparable with the single-end reads of {}",
                format_list(single_end)
            ));
        }

        let (min_length, max_length) =
            samples.iter().map(|sample| sample.summary.library.read_length).minmax().into_option().unwrap_or_default();
        if f64::from(max_length) > MAX_LENGTH_RATIO * f64::from(min_length) {
            let shortest = format_list(list_names(&|summary| summary.library.read_length == min_length));
            mode.max_read_length = Some(min_length.max(1));
            mode.notes.push(format!("Reads were truncated to {min_length} bases, to be comparable with {shortest}"));
        }
        Ok(mode)
    }

    /// The mode of one sample. It omits restrictions that would change nothing, so that the sample is not counted again.
    pub fn apply_to(&self, summary: &SampleSummary, reference: &Reference) -> CountingMode {
        CountingMode {
            read_kind: self.read_kind.unwrap_or(summary.mode.read_kind),
            is_first_mate_only: self.is_first_mate_only && summary.library.paired_fraction > 0.0,
            // Truncating alignments also removes their short anchors, which must happen in all samples.
            max_read_length: self
                .max_read_length
                .filter(|&length| length < summary.library.read_length || !reference.is_index()),
            ignores_strand: self.ignores_strand && summary.is_stranded,
        }
    }
}
