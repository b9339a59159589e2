//! An input's first byte selects a parser of the target's group, and the remaining bytes are that parser's files.

#[path = "../../crates/formats/tests/parsers/mod.rs"]
#[allow(dead_code, reason = "the property tests use the remaining items")]
mod parsers;
pub mod reads;

use std::path::PathBuf;
use std::sync::LazyLock;

use parsers::Parser;
pub use parsers::ParserGroup;

const FILE_SEPARATOR: &[u8] = b"<next>";

static PARSERS: LazyLock<Vec<Parser>> = LazyLock::new(parsers::list_parsers);

fn iter_parsers(group: ParserGroup) -> impl Iterator<Item = (usize, &'static Parser)> + Clone {
    PARSERS.iter().filter(move |parser| parser.group == group).enumerate()
}

fn list_contents(parser: &Parser) -> Vec<&[u8]> {
    parser.files.iter().map(|file| &file.content[..]).collect()
}

/// Writes each parser's example to `corpus/` in the working directory.
pub fn write_corpus(group: ParserGroup) {
    for (index, parser) in iter_parsers(group) {
        let input = [vec![index as u8], list_contents(parser).join(FILE_SEPARATOR)].concat();
        std::fs::write(format!("corpus/example{index}"), input).unwrap();
    }
}

/// Runs a parser on `input`. Files that the input lacks are taken from the example.
pub fn parse_input(group: ParserGroup, input: &[u8]) {
    let Some((&selector, mut remainder)) = input.split_first() else { return };
    let (index, parser) = iter_parsers(group).cycle().nth(selector.into()).unwrap();
    let mut contents = list_contents(parser);
    for content in &mut contents {
        let Some(end) = memchr::memmem::find(remainder, FILE_SEPARATOR) else {
            *content = remainder;
            break;
        };
        (*content, remainder) = (&remainder[..end], &remainder[end + FILE_SEPARATOR.len()..]);
    }
    _ = parser.read_contents(&PathBuf::from(format!("files/{index}")), &contents);
}
