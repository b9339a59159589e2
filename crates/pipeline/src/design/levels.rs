//! Resolving the factor levels that `--reference` and the contrasts name.

use isodelta_formats::contrasts::ContrastRow;
use isodelta_formats::format_list;
use isodelta_stats::design::{Contrast, Formula, Variable};
use itertools::Itertools;

use crate::paths::to_portable_name;
use crate::{Error, Result};

pub(super) struct LevelResolver<'a> {
    pub formula: &'a Formula,
    /// Parallel to the formula's variables.
    pub variables: Vec<Variable>,
}

/// The index of a factor, and the indices of some of its levels.
struct FactorLevels<const N: usize> {
    variable: usize,
    levels: [usize; N],
}

/// Finds a level by its exact name, or else by a unique case-insensitive match.
fn find_level(variable: &Variable, name: &str) -> Option<usize> {
    let matches = variable.levels.iter().positions(|level| level.to_lowercase() == name.to_lowercase());
    variable.find_level(name).or_else(|| matches.exactly_one().ok())
}

impl LevelResolver<'_> {
    /// Whether `name` is the variable's header in the sheet or its name in the formula.
    fn has_name(&self, variable: usize, name: &str) -> bool {
        let names = [&self.variables[variable].name, &self.formula.variables()[variable].name];
        names.iter().any(|candidate| candidate.eq_ignore_ascii_case(name))
    }

    /// Finds the one factor that has all `level_names`, preferring a tested one. An empty `column` matches any factor.
    fn find_factor<const N: usize>(&self, column: &str, level_names: [&str; N]) -> Option<FactorLevels<N>> {
        let match_variable = |variable: usize| {
            let levels = level_names.iter().map(|name| find_level(&self.variables[variable], name.trim()));
            let levels = levels.collect::<Option<Vec<usize>>>()?.try_into().ok()?;
            (column.is_empty() || self.has_name(variable, column)).then_some(FactorLevels { variable, levels })
        };
        let tested = self.formula.iter_tested_variables().filter_map(match_variable).at_most_one().ok()?;
        tested.or_else(|| (0..self.variables.len()).filter_map(match_variable).exactly_one().ok())
    }

    fn format_levels(&self) -> String {
        let format_variable = |variable: &Variable| match variable.is_factor() {
            true => format!("`{}` has {}", variable.name, format_list(&variable.levels)),
            false => format!("`{0}` is a number, unless --design has factor({0})", variable.name),
        };
        self.variables.iter().map(format_variable).join("; ")
    }

    /// Sets the baseline that `reference` names, as `LEVEL` or `COLUMN=LEVEL`.
    pub fn apply_reference(&mut self, reference: &str) -> Result<()> {
        let find_qualified =
            || reference.split_once('=').and_then(|(column, level)| self.find_factor(column.trim(), [level]));
        let Some(FactorLevels { variable, levels: [level] }) =
            self.find_factor("", [reference]).or_else(find_qualified)
        else {
            return Err(Error::Option(format!(
                "--reference `{reference}` is not a level of exactly one factor: {}. Write LEVEL or COLUMN=LEVEL",
                self.format_levels()
            )));
        };
        self.variables[variable].set_baseline(level);
        Ok(())
    }

    fn build_contrast(&self, name: &str, column: &str, treatment: &str, baseline: &str) -> Option<Contrast> {
        let FactorLevels { variable, levels: [treatment, baseline] } =
            self.find_factor(column, [treatment, baseline])?;
        (treatment != baseline).then(|| Contrast { name: to_portable_name(name), variable, treatment, baseline })
    }

    /// Parses `TREATMENT-vs-BASELINE`. A level may itself contain `-vs-`, so every occurrence is tried.
    pub fn parse_contrast(&self, text: &str) -> Result<Contrast> {
        let mut delimiters = ["-vs-", "_vs_", " vs "].into_iter().flat_map(|delimiter| text.match_indices(delimiter));
        let split_at = |(offset, delimiter): (usize, &str)| {
            self.build_contrast(text, "", &text[..offset], &text[offset + delimiter.len()..])
        };
        delimiters.find_map(split_at).ok_or_else(|| {
            Error::Option(format!(
                "--contrast `{text}` does not name two levels of one factor: {}. Write TREATMENT-vs-BASELINE",
                self.format_levels()
            ))
        })
    }

    /// Resolves a row of a contrast sheet. The error is a message without a location.
    pub fn resolve_contrast_row(&self, row: &ContrastRow) -> std::result::Result<Contrast, String> {
        let is_in_design = |name: &String| (0..self.variables.len()).any(|variable| self.has_name(variable, name));
        if let Some(missing) = row.blocking.iter().find(|name| !is_in_design(name)) {
            return Err(format!("the contrast blocks on `{missing}`, which the design lacks"));
        }
        let ContrastRow { variable, treatment, baseline, .. } = row;
        let name = if row.name.is_empty() { format!("{treatment}-vs-{baseline}") } else { row.name.clone() };
        self.build_contrast(&name, variable, treatment, baseline).ok_or_else(|| {
            let factor = if variable.is_empty() { "one factor".to_owned() } else { format!("`{variable}`") };
            format!(
                "`{treatment}` and `{baseline}` are not two levels of {factor} in the design: {}",
                self.format_levels()
            )
        })
    }
}
