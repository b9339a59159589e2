//! Splitting an assembler's loci into their reference genes.
//!
//! StringTie and Cufflinks give one `gene_id` to all genes that a transcript bridges. A change in the expression of
//! one of them would then be called as a change in isoform usage.

use std::ops::Range;

use itertools::Itertools;

use super::gene_map::{GeneAssignment, GeneMap};

/// A novel transcript joins a gene if it shares this many times more bases with it than with any other.
const MIN_OVERLAP_RATIO: u64 = 4;

/// Whether `gene` is named as StringTie, Cufflinks and gffcompare name a locus by default.
pub(super) fn is_assembled_locus(gene: &str) -> bool {
    ["MSTRG.", "STRG.", "XLOC_", "CUFF."].iter().any(|prefix| gene.starts_with(prefix))
}

/// The exonic intervals of the reference genes of one locus, sorted by start.
struct ReferenceExons<'a> {
    intervals: Vec<(Range<u32>, &'a GeneAssignment)>,
    /// The maximum end of each interval and those before it.
    max_ends: Vec<u32>,
}

fn merge_ranges<'a>(ranges: impl Iterator<Item = &'a Range<u32>>) -> impl Iterator<Item = Range<u32>> {
    let sorted = ranges.cloned().sorted_by_key(|range| range.start);
    sorted.coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) })
}

impl<'a> ReferenceExons<'a> {
    fn new(genes: &[&[&'a GeneAssignment]], list_exons: impl Fn(usize) -> Vec<Range<u32>>) -> Self {
        let list_intervals = |members: &&[&'a GeneAssignment]| {
            let exons = members.iter().flat_map(|member| list_exons(member.transcript)).collect_vec();
            merge_ranges(exons.iter()).map(|range| (range, members[0])).collect_vec()
        };
        let intervals = genes.iter().flat_map(list_intervals).sorted_by_key(|(range, _)| range.start).collect_vec();
        let max_ends = intervals
            .iter()
            .scan(0, |max, (range, _)| {
                *max = range.end.max(*max);
                Some(*max)
            })
            .collect();
        Self { intervals, max_ends }
    }

    fn find_dominant_gene(&self, exons: &[Range<u32>]) -> Option<&'a GeneAssignment> {
        let list_overlaps = |exon: &Range<u32>| {
            let first = self.max_ends.partition_point(|&end| end <= exon.start);
            let intervals = self.intervals[first..].iter().take_while(|(range, _)| range.start < exon.end);
            intervals
                .map(|(range, gene)| {
                    (*gene, u64::from(range.end.min(exon.end).saturating_sub(range.start.max(exon.start))))
                })
                .collect_vec()
        };
        let overlaps = exons.iter().flat_map(list_overlaps).into_grouping_map().sum();
        let mut largest = overlaps.into_iter().k_largest_by_key(2, |&(_, overlap)| overlap);
        let (gene, overlap) = largest.next()?;
        (overlap > MIN_OVERLAP_RATIO * largest.next().map_or(0, |(_, overlap)| overlap)).then_some(gene)
    }
}

impl GeneMap {
    /// Assigns every transcript of a locus with several reference genes to one of them, or else to a gene of its own.
    pub(super) fn split_merged_loci(&mut self) -> Vec<GeneAssignment> {
        let identified_loci: foldhash::HashSet<usize> =
            self.reference_genes.iter().map(|member| self.gene_indices[member.transcript]).collect();
        let by_symbol =
            self.symbol_genes.iter().filter(|member| !identified_loci.contains(&self.gene_indices[member.transcript]));
        let known = self
            .reference_genes
            .iter()
            .chain(by_symbol)
            .sorted_by_key(|member| (self.gene_indices[member.transcript], &member.gene))
            .collect_vec();
        let loci = known.chunk_by(|a, b| self.gene_indices[a.transcript] == self.gene_indices[b.transcript]);
        let merged_loci = loci.filter(|locus| locus[0].gene != locus[locus.len() - 1].gene).collect_vec();
        if merged_loci.is_empty() {
            return Vec::new();
        }
        let known_transcripts: foldhash::HashSet<usize> = known.iter().map(|member| member.transcript).collect();
        let novel_by_locus = (0..self.transcripts.len())
            .filter(|index| !known_transcripts.contains(index))
            .into_group_map_by(|&index| self.gene_indices[index]);
        let list_exons = |transcript| merge_ranges(self.exons.iter_ranges(self.get_exon_key(transcript))).collect_vec();

        let mut assignments = Vec::new();
        for locus in &merged_loci {
            assignments.extend(locus.iter().copied().cloned());
            let reference = ReferenceExons::new(&locus.chunk_by(|a, b| a.gene == b.gene).collect_vec(), list_exons);
            for &transcript in novel_by_locus.get(&self.gene_indices[locus[0].transcript]).into_iter().flatten() {
                assignments.push(match reference.find_dominant_gene(&list_exons(transcript)) {
                    Some(gene) => GeneAssignment { transcript, ..gene.clone() },
                    None => GeneAssignment {
                        transcript,
                        gene: self.transcripts[transcript].to_owned(),
                        symbol: String::new(),
                    },
                });
            }
        }
        self.notes.push(format!(
            "{} assembled loci hold several reference genes, and were split into them",
            merged_loci.len()
        ));
        assignments
    }
}
