//! BGZF text, whose truncation at a block boundary no gzip checksum reveals.
//!
//! A complete file ends with an empty block, but Illumina's bcl2fastq omits it. That program fills its blocks
//! regardless of line boundaries, so the last block of its complete files is partial and ends a line.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

pub(super) struct BgzfDecoder<R> {
    /// `None` at the end of the stream.
    decoder: Option<GzDecoder<R>>,
    block_length: usize,
    last_byte: u8,
    /// The maximum length of a block that ended within a line.
    full_block_length: usize,
}

impl<R: BufRead> BgzfDecoder<R> {
    pub fn new(reader: R) -> Self {
        Self { decoder: Some(GzDecoder::new(reader)), block_length: 0, last_byte: b'\n', full_block_length: 0 }
    }

    /// Starts the next block, or verifies that the block of `decoder` can be the last.
    fn finish_block(&mut self, decoder: GzDecoder<R>) -> io::Result<()> {
        // A plain gzip file may have been appended.
        let is_bgzf = decoder.header().and_then(|header| header.extra()).is_some_and(|extra| extra.starts_with(b"BC"));
        let (length, mut reader) = (std::mem::take(&mut self.block_length), decoder.into_inner());
        if self.last_byte != b'\n' {
            self.full_block_length = self.full_block_length.max(length);
        }
        if !reader.fill_buf()?.is_empty() {
            self.decoder = Some(GzDecoder::new(reader));
        } else if is_bgzf && length > 0 && (length >= self.full_block_length || self.last_byte != b'\n') {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it lacks BGZF's end-of-file marker"));
        }
        Ok(())
    }
}

impl<R: BufRead> Read for BgzfDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let length = decoder.read(buffer)?;
            if let Some(&last_byte) = buffer[..length].last() {
                (self.block_length, self.last_byte) = (self.block_length + length, last_byte);
                return Ok(length);
            }
            self.decoder.take().map(|decoder| self.finish_block(decoder)).transpose()?;
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn decode_blocks(blocks: &[&str]) -> Option<String> {
        let mut bytes = Vec::new();
        for block in blocks {
            let mut encoder = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0").write(&mut bytes, Default::default());
            encoder.write_all(block.as_bytes()).unwrap();
        }
        io::read_to_string(BgzfDecoder::new(&bytes[..])).ok()
    }

    #[test]
    fn missing_marker_is_accepted_only_after_a_partial_block() {
        for complete in [&["ab\n", "cd\n", ""][..], &["ab\n", "", "c", ""], &["ab\ncd", "\nef\ng", "h\n"]] {
            assert_eq!(decode_blocks(complete), Some(complete.concat()));
        }
        for truncated in [&["abc\n", "d\n"][..], &["ab\ncd", "\nefg\n"], &["ab\ncd", "e"], &["ab\n", "", "c\n"]] {
            assert_eq!(decode_blocks(truncated), None, "{truncated:?}");
        }
    }
}
