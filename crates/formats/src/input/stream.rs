//! A source's byte stream: hashed as it is stored, and then decompressed within a limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::bgzf::BgzfDecoder;
use super::digests::Inputs;
use super::pipe::{ReadAhead, is_pipe};
use super::source::Source;
use crate::{Error, Result, limits};

pub(super) const BUFFER_BYTES: usize = 1 << 17;

/// Hashes the bytes that pass through it, and records the digest at the end of the stream.
struct HashingReader<'a> {
    inner: Box<dyn Read + Send + 'a>,
    /// `None` if no digest is recorded.
    hasher: Option<blake3::Hasher>,
    /// Shared with the [`ExpansionLimiter`] on the other side of the decoder.
    byte_count: Arc<AtomicU64>,
    path: &'a Path,
    inputs: &'a Inputs,
}

impl Read for HashingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inputs.check_cancelled()?;
        let length = self.inner.read(buffer)?;
        self.byte_count.fetch_add(length as u64, Ordering::Relaxed);
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&buffer[..length]);
            if length == 0 && !buffer.is_empty() {
                self.inputs.record_digest(self.path, hasher);
            }
        }
        Ok(length)
    }
}

/// Fails once the decoder's output exceeds the expansion limit.
struct ExpansionLimiter<'a> {
    decoder: Box<dyn Read + Send + 'a>,
    compressed_bytes: Arc<AtomicU64>,
    uncompressed_bytes: u64,
}

impl Read for ExpansionLimiter<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.uncompressed_bytes += length as u64;
        limits::check_expansion(self.uncompressed_bytes, self.compressed_bytes.load(Ordering::Relaxed)).map(|()| length)
    }
}

/// The bytes of a source before decompression.
pub(crate) struct RawReader<'a> {
    pub path: &'a Path,
    reader: BufReader<HashingReader<'a>>,
}

impl<'a> RawReader<'a> {
    pub fn open(source: Source<'a>, inputs: &'a Inputs) -> Result<Self> {
        let path = source.name();
        let inner: Box<dyn Read + Send> = match source {
            Source::File(_) => {
                let file = if is_pipe(path) { inputs.pipe_copies.open_copy(path, inputs) } else { File::open(path) };
                Box::new(file.map_err(|error| Error::from_read(path, &error))?)
            }
            Source::Bytes { bytes, .. } => Box::new(bytes),
            Source::Frame { .. } => return Err(Error::new(path, "is a data frame, not a file", "Give a file's path")),
        };
        Ok(Self::new(inner, Some(blake3::Hasher::new()), path, inputs))
    }

    fn new(
        inner: Box<dyn Read + Send + 'a>,
        hasher: Option<blake3::Hasher>,
        path: &'a Path,
        inputs: &'a Inputs,
    ) -> Self {
        let reader = HashingReader { inner, hasher, byte_count: Arc::default(), path, inputs };
        Self { path, reader: BufReader::with_capacity(BUFFER_BYTES, reader) }
    }

    /// Returns the first bytes without consuming them.
    pub fn peek_signature(&mut self) -> Result<&[u8]> {
        self.reader.fill_buf().map_err(|error| Error::from_read(self.path, &error))
    }

    pub fn read_all(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).map_err(|error| Error::from_read(self.path, &error))?;
        Ok(bytes)
    }

    /// Selects a decoder by the signature: gzip, bzip2, xz, zstd or none.
    pub fn into_decompressed(self) -> Result<Box<dyn Read + Send + 'a>> {
        let Self { path, mut reader } = self;
        let compressed_bytes = Arc::clone(&reader.get_ref().byte_count);
        let wrap_error = |error| Error::from_read(path, &error);
        let reject_format = |message, hint| Err(Error::new(path, message, hint));
        let decoder: Box<dyn Read + Send> = match reader.fill_buf().map_err(wrap_error)? {
            [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, _, _, b'B', b'C', ..] => Box::new(BgzfDecoder::new(reader)),
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(reader)),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1' | 0x17, ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(reader, true, limits::MAX_XZ_DICTIONARY_BYTES >> 10))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(reader).map_err(wrap_error)?),
            [b'P', b'K', 3, 4, ..] => return reject_format("is a zip archive", "Extract it"),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return reject_format("is an xls or password-protected workbook", "Save it as xlsx or CSV UTF-8");
            }
            [0x89, b'H', b'D', b'F', ..] => {
                let hint = "Give the text form: `kallisto h5dump` converts an abundance.h5";
                return reject_format("is an HDF5 file", hint);
            }
            _ => return Ok(Box::new(reader)),
        };
        Ok(Box::new(ExpansionLimiter { decoder, compressed_bytes, uncompressed_bytes: 0 }))
    }
}

impl Inputs {
    /// Opens the file at `path`, and decompresses it if it is gzip, bzip2, xz or zstd.
    pub fn open_bytes<'a>(&'a self, path: &'a Path) -> Result<Box<dyn Read + Send + 'a>> {
        RawReader::open(path.into(), self)?.into_decompressed()
    }

    /// Like [`Self::open_bytes`], for files of reads that are read together. They are too large to hash or to copy.
    pub fn open_read_files<'a>(&'a self, paths: &'a [PathBuf]) -> Result<Vec<Box<dyn Read + Send + 'a>>> {
        let open_raw = |path: &'a PathBuf| {
            let wrap_error = |error| Error::from_read(path, &error);
            let inner: Box<dyn Read + Send> = match is_pipe(path) {
                true => Box::new(ReadAhead::spawn(path).map_err(wrap_error)?),
                false => Box::new(File::open(path).map_err(wrap_error)?),
            };
            Ok(RawReader::new(inner, None, path, self))
        };
        // All are opened before any is read, which may block until the writer has opened the others.
        let readers: Vec<RawReader> = paths.iter().map(open_raw).collect::<Result<_>>()?;
        readers.into_iter().map(RawReader::into_decompressed).collect()
    }

    /// Hashes a file's bytes or a frame's cells, and records the digest. A recorded digest is reused.
    pub fn compute_hash(&self, source: Source) -> Result<blake3::Hash> {
        let path = source.name();
        if let Some(hash) = self.find_hash(path) {
            return Ok(hash);
        }
        if let Some(frame) = source.as_frame() {
            let mut hasher = blake3::Hasher::new();
            frame.hash_content(&mut hasher);
            self.record_digest(path, &hasher);
            return Ok(hasher.finalize());
        }
        let mut reader = RawReader::open(source, self)?.reader;
        io::copy(&mut reader, &mut io::sink()).map_err(|error| Error::from_read(path, &error))?;
        Ok(self.find_hash(path).expect("the digest is recorded at the end of the stream"))
    }
}
