//! Parsing numbers from text.

use bstr::ByteSlice;

/// Why a cell is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberError {
    NotNumeric,
    /// The comma could be a decimal or a thousands separator, as in `1,234`.
    AmbiguousComma,
}

pub(crate) const AMBIGUOUS_COMMA_HINT: &str =
    "Its comma could mark decimals or thousands: save numbers with a decimal point and no thousands separator";

/// How a table writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberFormat {
    /// A comma is a decimal separator if it cannot mark thousands.
    Plain,
    /// Semicolons separate the cells, so a comma is a decimal separator.
    DecimalComma,
    /// As in `1,234.5`.
    CommaGroups,
    /// As in `1.234,5`.
    PointGroups,
}

/// Thousands separators that are never decimal separators.
const UNAMBIGUOUS_GROUP_MARKS: &[char] = &[' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Removes `marks` from the integer part of `cell`; `None` unless they delimit groups of three digits.
fn remove_group_marks(cell: &str, marks: &[char]) -> Option<String> {
    let unsigned = cell.trim_start_matches(['-', '+']);
    let integer_part = unsigned.split(|c: char| !c.is_ascii_digit() && !marks.contains(&c)).next()?;
    let (first_group, other_groups) = integer_part.split_once(marks)?;
    let is_grouped = (1..=3).contains(&first_group.len())
        && !first_group.starts_with('0')
        && other_groups.split(marks).all(|group| group.len() == 3);
    is_grouped.then(|| cell.replacen(marks, "", integer_part.matches(marks).count()))
}

/// Whether `mark` can only be a thousands separator in the number `cell`: it occurs twice, or before `decimal_mark`.
fn has_certain_groups(cell: &str, mark: char, decimal_mark: char) -> bool {
    (cell.matches(mark).count() > 1 || cell.contains(decimal_mark))
        && remove_group_marks(cell, &[mark])
            .is_some_and(|plain| parse_finite(plain.replace(decimal_mark, ".").as_bytes()).is_some())
}

impl NumberFormat {
    /// Detects a thousands separator that some of `cells` certainly have, and that none uses for decimals.
    pub fn detect(cells: &[&str], field_separator: u8) -> Self {
        let is_group_mark = |mark: char, decimal_mark: char| {
            let mut marked_cells = cells.iter().filter(|cell| cell.contains(mark));
            let has_decimals = |cell: &&str| {
                parse_finite(cell.replace(mark, ".").as_bytes()).is_some()
                    && remove_group_marks(cell, &[mark]).is_none()
            };
            !marked_cells.clone().any(has_decimals)
                && marked_cells.any(|cell| has_certain_groups(cell, mark, decimal_mark))
        };
        match () {
            () if is_group_mark(',', '.') => Self::CommaGroups,
            () if is_group_mark('.', ',') => Self::PointGroups,
            () if field_separator == b';' => Self::DecimalComma,
            () => Self::Plain,
        }
    }
}

/// Parses a finite number.
#[inline]
pub(crate) fn parse_number(cell: &[u8], format: NumberFormat) -> Result<f64, NumberError> {
    let value = parse_finite(cell).filter(|_| format != NumberFormat::PointGroups);
    value.map_or_else(|| parse_localized(cell, format), Ok)
}

#[inline]
fn parse_finite(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

#[cold]
fn parse_localized(cell: &[u8], format: NumberFormat) -> Result<f64, NumberError> {
    let cell = cell.to_str_lossy().trim().replace('\u{2212}', "-");
    let marks: &[char] = match format {
        NumberFormat::CommaGroups => &[','],
        NumberFormat::PointGroups => &['.'],
        NumberFormat::Plain if has_certain_groups(&cell, ',', '.') => &[','],
        _ => UNAMBIGUOUS_GROUP_MARKS,
    };
    let ungrouped = remove_group_marks(&cell, marks);
    let value = parse_finite(ungrouped.as_ref().unwrap_or(&cell).replace(',', ".").as_bytes())
        .ok_or(NumberError::NotNumeric)?;
    if format == NumberFormat::Plain && ungrouped.is_none() && remove_group_marks(&cell, &[',']).is_some() {
        return Err(NumberError::AmbiguousComma);
    }
    Ok(value)
}

struct DigitRun {
    value: u64,
    length: usize,
}

/// Parses one to seven leading digits with word arithmetic (SWAR). `text` must have at least eight bytes.
#[inline(always)]
fn parse_short_digit_run(text: &[u8]) -> Option<DigitRun> {
    const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (EVERY_BYTE * u64::from(b'0'));
    // Sets the top bit of each byte that is not a digit.
    let non_digits = (digits.wrapping_add(EVERY_BYTE * 0x76) | digits) & (EVERY_BYTE * 0x80);
    let length = non_digits.trailing_zeros() as usize / 8;
    if !(1..8).contains(&length) {
        return None;
    }
    // Combines adjacent digits into groups of two, four and eight.
    let value = ((digits << (64 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let value = (value.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(DigitRun { value: value.wrapping_mul(10_000 << 32 | 1) >> 32, length })
}

/// Consumes an unsigned integer from the start of `text`, with the one space, tab or comma that follows it.
#[inline(always)]
pub(crate) fn take_integer(text: &mut &[u8]) -> Option<u64> {
    let DigitRun { value, length } = parse_short_digit_run(text).unwrap_or_else(|| {
        let digits = text.iter().take(16).take_while(|byte| byte.is_ascii_digit());
        digits.fold(DigitRun { value: 0, length: 0 }, |run, byte| DigitRun {
            value: run.value * 10 + u64::from(byte - b'0'),
            length: run.length + 1,
        })
    });
    *text = match &text[length..] {
        [] => &[],
        [b'\t' | b' ' | b',', remainder @ ..] => remainder,
        _ => return None,
    };
    (length > 0).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::take_integer;

    #[test]
    fn take_integer_accepts_only_separators_after_any_digit_count() {
        for digits in (0..=16).map(|length| &"9081726354099817"[..length]) {
            for (next_byte, suffix) in (0..=u8::MAX).flat_map(|byte| [(byte, ""), (byte, "12345678")]) {
                let text = [digits.as_bytes(), &[next_byte], suffix.as_bytes()].concat();
                let mut remainder = &text[..];
                if !next_byte.is_ascii_digit() {
                    let expected = digits.parse().ok().filter(|_| b"\t ,".contains(&next_byte));
                    assert_eq!(take_integer(&mut remainder), expected, "{text:?}");
                    assert!(expected.is_none() || remainder == suffix.as_bytes());
                }
            }
        }
    }
}
