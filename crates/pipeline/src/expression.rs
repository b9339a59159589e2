//! The `expression` command: differential expression of genes from counts, or of proteins from peptides.

use std::path::PathBuf;

use isodelta_formats::expression_set::ExpressionSet;
use isodelta_formats::{Error as FileError, Source};

use isodelta_formats::peptides::read_proteins;
use isodelta_formats::sheet::Sheet;
use isodelta_methods::empire::{self, Variant};
use isodelta_methods::{Fitted, MethodSettings, Prepared};
use isodelta_model::results::GeneExpression;
use isodelta_model::{Catalog, Gene, TranscriptEntry};
use isodelta_stats::design::Design;
use isodelta_stats::vector::argsort;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::analysis::{Analysis, FeatureData, MethodResults, RunRecord, Stopwatch, summarize_sample_reads};
use crate::design::{build_design, format_design};
use crate::load::GeneLoader;
use crate::options::validation::OptionUse;
use crate::sample_flags::describe_sample_flags;
use crate::{DesignOptions, Error, Result, RunContext};

/// A test for differential expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ExpressionMethod {
    /// The test of `compare`: a linear model with empirical Bayes dispersions. For counts.
    Linear,
    /// EmpiRe: fold changes against each condition's empirical error distribution.
    Empire,
    /// MS-EmpiRe: the same with pooled errors, and with outlying peptides down-weighted. For peptides.
    MsEmpire,
}

/// The options of [`expression`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ExpressionOptions {
    /// The sample sheet, or an expression-set directory.
    pub samples: PathBuf,
    /// A table of genes by samples, or an expression-set directory. By default each sample has a path in the sheet.
    pub counts: Option<PathBuf>,
    /// The effective gene lengths, in the layout of `counts`.
    pub lengths: Option<PathBuf>,
    /// Peptide intensities: a generic table, MaxQuant's `peptides.txt`, or DIA-NN's matrix or report.
    pub peptides: Option<PathBuf>,
    /// Whether counts are independent of gene length, as with 3' tag libraries.
    pub no_length_correction: bool,
    /// The test. The default is `Linear` for counts and `Empire` for peptides.
    pub method: Option<ExpressionMethod>,
    /// Additional tests of the same input, for comparison with the first.
    pub more_methods: Vec<ExpressionMethod>,
    /// The model and its comparisons.
    pub design: DesignOptions,
}

impl ExpressionOptions {
    /// The default options for a sample sheet. Set `counts` or `peptides`, unless it has paths or is an expression set.
    pub fn new(samples: impl Into<PathBuf>) -> Self {
        Self { samples: samples.into(), ..Self::default() }
    }
}

struct ExpressionResults {
    features: FeatureData,
    /// One for each method.
    fits: Vec<Fitted<Vec<GeneExpression>>>,
    input_kind: &'static str,
    sample_records: Vec<Value>,
    notes: Vec<String>,
}

struct ExpressionRun<'a> {
    sheet: &'a Sheet,
    samples: Vec<&'a str>,
    design: &'a Design,
    methods: &'a [ExpressionMethod],
    settings: MethodSettings,
    stopwatch: &'a mut Stopwatch,
    run: &'a RunContext<'a>,
}

impl ExpressionRun<'_> {
    fn test_genes(self, loader: &GeneLoader) -> Result<ExpressionResults> {
        if self.methods.contains(&ExpressionMethod::MsEmpire) {
            return Err(Error::Option(
                "--method ms-empire is for --peptides. For counts, use empire or linear".to_owned(),
            ));
        }
        let (experiment, mut notes) = loader.load_experiment(self.sheet)?;
        self.stopwatch.end_stage("read");

        let prepared = Prepared::new(&experiment);
        let flags = describe_sample_flags(&prepared, self.design);
        notes.extend(flags.iter().flatten().cloned());
        let Prepared { gene_table, mean_reads, .. } = prepared;
        let run_test = |&method: &ExpressionMethod| {
            let test_genes = if method == ExpressionMethod::Linear {
                isodelta_methods::expression::test_genes
            } else {
                empire::test_genes
            };
            test_genes(&gene_table, self.design, &self.settings, &self.run.context)
        };
        let fits: Vec<_> = self.methods.iter().map(run_test).try_collect()?;
        let gene_tests = fits[0].comparisons[0].iter().map(|gene| gene.test).collect_vec();
        let sample_records = summarize_sample_reads(&experiment, &[], &flags, &gene_tests);
        let log_expression = gene_table.compute_log_expression(self.design);
        let features = FeatureData { catalog: experiment.catalog, mean_reads, log_expression, is_proteomics: false };
        Ok(ExpressionResults { features, fits, input_kind: "gene counts", sample_records, notes })
    }

    fn test_proteins(self, source: Source) -> Result<ExpressionResults> {
        let select_variant = |method: &ExpressionMethod| match method {
            ExpressionMethod::Empire => Ok(Variant::Empire),
            ExpressionMethod::MsEmpire => Ok(Variant::MsEmpire),
            ExpressionMethod::Linear => {
                Err(Error::Option("--method linear is for --counts. For peptides, use ms-empire or empire".to_owned()))
            }
        };
        let variants: Vec<Variant> = self.methods.iter().map(select_variant).try_collect()?;
        // The proteins are already in catalog order, and their peptides need no names.
        let (mut proteins, runs) = self
            .sheet
            .read_by_matching_names(|sheet| read_proteins(source, &sheet.sample_names(), &self.run.inputs))?;
        if let Some(runs) = &runs {
            if runs.has_several_runs() {
                let message = "has several runs of one sample, whose intensities cannot be summed";
                return Err(FileError::new(
                    source.name(),
                    message,
                    "Combine them in the search engine, or name each as a sample",
                )
                .into());
            }
            let order = argsort(runs.sample_indices.iter().map(|&sample| sample as f64));
            proteins
                .iter_mut()
                .flat_map(|protein| &mut protein.peptides)
                .for_each(|peptide| *peptide = order.iter().map(|&run| peptide[run]).collect());
        }
        let notes = Vec::from_iter(runs.map(|runs| runs.format_note()));
        let genes = proteins.iter().map(|protein| Gene { id: &protein.id, name: &protein.symbol }).collect_vec();
        let entries = proteins.iter().enumerate().flat_map(|(index, protein)| {
            std::iter::repeat_n(TranscriptEntry { name: "", gene_index: Some(index) }, protein.peptides.len())
        });
        let (catalog, _) = Catalog::new(&genes, &entries.collect_vec());
        let intensities = proteins.into_iter().map(|protein| protein.peptides).collect_vec();
        self.stopwatch.end_stage("read");

        let (peptides, proteins) =
            (intensities.iter().flatten(), empire::Proteins::new(&intensities, self.samples.len()));
        let run_test = |variant| proteins.test_abundance(self.design, variant, &self.settings, &self.run.context);
        let build_record = |(sample, name): (usize, &&str)| json!({"name": name, "peptides": peptides.clone().filter(|peptide| peptide[sample] > 0.0).count()});
        let mean_reads = peptides.clone().map(|peptide| peptide.iter().sum::<f64>() / peptide.len() as f64).collect();
        Ok(ExpressionResults {
            fits: variants.into_iter().map(run_test).try_collect()?,
            features: FeatureData {
                catalog,
                mean_reads,
                log_expression: proteins.compute_log_intensities(),
                is_proteomics: true,
            },
            input_kind: "peptide intensities",
            notes,
            sample_records: self.samples.iter().enumerate().map(build_record).collect(),
        })
    }
}

/// Tests the expression of genes or proteins, on the current rayon thread pool.
///
/// # Errors
/// Fails if an option is invalid, a file cannot be read, or the design cannot be fitted.
pub fn expression<'a>(options: &ExpressionOptions, context: impl Into<RunContext<'a>>) -> Result<Analysis> {
    run_expression(options, &context.into())
}

fn run_expression(options: &ExpressionOptions, run: &RunContext) -> Result<Analysis> {
    let (mut stopwatch, samples) = (Stopwatch::start(), run.require_source("samples", &options.samples)?);
    let counts = run.find_source("counts", options.counts.as_ref());
    let lengths = run.find_source("lengths", options.lengths.as_ref());
    let peptides = run.find_source("peptides", options.peptides.as_ref());
    let peptides_use = OptionUse::new("peptides", peptides.is_some());
    peptides_use.reject_option(OptionUse::new("counts", counts.is_some()))?;
    peptides_use.reject_option(OptionUse::new("lengths", lengths.is_some()))?;

    OptionUse::new("no-length-correction", options.no_length_correction)
        .reject_option(OptionUse::new("lengths", lengths.is_some()))?;
    let expression_set = ExpressionSet::locate(samples);
    let sheet = expression_set.map_or_else(|| Sheet::read(samples, &run.inputs), |set| set.read_sheet(&run.inputs))?;
    let design = build_design(&options.design, &sheet, false, run)?;
    run.context.progress.inform(&format_design(&design));

    let default_method = if peptides.is_some() { ExpressionMethod::Empire } else { ExpressionMethod::Linear };
    let method = options.method.unwrap_or(default_method);
    let methods = std::iter::once(&method).chain(&options.more_methods).copied().unique().collect_vec();
    let expression_run = ExpressionRun {
        sheet: &sheet,
        samples: sheet.sample_names(),
        design: &design,
        methods: &methods,
        settings: MethodSettings::default(),
        stopwatch: &mut stopwatch,
        run,
    };
    let ExpressionResults { features, fits, input_kind, sample_records, notes } =
        match (peptides, counts.or(expression_set.map(|_| samples))) {
            (Some(peptides), _) => expression_run.test_proteins(peptides)?,
            (None, None) if !sheet.has_path_column() => {
                return Err(Error::Option(
                    "there is nothing to test. Give --counts, --peptides, or a column `path` in the sheet".to_owned(),
                ));
            }
            (None, counts) => expression_run.test_genes(&GeneLoader {
                counts,
                lengths,
                no_length_correction: options.no_length_correction,
                inputs: &run.inputs,
            })?,
        };
    notes.iter().for_each(|note| run.report_note(note));
    stopwatch.end_stage("test");
    let record = RunRecord::new(options, method, &design, run, stopwatch)
        .with_field("input_kind", input_kind)
        .with_field("notes", notes)
        .with_field("samples", sample_records);
    let results = izip!(methods, fits).map(|(method, fit)| MethodResults::new(method, None, fit)).collect();
    Ok(Analysis::new(features, design, results, record))
}
