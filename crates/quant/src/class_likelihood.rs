//! Maximum-likelihood isoform proportions of one gene.
//!
//! With p_j the proportion of the reads in class j and l_k the effective length of isoform k, the read proportions π
//! maximise Σ_j p_j log Σ_{k∈j} π_k/l_k. The class matrix is dense, because one gene is fitted many times.

use isodelta_stats::vector::{add_scaled, dot, normalise_sum};
use itertools::izip;

use crate::squarem::{Target, find_fixed_point};

const MAX_CYCLES: usize = 30;
/// This floor keeps the arithmetic out of the slow subnormal range.
const MIN_PROPORTION: f64 = 1e-12;

/// The equivalence-class likelihood of one gene.
#[derive(Clone, Debug)]
pub struct ClassLikelihood {
    /// One row of classes per isoform: 1/l where the isoform is in the class, and otherwise zero.
    rates: Vec<f64>,
    class_count: usize,
}

impl ClassLikelihood {
    /// Bit k of a class's mask is set if it contains isoform k, whose effective length is `lengths[k]`.
    pub fn new(masks: &[u64], lengths: &[f64]) -> Self {
        let mut rates = Vec::with_capacity(lengths.len() * masks.len());
        for (isoform, rate) in lengths.iter().map(|length| length.recip()).enumerate() {
            rates.extend(masks.iter().map(|mask| if mask >> isoform & 1 == 1 { rate } else { 0.0 }));
        }
        Self { rates, class_count: masks.len() }
    }

    fn iter_rows(&self) -> impl Iterator<Item = &[f64]> {
        self.rates.chunks_exact(self.class_count)
    }

    fn write_class_rates(&self, proportions: &[f64], class_rates: &mut [f64]) {
        class_rates.fill(f64::MIN_POSITIVE);
        self.iter_rows().zip(proportions).for_each(|(row, &proportion)| add_scaled(class_rates, proportion, row));
    }

    /// Updates the read `proportions` to the maximum for `class_proportions`, until the Euclidean norm of an EM
    /// step is below `tolerance`. Both inputs must sum to one.
    pub fn fit_proportions(&self, class_proportions: &[f64], proportions: &mut [f64], tolerance: f64) {
        let mut ratios = vec![0.0; self.class_count];
        let run_em_step = |current: &[f64], next: &mut [f64]| {
            self.write_class_rates(current, &mut ratios);
            izip!(&mut ratios, class_proportions).for_each(|(ratio, observed)| *ratio = observed / *ratio);
            for (next, proportion, row) in izip!(next, current, self.iter_rows()) {
                *next = (proportion * dot(row, &ratios)).max(MIN_PROPORTION);
            }
        };
        if !find_fixed_point(proportions, Target::Proportions { tolerance }, MAX_CYCLES, run_em_step) {
            normalise_sum(proportions);
        }
    }

    /// Returns one row of classes per isoform, with the probability that a read of the class came from the isoform.
    pub fn compute_responsibilities(&self, proportions: &[f64]) -> Vec<f64> {
        let mut class_rates = vec![0.0; self.class_count];
        self.write_class_rates(proportions, &mut class_rates);
        let mut responsibilities = Vec::with_capacity(self.rates.len());
        for (row, proportion) in self.iter_rows().zip(proportions) {
            responsibilities.extend(izip!(row, &class_rates).map(|(rate, class_rate)| proportion * rate / class_rate));
        }
        responsibilities
    }
}

/// Converts proportions of reads to proportions of transcripts, given the effective `lengths`.
pub fn compute_transcript_proportions(read_proportions: &[f64], lengths: &[f64]) -> Vec<f64> {
    let mut proportions: Vec<f64> =
        izip!(read_proportions, lengths).map(|(proportion, length)| proportion / length).collect();
    normalise_sum(&mut proportions);
    proportions
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn fit_recovers_proportions_from_expected_classes() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(3);
        let masks: Vec<u64> = (1..16).collect();
        for _ in 0..50 {
            // Most positions are shared by all isoforms, which makes unaccelerated EM slow.
            let class_sizes: Vec<f64> =
                masks.iter().map(|&mask| rng.random_range(5.0..60.0) * if mask == 15 { 40.0 } else { 1.0 }).collect();
            let compute_length = |isoform: usize| {
                izip!(&masks, &class_sizes).map(|(mask, size)| (mask >> isoform & 1) as f64 * size).sum()
            };
            let lengths: Vec<f64> = (0..4).map(compute_length).collect();
            let mut expected: Vec<f64> = (0..4).map(|_| rng.random_range(0.05..1.0)).collect();
            normalise_sum(&mut expected);
            let compute_rate =
                |mask: u64| (0..4).map(|k| (mask >> k & 1) as f64 * expected[k] / lengths[k]).sum::<f64>();
            let class_proportions: Vec<f64> =
                izip!(&masks, &class_sizes).map(|(&mask, size)| size * compute_rate(mask)).collect();
            let mut actual = [0.25; 4];
            ClassLikelihood::new(&masks, &lengths).fit_proportions(&class_proportions, &mut actual, 1e-9);
            assert!(izip!(&actual, &expected).all(|(a, b)| (a - b).abs() < 1e-5), "{actual:?}, expected {expected:?}");
        }
    }
}
