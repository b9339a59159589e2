//! The ground truth of simulated reads, which covers the whole annotation.

use foldhash::HashSet;
use isodelta_formats::benchmark::{GeneTruth, TranscriptTruth, Truth};
use isodelta_model::{Catalog, GeneId, TranscriptId};

/// Appends the features of `catalog` that `truth` lacks, as unchanged.
///
/// A quantifier can assign reads to any annotated gene, and a call there is a false positive.
pub fn add_unexpressed_features(truth: &mut Truth, catalog: &Catalog) {
    let gene_ids: HashSet<String> = truth.genes.iter().map(|gene| gene.id.clone()).collect();
    let transcript_ids: HashSet<String> = truth.transcripts.iter().map(|transcript| transcript.id.clone()).collect();
    for gene in (0..catalog.gene_count()).map(GeneId::new) {
        let gene_id = catalog.gene(gene).id;
        if !gene_ids.contains(gene_id) {
            truth.genes.push(GeneTruth { id: gene_id.to_owned(), ..GeneTruth::default() });
        }
        let ids = catalog.transcripts_of(gene).map(|index| catalog.transcript(TranscriptId::new(index)));
        for id in ids.filter(|&id| !transcript_ids.contains(id)) {
            truth.transcripts.push(TranscriptTruth {
                id: id.to_owned(),
                gene: gene_id.to_owned(),
                ..TranscriptTruth::default()
            });
        }
    }
}
