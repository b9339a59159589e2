//! Modified Gram-Schmidt orthogonalisation that records each basis vector as a combination of the input columns.

use crate::vector::{add_scaled, dot, scale_values};

/// A column is linearly dependent if less than this fraction of its squared norm remains after projection.
const RANK_TOLERANCE: f64 = 1e-16;

/// An orthonormal basis of a matrix's column space, and a basis of its null space.
pub(crate) struct Basis {
    row_count: usize,
    column_count: usize,
    /// For each basis vector, `row_count` values followed by `column_count` coefficients.
    vectors: Vec<f64>,
    added_count: usize,
    null_space: Vec<Vec<f64>>,
}

pub(crate) struct BasisVector<'a> {
    pub values: &'a [f64],
    /// The combination of the input columns that equals `values`.
    pub coefficients: &'a [f64],
}

impl Basis {
    pub fn new(row_count: usize, column_count: usize) -> Self {
        let vectors = Vec::with_capacity((row_count + column_count) * column_count);
        Self { row_count, column_count, vectors, added_count: 0, null_space: Vec::new() }
    }

    /// Adds the next column. The rank tolerance is relative to `squared_norm`.
    pub fn add_column(&mut self, column: &[f64], squared_norm: f64) {
        let (row_count, start) = (self.row_count, self.vectors.len());
        self.vectors.extend_from_slice(column);
        self.vectors.resize(start + row_count + self.column_count, 0.0);
        let (previous, new) = self.vectors.split_at_mut(start);
        new[row_count + self.added_count] = 1.0;
        self.added_count += 1;
        for vector in previous.chunks_exact(new.len()) {
            let projection = dot(&vector[..row_count], &new[..row_count]);
            add_scaled(new, -projection, vector);
        }
        let remainder = dot(&new[..row_count], &new[..row_count]);
        if remainder > RANK_TOLERANCE * squared_norm {
            scale_values(new, remainder.sqrt().recip());
        } else {
            self.null_space.push(new[row_count..].to_vec());
            self.vectors.truncate(start);
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = BasisVector<'_>> {
        self.vectors.chunks_exact((self.row_count + self.column_count).max(1)).map(|vector| {
            let (values, coefficients) = vector.split_at(self.row_count);
            BasisVector { values, coefficients }
        })
    }

    pub fn null_space(&self) -> &[Vec<f64>] {
        &self.null_space
    }
}
