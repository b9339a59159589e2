//! `pairs` against a reference implementation, closed forms and simulated truth.

mod reference;

use isodelta_model::results::{Untested, Usage, is_called};
use isodelta_model::{Cancelled, ClassCount, ClassInterner, Context, Experiment, GeneId, Sample, TranscriptId};
use isodelta_stats::dispersion::{Covariates, DispersionPrior};
use itertools::{Itertools, iproduct, izip};
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Pairs;
use super::box_cox::BoxCox;
use super::contrasts::build_contrasts;
use super::fit::{GeneFit, ProjectedGene};
use crate::fixtures::{assert_close, build_catalog, build_two_group_design, simulate_count_table};
use crate::gene_counts::{Mask, iter_bits};
use crate::score_model::PooledGene;
use crate::settings::BoxCoxSettings;
use crate::{MethodSettings, Prepared, UsageMethod};
use reference::{ReferenceGene, ReferenceInput};

const MASKS: [Mask; 8] = [0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b0110, 0b1101, 0b1111];
/// The number of start positions in each class.
const CLASS_SIZES: [f64; 8] = [200.0, 120.0, 300.0, 150.0, 250.0, 100.0, 180.0, 500.0];

/// Simulates four isoforms in eight samples of unequal depth. The first isoform rises in the last four.
fn simulate_gene(seed: u64, gamma: f64) -> ReferenceInput {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let membership = DMatrix::from_fn(MASKS.len(), 4, |class, isoform| (MASKS[class] >> isoform & 1) as f64);
    let depths: Vec<f64> = (0..8).map(|_| rng.random_range(0.1..1.0)).collect();
    let abundances = DMatrix::from_fn(4, 8, |isoform, sample| {
        let effect = if isoform == 0 && sample >= 4 { 1.6 } else { 1.0 };
        [1.0, 0.8, 0.5, 0.4][isoform] * effect * depths[sample] * rng.random_range(0.8..1.25)
    });
    let class_sizes = DVector::from_column_slice(&CLASS_SIZES);
    ReferenceInput {
        counts: (DMatrix::from_diagonal(&class_sizes) * &membership * abundances)
            .map(|mean| (mean * rng.random_range(0.9..1.1)).round()),
        lengths: membership.transpose() * class_sizes,
        membership,
        gamma,
        prior_dispersion: 0.02,
        variance_factors: DVector::from_fn(8, |sample, _| if sample == 2 { 3.0 } else { 1.0 }),
    }
}

/// Builds one gene. `counts` has one row per mask and one column per sample.
fn build_experiment(masks: &[Mask], counts: &DMatrix<f64>, lengths: &[f64]) -> Experiment {
    let mut interner = ClassInterner::default();
    let classes = masks.iter().map(|&mask| iter_bits(mask).map(TranscriptId::new).collect_vec()).collect_vec();
    let class_ids = classes.iter().map(|members| interner.intern(members)).collect_vec();
    let lengths = lengths.iter().map(|&length| length as f32).collect_vec();
    let samples = counts.as_slice().chunks(masks.len()).map(|reads| Sample {
        name: String::new(),
        counts: izip!(&class_ids, reads).map(|(&class, &reads)| ClassCount { class, reads: reads as f32 }).collect(),
        estimates: isodelta_quant::estimate_reads(
            izip!(&classes, reads).map(|(members, &reads)| (&members[..], reads)),
            lengths.len(),
            Some(&lengths),
        ),
        lengths: Some(lengths.clone()),
    });
    Experiment::from_classes(build_catalog(1, lengths.len()), interner, samples.collect())
}

fn run_pairs(experiment: &Experiment, context: &Context) -> Result<Usage, Cancelled> {
    let design = build_two_group_design(experiment.samples.len() / 2);
    Ok(Pairs
        .test_usage(&Prepared::new(experiment), &design, &MethodSettings::default(), context)?
        .comparisons
        .remove(0))
}

#[test]
fn pair_statistics_match_reference_implementation() {
    let (design, mut settings) = (build_two_group_design(4), MethodSettings::default());
    settings.score_model.em_tolerance = 1e-13;
    // Without training data, the prior is the hyperprior's mean, widened by the location's uncertainty.
    let prior = DispersionPrior::fit(&[], design.residual_df(), &settings.dispersion);
    let (prior_location, prior_shape, prior_variance) = (-4.0, 0.7_f64.exp(), (-0.4_f64).exp() + 4.0);
    for (seed, gamma) in iproduct!(0..2, [0.0, 0.6, 1.0]) {
        let input = simulate_gene(seed, gamma);
        let reference = ReferenceGene::new(&input);
        let experiment = build_experiment(&MASKS, &input.counts, input.lengths.as_slice());
        let pooled = PooledGene::new(&Prepared::new(&experiment), GeneId::new(0), &settings).unwrap();
        for (&actual, &expected) in izip!(&pooled.transcript_proportions, &reference.proportions) {
            assert_close(actual, expected, 1e-8);
        }
        let gene = ProjectedGene::new(pooled, gamma, input.prior_dispersion, &settings).unwrap();
        let fit = GeneFit::new(&gene, &design, input.variance_factors.as_slice(), &settings).unwrap();
        let contrasts = build_contrasts(&fit);
        assert_eq!(contrasts.len(), 6);
        for contrast in contrasts {
            let expected = reference.test_pair(contrast.pair.isoforms);
            let feature = fit.build_feature(contrast.statistics);
            let variance = fit.joint_estimators[0].as_ref().unwrap().variance.scale_components(feature.variance);
            assert_close(feature.sums_of_squares[0], expected.sum_of_squares, 1e-6);
            assert_close(feature.mean_square.value, expected.mean_square, 1e-6);
            for (actual, [sampling, biological]) in
                [(variance, expected.estimate_variance), (feature.mean_square.expected, expected.residual_variance)]
            {
                assert_close(actual.sampling, sampling, 1e-6);
                assert_close(actual.biological, biological, 1e-6);
            }
            let posterior = prior.compute_posterior(&Covariates::new(prior_location, &[], &[]), &[feature.mean_square]);
            assert_close(
                posterior.compute_ln_pvalue(feature.sums_of_squares[0], 1, variance).exp(),
                expected.compute_pvalue(feature.mean_square.df, prior_location, prior_shape, prior_variance),
                0.01,
            );
        }
    }
}

#[test]
fn information_of_count_table_is_multinomial_covariance() {
    let counts = DMatrix::from_fn(3, 4, |isoform, _| [500.0, 300.0, 200.0][isoform]);
    let experiment = build_experiment(&[1, 2, 4], &counts, &[1000.0; 3]);
    let pooled = PooledGene::new(&Prepared::new(&experiment), GeneId::new(0), &MethodSettings::default()).unwrap();
    let proportions = DVector::from_column_slice(&[0.5, 0.3, 0.2]);
    let expected = DMatrix::from_diagonal(&proportions) - &proportions * proportions.transpose();
    assert!((pooled.information - expected).amax() < 1e-12);
    assert!(pooled.scores.iter().all(|score| score.abs() < 1e-12));
}

#[test]
fn box_cox_approximates_logarithm_at_gamma_zero_and_has_matching_derivative() {
    let transform = BoxCox::new(0.0, 0.0, 1.0, &BoxCoxSettings::default());
    for change in [-0.5, 0.2, 2.0_f64] {
        assert_close(transform.transform_change(change, 0.0), change.ln_1p(), 0.02);
    }
    for change in [-1.5, -0.5, 0.0, 2.0] {
        let difference = transform.transform_change(change + 1e-7, 0.0) - transform.transform_change(change, 0.0);
        assert_close(transform.compute_derivative(change), difference / 1e-7, 1e-4);
    }
}

#[test]
fn isoforms_without_distinguishing_reads_are_untested() {
    let experiment = build_experiment(&[0b11], &DMatrix::repeat(1, 6, 500.0), &[1000.0; 2]);
    assert_eq!(
        run_pairs(&experiment, &Context::default()).unwrap().genes[0].test.unwrap_err(),
        Untested::Indistinguishable
    );
}

/// Genes 0..30 switch from θ = 0.8 to 0.5, genes 30..60 only change expression, and gene 60 has one expressed isoform.
fn simulate_experiment() -> Experiment {
    simulate_count_table(500, 8, |gene, sample| match (gene, sample >= 4) {
        (0..30, true) => [250.0, 1000.0],
        (30..60, true) => [80.0, 80.0],
        (60, _) => [400.0, 0.0],
        _ => [400.0, 400.0],
    })
}

#[test]
fn pairs_finds_switches_and_ignores_expression_changes() {
    let usage = run_pairs(&simulate_experiment(), &Context::default()).unwrap();
    assert!(usage.genes[..30].iter().all(|gene| is_called(&gene.test)));
    assert!(usage.genes[30..].iter().filter(|gene| is_called(&gene.test)).count() <= 4);
    assert_eq!(usage.genes[60].test.unwrap_err(), Untested::OneIsoform);

    let differences =
        (0..30).map(|gene| usage.transcripts[2 * gene].proportions.as_ref().unwrap().difference.unwrap()).collect_vec();
    assert_close(differences.iter().map(|difference| difference.value).sum::<f64>() / 30.0, -0.3, 0.05);
    assert!(differences.iter().filter(|difference| (difference.low..difference.high).contains(&-0.3)).count() >= 26);
}

#[test]
fn cancelled_context_stops_pairs() {
    let context = Context::default();
    context.cancellation.cancel();
    assert_eq!(run_pairs(&simulate_experiment(), &context).unwrap_err(), Cancelled);
}
