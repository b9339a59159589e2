#![no_main]

use isodelta_fuzz::{ParserGroup, parse_input, write_corpus};

libfuzzer_sys::fuzz_target!(init: write_corpus(ParserGroup::Tables), |input: &[u8]| parse_input(ParserGroup::Tables, input));
