//! Properties of every parser, tested on seeded random mutations of its files.

mod parsers;

use isodelta_formats::frame::{Cells, Column, Frame};
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::{Inputs, Source};
use itertools::Itertools;
use parsers::containers::{encode_gzip, encode_parquet, encode_workbook, encode_worksheet};
use parsers::{ExampleFile, Parser, ParserGroup, list_parsers};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::TempDir;

/// Reads an example in which one file is replaced by the argument.
type ReadReplaced<'a> = &'a dyn Fn(&[u8]) -> Result<String, String>;

fn for_each_example_file(mut visit: impl FnMut(&Parser, &ExampleFile, ReadReplaced)) {
    for parser in list_parsers() {
        let directory = TempDir::new().unwrap();
        for (index, file) in parser.files.iter().enumerate() {
            visit(&parser, file, &|replacement| {
                let mut contents = parser.files.iter().map(|file| &file.content[..]).collect_vec();
                contents[index] = replacement;
                parser.read_contents(directory.path(), &contents).map_err(|error| error.to_string())
            });
        }
    }
}

fn is_binary_table(name: &str) -> bool {
    [".xlsx", ".parquet", ".pq"].iter().any(|extension| name.ends_with(extension))
}

#[test]
fn examples_read_identically_in_every_compression_and_encoding() {
    for_each_example_file(|parser, ExampleFile { name, content }, read_replaced| {
        let mut variants = vec![content.clone()];
        if !is_binary_table(name) {
            let (first_half, second_half) = content.split_at(content.len() / 2);
            variants.push([encode_gzip(first_half), encode_gzip(second_half)].concat());
            variants.push(zstd::encode_all(&content[..], 1).unwrap());
        }
        if let Some(text) = str::from_utf8(content).ok().filter(|_| !is_binary_table(name) && !content.contains(&0)) {
            variants
                .extend([text.replace('\n', "\r\n"), format!("{text}\n\n"), text.trim_end().to_owned()].map(Vec::from));
            if !name.contains("bootstrap/") {
                variants.push(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
            }
        }
        for variant in variants {
            let text = String::from_utf8_lossy(&variant);
            assert_eq!(read_replaced(&variant).as_deref(), Ok(parser.expected), "{name}: {text}");
        }
    });
}

#[test]
fn readers_reject_truncated_gzip_files() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for_each_example_file(|_, ExampleFile { name, content }, read_replaced| {
        let compressed = encode_gzip(content);
        // Errors in run_info.json are ignored, because kallisto itself can write invalid JSON.
        for _ in (0..8).filter(|_| !is_binary_table(name) && *name != "run_info.json") {
            let message = read_replaced(&compressed[..rng.random_range(2..compressed.len())]).unwrap_err();
            assert!(message.contains(name), "{name}: {message}");
        }
    });
}

fn mutate_bytes(content: &[u8], rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    const TOKENS: [&str; 16] =
        ["\t", "\n", "\r", ",", ";", "\"", "#", ">", "=", " ", "-1", "0", "1e99", "NaN", "4294967296", "é"];
    let mut bytes = content.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=bytes.len());
        let span = start..bytes.len().min(start + rng.random_range(0..6));
        match rng.random_range(0..8) {
            0 => bytes.truncate(start),
            1 => bytes.extend_from_within(start..),
            2 | 3 => bytes[span].fill_with(|| rng.random()),
            4 => drop(bytes.drain(span)),
            _ => drop(bytes.splice(span, TOKENS.choose(rng).unwrap().bytes())),
        }
    }
    bytes
}

/// A mutated file must be rejected by name, or else satisfy the invariants that its parser asserts.
fn assert_mutations_are_handled(group: ParserGroup) {
    let (mut rng, mut error_count) = (Xoshiro256PlusPlus::seed_from_u64(2), 0);
    for_each_example_file(|parser, file, read_replaced| {
        for _ in (0..100).filter(|_| parser.group == group) {
            if let Err(message) = read_replaced(&mutate_bytes(&file.content, &mut rng)) {
                assert!(parser.files.iter().any(|file| message.contains(file.name)), "{message}");
                error_count += 1;
            }
        }
    });
    assert!(error_count > 50);
}

#[test]
fn sheet_readers_handle_corrupt_files() {
    assert_mutations_are_handled(ParserGroup::Sheets);
}

#[test]
fn table_readers_handle_corrupt_files() {
    assert_mutations_are_handled(ParserGroup::Tables);
}

#[test]
fn annotation_readers_handle_corrupt_files() {
    assert_mutations_are_handled(ParserGroup::Annotations);
}

#[test]
fn quantifier_readers_handle_corrupt_files() {
    assert_mutations_are_handled(ParserGroup::Quantifiers);
}

#[test]
fn random_counts_round_trip_through_every_layout() {
    let (directory, mut rng) = (TempDir::new().unwrap(), Xoshiro256PlusPlus::seed_from_u64(3));
    let path = directory.path().join("counts");
    for _ in 0..30 {
        let (sample_count, row_count) = (rng.random_range(1..6), rng.random_range(6..120));
        let samples = (0..sample_count).map(|sample| format!("s{sample}")).collect_vec();
        let features = (0..row_count).map(|row| format!("t{row}")).collect_vec();
        let mut draw_count =
            |row| (rng.random_range(0..3_u32) * rng.random_range(0..400_000) + u32::from(row == 0)) as f32 / 4.0;
        let columns = (0..sample_count).map(|_| (0..row_count).map(&mut draw_count).collect_vec()).collect_vec();
        let assert_round_trip = |source: Source| {
            let reversed = samples.iter().rev().map(String::as_str).collect_vec();
            let matrix = Matrix::read(source, FeatureKind::Transcripts, &reversed, &Inputs::default()).unwrap();
            assert!(matrix.columns.iter().rev().eq(&columns) && matrix.names.iter().eq(&features));
        };

        let cells = (0..row_count).cartesian_product(0..sample_count);
        let cells = cells.map(|(row, sample)| (row, sample, columns[sample][row]));
        let format_row = |row| format!("t{row}\t{}\n", columns.iter().map(|column| column[row]).join("\t"));
        let wide = format!("tx\t{}\n{}", samples.join("\t"), (0..row_count).map(format_row).join(""));
        let long = cells.clone().map(|(row, sample, count)| format!("t{row}\ts{sample}\t{count}\n")).join("");
        let entries = cells.filter(|&(.., count)| count > 0.0);
        let mut entries =
            entries.map(|(row, sample, count)| format!("{} {} {count}\n", row + 1, sample + 1)).collect_vec();
        entries.shuffle(&mut rng);
        let banner =
            format!("%%MatrixMarket matrix coordinate real general\n{row_count} {sample_count} {}\n", entries.len());
        std::fs::write(directory.path().join("barcodes.tsv"), samples.join("\n")).unwrap();
        std::fs::write(directory.path().join("features.tsv"), features.join("\n")).unwrap();
        let texts =
            [wide.replace('\t', ","), format!("feature_id\tgroup_id\tcount\n{long}"), banner + &entries.concat()];
        let binaries = [encode_parquet(&wide), encode_workbook(&[encode_worksheet("notes"), encode_worksheet(&wide)])];
        for content in texts.map(Vec::from).into_iter().chain(binaries) {
            std::fs::write(&path, content).unwrap();
            assert_round_trip(Source::File(&path));
        }

        let build_column = |name: &str, cells| Column { name: name.to_owned(), cells, baseline: None };
        let mut frame_columns = vec![build_column("tx", Cells::Text(features.iter().collect()))];
        for (name, values) in samples.iter().zip(&columns) {
            frame_columns.push(build_column(name, Cells::Numbers(values.iter().copied().map(f64::from).collect())));
        }
        assert_round_trip(Source::Frame { name: "counts".as_ref(), frame: &Frame(frame_columns) });
    }
}
