//! Equivalence classes. Their transcript sets are stored once for all samples.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use crate::names::{HashSlot, widen_hash};
use crate::{Catalog, ClassId, GeneId, TranscriptId};

/// A list of sorted transcript sets, in one allocation.
#[derive(Clone, Debug)]
pub struct TranscriptSets {
    members: Vec<TranscriptId>,
    offsets: Vec<usize>,
}

impl Default for TranscriptSets {
    fn default() -> Self {
        Self { members: Vec::new(), offsets: vec![0] }
    }
}

impl TranscriptSets {
    /// Appends `set`, which must be non-empty and strictly increasing.
    #[inline]
    pub fn push(&mut self, set: &[TranscriptId]) {
        debug_assert!(!set.is_empty() && set.is_sorted_by(|a, b| a < b));
        self.members.extend_from_slice(set);
        self.offsets.push(self.members.len());
    }

    /// The set at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[TranscriptId] {
        &self.members[self.offsets[index]..self.offsets[index + 1]]
    }

    /// Iterates over the sets in insertion order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[TranscriptId]> {
        self.offsets.array_windows().map(|&[start, end]| &self.members[start..end])
    }
}

/// Assigns one provisional identifier to each distinct transcript set, in any order of samples.
#[derive(Debug, Default)]
pub struct ClassInterner {
    sets: TranscriptSets,
    table: HashTable<HashSlot>,
    hasher: RandomState,
}

/// The bit of a sort prefix that marks a class shared between genes.
const SHARED_BIT: u64 = 1 << 63;

struct SortKey {
    /// [`SHARED_BIT`] and the first two members, which decide most comparisons without reading the set.
    prefix: u64,
    provisional_index: u32,
}

impl ClassInterner {
    /// Returns the identifier of `set`, which must be non-empty and strictly increasing.
    #[inline]
    pub fn intern(&mut self, set: &[TranscriptId]) -> ClassId {
        let hash = self.hasher.hash_one(set) as u32;
        let is_match = |slot: &HashSlot| slot.hash == hash && self.sets.get(slot.index as usize) == set;
        match self.table.entry(widen_hash(hash), is_match, |slot| widen_hash(slot.hash)) {
            Entry::Occupied(entry) => ClassId::new(entry.get().index as usize),
            Entry::Vacant(entry) => {
                let index = self.sets.iter().len();
                entry.insert(HashSlot { index: index as u32, hash });
                self.sets.push(set);
                ClassId::new(index)
            }
        }
    }

    /// Looks up the identifiers of already interned sets. A 32-bit hash collision gives `None`.
    ///
    /// Each step runs over all sets before the next starts, so that their cache misses overlap.
    pub fn find_all(&self, sets: &TranscriptSets) -> Vec<Option<ClassId>> {
        let hashes: Vec<u32> = sets.iter().map(|set| self.hasher.hash_one(set) as u32).collect();
        let find_by_hash = |&hash: &u32| {
            self.table.find(widen_hash(hash), |slot| slot.hash == hash).map(|slot| ClassId::new(slot.index as usize))
        };
        let mut classes: Vec<_> = hashes.iter().map(find_by_hash).collect();
        for (class, set) in classes.iter_mut().zip(sets.iter()) {
            *class = class.filter(|class| self.sets.get(class.index()) == set);
        }
        classes
    }

    /// Sorts the classes. Also returns the final identifier of each provisional one.
    pub(crate) fn into_sorted(self, catalog: &Catalog) -> (Classes, Vec<ClassId>) {
        let (sets, gene_count) = (self.sets, catalog.gene_count());
        let build_key = |(set, provisional_index): (&[TranscriptId], u32)| {
            let gene = catalog.gene_of(set[0]);
            let is_shared = gene.is_none() || gene != catalog.gene_of(set[set.len() - 1]);
            let second = set.get(1).map_or(0, |second| second.index() as u64);
            let prefix = if is_shared { SHARED_BIT } else { 0 } | (set[0].index() as u64) << 32 | second;
            SortKey { prefix, provisional_index }
        };
        let get_set = |key: &SortKey| sets.get(key.provisional_index as usize);
        let mut keys: Vec<SortKey> = sets.iter().zip(0..).map(build_key).collect();
        keys.par_sort_unstable_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| get_set(a).cmp(get_set(b))));

        let mut ids = vec![ClassId::new(0); keys.len()];
        let mut classes = Classes { sets: TranscriptSets::default(), gene_offsets: Vec::with_capacity(gene_count + 1) };
        for (index, key) in keys.iter().enumerate() {
            let set = get_set(key);
            let gene = catalog.gene_of(set[0]).filter(|_| key.prefix & SHARED_BIT == 0);
            classes.gene_offsets.resize(gene.map_or(gene_count, GeneId::index) + 1, index);
            classes.sets.push(set);
            ids[key.provisional_index as usize] = ClassId::new(index);
        }
        classes.gene_offsets.resize(gene_count + 1, keys.len());
        (classes, ids)
    }
}

/// All classes of an experiment: single-gene classes ordered by gene, followed by the shared classes.
#[derive(Clone, Debug)]
pub struct Classes {
    sets: TranscriptSets,
    /// The index of each gene's first class, followed by that of the first shared class.
    gene_offsets: Vec<usize>,
}

impl Classes {
    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.sets.iter().len()
    }

    /// The transcripts of `class`. They are sorted, so those of one gene are adjacent.
    #[inline]
    pub fn get_members(&self, class: ClassId) -> &[TranscriptId] {
        self.sets.get(class.index())
    }

    /// The indices of the classes that hold only transcripts of `gene`.
    #[inline]
    pub fn get_gene_range(&self, gene: GeneId) -> Range<usize> {
        self.gene_offsets[gene.index()]..self.gene_offsets[gene.index() + 1]
    }

    /// The indices of the classes that span several genes or hold an unannotated transcript.
    pub fn get_shared_range(&self) -> Range<usize> {
        self.gene_offsets[self.gene_offsets.len() - 1]..self.class_count()
    }
}
