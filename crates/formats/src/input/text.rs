//! An open text file, with a buffered prefix for format detection.

use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use bstr::io::BufReadExt;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::digests::Inputs;
use super::stream::{BUFFER_BYTES, RawReader};
use crate::{Error, Result, limits, quote_value};

/// A decompressed stream of UTF-8 text.
pub(crate) struct Text<'a> {
    pub path: &'a Path,
    /// The first [`BUFFER_BYTES`] of the text.
    pub prefix: Vec<u8>,
    remainder: LineLengthLimiter<'a>,
}

impl<'a> Text<'a> {
    pub fn open(path: &'a Path, inputs: &'a Inputs) -> Result<Self> {
        Self::from_raw(RawReader::open(path.into(), inputs)?)
    }

    /// Decodes `raw` as UTF-8, or as UTF-16 if it has a byte-order mark.
    pub fn from_raw(raw: RawReader<'a>) -> Result<Self> {
        let (path, mut prefix) = (raw.path, Vec::new());
        let decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw.into_decompressed()?);
        let mut inner: Box<dyn Read> = Box::new(decoder);
        let result = inner.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut prefix);
        result.map_err(|error| Error::from_read(path, &error))?;
        if let Some(offset) = memchr::memchr(0, &prefix) {
            let message = format!("is not a text file: byte {offset} is NUL");
            return Err(Error::new(path, message, "Check the path, or save it as UTF-8 text"));
        }
        let max_length = if prefix.starts_with(b">") { limits::MAX_FASTA_LINE_BYTES } else { limits::MAX_LINE_BYTES };
        Ok(Self { path, prefix, remainder: LineLengthLimiter { inner, line_length: 0, max_length } })
    }

    /// LF, or CR for files from classic Mac OS.
    pub fn detect_line_terminator(&self) -> u8 {
        if self.prefix.contains(&b'\r') && !self.prefix.contains(&b'\n') { b'\r' } else { b'\n' }
    }

    /// Iterates over the trimmed lines of the prefix, skipping blank lines and `#` comments.
    pub fn iter_first_lines(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let terminator = self.detect_line_terminator();
        let lines = self.prefix.split(move |&byte| byte == terminator).map(<[u8]>::trim_ascii);
        lines.filter(|line| line.first().is_some_and(|&first| first != b'#'))
    }

    /// Whether the first line that is neither blank nor a comment starts with `prefix`.
    pub fn starts_with(&self, prefix: &str) -> bool {
        self.iter_first_lines().next().is_some_and(|line| line.starts_with(prefix.as_bytes()))
    }

    pub fn into_reader(self) -> impl Read + 'a {
        Cursor::new(self.prefix).chain(self.remainder)
    }

    /// Calls `visit` with each trimmed, non-blank line, and adds the line number to its error.
    pub fn for_each_line(self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (path, terminator) = (self.path, self.detect_line_terminator());
        let (mut line_number, mut visit_result) = (0, Ok(()));
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, self.into_reader());
        let read_result = reader.for_byte_record(terminator, |line| {
            line_number += 1;
            let line = line.trim_ascii();
            if !line.is_empty()
                && let Err(error) = visit(line)
            {
                visit_result = Err(error.with_line(line_number));
            }
            Ok(visit_result.is_ok())
        });
        read_result.map_err(|error| Error::from_read(path, &error))?;
        visit_result
    }
}

/// Validates `bytes` from the file at `path` as UTF-8.
#[inline]
pub(crate) fn decode_utf8<'a>(bytes: &'a [u8], path: &Path) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| {
        let message = format!("{} is not UTF-8", quote_value(bytes));
        Error::new(path, message, "Save the file as UTF-8 (in Excel: CSV UTF-8)")
    })
}

/// Fails on a line longer than `max_length`, which would otherwise be buffered without bound.
struct LineLengthLimiter<'a> {
    inner: Box<dyn Read + 'a>,
    line_length: usize,
    max_length: usize,
}

impl Read for LineLengthLimiter<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let last_terminator = memchr::memrchr2(b'\n', b'\r', &buffer[..length]);
        self.line_length = last_terminator.map_or(self.line_length + length, |offset| length - offset);
        if self.line_length > self.max_length {
            return Err(limits::build_limit_error(format!("a line is longer than {} MB", self.max_length >> 20)));
        }
        Ok(length)
    }
}
