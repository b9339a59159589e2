//! Each reader, on files as programs write them and as users save them.

#[path = "parsers/containers.rs"]
#[allow(dead_code, reason = "other tests use the remaining encoders")]
mod containers;

use std::path::{Path, PathBuf};
use std::sync::RwLock;

use containers::encode_gzip;
use isodelta_formats::annotation::{Annotation, JoinedAnnotation};
use isodelta_formats::contrasts::read_contrasts;
use isodelta_formats::frame::{Cells, Column, Frame};
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::quantifier::{AmbiguitySource, QuantifierOutput, Reference, TranscriptListing};
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{Inputs, Source};
use isodelta_model::{ClassCounts, ClassInterner, TranscriptId};
use tempfile::TempDir;

fn write_file(directory: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = directory.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path
}

fn read_bytes<T>(
    content: impl AsRef<[u8]>,
    read: impl FnOnce(Source, &Inputs) -> isodelta_formats::Result<T>,
) -> Result<T, String> {
    let source = Source::Bytes { name: "file".as_ref(), bytes: content.as_ref() };
    read(source, &Inputs::default()).map_err(|error| error.to_string())
}

/// Encodes a tab-separated `table` in each way that users save one.
fn list_variants(table: &str) -> Vec<Vec<u8>> {
    let quoted: String = table.lines().map(|line| format!("\"{}\"\r\n", line.replace('\t', "\",\""))).collect();
    let texts = [
        table.to_owned(),
        table.replace('\t', ","),
        table.replace('\t', ";").replace(".5", ",5"),
        table.replace('\t', " , "),
        table.replace('\t', "   "),
        table.replace('\n', "\r"),
        table.replace('\n', "\t\t\r\n\t\t\r\n\r\n"),
        format!("\u{feff}{}", table.trim_end()),
        format!("Results of March, final\n\n{table}"),
        format!("# made by a script\n{table}"),
        quoted,
    ];
    let utf16 = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let compressed = [encode_gzip(table), zstd::encode_all(table.as_bytes(), 1).unwrap()];
    texts.into_iter().map(String::into_bytes).chain([utf16]).chain(compressed).collect()
}

fn assert_error_contains<T: std::fmt::Debug>(result: Result<T, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn sheet_reads_identically_in_every_variant() {
    for variant in list_variants("Sample_ID\tGROUP\tage\tdonor\nZoë\tb\t1.5\t1\n01\ta\t2\t2\n1-a\tb\t3\t1\n") {
        let sheet = read_bytes(&variant, Sheet::read).unwrap();
        assert_eq!((sheet.sample_names(), sheet.find_first_sample()), (vec!["01", "1-a", "Zoë"], 2));
        assert_eq!(sheet.read_variable("condition").unwrap().values, ["a", "b", "b"]);
        assert_eq!(sheet.read_variable("Age").unwrap().parse_numbers().unwrap(), [2.0, 3.0, 1.5]);
        assert!(
            sheet.read_variable("age").unwrap().is_numeric() && !sheet.read_variable("donor").unwrap().is_numeric()
        );
    }
}

#[test]
fn sheet_takes_samples_from_row_names() {
    for table in [
        "\"\",\"dex\",\"cell\"\n\"s1\",\"no\",\"x\"\n\"s2\",\"no\",\"y\"\n\"s3\",\"yes\",\"x\"\n",
        "\"dex\" \"cell\"\n\"s1\" \"no\" \"x\"\n\"s2\" \"no\" \"y\"\n\"s3\" \"yes\" \"x\"\n",
        "Title\nmouse\tdex\ns1\tno\ns2\tno\ns3\tyes\n",
        "Unnamed: 0,run,dex\ns1,1,no\ns2,1,no\ns3,2,yes\n",
        "sample\tdex\n1\ts1\tno\n2\ts2\tno\n3\ts3\tyes\n",
    ] {
        let sheet = read_bytes(table, Sheet::read).unwrap();
        assert_eq!(
            (sheet.sample_names(), sheet.read_variable("dex").unwrap().values),
            (vec!["s1", "s2", "s3"], vec!["no", "no", "yes"]),
            "{table}"
        );
    }
    assert_error_contains(
        read_bytes("s1,treatment\ns2,treatment\ns3,control\n", Sheet::read),
        "no header has `sample`",
    );
    assert_error_contains(read_bytes("mouse,dex,\ns1,no,x\ns2,no,y\n", Sheet::read), "`x` has no header above it");
    assert_error_contains(read_bytes("sample,dex\ns1,no,x\ns2,no,y\n", Sheet::read), "`x` has no header above it");
}

#[test]
fn sheet_errors_name_the_line() {
    let read_text = |text: &str| {
        read_bytes(text, |source, inputs| {
            let sheet = Sheet::read(source, inputs)?;
            sheet.read_variable("condition")?.reject_similar_levels()
        })
    };
    assert_error_contains(read_text("sample,condition\r\n\r\na,x\r\na,y\r\n"), "line 4: sample `a` is also on line 3");
    assert_error_contains(read_text("sample,condition\na,x\nb,\n"), "line 3: sample `b` has no value");
    assert_error_contains(read_text("sample,condition\na,x\nb,X"), "line 3: `X` differs from `x` on line 2");
    assert_error_contains(
        read_text("sample,condition,note\na,x,\"oops\nb,y,\n"),
        "line 2: a quotation mark is never closed",
    );
    assert_error_contains(
        read_text("sample,condition\na,Zoë\nb,Zoe\u{308}"),
        "only in letter case, punctuation or encoding",
    );
    let mixed = read_bytes("sample;age\na;31,5\nb;1.200\n", |source, inputs| {
        Sheet::read(source, inputs)?.read_variable("age")?.parse_numbers()
    });
    assert_error_contains(mixed, "line 3: `1.200` has a point");
    assert_error_contains(read_text("a,x\nb,x\nc,y\n"), "no header has `sample`");
    assert_error_contains(read_text(""), "is empty");
}

fn read_matrix(content: impl AsRef<[u8]>) -> Result<(Vec<String>, Vec<Vec<f32>>), String> {
    let matrix =
        read_bytes(content, |source, inputs| Matrix::read(source, FeatureKind::Transcripts, &["1-a", "b"], inputs))?;
    Ok((matrix.names.iter().map(str::to_owned).collect(), matrix.columns))
}

#[test]
fn count_table_reads_identically_in_every_variant() {
    let others = ["b\tX1.a\nt1\t1.5\t0\nt2\t3\t4e2\n", "gene_id,tx,1-a,b\ng,t1,0,1.5\ng,t2,400,3\n,__no_feature,9,9\n"];
    let all =
        list_variants("tx\tb\tunused\t1-a\nt1\t1.5\tx\t0\nt2\t3\tx\t400\n").into_iter().chain(others.map(Vec::from));
    for variant in all {
        let expected = (vec!["t1".to_owned(), "t2".to_owned()], vec![vec![0.0, 400.0], vec![1.5, 3.0]]);
        assert_eq!(read_matrix(&variant), Ok(expected), "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn count_table_reads_unambiguous_thousands_separators() {
    for table in [
        "tx\t1-a\tb\nt1\t2,133.62\t1,234\n",
        "tx,1-a,b\nt1,\"2,133.62\",\"1,234\"\n",
        "tx;1-a;b\nt1;2.133,62;1.234\n",
        "tx;1-a;b\nt1;2 133,62;1\u{a0}234\n",
        "tx\t1-a\tb\nt1\t2'133.62\t1'234\n",
    ] {
        assert_eq!(read_matrix(table).unwrap().1, [[2133.62], [1234.0]], "{table}");
    }
}

#[test]
fn count_table_errors_name_the_value() {
    assert_error_contains(
        read_matrix("tx\t1-a\tb\nt1\t1\t-2\n"),
        "line 2: `t1` has `-2` for sample `b`. It cannot be negative",
    );
    assert_error_contains(read_matrix("tx\t1-a\tb\nt1\t1\tNaN\n"), "`NaN`");
    assert_error_contains(read_matrix("tx\t1-a\tb\nt1\t1\t1,234\n"), "decimals or thousands");
    assert_error_contains(read_matrix("tx\t1-a\tb\nt1\t1\t2\nt2\t1"), "line 3");
    assert_error_contains(read_matrix("tx\t1-a\tb\nt1\t1\t2\nt1\t1\t2\n"), "line 3: `t1` has a second row");
    assert_error_contains(read_matrix("tx;1-a;b\nt1;17;1.234\n"), "decimals or thousands");
    assert_error_contains(read_matrix("tx\t1+a\t1a\tb\nt1\t1\t2\t3\n"), "no column is named `1-a`");
    assert_error_contains(read_matrix("tx\t1-a\tc\nt1\t1\t2\n"), "no column is named `b`");
    let compressed = encode_gzip("tx\t1-a\tb\nt1\t1\t2\n");
    assert_error_contains(read_matrix(&compressed[..compressed.len() - 6]), "truncated");
}

fn join_annotation(content: impl AsRef<[u8]>, names: &[&str]) -> Result<JoinedAnnotation, String> {
    read_bytes(content, |source, inputs| {
        Annotation::read(source, inputs)?.join_transcripts(&names.iter().collect(), &Default::default(), &[])
    })
}

/// Returns the gene and the symbol of each of `names`.
fn read_genes(content: impl AsRef<[u8]>, names: &[&str]) -> Result<Vec<String>, String> {
    let JoinedAnnotation { catalog, ids, .. } = join_annotation(content, names)?;
    let genes = ids.iter().map(|&id| catalog.gene_of(id).map(|gene| catalog.gene(gene)));
    Ok(genes.map(|gene| gene.map_or("-".to_owned(), |gene| format!("{} {}", gene.id, gene.name))).collect())
}

#[test]
fn tx2gene_skips_placeholder_headers() {
    let count_genes = |text: &str, name: &str| join_annotation(text, &[name]).unwrap().catalog.gene_count();
    for text in ["V1\tV2\nt1\tg1\n", "0,1\nt1,g1\n", ",0,1\n0,t1,g1\n", "\"V1\" \"V2\"\n\"1\" \"t1\" \"g1\"\n"] {
        assert_eq!(
            (count_genes(text, "t1"), read_genes(text, &["t1"]).unwrap()),
            (1, vec!["g1 ".to_owned()]),
            "{text}"
        );
    }
    assert_eq!(count_genes("1\t2\n3\t4\n", "3"), 2);
}

#[test]
fn count_table_rejects_ambiguous_thousands_separator() {
    let ambiguous = "gene\ta\ng1\t17\ng2\t1.234\n";
    for kind in [FeatureKind::DonorGenes, FeatureKind::Genes] {
        let read_text = |text: &str| read_bytes(text, |source, inputs| Matrix::read(source, kind, &["a"], inputs));
        assert!(read_text(ambiguous).unwrap_err().contains("line 3: its points could mark decimals or thousands"));
        for value in [2000.0, 0.5] {
            assert_eq!(read_text(&format!("{ambiguous}g3\t{value}\n")).unwrap().columns, [[17.0, 1.234, value]]);
        }
    }
}

#[test]
fn annotation_formats_give_the_same_genes() {
    let format_row = |kind: &str, attributes: &str| format!("1\tsource\t{kind}\t1\t9\t.\t+\t.\t{attributes}\n");
    let gtf = [
        format_row("gene", r#"gene_id "G1"; transcript_id ""; gene "A";"#),
        format_row(
            "exon",
            r#"gene_id "G1"; note "a; transcript_id x"; level 2; transcript_id "ENST1"; gene_name "A";"#,
        ),
        format_row("mRNA", r#"transcript_id "ENST2"; gene_id "G2"; gene_symbol "B;1""#),
        format_row("exon", r#"gene_id "G1"; transcript_id "ENST3";"#),
    ];
    let gff = [
        format_row("exon", "Parent=transcript:ENST1,transcript:ENST3;"),
        format_row("ncRNA_gene", "ID=gene:G1;Name=A"),
        format_row("lnc_RNA", "ID=transcript:ENST1;Parent=gene:G1"),
        format_row("lnc_RNA", "ID=transcript:ENST3;Parent=gene:G1"),
        format_row("pseudogene", "ID=gene-G2;Name=B%3B1"),
        format_row("mRNA", "ID=rna-ENST2;Parent=gene-G2"),
        "##FASTA\n>1\nACGT\n".to_owned(),
    ];
    let others = [
        gtf.concat(),
        gff.concat(),
        ">ENST1.5 gene:G1 gene_symbol:A\nAC\n>ENST2.1|G2|-|-|B-201|B;1|9|x|\nAC\n>ENST3.1 gene:G1\n".to_owned(),
        "G1\tENST1\tA\nG2\tENST2\tB;1\nG1\tENST3\tA\n".to_owned(),
    ];
    let names = ["ENST1.5", "ENST2.1|G2|-|-|B-201|B;1|9|x|", "ENST3.1", "spike"];
    for variant in others {
        assert_eq!(read_genes(&variant, &names).unwrap(), ["G1 A", "G2 B;1", "G1 A", "-"], "{variant}");
    }
    for variant in list_variants("gene_name\tGENEID\tTXNAME\nA\tG1\tENST1\nB\tG2\tENST2\nA\tG1\tENST3\n") {
        assert_eq!(read_genes(&variant, &names).unwrap(), ["G1 A", "G2 B", "G1 A", "-"]);
    }
}

#[test]
fn annotation_reader_rejects_inconsistent_files() {
    assert_error_contains(
        read_genes("t1\tg1\nt2\tg1\nt1\tg2\n", &["t1", "t2"]),
        "line 3: transcript `t1` is in two genes",
    );
    assert_error_contains(read_genes("t1\tg1\nt2\tg1\n", &["x1", "x2", "t1"]), "67% of the reads, such as `x1`");
    assert_error_contains(read_genes(">chr1\nACGT\n", &["t1"]), "no header names a gene");
}

const QUANT: &str = "Name\tLength\tEffectiveLength\tTPM\tNumReads\na\t9\t5\t1\t3\nb\t9\t0\t1\t4.5\n";

/// Reads a salmon directory, and returns the counts of the classes {a}, {b} and {a, b}.
fn read_classes(quant: &str, classes: impl AsRef<[u8]>, metadata: &str) -> Result<Vec<f64>, String> {
    let (directory, inputs) = (TempDir::new().unwrap(), Inputs::default());
    let path = write_file(directory.path(), "quant.sf", quant);
    write_file(directory.path(), "aux_info/eq_classes.txt.gz", classes);
    write_file(directory.path(), "aux_info/meta_info.json", metadata);
    let (listing, ids) = (read_bytes(QUANT, TranscriptListing::read)?, [0, 1].map(TranscriptId::new));
    let reference =
        Reference { program: Some(listing.program), ..Reference::from_class_file(&path, &listing.names, &ids) };
    let mut interner = ClassInterner::default();
    let class_ids = [&ids[..1], &ids[1..], &ids[..]].map(|set| interner.intern(set));
    let result = QuantifierOutput::locate(directory.path(), "s", &inputs).and_then(|output| {
        output.read_sample("s", AmbiguitySource::Classes(&RwLock::new(interner)), &reference, &inputs)
    });
    let counts = ClassCounts::new(result.map_err(|error| error.to_string())?.sample.counts);
    Ok(class_ids.map(|class| counts.get(class)).to_vec())
}

#[test]
fn salmon_classes_match_by_name_in_every_version() {
    let unweighted = "2\n2\na\nb\n1\t0\t2\n2\t0\t1\t5\n";
    let weighted_with_decoy =
        "3\n3\nb\ndecoy\na\n1\t2\t1\t2\n2\t0\t2\t0.5\t0.5\t1\n3\t0\t1\t2\t3.01e-05\t0.1\t0.9\t4\n";
    for variant in [
        unweighted.into(),
        encode_gzip(unweighted),
        weighted_with_decoy.into(),
        unweighted.replace('\n', "\r\n").into_bytes(),
    ] {
        assert_eq!(read_classes(QUANT, variant, r#"{"num_mapped": 7, "new": 1}"#), Ok(vec![2.0, 0.0, 5.0]));
    }
}

#[test]
fn salmon_reader_rejects_inconsistent_directories() {
    let valid = "2\n1\na\nb\n1\t0\t2\n";
    assert_error_contains(read_classes(QUANT, "2\n0\na\nb\n", "{}"), "has 0 classes");
    assert_error_contains(read_classes(QUANT, "2\n2\na\nb\n1\t0\t2\n", "{}"), "has 1 classes, and line 2 declares 2");
    assert_error_contains(read_classes(QUANT, "2\n1\na\nb\n1\t2\t2\n", "{}"), "line 5");
    assert_error_contains(read_classes(QUANT, "2\n1\na\nb\n99999999999\t0\t2\n", "{}"), "line 5");
    assert_error_contains(read_classes(QUANT, valid, r#"{"num_mapped": 70}"#), "says that 70 mapped");
    assert_error_contains(read_classes(&QUANT.replace("b\t", "c\t"), valid, "{}"), "line 3: `c` is here but not in");
    assert_error_contains(read_classes(&QUANT.replace("4.5", "nan"), valid, "{}"), "line 3");
}

#[test]
fn contrast_layouts_give_the_same_baseline() {
    for sheet in
        ["contrast,treatment,control\nx,B,A\n", "id,variable,reference,target,blocking\nx,condition,A,B,donor;batch\n"]
    {
        let rows = read_bytes(sheet, read_contrasts).unwrap();
        assert_eq!((&*rows[0].name, &*rows[0].treatment, &*rows[0].baseline), ("x", "B", "A"));
    }
}

#[test]
fn sheet_keeps_the_types_of_a_frame() {
    let build_column = |name: &str, cells, baseline: Option<&str>| Column {
        name: name.to_owned(),
        cells,
        baseline: baseline.map(str::to_owned),
    };
    let frame = Frame(vec![
        build_column("sample", Cells::Numbers(vec![1.0, 2.0]), None),
        build_column("dose", Cells::Text(["10", "5"].iter().collect()), Some("5")),
        build_column("age", Cells::Numbers(vec![0.1 + 0.2, 7.0]), None),
        build_column("note", Cells::Text(["a\tb", "c"].iter().collect()), None),
        build_column("weight", Cells::Numbers(vec![3.0, f64::NAN]), None),
    ]);
    let sheet = Sheet::read(Source::Frame { name: "<samples>".as_ref(), frame: &frame }, &Inputs::default()).unwrap();
    let [dose, age, note] = ["dose", "age", "note"].map(|name| sheet.read_variable(name).unwrap());
    assert_eq!(sheet.sample_names(), ["1", "2"]);
    assert_eq!((dose.is_numeric(), dose.baseline), (false, Some("5")));
    assert_eq!((age.is_numeric(), age.parse_numbers().unwrap()), (true, vec![0.1 + 0.2, 7.0]));
    assert_eq!(note.values, ["a b", "c"]);
    let message = sheet.read_variable("weight").unwrap_err().to_string();
    assert!(message.starts_with("<samples>, line 3: sample `2` has no value"), "{message}");
}
