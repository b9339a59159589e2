//! Per-sample isoform proportions, from the quantifier's estimates and effective lengths.

use isodelta_model::Sample;

/// One read, with a tolerance for rounding in the estimates.
const MIN_GENE_READS: f32 = 0.99;

fn compute_abundance(sample: &Sample, transcript: usize) -> f64 {
    f64::from(sample.estimates[transcript]) / sample.get_length(transcript)
}

/// For each of `transcripts`, returns its proportion of the abundance of `denominator_transcripts` in each sample.
///
/// The proportion is NaN in a sample where `denominator_transcripts` have no read.
pub fn compute_sample_proportions(
    samples: &[Sample],
    transcripts: &[usize],
    denominator_transcripts: &[usize],
) -> Vec<Vec<f64>> {
    let compute_total = |sample: &Sample| {
        let reads: f32 = denominator_transcripts.iter().map(|&transcript| sample.estimates[transcript]).sum();
        let abundances = denominator_transcripts.iter().map(|&transcript| compute_abundance(sample, transcript));
        if reads > MIN_GENE_READS { abundances.sum() } else { f64::NAN }
    };
    let totals: Vec<f64> = samples.iter().map(compute_total).collect();
    let compute_row = |&transcript: &usize| {
        samples.iter().zip(&totals).map(|(sample, total)| compute_abundance(sample, transcript) / total).collect()
    };
    transcripts.iter().map(compute_row).collect()
}

/// Returns each sample's proportion of the major isoform: the one of `transcripts` with the largest `mean_reads`.
pub fn compute_major_isoform_proportions(samples: &[Sample], transcripts: &[usize], mean_reads: &[f64]) -> Vec<f64> {
    let major_isoform = transcripts.iter().copied().max_by(|&a, &b| mean_reads[a].total_cmp(&mean_reads[b]));
    compute_sample_proportions(samples, major_isoform.as_slice(), transcripts).pop().unwrap_or_default()
}
