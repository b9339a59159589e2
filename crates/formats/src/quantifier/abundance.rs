//! Reading one sample's abundance table against the experiment's reference transcripts.

use std::path::Path;

use isodelta_model::{NameIndex, Names, TranscriptId};

use super::program::{Measure, Program};
use super::rows::{build_duplicate_error, for_each_row};
use crate::input::paths::get_uncompressed_name;
use crate::matrix::clamp_effective_length;
use crate::{Error, Inputs, Result, Source, quote_value};

/// The transcripts that every sample must have been quantified against.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    /// The file that lists them.
    pub path: &'a Path,
    /// The program that wrote that file, if it is an abundance table.
    pub program: Option<&'static Program>,
    /// The transcript names, in file order.
    pub names: &'a NameIndex,
    /// The gene that the file gives for each transcript; `None` if it is not an abundance table.
    pub genes: Option<&'a Names>,
    /// The transcript lengths; empty if unknown.
    pub lengths: &'a [u32],
    /// The identifier of each transcript.
    pub ids: &'a [TranscriptId],
    /// The number of bases in a read, which converts coverage into reads.
    pub read_length: u32,
}

impl<'a> Reference<'a> {
    /// The transcripts of a class file. It may omit those without reads, so an abundance table may have more.
    pub fn from_class_file(path: &'a Path, names: &'a NameIndex, ids: &'a [TranscriptId]) -> Self {
        Self { path, program: None, names, genes: None, lengths: &[], ids, read_length: 1 }
    }
}

/// The columns of an abundance table, in catalog order.
#[derive(Debug)]
pub struct Abundance {
    /// The program that wrote the table.
    pub program: &'static Program,
    /// The estimated read counts.
    pub estimates: Vec<f32>,
    /// The effective lengths; `None` for [`Measure::Molecules`].
    pub lengths: Option<Vec<f32>>,
}

/// Whether `name` is a novel transcript of bambu or IsoQuant, which each run numbers independently.
fn is_run_specific_name(name: &[u8]) -> bool {
    name.starts_with(b"BambuTx") || name.starts_with(b"transcript") && name.ends_with(b"nic")
}

impl Abundance {
    /// Reads `source`, which must have the transcripts of `reference`.
    pub fn read(source: Source, reference: &Reference, inputs: &Inputs) -> Result<Self> {
        let path = source.name();
        let build_mismatch_error = |name: &[u8], relation: &str| {
            let message = format!("{} {relation} {}", quote_value(name), reference.path.display());
            Error::new(path, message, "Quantify all samples against one reference, and check that no file is truncated")
        };
        // A coverage table has transcript lengths but no effective lengths.
        let has_coverage = reference.program.is_some_and(|program| program.measure == Measure::Coverage);
        // A length of zero marks a transcript whose row has not been read.
        let (mut estimates, mut lengths) = (vec![0.0; reference.ids.len()], vec![0.0; reference.ids.len()]);
        let (mut index_hint, mut length_mismatch, mut run_specific_index) = (0, None, None);
        let program = for_each_row(source, inputs, |row| {
            let Some(index) = reference.names.find(row.name, index_hint) else {
                return reference.program.map_or(Ok(()), |_| Err(build_mismatch_error(row.name, "is here but not in")));
            };
            let id = reference.ids[index].index();
            if lengths[id] > 0.0 {
                return Err(build_duplicate_error(path, row.name));
            }
            if let Some(&expected) = reference.lengths.get(index)
                && expected != row.length
                && length_mismatch.is_none()
            {
                let relation = format!("has {} bases here but {expected} in", row.length);
                length_mismatch = Some(build_mismatch_error(row.name, &relation));
            }
            if row.length == 0
                && is_run_specific_name(row.name)
                && reference.genes.is_some_and(|genes| genes[index].as_bytes() != row.gene)
            {
                run_specific_index = Some(index);
            }
            let length = if has_coverage { row.length as f32 } else { row.effective_length };
            (estimates[id], lengths[id], index_hint) = (row.reads, clamp_effective_length(length), index + 1);
            Ok(())
        })?;
        if let Some(expected) = reference.program.filter(|expected| expected.measure != program.measure) {
            let message =
                format!("is from {}, but {} is from {}", program.name, reference.path.display(), expected.name);
            return Err(Error::new(
                path,
                message,
                "Their counts cannot be compared: use one quantifier for all samples",
            ));
        }
        if reference.program.is_none() && program.measure != Measure::Fragments {
            return Err(Error::new(path, "has no effective lengths", "Give an abundance.tsv or a quant.sf"));
        }
        if !program.omits_zeros
            && let Some(index) = reference.ids.iter().position(|id| lengths[id.index()] == 0.0)
        {
            return Err(build_mismatch_error(reference.names[index].as_bytes(), "is missing here but is in"));
        }
        // Programs trim sequences differently, so lengths are comparable only within one program.
        if let Some(error) = length_mismatch.filter(|_| reference.program == Some(program)) {
            return Err(error);
        }
        // Runs against one extended annotation agree on these names. IsoQuant's `transcript_counts` has no others.
        let is_missing = |&index: &usize| {
            lengths[reference.ids[index].index()] == 0.0 && is_run_specific_name(reference.names[index].as_bytes())
        };
        let may_be_independent =
            program.omits_zeros && !get_uncompressed_name(path).ends_with(".transcript_counts.tsv");
        if may_be_independent
            && let Some(index) = run_specific_index.or_else(|| (0..reference.ids.len()).find(is_missing))
        {
            let message = format!(
                "{} is a name that each run assigns independently, and the samples differ in it",
                quote_value(&reference.names[index])
            );
            return Err(Error::new(path, message, "Run all samples together, and give that table with --counts"));
        }
        if program.measure == Measure::Coverage {
            // A read covers at most its transcript, so the length correction vanishes for long reads.
            for (reads, length) in estimates.iter_mut().zip(&mut lengths) {
                *length = length.max(reference.read_length as f32);
                *reads = (f64::from(*reads) * f64::from(*length) / f64::from(reference.read_length)) as f32;
            }
        }
        Ok(Self { program, estimates, lengths: (program.measure != Measure::Molecules).then_some(lengths) })
    }
}
