//! `isodelta._native`: the library's [`call::Call`] as a Python class, and the command line.

mod frames;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use frames::{PyColumn, export_frame, import_frame};
use isodelta::call::{self, Event, Request};
use isodelta::{Level, ResultInput};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(isodelta, Error, PyValueError, "An invalid input or option, with the command's message.");

/// A message, a table with its path, or the final summary. All are `None` after a timeout.
type PyEvent<'py> = (Option<String>, Option<(PathBuf, Vec<PyColumn<'py>>)>, Option<String>);

fn to_exception(error: isodelta::Error) -> PyErr {
    Error::new_err(error.to_string())
}

/// A result for `evaluate`.
#[derive(FromPyObject)]
enum PyResultInput<'py> {
    /// The name, the index of the level in [`Level::ALL`] if it is known, and the columns.
    Frame(String, Option<usize>, Bound<'py, PyAny>),
    Path(PathBuf),
}

fn import_result(result: PyResultInput) -> PyResult<ResultInput> {
    Ok(match result {
        PyResultInput::Path(path) => ResultInput::Path(path),
        PyResultInput::Frame(name, level_index, columns) => {
            let level = level_index.and_then(|index| Level::ALL.get(index).copied());
            ResultInput::Frame { name, level, frame: import_frame(&columns)? }
        }
    })
}

/// A running command.
#[pyclass(frozen)]
struct Call(Mutex<call::Call>);

impl Call {
    fn lock(&self) -> MutexGuard<'_, call::Call> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(
        command: String,
        keywords: Vec<(String, Vec<String>)>,
        frames: Vec<(String, Bound<PyAny>)>,
        results: Vec<PyResultInput>,
    ) -> PyResult<Self> {
        let frames = frames.into_iter().map(|(option, columns)| Ok((option, import_frame(&columns)?)));
        let (frames, results) =
            (frames.collect::<PyResult<_>>()?, results.into_iter().map(import_result).collect::<PyResult<_>>()?);
        Ok(Self(Mutex::new(call::Call::start(Request { command, keywords, frames, results }).map_err(to_exception)?)))
    }

    /// Waits up to 100 ms for the next event, without the GIL.
    fn poll_event<'py>(&self, py: Python<'py>) -> PyResult<PyEvent<'py>> {
        Ok(match py.detach(|| self.lock().poll_event()) {
            Event::Pending => (None, None, None),
            Event::Message(message) => (Some(message), None, None),
            Event::Table(path, frame) => (None, Some((path, export_frame(py, frame)?)), None),
            Event::Done(summary) => (None, None, Some(summary.map_err(to_exception)?)),
        })
    }

    /// Cancels the command, if it is still running.
    fn cancel(&self, py: Python) {
        py.detach(|| self.lock().cancel());
    }
}

/// Runs a command line, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| isodelta::cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_class::<Call>()
}
