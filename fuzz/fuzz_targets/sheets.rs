#![no_main]

use isodelta_fuzz::{ParserGroup, parse_input, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus(ParserGroup::Sheets), |input: &[u8]| parse_input(ParserGroup::Sheets, input));
