//! Format detection and record iteration for BAM, SAM and CRAM files.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use isodelta_formats::{Error as FileError, is_pipe};
use isodelta_model::Context;
use noodles::sam::alignment::record::Flags;

use super::bgzf::BgzfReader;
use super::genome::Genome;
use super::header::Header;
use super::record::{NameRule, Record};
use super::{bam, cram, sam};
use crate::error::Result;
use crate::library::{LibraryTally, ReadKind};

/// The number of records at the start of a file from which its properties are predicted.
const PREVIEW_RECORD_COUNT: usize = 500;

#[derive(Clone, Copy)]
enum Format {
    Bam,
    Sam,
    Cram { major: u8, minor: u8 },
}

fn detect_format(path: &Path) -> Option<Format> {
    let mut magic = [0; 16];
    (!is_pipe(path)).then(|| File::open(path).and_then(|mut file| file.read_exact(&mut magic)))?.ok()?;
    match magic {
        [b'C', b'R', b'A', b'M', major, minor, ..] => return Some(Format::Cram { major, minor }),
        [0x1f, 0x8b, 8, 4, .., b'B', b'C', 2, 0] => {
            // BGZF may also contain text. If decompression fails, the BAM reader reports the error.
            let result = BgzfReader::open(path).and_then(|mut reader| reader.read_exact(&mut magic[..4]));
            if result.is_err() || magic.starts_with(b"BAM\x01") {
                return Some(Format::Bam);
            }
        }
        _ => {}
    }
    sam::read_text(path, |text| text.read_exact(&mut magic[..4])).ok()?;
    matches!(&magic[..4], b"@HD\t" | b"@SQ\t" | b"@RG\t" | b"@PG\t" | b"@CO\t").then_some(Format::Sam)
}

/// Returns whether the content of the file at `path` is BAM, SAM or CRAM.
pub fn is_alignment_file(path: &Path) -> bool {
    detect_format(path).is_some()
}

/// A BAM, SAM or CRAM file with its parsed header.
pub struct AlignmentFile<'a> {
    path: &'a Path,
    format: Format,
    genome: &'a Genome,
    header: Header,
}

impl<'a> AlignmentFile<'a> {
    /// Reads the header at `path`. `genome` is used only to decode CRAM records.
    pub fn open(path: &'a Path, genome: &'a Genome) -> isodelta_formats::Result<Self> {
        let format = detect_format(path).ok_or_else(|| {
            let message = if is_pipe(path) {
                "is a pipe, but alignments are read several times"
            } else {
                "is not BAM or CRAM, nor SAM with a header"
            };
            FileError::new(path, message, "Give the file that the aligner wrote")
        })?;
        let header = match format {
            Format::Bam => BgzfReader::open(path).and_then(Header::read_bam),
            Format::Sam => sam::read_text(path, |text| Header::read_text(text)),
            Format::Cram { major: 3, .. } => cram::open_reader(path).map(|(_, header)| header),
            Format::Cram { major, minor } => {
                let message = format!("is CRAM {major}.{minor}, but only CRAM 3 is supported");
                return Err(FileError::new(path, message, "Convert it with `samtools view -b`"));
            }
        };
        let header = header.map_err(|error| FileError::from_read(path, &error))?;
        if header.names.is_empty() {
            let message = "contains reads that are not aligned: its header has no reference sequences";
            return Err(FileError::new(path, message, "Align them, or give them as FASTQ"));
        }
        Ok(Self { path, format, genome, header })
    }

    pub(super) fn path(&self) -> &Path {
        self.path
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Calls `visit` with each batch of records, in file order, until it breaks.
    pub(super) fn for_each_batch(
        &self,
        name_rule: NameRule,
        context: &Context,
        visit: &mut (dyn FnMut(&[Record]) -> ControlFlow<()> + Send),
    ) -> Result<()> {
        let reference_count = self.header.names.len();
        let mut validate_and_visit = |records: &[Record]| {
            if let Some(record) =
                records.iter().find(|record| record.is_mapped() && record.reference >= reference_count)
            {
                return Err(io::Error::other(format!(
                    "a record has reference index {}, but the header has {reference_count} sequences",
                    record.reference
                )));
            }
            Ok(visit(records))
        };
        let result = match self.format {
            Format::Sam => sam::for_each_batch(self.path, name_rule, context, &mut validate_and_visit)
                .map_err(|error| FileError::from_read(self.path, &error)),
            Format::Bam => bam::for_each_batch(self.path, name_rule, context, &mut validate_and_visit)
                .map_err(|error| FileError::from_read(self.path, &error)),
            Format::Cram { .. } => {
                cram::for_each_batch(self.path, self.genome, name_rule, context, &mut validate_and_visit).map_err(
                    |error| FileError::new(self.path, format!("cannot be decoded: {error}"), cram::DECODING_HINT),
                )
            }
        };
        // The decoders report cancellation as an I/O error, which the typed error supersedes.
        context.check_cancelled()?;
        Ok(result?)
    }

    /// Calls `visit` with the first mapped records, whose names have any mate suffix removed.
    fn preview_records(&self, context: &Context, mut visit: impl FnMut(&Record) + Send) -> Result<()> {
        let mut record_count = 0;
        self.for_each_batch(NameRule::Suffixed, context, &mut |records| {
            record_count += records.iter().filter(|record| record.is_mapped()).map(&mut visit).count();
            if record_count < PREVIEW_RECORD_COUNT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    }

    /// Predicts from the first alignments whether the reads are long. The counts show whether that was right.
    pub fn predict_read_kind(&self, context: &Context) -> Result<ReadKind> {
        let mut tally = LibraryTally::default();
        self.preview_records(context, |record| {
            tally.add_read(record.compute_aligned_length() as usize, record.flags.is_segmented())
        })?;
        Ok(tally.to_profile().infer_read_kind())
    }

    /// Mates with equal names can have at most one suffix that fits their flags, so a large majority is decisive.
    pub(super) fn detect_name_rule(&self, context: &Context) -> Result<NameRule> {
        let (mut paired_count, mut suffixed_count) = (0, 0);
        self.preview_records(context, |record| {
            paired_count += usize::from(record.flags.is_segmented());
            suffixed_count += usize::from(record.has_mate_suffix);
        })?;
        Ok(if 4 * suffixed_count > 3 * paired_count { NameRule::Suffixed } else { NameRule::Equal })
    }

    /// Calls `visit(reference, is_reverse, position)` with the 5' end of each primary alignment.
    pub fn for_each_read_start(&self, context: &Context, mut visit: impl FnMut(usize, bool, u32) + Send) -> Result<()> {
        let excluded_flags = Flags::UNMAPPED | Flags::SECONDARY | Flags::SUPPLEMENTARY | Flags::QC_FAIL;
        self.for_each_batch(NameRule::Equal, context, &mut |records| {
            for record in records.iter().filter(|record| !record.flags.intersects(excluded_flags)) {
                let (is_reverse, span) = (record.flags.is_reverse_complemented(), record.reference_span());
                visit(record.reference, is_reverse, if is_reverse { span.end - 1 } else { span.start });
            }
            ControlFlow::Continue(())
        })
    }
}
