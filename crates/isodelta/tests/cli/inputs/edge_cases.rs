//! Valid experiments with extreme sizes, depths or effects.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::{LogNormal, Poisson};

use super::dataset::{create_dataset, format_lines, format_table};
use crate::support::{Fixture, THREE_VS_THREE};

const DTU_GENES: [&str; 5] = ["g0", "g1", "g2", "g3", "g4"];

/// Returns a mean count under which the first five genes switch their major isoform in treated samples.
fn get_mean(gene: usize, isoform: usize, is_treated: bool) -> f64 {
    if gene < DTU_GENES.len() && is_treated { [1600.0, 400.0][isoform] } else { [400.0, 1600.0][isoform] }
}

/// Asserts that the first method calls all of `DTU_GENES`, with at most two false positives.
#[track_caller]
fn assert_calls_dtu_genes(fixture: &Fixture) {
    let genes = fixture.read_table("genes");
    let significant = genes.list_significant();
    assert!(DTU_GENES.iter().all(|gene| significant.contains(gene)) && significant.len() <= 7, "{significant:?}");
}

fn run_all_methods(fixture: &Fixture) -> String {
    fixture.run_compare(&["--method", "pairs,empires,bandits"]).unwrap()
}

#[test]
fn all_methods_accept_two_versus_two_and_four_versus_one() {
    for (sheet, control_count) in [("condition\nA\nA\nB\nB", 2), ("condition\nA\nA\nA\nA\nB", 4)] {
        let fixture = Fixture::with_count_table(sheet, 100, |gene, isoform, sample| {
            get_mean(gene, isoform, sample >= control_count)
        });
        run_all_methods(&fixture);
        assert_calls_dtu_genes(&fixture);
    }
}

#[test]
fn low_depth_sample_is_flagged_and_causes_no_false_positives() {
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 100, |gene, isoform, sample| {
        let depth = if sample == 0 { 1e-4 } else { 1.0 };
        depth * get_mean(gene, isoform, sample >= 3)
    });
    assert!(run_all_methods(&fixture).contains("Note: Sample `s01` has "));
    assert_calls_dtu_genes(&fixture);
    assert!(fixture.read_table("expression").list_significant().len() <= 1);
}

#[test]
fn gene_absent_from_one_condition_is_tested_for_expression_only() {
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 100, |gene, isoform, sample| {
        if gene == 9 && sample >= 3 { 0.0 } else { get_mean(gene, isoform, sample >= 3) }
    });
    run_all_methods(&fixture);
    assert_calls_dtu_genes(&fixture);
    let [genes, expression] = ["genes", "expression"].map(|name| fixture.read_table(name));
    assert_eq!(["status", "pvalue"].map(|column| genes.get_text("g9", column)), ["too_few_reads", "NA"]);
    assert!(expression.list_significant().contains(&"g9") && expression.get_number("g9", "log2fc") < -8.0);
}

#[test]
fn compare_detects_switch_among_two_thousand_isoforms() {
    let fixture = create_dataset();
    let compute_count = |sample: usize, t: usize| {
        if t == 1500 && sample >= 3 { 9000 } else { 200 + (t * t + sample * (t + 7) * 13) % 37 }
    };
    let table = format_table("", 2000, |t| format!("D{t}"), compute_count);
    let (_header, rows) = table.split_once('\n').unwrap();
    fixture.append_text("counts.tsv", rows);
    fixture.append_text("tx2gene.tsv", &format_lines("", 2000, |t| format!("D{t}\tDscam")));
    fixture.run_compare(&["--counts", "counts.tsv", "--method", "pairs,empires"]).unwrap();
    let genes = fixture.read_table("genes");
    assert!(genes.list_significant().contains(&"Dscam"));
    assert_eq!(genes.get_text("Dscam", "transcript_up"), "D1500");
    assert_eq!(fixture.read_table("transcripts").rows.len(), 2060);
}

#[test]
fn compare_detects_switches_in_sparse_single_cell_counts() {
    let (fixture, mut rng) = (Fixture::new(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(3));
    fixture.write_file("samples.tsv", format_lines("sample,condition", 300, |cell| format!("c{cell},{}", cell / 150)));
    fixture.write_file("tx2gene.tsv", format_lines("", 200, |t| format!("t{t},g{}", t / 2)));
    let mut counts = format!("tx,{}\n", (0..300).map(|cell| format!("c{cell}")).join(","));
    for t in 0..200 {
        let draw_count = |cell: usize| {
            let is_expressed = (cell * 7 + t / 2).is_multiple_of(3);
            let mean = f64::from(is_expressed) * get_mean(t / 2, t % 2, cell >= 150) / 300.0;
            Poisson::new(mean * rng.sample(LogNormal::new(0.0, 0.7).unwrap()))
                .map_or(0.0, |poisson| rng.sample(poisson))
        };
        counts += &format!("t{t},{}\n", (0..300).map(draw_count).join(","));
    }
    fixture.write_file("counts.csv", counts);
    fixture.run_compare(&[]).unwrap();
    assert_calls_dtu_genes(&fixture);
}

#[test]
fn compare_controls_fdr_when_most_genes_change() {
    // 70% of the genes have DTU, and 70% increase in expression by a gene-specific factor.
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 1000, |gene, isoform, sample| {
        let fold_change = if sample >= 3 && gene % 10 >= 3 { 2.0 + (gene % 37) as f64 / 6.0 } else { 1.0 };
        fold_change * get_mean(0, isoform, gene % 10 < 7 && sample >= 3)
    });
    fixture.run_compare(&[]).unwrap();
    for (name, changed_last_digits) in [("genes", 0..7), ("expression", 3..10)] {
        let table = fixture.read_table(name);
        let significant = table.list_significant();
        let is_changed = |gene: &&&str| changed_last_digits.contains(&(gene[1..].parse::<u32>().unwrap() % 10));
        let true_count = significant.iter().filter(is_changed).count();
        let false_count = significant.len() - true_count;
        assert!(true_count >= 680 && false_count <= 35, "{true_count} true and {false_count} false positives");
    }
}
