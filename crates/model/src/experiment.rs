//! The input of every method.

use rayon::prelude::*;

use crate::{Catalog, ClassCount, ClassCounts, ClassId, ClassInterner, Classes, TranscriptId};

/// One sequenced sample. `Counts` is an unsorted list until the experiment has sorted the classes.
#[derive(Clone, Debug)]
pub struct Sample<Counts = ClassCounts> {
    /// The name in the sample sheet.
    pub name: String,
    /// The read count of each class.
    pub counts: Counts,
    /// The quantifier's estimated read count of each transcript.
    pub estimates: Vec<f32>,
    /// The positive effective length of each transcript; `None` disables length correction.
    pub lengths: Option<Vec<f32>>,
}

impl Sample {
    /// The effective length of the transcript at `transcript_index`; 1 if the sample has no lengths.
    #[inline]
    pub fn get_length(&self, transcript_index: usize) -> f64 {
        self.lengths.as_ref().map_or(1.0, |lengths| f64::from(lengths[transcript_index]))
    }
}

/// Sums the counts of the sequencing `runs` of the sample `name`.
fn sum_runs(name: &str, mut runs: Vec<Sample>) -> Sample {
    if runs.len() == 1 {
        return Sample { name: name.to_owned(), ..runs.remove(0) };
    }
    let entries = runs.iter().flat_map(|run| run.counts.iter_range(0..usize::MAX));
    let counts = ClassCounts::new(entries.map(|(class, reads)| ClassCount { class, reads: reads as f32 }).collect());
    let sum_over_runs = |get_value: &dyn Fn(&Sample) -> f64| runs.iter().map(get_value).sum::<f64>();
    let estimates: Vec<f32> =
        (0..runs[0].estimates.len()).map(|index| sum_over_runs(&|run| run.estimates[index].into()) as f32).collect();
    // This mean preserves the sum of the runs' reads per base.
    let average_length = |(index, &reads): (usize, &f32)| match reads > 0.0 {
        true => f64::from(reads) / sum_over_runs(&|run| f64::from(run.estimates[index]) / run.get_length(index)),
        false => sum_over_runs(&|run| run.get_length(index)) / runs.len() as f64,
    } as f32;
    let lengths = runs[0].lengths.as_ref().map(|_| estimates.iter().enumerate().map(average_length).collect());
    Sample { name: name.to_owned(), counts, estimates, lengths }
}

/// Read counts by class and sample. The samples share one class table, so memory is linear in their number.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The genes and transcripts.
    pub catalog: Catalog,
    /// The classes of all samples.
    pub classes: Classes,
    /// The samples, in the order of the design.
    pub samples: Vec<Sample>,
    /// For transcript counts with bootstraps, the ratio of each transcript's variance to its Poisson variance.
    /// Otherwise empty.
    pub overdispersions: Vec<f32>,
}

impl Experiment {
    /// Builds an experiment from samples whose class identifiers were assigned by `interner`.
    pub fn from_classes(catalog: Catalog, interner: ClassInterner, samples: Vec<Sample<Vec<ClassCount>>>) -> Self {
        let (classes, ids) = interner.into_sorted(&catalog);
        let renumber_classes = |Sample { name, mut counts, estimates, lengths }: Sample<Vec<ClassCount>>| {
            counts.iter_mut().for_each(|entry| entry.class = ids[entry.class.index()]);
            Sample { name, counts: ClassCounts::new(counts), estimates, lengths }
        };
        let samples = samples.into_par_iter().map(renumber_classes).collect();
        Self { catalog, classes, samples, overdispersions: Vec::new() }
    }

    /// Builds an experiment from one column of `counts`, and optionally one of `lengths`, for each of `names`.
    pub fn from_columns(
        catalog: Catalog,
        names: &[&str],
        counts: Vec<Vec<f32>>,
        lengths: Option<Vec<Vec<f32>>>,
    ) -> Self {
        let mut lengths = lengths.into_iter().flatten();
        let build_sample = |(&name, estimates): (&&str, _)| Sample {
            name: name.to_owned(),
            counts: (),
            estimates,
            lengths: lengths.next(),
        };
        Self::from_estimates(catalog, names.iter().zip(counts).map(build_sample).collect())
    }

    /// Builds an experiment from transcript counts, with one class for each transcript.
    pub fn from_estimates(catalog: Catalog, samples: Vec<Sample<()>>) -> Self {
        let mut interner = ClassInterner::default();
        let classes: Vec<ClassId> =
            (0..catalog.transcript_count()).map(|index| interner.intern(&[TranscriptId::new(index)])).collect();
        let add_counts = |Sample { name, estimates, lengths, .. }: Sample<()>| {
            let counts = classes.iter().zip(&estimates).map(|(&class, &reads)| ClassCount { class, reads });
            Sample { name, counts: counts.filter(|entry| entry.reads > 0.0).collect(), estimates, lengths }
        };
        Self::from_classes(catalog, interner, samples.into_par_iter().map(add_counts).collect())
    }

    /// Treats the samples as sequencing runs, and sums each into the sample of `names` at its index in `sample_indices`.
    pub fn pool_runs(&mut self, names: &[&str], sample_indices: &[usize]) {
        let mut runs_by_sample = vec![Vec::new(); names.len()];
        self.samples.drain(..).zip(sample_indices).for_each(|(run, &sample)| runs_by_sample[sample].push(run));
        self.samples = names.par_iter().zip(runs_by_sample).map(|(name, runs)| sum_runs(name, runs)).collect();
    }

    /// The fraction of the reads of `class` that is discounted because they could come from another isoform.
    ///
    /// It uses the square root of the overdispersion. The methods also estimate across genes that ambiguous
    /// isoforms have a higher dispersion, so the full value would be counted twice.
    #[inline]
    pub fn get_ambiguous_fraction(&self, class: ClassId) -> f64 {
        let overdispersion = self.overdispersions.get(self.classes.get_members(class)[0].index());
        overdispersion.map_or(0.0, |&overdispersion| 1.0 - f64::from(overdispersion).sqrt().recip())
    }
}
