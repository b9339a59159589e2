//! Parallel maps that return their results in input order.
//!
//! Every distinct rayon iterator chain instantiates rayon's scheduler again, which dominates compile time. These
//! functions share one instantiation. They add a dynamic call and an uncontended lock per item, so an item should
//! be about a microsecond of work or more.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

fn run_for_indices(count: usize, task: &(dyn Fn(usize) + Sync)) {
    // Items can differ in cost by orders of magnitude, so each one can be stolen by an idle thread.
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

/// Applies `function` to each index in `0..count`.
pub fn map_indices<R: Send>(count: usize, function: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let slots: Vec<Mutex<Option<R>>> = (0..count).map(|_| Mutex::new(None)).collect();
    run_for_indices(count, &|index| {
        let result = function(index);
        *slots[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    let take_result = |slot: Mutex<Option<R>>| slot.into_inner().ok().flatten().expect("every index has been run");
    slots.into_iter().map(take_result).collect()
}

/// Applies `function` to a reference to each item.
pub fn map_slice<'a, T: Sync, R: Send>(items: &'a [T], function: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_indices(items.len(), |index| function(&items[index]))
}

/// Like [`map_slice`], but keeps only the `Some` results.
pub fn filter_map_slice<'a, T: Sync, R: Send>(items: &'a [T], function: impl Fn(&'a T) -> Option<R> + Sync) -> Vec<R> {
    map_slice(items, function).into_iter().flatten().collect()
}

/// Applies `function` to each item by value, so that an item's memory is freed as soon as it is processed.
pub fn map_vec<T: Send, R: Send>(items: Vec<T>, function: impl Fn(T) -> R + Sync) -> Vec<R> {
    let slots: Vec<Mutex<Option<T>>> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    map_slice(&slots, |slot| {
        let item = slot.lock().unwrap_or_else(PoisonError::into_inner).take();
        function(item.expect("every index is run once"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_preserve_input_order() {
        let squares = map_indices(1000, |index| index * index);
        assert!(squares.iter().enumerate().all(|(index, &square)| square == index * index));
        assert_eq!(filter_map_slice(&[1, 2, 3, 4], |&value| (value % 2 == 0).then_some(value)), [2, 4]);
        assert_eq!(map_vec(vec![vec![1], vec![2, 3]], |item| item.len()), [1, 2]);
    }
}
