//! Every parser, with a valid example of its files, which the property tests and the fuzz targets mutate.
//!
//! A parser's `read_and_summarize` asserts the invariants that later code relies on, and summarises the content.

pub mod containers;

use std::path::Path;
use std::sync::RwLock;

use containers::{encode_bus, encode_parquet, encode_workbook, encode_worksheet};
use isodelta_formats::annotation::Annotation;
use isodelta_formats::contrasts::read_contrasts;
use isodelta_formats::counts::Counts;
use isodelta_formats::expression_set::ExpressionSet;
use isodelta_formats::gene_counts::GeneCounts;
use isodelta_formats::kallisto::KallistoRun;
use isodelta_formats::peptides::read_proteins;
use isodelta_formats::quantifier::{
    AmbiguitySource, QuantifierOutput, Reference, TranscriptListing, pool_overdispersions,
};
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{CellAssignments, Inputs, Result, Source};
use isodelta_model::TranscriptId;

/// The parsers that have one fuzz target in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParserGroup {
    Sheets,
    Tables,
    Annotations,
    Quantifiers,
}

pub struct ExampleFile {
    pub name: &'static str,
    pub content: Vec<u8>,
}

pub struct Parser {
    pub group: ParserGroup,
    /// The first file is passed to the reader, which finds the others.
    pub files: Vec<ExampleFile>,
    /// The summary of the unmodified example.
    pub expected: &'static str,
    read_and_summarize: fn(&Path, &Inputs) -> Result<String>,
}

impl Parser {
    /// Writes the example's files to `directory` with these `contents`, and reads them.
    pub fn read_contents(&self, directory: &Path, contents: &[&[u8]]) -> Result<String> {
        for (ExampleFile { name, .. }, &content) in self.files.iter().zip(contents) {
            let path = directory.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            // The zip checksum would reject every mutation of a workbook, so its worksheet is mutated instead.
            let workbook = name.ends_with(".xlsx").then(|| encode_workbook(&[content]));
            std::fs::write(path, workbook.as_deref().unwrap_or(content)).unwrap();
        }
        (self.read_and_summarize)(&directory.join(self.files[0].name), &Inputs::default())
    }
}

fn summarize_sheet(path: &Path, inputs: &Inputs) -> Result<String> {
    let sheet = Sheet::read(path.into(), inputs)?;
    let samples = sheet.sample_names();
    assert!(samples.is_sorted_by(|a, b| a < b) && !samples.contains(&""));
    _ = sheet.resolve_input_paths(None);
    let (condition, age) = (sheet.read_variable("condition")?, sheet.read_variable("age")?);
    condition.reject_similar_levels()?;
    Ok(format!("{samples:?} {:?} {} {:?}", condition.values, age.is_numeric(), age.parse_numbers()?))
}

fn summarize_contrasts(path: &Path, inputs: &Inputs) -> Result<String> {
    let row = &read_contrasts(path.into(), inputs)?[0];
    Ok(format!("{} {}-{} {:?}", row.name, row.treatment, row.baseline, row.blocking))
}

fn assert_valid_counts<'a>(values: impl IntoIterator<Item = &'a f32>) {
    assert!(values.into_iter().all(|value| value.is_finite() && *value >= 0.0));
}

fn summarize_counts(path: &Path, inputs: &Inputs) -> Result<String> {
    let sheet = Sheet::read(Source::Bytes { name: "sheet".as_ref(), bytes: b"sample,condition\na,x\nb,y\n" }, inputs)?;
    let cells_path = path.with_file_name("cells.csv");
    let cells = cells_path.exists().then(|| CellAssignments::read((&cells_path).into(), inputs)).transpose()?;
    Ok(match Counts::read(path.into(), &sheet, cells.as_ref(), None, inputs)? {
        Counts::Transcripts(table) => {
            assert!(table.columns.iter().all(|column| column.len() == table.names.len()));
            assert_valid_counts(table.columns.iter().flatten());
            Annotation::from_count_table(path, &table.names, &table.genes)?;
            format!("{:?} {:?}", table.names.iter().collect::<Vec<_>>(), table.columns)
        }
        Counts::Classes(table) => {
            assert_valid_counts(table.samples.iter().flat_map(|sample| &sample.counts).map(|count| &count.reads));
            assert_eq!(table.samples.len(), 2);
            format!("{:?} {:?}", table.names.iter().collect::<Vec<_>>(), table.sum_transcript_reads())
        }
    })
}

fn summarize_expression_set(path: &Path, inputs: &Inputs) -> Result<String> {
    let table = ExpressionSet::locate(path.parent().unwrap().into()).unwrap().read_counts(&["a", "b"], inputs)?;
    Ok(format!("{:?} {:?}", table.names.iter().collect::<Vec<_>>(), table.columns))
}

fn summarize_gene_counts(path: &Path, inputs: &Inputs) -> Result<String> {
    let table = GeneCounts::read(&[path.to_owned()], &["a"], inputs)?.counts;
    assert_valid_counts(table.columns.iter().flatten());
    Ok(format!("{:?} {:?}", table.names.iter().collect::<Vec<_>>(), table.columns))
}

fn summarize_proteins(path: &Path, inputs: &Inputs) -> Result<String> {
    let proteins = read_proteins(path.into(), &["a", "b"], inputs)?;
    assert!(proteins.iter().flat_map(|protein| &protein.peptides).all(|peptide| peptide.len() == 2));
    Ok(format!("{} {:?}", proteins[0].id, proteins[0].peptides))
}

fn summarize_annotation(path: &Path, inputs: &Inputs) -> Result<String> {
    let annotation = Annotation::read(path.into(), inputs)?;
    _ = annotation.to_gene_models();
    let joined =
        annotation.join_transcripts(&["NM_1.1", "NM_2.1", "other"].iter().collect(), &Default::default(), &[1.0; 3])?;
    let get_symbol = |&id| joined.catalog.gene_of(id).map_or("-", |gene| joined.catalog.gene(gene).name);
    let symbols: Vec<_> = joined.ids.iter().map(get_symbol).collect();
    Ok(format!("{} {symbols:?} {:?}", joined.catalog.gene_count(), joined.compute_lengths()))
}

fn summarize_sample(path: &Path, inputs: &Inputs) -> Result<String> {
    let (output, interner) = (QuantifierOutput::locate(path, "a", inputs)?, RwLock::default());
    let listing = TranscriptListing::read((&output.table_path).into(), inputs)?;
    let ids: Vec<_> = (0..listing.names.len()).map(TranscriptId::new).collect();
    let (names, lengths) = (&listing.names, &listing.lengths[..]);
    let reference = Reference {
        path,
        program: Some(listing.program),
        names,
        genes: Some(&listing.genes.ids),
        lengths,
        ids: &ids,
        read_length: 100,
    };
    let has_classes = output.classes_path.is_some();
    let ambiguity = if has_classes { AmbiguitySource::Classes(&interner) } else { AmbiguitySource::Replicates };
    let quantification = output.read_sample("a", ambiguity, &reference, inputs)?;
    let overdispersions = pool_overdispersions(&Vec::from_iter(&quantification.dispersion), ids.len());
    let sample = quantification.sample;
    let counts: Vec<f32> = sample.counts.iter().map(|count| count.reads).collect();
    assert_valid_counts(sample.estimates.iter().chain(&counts).chain(&overdispersions));
    assert!(sample.lengths.iter().flatten().all(|&length| length >= 1.0));
    Ok(format!("{:?} {:?} {counts:?} {overdispersions:?}", sample.estimates, sample.lengths))
}

fn summarize_pseudoalignments(path: &Path, inputs: &Inputs) -> Result<String> {
    let run = KallistoRun::locate(path)?.expect("both files exist");
    Ok(format!("{:?}", run.read_classes(&["a"], None, None, inputs)?.sum_transcript_reads()))
}

/// Lists the examples of one parser that have the same summary.
macro_rules! list_examples {
    ($group:ident, $read:ident, $expected:expr, $([$($name:literal: $content:expr),+ $(,)?]),+ $(,)?) => {
        vec![$(Parser {
            group: ParserGroup::$group,
            files: vec![$(ExampleFile { name: $name, content: AsRef::<[u8]>::as_ref(&$content).to_vec() }),+],
            expected: $expected,
            read_and_summarize: $read,
        }),+]
    };
}

fn list_sheet_parsers() -> Vec<Vec<Parser>> {
    let table = "Samples of March\n\nsample\tcondition\tage\tpath\nZoë\tb\t1.5\tx\n01\ta\t2\ty\n";
    let runs = "sample;fastq_1;condition;age\n01;a;a;2\n\"Zoë\";b;b;1,5\n01;c;a;2\n";
    let yaml = "contrasts:\n  - id: x\n    comparison: [condition, 0, B]\n    blocking_factors: [\"donor\"]\n";
    vec![
        list_examples!(Sheets, summarize_sheet, r#"["01", "Zoë"] ["a", "b"] true [2.0, 1.5]"#,
            ["samples.tsv": table], ["samples.csv": runs], ["samples.xlsx": encode_worksheet(table)]),
        list_examples!(Sheets, summarize_contrasts, r#"x B-0 ["donor"]"#,
            ["contrasts.csv": "id,variable,reference,target,blocking\nx,condition,0,B,donor\n"], ["contrasts.yml": yaml]),
    ]
}

fn list_table_parsers() -> Vec<Vec<Parser>> {
    let wide = "tx\tgene_id\tb\ta\nt1\tg\t0\t50\nt2\tg\t2.5\t3\nt3\tg\t1\t0\n";
    let report = "Run\tPrecursor.Id\tProtein.Group\tQ.Value\tPrecursor.Normalised\na\tAK2\tP1\t0.001\t100\nb\tAK2\tP1\t0.04\t90\n";
    vec![
        list_examples!(Tables, summarize_counts, r#"["t1", "t2", "t3"] [[50.0, 3.0, 0.0], [0.0, 2.5, 1.0]]"#,
            ["counts.tsv": wide],
            ["counts.parquet": encode_parquet(wide)],
            ["counts.txt": "# Program:featureCounts\nGeneid\tChr\tx/a.bam\tb/Aligned.out.bam\nt1\t1;1\t50\t0\nt2\t1\t3\t2.5\nt3\t2\t0\t1\n"],
            ["linear.tsv": "feature_id\tgroup_id\tcount\nt1\ta\t50\nt2\tb\t2.5\nt2\ta\t3\nt3\tb\t1\n__ambiguous\ta\t9\n"],
            ["matrix.mtx": "%%MatrixMarket matrix coordinate real general\n%\n3 4 5\n1 1 20\n1 2 30\n2 1 3\n2 3 2.5\n3 3 1\n",
                "features.tsv": "t1\tA\nt2\tB\nt3\tC\n", "barcodes.tsv": "AA\nAC\nAG\nAT\n", "cells.csv": "barcode,sample\nAA,a\nAC,a\nAG,b\n"],
            ["x.mtx": "%%MatrixMarket matrix array real general\n2 3\n50\n0\n3\n2.5\n0\n1\n", "x.genes.txt": "t1\nt2\nt3\n", "x.barcodes.txt": "a\nb\n"]),
        list_examples!(Tables, summarize_counts, r#"["t1", "t2"] [56.0, 4.0]"#,
            ["classes.tsv": "class\ttranscripts\ta\tb\ne1\tt1\t50\t2\ne2\tt1,t2\t3\t5\n"],
            ["ecm.counts": ">g\tTOTAL\nreads\t53\t7\n>g\tt1\nreads\t50\t2\n>g\tt1,t2\nreads\t3\t5\n"]),
        list_examples!(Tables, summarize_expression_set, r#"["g1", "g2"] [[2.0, 4.0], [1.0, 3.0]]"#,
            ["exprs.txt": "1\t2\n3\t4\n", "f_data.txt": "g1\ng2\n", "p_data.txt": "b\t0\na\t1\n"]),
        list_examples!(Tables, summarize_gene_counts, r#"["g1", "g2"] [[90.0, 7.0]]"#,
            ["a.htseq": "g1\t90\ng2\t7\n__no_feature\t5\n"],
            ["a.named.htseq": "g1\tA\t90\ng2\tB\t7\n__no_feature\t\t5\n"],
            ["a.ReadsPerGene.out.tab": "N_unmapped\t9\t9\t9\nN_noFeature\t1\t99\t2\ng1\t92\t2\t90\ng2\t7\t0\t7\n"],
            ["a.txt": "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\ng1\t1\t1\t9\t+\t9\t90\ng2\t1\t1\t9\t+\t9\t7\n"],
            ["a.genes.results": "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\ng1\tt1,t2\t9\t5\t90\ng2\tt3\t9\t5\t7\n"]),
        list_examples!(Tables, summarize_proteins, "P1 [[100.0, 0.0]]",
            ["peptides.txt": "Leading razor protein\tIntensity a\tIntensity b\tReverse\nP1\t100\tNA\t\nA2\t7\t7\t+\n"],
            ["report.tsv": report]),
    ]
}

fn list_annotation_parsers() -> Vec<Vec<Parser>> {
    let format_rows = |rows: &[(&str, u32, u32, &str)]| -> String {
        rows.iter()
            .map(|(kind, start, end, attributes)| format!("1\tx\t{kind}\t{start}\t{end}\t.\t+\t.\t{attributes}\n"))
            .collect()
    };
    let refseq_gtf = format_rows(&[
        ("gene", 1, 9, r#"gene_id "G"; transcript_id ""; gene "A";"#),
        ("exon", 1, 4, r#"gene_id "G"; transcript_id "NM_1.1"; tag "a;b"; level 2;"#),
        ("CDS", 1, 4, r#"gene_id "H"; transcript_id "unknown_transcript_1";"#),
        ("CDS", 1, 4, r#"gene_id "I"; transcript_id "unknown_transcript_1";"#),
        ("exon", 8, 9, r#"gene_id "G"; transcript_id "NM_2";"#),
    ]);
    let serial_gff = format_rows(&[
        ("gene", 1, 9, "ID=gene0;Name=A"),
        ("mRNA", 1, 4, "ID=rna0;Parent=gene0;transcript_id=NM_1.1"),
        ("exon", 1, 4, "Parent=rna0"),
        ("lnc_RNA", 8, 9, "ID=rna1;Parent=gene0;transcript_id=NM_2.1"),
        ("exon", 8, 9, "Parent=rna1"),
    ]);
    let tair_gff = format_rows(&[
        ("gene", 1, 9, "ID=G;Name=%41"),
        ("mRNA", 1, 4, "ID=NM_1.1;Parent=G"),
        ("protein", 1, 4, "ID=NM_1.1-Protein;Derives_from=NM_1.1"),
        ("CDS", 1, 4, "Parent=NM_1.1,NM_1.1-Protein;"),
        ("mRNA", 8, 9, "ID=transcript:NM_2;Parent=G"),
        ("exon", 8, 9, "Parent=transcript:NM_2"),
    ]);
    vec![
        list_examples!(Annotations, summarize_annotation, r#"1 ["A", "A", "-"] Some([4, 2, 0])"#,
            ["a.gtf": refseq_gtf], ["a.gff": serial_gff], ["a.gff3": tair_gff],
            ["a.fa": ">NM_1.1 gene:G gene_symbol:A\nAC\nGT\n>NM_2.3|G|-|-|A-2|A|2|x|\nAC\n"]),
        list_examples!(Annotations, summarize_annotation, r#"1 ["A", "A", "-"] None"#,
            ["map.csv": "gene_id,TXNAME,symbol\nG,NM_1.1,A\nG,nm_2.1,A\n"], ["map.tsv": "NM_1\tG\tA\nNM_2\tG\tA\n"]),
    ]
}

fn list_quantifier_parsers() -> Vec<Vec<Parser>> {
    let salmon = "Name\tLength\tEffectiveLength\tTPM\tNumReads\nt1\t300\t200\t1\t6\nt2\t400\t400\t1\t4\n";
    let format_kallisto =
        |a, b| format!("target_id\tlength\teff_length\test_counts\ttpm\nt1\t300\t200\t{a}\t1\nt2\t400\t400\t{b}\t1\n");
    let rsem = "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\nt1\tg\t300\t200\t6\t1\nt2\tg\t400\t400\t4\t1\n";
    let stringtie = "t_id\tt_name\tlength\tgene_id\tcov\tFPKM\n1\tt1\t200\tg\t3\t1\n2\tt2\t400\tg\t1\t1\n";
    let (classes, names) = ("0\t0\n1\t1\n2\t0,1\n", "t1\nt2\n");
    let (barcodes, market) =
        ("AA\nAC\n", "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 50\n1 3 3\n2 1 2\n2 3 5\n");
    vec![
        list_examples!(Quantifiers, summarize_sample, "[6.0, 4.0] Some([200.0, 400.0]) [] [1.0, 1.0]",
            ["a.isoforms.results": rsem], ["quant.xlsx": encode_worksheet(salmon)], ["quant.parquet": encode_parquet(salmon)],
            ["t_data.ctab": stringtie],
            ["a.quant": "target_name\tlen\teelen\ttpm\tecount\nt1\t300\t200\t1\t6\nt2\t400\t400\t1\t4\n"]),
        list_examples!(Quantifiers, summarize_sample, "[6.0, 4.0] None [] [1.0, 1.0]",
            ["a.transcript_counts.tsv": "#feature_id\tcount\nt1\t6.00\nt2\t4.00\n__ambiguous\t9\n"],
            ["counts_transcript.txt": "TXNAME\tGENEID\ta\nt1\tg\t6\nt2\tg\t4\n"]),
        list_examples!(Quantifiers, summarize_sample, "[6.0, 4.0] Some([200.0, 400.0]) [3.0, 7.0] [1.0, 1.0]",
            ["quant.sf": salmon, "aux_info/eq_classes.txt": "3\n2\nt2\ndecoy\nt1\n1\t2\t1\t3\n2\t0\t2\t0.5\t5e-1\t7\n",
                "aux_info/meta_info.json": r#"{"num_mapped": 10, "quant_errors": []}"#, "cmd_info.json": r#"{"auxDir": "aux_info"}"#]),
        // Draws of 3 and 9 have a variance of three times their mean, and of 7 and 1 of 4.5 times; the prior has 3 df.
        list_examples!(Quantifiers, summarize_sample, "[6.0, 4.0] Some([200.0, 400.0]) [] [1.5, 1.875]",
            ["quant.sf": salmon, "aux_info/bootstrap/names.tsv": "t2\tt1\n",
                "aux_info/bootstrap/bootstraps": [7.0, 3.0, 1.0, 9.0].map(f64::to_le_bytes).concat()],
            ["abundance.tsv": format_kallisto(6, 4), "bs_abundance_0.tsv": format_kallisto(3, 7), "bs_abundance_1.tsv": format_kallisto(9, 1)]),
        list_examples!(Quantifiers, summarize_sample, "[6.0, 4.0] None [] [1.5, 1.875]",
            ["a.quant": "tname\tlen\tnum_reads\nt1\t300\t6\nt2\t400\t4\n", "a.infreps.pq": encode_parquet("bootstrap.0\tbootstrap.1\n3\t9\n7\t1\n")]),
        list_examples!(Quantifiers, summarize_counts, r#"["t1", "t2"] [56.0, 4.0]"#,
            ["matrix.tcc.mtx": market, "matrix.ec": classes, "transcripts.txt": names, "matrix.cells": "a\nb\n"],
            ["x.mtx": market, "x.ec.txt": classes, "x.barcodes.txt": barcodes, "transcripts.txt": names,
                "matrix.cells": "a\nb\n", "matrix.sample.barcodes": barcodes],
            ["output.bus": encode_bus([(0, 0, 50), (0, 2, 3), (1, 0, 2), (1, 2, 4), (1, 2, 1)]), "matrix.ec": classes, "transcripts.txt": names,
                "matrix.cells": "a\nb\n", "matrix.barcodes": barcodes, "flens.txt": "0 1 2\n0 2 1\n", "run_info.json": r#"{"n_pseudoaligned": 60}"#]),
        list_examples!(Quantifiers, summarize_pseudoalignments, "[51.5, 1.5]",
            ["pseudoalignments.tsv": "0\t50\n1\t0\n2\t3\n", "pseudoalignments.ec": classes, "transcripts.txt": names]),
    ]
}

pub fn list_parsers() -> Vec<Parser> {
    let groups = [list_sheet_parsers(), list_table_parsers(), list_annotation_parsers(), list_quantifier_parsers()];
    groups.into_iter().flatten().flatten().collect()
}
