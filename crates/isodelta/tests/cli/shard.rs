//! Distributed runs: `shard` with its merge, and `count --sample`.

use std::fs;

use crate::support::{Fixture, Outcome, assert_error_contains, simulate_experiment};

fn run_shard(fixture: &Fixture, options: &str) -> Outcome {
    fixture.run_line(&format!("shard samples.tsv --annotation tx2gene.tsv {options}"))
}

fn merge_shards(fixture: &Fixture, paths: &[&str]) -> Outcome {
    fixture.run_compare(&[&["--method", "bandits", "--shards"], paths].concat())
}

#[test]
fn merged_shards_are_identical_to_single_run() {
    let fixture = simulate_experiment(40, 3, 0.2, 3).fixture;
    fixture.run_compare(&["--method", "bandits"]).unwrap();
    let expected = fixture.read_results();
    assert!(!fixture.read_table("genes").list_significant().is_empty());
    for (number, path) in (1..).zip(["a", "b", "c"]) {
        run_shard(&fixture, &format!("--part {number}/3 --threads {number} -o {path}")).unwrap();
    }
    let sizes = ["a", "b", "c"].map(|path| fixture.read_bytes(path).len());
    assert!(sizes.iter().all(|size| 2 * size < sizes.iter().sum()), "{sizes:?}");
    fs::remove_dir_all(fixture.resolve_path("out")).unwrap();
    merge_shards(&fixture, &["c", "a", "b"]).unwrap();
    assert_eq!(fixture.read_results(), expected);
}

#[test]
fn merge_rejects_missing_duplicate_corrupt_and_mismatched_shards() {
    let fixture = simulate_experiment(6, 3, 0.2, 4).fixture;
    for options in ["1/2 -o a", "2/2 -o b", "900/900 -o empty", "2/2 --seed 2 -o reseeded"] {
        run_shard(&fixture, &format!("--part {options}")).unwrap();
    }
    let bytes = fixture.read_bytes("b");
    fixture.write_file("short", &bytes[..bytes.len() - 1]);
    for (paths, expected) in [
        (&["a"][..], "lacks `2/2`"),
        (&["a", "b", "a"], "repeats `1/2`"),
        (&["a", "empty"], "has both 1/2 and 900/900"),
        (&["a", "reseeded"], "reseeded: was sampled from other counts"),
        (&["a", "short"], "short: is truncated or corrupt"),
        (&["a", "samples.tsv"], "samples.tsv: is not a shard"),
    ] {
        assert_error_contains(merge_shards(&fixture, paths), expected);
    }
    assert_error_contains(fixture.run_compare(&["--shards", "a", "b"]), "Add --method bandits");
    assert_error_contains(run_shard(&fixture, "--part 0/2 -o c"), "K from 1 to N");

    // Swap the directories of two samples, so that only the assignment of counts to samples changes.
    let [first, second, temporary] =
        ["salmon/control1", "salmon/control2", "swap"].map(|path| fixture.resolve_path(path));
    for (from, to) in [(&first, &temporary), (&second, &first), (&temporary, &second)] {
        fs::rename(from, to).unwrap();
    }
    assert_error_contains(merge_shards(&fixture, &["a", "b"]), "was sampled from other counts");
}

#[test]
fn count_reuses_samples_counted_individually() {
    let fixture = Fixture::new();
    let bases = "GATTACAGGCTTAACCGTAGCTAGGATCCATGCAATCGGTTACGATCAGTCCTAGAGCATTGACCGTATGCCAGTAACTGGATC";
    fixture.write_file("t.fa", format!(">t\n{bases}\n"));
    for path in ["x.fq", "y.fq"] {
        fixture.write_file(path, format!("@r\n{}\n+\n{}\n", &bases[..60], "I".repeat(60)));
    }
    fixture.write_file("s.csv", "sample,condition,fastq_1\na/b,A,x.fq\na_b,B,y.fq\n");
    let run_count = |options: &str| fixture.run_line(&format!("count s.csv --transcripts t.fa -o n {options}"));

    let samples: serde_json::Value = serde_json::from_str(&run_count("--list").unwrap()).unwrap();
    assert_eq!(samples[1], serde_json::json!({"sample": "a_b", "folder": "a_b_2", "files": ["y.fq"]}));
    run_count("--sample a_b").unwrap();
    assert!(fixture.has_path("n/a_b_2/quant.sf") && !fixture.has_path("n/a_b") && !fixture.has_path("n/samples.tsv"));
    assert_error_contains(run_count("--sample c"), "`c` is not in the sheet");
    assert_eq!(run_count("").unwrap().matches("already counted").count(), 1);
}
