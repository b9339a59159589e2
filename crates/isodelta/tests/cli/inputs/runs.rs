//! Data that is named by another column of the sheet, divided by sequencing run, or in one file for each sample.

use itertools::Itertools;

use super::dataset::{
    SAMPLES, TRANSCRIPT_COUNT, compute_results, create_dataset, format_lines, format_salmon_quant,
    format_transcript_id, generate_counts, write_samples,
};
use crate::support::{assert_contains, assert_error_contains, compute_jitter};

#[test]
fn table_matches_the_sheet_by_row_names_or_another_column() {
    let fixture = create_dataset();
    let expected = compute_results(&fixture, &["--counts", "counts.tsv"]);
    fixture.write_file(
        "samples.tsv",
        format_lines("\"\",\"condition\"", 6, |sample| format!("\"{}\",{}", SAMPLES[sample], &SAMPLES[sample][..1])),
    );
    assert_eq!(compute_results(&fixture, &["--counts", "counts.tsv"]), expected);

    let format_row =
        |sample: usize| format!("{},GSM{sample},{},{}", SAMPLES[5 - sample], SAMPLES[sample], &SAMPLES[sample][..1]);
    fixture.write_file("samples.tsv", format_lines("partner,Sample Name,Run,treatment", 6, format_row));
    assert_eq!(compute_results(&fixture, &["--counts", "counts.tsv"]), expected);
    assert_contains(&fixture.read_notes(), "matched to the data by column `Run`");
    fixture.replace_text("samples.tsv", ",Run,", ",library,");
    assert_error_contains(fixture.run_compare(&["--counts", "counts.tsv"]), "no column is named `GSM0`");
}

#[test]
fn runs_of_one_sample_are_summed() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let expected = [compute_results(&fixture, &[]), compute_results(&fixture, &["--counts", "counts.tsv"])];
    let get_count = |run: usize, t: usize| {
        let (total, fraction) = (counts[run / 2][t], 0.5 + 0.2 * compute_jitter(run / 2 * 100 + t));
        let first = (f64::from(total) * fraction) as u32;
        [first, total - first][run % 2]
    };
    let runs = (0..12).map(|run| format!("SRR{}", 99 - run)).collect_vec();
    for (run, name) in runs.iter().enumerate() {
        fixture.write_file(
            &format!("{name}/quant.sf"),
            format_salmon_quant(&(0..TRANSCRIPT_COUNT).map(|t| get_count(run, t)).collect_vec()),
        );
    }
    fixture.write_file(
        "runs.tsv",
        format_lines(&format!("tx\t{}", runs.join("\t")), TRANSCRIPT_COUNT, |t| {
            format!("{}\t{}", format_transcript_id(t), (0..12).map(|run| get_count(run, t)).join("\t"))
        }),
    );
    fixture.write_file(
        "samples.tsv",
        format_lines("sample,condition,run,path", 12, |run| {
            format!("{0},{1},{2},{2}", SAMPLES[run / 2], &SAMPLES[run / 2][..1], runs[run])
        }),
    );

    assert_eq!([compute_results(&fixture, &[]), compute_results(&fixture, &["--counts", "runs.tsv"])], expected);
    assert_contains(&fixture.read_notes(), "The 12 runs in column `run` were summed into 6 samples");
    assert_eq!(compute_results(&fixture, &["--counts", "counts.tsv"]), expected[1], "the table has the sums");
    fixture.replace_text("samples.tsv", "a1,a,SRR98", "a1,b,SRR98");
    assert_error_contains(fixture.run_compare(&[]), "sample `a1` has `a` for `condition` here, but `b` on line 3");
}

#[test]
fn expression_reads_one_file_for_each_sample() {
    let (fixture, counts) = (create_dataset(), generate_counts(TRANSCRIPT_COUNT));
    let run_expression = |options: &str| {
        fixture
            .run_line(&format!("expression samples.tsv -o out {options}"))
            .map(|_| fixture.read_text("out/expression.tsv"))
    };
    assert_error_contains(run_expression(""), "counts of transcripts are for `isodelta compare`");
    let expected = run_expression("--counts counts.tsv");
    let format_rows = |header: &str, format_counts: &dyn Fn(usize) -> String| {
        format_lines(header, TRANSCRIPT_COUNT, |row| format!("{}\t{}", format_transcript_id(row), format_counts(row)))
    };

    write_samples(&fixture, "{}.txt", "{}.txt", |sample| {
        format_rows("", &|row| counts[sample][row].to_string()) + "__no_feature\t70000\n"
    });
    assert_eq!(run_expression(""), expected, "htseq-count");
    fixture.replace_text("b2.txt", "T59.1\t", "__other\t");
    assert_error_contains(run_expression(""), "sample `b2`: `T59.1` is missing here");

    write_samples(&fixture, "star/{}", "star/{}/ReadsPerGene.out.tab", |sample| {
        format_rows("N_unmapped\t9\t9\t9", &|row| {
            format!("{}\t{row}\t{}", counts[sample][row] + row as u32, counts[sample][row])
        })
    });
    assert_eq!(run_expression(""), expected, "STAR");
    assert_contains(&fixture.read_notes(), "STAR's reverse counts were used, from column 4");
}
