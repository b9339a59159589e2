//! Each fragment is counted once, however its file names, orders, flags or stores the reads.

use std::io::Write;

use itertools::Itertools;

use super::alignments::{FRAGMENT_COUNTS, GENOME_HEADER, format_single_record, sort_by_position, to_class_counts};
use super::{GenomeFixture, PAIRED_SHEET, sample_fragments};
use crate::support::assert_error_contains_all;

const SINGLE_SHEET: &str = "sample,fastq_1\ns,s.fq\n";
const TRANSCRIPTOME_HEADER: &str = "@SQ\tSN:a.long\tLN:1800\n@SQ\tSN:a.short\tLN:1600\n";

/// Writes `s_1.fq` and `s_2.fq`, and returns the lines of each record of each file.
fn write_pairs(reference: &GenomeFixture) -> [Vec<String>; 2] {
    reference.write_fastq("s", &sample_fragments(FRAGMENT_COUNTS, 1), |_| true);
    ["s_1.fq", "s_2.fq"].map(|path| {
        reference.fixture.read_text(path).split_inclusive('\n').chunks(4).into_iter().map(String::from_iter).collect()
    })
}

fn encode_bgzf_block(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0").write(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    let mut block = encoder.finish().unwrap();
    let size = (block.len() as u16 - 1).to_le_bytes();
    block[16..18].copy_from_slice(&size);
    block
}

impl GenomeFixture {
    fn count_sam(&self, header: &str, records: &[String]) -> Result<super::ClassCounts, String> {
        self.fixture.write_file("s.sam", header.to_owned() + &records.concat());
        self.count_file("s.sam", "")
    }
}

#[test]
fn interleaved_and_renamed_mates_are_pairs() {
    let reference = GenomeFixture::new();
    let [first, second] = write_pairs(&reference);
    reference.count_reads(PAIRED_SHEET, "").unwrap();
    let expected = reference.read_class_counts();

    let mut interleaved = first.iter().interleave(&second).collect_vec();
    reference.fixture.write_file("s.fq", interleaved.iter().join(""));
    reference.count_reads(SINGLE_SHEET, "").unwrap();
    assert_eq!(reference.read_class_counts(), expected);
    interleaved.remove(3001);
    reference.fixture.write_file("s.fq", interleaved.iter().join(""));
    assert_error_contains_all(
        reference.count_reads(SINGLE_SHEET, ""),
        &["line 12001", "`r1500/1` is not followed by its mate"],
    );
    assert_error_contains_all(
        reference.count_reads("sample,fastq_1\ns,s_1.fq\ns,s_2.fq\n", ""),
        &["would be counted twice"],
    );

    reference.fixture.replace_text("s_1.fq", "/1\n", "_left#0/1\n");
    reference.fixture.replace_text("s_2.fq", "/2\n", "_right#0/2\n");
    reference.count_reads(PAIRED_SHEET, "").unwrap();
    assert_eq!(reference.read_class_counts(), expected);
}

#[test]
fn bgzf_fastq_needs_its_end_marker() {
    let reference = GenomeFixture::new();
    let [records, _] = write_pairs(&reference);
    let blocks = records.chunks(100).map(|chunk| encode_bgzf_block(chunk.concat().as_bytes())).concat();
    reference.fixture.write_file("s.fq", &blocks);
    assert_error_contains_all(reference.count_reads(SINGLE_SHEET, ""), &["end-of-file marker"]);
    reference.fixture.write_file("s.fq", [blocks, encode_bgzf_block(b"")].concat());
    reference.count_reads(SINGLE_SHEET, "").unwrap();
    assert_eq!(reference.read_metadata()["num_processed"], 2000);
}

#[cfg(unix)]
#[test]
fn named_pipes_from_one_writer_are_read_once() {
    let reference = GenomeFixture::new();
    let [first, second] = write_pairs(&reference);
    let paths = ["1.pipe", "2.pipe"].map(|name| reference.fixture.resolve_path(name));
    assert!(std::process::Command::new("mkfifo").args(&paths).status().unwrap().success());
    std::thread::spawn(move || {
        let mut pipes = paths.map(|path| std::fs::File::create(path).unwrap());
        first
            .iter()
            .interleave(&second)
            .enumerate()
            .for_each(|(index, record)| pipes[index % 2].write_all(record.as_bytes()).unwrap());
    });
    reference.count_reads("sample,fastq_1,fastq_2\ns,1.pipe,2.pipe\n", "").unwrap();
    assert_eq!(reference.read_metadata()["num_mapped"], 2000);
}

#[test]
fn mate_suffixes_and_read_groups_identify_fragments() {
    let reference = GenomeFixture::new();
    let records = reference.format_paired_records(&sample_fragments(FRAGMENT_COUNTS, 1));
    let expected = reference.count_records(GENOME_HEADER, &records);
    let edit_records = |edit: &dyn Fn(usize, bool, &str) -> String| {
        let edit_record = |(index, record): (usize, &String)| {
            let (_, fields) = record.split_once('\t').unwrap();
            edit(index / 2, fields.starts_with('1'), fields.trim_end()) + "\n"
        };
        sort_by_position(&records.iter().enumerate().map(edit_record).collect_vec())
    };
    let suffixed =
        edit_records(&|index, is_second, fields| format!("SRR1.{index}.{}\t{fields}", 1 + u8::from(is_second)));
    let grouped = edit_records(&|index, _, fields| format!("r{}\t{fields}\tRG:Z:lane{}", index / 20, index % 20));
    for records in [suffixed, grouped] {
        assert_eq!(reference.count_records(GENOME_HEADER, &records), expected);
        assert_eq!(reference.count_sam(GENOME_HEADER, &records), expected);
    }
    let unrelated = edit_records(&|index, is_second, fields| format!("{is_second}{index}\t{fields}"));
    assert_error_contains_all(reference.count_sam(GENOME_HEADER, &unrelated), &["have no mate of the same name"]);
}

#[test]
fn several_primary_alignments_are_one_ambiguous_read() {
    let reference = GenomeFixture::new();
    let format_record = |read: usize, transcript: &str, mapq: u8| {
        format!("r{read}\t0\t{transcript}\t{}\t{mapq}\t50M\t*\t0\t0\t*\t*\n", read + 1)
    };
    let records = (0..200)
        .cartesian_product(["a.long", "a.short"])
        .map(|(read, transcript)| format_record(read, transcript, 255))
        .collect_vec();
    let expected = Ok(to_class_counts(&[("a.long a.short", 200)]));
    assert_eq!(reference.count_sam(TRANSCRIPTOME_HEADER, &records), expected);
    let sorted = records.into_iter().sorted_by_key(|record| record.contains("a.short")).collect_vec();
    assert_eq!(reference.count_sam(&format!("@HD\tSO:coordinate\n{TRANSCRIPTOME_HEADER}"), &sorted), expected);

    let one_hit = |mapq: u8| {
        reference
            .count_sam(TRANSCRIPTOME_HEADER, &(0..200).map(|read| format_record(read, "a.long", mapq)).collect_vec())
    };
    assert_error_contains_all(one_hit(1), &["200 of 200 fragments fit several transcripts"]);
    one_hit(255).unwrap();
    assert_eq!(reference.read_metadata()["isodelta"]["library"]["is_single_hit"], true);
}

#[test]
fn headers_need_not_follow_the_specification() {
    let reference = GenomeFixture::new();
    let records = [format_single_record("r", 0, 60, &[[2500, 2600]], "NH:i:1")];
    let expected = reference.count_records(GENOME_HEADER, &records);
    let bam = reference.fixture.read_bytes("s.bam");
    let mut content = Vec::new();
    std::io::copy(&mut flate2::read::MultiGzDecoder::new(&bam[..]), &mut content).unwrap();

    let text = "@HD\tSO:unsorted\n@RG\tID:x\tSM:\n@RG\tID:x\n@PG\tID:a\tVN:\tCL:a\t-b\n@PG\tID:a\n";
    assert_eq!(reference.count_sam(&format!("{text}{GENOME_HEADER}"), &records), expected);
    content.splice(4..8 + GENOME_HEADER.len(), (text.len() as u32).to_le_bytes().into_iter().chain(text.bytes()));
    reference.fixture.write_file("s.bam", [encode_bgzf_block(&content), encode_bgzf_block(b"")].concat());
    assert_eq!(reference.count_file("s.bam", ""), expected);

    reference.fixture.write_file("old.cram", [&b"CRAM\x02\x01"[..], &[0; 40]].concat());
    assert_error_contains_all(reference.count_file("old.cram", ""), &["is CRAM 2.1, but only CRAM 3"]);
}

#[test]
fn transcript_is_counted_at_each_of_its_loci() {
    let reference = GenomeFixture::new();
    let exons = [
        ("copied", "1_alt", '+', [1, 300]),
        ("copied", "1", '+', [101, 400]),
        ("copied", "Y", '+', [101, 400]),
        ("trans", "1", '+', [1001, 1200]),
        ("trans", "1", '-', [3001, 3500]),
        ("tandem", "1", '+', [5001, 5100]),
        ("tandem", "1", '+', [5201, 5500]),
        ("tandem", "1", '+', [8001, 8100]),
        ("tandem", "1", '+', [8201, 8500]),
    ];
    let format_exon = |(name, chromosome, strand, [start, end]): (&str, &str, char, [u32; 2])| {
        format!(
            "{chromosome}\t.\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id \"{name}\"; transcript_id \"{name}\";\n"
        )
    };
    reference.fixture.write_file("genes.gtf", exons.map(format_exon).concat());
    let records = [150, 1050, 3100, 5300, 8300]
        .map(|start| format_single_record(&start.to_string(), 0, 60, &[[start, start + 50]], "NH:i:1"));
    assert_eq!(
        reference.count_records(GENOME_HEADER, &records),
        Ok(to_class_counts(&[("copied", 1), ("tandem", 2), ("trans", 2)]))
    );
    assert_eq!(reference.read_quant_column("Length"), [300.0, 400.0, 700.0]);

    reference.fixture.write_file("s.fq", format!("@r\n{}\n+\n{}\n", &reference.genome[3100..3150], "F".repeat(50)));
    reference.count_reads(SINGLE_SHEET, "").unwrap();
    assert_eq!(
        (reference.read_class_counts(), reference.read_quant_column("Length")),
        (to_class_counts(&[("trans", 1)]), vec![300.0, 400.0, 700.0])
    );
}
