//! Metrics of the ranking by p-value: precision-recall and ROC.

use itertools::Itertools;

use super::calls::Calls;
use super::case::Case;

/// The calls at every p-value threshold. Tied p-values are called together.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// The calls at each distinct p-value, in ascending order.
    pub steps: Vec<Calls>,
    /// The result of calling every feature, tested or not.
    all_called: Calls,
}

/// Pairs each of `steps` with its predecessor. The first one follows the state without calls.
fn iter_segments<'a>(steps: impl Iterator<Item = &'a Calls>) -> impl Iterator<Item = (Calls, Calls)> {
    std::iter::once(Calls::default()).chain(steps.copied()).tuple_windows()
}

impl Ranking {
    /// Ranks `cases` by p-value.
    pub fn new(cases: &[Case]) -> Self {
        let positives = cases.iter().filter(|case| case.is_changed).count();
        let mut tested = cases.iter().filter_map(|case| Some((case.pvalue?, case.is_changed))).collect_vec();
        tested.sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
        let (mut calls, mut steps) = (Calls { positives, ..Calls::default() }, Vec::new());
        for ties in tested.chunk_by(|(a, _), (b, _)| a == b) {
            let true_positives = ties.iter().filter(|&&(_, is_changed)| is_changed).count();
            calls += Calls { positives: 0, true_positives, false_positives: ties.len() - true_positives };
            steps.push(calls);
        }
        Self {
            steps,
            all_called: Calls { positives, true_positives: positives, false_positives: cases.len() - positives },
        }
    }

    /// The number of features with a p-value.
    pub fn tested_count(&self) -> usize {
        self.steps.last().map_or(0, |calls| calls.call_count())
    }

    /// The mean over all true changes of the precision at their rank.
    pub fn compute_average_precision(&self) -> f64 {
        iter_segments(self.steps.iter())
            .fold(0.0, |sum, (start, end)| sum + (end.compute_tpr() - start.compute_tpr()) * (1.0 - end.compute_fdr()))
    }

    /// The maximum recall among the thresholds with a precision of at least `min_precision`.
    pub fn compute_tpr_at_precision(&self, min_precision: f64) -> f64 {
        let is_precise = |calls: &&Calls| calls.true_positives as f64 / calls.call_count() as f64 >= min_precision;
        self.steps.iter().filter(is_precise).map(|calls| calls.compute_tpr()).fold(0.0, f64::max)
    }

    /// The false positive rate of `calls`.
    pub fn compute_fpr(&self, calls: Calls) -> f64 {
        calls.false_positives as f64 / self.all_called.false_positives.max(1) as f64
    }

    /// The area under the ROC curve up to `max_fpr`; `None` unless there are both changed and unchanged features.
    pub fn compute_roc_area(&self, max_fpr: f64) -> Option<f64> {
        let integrate_segment = |(start, end): (Calls, Calls)| {
            let (left, right) = (self.compute_fpr(start), self.compute_fpr(end));
            let (width, rise) = (right.min(max_fpr) - left, end.compute_tpr() - start.compute_tpr());
            if width > 0.0 { width * (start.compute_tpr() + rise * width / (right - left) / 2.0) } else { 0.0 }
        };
        let area = iter_segments(self.steps.iter().chain([&self.all_called])).map(integrate_segment).sum();
        (self.all_called.true_positives > 0 && self.all_called.false_positives > 0).then_some(area)
    }
}

/// The 1-based rank of each case by p-value. Ties have the mean of their ranks.
pub(super) fn compute_ranks(cases: &[Case]) -> Vec<f64> {
    let pvalues = cases.iter().map(|case| case.pvalue.unwrap_or(f64::INFINITY));
    let sorted = pvalues.clone().sorted_unstable_by(f64::total_cmp).collect_vec();
    let compute_midrank = |pvalue: f64| {
        (sorted.partition_point(|&other| other < pvalue) + 1 + sorted.partition_point(|&other| other <= pvalue)) as f64
            / 2.0
    };
    pvalues.map(compute_midrank).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Stream, create_generator};

    fn create_case(is_changed: bool, pvalue: Option<f64>) -> Case {
        Case { is_changed, reads: 1.0, pvalue, padj: pvalue }
    }

    #[test]
    fn metrics_match_worked_example_with_tie_and_untested_change() {
        let tested = [(true, 0.01), (true, 0.04), (false, 0.04), (false, 0.5), (true, 0.9)];
        let mut cases = tested.map(|(is_changed, pvalue)| create_case(is_changed, Some(pvalue))).to_vec();
        cases.push(create_case(true, None));
        let (calls, ranking) = (Calls::from_cases(&cases, 0.05), Ranking::new(&cases));
        assert_eq!((calls.compute_fdr(), calls.compute_tpr(), calls.compute_f1()), (1.0 / 3.0, 0.5, 4.0 / 7.0));
        assert!((ranking.compute_average_precision() - (1.0 + 2.0 / 3.0 + 0.6) / 4.0).abs() < 1e-12);
        assert_eq!((ranking.tested_count(), ranking.compute_tpr_at_precision(0.95)), (5, 0.25));
        assert_eq!(ranking.compute_roc_area(0.25), Some(0.25 * (0.25 + 0.375) / 2.0));
        assert_eq!(compute_ranks(&cases), [1.0, 2.5, 2.5, 4.0, 5.0, 6.0]);
    }

    #[test]
    fn roc_area_equals_normalised_mann_whitney_statistic() {
        let rng = &mut create_generator(1, Stream::Toy, &[]);
        let mut draw_case = |is_changed| {
            let score = f64::from(rng.random_range(0..if is_changed { 12 } else { 20 }));
            create_case(is_changed, (score != 7.0).then_some(score))
        };
        let cases = (0..300).map(|index| draw_case(index < 100)).collect_vec();
        let ranks = compute_ranks(&cases);
        let pairs = ranks[..100].iter().cartesian_product(&ranks[100..]);
        let statistic: f64 = pairs.map(|(a, b)| f64::from(a < b) + f64::from(a == b) / 2.0).sum();
        assert!((Ranking::new(&cases).compute_roc_area(1.0).unwrap() - statistic / 20_000.0).abs() < 1e-12);
    }
}
