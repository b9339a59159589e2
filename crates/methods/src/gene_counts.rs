//! One gene's reads as a dense matrix of equivalence classes by samples.

use foldhash::HashMap;
use isodelta_model::{ClassId, GeneId, TranscriptId};
pub(crate) use isodelta_sampler::{Mask, iter_bits};
use isodelta_stats::vector::{add_scaled, argsort};
use itertools::{Itertools, izip};

use crate::prepared::Prepared;

/// The bounds on the ratio of a sample's effective length to the reference length.
pub(crate) const MIN_LENGTH_RATIO: f64 = 0.2;
pub(crate) const MAX_LENGTH_RATIO: f64 = 5.0;

/// Keeps as many `isoforms` as a [`Mask`] has bits, in their original order: half by reads, and half by how much their
/// proportion varies between samples. Neither depends on the design.
pub(crate) fn truncate_to_mask_width(prepared: &Prepared, isoforms: Vec<usize>) -> Vec<usize> {
    const WIDTH: usize = Mask::BITS as usize;
    if isoforms.len() <= WIDTH {
        return isoforms;
    }
    let samples = &prepared.experiment.samples;
    let totals = samples
        .iter()
        .map(|sample| isoforms.iter().map(|&isoform| f64::from(sample.estimates[isoform])).sum::<f64>())
        .collect_vec();
    let mean_total = totals.iter().sum::<f64>() / totals.len() as f64;
    // The square root stabilises the variance, so that abundant isoforms have no advantage.
    let compute_variation = |isoform: usize| {
        let proportion = prepared.mean_reads[isoform] / mean_total.max(f64::MIN_POSITIVE);
        izip!(samples, &totals)
            .map(|(sample, total)| (f64::from(sample.estimates[isoform]).sqrt() - (proportion * total).sqrt()).powi(2))
            .sum::<f64>()
    };
    let by_reads = argsort(isoforms.iter().map(|&isoform| -prepared.mean_reads[isoform]));
    let by_variation = argsort(isoforms.iter().map(|&isoform| -compute_variation(isoform)));
    by_reads[..WIDTH / 2]
        .iter()
        .chain(&by_variation)
        .unique()
        .take(WIDTH)
        .sorted()
        .map(|&index| isoforms[index])
        .collect()
}

/// Whether [`GeneCounts`] includes the gene's allocation of the classes that span genes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SharedClasses {
    Include,
    Exclude,
}

/// A mapping from classes to the distinct non-empty masks among them.
struct RowIndex {
    masks: Vec<Mask>,
    /// Each class's index into `masks`; `None` if its mask is empty.
    rows: Vec<Option<usize>>,
}

impl RowIndex {
    fn new(class_masks: &[Mask]) -> Self {
        let (mut masks, mut indices) = (Vec::new(), HashMap::default());
        let mut intern_mask = |mask: Mask| {
            *indices.entry(mask).or_insert_with(|| {
                masks.push(mask);
                masks.len() - 1
            })
        };
        let rows = class_masks.iter().map(|&mask| (mask != 0).then(|| intern_mask(mask))).collect();
        Self { masks, rows }
    }
}

/// Classes restricted to some isoforms. Classes that become equal are merged, and empty ones are dropped.
#[derive(Clone, Debug)]
pub(crate) struct GeneCounts {
    /// The isoforms' indices in the catalog, ascending.
    pub isoforms: Vec<usize>,
    pub masks: Vec<Mask>,
    /// One row of samples per mask.
    pub counts: Vec<f64>,
    /// The part of `counts` that may belong to another gene or, according to bootstraps, to another isoform.
    /// Empty if there is none.
    ambiguous_counts: Vec<f64>,
    pub sample_count: usize,
}

impl GeneCounts {
    pub fn new(prepared: &Prepared, gene: GeneId, isoforms: Vec<usize>, shared_classes: SharedClasses) -> Self {
        let (experiment, shared) = (prepared.experiment, &prepared.shared_reads);
        let transcripts = experiment.catalog.transcripts_of(gene);
        let mut transcript_bits: Vec<Mask> = vec![0; transcripts.len()];
        for (bit, isoform) in isoforms.iter().enumerate() {
            transcript_bits[isoform - transcripts.start] = 1 << bit;
        }
        let build_mask = |members: &[TranscriptId]| {
            members.iter().fold(0, |mask, member| mask | transcript_bits[member.index() - transcripts.start])
        };
        let classes = experiment.classes.get_gene_range(gene);
        let subclasses = if shared_classes == SharedClasses::Include { shared.get_gene_range(gene) } else { 0..0 };
        let class_masks = classes.clone().map(|class| build_mask(experiment.classes.get_members(ClassId::new(class))));
        let subclass_masks = subclasses.clone().map(|subclass| build_mask(shared.get_members(experiment, subclass)));
        let RowIndex { masks, rows } = RowIndex::new(&class_masks.chain(subclass_masks).collect_vec());

        let sample_count = experiment.samples.len();
        let mut counts = vec![0.0; masks.len() * sample_count];
        let (class_rows, subclass_rows) = rows.split_at(classes.len());
        let ambiguous_fractions = &shared.ambiguous_fractions[subclasses.clone()];
        let has_bootstraps = !experiment.overdispersions.is_empty();
        let has_ambiguity = has_bootstraps || ambiguous_fractions.iter().any(|&fraction| fraction > 0.0);
        let mut ambiguous_counts = vec![0.0; if has_ambiguity { counts.len() } else { 0 }];
        for (column, (sample, allocated)) in experiment.samples.iter().zip(&shared.counts).enumerate() {
            for (class, reads) in sample.counts.iter_range(classes.clone()) {
                if let Some(row) = class_rows[class.index() - classes.start] {
                    counts[row * sample_count + column] += reads;
                    if has_bootstraps {
                        ambiguous_counts[row * sample_count + column] +=
                            experiment.get_ambiguous_fraction(class) * reads;
                    }
                }
            }
            for (subclass, reads) in allocated.iter_range(subclasses.clone()) {
                let offset = subclass.index() - subclasses.start;
                if let Some(row) = subclass_rows[offset] {
                    counts[row * sample_count + column] += reads;
                    if ambiguous_fractions[offset] > 0.0 {
                        ambiguous_counts[row * sample_count + column] += ambiguous_fractions[offset] * reads;
                    }
                }
            }
        }
        Self { isoforms, masks, counts, ambiguous_counts, sample_count }
    }

    /// Subtracts the ambiguous reads, and returns the retained fraction of each class, or `None` if there are none.
    pub fn remove_ambiguous_reads(&mut self) -> Option<Vec<f64>> {
        let ambiguous_counts = std::mem::take(&mut self.ambiguous_counts);
        let subtract_row = |(row, ambiguous): (&mut [f64], &[f64])| {
            let original: f64 = row.iter().sum();
            add_scaled(row, -1.0, ambiguous);
            row.iter().sum::<f64>() / original.max(f64::MIN_POSITIVE)
        };
        let rows =
            izip!(self.counts.chunks_exact_mut(self.sample_count), ambiguous_counts.chunks_exact(self.sample_count));
        (!ambiguous_counts.is_empty()).then(|| rows.map(subtract_row).collect())
    }

    /// Restricts the classes to the isoforms with these `indices` into `self.isoforms`.
    pub fn select_isoforms(&self, indices: &[usize]) -> Self {
        let pack_bits =
            |mask: &Mask| indices.iter().enumerate().fold(0, |packed, (new, old)| packed | (mask >> old & 1) << new);
        Self {
            isoforms: indices.iter().map(|&index| self.isoforms[index]).collect(),
            ..self.replace_masks(&self.masks.iter().map(pack_bits).collect_vec())
        }
    }

    /// Gives each class the corresponding one of `class_masks`.
    pub fn replace_masks(&self, class_masks: &[Mask]) -> Self {
        let RowIndex { masks, rows } = RowIndex::new(class_masks);
        let merge_rows = |matrix: &[f64]| {
            let mut merged = vec![0.0; if matrix.is_empty() { 0 } else { masks.len() * self.sample_count }];
            for (row, reads) in rows.iter().zip(matrix.chunks_exact(self.sample_count)) {
                if let Some(row) = row {
                    add_scaled(&mut merged[row * self.sample_count..], 1.0, reads);
                }
            }
            merged
        };
        let (counts, ambiguous_counts) = (merge_rows(&self.counts), merge_rows(&self.ambiguous_counts));
        Self { isoforms: self.isoforms.clone(), masks, counts, ambiguous_counts, sample_count: self.sample_count }
    }

    /// Rescales each sample's counts to the mean effective lengths, because a longer isoform yields more reads at
    /// the same abundance. `get_weight(isoform, class)` is the isoform's contribution to the class, on any scale.
    pub fn correct_lengths(&mut self, prepared: &Prepared, get_weight: impl Fn(usize, usize) -> f64) {
        let mut length_ratios = Vec::with_capacity(self.isoforms.len() * self.sample_count);
        for &isoform in &self.isoforms {
            length_ratios.extend(prepared.experiment.samples.iter().map(|sample| {
                (sample.get_length(isoform) / prepared.mean_lengths[isoform]).clamp(MIN_LENGTH_RATIO, MAX_LENGTH_RATIO)
            }));
        }
        let mut weighted_ratios = vec![0.0; self.sample_count];
        for (class, (row, &mask)) in self.counts.chunks_exact_mut(self.sample_count).zip(&self.masks).enumerate() {
            weighted_ratios.fill(0.0);
            for isoform in iter_bits(mask) {
                add_scaled(
                    &mut weighted_ratios,
                    get_weight(isoform, class),
                    &length_ratios[isoform * self.sample_count..],
                );
            }
            let total_weight: f64 = iter_bits(mask).map(|isoform| get_weight(isoform, class)).sum();
            izip!(row, &weighted_ratios).for_each(|(count, ratio)| *count *= total_weight / ratio);
        }
    }

    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.counts.chunks_exact(self.sample_count)
    }

    pub fn compute_sample_totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.sample_count];
        self.iter_rows().for_each(|row| add_scaled(&mut totals, 1.0, row));
        totals
    }
}
