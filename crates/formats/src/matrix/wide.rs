//! The wide layout: one row for each feature and one column for each sample.

use itertools::Itertools;

use super::thousands::DecimalPointStats;
use super::values::{FeatureKind, Matrix};
use crate::annotation::GENE_COUNTS_HINT;
use crate::table::Table;
use crate::table::headers::{GENE_ALIASES, SYMBOL_ALIASES, TRANSCRIPT_ALIASES};
use crate::table::sample_columns::{SampleColumns, is_summary_row};
use crate::{Error, ErrorList, Result, quote_value};

/// A table of equivalence classes lists the transcripts of each, and may name it.
const CLASS_MEMBER_ALIASES: &[&str] = &["transcripts", "transcriptids", "members"];
const CLASS_NAME_ALIASES: &[&str] = &["class", "classid", "ec", "ecid", "eqclass"];
/// The suffixes that aligners and pipelines append to a sample name in an alignment file's name.
const ALIGNMENT_SUFFIXES: &[&str] = &[
    "bam",
    "sam",
    "cram",
    "out",
    "sortedbycoord",
    "totranscriptome",
    "aligned",
    "sorted",
    "sort",
    "markdup",
    "dedup",
    "umi_dedup",
    "accepted_hits",
];

/// Strips the longest of [`ALIGNMENT_SUFFIXES`] from `name`, with its delimiter.
fn strip_alignment_suffix(name: &str) -> Option<&str> {
    let strip_suffix = |suffix: &&str| {
        let (stem, tail) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        // STAR appends `Aligned` to its prefix without a delimiter.
        let is_delimited = stem.is_empty() || stem.ends_with(['.', '_', '-']) || tail == "Aligned";
        (is_delimited && tail.eq_ignore_ascii_case(suffix)).then(|| stem.trim_end_matches(['.', '_', '-']))
    };
    ALIGNMENT_SUFFIXES.iter().filter_map(strip_suffix).min_by_key(|stem| stem.len())
}

/// A featureCounts header is an alignment path, in which the file name or else the directory names the sample.
pub(super) fn extract_sample_name(header: &str) -> &str {
    if ![".bam", ".sam", ".cram"].iter().any(|extension| header.ends_with(extension)) {
        return header;
    }
    let mut components = header.rsplit(['/', '\\']);
    let stem = std::iter::successors(components.next(), |name| strip_alignment_suffix(name)).last();
    stem.filter(|stem| !stem.is_empty()).or(components.next()).unwrap_or(header)
}

/// Reads from the current row of `table` to its end.
pub(super) fn read_rows(
    mut table: Table,
    columns: &SampleColumns,
    kind: FeatureKind,
    sample_count: usize,
) -> Result<Matrix> {
    let has_transcripts = kind == FeatureKind::Transcripts;
    let members_column = columns.find_metadata_column(CLASS_MEMBER_ALIASES).filter(|_| has_transcripts);
    let identifier_column = match members_column {
        Some(members_column) => columns.find_metadata_column(CLASS_NAME_ALIASES).unwrap_or(members_column),
        None => {
            columns.find_identifier_column(&table, if has_transcripts { TRANSCRIPT_ALIASES } else { GENE_ALIASES })?
        }
    };
    let symbol_column = columns.find_metadata_column(SYMBOL_ALIASES);
    let gene_column =
        columns.find_metadata_column(GENE_ALIASES).filter(|&column| has_transcripts && column != identifier_column);
    let is_feature_counts = ["chr", "geneid"].iter().all(|alias| columns.find_metadata_column(&[alias]).is_some());

    let (mut matrix, mut decimal_points) = (Matrix::new(table.path, sample_count), DecimalPointStats::default());
    matrix.genes.header = gene_column.map_or_default(|column| columns.headers[column].clone());
    let mut add_row = |table: &Table| {
        let name = table.get_text(identifier_column)?;
        if is_summary_row(name) {
            return Ok(());
        }
        if is_feature_counts && matrix.names.find(name.as_bytes(), 0).is_some() {
            let message = format!("{} has a row for each exon", quote_value(name));
            return Err(table.build_error(message, "Run featureCounts without -f"));
        }
        matrix.add_feature(table, name, table.get_optional_text(symbol_column)?)?;
        for (column, cells) in [(gene_column, &mut matrix.genes.ids), (members_column, &mut matrix.class_members)] {
            if let Some(column) = column {
                cells.push(table.get_text(column)?);
            }
        }
        columns.for_each_value(table, name, &[], |sample, column, value| {
            matrix.columns[sample].push(value);
            decimal_points.add_cell(table, column, value);
        })
    };
    let mut errors = ErrorList::default();
    loop {
        errors.record_row(add_row(&table))?;
        if errors.record_result(table.advance_row()) != Some(true) {
            break;
        }
    }
    errors.into_result()?;
    // RSEM's table of genes lists the transcripts of each, as if it were a class.
    if members_column.is_some() && gene_column.is_some() && matrix.genes.ids.iter().all_unique() {
        return Err(Error::new(table.path, "has one row for each gene", GENE_COUNTS_HINT));
    }
    decimal_points.reject_ambiguous(&matrix, kind, table.number_format).map(|()| matrix)
}

#[cfg(test)]
mod tests {
    use super::extract_sample_name;

    #[test]
    fn extract_sample_name_strips_directories_and_aligner_suffixes() {
        for header in [
            "/data/wt_1.bam",
            "wt_1.markdup.sorted.bam",
            "star/wt_1Aligned.sortedByCoord.out.bam",
            r"C:\star\wt_1\Aligned.out.bam",
            "wt_1/accepted_hits.bam",
        ] {
            assert_eq!(extract_sample_name(header), "wt_1");
        }
        assert_eq!(extract_sample_name("knockout.bam"), "knockout");
    }
}
