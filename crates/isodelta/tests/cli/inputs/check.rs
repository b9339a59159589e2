//! `isodelta check`, and its sample QC flags.

use super::dataset::create_dataset;
use crate::support::{Fixture, Outcome, assert_error_contains_all, compute_jitter};

fn run_check(fixture: &Fixture, options: &[&str]) -> Outcome {
    fixture.run_command(&[&["check", "samples.tsv", "--annotation", "tx2gene.tsv"], options].concat())
}

/// Checks eight samples, in the last four of which a fifth of the genes double, and returns each flag's prefix.
fn list_flags(labels: &str, noise_scales: [f64; 8], depths: [f64; 8]) -> Vec<String> {
    let sheet = format!("condition\n{}", labels.replace(' ', "\n"));
    let fixture = Fixture::with_count_table(&sheet, 300, |gene, isoform, sample| {
        let noise = noise_scales[sample] * compute_jitter(gene * 17 + isoform * 5 + sample * 3);
        let fold_change = if sample >= 4 && gene % 5 == 0 { 2.0 } else { 1.0 };
        500.0 * depths[sample] * fold_change * noise.exp()
    });
    let output = run_check(&fixture, &["--counts", "counts.csv"]).unwrap();
    output.lines().filter_map(|line| line.strip_prefix("Note: Sample ")).map(|flag| flag[..19].to_owned()).collect()
}

#[test]
fn check_reports_all_errors_in_one_run() {
    let fixture = create_dataset();
    assert!(run_check(&fixture, &["-o", "out"]).unwrap().ends_with("No errors were found.\n"));
    assert!(!fixture.has_path("out"));
    fixture.replace_text("samples.tsv", "salmon/a2", "salmon/typo");
    fixture.replace_text("samples.tsv", "salmon/b3", "salmon/b2");
    fixture.append_text("samples.tsv", "a1,b,salmon/a1\n");
    fixture.write_file("salmon/a3/quant.sf", &fixture.read_text("salmon/a3/quant.sf")[..200]);
    fixture.replace_text("salmon/b1/quant.sf", "T07", "X07");
    fixture.write_file("tx2gene.tsv", "x\ty\n");
    let expected = [
        "8 errors",
        "line 8: sample `a1` is also on line 2",
        "no column `donor`",
        "no column `sex`",
        "`salmon/typo` does not exist",
        "`b2` and `b3` are the same file",
        "lacks the transcripts of 100% of the reads",
        "sample `a3`:",
        "sample `b1`: `X07.1` is here but not in",
    ];
    assert_error_contains_all(run_check(&fixture, &["--design", "~ donor + sex + condition"]), &expected);
}

#[test]
fn check_flags_only_mislabelled_and_outlier_samples() {
    let (no_noise, equal_depths, labels) = ([0.0; 8], [1.0; 8], "A A A A B B B B");
    assert!(list_flags(labels, no_noise, [1.0, 0.2, 3.0, 1.0, 1.0, 0.3, 1.0, 2.0]).is_empty());
    assert!(list_flags(labels, [0.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.5, 0.5], equal_depths).is_empty());
    assert_eq!(list_flags("A B A A B B A B", no_noise, equal_depths), ["`s02` is labelled `", "`s07` is labelled `"]);
    assert_eq!(list_flags(labels, [0.0, 0.0, 0.8, 0.0, 0.0, 0.0, 0.0, 0.0], equal_depths), ["`s03` is an outlier"]);
}

#[test]
fn labels_without_an_effect_give_no_mislabel_flag() {
    for seed in 0..10 {
        // Each sample has its own value of two latent factors, and the labels are unrelated to them.
        let fixture =
            Fixture::with_count_table(&format!("condition{}", "\nA\nB".repeat(12)), 100, |gene, _, sample| {
                let compute_effect = |factor: usize| {
                    compute_jitter(gene * 2 + factor + 5) * compute_jitter(100 * seed + sample * 2 + factor + 5)
                };
                500.0 * (compute_effect(0) + compute_effect(1)).exp()
            });
        assert!(!run_check(&fixture, &["--counts", "counts.csv"]).unwrap().contains("looks like"), "seed {seed}");
    }
}
