//! Model matrices and comparisons, built from a formula and the columns of the sample sheet.

mod columns;
mod comparison;
mod error;
mod formula;
mod term;
mod variable;

use std::ops::Range;

use itertools::Itertools;

use crate::basis::Basis;
use crate::vector::dot;
use columns::{Column, iter_columns};
pub use comparison::{Comparison, Contrast, Effect, Group};
pub use error::DesignError;
use error::MAX_COEFFICIENTS;
pub use formula::{Formula, FormulaVariable, VariableType};
use term::{INTERCEPT, Term, iter_variables, merge_terms};
pub use variable::Variable;

/// A column is named in a collinearity error if its relative contribution to the null vector exceeds this.
const COLLINEARITY_TOLERANCE: f64 = 1e-7;

/// A column of the model matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelColumn {
    /// The name of the coefficient, as in R.
    pub name: String,
    /// One value per sample.
    pub values: Vec<f64>,
}

/// A linear model of the samples, with the comparisons to test in it.
///
/// ```
/// use isodelta_stats::design::{Design, Formula, Variable};
///
/// let formula = Formula::parse("~ age + condition")?;
/// let age = Variable::new_numeric("age", vec![31.0, 45.0, 52.0, 38.0, 60.0]);
/// let condition = Variable::new_factor("condition", &["control", "control", "control", "treated", "treated"]);
/// let design = Design::new(&formula, vec![age, condition], &[], false)?;
/// assert_eq!(design.residual_df(), 2);
/// assert_eq!(design.comparisons()[0].effects[0].name, "treated-vs-control");
/// # Ok::<(), isodelta_stats::design::DesignError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    variables: Vec<Variable>,
    terms: Vec<Term>,
    columns: Vec<Column>,
    comparisons: Vec<Comparison>,
    /// Each sample's level of the largest untested factor. Centring within these blocks absorbs that factor and the
    /// intercept, so the cost of a fit does not grow with the number of levels.
    pub(crate) blocks: Vec<usize>,
    pub(crate) block_count: usize,
    /// The values of the columns that are not absorbed.
    pub(crate) regressors: Vec<Vec<f64>>,
    /// The indices of the tested term's columns in `regressors`.
    tested_regressors: Range<usize>,
}

impl Design {
    /// Builds the model, in which the last term written is tested. `variables` follow [`Formula::variables`].
    ///
    /// With `allow_one_group`, a design of a single factor may have one level, and then has no effect to test.
    pub fn new(
        formula: &Formula,
        variables: Vec<Variable>,
        contrasts: &[Contrast],
        allow_one_group: bool,
    ) -> Result<Self, DesignError> {
        let terms = formula.terms.clone();
        let sample_count = variables[0].values.len();
        if sample_count == 1 {
            return Err(DesignError::OneSample);
        }
        for variable in iter_variables(merge_terms(terms.iter().copied())).map(|index| &variables[index]) {
            let (min, max) = variable.compute_range().into_inner();
            if min == max && !(allow_one_group && variables.len() == 1 && variable.is_factor()) {
                let value = variable.levels.first().cloned().unwrap_or_else(|| min.to_string());
                return Err(DesignError::Constant { column: variable.name.clone(), value });
            }
        }
        // One column beyond either limit is enough for `check_rank` to reject the design.
        let columns = iter_columns(&terms, &variables).take(sample_count.min(MAX_COEFFICIENTS) + 1).collect_vec();
        let mut design = Self {
            blocks: vec![0; sample_count],
            block_count: 1,
            regressors: Vec::new(),
            tested_regressors: 0..0,
            comparisons: Vec::new(),
            variables,
            terms,
            columns,
        };
        design.check_rank()?;
        design.add_comparisons(contrasts);
        Ok(design)
    }

    fn check_rank(&self) -> Result<(), DesignError> {
        let sample_count = self.sample_count();
        if self.columns.len() > MAX_COEFFICIENTS {
            return Err(DesignError::TooLarge { columns: self.quote_terms(&self.terms) });
        }
        let mut basis = Basis::new(sample_count, self.columns.len());
        let mut norms = Vec::new();
        for column in &self.columns {
            let values = self.compute_column_values(column);
            let squared_norm = dot(&values, &values);
            norms.push(squared_norm.sqrt());
            basis.add_column(&values, squared_norm);
            let Some(null_vector) = basis.null_space().first() else { continue };
            let coefficient = column.format_name(&self.variables);
            if squared_norm == 0.0 {
                return Err(DesignError::EmptyCell { columns: self.quote_terms(&[column.term]), coefficient });
            }
            let collinear_terms = (0..norms.len())
                .filter(|&index| null_vector[index].abs() * norms[index] > COLLINEARITY_TOLERANCE * squared_norm.sqrt())
                .map(|index| self.columns[index].term);
            let columns = self.quote_terms(&collinear_terms.dedup().collect_vec());
            return Err(DesignError::Confounded { columns, coefficient });
        }
        if self.columns.len() == sample_count {
            return Err(DesignError::Unreplicated { columns: self.quote_terms(&self.terms), sample_count });
        }
        Ok(())
    }

    /// Returns the factor with most levels that is in no interaction, contrast or tested term.
    fn find_absorbable_factor(&self, tested_term: Term, contrasts: &[Contrast]) -> Option<usize> {
        let interactions = self.terms.iter().copied().filter(|term| term.count_ones() > 1);
        let excluded = merge_terms(interactions.chain(contrasts.iter().map(|contrast| 1 << contrast.variable)));
        iter_variables(merge_terms(self.terms.iter().copied()) & !excluded & !tested_term)
            .filter(|&index| self.variables[index].is_factor())
            .max_by_key(|&index| self.variables[index].levels.len())
    }

    fn add_comparisons(&mut self, contrasts: &[Contrast]) {
        let tested_term = self.terms[self.terms.len() - 1];
        let absorbed_factor = self.find_absorbable_factor(tested_term, contrasts);
        if let Some(factor) = absorbed_factor.map(|index| &self.variables[index]) {
            self.blocks = factor.values.iter().map(|&level| level as usize).collect();
            self.block_count = factor.levels.len();
        }
        let absorbed_term = absorbed_factor.map(|index| 1 << index);
        let is_regressor = |column: &&Column| column.term != INTERCEPT && Some(column.term) != absorbed_term;
        let columns = self.columns.iter().filter(is_regressor).cloned().collect_vec();
        self.regressors = columns.iter().map(|column| self.compute_column_values(column)).collect();
        let start = columns.iter().take_while(|column| column.term != tested_term).count();
        self.tested_regressors = start..start + columns.iter().filter(|column| column.term == tested_term).count();

        let name = self.format_term(tested_term);
        self.comparisons = vec![Comparison::from_term(name, tested_term, &self.terms, &self.variables, &columns)];
        self.comparisons
            .extend(contrasts.iter().map(|contrast| Comparison::from_contrast(contrast, &self.variables, &columns)));
    }

    /// Returns a copy in which sample i has the tested columns of sample `order[i]`. It has the main comparison only.
    pub(crate) fn permute_tested_term(&self, order: &[usize]) -> Self {
        let mut permuted = self.clone();
        permuted.comparisons.truncate(1);
        for column in self.tested_regressors.clone() {
            permuted.regressors[column] = order.iter().map(|&source| self.regressors[column][source]).collect();
        }
        for group in &mut permuted.comparisons[0].groups {
            group.samples = order.iter().positions(|source| group.samples.binary_search(source).is_ok()).collect();
        }
        permuted
    }

    fn compute_column_values(&self, column: &Column) -> Vec<f64> {
        let compute_value = |sample: usize| column.compute_value(|variable| self.variables[variable].values[sample]);
        (0..self.sample_count()).map(compute_value).collect()
    }

    fn format_term(&self, term: Term) -> String {
        iter_variables(term).map(|index| &self.variables[index].name).join(":")
    }

    fn quote_terms(&self, terms: &[Term]) -> String {
        terms
            .iter()
            .filter(|&&term| term != INTERCEPT)
            .map(|&term| format!("`{}`", self.format_term(term)))
            .join(" and ")
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.blocks.len()
    }

    /// The residual degrees of freedom.
    pub fn residual_df(&self) -> usize {
        self.sample_count() - self.columns.len()
    }

    /// Formats the formula with its terms expanded.
    pub fn format_formula(&self) -> String {
        format!("~ {}", self.terms.iter().map(|&term| self.format_term(term)).join(" + "))
    }

    /// The variables that occur in a term.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        iter_variables(merge_terms(self.terms.iter().copied())).map(|index| &self.variables[index])
    }

    /// The main comparison, which tests the last term, followed by one for each contrast.
    pub fn comparisons(&self) -> &[Comparison] {
        &self.comparisons
    }

    /// Returns the columns of the model matrix.
    pub fn iter_model_columns(&self) -> impl Iterator<Item = ModelColumn> {
        self.columns.iter().map(|column| ModelColumn {
            name: column.format_name(&self.variables),
            values: self.compute_column_values(column),
        })
    }
}
