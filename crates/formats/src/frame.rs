//! In-memory tables with typed columns, which Python and R pass in and receive.

use isodelta_model::Names;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Text, with the empty string for a missing value.
    Text(Names),
    /// Numbers, with NaN for a missing value.
    Numbers(Vec<f64>),
}

/// A named column.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The header.
    pub name: String,
    /// The values.
    pub cells: Cells,
    /// For a factor, the first of its levels that occurs.
    pub baseline: Option<String>,
}

/// A table of columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame(pub Vec<Column>);

impl Frame {
    /// The columns, from left to right.
    pub fn columns(&self) -> &[Column] {
        &self.0
    }

    pub(crate) fn row_count(&self) -> usize {
        self.columns().iter().map(|column| column.cells.len()).max().unwrap_or(0)
    }

    /// Feeds the headers and the cells to `hasher`.
    pub(crate) fn hash_content(&self, hasher: &mut blake3::Hasher) {
        for Column { name, cells, .. } in self.columns() {
            hasher.update(name.as_bytes()).update(&(cells.len() as u64).to_le_bytes());
            match cells {
                Cells::Text(cells) => hasher.update(cells.iter().collect::<Vec<_>>().join("\n").as_bytes()),
                Cells::Numbers(cells) => hasher.update(bytemuck::cast_slice(cells)),
            };
        }
    }
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Text(cells) => cells.len(),
            Self::Numbers(cells) => cells.len(),
        }
    }

    /// Reserves capacity for `row_count` cells in total.
    pub(crate) fn with_capacity(mut self, row_count: usize) -> Self {
        let additional = row_count.saturating_sub(self.len());
        match &mut self {
            Self::Text(cells) => cells.reserve(additional),
            Self::Numbers(cells) => cells.reserve(additional),
        }
        self
    }

    /// Appends `other`, which must have the same type.
    pub(crate) fn append(&mut self, other: Self) {
        match (self, other) {
            (Self::Text(cells), Self::Text(other)) => cells.append(&other),
            (Self::Numbers(cells), Self::Numbers(other)) => cells.extend(other),
            _ => unreachable!("a column holds either text or numbers"),
        }
    }
}
