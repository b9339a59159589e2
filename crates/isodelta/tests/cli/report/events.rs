//! `events.tsv`.

use super::{compare_with_gtf, create_exon_skipping_experiment};

#[test]
fn skipped_exon_has_coordinates_psi_direction_and_consequence_on_both_strands() {
    let fixture = create_exon_skipping_experiment();
    compare_with_gtf(&fixture, "");
    let [events, transcripts] = ["events", "transcripts"].map(|name| fixture.read_table(name));
    let columns = ["event", "chromosome", "start", "end", "strand", "length", "included_in", "consequence"];
    let join_cells = |gene| columns.map(|column| events.get_text(gene, column)).join(" ");
    assert_eq!(join_cells("g0"), "skipped_exon chr7 1101 1190 + 90 g0.a coding_changed");
    assert_eq!(join_cells("g1"), "skipped_exon chr7 11101 11190 - 90 g1.a coding_changed,nmd_gained");
    for gene in ["g0", "g1"] {
        assert_eq!(events.get_text(gene, "direction"), "exon skipped more in B than in A");
        events.assert_near(gene, "inclusion_A", 0.5, 0.07);
        events.assert_near(gene, "inclusion_B", 0.2, 0.05);
        events.assert_near(gene, "inclusion_change", transcripts.get_number(&format!("{gene}.a"), "difference"), 1e-5);
    }
    compare_with_gtf(&fixture, "--reference B");
    assert_eq!(fixture.read_table("events").get_text("g0", "direction"), "exon included more in A than in B");

    fixture.run_compare(&[]).unwrap();
    assert!(fixture.read_table("events").rows.is_empty(), "a run without a GTF must clear the previous events");
}

#[test]
fn psi_includes_every_isoform_with_either_form() {
    let fixture = create_exon_skipping_experiment();
    // Isoform `c` also includes the exon. Isoform `d` ends upstream of it, so it has neither form.
    for (isoform, start) in [("c", 101), ("c", 1101), ("c", 3101), ("d", 101), ("d", 501)] {
        let attributes = format!("gene_id \"g0\"; transcript_id \"g0.{isoform}\";");
        fixture.append_text("genes.gtf", &format!("chr7\tx\texon\t{start}\t{}\t.\t+\t.\t{attributes}\n", start + 89));
    }
    fixture.append_text("counts.csv", "g0.c,990,1000,1010,990,1000,1010\ng0.d,510,500,490,510,500,490\n");
    compare_with_gtf(&fixture, "");
    let transcripts = fixture.read_table("transcripts");
    let [a, b, c] = ["g0.a", "g0.b", "g0.c"].map(|id| transcripts.get_number(id, "share_B"));
    fixture.read_table("events").assert_near("g0", "inclusion_B", (a + c) / (a + b + c), 1e-5);
}
