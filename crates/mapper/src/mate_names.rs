//! The suffixes by which read names distinguish the mates of a pair.

const DELIMITERS: &[u8] = b"/._-:";
const FIRST_SUFFIXES: [&[u8]; 5] = [b"1", b"R1", b"f", b"F", b"forward"];
/// With index reads between the mates, the second is read 3 or 4.
const SECOND_SUFFIXES: [&[u8]; 9] = [b"2", b"3", b"4", b"R2", b"R3", b"R4", b"r", b"R", b"reverse"];

/// Removes a suffix such as `/1`, `_R1` or `_forward/1` from the `name` of that mate; `None` if it has none.
pub fn strip_mate_suffix(name: &[u8], is_second_mate: bool) -> Option<&[u8]> {
    let suffixes: &[&[u8]] = if is_second_mate { &SECOND_SUFFIXES } else { &FIRST_SUFFIXES };
    let strip_suffix = |name: &'_ [u8], suffix: &[u8]| {
        let (delimiter, stem) = name.strip_suffix(suffix)?.split_last()?;
        DELIMITERS.contains(delimiter).then_some(stem.len())
    };
    let stem = &name[..suffixes.iter().find_map(|suffix| strip_suffix(name, suffix))?];
    Some(&stem[..strip_suffix(stem, suffixes[suffixes.len() - 1]).unwrap_or(stem.len())])
}

/// The part of a FASTQ `header` before its first whitespace.
pub fn get_read_name(header: &[u8]) -> &[u8] {
    header.split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// Whether two FASTQ headers have the same name, apart from a mate suffix in either order.
pub fn are_mate_headers(headers: [&[u8]; 2]) -> bool {
    let [first, second] = headers.map(get_read_name);
    let [first_stem, second_stem] = [first, second]
        .map(|name| strip_mate_suffix(name, false).or_else(|| strip_mate_suffix(name, true)).unwrap_or(name));
    first == second || first_stem == second_stem
}

/// The ends of the names in two `headers`, after their common prefix.
pub fn find_differing_suffixes(headers: [&[u8]; 2]) -> [&[u8]; 2] {
    let names = headers.map(get_read_name);
    let prefix_length = names[0].iter().zip(names[1]).take_while(|(a, b)| a == b).count();
    names.map(|name| &name[prefix_length..])
}

/// Whether the first `headers` of two files show that they hold the same fragments.
pub fn are_same_fragment(headers: [&[u8]; 2]) -> bool {
    // Simulators and renaming scripts start every file with the same name. A sequencer and the SRA do not.
    let name = get_read_name(headers[0]);
    let is_unique_name =
        matches!(name, [b'S' | b'E' | b'D', b'R', b'R', ..]) || name.iter().filter(|&&byte| byte == b':').count() >= 4;
    are_mate_headers(headers) && (is_unique_name || name != get_read_name(headers[1]))
}
