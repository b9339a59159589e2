//! An experiment from class counts that come without a quantifier's estimates and effective lengths.

use std::path::{Path, PathBuf};

use isodelta_formats::annotation::{Annotation, EmbeddedGenes, JoinedAnnotation};
use isodelta_formats::class_table::{ClassSample, ClassTable};
use isodelta_formats::matrix::Matrix;
use isodelta_formats::quantifier::{Abundance, Reference, find_abundance_table};
use isodelta_formats::{ErrorList, Result, Source};
use isodelta_model::{ClassCount, ClassInterner, Experiment, Sample, TranscriptSets};
use isodelta_quant::{CONSTANT_EFFECTIVE_LENGTH, FragmentLengths, LengthMoments, estimate_reads};
use itertools::Itertools;
use rayon::prelude::*;

use super::loader::{InputKind, LoadedExperiment, Loader, join_annotation};

/// The fragment length distribution that is assumed if none was measured.
const DEFAULT_FRAGMENT_LENGTH: LengthMoments = LengthMoments { mean: 200.0, sd: 80.0 };
const MAX_DEFAULT_FRAGMENT_LENGTH: usize = 1000;

/// An abundance table that supplies a sample's effective lengths.
#[derive(Clone)]
pub(super) enum AbundanceTable<'a> {
    /// From the sample's own run, so its estimates apply too.
    Own(PathBuf),
    /// From another run against the same index.
    Other(PathBuf),
    /// The same, in memory.
    InMemory(Source<'a>),
}

/// `path` itself if it is a file, and otherwise the abundance table in that directory.
pub(super) fn resolve_abundance_path(path: &Path) -> Option<PathBuf> {
    if path.is_dir() { find_abundance_table(path, "").ok().flatten() } else { Some(path.to_owned()) }
}

impl<'a> AbundanceTable<'a> {
    /// The table of `--abundance`. A directory without a table is kept, so that reading it reports the error.
    pub fn from_option(loader: &Loader<'a>) -> Option<Self> {
        loader.sources.abundance.map(|source| match source.as_path() {
            Some(path) => Self::Other(resolve_abundance_path(path).unwrap_or_else(|| path.to_owned())),
            None => Self::InMemory(source),
        })
    }

    pub fn as_source(&self) -> Source<'_> {
        match self {
            Self::Own(path) | Self::Other(path) => path.into(),
            Self::InMemory(source) => *source,
        }
    }
}

/// The source of the effective lengths. If a sample has no table, all lengths are computed from the annotation.
pub(super) enum LengthSource<'a> {
    Matrix(Box<Matrix>),
    AbundanceTables(Vec<Option<AbundanceTable<'a>>>),
}

/// The per-transcript values of a sample that are known without running the EM.
#[derive(Clone, Default)]
struct KnownValues {
    lengths: Option<Vec<f32>>,
    estimates: Option<Vec<f32>>,
}

impl KnownValues {
    fn from_lengths(lengths: Vec<f32>) -> Self {
        Self { lengths: Some(lengths), estimates: None }
    }
}

/// The annotated transcript lengths, with their median for each unannotated transcript.
fn impute_transcript_lengths(joined: &JoinedAnnotation) -> Option<Vec<u32>> {
    let lengths = joined.compute_lengths()?;
    let sorted = lengths.iter().copied().filter(|&length| length > 0).sorted_unstable().collect_vec();
    let median = *sorted.get(sorted.len() / 2)?;
    Some(lengths.into_iter().map(|length| if length > 0 { length } else { median }).collect())
}

fn compute_effective_lengths(
    table: &ClassTable,
    joined: &JoinedAnnotation,
    notes: &mut Vec<String>,
) -> Vec<KnownValues> {
    let Some(lengths) = impute_transcript_lengths(joined) else {
        return vec![KnownValues::default(); table.samples.len()];
    };
    // Measured fragment lengths in some samples and assumed ones in others would confound the comparison.
    let are_measured = table.samples.iter().all(|sample| sample.fragment_histogram.iter().any(|&count| count > 0.0));
    let fragment_source = match are_measured {
        true => "flens.txt".to_owned(),
        false => format!("fragments taken to be {} bases long", DEFAULT_FRAGMENT_LENGTH.mean),
    };
    notes.push(format!("Effective lengths were computed from the annotation and {fragment_source}"));
    let compute_sample = |sample: &ClassSample| {
        let fragments = match are_measured {
            true => FragmentLengths::new(sample.fragment_histogram.iter().copied()),
            false => FragmentLengths::from_normal(DEFAULT_FRAGMENT_LENGTH, MAX_DEFAULT_FRAGMENT_LENGTH),
        };
        KnownValues::from_lengths(
            lengths.iter().map(|&length| fragments.compute_effective_length(length) as f32).collect(),
        )
    };
    table.samples.par_iter().map(compute_sample).collect()
}

fn find_known_values(
    loader: &Loader,
    table: &ClassTable,
    joined: &JoinedAnnotation,
    source: LengthSource,
    notes: &mut Vec<String>,
) -> Result<Vec<KnownValues>> {
    if loader.options.no_length_correction {
        return Ok(vec![
            KnownValues::from_lengths(vec![CONSTANT_EFFECTIVE_LENGTH; joined.ids.len()]);
            table.samples.len()
        ]);
    }
    let abundance_tables: Option<Vec<AbundanceTable>> = match source {
        LengthSource::Matrix(matrix) => {
            return Ok(matrix
                .into_lengths(&table.names, &joined.ids)?
                .into_iter()
                .map(KnownValues::from_lengths)
                .collect());
        }
        LengthSource::AbundanceTables(tables) => tables.into_iter().collect(),
    };
    let Some(abundance_tables) = abundance_tables else { return Ok(compute_effective_lengths(table, joined, notes)) };
    let reference = Reference::from_class_file(&table.path, &table.names, &joined.ids);
    let read_table = |(table, name): (&AbundanceTable, &&str)| {
        let Abundance { lengths, estimates, .. } =
            Abundance::read(table.as_source(), &reference, loader.inputs).map_err(|error| error.with_sample(name))?;
        Ok(KnownValues { lengths, estimates: matches!(table, AbundanceTable::Own(_)).then_some(estimates) })
    };
    ErrorList::collect_results(abundance_tables.par_iter().zip(&loader.samples).map(read_table).collect::<Vec<_>>())
}

pub(super) fn load_classes(
    loader: &Loader,
    table: ClassTable,
    annotation: Option<&Annotation>,
    lengths: LengthSource,
) -> Result<LoadedExperiment> {
    let annotation = annotation.or(table.annotation.as_ref());
    let mut joined = join_annotation(
        annotation,
        &table.path,
        &table.names,
        &EmbeddedGenes::default(),
        &table.sum_transcript_reads(),
    )?;
    let mut notes = std::mem::take(&mut joined.notes);
    let known_values = find_known_values(loader, &table, &joined, lengths, &mut notes)?;
    let JoinedAnnotation { catalog, ids, matching_steps, transcript_models, .. } = joined;

    let (mut sets, mut interner) = (TranscriptSets::default(), ClassInterner::default());
    for members in table.classes.iter() {
        sets.push(&members.iter().map(|member| ids[member.index()]).sorted_unstable().collect_vec());
    }
    let class_ids = sets.iter().map(|set| interner.intern(set)).collect_vec();
    let build_sample = |(&name, ClassSample { mut counts, .. }, known): (&&str, ClassSample, KnownValues)| {
        // A canonical order makes the rounding of the estimates independent of the file's row order.
        counts.sort_by_key(|count| sets.get(count.class.index()));
        let classes = counts.iter().map(|count| (sets.get(count.class.index()), f64::from(count.reads)));
        let estimates = known.estimates.unwrap_or_else(|| estimate_reads(classes, ids.len(), known.lengths.as_deref()));
        counts.iter_mut().for_each(|ClassCount { class, .. }| *class = class_ids[class.index()]);
        Sample { name: name.to_owned(), counts, estimates, lengths: known.lengths }
    };
    let has_lengths = known_values.iter().all(|known| known.lengths.is_some());
    let kind = if has_lengths { InputKind::EquivalenceClasses } else { InputKind::ClassesWithoutLengths };
    let read_totals = table.samples.iter().map(|sample| sample.totals.clone()).collect();
    let samples = (&loader.samples, table.samples, known_values).into_par_iter().map(build_sample).collect();
    let experiment = Experiment::from_classes(catalog, interner, samples);
    Ok(LoadedExperiment {
        experiment,
        kind,
        matching_steps,
        transcript_models,
        read_totals,
        notes,
        used_options: vec!["abundance"],
    })
}
