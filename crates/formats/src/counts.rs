//! The input of `--counts`: one source with the read counts of all samples, by transcript or by class.

use crate::class_table::ClassTable;
use crate::kallisto::KallistoRun;
use crate::matrix::{FeatureKind, Matrix, MatrixInput};
use crate::pooling::Pooling;
use crate::sheet::Sheet;
use crate::{CellAssignments, Inputs, Result, Source, empires};

/// The content of a count file.
pub enum Counts {
    /// Reads by transcript.
    Transcripts(Box<Matrix>),
    /// Reads by equivalence class.
    Classes(Box<ClassTable>),
}

impl Counts {
    /// Reads the samples of `sheet`, detecting the format from the content.
    ///
    /// `cells` pools the cells of a sparse matrix. `abundance` names the transcripts of kallisto's classes.
    pub fn read(
        source: Source,
        sheet: &Sheet,
        cells: Option<&CellAssignments>,
        abundance: Option<Source>,
        inputs: &Inputs,
    ) -> Result<Self> {
        let samples = sheet.sample_names();
        if let Some(run) = source.as_path().map(KallistoRun::locate).transpose()?.flatten() {
            return Ok(Self::Classes(run.read_classes(&samples, cells, abundance, inputs)?.into()));
        }
        let matrix = match MatrixInput::open(source, &samples, inputs)? {
            MatrixInput::Dense(input) if input.is_text_starting_with(">") => {
                let table = empires::read_class_counts(input.into_tab_separated_table(), &sheet.compute_file_order())?;
                return Ok(Self::Classes(table.into()));
            }
            input => input.read_matrix(FeatureKind::Transcripts, &Pooling::new(&samples, cells), inputs)?,
        };
        matrix.validate_counts(&samples)?;
        Ok(if matrix.class_members.is_empty() {
            Self::Transcripts(matrix.into())
        } else {
            Self::Classes(ClassTable::from_matrix(&matrix)?.into())
        })
    }
}
