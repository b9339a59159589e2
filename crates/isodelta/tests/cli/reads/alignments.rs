//! `count`, on BAM and CRAM files.

use std::fs::{self, File};

use itertools::Itertools;
use noodles::sam::alignment::io::Write;
use noodles::{bam, cram, fasta, sam};

use super::{ClassCounts, Fragment, GenomeFixture, PAIRED_SHEET, READ_LENGTH, assert_all_close, sample_fragments};
use crate::support::assert_error_contains_all;

pub const FRAGMENT_COUNTS: [usize; 4] = [900, 300, 200, 600];
pub const GENOME_HEADER: &str = "@SQ\tSN:chr1\tLN:10000\n";

/// Formats the POS, MAPQ and CIGAR fields of a read that covers `positions`.
fn format_alignment(positions: &[usize], mapq: u8) -> String {
    let blocks = positions.chunk_by(|a, b| a + 1 == *b).collect_vec();
    let introns = blocks.array_windows().map(|[left, right]| format!("{}N", right[0] - left[0] - left.len()));
    let cigar: String = blocks.iter().map(|block| format!("{}M", block.len())).interleave(introns).collect();
    format!("{}\t{mapq}\t{cigar}", positions[0] + 1)
}

/// Formats a single-end SAM record on chr1. `blocks` are zero-based `[start, end)` intervals.
pub fn format_single_record(name: &str, flags: u16, mapq: u8, blocks: &[[usize; 2]], tags: &str) -> String {
    let positions = blocks.iter().flat_map(|&[start, end]| start..end).collect_vec();
    format!("{name}\t{flags}\tchr1\t{}\t*\t0\t0\t*\t*\t{tags}\n", format_alignment(&positions, mapq))
}

fn encode_records(sam_header: &str, records: &[String], mut writer: impl Write) {
    let text = sam_header.to_owned() + &records.concat();
    let mut reader = sam::io::Reader::new(text.as_bytes());
    let header = reader.read_header().unwrap();
    writer.write_alignment_header(&header).unwrap();
    for record in reader.record_bufs(&header) {
        writer.write_alignment_record(&header, &record.unwrap()).unwrap();
    }
    writer.finish(&header).unwrap();
}

pub fn to_class_counts(classes: &[(&str, u64)]) -> ClassCounts {
    classes.iter().map(|&(members, count)| (members.to_owned(), count)).collect()
}

pub fn sort_by_position(records: &[String]) -> Vec<String> {
    records.iter().cloned().sorted_by_key(|record| record.split('\t').nth(3).unwrap().parse::<u32>().unwrap()).collect()
}

impl GenomeFixture {
    /// Formats paired-end SAM records in which mate 1 is antisense.
    pub fn format_paired_records(&self, fragments: &[Fragment]) -> Vec<String> {
        let (mut records, qualities) = (Vec::new(), "F".repeat(READ_LENGTH));
        for (index, Fragment { is_reverse_strand, positions }) in fragments.iter().enumerate() {
            let ends = [&positions[..READ_LENGTH], &positions[positions.len() - READ_LENGTH..]];
            for (end, flags) in if *is_reverse_strand { [99, 147] } else { [163, 83] }.into_iter().enumerate() {
                let (alignment, bases) = (format_alignment(ends[end], 60), self.extract_bases(ends[end]));
                let mate_start = ends[1 - end][0] + 1;
                records.push(format!(
                    "r{index}\t{flags}\tchr1\t{alignment}\t=\t{mate_start}\t0\t{bases}\t{qualities}\tNH:i:1\n"
                ));
            }
        }
        records
    }

    pub fn count_file(&self, path: &str, options: &str) -> Result<ClassCounts, String> {
        self.fixture.write_file("sheet.csv", format!("sample,bam\ns,{path}\n"));
        _ = fs::remove_dir_all(self.fixture.resolve_path("out"));
        self.fixture.run_line(&format!("count sheet.csv --annotation genes.gtf -o out {options}"))?;
        Ok(self.read_class_counts())
    }

    /// Encodes `records` as `s.bam`, and counts that file.
    pub fn count_records(&self, header: &str, records: &[String]) -> Result<ClassCounts, String> {
        let file = File::create(self.fixture.resolve_path("s.bam")).unwrap();
        encode_records(header, records, bam::io::Writer::new(file));
        self.count_file("s.bam", "")
    }
}

#[test]
fn unsorted_bam_sorted_bam_cram_and_fastq_counts_agree() {
    let (reference, fragments) = (GenomeFixture::new(), sample_fragments(FRAGMENT_COUNTS, 1));
    let records = reference.format_paired_records(&fragments);
    let classes = reference.count_records(GENOME_HEADER, &records);
    let (estimates, metadata) = (reference.read_quant_column("NumReads"), reference.read_metadata());
    assert_all_close(&estimates, FRAGMENT_COUNTS, 0.25);
    assert_eq!(metadata["num_mapped"], 2000);
    assert_eq!(metadata["library_types"][0], "ISR");
    let sorted_records = sort_by_position(&records);
    assert_eq!(reference.count_records(GENOME_HEADER, &sorted_records), classes);
    assert_eq!(reference.read_quant_column("NumReads"), estimates);

    let sequence = reference.genome.as_bytes().to_vec().into();
    let chromosome = fasta::Record::new(fasta::record::Definition::new("chr1", None), sequence);
    let write_cram = |header: &str, records: &[String]| {
        let writer = cram::io::writer::Builder::default()
            .set_reference_sequence_repository(fasta::Repository::new(vec![chromosome.clone()]))
            .build_from_path(reference.fixture.resolve_path("s.cram"));
        encode_records(header, records, writer.unwrap());
    };
    write_cram(GENOME_HEADER, &sorted_records);

    assert_eq!(reference.count_file("s.cram", "--genome genome.fa"), classes);
    assert_error_contains_all(reference.count_file("s.cram", ""), &["no --genome was given"]);
    reference.fixture.write_file("short.fa", ">chr1\nACGT\n");
    assert_error_contains_all(reference.count_file("s.cram", "--genome short.fa"), &["10000 bases"]);
    // noodles panics on a slice that ends beyond its reference sequence.
    let beyond_end = Fragment { is_reverse_strand: false, positions: (9500..9700).collect() };
    write_cram(&GENOME_HEADER.replace("LN:10000", "LN:9000"), &reference.format_paired_records(&[beyond_end]));
    reference.fixture.write_file("short.fa", format!(">chr1\n{}\n", &reference.genome[..9000]));
    assert_error_contains_all(reference.count_file("s.cram", "--genome short.fa"), &["not valid CRAM"]);

    reference.write_fastq("s", &fragments, |_| true);
    reference.count_reads(PAIRED_SHEET, "").unwrap();
    assert_all_close(&reference.read_quant_column("NumReads"), std::array::from_fn(|t| estimates[t] as usize), 0.03);
}

#[test]
fn classes_require_matching_junctions_and_merge_multimappers() {
    let records = [
        format_single_record("skipping", 0, 60, &[[1760, 1800], [3500, 3540]], "NH:i:1"),
        format_single_record("novel", 0, 60, &[[1760, 1797], [3500, 3540]], "NH:i:1"),
        format_single_record("intronic", 0, 60, &[[1760, 1840]], "NH:i:1"),
        format_single_record("overhang", 16, 60, &[[2620, 2702]], "NH:i:1"),
        format_single_record("multimapper", 256, 1, &[[5100, 5180]], "NH:i:2"),
        format_single_record("tied", 0, 0, &[[6600, 6680]], "AS:i:160"),
        format_single_record("tied", 256, 0, &[[5100, 5180]], "AS:i:160"),
        format_single_record("tied", 256, 0, &[[2510, 2590]], "AS:i:130"),
        format_single_record("unique_best", 256, 0, &[[2510, 2590]], "AS:i:130"),
        format_single_record("unique_best", 0, 40, &[[6600, 6680]], "AS:i:160"),
        format_single_record("unique_best", 2048, 40, &[[1100, 1150]], "AS:i:100"),
        format_single_record("multimapper", 0, 1, &[[2510, 2590]], "NH:i:2"),
        "unmapped\t4\t*\t0\t0\t*\t*\t0\t0\t*\t*\n".to_owned(),
    ];
    let reference = GenomeFixture::new();
    let expected = [("a.short", 1), ("a.long", 1), ("a.long b.far", 1), ("b.far b.near", 1), ("b.near", 1)];
    assert_eq!(reference.count_records(GENOME_HEADER, &records), Ok(to_class_counts(&expected)));
    let unassigned = &reference.read_metadata()["isodelta"]["lost"];
    assert_eq!([&unassigned["no_transcript"], &unassigned["unaligned"]], [2, 1]);
}

#[test]
fn long_reads_tolerate_junction_offsets_and_skip_length_correction() {
    let records = [
        format_single_record("long", 0, 60, &[[960, 1808], [2497, 2700], [3504, 4400]], "AS:i:1"),
        format_single_record("short", 0, 60, &[[1400, 1795], [3500, 4280]], "AS:i:1"),
        format_single_record("novel", 0, 60, &[[1000, 1750], [3500, 4300]], "AS:i:1"),
        format_single_record("far", 0, 60, &[[5010, 5800], [8000, 8500]], "AS:i:1"),
    ];
    let (reference, expected) = (GenomeFixture::new(), to_class_counts(&[("a.long", 1), ("a.short", 1), ("b.far", 1)]));
    assert_eq!(reference.count_records(GENOME_HEADER, &records), Ok(expected));
    assert!(reference.read_quant_column("EffectiveLength").iter().all_equal());
    assert_eq!(reference.count_file("s.bam", "--read-length short"), Ok(to_class_counts(&[("b.far", 1)])));
}

#[test]
fn transcriptome_alignments_are_grouped_by_read_name() {
    let header = "@SQ\tSN:a.long\tLN:1800\n@SQ\tSN:a.short\tLN:1600\n";
    let format_pair = |index: usize, transcript: &str, extra_flags: u16| {
        [(99, 100), (147, 250)].map(|(flags, start)| {
            format!("r{index}\t{}\t{transcript}\t{start}\t1\t50M\t=\t1\t0\t*\t*\n", flags + extra_flags)
        })
    };
    let multimappers =
        (0..30).flat_map(|index| [format_pair(index, "a.long", 0), format_pair(index, "a.short", 256)].concat());
    let records = multimappers.chain(format_pair(30, "a.short", 0)).collect_vec();
    let (reference, expected) = (GenomeFixture::new(), Ok(to_class_counts(&[("a.long a.short", 30), ("a.short", 1)])));
    assert_eq!(reference.count_records(header, &records), expected);
    let sorted_records = records.iter().cloned().sorted_by_key(|record| record.contains("a.short")).collect_vec();
    assert_eq!(reference.count_records(&format!("@HD\tVN:1.6\tSO:coordinate\n{header}"), &sorted_records), expected);
    assert_error_contains_all(reference.count_records(header, &sorted_records), &["samtools collate"]);
}

#[test]
fn count_rejects_corrupt_bam_and_mismatched_annotation() {
    let reference = GenomeFixture::new();
    let (fixture, records) =
        (&reference.fixture, reference.format_paired_records(&sample_fragments(FRAGMENT_COUNTS, 1)));
    let assert_rejects = |outcome, expected| assert_error_contains_all(outcome, &["sample `s`", expected]);
    let renamed = records.iter().map(|record| record.replace("chr1", "NC_000001.11")).collect_vec();
    assert_rejects(reference.count_records(&GENOME_HEADER.replace("chr1", "NC_000001.11"), &renamed), "`NC_000001.11`");
    assert_rejects(reference.count_records(GENOME_HEADER, &[]), "has no reads");
    reference.count_records(GENOME_HEADER, &records).unwrap();
    let valid = fixture.read_bytes("s.bam");
    let mut bit_flipped = valid.clone();
    bit_flipped[valid.len() / 2] ^= 0x10;
    // The BGZF end-of-file marker is the last 28 bytes.
    for corrupt in [&valid[..valid.len() - 28], &valid[..valid.len() / 2], &bit_flipped] {
        fixture.write_file("bad.bam", corrupt);
        assert_rejects(reference.count_file("bad.bam", ""), "truncated or corrupt");
        assert!(!fixture.has_path("out/s/quant.sf"));
    }
    fixture.replace_text("genes.gtf", "00\t.", "30\t.");
    assert_rejects(reference.count_file("s.bam", ""), "fit the annotation's junctions");
}
