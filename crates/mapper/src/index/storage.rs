//! The index file format: a header, followed by the arrays in their little-endian memory layout.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bytemuck::Zeroable;
use isodelta_formats::{Error, Result};
use memmap2::MmapMut;
use rayon::prelude::*;

pub const MAGIC: [u8; 8] = *b"ISODELTA";
const FORMAT_VERSION: u64 = 1;
/// Chunks of this size are read and hashed in parallel. The checksum depends on it.
const CHUNK_SIZE: usize = 2 << 20;
const REBUILD_HINT: &str = "Rebuild it with `isodelta index`";

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 8],
    format_version: u64,
    pub home_slot_count: u64,
    /// The size in bytes of each of the [`Sections`].
    section_sizes: [u64; 5],
    pub source_hash: [u8; 32],
    /// The BLAKE3 hash of the fields from `magic` to `section_sizes`, followed by the hash of each body chunk.
    pub checksum: [u8; 32],
}

impl Header {
    fn compute_checksum(&self, chunk_hashes: &[blake3::Hash]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, source_hash)]);
        for hash in chunk_hashes {
            hasher.update(hash.as_bytes());
        }
        hasher.finalize().into()
    }
}

/// The arrays of an index as bytes, in file order.
pub struct Sections<'a> {
    pub slots: &'a [u8],
    pub occurrences: &'a [u8],
    pub transcript_starts: &'a [u8],
    pub text: &'a [u8],
    /// The transcript names, separated by newlines.
    pub names: &'a [u8],
}

/// The content of an index file.
#[derive(Debug)]
pub struct Storage {
    pub header: Header,
    body: MmapMut,
}

impl Storage {
    pub fn from_sections(sections: Sections, home_slot_count: u64, source_hash: blake3::Hash) -> io::Result<Self> {
        let sections =
            [sections.slots, sections.occurrences, sections.transcript_starts, sections.text, sections.names];
        let mut header = Header {
            magic: MAGIC,
            format_version: FORMAT_VERSION,
            home_slot_count,
            section_sizes: sections.map(|bytes| bytes.len() as u64),
            source_hash: source_hash.into(),
            checksum: [0; 32],
        };
        let (mut body, mut offset) = (allocate_huge_pages(sections.iter().map(|bytes| bytes.len()).sum())?, 0);
        for bytes in sections {
            body[offset..][..bytes.len()].copy_from_slice(bytes);
            offset += bytes.len();
        }
        header.checksum = header.compute_checksum(&body.par_chunks(CHUNK_SIZE).map(blake3::hash).collect::<Vec<_>>());
        Ok(Self { header, body })
    }

    pub fn sections(&self) -> Sections<'_> {
        let mut remaining = &self.body[..];
        let [slots, occurrences, transcript_starts, text, names] = self
            .header
            .section_sizes
            .map(|size| remaining.split_off(..size as usize).expect("the section sizes sum to the body size"));
        Sections { slots, occurrences, transcript_starts, text, names }
    }

    pub fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        writer.write_all(bytemuck::bytes_of(&self.header))?;
        writer.write_all(&self.body)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let to_read_error = |error| Error::from_read(path, &error);
        let (mut file, mut header) = (File::open(path).map_err(to_read_error)?, Header::zeroed());
        if file.read_exact(bytemuck::bytes_of_mut(&mut header)).is_err() || header.magic != MAGIC {
            return Err(Error::new(path, "is not an isodelta index", "Build one with `isodelta index`"));
        }
        if header.format_version != FORMAT_VERSION {
            let version = header.format_version;
            let message = format!("is an index of format {version}, but this isodelta reads format {FORMAT_VERSION}");
            return Err(Error::new(path, message, "Update isodelta, or rebuild the index"));
        }
        let expected_size = header.section_sizes.into_iter().fold(size_of::<Header>() as u64, u64::saturating_add);
        let file_size = file.metadata().map_err(to_read_error)?.len();
        if file_size != expected_size {
            let message =
                format!("is truncated or corrupt: it has {file_size} bytes, but its header declares {expected_size}");
            return Err(Error::new(path, message, REBUILD_HINT));
        }
        let mut body = allocate_huge_pages(file_size as usize - size_of::<Header>()).map_err(to_read_error)?;
        let read_chunk = |(index, chunk): (usize, &mut [u8])| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((size_of::<Header>() + index * CHUNK_SIZE) as u64))?;
            file.read_exact(chunk).map(|()| blake3::hash(chunk))
        };
        let chunk_hashes: io::Result<Vec<_>> = body.par_chunks_mut(CHUNK_SIZE).enumerate().map(read_chunk).collect();
        if header.compute_checksum(&chunk_hashes.map_err(to_read_error)?) != header.checksum {
            return Err(Error::new(path, "is corrupt: its content does not match its BLAKE3 checksum", REBUILD_HINT));
        }
        Ok(Self { header, body })
    }
}

/// Allocates `size` bytes, in huge pages where available, which make random lookups much faster.
fn allocate_huge_pages(size: usize) -> io::Result<MmapMut> {
    let memory = MmapMut::map_anon(size)?;
    // If the kernel rejects the advice, only speed is affected.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}
