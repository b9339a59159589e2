//! Inferential replicates (bootstraps or Gibbs samples), reduced to each transcript's variance-to-mean ratio.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use isodelta_model::TranscriptId;

use super::abundance::{Abundance, Reference};
use super::listing::TranscriptListing;
use crate::input::paths::{find_file, get_directory, get_uncompressed_name};
use crate::limits::{self, MAX_VALUE};
use crate::table::Table;
use crate::{Error, Inputs, Result};

const RERUN_HINT: &str = "The draws are truncated, corrupt or from another run: copy them again, or delete them";
/// kallisto writes a complete table for each draw, and this many estimate the variance well enough.
const MAX_TABLES: usize = 20;
/// The prior degrees of freedom that shrink an overdispersion towards 1, the Poisson value.
const PRIOR_DF: f64 = 3.0;

/// The files of a sample's inferential replicates.
#[derive(Clone, Debug)]
pub(super) enum ReplicateFiles {
    /// salmon: one vector of doubles for each draw, and a line of transcript names.
    Binary { values_path: PathBuf, names_path: PathBuf },
    /// kallisto: one abundance table for each draw.
    Tables(Vec<PathBuf>),
    /// oarfish and piscem-infer: one column for each draw, in the row order of the abundance table.
    Columns(PathBuf),
}

/// The variance-to-mean ratio of each transcript over one sample's draws.
#[derive(Clone, Debug)]
pub struct ReplicateDispersion {
    /// NaN for a transcript without reads in any draw.
    ratios: Vec<f32>,
    df: f64,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    sum: f64,
    sum_of_squares: f64,
}

struct DrawReader<'a> {
    reference: &'a Reference<'a>,
    inputs: &'a Inputs,
    /// In catalog order.
    moments: Vec<Moments>,
}

impl ReplicateFiles {
    pub fn locate(table_path: &Path, aux_directory: Option<&Path>) -> Option<Self> {
        let (directory, name) = (get_directory(table_path), get_uncompressed_name(table_path));
        if let Some(prefix) = name.strip_suffix(".quant") {
            return find_file(directory, &format!("{prefix}.infreps.pq")).map(Self::Columns);
        }
        if name == "abundance.tsv" {
            let paths = (0..MAX_TABLES).map_while(|draw| find_file(directory, &format!("bs_abundance_{draw}.tsv")));
            return Some(paths.collect::<Vec<_>>()).filter(|paths| !paths.is_empty()).map(Self::Tables);
        }
        let directory = aux_directory?.join("bootstrap");
        Some(Self::Binary {
            values_path: find_file(&directory, "bootstraps")?,
            names_path: find_file(&directory, "names.tsv")?,
        })
    }

    /// Returns `None` for a single draw. The draws must agree with `total_reads`, the sum of the abundance table at
    /// `table_path`, and with the `expected_count` of draws from the metadata.
    pub fn read_dispersion(
        &self,
        table_path: &Path,
        total_reads: f64,
        expected_count: Option<f64>,
        reference: &Reference,
        inputs: &Inputs,
    ) -> Result<Option<ReplicateDispersion>> {
        let mut reader = DrawReader { reference, inputs, moments: vec![Moments::default(); reference.ids.len()] };
        let (path, draw_count) = match self {
            Self::Binary { values_path, names_path } => (values_path, reader.read_binary(values_path, names_path)?),
            Self::Columns(path) => (path, reader.read_columns(path, table_path)?),
            Self::Tables(paths) => (&paths[0], reader.read_tables(paths)?),
        };
        let draw_count = draw_count as f64;
        if let Some(expected) = expected_count.filter(|&expected| expected != draw_count) {
            return Err(Error::new(
                path,
                format!("has {draw_count} draws, but meta_info.json says {expected}"),
                RERUN_HINT,
            ));
        }
        let mean_reads = reader.moments.iter().map(|moments| moments.sum).sum::<f64>() / draw_count;
        if (mean_reads - total_reads).abs() > 0.2 * total_reads + 100.0 {
            let message = format!("a draw has {mean_reads:.0} reads, but the estimates have {total_reads:.0}");
            return Err(Error::new(path, message, RERUN_HINT));
        }
        let df = draw_count - 1.0;
        let compute_ratio = |&Moments { sum, sum_of_squares }| ((draw_count * sum_of_squares / sum - sum) / df) as f32;
        Ok((df > 0.0).then(|| ReplicateDispersion { ratios: reader.moments.iter().map(compute_ratio).collect(), df }))
    }
}

/// Each `read_*` method returns the number of draws.
impl DrawReader<'_> {
    #[inline]
    fn add_value(&mut self, transcript: TranscriptId, reads: f64) {
        let moments = &mut self.moments[transcript.index()];
        moments.sum += reads;
        moments.sum_of_squares += reads * reads;
    }

    fn read_tables(&mut self, paths: &[PathBuf]) -> Result<usize> {
        for path in paths {
            let estimates = Abundance::read(path.into(), self.reference, self.inputs)?.estimates.into_iter();
            estimates.enumerate().for_each(|(index, reads)| self.add_value(TranscriptId::new(index), reads.into()));
        }
        Ok(paths.len())
    }

    fn read_binary(&mut self, values_path: &Path, names_path: &Path) -> Result<usize> {
        // The names are on one line, which can exceed the line length limit of a text file.
        let (reference, mut ids, mut index_hint) = (self.reference, Vec::new(), 0);
        for name in BufReader::new(self.inputs.open_bytes(names_path)?).split(b'\t') {
            let name = name.map_err(|error| Error::from_read(names_path, &error))?;
            let index = reference.names.find(name.trim_ascii(), index_hint).inspect(|index| index_hint = index + 1);
            ids.push(index.map(|index| reference.ids[index]));
            limits::FEATURES.check_count(names_path, ids.len())?;
        }
        if ids.iter().flatten().count() != reference.ids.len() {
            return Err(Error::new(names_path, "does not name the transcripts of quant.sf", RERUN_HINT));
        }
        let wrap_error = |error| Error::from_read(values_path, &error);
        let mut reader = BufReader::new(self.inputs.open_bytes(values_path)?);
        let (mut draw, mut draw_count) = (vec![0; size_of::<f64>() * ids.len()], 0);
        while !reader.fill_buf().map_err(wrap_error)?.is_empty() {
            reader.read_exact(&mut draw).map_err(wrap_error)?;
            draw_count += 1;
            let (values, _) = draw.as_chunks();
            for (&id, reads) in ids.iter().zip(values.iter().copied().map(f64::from_le_bytes)) {
                if !(0.0..MAX_VALUE).contains(&reads) {
                    let message = format!("draw {draw_count} has {reads:e} reads of a transcript");
                    return Err(Error::new(values_path, message, RERUN_HINT));
                }
                if let Some(id) = id {
                    self.add_value(id, reads);
                }
            }
        }
        Ok(draw_count)
    }

    fn read_columns(&mut self, path: &Path, table_path: &Path) -> Result<usize> {
        let (reference, names) = (self.reference, TranscriptListing::read(table_path.into(), self.inputs)?.names);
        let mut table = Table::open(path, self.inputs)?;
        let draw_count = table.find_header(&|_| true, &|_| Error::new(path, "has no header", RERUN_HINT))?.len();
        let build_error = || {
            Error::new(path, format!("does not have the {} rows of {}", names.len(), table_path.display()), RERUN_HINT)
        };
        for (row, name) in names.iter().enumerate() {
            let index = table.advance_row()?.then(|| reference.names.find(name.as_bytes(), row)).flatten();
            let id = reference.ids[index.ok_or_else(build_error)?];
            for draw in 0..draw_count {
                self.add_value(id, table.require_count(draw)?.into());
            }
        }
        if table.advance_row()? { Err(build_error()) } else { Ok(draw_count) }
    }
}

/// Pools the `samples` into each transcript's overdispersion: its variance relative to a Poisson count, at least 1.
pub fn pool_overdispersions(samples: &[&ReplicateDispersion], transcript_count: usize) -> Vec<f32> {
    let (mut weighted_sums, mut total_dfs) = (vec![PRIOR_DF; transcript_count], vec![PRIOR_DF; transcript_count]);
    for ReplicateDispersion { ratios, df } in samples {
        for (transcript, &ratio) in ratios.iter().enumerate().filter(|(_, ratio)| ratio.is_finite()) {
            weighted_sums[transcript] += df * f64::from(ratio);
            total_dfs[transcript] += df;
        }
    }
    weighted_sums.iter().zip(total_dfs).map(|(sum, df)| (sum / df).max(1.0) as f32).collect()
}
