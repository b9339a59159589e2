//! The published context rule: a read compatible with several genes is assigned to the clearly most expressed one.

use isodelta_model::{ClassCount, ClassId, ClassInterner, Experiment, GeneId, Sample};
use isodelta_stats::parallel::{map_indices, map_vec};
use itertools::Itertools;

use crate::mixture::estimate_reads;

/// A gene needs more than this multiple of every other gene's unambiguous reads.
const MIN_READ_RATIO: f64 = 4.0;

/// Assigns each class that spans genes to the gene that dominates in unambiguous reads, or drops it if none does.
///
/// The reads of all samples are pooled, because an assignment by condition would itself create differences.
pub fn apply_context_rule(Experiment { catalog, classes, samples, .. }: Experiment) -> Experiment {
    let unambiguous_reads: Vec<f64> = map_indices(catalog.gene_count(), |gene| {
        let range = classes.get_gene_range(GeneId::new(gene));
        samples.iter().flat_map(|sample| sample.counts.iter_range(range.clone())).map(|(_, reads)| reads).sum()
    });
    let get_reads = |gene: Option<GeneId>| gene.map_or(0.0, |gene| unambiguous_reads[gene.index()]);
    let resolve_class = |class: usize| {
        let members = classes.get_members(ClassId::new(class));
        let genes = members.iter().map(|&member| catalog.gene_of(member));
        let top_gene = genes.clone().max_by(|&a, &b| get_reads(a).total_cmp(&get_reads(b)))?;
        let is_dominant =
            genes.into_iter().all(|gene| gene == top_gene || get_reads(top_gene) > MIN_READ_RATIO * get_reads(gene));
        is_dominant.then(|| members.iter().copied().filter(|&member| catalog.gene_of(member) == top_gene).collect_vec())
    };
    let resolved = (0..classes.class_count()).map(resolve_class).collect_vec();
    let mut interner = ClassInterner::default();
    let class_ids =
        resolved.iter().map(|members| members.as_ref().map(|members| interner.intern(members))).collect_vec();
    let requantify_sample = |Sample { name, counts, lengths, .. }: Sample| {
        let counts = counts.iter_range(0..classes.class_count());
        let retained = counts.clone().filter_map(|(class, reads)| Some((resolved[class.index()].as_deref()?, reads)));
        let estimates = estimate_reads(retained, catalog.transcript_count(), lengths.as_deref());
        let counts = counts
            .filter_map(|(class, reads)| Some(ClassCount { class: class_ids[class.index()]?, reads: reads as f32 }));
        Sample { name, counts: counts.collect(), estimates, lengths }
    };
    let samples = map_vec(samples, requantify_sample);
    Experiment::from_classes(catalog, interner, samples)
}

#[cfg(test)]
mod tests {
    use isodelta_model::{Catalog, Gene, TranscriptEntry, TranscriptId};

    use super::*;
    use crate::SharedReads;

    /// Three genes of one transcript each, with the classes {a}, {b}, {c}, {a, b} and {b, c}.
    fn build_experiment(counts: &[[f32; 5]], estimates: [f32; 3]) -> Experiment {
        let genes = ["a", "b", "c"].map(|id| Gene { id, name: "" });
        let transcripts = [0, 1, 2].map(|gene| TranscriptEntry { name: genes[gene].id, gene_index: Some(gene) });
        let (catalog, _) = Catalog::new(&genes, &transcripts);
        let mut interner = ClassInterner::default();
        let class_ids = [&[0][..], &[1], &[2], &[0, 1], &[1, 2]]
            .map(|members| interner.intern(&members.iter().copied().map(TranscriptId::new).collect_vec()));
        let build_sample = |counts: &[f32; 5]| Sample {
            name: String::new(),
            counts: class_ids.into_iter().zip(counts).map(|(class, &reads)| ClassCount { class, reads }).collect(),
            estimates: estimates.into(),
            lengths: None,
        };
        Experiment::from_classes(catalog, interner, counts.iter().map(build_sample).collect())
    }

    #[test]
    fn context_rule_assigns_to_dominant_gene_and_drops_other_shared_classes() {
        // Without pooling, the second sample would assign {a, b} to b.
        let experiment = build_experiment(&[[100.0, 0.0, 5.0, 7.0, 3.0], [1.0, 10.0, 0.0, 9.0, 3.0]], [0.0; 3]);
        let resolved = apply_context_rule(experiment);
        assert_eq!(resolved.samples[0].estimates, [107.0, 0.0, 5.0]);
        assert_eq!(resolved.samples[1].estimates, [10.0, 10.0, 0.0]);
        assert!(resolved.classes.get_shared_range().is_empty());
    }

    #[test]
    fn shared_reads_are_allocated_by_abundance() {
        let experiment = build_experiment(&[[0.0, 0.0, 0.0, 40.0, 0.0]], [30.0, 10.0, 0.0]);
        let shared = SharedReads::new(&experiment, &[30.0, 10.0, 0.0], &[1.0; 3]);
        let sum_reads = |gene| {
            shared.counts[0].iter_range(shared.get_gene_range(GeneId::new(gene))).map(|(_, reads)| reads).sum::<f64>()
        };
        assert_eq!([0, 1, 2].map(|gene| sum_reads(gene).round()), [30.0, 10.0, 0.0]);
        assert!((shared.ambiguous_fractions[0] - (1.0 - 0.75_f64.powi(8))).abs() < 1e-6);
    }
}
