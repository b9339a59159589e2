//! One sample's sparse vector of read counts by equivalence class.

use std::ops::Range;

use crate::ClassId;

/// A sample's read count in one class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassCount {
    /// The equivalence class.
    pub class: ClassId,
    /// The read count, which may be fractional.
    pub reads: f32,
}

/// One sample's non-zero read counts, sorted by class.
#[derive(Clone, Debug, Default)]
pub struct ClassCounts {
    entries: Vec<ClassCount>,
}

impl ClassCounts {
    /// Sorts `entries`, sums those of the same class, and drops zeros.
    pub fn new(mut entries: Vec<ClassCount>) -> Self {
        entries.retain(|entry| entry.reads > 0.0);
        // The count is part of the key, so that duplicates are summed in a deterministic order.
        entries.sort_unstable_by_key(|entry| (entry.class.index() as u64) << 32 | u64::from(entry.reads.to_bits()));
        entries.dedup_by(|next, previous| {
            let is_duplicate = next.class == previous.class;
            if is_duplicate {
                previous.reads += next.reads;
            }
            is_duplicate
        });
        entries.shrink_to_fit();
        Self { entries }
    }

    /// Iterates over the classes with an index in `classes`, each with its read count.
    #[inline]
    pub fn iter_range(&self, classes: Range<usize>) -> impl Iterator<Item = (ClassId, f64)> + Clone {
        let start = self.entries.partition_point(|entry| entry.class.index() < classes.start);
        let entries = self.entries[start..].iter().take_while(move |entry| entry.class.index() < classes.end);
        entries.map(|entry| (entry.class, f64::from(entry.reads)))
    }

    /// The read count of `class`.
    pub fn get(&self, class: ClassId) -> f64 {
        self.iter_range(class.index()..class.index() + 1).next().map_or(0.0, |(_, reads)| reads)
    }

    /// Sums the read counts of all classes.
    pub fn sum_reads(&self) -> f64 {
        self.entries.iter().map(|entry| f64::from(entry.reads)).sum()
    }
}
