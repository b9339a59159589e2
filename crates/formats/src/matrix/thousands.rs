//! Detecting tables whose points could be thousands separators, where `1.234` may mean 1234.

use super::values::{FeatureKind, Matrix};
use crate::table::Table;
use crate::table::numbers::NumberFormat;
use crate::{Error, Result};

enum Decimals {
    None,
    Three,
    Other,
}

impl Decimals {
    #[inline]
    fn from_text(cell: &[u8]) -> Self {
        match cell {
            [.., b'.', _, _, _] => Self::Three,
            _ if cell.contains(&b'.') => Self::Other,
            _ => Self::None,
        }
    }

    /// A typed number can also come from text that the user's spreadsheet or script misread.
    #[inline]
    fn from_number(value: f64) -> Self {
        let is_exact_at = |scale: f64| (value * scale + 0.5) as i64 as f64 / scale == value;
        match () {
            () if value as i64 as f64 == value => Self::None,
            () if is_exact_at(1000.0) && !is_exact_at(100.0) => Self::Three,
            () => Self::Other,
        }
    }
}

struct Example {
    quoted_cell: String,
    line: u64,
}

/// The decimal point positions that occur in the cells of a table.
#[derive(Default)]
pub(crate) struct DecimalPointStats {
    first_three_decimals: Option<Example>,
    has_other_decimals: bool,
    has_positive_integers: bool,
}

impl DecimalPointStats {
    #[inline]
    pub fn add_cell(&mut self, table: &Table, column: usize, value: f32) {
        // Other decimals decide the result, except in a file with semicolons, which needs only one example.
        if self.has_other_decimals
            && (table.number_format != NumberFormat::DecimalComma || self.first_three_decimals.is_some())
        {
            return;
        }
        let number = table.get_typed_number(column);
        match number.map_or_else(|| Decimals::from_text(table.get_bytes(column)), Decimals::from_number) {
            Decimals::Three => {
                let build_example = || Example { quoted_cell: table.quote_cell(column), line: table.line };
                self.first_three_decimals.get_or_insert_with(build_example);
            }
            Decimals::Other => self.has_other_decimals = true,
            Decimals::None => self.has_positive_integers |= value > 0.0,
        }
    }

    /// If points are thousands separators, every parsed value is 0 or lies in [1, 1000).
    pub fn reject_ambiguous(self, matrix: &Matrix, kind: FeatureKind, format: NumberFormat) -> Result<()> {
        let is_ambiguous = match (format, kind) {
            (NumberFormat::DecimalComma, _) => true,
            _ if self.has_other_decimals => false,
            (_, FeatureKind::DonorGenes) => true,
            _ => self.has_positive_integers,
        };
        let could_be_integer = |&value: &f32| value == 0.0 || (1.0..1000.0).contains(&value);
        match self.first_three_decimals {
            Some(Example { quoted_cell, line })
                if is_ambiguous && matrix.columns.iter().flatten().all(could_be_integer) =>
            {
                let message = format!("its points could mark decimals or thousands, as in {quoted_cell}");
                Err(Error::new(&matrix.path, message, "Save the numbers without thousands separators").with_line(line))
            }
            _ => Ok(()),
        }
    }
}
