//! A temporary working directory for the binary.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use tempfile::TempDir;

use super::Table;

/// The concatenated stderr and stdout of a process, in `Ok` if it exited with status 0.
pub type Outcome = Result<String, String>;

/// All path arguments are relative to the temporary directory, which is deleted on drop.
pub struct Fixture(TempDir);

impl Fixture {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn resolve_path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.resolve_path(path).exists()
    }

    pub fn count_entries(&self, directory: &str) -> usize {
        fs::read_dir(self.resolve_path(directory)).unwrap().count()
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.resolve_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append_text(&self, path: &str, text: &str) {
        self.write_file(path, self.read_text(path) + text);
    }

    pub fn replace_text(&self, path: &str, from: &str, to: &str) {
        self.write_file(path, self.read_text(path).replace(from, to));
    }

    /// Reverses the order of all lines after the first `header_line_count`.
    pub fn reverse_lines(&self, path: &str, header_line_count: usize) {
        let text = self.read_text(path);
        let mut lines = text.lines().collect_vec();
        lines[header_line_count..].reverse();
        self.write_file(path, lines.join("\n"));
    }

    pub fn read_bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.resolve_path(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    pub fn read_text(&self, path: &str) -> String {
        String::from_utf8(self.read_bytes(path)).unwrap()
    }

    pub fn read_json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read_text(path)).unwrap()
    }

    /// Returns the notes in `out/run.json`, one on each line.
    pub fn read_notes(&self) -> String {
        self.read_json("out/run.json")["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap()).join("\n")
    }

    /// Parses `out/{name}.tsv`.
    pub fn read_table(&self, name: &str) -> Table {
        Table::from_tsv(&self.read_text(&format!("out/{name}.tsv")))
    }

    /// Returns the text of the gene, transcript and expression tables in `out`.
    pub fn read_results(&self) -> [String; 3] {
        ["genes", "transcripts", "expression"].map(|name| self.read_text(&format!("out/{name}.tsv")))
    }

    /// Fails the test if the binary panics, so that a panic never passes for a validation error.
    pub fn run_command(&self, arguments: &[&str]) -> Outcome {
        let output =
            assert_cmd::cargo::cargo_bin_cmd!("isodelta").current_dir(self.0.path()).args(arguments).output().unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(!text.contains("panicked"), "{text}");
        if output.status.success() { Ok(text) } else { Err(text) }
    }

    /// Splits `line` into arguments at whitespace, without shell quoting.
    pub fn run_line(&self, line: &str) -> Outcome {
        self.run_command(&line.split_whitespace().collect_vec())
    }

    /// Runs `compare` into `out`, with `--counts counts.csv` if that file exists.
    pub fn run_compare(&self, options: &[&str]) -> Outcome {
        let counts: &[&str] = if self.has_path("counts.csv") { &["--counts", "counts.csv"] } else { &[] };
        let command = ["compare", "samples.tsv", "--annotation", "tx2gene.tsv", "-o", "out"];
        self.run_command(&[&command, counts, options].concat())
    }

    /// Plots from `out` to `figure.svg`. On success, returns the figure's text with whitespace collapsed.
    pub fn run_plot(&self, arguments: &str) -> Outcome {
        self.run_line(&format!("plot out -o figure.svg {arguments}"))?;
        let svg = self.read_text("figure.svg");
        assert!(!["NaN", "undefined", "Infinity"].iter().any(|value| svg.contains(value)), "{svg}");
        let text_nodes = svg.split('<').filter_map(|element| element.split_once('>')).map(|(_tag, text)| text);
        Ok(text_nodes.flat_map(str::split_whitespace).join(" "))
    }
}
