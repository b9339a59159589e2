//! `index`, `count` and `compare`, on FASTQ files.

use std::fs;
use std::io::Write;

use super::{GenomeFixture, PAIRED_SHEET, REFERENCE_OPTIONS, assert_all_close, sample_fragments};
use crate::support::{assert_error_contains, assert_error_contains_all};

const FRAGMENT_COUNTS: [usize; 4] = [3000, 1000, 500, 1500];

fn is_even(index: usize) -> bool {
    index.is_multiple_of(2)
}

fn create_unstranded_sample() -> GenomeFixture {
    let reference = GenomeFixture::new();
    reference.write_fastq("s", &sample_fragments(FRAGMENT_COUNTS, 1), is_even);
    reference
}

fn compress_text(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn count_recovers_fragment_counts_and_effective_lengths() {
    let reference = create_unstranded_sample();
    reference.count_reads(PAIRED_SHEET, "").unwrap();
    assert_all_close(&reference.read_quant_column("NumReads"), FRAGMENT_COUNTS, 0.1);
    assert_all_close(&reference.read_quant_column("EffectiveLength"), [1601, 1401, 1401, 1401], 0.001);
    let metadata = reference.read_metadata();
    assert_eq!(metadata["num_mapped"], 6000);
    assert_eq!(metadata["library_types"][0], "IU");
}

#[test]
fn input_column_option_accepts_aliases() {
    let (reference, sheet) = (create_unstranded_sample(), "sample,Fastq1,Fastq2,bam\ns,s_1.fq,s_2.fq,s.bam\n");
    assert!(reference.count_reads(sheet, "--input-column fastq_1").unwrap().contains("of 6000 fragments"));
    assert_error_contains(reference.count_reads(sheet, "--input-column cram"), "there is no column `cram`");
}

#[test]
fn counts_are_independent_of_threads_run_splits_compression_and_line_terminators() {
    let reference = create_unstranded_sample();
    let fixture = &reference.fixture;
    let compute_counts = |sheet: &str, thread_count: usize| {
        _ = fs::remove_dir_all(fixture.resolve_path("out/s"));
        reference.count_reads(sheet, &format!("--threads {thread_count}")).unwrap();
        (fixture.read_text("out/s/quant.sf"), reference.read_class_counts())
    };
    let expected = compute_counts(PAIRED_SHEET, 1);
    for mate in [1, 2] {
        let text = fixture.read_text(&format!("s_{mate}.fq"));
        let (head, tail) = text.split_at(text.find("@r2500/").unwrap());
        fixture.write_file(&format!("a{mate}.gz"), [compress_text(&head[..999]), compress_text(&head[999..])].concat());
        fixture.write_file(&format!("b{mate}.txt"), tail.replace('\n', "\r\n") + "\r\n");
    }
    assert_eq!(compute_counts("Sample;R1;R2\ns;b1.txt;b2.txt\ns;a1.gz;a2.gz\n", 3), expected);
    assert_eq!(compute_counts("sample\tfastq1\tfastq2\ns\ta1.gz, b1.txt\ta2.gz, b2.txt\n", 2), expected);
}

#[test]
fn count_detects_strandedness_and_rejects_conflicting_declaration() {
    let reference = GenomeFixture::new();
    reference.write_fastq("s", &sample_fragments(FRAGMENT_COUNTS, 1), |index| index % 50 > 0);
    assert!(reference.count_reads(PAIRED_SHEET, "").unwrap().contains("98.0% of 6000 fragments counted; reverse"));
    assert_eq!(reference.read_metadata()["isodelta"]["lost"]["wrong_strand"], 120);
    assert!(reference.count_reads(PAIRED_SHEET, "--strandedness unstranded").unwrap().contains("100.0%"));
    let output = reference.count_reads("sample,fastq_1\ns,s_2.fq\n", "").unwrap();
    assert!(output.contains("98.0% of 6000 fragments counted; forward"));
    let count_as = |label: &str| reference.count_reads(&format!("sample,fastq_1,strandedness\ns,s_1.fq,{label}\n"), "");
    assert_error_contains_all(count_as("Forward"), &["sample `s`", "2% of its first reads are sense"]);
    assert_error_contains_all(count_as("yes"), &["line 2", "`yes` is not a strandedness"]);
}

#[test]
fn rerun_reuses_only_complete_and_current_samples() {
    let reference = create_unstranded_sample();
    let fixture = &reference.fixture;
    let is_reused = || reference.count_reads(PAIRED_SHEET, "").unwrap().contains("already counted");
    let get_index_mtime = || fs::metadata(fixture.resolve_path("out/transcripts.idx")).unwrap().modified().unwrap();
    assert!(!is_reused());
    let initial_mtime = get_index_mtime();
    assert!(is_reused());
    fixture.write_file("out/s/quant.sf", "Name");
    assert!(!is_reused());
    reference.write_fastq("s", &sample_fragments([100; 4], 2), is_even);
    assert!(!is_reused());
    assert_eq!(get_index_mtime(), initial_mtime);
    fixture.replace_text("genes.gtf", "b.near", "b.close");
    assert!(!is_reused() && fixture.read_text("out/s/quant.sf").contains("b.close"));
}

#[test]
fn count_rejects_corrupt_fastq_and_writes_no_output() {
    let reference = create_unstranded_sample();
    let fixture = &reference.fixture;
    let valid = fixture.read_text("s_2.fq");
    let (record_offset, compressed) = (valid.find("@r3000/").unwrap(), compress_text(&valid));
    let mut bad_checksum = compressed.clone();
    bad_checksum[compressed.len() - 6] ^= 1;
    for (content, expected) in [
        (valid.as_bytes()[..record_offset].to_vec(), "ends after 3000 reads"),
        (valid.as_bytes()[..record_offset + 30].to_vec(), "truncated"),
        (compressed[..compressed.len() - 20].to_vec(), "truncated"),
        (bad_checksum, "corrupt"),
        ([&valid[record_offset..], &valid[..record_offset]].concat().into(), "is not the mate of"),
        (valid.replace("@r3000/", "r3000/").into(), "line 12001"),
        (Vec::new(), "ends after 0 reads"),
    ] {
        fixture.write_file("s_2.fq", content);
        assert_error_contains_all(reference.count_reads(PAIRED_SHEET, ""), &["s_2.fq", "sample `s`", expected]);
        assert!(!fixture.has_path("out/s/quant.sf") && !fixture.has_path("out/samples.tsv"));
    }
    for (sheet, expected) in [
        ("sample,fastq_1\ns,s_1.fq\nt,./s_1.fq\n", ["line 3", "List each file once"]),
        ("sample,condition,fastq_1\ns,A,s_1.fq\ns,B,genes.gtf\n", ["genes.gtf", "sample `s`"]),
    ] {
        assert_error_contains_all(reference.count_reads(sheet, ""), &expected);
    }
}

#[test]
fn count_rejects_corrupt_or_mismatched_index() {
    let GenomeFixture { fixture, genome } = create_unstranded_sample();
    let run_count = || fixture.run_line("count sheet.csv --index x.idx -o out");
    fixture.write_file("sheet.csv", PAIRED_SHEET);
    fixture.write_file("other.fa", format!(">intergenic\n{}\n", &genome[9000..]));
    fixture.run_line("index --transcripts other.fa -o x.idx").unwrap();
    assert_error_contains_all(run_count(), &["sample `s`", "only 0.0% of 6000 fragments"]);

    fixture.run_line(&format!("index -o x.idx {REFERENCE_OPTIONS}")).unwrap();
    let valid = fixture.read_bytes("x.idx");
    for (offset, expected) in [(0, "not an isodelta index"), (8, "of format 0"), (24, "truncated"), (5000, "checksum")]
    {
        let mut corrupt = valid.clone();
        corrupt[offset] ^= 1;
        fixture.write_file("x.idx", corrupt);
        assert_error_contains_all(run_count(), &["x.idx", expected]);
    }
    fixture.write_file("x.idx", valid);
    run_count().unwrap();
    assert_error_contains(fixture.run_line("index --transcripts other.fa -o other.fa"), "is not from an earlier run");
}

#[test]
fn compare_from_reads_matches_count_followed_by_compare() {
    let reference = GenomeFixture::new();
    let (fixture, mut sheet) = (&reference.fixture, "sample,condition,fastq_1,fastq_2\n".to_owned());
    for (index, name) in ["../x", "X", "x", "-1", "Zoë", "a/b"].iter().enumerate() {
        let (condition, counts) =
            if index < 3 { ("-dox", [900, 100, 500, 500]) } else { ("+dox", [200, 800, 500, 500]) };
        reference.write_fastq(&index.to_string(), &sample_fragments(counts, index as u64), is_even);
        sheet += &format!("{name},{condition},{index}_1.fq,{index}_2.fq\n");
    }
    fixture.write_file("sheet.csv", &sheet);
    fixture.run_line(&format!("compare sheet.csv -o out {REFERENCE_OPTIONS}")).unwrap();
    let (expected, genes) = (fixture.read_results(), fixture.read_table("genes"));
    assert!(genes.get_number("a", "pvalue") < 0.01 && genes.get_number("b", "pvalue") > 0.01);
    let output = fixture.run_line(&format!("count sheet.csv -o out/counts {REFERENCE_OPTIONS}")).unwrap();
    assert_eq!(output.matches("already counted").count(), 6);
    fixture.run_line("compare out/counts/samples.tsv --annotation genes.gtf -o out").unwrap();
    assert_eq!(fixture.read_results(), expected);
}
