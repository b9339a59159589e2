//! The strand specificity of a sequencing library.

use serde::{Deserialize, Serialize};

/// Which read of a fragment has the transcript's sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strandedness {
    /// The first read.
    #[default]
    Forward,
    /// The second read, as with dUTP kits.
    Reverse,
    /// Either read, at random.
    Unstranded,
}

impl Strandedness {
    /// Whether a first read can have this orientation relative to its transcript.
    pub fn allows_orientation(self, is_antisense: bool) -> bool {
        self == Self::Unstranded || is_antisense == (self == Self::Reverse)
    }
}
