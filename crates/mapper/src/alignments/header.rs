//! The header fields that counting uses.
//!
//! Aligners write headers that violate the SAM specification, and samtools accepts them. So no other field is validated.

use std::io::{self, BufRead, Read};
use std::num::NonZero;

use isodelta_formats::quote_value;
use isodelta_model::NameIndex;
use noodles::sam;
use noodles::sam::header::record::value::Map;
use noodles::sam::header::record::value::map::{ReadGroup, ReferenceSequence};

use crate::index::MAX_TRANSCRIPT_LENGTH;

/// In bytes. It suffices for millions of reference sequences.
const MAX_HEADER_SIZE: u64 = 1 << 30;

/// The header of an alignment file.
#[derive(Debug, Default)]
pub struct Header {
    /// The names of the reference sequences.
    pub names: NameIndex,
    /// Their lengths.
    pub lengths: Vec<u32>,
    pub(super) is_coordinate_sorted: bool,
    /// Whether the aligner gives MAPQ 255, which means "unavailable", to unique alignments.
    pub(super) has_unique_mapq_255: bool,
    read_group_count: usize,
}

fn read_length_prefix(reader: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
}

fn read_prefixed_bytes(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut bytes) = (read_length_prefix(reader)?, Vec::new());
    if reader.take(length.into()).read_to_end(&mut bytes)? < length as usize {
        return Err(io::Error::other(format!("the header ends within a field of {length} bytes")));
    }
    Ok(bytes)
}

impl Header {
    fn add_reference(&mut self, name: &[u8], length: u32) -> io::Result<()> {
        if !self.names.insert(&String::from_utf8_lossy(name)) || length > i32::MAX as u32 {
            return Err(io::Error::other(format!(
                "the reference sequence {} of {length} bases is repeated or too long",
                quote_value(name)
            )));
        }
        self.lengths.push(length);
        Ok(())
    }

    /// Reads the lines of SAM text that start with `@`.
    pub(super) fn read_text(reader: impl BufRead) -> io::Result<Self> {
        Self::read_lines(reader, true)
    }

    fn read_lines(reader: impl BufRead, reads_references: bool) -> io::Result<Self> {
        let (mut reader, mut header, mut line) = (reader.take(MAX_HEADER_SIZE), Self::default(), Vec::new());
        while reader.fill_buf()?.starts_with(b"@") {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            let fields = line.trim_ascii().split(|&byte| byte == b'\t');
            let find_field = |tag: &[u8]| fields.clone().find_map(|field| field.strip_prefix(tag)).unwrap_or_default();
            match line.get(..3).unwrap_or_default() {
                b"@HD" => header.is_coordinate_sorted = find_field(b"SO:") == b"coordinate",
                b"@RG" => header.read_group_count += 1,
                b"@PG" => {
                    header.has_unique_mapq_255 |=
                        [&b"STAR"[..], b"TopHat"].iter().any(|name| find_field(b"ID:").starts_with(name))
                }
                b"@SQ" if reads_references => {
                    let length = String::from_utf8_lossy(find_field(b"LN:")).parse();
                    header.add_reference(
                        find_field(b"SN:"),
                        length.map_err(|_| {
                            io::Error::other(format!("{} has no length", quote_value(line.trim_ascii())))
                        })?,
                    )?;
                }
                _ => {}
            }
        }
        Ok(header)
    }

    /// Reads a BAM header, whose binary list of reference sequences overrides the text.
    pub(super) fn read_bam(reader: impl Read) -> io::Result<Self> {
        let reader = &mut reader.take(MAX_HEADER_SIZE);
        reader.read_exact(&mut [0; b"BAM\x01".len()])?;
        let mut header = Self::read_lines(&read_prefixed_bytes(reader)?[..], false)?;
        for _ in 0..read_length_prefix(reader)? {
            let name = read_prefixed_bytes(reader)?;
            header.add_reference(name.strip_suffix(b"\0").unwrap_or(&name), read_length_prefix(reader)?)?;
        }
        Ok(header)
    }

    /// Whether any reference sequence is too long to be a transcript.
    pub fn has_chromosomes(&self) -> bool {
        self.lengths.iter().any(|&length| length as usize > MAX_TRANSCRIPT_LENGTH)
    }

    /// Builds the header that noodles needs to decode records. CRAM refers to read groups by index.
    pub(super) fn to_noodles(&self) -> sam::Header {
        let mut header = sam::Header::default();
        for (name, &length) in self.names.iter().zip(&self.lengths) {
            let length = NonZero::new(length as usize).unwrap_or(NonZero::<usize>::MIN);
            header.reference_sequences_mut().insert(name.into(), Map::<ReferenceSequence>::new(length));
        }
        header
            .read_groups_mut()
            .extend((0..self.read_group_count).map(|index| (index.to_string().into(), Map::<ReadGroup>::default())));
        header
    }
}
