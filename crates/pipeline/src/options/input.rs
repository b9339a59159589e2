//! The options that locate the read counts.

use std::path::PathBuf;

use isodelta_formats::Source;
use serde::{Deserialize, Serialize};

use super::counting::CountingOptions;
use super::validation::{OptionUse, validate_min};
use crate::{Result, RunContext};

/// The source of the read counts, if it is not the sheet's `path` column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InputOptions {
    /// One file for all samples: a table of transcripts or classes, a MatrixMarket matrix, or a kallisto run.
    pub counts: Option<PathBuf>,
    /// A table of effective lengths by transcript and sample. Requires `counts`.
    pub lengths: Option<PathBuf>,
    /// A table of the sample of each single-cell barcode. Requires `counts`.
    pub cells: Option<PathBuf>,
    /// The sheet's column of paths, if it has several.
    pub input_column: Option<String>,
    /// An `abundance.tsv` or `quant.sf` from the same index, for classes without effective lengths.
    pub abundance: Option<PathBuf>,
    /// The bases in a read or read pair, which convert StringTie's coverage into reads. The default is 75.
    pub read_bases: Option<u32>,
    /// Whether counts are independent of transcript length, as with 3' tag libraries.
    pub no_length_correction: bool,
    /// How reads and alignments are counted.
    pub counting: CountingOptions,
}

/// The tables that [`InputOptions`] names, as files or frames.
#[derive(Clone, Copy)]
pub(crate) struct InputSources<'a> {
    pub counts: Option<Source<'a>>,
    pub lengths: Option<Source<'a>>,
    pub cells: Option<Source<'a>>,
    pub abundance: Option<Source<'a>>,
}

impl InputOptions {
    pub(crate) fn find_sources<'a>(&'a self, run: &'a RunContext) -> InputSources<'a> {
        InputSources {
            counts: run.find_source("counts", self.counts.as_ref()),
            lengths: run.find_source("lengths", self.lengths.as_ref()),
            cells: run.find_source("cells", self.cells.as_ref()),
            abundance: run.find_source("abundance", self.abundance.as_ref()),
        }
    }

    pub(crate) fn validate(&self, run: &RunContext) -> Result<()> {
        let sources = self.find_sources(run);
        let counts = OptionUse::new("counts", sources.counts.is_some());
        let lengths = OptionUse::new("lengths", sources.lengths.is_some());
        lengths.require_option(counts)?;
        OptionUse::new("cells", sources.cells.is_some()).require_option(counts)?;
        OptionUse::new("input-column", self.input_column.is_some()).reject_option(counts)?;
        OptionUse::new("abundance", sources.abundance.is_some()).reject_option(lengths)?;
        OptionUse::new("no-length-correction", self.no_length_correction).reject_option(lengths)?;
        OptionUse::new("read-bases", self.read_bases.is_some()).reject_option(counts)?;
        self.read_bases.map_or(Ok(()), |bases| validate_min("read-bases", bases, 1))?;
        self.counting.reads.validate()
    }
}
