//! GTF rows. Providers disagree on feature types, so any row with a `transcript_id` declares a transcript.

use std::path::Path;

use bstr::ByteSlice;
use isodelta_model::Names;

use super::feature_row::{FeatureRow, TRUNCATED_HINT};
use super::gene_map::{GeneAssignment, GeneMap};
use crate::input::decode_utf8;
use crate::{Error, Result};

/// Iterates over the `key "value";` pairs. A semicolon within quotation marks is part of the value.
fn iter_attributes(mut remainder: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let start = remainder.iter().position(|&byte| byte != b';' && byte != b' ')?;
        let (key, tail) = remainder[start..].split_at(remainder[start..].iter().position(|&byte| byte == b' ')?);
        let (tail, terminator) = match tail.trim_ascii_start() {
            [b'"', quoted @ ..] => (quoted, b'"'),
            unquoted => (unquoted, b';'),
        };
        let length = memchr::memchr(terminator, tail).unwrap_or(tail.len());
        remainder = tail.get(length + 1..).unwrap_or_default();
        Some((key, tail[..length].trim_ascii()))
    })
}

#[derive(Default)]
pub(super) struct GtfParser {
    map: GeneMap,
    previous_transcript: Option<usize>,
    /// The `gene_id` and the symbol of each row without a transcript, which are applied once the genes are known.
    gene_row_ids: Names,
    gene_row_symbols: Names,
}

impl GtfParser {
    pub fn add_row(&mut self, row: &FeatureRow, path: &Path) -> Result<()> {
        self.previous_transcript = self.resolve_transcript(row, path)?;
        self.previous_transcript.map_or(Ok(()), |index| row.add_segment(&mut self.map.exons, index, path))
    }

    /// Returns the index of the row's transcript. Parsing stops early if it is that of the previous row.
    fn resolve_transcript(&mut self, row: &FeatureRow, path: &Path) -> Result<Option<usize>> {
        let (&FeatureRow { source, attributes, .. }, map) = (row, &mut self.map);
        if !attributes.ends_with(b";") && memchr::memchr_iter(b'"', attributes).count() % 2 == 1 {
            return Err(Error::new(path, "a quotation mark is never closed", TRUNCATED_HINT));
        }
        let [mut transcript, mut gene, mut symbol, mut biotype, mut reference_gene]: [&[u8]; 5] = Default::default();
        let get_ids = |index: usize| (map.transcripts[index].as_bytes(), map.genes[map.gene_indices[index]].as_bytes());
        let previous_ids = self.previous_transcript.map(get_ids);
        for (key, value) in iter_attributes(attributes) {
            match key {
                b"transcript_id" => transcript = value,
                b"gene_id" => gene = value,
                b"ref_gene_id" => reference_gene = value,
                b"gene_name" | b"gene_symbol" => symbol = value,
                b"gene" | b"ref_gene_name" if symbol.is_empty() => symbol = value,
                b"transcript_type" | b"transcript_biotype" => biotype = value,
                // Up to release 75, Ensembl wrote the transcript biotype in the source column.
                b"gene_biotype" if biotype.is_empty() && !source.starts_with(b"ensembl") && source != b"havana" => {
                    biotype = source;
                }
                _ => continue,
            }
            if !gene.is_empty() && previous_ids == Some((transcript, gene)) {
                return Ok(self.previous_transcript);
            }
        }
        // RefSeq reuses `unknown_transcript_N` for the proteins of many genes.
        if transcript.is_empty() || transcript.starts_with(b"unknown_transcript_") {
            self.gene_row_ids.push(&gene.to_str_lossy());
            self.gene_row_symbols.push(&symbol.to_str_lossy());
            return Ok(None);
        }

        let [transcript, gene, symbol, biotype] = [transcript, gene, symbol, biotype].map(|id| decode_utf8(id, path));
        let (transcript_count, symbol, biotype) = (map.transcripts.len(), symbol?, biotype?);
        let index = map.add_transcript(path, transcript?, gene?, symbol)?;
        if index == transcript_count && !reference_gene.is_empty() {
            let (gene, symbol) = (decode_utf8(reference_gene, path)?.to_owned(), symbol.to_owned());
            map.reference_genes.push(GeneAssignment { transcript: index, gene, symbol });
        }
        if !biotype.is_empty() {
            map.exons.set_biotype(index, biotype);
        }
        Ok(Some(index))
    }

    pub fn into_gene_map(mut self) -> GeneMap {
        for (gene, symbol) in self.gene_row_ids.iter().zip(self.gene_row_symbols.iter()) {
            if let Some(gene_index) = self.map.genes.find(gene.as_bytes(), 0) {
                self.map.update_symbol(gene_index, symbol);
            }
        }
        self.map
    }
}
