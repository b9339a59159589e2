//! Realignment of a hit with one short insertion or deletion.
//!
//! Beyond an indel, the read lies on another diagonal. That diagonal is found by matching the read's end, and the
//! breakpoint minimises the mismatches on the two diagonals together.

use crate::index::IndexView;
use crate::mapping::Hit;
use crate::packed::{count_mismatches, count_word_mismatches, load_word};

const MAX_GAP_LENGTH: usize = 12;
/// The number of bases at a read's end that must match the second diagonal, with at most one mismatch.
const ANCHOR_LENGTH: usize = 12;

/// Replaces `hit` with a gapped alignment of `read` if that has a lower cost.
#[inline(always)]
pub fn realign_hit(hit: &mut Hit, read: &[u8], read_length: usize, index: &IndexView) {
    let range = index.get_transcript_range(hit.transcript);
    let (transcript_start, transcript_end) = (range.start as usize, range.end as usize);
    let main_diagonal = transcript_start.wrapping_add_signed(hit.start as isize);
    for anchor_offset in [0, read_length - ANCHOR_LENGTH] {
        let anchor = load_word(read, anchor_offset);
        if count_word_mismatches(anchor, load_word(index.text, main_diagonal + anchor_offset), ANCHOR_LENGTH) <= 2 {
            continue;
        }
        for diagonal in main_diagonal - MAX_GAP_LENGTH..=main_diagonal + MAX_GAP_LENGTH {
            if count_word_mismatches(anchor, load_word(index.text, diagonal + anchor_offset), ANCHOR_LENGTH) > 1 {
                continue;
            }
            let (left, right) = if anchor_offset == 0 { (diagonal, main_diagonal) } else { (main_diagonal, diagonal) };
            let gap_cost = 2 + left.abs_diff(right) as u32 / 3;
            let cost = gap_cost + count_gapped_mismatches(read, read_length, index.text, left, right);
            if transcript_start <= left && right + read_length <= transcript_end && cost < hit.cost.into() {
                hit.start = (left - transcript_start) as i32;
                hit.end = (right + read_length - transcript_start) as i32;
                hit.cost = cost as u16;
            }
        }
    }
}

/// Returns the minimum mismatches, over all breakpoints, of a read that starts on diagonal `left` and ends on `right`.
#[inline(always)]
fn count_gapped_mismatches(read: &[u8], read_length: usize, text: &[u8], left: usize, right: usize) -> u32 {
    let insertion_length = left.saturating_sub(right);
    let aligned_length = read_length - insertion_length;
    let compare_base = |position: usize, diagonal: usize| {
        count_word_mismatches(load_word(read, position), load_word(text, diagonal + position), 1)
    };
    let mut count = count_mismatches(read, insertion_length, text, right + insertion_length, aligned_length);
    let mut min_count = count;
    for position in 0..aligned_length {
        count = count + compare_base(position, left) - compare_base(position + insertion_length, right);
        min_count = min_count.min(count);
    }
    min_count
}
