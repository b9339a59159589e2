#![no_main]

use isodelta_fuzz::reads::{GENOME, count_reads, encode_bgzf, write_seeds};

/// Separates the files of a pair.
const SEPARATOR: u8 = 0xff;

fn write_corpus() {
    let format_record = |name: &str, bases: &str| format!("@{name}\n{bases}\n+\n{}\n", "F".repeat(bases.len()));
    let reverse: String =
        GENOME[220..280].chars().rev().map(|base| ['T', 'G', 'C', 'A']["ACGT".find(base).unwrap()]).collect();
    let [first, second] = [format_record("r/1", &GENOME[10..70]), format_record("r/2", &reverse)];
    write_seeds(&[0, 1, 16, 128], (first.clone() + &second).as_bytes());
    write_seeds(&[2, 32], &[first.as_bytes(), &[SEPARATOR], second.as_bytes()].concat());
    write_seeds(&[4], &encode_bgzf(first.as_bytes()));
}

libfuzzer_sys::fuzz_target!(init: write_corpus(), |input: &[u8]| {
    let Some((&selector, content)) = input.split_first() else { return };
    let files = content.splitn(if selector & 4 == 0 { 2 } else { 1 }, |&byte| byte == SEPARATOR);
    count_reads(selector, &files.map(|file| if selector & 1 == 0 { file.to_vec() } else { encode_bgzf(file) }).collect::<Vec<_>>());
});
