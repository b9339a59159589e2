//! The levels at which results are scored, and the definition of a true change at each.

use isodelta_formats::benchmark::{ResultTable, Truth};

use super::case::Case;

/// The minimum mean read count of a gene whose expression is scored.
const MIN_EXPRESSION_READS: f64 = 10.0;

/// What a result table tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Genes whose isoform usage changes.
    Gene,
    /// Transcripts whose proportion changes.
    Transcript,
    /// Genes whose expression changes.
    Expression,
}

struct Feature<'a> {
    id: &'a str,
    is_changed: bool,
    reads: f64,
}

impl Level {
    /// Every level, in the order of the output tables.
    pub const ALL: [Self; 3] = [Self::Gene, Self::Transcript, Self::Expression];

    /// The value of the `level` column.
    pub fn as_label(self) -> &'static str {
        ["gene", "transcript", "expression"][self as usize]
    }

    /// The name of the level's table in a result directory, without the extension.
    pub fn as_file_stem(self) -> &'static str {
        ["genes", "transcripts", "expression"][self as usize]
    }

    fn list_features(self, truth: &Truth) -> Vec<Feature<'_>> {
        let (genes, transcripts) = (truth.genes.iter(), truth.transcripts.iter());
        match self {
            Self::Gene => genes.map(|row| Feature { id: &row.id, is_changed: row.dtu, reads: row.reads }).collect(),
            Self::Transcript => {
                transcripts.map(|row| Feature { id: &row.id, is_changed: row.dtu, reads: row.reads }).collect()
            }
            // Differential usage also changes a gene's read count, so an expression call there is neither true nor false.
            Self::Expression => genes
                .filter(|row| !row.dtu && row.reads >= MIN_EXPRESSION_READS)
                .map(|row| Feature { id: &row.id, is_changed: row.log2fc != 0.0, reads: row.reads })
                .collect(),
        }
    }

    /// Lists the identifiers of `truth` that are scored at this level.
    pub fn list_scored_ids(self, truth: &Truth) -> Vec<&str> {
        self.list_features(truth).iter().map(|feature| feature.id).collect()
    }

    /// Joins the scored features of `truth` with their rows in `table`.
    pub(crate) fn build_cases(self, truth: &Truth, table: &ResultTable) -> Vec<Case> {
        let build_case = |feature: &Feature| Case::new(table.get(feature.id), feature.is_changed, feature.reads);
        self.list_features(truth).iter().map(build_case).collect()
    }
}
