//! The strandedness column of the sample sheet.

use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Result, format_list, quote_value};
use isodelta_model::Strandedness;

use crate::Library;

pub(super) const STRANDEDNESS_ALIASES: &[&str] = &["strandedness", "strandness", "strand", "libtype"];

impl Library {
    /// Parses a `label` in the notation of nf-core, salmon, HISAT2, TopHat, HTSeq or EmpiReS.
    fn from_label(label: &str) -> Option<Self> {
        Some(match label.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "auto" | "a" | "unknown" => Self::Auto,
            "unstranded" | "frunstranded" | "iu" | "u" | "no" | "none" => Self::Unstranded,
            "forward" | "sense" | "frsecondstrand" | "isf" | "sf" | "fr" | "f" | "true" => Self::Forward,
            "reverse" | "antisense" | "frfirststrand" | "isr" | "sr" | "rf" | "r" | "false" => Self::Reverse,
            _ => return None,
        })
    }

    /// Returns `None` if the strandedness is to be inferred.
    pub(super) fn to_strandedness(self) -> Option<Strandedness> {
        match self {
            Self::Auto => None,
            Self::Unstranded => Some(Strandedness::Unstranded),
            Self::Forward => Some(Strandedness::Forward),
            Self::Reverse => Some(Strandedness::Reverse),
        }
    }
}

/// Returns the library type that the runs of `sample` declare, or `default` if they declare none.
pub(super) fn read_library(sheet: &Sheet, sample: usize, default: Library) -> Result<Library> {
    let mut declared = None;
    for run in sheet.iter_runs(sample) {
        let Some(label) = run.find_cell(STRANDEDNESS_ALIASES) else { continue };
        let Some(library) = Library::from_label(label) else {
            let hint = format!("Write one of {}", format_list(["auto", "unstranded", "forward", "reverse"]));
            return Err(run.build_error(format!("{} is not a strandedness", quote_value(label)), hint));
        };
        if library != Library::Auto && *declared.get_or_insert(library) != library {
            return Err(run.build_error("the runs of one sample differ in strandedness", "Make them two samples"));
        }
    }
    Ok(declared.unwrap_or(default))
}
