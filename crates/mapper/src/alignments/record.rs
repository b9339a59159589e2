//! The format-independent fields of an alignment record that counting uses.

use std::hash::BuildHasher;
use std::io;
use std::ops::{ControlFlow, Range};

use foldhash::quality::FixedState;
use noodles::core::Position;
use noodles::sam;
use noodles::sam::alignment::record::cigar::Op;
use noodles::sam::alignment::record::cigar::op::Kind;
use noodles::sam::alignment::record::data::field::Value;
use noodles::sam::alignment::record::{Flags, MappingQuality};

use crate::mate_names::strip_mate_suffix;

/// The maximum number of records in a batch. Processing them together overlaps their cache misses.
pub const BATCH_SIZE: usize = 16;
/// The bases beyond a junction from which aligners reliably splice a read.
const MIN_ANCHOR_LENGTH: u32 = 10;

/// Receives the batches of a decoder, which stops at a break or an error.
pub type BatchVisitor<'a> = dyn FnMut(&[Record]) -> io::Result<ControlFlow<()>> + Send + 'a;

/// How the names of a file's mates relate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NameRule {
    /// They are equal, as the specification requires.
    #[default]
    Equal,
    /// Each has its mate's suffix, such as `/1`.
    Suffixed,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Identifies the fragment, by its name and its read group.
    pub name_hash: u64,
    /// Whether a mate suffix was removed from the name.
    pub has_mate_suffix: bool,
    pub flags: Flags,
    /// The index of the reference sequence in the header.
    pub reference: usize,
    /// The aligned reference intervals between the `N` operations. Not empty if the record is mapped.
    pub blocks: Vec<Range<u32>>,
    /// `None` for 255.
    pub mapq: Option<MappingQuality>,
    /// The `NH` tag.
    pub alignment_count: Option<u32>,
    /// The `AS` tag.
    pub score: i32,
}

impl Record {
    #[inline]
    pub fn is_mapped(&self) -> bool {
        !self.flags.is_unmapped()
    }

    /// The reference interval of a mapped record, including its introns.
    #[inline]
    pub fn reference_span(&self) -> Range<u32> {
        self.blocks[0].start..self.blocks[self.blocks.len() - 1].end
    }

    /// The number of reference bases in the blocks.
    #[inline]
    pub fn compute_aligned_length(&self) -> u32 {
        self.blocks.iter().map(|block| block.end - block.start).sum()
    }

    /// Sets the name, the flags and MAPQ, and clears the tags.
    #[inline(always)]
    pub fn set_read(
        &mut self,
        name: Option<&[u8]>,
        name_rule: NameRule,
        flags: Flags,
        mapq: Option<MappingQuality>,
    ) -> io::Result<()> {
        if name.is_none() && (flags.is_segmented() || flags.is_secondary()) {
            return Err(io::Error::other("a paired or secondary record has no read name to group it by"));
        }
        let is_suffixed = name_rule == NameRule::Suffixed && flags.is_segmented();
        let stem = name.filter(|_| is_suffixed).and_then(|name| strip_mate_suffix(name, flags.is_last_segment()));
        self.name_hash = FixedState::default().hash_one(stem.or(name).unwrap_or_default());
        // A record without a name is a read of its own.
        (self.alignment_count, self.score) = (name.is_none().then_some(1), 0);
        (self.flags, self.mapq, self.has_mate_suffix) = (flags, mapq, stem.is_some());
        Ok(())
    }

    /// Sets the reference and the blocks. Flags the record as unmapped if either is missing.
    #[inline]
    pub fn set_alignment(
        &mut self,
        reference: Option<usize>,
        start: Option<Position>,
        cigar: impl Iterator<Item = io::Result<Op>>,
    ) -> io::Result<()> {
        self.blocks.clear();
        let mut start = start.map_or(0, |start| (start.get() - 1).min(i32::MAX as usize) as u32);
        let mut end = start;
        for operation in cigar {
            let operation = operation?;
            let operation_end = end.saturating_add(operation.len().try_into().unwrap_or(u32::MAX)).min(i32::MAX as u32);
            match operation.kind() {
                Kind::Match | Kind::SequenceMatch | Kind::SequenceMismatch | Kind::Deletion => end = operation_end,
                Kind::Skip => {
                    self.blocks.extend((start < end).then_some(start..end));
                    (start, end) = (operation_end, operation_end);
                }
                Kind::Insertion | Kind::SoftClip | Kind::HardClip | Kind::Pad => {}
            }
        }
        self.blocks.extend((start < end).then_some(start..end));
        match reference {
            Some(reference) if !self.blocks.is_empty() => self.reference = reference,
            _ => self.flags |= Flags::UNMAPPED,
        }
        Ok(())
    }

    /// Stores `value` if `tag` is `NH` or `AS`.
    #[inline]
    pub fn set_integer_tag(&mut self, tag: [u8; 2], value: i64) {
        match &tag {
            b"NH" => self.alignment_count = Some(value.max(1) as u32),
            b"AS" => self.score = value as i32,
            _ => {}
        }
    }

    /// Applies the `RG` tag. The read groups of a merged file can have the same read names.
    #[inline]
    pub fn set_read_group(&mut self, read_group: &[u8]) {
        self.name_hash = FixedState::with_seed(self.name_hash).hash_one(read_group);
    }

    /// Sets all fields from a SAM or CRAM record.
    pub fn set_from_noodles(
        &mut self,
        raw: &impl sam::alignment::Record,
        header: &sam::Header,
        name_rule: NameRule,
    ) -> io::Result<()> {
        self.set_read(raw.name().map(AsRef::as_ref), name_rule, raw.flags()?, raw.mapping_quality().transpose()?)?;
        self.set_alignment(
            raw.reference_sequence_id(header).transpose()?,
            raw.alignment_start().transpose()?,
            raw.cigar().iter(),
        )?;
        for field in raw.data().iter() {
            match field? {
                (tag, Value::String(read_group)) if tag == *b"RG" => self.set_read_group(read_group),
                (tag, value) => value.as_int().into_iter().for_each(|value| self.set_integer_tag(tag.into(), value)),
            }
        }
        Ok(())
    }

    /// Copies `source` as if only `max_length` bases of its read had been sequenced.
    pub fn set_truncated(&mut self, source: &Self, max_length: u32) {
        self.clone_from(source);
        let mut excess = source.compute_aligned_length().saturating_sub(max_length);
        let is_reverse = self.flags.is_reverse_complemented();
        while excess > 0 {
            let index = if is_reverse { 0 } else { self.blocks.len() - 1 };
            let block = &mut self.blocks[index];
            let removed = excess.min(block.end - block.start);
            if is_reverse {
                block.start += removed
            } else {
                block.end -= removed
            }
            excess -= removed;
            if block.start == block.end {
                self.blocks.remove(index);
            }
        }
        // An aligner would not have spliced a short anchor, so such anchors are removed from reads of any length.
        let is_short = |block: &Range<u32>| block.end - block.start < MIN_ANCHOR_LENGTH;
        if self.blocks.len() > 1 {
            self.blocks.pop_if(|block| is_short(block));
        }
        if self.blocks.len() > 1 && is_short(&self.blocks[0]) {
            self.blocks.remove(0);
        }
    }
}
