//! The genomic coordinates of each transcript.

use std::ops::Range;

use crate::{Names, TranscriptId};

/// The genomic strand of a transcript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strand {
    /// `+`
    Forward,
    /// `-`
    Reverse,
    /// `.`, which assemblers write for single-exon transcripts.
    #[default]
    Unknown,
}

/// The locus of one transcript. Coordinates are zero-based and half-open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locus {
    /// An index into [`TranscriptModels::chromosomes`].
    pub chromosome: u32,
    /// The strand.
    pub strand: Strand,
    /// The genomic span of the coding sequence; empty for a non-coding transcript.
    pub coding: Range<u32>,
    /// An index into [`TranscriptModels::biotypes`].
    pub biotype: u32,
}

/// Exons of a transcript that are on one strand of one chromosome.
#[derive(Clone, Debug)]
pub struct Placement<Exons> {
    /// The transcript.
    pub transcript: TranscriptId,
    /// An index into [`TranscriptModels::chromosomes`].
    pub chromosome: u32,
    /// The strand.
    pub strand: Strand,
    /// Whether the exons are a further part of a trans-spliced transcript, and not a complete copy of it.
    pub is_trans_spliced: bool,
    /// The exons, in genomic order.
    pub exons: Exons,
}

#[derive(Clone, Debug)]
struct TranscriptModel {
    locus: Locus,
    exon_indices: Range<usize>,
}

/// The locus and the exons of each transcript of a [`Catalog`](crate::Catalog).
#[derive(Clone, Debug, Default)]
pub struct TranscriptModels {
    /// The chromosome names of the annotation.
    pub chromosomes: Names,
    /// The transcript biotypes; the name is empty where the annotation has none.
    pub biotypes: Names,
    transcripts: Vec<TranscriptModel>,
    exons: Vec<Range<u32>>,
    /// Sorted by transcript.
    other_placements: Vec<Placement<Vec<Range<u32>>>>,
}

fn append_merged(list: &mut Vec<Range<u32>>, exons: impl IntoIterator<Item = Range<u32>>) {
    let first_index = list.len();
    for exon in exons {
        match list[first_index..].last_mut() {
            Some(previous) if exon.start <= previous.end => previous.end = previous.end.max(exon.end),
            _ => list.push(exon),
        }
    }
}

impl TranscriptModels {
    /// Creates a collection without transcripts.
    pub fn new(chromosomes: Names, biotypes: Names) -> Self {
        Self { chromosomes, biotypes, ..Self::default() }
    }

    /// Appends a transcript. `exons` must be sorted by start; adjacent or overlapping exons are merged.
    pub fn push(&mut self, locus: Locus, exons: impl IntoIterator<Item = Range<u32>>) {
        let first_index = self.exons.len();
        append_merged(&mut self.exons, exons);
        self.transcripts.push(TranscriptModel { locus, exon_indices: first_index..self.exons.len() });
    }

    /// Adds a further placement of the last transcript. Its exons are merged as in [`Self::push`].
    pub fn push_placement(&mut self, mut placement: Placement<Vec<Range<u32>>>) {
        let unmerged = std::mem::take(&mut placement.exons);
        append_merged(&mut placement.exons, unmerged);
        self.other_placements.push(placement);
    }

    /// Iterates over the placements of `transcript`, starting with that of its locus. It has none without exons.
    pub fn iter_placements(&self, transcript: TranscriptId) -> impl Iterator<Item = Placement<&[Range<u32>]>> + Clone {
        let Locus { chromosome, strand, .. } = *self.get_locus(transcript);
        let first =
            Placement { transcript, chromosome, strand, is_trans_spliced: false, exons: self.get_exons(transcript) };
        let others =
            &self.other_placements[self.other_placements.partition_point(|other| other.transcript < transcript)..];
        let others = others.iter().take_while(move |other| other.transcript == transcript).map(
            |&Placement { transcript, chromosome, strand, is_trans_spliced, ref exons }| Placement {
                transcript,
                chromosome,
                strand,
                is_trans_spliced,
                exons: &exons[..],
            },
        );
        std::iter::once(first).chain(others).filter(|placement| !placement.exons.is_empty())
    }

    /// The length of `transcript`, including any trans-spliced parts.
    pub fn compute_full_length(&self, transcript: TranscriptId) -> u32 {
        let parts =
            self.iter_placements(transcript).filter(|placement| placement.is_trans_spliced).flat_map(|part| part.exons);
        parts.fold(self.compute_spliced_length(transcript), |sum, exon| sum.saturating_add(exon.end - exon.start))
    }

    /// The locus of `transcript`, which is meaningless if it has no exons.
    #[inline]
    pub fn get_locus(&self, transcript: TranscriptId) -> &Locus {
        &self.transcripts[transcript.index()].locus
    }

    /// The exons of `transcript` in genomic order, on either strand; empty if it is not annotated.
    #[inline]
    pub fn get_exons(&self, transcript: TranscriptId) -> &[Range<u32>] {
        &self.exons[self.transcripts[transcript.index()].exon_indices.clone()]
    }

    /// The summed length of the exons at the locus of `transcript`.
    pub fn compute_spliced_length(&self, transcript: TranscriptId) -> u32 {
        self.get_exons(transcript).iter().map(|exon| exon.end - exon.start).sum()
    }
}
