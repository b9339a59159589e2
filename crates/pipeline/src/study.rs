//! Reading and validating the inputs of `compare`, `check` and `shard`.

use isodelta_formats::sheet::Sheet;
use isodelta_stats::design::{Design, DesignError};

use crate::design::{build_design, format_design};
use crate::error::ErrorCollector;
use crate::load::{ErrorMode, InputKind, LoadedExperiment, load_experiment};
use crate::{CompareOptions, Error, Method, Result, RunContext};

/// A design with the data of its samples.
pub(crate) struct Study<T = LoadedExperiment> {
    pub design: Design,
    pub data: T,
}

/// Builds the design, and verifies that every requested method can fit it.
fn build_supported_design(options: &CompareOptions, sheet: &Sheet, run: &RunContext) -> Result<Design> {
    let (methods, allow_one_group) = (options.build_methods()?, options.list_methods() == [Method::Bandits]);
    let design = build_design(&options.design, sheet, allow_one_group, run)?;
    methods.iter().try_for_each(|method| method.check_design(&design))?;
    Ok(design)
}

/// Validates `options`, reads the sheet, builds the design and calls `read_data`, reporting their errors together.
pub(crate) fn read_study_with<T>(
    options: &CompareOptions,
    error_mode: ErrorMode,
    run: &RunContext,
    read_data: impl FnOnce(&Sheet, Option<&Design>) -> Result<T>,
) -> Result<Study<T>> {
    options.input.validate(run)?;
    let (sheet, row_errors) = Sheet::read_valid_rows(run.require_source("samples", &options.samples)?, &run.inputs)?;
    let mut errors = ErrorCollector::default();
    let is_complete = errors.record_result(row_errors.into_result()).is_some();
    let design = match build_supported_design(options, &sheet, run) {
        // Without its invalid rows, a valid design can appear to lack replicates.
        Err(Error::Design(
            DesignError::OneSample | DesignError::Constant { .. } | DesignError::Unreplicated { .. },
        )) if !is_complete => None,
        result => errors.record_result(result),
    };
    if let Some(design) = design.as_ref().filter(|_| is_complete) {
        run.context.progress.inform(&format_design(design));
    }
    let should_read = error_mode == ErrorMode::CollectAll || errors.is_empty();
    let data = should_read.then(|| errors.record_result(read_data(&sheet, design.as_ref()))).flatten();
    errors.into_result(design.zip(data).map(|(design, data)| Study { design, data }))
}

/// Reads the design and the experiment, stopping at the first stage that has an error.
pub(crate) fn read_study(options: &CompareOptions, run: &RunContext) -> Result<Study> {
    read_study_with(options, ErrorMode::FailFast, run, |sheet, design| {
        load_supported(options, sheet, design, ErrorMode::FailFast, run)
    })
}

/// Loads the experiment, and verifies that every requested method can use it.
pub(crate) fn load_supported(
    options: &CompareOptions,
    sheet: &Sheet,
    design: Option<&Design>,
    error_mode: ErrorMode,
    run: &RunContext,
) -> Result<LoadedExperiment> {
    let loaded = load_experiment(options, sheet, design, error_mode, run)?;
    if loaded.kind == InputKind::ClassesWithoutLengths && options.list_methods() != [Method::Empires] {
        let hint = "Use --method empires, or give --lengths, --abundance, or a GTF, GFF3 or FASTA file as --annotation";
        return Err(Error::Option(format!("the class counts have no effective lengths. {hint}")));
    }
    Ok(loaded)
}
