//! Estimates position bias templates from the read starts of real alignments.
//!
//! A read on its transcript's strand starts where its fragment does, in any library type.

use std::ops::Range;

use isodelta_formats::annotation::GeneModels;
use isodelta_formats::benchmark::BiasTemplate;
use isodelta_model::{GeneId, Strand, TranscriptId, TranscriptModels};
use isodelta_stats::parallel::map_indices;
use itertools::Itertools;

/// A maximal interval that exons cover.
struct ExonicRegion {
    span: Range<u32>,
    /// The read starts at each position. Allocated at the first read.
    counts: Vec<u32>,
}

/// The 5' ends of reads in the exons on one strand of a chromosome.
struct Track {
    regions: Vec<ExonicRegion>,
}

impl Track {
    fn new(mut exons: Vec<Range<u32>>) -> Self {
        exons.sort_unstable_by_key(|exon| exon.start);
        let spans = exons
            .into_iter()
            .coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) });
        Self { regions: spans.map(|span| ExonicRegion { span, counts: Vec::new() }).collect() }
    }

    /// The index of the first region that ends after `position`.
    fn find_region(&self, position: u32) -> usize {
        self.regions.partition_point(|region| region.span.end <= position)
    }

    fn add_start(&mut self, position: u32) {
        let index = self.find_region(position);
        if let Some(ExonicRegion { span, counts }) =
            self.regions.get_mut(index).filter(|region| region.span.start <= position)
        {
            counts.resize(span.len(), 0);
            let count = &mut counts[(position - span.start) as usize];
            *count = count.saturating_add(1);
        }
    }

    fn iter_counts(&self, exon: &Range<u32>) -> impl Iterator<Item = u32> + use<'_> {
        let ExonicRegion { span, counts } = &self.regions[self.find_region(exon.start)];
        (exon.start - span.start..exon.end - span.start).map(|offset| counts.get(offset as usize).copied().unwrap_or(0))
    }
}

fn get_track_index(chromosome: usize, is_reverse: bool) -> usize {
    2 * chromosome + usize::from(is_reverse)
}

fn get_transcript_track(models: &TranscriptModels, transcript: TranscriptId) -> usize {
    let locus = models.get_locus(transcript);
    get_track_index(locus.chromosome as usize, locus.strand == Strand::Reverse)
}

/// Counts read starts at each exonic position of an annotation.
pub struct StartCounter<'a> {
    models: &'a GeneModels,
    tracks: Vec<Track>,
}

impl<'a> StartCounter<'a> {
    /// Creates a counter without reads.
    pub fn new(models: &'a GeneModels) -> Self {
        let GeneModels { catalog, transcript_models } = models;
        let mut exons = vec![Vec::new(); 2 * transcript_models.chromosomes.len()];
        for transcript in (0..catalog.transcript_count()).map(TranscriptId::new) {
            exons[get_transcript_track(transcript_models, transcript)]
                .extend_from_slice(transcript_models.get_exons(transcript));
        }
        Self { models, tracks: exons.into_iter().map(Track::new).collect() }
    }

    /// Counts a read's 5' end. `chromosome` is an index into the annotation's chromosomes.
    pub fn add_start(&mut self, chromosome: usize, is_reverse: bool, position: u32) {
        self.tracks[get_track_index(chromosome, is_reverse)].add_start(position);
    }

    fn build_template(&self, transcript: TranscriptId) -> BiasTemplate {
        let GeneModels { catalog, transcript_models } = self.models;
        let track = &self.tracks[get_transcript_track(transcript_models, transcript)];
        let mut starts =
            transcript_models.get_exons(transcript).iter().flat_map(|exon| track.iter_counts(exon)).collect_vec();
        if transcript_models.get_locus(transcript).strand == Strand::Reverse {
            starts.reverse();
        }
        BiasTemplate { name: catalog.transcript(transcript).to_owned(), starts }
    }

    /// Builds a template from the best-covered isoform of each gene, among those with at least `min_reads` starts.
    pub fn build_templates(&self, min_reads: u64) -> Vec<BiasTemplate> {
        let score_template = |template: BiasTemplate| {
            let reads: u64 = template.starts.iter().copied().map(u64::from).sum();
            // Under reads² / length, an exon raises the score if it has at least half the read density of the rest.
            (reads >= min_reads.max(1)).then(|| (u128::from(reads).pow(2) / template.starts.len() as u128, template))
        };
        let select_template = |gene_index| {
            let transcripts = self.models.catalog.transcripts_of(GeneId::new(gene_index)).map(TranscriptId::new);
            let scored = transcripts.filter_map(|transcript| score_template(self.build_template(transcript)));
            scored.max_by_key(|&(score, _)| score).map(|(_, template)| template)
        };
        map_indices(self.models.catalog.gene_count(), select_template).into_iter().flatten().collect()
    }
}
