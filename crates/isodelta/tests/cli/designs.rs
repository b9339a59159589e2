//! Pairing, covariates, interactions and contrasts, from the sample sheet to the result tables.

use itertools::Itertools;

use crate::support::{Fixture, THREE_VS_THREE};

/// Writes counts in which only `g0.b` varies, by `get_fold_change(sample)`.
fn create_single_switch(sheet: &str, get_fold_change: impl Fn(usize) -> f64) -> Fixture {
    Fixture::with_count_table(sheet, 60, |gene, isoform, sample| {
        1000.0 * if (gene, isoform) == (0, 1) { get_fold_change(sample) } else { 1.0 }
    })
}

#[test]
fn paired_design_detects_switch_masked_by_donor_effects() {
    let fixture = Fixture::with_paired_samples();
    fixture.run_compare(&[]).unwrap();
    assert!(fixture.read_table("genes").list_significant().is_empty());
    let output = fixture.run_compare(&["--design", "~ donor + condition"]).unwrap();
    assert!(output.contains("donor: a factor with 5 levels"));
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
}

#[test]
fn batch_covariate_absorbs_batch_effect() {
    let sheet = "condition,batch\nA,x\nA,x\nA,x\nA,y\nB,x\nB,y\nB,y\nB,y";
    let fixture = create_single_switch(sheet, |sample| if [3, 5, 6, 7].contains(&sample) { 4.0 } else { 1.0 });
    fixture.run_compare(&["--design", "~ batch + condition"]).unwrap();
    fixture.read_table("transcripts").assert_near("g0.b", "difference", 0.0, 0.06);
    fixture.run_compare(&["--design", "~ condition + batch"]).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
}

#[test]
fn numeric_term_reports_effect_per_unit() {
    let sheet = format!("dose\n{}", (0..8).map(|sample| 2 * sample).join("\n"));
    let fixture = Fixture::with_count_table(&sheet, 60, |gene, _, sample| {
        1000.0 * if gene == 0 { (0.5 * sample as f64).exp2() } else { 1.0 }
    });
    assert!(fixture.run_compare(&["--design", "~ dose"]).unwrap().contains("a number from 0 to 14"));
    fixture.read_table("expression").assert_near("g0", "log2fc", 0.25, 0.03);
}

#[test]
fn factorial_design_tests_interaction_term() {
    let rows = (0..12).map(|sample| format!("{},{}", ["wt", "ko"][sample / 6], ["A", "B"][sample % 2])).join("\n");
    let sheet = format!("strain,condition\n{rows}");
    let fixture = create_single_switch(&sheet, |sample| if sample >= 6 && sample % 2 == 1 { 4.0 } else { 1.0 });
    fixture.run_compare(&["--design", "~ strain * condition"]).unwrap();
    let transcripts = fixture.read_table("transcripts");
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
    assert_eq!(transcripts.get_text("g0.b", "comparison"), "ko-vs-wt:B-vs-A");
    transcripts.assert_near("g0.b", "difference", 0.3, 0.08);
}

#[test]
fn three_groups_are_tested_jointly_and_by_contrast() {
    let sheet = "condition\nA\nA\nA\nB\nB\nB\nC\nC\nC";
    let fixture = create_single_switch(sheet, |sample| if sample >= 6 { 4.0 } else { 1.0 });
    fixture.write_file("contrasts.csv", "contrast,treatment,control\n../down,B,C\n");
    fixture.run_compare(&["--contrast", "B-vs-A", "--contrasts", "contrasts.csv"]).unwrap();
    let genes = fixture.read_table("genes");
    assert_eq!(genes.list_significant(), ["g0"]);
    assert_eq!(genes.get_text("g0", "comparison"), "C-vs-A");
    assert!(fixture.read_table("contrasts/B-vs-A/genes").list_significant().is_empty());
    fixture.read_table("contrasts/_.._down/transcripts").assert_near("g0.b", "difference", -0.3, 0.06);
    fixture.read_table("expression").assert_near("g0", "log2fc_C-vs-A", 2.5_f64.log2(), 0.3);
}

#[test]
fn reference_level_changes_only_the_sign() {
    let fixture = create_single_switch(THREE_VS_THREE, |sample| if sample >= 3 { 4.0 } else { 1.0 });
    fixture.run_compare(&[]).unwrap();
    let versus_a = fixture.read_table("transcripts");
    fixture.run_compare(&["--reference", "B"]).unwrap();
    let versus_b = fixture.read_table("transcripts");
    versus_b.assert_near("g0.b", "difference", -versus_a.get_number("g0.b", "difference"), 1e-6);
    versus_b.assert_near("g7.b", "pvalue", versus_a.get_number("g7.b", "pvalue"), 1e-9);
}

#[test]
fn four_sample_designs_detect_switch() {
    for sheet in ["condition\nA\nA\nB\nB", "condition\nA\nA\nA\nB"] {
        let fixture =
            create_single_switch(sheet, |sample| if sheet.lines().nth(sample + 1) == Some("B") { 9.0 } else { 1.0 });
        fixture.run_compare(&[]).unwrap();
        assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
    }
}

#[test]
fn compare_excludes_sample_without_reads() {
    let sheet = "condition\nA\nA\nA\nA\nB\nB\nB";
    let fixture = Fixture::with_count_table(sheet, 60, |gene, isoform, sample| match (gene, isoform, sample) {
        (.., 0) => 0.0,
        (0, 1, 4..) => 4000.0,
        _ => 1000.0,
    });
    assert!(fixture.run_compare(&[]).unwrap().contains("no reads, and do not affect the results: `s01`"));
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
    assert_eq!(fixture.read_table("expression").list_significant(), ["g0"]);
}
