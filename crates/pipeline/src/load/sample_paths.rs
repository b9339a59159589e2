//! Detecting what each sample's path holds, and dispatching to its loader.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use isodelta_formats::kallisto::KallistoRun;
use isodelta_formats::quantifier::{QuantifierOutput, find_abundance_table};
use isodelta_formats::{Error, ErrorList, ExtractedArchive, Result, format_list, quote_value};
use itertools::Itertools;
use rayon::prelude::*;

use super::kallisto::load_kallisto_runs;
use super::loader::{ForSample, LoadedExperiment, Loader};
use super::quantified::load_quantified;

enum SampleFiles {
    Quantified(Box<QuantifierOutput>),
    /// The run may hold other samples too.
    KallistoClasses(KallistoRun),
}

struct LocatedSample<'a> {
    files: SampleFiles,
    /// A file that no other sample may have.
    exclusive_path: Option<PathBuf>,
    archive: Option<ExtractedArchive<'a>>,
}

fn locate_sample<'a>(loader: &Loader<'a>, path: &Path, name: &str) -> Result<LocatedSample<'a>> {
    let archive = ExtractedArchive::extract_if_tar(path, loader.inputs)?;
    let content_path = archive.as_ref().map_or_else(|| path.to_owned(), ExtractedArchive::find_content_directory);
    let files = KallistoRun::locate(&content_path).and_then(|run| match run {
        Some(run) => Ok(SampleFiles::KallistoClasses(run)),
        None => QuantifierOutput::locate(&content_path, name, loader.inputs).map(Box::new).map(SampleFiles::Quantified),
    });
    let files =
        files.map_err(|error| archive.iter().fold(error, |error, archive| archive.rewrite_error_paths(error)))?;
    let exclusive_path = match &files {
        _ if archive.is_some() => Some(path.to_owned()),
        SampleFiles::Quantified(output) => Some(output.table_path.clone()),
        SampleFiles::KallistoClasses(run) => run.is_single_sample().then(|| run.counts_path.clone()),
    };
    Ok(LocatedSample { files, exclusive_path, archive })
}

fn reject_repeated_files(loader: &Loader, located: &[ForSample<LocatedSample>], errors: &mut ErrorList) {
    let mut samples_by_path = HashMap::new();
    for ForSample { sample, value } in located {
        if let Some(path) = &value.exclusive_path
            && let Some(other) = samples_by_path.insert(path.canonicalize().unwrap_or_else(|_| path.clone()), *sample)
        {
            let [other, name] = [other, *sample].map(|sample| quote_value(loader.samples[sample]));
            let message = format!("samples {other} and {name} are the same file, {}", path.display());
            let hint = "Give each sample its own, or a table of all with --counts";
            errors.push(loader.sheet.build_error(*sample, message, hint));
        }
    }
}

/// Rejects the samples whose index hash differs from the most frequent one.
fn reject_other_indexes(loader: &Loader, outputs: &[ForSample<QuantifierOutput>], errors: &mut ErrorList) {
    let hashed =
        outputs.iter().filter_map(|output| Some((output.value.metadata.index_seq_hash()?, output))).collect_vec();
    let frequencies = hashed.iter().map(|&(hash, _)| hash).counts();
    let Some(&(expected_hash, expected)) = hashed.iter().rev().max_by_key(|(hash, _)| frequencies[hash]) else {
        return;
    };
    for (_, ForSample { sample, value: output }) in hashed.iter().filter(|&&(hash, _)| hash != expected_hash) {
        let message = format!(
            "was quantified against another reference than {}, by the index_seq_hash of their meta_info.json",
            quote_value(loader.samples[expected.sample])
        );
        let error = Error::new(&output.table_path, message, "Quantify all samples against one index");
        errors.push(error.with_sample(loader.samples[*sample]));
    }
}

/// Adds the abundance table of each of `runs` to `outputs`. Mixing classes and estimates would confound the comparison.
fn fall_back_to_estimates(
    loader: &Loader,
    runs: Vec<ForSample<KallistoRun>>,
    outputs: &mut Vec<ForSample<QuantifierOutput>>,
    errors: &mut ErrorList,
) {
    for ForSample { sample, value: run } in runs {
        let name = loader.samples[sample];
        let table = run.counts_path.parent().and_then(|directory| find_abundance_table(directory, name).ok().flatten());
        match table.and_then(|table| QuantifierOutput::locate(&table, name, loader.inputs).ok()) {
            Some(value) => outputs.push(ForSample { sample, value }),
            None => {
                let others = format_list(outputs.iter().map(|output| loader.samples[output.sample]));
                let message = format!("has only kallisto's classes, but {others} have estimates");
                errors.push(
                    Error::new(&run.counts_path, message, "Quantify all samples in the same way").with_sample(name),
                );
            }
        }
    }
    outputs.sort_by_key(|output| output.sample);
}

/// Loads the samples from their `paths`, of which some may be errors.
pub(super) fn load_sample_paths(loader: &Loader, paths: Vec<Result<PathBuf>>) -> Result<LoadedExperiment> {
    let mut errors = ErrorList::default();
    let locate_path = |(path, name): (Result<PathBuf>, &&str)| {
        locate_sample(loader, &path?, name).map_err(|error| error.with_sample(name))
    };
    let results: Vec<_> = paths.into_par_iter().zip(&loader.samples).map(locate_path).collect();
    let keep_valid = |(sample, result)| Some(ForSample { sample, value: errors.record_result(result)? });
    let located = results.into_iter().enumerate().filter_map(keep_valid).collect_vec();
    reject_repeated_files(loader, &located, &mut errors);

    let (mut outputs, mut runs, mut archives) = (Vec::new(), Vec::new(), Vec::new());
    for ForSample { sample, value: LocatedSample { files, archive, .. } } in located {
        archives.extend(archive);
        match files {
            SampleFiles::Quantified(value) => outputs.push(ForSample { sample, value: *value }),
            SampleFiles::KallistoClasses(value) => runs.push(ForSample { sample, value }),
        }
    }
    let result = if outputs.is_empty() && !runs.is_empty() {
        load_kallisto_runs(loader, &runs, errors)
    } else {
        fall_back_to_estimates(loader, runs, &mut outputs, &mut errors);
        reject_other_indexes(loader, &outputs, &mut errors);
        load_quantified(loader, &outputs, errors)
    };
    result.map_err(|error| archives.iter().fold(error, |error, archive| archive.rewrite_error_paths(error)))
}
