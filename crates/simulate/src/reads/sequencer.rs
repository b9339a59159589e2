//! Writes a sample's reads as compressed FASTQ and BAM.
//!
//! A sample is generated in blocks, each with its own random stream. Memory is therefore independent of the read
//! count, and the output is independent of the thread count.

use std::io::{self, Write};
use std::ops::Range;

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::BiasTemplate;
use isodelta_model::{Context, TranscriptId};
use isodelta_stats::parallel::{map_indices, map_slice};
use itertools::Itertools;
use noodles::bgzf;

use super::bam::{self, TranscriptAlignment};
use super::bias::TemplateIndex;
use super::fragment::{FragmentSampler, Mate};
use super::permutation::Permutation;
use super::protocol::{BASE_QUALITY, Protocol};
use crate::random::{Generator, Stream, create_generator};

/// The bases per mate in a block of reads.
const BLOCK_BASES: usize = 1 << 19;
const BLOCKS_PER_THREAD: usize = 8;

/// An expressed transcript and its spliced sequence.
#[derive(Clone, Copy, Debug)]
pub struct TranscriptSequence<'a> {
    /// The transcript in the annotation.
    pub transcript: TranscriptId,
    /// Must have the summed length of the transcript's exons.
    pub bases: &'a [u8],
}

struct ReadSource {
    sampler: FragmentSampler,
    alignment: TranscriptAlignment,
}

/// The random order of a sample's fragments.
struct FragmentOrder {
    cumulative_counts: Vec<u64>,
    permutation: Permutation,
}

impl FragmentOrder {
    /// The index of the transcript from which the fragment at `fragment_index` originates.
    #[inline]
    fn find_transcript(&self, fragment_index: u64) -> usize {
        let permuted_index = self.permutation.permute_index(fragment_index);
        self.cumulative_counts.partition_point(|&end| end <= permuted_index)
    }
}

/// Generates reads from the transcripts of an experiment.
pub struct Sequencer<'a> {
    protocol: &'a Protocol,
    models: &'a GeneModels,
    sources: Vec<ReadSource>,
    chromosome_lengths: &'a [usize],
    seed: u64,
}

/// BGZF is valid gzip whose blocks can be concatenated, so it serves FASTQ as well as BAM.
fn create_bgzf_writer<W: Write>(out: W) -> bgzf::io::Writer<W> {
    bgzf::io::writer::Builder::default()
        .set_compression_level(bgzf::io::writer::CompressionLevel::FAST)
        .build_from_writer(out)
}

/// Returns the compressed blocks without the EOF marker, so that more can be appended.
fn into_blocks(mut writer: bgzf::io::Writer<Vec<u8>>) -> io::Result<Vec<u8>> {
    writer.flush()?;
    Ok(writer.into_inner())
}

fn push_fastq_record(out: &mut Vec<u8>, name: &[u8], mate: &Mate) {
    for part in [b"@", name, b"\n", &mate.bases, b"\n+\n"] {
        out.extend_from_slice(part);
    }
    out.resize(out.len() + mate.bases.len(), b'!' + BASE_QUALITY);
    out.push(b'\n');
}

impl<'a> Sequencer<'a> {
    /// Prepares `transcripts` for sampling. Coverage is uniform if `templates` is empty.
    pub fn new(
        protocol: &'a Protocol,
        models: &'a GeneModels,
        transcripts: &[TranscriptSequence],
        chromosome_lengths: &'a [usize],
        templates: &[BiasTemplate],
        seed: u64,
    ) -> Self {
        let templates = TemplateIndex::new(templates);
        let sources = map_slice(transcripts, |&TranscriptSequence { transcript, bases }| {
            let profile =
                templates.build_profile(bases.len(), &mut create_generator(seed, Stream::Bias, &[transcript.index()]));
            ReadSource {
                sampler: FragmentSampler::new(bases, profile),
                alignment: TranscriptAlignment::new(models, transcript),
            }
        });
        Self { protocol, models, sources, chromosome_lengths, seed }
    }

    /// Generates `fragments`, and returns their compressed records for each of `file_count` files.
    fn generate_block(
        &self,
        fragments: Range<u64>,
        order: &FragmentOrder,
        file_count: usize,
        rng: &mut Generator,
    ) -> io::Result<Vec<Vec<u8>>> {
        let mut writers =
            (0..file_count).map(|_| create_bgzf_writer(Vec::with_capacity(2 * BLOCK_BASES))).collect_vec();
        let (mut mates, mut name, mut record) = ([Mate::default(), Mate::default()], Vec::new(), Vec::new());
        let mates = &mut mates[..self.protocol.mate_count()];
        for fragment_index in fragments {
            let source = &self.sources[order.find_transcript(fragment_index)];
            source.sampler.sample_fragment(self.protocol, mates, rng);
            name.clear();
            write!(name, "r{}", fragment_index + 1)?;
            for (file_index, writer) in writers.iter_mut().enumerate() {
                record.clear();
                match mates.get(file_index) {
                    Some(mate) => push_fastq_record(&mut record, &name, mate),
                    None => bam::push_records(&mut record, &source.alignment, &name, mates),
                }
                writer.write_all(&record)?;
            }
        }
        writers.into_iter().map(into_blocks).collect()
    }

    /// Writes `counts[i]` fragments of transcript `i`, in random order.
    ///
    /// `files` has a gzipped FASTQ for each mate, optionally followed by a BAM. Cancellation is an I/O error.
    pub fn write_sample(
        &self,
        sample: usize,
        counts: &[u64],
        files: &mut [&mut dyn Write],
        context: &Context,
    ) -> io::Result<()> {
        let cumulative_counts =
            counts.iter().scan(0, |sum, count| Some(*sum + count).inspect(|&end| *sum = end)).collect_vec();
        let (total, file_count) = (cumulative_counts.last().copied().unwrap_or(0), files.len());
        let permutation = Permutation::new(total, &mut create_generator(self.seed, Stream::ReadOrder, &[sample]));
        let order = FragmentOrder { cumulative_counts, permutation };
        let block_size = (BLOCK_BASES / self.protocol.read_length as usize) as u64;
        let run_block = |block: usize| {
            let fragments = block as u64 * block_size..total.min((block as u64 + 1) * block_size);
            context.advance_steps((fragments.end - fragments.start) as usize).map_err(io::Error::other)?;
            let rng = &mut create_generator(self.seed, Stream::Fragments, &[sample, block]);
            self.generate_block(fragments, &order, file_count, rng)
        };

        if let Some(bam_file) = files.get_mut(self.protocol.mate_count()) {
            let mut writer = create_bgzf_writer(Vec::new());
            writer.write_all(&bam::encode_header(self.models, self.chromosome_lengths)?)?;
            bam_file.write_all(&into_blocks(writer)?)?;
        }
        // Each batch is written while the next is generated, so the loop has one extra iteration.
        let (block_count, batch_size) =
            (total.div_ceil(block_size) as usize, BLOCKS_PER_THREAD * rayon::current_num_threads());
        let mut next_batch: Vec<io::Result<Vec<Vec<u8>>>> = Vec::new();
        for first_block in (0..block_count + batch_size).step_by(batch_size) {
            let (batch, next_size) =
                (std::mem::take(&mut next_batch), batch_size.min(block_count.saturating_sub(first_block)));
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next_batch = map_indices(next_size, |offset| run_block(first_block + offset)));
                batch.into_iter().try_for_each(|block| {
                    files.iter_mut().zip(block?).try_for_each(|(file, bytes)| file.write_all(&bytes))
                })
            })?;
        }
        files.iter_mut().try_for_each(|file| create_bgzf_writer(file).finish().map(drop))
    }
}
