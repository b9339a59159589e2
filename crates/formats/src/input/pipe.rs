//! Named pipes and process substitutions, which can be read only once.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use tempfile::NamedTempFile;

use super::digests::Inputs;
use crate::limits::{MAX_PIPE_BYTES, build_limit_error};

const CHUNK_BYTES: usize = 1 << 16;
const MAX_QUEUED_CHUNKS: usize = 1024;

/// Whether `path` is a pipe.
pub fn is_pipe(path: &Path) -> bool {
    cfg_select! {
        unix => path.metadata().is_ok_and(|metadata| std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())),
        _ => false,
    }
}

/// Temporary copies of pipes, so that a table or a reference can be opened repeatedly.
#[derive(Debug, Default)]
pub(super) struct PipeCopies(Mutex<HashMap<PathBuf, NamedTempFile>>);

impl PipeCopies {
    pub fn open_copy(&self, path: &Path, inputs: &Inputs) -> io::Result<File> {
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !copies.contains_key(path) {
            let (pipe, mut copy, mut byte_count) = (File::open(path)?, NamedTempFile::with_prefix("isodelta-")?, 0);
            while let length @ 1.. = io::copy(&mut (&pipe).take(CHUNK_BYTES as u64), &mut copy)? {
                inputs.check_cancelled()?;
                byte_count += length;
                if byte_count > MAX_PIPE_BYTES {
                    return Err(build_limit_error(format!("it is a pipe of over {} GB", MAX_PIPE_BYTES >> 30)));
                }
            }
            copies.insert(path.to_owned(), copy);
        }
        copies[path].reopen()
    }
}

/// A pipe that its own thread opens and drains, so that one process can write the pipes of both mates.
pub(super) struct ReadAhead {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl ReadAhead {
    pub fn spawn(path: &Path) -> io::Result<Self> {
        let ((sender, chunks), path) = (sync_channel(MAX_QUEUED_CHUNKS), path.to_owned());
        std::thread::Builder::new().spawn(move || {
            let send_chunks = |file: File| loop {
                let mut chunk = Vec::with_capacity(CHUNK_BYTES);
                if (&file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk)? == 0 || sender.send(Ok(chunk)).is_err() {
                    return Ok(());
                }
            };
            if let Err(error) = File::open(path).and_then(send_chunks) {
                _ = sender.send(Err(error));
            }
        })?;
        Ok(Self { chunks, current: Cursor::default() })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64
            && let Ok(chunk) = self.chunks.recv()
        {
            self.current = Cursor::new(chunk?);
        }
        self.current.read(buffer)
    }
}
