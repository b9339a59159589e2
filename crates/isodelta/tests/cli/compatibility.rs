//! Files written by version 0.1.0 still open. See `../fixtures/README.md`.
//!
//! Recomputed p-values are not compared, so that the statistics can improve without new fixtures.

use std::fs;
use std::io::read_to_string;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::support::{Fixture, Table};

const DTU_GENES: [&str; 4] = ["G00001", "G00002", "G00003", "G00011"];

fn copy_tree(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let target = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Tests run on a copy, so that no command can modify the stored files.
fn copy_stored_files() -> Fixture {
    let fixture = Fixture::new();
    copy_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0"), &fixture.resolve_path(""));
    fixture
}

fn decompress_file(fixture: &Fixture, path: &str) -> String {
    read_to_string(MultiGzDecoder::new(&fixture.read_bytes(path)[..])).unwrap()
}

#[test]
fn count_with_stored_index_reproduces_stored_counts() {
    let fixture = copy_stored_files();
    let fastq = "reads/fastq/treated2";
    fixture
        .write_file("sheet.csv", format!("sample,fastq_1,fastq_2\ntreated2,{fastq}_1.fastq.gz,{fastq}_2.fastq.gz\n"));
    fixture.run_line("count sheet.csv --index transcripts.idx -o out").unwrap();
    assert_eq!(fixture.read_text("out/treated2/quant.sf"), fixture.read_text("counts/treated2/quant.sf"));
    let [actual, expected] = ["out", "counts"]
        .map(|directory| decompress_file(&fixture, &format!("{directory}/treated2/aux_info/eq_classes.txt.gz")));
    assert_eq!(actual, expected);
}

#[test]
fn compare_on_stored_counts_reproduces_stored_effects() {
    let fixture = copy_stored_files();
    let output = fixture.run_line("compare counts/samples.tsv --annotation reference/annotation.gtf -o out").unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), DTU_GENES, "{output}");
    assert!(fixture.read_text("out/run.json").contains("counts/treated2/aux_info/eq_classes.txt.gz"));
    let (actual, expected) =
        (fixture.read_table("transcripts"), Table::from_tsv(&fixture.read_text("results/transcripts.tsv")));
    assert_eq!((actual.rows.len(), expected.list_significant().len()), (33, 8));
    for id in expected.list_significant() {
        actual.assert_near(id, "reads", expected.get_number(id, "reads"), 0.01);
        actual.assert_near(id, "difference", expected.get_number(id, "difference"), 0.02);
    }
}

#[test]
fn plot_renders_stored_result_directory() {
    let fixture = copy_stored_files();
    fs::rename(fixture.resolve_path("results"), fixture.resolve_path("out")).unwrap();
    let text = fixture.run_plot("TOY1").unwrap();
    // The locus, an event, the adjusted p-value, an isoform with its proportions, and the log2 fold change.
    for expected in ["chr1:860–3,218", "chr1:1,610–1,852", "2.7e−4", "G00001.T3", "12%", "51%", "+2.25"] {
        assert!(text.contains(expected), "expected `{expected}` in: {text}");
    }
}

#[test]
fn evaluate_scores_stored_results_against_stored_truth() {
    let fixture = copy_stored_files();
    for (level, expected) in [("gene", ["4", "10"]), ("transcript", ["8", "20"]), ("expression", ["2", "8"])] {
        fixture.run_line(&format!("evaluate experiment results --level {level} -o out")).unwrap();
        let scores = fixture.read_table("scores");
        assert_eq!(["called", "tested"].map(|column| scores.get_text("results", column)), expected, "{level}");
        assert_eq!(["fdr", "tpr"].map(|column| scores.get_number("results", column)), [0.0, 1.0], "{level}");
    }
}

#[test]
fn compare_detects_true_changes_in_stored_experiment() {
    let fixture = copy_stored_files();
    fixture.run_line("compare experiment/samples.tsv --annotation experiment/tx2gene.tsv -o out").unwrap();
    let (genes, truth) =
        (fixture.read_table("genes"), Table::from_tsv(&fixture.read_text("experiment/truth_genes.tsv")));
    assert_eq!(genes.list_significant(), DTU_GENES);
    for gene in DTU_GENES {
        genes.assert_near(gene, "reads", truth.get_number(gene, "reads"), 0.01);
    }
}

#[test]
fn simulate_reads_sequences_stored_experiment() {
    let fixture = copy_stored_files();
    let reference = "--annotation reference/annotation.gtf --genome reference/genome.fa";
    fixture.run_line(&format!("simulate reads experiment {reference} --read-length 60 --no-bam -o out")).unwrap();
    let counts = Table::from_tsv(&fixture.read_text("experiment/counts.tsv"));
    let expected_count: f64 = counts.iter_ids().map(|id| counts.get_number(id, "treated2")).sum();
    let read_count = decompress_file(&fixture, "out/fastq/treated2_1.fastq.gz").lines().count() / 4;
    assert_eq!((read_count, expected_count), (2423, 2423.0));
}

#[test]
fn directories_without_a_manifest_can_be_written_again() {
    let fixture = copy_stored_files();
    fixture.run_line("compare counts/samples.tsv --annotation reference/annotation.gtf -o results").unwrap();
    let fastq = "reads/fastq/treated2";
    fixture
        .write_file("sheet.csv", format!("sample,fastq_1,fastq_2\ntreated2,{fastq}_1.fastq.gz,{fastq}_2.fastq.gz\n"));
    fixture.run_line("count sheet.csv --index transcripts.idx -o counts").unwrap();
    assert!(fixture.has_path("results/.isodelta.json"));
    assert_eq!(fixture.read_text("counts/samples.tsv"), "sample\tpath\ntreated2\ttreated2\n");
}
