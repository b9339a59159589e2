//! Lists of short strings, each list in one allocation.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A list of names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    text: String,
    end_offsets: Vec<usize>,
}

impl Names {
    /// Appends `name`.
    #[inline]
    pub fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.end_offsets.push(self.text.len());
    }

    /// Appends all names of `other`.
    pub fn append(&mut self, other: &Self) {
        self.end_offsets.extend(other.end_offsets.iter().map(|end| self.text.len() + end));
        self.text.push_str(&other.text);
    }

    /// Reserves capacity for `additional` names of the current mean length.
    pub fn reserve(&mut self, additional: usize) {
        self.text.reserve(additional * self.text.len().div_ceil(self.len().max(1)));
        self.end_offsets.reserve(additional);
    }

    /// The name at `index`; `None` if that is out of bounds.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&str> {
        let start = if index == 0 { 0 } else { *self.end_offsets.get(index - 1)? };
        self.text.get(start..*self.end_offsets.get(index)?)
    }

    /// The number of names.
    pub fn len(&self) -> usize {
        self.end_offsets.len()
    }

    /// Whether the list is empty.
    pub fn is_empty(&self) -> bool {
        self.end_offsets.is_empty()
    }

    /// Iterates over the names in insertion order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| &self[index])
    }
}

impl std::ops::Index<usize> for Names {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        self.get(index).expect("index is less than the number of names")
    }
}

impl<S: AsRef<str>> FromIterator<S> for Names {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut list = Self::default();
        names.into_iter().for_each(|name| list.push(name.as_ref()));
        list
    }
}

/// A hash table entry whose key is stored elsewhere. The cached `hash` lets the table grow without reading keys.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HashSlot {
    pub index: u32,
    pub hash: u32,
}

/// Expands a cached 32-bit hash to the 64 bits that [`HashTable`] uses.
pub(crate) fn widen_hash(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// A list of distinct names, with lookup by name.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    names: Names,
    table: HashTable<HashSlot>,
    hasher: RandomState,
}

impl NameIndex {
    /// Adds `name` unless it is present. Returns its index, and whether it was added.
    pub fn insert_full(&mut self, name: &str) -> (usize, bool) {
        let hash = self.hasher.hash_one(name.as_bytes()) as u32;
        let is_match = |slot: &HashSlot| slot.hash == hash && &self.names[slot.index as usize] == name;
        match self.table.entry(widen_hash(hash), is_match, |slot| widen_hash(slot.hash)) {
            Entry::Occupied(entry) => (entry.get().index as usize, false),
            Entry::Vacant(entry) => {
                entry.insert(HashSlot { index: self.names.len() as u32, hash });
                self.names.push(name);
                (self.names.len() - 1, true)
            }
        }
    }

    /// Adds `name` unless it is present, and returns its index.
    pub fn intern(&mut self, name: &str) -> usize {
        let (index, _) = self.insert_full(name);
        index
    }

    /// Adds `name` unless it is present, and returns whether it was added.
    pub fn insert(&mut self, name: &str) -> bool {
        let (_, is_new) = self.insert_full(name);
        is_new
    }

    /// The index of `name`. Files often list names in the same order, so `index_hint` is tried before hashing.
    #[inline]
    pub fn find(&self, name: &[u8], index_hint: usize) -> Option<usize> {
        let is_at = |index: usize| self.names.get(index).is_some_and(|stored| stored.as_bytes() == name);
        if is_at(index_hint) {
            return Some(index_hint);
        }
        let hash = self.hasher.hash_one(name) as u32;
        let is_match = |slot: &HashSlot| slot.hash == hash && is_at(slot.index as usize);
        self.table.find(widen_hash(hash), is_match).map(|slot| slot.index as usize)
    }
}

impl<S: AsRef<str>> FromIterator<S> for NameIndex {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut index = Self::default();
        names.into_iter().for_each(|name| _ = index.insert(name.as_ref()));
        index
    }
}

impl std::ops::Deref for NameIndex {
    type Target = Names;

    #[inline]
    fn deref(&self) -> &Names {
        &self.names
    }
}
