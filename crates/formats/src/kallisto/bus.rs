//! BUS files: a header, then little-endian records of a barcode, a UMI, a class and a count.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::{Error, Inputs, Result};

const HEADER_BYTES: usize = 20;
const RECORD_BYTES: usize = 32;

pub(super) struct BusRecord {
    /// The one-based record number.
    pub number: u64,
    pub barcode: u64,
    pub class: u32,
    pub count: u32,
}

/// Encodes `barcode` with two bits per base, as records store it.
pub(super) fn encode_barcode(barcode: &str) -> Option<u64> {
    let append_base = |code: u64, base| Some(code << 2 | b"ACGT".iter().position(|&letter| letter == base)? as u64);
    barcode.bytes().try_fold(0, append_base)
}

fn copy_bytes<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}

pub(super) fn for_each_record(
    path: &Path,
    inputs: &Inputs,
    mut visit: impl FnMut(BusRecord) -> Result<()>,
) -> Result<()> {
    let wrap_error = |error| Error::from_read(path, &error);
    let (mut reader, mut header) = (BufReader::with_capacity(1 << 17, inputs.open_bytes(path)?), [0; HEADER_BYTES]);
    reader.read_exact(&mut header).map_err(wrap_error)?;
    let [version, umi_length, text_length] = [4, 12, 16].map(|offset| u32::from_le_bytes(copy_bytes(&header, offset)));
    if !header.starts_with(b"BUS\0") || version != 1 {
        let hint = "Give the output.bus of `kallisto bus`; `bustools decompress` restores a compressed one";
        return Err(Error::new(path, "is not a BUS file of version 1", hint));
    }
    // Bulk reads have a placeholder UMI of one base.
    if umi_length > 1 {
        let message = format!("has UMIs of {umi_length} bases, so its reads are not deduplicated");
        return Err(Error::new(path, message, "Count the UMIs with `bustools count`, and give its matrix"));
    }
    io::copy(&mut reader.by_ref().take(text_length.into()), &mut io::sink()).map_err(wrap_error)?;
    let (mut record, mut number) = ([0; RECORD_BYTES], 0);
    while !reader.fill_buf().map_err(wrap_error)?.is_empty() {
        number += 1;
        let add_context = |error: io::Error| io::Error::new(error.kind(), format!("record {number}: {error}"));
        reader.read_exact(&mut record).map_err(|error| wrap_error(add_context(error)))?;
        let [class, count] = [16, 20].map(|offset| u32::from_le_bytes(copy_bytes(&record, offset)));
        visit(BusRecord { number, barcode: u64::from_le_bytes(copy_bytes(&record, 0)), class, count })?;
    }
    Ok(())
}
