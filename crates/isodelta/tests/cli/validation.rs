//! `compare` validates its design and input paths, and records its inputs' checksums.

use crate::support::{Fixture, assert_error_contains, simulate_experiment};

fn create_null_experiment(gene_count: usize) -> Fixture {
    simulate_experiment(gene_count, 3, 0.0, 1).fixture
}

#[test]
fn failed_run_preserves_previous_results() {
    let fixture = simulate_experiment(50, 3, 0.2, 1).fixture;
    fixture.run_compare(&[]).unwrap();
    let take_snapshot = || (fixture.read_results(), fixture.read_text("out/run.json"), fixture.count_entries("out"));
    let expected = take_snapshot();
    let classes = "salmon/treated2/aux_info/eq_classes.txt.gz";
    fixture.write_file(classes, &fixture.read_bytes(classes)[..300]);
    assert_error_contains(fixture.run_compare(&[]), "eq_classes.txt.gz: sample `treated2`: cannot be read");
    assert!(take_snapshot() == expected);
}

#[test]
fn compare_rejects_invalid_design_before_reading_samples() {
    let fixture = Fixture::new();
    fixture.write_file("samples.tsv", "sample,condition,batch,path\na,A,x,a\nb,A,x,b\nc,B,y,c\nd,B,y,d\n");
    for (options, expected) in [
        (["--design", "~ batch + condition"], "confounded: `batch` and `condition`"),
        (["--design", "~ sample"], "no replicates: fitting `sample`"),
        (["--design", "~ donor"], "line 1: there is no column `donor`"),
        (["--reference", "C"], "`condition` has `A`, `B`"),
        (["--contrast", "A-vs-A"], "does not name two levels"),
    ] {
        assert_error_contains(fixture.run_compare(&options), expected);
    }
    assert_error_contains(fixture.run_compare(&[]), "samples.tsv, line 2: `a` does not exist");
    assert!(!fixture.has_path("out"));
}

#[test]
fn compare_rejects_duplicate_sample_directories() {
    let fixture = create_null_experiment(20);
    fixture.replace_text("samples.tsv", "salmon/treated3", "salmon/../salmon/control1");
    assert_error_contains(fixture.run_compare(&[]), "`control1` and `treated3` are the same file");
}

#[test]
fn compare_rejects_duplicate_count_columns() {
    let fixture = create_null_experiment(500);
    fixture.write_file("salmon/treated3/quant.sf", fixture.read_text("salmon/treated1/quant.sf"));
    assert_error_contains(fixture.run_compare(&[]), "`treated1` and `treated3` have exactly the same values");
}

#[test]
fn compare_never_overwrites_an_input() {
    let fixture = create_null_experiment(20);
    fixture.write_file("genes.tsv", fixture.read_text("tx2gene.tsv"));
    assert_error_contains(fixture.run_line("compare samples.tsv --annotation genes.tsv -o ."), "is an input");
    assert_eq!(fixture.read_text("genes.tsv"), fixture.read_text("tx2gene.tsv"));
}

#[test]
fn run_record_lists_each_input_with_its_digest() {
    let fixture = create_null_experiment(20);
    fixture.run_compare(&[]).unwrap();
    let record = fixture.read_json("out/run.json");
    assert_eq!([&record["baseline"], &record["model"]["formula"]], ["control", "~ condition"]);
    let inputs = record["inputs"].as_array().unwrap();
    assert_eq!(inputs.len(), 2 + 2 * 6);
    for input in inputs {
        let content = fixture.read_bytes(input["path"].as_str().unwrap());
        assert_eq!(input["blake3"], blake3::hash(&content).to_string());
    }
}
