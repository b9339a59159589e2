//! Decoding of SAM text, compressed or not.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use isodelta_formats::Inputs;
use isodelta_model::Context;
use noodles::sam;

use super::header::Header;
use super::record::{BATCH_SIZE, BatchVisitor, NameRule, Record};

/// Calls `read` with the decompressed text at `path`.
pub fn read_text<T>(path: &Path, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> io::Result<T> {
    let (inputs, paths) = (Inputs::default(), [path.to_owned()]);
    let file = inputs.open_read_files(&paths).map_err(io::Error::other)?.remove(0);
    read(&mut BufReader::with_capacity(1 << 17, file))
}

/// Calls `visit` with each batch of records until it breaks.
pub fn for_each_batch(path: &Path, name_rule: NameRule, context: &Context, visit: &mut BatchVisitor) -> io::Result<()> {
    read_text(path, |text| {
        let header = Header::read_text(&mut *text)?.to_noodles();
        let (mut reader, mut raw, mut batch) =
            (sam::io::Reader::new(text), sam::Record::default(), <[Record; BATCH_SIZE]>::default());
        for record_count in 0_usize.. {
            let index = record_count % BATCH_SIZE;
            let add_record_number = |error| io::Error::other(format!("record {}: {error}", record_count + 1));
            if reader.read_record(&mut raw).map_err(add_record_number)? == 0 {
                return visit(&batch[..index]).map(drop);
            }
            batch[index].set_from_noodles(&raw, &header, name_rule).map_err(add_record_number)?;
            context.check_cancelled().map_err(io::Error::other)?;
            if index + 1 == BATCH_SIZE && visit(&batch)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}
