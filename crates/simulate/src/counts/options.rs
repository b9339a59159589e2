//! The options of a count simulation, and the samples that they imply.

use serde::{Deserialize, Serialize};

const TREATED: &str = "treated";

/// The count model and the kind of change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    /// Each isoform has a real gene's counts, and a change swaps them with another isoform's.
    #[default]
    Swap,
    /// The same real counts, without changes.
    Null,
    /// Dirichlet-multinomial counts; the two major isoforms swap proportions.
    Inverted,
    /// Dirichlet-multinomial counts; the proportions of the four major isoforms are permuted.
    Permuted,
    /// As `Permuted`, with the controls split into two groups.
    ThreeGroups,
    /// Dirichlet-multinomial counts, without changes.
    DirichletNull,
}

impl Scenario {
    /// Whether each sample is a donor column, which limits the sample count and the depth to those of the donors.
    pub fn uses_real_samples(self) -> bool {
        matches!(self, Self::Swap | Self::Null)
    }
}

/// Which changes to simulate, and in how many genes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// The count model and the kind of change.
    pub scenario: Scenario,
    /// The fraction of multi-isoform genes with differential transcript usage.
    pub dtu: f64,
    /// The fraction of genes with differential expression.
    pub de: f64,
    /// The maximum number of genes. By default, as many as the donors can supply; 2000 in a power analysis.
    pub genes: Option<usize>,
    /// The precision of the Dirichlet distribution.
    pub precision: f64,
}

impl Default for Changes {
    fn default() -> Self {
        Self { scenario: Scenario::default(), dtu: 0.2, de: 0.1, genes: None, precision: 100.0 }
    }
}

impl Changes {
    fn is_null(&self) -> bool {
        matches!(self.scenario, Scenario::Null | Scenario::DirichletNull)
    }

    /// `dtu`, or 0 in a null scenario.
    pub(super) fn get_dtu_fraction(&self) -> f64 {
        if self.is_null() { 0.0 } else { self.dtu }
    }

    /// `de`, or 0 in a null scenario.
    pub(super) fn get_de_fraction(&self) -> f64 {
        if self.is_null() { 0.0 } else { self.de }
    }
}

/// The sample size, depth and effect size of an experiment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Size {
    /// The samples per condition: by default 3, or 6 for `Permuted`. `ThreeGroups` has twice as many treated samples.
    pub replicates: Option<usize>,
    /// The depth, as a multiple of the donors'; at most 1 for `Swap` and `Null`.
    pub depth: f64,
    /// One effect size for all changes, in log2 of the isoform ratio or the expression. By default each is random.
    pub effect: Option<f64>,
}

impl Default for Size {
    fn default() -> Self {
        Self { replicates: None, depth: 1.0, effect: None }
    }
}

/// A simulated sample.
#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    /// The condition and the replicate number, such as `control1`.
    pub name: String,
    /// `control`, `sham` or `treated`.
    pub condition: &'static str,
    /// The donor column that supplies the counts, if the scenario uses real samples.
    pub donor: Option<String>,
}

impl Sample {
    pub(super) fn is_treated(&self) -> bool {
        self.condition == TREATED
    }
}

/// Lists the samples of an experiment, controls first, without their donor columns.
pub(super) fn list_samples(scenario: Scenario, size: &Size) -> Vec<Sample> {
    let replicates = size.replicates.unwrap_or(if scenario == Scenario::Permuted { 6 } else { 3 });
    let groups: &[_] = match scenario {
        Scenario::ThreeGroups => &[("control", replicates), ("sham", replicates), (TREATED, 2 * replicates)],
        _ => &[("control", replicates), (TREATED, replicates)],
    };
    let create_samples = |&(condition, count)| {
        (1..=count).map(move |replicate| Sample { name: format!("{condition}{replicate}"), condition, donor: None })
    };
    groups.iter().flat_map(create_samples).collect()
}
