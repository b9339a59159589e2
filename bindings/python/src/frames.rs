//! Conversion between Python columns and [`Frame`].

use isodelta::frame::{Cells, Column, Frame};
use isodelta::model::Names;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyString};

/// The header, the cells as bytes of doubles or as a list of strings, and a factor's baseline.
pub type PyColumn<'py> = (String, Bound<'py, PyAny>, Option<String>);

fn import_column((name, cells, baseline): PyColumn) -> PyResult<Column> {
    let cells = if let Ok(bytes) = cells.cast::<PyBytes>() {
        Cells::Numbers(bytes.as_bytes().as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect())
    } else {
        let mut text = Names::default();
        for cell in cells.cast::<PyList>()? {
            text.push(cell.str()?.to_str()?);
        }
        Cells::Text(text)
    };
    Ok(Column { name, cells, baseline })
}

/// Consumes an iterable of [`PyColumn`] one at a time, so that Python frees each before it creates the next.
pub fn import_frame(columns: &Bound<PyAny>) -> PyResult<Frame> {
    Ok(Frame(columns.try_iter()?.map(|column| import_column(column?.extract()?)).collect::<PyResult<_>>()?))
}

fn export_column(py: Python, Column { name, cells, baseline }: Column) -> PyResult<PyColumn> {
    let cells = match cells {
        Cells::Numbers(numbers) => {
            let fill_buffer = |buffer: &mut [u8]| {
                buffer.as_chunks_mut().0.iter_mut().zip(&numbers).for_each(|(bytes, x)| *bytes = x.to_ne_bytes());
                Ok(())
            };
            PyByteArray::new_with(py, size_of_val(&numbers[..]), fill_buffer)?.into_any()
        }
        Cells::Text(text) => {
            // Consecutive rows often have the same gene or status, and then reference one Python string.
            let mut previous = ("", None);
            let to_string = |cell| {
                if cell != previous.0 {
                    previous = (cell, (!cell.is_empty()).then(|| PyString::new(py, cell)));
                }
                previous.1.clone()
            };
            PyList::new(py, text.iter().map(to_string))?.into_any()
        }
    };
    Ok((name, cells, baseline))
}

pub fn export_frame(py: Python, Frame(columns): Frame) -> PyResult<Vec<PyColumn>> {
    columns.into_iter().map(|column| export_column(py, column)).collect()
}
