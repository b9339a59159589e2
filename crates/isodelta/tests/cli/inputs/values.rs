//! Values that are not independent read counts are rejected, sample by sample.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::{LogNormal, Poisson};

use super::dataset::{create_dataset, format_lines, format_table, write_samples};
use crate::support::{Fixture, Outcome, assert_error_contains};

const GENE_COUNT: usize = 8000;

/// Counts of about 25 million reads per sample, from rare to abundant, with lengths in kilobases.
struct Counts {
    fixture: Fixture,
    columns: Vec<Vec<f64>>,
    lengths: Vec<f64>,
}

impl Counts {
    fn new() -> Self {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(11);
        let means = (0..GENE_COUNT).map(|_| rng.random_range(-4.0..10.8_f64).exp()).collect_vec();
        let lengths = (0..GENE_COUNT).map(|_| rng.random_range(0.5..4.0)).collect();
        let mut draw_count = |mean: &f64| {
            let rate = mean * rng.sample(LogNormal::new(0.0, 0.1).unwrap());
            rng.sample(Poisson::new(rate).unwrap())
        };
        Self {
            fixture: create_dataset(),
            columns: (0..6).map(|_| means.iter().map(&mut draw_count).collect()).collect(),
            lengths,
        }
    }

    fn compute_cpm(&self) -> Vec<Vec<f64>> {
        let scale_column = |column: &Vec<f64>| {
            let total: f64 = column.iter().sum();
            column.iter().map(|count| 1e6 * count / total).collect()
        };
        self.columns.iter().map(scale_column).collect()
    }

    fn run_expression(&self, option: &str, get_value: impl Fn(usize, usize) -> f64) -> Outcome {
        self.fixture.write_file("values.tsv", format_table("id", GENE_COUNT, |row| format!("g{row}.p"), get_value));
        self.fixture.run_line(&format!("expression samples.tsv {option} values.tsv -o out"))
    }
}

#[test]
fn normalised_samples_are_rejected_and_counts_are_not() {
    let counts @ Counts { columns, lengths, .. } = &Counts::new();
    let cpm = counts.compute_cpm();
    let assert_rejected = |get_value: &dyn Fn(usize, usize) -> f64, expected| {
        assert_error_contains(counts.run_expression("--counts", get_value), expected)
    };
    counts.run_expression("--counts", |sample, row| columns[sample][row]).unwrap();
    counts.run_expression("--counts", |sample, row| columns[sample][row] * (0.9 + 0.05 * lengths[row])).unwrap();

    assert_rejected(
        &|sample, row| if sample == 4 { cpm[sample][row] } else { columns[sample][row] },
        "in sample `b2`, the sum is about a million",
    );
    assert_rejected(&|sample, row| cpm[sample][row].round(), "in every sample, the sum is about a million");
    assert_rejected(&|sample, row| cpm[sample][row] / lengths[row] / 0.9, "these are FPKM");
    assert_rejected(&|sample, row| (cpm[sample][row] / lengths[row]).round(), "vary less than counts can");
    assert_rejected(
        &|sample, row| if sample < 3 { columns[sample][row].ln_1p() } else { columns[sample][row] },
        "`a3`, no value is over 30",
    );

    write_samples(&counts.fixture, "{}.txt", "{}.txt", |sample| {
        format_lines("TXNAME\tGENEID\tx", GENE_COUNT, |row| format!("t{row}\tg{}\t{}", row / 2, cpm[sample][row]))
    });
    assert_error_contains(counts.fixture.run_line("compare samples.tsv -o out"), "these are TPM or CPM");
}

#[test]
fn copies_and_multiples_of_a_sample_are_rejected() {
    let counts @ Counts { columns, .. } = &Counts::new();
    for (option, (factor, expected)) in ["--counts", "--peptides"]
        .into_iter()
        .cartesian_product([(1.0, "exactly the same values"), (0.3, "apart from a factor")])
    {
        let get_value = |sample: usize, row: usize| {
            if sample == 2 { (factor * columns[0][row]).round() } else { columns[sample][row] }
        };
        assert_error_contains(counts.run_expression(option, get_value), expected);
    }
    let fixture = create_dataset();
    fixture.write_file("salmon/b3/quant.sf", fixture.read_text("salmon/b1/quant.sf"));
    assert_error_contains(fixture.run_compare(&[]), "samples `b1` and `b3` have exactly the same values");
}
