//! Builds a gene's detail row.

use isodelta_model::results::{FDR_THRESHOLD, TranscriptUsage, Untested, Usage};
use isodelta_model::{GeneId, TranscriptId, TranscriptModels};
use isodelta_splicing::{AnnotatedSwitch, Direction, QuantifiedEvent, Segment, get_strand_symbol};

use super::rows::{
    Detail, EstimateRow, EventRow, GeneLocus, Isoform, IsoformResult, Outcome, SwitchRow, Thousandths, TranscriptModel,
};
use crate::input::ReportInput;

/// The coordinate system of a gene's figure. Of a gene annotated on several chromosomes, one is drawn.
struct GeneCoordinates<'a> {
    models: &'a TranscriptModels,
    /// The transcript that determines the chromosome and the strand.
    reference: TranscriptId,
    origin: u32,
}

impl<'a> GeneCoordinates<'a> {
    fn new(models: &'a TranscriptModels, reference: TranscriptId, transcripts: &[usize]) -> Self {
        let unshifted = Self { models, reference, origin: 0 };
        let drawn = transcripts.iter().map(|&index| TranscriptId::new(index)).filter(|&id| unshifted.is_drawn(id));
        Self { origin: drawn.map(|id| models.get_exons(id)[0].start).min().unwrap_or(0), ..unshifted }
    }

    fn is_drawn(&self, transcript: TranscriptId) -> bool {
        !self.models.get_exons(transcript).is_empty()
            && self.models.get_locus(transcript).chromosome == self.models.get_locus(self.reference).chromosome
    }

    fn encode_boundaries(&self, segments: &[Segment]) -> Vec<u32> {
        let positions = segments.iter().flat_map(|segment| [segment.start, segment.end]);
        positions.map(|position| position.saturating_sub(self.origin)).collect()
    }

    fn encode_locus(&self) -> Option<GeneLocus<'a>> {
        let locus = self.models.get_locus(self.reference);
        self.is_drawn(self.reference).then(|| GeneLocus {
            chromosome: &self.models.chromosomes[locus.chromosome as usize],
            strand: get_strand_symbol(locus.strand),
            origin: self.origin,
        })
    }

    fn encode_model(&self, transcript: TranscriptId) -> Option<TranscriptModel<'a>> {
        if !self.is_drawn(transcript) {
            return None;
        }
        let locus = self.models.get_locus(transcript);
        let cds = (!locus.coding.is_empty()).then(|| locus.coding.clone());
        let mut boundary_deltas = self.encode_boundaries(self.models.get_exons(transcript));
        for index in (1..boundary_deltas.len()).rev() {
            boundary_deltas[index] -= boundary_deltas[index - 1];
        }
        Some(TranscriptModel {
            biotype: &self.models.biotypes[locus.biotype as usize],
            cds_boundaries: self.encode_boundaries(cds.as_slice()),
            boundary_deltas,
        })
    }

    fn encode_events(&self, annotated: &AnnotatedSwitch) -> Vec<EventRow> {
        let encode_event = |QuantifiedEvent { event, psi, direction, .. }: &QuantifiedEvent| EventRow {
            label: event.get_label(annotated.strand),
            direction: direction.map(Direction::as_label),
            boundaries: self.encode_boundaries(&event.segments),
            alternative_boundaries: self.encode_boundaries(&event.alternative_segments),
            psi: Thousandths::from_options(psi),
        };
        annotated.events.iter().map(encode_event).collect()
    }
}

fn encode_isoform_result(usage: &TranscriptUsage) -> IsoformResult {
    let stagewise_padj = usage.test.and(usage.stagewise.ok_or(Untested::TooFewReads));
    let proportions = usage.proportions.as_deref();
    IsoformResult {
        stagewise_score: match stagewise_padj {
            Ok(padj) => Outcome::Tested(Thousandths::new(-padj.log10())),
            Err(reason) => Outcome::Untested(reason.as_label()),
        },
        is_confirmed: stagewise_padj.is_ok_and(|padj| padj <= FDR_THRESHOLD).into(),
        proportions: proportions.map_or_default(|proportions| Thousandths::from_options(&proportions.by_group)),
        difference: proportions.and_then(|proportions| proportions.difference).map(EstimateRow::from),
    }
}

/// `transcripts` are the sorted indices of the plotted isoforms. Returns `None` if there are none.
pub(super) fn build_detail<'a>(
    input: &ReportInput<'a>,
    gene: GeneId,
    transcripts: &[usize],
    switches: &[Option<AnnotatedSwitch>],
) -> Option<Detail<'a>> {
    let comparisons = input.get_primary_method().usage;
    let first_transcript = TranscriptId::new(*transcripts.first()?);
    let first_switch = comparisons.iter().find_map(|usage| usage.genes[gene.index()].switch);
    let reference = first_switch.map_or(first_transcript, |switch| switch.up);
    let coordinates = input.transcript_models.map(|models| GeneCoordinates::new(models, reference, transcripts));
    let encode_isoform = |&index: &usize| Isoform {
        id: input.catalog.transcript(TranscriptId::new(index)),
        model: coordinates.as_ref().and_then(|coordinates| coordinates.encode_model(TranscriptId::new(index))),
        comparisons: comparisons.iter().map(|usage| encode_isoform_result(&usage.transcripts[index])).collect(),
    };
    let encode_switch = |(usage, annotated): (&Usage, &Option<AnnotatedSwitch>)| {
        let switch = usage.genes[gene.index()].switch?;
        let mut row = SwitchRow {
            up_index: transcripts.binary_search(&switch.up.index()).ok()?,
            down_index: transcripts.binary_search(&switch.down.index()).ok()?,
            events: Vec::new(),
            consequences: Vec::new(),
        };
        if let (Some(annotated), Some(coordinates)) = (annotated, &coordinates)
            && coordinates.is_drawn(switch.up)
        {
            row.events = coordinates.encode_events(annotated);
            row.consequences = annotated.consequences.iter().map(|consequence| consequence.as_label()).collect();
        }
        Some(row)
    };
    Some(Detail {
        locus: coordinates.as_ref().and_then(GeneCoordinates::encode_locus),
        isoforms: transcripts.iter().map(encode_isoform).collect(),
        switches: comparisons.iter().zip(switches).map(encode_switch).collect(),
    })
}
