//! `--export`, which writes input files for downstream tools.

use super::dataset::{TRANSCRIPT_COUNT, compute_results, create_dataset, format_transcript_id, generate_counts};

#[test]
fn isoform_switch_analyzer_export_includes_every_transcript() {
    let fixture = create_dataset();
    compute_results(&fixture, &["--export", "IsoformSwitchAnalyzeR"]);
    assert_eq!(
        fixture.read_text("out/isoformswitchanalyzer/counts.tsv"),
        fixture.read_text("counts.tsv").replacen("tx", "isoform_id", 1)
    );
    assert!(fixture.read_text("out/isoformswitchanalyzer/design.tsv").starts_with("sampleID\tcondition\na1\ta\n"));
    let [counts, abundances, switches] =
        ["counts", "abundances", "switches"].map(|name| fixture.read_table(&format!("isoformswitchanalyzer/{name}")));
    let total_tpm: f64 = (0..TRANSCRIPT_COUNT).map(|t| abundances.get_number(&format_transcript_id(t), "b1")).sum();
    let compute_tpm_per_read = |id| abundances.get_number(id, "b1") / counts.get_number(id, "b1");
    assert!((total_tpm - 1e6).abs() < 10.0);
    assert!((compute_tpm_per_read("T00.1") / compute_tpm_per_read("T02.1") - 4.0).abs() < 1e-3);
    let transcripts = fixture.read_table("transcripts");
    let padj = [0, 1, 2].map(|t| transcripts.get_number(&format_transcript_id(t), "padj"));
    assert_eq!(switches.get_text("T01.1", "condition_1"), "a");
    assert_eq!(switches.get_number("T01.1", "isoform_switch_q_value"), padj[1]);
    assert_eq!(switches.get_number("T01.1", "gene_switch_q_value"), padj[0].min(padj[1]).min(padj[2]));
}

#[test]
fn multiqc_export_includes_read_and_call_counts() {
    let fixture = create_dataset();
    compute_results(&fixture, &["--export", "multiqc"]);
    let read_section = |name| fixture.read_json(&format!("out/multiqc/isodelta_{name}_mqc.json"));
    let call_count = fixture.read_table("genes").list_significant().len();
    assert_eq!(read_section("changes")["data"]["condition"]["Isoform mix"], call_count);
    assert_eq!(read_section("reads")["data"]["a1"]["tested"], generate_counts(TRANSCRIPT_COUNT)[0].iter().sum::<u32>());
}
