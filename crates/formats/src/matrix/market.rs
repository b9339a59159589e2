//! MatrixMarket files: a banner, a size line, and then entries with one-based indices.

use std::path::Path;

use bstr::ByteSlice;

use crate::input::Text;
use crate::limits::MAX_VALUE;
use crate::table::numbers::take_integer;
use crate::{Error, Result, quote_value};

pub(crate) const BANNER: &str = "%%MatrixMarket";
const CORRUPT_HINT: &str = "The file is truncated or corrupt: copy or generate it again";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// Each entry has its row and column.
    Coordinate,
    /// All values in column-major order, without indices.
    Array,
}

/// The content of the banner and the size line.
struct Shape {
    layout: Layout,
    row_count: u64,
    column_count: u64,
    entry_count: u64,
}

struct Entry {
    row: u64,
    column: u64,
    value: f64,
}

fn parse_banner(line: &[u8], path: &Path) -> Result<Layout> {
    match line.to_str_lossy().to_ascii_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["%%matrixmarket", "matrix", "coordinate", "real" | "integer", "general"] => Ok(Layout::Coordinate),
        ["%%matrixmarket", "matrix", "array", "real" | "integer", "general"] => Ok(Layout::Array),
        _ => {
            let message = format!("{} does not declare a general matrix of numbers", quote_value(line));
            Err(Error::new(path, message, "Give one that starts `%%MatrixMarket matrix coordinate real general`"))
        }
    }
}

#[inline]
fn take_field(line: &mut &[u8]) -> Option<u64> {
    take_integer(line).inspect(|_| *line = line.trim_ascii_start())
}

impl Shape {
    fn parse(mut line: &[u8], layout: Layout) -> Option<Self> {
        let (row_count, column_count) = (take_field(&mut line)?, take_field(&mut line)?);
        let entry_count = match layout {
            Layout::Coordinate => take_field(&mut line)?,
            Layout::Array => row_count.checked_mul(column_count)?,
        };
        line.is_empty().then_some(Self { layout, row_count, column_count, entry_count })
    }

    fn validate_dimensions(&self, cell_count: u64, feature_count: u64, path: &Path) -> Result<()> {
        let Self { row_count, column_count, entry_count, .. } = *self;
        if ![(cell_count, feature_count), (feature_count, cell_count)].contains(&(row_count, column_count)) {
            let message = format!(
                "declares {row_count} rows and {column_count} columns, but the files beside it name {cell_count} cells \
                 or samples, and {feature_count} features or classes"
            );
            return Err(Error::new(path, message, "Give the files of one run, and the lists without headers"));
        }
        if entry_count > row_count * column_count {
            let message = format!("declares {entry_count} entries in {row_count} rows and {column_count} columns");
            return Err(Error::new(path, message, CORRUPT_HINT));
        }
        Ok(())
    }

    /// Parses the entry at `entry_index`, with zero-based indices.
    #[inline]
    fn parse_entry(&self, mut line: &[u8], entry_index: u64) -> Option<Entry> {
        let (row, column) = match self.layout {
            Layout::Coordinate => (take_field(&mut line)?.checked_sub(1)?, take_field(&mut line)?.checked_sub(1)?),
            Layout::Array => (entry_index.checked_rem(self.row_count)?, entry_index / self.row_count),
        };
        let value = fast_float2::parse(line).ok().filter(|value| (0.0..MAX_VALUE).contains(value))?;
        (row < self.row_count && column < self.column_count).then_some(Entry { row, column, value })
    }
}

/// Calls `visit` with each entry's cell index, feature index and value.
///
/// The dimensions determine whether the rows are cells or features. In a square matrix they are cells.
pub(crate) fn for_each_entry(
    text: Text,
    cell_count: usize,
    feature_count: usize,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<()> {
    let (path, mut layout, mut shape, mut entry_count) = (text.path, None, None::<Shape>, 0);
    text.for_each_line(|line| {
        let build_error =
            |expected: &str| Error::new(path, format!("{} is not {expected}", quote_value(line)), CORRUPT_HINT);
        match (&shape, layout) {
            (_, None) => layout = Some(parse_banner(line, path)?),
            _ if line[0] == b'%' => {}
            (None, Some(layout)) => {
                let declared = Shape::parse(line, layout).ok_or_else(|| build_error("a size line"))?;
                declared.validate_dimensions(cell_count as u64, feature_count as u64, path)?;
                shape = Some(declared);
            }
            (Some(shape), _) => {
                let Entry { row, column, value } = shape
                    .parse_entry(line, entry_count)
                    .ok_or_else(|| build_error("a row and a column within the matrix, and a non-negative count"))?;
                let (cell, feature) = if shape.row_count == cell_count as u64 { (row, column) } else { (column, row) };
                visit(cell as usize, feature as usize, value);
                entry_count += 1;
            }
        }
        Ok(())
    })?;
    match shape.map(|shape| shape.entry_count) {
        Some(declared) if declared == entry_count => Ok(()),
        Some(declared) => {
            Err(Error::new(path, format!("has {entry_count} entries, but declares {declared}"), CORRUPT_HINT))
        }
        None => Err(Error::new(path, "has no size line", CORRUPT_HINT)),
    }
}
