//! `isodelta expression`, on gene counts and on peptide intensities.

use itertools::Itertools;

use crate::support::{Fixture, Outcome, THREE_VS_THREE, assert_error_contains};

/// On success, returns the text of `expression.tsv`.
fn run_expression(fixture: &Fixture, arguments: &str) -> Outcome {
    fixture.run_line(&format!("expression -o out {arguments}"))?;
    Ok(fixture.read_text("out/expression.tsv"))
}

/// Writes counts with unequal library sizes, in which both rows of `g0` increase fourfold in condition B.
fn create_single_change(base_mean: f64) -> Fixture {
    Fixture::with_count_table(THREE_VS_THREE, 200, |gene, _, sample| {
        base_mean * (1 + gene % 9) as f64 * (1 + sample) as f64 * if gene == 0 && sample >= 3 { 4.0 } else { 1.0 }
    })
}

#[test]
fn count_table_and_expression_set_give_identical_results() {
    let fixture = create_single_change(200.0);
    let counts = fixture.read_text("counts.csv");
    let (ids, rows): (Vec<_>, Vec<_>) = counts.lines().skip(1).map(|line| line.split_once(',').unwrap()).unzip();
    let phenotypes = (0..6).rev().map(|sample| format!("s0{}\t{}", sample + 1, ["A", "B"][sample / 3])).join("\n");
    fixture.write_file("set/exprs.txt", rows.iter().map(|row| row.split(',').rev().join("\t")).join("\n"));
    fixture.write_file("set/f_data.txt", ids.iter().map(|id| format!("{id}\tsome gene")).join("\n"));
    fixture.write_file("set/p_data.txt", phenotypes);
    for method in ["linear", "empire"] {
        let run_method = |inputs: &str| run_expression(&fixture, &format!("{inputs} --method {method}")).unwrap();
        let expected = run_method("samples.tsv --counts counts.csv");
        let expression = fixture.read_table("expression");
        assert_eq!(expression.list_significant(), ["g0.a", "g0.b"]);
        expression.assert_near("g0.a", "log2fc", 2.0, 0.4);
        assert!(run_method("set --reference A") == expected);
        assert!(run_method("samples.tsv --counts set") == expected);
    }
    assert!(!fixture.has_path("out/genes.tsv"));
    assert_error_contains(run_expression(&fixture, "set --method ms-empire"), "is for --peptides");
}

#[test]
fn all_peptide_formats_give_identical_results() {
    let fixture = create_single_change(1e6);
    let counts = fixture.read_text("counts.csv");
    // One intensity is missing, which each format encodes differently.
    let format_table = |header: String, format_ids: &dyn Fn(&str, &str) -> String, missing_value: &str| {
        let format_row = |line: &str| {
            let mut cells = line.split(',').collect_vec();
            let (protein, peptide) = cells[0].split_once('.').unwrap();
            if cells[0] == "g5.a" {
                cells[6] = missing_value;
            }
            format!("{}\t{}\n", format_ids(protein, peptide), cells[1..].join("\t"))
        };
        format!("{header}\n{}", counts.lines().skip(1).map(format_row).join(""))
    };
    let format_header = |id_columns: &str, sample_pattern: &str| {
        let samples = (1..=6).map(|number| sample_pattern.replace("{}", &format!("s0{number}"))).join("\t");
        format!("{id_columns}\t{samples}")
    };
    let maxquant_columns = "Sequence\tProteins\tLeading razor protein\tReverse\tPotential contaminant\tIntensity";
    let tables = [
        format_table(format_header("id", "{}"), &|protein, peptide| format!("{protein}.{peptide}"), "0"),
        format_table(
            format_header("peptide\tProtein", "{}"),
            &|protein, peptide| format!("{peptide}\t{protein}"),
            "NA",
        ),
        format_table(
            format_header(maxquant_columns, "Intensity {}"),
            &|protein, peptide| format!("{peptide}\t{protein};x\t{protein}\t\t\t9"),
            "0",
        ) + "K\t\tREV__1\t+\t\t9\t1\t1\t1\t9\t9\t9\nR\tCON__1\tCON__1\t\t+\t9\t1\t1\t1\t9\t9\t9\n",
        format_table(
            format_header("Protein.Group\tProtein.Ids\tPrecursor.Id", r"D:\runs\{}.raw"),
            &|protein, peptide| format!("{protein}\tx\t{peptide}2"),
            "",
        ),
    ];
    for method in ["ms-empire", "empire"] {
        let analyse_table = |table: &String| {
            fixture.write_file("peptides.txt", table);
            run_expression(&fixture, &format!("samples.tsv --peptides peptides.txt --method {method}")).unwrap()
        };
        assert!(tables.iter().map(analyse_table).all_equal());
        let proteins = fixture.read_table("expression");
        assert_eq!(proteins.list_significant(), ["g0"]);
        assert_eq!((proteins.rows.len(), proteins.get_text("g0", "peptides")), (200, "2"));
        proteins.assert_near("g0", "log2fc", 2.0, 0.3);
    }
}

#[test]
fn outlier_peptide_does_not_make_protein_significant() {
    let fixture = Fixture::with_count_table(THREE_VS_THREE, 600, |gene, isoform, sample| {
        if (gene, isoform) == (0, 0) && sample >= 3 { 3e7 } else { 1e6 }
    });
    let counts = fixture.read_text("counts.csv");
    let (header, rows) = counts.split_once('\n').unwrap();
    let peptides = rows.lines().enumerate().map(|(index, row)| format!("p{},{row}", index / 6)).join("\n");
    fixture.write_file("peptides.csv", format!("protein,{header}\n{peptides}"));
    run_expression(&fixture, "samples.tsv --peptides peptides.csv --method ms-empire").unwrap();
    let proteins = fixture.read_table("expression");
    assert!(proteins.list_significant().is_empty());
    proteins.assert_near("p0", "log2fc", 0.0, 0.2);
}
