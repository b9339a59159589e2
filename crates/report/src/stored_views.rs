//! Reads the views of selected genes from a result directory, and renders them.

use std::io::{BufRead, BufReader};
use std::path::Path;

use isodelta_formats::{Error, Inputs, Result, format_list, quote_value};
use itertools::{Itertools, izip};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::RenderError;
use crate::gene_query::{QueryFilter, match_gene};
use crate::sample_record::encode_sample_record;
use crate::scripts::call_function;
use crate::views::VIEWS_FILE;
use crate::views::layout::{FORMAT_VERSION, Layout};
use crate::views::rows::{SampleValues, Thousandths};

/// The first `format_version` of `run.json` whose directory has a views file.
const MIN_RESULT_FORMAT_VERSION: u64 = 2;
const CORRUPT_FILE_HINT: &str = "Copy it again, or run the analysis again";

// These mirror the rows of `views::rows`, skipping the fields that only JavaScript reads.

#[derive(Deserialize)]
struct StoredSummary {
    id: String,
    name: String,
    _mean_reads: IgnoredAny,
    _feature_count: IgnoredAny,
    _comparisons: IgnoredAny,
}

#[derive(Deserialize)]
struct StoredDetail {
    _locus: IgnoredAny,
    isoforms: Vec<StoredIsoform>,
    _switches: IgnoredAny,
}

#[derive(Deserialize)]
struct StoredIsoform {
    _id: IgnoredAny,
    _model: IgnoredAny,
    comparisons: Vec<StoredIsoformResult>,
}

#[derive(Deserialize)]
struct StoredIsoformResult {
    _stagewise_score: IgnoredAny,
    _is_confirmed: IgnoredAny,
    proportions: Vec<Thousandths>,
    _difference: IgnoredAny,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct StoredGene {
    id: String,
    name: String,
    summary: Box<RawValue>,
    detail: Box<RawValue>,
    sample_record: Vec<u8>,
}

/// One line of the views file.
struct Line<'a> {
    path: &'a Path,
    number: u64,
    text: String,
}

impl Line<'_> {
    /// Parses `json`, which is this line or a part of it.
    fn parse_json<'a, T: Deserialize<'a>>(&self, json: &'a str) -> Result<T> {
        let create_error = |error| Error::new(self.path, format!("is corrupt: {error}"), CORRUPT_FILE_HINT);
        serde_json::from_str(json).map_err(|error| create_error(error).with_line(self.number))
    }

    fn split_rows(&self) -> Result<Vec<&RawValue>> {
        self.parse_json(&self.text)
    }
}

/// The three lines of a block of genes.
struct Block<'a> {
    summaries: Line<'a>,
    details: Line<'a>,
    sample_values: Line<'a>,
}

impl Block<'_> {
    fn decode_candidates(&self, layout: &Layout, filter: &QueryFilter) -> Result<Vec<StoredGene>> {
        let summaries: Vec<StoredSummary> = self.summaries.parse_json(&self.summaries.text)?;
        let is_candidate =
            summaries.iter().map(|summary| filter.is_candidate(&summary.id, &summary.name)).collect_vec();
        let mut genes = Vec::new();
        if !is_candidate.contains(&true) {
            return Ok(genes);
        }
        let rows = izip!(self.summaries.split_rows()?, self.details.split_rows()?, self.sample_values.split_rows()?);
        for (is_candidate, StoredSummary { id, name, .. }, (summary, detail, values)) in
            izip!(is_candidate, summaries, rows)
        {
            if !is_candidate {
                continue;
            }
            let stored_detail: Option<StoredDetail> = self.details.parse_json(detail.get())?;
            let isoforms = stored_detail.map_or_default(|detail| detail.isoforms);
            let values: Option<SampleValues> = self.sample_values.parse_json(values.get())?;
            let sample_record = encode_sample_record(layout, values.as_ref(), &|isoform, comparison| {
                let result = isoforms.get(isoform).and_then(|isoform| isoform.comparisons.get(comparison));
                result.map_or_default(|result| &result.proportions[..])
            });
            genes.push(StoredGene { id, name, summary: summary.to_owned(), detail: detail.to_owned(), sample_record });
        }
        Ok(genes)
    }
}

fn validate_run_record(directory: &Path, inputs: &Inputs) -> Result<()> {
    let path = directory.join("run.json");
    if !path.exists() {
        return Err(Error::new(directory, "has no run.json", "Give the directory that compare or expression wrote"));
    }
    let text = std::io::read_to_string(inputs.open_bytes(&path)?);
    let record: Value = (text.and_then(|text| Ok(serde_json::from_str(&text)?)))
        .map_err(|error| Error::new(&path, format!("cannot be read: {error}"), CORRUPT_FILE_HINT))?;
    let version = &record["format_version"];
    if version.as_u64() < Some(MIN_RESULT_FORMAT_VERSION) {
        let message = format!("has format version {version}, which has no {VIEWS_FILE}");
        return Err(Error::new(&path, message, "Run the analysis again"));
    }
    Ok(())
}

fn parse_layout(line: &Line) -> Result<Layout> {
    // Another version need not have the fields of `Layout`.
    let version = &line.parse_json::<Value>(&line.text)?["version"];
    if *version != FORMAT_VERSION {
        return Err(Error::new(line.path, format!("has format version {version}"), "Use a newer isodelta"));
    }
    line.parse_json(&line.text)
}

/// Returns the one gene of `candidates` that matches `query` most specifically.
fn resolve_query(directory: &Path, query: &str, candidates: &[StoredGene]) -> Result<StoredGene> {
    let find_match = |gene: &StoredGene| match_gene(query, &gene.id, &gene.name);
    let Some(best_match) = candidates.iter().filter_map(find_match).min() else {
        let hint = "Give a gene_id or gene_name of its expression.tsv";
        return Err(Error::new(directory, format!("has no gene {}", quote_value(query)), hint));
    };
    match &candidates.iter().filter(|gene| find_match(gene) == Some(best_match)).collect_vec()[..] {
        &[gene] => Ok(gene.clone()),
        genes => Err(Error::new(
            directory,
            format!("has several genes called {}", quote_value(query)),
            format!("Give one of their identifiers: {}", format_list(genes.iter().map(|gene| &gene.id))),
        )),
    }
}

/// The options of [`StoredViews::render_svg`].
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FigureOptions {
    /// An index into [`StoredViews::list_comparisons`].
    pub comparison_index: usize,
    /// The width, in units of 1/96 inch.
    pub width: u32,
    /// The maximum number of isoforms per gene; `None` draws all.
    pub max_isoforms: Option<u32>,
}

#[derive(Serialize)]
struct RenderRequest<'a> {
    layout: &'a Layout,
    genes: &'a [StoredGene],
    options: FigureOptions,
}

/// The views of selected genes of a result directory.
#[derive(Debug)]
pub struct StoredViews {
    layout: Layout,
    genes: Vec<StoredGene>,
}

impl StoredViews {
    /// Reads one gene for each of `queries`: an identifier with or without its version, or a symbol.
    ///
    /// # Errors
    /// If `directory` has no valid views, or a query matches no gene or several.
    pub fn read_genes(directory: &Path, queries: &[&str], inputs: &Inputs) -> Result<Self> {
        validate_run_record(directory, inputs)?;
        let path = &directory.join(VIEWS_FILE);
        let create_error = |reason: String| Error::new(path, format!("cannot be read: {reason}"), CORRUPT_FILE_HINT);
        let mut lines = (1..).zip(BufReader::new(inputs.open_bytes(path)?).lines()).map(|(number, text)| match text {
            Ok(text) => Ok(Line { path, number, text }),
            Err(error) => Err(create_error(format!("{error} in line {number}"))),
        });
        let layout = parse_layout(&lines.next().ok_or_else(|| create_error("it is empty".to_owned()))??)?;
        let (filter, mut candidates) = (QueryFilter::new(queries), Vec::new());
        while let Some(summaries) = lines.next().transpose()? {
            let [Some(details), Some(sample_values)] = [lines.next().transpose()?, lines.next().transpose()?] else {
                return Err(create_error(format!("the block at line {} is truncated", summaries.number)));
            };
            candidates.extend(Block { summaries, details, sample_values }.decode_candidates(&layout, &filter)?);
        }
        let genes = queries.iter().map(|query| resolve_query(directory, query, &candidates)).collect::<Result<_>>()?;
        Ok(Self { layout, genes })
    }

    /// The names of the comparisons: the tested term, then each contrast.
    pub fn list_comparisons(&self) -> Vec<&str> {
        self.layout.comparisons.iter().map(|comparison| comparison.name.as_str()).collect()
    }

    /// Renders the genes' figures, stacked vertically, as an SVG file.
    ///
    /// # Errors
    /// If a row of the views is corrupt.
    pub fn render_svg(&self, options: FigureOptions) -> std::result::Result<String, RenderError> {
        let request = RenderRequest { layout: &self.layout, genes: &self.genes, options };
        call_function(
            "#draw/gene_figure.js",
            "renderStoredViews",
            &serde_json::to_string(&request).map_err(RenderError::new)?,
        )
    }
}
