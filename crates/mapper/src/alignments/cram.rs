//! Parallel decoding of CRAM records.

use std::fs::File;
use std::io::{self, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use isodelta_formats::quote_value;
use isodelta_model::Context;
use noodles::cram::io::reader::Container;
use noodles::{cram, sam};
use rayon::prelude::*;

use super::cram_container::read_container;
use super::genome::Genome;
use super::header::Header;
use super::record::{BATCH_SIZE, BatchVisitor, NameRule, Record};

pub const DECODING_HINT: &str =
    "Check that it is complete, and that --genome is the FASTA file that it was written against";

/// Opens the file at `path`, and reads past its header.
pub fn open_reader(path: &Path) -> io::Result<(cram::io::Reader<BufReader<File>>, Header)> {
    let mut reader = cram::io::Reader::new(BufReader::new(File::open(path)?));
    reader.read_file_definition()?;
    let mut header_reader = reader.header_reader();
    let mut container = header_reader.container_reader()?;
    let header = {
        let mut text = container.raw_sam_header_reader()?;
        let header = Header::read_text(&mut text)?;
        text.discard_to_end().map(|_| header)?
    };
    container.discard_to_end()?;
    Ok((reader, header))
}

/// Calls `visit` with each batch of records until it breaks. Each thread decodes one container at a time.
pub fn for_each_batch(
    path: &Path,
    genome: &Genome,
    name_rule: NameRule,
    context: &Context,
    visit: &mut BatchVisitor,
) -> io::Result<()> {
    let (mut reader, header) = open_reader(path)?;
    let header = header.to_noodles();
    validate_reference_lengths(&header, genome)?;
    let mut has_next = true;
    while has_next {
        context.check_cancelled().map_err(io::Error::other)?;
        let mut containers = Vec::new();
        while has_next && containers.len() < 2 * rayon::current_num_threads() {
            let container = read_container(reader.get_mut())?;
            has_next = container.is_some();
            containers.extend(container);
        }
        // noodles does not validate every index and size in a container.
        let decode = |container| {
            catch_unwind(AssertUnwindSafe(|| decode_container(container, &header, genome, name_rule)))
                .unwrap_or_else(|_| Err(io::Error::other("a container is not valid CRAM")))
        };
        let results: Vec<_> = containers.par_iter().map(decode).collect();
        for records in results {
            for batch in records?.chunks(BATCH_SIZE) {
                if visit(batch)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

/// Rejects a genome sequence that is shorter than `header` declares, which noodles would index out of bounds.
fn validate_reference_lengths(header: &sam::Header, genome: &Genome) -> io::Result<()> {
    for (name, reference) in header.reference_sequences() {
        if let Some(Ok(sequence)) = genome.repository.get(name)
            && sequence.len() < reference.length().get()
        {
            let (name, declared_length, length) = (quote_value(name), reference.length(), sequence.len());
            let message = format!("{name} has {declared_length} bases in the header, but {length} in the genome");
            return Err(io::Error::other(message));
        }
    }
    Ok(())
}

fn decode_container(
    container: &Container,
    header: &sam::Header,
    genome: &Genome,
    name_rule: NameRule,
) -> io::Result<Vec<Record>> {
    let (compression_header, mut records) = (container.compression_header()?, Vec::new());
    for slice in container.slices() {
        let slice = slice?;
        let (core_block, external_blocks) = slice.decode_blocks()?;
        let repository = genome.repository.clone();
        for raw in &slice.records(repository, header, &compression_header, &core_block, &external_blocks)? {
            let mut record = Record::default();
            record.set_from_noodles(&raw, header, name_rule)?;
            records.push(record);
        }
    }
    Ok(records)
}
