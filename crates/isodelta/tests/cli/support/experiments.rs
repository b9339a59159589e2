//! Synthetic experiments with known effects.

use std::fmt::Write;

use isodelta_formats::output::{Ownership, Staging};
use isodelta_simulate::toy::ToyGenome;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::{LogNormal, Poisson};

use super::{Fixture, Table, compute_jitter};

pub const THREE_VS_THREE: &str = "condition\nA\nA\nA\nB\nB\nB";

pub struct GeneTruth {
    pub id: String,
    pub has_dtu: bool,
    pub log2fc: f64,
}

pub struct Simulation {
    pub fixture: Fixture,
    pub truth: Vec<GeneTruth>,
}

#[derive(Debug)]
pub struct Accuracy {
    pub fdr: f64,
    pub recall: f64,
}

impl Fixture {
    /// Writes the simulator's inputs: `annotation.gtf`, `genome.fa` and `donors.tsv`.
    pub fn with_toy_genome(gene_count: usize, sample_count: usize, median_reads: f64, seed: u64) -> Self {
        let fixture = Self::new();
        let staging = Staging::new(&fixture.resolve_path(""), Ownership::from_predicate(|_, _| false)).unwrap();
        ToyGenome::new(gene_count, seed).write_files(&staging, sample_count, median_reads).unwrap();
        staging.commit_files(&Default::default()).unwrap();
        fixture
    }

    /// Writes `counts.csv` for genes `g0`, `g1`, … with isoforms `.a` and `.b`.
    ///
    /// Counts are Poisson around `compute_mean(gene, isoform, sample)`, with 10% log-normal noise.
    /// `covariates` is a CSV sample sheet without its `sample` column.
    pub fn with_count_table(
        covariates: &str,
        gene_count: usize,
        compute_mean: impl Fn(usize, usize, usize) -> f64,
    ) -> Self {
        let (fixture, mut rng) = (Self::new(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(7));
        let samples = (1..covariates.lines().count()).map(|number| format!("s{number:02}")).collect_vec();
        let sample_column = std::iter::once("sample").chain(samples.iter().map(String::as_str));
        let sheet = sample_column.zip(covariates.lines()).map(|(name, cells)| format!("{name},{cells}\n")).join("");
        fixture.write_file("samples.tsv", sheet);
        let (mut counts, mut gene_map) = (format!("tx,{}\n", samples.join(",")), String::new());
        for (gene, (isoform, suffix)) in (0..gene_count).cartesian_product(["a", "b"].into_iter().enumerate()) {
            let draw_count = |sample| {
                let mean = compute_mean(gene, isoform, sample) * rng.sample(LogNormal::new(0.0, 0.1).unwrap());
                Poisson::new(mean).map_or(0.0, |poisson| rng.sample(poisson))
            };
            writeln!(counts, "g{gene}.{suffix},{}", (0..samples.len()).map(draw_count).join(",")).unwrap();
            writeln!(gene_map, "g{gene}.{suffix},g{gene}").unwrap();
        }
        fixture.write_file("counts.csv", counts);
        fixture.write_file("tx2gene.tsv", gene_map);
        fixture
    }

    /// Writes five pairs of samples with large donor effects, and an isoform switch in `g0`.
    pub fn with_paired_samples() -> Self {
        let rows = (0..10).map(|sample| format!("{},{}", ["A", "B"][sample % 2], sample / 2)).join("\n");
        Self::with_count_table(&format!("condition,donor\n{rows}"), 60, |gene, isoform, sample| {
            let donor_effect = (1.5 * compute_jitter(gene * 11 + isoform * 5 + sample / 2)).exp();
            1000.0 * donor_effect * if (gene, isoform, sample % 2) == (0, 1, 1) { 2.5 } else { 1.0 }
        })
    }

    /// Writes a sheet of samples `s0` to `s5`, three in each of `conditions`. Each name is also the sample's path.
    pub fn write_six_sample_sheet(&self, conditions: [&str; 2]) {
        let rows = (0..6).map(|sample| format!("s{sample},{},s{sample}", conditions[sample / 3])).join("\n");
        self.write_file("samples.tsv", format!("sample,condition,path\n{rows}"));
    }
}

/// Simulates salmon output in which `changed_fraction` of the genes have DTU, and as many change in expression.
pub fn simulate_experiment(gene_count: usize, replicate_count: usize, changed_fraction: f64, seed: u64) -> Simulation {
    let fixture = Fixture::with_toy_genome(gene_count, 2 * replicate_count, 1000.0, seed);
    let command = format!(
        "simulate counts --counts donors.tsv --annotation annotation.gtf --scenario inverted -o . \
         --dtu {changed_fraction} --de {changed_fraction} --replicates {replicate_count} --seed {seed}"
    );
    fixture.run_line(&command).unwrap();
    let table = Table::from_tsv(&fixture.read_text("truth_genes.tsv"));
    let truth = table.iter_ids().map(|id| GeneTruth {
        id: id.to_owned(),
        has_dtu: table.get_text(id, "dtu") == "1",
        log2fc: table.get_number(id, "log2fc"),
    });
    Simulation { fixture, truth: truth.collect() }
}

pub fn compute_accuracy(table: &Table, truth: &[GeneTruth], is_changed: impl Fn(&GeneTruth) -> bool) -> Accuracy {
    let significant = table.list_significant();
    let changed = truth.iter().filter(|gene| is_changed(gene)).collect_vec();
    let true_positives = changed.iter().filter(|gene| significant.contains(&gene.id.as_str())).count() as f64;
    Accuracy { fdr: 1.0 - true_positives / significant.len() as f64, recall: true_positives / changed.len() as f64 }
}

impl Accuracy {
    #[track_caller]
    pub fn assert_better_than(&self, bound: Self) {
        assert!(self.fdr < bound.fdr && self.recall > bound.recall, "{self:?} is not better than {bound:?}");
    }
}
