//! The rows of a Parquet file, decoded in batches. The column names are line 1.

use std::io;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use bytes::Bytes;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::parquet_pages::open_column;
use super::typed::{TypedRows, Value};
use crate::{Error, Result, limits};

const CELLS_PER_BATCH: usize = 1 << 16;
/// The value of a nested or otherwise unsupported cell, which appears in the error if a reader needs that cell.
const UNSUPPORTED: Value = Value::Text(b"(neither text nor a scalar number)");

#[derive(Clone)]
enum DecodedCell {
    Scalar(Value<'static>),
    Bytes(ByteArray),
}

impl DecodedCell {
    /// The minimum size as delimited text, to which the expansion limit applies.
    fn estimate_text_length(&self) -> u64 {
        match self {
            Self::Scalar(_) => 2,
            Self::Bytes(bytes) => bytes.len() as u64 + 1,
        }
    }
}

fn decode_values<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    descriptor: &ColumnDescriptor,
    row_count: usize,
    convert: impl Fn(T::T) -> DecodedCell,
) -> ParquetResult<Vec<DecodedCell>> {
    let (mut definition_levels, mut values) = (Vec::new(), Vec::new());
    let (record_count, ..) = reader.read_records(row_count, Some(&mut definition_levels), None, &mut values)?;
    if record_count != row_count {
        return Err(ParquetError::EOF(format!("column {} has fewer rows than its row group", descriptor.name())));
    }
    let mut values = values.into_iter();
    let decode_row = |row: usize| {
        let is_present = definition_levels.get(row).is_none_or(|&level| level == descriptor.max_def_level());
        is_present.then(|| values.next()).flatten().map_or(DecodedCell::Scalar(Value::EMPTY), &convert)
    };
    Ok((0..row_count).map(decode_row).collect())
}

fn decode_column(
    reader: &mut ColumnReader,
    descriptor: &ColumnDescriptor,
    row_count: usize,
) -> ParquetResult<Vec<DecodedCell>> {
    use DecodedCell::Scalar;
    let scale = if descriptor.converted_type() == ConvertedType::DECIMAL { descriptor.type_scale() } else { 0 };
    let convert_integer = |value: i64| {
        Scalar(if scale == 0 { Value::Integer(value) } else { Value::Double(value as f64 / 10_f64.powi(scale)) })
    };
    let convert_flag = |flag: bool| Scalar(Value::Text(if flag { b"true" } else { b"false" }));
    match reader {
        _ if descriptor.max_rep_level() > 0 => Ok(vec![Scalar(UNSUPPORTED); row_count]),
        ColumnReader::BoolColumnReader(reader) => decode_values(reader, descriptor, row_count, convert_flag),
        ColumnReader::Int32ColumnReader(reader) => {
            decode_values(reader, descriptor, row_count, |value| convert_integer(value.into()))
        }
        ColumnReader::Int64ColumnReader(reader) => decode_values(reader, descriptor, row_count, convert_integer),
        ColumnReader::FloatColumnReader(reader) => {
            decode_values(reader, descriptor, row_count, |value| Scalar(Value::Float(value)))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            decode_values(reader, descriptor, row_count, |value| Scalar(Value::Double(value)))
        }
        ColumnReader::ByteArrayColumnReader(reader) => decode_values(reader, descriptor, row_count, DecodedCell::Bytes),
        _ => Ok(vec![Scalar(UNSUPPORTED); row_count]),
    }
}

/// Converts a panic of the `parquet` crate, which does not validate every size in a file, into an error.
fn catch_decoder_panic<T>(decode: impl FnOnce() -> ParquetResult<T>) -> io::Result<T> {
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    result.map_err(|_| io::Error::other("it is not valid Parquet"))?.map_err(io::Error::other)
}

pub(super) struct ParquetRows<'a> {
    path: &'a Path,
    file: SerializedFileReader<Bytes>,
    file_bytes: u64,
    decoded_bytes: u64,
    /// The schema index of each table column.
    column_order: Vec<usize>,
    next_row_group: usize,
    /// The column readers of the current row group.
    readers: Vec<ColumnReader>,
    undecoded_row_count: usize,
    /// The current batch, by column. The first batch is the header.
    batch: Vec<Vec<DecodedCell>>,
    /// The line numbers of the current batch.
    batch_lines: Range<u64>,
    line: u64,
}

impl<'a> ParquetRows<'a> {
    pub fn new(path: &'a Path, bytes: Vec<u8>) -> Result<Self> {
        let file_bytes = bytes.len() as u64;
        let file = catch_decoder_panic(|| SerializedFileReader::new(Bytes::from(bytes)));
        let file = file.map_err(|error| Error::from_read(path, &error))?;
        let metadata = file.metadata().file_metadata();
        limits::ROWS.check_count(path, metadata.num_rows() as usize)?;
        let columns = metadata.schema_descr().columns();
        // pandas stores row names in the last column, and the readers expect them in the first.
        let mut column_order: Vec<usize> = (0..columns.len()).collect();
        column_order.sort_by_key(|&column| columns[column].name() != "__index_level_0__");
        let build_header = |&column: &usize| vec![DecodedCell::Bytes(columns[column].path().string().as_str().into())];
        let batch = column_order.iter().map(build_header).collect();
        Ok(Self {
            path,
            file,
            file_bytes,
            decoded_bytes: 0,
            column_order,
            next_row_group: 0,
            readers: Vec::new(),
            undecoded_row_count: 0,
            batch,
            batch_lines: 1..2,
            line: 0,
        })
    }

    /// Replaces the batch. It is empty at the end of the file.
    fn decode_batch(&mut self) -> ParquetResult<()> {
        self.batch.clear();
        while self.undecoded_row_count == 0 && self.next_row_group < self.file.num_row_groups() {
            let row_group = self.file.get_row_group(self.next_row_group)?;
            let readers = self.column_order.iter().map(|&column| open_column(&*row_group, column));
            self.readers = readers.collect::<ParquetResult<_>>()?;
            self.undecoded_row_count = row_group.metadata().num_rows().try_into()?;
            self.next_row_group += 1;
        }
        let row_count = self.undecoded_row_count.min(CELLS_PER_BATCH / (self.column_order.len() + 1) + 16);
        self.undecoded_row_count -= row_count;
        let schema = self.file.metadata().file_metadata().schema_descr();
        let columns = self.readers.iter_mut().zip(&self.column_order).filter(|_| row_count > 0);
        let columns = columns.map(|(reader, &column)| decode_column(reader, &schema.column(column), row_count));
        self.batch = columns.collect::<ParquetResult<_>>()?;
        self.batch_lines = self.line..self.line + self.batch.first().map_or(0, Vec::len) as u64;
        self.decoded_bytes += self.batch.iter().flatten().map(DecodedCell::estimate_text_length).sum::<u64>();
        Ok(())
    }
}

impl TypedRows for ParquetRows<'_> {
    fn read_row(&mut self) -> Result<Option<u64>> {
        self.line += 1;
        if !self.batch_lines.contains(&self.line) {
            catch_decoder_panic(|| self.decode_batch())
                .and_then(|()| limits::check_expansion(self.decoded_bytes, self.file_bytes))
                .map_err(|error| Error::from_read(self.path, &error).with_line(self.line))?;
        }
        Ok(self.batch_lines.contains(&self.line).then_some(self.line))
    }

    fn cell_count(&self) -> usize {
        self.batch.len()
    }

    fn get_value(&self, column: usize) -> Value<'_> {
        match self.batch.get(column).map(|cells| &cells[(self.line - self.batch_lines.start) as usize]) {
            Some(DecodedCell::Scalar(value)) => *value,
            Some(DecodedCell::Bytes(bytes)) => Value::Text(bytes.data()),
            None => Value::EMPTY,
        }
    }
}
