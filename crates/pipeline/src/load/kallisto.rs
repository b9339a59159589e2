//! An experiment from one kallisto run for each sample. Several samples may be in the same run.

use isodelta_formats::kallisto::KallistoRun;
use isodelta_formats::quantifier::find_abundance_table;
use isodelta_formats::{ErrorList, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::classes::{AbundanceTable, LengthSource, load_classes, resolve_abundance_path};
use super::loader::{ForSample, LoadedExperiment, Loader, zip_results};

/// Finds each sample's abundance table: in its own directory, from `--abundance`, or in the sheet's `salmon` column.
fn find_abundance_tables<'a>(loader: &Loader<'a>, runs: &[ForSample<KallistoRun>]) -> Vec<Option<AbundanceTable<'a>>> {
    // salmon's table of the same reads has the names and lengths that `kallisto pseudo` omits.
    let salmon_paths = loader.sheet.resolve_input_paths(Some("salmon")).unwrap_or_default();
    let from_option = AbundanceTable::from_option(loader);
    let find_table = |ForSample { sample, value: run }: &ForSample<KallistoRun>| {
        let directory = run.counts_path.parent().filter(|_| run.is_single_sample());
        let own = directory.and_then(|directory| find_abundance_table(directory, "").ok().flatten());
        let find_salmon =
            || resolve_abundance_path(salmon_paths.get(*sample)?.as_ref().ok()?).map(AbundanceTable::Other);
        own.map(AbundanceTable::Own).or_else(|| from_option.clone()).or_else(find_salmon)
    };
    runs.iter().map(find_table).collect()
}

/// `errors` are those found so far; `runs` lacks their samples.
pub(super) fn load_kallisto_runs(
    loader: &Loader,
    runs: &[ForSample<KallistoRun>],
    mut errors: ErrorList,
) -> Result<LoadedExperiment> {
    loader.fail_fast(&mut errors)?;
    let tables = find_abundance_tables(loader, runs);
    // Each batch lists the indices in `runs` that have the same count file.
    let batches = (0..runs.len()).into_group_map_by(|&index| runs[index].value.counts_path.canonicalize().ok());
    let batches = batches.into_values().sorted().collect_vec();
    let get_name = |index: usize| loader.samples[runs[index].sample];
    loader.progress.begin("Reading samples", batches.len());
    let read_batch = |batch: &Vec<usize>| {
        let names = batch.iter().copied().map(get_name).collect_vec();
        let abundance = tables[batch[0]].as_ref().map(AbundanceTable::as_source);
        let result = runs[batch[0]].value.read_classes(&names, None, abundance, loader.inputs);
        let result = result.inspect(|_| loader.progress.advance(1));
        result.map_err(|error| if let [name] = names[..] { error.with_sample(name) } else { error })
    };
    let read_batches = || ErrorList::collect_results(batches.par_iter().map(read_batch).collect::<Vec<_>>());
    let result = zip_results(rayon::join(read_batches, || loader.read_annotation()));
    let Some((class_tables, annotation)) = errors.record_result(result) else { return Err(errors.into_error()) };
    let mut class_tables = class_tables.into_iter().zip(&batches);
    let Some((mut merged, _)) = class_tables.next() else { return Err(errors.into_error()) };
    for (table, batch) in class_tables {
        errors.record_result(merged.append(table).map_err(|error| error.with_sample(get_name(batch[0]))));
    }
    errors.into_result()?;
    merged.reorder_samples(&batches.concat());
    load_classes(loader, merged, annotation, LengthSource::AbundanceTables(tables))
}
