//! A simulated gene, with its counts and its true changes.

use isodelta_model::{GeneId, TranscriptId};

/// One value for the control samples and one for the treated samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByCondition<T> {
    pub control: T,
    pub treated: T,
}

impl<T: Copy> ByCondition<T> {
    pub fn from_constant(value: T) -> Self {
        Self { control: value, treated: value }
    }

    pub fn map<U>(self, function: impl Fn(T) -> U) -> ByCondition<U> {
        ByCondition { control: function(self.control), treated: function(self.treated) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Isoform {
    pub transcript: TranscriptId,
    /// The fragment count in each sample.
    pub counts: Vec<u64>,
    /// Whether the isoform's proportion changes.
    pub has_dtu: bool,
    pub log2fc: f64,
    pub donor_rows: ByCondition<usize>,
}

impl Isoform {
    pub fn compute_mean_count(&self) -> f64 {
        self.counts.iter().sum::<u64>() as f64 / self.counts.len() as f64
    }
}

#[derive(Clone, Debug)]
pub(super) struct Gene {
    pub id: GeneId,
    /// The log2 fold change in total transcript abundance.
    pub log2fc: f64,
    /// The expressed isoforms.
    pub isoforms: Vec<Isoform>,
}
