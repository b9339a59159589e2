//! One data set gives identical results in every format that can represent it.

use isodelta::model::{TranscriptId, estimate_reads};
use itertools::Itertools;

use super::containers::{encode_bus, encode_gzip, encode_parquet, encode_workbook, encode_worksheet};
use super::dataset::{
    SAMPLES, TRANSCRIPT_COUNT, compute_results, create_dataset, format_both_ids, format_gene_id, format_lines,
    format_salmon_quant, format_table, format_transcript_id, format_transcript_table, generate_counts, get_length,
    write_samples,
};
use crate::support::{Fixture, assert_error_contains};

const CLASS_COUNT: usize = TRANSCRIPT_COUNT + TRANSCRIPT_COUNT / 3;

/// An element of a sparse matrix, with zero-based indices.
#[derive(Clone, Copy)]
struct Entry {
    row: usize,
    column: usize,
    count: u32,
}

/// Yields the entries of `counts`, whose rows are samples and whose columns are features.
fn iter_entries(counts: &[Vec<u32>]) -> impl Iterator<Item = Entry> {
    counts
        .iter()
        .enumerate()
        .flat_map(|(row, counts)| counts.iter().enumerate().map(move |(column, &count)| Entry { row, column, count }))
}

/// Transposes to features by cells, and divides each sample's count between two cells.
fn split_into_cells(Entry { row: sample, column: feature, count }: Entry) -> [Entry; 2] {
    [0, 1].map(|cell| Entry { row: feature, column: 2 * sample + cell, count: (count + cell as u32) / 2 })
}

fn format_matrix_market(row_count: usize, column_count: usize, entries: impl Iterator<Item = Entry>) -> String {
    let lines = entries
        .filter(|entry| entry.count > 0)
        .map(|entry| format!("{} {} {}\n", entry.row + 1, entry.column + 1, entry.count))
        .collect_vec();
    let banner = "%%MatrixMarket matrix coordinate integer general";
    format!("{banner}\n%\n{row_count} {column_count} {}\n{}", lines.len(), lines.concat())
}

fn create_tar_archive(path: &str, content: &str) -> Vec<u8> {
    let (mut header, mut archive) = (tar::Header::new_gnu(), tar::Builder::new(Vec::new()));
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    archive.into_inner().unwrap()
}

/// The singleton classes come first, followed by one class of the first two transcripts of each gene.
fn list_class_members(class: usize) -> Vec<usize> {
    class.checked_sub(TRANSCRIPT_COUNT).map_or_else(|| vec![class], |gene| vec![3 * gene, 3 * gene + 1])
}

fn compute_results_without_annotation(fixture: &Fixture, options: &str) -> [String; 3] {
    fixture.run_line(&format!("compare samples.tsv -o out {options}")).unwrap();
    fixture.read_results()
}

#[test]
fn short_read_quantifier_formats_give_identical_results() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let expected = compute_results(&fixture, &[]);
    let write_tables = |path_pattern, file_pattern, header, format_row: &dyn Fn(usize, u32) -> String| {
        write_samples(&fixture, path_pattern, file_pattern, |sample| {
            format_lines(header, TRANSCRIPT_COUNT, |t| format_row(t, counts[sample][t]))
        });
    };
    write_tables("k/{}", "k/{}/abundance.tsv", "target_id\tlength\teff_length\test_counts\ttpm", &|t, count| {
        format!("{0}\t{1}\t{1}\t{count}\t0", format_transcript_id(t), get_length(t))
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "kallisto");
    write_tables("p/{}.quant", "p/{}.quant", "target_name\tlen\teelen\ttpm\tecount", &|t, count| {
        format!("{0}\t{1}\t{1}\t0\t{count}", format_transcript_id(t), get_length(t))
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "piscem-infer");
    let header = "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct";
    write_tables("rsem", "rsem/{}.isoforms.results", header, &|t, count| {
        format!("{0}\t{1}\t{1}.00\t{count}.00\t0\t0\t0", format_both_ids(t), get_length(t))
    });
    assert_eq!(compute_results_without_annotation(&fixture, ""), expected, "RSEM");
    let header = "t_id\tchr\tstrand\tstart\tend\tt_name\tnum_exons\tlength\tgene_id\tgene_name\tcov\tFPKM";
    write_tables("st/{}", "st/{}/t_data.ctab", header, &|t, count| {
        let (id, gene, length) = (format_transcript_id(t), format_gene_id(t), get_length(t));
        let coverage = f64::from(100 * count) / f64::from(length);
        format!("{t}\t1\t.\t1\t9\t{id}\t1\t{length}\t{gene}\t.\t{coverage}\t0")
    });
    assert_eq!(compute_results_without_annotation(&fixture, "--read-bases 100"), expected, "StringTie");
    write_samples(&fixture, "{}.txt", "{}.txt", |sample| encode_gzip(format_salmon_quant(&counts[sample])));
    assert_eq!(compute_results(&fixture, &[]), expected, "renamed quant.sf");
    write_samples(&fixture, "{}.tar.gz", "{}.tar.gz", |sample| {
        encode_gzip(create_tar_archive(&format!("{}/quant.sf", SAMPLES[sample]), &format_salmon_quant(&counts[sample])))
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "tar archives");
    let record = fixture.read_text("out/run.json");
    assert!(record.contains("a1.tar.gz") && !record.contains("quant.sf\""));

    assert_eq!(compute_results(&fixture, &["--counts", "counts.tsv", "--lengths", "lengths.tsv"]), expected, "tables");
    let merged_counts = format_table("tx\tgene_id", TRANSCRIPT_COUNT, format_both_ids, |sample, t| counts[sample][t]);
    let merged_lengths = format_table("tx\tgene_id", TRANSCRIPT_COUNT, format_both_ids, |_, t| get_length(t));
    fixture.write_file("salmon.merged.transcript_counts.tsv", merged_counts);
    fixture.write_file("salmon.merged.transcript_lengths.tsv", merged_lengths);
    let options = "--counts salmon.merged.transcript_counts.tsv";
    assert_eq!(compute_results_without_annotation(&fixture, options), expected, "nf-core");
    fixture.write_file("counts.pq", encode_parquet(&fixture.read_text("counts.tsv")));
    fixture.write_file("lengths.xlsx", encode_workbook(&[encode_worksheet(&fixture.read_text("lengths.tsv"))]));
    let options = ["--counts", "counts.pq", "--lengths", "lengths.xlsx"];
    assert_eq!(compute_results(&fixture, &options), expected, "Parquet and xlsx");
}

#[test]
fn formats_without_length_correction_give_identical_results() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let expected = compute_results(&fixture, &["--counts", "counts.tsv"]);
    let assert_same_results = |path: &str, content: String, options: &[&str]| {
        fixture.write_file(path, content);
        assert_eq!(compute_results(&fixture, &[&["--counts", path], options].concat()), expected, "{path}");
    };
    let get_count = |sample: usize, t: usize| counts[sample][t];
    let bambu_table = format_table("TXNAME\tGENEID", TRANSCRIPT_COUNT, format_both_ids, get_count);
    assert_same_results("counts_transcript.txt", bambu_table, &[]);
    assert_same_results("isoquant_grouped.tsv", format_transcript_table("gene_id", get_count), &[]);
    let long_rows = iter_entries(&counts)
        .filter(|entry| entry.count > 0)
        .map(|entry| format!("{}\t{}\t{}.00\n", format_transcript_id(entry.column), SAMPLES[entry.row], entry.count))
        .join("");
    assert_same_results("isoquant.linear.tsv", format!("feature_id\tgroup_id\tcount\n{long_rows}"), &[]);
    let header = "# Program:featureCounts v2.0.3; Command:\"featureCounts\" \"-a\"\n\
                  Geneid\tChr\tStart\tEnd\tStrand\tLength";
    let format_feature = |t| format!("{}\t1;1\t1;7\t5;9\t+;+\t{}", format_transcript_id(t), get_length(t));
    let mut feature_counts = format_table(header, TRANSCRIPT_COUNT, format_feature, get_count);
    for name in SAMPLES {
        feature_counts = feature_counts.replace(&format!("\t{name}"), &format!("\t/bam/{name}.sorted.bam"));
    }
    assert_same_results("featureCounts.txt", feature_counts, &[]);

    let features = format_lines("", TRANSCRIPT_COUNT, format_transcript_id);
    fixture.write_file("bulk/x.genes.txt", &features);
    fixture.write_file("bulk/x.barcodes.txt", SAMPLES.join("\n"));
    assert_same_results("bulk/x.mtx", format_matrix_market(6, TRANSCRIPT_COUNT, iter_entries(&counts)), &[]);
    // Each sample has two cells. The thirteenth cell is not assigned to any sample.
    fixture.write_file("cells/features.tsv.gz", encode_gzip(&features));
    fixture.write_file("cells/barcodes.tsv.gz", encode_gzip(format_lines("", 13, |cell| format!("C{cell}-1"))));
    fixture
        .write_file("cells.csv", format_lines("barcode,sample", 12, |cell| format!("C{cell}-1,{}", SAMPLES[cell / 2])));
    let entries = iter_entries(&counts).flat_map(split_into_cells).chain([Entry { row: 0, column: 12, count: 999 }]);
    assert_same_results(
        "cells/matrix.mtx",
        format_matrix_market(TRANSCRIPT_COUNT, 13, entries),
        &["--cells", "cells.csv"],
    );

    write_samples(&fixture, "10x/{}", "10x/{}/features.tsv", |_| &features);
    write_samples(&fixture, "10x/{}", "10x/{}/barcodes.tsv", |_| "AAAC\nAAAG\n");
    write_samples(&fixture, "10x/{}", "10x/{}/matrix.mtx", |sample| {
        format_matrix_market(TRANSCRIPT_COUNT, 2, iter_entries(&counts[sample..=sample]).flat_map(split_into_cells))
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "one matrix per sample");
    write_samples(&fixture, "o/{}.quant", "o/{}.quant", |sample| {
        format_lines("tname\tlen\tnum_reads", TRANSCRIPT_COUNT, |t| {
            format!("{}\t{}\t{}", format_transcript_id(t), get_length(t), counts[sample][t])
        })
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "oarfish");
    write_samples(&fixture, "i/{}", "i/{}/OUT.transcript_counts.tsv", |sample| {
        let nonzero_rows = (0..TRANSCRIPT_COUNT)
            .filter(|&t| counts[sample][t] > 0)
            .map(|t| format!("{}\t{}\n", format_transcript_id(t), counts[sample][t]))
            .join("");
        format!("feature_id\tcount\n{nonzero_rows}__ambiguous\t314\n")
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "IsoQuant");
}

#[test]
fn equivalence_class_formats_give_identical_results() {
    let (fixture, counts) = (create_dataset(), generate_counts(CLASS_COUNT));
    let format_members = |class: usize| list_class_members(class).into_iter().map(format_transcript_id).join(",");
    let format_ids = |class| format!("ec{class}\t{}", format_members(class));
    let table = format_table("class\ttranscripts", CLASS_COUNT, format_ids, |sample, class| counts[sample][class]);
    fixture.write_file("classes.tsv", table);
    let expected = compute_results(&fixture, &["--counts", "classes.tsv", "--lengths", "lengths.tsv"]);
    let format_empires_record = |class: usize| {
        let reads = counts.iter().map(|counts| counts[class]).join("\t");
        format!(">{}\t{}\nreads\t{reads}", format_gene_id(list_class_members(class)[0]), format_members(class))
    };
    fixture.write_file("ecm.counts", format_lines("", CLASS_COUNT, format_empires_record));
    let options = "--counts ecm.counts --lengths lengths.tsv";
    assert_eq!(compute_results_without_annotation(&fixture, options), expected, "EmpiReS");

    let transcripts = format_lines("", TRANSCRIPT_COUNT, format_transcript_id);
    let classes =
        format_lines("", CLASS_COUNT, |class| format!("{class}\t{}", list_class_members(class).iter().join(",")));
    let barcodes = "AA\nAC\nAG\nAT\nCA\nCC\n";
    for directory in ["batch", "bus"] {
        fixture.write_file(&format!("{directory}/transcripts.txt"), &transcripts);
        fixture.write_file(&format!("{directory}/matrix.ec"), &classes);
        fixture.write_file(&format!("{directory}/matrix.cells"), SAMPLES.join("\n"));
    }
    let matrix = format_matrix_market(6, CLASS_COUNT, iter_entries(&counts));
    let bus_records = iter_entries(&counts).map(|entry| (entry.row as u64, entry.column as u32, entry.count));
    fixture.write_file("batch/matrix.tcc.mtx", &matrix);
    fixture.write_file("bus/matrix.barcodes", barcodes);
    fixture.write_file("bus/output.bus", encode_bus(bus_records));
    fixture.write_file("bus/counted/x.mtx", &matrix);
    fixture.write_file("bus/counted/x.ec.txt", &classes);
    fixture.write_file("bus/counted/x.barcodes.txt", barcodes);
    let length_options = ["--abundance", "salmon/a1"];
    for path in ["batch", "bus/output.bus", "bus/counted"] {
        assert_eq!(compute_results(&fixture, &[["--counts", path], length_options].concat()), expected, "{path}");
    }
    write_samples(&fixture, "bus", "unused", |_| "");
    assert_eq!(compute_results(&fixture, &length_options), expected, "one BUS directory as every sample's path");
    write_samples(&fixture, "pseudo/{}", "pseudo/{}/pseudoalignments.ec", |_| &classes);
    write_samples(&fixture, "pseudo/{}", "pseudo/{}/pseudoalignments.tsv", |sample| {
        format_lines("", CLASS_COUNT, |class| format!("{class}\t{}", counts[sample][class]))
    });
    assert_eq!(compute_results(&fixture, &length_options), expected, "kallisto pseudo");

    let member_ids =
        (0..CLASS_COUNT).map(|class| list_class_members(class).into_iter().map(TranscriptId::new).collect_vec());
    let (member_ids, lengths) =
        (member_ids.collect_vec(), (0..TRANSCRIPT_COUNT).map(|t| get_length(t) as f32).collect_vec());
    write_samples(&fixture, "salmon/{}", "salmon/{}/quant.sf", |sample| {
        let reads = member_ids.iter().map(Vec::as_slice).zip(counts[sample].iter().map(|&count| f64::from(count)));
        format_salmon_quant(&estimate_reads(
            reads.sorted_by_key(|&(members, _)| members),
            TRANSCRIPT_COUNT,
            Some(&lengths),
        ))
    });
    // Mimic salmon 2.x with weights: the names include a decoy sequence, and each class is split over two rows.
    write_samples(&fixture, "salmon/{}", "salmon/{}/aux_info/eq_classes.txt.gz", |sample| {
        let header = format!("{}\n{}\nchr1\n{}", TRANSCRIPT_COUNT + 1, 2 * CLASS_COUNT, transcripts.trim_end());
        encode_gzip(format_lines(&header, 2 * CLASS_COUNT, |row| {
            let (members, count) = (list_class_members(row / 2), counts[sample][row / 2]);
            let indices = members.iter().map(|t| t + 1).join("\t");
            let weights = members.iter().map(|_| "5e-01").join("\t");
            format!("{}\t{indices}\t{weights}\t{}", members.len(), (count + row as u32 % 2) / 2)
        }))
    });
    assert_eq!(compute_results(&fixture, &[]), expected, "salmon");
}

#[test]
fn class_table_takes_effective_lengths_from_annotation() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let options = ["--counts", "classes.tsv"];
    fixture.write_file("classes.tsv", format_transcript_table("transcripts", |sample, t| counts[sample][t]));
    assert_error_contains(fixture.run_compare(&options), "no effective lengths");
    let gtf = format_lines("", TRANSCRIPT_COUNT, |t| {
        let attributes = format!("gene_id \"{}\"; transcript_id \"{}\";", format_gene_id(t), format_transcript_id(t));
        format!("1\tx\texon\t1\t{}\t.\t+\t.\t{attributes}", get_length(t))
    });
    fixture.write_file("tx2gene.tsv", gtf);
    let expected = compute_results(&fixture, &options);
    // The gene's isoforms have equal counts, and effective lengths of 200, 600 and 1,400.
    fixture.read_table("transcripts").assert_near("T03.1", "share_a", 0.68, 0.04);
    let fasta = format_lines("", TRANSCRIPT_COUNT, |t| {
        format!(">{} gene:{}\n{}", format_transcript_id(t), format_gene_id(t), "A".repeat(get_length(t) as usize))
    });
    fixture.write_file("tx2gene.tsv", fasta);
    assert_eq!(compute_results(&fixture, &options), expected);
}

#[test]
fn bootstrap_variance_increases_pvalues_and_preserves_proportions() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    compute_results(&fixture, &[]);
    let without_bootstraps = fixture.read_table("transcripts");
    write_samples(&fixture, "salmon/{}", "salmon/{}/aux_info/bootstrap/names.tsv.gz", |_| {
        encode_gzip((0..TRANSCRIPT_COUNT).map(format_transcript_id).join("\t"))
    });
    // Successive bootstraps shift 290 reads back and forth between the first two isoforms.
    write_samples(&fixture, "salmon/{}", "salmon/{}/aux_info/bootstrap/bootstraps.gz", |sample| {
        let values = (0..10).cartesian_product(0..TRANSCRIPT_COUNT).map(|(bootstrap, t)| {
            f64::from(counts[sample][t]) + if t > 1 { 0.0 } else { [290.0, -290.0][(bootstrap + t) % 2] }
        });
        encode_gzip(values.flat_map(f64::to_le_bytes).collect_vec())
    });
    assert!(fixture.run_compare(&[]).unwrap().contains("bootstraps or Gibbs draws measured"));
    let with_bootstraps = fixture.read_table("transcripts");
    let pvalues = [&with_bootstraps, &without_bootstraps].map(|table| table.get_number("T00.1", "pvalue"));
    assert!(pvalues[0] > pvalues[1], "{pvalues:?}");
    with_bootstraps.assert_near("T00.1", "share_b", without_bootstraps.get_number("T00.1", "share_b"), 0.01);
}
