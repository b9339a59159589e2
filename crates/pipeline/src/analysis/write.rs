//! Writing the result directory: tables, exports, the report and `run.json`.

use std::io;
use std::path::{Path, PathBuf};

use isodelta_formats::output::{ComparisonTables, Destination, FrameReceiver, Staging, TableSink};
use isodelta_report::{Report, ReportInput, VIEWS_FILE};
use isodelta_splicing::SwitchAnnotator;
use isodelta_splicing::table::write_events;
use itertools::chain;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::results::{Analysis, MethodView};
use crate::{Export, Result, ownership};

type WriteContent<'a> = &'a (dyn Fn(TableSink) -> io::Result<()> + Sync);

impl Analysis {
    /// Writes the tables, the report and `run.json`. `output_directory` does not change until all are complete.
    ///
    /// # Errors
    /// Fails if the directory cannot be written, or if a result would replace a file that no earlier run wrote.
    pub fn write(&self, output_directory: &Path) -> Result<()> {
        self.write_outputs(Some(output_directory), None)
    }

    /// Writes to any `output_directory`, and passes each table to any `frames` as soon as it is complete.
    pub(crate) fn write_outputs(&self, output_directory: Option<&Path>, frames: Option<FrameReceiver>) -> Result<()> {
        let (staging, mut stopwatch) = (
            output_directory.map(|directory| Staging::new(directory, ownership::ANALYSIS)).transpose()?,
            self.record.stopwatch.resume(),
        );
        let destination = Destination { files: staging.as_ref(), frames };
        self.write_method_tables(destination, Path::new(""), self.get_primary_method())?;
        for method in self.iter_more_methods() {
            self.write_method_tables(destination, &Path::new("methods").join(method.name), method)?;
        }
        let Some(staging) = staging else { return Ok(()) };
        if self.exports.contains(&Export::IsoformSwitchAnalyzeR) {
            self.write_isoform_switch_analyzer(&staging)?;
        }
        if self.exports.contains(&Export::MultiQc) {
            self.write_multiqc(&staging)?;
        }
        stopwatch.end_stage("write");
        self.write_report(&staging)?;
        stopwatch.end_stage("report");
        staging.write_file(Path::new("run.json"), |writer| {
            self.record.write(writer, self.build_result_fields(), &stopwatch)
        })?;
        Ok(staging.commit_files(&self.record.inputs)?)
    }

    /// Writes the tables of every comparison of `method`, under `method_directory`.
    fn write_method_tables(&self, destination: Destination, method_directory: &Path, method: MethodView) -> Result<()> {
        let MethodView { usage, expression, .. } = method;
        let annotator = SwitchAnnotator::new(&self.catalog, self.transcript_models.as_ref());
        Ok(self.design.comparisons().par_iter().enumerate().try_for_each(|(index, comparison)| {
            let subdirectory = if index == 0 { PathBuf::new() } else { Path::new("contrasts").join(&comparison.name) };
            let tables = ComparisonTables {
                catalog: &self.catalog,
                reads: &self.reads,
                is_proteomics: self.of_proteins,
                name: &comparison.name,
                groups: comparison.groups.iter().map(|group| group.name.as_str()).collect(),
                effects: comparison.effects.iter().map(|effect| effect.name.as_str()).collect(),
            };
            let files: [(&str, WriteContent); 4] = [
                ("expression.tsv", &|sink| tables.write_expression(sink, &expression[index])),
                ("genes.tsv", &|sink| tables.write_genes(sink, &usage[index])),
                ("transcripts.tsv", &|sink| tables.write_transcripts(sink, &usage[index])),
                ("events.tsv", &|sink| {
                    let switches = annotator.annotate_switches(comparison, &usage[index]);
                    write_events(sink, &self.catalog, comparison, &usage[index], &switches)
                }),
            ];
            let files = if usage.is_empty() { &files[..1] } else { &files };
            files.par_iter().try_for_each(|(name, write_content)| {
                destination.write_table(&method_directory.join(&subdirectory).join(name), write_content)
            })
        })?)
    }

    fn write_report(&self, staging: &Staging) -> Result<()> {
        let methods = chain!([self.get_primary_method()], self.iter_more_methods());
        let methods =
            methods.map(|MethodView { name, usage, expression, parameters }| isodelta_report::MethodResults {
                name,
                usage,
                expression,
                usage_parameters: parameters.usage.as_ref(),
                expression_parameters: &parameters.expression,
            });
        // Users send reports to others, so a report has neither the command line nor the input paths.
        let mut record = self.record.select_fields(&["input_kind", "notes", "samples"]);
        record["results"] = json!(self.count_calls(self.get_primary_method()));
        let report = Report::new(&ReportInput {
            design: &self.design,
            catalog: &self.catalog,
            transcript_models: self.transcript_models.as_ref(),
            is_proteomics: self.of_proteins,
            mean_reads: &self.reads,
            methods: methods.collect(),
            samples: &self.samples,
            log_expression: &self.log_expression,
            record,
        });
        let (page_result, views_result) = rayon::join(
            || staging.write_file(Path::new("report.html"), |writer| report.write_page(writer)),
            || staging.write_file(Path::new(VIEWS_FILE), |writer| report.write_views(writer)),
        );
        Ok(page_result.and(views_result)?)
    }

    /// The fields of `run.json` that describe the results.
    fn build_result_fields(&self) -> [(&'static str, Value); 3] {
        let describe_method = |method: MethodView| json!({"method": method.name, "learnt": method.parameters, "results": self.count_calls(method)});
        [
            ("learnt", json!(self.parameters)),
            ("results", json!(self.count_calls(self.get_primary_method()))),
            ("more_methods", self.iter_more_methods().map(describe_method).collect()),
        ]
    }
}
