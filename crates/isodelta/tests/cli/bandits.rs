//! `--method bandits`, from input files to result tables. The MCMC sampler has its own unit tests.

use itertools::Itertools;

use crate::support::{
    Accuracy, Fixture, Outcome, Simulation, THREE_VS_THREE, assert_error_contains, compute_accuracy,
    simulate_experiment,
};

fn run_bandits(fixture: &Fixture, options: &[&str]) -> Outcome {
    fixture.run_compare(&[&["--method", "bandits"], options].concat())
}

/// Writes `kallisto pseudo` output in which all genes form one cluster.
///
/// Each gene's second isoform shares half of its positions with the next gene's first. Transcript abundances are 10
/// and 30 in even genes, and 60 and 20 in odd genes.
fn create_gene_cluster(gene_count: usize) -> Fixture {
    let (fixture, transcript_count) = (Fixture::new(), 2 * gene_count);
    let unique_classes = (0..transcript_count).map(|t| vec![t]);
    let classes = unique_classes.chain((1..transcript_count - 1).step_by(2).map(|t| vec![t, t + 1])).collect_vec();
    let compute_length = |t: usize| 50 * classes.iter().filter(|class| class.contains(&t)).count();
    fixture.write_file("tx2gene.tsv", (0..transcript_count).map(|t| format!("t{t}\tg{}\n", t / 2)).join(""));
    let lengths = (0..transcript_count).map(|t| format!("t{t}\t9\t{}\t1\t1\n", compute_length(t))).join("");
    fixture.write_file("lengths.tsv", format!("target_id\tlength\teff_length\test_counts\ttpm\n{lengths}"));
    fixture.write_six_sample_sheet(["A", "B"]);
    for sample in 0..6 {
        let (mut definitions, mut counts) = (String::new(), String::new());
        for (index, class) in classes.iter().enumerate() {
            let abundance: usize = class.iter().map(|t| [10, 30, 60, 20][t % 4]).sum();
            definitions += &format!("{index}\t{}\n", class.iter().join(","));
            counts += &format!("{index}\t{}\n", 50 * abundance + (sample * index) % 7);
        }
        fixture.write_file(&format!("s{sample}/pseudoalignments.ec"), definitions);
        fixture.write_file(&format!("s{sample}/pseudoalignments.tsv"), counts);
    }
    fixture
}

#[test]
fn bandits_detects_simulated_dtu_with_converged_chains() {
    let Simulation { fixture, truth } = simulate_experiment(500, 4, 0.3, 1);
    run_bandits(&fixture, &[]).unwrap();
    let genes = fixture.read_table("genes");
    compute_accuracy(&genes, &truth, |gene| gene.has_dtu).assert_better_than(Accuracy { fdr: 0.1, recall: 0.5 });
    for gene in genes.list_significant() {
        assert!(genes.get_number(gene, "rhat") <= 1.1 && genes.get_number(gene, "ess") >= 400.0, "{gene}");
    }
}

#[test]
fn derived_columns_match_their_definitions() {
    // The major isoform changes in g0 but not in g1.
    let fixture =
        Fixture::with_count_table(THREE_VS_THREE, 40, |gene, isoform, sample| match (gene, isoform, sample / 3) {
            (0, 1, 1) => 4000.0,
            (1, 1, 1) => 50.0,
            (_, 1, _) => 250.0,
            _ => 1000.0,
        });
    run_bandits(&fixture, &[]).unwrap();
    let [genes, transcripts] = ["genes", "transcripts"].map(|name| fixture.read_table(name));
    assert_eq!(genes.list_significant(), ["g0", "g1"]);
    for (gene, exponent) in [("g0", 1.0), ("g1", 0.5)] {
        let expected = genes.get_number(gene, "padj").powf(exponent);
        genes.assert_near(gene, "padj_inverted", expected, 1e-5 * expected);
    }
    genes.assert_near("g0", "dtu_measure", 1.2, 0.1);
    transcripts.assert_near("g0.b", "share_B", 0.8, 0.05);
    transcripts.assert_near("g0.b", "sd_B", 0.02, 0.015);
    let max_pvalue = genes.get_number("g5", "pvalue").max(transcripts.get_number("g5.a", "pvalue"));
    transcripts.assert_near("g5.a", "pvalue_max_gene", max_pvalue, 1e-5);
}

#[test]
fn three_group_test_excludes_group_without_reads() {
    let sheet = "condition\nA\nA\nA\nB\nB\nB\nC\nC\nC";
    let fixture = Fixture::with_count_table(sheet, 40, |gene, isoform, sample| match (gene, isoform, sample / 3) {
        (1, _, 0) => 0.0,
        (0 | 1, 1, 2) => 4000.0,
        _ => 1000.0,
    });
    run_bandits(&fixture, &["--contrast", "B-vs-A"]).unwrap();
    let transcripts = fixture.read_table("transcripts");
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0", "g1"]);
    assert_eq!(transcripts.get_text("g1.b", "share_A"), "NA");
    transcripts.assert_near("g1.b", "share_C", 0.8, 0.05);
    assert!(fixture.read_table("contrasts/B-vs-A/genes").list_significant().is_empty());
}

#[test]
fn bandits_estimates_single_group_under_each_prior() {
    let fixture = Fixture::with_count_table("condition\nA\nA\nA\nA", 20, |_, isoform, _| [900.0, 300.0][isoform]);
    for prior in ["learnt", "vague", "5,1"] {
        run_bandits(&fixture, &["--precision-prior", prior]).unwrap();
        let transcripts = fixture.read_table("transcripts");
        assert_eq!(["status", "pvalue"].map(|column| transcripts.get_text("g3.a", column)), ["one_group", "NA"]);
        transcripts.assert_near("g3.a", "share_A", 0.75, 0.06);
    }
    assert_error_contains(fixture.run_compare(&[]), "is `A` in every sample");
}

#[test]
fn bandits_rejects_covariates_and_suggests_pairs() {
    let fixture = Fixture::with_count_table("condition,donor\nA,x\nA,y\nB,x\nB,y", 2, |_, _, _| 100.0);
    assert_error_contains(run_bandits(&fixture, &["--design", "~ donor + condition"]), "Use --method pairs");
}

#[test]
fn large_cluster_counts_each_read_once() {
    let fixture = create_gene_cluster(120);
    assert_error_contains(run_bandits(&fixture, &[]), "--abundance");
    run_bandits(&fixture, &["--abundance", "lengths.tsv", "--precision-prior", "7,1"]).unwrap();
    let transcripts = fixture.read_table("transcripts");
    for t in 0..240 {
        transcripts.assert_near(&format!("t{t}"), "share_A", [0.25, 0.75, 0.75, 0.25][t % 4], 0.01);
    }
}

#[test]
fn results_depend_on_seed_but_not_on_threads_or_input_order() {
    let fixture = create_gene_cluster(12);
    let compute_results = |options: &[&str]| {
        run_bandits(&fixture, &[&["--abundance", "lengths.tsv", "--reference", "A"], options].concat()).unwrap();
        fixture.read_results()
    };
    let expected = compute_results(&["--threads", "1"]);
    fixture.reverse_lines("samples.tsv", 1);
    fixture.reverse_lines("tx2gene.tsv", 0);
    assert!(compute_results(&["--threads", "4"]) == expected);
    assert!(compute_results(&["--seed", "2"]) != expected);
}

#[test]
fn compare_rejects_inconsistent_kallisto_files() {
    let fixture = create_gene_cluster(3);
    fixture.write_file("s2/pseudoalignments.tsv", "0\t5\n");
    let outcome = fixture.run_compare(&["--abundance", "lengths.tsv"]);
    assert_error_contains(outcome, "sample `s2`: does not list the same classes");
}
