//! The rows of format 1: JSON arrays of mostly small integers, which serialise quickly and compress well.
//!
//! The order of the fields is part of the format, and `web/draw/rows.js` decodes it.

use isodelta_model::results::Estimate;
use serde::{Deserialize, Serialize};
use serde_tuple::Serialize_tuple;

/// A number stored as an integer multiple of 1 / `STEPS_PER_UNIT`, or as null if it is not finite.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(transparent)]
pub(crate) struct FixedPoint<const STEPS_PER_UNIT: u32> {
    steps: Option<i32>,
}

impl<const STEPS_PER_UNIT: u32> FixedPoint<STEPS_PER_UNIT> {
    pub fn new(value: f64) -> Self {
        let steps = value * f64::from(STEPS_PER_UNIT);
        Self { steps: steps.is_finite().then(|| (steps + 0.5_f64.copysign(steps)) as i32) }
    }

    pub fn from_options(values: &[Option<f64>]) -> Vec<Self> {
        values.iter().map(|value| Self::new(value.unwrap_or(f64::NAN))).collect()
    }

    pub fn steps(self) -> Option<i32> {
        self.steps
    }

    pub fn to_f64(self) -> Option<f64> {
        Some(f64::from(self.steps?) / f64::from(STEPS_PER_UNIT))
    }
}

pub(crate) type Thousandths = FixedPoint<1000>;

/// Rounds `value` to three significant digits, or to an integer if it has more integer digits.
pub(crate) fn round_significant(value: f64) -> f32 {
    let mut factor = 1.0;
    while (1e-30..100.0).contains(&(value * factor).abs()) {
        factor *= 10.0;
    }
    ((value * factor).round() / factor) as f32
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Outcome<T> {
    Tested(T),
    /// The value of the `status` column.
    Untested(&'static str),
}

/// Not fixed-point, because an estimate per unit of a covariate can be arbitrarily small.
#[derive(Serialize_tuple)]
pub(crate) struct EstimateRow {
    value: f32,
    low: f32,
    high: f32,
    effect: usize,
}

impl From<Estimate> for EstimateRow {
    fn from(Estimate { value, low, high, effect }: Estimate) -> Self {
        let [value, low, high] = [value, low, high].map(round_significant);
        Self { value, low, high, effect }
    }
}

#[derive(Serialize_tuple)]
pub(crate) struct SwitchSize {
    pub size: f32,
    pub effect: usize,
    pub event_labels: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum EffectSize {
    Switch(SwitchSize),
    Log2FoldChange(EstimateRow),
}

/// A score is −log10 of a p-value.
#[derive(Serialize_tuple)]
pub(crate) struct GeneTest {
    pub pvalue_score: Thousandths,
    pub padj_score: Thousandths,
    pub is_called: u8,
    pub effect_size: Option<EffectSize>,
}

#[derive(Serialize_tuple)]
pub(crate) struct GeneTests {
    pub usage: Option<Outcome<GeneTest>>,
    pub expression: Outcome<GeneTest>,
    /// The primary test of each additional method.
    pub other_methods: Vec<Outcome<GeneTest>>,
}

/// The data of the gene table and the volcano plots.
#[derive(Serialize_tuple)]
pub(crate) struct Summary<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub mean_reads: f32,
    /// The number of transcripts or peptides.
    pub feature_count: usize,
    pub comparisons: Vec<GeneTests>,
}

#[derive(Serialize_tuple)]
pub(crate) struct TranscriptModel<'a> {
    pub biotype: &'a str,
    /// The start and end of the coding sequence, relative to the locus' origin; empty if there is none.
    pub cds_boundaries: Vec<u32>,
    /// The distance from the origin to the first exon, then the length of each exon and intron.
    pub boundary_deltas: Vec<u32>,
}

#[derive(Serialize_tuple)]
pub(crate) struct IsoformResult {
    /// −log10 of the stage-wise adjusted p-value.
    pub stagewise_score: Outcome<Thousandths>,
    pub is_confirmed: u8,
    pub proportions: Vec<Thousandths>,
    pub difference: Option<EstimateRow>,
}

#[derive(Serialize_tuple)]
pub(crate) struct Isoform<'a> {
    pub id: &'a str,
    pub model: Option<TranscriptModel<'a>>,
    pub comparisons: Vec<IsoformResult>,
}

#[derive(Serialize_tuple)]
pub(crate) struct EventRow {
    pub label: &'static str,
    pub direction: Option<&'static str>,
    /// The starts and ends of the segments, relative to the locus' origin.
    pub boundaries: Vec<u32>,
    pub alternative_boundaries: Vec<u32>,
    pub psi: Vec<Thousandths>,
}

#[derive(Serialize_tuple)]
pub(crate) struct SwitchRow {
    /// An index into [`Detail::isoforms`], like `down_index`.
    pub up_index: usize,
    pub down_index: usize,
    pub events: Vec<EventRow>,
    pub consequences: Vec<&'static str>,
}

#[derive(Serialize_tuple)]
pub(crate) struct GeneLocus<'a> {
    pub chromosome: &'a str,
    pub strand: &'static str,
    /// The zero-based start of the leftmost exon.
    pub origin: u32,
}

/// A gene's isoforms, with their results and switches by comparison.
#[derive(Serialize_tuple)]
pub(crate) struct Detail<'a> {
    pub locus: Option<GeneLocus<'a>>,
    pub isoforms: Vec<Isoform<'a>>,
    pub switches: Vec<Option<SwitchRow>>,
}

/// The only row whose size grows with the sample count.
#[derive(Deserialize, Serialize_tuple)]
pub(crate) struct SampleValues {
    /// Natural logarithms; empty for a gene below the count filter.
    pub log_expression: Vec<FixedPoint<100>>,
    /// One row for each of [`Detail::isoforms`].
    pub proportions: Vec<Vec<FixedPoint<500>>>,
}
