//! How each command recognises its earlier output, which is all that it may replace or remove.
//!
//! A directory has a manifest. The predicates here serve single files, and directories from before manifests.

use std::fs;
use std::path::{Path, PathBuf};

use isodelta_formats::benchmark::Truth;
use isodelta_formats::output::{Ownership, has_signature};
use itertools::{chain, iproduct};
use serde_json::Value;

/// A file name, and the first bytes of the file.
type Signature = (&'static str, &'static [u8]);

const COMPARISON_TABLES: [Signature; 4] = [
    ("genes.tsv", b"gene_id\tgene_name\tpvalue\tpadj\tstatus\t"),
    ("transcripts.tsv", b"transcript_id\tgene_id\tgene_name\tpvalue\tpadj\tstatus\t"),
    ("expression.tsv", b"gene_id\tgene_name\tlog2fc\tlog2fc_low\t"),
    ("events.tsv", b"gene_id\tgene_name\tpvalue\tpadj\ttranscript_up\t"),
];
const OTHER_RESULTS: [Signature; 9] = [
    ("run.json", b"{"),
    ("report.html", b"<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"),
    (isodelta_report::VIEWS_FILE, b"\x1f\x8b"),
    ("isoformswitchanalyzer/counts.tsv", b"isoform_id\t"),
    ("isoformswitchanalyzer/abundances.tsv", b"isoform_id\t"),
    ("isoformswitchanalyzer/design.tsv", b"sampleID\tcondition"),
    ("isoformswitchanalyzer/switches.tsv", b"isoform_id\tgene_id\tcondition_1\t"),
    ("multiqc/isodelta_reads_mqc.json", b"{"),
    ("multiqc/isodelta_changes_mqc.json", b"{"),
];
const SCORE_FILES: [&str; 7] =
    ["scores.tsv", "thresholds.tsv", "strata.tsv", "validated.tsv", "validated_ranks.tsv", "recall.svg", "roc.svg"];
const SVG_SIGNATURE: &[u8] = b"<svg xmlns=";

pub(crate) const SIMULATION_FILE: &str = "simulation.json";
pub(crate) const COMMAND_FILE: &str = "cmd_info.json";

pub(crate) const ANALYSIS: Ownership = Ownership {
    manifest_section: Some("analysis"),
    is_own_file: is_result_file,
    list_optional_files: list_result_files,
};
pub(crate) const COUNT_SHEET: Ownership = Ownership::from_predicate(is_count_sheet).with_manifest("count");
pub(crate) const COUNTED_SAMPLE: Ownership = Ownership {
    list_optional_files: |_| isodelta_formats::quantifier::FRAGMENT_LENGTH_FILES.map(PathBuf::from).into(),
    ..Ownership::from_predicate(|directory, _| is_counted_sample(directory))
};
pub(crate) const EVALUATION: Ownership = Ownership {
    manifest_section: Some("evaluate"),
    is_own_file: |directory, path| is_table_or_its_chart(directory, path, "scores.tsv", b"result\tlevel\t"),
    list_optional_files: |_| SCORE_FILES.map(PathBuf::from).into(),
};
pub(crate) const POWER: Ownership = Ownership::from_predicate(|directory, path| {
    is_table_or_its_chart(directory, path, "power.tsv", b"level\treplicates\tdepth\teffect\t")
})
.with_manifest("simulate power");
pub(crate) const SIMULATED_COUNTS: Ownership =
    Ownership::from_predicate(|directory, _| is_simulation(directory, "simulate counts"))
        .with_manifest("simulate counts");
pub(crate) const SIMULATED_READS: Ownership = Ownership {
    manifest_section: Some("simulate reads"),
    is_own_file: |directory, _| is_simulation(directory, "simulate reads"),
    list_optional_files: |_| ["alignments.tsv", Truth::GENES_FILE, Truth::TRANSCRIPTS_FILE].map(PathBuf::from).into(),
};
pub(crate) const DEMO: Ownership =
    Ownership::from_predicate(|directory, _| is_simulation(&directory.join("demo-inputs/reads"), "simulate reads"))
        .with_manifest("demo");
pub(crate) const DEMO_INPUTS: Ownership =
    Ownership::from_predicate(|directory, _| is_simulation(&directory.join("counts"), "simulate counts"))
        .with_manifest("demo");
pub(crate) const INDEX: Ownership =
    Ownership::from_predicate(|directory, name| has_signature(&directory.join(name), &isodelta_mapper::Index::MAGIC));
pub(crate) const SHARD: Ownership =
    Ownership::from_predicate(|directory, name| has_signature(&directory.join(name), b"isodelta shard "));
pub(crate) const FIGURE: Ownership = Ownership::from_predicate(|directory, name| {
    fs::read(directory.join(name)).is_ok_and(|bytes| isodelta_report::is_own_figure(&bytes))
});

pub(crate) fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn is_result_file(directory: &Path, relative_path: &Path) -> bool {
    let is_record = |record: Value| {
        record["format_version"].is_u64()
            && ["version", "options", "model", "results"].iter().all(|key| record.get(key).is_some())
    };
    chain!(COMPARISON_TABLES, OTHER_RESULTS).any(|(name, signature)| {
        relative_path.ends_with(name) && has_signature(&directory.join(relative_path), signature)
    }) && read_json(&directory.join("run.json")).is_some_and(is_record)
}

fn list_result_files(directory: &Path) -> Vec<PathBuf> {
    let list_with_children = |parent: PathBuf, group: &str| {
        let entries = fs::read_dir(directory.join(&parent).join(group)).into_iter().flatten().flatten();
        entries.map(|entry| parent.join(group).join(entry.file_name())).chain([parent.clone()]).collect::<Vec<_>>()
    };
    let comparisons = list_with_children(PathBuf::new(), "methods")
        .into_iter()
        .flat_map(|method| list_with_children(method, "contrasts"));
    let tables = iproduct!(comparisons, COMPARISON_TABLES).map(|(comparison, (name, _))| comparison.join(name));
    tables.chain(OTHER_RESULTS.map(|(name, _)| name.into())).collect()
}

pub(crate) fn is_counted_sample(directory: &Path) -> bool {
    read_json(&directory.join(COMMAND_FILE)).is_some_and(|command| command["program"] == "isodelta")
}

/// Whether the last column of the sheet is `path`, and names only samples that were counted into `directory`.
fn is_count_sheet(directory: &Path, name: &Path) -> bool {
    let text = fs::read_to_string(directory.join(name)).unwrap_or_default();
    let mut cells = text.lines().filter_map(|line| line.rsplit('\t').next());
    cells.next() == Some("path") && cells.all(|cell| !cell.contains('/') && is_counted_sample(&directory.join(cell)))
}

/// Whether the file `name` starts with `header`, or is a chart beside a `main_table` that does.
fn is_table_or_its_chart(directory: &Path, name: &Path, main_table: &str, header: &[u8]) -> bool {
    has_signature(&directory.join(name), header)
        || has_signature(&directory.join(name), SVG_SIGNATURE) && has_signature(&directory.join(main_table), header)
}

fn is_simulation(directory: &Path, command: &str) -> bool {
    read_json(&directory.join(SIMULATION_FILE)).is_some_and(|record| record["command"] == command)
}
