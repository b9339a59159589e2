//! The supported quantifiers, and the headers that identify their tables.

/// The unit of a program's abundance values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Short-read fragments, with effective lengths.
    Fragments,
    /// Per-base read coverage.
    Coverage,
    /// Long reads or UMIs, which need no length correction.
    Molecules,
}

/// A program that writes abundance tables.
#[derive(Debug, PartialEq, Eq)]
pub struct Program {
    /// The program's name.
    pub name: &'static str,
    /// The unit of its values.
    pub measure: Measure,
    /// Whether it omits transcripts without reads.
    pub omits_zeros: bool,
    /// The normalised headers of the name, reads, length, effective length and gene columns; empty if absent.
    pub(super) headers: [&'static str; 5],
}

impl Program {
    const fn new(name: &'static str, measure: Measure, headers: [&'static str; 5]) -> Self {
        let [_, _, length_header, ..] = headers;
        Self { name, measure, omits_zeros: length_header.is_empty(), headers }
    }
}

pub(super) static PROGRAMS: [Program; 7] = [
    Program::new("salmon", Measure::Fragments, ["name", "numreads", "length", "effectivelength", ""]),
    Program::new("kallisto", Measure::Fragments, ["targetid", "estcounts", "length", "efflength", ""]),
    Program::new("RSEM", Measure::Fragments, ["transcriptid", "expectedcount", "length", "effectivelength", "geneid"]),
    Program::new("piscem-infer", Measure::Fragments, ["targetname", "ecount", "len", "eelen", ""]),
    Program::new("StringTie", Measure::Coverage, ["tname", "cov", "length", "", "geneid"]),
    Program::new("oarfish", Measure::Molecules, ["tname", "numreads", "len", "", ""]),
    Program::new("IsoQuant", Measure::Molecules, ["featureid", "count", "", "", ""]),
];
/// The header of its count column is the sample name.
pub(super) static BAMBU: Program = Program::new("bambu", Measure::Molecules, ["txname", "", "", "", "geneid"]);
pub(super) static CELL_MATRIX: Program = Program::new("a matrix of cells", Measure::Molecules, [""; 5]);
