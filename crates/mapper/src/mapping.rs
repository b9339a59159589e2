//! Selection of a fragment's best mappings from the hits of its mates.

/// The maximum length of a concordant pair's fragment.
pub const MAX_FRAGMENT_LENGTH: usize = 1000;

/// The maximum distance from an orphan read to the transcript end that it faces.
const MAX_ORPHAN_END_DISTANCE: i32 = 500;

/// An alignment of one read to one transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    pub transcript: u32,
    /// The offset from the transcript's 5' end, which is negative if the read overhangs it.
    pub start: i32,
    pub end: i32,
    /// The alignment penalty, in units of one mismatch.
    pub cost: u16,
    /// Whether the read aligns as its reverse complement.
    pub is_reverse: bool,
}

/// An alignment of one fragment to one transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mapping {
    pub transcript: u32,
    /// Whether read 1 aligns as its reverse complement.
    pub is_antisense: bool,
    /// The argument of the fragment-length term; see [`MappingKind`].
    pub length_term: u16,
}

/// The evidence behind a fragment's mappings, which defines [`Mapping::length_term`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MappingKind {
    /// One short read. The term is zero.
    Single,
    /// A concordant pair. The term is the fragment length.
    Paired,
    /// A long read. The term is its truncation penalty, as a negative log2 likelihood.
    Long,
}

/// The minimum-cost mappings of one fragment. The buffer is reused between fragments.
#[derive(Clone, Debug, Default)]
pub struct BestMappings {
    pub cost: u32,
    /// Sorted by transcript, if the hits are.
    pub mappings: Vec<Mapping>,
}

impl BestMappings {
    #[inline(always)]
    fn clear(&mut self) {
        self.cost = u32::MAX;
        self.mappings.clear();
    }

    #[inline(always)]
    fn add_candidate(&mut self, cost: u32, mapping: Mapping) {
        if cost < self.cost {
            self.cost = cost;
            self.mappings.clear();
        }
        if cost == self.cost {
            self.mappings.push(mapping);
        }
    }

    /// Selects mappings from the `hits` of one read.
    #[inline(always)]
    pub fn select_single(&mut self, hits: &[Hit], is_second_mate: bool, compute_length_term: impl Fn(&Hit) -> u16) {
        self.clear();
        for hit in hits {
            let is_antisense = hit.is_reverse != is_second_mate;
            let mapping = Mapping { transcript: hit.transcript, is_antisense, length_term: compute_length_term(hit) };
            self.add_candidate(hit.cost.into(), mapping);
        }
    }

    /// Selects mappings from one mate of a discordant pair, if the other mate may lie beyond the annotated end.
    ///
    /// That must hold on all of the mate's best transcripts. If one of them continues, the other mate is in an
    /// intron or a novel exon, and the pair is no evidence for an annotated isoform.
    #[inline(always)]
    pub fn select_orphan(&mut self, first_hits: &[Hit], second_hits: &[Hit], get_length: impl Fn(u32) -> u32) {
        self.clear();
        let faces_transcript_end = |hit: &Hit| {
            let distance = if hit.is_reverse { hit.end } else { get_length(hit.transcript) as i32 - hit.start };
            distance <= MAX_ORPHAN_END_DISTANCE
        };
        for (hits, is_second_mate) in [(first_hits, false), (second_hits, true)] {
            if let Some(min_cost) = hits.iter().map(|hit| hit.cost).min()
                && u32::from(min_cost) < self.cost
                && hits.iter().filter(|hit| hit.cost == min_cost).all(faces_transcript_end)
            {
                self.select_single(hits, is_second_mate, |_| 0);
            }
        }
    }

    /// Selects mappings from inward-facing pairs of hits. Both lists are sorted by transcript.
    #[inline(always)]
    pub fn select_paired(&mut self, first_hits: &[Hit], mut second_hits: &[Hit]) {
        self.clear();
        for first in first_hits {
            while let [second, remaining @ ..] = second_hits
                && second.transcript < first.transcript
            {
                second_hits = remaining;
            }
            for second in second_hits {
                if second.transcript != first.transcript {
                    break;
                }
                let length = if first.is_reverse { first.end - second.start } else { second.end - first.start };
                if first.is_reverse != second.is_reverse && (1..=MAX_FRAGMENT_LENGTH as i32).contains(&length) {
                    let mapping = Mapping {
                        transcript: first.transcript,
                        is_antisense: first.is_reverse,
                        length_term: length as u16,
                    };
                    self.add_candidate(u32::from(first.cost) + u32::from(second.cost), mapping);
                }
            }
        }
    }
}
