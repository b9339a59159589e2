//! Finds the pair of isoforms that differ most by exon skipping.

use std::cmp::Reverse;

use isodelta_model::{TranscriptId, TranscriptModels};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SpliceSite {
    chromosome: u32,
    position: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Intron {
    start: SpliceSite,
    end: u32,
    isoform_index: usize,
}

/// Finds the pair of `isoforms` with the most skipped bases. Ties go to the pair with the lowest indices.
///
/// Exons are skipped where one isoform has an intron, and the other has the same two splice sites with exons between.
pub(super) fn find_longest_skip(models: &TranscriptModels, isoforms: &[TranscriptId]) -> Option<[TranscriptId; 2]> {
    let get_site = |isoform, position| SpliceSite { chromosome: models.get_locus(isoform).chromosome, position };
    let mut introns = Vec::new();
    for (isoform_index, &isoform) in isoforms.iter().enumerate() {
        for [left, right] in models.get_exons(isoform).array_windows() {
            introns.push(Intron { start: get_site(isoform, left.end), end: right.start, isoform_index });
        }
    }
    introns.sort_unstable();

    let mut skipped_bases = foldhash::HashMap::<_, u32>::default();
    for (isoform_index, &isoform) in isoforms.iter().enumerate() {
        let exons = models.get_exons(isoform);
        for (exon_index, exon) in exons.iter().enumerate() {
            let (site, later_exons) = (get_site(isoform, exon.end), &exons[exon_index + 1..]);
            let first_intron = introns.partition_point(|intron| intron.start < site);
            for intron in introns[first_intron..].iter().take_while(|intron| intron.start == site) {
                if let Ok(exon_count @ 1..) = later_exons.binary_search_by_key(&intron.end, |exon| exon.start) {
                    let bases: u32 = later_exons[..exon_count].iter().map(|exon| exon.end - exon.start).sum();
                    let pair = [isoform_index.min(intron.isoform_index), isoform_index.max(intron.isoform_index)];
                    *skipped_bases.entry(pair).or_default() += bases;
                }
            }
        }
    }
    let (pair, _) = skipped_bases.into_iter().max_by_key(|&(pair, bases)| (bases, Reverse(pair)))?;
    Some(pair.map(|index| isoforms[index]))
}

#[cfg(test)]
mod tests {
    use isodelta_model::Locus;
    use itertools::Itertools;

    use super::*;

    fn select_pair(isoforms: &[&[(u32, u32)]]) -> Option<[usize; 2]> {
        let mut models = TranscriptModels::default();
        for exons in isoforms {
            models.push(Locus::default(), exons.iter().map(|&(start, end)| start..end));
        }
        let ids = (0..isoforms.len()).map(TranscriptId::new).collect_vec();
        find_longest_skip(&models, &ids).map(|pair| pair.map(TranscriptId::index))
    }

    #[test]
    fn longest_skip_maximises_skipped_bases_and_requires_both_splice_sites() {
        let (a, b, c, d) = ((0, 100), (200, 250), (300, 380), (500, 600));
        assert_eq!(select_pair(&[&[a, c, d], &[a, b, c, d], &[a, b, d]]), Some([1, 2]));
        assert_eq!(select_pair(&[&[a, c, d], &[a, b, c, d], &[a, d]]), Some([1, 2]));
        assert_eq!(select_pair(&[&[a, b, d], &[(0, 101), d], &[a, (499, 600)], &[(0, 600)]]), None);
    }
}
