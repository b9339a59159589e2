//! Index construction from transcript sequences.

use std::path::Path;

use fearless_simd::{Level, dispatch};
use isodelta_formats::sequences::TranscriptSequences;
use isodelta_formats::{Error as FileError, quote_value};
use isodelta_model::{Cancelled, Context};
use itertools::Itertools;
use rayon::prelude::*;

use super::minimizer::HashedKmer;
use super::storage::{Sections, Storage};
use super::view::{Slot, compute_home_slot};
use crate::error::Result;
use crate::packed::{WORD_BASES, load_word, pack_bases};

/// The maximum length of a FASTQ read. The text is padded by at least this much at each end.
pub const MAX_READ_LENGTH: usize = 1024;
/// Longer than any known transcript, and shorter than most chromosomes.
pub const MAX_TRANSCRIPT_LENGTH: usize = 2_000_000;
/// An occurrence stores a position and a strand in 32 bits. This is four times the human transcriptome.
const MAX_TOTAL_LENGTH: usize = 2_000_000_000;

pub fn build_storage(
    transcripts: TranscriptSequences,
    path: &Path,
    source_hash: blake3::Hash,
    context: &Context,
) -> Result<Storage> {
    validate_transcripts(&transcripts, path)?;
    let TranscriptSequences { names, bases: sequences, .. } = transcripts;
    let (text, transcript_starts) = concatenate_sequences(sequences, context)?;
    let collect_unless_cancelled = |bounds: &[u32]| match context.check_cancelled() {
        Ok(()) => dispatch!(Level::new(), _simd => collect_minimizers(&text, bounds[0] as usize, bounds[1] as usize)),
        Err(Cancelled) => Vec::new(),
    };
    let mut minimizers: Vec<u64> = transcript_starts.par_windows(2).flat_map_iter(collect_unless_cancelled).collect();
    context.check_cancelled()?;
    minimizers.par_sort_unstable();
    context.check_cancelled()?;
    let MinimizerTable { slots, home_slot_count } = build_hash_table(&minimizers);
    let occurrences: Vec<u32> = minimizers.into_iter().map(|minimizer| minimizer as u32).collect();
    context.check_cancelled()?;
    let names = names.iter().join("\n");
    let sections = Sections {
        slots: bytemuck::cast_slice(&slots),
        occurrences: bytemuck::cast_slice(&occurrences),
        transcript_starts: bytemuck::cast_slice(&transcript_starts),
        text: &text,
        names: names.as_bytes(),
    };
    Storage::from_sections(sections, home_slot_count, source_hash)
        .map_err(|error| FileError::from_read(path, &error).into())
}

fn validate_transcripts(transcripts: &TranscriptSequences, path: &Path) -> isodelta_formats::Result<()> {
    let TranscriptSequences { names, bases: sequences, .. } = transcripts;
    if let Some((name, bases)) = names.iter().zip(sequences).find(|(_, bases)| bases.len() > MAX_TRANSCRIPT_LENGTH) {
        let (name, length) = (quote_value(name), bases.len());
        let message = format!("{name} has {length} bases, but the maximum for a transcript is {MAX_TRANSCRIPT_LENGTH}");
        return Err(FileError::new(path, message, "Give a genome with --genome and --annotation, and omit decoys"));
    }
    let total_length: usize = sequences.iter().map(Vec::len).sum();
    if total_length > MAX_TOTAL_LENGTH {
        let message = format!("has {total_length} bases, but the maximum for an index is {MAX_TOTAL_LENGTH}");
        return Err(FileError::new(path, message, "Index fewer transcripts"));
    }
    let count_nucleotides =
        |bases: &Vec<u8>| bases.iter().filter(|base| matches!(base, b'A' | b'C' | b'G' | b'T' | b'U' | b'N')).count();
    if 10 * sequences.par_iter().map(count_nucleotides).sum::<usize>() < 9 * total_length {
        let message = "does not contain nucleotides: under 90% of its letters are A, C, G, T, U or N";
        return Err(FileError::new(path, message, "Give the transcripts (cDNA), not the proteins"));
    }
    if sequences.iter().all(|bases| bases.len() < WORD_BASES) {
        let message = format!("has no sequence of {WORD_BASES} bases or more");
        return Err(FileError::new(path, message, "Give full-length transcripts"));
    }
    Ok(())
}

/// Returns the padded, two-bit encoded text, and the start of each sequence followed by the end of the last.
fn concatenate_sequences(sequences: Vec<Vec<u8>>, context: &Context) -> Result<(Vec<u8>, Vec<u32>)> {
    // Ambiguous bases become pseudorandom ones, so that a run of `N` matches no read.
    let resolve_base = |(position, base): (usize, u8)| match base {
        b'A' | b'C' | b'G' | b'T' | b'U' => base,
        _ => b"ACGT"[((position * position) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(2) as usize % 4],
    };
    let (mut letters, mut starts) = (vec![b'A'; MAX_READ_LENGTH], vec![MAX_READ_LENGTH as u32]);
    for bases in sequences {
        context.check_cancelled()?;
        letters.extend(bases.into_iter().enumerate().map(resolve_base));
        starts.push(letters.len() as u32);
    }
    letters.resize(letters.len() + 2 * MAX_READ_LENGTH, b'A');
    let mut text = Vec::new();
    pack_bases(&letters, &mut text);
    Ok((text, starts))
}

/// Returns the minimizers of `text[start..end]`, each as `key << 32 | position << 1 | strand`.
#[inline(always)]
fn collect_minimizers(text: &[u8], start: usize, end: usize) -> Vec<u64> {
    let (mut minimizers, mut next_position) = (Vec::with_capacity((end - start) / 4), 0);
    for window_start in start..end.saturating_sub(WORD_BASES - 1) {
        let kmers = HashedKmer::hash_window(load_word(text, window_start));
        let key = HashedKmer::select_minimizer(kmers).key();
        // A read breaks ties by the first k-mer on its own strand, so all tied k-mers are indexed.
        for kmer in kmers {
            let position = window_start + kmer.offset();
            if position >= next_position && kmer.key() == key {
                minimizers.push(u64::from(key) << 32 | (position as u64) << 1 | u64::from(kmer.strand()));
                next_position = position + 1;
            }
        }
    }
    minimizers
}

struct MinimizerTable {
    slots: Vec<Slot>,
    home_slot_count: u64,
}

/// `minimizers` must be sorted.
fn build_hash_table(minimizers: &[u64]) -> MinimizerTable {
    let group_by_key = || minimizers.chunk_by(|a, b| a >> 32 == b >> 32);
    let home_slot_count = group_by_key().count() * 3 / 2 + 1;
    let (mut slots, mut first_occurrence) = (Vec::with_capacity(home_slot_count + 64), 0);
    for group in group_by_key() {
        let key = (group[0] >> 32) as u32;
        slots
            .resize(slots.len().max(compute_home_slot(key, home_slot_count as u64)), Slot { key: 0, first_occurrence });
        slots.push(Slot { key, first_occurrence });
        first_occurrence += group.len() as u32;
    }
    slots.resize(slots.len().max(home_slot_count), Slot { key: 0, first_occurrence });
    // Two sentinel slots terminate the linear probe in `find_occurrences`.
    slots.extend([Slot { key: u32::MAX, first_occurrence }; 2]);
    MinimizerTable { slots, home_slot_count: home_slot_count as u64 }
}
