//! The `samples` field of `run.json`: each sample's reads by the status of their gene.

use std::collections::BTreeMap;
use std::ops::Range;

use isodelta_formats::quantifier::ReadTotals;
use isodelta_model::results::{Test, Untested};
use isodelta_model::{Experiment, GeneId, Sample};
use rayon::prelude::*;
use serde_json::{Value, json};

fn round_reads(reads: f64) -> u64 {
    reads.round() as u64
}

/// Sums the estimated reads of `sample` by the reason that their gene is untested, or under `None` if it is tested.
fn sum_reads_by_status(
    experiment: &Experiment,
    sample: &Sample,
    gene_tests: &[Test],
) -> BTreeMap<Option<Untested>, f64> {
    let catalog = &experiment.catalog;
    let sum_reads = |transcripts: Range<usize>| {
        sample.estimates[transcripts].iter().fold(0.0, |sum, &reads| sum + f64::from(reads))
    };
    let mut sums = BTreeMap::from([(Some(Untested::NotAnnotated), sum_reads(catalog.unannotated_range()))]);
    for (gene, test) in gene_tests.iter().enumerate() {
        *sums.entry(test.err()).or_insert(0.0) += sum_reads(catalog.transcripts_of(GeneId::new(gene)));
    }
    sums
}

/// Returns one object per sample. `read_totals` may be empty; `flags` has one entry per sample.
pub(crate) fn summarize_sample_reads(
    experiment: &Experiment,
    read_totals: &[Option<ReadTotals>],
    flags: &[Option<String>],
    gene_tests: &[Test],
) -> Vec<Value> {
    let summarize_sample = |(index, sample): (usize, &Sample)| {
        let sums = sum_reads_by_status(experiment, sample, gene_tests);
        let untested: Value = sums
            .iter()
            .filter_map(|(reason, &reads)| Some((reason.filter(|_| reads > 0.0)?.as_label(), round_reads(reads))))
            .collect();
        let shared =
            sample.counts.iter_range(experiment.classes.get_shared_range()).fold(0.0, |sum, class| sum + class.1);
        let mut record = json!({
            "name": sample.name,
            "reads": round_reads(sample.counts.sum_reads()),
            "reads_used": round_reads(sums.get(&None).copied().unwrap_or(0.0)),
            "reads_set_aside": untested,
            "reads_shared_between_genes": round_reads(shared),
        });
        if let Some(Some(ReadTotals { processed, mapped, unassigned })) = read_totals.get(index) {
            (record["reads_processed"], record["reads_mapped"]) = (json!(processed), json!(mapped));
            if !unassigned.is_empty() {
                record["reads_lost"] = json!(unassigned);
            }
        }
        if let Some(flag) = &flags[index] {
            record["flag"] = json!(flag);
        }
        record
    };
    experiment.samples.par_iter().enumerate().map(summarize_sample).collect()
}
