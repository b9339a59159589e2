//! Bounds for Parquet pages of plain byte arrays. The `parquet` crate panics if one has fewer values than it declares.

use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::Result;
use parquet::file::reader::RowGroupReader;

/// The pages of a column of byte arrays.
struct ByteArrayPages(Box<dyn PageReader>);

/// Follows the last complete length-prefixed value after `offset` with a length for which the decoder returns an error.
fn append_sentinel(buffer: &mut Bytes, offset: usize) {
    let mut remainder = buffer.get(offset..).unwrap_or_default();
    while let Some((length, bytes)) = remainder.split_first_chunk()
        && let Some(next) = bytes.get(u32::from_le_bytes(*length) as usize..)
    {
        remainder = next;
    }
    *buffer = [&buffer[..buffer.len() - remainder.len()], &u32::MAX.to_le_bytes()].concat().into();
}

impl PageReader for ByteArrayPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.0.get_next_page()?;
        match &mut page {
            // The run-length encoded levels of a version 1 page are length-prefixed, as its values are.
            Some(
                Page::DictionaryPage { buf, .. }
                | Page::DataPage { buf, encoding: Encoding::PLAIN, def_level_encoding: Encoding::RLE, .. },
            ) => append_sentinel(buf, 0),
            Some(Page::DataPageV2 {
                buf, encoding: Encoding::PLAIN, def_levels_byte_len, rep_levels_byte_len, ..
            }) => {
                append_sentinel(buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize);
            }
            _ => {}
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for ByteArrayPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

pub(super) fn open_column(row_group: &dyn RowGroupReader, column: usize) -> Result<ColumnReader> {
    let descriptor = row_group.metadata().schema_descr().column(column);
    let pages = row_group.get_column_page_reader(column)?;
    let pages = if descriptor.physical_type() == Type::BYTE_ARRAY { Box::new(ByteArrayPages(pages)) } else { pages };
    Ok(get_column_reader(descriptor, pages))
}
