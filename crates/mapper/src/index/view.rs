//! Lookups in the arrays of an index.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::storage::Storage;

/// The number of text positions in a [`PositionBin`].
const BIN_WIDTH: usize = 1024;

/// A slot of the minimizer hash table. Its occurrences end where those of the next slot start.
///
/// The table uses ordered linear probing: slots are sorted by key, and none precedes its home slot.
/// An empty slot has key zero.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Slot {
    pub key: u32,
    pub first_occurrence: u32,
}

/// Returns the slot at which the probe for `key` starts.
#[inline(always)]
pub fn compute_home_slot(key: u32, home_slot_count: u64) -> usize {
    ((u64::from(key) * home_slot_count) >> 32) as usize
}

/// The transcript that contains a bin's first position. Most lookups need only the three cached starts.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub struct PositionBin {
    transcript: u32,
    /// The starts of `transcript` and of the next two transcripts.
    starts: [u32; 3],
}

pub fn build_position_bins(transcript_starts: &[u32]) -> Vec<PositionBin> {
    let (mut bins, transcript_count) = (Vec::new(), transcript_starts.len() - 1);
    for transcript in 0..transcript_count {
        let starts = [0, 1, 2].map(|offset| transcript_starts[(transcript + offset).min(transcript_count)]);
        bins.resize((starts[1] as usize).div_ceil(BIN_WIDTH), PositionBin { transcript: transcript as u32, starts });
    }
    bins
}

/// The typed arrays of an index.
#[derive(Clone, Copy)]
pub struct IndexView<'a> {
    home_slot_count: u64,
    slots: &'a [Slot],
    /// `text position << 1 | strand` of each minimizer occurrence, ascending within each key.
    occurrences: &'a [u32],
    /// The text position of each transcript, followed by the end of the last.
    transcript_starts: &'a [u32],
    /// The concatenated transcripts, two-bit encoded.
    pub text: &'a [u8],
    position_bins: &'a [PositionBin],
}

impl<'a> IndexView<'a> {
    pub(super) fn new(storage: &'a Storage, position_bins: &'a [PositionBin]) -> Self {
        let sections = storage.sections();
        Self {
            home_slot_count: storage.header.home_slot_count,
            slots: bytemuck::cast_slice(sections.slots),
            occurrences: bytemuck::cast_slice(sections.occurrences),
            transcript_starts: bytemuck::cast_slice(sections.transcript_starts),
            text: sections.text,
            position_bins,
        }
    }

    /// Prefetches the slots that [`Self::find_occurrences`] probes for `key`.
    #[inline(always)]
    pub fn prefetch_slots(&self, key: u32) {
        let home_slot = compute_home_slot(key, self.home_slot_count);
        prefetch_index(self.slots, home_slot);
        prefetch_index(self.slots, home_slot + 3);
    }

    #[inline(always)]
    pub fn find_occurrences(&self, key: u32) -> &'a [u32] {
        let mut index = compute_home_slot(key, self.home_slot_count);
        while self.slots[index].key < key {
            index += 1;
        }
        let slot = self.slots[index];
        let end = if slot.key == key { self.slots[index + 1].first_occurrence } else { slot.first_occurrence };
        &self.occurrences[slot.first_occurrence as usize..end as usize]
    }

    /// Returns the text positions of `transcript`.
    #[inline(always)]
    pub fn get_transcript_range(&self, transcript: u32) -> Range<u32> {
        self.transcript_starts[transcript as usize]..self.transcript_starts[transcript as usize + 1]
    }

    #[inline(always)]
    pub fn get_transcript_length(&self, transcript: u32) -> u32 {
        let range = self.get_transcript_range(transcript);
        range.end - range.start
    }

    /// Prefetches the bin and the text that verifying a read at `position` needs.
    #[inline(always)]
    pub fn prefetch_position(&self, position: u32) {
        prefetch_index(self.position_bins, position as usize / BIN_WIDTH);
        prefetch_index(self.text, position as usize / 4);
    }

    /// Returns the transcript that contains the text `position`, and its range of positions.
    #[inline(always)]
    pub fn find_transcript(&self, position: u32) -> (u32, Range<u32>) {
        let PositionBin { transcript, starts } = &self.position_bins[position as usize / BIN_WIDTH];
        if position < starts[2] {
            let offset = usize::from(position >= starts[1]);
            return (transcript + offset as u32, starts[offset]..starts[offset + 1]);
        }
        let mut transcript = transcript + 2;
        while self.transcript_starts[transcript as usize + 1] <= position {
            transcript += 1;
        }
        (transcript, self.get_transcript_range(transcript))
    }
}
