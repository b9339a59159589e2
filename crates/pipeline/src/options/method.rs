//! The choice of method, and the options of `bandits`.

use std::path::PathBuf;

use isodelta_methods::UsageMethod;
use isodelta_methods::bandits::{Bandits, IsoformFilter, PrecisionPrior};
use isodelta_methods::empire::Empires;
use isodelta_methods::pairs::Pairs;
use serde::{Deserialize, Serialize};

use super::validation::{validate_min, validate_range};
use crate::{Error, Result};

/// A test for differential transcript usage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Isoform-pair contrasts in the class likelihood, with empirical Bayes dispersions. Takes any design.
    #[default]
    Pairs,
    /// The Bayesian Dirichlet-multinomial model of BANDITS. Takes the groups of one factor.
    Bandits,
    /// EmpiReS: differences in fold change between sets of classes, against empirical errors. Takes any design.
    Empires,
}

impl Method {
    pub(crate) fn build_method(self, bandits: &BanditsOptions, seed: u64) -> Result<Box<dyn UsageMethod>> {
        Ok(match self {
            Self::Pairs => Box::new(Pairs),
            Self::Empires => Box::new(Empires),
            Self::Bandits => Box::new(bandits.build_method(seed)?),
        })
    }
}

/// The options of [`Method::Bandits`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BanditsOptions {
    /// The prior of the log precision: `learnt`, `vague`, or `MEAN,SD`.
    pub precision_prior: String,
    /// A modelled isoform's minimum mean proportion of its gene's reads, from 0 to 0.5.
    pub min_share: f64,
    /// A modelled isoform's minimum read count over all samples.
    pub min_transcript_reads: f64,
    /// A gene is modelled if its modelled isoforms have more reads than this over all samples.
    pub min_gene_reads: f64,
    /// The files that [`shard`](fn@crate::shard) wrote with the same options, which replace the sampling.
    pub shards: Vec<PathBuf>,
}

impl Default for BanditsOptions {
    fn default() -> Self {
        Self {
            precision_prior: "learnt".to_owned(),
            min_share: 0.01,
            min_transcript_reads: 10.0,
            min_gene_reads: 20.0,
            shards: Vec::new(),
        }
    }
}

fn parse_precision_prior(text: &str) -> Option<PrecisionPrior> {
    match text.to_lowercase().trim() {
        "learnt" | "learned" | "informative" => Some(PrecisionPrior::Empirical),
        "vague" => Some(PrecisionPrior::VAGUE),
        moments => {
            let (mean, sd) = moments.split_once(',')?;
            let (mean, sd): (f64, f64) = (mean.trim().parse().ok()?, sd.trim().parse().ok()?);
            (mean.abs() <= 10.0 && (0.01..=100.0).contains(&sd)).then_some(PrecisionPrior::Fixed { mean, sd })
        }
    }
}

impl BanditsOptions {
    /// Validates the options.
    pub(crate) fn build_method(&self, seed: u64) -> Result<Bandits> {
        let prior = parse_precision_prior(&self.precision_prior).ok_or_else(|| {
            let hint = "Write learnt, vague, or a mean within ±10 and a standard deviation, such as 3.7,1.2";
            Error::Option(format!("--precision-prior `{}` is invalid. {hint}", self.precision_prior))
        })?;
        let Self { min_share: min_proportion, min_transcript_reads, min_gene_reads, .. } = *self;
        validate_range("min-share", min_proportion, 0.0..=0.5)?;
        validate_min("min-transcript-reads", min_transcript_reads, 0.0)?;
        validate_min("min-gene-reads", min_gene_reads, 0.0)?;
        Ok(Bandits { filter: IsoformFilter { min_proportion, min_transcript_reads, min_gene_reads }, prior, seed })
    }
}
