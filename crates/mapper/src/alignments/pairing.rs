//! Grouping of alignment records by fragment, for any sort order.
//!
//! A fragment is complete once all its records were read, and `NH` tags give their number. Without `NH`:
//!
//! - A primary alignment to the genome with a known, non-zero MAPQ is its read's only alignment.
//! - Transcriptome alignments that are not sorted by coordinate are grouped by name.
//! - Any other fragment is pending until the end of the file.
//!
//! Some aligners flag all alignments of a read as primary. A further one starts a new read only if the first is complete.

use std::path::Path;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use isodelta_formats::{Error, Result};

use super::header::Header;
use super::record::Record;

const UNKNOWN_COUNT: u32 = u32::MAX;
/// No aligner reports this many alignments for the average read.
const MAX_RECORDS_PER_FRAGMENT: u64 = 1000;
/// Fewer reads without their mate are no evidence that the names of mates differ.
const MIN_ORPHAN_COUNT: u64 = 50;

/// How an alignment relates to the other alignments of its read.
#[derive(Clone, Copy)]
pub enum AlignmentRank {
    /// It has an `NH` tag, so the aligner reported it as one of the best.
    Equivalent,
    /// It is the read's only valid alignment, and supersedes the earlier ones.
    Unique,
    /// It follows a unique alignment of the same read.
    Superseded,
    /// Only its score can rank it.
    Unranked,
}

/// One read of a fragment, with the consumer's `state` for it.
#[derive(Default)]
pub struct Mate<State> {
    pub state: State,
    pub record_count: u32,
    pub has_primary: bool,
    expected_record_count: u32,
}

/// Receives alignments and completed fragments from a [`MatePairer`].
pub trait FragmentConsumer {
    /// What the consumer accumulates for each read of a pending fragment.
    type MateState: Default;

    /// Prefetches what [`Self::add_alignment`] will need for the mapped `record`.
    fn prefetch_alignment(&self, record: &Record);
    /// Clears `state` for reuse, keeping its allocations.
    fn clear_state(state: &mut Self::MateState);
    /// Adds a primary or secondary alignment to the `state` of its read.
    fn add_alignment(&mut self, state: &mut Self::MateState, record: &Record, rank: AlignmentRank);
    /// Receives a complete fragment. At least one of its `mates` has a primary alignment.
    fn add_fragment(&mut self, mates: &mut [Mate<Self::MateState>; 2]);
    /// Receives a fragment that is unmapped or failed quality control.
    fn add_unaligned_fragment(&mut self);
}

struct PendingFragment {
    name_hash: u64,
    /// The index in [`MatePairer::slots`].
    slot: usize,
}

pub struct MatePairer<Consumer: FragmentConsumer> {
    is_genome: bool,
    has_unique_mapq_255: bool,
    is_first_mate_only: bool,
    /// Whether a fragment ends where the read name changes.
    is_grouped_by_name: bool,
    previous_name_hash: u64,
    pending: HashTable<PendingFragment>,
    /// A pool of fragment buffers.
    slots: Vec<[Mate<Consumer::MateState>; 2]>,
    free_slots: Vec<usize>,
    record_count: u64,
    fragment_count: u64,
}

impl<Consumer: FragmentConsumer> MatePairer<Consumer> {
    pub fn new(is_genome: bool, header: &Header, is_first_mate_only: bool) -> Self {
        Self {
            is_genome,
            has_unique_mapq_255: header.has_unique_mapq_255,
            is_first_mate_only,
            is_grouped_by_name: !is_genome && !header.is_coordinate_sorted,
            previous_name_hash: 0,
            pending: HashTable::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            record_count: 0,
            fragment_count: 0,
        }
    }

    pub fn add_records(&mut self, records: &[Record], consumer: &mut Consumer) {
        for record in records.iter().filter(|record| record.is_mapped()) {
            consumer.prefetch_alignment(record);
        }
        for record in records {
            self.add_record(record, consumer);
        }
    }

    #[inline]
    fn add_record(&mut self, record: &Record, consumer: &mut Consumer) {
        let (flags, name_hash) = (record.flags, record.name_hash);
        self.record_count += 1;
        if self.is_grouped_by_name && self.previous_name_hash != name_hash {
            let previous_name_hash = std::mem::replace(&mut self.previous_name_hash, name_hash);
            self.complete_fragment_if(previous_name_hash, consumer, |mate| {
                mate.expected_record_count == 0 || mate.has_primary && mate.expected_record_count == UNKNOWN_COUNT
            });
        }
        let mate_index = usize::from(flags.is_segmented() && flags.is_last_segment());
        if self.is_first_mate_only && mate_index == 1 {
            return;
        }
        let (is_primary, has_mapped_mate) =
            (!flags.is_secondary(), flags.is_segmented() && !flags.is_mate_unmapped() && !self.is_first_mate_only);
        if flags.is_supplementary() || flags.is_unmapped() || flags.is_qc_fail() {
            let represents_fragment = !flags.is_supplementary() && is_primary && mate_index == 0;
            if represents_fragment && (flags.is_qc_fail() || !has_mapped_mate) {
                self.fragment_count += 1;
                consumer.add_unaligned_fragment();
            }
            return;
        }
        let mut slot = self.get_or_insert_slot(name_hash);
        let mate = &self.slots[slot][mate_index];
        if is_primary && mate.has_primary && mate.record_count >= mate.expected_record_count {
            // The record belongs to another read with the same name.
            self.complete_fragment_if(name_hash, consumer, |_| true);
            slot = self.get_or_insert_slot(name_hash);
        }
        let mates = &mut self.slots[slot];
        if is_primary && !has_mapped_mate {
            mates[1 - mate_index].expected_record_count = 0;
        }
        let mate = &mut mates[mate_index];
        mate.record_count += 1;
        mate.has_primary |= is_primary;
        let rank = match record.alignment_count {
            Some(count) => {
                mate.expected_record_count = count;
                AlignmentRank::Equivalent
            }
            None if self.is_genome
                && is_primary
                && record.mapq.map_or(self.has_unique_mapq_255, |mapq| mapq.get() > 0) =>
            {
                mate.expected_record_count = 1;
                AlignmentRank::Unique
            }
            None if self.is_genome && mate.expected_record_count == 1 => AlignmentRank::Superseded,
            None => AlignmentRank::Unranked,
        };
        consumer.add_alignment(&mut mate.state, record, rank);
        if mates.iter().all(|mate| mate.record_count >= mate.expected_record_count) {
            self.complete_fragment_if(name_hash, consumer, |_| true);
        }
    }

    /// Returns the slot of the pending fragment with `name_hash`, which is created if necessary.
    #[inline(always)]
    fn get_or_insert_slot(&mut self, name_hash: u64) -> usize {
        match self.pending.entry(name_hash, |pending| pending.name_hash == name_hash, |pending| pending.name_hash) {
            Entry::Occupied(entry) => entry.get().slot,
            Entry::Vacant(entry) => {
                let slot = self.free_slots.pop().unwrap_or_else(|| {
                    self.slots.push(Default::default());
                    self.slots.len() - 1
                });
                for mate in &mut self.slots[slot] {
                    Consumer::clear_state(&mut mate.state);
                    (mate.record_count, mate.expected_record_count, mate.has_primary) = (0, UNKNOWN_COUNT, false);
                }
                entry.insert(PendingFragment { name_hash, slot });
                slot
            }
        }
    }

    /// Emits and frees the pending fragment with `name_hash`, if `is_complete` holds for both mates.
    #[inline]
    fn complete_fragment_if(
        &mut self,
        name_hash: u64,
        consumer: &mut Consumer,
        is_complete: impl Fn(&Mate<Consumer::MateState>) -> bool,
    ) {
        if let Ok(entry) = self.pending.find_entry(name_hash, |pending| pending.name_hash == name_hash)
            && self.slots[entry.get().slot].iter().all(is_complete)
        {
            let (PendingFragment { slot, .. }, _) = entry.remove();
            self.emit_fragment(slot, consumer);
            self.free_slots.push(slot);
        }
    }

    /// Passes the fragment in `slot` to `consumer` if it has a primary alignment, and returns whether it has.
    #[inline(always)]
    fn emit_fragment(&mut self, slot: usize, consumer: &mut Consumer) -> bool {
        let mates = &mut self.slots[slot];
        let has_primary = mates.iter().any(|mate| mate.has_primary);
        if has_primary {
            self.fragment_count += 1;
            consumer.add_fragment(mates);
        }
        has_primary
    }

    /// Emits the pending fragments. Fails if the file at `path` is empty, or if its names do not identify fragments.
    pub fn finish(mut self, consumer: &mut Consumer, path: &Path) -> Result<()> {
        let (mut secondary_only_count, mut orphan_counts) = (0, [0_u64; 2]);
        for PendingFragment { slot, .. } in std::mem::take(&mut self.pending) {
            for (count, mate) in orphan_counts.iter_mut().zip(&self.slots[slot]) {
                *count += u64::from(mate.record_count == 0 && mate.expected_record_count > 0);
            }
            secondary_only_count += u64::from(!self.emit_fragment(slot, consumer));
        }
        if self.record_count == 0 {
            return Err(Error::new(path, "has no reads", "Align them again, or delete its row"));
        }
        let (record_count, fragment_count) = (self.record_count, self.fragment_count);
        if orphan_counts.iter().all(|&count| count >= MIN_ORPHAN_COUNT && 3 * count > fragment_count) {
            let message = format!(
                "{} of {fragment_count} reads have no mate of the same name",
                orphan_counts[0] + orphan_counts[1]
            );
            return Err(Error::new(
                path,
                message,
                "Give both mates one name; if the header omits the sort order, sort the file with `samtools sort`",
            ));
        }
        if record_count > MAX_RECORDS_PER_FRAGMENT * fragment_count.max(1) {
            let message =
                format!("its {record_count} records have only {fragment_count} read names with a primary alignment");
            return Err(Error::new(path, message, "Give each read a unique name"));
        }
        if self.is_grouped_by_name && 100 * secondary_only_count > self.record_count {
            let message = format!("the records of {secondary_only_count} reads are not grouped by name");
            return Err(Error::new(path, message, "Group them with `samtools collate`"));
        }
        Ok(())
    }
}
