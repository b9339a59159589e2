//! EmpiRe's expression-set directory, which has three files without headers.
//!
//! `exprs.txt` has the values, `f_data.txt` names its rows, and `p_data.txt` names its columns and their conditions.

use std::path::Path;

use crate::matrix::Matrix;
use crate::sheet::Sheet;
use crate::table::Table;
use crate::{Error, Inputs, Result, Source, quote_value};

const VALUES_FILE: &str = "exprs.txt";
const FEATURES_FILE: &str = "f_data.txt";
const SAMPLES_FILE: &str = "p_data.txt";

/// An expression-set directory.
#[derive(Clone, Copy, Debug)]
pub struct ExpressionSet<'a> {
    directory: &'a Path,
}

impl<'a> ExpressionSet<'a> {
    /// Recognises `source` if it is the directory or its `p_data.txt`.
    pub fn locate(source: Source<'a>) -> Option<Self> {
        let path = source.as_path()?;
        let directory = if path.file_name().is_some_and(|name| name == SAMPLES_FILE) { path.parent()? } else { path };
        directory.join(VALUES_FILE).is_file().then_some(Self { directory })
    }

    /// Reads the samples and their conditions.
    pub fn read_sheet(self, inputs: &Inputs) -> Result<Sheet> {
        Sheet::read_headerless(&self.directory.join(SAMPLES_FILE), inputs)
    }

    /// Reads the counts of `samples`, in that order.
    pub fn read_counts(self, samples: &[&str], inputs: &Inputs) -> Result<Matrix> {
        let [values_path, features_path, samples_path] =
            [VALUES_FILE, FEATURES_FILE, SAMPLES_FILE].map(|name| self.directory.join(name));
        let sheet = self.read_sheet(inputs)?;
        let (listed_samples, file_order) = (sheet.sample_names(), sheet.compute_file_order());
        let find_sample_column = |sample: &&str| {
            listed_samples.binary_search(sample).map(|index| file_order[index]).map_err(|_| {
                let message = format!("has no sample {}", quote_value(sample));
                Error::new(&samples_path, message, "Give the samples the same names here and in the sheet")
            })
        };
        let columns: Vec<usize> = samples.iter().map(find_sample_column).collect::<Result<_>>()?;

        let mut values = Table::open(&values_path, inputs)?;
        let mut features = Table::open_tab_separated(&features_path, inputs)?;
        let mut matrix = Matrix::new(&values_path, samples.len());
        loop {
            match (values.advance_row()?, features.advance_row()?) {
                (false, false) => return Ok(matrix),
                (true, true) => {}
                _ => {
                    let message = format!("its row count differs from that of {FEATURES_FILE}");
                    return Err(values.build_error(message, "Give one name for each row"));
                }
            }
            let (value_count, sample_count) = (values.column_count(), listed_samples.len());
            if value_count != sample_count {
                let message =
                    format!("the row has {value_count} values, but {SAMPLES_FILE} has {sample_count} samples");
                return Err(values.build_error(message, "Give one value for each sample, and no row names"));
            }
            matrix.add_feature(&features, features.get_text(0)?, "")?;
            for (counts, &column) in matrix.columns.iter_mut().zip(&columns) {
                counts.push(values.require_count(column)?);
            }
        }
    }
}
