//! The choice of a gene's modelled isoforms. It does not depend on the design.

use isodelta_model::GeneId;
use isodelta_model::results::Untested;
use isodelta_stats::vector::find_max;
use itertools::izip;

use crate::gene_counts::truncate_to_mask_width;
use crate::prepared::Prepared;
use crate::settings::IsoformFilterSettings;

fn compute_min_mean_reads(sample_count: usize, settings: &IsoformFilterSettings) -> f64 {
    (settings.min_total_reads / sample_count as f64).max(settings.min_mean_reads)
}

fn require_two_isoforms(isoforms: Vec<usize>) -> Result<Vec<usize>, Untested> {
    match isoforms.len() {
        0 => Err(Untested::TooFewReads),
        1 => Err(Untested::OneIsoform),
        _ => Ok(isoforms),
    }
}

/// A lenient prefilter on the quantifier's estimates. Returns catalog indices.
pub(super) fn select_candidates(
    prepared: &Prepared,
    gene: GeneId,
    settings: &IsoformFilterSettings,
) -> Result<Vec<usize>, Untested> {
    let transcripts = prepared.experiment.catalog.transcripts_of(gene);
    let means = &prepared.mean_reads[transcripts.clone()];
    if means.len() < 2 {
        return Err(if means.is_empty() { Untested::NotQuantified } else { Untested::OneIsoform });
    }
    let sample_count = prepared.experiment.samples.len();
    let min_isoform_reads = compute_min_mean_reads(sample_count, settings);
    let min_gene_reads = settings.min_mean_gene_reads.min(settings.sufficient_gene_reads / sample_count as f64);
    if means.iter().sum::<f64>() < min_gene_reads.max(2.0 * min_isoform_reads) {
        return Err(Untested::TooFewReads);
    }
    let threshold = (settings.prefilter_reads_factor * min_isoform_reads)
        .max(settings.prefilter_ratio_factor * settings.rare_ratio * find_max(means));
    let candidates = transcripts.filter(|&transcript| prepared.mean_reads[transcript] >= threshold).collect();
    require_two_isoforms(truncate_to_mask_width(prepared, candidates))
}

/// The pooled fit of all candidates of a gene.
pub(super) struct CandidateFit<'a> {
    pub total_reads: f64,
    pub sample_count: usize,
    pub read_proportions: &'a [f64],
    pub class_proportions: &'a [f64],
    /// One row of classes per candidate.
    pub responsibilities: &'a [f64],
}

impl CandidateFit<'_> {
    /// Returns the indices of the candidates that are common, or rare but supported by specific reads.
    pub fn select_isoforms(&self, settings: &IsoformFilterSettings) -> Result<Vec<usize>, Untested> {
        let min_reads = compute_min_mean_reads(self.sample_count, settings) * self.sample_count as f64;
        let major_proportion = find_max(self.read_proportions);
        let is_modelled = |&isoform: &usize| {
            let proportion = self.read_proportions[isoform];
            let specific_proportion: f64 =
                izip!(&self.responsibilities[isoform * self.class_proportions.len()..], self.class_proportions)
                    .filter(|&(&responsibility, _)| responsibility > settings.specific_responsibility)
                    .map(|(responsibility, class_proportion)| responsibility * class_proportion)
                    .sum();
            let min_specific_reads = if specific_proportion >= settings.mostly_specific_fraction * proportion {
                settings.min_mostly_specific_reads
            } else {
                settings.min_specific_reads
            };
            let is_common = proportion >= settings.common_proportion.min(settings.common_ratio * major_proportion);
            let is_supported = specific_proportion * self.total_reads >= min_specific_reads
                && proportion >= settings.rare_ratio * major_proportion;
            proportion * self.total_reads >= min_reads && (is_common || is_supported)
        };
        require_two_isoforms((0..self.read_proportions.len()).filter(is_modelled).collect())
    }
}
