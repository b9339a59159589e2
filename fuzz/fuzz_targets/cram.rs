#![no_main]

use isodelta_fuzz::reads::{build_repository, count_alignments, write_example, write_seeds};
use noodles::cram::container::BlockContentEncoderMap;
use noodles::cram::io::writer::Builder;

const FILE_DEFINITION_SIZE: usize = 26;

fn write_corpus() {
    // The reader catches the panics of noodles. One that it does not catch still aborts.
    _ = std::panic::take_hook();
    let uncompressed = BlockContentEncoderMap::builder().set_core_data_encoder(None).set_default_encoder(None).build();
    for (selectors, encoders) in [([0, 1], BlockContentEncoderMap::default()), ([3, 9], uncompressed)] {
        let builder = Builder::default().set_reference_sequence_repository(build_repository());
        let mut writer = builder.set_block_content_encoder_map(encoders).build_from_writer(Vec::new());
        write_example(&mut writer);
        write_seeds(&selectors, writer.get_ref());
    }
}

/// Reads an ITF8 or LTF8 integer, whose first byte has a leading one for each of up to `max_length` further bytes.
fn read_integer(bytes: &[u8], offset: &mut usize, max_length: u32) -> Option<usize> {
    let first = *bytes.get(*offset)?;
    let length = first.leading_ones().min(max_length) as usize;
    let value = bytes
        .get(*offset + 1..=*offset + length)?
        .iter()
        .fold(usize::from(first) & 0xff >> length, |value, &byte| value << 8 | usize::from(byte));
    *offset += 1 + length;
    Some(value)
}

/// Writes the CRC32 of `bytes[start..end]` after it, and returns the offset after that.
fn write_checksum(bytes: &mut [u8], start: usize, end: usize) -> Option<usize> {
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes.get(start..end)?);
    bytes.get_mut(end..end + 4)?.copy_from_slice(&checksum.sum().to_le_bytes());
    Some(end + 4)
}

/// Repairs the checksum of each container and block, up to the first that is incomplete.
fn repair_checksums(bytes: &mut [u8]) -> Option<()> {
    let mut start = FILE_DEFINITION_SIZE;
    loop {
        let mut offset = start + 4;
        let [_, _, _, _, _, _, block_count, landmark_count] =
            [4, 4, 4, 4, 8, 8, 4, 4].map(|max_length| read_integer(bytes, &mut offset, max_length));
        (0..landmark_count?).try_for_each(|_| read_integer(bytes, &mut offset, 4).map(drop))?;
        start = write_checksum(bytes, start, offset)?;
        for _ in 0..block_count? {
            offset = start + 2;
            let [_, size, _] = [4; 3].map(|max_length| read_integer(bytes, &mut offset, max_length));
            start = write_checksum(bytes, start, offset + size?)?;
        }
    }
}

// Checksums would reject most mutations, so bit 0 selects repairing them.
libfuzzer_sys::fuzz_target!(init: write_corpus(), |input: &[u8]| {
    let Some((&selector, content)) = input.split_first() else { return };
    let mut content = content.to_vec();
    if selector & 1 == 1 {
        repair_checksums(&mut content);
    }
    count_alignments(selector, &content);
});
