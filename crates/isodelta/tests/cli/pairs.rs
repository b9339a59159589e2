//! The sensitivity and error control of `pairs`, the default method.

use std::fs;

use isodelta::model::{TranscriptId, estimate_reads};
use itertools::Itertools;

use crate::support::{
    Accuracy, Fixture, Simulation, THREE_VS_THREE, compute_accuracy, compute_jitter, simulate_experiment,
};

const QUANT_HEADER: &str = "Name\tLength\tEffectiveLength\tTPM\tNumReads";

struct EquivalenceClass {
    members: Vec<usize>,
    reads: f64,
}

impl EquivalenceClass {
    fn new(members: &[usize], reads: f64) -> Self {
        Self { members: members.to_vec(), reads }
    }
}

/// Writes salmon output for six samples and 20 genes; transcripts `2 * i` and `2 * i + 1` are `g{i}.a` and `g{i}.b`.
///
/// `list_classes(is_treated)` returns a condition's classes with their mean counts.
fn create_salmon_experiment(list_classes: impl Fn(bool) -> Vec<EquivalenceClass>) -> Fixture {
    let (fixture, names) = (Fixture::new(), (0..40).map(|t| format!("g{}.{}", t / 2, ["a", "b"][t % 2])).collect_vec());
    fixture
        .write_file("tx2gene.tsv", names.iter().enumerate().map(|(t, name)| format!("{name}\tg{}\n", t / 2)).join(""));
    fixture.write_six_sample_sheet(["0", "1"]);
    for sample in 0..6 {
        let mut classes = list_classes(sample >= 3);
        for (index, class) in classes.iter_mut().enumerate() {
            class.reads = (class.reads * (1.0 + 0.06 * compute_jitter(7 * index + sample))).round();
        }
        let ids = classes.iter().map(|class| class.members.iter().map(|&t| TranscriptId::new(t)).collect_vec());
        let ids = ids.collect_vec();
        let counts = ids.iter().zip(&classes).map(|(ids, class)| (&ids[..], class.reads));
        let estimates = estimate_reads(counts, 40, Some(&[1000.0; 40]));
        let rows = names.iter().zip(estimates).map(|(name, reads)| format!("{name}\t9\t1000\t1\t{reads}\n")).join("");
        fixture.write_file(&format!("s{sample}/quant.sf"), format!("{QUANT_HEADER}\n{rows}"));
        let rows = classes
            .iter()
            .map(|class| format!("{}\t{}\t{}", class.members.len(), class.members.iter().join("\t"), class.reads))
            .join("\n");
        let text = format!("40\n{}\n{}\n{rows}", classes.len(), names.join("\n"));
        fixture.write_file(&format!("s{sample}/aux_info/eq_classes.txt"), text);
    }
    fixture
}

/// Writes `lengths.csv` for six samples and 30 genes, from `get_length(gene, isoform, sample)`.
fn write_effective_lengths(fixture: &Fixture, get_length: impl Fn(usize, usize, usize) -> f64) {
    let format_row = |(gene, isoform): (usize, usize)| {
        let lengths = (0..6).map(|sample| get_length(gene, isoform, sample)).join(",");
        format!("g{gene}.{},{lengths}\n", ["a", "b"][isoform])
    };
    let rows = (0..30).cartesian_product(0..2).map(format_row).join("");
    fixture.write_file("lengths.csv", format!("tx,s01,s02,s03,s04,s05,s06\n{rows}"));
}

fn compute_fraction_below(pvalues: &[f64], threshold: f64) -> f64 {
    pvalues.iter().filter(|&&pvalue| pvalue < threshold).count() as f64 / pvalues.len() as f64
}

#[test]
fn pairs_detects_simulated_changes_at_nominal_fdr() {
    let Simulation { fixture, truth } = simulate_experiment(4000, 4, 0.2, 1);
    fixture.run_compare(&[]).unwrap();
    let [genes, expression] = ["genes", "expression"].map(|name| fixture.read_table(name));
    compute_accuracy(&genes, &truth, |gene| gene.has_dtu).assert_better_than(Accuracy { fdr: 0.07, recall: 0.5 });
    compute_accuracy(&expression, &truth, |gene| gene.log2fc != 0.0)
        .assert_better_than(Accuracy { fdr: 0.07, recall: 0.85 });

    let null_genes = truth.iter().filter(|gene| !gene.has_dtu);
    let null_pvalues = null_genes.map(|gene| genes.get_number(&gene.id, "pvalue_unweighted")).filter(|p| p.is_finite());
    let false_positive_rate = compute_fraction_below(&null_pvalues.collect_vec(), 0.05);
    assert!((0.03..0.06).contains(&false_positive_rate), "{false_positive_rate}");

    let tested = truth.iter().filter(|gene| expression.get_text(&gene.id, "status") == "tested").collect_vec();
    let get_interval = |id: &str| expression.get_number(id, "log2fc_low")..expression.get_number(id, "log2fc_high");
    let covered_count = tested.iter().filter(|gene| get_interval(&gene.id).contains(&gene.log2fc)).count();
    let coverage = covered_count as f64 / tested.len() as f64;
    assert!((0.93..0.97).contains(&coverage), "{coverage}");
}

#[test]
fn null_pvalues_are_uniform_in_small_gene_panels() {
    let mut pvalues = Vec::new();
    for seed in 0..30 {
        let fixture = simulate_experiment(30, 3, 0.0, seed).fixture;
        fixture.run_compare(&[]).unwrap();
        let genes = fixture.read_table("genes");
        pvalues.extend(genes.iter_ids().map(|gene| genes.get_number(gene, "pvalue")).filter(|p| p.is_finite()));
    }
    let rates = [0.01, 0.1].map(|threshold| compute_fraction_below(&pvalues, threshold));
    assert!(pvalues.len() > 600);
    assert!(rates[0] < 0.02 && (0.06..0.13).contains(&rates[1]), "{rates:?}");
}

#[test]
fn switch_to_longer_isoform_does_not_change_expression() {
    // Abundances in g0 go from 80:20 to 20:80, and `.b` is four times as long. g1 and the library size both double.
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 30, |gene, isoform, sample| {
        let abundances = if gene == 0 && sample >= 3 { [200.0, 800.0] } else { [800.0, 200.0] };
        let scale = match (gene, sample) {
            (_, ..3) => 1.0,
            (1, _) => 4.0,
            _ => 2.0,
        };
        abundances[isoform] * [1.0, 4.0][isoform] * scale
    });
    write_effective_lengths(&fixture, |_, isoform, _| [500.0, 2000.0][isoform]);
    fixture.run_compare(&["--lengths", "lengths.csv"]).unwrap();
    let [genes, transcripts, expression] = ["genes", "transcripts", "expression"].map(|name| fixture.read_table(name));
    assert_eq!(genes.list_significant(), ["g0"]);
    assert_eq!(transcripts.list_significant(), ["g0.a", "g0.b"]);
    assert_eq!(expression.list_significant(), ["g1"]);
    assert_eq!(["transcript_up", "transcript_down"].map(|column| genes.get_text("g0", column)), ["g0.b", "g0.a"]);
    transcripts.assert_near("g0.b", "share_A", 0.2, 0.04);
    transcripts.assert_near("g0.b", "difference", 0.6, 0.05);
    assert!(transcripts.get_number("g0.b", "difference_low") > 0.5);
    assert!(transcripts.get_number("g0.b", "padj_stagewise") < 0.01);
    expression.assert_near("g0", "log2fc", 0.0, 0.3);
    expression.assert_near("g1", "log2fc", 1.0, 0.3);
}

#[test]
fn sample_specific_lengths_cause_no_false_positives() {
    let get_scale = |gene, isoform, sample| if gene == 0 && isoform == 1 && sample >= 3 { 3.0 } else { 1.0 };
    let fixture =
        Fixture::with_count_table(THREE_VS_THREE, 30, |gene, isoform, sample| 500.0 * get_scale(gene, isoform, sample));
    write_effective_lengths(&fixture, |gene, isoform, sample| 300.0 * get_scale(gene, isoform, sample));
    fixture.run_compare(&["--lengths", "lengths.csv"]).unwrap();
    assert!(fixture.read_table("genes").list_significant().is_empty());
    assert!(fixture.read_table("expression").list_significant().is_empty());
}

#[test]
fn every_gene_has_a_row_and_a_status() {
    let fixture =
        Fixture::with_count_table(THREE_VS_THREE, 30, |gene, isoform, sample| match (gene, isoform, sample / 3) {
            (0, ..) | (1, 1, _) | (2, _, 1) | (3, 0, 0) | (3, 1, 1) => 0.0,
            _ => 400.0,
        });
    fixture.replace_text("tx2gene.tsv", "g29.b,g29", "other,absent");
    fixture.run_compare(&[]).unwrap();
    let [genes, transcripts, expression] = ["genes", "transcripts", "expression"].map(|name| fixture.read_table(name));
    assert_eq!([&genes, &transcripts, &expression].map(|table| table.rows.len()), [31, 60, 31]);
    for (gene, status) in
        [("g0", "too_few_reads"), ("g1", "one_isoform"), ("g2", "too_few_reads"), ("absent", "not_quantified")]
    {
        assert_eq!(["status", "pvalue"].map(|column| genes.get_text(gene, column)), [status, "NA"]);
    }
    assert_eq!(transcripts.get_text("g29.b", "status"), "not_annotated");
    assert_eq!(genes.list_significant(), ["g3"]);
    genes.assert_near("g3", "switch", 1.0, 1e-3);
    assert!(expression.get_number("g2", "log2fc") < -8.0 && expression.get_number("g2", "padj") < 0.01);
}

#[test]
fn isoforms_without_distinguishing_reads_are_marked_indistinguishable() {
    let fixture = Fixture::new();
    fixture.write_file("tx2gene.tsv", "a\tg\nb\tg\nc\th\nd\th\ne\th\n");
    fixture.write_six_sample_sheet(["0", "1"]);
    for sample in 0..6 {
        let (ambiguous, unique) = if sample < 3 { (900 + 9 * sample, 100) } else { (100, 900 + 9 * sample) };
        let rows = [("a", 250), ("b", 250), ("c", ambiguous / 2), ("d", ambiguous / 2), ("e", unique)]
            .map(|(transcript, reads)| format!("{transcript}\t9\t9\t1\t{reads}\n"));
        fixture.write_file(&format!("s{sample}/quant.sf"), format!("{QUANT_HEADER}\n{}", rows.concat()));
        fixture.write_file(
            &format!("s{sample}/aux_info/eq_classes.txt"),
            format!("5\n3\na\nb\nc\nd\ne\n2\t0\t1\t500\n2\t2\t3\t{ambiguous}\n1\t4\t{unique}\n"),
        );
    }
    fixture.run_compare(&[]).unwrap();
    let [genes, transcripts] = ["genes", "transcripts"].map(|name| fixture.read_table(name));
    assert_eq!(genes.get_text("g", "status"), "indistinguishable");
    assert_eq!(transcripts.get_text("c", "status"), "indistinguishable");
    assert_eq!(genes.list_significant(), ["h"]);
    assert_eq!(transcripts.list_significant(), ["e"]);
}

#[test]
fn deep_sequencing_detects_increase_from_zero_to_four_percent() {
    // Only a tenth of each isoform's positions are unique to it.
    let fixture = create_salmon_experiment(|is_treated| {
        let list_gene_classes = |gene: usize| {
            let minor_proportion = match (gene, is_treated) {
                (0, true) => 0.04,
                (0, false) => 0.0,
                _ => 0.3,
            };
            [
                EquivalenceClass::new(&[2 * gene], 5000.0 * (1.0 - minor_proportion)),
                EquivalenceClass::new(&[2 * gene + 1], 5000.0 * minor_proportion),
                EquivalenceClass::new(&[2 * gene, 2 * gene + 1], 45_000.0),
            ]
        };
        (0..20).flat_map(list_gene_classes).collect()
    });
    fixture.run_compare(&[]).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant(), ["g0"]);
    fixture.read_table("transcripts").assert_near("g0.b", "difference", 0.04, 0.01);
}

#[test]
fn expression_change_in_overlapping_gene_causes_no_dtu() {
    // g0.b shares half of its positions with g1.a, and the expression of g1 increases eightfold.
    let fixture = create_salmon_experiment(|is_treated| {
        let get_reads = |t: usize| if t / 2 == 1 && is_treated { 8000.0 } else { 1000.0 };
        let unique =
            (0..40).map(|t| EquivalenceClass::new(&[t], get_reads(t) * if t == 1 || t == 2 { 0.5 } else { 1.0 }));
        unique.chain([EquivalenceClass::new(&[1, 2], 0.5 * (get_reads(1) + get_reads(2)))]).collect()
    });
    fixture.run_compare(&[]).unwrap();
    assert!(fixture.read_table("genes").list_significant().is_empty());
    assert_eq!(fixture.read_table("expression").list_significant(), ["g1"]);
    fixture.read_table("transcripts").assert_near("g0.b", "share_1", 0.5, 0.03);
}

#[test]
fn high_variance_sample_is_downweighted() {
    let fixture = Fixture::with_count_table("condition\nA\nA\nA\nA\nB\nB\nB\nB", 400, |gene, isoform, sample| {
        900.0 * if sample == 2 { (0.5 * compute_jitter(gene * 7 + isoform * 3)).exp() } else { 1.0 }
    });
    fixture.run_compare(&[]).unwrap();
    let fitted = &fixture.read_json("out/run.json")["learnt"]["usage"];
    let factors: Vec<f64> = serde_json::from_value(fitted["sample_variance_factors"].clone()).unwrap();
    assert_eq!(factors.iter().positions(|&factor| factor > 3.0).collect_vec(), [2], "{factors:?}");
}

#[test]
fn latent_factor_correlated_with_condition_is_not_called() {
    // Every transcript has its own loading on the factor. Only the first ten genes have DTU.
    let latent_factor = [-1.2, -0.9, 0.4, -0.3, 0.8, 1.2];
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 1500, |gene, isoform, sample| {
        let loading = 0.3 * compute_jitter(gene * 7 + isoform * 3);
        let fold_change = if gene < 10 && isoform == 1 && sample >= 3 { 30.0 } else { 1.0 };
        900.0 * (loading * latent_factor[sample]).exp() * fold_change
    });
    fixture.run_compare(&[]).unwrap();
    let fitted = &fixture.read_json("out/run.json")["learnt"]["usage"];
    let [standard_deviation, exponent]: [f64; 2] = serde_json::from_value(fitted["hidden_factors"].clone()).unwrap();
    assert!(standard_deviation > 0.2 && exponent < 0.9, "{standard_deviation} {exponent}");
    let genes = fixture.read_table("genes");
    let (true_positives, false_positives): (Vec<_>, Vec<_>) =
        genes.list_significant().into_iter().partition(|gene| gene.len() == 2);
    assert!(true_positives.len() >= 7 && false_positives.len() <= 1, "{true_positives:?} {false_positives:?}");
}

#[test]
fn results_are_identical_for_any_thread_count_and_input_order() {
    let fixture = simulate_experiment(1800, 3, 0.2, 2).fixture;
    fixture.run_compare(&["--threads", "1"]).unwrap();
    let expected = fixture.read_results();
    fixture.run_compare(&["--threads", "5"]).unwrap();
    assert!(fixture.read_results() == expected);
    for path in ["samples.tsv", "tx2gene.tsv", "salmon/control1/quant.sf", "salmon/treated2/quant.sf"] {
        fixture.reverse_lines(path, 1);
    }
    fixture.run_compare(&["--reference", "control"]).unwrap();
    assert!(fixture.read_results() == expected);
}

#[test]
fn compare_falls_back_to_estimates_when_one_sample_lacks_classes() {
    let Simulation { fixture, truth } = simulate_experiment(600, 4, 0.3, 3);
    fs::remove_dir_all(fixture.resolve_path("salmon/treated2/aux_info")).unwrap();
    assert!(fixture.run_compare(&[]).unwrap().contains("No equivalence classes were found for `treated2`"));
    compute_accuracy(&fixture.read_table("genes"), &truth, |gene| gene.has_dtu)
        .assert_better_than(Accuracy { fdr: 0.1, recall: 0.4 });
}
