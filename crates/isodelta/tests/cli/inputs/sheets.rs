//! Sample sheets and contrast sheets in every supported delimiter, encoding and container.

use super::containers::{encode_gzip, encode_workbook, encode_worksheet};
use super::dataset::{compute_results, create_dataset};
use crate::support::assert_error_contains;

const SHEET: &str = "sample\tcondition\tbatch\tpath
01\t-dox\t1\tsalmon/a1
1\t-dox\t2\tsalmon/a2
1-a\t-dox\t3\tsalmon/a3
Zoë\t+dox\t1\tsalmon/b1
b 2\t+dox\t2\tsalmon/b2
b3\t+dox\t3\tsalmon/b3
";

#[test]
fn all_sample_sheet_formats_give_identical_results() {
    let (fixture, options) = (create_dataset(), ["--design", "~ batch + condition"]);
    fixture.write_file("samples.tsv", SHEET);
    let expected = compute_results(&fixture, &options);
    let with_runs =
        SHEET.replace("path", "fastq_1\tstrandedness\tsalmon_results").replace("salmon/", "x.fq\tauto\tsalmon/");
    let text_sheets = [
        SHEET.replace('\t', ","),
        SHEET.replace('\t', ";").replace('\n', "\r\n"),
        format!("\u{feff}{}", SHEET.replace('\t', " , ")),
        format!("Doxycycline, March\n\n{}", SHEET.replace('\n', "\t\t\n\t\t\t\n")),
        SHEET.replacen("sample\tcondition\tbatch\tpath", "Sample ID\tCONDITION\tbatch\tPath", 1).replace('/', "\\"),
        SHEET.replace("\t-", "\t'-").replace("\t+", "\t'+"),
        format!("{with_runs}01\t-dox\t1\ty.fq\tauto\tsalmon/a1\n"),
    ];
    let binary_sheets = [
        format!("\u{feff}{SHEET}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encode_gzip(SHEET),
        encode_workbook(&[encode_worksheet("Notes\nby\tZoë"), encode_worksheet(&format!("Doxycycline\n\n{SHEET}"))]),
    ];
    for sheet in text_sheets.map(Vec::from).into_iter().chain(binary_sheets) {
        fixture.write_file("samples.tsv", &sheet);
        // Result tables contain the tested column's levels but not its name, so `CONDITION` changes nothing.
        assert_eq!(compute_results(&fixture, &options), expected, "{}", String::from_utf8_lossy(&sheet));
        let record = fixture.read_json("out/run.json");
        let names: Vec<_> = record["samples"].as_array().unwrap().iter().map(|sample| &sample["name"]).collect();
        assert_eq!(names, ["01", "1", "1-a", "Zoë", "b 2", "b3"]);
    }
}

#[test]
fn summary_reports_whether_integer_column_is_factor_or_numeric() {
    let fixture = create_dataset();
    fixture.write_file("samples.tsv", SHEET);
    for (design, expected) in [
        ("~ batch + condition", "batch: a factor with 3 levels"),
        ("~ numeric(batch) + condition", "batch: a number from 1 to 3"),
    ] {
        assert!(fixture.run_compare(&["--design", design]).unwrap().contains(expected), "{design}");
    }
}

#[test]
fn all_contrast_formats_give_identical_results() {
    let (fixture, table) = (create_dataset(), "contrast\ttreatment\tcontrol\nx\ta\tb\n");
    fixture.run_compare(&["--contrast", "a-vs-b"]).unwrap();
    let expected = fixture.read_text("out/contrasts/a-vs-b/genes.tsv");
    let sheets = [
        table.into(),
        "id,variable,reference,target,blocking\r\nx,condition,b,a,\r\n".into(),
        "contrasts:\n  - id: x\n    comparison: [\"condition\", \"b\", \"a\"]\n".into(),
        encode_workbook(&[encode_worksheet(SHEET), encode_worksheet(table)]),
    ];
    for sheet in sheets {
        fixture.write_file("contrasts", sheet);
        fixture.run_compare(&["--contrasts", "contrasts"]).unwrap();
        assert_eq!(fixture.read_text("out/contrasts/x/genes.tsv"), expected);
    }
    fixture.write_file("contrasts", "id,variable,reference,target,exclude_samples_col\nx,condition,b,a,batch\n");
    assert_error_contains(fixture.run_compare(&["--contrasts", "contrasts"]), "line 2: the contrast excludes samples");
}

#[test]
fn compare_rejects_workbook_with_ambiguous_sheets_or_duplicate_samples() {
    let fixture = create_dataset();
    fixture.write_file("samples.tsv", encode_workbook(&[encode_worksheet(SHEET), encode_worksheet(SHEET)]));
    assert_error_contains(fixture.run_compare(&[]), "`Sheet1`, `Sheet2` could each be the table");
    fixture.write_file("samples.tsv", encode_workbook(&[encode_worksheet(&SHEET.replace("b3\t+", "01\t+"))]));
    assert_error_contains(fixture.run_compare(&[]), "line 7: sample `01` is also on line 2");
}
