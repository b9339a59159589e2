//! The columns of a model matrix, ordered, coded and named as by R's `model.matrix`.

use itertools::Itertools;

use super::term::{INTERCEPT, Term, iter_variables, omits_baseline, order_by_degree};
use super::variable::Variable;

/// One multiplicand of a column.
#[derive(Clone, Copy, Debug)]
struct Component {
    variable: usize,
    /// The level whose indicator is taken, or `None` for the value of a numeric variable.
    level: Option<usize>,
}

/// A product of numeric variables and level indicators.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub term: Term,
    components: Vec<Component>,
}

impl Column {
    /// Returns the column's value for a sample. `get_value` maps a variable's index to its value in that sample.
    pub fn compute_value(&self, get_value: impl Fn(usize) -> f64) -> f64 {
        let evaluate = |&Component { variable, level }: &Component| match level {
            Some(level) => f64::from(get_value(variable) == level as f64),
            None => get_value(variable),
        };
        self.components.iter().map(evaluate).product()
    }

    pub fn format_name(&self, variables: &[Variable]) -> String {
        let format_component = |&Component { variable, level }: &Component| {
            let variable = &variables[variable];
            format!("{}{}", variable.name, level.map_or("", |level| &variable.levels[level]))
        };
        match self.term {
            INTERCEPT => "(Intercept)".to_owned(),
            _ => self.components.iter().map(format_component).join(":"),
        }
    }
}

/// Returns the Cartesian product of `lists`, with the first list varying fastest.
pub(super) fn iter_combinations<T: Clone>(lists: Vec<Vec<T>>) -> impl Iterator<Item = Vec<T>> {
    lists.into_iter().rev().multi_cartesian_product().update(|combination| combination.reverse())
}

/// Generates the columns lazily, because a short formula can imply billions.
pub(super) fn iter_columns(terms: &[Term], variables: &[Variable]) -> impl Iterator<Item = Column> {
    order_by_degree(terms).into_iter().flat_map(move |term| {
        let choices = iter_variables(term).map(|variable| match variables[variable].levels.len() {
            0 => vec![Component { variable, level: None }],
            level_count => {
                let first_level = usize::from(omits_baseline(terms, term, variable));
                (first_level..level_count).map(|level| Component { variable, level: Some(level) }).collect()
            }
        });
        iter_combinations(choices.collect()).map(move |components| Column { term, components })
    })
}
