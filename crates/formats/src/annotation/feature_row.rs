//! The nine-column row that GTF and GFF3 have in common.

use std::path::Path;

use bstr::ByteSlice;
use isodelta_model::Strand;

use super::exons::{ExonCollector, SegmentKind};
use crate::input::decode_utf8;
use crate::{Error, Result, quote_value};

pub(super) const TRUNCATED_HINT: &str = "The file may be truncated: download it again";

pub(super) struct FeatureRow<'a> {
    chromosome: &'a [u8],
    pub source: &'a [u8],
    pub feature_type: &'a [u8],
    start: &'a [u8],
    end: &'a [u8],
    strand: &'a [u8],
    pub attributes: &'a [u8],
}

impl<'a> FeatureRow<'a> {
    /// Splits `line` at tabs; `None` if it has fewer than nine columns.
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut columns = line.splitn(9, |&byte| byte == b'\t');
        Some(Self {
            chromosome: columns.next()?,
            source: columns.next()?,
            feature_type: columns.next()?,
            start: columns.next()?,
            end: columns.next()?,
            strand: columns.nth(1)?,
            attributes: columns.nth(1)?,
        })
    }

    /// Whether the row has numeric coordinates and an attribute, unlike a row of an arbitrary table.
    pub fn is_well_formed(&self) -> bool {
        let is_coordinate = |field: &[u8]| !field.is_empty() && field.iter().all(u8::is_ascii_digit);
        self.attributes.find_byteset(b" =").is_some() && is_coordinate(self.start) && is_coordinate(self.end)
    }

    /// A GFF3 attribute key ends with `=`, and a GTF key with a space.
    pub fn is_gff3(&self) -> bool {
        self.attributes.trim_ascii_start().iter().find(|&&byte| byte == b'=' || byte == b' ') == Some(&b'=')
    }

    pub fn classify_segment(&self) -> Option<SegmentKind> {
        match self.feature_type {
            b"CDS" | b"stop_codon" => Some(SegmentKind::Coding),
            name if name.ends_with(b"exon") => Some(SegmentKind::Exon),
            name if name.ends_with(b"UTR") || name.ends_with(b"utr") => Some(SegmentKind::Untranslated),
            _ => None,
        }
    }

    /// Adds the row to the transcript with this `key`, if it is an exon, CDS or UTR.
    pub fn add_segment(&self, exons: &mut ExonCollector, key: usize, path: &Path) -> Result<()> {
        let Some(kind) = self.classify_segment() else { return Ok(()) };
        let parse_coordinate = |field: &[u8]| field.trim_ascii().to_str().ok()?.parse::<u32>().ok();
        let interval = parse_coordinate(self.start).zip(parse_coordinate(self.end));
        let Some((start, end)) = interval.filter(|&(start, end)| 0 < start && start <= end) else {
            let message = format!("{} to {} is not a genomic interval", quote_value(self.start), quote_value(self.end));
            return Err(Error::new(path, message, "Coordinates must satisfy 1 <= start <= end <= 4294967295"));
        };
        let strand = match self.strand {
            b"+" => Strand::Forward,
            b"-" => Strand::Reverse,
            _ => Strand::Unknown,
        };
        exons.add_segment(key, kind, decode_utf8(self.chromosome, path)?, strand, start - 1..end);
        Ok(())
    }
}
