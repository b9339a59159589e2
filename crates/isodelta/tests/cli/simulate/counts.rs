//! `simulate counts`.

use std::ops::Range;

use itertools::Itertools;

use super::{NumericTable, compute_mean, compute_variance, read_numeric_table, read_tree, simulate_counts};
use crate::support::{Fixture, assert_error_contains};

const CONTROL: Range<usize> = 0..3;
const TREATED: Range<usize> = 3..6;

/// Simulates the `swap` scenario into `out`, with few enough donor genes (2,000) that all of them are used.
fn create_swap_experiment() -> Fixture {
    let fixture = Fixture::with_toy_genome(1300, 6, 400.0, 1);
    fixture.write_file("donors.tsv", fixture.read_text("donors.tsv").lines().take(2001).join("\n"));
    simulate_counts(&fixture, "-o out").unwrap();
    fixture
}

/// Returns the one-based donor column of each simulated sample.
fn read_donor_columns(fixture: &Fixture) -> Vec<usize> {
    let record = fixture.read_json("out/simulation.json");
    let names = record["samples"].as_array().unwrap().iter().map(|sample| sample["donor"].as_str().unwrap());
    names.map(|name| name.strip_prefix("replicate").unwrap().parse().unwrap()).collect()
}

/// Returns the donor counts, with columns in the order of the simulated samples.
fn read_donor_counts(fixture: &Fixture) -> NumericTable {
    let (columns, table) = (read_donor_columns(fixture), read_numeric_table(fixture, "donors.tsv"));
    table.into_iter().map(|(id, row)| (id, columns.iter().map(|column| row[column - 1]).collect())).collect()
}

fn sum_column(table: &NumericTable, column: usize) -> f64 {
    table.values().map(|row| row[column]).sum()
}

#[test]
fn swap_preserves_library_sizes_means_and_variances() {
    let fixture = create_swap_experiment();
    let (donors, simulated) = (read_donor_counts(&fixture), read_numeric_table(&fixture, "out/counts.tsv"));
    for sample in 0..6 {
        assert_eq!(sum_column(&simulated, sample), sum_column(&donors, sample));
    }
    for group in [CONTROL, TREATED] {
        let list_moments = |table: &NumericTable| {
            let rows = table.values().map(|row| &row[group.clone()]).filter(|row| compute_mean(row) > 0.0);
            let moments = rows.map(|row| [compute_mean(row), compute_variance(row)]);
            moments.sorted_by(|a, b| a.partial_cmp(b).unwrap()).collect_vec()
        };
        assert!(list_moments(&simulated) == list_moments(&donors));
    }
}

#[test]
fn truth_tables_match_realised_fold_changes() {
    let fixture = create_swap_experiment();
    let donors = read_donor_counts(&fixture);
    let [counts, lengths] = ["out/counts.tsv", "out/lengths.tsv"].map(|path| read_numeric_table(&fixture, path));
    let [effects, genes, transcripts] =
        ["planted", "truth_genes", "truth_transcripts"].map(|name| fixture.read_table(name));
    let library_sizes = (0..6).map(|sample| sum_column(&donors, sample)).collect_vec();
    let compute_level = |row: &[f64], group: Range<usize>| {
        compute_mean(&group.map(|sample| row[sample] / library_sizes[sample]).collect_vec())
    };
    let mut signed_errors = Vec::new();
    for (gene, isoforms) in effects.iter_ids().into_group_map_by(|isoform| effects.get_text(isoform, "gene_id")) {
        let (mut control_abundance, mut treated_abundance) = (0.0, 0.0);
        for &isoform in &isoforms {
            let [control, treated] =
                ["donor_control", "donor_treated"].map(|column| &donors[effects.get_text(isoform, column)]);
            assert_eq!(counts[isoform], [&control[CONTROL], &treated[TREATED]].concat());
            // Both donors' levels come from the control columns, so they are independent of the treated counts.
            let [control_level, treated_level] = [control, treated].map(|row| compute_level(row, CONTROL));
            effects.assert_near(isoform, "log2fc", (treated_level / control_level).log2(), 0.01);
            control_abundance += control_level / lengths[isoform][0];
            treated_abundance += treated_level / lengths[isoform][0];
            assert_eq!(transcripts.get_text(isoform, "dtu"), genes.get_text(gene, "dtu"));
            if control != treated {
                let expected = effects.get_number(isoform, "log2fc");
                let observed = compute_level(&counts[isoform], TREATED) / compute_level(&counts[isoform], CONTROL);
                signed_errors.push((observed.log2() - expected) * expected.signum());
            }
        }
        genes.assert_near(gene, "log2fc", (treated_abundance / control_abundance).log2(), 0.01);
        let contrast = (effects.get_number(isoforms[0], "log2fc") - effects.get_number(isoforms[1], "log2fc")).abs();
        let has_dtu = genes.get_text(gene, "dtu") == "1";
        assert!(if has_dtu { contrast > 0.25 } else { contrast <= 0.0301 }, "{gene} {contrast}");
    }
    assert_eq!(genes.iter_ids().filter(|gene| genes.get_text(gene, "dtu") == "1").count(), 200);
    assert!(signed_errors.len() > 450);
    assert!(compute_mean(&signed_errors).abs() < 0.03 && compute_variance(&signed_errors) < 0.06);
}

#[test]
fn changed_and_unchanged_genes_have_matching_expression_distributions() {
    let fixture = Fixture::with_toy_genome(4000, 6, 30.0, 2);
    for scenario in ["swap", "inverted"] {
        simulate_counts(&fixture, &format!("--scenario {scenario} --de 0.2 -o out")).unwrap();
        let genes = fixture.read_table("truth_genes");
        let classify_gene = |gene| match (genes.get_text(gene, "dtu"), genes.get_number(gene, "log2fc")) {
            ("1", _) => "dtu",
            (_, 0.0) => "unchanged",
            _ => "de",
        };
        let log_reads =
            genes.iter_ids().map(|gene| (classify_gene(gene), genes.get_number(gene, "reads").max(0.1).log2()));
        let log_reads = log_reads.into_group_map();
        for kind in ["dtu", "de"] {
            let shift = compute_mean(&log_reads[kind]) - compute_mean(&log_reads["unchanged"]);
            let sd_ratio = (compute_variance(&log_reads[kind]) / compute_variance(&log_reads["unchanged"])).sqrt();
            assert!(shift.abs() < 0.3 && (0.85..1.15).contains(&sd_ratio), "{scenario} {kind} {shift} {sd_ratio}");
        }
    }
}

#[test]
fn output_depends_on_seed_but_not_on_threads_or_input_order() {
    let fixture = Fixture::with_toy_genome(200, 8, 100.0, 3);
    for scenario in ["swap --depth 0.5", "permuted"] {
        let generate_files = |options: &str| {
            simulate_counts(&fixture, &format!("--scenario {scenario} -o out {options}")).unwrap();
            read_tree(&fixture, "out")
        };
        let expected = generate_files("--threads 1");
        fixture.reverse_lines("donors.tsv", 1);
        fixture.reverse_lines("annotation.gtf", 0);
        assert!(generate_files("--threads 3") == expected);
        assert!(generate_files("--seed 2") != expected);
    }
}

#[test]
fn compare_accepts_simulated_classes_and_count_table() {
    let fixture = Fixture::with_toy_genome(600, 6, 500.0, 4);
    simulate_counts(&fixture, "-o sim").unwrap();
    let [counts, quant] =
        ["sim/counts.tsv", "sim/salmon/control1/quant.sf"].map(|path| read_numeric_table(&fixture, path));
    let (true_total, estimated_total) = (sum_column(&counts, 0), sum_column(&quant, 3));
    let misassigned: f64 = counts.iter().map(|(id, row)| (row[0] - quant[id][3]).abs()).sum();
    assert!((true_total - estimated_total).abs() < 1.0, "{true_total} {estimated_total}");
    assert!((0.005..0.1).contains(&(misassigned / true_total)), "{misassigned} of {true_total}");
    for input in ["", "--counts sim/counts.tsv"] {
        fixture.run_line(&format!("compare sim/samples.tsv --annotation sim/tx2gene.tsv -o result {input}")).unwrap();
        fixture.run_line("evaluate sim result --level gene -o out").unwrap();
        let scores = fixture.read_table("scores");
        assert!(scores.get_number("result", "fdr") < 0.1 && scores.get_number("result", "tpr") > 0.5);
    }
}

#[test]
fn dirichlet_scenarios_have_requested_precision_and_change_major_isoforms() {
    let fixture = Fixture::with_toy_genome(300, 4, 50_000.0, 5);
    for (scenario, max_changed_isoforms) in [("inverted", 2), ("permuted", 4), ("dirichlet-null", 0)] {
        let options = format!("--scenario {scenario} --replicates 40 --precision 50 --dtu 0.5 -o out");
        simulate_counts(&fixture, &options).unwrap();
        let [counts, lengths] = ["out/counts.tsv", "out/lengths.tsv"].map(|path| read_numeric_table(&fixture, path));
        let truth = fixture.read_table("truth_transcripts");
        let has_dtu = |id: &str| truth.get_text(id, "dtu") == "1";
        let get_abundance = |id: &String, sample: usize| counts[id][sample] / lengths[id][0];
        let (mut dispersions, mut changed_counts) = (Vec::new(), Vec::new());
        for isoforms in counts.keys().into_group_map_by(|id| truth.get_text(id, "gene_id")).into_values() {
            let get_proportion = |id, sample| {
                get_abundance(id, sample) / isoforms.iter().map(|id| get_abundance(id, sample)).sum::<f64>()
            };
            for &id in &isoforms {
                let [control, treated] =
                    [0..40, 40..80].map(|group| group.map(|sample| get_proportion(id, sample)).collect_vec());
                let (control_mean, treated_mean) = (compute_mean(&control), compute_mean(&treated));
                if (0.25..0.9).contains(&control_mean) {
                    dispersions.push(compute_variance(&control) / (control_mean * (1.0 - control_mean)));
                    let is_changed = (control_mean / treated_mean).log2().abs() > 0.35;
                    assert_eq!(is_changed, has_dtu(id), "{id} {control_mean} {treated_mean}");
                }
            }
            changed_counts.push(isoforms.iter().filter(|id| has_dtu(id)).count());
        }
        // A Dirichlet proportion p has variance p (1 - p) / (precision + 1).
        assert!((compute_mean(&dispersions).recip() - 51.0).abs() < 3.0);
        assert_eq!(changed_counts.into_iter().max(), Some(max_changed_isoforms));
    }
}

#[test]
fn three_groups_scenario_changes_third_group_and_null_changes_none() {
    let fixture = Fixture::with_toy_genome(300, 6, 2000.0, 6);
    simulate_counts(&fixture, "--scenario three-groups -o sim").unwrap();
    fixture.run_line("compare sim/samples.tsv --annotation sim/tx2gene.tsv --contrast sham-vs-control -o out").unwrap();
    assert_eq!(fixture.read_text("sim/samples.tsv").lines().count(), 1 + 12);
    assert!(fixture.read_table("genes").list_significant().len() > 35);
    assert!(fixture.read_table("contrasts/sham-vs-control/genes").list_significant().len() < 3);
    simulate_counts(&fixture, "--scenario null -o sim").unwrap();
    let truth = read_numeric_table(&fixture, "sim/truth_genes.tsv");
    assert!(truth.values().all(|row| matches!(row[..], [reads, 0.0, 0.0] if reads > 0.0)));
}

#[test]
fn sample_sheet_selects_condition_and_balances_batches() {
    let fixture = Fixture::with_toy_genome(50, 12, 100.0, 7);
    let rows = (1..=12).map(|i| format!("replicate{i},{},{}\n", if i <= 8 { "wt" } else { "ko" }, i % 2)).join("");
    fixture.write_file("sheet.csv", format!("sample,condition,batch\n{rows}"));
    let simulate_from_sheet =
        |options: &str| simulate_counts(&fixture, &format!("--samples sheet.csv -o out {options}"));
    assert_error_contains(simulate_from_sheet(""), "choose it with --condition");
    assert_error_contains(simulate_from_sheet("--condition ko"), "6 samples are needed, and the donors have 4");
    for seed in 0..5 {
        simulate_from_sheet(&format!("--condition WT --balance batch --seed {seed}")).unwrap();
        let columns = read_donor_columns(&fixture);
        let count_in_batch_1 = |group: &[usize]| group.iter().filter(|&column| column % 2 == 1).count();
        assert!(columns.iter().all(|&column| column <= 8) && columns.iter().all_unique());
        assert_eq!(count_in_batch_1(&columns[CONTROL]), count_in_batch_1(&columns[TREATED]));
    }
}

#[test]
fn simulate_excludes_small_rnas() {
    let fixture = Fixture::with_toy_genome(20, 6, 100.0, 8);
    let exon = "chr2\ttoy\texon\t1\t120\t.\t+\t.\tgene_id \"small\"; transcript_id \"small.1\";\n";
    fixture.append_text("annotation.gtf", exon);
    for scenario in ["swap", "inverted"] {
        simulate_counts(&fixture, &format!("--scenario {scenario} -o out")).unwrap();
        let genes = fixture.read_table("truth_genes").rows;
        assert!(genes.len() == 20 && !genes.contains_key("small"));
    }
}

#[test]
fn simulate_ignores_annotation_columns_in_donor_table() {
    let fixture = Fixture::with_toy_genome(50, 6, 100.0, 8);
    simulate_counts(&fixture, "-o expected").unwrap();
    let insert_columns = |(row, line): (usize, &str)| {
        line.replacen('\t', if row == 0 { "\tChr\tStrand\tLength\t" } else { "\t1\t+\t900\t" }, 1)
    };
    let table = fixture.read_text("donors.tsv").lines().enumerate().map(insert_columns).join("\r\n");
    let text = format!("Counts of May\n\n{table}\n__no_feature\t\t\t{}", "\t70".repeat(6));
    fixture.write_file("donors.tsv", text.replace('\t', ";"));
    simulate_counts(&fixture, "-o out").unwrap();
    assert!(read_tree(&fixture, "out") == read_tree(&fixture, "expected"));
}

#[test]
fn simulate_rejects_infeasible_options_and_preserves_user_files() {
    let fixture = Fixture::with_toy_genome(20, 6, 100.0, 9);
    let assert_rejects = |options, expected| assert_error_contains(simulate_counts(&fixture, options), expected);
    assert_rejects("--depth 2 -o out", "cannot be made deeper");
    assert_rejects("--dtu NaN -o out", "--dtu is NaN");
    assert_rejects("--condition wt -o out", "--condition requires --samples");
    assert_rejects("--balance batch -o out", "--balance requires --samples");
    fixture.write_file("existing/samples.tsv", "user data");
    assert_rejects("-o existing", "samples.tsv: is not from an earlier run");
    assert_eq!(fixture.read_text("existing/samples.tsv"), "user data");
    let first_isoforms = fixture.read_text("annotation.gtf").lines().filter(|line| line.contains(".T1")).join("\n");
    fixture.write_file("annotation.gtf", first_isoforms);
    assert_rejects("-o out", "differ by a skipped exon");
    fixture.write_file("donors.tsv", "gene,a,b,c,d,e,f\ng,1,1,1,1,1,1\n");
    assert_rejects("--dtu 0 -o out", "no gene can be simulated");
    assert!(!fixture.has_path("out"));
}
