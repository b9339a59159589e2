//! Size factors for sequencing depth and library composition.
//!
//! A sample's log size factor is the biweight location of its log ratios to a reference sample. It estimates the
//! mode of those ratios, so a minority of changed genes does not bias it even if all change in one direction.

use isodelta_stats::parallel::{map_indices, map_slice};
use isodelta_stats::robust::{compute_biweight_location, compute_median};
use isodelta_stats::vector::{add_scaled, dot, scale_values, sort_ascending, subsample_evenly};
use itertools::{Itertools, izip};

/// This many genes determine a factor to well under one percent.
const MAX_GENES: usize = 5000;
const MAX_PEPTIDES: usize = 20_000;
/// With fewer informative genes, the size factor is the sample's total.
const MIN_GENES: usize = 3;
const MIN_EXPECTED_READS: f64 = 20.0;
/// The biological variance of a log ratio, which determines its weight.
const RATIO_DISPERSION: f64 = 0.05;
const POWER_ITERATIONS: usize = 10;
const MEAN_SHIFT_ITERATIONS: usize = 10;

#[derive(Clone, Copy)]
struct ReferenceGene<'a> {
    counts: &'a [f64],
    /// Its proportion of the reference sample: the squared mean of its square-root proportions.
    proportion: f64,
}

/// Returns each sample's size factor from one row of counts per gene. The factors have geometric mean one, except
/// that a sample without reads gets zero.
pub(crate) fn compute_size_factors(rows: &[Vec<f64>], sample_count: usize) -> Vec<f64> {
    let mut totals = vec![0.0; sample_count];
    rows.iter().for_each(|row| add_scaled(&mut totals, 1.0, row));
    let mut genes = map_slice(rows, |counts| {
        let sqrt_proportions =
            izip!(counts, &totals).filter(|&(_, &total)| total > 0.0).map(|(count, total)| (count / total).sqrt());
        ReferenceGene { counts, proportion: (sqrt_proportions.sum::<f64>() / sample_count as f64).powi(2) }
    });
    genes.retain(|gene| gene.proportion > 0.0);
    let mut factors = map_indices(sample_count, |sample| {
        let total = totals[sample];
        // Selecting by expected rather than observed reads avoids bias in shallow samples.
        let informative = genes
            .iter()
            .filter(|gene| gene.proportion * total >= MIN_EXPECTED_READS && gene.counts[sample] > 0.0)
            .collect_vec();
        let (ln_ratios, weights): (Vec<f64>, Vec<f64>) = subsample_evenly(&informative, MAX_GENES)
            .map(|gene| {
                (
                    (gene.counts[sample] / gene.proportion).ln(),
                    1.0 / (RATIO_DISPERSION + 1.0 / (gene.proportion * total)),
                )
            })
            .unzip();
        compute_biweight_location(&ln_ratios, &weights).filter(|_| ln_ratios.len() >= MIN_GENES).map_or(total, f64::exp)
    });
    let median_total = compute_median(&mut totals.clone()).unwrap_or(0.0);
    genes.retain(|gene| gene.proportion * median_total >= MIN_EXPECTED_READS);
    recentre_on_unchanged_genes(&subsample_evenly(&genes, MAX_GENES).copied().collect_vec(), &mut factors);
    let ln_factors = factors.iter().filter(|&&factor| factor > 0.0).map(|factor| factor.ln()).collect_vec();
    let geometric_mean = (ln_factors.iter().sum::<f64>() / ln_factors.len().max(1) as f64).exp();
    factors.into_iter().map(|factor| factor / geometric_mean).collect()
}

/// Returns the unit vector of the first principal component of `rows`, by power iteration.
fn find_principal_component(rows: &[Vec<f64>]) -> Vec<f64> {
    let mut component = rows.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b))).cloned().unwrap_or_default();
    for _ in 0..POWER_ITERATIONS {
        let mut product = vec![0.0; component.len()];
        rows.iter().for_each(|row| add_scaled(&mut product, dot(row, &component), row));
        let norm = dot(&product, &product).sqrt().max(f64::MIN_POSITIVE);
        scale_values(&mut product, norm.recip());
        component = product;
    }
    component
}

/// Corrects `factors` if so many genes change that the biweight location misses the unchanged ones.
///
/// Each gene has a score on the first principal component of the log ratios. Unchanged genes have nearly equal
/// scores. If the shortest interval with a sixth of the scores is clearly shorter than the one around zero, all
/// factors are shifted along the component to centre that interval.
fn recentre_on_unchanged_genes(genes: &[ReferenceGene], factors: &mut [f64]) {
    let window = genes.len() / 6;
    // The first term allows for the sampling error of the interval widths.
    let max_width_ratio = (1.0 - 9.0 / (genes.len() as f64).sqrt()).min(0.7);
    if max_width_ratio <= 0.0 {
        return;
    }
    let centred_rows = map_slice(genes, |gene| {
        let ln_ratios = izip!(gene.counts, &*factors)
            .map(|(count, factor)| ((count + 0.5) / (gene.proportion * factor + 0.5)).ln())
            .collect_vec();
        let mean = ln_ratios.iter().sum::<f64>() / ln_ratios.len() as f64;
        ln_ratios.into_iter().map(|ln_ratio| ln_ratio - mean).collect_vec()
    });
    let component = find_principal_component(&centred_rows);
    let mut scores = centred_rows.iter().map(|row| dot(row, &component)).collect_vec();
    sort_ascending(&mut scores);
    let widths = izip!(&scores, &scores[window..]).map(|(low, high)| high - low).collect_vec();
    let central = scores.partition_point(|&score| score < 0.0).saturating_sub(window / 2).min(widths.len() - 1);
    let shortest = widths.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(central);
    if widths[shortest] >= max_width_ratio * widths[central] {
        return;
    }
    let shift_to_mean = |mode: f64, _| {
        let neighbours = scores.iter().filter(|&score| (score - mode).abs() <= 2.0 * widths[shortest]);
        neighbours.clone().sum::<f64>() / neighbours.count() as f64
    };
    let mode = (0..MEAN_SHIFT_ITERATIONS).fold(scores[shortest + window / 2], shift_to_mean);
    izip!(factors, &component).for_each(|(factor, loading)| *factor *= (mode * loading).exp());
}

/// Returns the offset to subtract from each sample's log intensities. In `rows`, NaN is a missing value.
pub(crate) fn compute_log_offsets(rows: &[&[f64]], sample_count: usize) -> Vec<f64> {
    let rows = subsample_evenly(rows, MAX_PEPTIDES).collect_vec();
    // Before normalisation, a row's mean depends on which samples are missing, so there is a second pass.
    (0..2).fold(vec![0.0; sample_count], |offsets, _| {
        let compute_row_mean = |row: &[f64]| {
            let observed = izip!(row, &offsets).map(|(value, offset)| value - offset).filter(|value| !value.is_nan());
            let count = observed.clone().count();
            if count > 1 { observed.sum::<f64>() / count as f64 } else { f64::NAN }
        };
        let means = rows.iter().map(|row| compute_row_mean(row)).collect_vec();
        map_indices(sample_count, |sample| {
            let differences = izip!(&rows, &means)
                .map(|(row, mean)| row[sample] - mean)
                .filter(|value| !value.is_nan())
                .collect_vec();
            compute_biweight_location(&differences, &vec![1.0; differences.len()]).unwrap_or(0.0)
        })
    })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::fixtures::assert_close;

    /// Their geometric mean is one.
    const DEPTHS: [f64; 4] = [0.5, 2.0, 0.25, 4.0];

    /// Simulates 3,000 genes, of which `changed_proportion` are up-regulated in the last two samples.
    fn simulate_counts(changed_proportion: f64) -> Vec<Vec<f64>> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let simulate_gene = |_| {
            let level = rng.random_range(5.0..9.0_f64).exp();
            let fold_change = if rng.random_bool(changed_proportion) { rng.random_range(1.5..8.0) } else { 1.0 };
            let means =
                izip!(DEPTHS, [1.0, 1.0, fold_change, fold_change]).map(|(depth, change)| level * depth * change);
            means.map(|mean| mean * rng.random_range(0.95..1.05)).collect()
        };
        (0..3000).map(simulate_gene).collect()
    }

    #[test]
    fn size_factors_recover_depth_despite_one_sided_changes() {
        for changed_proportion in [0.0, 0.3, 0.65] {
            for (actual, expected) in izip!(compute_size_factors(&simulate_counts(changed_proportion), 4), DEPTHS) {
                assert_close(actual, expected, 0.02);
            }
        }
    }

    #[test]
    fn few_genes_fall_back_to_totals_and_empty_sample_gets_zero() {
        let factors = compute_size_factors(&[vec![10.0, 0.0, 90.0], vec![15.0, 0.0, 10.0]], 3);
        assert_close(factors[0], 0.5, 1e-12);
        assert_eq!(factors[1], 0.0);
        assert_close(factors[2], 2.0, 1e-12);
    }

    #[test]
    fn log_offsets_ignore_missing_values() {
        let mut rows = simulate_counts(0.0);
        for (index, row) in rows.iter_mut().enumerate() {
            row.iter_mut().for_each(|value| *value = value.ln());
            if index % 5 == 0 {
                row[2] = f64::NAN;
            }
        }
        let offsets = compute_log_offsets(&rows.iter().map(Vec::as_slice).collect_vec(), 4);
        for (offset, depth) in izip!(&offsets, DEPTHS) {
            assert_close((offset - offsets[0]).exp(), depth / DEPTHS[0], 0.01);
        }
    }
}
