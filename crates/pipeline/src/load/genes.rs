//! An experiment from gene counts, in which each gene has one transcript.

use isodelta_formats::expression_set::ExpressionSet;
use isodelta_formats::gene_counts::GeneCounts;
use isodelta_formats::matrix::{FeatureKind, Matrix};
use isodelta_formats::sheet::Sheet;
use isodelta_formats::{ErrorList, Inputs, Result, Source};
use isodelta_model::{Catalog, Experiment, Gene, TranscriptEntry};
use itertools::{Itertools, izip};

/// The input of `expression`, if it is not peptides.
pub(crate) struct GeneLoader<'a> {
    /// Without it, each sample has its own path in the sheet.
    pub counts: Option<Source<'a>>,
    pub lengths: Option<Source<'a>>,
    pub no_length_correction: bool,
    pub inputs: &'a Inputs,
}

impl GeneLoader<'_> {
    fn read_counts(&self, sheet: &Sheet) -> Result<GeneCounts> {
        let samples = &sheet.sample_names();
        let read_matrix = |source| Matrix::read(source, FeatureKind::Genes, samples, self.inputs);
        let mut table = match self.counts {
            Some(source) => {
                let counts = ExpressionSet::locate(source)
                    .map_or_else(|| read_matrix(source), |set| set.read_counts(samples, self.inputs))?;
                GeneCounts { counts, lengths: None, note: None }
            }
            None => {
                GeneCounts::read(&ErrorList::collect_results(sheet.resolve_input_paths(None)?)?, samples, self.inputs)?
            }
        };
        table.counts.validate_counts(samples)?;
        table.lengths =
            self.lengths.map(read_matrix).transpose()?.or(table.lengths).filter(|_| !self.no_length_correction);
        Ok(table)
    }

    /// Reads the samples of `sheet`, and also returns notes on how they were read.
    pub fn load_experiment(&self, sheet: &Sheet) -> Result<(Experiment, Vec<String>)> {
        let (GeneCounts { counts, lengths, note }, runs) = match self.counts {
            Some(_) => sheet.read_by_matching_names(|sheet| self.read_counts(sheet))?,
            None => {
                let runs = sheet.split_by_path(None);
                (self.read_counts(runs.as_ref().map_or(sheet, |runs| &runs.sheet))?, runs)
            }
        };
        let genes =
            izip!(counts.names.iter(), counts.genes.symbols.iter()).map(|(id, name)| Gene { id, name }).collect_vec();
        let transcripts =
            counts.names.iter().zip(0..).map(|(name, index)| TranscriptEntry { name, gene_index: Some(index) });
        let (catalog, ids) = Catalog::new(&genes, &transcripts.collect_vec());
        let lengths = lengths.map(|lengths| lengths.into_lengths(&counts.names, &ids)).transpose()?;
        let names = runs.as_ref().map_or(sheet, |runs| &runs.sheet).sample_names();
        let mut experiment = Experiment::from_columns(catalog, &names, counts.into_columns(&ids), lengths);
        if let Some(runs) = &runs {
            experiment.pool_runs(&sheet.sample_names(), &runs.sample_indices);
        }
        Ok((experiment, note.into_iter().chain(runs.map(|runs| runs.format_note())).collect()))
    }
}
