//! An experiment from `--counts`, one source that holds all samples.

use std::path::{Path, PathBuf};

use isodelta_formats::annotation::JoinedAnnotation;
use isodelta_formats::counts::Counts;
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::{CellAssignments, Error, Result, Source};
use isodelta_model::Experiment;

use super::classes::{AbundanceTable, LengthSource, load_classes};
use super::loader::{InputKind, LoadedExperiment, Loader, join_annotation, zip_results};

/// nf-core/rnaseq writes the effective lengths beside its merged counts.
fn find_sibling_lengths(counts_path: &Path) -> Option<PathBuf> {
    let name = counts_path.file_name()?.to_str().filter(|name| name.contains(".transcript_counts."))?;
    let lengths_name = name.replace(".transcript_counts.", ".transcript_lengths.");
    Some(counts_path.with_file_name(lengths_name)).filter(|path| path.is_file())
}

pub(super) fn load_count_table(loader: &Loader, source: Source) -> Result<LoadedExperiment> {
    loader.progress.begin("Reading the counts", 1);
    let (sources, inputs, samples) = (loader.sources, loader.inputs, &loader.samples);
    let abundance = AbundanceTable::from_option(loader);
    let sibling_lengths = source
        .as_path()
        .filter(|_| sources.lengths.is_none() && !loader.options.no_length_correction)
        .and_then(find_sibling_lengths);
    let read_counts = || {
        let cells = sources.cells.map(|cells| CellAssignments::read(cells, inputs)).transpose()?;
        Counts::read(source, loader.sheet, cells.as_ref(), abundance.as_ref().map(AbundanceTable::as_source), inputs)
    };
    let read_lengths = || {
        let lengths = sources.lengths.or(sibling_lengths.as_ref().map(Source::from));
        lengths.map(|lengths| Matrix::read(lengths, FeatureKind::Transcripts, samples, inputs)).transpose()
    };
    let (counts, (annotation, lengths)) =
        zip_results(rayon::join(read_counts, || zip_results((loader.read_annotation(), read_lengths()))))?;
    let matrix = match counts {
        Counts::Transcripts(_) if abundance.is_some() => {
            return Err(Error::new(
                source.name(),
                "has no classes, which --abundance is for",
                "Give --lengths instead",
            ));
        }
        Counts::Transcripts(matrix) => matrix,
        Counts::Classes(table) => {
            let lengths = match lengths {
                Some(matrix) => LengthSource::Matrix(matrix.into()),
                None => LengthSource::AbundanceTables(vec![abundance; samples.len()]),
            };
            return load_classes(loader, *table, annotation, lengths);
        }
    };
    let JoinedAnnotation { catalog, ids, matching_steps, transcript_models, mut notes, .. } =
        join_annotation(annotation, source.name(), &matrix.names, &matrix.genes, &matrix.sum_rows())?;
    notes.extend(match (&lengths, sibling_lengths) {
        (None, _) if loader.options.no_length_correction => None,
        (None, _) => Some("Without --lengths, counts are taken to be proportional to transcript abundance".to_owned()),
        (_, path) => path.map(|path| format!("Effective lengths were taken from {}", path.display())),
    });
    let lengths = lengths.map(|lengths| lengths.into_lengths(&matrix.names, &ids)).transpose()?;
    Ok(LoadedExperiment {
        experiment: Experiment::from_columns(catalog, samples, matrix.into_columns(&ids), lengths),
        kind: InputKind::CountTable,
        matching_steps,
        transcript_models,
        read_totals: vec![None; samples.len()],
        notes,
        used_options: Vec::new(),
    })
}
