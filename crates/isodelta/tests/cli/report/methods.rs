//! Repeated `--method` options.

use super::{compare_with_gtf, create_exon_skipping_experiment};
use crate::support::assert_error_contains;

#[test]
fn multi_method_run_matches_separate_runs_with_first_method_at_top_level() {
    let fixture = create_exon_skipping_experiment();
    let read_tables = |directory: &str| {
        ["genes", "transcripts", "expression", "events"]
            .map(|name| fixture.read_text(&format!("{directory}/{name}.tsv")))
    };
    let expected = ["empires", "pairs", "bandits"].map(|method| {
        compare_with_gtf(&fixture, &format!("--method {method}"));
        read_tables("out")
    });
    compare_with_gtf(&fixture, "--method empires --method pairs --method bandits --method empires");
    assert!(["out", "out/methods/pairs", "out/methods/bandits"].map(read_tables) == expected);
    assert!(expected[0] != expected[1]);
    assert!(!fixture.has_path("out/methods/empires"));
    let record = fixture.read_json("out/run.json");
    assert_eq!([&record["method"], &record["more_methods"][1]["method"]], ["empires", "bandits"]);
}

#[test]
fn expression_accepts_multiple_methods() {
    let fixture = create_exon_skipping_experiment();
    let run_expression =
        |options| fixture.run_line(&format!("expression samples.tsv --counts counts.csv -o out {options}"));
    run_expression("--method empire").unwrap();
    let expected = fixture.read_text("out/expression.tsv");
    run_expression("--method linear --method empire").unwrap();
    assert!(fixture.read_text("out/methods/empire/expression.tsv") == expected);
    assert!(fixture.read_text("out/expression.tsv") != expected);
    assert_error_contains(run_expression("--method linear --method ms-empire"), "is for --peptides");
}
