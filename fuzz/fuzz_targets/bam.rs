#![no_main]

use isodelta_fuzz::reads::{count_alignments, encode_bgzf, format_sam_example, write_example, write_seeds};

fn write_corpus() {
    let mut writer = noodles::bam::io::Writer::from(Vec::new());
    write_example(&mut writer);
    write_seeds(&[1, 9, 17, 201], writer.get_ref());
    write_seeds(&[0], &encode_bgzf(writer.get_ref()));
    write_seeds(&[2, 10], format_sam_example().as_bytes());
}

// Checksums would reject most mutations of compressed data, so bit 0 selects compression after the mutation.
libfuzzer_sys::fuzz_target!(init: write_corpus(), |input: &[u8]| {
    let Some((&selector, content)) = input.split_first() else { return };
    count_alignments(selector, &if selector & 1 == 0 { content.to_vec() } else { encode_bgzf(content) });
});
