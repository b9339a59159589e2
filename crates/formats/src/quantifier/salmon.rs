//! salmon's `eq_classes.txt`: the number of names, the number of rows, the names, and then the rows.
//!
//! A row has a size k, k indices into the names, optionally k weights, and a count. The weights are ignored, so a
//! transcript set can occur in several rows. Names are matched to `quant.sf`, because newer versions of salmon also
//! list decoy sequences.
//!
//! With range factorisation, salmon 0.14 writes the size as 2k, and k bin numbers after the indices.

use std::path::Path;

use isodelta_model::{TranscriptId, TranscriptSets};

use super::abundance::Reference;
use crate::input::Text;
use crate::table::numbers::take_integer;
use crate::{Error, Inputs, Result, limits, quote_value};

const RERUN_HINT: &str = "The file is truncated or corrupt: copy it again, or rerun salmon with --dumpEq";

/// Without metadata, a file needs this many rows to show by its content that it has bins.
const MIN_BINNED_ROWS: usize = 20;
/// A class of k transcripts has the square root of k bins, plus an option whose default is 4.
const MAX_EXTRA_BINS: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Plain,
    /// The rows have bins, if all of them can. `is_declared` by the metadata, they need not be small.
    Binned {
        is_declared: bool,
    },
}

#[derive(Default)]
pub(super) struct SalmonClasses {
    pub sets: TranscriptSets,
    pub counts: Vec<f32>,
    /// Includes the fragments that map only to names that `quant.sf` lacks.
    pub total_reads: f64,
}

/// Fills `set` with those transcripts of `row` that have one of `ids`, and returns the row's count.
#[inline]
fn parse_row(mut row: &[u8], layout: Layout, ids: &[Option<TranscriptId>], set: &mut Vec<TranscriptId>) -> Option<u64> {
    set.clear();
    let mut size = take_integer(&mut row).filter(|&size| size > 0)?;
    if layout != Layout::Plain {
        size = size.is_multiple_of(2).then_some(size / 2)?;
    }
    for _ in 0..size {
        set.extend(*ids.get(take_integer(&mut row)? as usize)?);
    }
    if let Layout::Binned { is_declared } = layout {
        for _ in 0..size {
            take_integer(&mut row).filter(|&bin| is_declared || bin <= size.isqrt() + MAX_EXTRA_BINS)?;
        }
    }
    let count_offset = row.iter().rposition(u8::is_ascii_whitespace).map_or(0, |offset| offset + 1);
    let (weights, mut count) = row.split_at(count_offset);
    if count_offset > 0 && weights.iter().filter(|byte| byte.is_ascii_whitespace()).count() as u64 != size {
        return None;
    }
    if !set.is_sorted_by(|a, b| a < b) {
        set.sort_unstable();
        set.dedup();
    }
    take_integer(&mut count).filter(|_| count.is_empty())
}

impl SalmonClasses {
    pub fn read(path: &Path, may_have_bins: bool, reference: &Reference, inputs: &Inputs) -> Result<Self> {
        let mut layout = Layout::Binned { is_declared: may_have_bins };
        match Self::read_rows(path, &mut layout, reference, inputs) {
            result if layout == Layout::Plain => result,
            Ok(classes) if may_have_bins || classes.counts.len() >= MIN_BINNED_ROWS => Ok(classes),
            // The first row only resembled one with bins.
            result => Self::read_rows(path, &mut Layout::Plain, reference, inputs)
                .map_err(|error| result.err().unwrap_or(error)),
        }
    }

    /// Changes `layout` to [`Layout::Plain`] if the first row has no bins.
    fn read_rows(path: &Path, layout: &mut Layout, reference: &Reference, inputs: &Inputs) -> Result<Self> {
        let (mut classes, mut ids, mut set) = (Self::default(), Vec::new(), Vec::new());
        let (mut declared_names, mut declared_rows) = (None, None);
        let (mut index_hint, mut row_count) = (0, 0);
        Text::open(path, inputs)?.for_each_line(|line| {
            let build_error =
                |expected: &str| Error::new(path, format!("{} is not {expected}", quote_value(line)), RERUN_HINT);
            let parse_size = |limit: limits::Limit| {
                let mut remainder = line;
                let size = take_integer(&mut remainder).filter(|_| remainder.is_empty());
                let size = size.ok_or_else(|| build_error("an integer"))? as usize;
                limit.check_count(path, size).map(|()| Some(size))
            };
            match (declared_names, declared_rows) {
                (None, _) => declared_names = parse_size(limits::FEATURES)?,
                (_, None) => declared_rows = parse_size(limits::CLASSES)?,
                (Some(name_count), _) if ids.len() < name_count => {
                    let index = reference.names.find(line, index_hint).inspect(|index| index_hint = index + 1);
                    ids.push(index.map(|index| reference.ids[index]));
                }
                (_, Some(max_rows)) => {
                    limits::CLASS_SIZE.check_count(path, take_integer(&mut &*line).unwrap_or(0) as usize)?;
                    if row_count == 0 && parse_row(line, *layout, &ids, &mut set).is_none() {
                        *layout = Layout::Plain;
                    }
                    let count = parse_row(line, *layout, &ids, &mut set)
                        .ok_or_else(|| build_error("a size, that many listed transcripts, and a count"))?;
                    row_count += 1;
                    if row_count > max_rows {
                        let message = format!("has more than the {max_rows} classes that line 2 declares");
                        return Err(Error::new(path, message, RERUN_HINT));
                    }
                    classes.total_reads += count as f64;
                    if !set.is_empty() {
                        classes.sets.push(&set);
                        classes.counts.push(count as f32);
                    }
                }
            }
            Ok(())
        })?;
        if row_count == 0 || declared_rows != Some(row_count) {
            let declared = declared_rows.map_or(String::new(), |count| format!(", and line 2 declares {count}"));
            return Err(Error::new(path, format!("has {row_count} classes{declared}"), RERUN_HINT));
        }
        let mut is_listed = vec![false; reference.ids.len()];
        ids.iter().flatten().for_each(|id| is_listed[id.index()] = true);
        let listed_count = is_listed.iter().filter(|&&is_listed| is_listed).count();
        if listed_count < reference.ids.len() {
            let message = format!("names only {listed_count} of the {} transcripts in quant.sf", reference.ids.len());
            return Err(Error::new(path, message, "The files are from different runs: run salmon again"));
        }
        Ok(classes)
    }
}
