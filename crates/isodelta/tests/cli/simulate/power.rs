//! `simulate power`.

use itertools::Itertools;

use super::simulate_counts;
use crate::support::{Fixture, Outcome, assert_error_contains};

fn simulate_power(fixture: &Fixture, options: &str) -> Outcome {
    fixture.run_line(&format!("simulate power --counts donors.tsv --annotation annotation.gtf {options}"))
}

#[test]
fn recall_increases_with_replicates_depth_and_effect() {
    let fixture = Fixture::with_toy_genome(400, 12, 200.0, 1);
    assert_error_contains(simulate_power(&fixture, "--replicates 3,7 -o out"), "14 samples are needed");
    simulate_power(&fixture, "--replicates 6,3 --depths 0.2,1 --effects 1,2 --rounds 1 -o out").unwrap();
    let table = fixture.read_text("out/power.tsv");
    // A grid point is "REPLICATES DEPTH EFFECT".
    let get_recall = |grid_point: &str| {
        let prefix = format!("gene\t{}\t", grid_point.replace(' ', "\t"));
        let row = table.lines().find(|row| row.starts_with(&prefix)).unwrap();
        row.rsplit('\t').next().unwrap().parse::<f64>().unwrap()
    };
    assert_eq!(table.lines().count(), 1 + 3 * 8);
    let recalls = ["3 0.2 1", "3 0.2 2", "3 1 2", "6 1 2"].map(get_recall);
    assert!(recalls.iter().tuple_windows().all(|(lower, higher)| lower < higher) && recalls[3] > 0.9, "{recalls:?}");
    assert!(fixture.read_text("out/power.svg").contains("log2 change 2"));
}

#[test]
fn power_round_matches_simulate_followed_by_compare() {
    let fixture = Fixture::with_toy_genome(400, 12, 200.0, 1);
    simulate_power(&fixture, "--replicates 4 --depths 1 --effects 2 --rounds 1 -o power").unwrap();
    simulate_counts(&fixture, "--replicates 4 --effect 2 -o sim").unwrap();
    fixture.run_line("compare sim/samples.tsv --annotation sim/tx2gene.tsv -o out").unwrap();
    let call_count = fixture.read_table("genes").list_significant().len();
    assert!(call_count > 10);
    let table = fixture.read_text("power/power.tsv");
    assert_eq!(table.lines().nth(1).unwrap().split('\t').nth(6).unwrap(), call_count.to_string());
}
