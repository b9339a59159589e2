//! The sampler's input for a cluster of genes.
//!
//! In a shared class, transcripts outside the sampled genes keep the rates that the quantifier estimated.

use foldhash::HashMap;
use isodelta_model::{ClassId, GeneId, Sample, TranscriptId};
use isodelta_sampler::{ClassCount, Cluster, ConditionData, GeneModel, Link, SampleData};
use isodelta_stats::design::Group;
use isodelta_stats::parallel::map_slice;
use isodelta_stats::robust::compute_median;
use itertools::{Itertools, izip};

use super::network::Network;
use super::precision_prior::FittedPrior;
use crate::gene_counts::{GeneCounts, MAX_LENGTH_RATIO, MIN_LENGTH_RATIO, Mask, SharedClasses};

/// A condition is reported if the gene has this many reads in it.
const MIN_CONDITION_READS: f64 = 5.0;
/// Fixed transcripts with less than this fraction of the gene's own rate in a class are ignored.
const MIN_FIXED_RATE_RATIO: f64 = 1e-3;

/// A class and sample whose rate has contributions from several sampled genes.
#[derive(PartialEq, Eq, Hash)]
struct SlotKey {
    class: ClassId,
    sample: usize,
}

/// A shared class from the perspective of one gene.
struct SharedClass {
    class: ClassId,
    /// An index into [`GeneModel::masks`].
    mask_index: usize,
    own_members: Vec<TranscriptId>,
    fixed_members: Vec<TranscriptId>,
}

struct ClusterBuilder<'a> {
    network: &'a Network<'a>,
    /// The sampled genes, in catalog order.
    genes: &'a [GeneId],
    groups: &'a [Group],
    slots: HashMap<SlotKey, usize>,
}

/// Builds the models of `genes`, which must be in catalog order.
pub(super) fn build_cluster(network: &Network, genes: &[GeneId], groups: &[Group], prior: &FittedPrior) -> Cluster {
    let (mut gene_counts, mut slots) = (HashMap::default(), HashMap::default());
    for &class in genes.iter().flat_map(|gene| &network.shared_classes[gene.index()]) {
        let gene_count: &mut usize = gene_counts.entry(class).or_default();
        *gene_count += 1;
        if *gene_count == 2 {
            for sample in network.prepared.experiment.samples.iter().positions(|sample| sample.counts.get(class) > 0.0)
            {
                slots.insert(SlotKey { class, sample }, slots.len());
            }
        }
    }
    let builder = ClusterBuilder { network, genes, groups, slots };
    Cluster { genes: map_slice(genes, |&gene| builder.build_gene_model(gene, prior)), slot_count: builder.slots.len() }
}

/// Returns the quantifier's estimate of the reads per base of `transcripts`.
fn sum_rates(sample: &Sample, transcripts: &[TranscriptId]) -> f64 {
    transcripts
        .iter()
        .map(|transcript| f64::from(sample.estimates[transcript.index()]) / sample.get_length(transcript.index()))
        .sum()
}

impl ClusterBuilder<'_> {
    /// Lists the shared classes of `gene`, and appends to `masks` those of their masks that are new.
    fn list_shared_classes(&self, gene: GeneId, masks: &mut Vec<Mask>) -> Vec<SharedClass> {
        let (network, experiment) = (self.network, self.network.prepared.experiment);
        let mut mask_indices: HashMap<Mask, usize> = masks.iter().copied().zip(0..).collect();
        let describe_class = |&class: &ClassId| {
            let (own_members, mut fixed_members): (Vec<TranscriptId>, Vec<TranscriptId>) = experiment
                .classes
                .get_members(class)
                .iter()
                .partition(|&&member| experiment.catalog.gene_of(member) == Some(gene));
            let mask = own_members.iter().fold(0, |mask, &member| mask | network.get_bit(member));
            let mask_index = *mask_indices.entry(mask).or_insert_with(|| {
                masks.push(mask);
                masks.len() - 1
            });
            // The unmodelled isoforms of a sampled gene are ignored here, as they are in its unshared classes.
            let sampled = network
                .iter_modelled_genes(class)
                .filter(|other| self.genes.binary_search(other).is_ok())
                .collect_vec();
            fixed_members.retain(|&member| {
                experiment.catalog.gene_of(member).is_none_or(|other| sampled.binary_search(&other).is_err())
            });
            SharedClass { class, mask_index, own_members, fixed_members }
        };
        network.shared_classes[gene.index()].iter().map(describe_class).collect()
    }

    fn build_gene_model(&self, gene: GeneId, prior: &FittedPrior) -> GeneModel {
        let (prepared, isoforms) = (self.network.prepared, &self.network.isoforms[gene.index()]);
        let samples = &prepared.experiment.samples;
        let compute_median_length = |&isoform: &usize| {
            compute_median(&mut samples.iter().map(|sample| sample.get_length(isoform)).collect_vec()).unwrap_or(1.0)
        };
        let lengths = isoforms.iter().map(compute_median_length).collect_vec();
        let unshared = GeneCounts::new(prepared, gene, isoforms.clone(), SharedClasses::Exclude);
        let mut model = GeneModel {
            stream: gene.index() as u64,
            inverse_lengths: lengths.iter().map(|length| length.recip() as f32).collect(),
            masks: unshared.masks.clone(),
            precision_prior: prior
                .predict_prior(isoforms.iter().map(|&isoform| prepared.mean_reads[isoform]).sum(), isoforms.len()),
            ..GeneModel::default()
        };
        let shared_classes = self.list_shared_classes(gene, &mut model.masks);

        // Conditions are ordered by name, so that the choice of baseline does not change the draws.
        for group in (0..self.groups.len()).sorted_by_key(|&group| &self.groups[group].name) {
            let (first_sample, mut condition_reads) = (model.samples.len(), 0.0);
            for &index in &self.groups[group].samples {
                let (sample, first_count, first_link) = (&samples[index], model.counts.len(), model.links.len());
                let mut class_reads = unshared.iter_rows().map(|row| row[index]).collect_vec();
                class_reads.resize(model.masks.len(), 0.0);
                let mut linked_counts = Vec::new();
                for SharedClass { class, mask_index, own_members, fixed_members } in &shared_classes {
                    let reads = sample.counts.get(*class);
                    if reads <= 0.0 {
                        continue;
                    }
                    let slot = self.slots.get(&SlotKey { class: *class, sample: index }).copied();
                    let fixed_rate = sum_rates(sample, fixed_members);
                    if slot.is_some() || fixed_rate > MIN_FIXED_RATE_RATIO * sum_rates(sample, own_members) {
                        linked_counts.push(ClassCount { class: *mask_index, reads: reads as f32 });
                        model.links.push(Link { fixed_rate: fixed_rate as f32, slot });
                    } else {
                        class_reads[*mask_index] += reads;
                    }
                }
                let observed = class_reads.iter().positions(|&reads| reads > 0.0);
                model.counts.extend(
                    observed.map(|class| ClassCount { class, reads: class_reads[class] as f32 }).chain(linked_counts),
                );
                if model.counts.len() == first_count {
                    continue;
                }
                let estimated_reads =
                    isoforms.iter().map(|&isoform| f64::from(sample.estimates[isoform])).collect_vec();
                let total_reads = estimated_reads.iter().sum::<f64>().max(class_reads.iter().sum());
                condition_reads += total_reads;
                let length_ratios = izip!(isoforms, &lengths).map(|(&isoform, length)| {
                    (sample.get_length(isoform) / length).clamp(MIN_LENGTH_RATIO, MAX_LENGTH_RATIO) as f32
                });
                model.samples.push(SampleData {
                    counts: first_count..model.counts.len(),
                    links: first_link..model.links.len(),
                    estimated_reads,
                    depth: (total_reads + 0.5) as f32,
                    length_ratios: length_ratios.collect(),
                });
            }
            if model.samples.len() > first_sample {
                let is_reported = condition_reads >= MIN_CONDITION_READS;
                model.conditions.push(ConditionData { group, samples: first_sample..model.samples.len(), is_reported });
            }
        }
        model
    }
}
