//! Collects the exon, CDS and UTR rows of a GTF or GFF3 file by transcript.

use std::ops::Range;

use isodelta_model::{Locus, NameIndex, Placement, Strand, TranscriptId, TranscriptModels};
use itertools::Itertools;
use rayon::prelude::*;

/// The feature type of a row. CDS and UTR rows define the exons of a transcript that has no exon rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SegmentKind {
    Exon,
    Coding,
    Untranslated,
}

#[derive(Clone)]
struct Segment {
    key: u32,
    kind: SegmentKind,
    location: Location,
    range: Range<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Location {
    chromosome: u32,
    strand: Strand,
}

/// The number of exons in each copy, if `exons` are several exact copies of a spliced transcript in tandem.
fn find_copy_period(exons: &[Range<u32>]) -> Option<usize> {
    let is_period = |&period: &usize| {
        let first = &exons[..period];
        let is_shifted_copy = |copy: &[Range<u32>]| {
            let shift = copy[0].start - first[0].start;
            copy.iter()
                .zip(first)
                .all(|(exon, original)| exon.start - original.start == shift && exon.len() == original.len())
        };
        // Exons of one length at regular distances are repeats within a gene.
        exons.len().is_multiple_of(period)
            && exons.chunks(period).skip(1).all(is_shifted_copy)
            && !first.iter().map(Range::len).all_equal()
            && first
                .array_windows()
                .all(|[a, b]| b.start.saturating_sub(a.end) < exons[period].start.saturating_sub(first[period - 1].end))
    };
    (2..=exons.len() / 2).find(is_period)
}

/// A transcript is identified by a dense integer key, which the reader assigns in any order.
#[derive(Default)]
pub(super) struct ExonCollector {
    chromosomes: NameIndex,
    biotypes: NameIndex,
    /// By key, from the transcript's first segment.
    first_locations: Vec<Option<Location>>,
    biotype_indices: Vec<Option<u32>>,
    segments: Vec<Segment>,
    /// By key, the indices of its `segments`, once those are sorted.
    segment_ranges: Vec<Range<usize>>,
}

impl ExonCollector {
    pub fn add_segment(&mut self, key: usize, kind: SegmentKind, chromosome: &str, strand: Strand, range: Range<u32>) {
        let index_hint = self.segments.last().map_or(0, |previous| previous.location.chromosome as usize);
        let chromosome = self
            .chromosomes
            .find(chromosome.as_bytes(), index_hint)
            .unwrap_or_else(|| self.chromosomes.intern(chromosome));
        let location = Location { chromosome: chromosome as u32, strand };
        self.first_locations.resize(self.first_locations.len().max(key + 1), None);
        let first = self.first_locations[key].get_or_insert(location);
        // A row without a strand is not at another location than one with it.
        let location = if first.chromosome == location.chromosome && [first.strand, strand].contains(&Strand::Unknown) {
            *first
        } else {
            location
        };
        self.segments.push(Segment { key: key as u32, kind, location, range });
    }

    pub fn set_biotype(&mut self, key: usize, biotype: &str) {
        self.biotype_indices.resize(self.biotype_indices.len().max(key + 1), None);
        self.biotype_indices[key] = Some(self.biotypes.intern(biotype) as u32);
    }

    /// Must be called after the last segment is added, and before [`Self::build_models`].
    pub fn sort_segments(&mut self) {
        self.segments.par_sort_unstable_by_key(|segment| (segment.key, segment.range.start));
        self.segment_ranges = vec![0..0; self.first_locations.len()];
        let mut start = 0;
        for segments in self.segments.chunk_by(|a, b| a.key == b.key) {
            self.segment_ranges[segments[0].key as usize] = start..start + segments.len();
            start += segments.len();
        }
    }

    fn get_segments(&self, key: usize) -> &[Segment] {
        &self.segments[self.segment_ranges.get(key).cloned().unwrap_or_default()]
    }

    /// Iterates over the segments of the transcript with this `key`, by start.
    pub fn iter_ranges(&self, key: usize) -> impl Iterator<Item = &Range<u32>> {
        self.get_segments(key).iter().map(|segment| &segment.range)
    }

    /// Splits `segments` by location. The primary assembly is first, and otherwise the location of the first row.
    fn split_by_location(&self, key: usize, segments: &[Segment]) -> Vec<Vec<Segment>> {
        let rank_segment = |&Segment { location, .. }: &Segment| {
            // UCSC's names of alternate contigs have an underscore.
            let is_alternate = self.chromosomes[location.chromosome as usize].contains('_');
            (is_alternate, self.first_locations[key] != Some(location), location.chromosome, location.strand as u8)
        };
        let sorted = segments.iter().cloned().sorted_by_key(rank_segment).collect_vec();
        sorted.chunk_by(|a, b| a.location == b.location).map(Vec::from).collect()
    }

    /// Appends the transcript with this `key`. `exons` is a reused buffer.
    fn push_model(
        &self,
        models: &mut TranscriptModels,
        transcript: TranscriptId,
        key: usize,
        biotype: u32,
        exons: &mut Vec<Range<u32>>,
    ) {
        let segments = self.get_segments(key);
        let has_exons = segments.iter().any(|segment| segment.kind == SegmentKind::Exon);
        let is_exon = |segment: &&Segment| !has_exons || segment.kind == SegmentKind::Exon;
        let groups = if segments.iter().map(|segment| segment.location).all_equal() {
            Vec::new()
        } else {
            self.split_by_location(key, segments)
        };
        let mut groups = groups.iter().filter(|group| group.iter().any(|segment| is_exon(&segment)));

        let first = groups.next().map_or(segments, Vec::as_slice);
        let Location { chromosome, strand } = first.first().map_or_default(|segment| segment.location);
        exons.clear();
        exons.extend(first.iter().filter(is_exon).map(|segment| segment.range.clone()));
        let (locus_exons, tandem_copies) = exons.split_at(find_copy_period(exons).unwrap_or(exons.len()));
        let copies_start = tandem_copies.first().map_or(u32::MAX, |exon| exon.start);
        let coding =
            first.iter().filter(|segment| segment.kind == SegmentKind::Coding && segment.range.start < copies_start);
        let coding =
            coding.map(|segment| segment.range.clone()).reduce(|span, next| span.start..span.end.max(next.end));
        models.push(
            Locus { chromosome, strand, coding: coding.unwrap_or_default(), biotype },
            locus_exons.iter().cloned(),
        );

        for copy in tandem_copies.chunks(locus_exons.len().max(1)) {
            models.push_placement(Placement {
                transcript,
                chromosome,
                strand,
                is_trans_spliced: false,
                exons: copy.into(),
            });
        }
        let sum_lengths = |exons: &[Range<u32>]| exons.iter().map(Range::len).sum::<usize>();
        for group in groups {
            let (location, exons) =
                (group[0].location, group.iter().filter(is_exon).map(|segment| segment.range.clone()).collect_vec());
            // On another chromosome even a shorter placement is a copy, because alternate contigs end within genes.
            let is_trans_spliced = location.chromosome == chromosome && sum_lengths(&exons) != sum_lengths(locus_exons);
            models.push_placement(Placement {
                transcript,
                chromosome: location.chromosome,
                strand: location.strand,
                is_trans_spliced,
                exons,
            });
        }
    }

    /// Builds the models of the transcripts with these `keys`, in that order; `None` if the file had no segments.
    pub fn build_models(&self, keys: &[Option<usize>]) -> Option<TranscriptModels> {
        self.segments.first()?;
        let (mut biotypes, mut exons) = (self.biotypes.clone(), Vec::new());
        let missing_biotype = biotypes.intern("") as u32;
        let mut models = TranscriptModels::new((*self.chromosomes).clone(), (*biotypes).clone());
        for (index, key) in keys.iter().map(|key| key.unwrap_or(usize::MAX)).enumerate() {
            let biotype = self.biotype_indices.get(key).copied().flatten().unwrap_or(missing_biotype);
            self.push_model(&mut models, TranscriptId::new(index), key, biotype, &mut exons);
        }
        Some(models)
    }
}
