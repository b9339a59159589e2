//! Position bias: each transcript takes its fragment start weights from a real transcript, its template.

use std::ops::Range;
use std::sync::Arc;

use isodelta_formats::benchmark::BiasTemplate;
use itertools::Itertools;
use rand::RngExt;

use crate::random::Generator;

/// The maximum distance between a fragment's end and the end that its drawn length implies.
const MAX_END_SHIFT: usize = 10;

/// The prefix sums of `start_counts` with a pseudocount of 1, from zero to the total.
fn compute_cumulative_weights(start_counts: &[u32]) -> Arc<[u64]> {
    let sums =
        start_counts.iter().scan(0, |sum, &count| Some(*sum + u64::from(count) + 1).inspect(|&next| *sum = next));
    [0].into_iter().chain(sums).collect()
}

struct Template<'a> {
    start_counts: &'a [u32],
    cumulative_weights: Arc<[u64]>,
}

/// The templates, sorted by length.
pub(super) struct TemplateIndex<'a> {
    templates: Vec<Template<'a>>,
}

/// The sampling weights of a transcript's positions.
pub(super) struct BiasProfile {
    cumulative_weights: Arc<[u64]>,
    /// The positions of the template that correspond to the transcript.
    window: Range<usize>,
}

impl<'a> TemplateIndex<'a> {
    pub fn new(templates: &'a [BiasTemplate]) -> Self {
        let sorted =
            templates.iter().map(|template| &template.starts[..]).sorted_by_key(|&counts| (counts.len(), counts));
        let build_template =
            |start_counts| Template { start_counts, cumulative_weights: compute_cumulative_weights(start_counts) };
        Self { templates: sorted.map(build_template).collect() }
    }

    /// Takes the maximum-weight window of the shortest template with at least `length` positions. If there is none,
    /// pads the longest template with zeros at random positions. Returns `None` without templates.
    pub fn build_profile(&self, length: usize, rng: &mut Generator) -> Option<BiasProfile> {
        let index = self.templates.partition_point(|template| template.start_counts.len() < length);
        if let Some(Template { cumulative_weights: sums, .. }) = self.templates.get(index) {
            let start = (0..sums.len() - length).max_by_key(|&start| sums[start + length] - sums[start])?;
            return Some(BiasProfile { cumulative_weights: Arc::clone(sums), window: start..start + length });
        }
        let mut counts = self.templates.last()?.start_counts.iter().copied();
        let draw_count = |remaining| if rng.random_range(0..remaining) < counts.len() { counts.next() } else { None };
        let padded = (1..=length).rev().map(draw_count).map(Option::unwrap_or_default).collect_vec();
        Some(BiasProfile { cumulative_weights: compute_cumulative_weights(&padded), window: 0..length })
    }
}

impl BiasProfile {
    /// Draws one of `positions` with a probability proportional to its weight.
    fn sample_position(&self, positions: Range<usize>, rng: &mut Generator) -> usize {
        let sums = &self.cumulative_weights[self.window.start..][positions.start..=positions.end];
        let drawn = rng.random_range(sums[0]..sums[positions.len()]);
        positions.start + sums.partition_point(|&sum| sum <= drawn) - 1
    }

    /// Draws the interval of a fragment of about `length` bases, and at least `min_length`.
    pub fn sample_interval(&self, length: usize, min_length: usize, rng: &mut Generator) -> Range<usize> {
        let start = self.sample_position(0..self.window.len() - length + 1, rng);
        let min_end = start + length.saturating_sub(MAX_END_SHIFT).max(min_length);
        let max_end = self.window.len().min(start + length + MAX_END_SHIFT);
        start..self.sample_position(min_end - 1..max_end, rng) + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Stream, create_generator};

    #[test]
    fn profile_is_maximum_weight_window_or_padded_template() {
        let create_template = |starts: &[u32]| BiasTemplate { name: String::new(), starts: starts.to_vec() };
        let templates = [create_template(&[0, 0, 9, 4, 0, 7]), create_template(&[5, 5])];
        let rng = &mut create_generator(1, Stream::Bias, &[]);
        let mut get_weights = |length| {
            let BiasProfile { cumulative_weights, window } =
                TemplateIndex::new(&templates).build_profile(length, rng).unwrap();
            window.map(|index| cumulative_weights[index + 1] - cumulative_weights[index]).collect_vec()
        };
        assert_eq!((get_weights(2), get_weights(4)), (vec![6, 6], vec![10, 5, 1, 8]));
        let padded = get_weights(20);
        assert_eq!((padded.len(), padded.into_iter().filter(|&weight| weight > 1).collect_vec()), (20, vec![10, 5, 8]));
    }
}
