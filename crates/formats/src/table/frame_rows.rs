//! The rows of an in-memory frame. The column names are line 1.

use std::path::Path;

use super::typed::{TypedRows, Value};
use crate::frame::{Cells, Column, Frame};
use crate::{Error, Inputs, Result};

pub(super) struct FrameRows<'a> {
    name: &'a Path,
    columns: &'a [Column],
    row_count: usize,
    line: usize,
    inputs: &'a Inputs,
}

impl<'a> FrameRows<'a> {
    pub fn new(name: &'a Path, frame: &'a Frame, inputs: &'a Inputs) -> Self {
        Self { name, columns: frame.columns(), row_count: frame.row_count(), line: 0, inputs }
    }
}

impl TypedRows for FrameRows<'_> {
    fn read_row(&mut self) -> Result<Option<u64>> {
        self.inputs.check_cancelled().map_err(|error| Error::from_read(self.name, &error))?;
        self.line += 1;
        Ok((self.line <= self.row_count + 1).then_some(self.line as u64))
    }

    fn cell_count(&self) -> usize {
        self.columns.len()
    }

    fn get_value(&self, column: usize) -> Value<'_> {
        let Some(Column { name, cells, .. }) = self.columns.get(column) else { return Value::EMPTY };
        let Some(row) = self.line.checked_sub(2) else { return Value::Text(name.as_bytes()) };
        match cells {
            Cells::Text(cells) => Value::Text(cells.get(row).unwrap_or_default().as_bytes()),
            Cells::Numbers(cells) => match cells.get(row) {
                // Adding zero turns -0 into 0.
                Some(&value) if !value.is_nan() => Value::Double(value + 0.0),
                _ => Value::Text(b"NA"),
            },
        }
    }
}
