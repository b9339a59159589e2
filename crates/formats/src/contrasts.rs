//! Contrast sheets in the layouts of nf-core/rnasplice and nf-core/differentialabundance, and the latter's YAML.
//!
//! The two layouts order the baseline and the treatment differently, so columns are found by header only.

use std::io::Read;

use serde::Deserialize;

use crate::input::Text;
use crate::table::headers::{find_column, has_column};
use crate::table::{Table, TextOrTable};
use crate::{Error, ErrorList, Inputs, Result, Source, format_list, limits};

const NAME_ALIASES: &[&str] = &["contrast", "id", "name"];
const TREATMENT_ALIASES: &[&str] = &["treatment", "target", "numerator", "case"];
const BASELINE_ALIASES: &[&str] = &["control", "reference", "baseline", "denominator"];
/// Enough for a thousand contrasts.
const MAX_YAML_BYTES: usize = 1 << 17;
/// The YAML parser's time is quadratic in the nesting depth, which this bounds.
const MAX_YAML_BRACKETS: usize = 4000;

/// One contrast of a sheet. Missing cells are empty strings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ContrastRow {
    /// The line number; `None` for YAML.
    pub line: Option<u64>,
    /// The name of its result directory.
    pub name: String,
    /// The factor whose levels it compares.
    pub variable: String,
    /// The treatment level.
    pub treatment: String,
    /// The baseline level.
    pub baseline: String,
    /// The columns that the design must adjust for.
    pub blocking: Vec<String>,
}

#[derive(Deserialize)]
struct YamlDocument {
    contrasts: Vec<YamlContrast>,
}

/// Unknown keys, such as `formula` or `exclude_samples_col`, are rejected because they request another model.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct YamlContrast {
    #[serde(default)]
    id: String,
    /// The variable, the baseline and the treatment.
    comparison: [String; 3],
    blocking_factors: Option<Vec<String>>,
}

fn read_yaml(text: Text) -> Result<Vec<ContrastRow>> {
    let (path, mut bytes) = (text.path, Vec::new());
    let result = text.into_reader().take(MAX_YAML_BYTES as u64 + 1).read_to_end(&mut bytes);
    result.map_err(|error| Error::from_read(path, &error))?;
    if bytes.len() > MAX_YAML_BYTES || memchr::memchr2_iter(b'[', b'{', &bytes).count() > MAX_YAML_BRACKETS {
        let message =
            format!("is over the limit for YAML of {} kB or {MAX_YAML_BRACKETS} brackets", MAX_YAML_BYTES >> 10);
        return Err(Error::new(path, message, "Give the contrasts as a table"));
    }
    let hint = "Give each contrast `comparison: [variable, reference, target]`, and any formula with --design";
    let document: YamlDocument = serde_yaml_ng::from_slice(&bytes).map_err(|error| Error::new(path, error, hint))?;
    let convert_contrast = |contrast: YamlContrast| {
        let [variable, baseline, treatment] = contrast.comparison;
        let blocking = contrast.blocking_factors.unwrap_or_default();
        ContrastRow { line: None, name: contrast.id, variable, treatment, baseline, blocking }
    };
    Ok(document.contrasts.into_iter().map(convert_contrast).collect())
}

fn is_header(row: &[String]) -> bool {
    has_column(row, TREATMENT_ALIASES) && has_column(row, BASELINE_ALIASES)
}

fn read_table(mut table: Table) -> Result<Vec<ContrastRow>> {
    let path = table.path;
    let headers = table.find_header(&is_header, &|row| {
        let message = format!("no header has `treatment` and `control`; found {}", format_list(row));
        Error::new(path, message, "Start the sheet with `contrast,treatment,control`")
    })?;
    let is_present = |cell: &&str| !["", "NA"].contains(cell);
    let (mut rows, mut errors) = (Vec::new(), ErrorList::default());
    while table.advance_row()? {
        if table.collect_row()? == headers {
            continue;
        }
        let get_cell = |aliases: &[&str]| table.get_optional_text(find_column(&headers, aliases));
        let blocking = get_cell(&["blocking"])?.split(';').map(str::trim).filter(is_present);
        if is_present(&get_cell(&["excludesamplescol"])?) {
            let hint = "Every contrast is fitted on all samples: give a sample sheet without the excluded ones";
            errors.record_row(Err(table.build_error("the contrast excludes samples", hint)))?;
        }
        limits::CONTRASTS.check_count(path, rows.len() + 1)?;
        rows.push(ContrastRow {
            line: Some(table.line),
            name: get_cell(NAME_ALIASES)?.to_owned(),
            variable: get_cell(&["variable", "factor"])?.to_owned(),
            treatment: get_cell(TREATMENT_ALIASES)?.to_owned(),
            baseline: get_cell(BASELINE_ALIASES)?.to_owned(),
            blocking: blocking.map(str::to_owned).collect(),
        });
    }
    errors.into_result().map(|()| rows)
}

/// Reads a contrast sheet, as a table or as YAML.
pub fn read_contrasts(source: Source, inputs: &Inputs) -> Result<Vec<ContrastRow>> {
    // A sample sheet in the same workbook can have `treatment` and `control` as values, so a name is required too.
    let is_worksheet_header = |row: &[String]| is_header(row) && has_column(row, NAME_ALIASES);
    let rows = match TextOrTable::open_matching(source, inputs, &is_worksheet_header)? {
        TextOrTable::Text(text) if text.iter_first_lines().any(|line| line.starts_with(b"contrasts:")) => {
            read_yaml(text)?
        }
        input => read_table(input.into_table())?,
    };
    if rows.is_empty() {
        return Err(Error::new(source.name(), "lists no contrasts", "Add a row for each"));
    }
    Ok(rows)
}
