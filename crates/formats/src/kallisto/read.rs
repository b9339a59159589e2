//! Assembling a [`ClassTable`] from the files of a kallisto run.

use isodelta_model::{NameIndex, Names, TranscriptId, TranscriptSets};
use itertools::Itertools;

use super::counts::{Batch, CountReader, assign_samples};
use super::locate::{KallistoRun, RERUN_HINT, TRANSCRIPTS_FILE};
use crate::class_table::{ClassSample, ClassTable};
use crate::input::Text;
use crate::input::paths::get_directory;
use crate::matrix::sparse::read_name_list;
use crate::pooling::Pooling;
use crate::quantifier::{Metadata, TranscriptListing};
use crate::table::numbers::take_integer;
use crate::{CellAssignments, Error, Inputs, Result, Source, limits, quote_value};

impl KallistoRun {
    /// Reads the class counts of `samples`. `abundance` names the transcripts if the run has no `transcripts.txt`.
    pub fn read_classes(
        &self,
        samples: &[&str],
        cells: Option<&CellAssignments>,
        abundance: Option<Source>,
        inputs: &Inputs,
    ) -> Result<ClassTable> {
        let path = &self.counts_path;
        if self.is_single_sample() && samples.len() > 1 {
            return Err(Error::new(path, "holds one sample", "Give each sample's directory in the sheet's `path`"));
        }
        let (names, pooling) = (self.read_transcript_names(abundance, inputs)?, Pooling::new(samples, cells));
        let sets = self.read_transcript_sets(names.len(), inputs)?;
        let batch = Batch {
            names: self.read_optional_list(&["matrix.cells"], inputs)?,
            barcodes: self.read_optional_list(&["matrix.sample.barcodes", "matrix.barcodes"], inputs)?,
        };
        let metadata = Metadata::read_kallisto(get_directory(path), inputs);
        let class_count = sets.iter().len();
        let columns = CountReader { run: self, batch: &batch, pooling, class_count, metadata: &metadata, inputs }
            .read_counts()?;
        if columns.iter().all(Vec::is_empty) {
            return Err(Error::new(path, "has no class with any reads", RERUN_HINT));
        }
        if self.is_single_sample() {
            metadata.validate_class_total(path, columns[0].iter().map(|count| f64::from(count.reads)).sum())?;
        }
        let mut table = ClassTable::new(path, names, &sets, columns);
        if self.is_single_sample() || samples.len() == 1 && batch.names.len() == 1 {
            table.samples[0].totals = metadata.to_read_totals();
        }
        self.add_fragment_histograms(&mut table.samples, &batch, pooling, inputs)?;
        Ok(table)
    }

    /// Reads the first of `file_names` that exists; empty if none does.
    fn read_optional_list(&self, file_names: &[&str], inputs: &Inputs) -> Result<Names> {
        let path = file_names.iter().find_map(|name| self.find_run_file(name));
        path.map_or_else(|| Ok(Names::default()), |path| read_name_list(&path, inputs))
    }

    fn read_transcript_names(&self, abundance: Option<Source>, inputs: &Inputs) -> Result<NameIndex> {
        let Some(path) = self.find_run_file(TRANSCRIPTS_FILE) else {
            let hint = "Put kallisto's there, or give an abundance table from the same index with --abundance";
            let source =
                abundance.ok_or_else(|| Error::new(&self.counts_path, "has no transcripts.txt with it", hint))?;
            return Ok(TranscriptListing::read(source, inputs)?.names);
        };
        let (listed, mut names) = (read_name_list(&path, inputs)?, NameIndex::default());
        match listed.iter().find(|name| !names.insert(name)) {
            Some(name) => {
                Err(Error::new(&path, format!("lists {} twice", quote_value(name)), "Name each transcript once"))
            }
            None => Ok(names),
        }
    }

    fn read_transcript_sets(&self, transcript_count: usize, inputs: &Inputs) -> Result<TranscriptSets> {
        let (path, mut sets, mut set) = (&self.classes_path, TranscriptSets::default(), Vec::new());
        Text::open(path, inputs)?.for_each_line(|line| {
            let (mut remainder, expected_class) = (line, sets.iter().len());
            let build_error = || {
                let line = quote_value(line);
                let message =
                    format!("{line} is not class {expected_class} and indices of {transcript_count} transcripts");
                Error::new(path, message, RERUN_HINT)
            };
            if take_integer(&mut remainder) != Some(expected_class as u64) || remainder.is_empty() {
                return Err(build_error());
            }
            set.clear();
            while !remainder.is_empty() {
                let index = take_integer(&mut remainder).filter(|&index| index < transcript_count as u64);
                set.push(TranscriptId::new(index.ok_or_else(build_error)? as usize));
                limits::CLASS_SIZE.check_count(path, set.len())?;
            }
            set.sort_unstable();
            set.dedup();
            sets.push(&set);
            limits::CLASSES.check_count(path, expected_class + 1)
        })?;
        Ok(sets)
    }

    /// Reads `flens.txt`, if it exists. It has one row for the complete run, or one for each sample of the batch.
    fn add_fragment_histograms(
        &self,
        samples: &mut [ClassSample],
        batch: &Batch,
        pooling: Pooling,
        inputs: &Inputs,
    ) -> Result<()> {
        let Some(path) = self.find_run_file("flens.txt") else { return Ok(()) };
        let mut rows = Vec::new();
        Text::open(&path, inputs)?.for_each_line(|line| {
            let mut remainder = line;
            rows.push(std::iter::from_fn(|| take_integer(&mut remainder)).map(|count| count as f64).collect_vec());
            if !remainder.is_empty() {
                return Err(Error::new(&path, format!("{} is not a row of counts", quote_value(line)), RERUN_HINT));
            }
            limits::SAMPLES.check_count(&path, rows.len())
        })?;
        if let [row] = &rows[..] {
            samples.iter_mut().for_each(|sample| sample.fragment_histogram.clone_from(row));
            return Ok(());
        }
        for (row, sample) in rows.iter().zip(assign_samples(&path, pooling, &batch.names).unwrap_or_default()) {
            if let Some(histogram) = sample.map(|sample| &mut samples[sample].fragment_histogram) {
                histogram.resize(histogram.len().max(row.len()), 0.0);
                histogram.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
            }
        }
        Ok(())
    }
}
