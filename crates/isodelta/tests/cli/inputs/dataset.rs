//! A small data set that each test serialises in the formats under test.

use std::fmt::Display;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use crate::support::Fixture;

pub const SAMPLES: [&str; 6] = ["a1", "a2", "a3", "b1", "b2", "b3"];
pub const TRANSCRIPT_COUNT: usize = 60;

pub fn format_transcript_id(transcript: usize) -> String {
    format!("T{transcript:02}.1")
}

pub fn format_gene_id(transcript: usize) -> String {
    format!("G{:02}", transcript / 3)
}

pub fn format_both_ids(transcript: usize) -> String {
    format!("{}\t{}", format_transcript_id(transcript), format_gene_id(transcript))
}

/// Both the length and the effective length. The values make coverage exactly representable in decimal.
pub fn get_length(transcript: usize) -> u32 {
    400 << (transcript % 3)
}

/// Returns seeded counts, indexed by sample and row. Row 0 increases in condition `b`, and a few counts are zero.
pub fn generate_counts(row_count: usize) -> Vec<Vec<u32>> {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5);
    let mut draw_count = |sample: usize, row: usize| match (row, sample) {
        (0, 3..) => rng.random_range(2000..2400),
        _ if row % 20 == 10 + sample => 0,
        _ => rng.random_range(300..400),
    };
    (0..SAMPLES.len()).map(|sample| (0..row_count).map(|row| draw_count(sample, row)).collect()).collect()
}

/// An empty `header` is omitted.
pub fn format_lines(header: &str, row_count: usize, format_row: impl Fn(usize) -> String) -> String {
    let header = (!header.is_empty()).then(|| header.to_owned());
    header.into_iter().chain((0..row_count).map(format_row)).join("\n") + "\n"
}

/// Formats a TSV table with the columns of `format_ids(row)`, then `get_value(sample, row)` for each sample.
pub fn format_table<T: Display>(
    id_header: &str,
    row_count: usize,
    format_ids: impl Fn(usize) -> String,
    get_value: impl Fn(usize, usize) -> T,
) -> String {
    format_lines(&format!("{id_header}\t{}", SAMPLES.join("\t")), row_count, |row| {
        format!("{}\t{}", format_ids(row), (0..SAMPLES.len()).map(|sample| get_value(sample, row)).join("\t"))
    })
}

/// Formats a table with one row per transcript.
pub fn format_transcript_table<T: Display>(id_header: &str, get_value: impl Fn(usize, usize) -> T) -> String {
    format_table(id_header, TRANSCRIPT_COUNT, format_transcript_id, get_value)
}

pub fn format_salmon_quant<T: Display>(reads: &[T]) -> String {
    format_lines("Name\tLength\tEffectiveLength\tTPM\tNumReads", TRANSCRIPT_COUNT, |t| {
        format!("{0}\t{1}\t{1}\t0\t{2}", format_transcript_id(t), get_length(t), reads[t])
    })
}

/// Writes `tx2gene.tsv`, `counts.tsv`, `lengths.tsv`, and the salmon directories that `samples.tsv` lists.
pub fn create_dataset() -> Fixture {
    let (fixture, counts) = (Fixture::new(), generate_counts(TRANSCRIPT_COUNT));
    fixture.write_file("tx2gene.tsv", format_lines("", TRANSCRIPT_COUNT, format_both_ids));
    fixture.write_file("counts.tsv", format_transcript_table("tx", |sample, t| counts[sample][t]));
    fixture.write_file("lengths.tsv", format_transcript_table("tx", |_, t| get_length(t)));
    write_samples(&fixture, "salmon/{}", "salmon/{}/quant.sf", |sample| format_salmon_quant(&counts[sample]));
    fixture
}

/// Writes one file per sample, and a sheet whose `path` column is `path_pattern`. `{}` expands to the sample name.
pub fn write_samples<T: AsRef<[u8]>>(
    fixture: &Fixture,
    path_pattern: &str,
    file_pattern: &str,
    format_file: impl Fn(usize) -> T,
) {
    let mut sheet = "sample,condition,path\n".to_owned();
    for (sample, name) in SAMPLES.iter().enumerate() {
        fixture.write_file(&file_pattern.replace("{}", name), format_file(sample));
        sheet += &format!("{name},{},{}\n", &name[..1], path_pattern.replace("{}", name));
    }
    fixture.write_file("samples.tsv", sheet);
}

/// Runs `compare`, asserts that it detects the switch in `G00`, and returns the result tables.
#[track_caller]
pub fn compute_results(fixture: &Fixture, options: &[&str]) -> [String; 3] {
    fixture.run_compare(options).unwrap();
    assert_eq!(fixture.read_table("genes").list_significant().first(), Some(&"G00"));
    fixture.read_results()
}
