//! The `index` command, and the reuse of an index that is up to date.

use std::path::{Path, PathBuf};

use isodelta_formats::Inputs;
use isodelta_formats::annotation::LazyAnnotation;
use isodelta_formats::sequences::TranscriptSequences;
use isodelta_mapper::Index;

use crate::options::validation::OptionUse;
use crate::paths::OutputFile;
use crate::{Error, Result, RunContext, ownership};

/// The options of [`index`].
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct IndexOptions {
    /// A FASTA file of transcript sequences.
    pub transcripts: Option<PathBuf>,
    /// A genome FASTA file, from which the transcripts of `annotation` are spliced.
    pub genome: Option<PathBuf>,
    /// A GTF or GFF3 file, which `genome` requires.
    pub annotation: Option<PathBuf>,
}

/// Builds a transcriptome index, writes it to `path`, and returns the number of transcripts.
///
/// # Errors
/// Fails if a file cannot be read or written, or if the genome and the annotation do not match.
pub fn index<'a>(options: &IndexOptions, path: &Path, context: impl Into<RunContext<'a>>) -> Result<usize> {
    let run = &context.into();
    OptionUse::new("transcripts", options.transcripts.is_some())
        .reject_option(OptionUse::new("genome", options.genome.is_some()))?;
    let annotation = options.annotation.as_deref().map(|path| LazyAnnotation::new(path.into(), &run.inputs));
    let source = IndexSource::new(options.transcripts.as_deref(), options.genome.as_deref(), annotation.as_ref())?;
    Ok(source.build_index(path, &run.inputs, run)?.names().len())
}

/// The files that an index is built from.
pub(crate) struct IndexSource<'a> {
    fasta: &'a Path,
    /// Present if `fasta` is a genome.
    annotation: Option<&'a LazyAnnotation<'a>>,
}

impl<'a> IndexSource<'a> {
    pub fn new(
        transcripts: Option<&'a Path>,
        genome: Option<&'a Path>,
        annotation: Option<&'a LazyAnnotation<'a>>,
    ) -> Result<Self> {
        match (transcripts, genome, annotation) {
            (Some(fasta), ..) => Ok(Self { fasta, annotation: None }),
            (None, Some(fasta), Some(_)) => Ok(Self { fasta, annotation }),
            _ => Err(Error::Option("an index needs --transcripts, or --genome with --annotation".to_owned())),
        }
    }

    /// Loads the index at `path` if it was built from identical files, and otherwise replaces it.
    pub fn load_or_build_index(&self, path: &Path, run: &RunContext) -> Result<Index> {
        // A separate registry keeps the FASTA file out of the inputs that `run.json` lists.
        let fasta_inputs = run.inputs.fork_registry();
        if path.exists() {
            let (source_hash, index) = rayon::join(|| self.compute_hash(&fasta_inputs), || Index::read(path));
            run.context.check_cancelled()?;
            if let Ok(index) = index
                && index.source_hash() == source_hash?
            {
                return Ok(index);
            }
        }
        self.build_index(path, &fasta_inputs, run)
    }

    fn compute_hash(&self, fasta_inputs: &Inputs) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(fasta_inputs.compute_hash(self.fasta.into())?.as_bytes());
        if let Some(annotation) = self.annotation {
            hasher.update(annotation.compute_hash()?.as_bytes());
        }
        Ok(hasher.finalize())
    }

    /// Builds the index and writes it to `path`. The FASTA file is read through `fasta_inputs`.
    fn build_index(&self, path: &Path, fasta_inputs: &Inputs, run: &RunContext) -> Result<Index> {
        let OutputFile { staging, name } = OutputFile::new(path, ownership::INDEX, &run.inputs)?;
        run.context.begin_stage("Building the index", 1)?;
        let transcripts = self.read_transcripts(fasta_inputs, run);
        // The readers report cancellation as an I/O error, which the typed error supersedes.
        run.context.check_cancelled()?;
        let index = Index::build(transcripts?, self.fasta, self.compute_hash(fasta_inputs)?, &run.context)?;

        staging.write_file(name, |writer| index.write(writer))?;
        staging.commit_files(&run.inputs)?;
        Ok(index)
    }

    fn read_transcripts(&self, fasta_inputs: &Inputs, run: &RunContext) -> Result<TranscriptSequences> {
        let Some(annotation) = self.annotation else { return Ok(TranscriptSequences::read(self.fasta, fasta_inputs)?) };
        let models = annotation.get_or_read()?.to_gene_models()?;
        let transcripts = TranscriptSequences::from_genome(self.fasta, &models, fasta_inputs)?;
        let omitted_count = models.catalog.transcript_count() - transcripts.names.len();
        if omitted_count > 0 {
            run.report_note(&format!(
                "{omitted_count} transcripts are not on the genome's sequences, and were omitted"
            ));
        }
        Ok(transcripts)
    }
}
