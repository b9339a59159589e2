//! The native part of the R package: the library's [`Call`], with columns as R vectors.

#![allow(missing_docs, reason = "extendr's macros add public functions")]

use extendr_api::prelude::*;
use isodelta_pipeline::call::{Call, Event, Request};
use isodelta_pipeline::frame::{Cells, Column, Frame};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `cells` has doubles or UTF-8 strings, and may have the attribute `baseline`.
fn import_vector(name: &str, cells: &Robj) -> Column {
    let baseline = cells.get_attrib("baseline").and_then(|level| level.as_str().map(str::to_owned));
    let import_text = || Cells::Text(cells.as_str_iter().into_iter().flatten().collect());
    let cells = cells.as_real_slice().map_or_else(import_text, |numbers| Cells::Numbers(numbers.to_vec()));
    Column { name: name.to_owned(), cells, baseline }
}

/// `cells` is one vector, or a list of a numeric matrix and its headers.
fn import_columns((name, cells): (&str, Robj)) -> Vec<Column> {
    let Some(list) = cells.as_list() else { return vec![import_vector(name, &cells)] };
    let [matrix, headers] = [0, 1].map(|index| list.elt(index).unwrap_or_default());
    let row_count = matrix.len() / headers.len().max(1);
    let import_column = |(index, name): (usize, &str)| {
        let range = index * row_count..(index + 1) * row_count;
        let to_double = |&integer: &i32| if integer.is_na() { f64::NAN } else { integer.into() };
        let cells = match matrix.as_real_slice() {
            Some(numbers) => numbers[range].to_vec(),
            None => {
                matrix.as_integer_slice().map_or_default(|integers| integers[range].iter().map(to_double).collect())
            }
        };
        Column { name: name.to_owned(), cells: Cells::Numbers(cells), baseline: None }
    };
    headers.as_str_iter().into_iter().flatten().enumerate().map(import_column).collect()
}

fn export_cells(cells: &Cells) -> Robj {
    match cells {
        Cells::Numbers(numbers) => {
            Doubles::from_values(numbers.iter().map(|&x| if x.is_nan() { Rfloat::na() } else { x.into() })).into()
        }
        Cells::Text(text) => text.iter().map(|cell| if cell.is_empty() { <&str>::na() } else { cell }).collect_robj(),
    }
}

/// Returns a list with the running `call`, or with an `error`.
#[extendr]
fn start_call(command: String, keywords: List, frames: List) -> List {
    let import_keyword = |(keyword, values): (&str, Robj)| {
        (keyword.to_owned(), values.as_str_iter().into_iter().flatten().map(str::to_owned).collect())
    };
    let import_frame = |(keyword, columns): (&str, Robj)| {
        (keyword.to_owned(), Frame(columns.as_list().unwrap_or_default().iter().flat_map(import_columns).collect()))
    };
    let (keywords, frames) = (keywords.iter().map(import_keyword).collect(), frames.iter().map(import_frame).collect());
    match Call::start(Request { command, keywords, frames, results: Vec::new() }) {
        Ok(call) => list!(call = ExternalPtr::new(call)),
        Err(error) => list!(error = error.to_string()),
    }
}

/// Waits up to 100 ms. The list is empty, or has a `message`, a `table` and its `path`, an `error`, or the `summary`.
#[extendr]
fn poll_event(call: ExternalPtr<Call>) -> List {
    match call.poll_event() {
        Event::Pending => List::new(0),
        Event::Message(message) => list!(message = message),
        Event::Done(Err(error)) => list!(error = error.to_string()),
        Event::Done(Ok(summary)) => list!(summary = summary),
        Event::Table(path, Frame(columns)) => {
            let columns: Vec<_> =
                columns.iter().map(|column| (column.name.as_str(), export_cells(&column.cells))).collect();
            list!(path = path.to_str().unwrap_or_default(), table = List::from_pairs(columns))
        }
    }
}

/// Cancels the command, if it is still running.
#[extendr]
fn cancel_call(call: ExternalPtr<Call>) {
    call.cancel();
}

extendr_module! {
    mod isodelta;
    fn start_call;
    fn poll_event;
    fn cancel_call;
}
