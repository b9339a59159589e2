//! The options of library preparation and sequencing.

use isodelta_model::Strandedness;

/// The Phred quality of every base.
pub(super) const BASE_QUALITY: u8 = 40;

/// The library and sequencing parameters.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Protocol {
    /// The read length, in bases.
    pub read_length: u32,
    /// The mean fragment length.
    pub fragment_mean: f64,
    /// The standard deviation of the fragment length.
    pub fragment_sd: f64,
    /// The substitution probability per base.
    pub error_rate: f64,
    /// The strandedness of the library.
    pub strandedness: Strandedness,
    /// Whether reads are single-end instead of paired.
    pub single: bool,
}

impl Default for Protocol {
    fn default() -> Self {
        let strandedness = Strandedness::default();
        Self {
            read_length: 100,
            fragment_mean: 200.0,
            fragment_sd: 60.0,
            error_rate: 0.01,
            strandedness,
            single: false,
        }
    }
}

impl Protocol {
    /// The number of reads per fragment.
    pub fn mate_count(&self) -> usize {
        if self.single { 1 } else { 2 }
    }
}
