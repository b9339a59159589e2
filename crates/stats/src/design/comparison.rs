//! Comparisons: groups of samples, and effects as linear combinations of the group means.

use itertools::{Itertools, izip};

use super::columns::{Column, iter_combinations};
use super::term::{Term, iter_variables, omits_baseline};
use super::variable::Variable;
use crate::vector::add_scaled;

/// A request to compare two levels of a factor.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// The name of the resulting comparison.
    pub name: String,
    /// The index of the factor among the design's variables.
    pub variable: usize,
    /// The index of the treatment level.
    pub treatment: usize,
    /// The index of the baseline level.
    pub baseline: usize,
}

/// One combination of values of the tested variables, such as one condition.
#[derive(Clone, Debug)]
pub struct Group {
    /// The level, or the levels joined by `:`.
    pub name: String,
    /// The mean row of the model matrix if every sample had this combination.
    pub(crate) mean_row: Vec<f64>,
    /// The indices of the samples that have this combination, ascending.
    pub samples: Vec<usize>,
}

/// A linear combination of group means: a difference, a difference of differences, or a slope.
#[derive(Clone, Debug)]
pub struct Effect {
    /// For example, `treated-vs-control`.
    pub name: String,
    /// The weight of each group.
    pub weights: Vec<f64>,
    /// The same combination as weights of the model's coefficients.
    pub(crate) contrast: Vec<f64>,
}

/// The null hypothesis that a set of effects are all zero.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The name of the tested term or of the contrast.
    pub name: String,
    /// The groups, baseline first.
    pub groups: Vec<Group>,
    /// The effects that are tested jointly.
    pub effects: Vec<Effect>,
}

/// A value assigned to the variable with index `variable`.
struct Assignment {
    variable: usize,
    value: f64,
}

/// A named linear combination of the values of one [`Coding`].
struct MarginalEffect {
    name: String,
    weights: Vec<f64>,
}

/// The values that one variable takes in a comparison, and the effects among them.
struct Coding {
    variable: usize,
    values: Vec<f64>,
    effects: Vec<MarginalEffect>,
}

impl Coding {
    /// Codes `levels` as differences from the first if `has_baseline`, and as separate means otherwise.
    fn from_levels(variables: &[Variable], variable: usize, levels: &[usize], has_baseline: bool) -> Self {
        let names = &variables[variable].levels;
        let build_effect = |index: usize| {
            let mut weights = vec![0.0; levels.len()];
            weights[index] = 1.0;
            if !has_baseline {
                return MarginalEffect { name: names[levels[index]].clone(), weights };
            }
            weights[0] = -1.0;
            MarginalEffect { name: format!("{}-vs-{}", names[levels[index]], names[levels[0]]), weights }
        };
        let effects = (usize::from(has_baseline)..levels.len()).map(build_effect).collect();
        Self { variable, values: levels.iter().map(|&level| level as f64).collect(), effects }
    }

    /// Codes a numeric variable as the slope between its minimum and its maximum.
    fn from_numeric(variables: &[Variable], variable: usize) -> Self {
        let (min, max) = variables[variable].compute_range().into_inner();
        let weight = (max - min).recip();
        let slope = MarginalEffect { name: variables[variable].name.clone(), weights: vec![-weight, weight] };
        Self { variable, values: vec![min, max], effects: vec![slope] }
    }
}

impl Comparison {
    pub(super) fn from_term(
        name: String,
        term: Term,
        terms: &[Term],
        variables: &[Variable],
        columns: &[Column],
    ) -> Self {
        let code_variable = |variable: usize| match variables[variable].levels.len() {
            0 => Coding::from_numeric(variables, variable),
            level_count => {
                let levels = (0..level_count).collect_vec();
                Coding::from_levels(variables, variable, &levels, omits_baseline(terms, term, variable))
            }
        };
        Self::new(name, &iter_variables(term).map(code_variable).collect_vec(), variables, columns)
    }

    pub(super) fn from_contrast(contrast: &Contrast, variables: &[Variable], columns: &[Column]) -> Self {
        let coding = Coding::from_levels(variables, contrast.variable, &[contrast.baseline, contrast.treatment], true);
        Self::new(contrast.name.clone(), &[coding], variables, columns)
    }

    /// Groups are the Cartesian product of the codings' values, and effects the tensor product of their effects.
    fn new(name: String, codings: &[Coding], variables: &[Variable], columns: &[Column]) -> Self {
        let iter_indices = |get_count: fn(&Coding) -> usize| {
            iter_combinations(codings.iter().map(|coding| (0..get_count(coding)).collect_vec()).collect())
        };
        let cells = iter_indices(|coding| coding.values.len()).collect_vec();
        let build_group = |cell: &Vec<usize>| {
            let assignments = izip!(codings, cell)
                .map(|(coding, &index)| Assignment { variable: coding.variable, value: coding.values[index] });
            Group::new(&assignments.collect_vec(), variables, columns)
        };
        let groups = cells.iter().map(build_group).collect_vec();
        let build_effect = |indices: Vec<usize>| {
            let marginals = izip!(codings, indices).map(|(coding, index)| &coding.effects[index]).collect_vec();
            let compute_weight =
                |cell: &Vec<usize>| izip!(&marginals, cell).map(|(marginal, &index)| marginal.weights[index]).product();
            let weights: Vec<f64> = cells.iter().map(compute_weight).collect();
            let mut contrast = vec![0.0; columns.len()];
            for (group, &weight) in groups.iter().zip(&weights) {
                add_scaled(&mut contrast, weight, &group.mean_row);
            }
            Effect { name: marginals.iter().map(|marginal| &marginal.name).join(":"), weights, contrast }
        };
        let effects = iter_indices(|coding| coding.effects.len()).map(build_effect).collect();
        Self { name, groups, effects }
    }
}

impl Group {
    fn new(assignments: &[Assignment], variables: &[Variable], columns: &[Column]) -> Self {
        let sample_count = variables[0].values.len();
        let get_value = |variable: usize, sample: usize| {
            let assignment = assignments.iter().find(|assignment| assignment.variable == variable);
            assignment.map_or(variables[variable].values[sample], |assignment| assignment.value)
        };
        let compute_mean = |column: &Column| {
            let values = (0..sample_count).map(|sample| column.compute_value(|variable| get_value(variable, sample)));
            values.sum::<f64>() / sample_count as f64
        };
        let is_in_group = |&sample: &usize| {
            assignments.iter().all(|&Assignment { variable, value }| variables[variable].values[sample] == value)
        };
        Self {
            name: assignments
                .iter()
                .map(|&Assignment { variable, value }| variables[variable].format_value(value))
                .join(":"),
            mean_row: columns.iter().map(compute_mean).collect(),
            samples: (0..sample_count).filter(is_in_group).collect(),
        }
    }
}
