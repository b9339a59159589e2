//! Each transcript gets its own name and its true gene, however a tool writes them.

use itertools::Itertools;

use super::dataset::{
    TRANSCRIPT_COUNT, compute_results, create_dataset, format_both_ids, format_gene_id, format_lines, format_table,
    format_transcript_id, generate_counts,
};
use crate::support::{Fixture, THREE_VS_THREE, assert_contains, assert_error_contains};

/// Writes a GTF to `tx2gene.tsv`, in which the transcripts of one gene overlap. `format_gene` adds attributes.
fn write_gtf(fixture: &Fixture, format_gene: impl Fn(usize) -> String) {
    fixture.write_file(
        "tx2gene.tsv",
        format_lines("", TRANSCRIPT_COUNT, |t| {
            let start = 1000 * (t / 3) + 1;
            format!(
                "1\tx\texon\t{start}\t{}\t.\t+\t.\ttranscript_id \"{}\"; {}",
                start + 300 + t,
                format_transcript_id(t),
                format_gene(t)
            )
        }),
    );
}

fn write_counts(fixture: &Fixture, id_header: &str, format_ids: impl Fn(usize) -> String) {
    let counts = generate_counts(TRANSCRIPT_COUNT);
    fixture
        .write_file("counts.csv", format_table(id_header, TRANSCRIPT_COUNT, format_ids, |sample, t| counts[sample][t]));
}

#[test]
fn merged_loci_are_split_into_reference_genes() {
    let fixture = create_dataset();
    let expected = compute_results(&fixture, &[]);
    // Each locus has two genes, and each gene's last transcript is novel.
    write_gtf(&fixture, |t| {
        let reference = if t % 3 == 2 { String::new() } else { format!("ref_gene_id \"{}\";", format_gene_id(t)) };
        format!("gene_id \"MSTRG.{}\"; {reference}", t / 6)
    });
    assert_eq!(compute_results(&fixture, &[]), expected);
    assert_contains(&fixture.read_notes(), "10 assembled loci hold several reference genes");

    fixture
        .append_text("tx2gene.tsv", "1\tx\texon\t1001\t1300\t.\t+\t.\ttranscript_id \"T02.1\"; gene_id \"MSTRG.0\";\n");
    compute_results(&fixture, &[]);
    assert_eq!(fixture.read_table("transcripts").get_text("T02.1", "gene_id"), "T02.1", "it bridges both genes");

    fixture.write_file(
        "tx2gene.tsv",
        format_lines("transcript\tgene_id\tgene_name", TRANSCRIPT_COUNT, |t| {
            format!("{}\tXLOC_{}\t{}", format_transcript_id(t), t / 6, format_gene_id(t))
        }),
    );
    fixture.run_compare(&[]).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), ["XLOC_0:G00"]);
}

#[test]
fn transcripts_without_gene_are_not_pooled() {
    let fixture = create_dataset();
    for attribute in ["", "gene_id \"\";", "gene_id \"NA\";"] {
        write_gtf(
            &fixture,
            |t| if t < 3 { attribute.to_owned() } else { format!("gene_id \"{}\";", format_gene_id(t)) },
        );
        fixture.run_compare(&[]).unwrap();
        assert_eq!(fixture.read_table("genes").get_text("T00.1", "status"), "one_isoform");
        assert!(fixture.read_table("genes").list_significant().is_empty());
        assert_eq!(fixture.read_table("expression").list_significant(), ["T00.1"]);
    }
}

#[test]
fn gene_column_is_identified_and_named() {
    let fixture = create_dataset();
    let expected = compute_results(&fixture, &[]);
    let write_table = |header: &str, format_middle: &dyn Fn(usize) -> String| {
        fixture.write_file(
            "tx2gene.tsv",
            format_lines(header, TRANSCRIPT_COUNT, |t| {
                format!("{}\t{}\t{}", format_transcript_id(t), format_middle(t), format_gene_id(t))
            }),
        );
    };
    write_table("ensembl_transcript_id_version\tlength\tensembl_gene_id_version", &|t| t.to_string());
    assert_eq!(compute_results(&fixture, &[]), expected);
    assert_contains(&fixture.read_notes(), "from column `ensembl_gene_id_version` of the annotation");

    let middle_columns: [&dyn Fn(usize) -> String; 4] = [
        &|t| ["protein_coding", "retained_intron"][t % 2].to_owned(),
        &|t| (400 + t % 25).to_string(),
        &|t| format!("NAME-20{t}"),
        &|t| format!("category{}", t % 2),
    ];
    for format_middle in middle_columns {
        write_table("", format_middle);
        assert_eq!(compute_results(&fixture, &[]), expected, "{}", format_middle(0));
        assert_contains(&fixture.read_notes(), "from column 3 (such as `G19`)");
    }
    fixture.write_file("tx2gene.tsv", fixture.read_text("counts.tsv"));
    assert_error_contains(fixture.run_compare(&[]), "has no column of genes");
}

#[test]
fn flair_names_join_their_genes_even_if_the_annotation_lacks_the_isoform() {
    let fixture = create_dataset();
    let format_isoform = |t: usize| format!("m64_{t}_ccs-{t}");
    write_counts(&fixture, "ids", |t| format!("{}_{}", format_isoform(t), format_gene_id(t)));
    fixture.write_file(
        "tx2gene.tsv",
        (1..TRANSCRIPT_COUNT).map(|t| format!("{}\t{}\n", format_isoform(t), format_gene_id(t))).join(""),
    );
    compute_results(&fixture, &[]);
    assert_eq!(fixture.read_table("genes").get_text("G00", "transcript_up"), "m64_0_ccs-0_G00");
    assert!(!fixture.read_notes().contains("not in the annotation"));
}

#[test]
fn talon_table_and_wormbase_gff3_keep_their_identifiers() {
    let fixture = create_dataset();
    let expected = compute_results(&fixture, &["--counts", "counts.tsv"]);
    write_counts(&fixture, "gene_ID\ttranscript_ID\tannot_gene_id\tannot_transcript_id", |t| {
        format!("{}\t{t}\t{}\t{}", t / 3, format_gene_id(t), format_transcript_id(t))
    });
    assert_eq!(compute_results(&fixture, &[]), expected);
    fixture.run_line("compare samples.tsv --counts counts.csv -o out").unwrap();
    assert_eq!(fixture.read_results(), expected);
    assert_contains(&fixture.read_notes(), "from column `annot_gene_id` of the counts");

    fixture.write_file(
        "tx2gene.tsv",
        format_lines("##gff-version 3", TRANSCRIPT_COUNT, |t| {
            format!(
                "I\tWormBase\tmRNA\t1\t9\t.\t+\t.\tID=Transcript:{0};Parent=Gene:{1};Name={0}",
                format_transcript_id(t),
                format_gene_id(t)
            )
        }),
    );
    assert_eq!(compute_results(&fixture, &[]), expected);
}

#[test]
fn compare_rejects_rsem_gene_table() {
    let fixture = create_dataset();
    write_counts(&fixture, "transcript_id(s)\tgene_id", |t| format!("{}x{t}", format_both_ids(t)));
    assert_error_contains(fixture.run_compare(&[]), "has one row for each gene. The counts are of genes");
}

#[test]
fn alevin_usa_matrix_sums_the_three_states_of_each_gene() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    fixture.write_file("alevin/quants_mat_rows.txt", "a1\na2\na3\nb1\nb2\nb3\n");
    fixture.write_file(
        "alevin/quants_mat_cols.txt",
        format_lines("", TRANSCRIPT_COUNT, |row| format!("G{}{}", row % 20, ["", "-U", "-A"][row / 20])),
    );
    let entries = (0..6)
        .cartesian_product(0..TRANSCRIPT_COUNT)
        .map(|(cell, row)| format!("{} {} {}\n", cell + 1, row + 1, counts[cell][row]));
    fixture.write_file(
        "alevin/quants_mat.mtx",
        format!("%%MatrixMarket matrix coordinate real general\n6 60 360\n{}", entries.format("")),
    );
    fixture.run_line("expression samples.tsv --counts alevin -o out").unwrap();
    let genes = fixture.read_table("expression");
    assert_eq!(genes.rows.len(), 20);
    genes.assert_near(
        "G7",
        "reads",
        counts.iter().map(|cell| f64::from(cell[7] + cell[27] + cell[47])).sum::<f64>() / 6.0,
        0.01,
    );
}

#[test]
fn rare_isoform_among_many_is_tested_if_it_varies() {
    // Genes 0 to 49 are merged into one of 100 isoforms, of which the least abundant appears only in B.
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 110, |gene, isoform, sample| {
        if (gene, isoform) == (49, 1) { [0.0, 250.0][sample / 3] } else { 400.0 }
    });
    fixture.write_file(
        "tx2gene.tsv",
        format_lines("", 220, |t| format!("g{}.{},g{}", t / 2, ["a", "b"][t % 2], (t / 2).max(49))),
    );
    fixture.run_compare(&[]).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), ["g49"]);
    assert_eq!(fixture.read_table("transcripts").list_significant(), ["g49.b"]);
}
