//! Mapping of short reads to the transcripts of an index.

mod fastq;
mod fragment;
mod gap;
mod mate;
#[cfg(test)]
mod tests;
mod trim;

use std::path::PathBuf;

use fearless_simd::{Level, dispatch};
use isodelta_formats::{Error as FileError, Inputs, is_pipe, quote_value};
use isodelta_model::Context;
use rayon::prelude::*;

use crate::counter::ClassCounter;
use crate::error::Result;
use crate::index::{Index, IndexView};
use crate::library::{CountingMode, FragmentHits, TALLY_INTERVAL};
use crate::mapping::BestMappings;
use crate::mate_names::are_same_fragment;
use fastq::{Batch, GROUP_SIZE, RunReader};
use fragment::Fragment;

/// Maps one sequencing run. `paths` is one single-end or interleaved FASTQ file, or the two files of a paired-end run.
pub fn map_reads(index: &Index, paths: &[PathBuf], mode: CountingMode, context: &Context) -> Result<ClassCounter> {
    let inputs = Inputs::default();
    let reader = RunReader::open(paths, &inputs)?;
    let run_worker = |_| {
        let (mut mapper, mut batch) = (Mapper::new(index, mode), Batch::default());
        while context.check_cancelled().is_ok() && reader.read_batch(&mut batch) {
            let mate_count = reader.count_mates(&batch);
            reader
                .for_each_group(&batch, |group| dispatch!(Level::new(), _simd => mapper.map_group(group, mate_count)));
        }
        mapper.counter
    };
    let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
    let counter = workers.map(run_worker).reduce(ClassCounter::default, ClassCounter::merge);
    context.check_cancelled()?;
    reader.finish()?;
    Ok(counter)
}

/// Validates the first batch of each of a sample's `runs`: its FASTQ syntax, read lengths and mate names.
/// Pipes are skipped, because they can be read only once.
pub fn validate_fastq(runs: &[Vec<PathBuf>]) -> isodelta_formats::Result<()> {
    let (inputs, mut first_headers) = (Inputs::default(), Vec::<(Vec<u8>, &PathBuf)>::new());
    for paths in runs.iter().filter(|paths| !paths.iter().any(|path| is_pipe(path))) {
        let (reader, mut batch) = (RunReader::open(paths, &inputs)?, Batch::default());
        if reader.read_batch(&mut batch) {
            reader.for_each_group(&batch, |_| {});
        }
        reader.finish()?;
        let header = batch.find_first_header().unwrap_or_default();
        if let Some((_, other_path)) = first_headers.iter().find(|(other, _)| are_same_fragment([other, &header])) {
            let message = format!(
                "starts with read {}, as does {}, so its fragments would be counted twice",
                quote_value(&header),
                other_path.display()
            );
            return Err(FileError::new(
                &paths[0],
                message,
                "Give the second mates in the column `fastq_2`, and each run once",
            ));
        }
        first_headers.push((header, &paths[0]));
    }
    Ok(())
}

/// The buffers and the counts of one worker thread.
struct Mapper<'a> {
    index: IndexView<'a>,
    mode: CountingMode,
    fragments: [Fragment<'a>; GROUP_SIZE],
    best: BestMappings,
    counter: ClassCounter,
}

impl<'a> Mapper<'a> {
    fn new(index: &'a Index, mode: CountingMode) -> Self {
        Self {
            index: index.as_view(),
            mode,
            fragments: Default::default(),
            best: BestMappings::default(),
            counter: ClassCounter::default(),
        }
    }

    /// Maps up to [`GROUP_SIZE`] fragments one stage at a time, so that their cache misses overlap.
    #[inline(always)]
    fn map_group(&mut self, group: &[[&[u8]; 2]], mate_count: usize) {
        group
            .iter()
            .step_by(TALLY_INTERVAL)
            .for_each(|[read, _]| self.counter.tally.add_read(read.len(), mate_count == 2));
        let mate_count = if self.mode.is_first_mate_only { 1 } else { mate_count };
        let max_length = self.mode.max_read_length.map_or(usize::MAX, |length| length as usize);
        let (index, fragments) = (&self.index, &mut self.fragments[..group.len()]);
        for (fragment, reads) in fragments.iter_mut().zip(group) {
            for (mate, read) in fragment.mates[..mate_count].iter_mut().zip(reads) {
                mate.load_read(&read[..read.len().min(max_length)], index);
            }
        }
        for fragment in fragments.iter_mut() {
            for mate in &mut fragment.mates[..mate_count] {
                mate.look_up_seeds(index);
            }
        }
        for fragment in fragments.iter() {
            for mate in &fragment.mates[..mate_count] {
                mate.prefetch_text(index);
            }
        }
        for (offset, (fragment, reads)) in fragments.iter_mut().zip(group).enumerate() {
            let reads = reads.map(|read| &read[..read.len().min(max_length)]);
            match fragment.find_mappings(&reads[..mate_count], index, &mut self.best) {
                Ok(kind) => {
                    let hits = FragmentHits {
                        hits: fragment.mates.each_ref().map(|mate| &mate.hits[..]),
                        get_length: |transcript| index.get_transcript_length(transcript),
                    };
                    self.counter.apply_position(
                        hits,
                        &mut self.best.mappings,
                        self.mode.read_kind,
                        offset.is_multiple_of(TALLY_INTERVAL),
                    );
                    self.counter.add_fragment(&mut self.best.mappings, kind);
                }
                Err(reason) => self.counter.add_unassigned(reason),
            }
        }
    }
}
