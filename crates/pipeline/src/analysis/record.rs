//! `run.json`: the command, its options and inputs, and the time of each stage.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use isodelta_formats::Inputs;
use isodelta_stats::design::{Comparison, Design, Variable};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::RunContext;

/// The format version of the result directory.
const FORMAT_VERSION: u32 = 2;

/// Measures the duration of consecutive stages.
#[derive(Clone, Debug)]
pub(crate) struct Stopwatch {
    stage_start: Instant,
    stage_seconds: Vec<(&'static str, f64)>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { stage_start: Instant::now(), stage_seconds: Vec::new() }
    }

    /// Returns a copy whose next stage starts now.
    pub fn resume(&self) -> Self {
        Self { stage_start: Instant::now(), stage_seconds: self.stage_seconds.clone() }
    }

    pub fn end_stage(&mut self, stage: &'static str) {
        let start = std::mem::replace(&mut self.stage_start, Instant::now());
        self.stage_seconds.push((stage, start.elapsed().as_secs_f64()));
    }

    fn to_json(&self) -> Value {
        let total = ("total", self.stage_seconds.iter().map(|stage| stage.1).sum());
        let stages = self.stage_seconds.iter().chain([&total]);
        stages.map(|&(stage, seconds)| (stage, (seconds * 1e3).round() / 1e3)).collect()
    }
}

fn describe_model(design: &Design) -> Value {
    let describe_variable = |variable: &Variable| match variable.is_factor() {
        true => json!({"name": variable.name, "kind": "factor", "levels": variable.levels}),
        false => json!({"name": variable.name, "kind": "numeric"}),
    };
    let describe_comparison = |comparison: &Comparison| {
        json!({
            "name": comparison.name,
            "groups": comparison.groups.iter().map(|group| &group.name).collect_vec(),
            "effects": comparison.effects.iter().map(|effect| &effect.name).collect_vec(),
        })
    };
    json!({
        "formula": design.format_formula(),
        "variables": design.variables().map(describe_variable).collect_vec(),
        "coefficients": design.iter_model_columns().map(|column| column.name).collect_vec(),
        "residual_df": design.residual_df(),
        "tested": describe_comparison(&design.comparisons()[0]),
        "contrasts": design.comparisons()[1..].iter().map(describe_comparison).collect_vec(),
    })
}

/// The fields of `run.json` that are known before the results are written.
#[derive(Debug)]
pub(crate) struct RunRecord {
    fields: Map<String, Value>,
    pub inputs: Arc<Inputs>,
    pub stopwatch: Stopwatch,
}

impl RunRecord {
    pub fn new(
        options: &impl Serialize,
        method: impl Serialize,
        design: &Design,
        run: &RunContext,
        stopwatch: Stopwatch,
    ) -> Self {
        Self { fields: Map::new(), inputs: run.inputs.clone(), stopwatch }
            .with_field("format_version", FORMAT_VERSION)
            .with_field("version", env!("CARGO_PKG_VERSION"))
            .with_field("command", &run.command_line)
            .with_field("options", run.serialize_options(options))
            .with_field("method", method)
            .with_field("threads", rayon::current_num_threads())
            .with_field("model", describe_model(design))
            .with_field("baseline", &design.comparisons()[0].groups[0].name)
            .with_field("inputs", run.inputs.list_digests())
    }

    pub fn with_field(mut self, key: &str, value: impl Serialize) -> Self {
        // A path that is not UTF-8 has no JSON form; `command` still shows it.
        self.fields.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Returns an object of the fields that are named in `keys`.
    pub fn select_fields(&self, keys: &[&str]) -> Value {
        keys.iter().filter_map(|&key| Some((key, self.fields.get(key)?.clone()))).collect()
    }

    /// Writes the fields, then `result_fields`, and then the timings of `stopwatch`.
    pub fn write(
        &self,
        writer: &mut dyn Write,
        result_fields: [(&str, Value); 3],
        stopwatch: &Stopwatch,
    ) -> io::Result<()> {
        let mut fields = self.fields.clone();
        fields.extend(result_fields.map(|(key, value)| (key.to_owned(), value)));
        fields.insert("timings".to_owned(), stopwatch.to_json());
        writeln!(writer, "{:#}", Value::Object(fields))
    }
}
