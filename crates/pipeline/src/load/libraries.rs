//! Whether quantified samples come from comparable libraries. Unlike reads, they cannot be counted again.

use isodelta_formats::quantifier::{LibraryType, Quantification, QuantifierOutput};
use isodelta_formats::{Result, quote_value};
use itertools::Itertools;

use super::confounding::{Confounding, find_confounding};
use super::loader::{ForSample, Loader};
use crate::count::MAX_LENGTH_RATIO;

const HINT: &str = "That would give false calls. Compare libraries of one kind, or accept it with --allow-mixed-libraries. \
                    From FASTQ files, isodelta equalises layout, read length and strandedness";
/// Up to this ratio of fragment lengths, the quantifier's estimates remove the difference. Its classes do not.
const MAX_FRAGMENT_LENGTH_RATIO: f64 = 1.4;
/// The maximum difference in a proportion of samples or of reads.
const MAX_PROPORTION_DIFFERENCE: f64 = 0.25;

/// Returns a library's value of a property, if it is known.
type GetValue = fn(&LibraryType) -> Option<f64>;

const PROPORTIONS: [(&str, GetValue); 5] = [
    ("layout (single-end or paired)", |library| library.is_paired.map(f64::from)),
    ("strandedness", |library| library.is_stranded.map(f64::from)),
    ("the strand of their single-end reads", |library| {
        library.sense_proportion.filter(|_| library.is_paired == Some(false))
    }),
    ("the proportion of reads near 3' ends", |library| library.three_prime_fraction),
    ("whether ambiguous reads have all their alignments", |library| library.is_single_hit.map(f64::from)),
];

impl Loader<'_> {
    /// Finds a difference above `min_difference` in `values`, which are for the rows of the sheet.
    fn find_difference(
        &self,
        values: impl Iterator<Item = (usize, Option<f64>)>,
        min_difference: f64,
    ) -> Option<Confounding<'_>> {
        let design = self.design.filter(|_| !self.options.counting.reads.allow_mixed_libraries)?;
        let known = values
            .filter_map(|(run, value)| Some((self.sample_indices.map_or(run, |indices| indices[run]), value?)))
            .into_group_map();
        let means = (0..design.sample_count())
            .map(|sample| known.get(&sample).map(|runs| runs.iter().sum::<f64>() / runs.len() as f64));
        find_confounding(design, &means.collect_vec()).filter(|confounding| confounding.difference > min_difference)
    }

    fn reject_difference(&self, confounding: Option<Confounding>, property: &str) -> Result<()> {
        let Some(Confounding { low_group, high_group, .. }) = confounding else { return Ok(()) };
        let message =
            format!("the libraries of {} and {} differ in {property}", quote_value(low_group), quote_value(high_group));
        Err(self.sheet.build_header_error(message, HINT))
    }

    /// Rejects libraries that differ between groups. Returns the reason if only their estimates are comparable.
    pub(super) fn review_libraries(&self, outputs: &[ForSample<QuantifierOutput>]) -> Result<Option<&'static str>> {
        let libraries =
            outputs.iter().map(|output| (output.sample, output.value.metadata.to_library_type())).collect_vec();
        let find_difference = |get_value: GetValue, min_difference: f64| {
            self.find_difference(
                libraries.iter().map(|(sample, library)| (*sample, get_value(library))),
                min_difference,
            )
        };
        for (property, get_value) in PROPORTIONS {
            self.reject_difference(find_difference(get_value, MAX_PROPORTION_DIFFERENCE), property)?;
        }
        let get_fragment_length: GetValue = |library| Some(library.fragment_length?.ln());
        self.reject_difference(
            find_difference(get_fragment_length, MAX_FRAGMENT_LENGTH_RATIO.ln()),
            "fragment length, by over 40%",
        )?;
        let read_length =
            find_difference(|library| Some(f64::from(library.read_length?.max(1)).ln()), MAX_LENGTH_RATIO.ln());
        let are_paired = libraries.iter().all(|(_, library)| library.is_paired == Some(true));
        if !are_paired {
            self.reject_difference(read_length, "the length of their single-end reads")?;
        } else if read_length.is_some() {
            return Ok(Some("The groups differ in read length"));
        }
        Ok(match () {
            () if find_difference(get_fragment_length, MAX_LENGTH_RATIO.ln()).is_some() => {
                Some("The groups differ in fragment length")
            }
            () if libraries.iter().any(|(_, library)| library.is_single_hit == Some(true)) => {
                Some("The alignments have one transcript for each read")
            }
            () => None,
        })
    }

    /// Rejects a mixture of length-dependent and length-independent counts, or groups from different programs.
    pub(super) fn review_quantifications(&self, samples: &[Quantification]) -> Result<()> {
        let has_constant_lengths = |sample: &Quantification| sample.sample.lengths.iter().flatten().all_equal();
        let [constant, varying] = [true, false]
            .map(|is_constant| samples.iter().position(|sample| has_constant_lengths(sample) == is_constant));
        if let (Some(constant), Some(varying), false) =
            (constant, varying, self.options.counting.reads.allow_mixed_libraries)
        {
            let [name, other] = [constant, varying].map(|sample| quote_value(self.samples[sample]));
            let message = format!(
                "sample {name} has long reads or 3' tags, whose counts are independent of length, but {other} has fragments"
            );
            return Err(self.sheet.build_error(
                constant,
                message,
                "Their counts cannot be compared: analyse them separately",
            ));
        }
        samples.iter().map(|sample| sample.program.name).unique().skip(1).try_for_each(|program| {
            let values = samples.iter().map(|sample| Some(f64::from(sample.program.name == program))).enumerate();
            self.reject_difference(
                self.find_difference(values, MAX_PROPORTION_DIFFERENCE),
                &format!("their quantifier, which for some is {program}"),
            )
        })
    }
}
