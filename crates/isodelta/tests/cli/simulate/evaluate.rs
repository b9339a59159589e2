//! `evaluate`.

use itertools::Itertools;

use crate::support::{Fixture, assert_error_contains};

/// Genes g1 to g3 have DTU. g4 and g5 change in expression, but g5 has too few reads to be scored.
fn create_truth_and_results() -> Fixture {
    let fixture = Fixture::new();
    let gene_truth =
        "gene_id reads dtu log2fc\ng1 900 1 0.5\ng2 500 1 0\ng3 20 1 0\ng4 800 0 -1\ng5 9 0 2\ng6 100 0 0\n";
    let transcript_truth = "transcript_id gene_id reads dtu\nt1 g1 9 1\nt2 g1 9 1\nt3 g4 9 0\n";
    let results = "gene_id,gene_name,pvalue,padj\ng1,Abc,1e-5,1e-4\ng2,,0.005,0.05\ng4,,0.005,0.05\n\
                   g5,,0.03,0.09\ng3,,NA,NA\nother,,0,0\n";
    fixture.write_file("sim/truth_genes.tsv", gene_truth.replace(' ', "\t"));
    fixture.write_file("sim/truth_transcripts.tsv", transcript_truth.replace(' ', "\t"));
    fixture.write_file("tool/genes.tsv", results.replace(',', "\t"));
    fixture
}

/// Returns each row of `out/{table}.tsv`, restricted to `columns`. Both are space-separated.
fn select_columns(fixture: &Fixture, table: &str, columns: &str) -> Vec<String> {
    let text = fixture.read_text(&format!("out/{table}.tsv"));
    let mut rows = text.lines().map(|line| line.split('\t').collect_vec());
    let header = rows.next().unwrap();
    let indices =
        columns.split(' ').map(|column| header.iter().position(|&name| name == column).unwrap()).collect_vec();
    rows.map(|row| indices.iter().map(|&index| row[index]).join(" ")).collect()
}

#[test]
fn scores_match_their_definitions() {
    let fixture = create_truth_and_results();
    fixture.write_file("tool/expression.tsv", fixture.read_text("tool/genes.tsv"));
    fixture.run_line("evaluate sim tool -o out").unwrap();
    assert_eq!(
        select_columns(&fixture, "scores", "result level tested called fdr tpr f1 tpr_at_fdr5 ap null_p01 auc"),
        [
            "tool gene 4 3 0.333333 0.666667 0.666667 0.333333 0.555556 0.5 0.666667",
            "tool expression 1 1 0 1 1 1 1 NA 1"
        ]
    );
    assert_eq!(
        select_columns(&fixture, "thresholds", "threshold called fdr")[..3],
        ["0.01 1 0", "0.05 3 0.333333", "0.1 4 0.5"]
    );
    assert_eq!(
        select_columns(&fixture, "strata", "stratum min_reads planted tpr")[..3],
        ["low 9 1 0", "middle 100 1 1", "high 800 1 1"]
    );
    assert!(fixture.read_text("out/recall.svg").contains("Achieved FDR") && fixture.has_path("out/roc.svg"));
    fixture.run_line("evaluate sim tool --min-reads 50 --level gene -o out").unwrap();
    assert_eq!(select_columns(&fixture, "scores", "planted tpr"), ["2 1"]);
}

#[test]
fn evaluate_reads_native_tables_of_other_tools() {
    let fixture = create_truth_and_results();
    fixture.write_file("limma.txt", "\"logFC\" \"P.Value\" \"adj.P.Val\"\n\"g1\" 1 1e-5 1e-4\n\"g4\" 1 0.01 0.02\n");
    fixture
        .write_file("drimseq.csv", "Result of May\n\ngene_id;feature_id;pvalue\ng1;t1;0,01\ng1;t2;0,04\ng4;t3;0,9\n");
    fixture.write_file("empires.tsv", "gene\tdiffexp.fdr\tdiffsplic.fdr\ng1\t1\t0.01\ng4\t0.01\t1\n");
    fixture.run_line("evaluate sim limma.txt drimseq.csv <b>=empires.tsv -o out").unwrap();
    assert_eq!(
        select_columns(&fixture, "scores", "result level called fdr"),
        ["limma gene 2 0.5", "<b> gene 1 0", "drimseq transcript 1 0"]
    );
    assert!(!fixture.read_text("out/recall.svg").contains("<b>"));
    fixture.run_line("evaluate sim empires.tsv --level expression -o out").unwrap();
    assert_eq!(select_columns(&fixture, "scores", "level called tpr"), ["expression 1 1"]);
}

#[test]
fn evaluate_ranks_validated_genes_without_truth_tables() {
    let fixture = create_truth_and_results();
    fixture.write_file("known.txt", "Checked by PCR\ngene\nABC\ng4\ng3\nabsent\n");
    let output = fixture.run_line("evaluate . tool --validated known.txt -o out").unwrap();
    assert!(output.contains("`absent`, which are left out"));
    assert_eq!(select_columns(&fixture, "validated_ranks", "gene_id rank"), ["g1 2", "g3 6", "g4 3.5"]);
    assert_eq!(
        select_columns(&fixture, "validated", "genes validated median_rank top_100 validated_called auc"),
        ["6 3 3.5 3 2 0.388889"]
    );
}

#[test]
fn evaluate_rejects_invalid_result_tables() {
    let fixture = create_truth_and_results();
    for (table, expected) in [
        ("gene_id,pvalue\ng1.4,0.1\n", "has identifiers such as `g1.4`"),
        ("gene_id,pvalue\ng1,0.1\ng1,0.2\n", "line 3: `g1` has a second row"),
        ("gene_id,pvalue\ng1,7.3\n", "line 2: `7.3` is not a p-value"),
        ("gene_id,score\ng1,0.1\n", "Name one `pvalue` or `padj`"),
    ] {
        fixture.write_file("table.csv", table);
        assert_error_contains(fixture.run_line("evaluate sim table.csv -o out"), expected);
    }
    assert_error_contains(fixture.run_line("evaluate sim sim -o out"), "has none of `genes.tsv`");
    assert_error_contains(fixture.run_line("evaluate tool tool -o out"), "truth_genes.tsv: cannot be read");
}
