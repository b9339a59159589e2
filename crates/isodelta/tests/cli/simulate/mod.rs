//! `simulate` and `evaluate`.

mod counts;
mod evaluate;
mod library;
mod power;
mod reads;

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;

use crate::support::{Fixture, Outcome};

/// The numeric cells of each row, keyed by the row's first cell.
type NumericTable = BTreeMap<String, Vec<f64>>;

fn simulate_counts(fixture: &Fixture, options: &str) -> Outcome {
    fixture.run_line(&format!("simulate counts --counts donors.tsv --annotation annotation.gtf {options}"))
}

fn read_numeric_table(fixture: &Fixture, path: &str) -> NumericTable {
    let parse_row = |line: &str| {
        let (id, cells) = line.split_once('\t').unwrap();
        (id.to_owned(), cells.split('\t').filter_map(|cell| cell.parse().ok()).collect())
    };
    fixture.read_text(path).lines().skip(1).map(parse_row).collect()
}

/// Reads all files under `directory` in path order, except the JSON records, which depend on the input paths.
fn read_tree(fixture: &Fixture, directory: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(fixture.resolve_path(directory)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let paths = names.filter(|name| !name.ends_with(".json")).sorted().map(|name| format!("{directory}/{name}"));
    let read_entry = |path: String| {
        if fixture.resolve_path(&path).is_dir() { read_tree(fixture, &path) } else { vec![fixture.read_bytes(&path)] }
    };
    paths.flat_map(read_entry).collect()
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn compute_variance(values: &[f64]) -> f64 {
    let mean = compute_mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}
