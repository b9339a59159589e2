//! Builders and assertions for the unit tests.

use isodelta_model::{Catalog, Experiment, Gene, Sample, TranscriptEntry};
use isodelta_stats::design::{Design, Formula, Variable};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, relative_tolerance: f64) {
    assert!((actual - expected).abs() <= relative_tolerance * expected.abs(), "{actual}, expected {expected}");
}

/// The first `group_size` samples are the baseline, and the others the treatment.
pub fn build_two_group_design(group_size: usize) -> Design {
    let condition = Variable::new_factor("condition", &[vec!["a"; group_size], vec!["b"; group_size]].concat());
    Design::new(&Formula::parse("~ condition").unwrap(), vec![condition], &[], false).unwrap()
}

/// Isoform k of gene g has the index `g * isoform_count + k`.
pub fn build_catalog(gene_count: usize, isoform_count: usize) -> Catalog {
    let names = (0..gene_count * isoform_count).map(|index| format!("{index:06}")).collect_vec();
    let genes = names[..gene_count].iter().map(|id| Gene { id, name: "" }).collect_vec();
    let transcripts =
        names.iter().enumerate().map(|(index, name)| TranscriptEntry { name, gene_index: Some(index / isoform_count) });
    let (catalog, _) = Catalog::new(&genes, &transcripts.collect_vec());
    catalog
}

/// Simulates a count table of two-isoform genes, with Poisson sampling and 10% log-normal biological variation.
/// `get_means(gene, sample)` returns the expected reads of the isoforms, whose effective lengths are 500 and 2,000.
pub fn simulate_count_table(
    gene_count: usize,
    sample_count: usize,
    get_means: impl Fn(usize, usize) -> [f64; 2],
) -> Experiment {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut draw_reads = |mean: f64| {
        let rate = mean * (0.1 * rng.sample::<f64, _>(StandardNormal)).exp();
        Poisson::new(rate).map_or(0.0, |poisson| rng.sample(poisson)) as f32
    };
    let simulate_sample = |sample: usize| Sample {
        name: sample.to_string(),
        counts: (),
        estimates: (0..gene_count).flat_map(|gene| get_means(gene, sample)).map(&mut draw_reads).collect(),
        lengths: Some([500.0, 2000.0].repeat(gene_count)),
    };
    Experiment::from_estimates(build_catalog(gene_count, 2), (0..sample_count).map(simulate_sample).collect())
}
