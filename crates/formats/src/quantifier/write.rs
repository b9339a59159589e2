//! Writing a sample in salmon's layout.

use std::io::{self, Write};
use std::iter::once;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use isodelta_model::TranscriptSets;
use itertools::Itertools;

use crate::Result;
use crate::output::Staging;

/// The files of [`write_fragment_lengths`].
pub const FRAGMENT_LENGTH_FILES: [&str; 2] = ["libParams/flenDist.txt", "aux_info/fld.gz"];

/// A row of `quant.sf`.
#[derive(Clone, Debug)]
pub struct QuantRow<'a> {
    /// The transcript name.
    pub name: &'a str,
    /// The transcript length.
    pub length: u32,
    /// The effective length.
    pub effective_length: f64,
    /// The estimated read count.
    pub reads: f64,
}

/// Stages `quant.sf` and the classes in `directory`. The members of `sets` are indices into `transcripts`.
pub fn write_salmon_directory(
    staging: &Staging,
    directory: &Path,
    transcripts: &[QuantRow],
    sets: &TranscriptSets,
    counts: &[u64],
) -> Result<()> {
    staging.write_file(&directory.join("quant.sf"), |writer| write_quant_table(writer, transcripts))?;
    staging.write_file(&directory.join("aux_info/eq_classes.txt.gz"), |writer| {
        let mut text = format!("{}\n{}\n", transcripts.len(), counts.iter().filter(|&&count| count > 0).count());
        text.extend(transcripts.iter().flat_map(|transcript| [transcript.name, "\n"]));
        let mut digits = itoa::Buffer::new();
        for (set, &count) in sets.iter().zip(counts).filter(|&(_, &count)| count > 0) {
            for number in once(set.len()).chain(set.iter().map(|member| member.index())) {
                text.extend([digits.format(number), "\t"]);
            }
            text.extend([digits.format(count), "\n"]);
        }
        write_gzip(writer, text.as_bytes())
    })
}

fn write_gzip(writer: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    let mut encoder = GzEncoder::new(writer, Compression::fast());
    encoder.write_all(bytes)?;
    encoder.finish().map(drop)
}

/// Appends a tab and `value` with `decimal_count` decimals, several times faster than `format!`.
fn push_decimal(line: &mut String, value: f64, decimal_count: u32) {
    let scale = 10_u64.pow(decimal_count);
    let (scaled, mut digits) = ((value * scale as f64).round_ties_even() as u64, itoa::Buffer::new());
    line.extend(["\t", digits.format(scaled / scale), "."]);
    // Adding `scale` preserves the leading zeros of the fraction.
    line.push_str(&digits.format(scale + scaled % scale)[1..]);
}

fn write_quant_table(writer: &mut dyn Write, transcripts: &[QuantRow]) -> io::Result<()> {
    let total_abundance: f64 = transcripts.iter().map(|row| row.reads / row.effective_length).sum();
    writeln!(writer, "Name\tLength\tEffectiveLength\tTPM\tNumReads")?;
    let mut line = String::new();
    transcripts.iter().try_for_each(|&QuantRow { name, length, effective_length, reads }| {
        let tpm = 1e6 * reads / effective_length / total_abundance.max(f64::MIN_POSITIVE);
        line.clear();
        line.extend([name, "\t", itoa::Buffer::new().format(length)]);
        for (value, decimal_count) in [(effective_length, 3), (tpm, 6), (reads, 3)] {
            push_decimal(&mut line, value, decimal_count);
        }
        line.push('\n');
        writer.write_all(line.as_bytes())
    })
}

/// Stages the `histogram` of fragment lengths, in the formats that MultiQC and tximeta read.
pub fn write_fragment_lengths(staging: &Staging, histogram: &[u64]) -> Result<()> {
    let total = histogram.iter().sum::<u64>();
    if total == 0 {
        return Ok(());
    }
    let [text_path, binary_path] = FRAGMENT_LENGTH_FILES.map(Path::new);
    staging.write_file(text_path, |writer| {
        writeln!(writer, "{}", histogram.iter().map(|&count| count as f64 / total as f64).format("\t"))
    })?;
    let bytes =
        histogram.iter().flat_map(|&count| i32::try_from(count).unwrap_or(i32::MAX).to_le_bytes()).collect_vec();
    staging.write_file(binary_path, |writer| write_gzip(writer, &bytes))
}

#[cfg(test)]
mod tests {
    use super::push_decimal;

    #[test]
    fn push_decimal_matches_the_standard_formatter() {
        for value in [0.0, 1e-10, 0.0625, 0.999_999_9, 7.0, 12.034_56, 1e6, 123_456_789.012_3] {
            let mut line = String::new();
            [3, 6].into_iter().for_each(|decimal_count| push_decimal(&mut line, value, decimal_count));
            assert_eq!(line, format!("\t{value:.3}\t{value:.6}"));
        }
    }
}
