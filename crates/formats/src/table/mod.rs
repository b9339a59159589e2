//! Tables from delimited text, xlsx, Parquet or in-memory columns, behind one row cursor.
//!
//! A typed source keeps its types: a number is formatted only when a reader asks for it as a label.

mod cursor;
mod delimited;
mod frame_rows;
pub(crate) mod headers;
pub(crate) mod numbers;
mod open;
mod parquet;
mod parquet_pages;
pub(crate) mod sample_columns;
mod typed;
mod workbook;

pub(crate) use cursor::Table;
pub(crate) use open::TextOrTable;
