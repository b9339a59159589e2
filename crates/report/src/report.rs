//! Encodes all genes for `report.html` and the views file, within the page's size limit.
//!
//! Genes are encoded in blocks, in parallel. A block's summaries and details are each one gzip member with one line
//! of JSON, which both files use. The page decompresses only the blocks that it displays.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use isodelta_model::GeneId;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::Serialize;

use crate::design_text::{ComparisonText, describe_comparisons};
use crate::diagnostics::{DiagnosticSection, build_diagnostics};
use crate::html::{PageData, Section, write_html};
use crate::input::ReportInput;
use crate::methods_text::{VERSION, format_methods, list_references};
use crate::quality::{Quality, build_quality};
use crate::sample_record::{EMPTY_RECORD, encode_sample_record};
use crate::scripts::MODULES;
use crate::views::layout::Layout;
use crate::views::{GeneRows, ViewBuilder};

const GENES_PER_BLOCK: usize = 1024;
/// In base64 and with the scripts, this much data gives a page of under 10 MB.
const MAX_DATA_BYTES: usize = 7_000_000;
/// Details and sample records may use this fraction of the limit, even if the summaries then exceed the rest.
const MIN_OPTIONAL_FRACTION: f64 = 0.15;
/// The fraction of the remaining capacity that details cannot take from sample records.
const RESERVED_RECORD_FRACTION: f64 = 0.3;
/// Significant genes compress less well than the average, so the estimated capacity for details is reduced.
const DETAIL_CAPACITY_FACTOR: f64 = 0.85;

fn compress_line(mut line: Vec<u8>) -> Vec<u8> {
    line.push(b'\n');
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&line).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
}

fn encode_json_line(value: &impl Serialize) -> Vec<u8> {
    compress_line(serde_json::to_vec(value).expect("all map keys are strings"))
}

fn count_bytes(buffers: &[Vec<u8>]) -> usize {
    buffers.iter().map(Vec::len).sum()
}

fn map_blocks<T: Send>(input: &ReportInput, encode_block: impl Fn(&[GeneId]) -> T + Sync) -> Vec<T> {
    input.iter_genes().collect_vec().par_chunks(GENES_PER_BLOCK).with_max_len(1).map(&encode_block).collect()
}

/// Selects the longest prefix of `ranking` whose `costs` sum to at most `capacity`. Returns one flag per gene.
fn select_top_genes(ranking: &[usize], costs: &[usize], capacity: usize) -> Vec<bool> {
    let (mut is_selected, mut total_cost) = (vec![false; costs.len()], 0);
    for &gene in ranking {
        total_cost += costs[gene];
        is_selected[gene] = total_cost <= capacity;
    }
    is_selected
}

#[derive(Serialize)]
struct PageText {
    version: &'static str,
    comparisons: Vec<ComparisonText>,
    references: Vec<&'static str>,
    methods: String,
}

/// The page's data that is not per gene.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    layout: &'a Layout,
    genes_per_block: usize,
    record: &'a serde_json::Value,
    text: PageText,
    quality: Quality,
    diagnostics: Vec<DiagnosticSection>,
}

fn build_page_data(input: &ReportInput, layout: &Layout) -> PageData {
    let methods = format_methods(input);
    let comparisons = describe_comparisons(input.design);
    let metadata = Metadata {
        layout,
        genes_per_block: GENES_PER_BLOCK,
        record: &input.record,
        text: PageText { version: VERSION, comparisons, references: list_references(&methods), methods },
        quality: build_quality(input),
        diagnostics: build_diagnostics(input),
    };
    let metadata_json = serde_json::to_string(&metadata).expect("all map keys are strings");
    PageData { metadata_json, modules: encode_json_line(&MODULES) }
}

struct EncodedBlock {
    summaries: Vec<u8>,
    details: Vec<u8>,
    sample_values: Vec<u8>,
    /// One record per gene.
    sample_records: Vec<Vec<u8>>,
}

fn encode_block(builder: &ViewBuilder, layout: &Layout, genes: &[GeneId]) -> EncodedBlock {
    let (mut summaries, mut details) = (Vec::new(), Vec::new());
    let (mut sample_values, mut sample_records) = (Vec::new(), Vec::new());
    for &gene in genes {
        let GeneRows { summary, detail } = builder.build_rows(gene);
        let values = builder.build_sample_values(gene);
        sample_records.push(encode_sample_record(layout, values.as_ref(), &|isoform, comparison| {
            detail.as_ref().map_or_default(|detail| &detail.isoforms[isoform].comparisons[comparison].proportions[..])
        }));
        summaries.push(summary);
        details.push(detail);
        sample_values.push(values);
    }
    EncodedBlock {
        summaries: encode_json_line(&summaries),
        details: encode_json_line(&details),
        sample_values: encode_json_line(&sample_values),
        sample_records,
    }
}

/// Encodes the details of the most significant genes only, in about `size_fraction` of their complete size.
fn encode_top_details(input: &ReportInput, builder: &ViewBuilder, size_fraction: f64) -> Vec<Vec<u8>> {
    let row_counts = input.iter_genes().map(|gene| builder.count_plotted_rows(gene)).collect_vec();
    let row_capacity = DETAIL_CAPACITY_FACTOR * size_fraction * row_counts.iter().sum::<usize>() as f64;
    let is_selected = select_top_genes(&builder.rank_genes(), &row_counts, row_capacity as usize);
    let build_detail = |&gene: &GeneId| if is_selected[gene.index()] { builder.build_rows(gene).detail } else { None };
    map_blocks(input, |genes| encode_json_line(&genes.iter().map(build_detail).collect_vec()))
}

/// Empties the records of the least significant genes, so that `records` have at most `capacity` bytes.
fn trim_sample_records(records: &mut [Vec<u8>], builder: &ViewBuilder, capacity: usize) {
    let costs = records.iter().map(|record| record.len() - EMPTY_RECORD.len()).collect_vec();
    let capacity = capacity.saturating_sub(records.len() * EMPTY_RECORD.len());
    for (record, is_selected) in records.iter_mut().zip(select_top_genes(&builder.rank_genes(), &costs, capacity)) {
        if !is_selected {
            *record = EMPTY_RECORD.to_vec();
        }
    }
}

/// The encoded content of `report.html` and of the views file.
#[derive(Debug)]
pub struct Report {
    layout: Layout,
    page_data: PageData,
    summaries: Vec<Vec<u8>>,
    details: Vec<Vec<u8>>,
    /// The page's details, if the complete ones exceed its capacity.
    trimmed_details: Option<Vec<Vec<u8>>>,
    /// For the views file only.
    sample_values: Vec<Vec<u8>>,
    /// For the page only.
    sample_records: Vec<Vec<u8>>,
}

impl Report {
    /// Encodes `input` on the current rayon thread pool.
    pub fn new(input: &ReportInput) -> Self {
        Self::with_size_limit(input, MAX_DATA_BYTES)
    }

    fn with_size_limit(input: &ReportInput, max_bytes: usize) -> Self {
        let layout = Layout::new(input);
        let builder = ViewBuilder::new(input);
        let (page_data, blocks) = rayon::join(
            || build_page_data(input, &layout),
            || map_blocks(input, |genes| encode_block(&builder, &layout, genes)),
        );
        let [mut summaries, mut details, mut sample_values, mut records] = [const { Vec::new() }; 4];
        for block in blocks {
            summaries.push(block.summaries);
            details.push(block.details);
            sample_values.push(block.sample_values);
            records.extend(block.sample_records);
        }

        let required_bytes = page_data.metadata_json.len() + count_bytes(&summaries);
        let capacity =
            max_bytes.saturating_sub(required_bytes).max((MIN_OPTIONAL_FRACTION * max_bytes as f64) as usize);
        let detail_capacity =
            capacity - count_bytes(&records).min((RESERVED_RECORD_FRACTION * capacity as f64) as usize);
        let trimmed_details = (count_bytes(&details) > detail_capacity)
            .then(|| encode_top_details(input, &builder, detail_capacity as f64 / count_bytes(&details) as f64));
        let record_capacity = capacity.saturating_sub(count_bytes(trimmed_details.as_ref().unwrap_or(&details)));
        if count_bytes(&records) > record_capacity {
            trim_sample_records(&mut records, &builder, record_capacity);
        }
        let sample_records = records.chunks(GENES_PER_BLOCK).map(<[_]>::concat).collect();
        Self { layout, page_data, summaries, details, trimmed_details, sample_values, sample_records }
    }

    fn list_page_sections(&self) -> [Section<'_>; 3] {
        [
            Section { class_name: "summaries", blocks: &self.summaries },
            Section { class_name: "details", blocks: self.trimmed_details.as_ref().unwrap_or(&self.details) },
            Section { class_name: "sample-records", blocks: &self.sample_records },
        ]
    }

    /// Writes `report.html`.
    pub fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        write_html(out, &self.page_data, &self.list_page_sections())
    }

    /// Writes the views file: a line with the layout, then each block's summaries, details and sample values.
    pub fn write_views(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&encode_json_line(&self.layout))?;
        for (summaries, details, sample_values) in izip!(&self.summaries, &self.details, &self.sample_values) {
            [summaries, details, sample_values].iter().try_for_each(|line| out.write_all(line))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use isodelta_methods::parameters::FittedParameters;
    use isodelta_model::results::{GeneExpression, TestResult};
    use isodelta_model::{Catalog, Gene, TranscriptEntry};
    use isodelta_stats::design::{Design, Formula, Variable};
    use rand::{RngExt, SeedableRng};
    use serde_json::{Value, json};

    use super::*;
    use crate::MethodResults;

    #[test]
    fn page_over_size_limit_keeps_records_of_most_significant_genes() {
        let (gene_count, sample_count, max_bytes) = (2500, 40, 100_000);
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let ids = (0..gene_count).map(|index| format!("g{index:04}")).collect_vec();
        let genes = ids.iter().map(|id| Gene { id, name: "" }).collect_vec();
        let transcripts =
            (0..gene_count).map(|index| TranscriptEntry { name: "", gene_index: Some(index) }).collect_vec();
        let (catalog, _) = Catalog::new(&genes, &transcripts);
        // The p-value decreases with the gene's index.
        let build_result =
            |index| GeneExpression { test: Ok(TestResult::new(-0.01 * index as f64)), changes: Vec::new() };
        let expression = &[(0..gene_count).map(build_result).collect()];
        let condition = Variable::new_factor("condition", &["A", "B"].repeat(sample_count / 2));
        let input = ReportInput {
            design: &Design::new(&Formula::parse("~ condition").unwrap(), vec![condition], &[], false).unwrap(),
            catalog: &catalog,
            transcript_models: None,
            is_proteomics: false,
            mean_reads: &vec![100.0; gene_count],
            methods: vec![MethodResults {
                name: "linear",
                usage: &[],
                expression,
                usage_parameters: None,
                expression_parameters: &FittedParameters::None,
            }],
            samples: &[],
            log_expression: &(0..gene_count)
                .map(|_| (0..sample_count).map(|_| rng.random_range(3.0..6.0)).collect())
                .collect_vec(),
            record: json!({"samples": vec![json!({"name": "s"}); sample_count]}),
        };

        let report = Report::with_size_limit(&input, max_bytes);
        assert!(
            report.list_page_sections().iter().map(|section| count_bytes(section.blocks)).sum::<usize>() <= max_bytes
        );
        let [first_block, .., last_block] = &report.sample_records[..] else { panic!("expected several blocks") };
        assert_eq!(*first_block, EMPTY_RECORD.repeat(GENES_PER_BLOCK));
        assert!(last_block.len() > sample_count * (gene_count % GENES_PER_BLOCK));
        for block in &report.sample_values {
            let rows: Vec<Value> = serde_json::from_reader(flate2::read::GzDecoder::new(&block[..])).unwrap();
            assert!(rows.iter().all(Value::is_array), "the views file must keep every gene's values");
        }
    }
}
