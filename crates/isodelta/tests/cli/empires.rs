//! `--method empires`.

use itertools::Itertools;

use crate::support::{
    Accuracy, Fixture, Outcome, Simulation, THREE_VS_THREE, assert_error_contains, compute_accuracy, compute_jitter,
    simulate_experiment,
};

fn run_empires(fixture: &Fixture, options: &[&str]) -> Outcome {
    fixture.run_compare(&[&["--method", "empires"], options].concat())
}

#[test]
fn empires_detects_simulated_changes_for_any_thread_count_and_input_order() {
    let Simulation { fixture, truth } = simulate_experiment(2500, 4, 0.2, 1);
    run_empires(&fixture, &["--threads", "1"]).unwrap();
    compute_accuracy(&fixture.read_table("genes"), &truth, |gene| gene.has_dtu)
        .assert_better_than(Accuracy { fdr: 0.08, recall: 0.45 });
    compute_accuracy(&fixture.read_table("expression"), &truth, |gene| gene.log2fc != 0.0)
        .assert_better_than(Accuracy { fdr: 0.08, recall: 0.85 });

    let expected = fixture.read_results();
    fixture.reverse_lines("samples.tsv", 1);
    fixture.reverse_lines("tx2gene.tsv", 1);
    run_empires(&fixture, &["--threads", "3", "--reference", "control"]).unwrap();
    assert!(fixture.read_results() == expected);
}

#[test]
fn empires_distinguishes_isoform_switch_from_expression_change() {
    let fixture =
        Fixture::with_count_table(THREE_VS_THREE, 200, |gene, isoform, sample| match (gene, isoform, sample / 3) {
            (0, 0, 0) | (0, 1, 1) | (3, _, 1) => 0.0,
            (1, 1, 1) => 2000.0,
            (2, ..) => [10.0, 400.0][isoform] * [1.0, 30.0][sample / 3],
            _ => 500.0,
        });
    run_empires(&fixture, &[]).unwrap();
    let [genes, transcripts] = ["genes", "transcripts"].map(|name| fixture.read_table(name));
    assert_eq!(genes.list_significant(), ["g0", "g1"]);
    assert_eq!(fixture.read_table("expression").list_significant(), ["g1", "g2", "g3"]);
    assert_eq!(
        ["transcript_1", "transcript_2", "sets"].map(|column| genes.get_text("g1", column)),
        ["g1.b", "g1.a", "unique1-vs-unique2"]
    );
    genes.assert_near("g1", "log2fc_change", 2.0, 0.4);
    transcripts.assert_near("g0.a", "difference", 1.0, 1e-3);
    transcripts.assert_near("g1.b", "share_B", 0.8, 0.05);
}

#[test]
fn paired_design_detects_switch_masked_by_donor_effects() {
    let fixture = Fixture::with_paired_samples();
    run_empires(&fixture, &[]).unwrap();
    assert!(fixture.read_table("genes").list_significant().is_empty());
    run_empires(&fixture, &["--design", "~ donor + condition"]).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
}

/// Uses the published program's file formats, with the treated samples first. `big.7` has 40 isoforms.
#[test]
fn empires_reads_class_counts_and_clusters_many_isoforms() {
    let fixture = Fixture::new();
    let rows = (0..6).map(|sample| format!("s{}\t{}\t", 9 - sample, ["B", "A"][sample / 3])).join("\n");
    fixture.write_file("samples.tsv", format!("label\tcondition\tstrandness\n{rows}"));
    let mut records = Vec::new();
    let mut add_class = |gene: &str, members: String, group_means: [f64; 2]| {
        let compute_count =
            |sample: usize| group_means[sample / 3] * (1.0 + 0.12 * compute_jitter(records.len() * 6 + sample));
        let counts = (0..6).map(|sample| format!("{:.2}", compute_count(sample))).join("\t");
        records.push(format!(">{gene}\t{members}\nds\t1\nreads\t{counts}\n"));
    };
    for gene in (0..150).map(|gene| format!("g{gene}")) {
        for members in ["TOTAL".to_owned(), format!("{gene}a"), format!("{gene}b"), format!("{gene}a,{gene}b")] {
            add_class(&gene, members, [400.0; 2]);
        }
    }
    add_class("big.7", (0..40).map(|t| format!("t{t}")).join(","), [5000.0; 2]);
    for t in 0..40 {
        add_class("big.7", format!("t{t}"), if t == 33 { [1600.0, 100.0] } else { [100.0 + f64::from(t); 2] });
    }
    fixture.write_file("classes.txt", records.concat());

    let default_command = "compare samples.tsv --counts classes.txt --reference A -o out";
    let empires_command = format!("{default_command} --method empires");
    assert_error_contains(fixture.run_line(default_command), "Use --method empires, or give --lengths");
    fixture.run_line(&empires_command).unwrap();
    let genes = fixture.read_table("genes");
    assert_eq!(genes.list_significant(), ["big.7"]);
    assert_eq!(genes.get_text("big.7", "transcript_1"), "t33");
    assert!(genes.get_number("big.7", "log2fc_change") > 3.0 && genes.get_number("big.7", "tests") <= 135.0);

    fixture.write_file("classes.txt", ">g\ta\nreads\t1\t2\n");
    assert_error_contains(fixture.run_line(&empires_command), "line 2: there are 2 counts, but the sheet has 6");
}
