//! Detecting an annotation's format, and joining it to the quantified transcripts.

use std::path::{Path, PathBuf};

use isodelta_model::{Catalog, NameIndex, Names, TranscriptModels};

use super::gene_map::{GeneMap, is_missing_gene};
use super::join::JoinedAnnotation;
use super::tx2gene::Tx2GeneTable;
use super::{fasta, gff};
use crate::table::TextOrTable;
use crate::{Error, Inputs, Result, Source, quote_value};

enum Content {
    Map(Box<GeneMap>),
    /// Its transcript column can be identified only from the quantified names.
    Table(Tx2GeneTable),
}

/// A parsed annotation that is not yet joined to the quantified transcripts.
pub struct Annotation {
    path: PathBuf,
    content: Content,
}

/// The gene columns of a table of counts, which have a cell for each transcript or none.
#[derive(Clone, Debug, Default)]
pub struct EmbeddedGenes {
    /// The header of the identifiers.
    pub header: String,
    /// The gene identifiers.
    pub ids: Names,
    /// The gene symbols.
    pub symbols: Names,
}

/// All transcripts of a GTF or GFF3 file, with their exons.
#[derive(Clone, Debug)]
pub struct GeneModels {
    /// The genes and transcripts.
    pub catalog: Catalog,
    /// The exons of each transcript, of which there may be none.
    pub transcript_models: TranscriptModels,
}

impl Annotation {
    /// Reads `source`, detecting the format from the content.
    pub fn read(source: Source, inputs: &Inputs) -> Result<Self> {
        let content = match TextOrTable::open(source, inputs)? {
            TextOrTable::Text(text) if text.starts_with(">") => {
                Content::Map(fasta::read_gene_map(text)?.finalize_genes().into())
            }
            TextOrTable::Text(text) if gff::is_gff(&text) => {
                Content::Map(gff::read_gene_map(text)?.finalize_genes().into())
            }
            input => Content::Table(Tx2GeneTable::read(input.into_table(), source.as_frame().is_some())?),
        };
        Ok(Self { path: source.name().to_owned(), content })
    }

    pub(crate) fn from_gene_map(path: &Path, map: GeneMap) -> Self {
        Self { path: path.to_owned(), content: Content::Map(map.finalize_genes().into()) }
    }

    /// Takes the genes from the count table at `path`: from its `genes` column, or else from the transcript `names`.
    pub fn from_count_table(path: &Path, names: &NameIndex, genes: &EmbeddedGenes) -> Result<Option<Self>> {
        let mut map = GeneMap::default();
        let source = if genes.header.is_empty() {
            "the transcript names".to_owned()
        } else {
            format!("column {}", quote_value(&genes.header))
        };
        map.notes.push(format!("The genes were taken from {source} of the counts"));
        for (index, name) in names.iter().enumerate() {
            if let Some(gene) = genes.ids.get(index).filter(|gene| !is_missing_gene(gene)) {
                map.add_transcript(path, name, gene, genes.symbols.get(index).unwrap_or_default())?;
            } else if let Some(header) = fasta::parse_header(name) {
                map.add_transcript(path, header.transcript, header.gene, header.symbol)?;
            }
        }
        // A quantifier that was given no gene map reports each transcript as its own gene.
        Ok((map.genes.len() < map.transcripts.len()).then(|| Self::from_gene_map(path, map)))
    }

    /// Matches the quantified transcript `names`, with these total `reads`, to the annotated transcripts.
    /// `genes`, which may be empty, has the gene that the counts give for each.
    pub fn join_transcripts(&self, names: &NameIndex, genes: &Names, reads: &[f64]) -> Result<JoinedAnnotation> {
        match &self.content {
            Content::Map(map) => map.join_transcripts(&self.path, names, genes, reads),
            Content::Table(table) => {
                table.to_gene_map(&self.path, names)?.join_transcripts(&self.path, names, genes, reads)
            }
        }
    }

    /// Returns all annotated transcripts with their exons. Fails unless the annotation is a GTF or GFF3 file.
    pub fn to_gene_models(&self) -> Result<GeneModels> {
        let build_error = || Error::new(&self.path, "has no exons", "Give a GTF or GFF3 file");
        let Content::Map(map) = &self.content else { return Err(build_error()) };
        let JoinedAnnotation { catalog, transcript_models, .. } = map.join_all_transcripts();
        Ok(GeneModels { catalog, transcript_models: transcript_models.ok_or_else(build_error)? })
    }
}
