//! The reference that samples are counted against: an index, an annotated genome, or the transcripts of a header.

use std::path::Path;

use isodelta_formats::annotation::{Annotation, LazyAnnotation};
use isodelta_formats::{Error as FileError, format_list};
use isodelta_mapper::{
    AlignmentFile, AlignmentTarget, ClassCounter, CountingMode, ExonMap, Genome, Index, ReadKind, map_reads,
};
use isodelta_model::{Context, Names};

use super::sources::{InputKind, SampleSource, Sources};
use crate::index::IndexSource;
use crate::{ReadOptions, Result, RunContext};

/// The index that is built in the output directory if `--index` is not given.
pub(super) const INDEX_FILE: &str = "transcripts.idx";

enum ReferenceKind {
    Index(Index),
    Genome(ExonMap, Genome),
    Transcriptome(Genome),
}

pub(super) struct Reference {
    kind: ReferenceKind,
    pub names: Names,
    pub lengths: Vec<u32>,
    /// A hash of everything in the reference that affects the counts.
    pub digest: blake3::Hash,
}

impl Reference {
    /// Loads the reference for `sources`, building an index in `output_directory` if necessary.
    pub fn load(
        sources: &Sources,
        options: &ReadOptions,
        annotation: Option<&LazyAnnotation>,
        output_directory: &Path,
        run: &RunContext,
    ) -> Result<Self> {
        if sources.kind == InputKind::Alignments {
            return Self::from_alignments(&sources.samples[0], options, annotation, &run.context);
        }
        let index = match &options.index {
            Some(path) => Index::read(path)?,
            None => IndexSource::new(options.transcripts.as_deref(), options.genome.as_deref(), annotation)?
                .load_or_build_index(&output_directory.join(INDEX_FILE), run)?,
        };
        let (names, lengths, digest) = (index.names().clone(), index.list_lengths(), index.checksum());
        Ok(Self { kind: ReferenceKind::Index(index), names, lengths, digest })
    }

    /// Infers from the header of the first file of `source` whether the target is a genome or a transcriptome.
    pub fn from_alignments(
        source: &SampleSource,
        options: &ReadOptions,
        annotation: Option<&LazyAnnotation>,
        context: &Context,
    ) -> Result<Self> {
        let (path, genome) = (source.first_path(), Genome::new(options.genome.as_deref(), context));
        let file = AlignmentFile::open(path, &genome).map_err(|error| error.with_sample(&source.name))?;
        let (names, lengths, has_chromosomes) =
            (file.header().names.clone(), file.header().lengths.clone(), file.header().has_chromosomes());

        let mut annotated_chromosomes = None;
        if let Some(annotation) = annotation
            && let Ok(models) = annotation.get_or_read()?.to_gene_models()
        {
            let exons = ExonMap::new(&models);
            if names.iter().any(|name| exons.chromosomes().find(name).is_some()) {
                let (names, lengths, digest) =
                    (exons.names().clone(), exons.lengths().to_vec(), annotation.compute_hash()?);
                return Ok(Self { kind: ReferenceKind::Genome(exons, genome), names, lengths, digest });
            }
            annotated_chromosomes = Some(format_list(exons.chromosomes().names.iter()));
        }
        let covers_references = |annotation: &Annotation| {
            annotation.join_transcripts(&names, &Names::default(), &vec![1.0; names.len()]).is_ok()
        };
        if has_chromosomes || !annotation.map(LazyAnnotation::get_or_read).transpose()?.is_none_or(covers_references) {
            let reason = match annotated_chromosomes {
                Some(chromosomes) => format!("neither the annotation's transcripts nor its chromosomes, {chromosomes}"),
                None => "not annotated transcripts, and no exon coordinates were given".to_owned(),
            };
            let message = format!("is aligned to {}, which are {reason}", format_list(names.iter()));
            let hint = "Give as --annotation a GTF or GFF3 of the same reference";
            return Err(FileError::new(path, message, hint).with_sample(&source.name).into());
        }
        let mut hasher = blake3::Hasher::new();
        for (name, length) in names.iter().zip(&lengths) {
            hasher.update(name.as_bytes()).update(&length.to_le_bytes());
        }
        Ok(Self {
            kind: ReferenceKind::Transcriptome(genome),
            names: (*names).clone(),
            lengths,
            digest: hasher.finalize(),
        })
    }

    /// The value of salmon's `mapping_type` key.
    pub fn mapping_type(&self) -> &'static str {
        if self.is_index() { "mapping" } else { "alignment" }
    }

    /// Whether the samples are aligned to transcripts, so that their reads' mates decided the hits.
    pub fn is_transcriptome(&self) -> bool {
        matches!(self.kind, ReferenceKind::Transcriptome(_))
    }

    /// Whether the samples are FASTQ files.
    pub fn is_index(&self) -> bool {
        matches!(self.kind, ReferenceKind::Index(_))
    }

    /// Predicts the kind of reads from the start of the first run of `source`.
    pub fn predict_read_kind(&self, source: &SampleSource, context: &Context) -> isodelta_mapper::Result<ReadKind> {
        match &self.kind {
            ReferenceKind::Index(_) => Ok(ReadKind::Fragments),
            ReferenceKind::Genome(_, genome) | ReferenceKind::Transcriptome(genome) => {
                AlignmentFile::open(source.first_path(), genome)?.predict_read_kind(context)
            }
        }
    }

    /// Counts all sequencing runs of `source`.
    pub fn count_fragments(
        &self,
        source: &SampleSource,
        mode: CountingMode,
        context: &Context,
    ) -> isodelta_mapper::Result<ClassCounter> {
        let mut total = ClassCounter::default();
        for paths in &source.runs {
            total = total.merge(match &self.kind {
                ReferenceKind::Index(index) => map_reads(index, paths, mode, context)?,
                ReferenceKind::Genome(exons, genome) => AlignmentFile::open(&paths[0], genome)?.count_fragments(
                    AlignmentTarget::Genome(exons),
                    mode,
                    context,
                )?,
                ReferenceKind::Transcriptome(genome) => self
                    .open_transcriptome_file(&paths[0], genome)?
                    .count_fragments(AlignmentTarget::Transcriptome, mode, context)?,
            });
        }
        Ok(total)
    }

    /// Opens the file at `path`, whose header must list exactly this reference's transcripts.
    fn open_transcriptome_file<'a>(
        &self,
        path: &'a Path,
        genome: &'a Genome,
    ) -> isodelta_formats::Result<AlignmentFile<'a>> {
        let file = AlignmentFile::open(path, genome)?;
        if *file.header().names != self.names || file.header().lengths != self.lengths {
            let message = "has other reference sequences than the first sample";
            return Err(FileError::new(path, message, "Align all samples to one reference"));
        }
        Ok(file)
    }
}
