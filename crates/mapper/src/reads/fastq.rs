//! Synchronised reading of a run's FASTQ files from several threads.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use isodelta_formats::{Error, Inputs, Result, quote_value};
use paraseq::Record;
use paraseq::fastq::{Reader, RecordSet};

use crate::index::MAX_READ_LENGTH;
use crate::mate_names::{are_mate_headers, find_differing_suffixes};

/// The number of fragments that are mapped together.
pub const GROUP_SIZE: usize = 16;
const BATCH_SIZE: usize = 1024;
const CORRUPT_FILE_HINT: &str = "It may be truncated, corrupt or not FASTQ: check it, or copy it again";

/// The corresponding records of each file.
pub struct Batch {
    record_sets: [RecordSet; 2],
    /// The zero-based index of the first record in its file.
    first_record: u64,
    is_interleaved: bool,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            record_sets: [RecordSet::new(BATCH_SIZE), RecordSet::new(BATCH_SIZE)],
            first_record: 0,
            is_interleaved: false,
        }
    }
}

impl Batch {
    /// The header of the first record.
    pub fn find_first_header(&self) -> Option<Vec<u8>> {
        Some(self.record_sets[0].iter().next()?.ok()?.id().to_vec())
    }
}

/// Whether most of `records` are adjacent mates.
fn detect_interleaving(records: &RecordSet) -> bool {
    let records: Vec<_> = records.iter().map_while(|record| record.ok()).collect();
    let pairs = records.chunk_by(|a, b| are_mate_headers([a.id(), b.id()])).filter(|mates| mates.len() == 2);
    4 * pairs.count() > records.len()
}

struct Stream<'a> {
    reader: Reader<Box<dyn Read + Send + 'a>>,
    record_count: u64,
}

impl Stream<'_> {
    /// Fills `records`, and returns their number.
    fn read_records(&mut self, records: &mut RecordSet, path: &Path) -> Result<usize> {
        records.fill(&mut self.reader).map_err(|error| {
            Error::new(path, format!("cannot be read beyond read {}: {error}", self.record_count), CORRUPT_FILE_HINT)
        })?;
        self.record_count += records.n_records() as u64;
        Ok(records.n_records())
    }
}

/// A shared reader of one single-end or interleaved file, or two paired-end files.
pub struct RunReader<'a> {
    paths: &'a [PathBuf],
    streams: Vec<Mutex<Stream<'a>>>,
    /// Is set by the first batch.
    is_interleaved: OnceLock<bool>,
    /// The errors, each with the first record of its batch. Any stops all threads.
    errors: Mutex<Vec<(u64, Error)>>,
}

impl<'a> RunReader<'a> {
    pub fn open(paths: &'a [PathBuf], inputs: &'a Inputs) -> Result<Self> {
        let files = inputs.open_read_files(paths)?.into_iter();
        let streams = files.map(|file| Mutex::new(Stream { reader: Reader::new(file), record_count: 0 })).collect();
        Ok(Self { paths, streams, is_interleaved: OnceLock::new(), errors: Mutex::default() })
    }

    /// The number of reads in each fragment of `batch`.
    pub fn count_mates(&self, batch: &Batch) -> usize {
        self.paths.len() + usize::from(batch.is_interleaved)
    }

    fn lock_errors(&self) -> MutexGuard<'_, Vec<(u64, Error)>> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_stream(&self, mate: usize) -> MutexGuard<'_, Stream<'a>> {
        self.streams[mate].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the next records into `batch`. Returns false at the end of input, or after an error on any thread.
    pub fn read_batch(&self, batch: &mut Batch) -> bool {
        let has_errors = !self.lock_errors().is_empty();
        !has_errors
            && self
                .try_read_batch(batch)
                .map_err(|error| self.lock_errors().push((batch.first_record, error)))
                .unwrap_or(false)
    }

    fn try_read_batch(&self, batch: &mut Batch) -> Result<bool> {
        let mut stream = self.lock_stream(0);
        batch.first_record = stream.record_count;
        let first_count = stream.read_records(&mut batch.record_sets[0], &self.paths[0])?;
        batch.is_interleaved =
            *self.is_interleaved.get_or_init(|| self.paths.len() == 1 && detect_interleaving(&batch.record_sets[0]));
        if self.paths.len() == 2 {
            // Hand-over-hand locking keeps the files synchronised while two threads decompress concurrently.
            stream = self.lock_stream(1);
            let second_count = stream.read_records(&mut batch.record_sets[1], &self.paths[1])?;
            if first_count != second_count {
                let shorter = usize::from(second_count < first_count);
                let read_count = batch.first_record + first_count.min(second_count) as u64;
                let longer_path = self.paths[1 - shorter].display();
                let message = format!("ends after {read_count} reads, but its mate file {longer_path} has more");
                let hint = "Check that both files are complete and from the same run";
                return Err(Error::new(&self.paths[shorter], message, hint));
            }
        }
        Ok(first_count > 0)
    }

    /// Calls `visit` with the sequences of up to [`GROUP_SIZE`] fragments at a time. Stops at an invalid record.
    #[inline(always)]
    pub fn for_each_group(&self, batch: &Batch, visit: impl FnMut(&[[&[u8]; 2]])) {
        if let Err(error) = self.try_for_each_group(batch, visit) {
            self.lock_errors().push((batch.first_record, error));
        }
    }

    #[inline(always)]
    fn try_for_each_group(&self, batch: &Batch, mut visit: impl FnMut(&[[&[u8]; 2]])) -> Result<()> {
        let mut iterators = batch.record_sets.each_ref().map(RecordSet::iter);
        let mut records = [(); 2].map(|()| Vec::with_capacity(GROUP_SIZE));
        // The number of consecutive records that each fragment has in its first file.
        let stride = 1 + usize::from(batch.is_interleaved);
        for group_start in (0..batch.record_sets[0].n_records()).step_by(stride * GROUP_SIZE) {
            let get_line_number = |offset: usize| 4 * (batch.first_record + (group_start + offset) as u64) + 1;
            let mut group = [[&[][..]; 2]; GROUP_SIZE];
            records.iter_mut().for_each(Vec::clear);
            for (file, (path, iterator)) in self.paths.iter().zip(&mut iterators).enumerate() {
                for (offset, record) in iterator.take(stride * GROUP_SIZE).enumerate() {
                    let record = record.map_err(|error| {
                        Error::new(path, error, CORRUPT_FILE_HINT).with_line(get_line_number(offset))
                    })?;
                    let length = record.seq_raw().len();
                    if length > MAX_READ_LENGTH {
                        let message = format!("a read has {length} bases, but the maximum is {MAX_READ_LENGTH}");
                        let hint = "Align long reads with minimap2, and give the BAM file";
                        return Err(Error::new(path, message, hint).with_line(get_line_number(offset) + 1));
                    }
                    records[file + (offset & (stride - 1))].push(record);
                }
            }
            for (mate, records) in records.iter().enumerate() {
                group.iter_mut().zip(records).for_each(|(reads, record)| reads[mate] = record.seq_raw());
            }

            let get_headers =
                |index: usize| records.each_ref().map(|mates| mates.get(index).map_or(&[][..], |record| record.id()));
            let (last, is_only_pair) = (records[0].len() - 1, records[0].len() == 1 && get_line_number(0) == 1);
            let has_mate = |&index: &usize| {
                are_mate_headers(get_headers(index))
                    // Any other suffixes distinguish mates if they are the same for several pairs.
                    || !batch.is_interleaved && !is_only_pair && find_differing_suffixes(get_headers(0)) == find_differing_suffixes(get_headers(last))
            };
            // Two files that lose synchronisation do not regain it, so checking one pair per group suffices.
            let checked_count = if batch.is_interleaved { last + 1 } else { self.paths.len() - 1 };
            if let Some(index) = (0..checked_count).find(|index| !has_mate(index)) {
                return Err(self.build_mate_error(get_headers(index)).with_line(get_line_number(stride * index)));
            }
            visit(&group[..=last]);
        }
        Ok(())
    }

    #[cold]
    fn build_mate_error(&self, headers: [&[u8]; 2]) -> Error {
        let [first, second] = headers.map(quote_value);
        match self.paths {
            [first_path, second_path] => {
                let message = format!("read {second} is not the mate of {first} in {}", first_path.display());
                Error::new(second_path, message, "Give two files of one run, in the same order")
            }
            _ => {
                let message = format!("the pairs are interleaved, but read {first} is not followed by its mate");
                Error::new(&self.paths[0], message, "Give the unpaired reads as another run of the sample")
            }
        }
    }

    /// Fails with the earliest error in the files, or if the run is empty.
    pub fn finish(self) -> Result<()> {
        let is_empty = self.lock_stream(0).record_count == 0;
        match self.lock_errors().drain(..).min_by_key(|&(first_record, _)| first_record) {
            Some((_, error)) => Err(error),
            None if is_empty => Err(Error::new(&self.paths[0], "has no reads", "Copy it again, or delete its row")),
            None => Ok(()),
        }
    }
}
