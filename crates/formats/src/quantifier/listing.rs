//! The transcripts of an abundance table, from which an experiment's catalog is built.

use isodelta_model::{Gene, NameIndex};

use super::program::{CELL_MATRIX, Program};
use super::rows::{build_duplicate_error, for_each_row};
use crate::annotation::EmbeddedGenes;
use crate::input::decode_utf8;
use crate::{Inputs, Result, Source};

/// The transcripts of one table, in file order.
#[derive(Debug)]
pub struct TranscriptListing {
    /// The program that wrote the table.
    pub program: &'static Program,
    /// The transcript names.
    pub names: NameIndex,
    /// The gene of each transcript; empty strings if the table has none.
    pub genes: EmbeddedGenes,
    /// The length of each transcript; zeros if the table has none.
    pub lengths: Vec<u32>,
    /// The read count of each transcript.
    pub reads: Vec<f64>,
}

impl TranscriptListing {
    /// Reads the abundance table in `source`.
    pub fn read(source: Source, inputs: &Inputs) -> Result<Self> {
        let (path, (names, genes, lengths, reads)) = (source.name(), Default::default());
        let mut listing = Self { program: &CELL_MATRIX, names, genes, lengths, reads };
        listing.program = for_each_row(source, inputs, |row| {
            let (name, gene) = (decode_utf8(row.name, path)?, decode_utf8(row.gene, path)?);
            let is_new = listing.add_transcript(
                Gene { id: gene, name: decode_utf8(row.symbol, path)? },
                name,
                row.length,
                row.reads.into(),
            );
            if is_new { Ok(()) } else { Err(build_duplicate_error(path, row.name)) }
        })?;
        let [.., gene_header] = listing.program.headers;
        listing.genes.header = gene_header.replace("id", "_id");
        Ok(listing)
    }

    /// Adds the transcripts and the reads of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (index, name) in other.names.iter().enumerate() {
            self.add_transcript(
                Gene { id: &other.genes.ids[index], name: &other.genes.symbols[index] },
                name,
                other.lengths[index],
                other.reads[index],
            );
        }
    }

    /// Adds `reads` to the transcript `name`, and returns whether it is new.
    fn add_transcript(&mut self, gene: Gene, name: &str, length: u32, reads: f64) -> bool {
        let (index, is_new) = self.names.insert_full(name);
        if is_new {
            self.genes.ids.push(gene.id);
            self.genes.symbols.push(gene.name);
            self.lengths.push(length);
            self.reads.push(0.0);
        }
        self.reads[index] += reads;
        is_new
    }
}
