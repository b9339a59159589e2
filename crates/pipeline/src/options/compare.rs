//! The options of `compare`, which `check` and `shard` take too.

use std::path::PathBuf;

use isodelta_methods::UsageMethod;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::DEFAULT_SEED;
use super::design::DesignOptions;
use super::input::InputOptions;
use super::method::{BanditsOptions, Method};
use crate::{Error, Result};

/// A tool for which `compare` can write additional files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Export {
    /// Unfiltered counts and abundances, the design and the q-values, in `isoformswitchanalyzer/`.
    #[serde(alias = "isar")]
    IsoformSwitchAnalyzeR,
    /// Custom content, in `multiqc/`.
    MultiQc,
}

/// The options of [`compare`](fn@crate::compare).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The sample sheet.
    pub samples: PathBuf,
    /// A GTF, GFF3, transcript FASTA or transcript-to-gene table. By default the genes are taken from the counts.
    pub annotation: Option<PathBuf>,
    /// The tools for which additional files are written.
    pub export: Vec<Export>,
    /// The test for transcript usage.
    pub method: Method,
    /// Additional tests of the same input, for comparison with the first.
    pub more_methods: Vec<Method>,
    /// The seed of the MCMC chains of `bandits`.
    pub seed: u64,
    /// The source of the read counts.
    pub input: InputOptions,
    /// The model and its comparisons.
    pub design: DesignOptions,
    /// The options of `bandits`.
    pub bandits: BanditsOptions,
}

/// Has no sample sheet and no annotation.
impl Default for CompareOptions {
    fn default() -> Self {
        let (samples, annotation, export, method, more_methods, input, design, bandits) = Default::default();
        Self { samples, annotation, export, method, more_methods, seed: DEFAULT_SEED, input, design, bandits }
    }
}

impl CompareOptions {
    /// The default options for a sample sheet and an annotation.
    pub fn new(samples: impl Into<PathBuf>, annotation: impl Into<PathBuf>) -> Self {
        Self { samples: samples.into(), annotation: Some(annotation.into()), ..Self::default() }
    }

    /// The requested methods, without duplicates.
    pub(crate) fn list_methods(&self) -> Vec<Method> {
        std::iter::once(&self.method).chain(&self.more_methods).copied().unique().collect()
    }

    /// Builds each of [`Self::list_methods`].
    pub(crate) fn build_methods(&self) -> Result<Vec<Box<dyn UsageMethod>>> {
        let methods = self.list_methods();
        if !self.bandits.shards.is_empty() && !methods.contains(&Method::Bandits) {
            return Err(Error::Option("--shards are posterior samples of bandits. Add --method bandits".to_owned()));
        }
        methods.into_iter().map(|method| method.build_method(&self.bandits, self.seed)).collect()
    }
}
