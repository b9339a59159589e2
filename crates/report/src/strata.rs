//! Partitions the samples into strata, which are plotted together.

use std::collections::BTreeMap;

use isodelta_stats::design::{Design, Variable};
use isodelta_stats::vector::sort_ascending;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A numeric variable with more distinct values is binned.
const MAX_BINS: usize = 5;

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Stratum {
    pub name: String,
    /// The index of the comparison's group that has exactly these samples.
    pub group: Option<usize>,
    pub samples: Vec<usize>,
}

/// A variable as a factor.
struct Levels {
    names: Vec<String>,
    /// Each sample's index into `names`.
    indices: Vec<usize>,
}

fn discretise_variable(variable: &Variable) -> Levels {
    if variable.is_factor() {
        let indices = variable.values.iter().map(|&level| level as usize).collect();
        return Levels { names: variable.levels.clone(), indices };
    }
    let mut distinct_values = variable.values.clone();
    sort_ascending(&mut distinct_values);
    distinct_values.dedup();
    let bins = distinct_values.chunks(distinct_values.len().div_ceil(MAX_BINS)).collect_vec();
    let format_bin = |bin: &&[f64]| match bin {
        [min, .., max] => format!("{} {min} to {max}", variable.name),
        _ => format!("{}={}", variable.name, bin[0]),
    };
    let find_bin = |&value: &f64| bins.partition_point(|bin| bin[0] <= value) - 1;
    Levels { names: bins.iter().map(format_bin).collect(), indices: variable.values.iter().map(find_bin).collect() }
}

/// Returns one stratum for each combination of levels of `variables` that has samples.
pub(crate) fn stratify_samples(variables: &[&Variable], sample_count: usize) -> Vec<Stratum> {
    let factors = variables.iter().copied().map(discretise_variable).collect_vec();
    let mut strata: BTreeMap<Vec<usize>, Stratum> = BTreeMap::new();
    for sample in 0..sample_count {
        let create_stratum = || Stratum {
            name: factors.iter().map(|levels| &levels.names[levels.indices[sample]]).join(":"),
            group: None,
            samples: Vec::new(),
        };
        let key = factors.iter().map(|levels| levels.indices[sample]).collect();
        strata.entry(key).or_insert_with(create_stratum).samples.push(sample);
    }
    strata.into_values().collect()
}

/// The variables of the tested term.
pub(crate) fn list_tested_variables(design: &Design) -> Vec<&Variable> {
    let term = format!(":{}:", design.comparisons()[0].name);
    design.variables().filter(|variable| term.contains(&format!(":{}:", variable.name))).collect()
}
