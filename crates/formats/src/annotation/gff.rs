//! Reading a file whose rows are GTF or GFF3.

use super::feature_row::{FeatureRow, TRUNCATED_HINT};
use super::gene_map::GeneMap;
use super::gff3::Gff3Parser;
use super::gtf::GtfParser;
use crate::input::Text;
use crate::{Error, Result, quote_value};

const DETECTION_LINE_COUNT: usize = 20;

pub(super) fn is_gff(text: &Text) -> bool {
    let mut rows = text.iter_first_lines().take(DETECTION_LINE_COUNT).filter_map(FeatureRow::parse);
    text.prefix.starts_with(b"##gff-version") || rows.any(|row| row.is_well_formed())
}

pub(super) fn read_gene_map(text: Text) -> Result<GeneMap> {
    let path = text.path;
    let (mut gtf, mut gff3, mut is_in_sequences) = (GtfParser::default(), Gff3Parser::default(), false);
    text.for_each_line(|line| {
        is_in_sequences |= line == b"##FASTA" || line[0] == b'>';
        if is_in_sequences || line[0] == b'#' || line.starts_with(b"track ") || line.starts_with(b"browser ") {
            return Ok(());
        }
        let Some(row) = FeatureRow::parse(line) else {
            let message = format!("{} does not have nine tab-separated columns", quote_value(line));
            return Err(Error::new(path, message, TRUNCATED_HINT));
        };
        if row.is_gff3() { gff3.add_row(&row, path) } else { gtf.add_row(&row, path) }
    })?;
    let mut map = gtf.into_gene_map();
    if map.genes.is_empty() {
        map = gff3.into_gene_map(path)?;
    } else if gff3.has_transcripts() {
        return Err(Error::new(path, "has both GTF and GFF3 transcripts", "Convert it to one format"));
    }
    if map.genes.is_empty() {
        let hint = "Rows need `transcript_id` and `gene_id` (GTF), or exons a `Parent` (GFF3)";
        return Err(Error::new(path, "has no transcripts", hint));
    }

    Ok(map)
}
