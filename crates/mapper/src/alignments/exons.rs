//! Projection of genome alignments onto the transcripts whose exon chains they are compatible with.

use std::ops::Range;
use std::path::Path;

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::sequences::ChromosomeIndex;
use isodelta_formats::{Error, Result, quote_value};
use isodelta_model::{Names, Placement, Strand, TranscriptId};
use prefetch_index::prefetch_index;

use crate::mapping::Hit;

/// The width of a genomic bin. Each exon is listed in every bin that it overlaps.
const BIN_WIDTH: u32 = 1024;
pub const ASSEMBLY_HINT: &str = "Give the annotation of the assembly that the reads were aligned to";

/// The allowed deviation of an alignment from an exon boundary.
#[derive(Clone, Copy)]
struct Tolerance {
    max_bases: u32,
    /// The deviation that costs as much as one mismatch.
    bases_per_mismatch: u32,
}

impl Tolerance {
    /// Returns `None` if `deviation` exceeds the tolerance.
    #[inline]
    fn compute_cost(self, deviation: u32) -> Option<u32> {
        if deviation == 0 {
            Some(0)
        } else {
            (deviation <= self.max_bases).then(|| deviation / self.bases_per_mismatch)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tolerances {
    junction: Tolerance,
    intron_overhang: Tolerance,
    transcript_overhang: Tolerance,
}

impl Tolerances {
    /// Aligners extend a read into the intron rather than splice its last few bases.
    pub const SHORT_READS: Self = Self {
        junction: Tolerance { max_bases: 0, bases_per_mismatch: 1 },
        intron_overhang: Tolerance { max_bases: 8, bases_per_mismatch: 3 },
        transcript_overhang: Tolerance { max_bases: 8, bases_per_mismatch: 3 },
    };
    /// Sequencing errors shift a long read's junctions, and annotated transcript ends are only approximate.
    pub const LONG_READS: Self = Self {
        junction: Tolerance { max_bases: 20, bases_per_mismatch: 6 },
        intron_overhang: Tolerance { max_bases: 30, bases_per_mismatch: 15 },
        transcript_overhang: Tolerance { max_bases: 500, bases_per_mismatch: 50 },
    };
}

#[derive(Clone, Copy, Default)]
struct Exon {
    /// The index in [`ExonMap::exons`].
    index: u32,
    start: u32,
    end: u32,
    transcript: u32,
    /// The number of transcript bases that are 5' of the exon.
    transcript_offset: u32,
    strand: Strand,
    /// Whether it is its placement's first exon in genomic order.
    is_first: bool,
    is_last: bool,
}

impl Exon {
    /// Converts a genomic `position` to transcript coordinates.
    #[inline]
    fn project_position(&self, position: u32) -> i32 {
        let offset = if self.strand == Strand::Reverse {
            self.end.wrapping_sub(position)
        } else {
            position.wrapping_sub(self.start)
        };
        self.transcript_offset.wrapping_add(offset) as i32
    }
}

struct ChromosomeExtent {
    bins: Range<usize>,
    max_exon_end: u32,
}

/// An index of the annotated exons by genomic position.
pub struct ExonMap {
    names: Names,
    lengths: Vec<u32>,
    chromosomes: ChromosomeIndex,
    extents: Vec<ChromosomeExtent>,
    /// The start of each bin in `binned_exons`, followed by the end of the last.
    bin_offsets: Vec<u32>,
    /// Copies of `exons`, grouped by bin, so that an unspliced read needs no indirection.
    binned_exons: Vec<Exon>,
    /// Sorted by transcript, placement and genomic position.
    exons: Vec<Exon>,
}

impl ExonMap {
    /// Indexes the transcripts that have exons.
    pub fn new(GeneModels { catalog, transcript_models: models }: &GeneModels) -> Self {
        let (mut names, mut lengths, mut exons) = (Names::default(), Vec::new(), Vec::new());
        let (mut exon_chromosomes, mut max_exon_ends) = (Vec::new(), vec![0; models.chromosomes.len()]);
        for id in (0..catalog.transcript_count()).map(TranscriptId::new) {
            let (transcript, length, mut previous_parts_length) =
                (names.len() as u32, models.compute_full_length(id), 0);
            for Placement { chromosome, strand, is_trans_spliced, exons: ranges, .. } in models.iter_placements(id) {
                let placement_length: u32 = ranges.iter().map(|range| range.end - range.start).sum();
                let (chromosome, last_end, mut offset) = (chromosome as usize, ranges[ranges.len() - 1].end, 0);
                let placement_offset = if is_trans_spliced { previous_parts_length } else { 0 };
                for &Range { start, end } in ranges {
                    let offset_in_placement =
                        if strand == Strand::Reverse { placement_length - offset - (end - start) } else { offset };
                    let transcript_offset = offset_in_placement.wrapping_add(placement_offset);
                    exons.push(Exon {
                        index: exons.len() as u32,
                        start,
                        end,
                        transcript,
                        transcript_offset,
                        strand,
                        is_first: offset == 0,
                        is_last: end == last_end,
                    });
                    offset += end - start;
                }
                if is_trans_spliced || previous_parts_length == 0 {
                    previous_parts_length = placement_offset.wrapping_add(placement_length);
                }
                max_exon_ends[chromosome] = max_exon_ends[chromosome].max(last_end);
                exon_chromosomes.resize(exons.len(), chromosome);
            }
            if length > 0 {
                names.push(catalog.transcript(id));
                lengths.push(length);
            }
        }

        let mut bin_count = 0;
        let allocate_bins = |max_exon_end: u32| {
            let first_bin = bin_count;
            bin_count += max_exon_end.div_ceil(BIN_WIDTH) as usize;
            ChromosomeExtent { bins: first_bin..bin_count, max_exon_end }
        };
        let extents: Vec<_> = max_exon_ends.into_iter().map(allocate_bins).collect();
        let get_bins = |exon: &Exon| {
            let first_bin = extents[exon_chromosomes[exon.index as usize]].bins.start;
            first_bin + (exon.start / BIN_WIDTH) as usize..first_bin + exon.end.div_ceil(BIN_WIDTH) as usize
        };
        // A stable counting sort: each offset starts at its bin's end, and the bin is filled backwards.
        let mut bin_offsets = vec![0_u32; bin_count + 1];
        exons.iter().flat_map(get_bins).for_each(|bin| bin_offsets[bin] += 1);
        (1..=bin_count).for_each(|bin| bin_offsets[bin] += bin_offsets[bin - 1]);
        let mut binned_exons = vec![Exon::default(); bin_offsets[bin_count] as usize];
        for exon in exons.iter().rev() {
            for bin in get_bins(exon) {
                bin_offsets[bin] -= 1;
                binned_exons[bin_offsets[bin] as usize] = *exon;
            }
        }
        let chromosomes = ChromosomeIndex::new(&models.chromosomes);
        Self { names, lengths, chromosomes, extents, bin_offsets, binned_exons, exons }
    }

    /// The transcript names.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The spliced length of each transcript.
    pub fn lengths(&self) -> &[u32] {
        &self.lengths
    }

    /// The annotated chromosomes.
    pub fn chromosomes(&self) -> &ChromosomeIndex {
        &self.chromosomes
    }

    /// Returns the bins of each reference sequence of the file at `path`. Fails if exons lie far beyond one's end.
    pub(super) fn resolve_references(&self, names: &Names, lengths: &[u32], path: &Path) -> Result<Vec<Range<usize>>> {
        let resolve_reference = |(name, &length): (&str, &u32)| {
            let Some(chromosome) = self.chromosomes.find(name) else { return Ok(0..0) };
            let ChromosomeExtent { bins, max_exon_end } = &self.extents[chromosome];
            // A gene that spans the origin of a circular genome ends slightly beyond the sequence.
            if length > 1_000_000 && max_exon_end.saturating_sub(length) > 10_000 {
                let name = quote_value(name);
                let message = format!("its {name} has {length} bases, but the annotation reaches base {max_exon_end}");
                return Err(Error::new(path, message, ASSEMBLY_HINT));
            }
            Ok(bins.clone())
        };
        names.iter().zip(lengths).map(resolve_reference).collect()
    }

    /// Prefetches the exons that [`Self::project_alignment`] will test.
    #[inline]
    pub(super) fn prefetch_exons(&self, bins: &Range<usize>, blocks: &[Range<u32>]) {
        let (_, candidates) = self.find_candidate_exons(bins, blocks);
        (0..16).step_by(2).for_each(|index| prefetch_index(candidates, index));
    }

    /// Returns the midpoint of the first block, and the exons in its bin.
    #[inline]
    fn find_candidate_exons(&self, bins: &Range<usize>, blocks: &[Range<u32>]) -> (u32, &[Exon]) {
        let midpoint = blocks[0].start.midpoint(blocks[0].end);
        let bin = bins.start + (midpoint / BIN_WIDTH) as usize;
        if bin >= bins.end {
            return (midpoint, &[]);
        }
        (midpoint, &self.binned_exons[self.bin_offsets[bin] as usize..self.bin_offsets[bin + 1] as usize])
    }

    /// Appends the hits of an alignment on the chromosome with `bins`, sorted by transcript.
    ///
    /// Returns whether the midpoint of the first block is in an exon.
    #[inline]
    pub(super) fn project_alignment(
        &self,
        bins: &Range<usize>,
        blocks: &[Range<u32>],
        is_reverse: bool,
        tolerances: &Tolerances,
        hits: &mut Vec<Hit>,
    ) -> bool {
        let ((midpoint, candidates), mut is_exonic) = (self.find_candidate_exons(bins, blocks), false);
        for exons in candidates.chunks(64) {
            // Containment is unpredictable, so it is computed as a bit mask without branches.
            let contains_midpoint = |exon: &Exon| u64::from(midpoint.wrapping_sub(exon.start) < exon.end - exon.start);
            let mut mask = exons.iter().rev().fold(0, |mask, exon| mask << 1 | contains_midpoint(exon));
            is_exonic |= mask != 0;
            while mask != 0 {
                let exon = &exons[mask.trailing_zeros() as usize];
                mask &= mask - 1;
                let Some(hit) = self.match_exon_chain(exon, blocks, is_reverse, tolerances) else { continue };
                hits.push(hit);
                if exon.strand == Strand::Unknown {
                    let length = self.lengths[hit.transcript as usize] as i32;
                    hits.push(Hit {
                        start: length - hit.end,
                        end: length - hit.start,
                        is_reverse: !hit.is_reverse,
                        ..hit
                    });
                }
            }
        }
        is_exonic
    }

    /// Returns the hit of `blocks` if they match consecutive exons, starting at `first`.
    #[inline(always)]
    fn match_exon_chain(
        &self,
        first: &Exon,
        blocks: &[Range<u32>],
        is_reverse: bool,
        tolerances: &Tolerances,
    ) -> Option<Hit> {
        let compute_overhang_cost = |is_terminal: bool, length: u32| {
            if is_terminal { tolerances.transcript_overhang } else { tolerances.intron_overhang }.compute_cost(length)
        };
        let (mut last, start, end) = (first, blocks[0].start, blocks[blocks.len() - 1].end);
        let mut cost = compute_overhang_cost(first.is_first, first.start.saturating_sub(start))?;
        for [block, next_block] in blocks.array_windows() {
            if last.is_last {
                return None;
            }
            cost += tolerances.junction.compute_cost(last.end.abs_diff(block.end))?;
            last = &self.exons[last.index as usize + 1];
            cost += tolerances.junction.compute_cost(last.start.abs_diff(next_block.start))?;
        }
        cost += compute_overhang_cost(last.is_last, end.saturating_sub(last.end))?;
        let (left, right) = (first.project_position(start), last.project_position(end));
        Some(Hit {
            transcript: first.transcript,
            start: left.min(right),
            end: left.max(right),
            cost: cost as u16,
            is_reverse: is_reverse != (first.strand == Strand::Reverse),
        })
    }
}
