//! `index` and `count`, on a genome with two genes and known fragments.

mod alignments;
mod fastq;
mod fragments;
mod libraries;

use std::collections::BTreeMap;
use std::io::read_to_string;
use std::ops::Range;

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::{Fixture, Outcome, reverse_complement};

struct Transcript {
    name: &'static str,
    strand: char,
    /// Zero-based genomic intervals.
    exons: &'static [Range<usize>],
}

/// Gene `a` has a cassette exon. Gene `b` is on the reverse strand, and has alternative last exons.
const TRANSCRIPTS: [Transcript; 4] = [
    Transcript { name: "a.long", strand: '+', exons: &[1000..1800, 2500..2700, 3500..4300] },
    Transcript { name: "a.short", strand: '+', exons: &[1000..1800, 3500..4300] },
    Transcript { name: "b.far", strand: '-', exons: &[5000..5800, 8000..8800] },
    Transcript { name: "b.near", strand: '-', exons: &[6500..7300, 8000..8800] },
];
const GENOME_LENGTH: usize = 10_000;
const READ_LENGTH: usize = 75;
const REFERENCE_OPTIONS: &str = "--genome genome.fa --annotation genes.gtf";
const PAIRED_SHEET: &str = "sample,fastq_1,fastq_2\ns,s_1.fq,s_2.fq\n";

/// Fragment counts, keyed by the space-separated transcript names of each equivalence class.
type ClassCounts = BTreeMap<String, u64>;

/// A fixture with `genome.fa` and `genes.gtf`. Its `read_*` methods return the output for sample `s`.
struct GenomeFixture {
    fixture: Fixture,
    genome: String,
}

struct Fragment {
    is_reverse_strand: bool,
    /// The genomic position of each base, in ascending order.
    positions: Vec<usize>,
}

impl GenomeFixture {
    fn new() -> Self {
        let (fixture, mut rng) = (Fixture::new(), Xoshiro256PlusPlus::seed_from_u64(1));
        let genome: String = (0..GENOME_LENGTH).map(|_| ['A', 'C', 'G', 'T'][rng.random_range(0..4)]).collect();
        fixture.write_file("genome.fa", format!(">chr1 a test\n{genome}\n"));
        let mut gtf = String::new();
        for Transcript { name, strand, exons } in TRANSCRIPTS {
            let attributes = format!("gene_id \"{}\"; transcript_id \"{name}\";", &name[..1]);
            for exon in exons {
                gtf += &format!("1\t.\texon\t{}\t{}\t.\t{strand}\t.\t{attributes}\n", exon.start + 1, exon.end);
            }
        }
        fixture.write_file("genes.gtf", gtf);
        Self { fixture, genome }
    }

    fn extract_bases(&self, positions: &[usize]) -> String {
        positions.iter().map(|&position| &self.genome[position..=position]).collect()
    }

    /// Writes `{stem}_1.fq` and `{stem}_2.fq`. Mate 1 is antisense if `is_antisense(fragment_index)`.
    fn write_fastq(&self, stem: &str, fragments: &[Fragment], is_antisense: impl Fn(usize) -> bool) {
        let mut files = [String::new(), String::new()];
        for (index, fragment) in fragments.iter().enumerate() {
            let forward = self.extract_bases(&fragment.positions);
            let reverse = String::from_utf8(reverse_complement(forward.as_bytes())).unwrap();
            let is_swapped = is_antisense(index) != fragment.is_reverse_strand;
            let strands = if is_swapped { [reverse, forward] } else { [forward, reverse] };
            for (mate, (file, bases)) in (1..).zip(files.iter_mut().zip(strands)) {
                *file += &format!("@r{index}/{mate}\n{}\n+\n{}\n", &bases[..READ_LENGTH], "F".repeat(READ_LENGTH));
            }
        }
        for (mate, file) in (1..).zip(files) {
            self.fixture.write_file(&format!("{stem}_{mate}.fq"), file);
        }
    }

    /// Writes `sheet` to `sheet.csv`, and counts its reads into `out`.
    fn count_reads(&self, sheet: &str, options: &str) -> Outcome {
        self.fixture.write_file("sheet.csv", sheet);
        self.fixture.run_line(&format!("count sheet.csv -o out {REFERENCE_OPTIONS} {options}"))
    }

    fn read_class_counts(&self) -> ClassCounts {
        let compressed = self.fixture.read_bytes("out/s/aux_info/eq_classes.txt.gz");
        let text = read_to_string(flate2::read::GzDecoder::new(&compressed[..])).unwrap();
        let lines = text.lines().collect_vec();
        let (names, rows) = lines[2..].split_at(lines[0].parse().unwrap());
        let parse_class = |row: &&str| {
            let fields: Vec<usize> = row.split('\t').map(|field| field.parse().unwrap()).collect();
            let (members, count) = fields[1..].split_at(fields[0]);
            (members.iter().map(|&member| names[member]).join(" "), count[0] as u64)
        };
        rows.iter().map(parse_class).collect()
    }

    fn read_quant_column(&self, column: &str) -> Vec<f64> {
        let text = self.fixture.read_text("out/s/quant.sf");
        let index = text.lines().next().unwrap().split('\t').position(|name| name == column).unwrap();
        text.lines().skip(1).map(|row| row.split('\t').nth(index).unwrap().parse().unwrap()).collect()
    }

    fn read_metadata(&self) -> serde_json::Value {
        self.fixture.read_json("out/s/aux_info/meta_info.json")
    }
}

/// Samples `counts[i]` fragments of 180 to 220 bases from transcript `i`, and shuffles them.
fn sample_fragments(counts: [usize; 4], seed: u64) -> Vec<Fragment> {
    let (mut rng, mut fragments) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
    for (transcript, count) in TRANSCRIPTS.iter().zip(counts) {
        let exonic_positions = transcript.exons.iter().cloned().flatten().collect_vec();
        for _ in 0..count {
            let length = rng.random_range(180..=220);
            let start = rng.random_range(0..=exonic_positions.len() - length);
            let positions = exonic_positions[start..start + length].to_vec();
            fragments.push(Fragment { is_reverse_strand: transcript.strand == '-', positions });
        }
    }
    fragments.shuffle(&mut rng);
    fragments
}

#[track_caller]
fn assert_all_close(actual: &[f64], expected: [usize; 4], relative_tolerance: f64) {
    let is_close = |(actual, expected): (&f64, usize)| {
        (actual - expected as f64).abs() <= relative_tolerance * expected as f64 + 1.0
    };
    assert!(actual.iter().zip_eq(expected).all(is_close), "expected {expected:?}, got {actual:?}");
}
