//! The report file, `events.tsv`, `plot`, and runs with several methods. `tests/browser` covers the rendered report.

mod events;
mod methods;
mod plot;

use itertools::Itertools;

use crate::support::{Fixture, THREE_VS_THREE};

const MARKUP: &str = "</script><img src=x onerror=console.error(1)>&amp;'";
const FORMULA: &str = "=HYPERLINK(1)+'<b>";

/// Writes 40 genes whose isoform `a` includes an exon that `b` skips. Odd genes are on the reverse strand.
///
/// In `g0` and `g1`, the proportion of `a` falls from 0.5 to 0.2. `g2` has no reads, and `g3` increases fourfold.
fn create_exon_skipping_experiment() -> Fixture {
    let fixture =
        Fixture::with_count_table(THREE_VS_THREE, 40, |gene, isoform, sample| match (gene, isoform, sample >= 3) {
            (0 | 1, 0, true) => 400.0,
            (0 | 1, 1, true) => 1600.0,
            (2, ..) => 0.0,
            (3, _, true) => 4000.0,
            _ => 1000.0,
        });
    let mut gtf = String::new();
    for (gene, isoform) in (0..40).cartesian_product(["a", "b"]) {
        let offsets: &[usize] = if isoform == "a" { &[101, 1101, 2101] } else { &[101, 2101] };
        let biotype = if (gene, isoform) == (1, "b") { "nonsense_mediated_decay" } else { "protein_coding" };
        let attributes = format!(
            "gene_id \"g{gene}\"; transcript_id \"g{gene}.{isoform}\"; gene_name \"SYM{gene}\"; \
             transcript_type \"{biotype}\";"
        );
        for (start, feature) in offsets.iter().map(|offset| 10_000 * gene + offset).cartesian_product(["exon", "CDS"]) {
            let (end, strand) = (start + 89, ["+", "-"][gene % 2]);
            gtf += &format!("chr7\tx\t{feature}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n");
        }
    }
    fixture.write_file("genes.gtf", gtf);
    fixture
}

/// Renames two samples, a group, two genes, an isoform and the chromosome to HTML or spreadsheet formulas.
fn insert_special_names(fixture: &Fixture) {
    for path in ["samples.tsv", "counts.csv", "genes.gtf"] {
        let text = fixture
            .read_text(path)
            .replace("s01", &format!("\"{MARKUP}\"\"\""))
            .replace("s02", FORMULA)
            .replace(",B\n", &format!(",{MARKUP}\n"))
            .replace("\"SYM0\"", &format!("\"{MARKUP}\""))
            .replace("\"g1\"", &format!("\"{FORMULA}\""))
            .replace("g0.b", "@<i>b")
            .replace("chr7", "+<u>7");
        fixture.write_file(path, text);
    }
}

#[track_caller]
fn compare_with_gtf(fixture: &Fixture, options: &str) {
    fixture
        .run_line(&format!("compare samples.tsv --counts counts.csv --annotation genes.gtf -o out {options}"))
        .unwrap();
}

#[test]
fn report_is_independent_of_thread_count_and_omits_input_paths() {
    let fixture = create_exon_skipping_experiment();
    let generate_files = |thread_count: usize| {
        compare_with_gtf(&fixture, &format!("--threads {thread_count}"));
        ["out/report.html", "out/views.jsonl.gz", "out/events.tsv"].map(|path| fixture.read_bytes(path))
    };
    assert!(generate_files(1) == generate_files(3));
    assert!(!fixture.read_text("out/report.html").contains("counts.csv"));
}

#[test]
fn special_names_are_escaped_in_tables_and_figures() {
    let fixture = create_exon_skipping_experiment();
    insert_special_names(&fixture);
    compare_with_gtf(&fixture, "");
    for table in ["genes", "transcripts", "expression", "events"] {
        let text = fixture.read_text(&format!("out/{table}.tsv"));
        assert!(text.contains(&format!("'{FORMULA}\t")), "{table}");
        let is_formula =
            |cell: &&str| cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        assert_eq!(text.split(['\t', '\n']).find(is_formula), None, "{table}");
    }
    assert!(!fixture.read_text("out/report.html").contains("<img"));
    // PDF conversion parses the SVG, so it also verifies that the SVG is well-formed.
    for path in ["figure.svg", "figure.pdf"] {
        fixture.run_command(&["plot", "out", MARKUP, FORMULA, "-o", path]).unwrap();
    }
    let svg = fixture.read_text("figure.svg");
    assert!(svg.contains("&#60;img") && ["<img", "<b>", "<i>", "<u>"].iter().all(|tag| !svg.contains(tag)));
}
