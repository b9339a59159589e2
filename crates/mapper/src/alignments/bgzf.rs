//! Parallel decompression of BGZF, the block gzip container of BAM.
//!
//! noodles' `MultithreadedReader` needs about 10% more CPU time, and starts a thread pool for each file where this
//! reader shares the current one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use libdeflater::Decompressor;
use rayon::prelude::*;

/// The maximum size of a block, compressed or not.
const MAX_BLOCK_SIZE: usize = 1 << 16;
/// The read size starts at one block, which suffices for most headers, and doubles up to this.
const MAX_READ_SIZE: usize = 1 << 20;
/// Bounds the memory that one read of highly compressible data decompresses to.
const MAX_OUTPUT_SIZE: usize = 8 * MAX_READ_SIZE;
const HEADER_SIZE: usize = 18;
const TRAILER_SIZE: usize = 8;

struct Block<'a> {
    file_offset: u64,
    compressed: &'a [u8],
    uncompressed_size: usize,
}

pub struct BgzfReader {
    file: File,
    /// Input that is not yet decompressed.
    compressed: Vec<u8>,
    /// The offset of `compressed` in the file.
    file_offset: u64,
    read_size: usize,
    /// Whether the last block was empty, as the end-of-file marker is.
    is_at_eof_marker: bool,
    /// The output buffer of the [`Read`] implementation.
    buffer: io::Cursor<Vec<u8>>,
}

impl BgzfReader {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::open(path)?,
            compressed: Vec::new(),
            file_offset: 0,
            read_size: MAX_BLOCK_SIZE,
            is_at_eof_marker: false,
            buffer: io::Cursor::default(),
        })
    }

    /// Removes and returns the bytes that [`Read`] has decompressed but not consumed.
    pub fn take_buffered(&mut self) -> Vec<u8> {
        let position = self.buffer.position() as usize;
        std::mem::take(&mut self.buffer).into_inner().split_off(position)
    }

    /// Replaces `output` with the content of the next blocks. Returns false at the end of the file.
    pub fn decompress_blocks(&mut self, output: &mut Vec<u8>) -> io::Result<bool> {
        let missing_size = self.read_size.saturating_sub(self.compressed.len());
        self.file.by_ref().take(missing_size as u64).read_to_end(&mut self.compressed)?;
        self.read_size = MAX_READ_SIZE.min(2 * self.read_size);
        let (mut remaining, mut blocks, mut output_size) = (&self.compressed[..], Vec::new(), 0);
        while output_size <= MAX_OUTPUT_SIZE
            && let Some(block) = split_block(&mut remaining, self.file_offset)?
        {
            output_size += block.uncompressed_size;
            self.file_offset += block.compressed.len() as u64;
            self.is_at_eof_marker = block.uncompressed_size == 0;
            blocks.push(block);
        }
        let has_blocks = !blocks.is_empty();
        if !has_blocks && !(remaining.is_empty() && self.is_at_eof_marker) {
            let message = format!("expected a BGZF block or end-of-file marker at byte {}", self.file_offset);
            return Err(io::Error::other(message));
        }
        output.resize(output_size, 0);
        let mut unassigned = &mut output[..];
        let jobs: Vec<_> = blocks
            .iter()
            .filter_map(|block| Some((block, unassigned.split_off_mut(..block.uncompressed_size)?)))
            .collect();
        jobs.into_par_iter().with_max_len(2).try_for_each_init(
            Decompressor::new,
            |decompressor, (block, output)| {
                decompressor.gzip_decompress(block.compressed, output).map(drop).map_err(|_| {
                    io::Error::other(format!(
                        "BGZF block at byte {} has invalid DEFLATE data or CRC32",
                        block.file_offset
                    ))
                })
            },
        )?;
        let consumed_size = self.compressed.len() - remaining.len();
        self.compressed.drain(..consumed_size);
        Ok(has_blocks)
    }
}

/// Splits the first block off `input`, which starts at `file_offset`. Returns `None` if the block is incomplete.
fn split_block<'a>(input: &mut &'a [u8], file_offset: u64) -> io::Result<Option<Block<'a>>> {
    let Some(header) = input.first_chunk::<HEADER_SIZE>() else { return Ok(None) };
    let size = usize::from(u16::from_le_bytes([header[16], header[17]])) + 1;
    if !matches!(header, [0x1f, 0x8b, 8, 4, .., b'B', b'C', 2, 0, _, _]) || size < HEADER_SIZE + TRAILER_SIZE {
        return Err(io::Error::other(format!("BGZF block at byte {file_offset} has an invalid header")));
    }
    Ok(input.split_off(..size).map(|compressed| {
        let declared_size = compressed.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
        Block { file_offset, compressed, uncompressed_size: declared_size.min(MAX_BLOCK_SIZE) }
    }))
}

impl Read for BgzfReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while self.buffer.position() == self.buffer.get_ref().len() as u64 {
            let mut bytes = Vec::new();
            if !self.decompress_blocks(&mut bytes)? {
                break;
            }
            self.buffer = io::Cursor::new(bytes);
        }
        self.buffer.read(output)
    }
}
