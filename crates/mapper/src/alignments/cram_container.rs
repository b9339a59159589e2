//! Bounds on the sizes that a CRAM container declares. noodles allocates them before it reads any content.

use std::io::{self, Read};

use noodles::cram::io::Reader;
use noodles::cram::io::reader::Container;

/// In bytes, compressed or not. samtools writes containers of a few megabytes.
const MAX_CONTAINER_SIZE: usize = 1 << 28;
/// samtools writes 10,000 records to a slice, or 100,000 in its archive mode.
const MAX_SLICE_RECORDS: usize = 1 << 20;
const CHECKSUM_SIZE: usize = 4;

const SLICE_HEADER_TYPE: u8 = 2;

/// Reads an ITF8 or LTF8 integer, whose first byte has a leading one for each of up to `max_length` further bytes.
fn read_integer(reader: &mut impl Read, max_length: u32) -> io::Result<usize> {
    let mut bytes = [0; 9];
    reader.read_exact(&mut bytes[..1])?;
    let length = bytes[0].leading_ones().min(max_length) as usize;
    reader.read_exact(&mut bytes[1..=length])?;
    let value = bytes[1..=length]
        .iter()
        .fold(usize::from(bytes[0]) & 0xff >> length, |value, &byte| value << 8 | usize::from(byte));
    // The last byte of the longest ITF8 has four bits.
    Ok(if max_length == 4 && length == 4 { value >> 8 << 4 | value & 0xf } else { value })
}

/// Reads integers, of which those with a `max_length` of 4 are ITF8.
fn read_last_integer(reader: &mut impl Read, max_lengths: &[u32]) -> io::Result<usize> {
    max_lengths.iter().try_fold(0, |_, &max_length| read_integer(reader, max_length))
}

fn check_limit(value: usize, max: usize, unit: &str) -> io::Result<()> {
    if value > max {
        Err(io::Error::other(format!("a container declares {value} {unit}, but the maximum is {max}")))
    } else {
        Ok(())
    }
}

/// The uncompressed size that the codec `method` repeats at the start of a block's `content`, if it does.
fn find_codec_size(method: u8, content: &[u8]) -> Option<usize> {
    const NO_SIZE_FLAG: u8 = 0x10;
    let read_u32 = |bytes: &[u8]| Some(u32::from_le_bytes(*bytes.first_chunk()?) as usize);
    let read_uint7 = |bytes: &[u8]| {
        let digits = &bytes[..=bytes.iter().position(|&byte| byte < 0x80)?];
        Some(digits.iter().fold(0_usize, |value, &byte| value.saturating_mul(0x80) | usize::from(byte & 0x7f)))
    };
    match (method, content) {
        // rANS 4x8: after the order and the compressed size.
        (4, _) => read_u32(content.get(5..)?),
        // rANS Nx16 and the arithmetic coder.
        (5 | 6, [flags, remainder @ ..]) if flags & NO_SIZE_FLAG == 0 => read_uint7(remainder),
        // fqzcomp.
        (7, _) => read_uint7(content),
        // The name tokeniser, whose number of names follows.
        (8, _) => read_u32(content).max(read_u32(content.get(4..)?)),
        _ => None,
    }
}

/// Validates the blocks in `body`, and returns the offset of each.
fn validate_blocks(body: &[u8]) -> io::Result<Vec<usize>> {
    let (mut remainder, mut total_size, mut offsets) = (body, 0, Vec::new());
    while let &[method, content_type, ref fields @ ..] = remainder {
        offsets.push(body.len() - remainder.len());
        remainder = fields;
        let size = read_last_integer(&mut remainder, &[4, 4])?;
        total_size += read_integer(&mut remainder, 4)?;
        check_limit(total_size, MAX_CONTAINER_SIZE, "uncompressed bytes")?;
        let mut content = remainder.split_off(..size + CHECKSUM_SIZE).ok_or(io::ErrorKind::UnexpectedEof)?;
        check_limit(find_codec_size(method, &content[..size]).unwrap_or(0), total_size, "bytes within a block")?;
        if content_type == SLICE_HEADER_TYPE {
            check_limit(read_last_integer(&mut content, &[4; 4])?, MAX_SLICE_RECORDS, "records in a slice")?;
        }
    }
    Ok(offsets)
}

/// Copies everything that is read.
struct Recorder<'a, R> {
    reader: &'a mut R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&length| self.bytes.extend_from_slice(&buffer[..length]))
    }
}

/// Reads and validates the next container; `None` if it is the end-of-file marker.
pub fn read_container(reader: &mut impl Read) -> io::Result<Option<Container>> {
    let (mut recorder, mut size) = (Recorder { reader, bytes: Vec::new() }, [0; 4]);
    recorder.read_exact(&mut size)?;
    let size = u32::from_le_bytes(size) as usize;
    check_limit(size, MAX_CONTAINER_SIZE, "bytes")?;
    let slice_count = read_last_integer(&mut recorder, &[4, 4, 4, 4, 8, 8, 4, 4])?;
    check_limit(slice_count, size, "slices")?;
    let slice_offsets: Vec<usize> =
        (0..slice_count).map(|_| read_integer(&mut recorder, 4)).collect::<io::Result<_>>()?;

    let Recorder { reader, mut bytes } = recorder;
    let body_start = bytes.len() + CHECKSUM_SIZE;
    reader.take((CHECKSUM_SIZE + size) as u64).read_to_end(&mut bytes)?;
    let body = bytes.get(body_start..body_start + size).ok_or(io::ErrorKind::UnexpectedEof)?;
    let block_offsets = validate_blocks(body)?;
    if let Some(offset) = slice_offsets.iter().find(|offset| block_offsets.binary_search(offset).is_err()) {
        return Err(io::Error::other(format!("a container has a slice at byte {offset}, where no block starts")));
    }
    let mut container = Container::default();
    Ok((Reader::new(&bytes[..]).read_container(&mut container)? > 0).then_some(container))
}
