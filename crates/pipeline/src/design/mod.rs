//! Building a [`Design`] from the sample sheet and the options.

mod levels;
mod summary;

use isodelta_formats::contrasts::read_contrasts;
use isodelta_formats::sheet::Sheet;
use isodelta_stats::design::{Contrast, Design, Formula, FormulaVariable, Variable, VariableType};
use itertools::Itertools;
use levels::LevelResolver;
pub(crate) use summary::format_design;

use crate::error::ErrorCollector;
use crate::{DesignOptions, Error, Result, RunContext};

/// Reads one variable. Its baseline is the level that a data frame declares, or else, if it `is_tested`, the level
/// of the sheet's first row.
fn read_variable(sheet: &Sheet, term: &FormulaVariable, is_tested: bool) -> Result<Variable> {
    let column = sheet.read_variable(&term.name)?;
    let is_inferred = term.declared_type == VariableType::Inferred;
    if term.declared_type == VariableType::Numeric || is_inferred && column.is_numeric() {
        return Ok(Variable::new_numeric(column.header, column.parse_numbers()?));
    }
    if is_inferred {
        column.reject_similar_levels()?;
    }
    let mut variable = Variable::new_factor(column.header, &column.values);
    if is_tested {
        variable.set_baseline(variable.values[sheet.find_first_sample()] as usize);
    }
    if let Some(level) = column.baseline.and_then(|level| variable.find_level(level.trim())) {
        variable.set_baseline(level);
    }
    Ok(variable)
}

fn resolve_contrasts(
    options: &DesignOptions,
    resolver: &LevelResolver,
    run: &RunContext,
    errors: &mut ErrorCollector,
) -> Vec<Contrast> {
    let arguments = options.contrast.iter().unique();
    let mut contrasts = arguments.filter_map(|text| errors.record_result(resolver.parse_contrast(text))).collect_vec();
    if let Some(source) = run.find_source("contrasts", options.contrasts.as_ref()) {
        for row in errors.record_result(read_contrasts(source, &run.inputs)).unwrap_or_default() {
            contrasts.extend(errors.record_result(resolver.resolve_contrast_row(&row).map_err(|message| {
                let error = isodelta_formats::Error::new(source.name(), message, "Correct the contrast, or --design");
                row.line.into_iter().fold(error, isodelta_formats::Error::with_line)
            })));
        }
    }
    for name in contrasts.iter().map(|contrast| contrast.name.to_lowercase()).duplicates() {
        errors
            .push(Error::Option(format!("two contrasts would be written to contrasts/{name}. Give each its own name")));
    }
    contrasts
}

/// Builds the design, and reports all errors in `options` together.
pub(crate) fn build_design(
    options: &DesignOptions,
    sheet: &Sheet,
    allow_one_group: bool,
    run: &RunContext,
) -> Result<Design> {
    let formula = Formula::parse(&options.formula)?;
    let read_term = |(index, term)| read_variable(sheet, term, formula.iter_tested_variables().contains(&index));
    let variables = ErrorCollector::collect_results(formula.variables().iter().enumerate().map(read_term))?;
    let (mut resolver, mut errors) = (LevelResolver { formula: &formula, variables }, ErrorCollector::default());
    for reference in &options.reference {
        errors.record_result(resolver.apply_reference(reference));
    }
    let contrasts = resolve_contrasts(options, &resolver, run, &mut errors);
    let design = errors.record_result(Design::new(&formula, resolver.variables, &contrasts, allow_one_group));
    errors.into_result(design)
}
