//! An experiment from one abundance table for each sample.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock};

use isodelta_formats::annotation::JoinedAnnotation;
use isodelta_formats::quantifier::{
    AmbiguitySource, Measure, Quantification, QuantifierOutput, Reference, TranscriptListing, pool_overdispersions,
};
use isodelta_formats::values::find_non_counts;
use isodelta_formats::{ErrorList, Result, format_list};
use isodelta_model::{Experiment, Sample};
use itertools::Itertools;
use rayon::prelude::*;

use super::loader::{ErrorMode, ForSample, InputKind, LoadedExperiment, Loader, join_annotation};
use super::review::reject_samples;

/// The read length that tximport and StringTie's own scripts assume.
const DEFAULT_READ_LENGTH: u32 = 75;
const MAX_REFERENCE_CANDIDATES: usize = 8;
/// A sample with fewer reads cannot show whether the annotation matches.
const MIN_REFERENCE_READS: f64 = 1000.0;

type SampleOutput = ForSample<QuantifierOutput>;

/// A sample whose transcripts could be the reference for all samples.
struct ReferenceCandidate<'a> {
    output: &'a QuantifierOutput,
    listing: TranscriptListing,
}

impl ReferenceCandidate<'_> {
    fn has_enough_reads(&self) -> bool {
        self.listing.reads.iter().sum::<f64>() >= MIN_REFERENCE_READS
    }

    /// Whether another of `candidates` has the same number of transcripts and of bases.
    fn is_confirmed(&self, candidates: &[Self]) -> bool {
        let compute_size = |candidate: &Self| {
            let TranscriptListing { names, lengths, .. } = &candidate.listing;
            (names.len(), lengths.iter().copied().map(u64::from).sum::<u64>())
        };
        let size = compute_size(self);
        candidates.iter().filter(|other| compute_size(other) == size).count() > 1
    }
}

/// Prefers a sample that agrees with another, so that an error in the first sample is not attributed to all others.
fn select_reference<'a>(loader: &Loader, outputs: &'a [SampleOutput]) -> Result<Option<ReferenceCandidate<'a>>> {
    let read_candidate = |ForSample { sample, value: output }: &'a SampleOutput| {
        let listing = TranscriptListing::read((&output.table_path).into(), loader.inputs);
        Ok(ReferenceCandidate { output, listing: listing.map_err(|error| error.with_sample(loader.samples[*sample]))? })
    };
    let (mut candidates, mut errors) = (Vec::new(), ErrorList::default());
    for pair in outputs.chunks(2) {
        let results: Vec<_> = pair.par_iter().map(read_candidate).collect();
        candidates.extend(results.into_iter().filter_map(|result| errors.record_result(result)));
        if candidates.is_empty() {
            loader.fail_fast(&mut errors)?;
        }
        // If the tables omit zeros, the reference is the union of all samples.
        if candidates.first().is_some_and(|first| first.listing.program.omits_zeros) {
            for other in candidates.split_off(1) {
                candidates[0].listing.merge(&other.listing);
            }
        } else if candidates.len() >= MAX_REFERENCE_CANDIDATES
            || candidates.iter().any(|candidate| candidate.has_enough_reads() && candidate.is_confirmed(&candidates))
        {
            break;
        }
    }
    let rank_candidate =
        |&index: &usize| (candidates[index].is_confirmed(&candidates), candidates[index].has_enough_reads());
    match (0..candidates.len()).rev().max_by_key(rank_candidate) {
        // The discarded errors recur when the samples are read.
        Some(index) => Ok(Some(candidates.swap_remove(index))),
        None => errors.into_result().map(|()| None),
    }
}

/// In [`ErrorMode::FailFast`] the error is that of the first invalid sample, whichever thread fails first.
fn read_samples(
    loader: &Loader,
    outputs: &[SampleOutput],
    ambiguity: AmbiguitySource,
    reference: &Reference,
) -> Result<Vec<Quantification>> {
    let (collects_all, first_invalid) = (loader.error_mode == ErrorMode::CollectAll, AtomicUsize::new(usize::MAX));
    let read_sample = |&ForSample { sample, value: ref output }: &SampleOutput| {
        (collects_all || sample < first_invalid.load(Ordering::Relaxed)).then(|| {
            let name = loader.samples[sample];
            let result = output.read_sample(name, ambiguity, reference, loader.inputs);
            loader.progress.advance(1);
            result
                .map_err(|error| error.with_sample(name))
                .inspect_err(|_| _ = first_invalid.fetch_min(sample, Ordering::Relaxed))
        })
    };
    let results: Vec<_> = outputs.par_iter().with_max_len(1).map(read_sample).collect();
    let results = results.into_iter().flatten();
    if collects_all { ErrorList::collect_results(results) } else { results.collect() }
}

fn build_notes(
    loader: &Loader,
    outputs: &[SampleOutput],
    samples: &[Quantification],
    has_replicates: bool,
) -> Vec<String> {
    let (mut notes, program) = (Vec::new(), samples[0].program);
    let programs = samples.iter().map(|sample| sample.program.name).unique().collect_vec();
    if programs.len() > 1 {
        let programs = format_list(programs);
        notes.push(format!("The samples come from different programs, {programs}, which can confound the comparison"));
    }
    match program.measure {
        Measure::Molecules => notes.push(format!("Counts from {} are molecules, and were not corrected for length", program.name)),
        Measure::Coverage if loader.options.read_bases.is_none() => notes.push(format!(
            "StringTie gives coverage, which was converted to reads of {DEFAULT_READ_LENGTH} bases. --read-bases sets another length"
        )),
        _ => {}
    }
    let without_classes = outputs.iter().filter(|output| output.value.classes_path.is_none());
    let without_classes = without_classes.map(|output| loader.samples[output.sample]).collect_vec();
    let names =
        if without_classes.len() == outputs.len() { "any sample".to_owned() } else { format_list(&without_classes) };
    if has_replicates {
        notes.push(format!(
            "No equivalence classes were found for {names}, so bootstraps or Gibbs draws measured the ambiguity of reads"
        ));
    } else if !without_classes.is_empty() && ["salmon", "kallisto"].contains(&program.name) {
        notes.push(format!(
            "No equivalence classes were found for {names}, so the estimates (quant.sf or abundance.tsv) alone were \
             used for all. salmon's --dumpEq gives more power"
        ));
    }
    notes
}

/// `errors` are those found so far; `outputs` may lack their samples.
pub(super) fn load_quantified(
    loader: &Loader,
    outputs: &[SampleOutput],
    mut errors: ErrorList,
) -> Result<LoadedExperiment> {
    loader.fail_fast(&mut errors)?;
    loader.progress.begin("Reading samples", outputs.len());
    let (candidate, annotation) = rayon::join(|| select_reference(loader, outputs), || loader.read_annotation());
    let (candidate, annotation) = (errors.record_result(candidate).flatten(), errors.record_result(annotation));
    let Some(ReferenceCandidate { output, listing }) = candidate else { return Err(errors.into_error()) };
    let (path, TranscriptListing { program, names, genes, lengths, reads }) = (&output.table_path, &listing);
    let joined =
        annotation.and_then(|annotation| errors.record_result(join_annotation(annotation, path, names, genes, reads)));
    loader.fail_fast(&mut errors)?;
    let JoinedAnnotation { catalog, ids, matching_steps, transcript_models, mut notes, .. } =
        joined.unwrap_or_else(|| JoinedAnnotation::from_unannotated(names));
    // Versions of salmon trim poly-A tails differently, so equal index hashes replace the comparison of lengths.
    let has_index_hashes = outputs.iter().all(|output| output.value.metadata.index_seq_hash().is_some());
    let lengths = if has_index_hashes { &[] } else { &lengths[..] };
    let read_length = loader.options.read_bases.unwrap_or(DEFAULT_READ_LENGTH);
    let reference =
        Reference { path, program: Some(program), names, genes: Some(&genes.ids), lengths, ids: &ids, read_length };

    // Classes in some samples and estimates in others would confound the comparison.
    let has_class_files = outputs.iter().all(|output| output.value.classes_path.is_some());
    let estimates_reason = errors.record_result(loader.review_libraries(outputs)).flatten().filter(|_| has_class_files);
    loader.fail_fast(&mut errors)?;
    notes.extend(
        estimates_reason
            .map(|reason| format!("{reason}, so the estimated counts were tested instead of the equivalence classes")),
    );
    let (interner, has_classes) = (RwLock::default(), has_class_files && estimates_reason.is_none());
    let ambiguity = match () {
        () if has_classes => AmbiguitySource::Classes(&interner),
        () if outputs.iter().all(|output| output.value.has_replicates()) => AmbiguitySource::Replicates,
        () => AmbiguitySource::None,
    };
    let quantifications =
        errors.record_result(read_samples(loader, outputs, ambiguity, &reference)).unwrap_or_default();
    errors.into_result()?;
    loader.review_quantifications(&quantifications)?;
    let dispersions: Option<Vec<_>> = quantifications.iter().map(|sample| sample.dispersion.as_ref()).collect();
    let overdispersions = dispersions.map(|dispersions| pool_overdispersions(&dispersions, ids.len()));
    notes.extend(build_notes(loader, outputs, &quantifications, overdispersions.is_some() && !has_class_files));
    let samples = quantifications.into_iter().map(|quantification| quantification.sample);
    let (kind, experiment) = if has_classes {
        let interner = interner.into_inner().unwrap_or_else(PoisonError::into_inner);
        (InputKind::EquivalenceClasses, Experiment::from_classes(catalog, interner, samples.collect()))
    } else {
        let drop_counts = |Sample { name, estimates, lengths, .. }| Sample { name, counts: (), estimates, lengths };
        let experiment = Experiment::from_estimates(catalog, samples.map(drop_counts).collect());
        (
            InputKind::QuantifierEstimates,
            Experiment { overdispersions: overdispersions.unwrap_or_default(), ..experiment },
        )
    };
    let read_totals = outputs.iter().map(|output| output.value.metadata.to_read_totals()).collect();
    if program.measure == Measure::Molecules {
        let columns = experiment.samples.iter().map(|sample| &sample.estimates[..]).collect_vec();
        reject_samples(loader.sheet, find_non_counts(&columns, &loader.samples))?;
    }
    let used_options = Vec::from_iter((program.measure == Measure::Coverage).then_some("read_bases"));
    Ok(LoadedExperiment { experiment, kind, matching_steps, transcript_models, read_totals, notes, used_options })
}
