//! Mapping of one fragment: a fast path for near-exact reads, then a sensitive search after trimming.

use super::mate::{Mate, SearchMode};
use super::trim::{find_adapter_start, find_read_through_length, trim_homopolymers};
use crate::counter::UnassignedReason;
use crate::index::IndexView;
use crate::mapping::{BestMappings, MappingKind};
use crate::packed::WORD_BASES;

/// A read with more mismatches may have a homopolymer tail or an indel, and gets the sensitive search.
const MAX_FAST_PATH_COST: u32 = 3;

#[derive(Default)]
pub struct Fragment<'a> {
    pub mates: [Mate<'a>; 2],
}

impl<'a> Fragment<'a> {
    /// Writes the best mappings of one or two `reads` to `best`. The reads must be loaded into `mates`.
    #[inline(always)]
    pub fn find_mappings(
        &mut self,
        reads: &[&[u8]],
        index: &IndexView<'a>,
        best: &mut BestMappings,
    ) -> Result<MappingKind, UnassignedReason> {
        let mut is_near_exact = true;
        for mate in &mut self.mates[..reads.len()] {
            is_near_exact &=
                mate.search_windows(SearchMode::UntilOptimal, index) && mate.min_cost <= MAX_FAST_PATH_COST;
        }
        let [first, second] = &self.mates;
        if is_near_exact && reads.len() == 1 {
            best.select_single(&first.hits, false, |_| 0);
            return Ok(MappingKind::Single);
        }
        if is_near_exact {
            best.select_paired(&first.hits, &second.hits);
            // A fragment that is shorter than a read implies adapter read-through, which needs trimming.
            if best.cost == first.min_cost + second.min_cost
                && usize::from(best.mappings[0].length_term) >= first.length.max(second.length)
            {
                return Ok(MappingKind::Paired);
            }
        }
        if reads.len() == 2 && !first.has_seed_match() && !second.has_seed_match() {
            let is_too_short = first.length.max(second.length) < WORD_BASES;
            return Err(if is_too_short { UnassignedReason::TooShort } else { UnassignedReason::NoTranscript });
        }
        self.trim_reads(reads, index);
        match &mut self.mates[..reads.len()] {
            [first, second] if first.length.min(second.length) >= WORD_BASES => map_pair(first, second, index, best),
            mates => {
                let is_second_mate = mates[0].length < WORD_BASES;
                let mate = mates.get_mut(usize::from(is_second_mate)).filter(|mate| mate.length >= WORD_BASES);
                map_single(mate.ok_or(UnassignedReason::TooShort)?, is_second_mate, index, best)
            }
        }
    }

    #[inline(always)]
    fn trim_reads(&mut self, reads: &[&[u8]], index: &IndexView<'a>) {
        let insert_length =
            if reads.len() == 2 { find_read_through_length(&self.mates) } else { find_adapter_start(&self.mates[0]) };
        for (mate, read) in self.mates.iter_mut().zip(reads) {
            let read = &read[..insert_length.unwrap_or(read.len())];
            let read = if mate.min_cost == 0 { read } else { trim_homopolymers(read) };
            if read.len() < mate.length {
                mate.load_read(read, index);
                mate.look_up_seeds(index);
            }
        }
    }
}

#[inline(always)]
fn map_single<'a>(
    mate: &mut Mate<'a>,
    is_second_mate: bool,
    index: &IndexView<'a>,
    best: &mut BestMappings,
) -> Result<MappingKind, UnassignedReason> {
    mate.search_windows(SearchMode::Exhaustive, index);
    if mate.min_cost > MAX_FAST_PATH_COST {
        mate.search_dense_windows(index);
    }
    mate.search_rarest_repeat(index);
    mate.realign_with_gaps(index, |_| true);
    best.select_single(&mate.hits, is_second_mate, |_| 0);
    if best.mappings.is_empty() { Err(UnassignedReason::NoTranscript) } else { Ok(MappingKind::Single) }
}

#[inline(always)]
fn map_pair<'a>(
    first: &mut Mate<'a>,
    second: &mut Mate<'a>,
    index: &IndexView<'a>,
    best: &mut BestMappings,
) -> Result<MappingKind, UnassignedReason> {
    let mut mates = [first, second];
    let mut has_anchor = false;
    for mate in &mut mates {
        has_anchor |= mate.search_windows(SearchMode::Exhaustive, index);
    }
    if !has_anchor {
        let rarer_mate = usize::from(mates[1].find_min_repeat_count() < mates[0].find_min_repeat_count());
        mates[rarer_mate].search_rarest_repeat(index);
    }
    if mates[0].hits.is_empty() && mates[1].hits.is_empty() {
        mates[1].realign_with_gaps(index, |_| true);
    }
    // The mate with the lower cost anchors the rescue of the other, and then the roles are reversed.
    let is_swapped = mates[1].min_cost < mates[0].min_cost;
    mates.swap(0, usize::from(is_swapped));
    let [anchor, other] = mates;
    anchor.realign_with_gaps(index, |_| true);
    if anchor.hits.is_empty() {
        return Err(UnassignedReason::NoTranscript);
    }
    if other.min_cost > MAX_FAST_PATH_COST {
        other.search_dense_windows(index);
    }
    other.search_near_mate(anchor, index);
    let has_anchor_hit = |transcript| anchor.hits.binary_search_by_key(&transcript, |hit| hit.transcript).is_ok();
    other.realign_with_gaps(index, has_anchor_hit);
    anchor.search_near_mate(other, index);
    let (first, second) = if is_swapped { (other, anchor) } else { (anchor, other) };
    best.select_paired(&first.hits, &second.hits);
    if !best.mappings.is_empty() {
        return Ok(MappingKind::Paired);
    }
    best.select_orphan(&first.hits, &second.hits, |transcript| index.get_transcript_length(transcript));
    if best.mappings.is_empty() { Err(UnassignedReason::DiscordantMates) } else { Ok(MappingKind::Single) }
}
