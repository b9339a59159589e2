//! The coding consequences of an isoform switch, from annotated coding sequences and biotypes alone.

use isodelta_model::{TranscriptId, TranscriptModels};

use crate::event::Segment;

const NMD_BIOTYPE: &str = "nonsense_mediated_decay";

/// A consequence of a switch from the decreasing to the increasing isoform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consequence {
    /// Both have a coding sequence, on different bases.
    CodingChanged,
    /// Both have the same coding sequence.
    CodingSame,
    /// Only the decreasing isoform is coding.
    CodingLost,
    /// Only the increasing isoform is coding.
    CodingGained,
    /// Neither is coding.
    Noncoding,
    /// Only the increasing isoform is a target of nonsense-mediated decay (NMD).
    NmdGained,
    /// Only the decreasing isoform is a target of NMD.
    NmdLost,
    /// Both are targets of NMD.
    NmdBoth,
}

impl Consequence {
    /// The value in the `consequence` column of `events.tsv`.
    pub fn as_label(self) -> &'static str {
        match self {
            Self::CodingChanged => "coding_changed",
            Self::CodingSame => "coding_same",
            Self::CodingLost => "coding_lost",
            Self::CodingGained => "coding_gained",
            Self::Noncoding => "noncoding",
            Self::NmdGained => "nmd_gained",
            Self::NmdLost => "nmd_lost",
            Self::NmdBoth => "nmd_both",
        }
    }
}

fn get_biotype(models: &TranscriptModels, transcript: TranscriptId) -> &str {
    &models.biotypes[models.get_locus(transcript).biotype as usize]
}

fn iter_coding_segments(models: &TranscriptModels, transcript: TranscriptId) -> impl Iterator<Item = Segment> {
    let coding = &models.get_locus(transcript).coding;
    let exons = models.get_exons(transcript).iter();
    exons.map(|exon| exon.start.max(coding.start)..exon.end.min(coding.end)).filter(|segment| !segment.is_empty())
}

/// Returns the consequences of a switch from `down` to `up`.
///
/// A transcript with neither a coding sequence nor a biotype is non-coding only if `annotation_has_cds`, and the other
/// has no biotype either. Otherwise it was assembled, and no reading frame was predicted for it.
pub(crate) fn classify_consequences(
    models: &TranscriptModels,
    annotation_has_cds: bool,
    down: TranscriptId,
    up: TranscriptId,
) -> Vec<Consequence> {
    let has_cds = |transcript| iter_coding_segments(models, transcript).next().is_some();
    let has_biotype = [down, up].iter().any(|&transcript| !get_biotype(models, transcript).is_empty());
    let is_coding = |transcript| match get_biotype(models, transcript) {
        _ if has_cds(transcript) => Some(true),
        "protein_coding" | "mRNA" | NMD_BIOTYPE => Some(true),
        "" if !annotation_has_cds || has_biotype => None,
        _ => Some(false),
    };
    let coding = match [down, up].map(is_coding) {
        [Some(true), Some(false)] => Some(Consequence::CodingLost),
        [Some(false), Some(true)] => Some(Consequence::CodingGained),
        [Some(false), Some(false)] => Some(Consequence::Noncoding),
        _ if !has_cds(up) || !has_cds(down) => None,
        _ if iter_coding_segments(models, up).eq(iter_coding_segments(models, down)) => Some(Consequence::CodingSame),
        _ => Some(Consequence::CodingChanged),
    };
    let nmd = match [down, up].map(|transcript| get_biotype(models, transcript) == NMD_BIOTYPE) {
        [false, true] => Some(Consequence::NmdGained),
        [true, false] => Some(Consequence::NmdLost),
        [true, true] => Some(Consequence::NmdBoth),
        [false, false] => None,
    };
    coding.into_iter().chain(nmd).collect()
}
