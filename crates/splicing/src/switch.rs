//! Annotates each gene's largest isoform switch with events, PSI and consequences.

use isodelta_model::results::{Switch, Usage, compute_proportion_difference, rank_by_pvalue};
use isodelta_model::{Catalog, GeneId, Strand, TranscriptId, TranscriptModels};
use isodelta_stats::design::Comparison;
use itertools::Itertools;
use rayon::prelude::*;

use crate::classify::classify_events;
use crate::consequence::{Consequence, classify_consequences};
use crate::direction::Direction;
use crate::event::Event;
use crate::psi::{QuantifiedIsoform, compute_psi};

/// An event has no direction if its PSI differs by less than this among the groups.
const MIN_PSI_RANGE: f64 = 0.005;

/// An event with its PSI.
#[derive(Clone, Debug)]
pub struct QuantifiedEvent {
    /// The event, whose first isoform is the increasing one.
    pub event: Event,
    /// The PSI in each group of the comparison.
    pub psi: Vec<Option<f64>>,
    /// The change in PSI under the switch's effect.
    pub psi_change: Option<f64>,
    /// The form whose usage increases; `None` if the gene's other isoforms cancel the change.
    pub direction: Option<Direction>,
}

impl QuantifiedEvent {
    fn new(event: Event, strand: Strand, isoforms: &[QuantifiedIsoform], group_weights: &[f64]) -> Self {
        let psi = compute_psi(&event, isoforms, group_weights.len());
        let psi_change = compute_proportion_difference(group_weights, &psi);
        // The threshold applies to the range, because the change can be per unit of a covariate.
        let psi_range = psi.iter().flatten().minmax().into_option().map_or(0.0, |(min, max)| max - min);
        let is_increase = match psi_change {
            Some(change) => (change != 0.0 && psi_range >= MIN_PSI_RANGE).then_some(change > 0.0),
            None => Some(event.is_in_first),
        };
        let direction = is_increase.map(|is_increase| Direction::from_psi_change(&event, strand, is_increase));
        Self { event, psi, psi_change, direction }
    }
}

/// A gene's largest isoform switch, with the differences between its two isoforms.
#[derive(Clone, Debug)]
pub struct AnnotatedSwitch<'a> {
    /// The gene.
    pub gene: GeneId,
    /// The two isoforms, and the effect under which they switch.
    pub switch: Switch,
    /// The chromosome of both isoforms.
    pub chromosome: &'a str,
    /// Their strand; unknown if they are on opposite strands.
    pub strand: Strand,
    /// The events, from 5′ to 3′.
    pub events: Vec<QuantifiedEvent>,
    /// The coding consequences.
    pub consequences: Vec<Consequence>,
}

/// Annotates isoform switches from transcript models.
#[derive(Clone, Copy, Debug)]
pub struct SwitchAnnotator<'a> {
    catalog: &'a Catalog,
    models: Option<&'a TranscriptModels>,
    annotation_has_cds: bool,
}

impl<'a> SwitchAnnotator<'a> {
    /// Creates an annotator. Without `models`, it annotates no switch.
    pub fn new(catalog: &'a Catalog, models: Option<&'a TranscriptModels>) -> Self {
        let annotation_has_cds = models.is_some_and(|models| {
            (0..catalog.transcript_count()).any(|index| !models.get_locus(TranscriptId::new(index)).coding.is_empty())
        });
        Self { catalog, models, annotation_has_cds }
    }

    /// Returns `None` if `gene` has no switch, or its two isoforms are not annotated on one chromosome.
    pub fn annotate_switch(&self, comparison: &Comparison, usage: &Usage, gene: GeneId) -> Option<AnnotatedSwitch<'a>> {
        let models = self.models?;
        let switch @ Switch { up, down, effect, .. } = usage.genes[gene.index()].switch?;
        let chromosome = models.get_locus(up).chromosome;
        let is_on_chromosome = |transcript| {
            !models.get_exons(transcript).is_empty() && models.get_locus(transcript).chromosome == chromosome
        };
        if !is_on_chromosome(up) || !is_on_chromosome(down) {
            return None;
        }
        let strand = match [up, down].map(|transcript| models.get_locus(transcript).strand) {
            [Strand::Unknown, strand] | [strand, Strand::Unknown] => strand,
            [up_strand, down_strand] if up_strand == down_strand => up_strand,
            _ => Strand::Unknown,
        };
        let quantify_isoform = |transcript: TranscriptId| {
            let proportions = &usage.transcripts[transcript.index()].proportions.as_ref()?.by_group;
            is_on_chromosome(transcript).then(|| QuantifiedIsoform { exons: models.get_exons(transcript), proportions })
        };
        let isoforms =
            self.catalog.transcripts_of(gene).map(TranscriptId::new).filter_map(quantify_isoform).collect_vec();
        let mut events = classify_events(models.get_exons(up), models.get_exons(down))
            .into_iter()
            .map(|event| QuantifiedEvent::new(event, strand, &isoforms, &comparison.effects[effect].weights))
            .collect_vec();
        if strand == Strand::Reverse {
            events.reverse();
        }
        let consequences = classify_consequences(models, self.annotation_has_cds, down, up);
        let chromosome = &models.chromosomes[chromosome as usize];
        Some(AnnotatedSwitch { gene, switch, chromosome, strand, events, consequences })
    }

    /// Annotates the switches of all genes in parallel, and returns them by increasing p-value of the gene.
    pub fn annotate_switches(&self, comparison: &Comparison, usage: &Usage) -> Vec<AnnotatedSwitch<'a>> {
        if self.models.is_none() {
            return Vec::new();
        }
        let ranking = rank_by_pvalue(usage.genes.iter().map(|gene| &gene.test));
        ranking.par_iter().filter_map(|&index| self.annotate_switch(comparison, usage, GeneId::new(index))).collect()
    }
}
