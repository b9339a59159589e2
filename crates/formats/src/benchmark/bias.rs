//! The position-bias table of EmpiReS: a transcript, its length, and the number of reads that start at each position.

use std::io::{self, Write};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::input::decode_utf8;
use crate::output::write_rows;
use crate::table::TextOrTable;
use crate::{Error, Inputs, Result, Source, quote_value};

const LAYOUT_HINT: &str = "Give each line a transcript, its length, and the comma-separated reads at each position";
/// Before the first template, a line with fewer numbers is a title or a header.
const MIN_TEMPLATE_FIELDS: usize = 10;

/// The fragment start positions observed on one real transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BiasTemplate {
    /// The transcript name.
    pub name: String,
    /// The number of fragments that start at each position, from the 5' end.
    pub starts: Vec<u32>,
}

/// Reads a position-bias table, skipping any title or header.
pub fn read_bias_templates(source: Source, inputs: &Inputs) -> Result<Vec<BiasTemplate>> {
    let (path, mut templates) = (source.name(), Vec::new());
    TextOrTable::open(source, inputs)?.for_each_record(|cells| {
        let mut fields = cells.iter().flat_map(|cell| cell.fields_with(|c| c.is_whitespace() || ",;\"".contains(c)));
        let Some(name) = fields.next().filter(|name| name[0] != b'#') else { return Ok(()) };
        let fields = fields.collect_vec();
        let parse_count = |field: &&[u8]| {
            let value = fast_float2::parse(field).ok().filter(|value: &f64| (0.0..4e9).contains(value));
            value.map(|value| value.round() as u32).ok_or_else(|| {
                Error::new(path, format!("{} of {} is not a count", quote_value(field), quote_value(name)), LAYOUT_HINT)
            })
        };
        if templates.is_empty() && (fields.len() < MIN_TEMPLATE_FIELDS || parse_count(&fields[0]).is_err()) {
            return Ok(());
        }
        let numbers: Vec<u32> = fields.iter().map(parse_count).try_collect()?;
        let (&length, starts) = numbers.split_first().unwrap_or((&0, &[]));
        if length == 0 || length as usize != starts.len() {
            let message = format!("{} has length {length} but {} positions", quote_value(name), starts.len());
            return Err(Error::new(path, message, LAYOUT_HINT));
        }
        templates.push(BiasTemplate { name: decode_utf8(name, path)?.to_owned(), starts: starts.to_vec() });
        Ok(())
    })?;
    if templates.is_empty() { Err(Error::new(path, "has no templates", LAYOUT_HINT)) } else { Ok(templates) }
}

/// Writes a position-bias table, which has no header.
pub fn write_bias_templates(writer: &mut dyn Write, templates: &[BiasTemplate]) -> io::Result<()> {
    let mut text = Vec::new();
    write_rows(&mut text, [""], templates, |BiasTemplate { name, starts }, row| {
        row.push_text(name).push_exact(Some(starts.len() as f64)).push_text(&starts.iter().join(","));
    })?;
    let (_, rows) = text.split_once_str("\n").unwrap_or_default();
    writer.write_all(rows)
}
