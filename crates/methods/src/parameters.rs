//! The parameters that the methods estimate across genes, and their keys under `learnt` in `run.json`.

use serde::{Serialize, Serializer};

/// The heavy, uniform and light components of the null probability of a p-value in the calibrated tail.
pub type TailMasses = [f64; 3];

/// The parameters of `pairs`.
#[derive(Clone, Debug, PartialEq)]
pub struct PairsParameters {
    /// The exponent γ of the biological variance: 1 for Dirichlet variation, and 0 for independent isoforms.
    pub gamma: f64,
    /// The factor on each sample's biological variance.
    pub variance_factors: Vec<f64>,
    /// The estimated proportion of null genes in the main comparison.
    pub null_proportion: f64,
    /// The standard deviation of the log bulk scale between permutations, which measures latent factors.
    pub latent_factor_sd: f64,
    /// The exponent that corrects the main comparison's p-values for latent factors.
    pub latent_factor_exponent: f64,
    /// The fitted null tail.
    pub tail_masses: TailMasses,
}

/// The parameters of `bandits`.
#[derive(Clone, Debug, PartialEq)]
pub struct BanditsParameters {
    /// The prior mean of the log precision of a gene with three isoforms and 1,000 reads.
    pub log_precision_mean: f64,
    /// Its prior standard deviation.
    pub log_precision_sd: f64,
    /// The fitted null tail.
    pub tail_masses: TailMasses,
}

/// The parameters of the linear test of expression.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearParameters {
    /// Each sample's size factor.
    pub size_factors: Vec<f64>,
    /// The factor on each sample's biological variance.
    pub variance_factors: Vec<f64>,
    /// The fitted null tail.
    pub tail_masses: TailMasses,
}

/// The empirical error distribution of one side of an effect.
#[derive(Clone, Debug, PartialEq)]
pub struct ErrorCurves {
    /// The intensities of the knots of the variance trend, ascending.
    pub intensities: Vec<f64>,
    /// The standard deviation of an error at each knot.
    pub sds: Vec<f64>,
    /// The density of the standardised errors at each point of [`EmpireParameters::error_grid`].
    pub densities: Vec<f64>,
}

/// The parameters of EmpiRe, EmpiReS and MS-EmpiRe.
#[derive(Clone, Debug, PartialEq)]
pub struct EmpireParameters {
    /// Each sample's size factor; `None` for EmpiReS.
    pub size_factors: Option<Vec<f64>>,
    /// The baseline's and the treatment's errors in the first effect, if that is estimable.
    pub errors: Option<[ErrorCurves; 2]>,
    /// The standardised errors at which the densities are evaluated.
    pub error_grid: Vec<f64>,
    /// The fitted null tail.
    pub tail_masses: TailMasses,
}

/// The parameters of any method. They serialise as a map from the keys of [`Self::to_entries`] to lists of numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum FittedParameters {
    /// The design has one group, so no model was fitted.
    None,
    /// `pairs`.
    Pairs(PairsParameters),
    /// `bandits`.
    Bandits(BanditsParameters),
    /// The linear test of expression.
    Linear(LinearParameters),
    /// EmpiRe, EmpiReS or MS-EmpiRe.
    Empire(EmpireParameters),
}

impl FittedParameters {
    /// Returns the keys and values that `run.json` documents, in its order.
    pub fn to_entries(&self) -> Vec<(&'static str, Vec<f64>)> {
        let mut entries = Vec::new();
        let mut add_entry = |key: &'static str, values: &[f64]| entries.push((key, values.to_vec()));
        match self {
            Self::None => {}
            Self::Pairs(pairs) => {
                add_entry("gamma", &[pairs.gamma]);
                add_entry("sample_variance_factors", &pairs.variance_factors);
                add_entry("null_share", &[pairs.null_proportion]);
                add_entry("hidden_factors", &[pairs.latent_factor_sd, pairs.latent_factor_exponent]);
                add_entry("null_tail", &pairs.tail_masses);
            }
            Self::Bandits(bandits) => {
                add_entry("log_precision_prior", &[bandits.log_precision_mean, bandits.log_precision_sd]);
                add_entry("null_tail", &bandits.tail_masses);
            }
            Self::Linear(linear) => {
                add_entry("size_factors", &linear.size_factors);
                add_entry("sample_variance_factors", &linear.variance_factors);
                add_entry("null_tail", &linear.tail_masses);
            }
            Self::Empire(empire) => {
                if let Some(size_factors) = &empire.size_factors {
                    add_entry("size_factors", size_factors);
                }
                if let Some([baseline, treatment]) = &empire.errors {
                    add_entry("baseline_error_level", &baseline.intensities);
                    add_entry("baseline_error_sd", &baseline.sds);
                    add_entry("baseline_error_density", &baseline.densities);
                    add_entry("treatment_error_level", &treatment.intensities);
                    add_entry("treatment_error_sd", &treatment.sds);
                    add_entry("treatment_error_density", &treatment.densities);
                }
                add_entry("error_grid", &empire.error_grid);
                add_entry("null_tail", &empire.tail_masses);
            }
        }
        entries
    }
}

impl Serialize for FittedParameters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.to_entries())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_serialise_with_documented_keys() {
        let parameters = FittedParameters::Pairs(PairsParameters {
            gamma: 0.5,
            variance_factors: vec![1.0, 2.0],
            null_proportion: 0.9,
            latent_factor_sd: 0.1,
            latent_factor_exponent: 0.8,
            tail_masses: [0.0, 0.02, 0.0],
        });
        let expected = concat!(
            r#"{"gamma":[0.5],"sample_variance_factors":[1.0,2.0],"null_share":[0.9],"#,
            r#""hidden_factors":[0.1,0.8],"null_tail":[0.0,0.02,0.0]}"#
        );
        assert_eq!(serde_json::to_string(&parameters).unwrap(), expected);
        assert_eq!(serde_json::to_string(&FittedParameters::None).unwrap(), "{}");
    }
}
