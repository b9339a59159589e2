//! The reference sequences for decoding CRAM.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use isodelta_formats::sequences::for_each_sequence;
use isodelta_formats::{Inputs, quote_value};
use isodelta_model::{CancellationToken, Context};
use noodles::fasta;
use noodles::fasta::record::{Definition, Sequence};

/// The reference genome of CRAM files. It is loaded on first use, and shared between files.
pub struct Genome {
    pub(super) repository: fasta::Repository,
}

impl Genome {
    /// Creates a genome from the FASTA file at `path`. Without a path, every lookup fails.
    pub fn new(path: Option<&Path>, context: &Context) -> Self {
        let cancellation = context.cancellation.clone();
        let adapter = LazyFasta { path: path.map(Path::to_owned), cancellation, sequences: None };
        Self { repository: fasta::Repository::new(adapter) }
    }
}

type SequencesByName = HashMap<Vec<u8>, Vec<u8>>;

struct LazyFasta {
    path: Option<PathBuf>,
    cancellation: CancellationToken,
    /// Once loaded: the sequences that the repository has not yet cached, or the error message.
    sequences: Option<Result<SequencesByName, String>>,
}

impl LazyFasta {
    fn take_sequence(&mut self, name: &[u8]) -> io::Result<fasta::Record> {
        let path = self.path.as_ref().ok_or_else(|| io::Error::other("no --genome was given"))?;
        let sequences = self.sequences.get_or_insert_with(|| read_sequences(path, &self.cancellation));
        let sequences = sequences.as_mut().map_err(|message| io::Error::other(message.clone()))?;
        let bases = sequences
            .remove(name)
            .ok_or_else(|| io::Error::other(format!("{} has no sequence {}", path.display(), quote_value(name))))?;
        Ok(fasta::Record::new(Definition::new(name, None), Sequence::from(bases)))
    }
}

impl fasta::repository::Adapter for LazyFasta {
    fn get(&mut self, name: &[u8]) -> Option<io::Result<fasta::Record>> {
        Some(self.take_sequence(name))
    }
}

fn read_sequences(path: &Path, cancellation: &CancellationToken) -> Result<SequencesByName, String> {
    let mut sequences = SequencesByName::default();
    let insert_sequence = |name: &str, bases: &[u8]| {
        sequences.insert(name.into(), bases.to_vec());
        Ok(())
    };
    for_each_sequence(path, &Inputs::new(cancellation), insert_sequence).map_err(|error| error.to_string())?;
    Ok(sequences)
}
