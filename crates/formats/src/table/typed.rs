//! Rows whose cells have types, from xlsx, Parquet or a frame.

use std::cell::{Cell, OnceCell};

use crate::Result;

/// The value of one cell.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Text(&'a [u8]),
    Integer(i64),
    Float(f32),
    Double(f64),
}

impl Value<'_> {
    pub const EMPTY: Self = Self::Text(b"");

    #[inline]
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
        }
    }
}

/// A source of typed rows, whose header is an ordinary row.
pub(super) trait TypedRows {
    /// Reads the next row and returns its line number; `None` after the last row.
    fn read_row(&mut self) -> Result<Option<u64>>;

    /// The number of cells in the current row.
    fn cell_count(&self) -> usize;

    /// The value in `column` of the current row; empty beyond the last cell.
    fn get_value(&self, column: usize) -> Value<'_>;

    /// Formats a number that is used as a label.
    fn format_double(&self, value: f64) -> String {
        zmij::Buffer::new().format(value).trim_end_matches(".0").to_owned()
    }
}

/// Typed rows, with a cache of the current row's cells that had to be formatted as labels.
pub(super) struct LabelledRows<'a> {
    pub rows: Box<dyn TypedRows + 'a>,
    labels: Vec<OnceCell<Vec<u8>>>,
    has_labels: Cell<bool>,
}

impl<'a> LabelledRows<'a> {
    pub fn new(rows: Box<dyn TypedRows + 'a>) -> Self {
        Self { rows, labels: Vec::new(), has_labels: Cell::new(false) }
    }

    pub fn read_row(&mut self) -> Result<Option<u64>> {
        let line = self.rows.read_row()?;
        if self.has_labels.take() {
            self.labels.clear();
        }
        self.labels.resize_with(self.rows.cell_count(), OnceCell::new);
        Ok(line)
    }

    /// The cell in `column` as text. Control characters, such as a line break within a cell, become spaces.
    pub fn get_label(&self, column: usize) -> &[u8] {
        let value = self.rows.get_value(column);
        if let Value::Text(text) = value
            && text.iter().all(|&byte| byte >= b' ')
        {
            return text;
        }
        self.has_labels.set(true);
        self.labels[column].get_or_init(|| match value {
            Value::Text(text) => text.iter().map(|&byte| byte.max(b' ')).collect(),
            Value::Integer(value) => value.to_string().into(),
            Value::Float(value) => zmij::Buffer::new().format(value).trim_end_matches(".0").into(),
            Value::Double(value) => self.rows.format_double(value).into(),
        })
    }
}
