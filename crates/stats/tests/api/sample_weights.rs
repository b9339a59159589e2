//! Variance factors single out a noisy sample.

use isodelta_stats::design::{Design, Formula, Variable};
use isodelta_stats::sample_weights::{Response, SampleWeightSettings, fit_variance_factors};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Fits the factors of eight samples, of which the first has standard deviation `first_sd` and the others 1.
fn fit_simulated(feature_count: usize, first_sd: f64) -> Vec<f64> {
    let condition = Variable::new_factor("c", &["a", "b"].repeat(4));
    let design = Design::new(&Formula::parse("~ c").unwrap(), vec![condition], &[], false).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let simulate_response = |_| {
        let mut values: Vec<f64> = (0..8).map(|_| rng.sample(StandardNormal)).collect();
        values[0] *= first_sd;
        Response { values, sampling_variances: vec![Some(0.0); 8], dispersion: 1.0 }
    };
    let responses: Vec<Response> = (0..feature_count).map(simulate_response).collect();
    fit_variance_factors(&responses.iter().collect::<Vec<_>>(), &design, &SampleWeightSettings::default())
}

#[test]
fn only_noisy_sample_gets_factor_above_one() {
    let factors = fit_simulated(500, 6.0);
    assert!(factors[0] > 3.0 && factors[1..] == [1.0; 7], "{factors:?}");
}

#[test]
fn factors_stay_at_one_with_equal_variances_or_few_features() {
    assert_eq!(fit_simulated(500, 1.0), [1.0; 8]);
    assert_eq!(fit_simulated(99, 6.0), [1.0; 8]);
}
