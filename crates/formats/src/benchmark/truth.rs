//! `truth_genes.tsv` and `truth_transcripts.tsv`: the simulated changes.

use std::path::Path;

use isodelta_model::NameIndex;

use crate::output::{Staging, write_rows};
use crate::table::Table;
use crate::table::headers::{find_column, normalize_header};
use crate::{Error, Inputs, Result, format_list};

const GENE_COLUMNS: [&str; 4] = ["gene_id", "reads", "dtu", "log2fc"];
const TRANSCRIPT_COLUMNS: [&str; 4] = ["transcript_id", "gene_id", "reads", "dtu"];

/// The simulated changes of a gene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GeneTruth {
    /// The gene identifier.
    pub id: String,
    /// The mean read count per sample.
    pub reads: f64,
    /// Whether its isoform usage changes.
    pub dtu: bool,
    /// The log2 fold change of its transcript abundance.
    pub log2fc: f64,
}

/// The simulated change of a transcript.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptTruth {
    /// The transcript identifier.
    pub id: String,
    /// The gene identifier.
    pub gene: String,
    /// The mean read count per sample.
    pub reads: f64,
    /// Whether its proportion changes.
    pub dtu: bool,
}

/// The ground truth of a simulated experiment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    /// One row for each gene.
    pub genes: Vec<GeneTruth>,
    /// One row for each transcript; empty if the experiment has no such table.
    pub transcripts: Vec<TranscriptTruth>,
}

/// A required cell of the current row.
struct Field<'a> {
    table: &'a Table<'a>,
    column: usize,
    header: &'static str,
}

impl Field<'_> {
    fn read_text(&self) -> Result<String> {
        self.table.get_text(self.column).map(str::to_owned)
    }

    fn build_error(&self, hint: &str) -> Error {
        self.table.build_error(format!("`{}` is {}", self.header, self.table.quote_cell(self.column)), hint)
    }

    fn read_number(&self) -> Result<f64> {
        self.table.get_number(self.column).map_err(|_| self.build_error("Write a number with a decimal point"))
    }

    fn read_flag(&self) -> Result<bool> {
        match (self.table.get_number(self.column), self.read_text()?.to_lowercase().as_str()) {
            (Ok(1.0), _) | (_, "true" | "yes") => Ok(true),
            (Ok(0.0), _) | (_, "false" | "no") => Ok(false),
            _ => Err(self.build_error("Write 1 or 0")),
        }
    }
}

/// Reads a table with these `required` columns, of which the first is a unique identifier.
fn read_rows<T>(
    path: &Path,
    required: [&'static str; 4],
    inputs: &Inputs,
    parse_row: fn([Field; 4]) -> Result<T>,
) -> Result<Vec<T>> {
    let mut table = Table::open(path, inputs)?;
    let find_required = |row: &[String]| required.map(|header| find_column(row, &[&normalize_header(header)]));
    let headers = table.find_header(&|row| !find_required(row).contains(&None), &|row| {
        Error::new(path, format!("has the columns {}", format_list(row)), format!("It needs {}", format_list(required)))
    })?;
    let columns = find_required(&headers).map(Option::unwrap_or_default);
    let (mut ids, mut rows) = (NameIndex::default(), Vec::new());
    while table.advance_row()? {
        let id = table.get_text(columns[0])?;
        if !ids.insert(id) {
            return Err(table.build_duplicate_error(id));
        }
        rows.push(parse_row(std::array::from_fn(|index| Field {
            table: &table,
            column: columns[index],
            header: required[index],
        }))?);
    }
    Ok(rows)
}

impl Truth {
    /// The name of the required gene table.
    pub const GENES_FILE: &str = "truth_genes.tsv";
    /// The name of the optional transcript table.
    pub const TRANSCRIPTS_FILE: &str = "truth_transcripts.tsv";

    /// Reads the tables in an experiment's `directory`.
    pub fn read(directory: &Path, inputs: &Inputs) -> Result<Self> {
        let genes = read_rows(&directory.join(Self::GENES_FILE), GENE_COLUMNS, inputs, |[id, reads, dtu, log2fc]| {
            Ok(GeneTruth {
                id: id.read_text()?,
                reads: reads.read_number()?,
                dtu: dtu.read_flag()?,
                log2fc: log2fc.read_number()?,
            })
        })?;
        let path = directory.join(Self::TRANSCRIPTS_FILE);
        if !path.exists() {
            return Ok(Self { genes, transcripts: Vec::new() });
        }
        let transcripts = read_rows(&path, TRANSCRIPT_COLUMNS, inputs, |[id, gene, reads, dtu]| {
            Ok(TranscriptTruth {
                id: id.read_text()?,
                gene: gene.read_text()?,
                reads: reads.read_number()?,
                dtu: dtu.read_flag()?,
            })
        })?;
        Ok(Self { genes, transcripts })
    }

    /// Stages both tables.
    pub fn write(&self, staging: &Staging) -> Result<()> {
        staging.write_file(Path::new(Self::GENES_FILE), |writer| {
            write_rows(writer, GENE_COLUMNS, &self.genes, |&GeneTruth { ref id, reads, dtu, log2fc }, row| {
                row.push_text(id).push_rounded(Some(reads)).push_exact(Some(dtu.into())).push_rounded(Some(log2fc));
            })
        })?;
        staging.write_file(Path::new(Self::TRANSCRIPTS_FILE), |writer| {
            write_rows(
                writer,
                TRANSCRIPT_COLUMNS,
                &self.transcripts,
                |&TranscriptTruth { ref id, ref gene, reads, dtu }, row| {
                    row.push_text(id).push_text(gene).push_rounded(Some(reads)).push_exact(Some(dtu.into()));
                },
            )
        })
    }
}
