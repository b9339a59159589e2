//! Input that would give incorrect results is rejected, with the sample and the cause.

use super::containers::{encode_bus, encode_gzip, encode_parquet};
use super::dataset::{
    TRANSCRIPT_COUNT, create_dataset, format_both_ids, format_gene_id, format_lines, format_salmon_quant, format_table,
    format_transcript_id, format_transcript_table, generate_counts, write_samples,
};
use crate::support::{Fixture, assert_error_contains};

/// Maps a sample index and a transcript index to a table cell.
type CellFunction<'a> = &'a dyn Fn(usize, usize) -> f64;

#[test]
fn error_names_inconsistent_sample_even_if_listed_first() {
    let fixture = create_dataset();
    let valid = fixture.read_text("salmon/a1/quant.sf");
    let format_other_tool =
        |header, cells| format_lines(header, TRANSCRIPT_COUNT, |t| format!("{}\t{cells}", format_transcript_id(t)));
    let cases = [
        (valid.replace("T59.1\t1600", "T59.1\t1700"), "sample `a1`: `T59.1` has 1700 bases here but 1600 in"),
        (valid[..valid.find("T50.1").unwrap()].to_owned(), "sample `a1`: `T50.1` is missing here"),
        (valid[..valid.len() - 9].to_owned(), "line 61: sample `a1`:"),
        (valid.replace("\t0\t3", "\t0\t-3"), "line 2: sample `a1`:"),
        (format_other_tool("tname\tlen\tnum_reads", "9\t1"), "sample `a1`: is from oarfish"),
        (format_other_tool("feature_id\tTPM", "1"), "These are TPM"),
    ];
    for (content, expected) in cases {
        fixture.write_file("salmon/a1/quant.sf", content);
        assert_error_contains(fixture.run_compare(&[]), expected);
    }
}

#[test]
fn compare_rejects_metadata_of_other_reference_or_failed_run() {
    let fixture = create_dataset();
    let format_metadata = |sample: usize| {
        let hash = ["x", "y", "y", "", "y", "y"][sample];
        format!(r#"{{"index_seq_hash": "{hash}", "num_processed": 9, "num_mapped": 8}}"#)
    };
    write_samples(&fixture, "salmon/{}", "salmon/{}/aux_info/meta_info.json", format_metadata);
    assert_error_contains(fixture.run_compare(&[]), "sample `a1`: was quantified against another reference than `a2`");
    let path = "salmon/a1/aux_info/meta_info.json";
    fixture.write_file(path, r#"{"quant_errors": ["insufficient_assigned_fragments"]}"#);
    assert_error_contains(fixture.run_compare(&[]), "sample `a1`: salmon failed with `insufficient");
    fixture.write_file(path, format_metadata(1));
    fixture.run_compare(&[]).unwrap();
    assert!(fixture.read_text("out/run.json").contains(r#""reads_processed": 9"#));
}

#[test]
fn compare_rejects_values_that_are_not_transcript_counts() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let assert_rejects_table = |table: String, expected: &str| {
        fixture.write_file("counts.tsv", table);
        assert_error_contains(fixture.run_compare(&["--counts", "counts.tsv"]), expected);
    };
    let get_count = |sample: usize, t: usize| counts[sample][t];
    let get_proportion =
        |sample: usize, t: usize| f64::from(counts[sample][t]) / f64::from(counts[sample].iter().sum::<u32>());
    let transforms: [(CellFunction, &str); 5] = [
        (&|sample, t| 1e6 * get_proportion(sample, t), "TPM or CPM"),
        (&|sample, t| 876_543.2 * get_proportion(sample, t), "TPM or CPM"),
        (&|sample, t| f64::from(get_count(sample, t) + 1).log2(), "logs"),
        (&|sample, t| (1e3 * get_proportion(sample, t) + 0.5).log2(), "for sample `a1`. It cannot be negative"),
        (&|sample, t| get_proportion(sample, t).recip(), "`T10.1` has `inf` for sample `a1`"),
    ];
    for (transform, expected) in transforms {
        assert_rejects_table(format_transcript_table("tx", transform), expected);
    }
    let format_with_separator = |sample, t: usize| format!("{}{}", ["", "1."][t % 2], get_count(sample, t) % 800 + 100);
    assert_rejects_table(format_transcript_table("tx", format_with_separator), "decimals or thousands");
    assert_rejects_table(
        format_table("gene_id", 20, |row| format_gene_id(3 * row), get_count),
        "The counts are of genes",
    );
    fixture.write_file("counts.tsv", format_table("Geneid\tChr", 20, |row| format_gene_id(row) + "\t1", get_count));
    assert_error_contains(fixture.run_line("expression samples.tsv --counts counts.tsv -o out"), "without -f");
}

#[test]
fn compare_rejects_mismatched_annotation_when_first_sample_is_empty() {
    let fixture = create_dataset();
    fixture.write_file("salmon/a1/quant.sf", format_salmon_quant(&[0; TRANSCRIPT_COUNT]));
    fixture.write_file("tx2gene.tsv", format_lines("", 12, format_both_ids));
    assert_error_contains(fixture.run_compare(&[]), "lacks the transcripts of 8");
}

#[test]
fn compare_rejects_input_that_exceeds_size_limits() {
    let fixture = create_dataset();
    let assert_rejects = |options: &[&str], expected| assert_error_contains(fixture.run_compare(options), expected);
    write_samples(&fixture, "salmon/{}", "salmon/{}/aux_info/eq_classes.txt", |_| "4000000000\n1\n");
    assert_rejects(&[], "line 1: sample `a1`: 4000000000 transcripts or genes are over the limit");
    fixture.write_file("salmon/a1/aux_info/eq_classes.txt", "1\n1\nT00.1\n100001\t0\t1\n");
    assert_rejects(&[], "100001 transcripts in a class are over the limit");

    fixture.write_file("m/features.tsv", format_lines("", TRANSCRIPT_COUNT, format_transcript_id));
    fixture.write_file("m/barcodes.tsv", "a1\na2\na3\nb1\nb2\nb3\n");
    fixture.write_file("m/matrix.mtx", "%%MatrixMarket matrix coordinate real general\n9000000000 6 9000000000\n");
    assert_rejects(&["--counts", "m"], "line 2: declares 9000000000 rows");
    fixture.write_file("counts.tsv", encode_gzip(vec![b'x'; 1 << 20]).repeat(17));
    assert_rejects(&["--counts", "counts.tsv"], "a line is longer than 16 MB");
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut encoder, &[&b"#"[..], &vec![b' '; 4 << 20], b"\n"].concat()).unwrap();
    fixture
        .write_file("tx2gene.tsv", [encode_gzip("##gff-version 3\n"), encoder.finish().unwrap().repeat(100)].concat());
    assert_rejects(&[], "expands to over 500 times its size");
    assert_rejects(&["--design", &"condition + ".repeat(200)], "longer than 2000 characters");
}

#[test]
fn compare_rejects_truncated_bus_file() {
    let (fixture, valid) = (create_dataset(), encode_bus((0..6).map(|sample| (sample, 0, 10))));
    fixture.write_file("bus/transcripts.txt", "T00.1");
    fixture.write_file("bus/matrix.ec", "0\t0");
    fixture.write_file("bus/matrix.cells", "a1\na2\na3\nb1\nb2\nb3");
    fixture.write_file("bus/matrix.barcodes", "A\nC\nG\nT\nCA\nCC");
    fixture.write_file("bus/run_info.json", r#"{"n_pseudoaligned": 60}"#);
    for (removed_bytes, expected) in
        [(5, "truncated"), (32, "hold 50 fragments, but the run's metadata says that 60 mapped")]
    {
        fixture.write_file("bus/output.bus", &valid[..valid.len() - removed_bytes]);
        assert_error_contains(fixture.run_compare(&["--counts", "bus"]), expected);
    }
}

/// The `parquet` crate panics on some of these files.
#[test]
fn check_rejects_corrupt_parquet_without_panic_output() {
    let (fixture, valid) = (Fixture::new(), encode_parquet("gene\ta\tb\tc\ng\t1\t2\t3\n"));
    fixture.write_file("samples.tsv", "sample\tcondition\na\tx\nb\tx\nc\ty\n");
    let check_with_zeroed_byte = |offset: usize| {
        fixture.write_file("counts.pq", [&valid[..offset], &[0], &valid[offset + 1..]].concat());
        fixture.run_line("check samples.tsv --counts counts.pq --quiet").unwrap_err()
    };
    let messages: Vec<String> = (0..64).map(check_with_zeroed_byte).collect();
    assert!(messages.iter().any(|message| message.contains("Not enough bytes to decode")));
    for message in messages {
        assert!(message.starts_with("error: "), "{message}");
    }
}
