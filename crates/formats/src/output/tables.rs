//! `genes.tsv`, `transcripts.tsv` and `expression.tsv`.

use std::io;

use isodelta_model::results::{
    Estimate, GeneExpression, MethodColumn, MethodValues, Test, TestResult, Usage, get_status_label, rank_by_pvalue,
};
use isodelta_model::{Catalog, GeneId, TranscriptId};
use itertools::chain;

use super::destination::TableSink;
use super::row::{Row, write_rows};

const TEST_COLUMNS: [&str; 3] = ["pvalue", "padj", "status"];

/// Writes the tables of one comparison.
#[derive(Clone, Debug)]
pub struct ComparisonTables<'a> {
    /// The genes and transcripts.
    pub catalog: &'a Catalog,
    /// Each transcript's mean read count per sample.
    pub reads: &'a [f64],
    /// Whether the genes are proteins, the transcripts their peptides, and the reads intensities.
    pub is_proteomics: bool,
    /// The name of the comparison.
    pub name: &'a str,
    /// The names of its groups.
    pub groups: Vec<&'a str>,
    /// The names of its effects.
    pub effects: Vec<&'a str>,
}

impl Row {
    fn push_test(&mut self, test: &Test) -> &mut Self {
        let result = test.ok();
        self.push_exact(result.map(TestResult::pvalue)).push_exact(result.map(|result| result.padj));
        self.push_text(get_status_label(test))
    }

    fn push_estimate(&mut self, estimate: Option<Estimate>) -> &mut Self {
        self.push_rounded(estimate.map(|estimate| estimate.value))
            .push_rounded(estimate.map(|estimate| estimate.low))
            .push_rounded(estimate.map(|estimate| estimate.high))
    }

    fn push_method_cells(&mut self, columns: &[MethodColumn], row_index: usize) {
        for column in columns {
            match &column.values {
                MethodValues::Numbers(values) => self.push_rounded(Some(values[row_index])),
                MethodValues::Labels(labels) => self.push_text(&labels[row_index]),
            };
        }
    }
}

impl ComparisonTables<'_> {
    fn push_gene<'r>(&self, row: &'r mut Row, gene: Option<GeneId>) -> &'r mut Row {
        let gene = gene.map(|gene| self.catalog.gene(gene));
        row.push_text(gene.map_or("", |gene| gene.id)).push_text(gene.map_or("", |gene| gene.name))
    }

    fn sum_gene_reads(&self, gene: GeneId) -> Option<f64> {
        self.reads[self.catalog.transcripts_of(gene)].iter().copied().reduce(|sum, reads| sum + reads)
    }

    /// The name of the `effect` that a row reports; without one, that of the only effect or of the comparison.
    fn get_effect_name(&self, effect: Option<usize>) -> &str {
        effect.or((self.effects.len() == 1).then_some(0)).map_or(self.name, |effect| self.effects[effect])
    }

    /// Writes `genes.tsv`.
    pub fn write_genes(&self, sink: TableSink, usage: &Usage) -> io::Result<()> {
        let header = chain!(
            ["gene_id", "gene_name"],
            TEST_COLUMNS,
            ["reads", "transcript_up", "transcript_down", "switch", "comparison"],
            usage.gene_columns.iter().map(|column| column.name.as_str()),
        );
        write_rows(sink, header, &rank_by_pvalue(usage.genes.iter().map(|gene| &gene.test)), |&index, row| {
            let (gene, switch) = (GeneId::new(index), usage.genes[index].switch);
            self.push_gene(row, Some(gene)).push_test(&usage.genes[index].test).push_rounded(self.sum_gene_reads(gene));
            row.push_text(switch.map_or("", |switch| self.catalog.transcript(switch.up)))
                .push_text(switch.map_or("", |switch| self.catalog.transcript(switch.down)))
                .push_rounded(switch.map(|switch| switch.size))
                .push_text(self.get_effect_name(switch.map(|switch| switch.effect)))
                .push_method_cells(&usage.gene_columns, index);
        })
    }

    /// Writes `transcripts.tsv`.
    pub fn write_transcripts(&self, sink: TableSink, usage: &Usage) -> io::Result<()> {
        let proportion_headers: Vec<String> = self.groups.iter().map(|group| format!("share_{group}")).collect();
        let header = chain!(
            ["transcript_id", "gene_id", "gene_name"],
            TEST_COLUMNS,
            ["padj_stagewise", "reads"],
            proportion_headers.iter().map(String::as_str),
            ["difference", "difference_low", "difference_high", "comparison"],
            usage.transcript_columns.iter().map(|column| column.name.as_str()),
        );
        write_rows(sink, header, &rank_by_pvalue(usage.transcripts.iter().map(|result| &result.test)), |&index, row| {
            let (transcript, result) = (TranscriptId::new(index), &usage.transcripts[index]);
            row.push_text(self.catalog.transcript(transcript));
            self.push_gene(row, self.catalog.gene_of(transcript)).push_test(&result.test);
            row.push_exact(result.stagewise).push_rounded(Some(self.reads[index]));
            let proportions = result.proportions.as_deref();
            for group in 0..self.groups.len() {
                row.push_rounded(proportions.and_then(|proportions| proportions.by_group[group]));
            }
            let difference = proportions.and_then(|proportions| proportions.difference);
            row.push_estimate(difference)
                .push_text(self.get_effect_name(difference.map(|difference| difference.effect)))
                .push_method_cells(&usage.transcript_columns, index);
        })
    }

    /// Writes `expression.tsv`. With several effects, each also has its own column.
    pub fn write_expression(&self, sink: TableSink, genes: &[GeneExpression]) -> io::Result<()> {
        let listed_effects = if self.effects.len() > 1 { &self.effects[..] } else { &[] };
        let effect_headers: Vec<String> = listed_effects.iter().map(|effect| format!("log2fc_{effect}")).collect();
        let abundance_headers: &[&str] = if self.is_proteomics { &["intensity", "peptides"] } else { &["reads"] };
        let header = chain!(
            ["gene_id", "gene_name", "log2fc", "log2fc_low", "log2fc_high"],
            TEST_COLUMNS,
            abundance_headers.iter().copied(),
            ["comparison"],
            effect_headers.iter().map(String::as_str),
        );
        write_rows(sink, header, &rank_by_pvalue(genes.iter().map(|gene| &gene.test)), |&index, row| {
            let (gene, GeneExpression { test, changes }) = (GeneId::new(index), &genes[index]);
            let largest = Estimate::find_largest(changes.iter().copied());
            self.push_gene(row, Some(gene))
                .push_estimate(largest)
                .push_test(test)
                .push_rounded(self.sum_gene_reads(gene));
            if self.is_proteomics {
                row.push_exact(Some(self.catalog.transcripts_of(gene).len() as f64));
            }
            row.push_text(self.get_effect_name(largest.map(|change| change.effect)));
            for effect in 0..listed_effects.len() {
                row.push_rounded(changes.iter().find(|change| change.effect == effect).map(|change| change.value));
            }
        })
    }
}
