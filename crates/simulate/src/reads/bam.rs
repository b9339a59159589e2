//! Encodes the true alignments as BAM, following section 4.2 of the SAM specification.
//!
//! Every field is valid by construction, and a general encoder would take longer than the rest of the simulation.

use std::io;
use std::ops::Range;

use isodelta_formats::annotation::GeneModels;
use isodelta_model::{Strand, TranscriptId};
use noodles::sam::alignment::record::Flags;

use super::fragment::Mate;
use super::protocol::BASE_QUALITY;

const MAPPING_QUALITY: u8 = 60;
const CIGAR_MATCH: u32 = 0;
const CIGAR_SKIP: u32 = 3;

/// Encodes the BAM header. A chromosome of unknown length ends with its last exon.
pub(super) fn encode_header(
    GeneModels { catalog, transcript_models }: &GeneModels,
    known_lengths: &[usize],
) -> io::Result<Vec<u8>> {
    let mut lengths = known_lengths.to_vec();
    lengths.resize(transcript_models.chromosomes.len(), 0);
    for transcript in (0..catalog.transcript_count()).map(TranscriptId::new) {
        if let Some(last) = transcript_models.get_exons(transcript).last() {
            let length = &mut lengths[transcript_models.get_locus(transcript).chromosome as usize];
            *length = (*length).max(last.end as usize);
        }
    }
    let mut text = "@HD\tVN:1.6\tSO:unsorted\tGO:query\n".to_owned();
    text.extend(
        transcript_models
            .chromosomes
            .iter()
            .zip(lengths)
            .map(|(name, length)| format!("@SQ\tSN:{name}\tLN:{}\n", length.max(1))),
    );
    text.push_str(concat!("@PG\tID:isodelta\tPN:isodelta\tVN:", env!("CARGO_PKG_VERSION"), "\n"));
    let mut writer = noodles::bam::io::Writer::from(Vec::new());
    writer.write_header(&text.parse().map_err(io::Error::other)?)?;
    Ok(writer.into_inner())
}

struct SplicedExon {
    /// The summed length of the exons before this one, in genome order.
    offset: u32,
    span: Range<u32>,
}

/// A transcript's alignment to the genome, through which its reads are projected.
pub(super) struct TranscriptAlignment {
    chromosome: u32,
    is_reverse: bool,
    length: u32,
    /// In genome order.
    exons: Vec<SplicedExon>,
    /// The encoded `NH` and `tx` tags.
    tags: Vec<u8>,
}

#[derive(Default)]
struct ReadAlignment<'a> {
    span: Range<u32>,
    /// The exons that the read overlaps.
    exons: &'a [SplicedExon],
}

impl TranscriptAlignment {
    pub fn new(GeneModels { catalog, transcript_models }: &GeneModels, transcript: TranscriptId) -> Self {
        let (locus, mut length, mut exons) = (transcript_models.get_locus(transcript), 0, Vec::new());
        for exon in transcript_models.get_exons(transcript) {
            exons.push(SplicedExon { offset: length, span: exon.clone() });
            length += exon.end - exon.start;
        }
        let tags = [b"NHC\x01txZ", catalog.transcript(transcript).as_bytes(), b"\0"].concat();
        Self { chromosome: locus.chromosome, is_reverse: locus.strand == Strand::Reverse, length, exons, tags }
    }

    fn project_read(&self, mate: &Mate) -> ReadAlignment<'_> {
        let read_length = mate.bases.len() as u32;
        let start = if self.is_reverse { self.length - mate.start - read_length } else { mate.start };
        let project_position = |offset: u32| {
            let index = self.exons.partition_point(|exon| exon.offset <= offset) - 1;
            (index, self.exons[index].span.start + (offset - self.exons[index].offset))
        };
        let (first_exon, first_position) = project_position(start);
        let (last_exon, last_position) = project_position(start + read_length - 1);
        ReadAlignment { span: first_position..last_position + 1, exons: &self.exons[first_exon..=last_exon] }
    }
}

/// The smallest BAI bin that contains `span`, as `reg2bin` in the SAM specification.
fn compute_bin(span: &Range<u32>) -> u16 {
    let mut levels = [(14, 4681), (17, 585), (20, 73), (23, 9), (26, 1)].into_iter();
    let level = levels.find(|(shift, _)| span.start >> shift == (span.end - 1) >> shift);
    level.map_or(0, |(shift, first_bin)| (first_bin + (span.start >> shift)) as u16)
}

/// Appends `bases` in genome orientation, packed two per byte.
fn push_bases(out: &mut Vec<u8>, bases: &[u8], is_reverse: bool) {
    // Bits 1 to 3 of A, C, T, G and N are 0, 1, 2, 3 and 7.
    let codes: [u8; 8] = if is_reverse { [8, 4, 1, 2, 15, 15, 15, 15] } else { [1, 2, 8, 4, 15, 15, 15, 15] };
    let encode_base = |base: u8| codes[usize::from(base >> 1 & 7)];
    let remainder = if is_reverse {
        let (remainder, pairs) = bases.as_rchunks();
        out.extend(pairs.iter().rev().map(|&[second, first]| encode_base(first) << 4 | encode_base(second)));
        remainder
    } else {
        let (pairs, remainder) = bases.as_chunks();
        out.extend(pairs.iter().map(|&[first, second]| encode_base(first) << 4 | encode_base(second)));
        remainder
    };
    out.extend(remainder.iter().map(|&base| encode_base(base) << 4));
}

/// Appends a record for each read of a fragment.
pub(super) fn push_records(out: &mut Vec<u8>, transcript: &TranscriptAlignment, name: &[u8], mates: &[Mate]) {
    let alignments = [0, 1].map(|index| mates.get(index).map(|mate| transcript.project_read(mate)).unwrap_or_default());
    let template_length =
        alignments[0].span.end.max(alignments[1].span.end) - alignments[0].span.start.min(alignments[1].span.start);
    for (index, mate) in mates.iter().enumerate() {
        let (ReadAlignment { span, exons }, is_reverse) = (&alignments[index], mate.is_sense == transcript.is_reverse);
        let mut flags = if is_reverse { Flags::REVERSE_COMPLEMENTED } else { Flags::empty() };
        let mut mate_fields = [u32::MAX, u32::MAX, 0];
        if mates.len() == 2 {
            flags |= Flags::SEGMENTED | Flags::PROPERLY_SEGMENTED | [Flags::FIRST_SEGMENT, Flags::LAST_SEGMENT][index];
            flags.set(Flags::MATE_REVERSE_COMPLEMENTED, !is_reverse);
            mate_fields = [
                transcript.chromosome,
                alignments[1 - index].span.start,
                if is_reverse { template_length.wrapping_neg() } else { template_length },
            ];
        }
        let record_start = out.len();
        let fixed_fields = [
            0,
            transcript.chromosome,
            span.start,
            u32::from(compute_bin(span)) << 16 | u32::from(MAPPING_QUALITY) << 8 | (name.len() as u32 + 1),
            u32::from(flags.bits()) << 16 | (2 * exons.len() as u32 - 1),
            mate.bases.len() as u32,
            mate_fields[0],
            mate_fields[1],
            mate_fields[2],
        ];
        out.extend_from_slice(fixed_fields.map(u32::to_le_bytes).as_flattened());
        out.extend_from_slice(name);
        out.push(0);
        let mut end = span.start;
        for block in exons.iter().map(|exon| exon.span.start.max(span.start)..exon.span.end.min(span.end)) {
            if block.start > end {
                out.extend_from_slice(&((block.start - end) << 4 | CIGAR_SKIP).to_le_bytes());
            }
            out.extend_from_slice(&((block.end - block.start) << 4 | CIGAR_MATCH).to_le_bytes());
            end = block.end;
        }
        push_bases(out, &mate.bases, is_reverse);
        out.resize(out.len() + mate.bases.len(), BASE_QUALITY);
        out.extend_from_slice(&transcript.tags);
        let block_size = (out.len() - record_start - 4) as u32;
        out[record_start..][..4].copy_from_slice(&block_size.to_le_bytes());
    }
}
