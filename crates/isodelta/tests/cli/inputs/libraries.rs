//! Quantifier output from unusual versions and modes, and from libraries that differ in kind.

use itertools::Itertools;
use serde_json::{Value, json};

use super::dataset::{
    TRANSCRIPT_COUNT, compute_results, create_dataset, format_gene_id, format_lines, format_transcript_id,
    generate_counts, write_samples,
};
use crate::support::{Fixture, assert_contains, assert_error_contains};

/// Writes one class for each transcript. `format_members` formats a row up to its count.
fn write_classes(fixture: &Fixture, format_members: impl Fn(usize) -> String) {
    let (counts, names) =
        (generate_counts(TRANSCRIPT_COUNT), (0..TRANSCRIPT_COUNT).map(format_transcript_id).join("\n"));
    write_samples(fixture, "salmon/{}", "salmon/{}/aux_info/eq_classes.txt", |sample| {
        format_lines(&format!("60\n60\n{names}"), TRANSCRIPT_COUNT, |t| {
            format!("{}\t{}", format_members(t), counts[sample][t])
        })
    });
}

fn write_metadata(fixture: &Fixture, build_metadata: impl Fn(usize) -> Value) {
    write_samples(fixture, "salmon/{}", "salmon/{}/aux_info/meta_info.json", |sample| {
        build_metadata(sample).to_string()
    });
}

#[test]
fn salmon_bins_and_alignment_mode_change_no_result() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    write_classes(&fixture, |t| format!("1\t{t}"));
    let expected = compute_results(&fixture, &[]);
    write_metadata(
        &fixture,
        |sample| json!({"mapping_type": "alignment", "num_mapped": counts[sample].iter().sum::<u32>() + 2000}),
    );
    assert_eq!(compute_results(&fixture, &[]), expected);
    for weight in ["", "\t1"] {
        write_classes(&fixture, |t| format!("2\t{t}\t5{weight}"));
        assert_eq!(compute_results(&fixture, &[]), expected);
    }
}

#[test]
fn bambu_samples_must_share_their_novel_transcripts() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    write_samples(&fixture, "{}", "{}/counts_transcript.txt", |sample| {
        format_lines("TXNAME\tGENEID\tx", TRANSCRIPT_COUNT, |t| {
            format!("BambuTx{t}\t{}\t{}", format_gene_id(t), counts[sample][t])
        })
    });
    fixture.run_line("compare samples.tsv -o out").unwrap();
    assert_eq!(fixture.read_table("genes").get_text("G00", "transcript_up"), "BambuTx0");
    fixture.replace_text("b1/counts_transcript.txt", "BambuTx7\tG02", "BambuTx7\tG03");
    assert_error_contains(fixture.run_line("compare samples.tsv -o out"), "`BambuTx7` is a name that each run assigns");
}

#[test]
fn library_differences_are_rejected_only_between_groups() {
    let fixture = create_dataset();
    write_classes(&fixture, |t| format!("1\t{t}"));
    for (codes, expected) in [(["IU", "U"], "layout"), (["ISR", "IU"], "strandedness"), (["SF", "SR"], "the strand of")]
    {
        write_metadata(&fixture, |sample| json!({"library_types": [codes[sample / 3]]}));
        assert_error_contains(fixture.run_compare(&[]), &format!("differ in {expected}"));
        compute_results(&fixture, &["--allow-mixed-libraries"]);
        write_metadata(&fixture, |sample| json!({"library_types": [codes[sample % 2]]}));
        compute_results(&fixture, &[]);
    }
    let run_with_ratio = |ratio: f64| {
        write_metadata(
            &fixture,
            |sample| json!({"library_types": ["IU"], "frag_length_mean": 200.0 * ratio.powi(sample as i32 / 3) + sample as f64}),
        );
        fixture.run_compare(&[]).map(|_| fixture.read_json("out/run.json")["input_kind"].to_string())
    };
    assert_contains(&run_with_ratio(1.03).unwrap(), "equivalence classes");
    assert_contains(&run_with_ratio(1.25).unwrap(), "quantifier estimates");
    assert_error_contains(run_with_ratio(1.8), "differ in fragment length");
}

#[test]
fn no_length_correction_equals_a_table_without_lengths() {
    let fixture = create_dataset();
    compute_results(&fixture, &["--counts", "counts.tsv"]);
    let expected = fixture.read_table("expression").get_number("G00", "log2fc");
    compute_results(&fixture, &["--no-length-correction"]);
    fixture.read_table("expression").assert_near("G00", "log2fc", expected, 1e-4);
    compute_results(&fixture, &[]);
    assert!(fixture.read_table("expression").get_number("G00", "log2fc") > expected + 0.3);
}

#[test]
fn options_without_effect_are_reported() {
    let fixture = create_dataset();
    let output = fixture.run_compare(&["--min-share", "0.1", "--read-length", "long", "--read-bases", "50"]).unwrap();
    assert_contains(&output, "--min-share has no effect without --method bandits");
    assert_contains(&output, "--read-length, --read-bases have no effect on this input");
    assert!(!fixture.run_compare(&["--min-share", "0.1", "--method", "bandits"]).unwrap().contains("no effect"));

    fixture.write_file("samples.tsv", "sample,condition,path\na1,a,salmon/a1\n");
    let message = fixture.run_compare(&[]).unwrap_err();
    assert!(message.contains("the sheet has one sample") && !message.contains("bandits"), "{message}");
}
