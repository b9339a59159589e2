//! A column of the sheet as a design variable: a factor or a numeric covariate.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::aliases::FACTOR_ALIASES;
use super::samples::Sheet;
use crate::table::headers::normalize_header;
use crate::table::numbers::{AMBIGUOUS_COMMA_HINT, NumberError, NumberFormat, parse_number};
use crate::{ErrorList, Result, quote_value};

/// The squares of smaller covariates stay finite.
const MAX_COVARIATE: f64 = 1e100;
/// The distance from a full-width ASCII variant (U+FF01 to U+FF5E) to its ASCII character.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

/// A column of the sheet that has a value for every sample.
#[derive(Clone, Debug)]
pub struct VariableColumn<'a> {
    sheet: &'a Sheet,
    index: usize,
    /// The header as written.
    pub header: &'a str,
    /// The value of each sample.
    pub values: Vec<&'a str>,
    /// The first level, if the column is a factor of a data frame.
    pub baseline: Option<&'a str>,
}

impl Sheet {
    /// Reads the column `name`; see [`Self::resolve_column`].
    pub fn read_variable(&self, name: &str) -> Result<VariableColumn<'_>> {
        let index = self.resolve_column(name)?;
        let values =
            ErrorList::collect_results((0..self.samples.len()).map(|sample| self.require_value(sample, index)))?;
        let baseline = self.declared_types.get(index).and_then(|declared| declared.baseline.as_deref());
        Ok(VariableColumn { sheet: self, index, header: &self.headers[index], values, baseline })
    }
}

/// Removes the differences that typing errors cause. `CD4+` and `CD4-`, or `1.5` and `15`, stay distinct.
fn normalize_level(level: &str) -> String {
    let to_half_width = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - FULL_WIDTH_OFFSET) as u8),
        _ => c,
    };
    let tokens = level.trim_end_matches(['.', ',', ';']).split(|c: char| c.is_whitespace() || c == '_');
    tokens.filter(|token| !token.is_empty()).join(" ").nfc().map(to_half_width).flat_map(char::to_lowercase).collect()
}

impl VariableColumn<'_> {
    fn get_number(&self, sample: usize) -> std::result::Result<f64, NumberError> {
        match self.sheet.samples[sample][0].typed_numbers.get(self.index).copied().flatten() {
            Some(value) if value.is_finite() => Ok(value),
            _ => parse_number(self.values[sample].as_bytes(), self.sheet.number_format),
        }
    }

    /// Whether the column is a numeric covariate: it holds numbers, and neither its header nor its type marks a factor.
    pub fn is_numeric(&self) -> bool {
        let header = normalize_header(self.header);
        let stem = ["id", "no", "nr", "num", "number", "s"].iter().find_map(|suffix| header.strip_suffix(suffix));
        let has_factor_header = header.ends_with("batch")
            || [Some(&*header), stem].iter().flatten().any(|name| FACTOR_ALIASES.contains(name));
        let is_declared_text = self.sheet.declared_types.get(self.index).is_some_and(|declared| declared.is_text);
        let text_count =
            (0..self.values.len()).filter(|&sample| self.get_number(sample) == Err(NumberError::NotNumeric)).count();
        // One non-numeric value among several numbers is a typing error to report, not evidence of a factor.
        !has_factor_header && !is_declared_text && text_count <= usize::from(self.values.len() > 3)
    }

    /// Parses the values as numbers.
    pub fn parse_numbers(&self) -> Result<Vec<f64>> {
        let (has_commas, header) = (self.values.iter().any(|value| value.contains(',')), quote_value(self.header));
        let has_groups = matches!(self.sheet.number_format, NumberFormat::CommaGroups | NumberFormat::PointGroups);
        let parse_value = |(sample, value): (usize, &&str)| {
            if has_commas && value.contains('.') && !has_groups {
                let message = format!("{} has a point, but others in {header} have a comma", quote_value(value));
                let hint = "Write all with a decimal point, and no thousands separator";
                return Err(self.sheet.build_error(sample, message, hint));
            }
            let hint = match self.get_number(sample) {
                Ok(number) if number.abs() < MAX_COVARIATE => return Ok(number),
                Err(NumberError::AmbiguousComma) => AMBIGUOUS_COMMA_HINT.to_owned(),
                _ => format!("Correct it, or write factor({}) in --design", self.header),
            };
            Err(self.sheet.build_error(sample, format!("{} in {header} is not a number", quote_value(value)), hint))
        };
        ErrorList::collect_results(self.values.iter().enumerate().map(parse_value))
    }

    /// Rejects levels that differ only in letter case, punctuation or encoding, since they could be one group or two.
    pub fn reject_similar_levels(&self) -> Result<()> {
        let (mut first_samples, mut errors) = (foldhash::HashMap::default(), ErrorList::default());
        for (sample, value) in self.values.iter().enumerate() {
            let first_sample = *first_samples.entry(normalize_level(value)).or_insert(sample);
            if self.values[first_sample] != *value {
                let [value, other] = [value, self.values[first_sample]].map(quote_value);
                let line = self.sheet.samples[first_sample][0].line;
                let message =
                    format!("{value} differs from {other} on line {line} only in letter case, punctuation or encoding");
                let hint = format!(
                    "Write them identically, or write factor({}) in --design to keep them distinct",
                    self.header
                );
                errors.record_row(Err(self.sheet.build_error(sample, message, hint)))?;
            }
        }
        errors.into_result()
    }
}
