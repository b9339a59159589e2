//! `--export multiqc`: custom-content sections for MultiQC.

use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::Staging;
use serde_json::{Map, Value, json};

use super::results::Analysis;
use super::summary::ComparisonCalls;

struct Section {
    id: &'static str,
    name: &'static str,
    description: &'static str,
    plot_type: &'static str,
    data: Value,
}

impl Section {
    fn write(self, staging: &Staging) -> Result<()> {
        let id = format!("isodelta_{}", self.id);
        let content = json!({
            "id": id,
            "parent_id": "isodelta",
            "parent_name": "isodelta",
            "section_name": self.name,
            "description": self.description,
            "plot_type": self.plot_type,
            "pconfig": {"id": format!("{id}_plot"), "title": format!("isodelta: {}", self.name)},
            "data": self.data,
        });
        staging.write_file(&Path::new("multiqc").join(format!("{id}_mqc.json")), |writer| write!(writer, "{content:#}"))
    }
}

/// Converts an entry of `samples` in `run.json` to the sample's name and its reads by status.
fn build_reads_row(sample: &Value) -> (&str, Value) {
    let mut reads = Map::from_iter([("tested".to_owned(), sample["reads_used"].clone())]);
    reads.extend(sample["reads_set_aside"].as_object().cloned().unwrap_or_default());
    (sample["name"].as_str().unwrap_or_default(), Value::Object(reads))
}

fn build_changes_row(calls: ComparisonCalls<'_>) -> (&str, Value) {
    let [genes, transcripts] = [calls.genes, calls.transcripts].map(|count| Some(count?.called));
    (
        calls.comparison,
        json!({"Isoform mix": genes, "Transcript share": transcripts, "Expression": calls.expression.called}),
    )
}

impl Analysis {
    pub(super) fn write_multiqc(&self, staging: &Staging) -> Result<()> {
        let record = self.record.select_fields(&["samples"]);
        let sections = [
            Section {
                id: "reads",
                name: "Reads",
                description: "Reads in genes whose isoform mix was tested, and why the rest were not.",
                plot_type: "bargraph",
                data: record["samples"].as_array().into_iter().flatten().map(build_reads_row).collect(),
            },
            Section {
                id: "changes",
                name: "Changes",
                description: "Genes and transcripts that change in each comparison, at 5% FDR.",
                plot_type: "table",
                data: self.count_calls(self.get_primary_method()).into_iter().map(build_changes_row).collect(),
            },
        ];
        sections.into_iter().try_for_each(|section| section.write(staging))
    }
}
