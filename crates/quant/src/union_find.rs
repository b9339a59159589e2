//! Disjoint sets, for the connected components of transcripts or genes that share reads.

/// A union-find forest with path halving. The root of a set is its minimum element, whatever the order of merges.
#[derive(Clone, Debug)]
pub struct UnionFind {
    parents: Vec<usize>,
}

impl UnionFind {
    /// Creates a singleton set for each element of `0..element_count`.
    pub fn new(element_count: usize) -> Self {
        Self { parents: (0..element_count).collect() }
    }

    /// Returns the minimum element of the set that contains `element`.
    #[inline]
    pub fn find_root(&mut self, mut element: usize) -> usize {
        while self.parents[element] != element {
            self.parents[element] = self.parents[self.parents[element]];
            element = self.parents[element];
        }
        element
    }

    /// Merges the sets that contain `first` and `second`.
    #[inline]
    pub fn merge_sets(&mut self, first: usize, second: usize) {
        let (first, second) = (self.find_root(first), self.find_root(second));
        self.parents[first.max(second)] = first.min(second);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn root_is_minimum_of_component() {
        let mut sets = UnionFind::new(6);
        for (first, second) in [(5, 3), (4, 2), (5, 1)] {
            sets.merge_sets(first, second);
        }
        assert_eq!([0, 1, 2, 3, 4, 5].map(|element| sets.find_root(element)), [0, 1, 2, 1, 2, 1]);
    }
}
