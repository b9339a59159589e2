//! `simulate reads`.

use std::collections::HashMap;
use std::io::read_to_string;
use std::ops::Range;

use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use noodles::sam::alignment::RecordBuf;
use noodles::sam::alignment::record::cigar::op::Kind;
use noodles::sam::alignment::record_buf::data::field::Value;

use super::{compute_mean, compute_variance, read_numeric_table, read_tree, simulate_counts};
use crate::support::{Fixture, Outcome, assert_error_contains, reverse_complement};

/// The zero-based genomic positions of each transcript, from 5' to 3'.
type TranscriptPositions = HashMap<String, Vec<usize>>;

struct TranscriptAlignment {
    range: Range<usize>,
    is_sense: bool,
}

fn create_count_experiment(gene_count: usize, median_reads: f64) -> Fixture {
    let fixture = Fixture::with_toy_genome(gene_count, 4, median_reads, 1);
    simulate_counts(&fixture, "--replicates 2 -o sim").unwrap();
    fixture
}

fn simulate_reads(fixture: &Fixture, options: &str) -> Outcome {
    fixture.run_line(&format!("simulate reads sim --annotation annotation.gtf --genome genome.fa {options}"))
}

fn read_fastq_sequences(fixture: &Fixture, mate: usize) -> Vec<Vec<u8>> {
    let compressed = fixture.read_bytes(&format!("out/fastq/control1_{mate}.fastq.gz"));
    let text = read_to_string(MultiGzDecoder::new(&compressed[..])).unwrap();
    text.lines().skip(1).step_by(4).map(Vec::from).collect()
}

fn read_bam_records(fixture: &Fixture) -> Vec<RecordBuf> {
    let bytes = fixture.read_bytes("out/bam/control1.bam");
    let mut reader = noodles::bam::io::Reader::new(&bytes[..]);
    let header = reader.read_header().unwrap();
    reader.record_bufs(&header).map(Result::unwrap).collect()
}

fn get_source_transcript(record: &RecordBuf) -> String {
    let Some(Value::String(transcript)) = record.data().get(b"tx") else { panic!("the record has no `tx` tag") };
    transcript.to_string()
}

/// Returns the zero-based genomic positions of the record's `M` operations.
fn list_aligned_positions(record: &RecordBuf) -> Vec<usize> {
    let mut end = record.alignment_start().unwrap().get() - 1;
    let blocks = record.cigar().as_ref().iter().map(|operation| {
        end += operation.len();
        if operation.kind() == Kind::Match { end - operation.len()..end } else { 0..0 }
    });
    blocks.flatten().collect()
}

fn read_transcript_positions(fixture: &Fixture) -> TranscriptPositions {
    let mut transcripts = TranscriptPositions::new();
    for line in fixture.read_text("annotation.gtf").lines().filter(|line| line.contains("\texon\t")) {
        let (fields, id) = (line.split('\t').collect_vec(), line.split('"').nth(3).unwrap());
        let positions = transcripts.entry(id.to_owned()).or_default();
        positions.extend(fields[3].parse::<usize>().unwrap() - 1..fields[4].parse().unwrap());
        positions.sort_by_key(|&position| if fields[6] == "-" { !position } else { position });
    }
    transcripts
}

/// Converts a record to transcript coordinates, and asserts that it is contiguous there.
fn project_to_transcript(record: &RecordBuf, transcripts: &TranscriptPositions) -> TranscriptAlignment {
    let (transcript, mut aligned) = (&transcripts[&get_source_transcript(record)], list_aligned_positions(record));
    let is_reverse_strand = transcript[0] > transcript[1];
    if is_reverse_strand {
        aligned.reverse();
    }
    let start = transcript.iter().position(|&position| position == aligned[0]).unwrap();
    let range = start..start + aligned.len();
    assert_eq!(transcript[range.clone()], aligned);
    TranscriptAlignment { range, is_sense: is_reverse_strand == record.flags().is_reverse_complemented() }
}

#[test]
fn bam_matches_fastq_counts_and_protocol() {
    let fixture = create_count_experiment(30, 100.0);
    simulate_reads(&fixture, "--read-length 75 --fragment-mean 250 --fragment-sd 30 --error-rate 0.02 -o out").unwrap();
    let (records, transcripts) = (read_bam_records(&fixture), read_transcript_positions(&fixture));
    let sequences = [1, 2].map(|mate| read_fastq_sequences(&fixture, mate));
    let expressed = read_numeric_table(&fixture, "sim/counts.tsv").into_iter().filter(|(_, row)| row[0] > 0.0);
    let expected_counts = expressed.map(|(id, row)| (id, 2 * row[0] as usize)).collect();
    assert_eq!(records.iter().map(get_source_transcript).counts(), expected_counts);
    // Shuffled pairs rarely follow a pair from the same transcript.
    assert!(records.iter().step_by(2).map(get_source_transcript).dedup().count() > sequences[0].len() * 9 / 10);

    let (genome, mut mismatches) = (fixture.read_text("genome.fa").lines().skip(1).join("").into_bytes(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        let (bases, mate, positions) =
            (record.sequence().as_ref(), &records[index ^ 1], list_aligned_positions(record));
        let is_reverse = record.flags().is_reverse_complemented();
        mismatches.extend(positions.iter().zip_eq(bases).map(|(&position, &base)| f64::from(genome[position] != base)));
        assert_eq!(
            if is_reverse { reverse_complement(bases) } else { bases.to_vec() },
            sequences[index % 2][index / 2]
        );
        assert_eq!(project_to_transcript(record, &transcripts).is_sense, record.flags().is_first_segment());
        assert_eq!((record.name(), record.mate_alignment_start()), (mate.name(), mate.alignment_start()));
        assert_eq!(record.flags().is_mate_reverse_complemented(), mate.flags().is_reverse_complemented());
        let (first, last) = positions.into_iter().chain(list_aligned_positions(mate)).minmax().into_option().unwrap();
        assert_eq!(record.template_length(), if is_reverse { -1 } else { 1 } * (last + 1 - first) as i32);
    }
    assert!((compute_mean(&mismatches) - 0.02).abs() < 0.001);
    let pairs = records.iter().map(|record| project_to_transcript(record, &transcripts).range).tuples();
    let fragment_lengths = pairs.map(|(first, second)| (second.end - first.start) as f64).collect_vec();
    assert!((compute_mean(&fragment_lengths) - 250.0).abs() < 1.5);
    assert!((compute_variance(&fragment_lengths).sqrt() - 30.0).abs() < 1.5);
}

#[test]
fn count_recovers_gene_totals_from_simulated_bam() {
    let fixture = create_count_experiment(40, 100.0);
    simulate_reads(&fixture, "--strandedness reverse -o out").unwrap();
    let output = fixture.run_line("count out/alignments.tsv --annotation annotation.gtf -o counted").unwrap();
    assert!(output.contains("; reverse"));
    let sum_by_gene = |path: &str, column: usize| {
        let rows = read_numeric_table(&fixture, path).into_iter();
        rows.map(|(id, row)| (id[.."G00001".len()].to_owned(), row[column])).into_grouping_map().sum()
    };
    for (index, sample) in ["control1", "control2", "treated1", "treated2"].into_iter().enumerate() {
        let actual = sum_by_gene(&format!("counted/{sample}/quant.sf"), 3);
        for (gene, expected) in sum_by_gene("sim/counts.tsv", index) {
            assert!((actual[&gene] - expected).abs() < 0.01, "{sample} {gene}");
        }
    }
}

#[test]
fn single_end_reads_have_requested_strand_and_stop_at_transcript_end() {
    let fixture = create_count_experiment(10, 100.0);
    let transcripts = read_transcript_positions(&fixture);
    for (strandedness, sense_fraction) in [("forward", 1.0), ("reverse", 0.0), ("unstranded", 0.5)] {
        let options = format!("--single --read-length 1200 --fragment-mean 1200 --strandedness {strandedness} -o out");
        simulate_reads(&fixture, &options).unwrap();
        let records = read_bam_records(&fixture);
        let sense_count = records.iter().filter(|record| project_to_transcript(record, &transcripts).is_sense).count();
        assert!((sense_count as f64 / records.len() as f64 - sense_fraction).abs() < 0.04);
        for record in &records {
            assert_eq!(record.sequence().len(), transcripts[&get_source_transcript(record)].len().min(1200));
            assert!(!record.flags().is_segmented());
        }
        assert_eq!(records.len(), read_fastq_sequences(&fixture, 1).len());
    }
    assert!(fixture.read_text("out/samples.tsv").starts_with("sample\tcondition\tfastq_1\ncontrol1\t"));
}

#[test]
fn output_depends_on_seed_but_not_on_threads() {
    let fixture = create_count_experiment(20, 700.0);
    // A batch is 8 blocks of about 5,000 fragments per thread, so one thread must cross a batch boundary.
    let fragment_count: f64 = read_numeric_table(&fixture, "sim/counts.tsv").values().map(|row| row[0]).sum();
    assert!(fragment_count > 45_000.0, "{fragment_count}");
    let generate_files = |options: &str| {
        simulate_reads(&fixture, &format!("-o out {options}")).unwrap();
        read_tree(&fixture, "out")
    };
    let expected = generate_files("--threads 1");
    assert!(generate_files("--threads 3") == expected);
    assert!(generate_files("--seed 2") != expected);
}

#[test]
fn positional_bias_round_trips_through_bam_estimation() {
    let fixture = create_count_experiment(6, 3000.0);
    // With the pseudocount of 1, the first 200 positions have ten times the weight of the others.
    let start_counts = (0..3000).map(|position| if position < 200 { 9 } else { 0 }).join(",");
    fixture.write_file("table.txt", format!("template\t3000\t{start_counts}\n"));
    simulate_reads(&fixture, "--bias table.txt --fragment-sd 0 -o biased").unwrap();
    simulate_reads(&fixture, "--bias-from biased/bam/control1.bam biased/bam/treated1.bam -o out").unwrap();
    let estimated = fixture.read_text("out/bias.tsv");
    assert_eq!(estimated.lines().count(), 6);
    for template in estimated.lines() {
        let cells = template.rsplit('\t').next().unwrap().split(',');
        let start_counts: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
        assert!(compute_mean(&start_counts[..100]) > 4.0 * compute_mean(&start_counts[200..250]), "{template}");
    }
    let expected = read_fastq_sequences(&fixture, 1);
    fixture.write_file("table.txt", estimated);
    simulate_reads(&fixture, "--bias table.txt -o out").unwrap();
    assert!(read_fastq_sequences(&fixture, 1) == expected);
}

#[test]
fn simulate_rejects_invalid_input_before_writing_output() {
    let fixture = create_count_experiment(5, 10.0);
    let assert_rejects = |options, expected| assert_error_contains(simulate_reads(&fixture, options), expected);
    assert_rejects("-o sim", "samples.tsv: is an input");
    assert_rejects("--read-length 300 -o out", "--fragment-mean is 200");
    assert_rejects("--bias a.tsv --bias-from a.bam -o out", "--bias cannot be used with --bias-from");
    assert_rejects("--bias-annotation annotation.gtf -o out", "--bias-annotation requires --bias-from");
    assert_rejects("--transcripts genome.fa -o out", "--genome cannot be used with --transcripts");
    assert_rejects("--bias-from genome.fa -o out", "is not BAM or CRAM");
    fixture.write_file("table.txt", format!("t\t30\t{}\n", [1; 20].iter().join(",")));
    assert_rejects("--bias table.txt -o out", "line 1: `t` has length 30 but 20 positions");
    fixture.write_file("transcripts.fa", (1..=4).map(|isoform| format!(">G00001.T{isoform}|G00001\nACGT\n")).join(""));
    let command = "simulate reads sim --annotation annotation.gtf --transcripts transcripts.fa -o out";
    assert_error_contains(fixture.run_line(command), "has 4 bases, but its exons have");
    assert!(!fixture.has_path("out"));
}
