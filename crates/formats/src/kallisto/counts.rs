//! Reading a run's class counts from a list, a matrix or a BUS file.

use std::path::Path;

use foldhash::HashMap;
use isodelta_model::{ClassCount, ClassId, Names};
use itertools::Itertools;

use super::bus::{self, BusRecord};
use super::locate::{CountFormat, KallistoRun, RERUN_HINT};
use crate::input::Text;
use crate::matrix::{market, sparse};
use crate::pooling::Pooling;
use crate::quantifier::Metadata;
use crate::table::numbers::take_integer;
use crate::{Error, Inputs, Result, quote_value};

/// The samples that kallisto processed together, and the barcodes that it assigned to them.
pub(super) struct Batch {
    pub names: Names,
    pub barcodes: Names,
}

/// Like [`Pooling::assign_cells`], but a run of one sample is the requested sample, whatever its name.
pub(super) fn assign_samples(path: &Path, pooling: Pooling, cells: &Names) -> Result<Vec<Option<usize>>> {
    Pooling { pools_all_cells: cells.len() == 1 && pooling.samples.len() == 1, ..pooling }.assign_cells(path, cells)
}

/// Sums reads by sample and class.
struct CountAccumulator {
    by_sample: Vec<HashMap<ClassId, f64>>,
}

impl CountAccumulator {
    fn new(pooling: Pooling) -> Self {
        Self { by_sample: vec![HashMap::default(); pooling.samples.len()] }
    }

    #[inline]
    fn add_reads(&mut self, sample: Option<usize>, class: usize, reads: f64) {
        if let Some(sample) = sample.filter(|_| reads > 0.0) {
            *self.by_sample[sample].entry(ClassId::new(class)).or_insert(0.0) += reads;
        }
    }

    fn into_columns(self) -> Vec<Vec<ClassCount>> {
        let sort_counts = |sums: HashMap<ClassId, f64>| {
            let counts = sums.into_iter().map(|(class, reads)| ClassCount { class, reads: reads as f32 });
            counts.sorted_unstable_by_key(|count| count.class).collect()
        };
        self.by_sample.into_iter().map(sort_counts).collect()
    }
}

pub(super) struct CountReader<'a> {
    pub run: &'a KallistoRun,
    pub batch: &'a Batch,
    pub pooling: Pooling<'a>,
    pub class_count: usize,
    pub metadata: &'a Metadata,
    pub inputs: &'a Inputs,
}

impl CountReader<'_> {
    /// Reads the non-zero class counts of each requested sample.
    pub fn read_counts(&self) -> Result<Vec<Vec<ClassCount>>> {
        match self.run.format {
            CountFormat::List => self.read_list().map(|counts| vec![counts]),
            CountFormat::Matrix => self.read_matrix(),
            CountFormat::Bus => self.read_bus(),
        }
    }

    fn read_list(&self) -> Result<Vec<ClassCount>> {
        let (path, mut counts, mut row_count) = (&self.run.counts_path, Vec::new(), 0);
        Text::open(path, self.inputs)?.for_each_line(|line| {
            let mut remainder = line;
            let (class, count) = (take_integer(&mut remainder), take_integer(&mut remainder));
            let Some(count) = count.filter(|_| remainder.is_empty() && class == Some(row_count as u64)) else {
                let message = format!("{} is not class {row_count} and a count", quote_value(line));
                return Err(Error::new(path, message, RERUN_HINT));
            };
            counts.extend((count > 0).then(|| ClassCount { class: ClassId::new(row_count), reads: count as f32 }));
            row_count += 1;
            Ok(())
        })?;
        if row_count != self.class_count {
            let message = format!(
                "does not list the same classes as pseudoalignments.tsv: {} against {row_count}",
                self.class_count
            );
            return Err(Error::new(&self.run.classes_path, message, RERUN_HINT));
        }
        Ok(counts)
    }

    fn read_matrix(&self) -> Result<Vec<Vec<ClassCount>>> {
        let (path, cells) = (&self.run.counts_path, sparse::read_cell_names(&self.run.counts_path, self.inputs)?);
        let name_by_barcode: HashMap<&str, &str> = self.batch.barcodes.iter().zip(self.batch.names.iter()).collect();
        let cells = cells.iter().map(|cell| name_by_barcode.get(cell).copied().unwrap_or(cell)).collect();
        let (sample_by_cell, mut sums) =
            (assign_samples(path, self.pooling, &cells)?, CountAccumulator::new(self.pooling));
        market::for_each_entry(Text::open(path, self.inputs)?, cells.len(), self.class_count, |cell, class, reads| {
            sums.add_reads(sample_by_cell[cell], class, reads);
        })?;
        Ok(sums.into_columns())
    }

    fn read_bus(&self) -> Result<Vec<Vec<ClassCount>>> {
        let (path, Batch { names, barcodes }) = (&self.run.counts_path, self.batch);
        if names.len().max(self.pooling.samples.len()) > 1 && barcodes.len() != names.len().max(1) {
            return Err(Error::new(path, "has no matrix.cells with a list of as many barcodes", RERUN_HINT));
        }
        let samples = if barcodes.is_empty() { Vec::new() } else { assign_samples(path, self.pooling, names)? };
        let sample_by_barcode: HashMap<_, _> = barcodes.iter().map(bus::encode_barcode).zip(samples).collect();
        let (mut sums, mut total_reads, mut first_barcode) = (CountAccumulator::new(self.pooling), 0.0, None);
        bus::for_each_record(path, self.inputs, |BusRecord { number, barcode, class, count }| {
            // A run of one sample need not list its barcode.
            let assign_only_sample = || {
                (sample_by_barcode.is_empty() && *first_barcode.get_or_insert(barcode) == barcode).then_some(Some(0))
            };
            let sample = sample_by_barcode.get(&Some(barcode)).copied().or_else(assign_only_sample);
            let Some(sample) = sample.filter(|_| (class as usize) < self.class_count) else {
                let message =
                    format!("record {number} has barcode {barcode:#x} and class {class}, of which one is not listed");
                return Err(Error::new(path, message, RERUN_HINT));
            };
            sums.add_reads(sample, class as usize, count.into());
            total_reads += f64::from(count);
            Ok(())
        })?;
        self.metadata.validate_class_total(path, total_reads)?;
        Ok(sums.into_columns())
    }
}
