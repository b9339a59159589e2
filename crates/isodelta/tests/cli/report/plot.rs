//! `isodelta plot`.

use std::fs;

use itertools::Itertools;

use super::{compare_with_gtf, create_exon_skipping_experiment};
use crate::support::{Fixture, assert_error_contains};

#[test]
fn plot_renders_each_format_from_result_directory_alone() {
    let fixture = create_exon_skipping_experiment();
    compare_with_gtf(&fixture, "--contrast A-vs-B");
    for input in ["samples.tsv", "counts.csv", "genes.gtf"] {
        fs::remove_file(fixture.resolve_path(input)).unwrap();
    }
    let (text, transcripts) = (fixture.run_plot("g0").unwrap(), fixture.read_table("transcripts"));
    let [in_a, in_b] = ["share_A", "share_B"].map(|column| (100.0 * transcripts.get_number("g0.b", column)).round());
    assert!(text.contains(&format!("g0.b rises from {in_a}% in A to {in_b}% in B")), "{text}");
    assert!(text.contains("Skipped exon, chr7:1,101–1,190 (90 nt). Exon skipped more in B than in A"), "{text}");
    assert_eq!(fixture.run_plot("sym0").unwrap(), text);
    assert_eq!(fixture.run_plot("g0.12").unwrap(), text);
    assert!(fixture.run_plot("g0 --contrast a-vs-b").unwrap().contains("Exon included more in A than in B"));
    let text = fixture.run_plot("SYM1 g2 --width 400").unwrap();
    assert!(text.contains("reverse strand") && text.contains("not tested, because it has too few reads"), "{text}");

    for (path, signature) in [("figures/g0.PNG", &b"\x89PNG"[..]), ("g0.pdf", b"%PDF")] {
        fixture.run_line(&format!("plot out g0 -o {path}")).unwrap();
        assert!(fixture.read_bytes(path).starts_with(signature));
    }
    assert!(fixture.read_bytes("g0.pdf").array_windows().any(|bytes| bytes == b"/FontFile"));
}

#[test]
fn plot_rejects_invalid_arguments_and_writes_no_figure() {
    let fixture = create_exon_skipping_experiment();
    fixture.replace_text("genes.gtf", "\"SYM5\"", "\"SYM4\"");
    compare_with_gtf(&fixture, "");
    assert_error_contains(fixture.run_plot("g0 BRCA1"), "has no gene `BRCA1`");
    assert_error_contains(fixture.run_plot("SYM4"), "Give one of their identifiers: `g4`, `g5`");
    assert_error_contains(fixture.run_plot("g0 --contrast x"), "has no contrast `x`");
    assert_error_contains(fixture.run_line("plot out g0 -o a.jpg"), ".svg, .pdf or .png");
    assert_error_contains(fixture.run_line("plot . g0 -o a.svg"), "has no run.json");
    let views = fixture.read_bytes("out/views.jsonl.gz");
    fixture.write_file("out/views.jsonl.gz", &views[..views.len() / 2]);
    assert_error_contains(fixture.run_plot("g0"), "views.jsonl.gz: cannot be read");
    assert!(!fixture.has_path("figure.svg"));
}

#[test]
fn plot_renders_numeric_interaction_and_single_group_designs() {
    let rows = (0..16).map(|i| format!("{},{},{},one", ["A", "B"][i % 2], ["x", "y"][i / 8], 20 + 3 * i)).join("\n");
    let fixture = Fixture::with_count_table(&format!("condition,line,age,all\n{rows}"), 30, |gene, isoform, sample| {
        500.0 * if (gene, isoform) == (0, 1) { 1.0 + sample as f64 } else { 1.0 }
    });
    for (options, expected) in [
        (&["--design", "~ age"][..], "age 20 to 29 (n = 4)"),
        (&["--design", "~ line * condition"], "y:B (n = 4)"),
        (&["--design", "~ all", "--method", "bandits"], "there is one group"),
    ] {
        fixture.run_compare(options).unwrap();
        let text = fixture.run_plot("g0").unwrap();
        assert!(text.contains(expected) && text.contains("g0.b"), "{text}");
    }
}
