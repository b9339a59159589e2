//! A stable counting sort of indices by a small integer key.

pub(crate) struct Buckets {
    /// The sorted indices.
    pub order: Vec<usize>,
    /// The position in `order` at which each key starts, followed by the length of `order`.
    pub starts: Vec<usize>,
}

impl Buckets {
    /// Sorts the indices of `keys`, each of which is below `key_count`.
    pub fn new(keys: &[usize], key_count: usize) -> Self {
        let mut starts = vec![0; key_count + 1];
        keys.iter().for_each(|&key| starts[key + 1] += 1);
        (0..key_count).for_each(|key| starts[key + 1] += starts[key]);
        let (mut cursors, mut order) = (starts.clone(), vec![0; keys.len()]);
        for (index, &key) in keys.iter().enumerate() {
            order[cursors[key]] = index;
            cursors[key] += 1;
        }
        Self { order, starts }
    }

    /// Returns the indices that have `key`, ascending.
    pub fn get(&self, key: usize) -> &[usize] {
        &self.order[self.starts[key]..self.starts[key + 1]]
    }
}
