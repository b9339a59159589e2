//! Zero-copy decoding of BAM records, concurrent with the decompression of the next blocks.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use isodelta_model::Context;
use noodles::bam::RecordRef;

use super::bgzf::BgzfReader;
use super::header::Header;
use super::record::{BATCH_SIZE, BatchVisitor, NameRule, Record};

/// In bytes. It suffices for a read of 100 million bases.
const MAX_RECORD_SIZE: usize = 1 << 28;

/// Calls `visit` with each batch of records until it breaks.
pub fn for_each_batch(path: &Path, name_rule: NameRule, context: &Context, visit: &mut BatchVisitor) -> io::Result<()> {
    let mut reader = BgzfReader::open(path)?;
    Header::read_bam(&mut reader)?;
    let (mut current, mut next) = (reader.take_buffered(), Vec::new());
    let mut decoder = Decoder { name_rule, ..Decoder::default() };
    loop {
        context.check_cancelled().map_err(io::Error::other)?;
        let (flow, has_next) =
            rayon::join(|| decoder.decode_buffer(&current, visit), || reader.decompress_blocks(&mut next));
        if flow?.is_break() {
            return Ok(());
        }
        if !has_next? {
            break;
        }
        std::mem::swap(&mut current, &mut next);
    }
    if !decoder.partial_record.is_empty() {
        return Err(io::Error::other(format!("record {} is truncated", decoder.record_count + 1)));
    }
    Ok(())
}

#[derive(Default)]
struct Decoder {
    name_rule: NameRule,
    batch: [Record; BATCH_SIZE],
    /// The first bytes of a record that continues in the next buffer.
    partial_record: Vec<u8>,
    record_count: u64,
}

impl Decoder {
    /// Decodes and visits the records that end in `buffer`.
    fn decode_buffer(&mut self, mut buffer: &[u8], visit: &mut BatchVisitor) -> io::Result<ControlFlow<()>> {
        loop {
            for index in 0..BATCH_SIZE {
                let add_record_number = |error| io::Error::other(format!("record {}: {error}", self.record_count + 1));
                let Some(bytes) = split_record(&mut buffer, &mut self.partial_record).map_err(add_record_number)?
                else {
                    return visit(&self.batch[..index]);
                };
                decode_record(bytes, self.name_rule, &mut self.batch[index]).map_err(add_record_number)?;
                self.partial_record.clear();
                self.record_count += 1;
            }
            if visit(&self.batch)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
    }
}

/// Splits the next record off `input`, and returns it without its length prefix.
///
/// A record that spans buffers is accumulated in `partial`. The result is `None` until it is complete.
#[inline]
fn split_record<'a: 'b, 'b>(input: &mut &'a [u8], partial: &'b mut Vec<u8>) -> io::Result<Option<&'b [u8]>> {
    let get_size = |bytes: &[u8]| 4 + bytes.first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    if partial.is_empty()
        && let Some(bytes) = input.split_off(..get_size(input))
    {
        return Ok(Some(&bytes[4..]));
    }
    while let size = get_size(partial)
        && partial.len() < size
    {
        if size > MAX_RECORD_SIZE {
            return Err(io::Error::other(format!("its size of {size} bytes exceeds the maximum of {MAX_RECORD_SIZE}")));
        }
        if input.is_empty() {
            return Ok(None);
        }
        let copy_size = input.len().min(size - partial.len());
        partial.extend_from_slice(input.split_off(..copy_size).unwrap_or_default());
    }
    Ok(Some(&partial[4..]))
}

#[inline]
fn decode_record(bytes: &[u8], name_rule: NameRule, record: &mut Record) -> io::Result<()> {
    // `RecordRef` does not validate the lengths of the name, the CIGAR and the sequence.
    let is_complete = bytes.first_chunk::<32>().is_some_and(|fields| {
        let operation_count = usize::from(u16::from_le_bytes([fields[12], fields[13]]));
        let base_count = u32::from_le_bytes([fields[16], fields[17], fields[18], fields[19]]) as usize;
        32 + usize::from(fields[8]) + 4 * operation_count + base_count.div_ceil(2) + base_count <= bytes.len()
    });
    let raw = RecordRef::new(bytes)
        .filter(|_| is_complete)
        .ok_or_else(|| io::Error::other(format!("its fields exceed its size of {} bytes", bytes.len())))?;
    record.set_read(raw.name().map(AsRef::as_ref), name_rule, raw.flags(), raw.mapping_quality())?;
    record.set_alignment(
        raw.reference_sequence_id().transpose()?,
        raw.alignment_start().transpose()?,
        raw.cigar().iter(),
    )?;
    scan_tags(raw.data().as_bytes(), record).ok_or_else(|| io::Error::other("a tag has an invalid type or length"))
}

/// Finds `NH`, `AS` and `RG` without decoding other tags as noodles would. HISAT2 writes ten tags before `NH`.
#[inline]
fn scan_tags(mut tags: &[u8], record: &mut Record) -> Option<()> {
    let get_scalar_size = |type_code: u8| match type_code {
        b'A' | b'c' | b'C' => Some(1),
        b's' | b'S' => Some(2),
        b'i' | b'I' | b'f' => Some(4),
        _ => None,
    };
    while let &[first, second, type_code, ref remaining @ ..] = tags {
        let size = match (type_code, remaining) {
            (b'Z' | b'H', _) => remaining.iter().position(|&byte| byte == 0)? + 1,
            (b'B', [element_type, count @ ..]) => {
                5 + get_scalar_size(*element_type)? * u32::from_le_bytes(*count.first_chunk()?) as usize
            }
            _ => get_scalar_size(type_code)?,
        };
        let bytes;
        (bytes, tags) = remaining.split_at_checked(size)?;
        if matches!(&[first, second], b"NH" | b"AS") && b"cCsSiI".contains(&type_code) {
            let sign_extension = if type_code.is_ascii_lowercase() && bytes[size - 1] >= 0x80 { -1 } else { 0 };
            let value = bytes.iter().rev().fold(sign_extension, |value, &byte| value << 8 | i64::from(byte));
            record.set_integer_tag([first, second], value);
        } else if [first, second, type_code] == *b"RGZ" {
            record.set_read_group(&bytes[..size - 1]);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use noodles::sam::alignment::io::Write;
    use noodles::{bam, sam};

    use super::*;

    const SAM_TEXT: &str = "@SQ\tSN:c\tLN:99\nr\t0\tc\t5\t9\t2M3N2M\t*\t0\t0\tACGT\t*\t\
        XA:A:x\tXB:B:s,1,-2\tAS:i:-300\tXF:f:1.5\tXZ:Z:NHC\tXH:H:0A\tXI:i:70000\tNH:i:200\n";

    fn parse_sam() -> (sam::Header, sam::alignment::RecordBuf) {
        let mut reader = sam::io::Reader::new(SAM_TEXT.as_bytes());
        let header = reader.read_header().unwrap();
        let record = reader.record_bufs(&header).next().unwrap().unwrap();
        (header, record)
    }

    /// Returns the record of `SAM_TEXT` in BAM encoding, with its length prefix.
    fn encode_record() -> Vec<u8> {
        let ((header, record), mut writer) = (parse_sam(), bam::io::Writer::from(Vec::new()));
        writer.write_alignment_record(&header, &record).unwrap();
        writer.into_inner()
    }

    #[test]
    fn decode_record_skips_all_tag_types_and_tolerates_truncation() {
        let (bytes, mut record) = (&encode_record()[4..], Record::default());
        decode_record(bytes, NameRule::Equal, &mut record).unwrap();
        assert_eq!((record.score, record.alignment_count, &record.blocks[..]), (-300, Some(200), &[4..6, 9..11][..]));
        for end in 0..bytes.len() {
            assert!(
                decode_record(&bytes[..end], NameRule::Equal, &mut record).is_err() || record.alignment_count.is_none()
            );
        }
    }

    #[test]
    fn decoder_visits_each_record_once_for_any_buffer_size() {
        let bytes = encode_record().repeat(40);
        for buffer_size in [1, 3, 100, 1500, bytes.len()] {
            let (mut decoder, mut scores) = (Decoder::default(), Vec::new());
            let mut collect_scores = |records: &[Record]| {
                scores.extend(records.iter().map(|record| record.score));
                Ok(ControlFlow::Continue(()))
            };
            for buffer in bytes.chunks(buffer_size) {
                assert!(decoder.decode_buffer(buffer, &mut collect_scores).unwrap().is_continue());
            }
            assert_eq!(scores, [-300; 40], "buffer size {buffer_size}");
        }
    }

    #[test]
    fn for_each_batch_stops_when_cancelled() {
        let ((header, record), file) = (parse_sam(), tempfile::NamedTempFile::new().unwrap());
        let mut writer = bam::io::Writer::new(file.as_file());
        writer.write_header(&header).unwrap();
        writer.write_alignment_record(&header, &record).unwrap();
        writer.try_finish().unwrap();
        let context = Context::default();
        let read_file =
            || for_each_batch(file.path(), NameRule::Equal, &context, &mut |_| Ok(ControlFlow::Continue(())));
        read_file().unwrap();
        context.cancellation.cancel();
        let error = read_file().unwrap_err();
        assert!(error.downcast::<isodelta_model::Cancelled>().is_ok());
    }
}
