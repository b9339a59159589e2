//! The charts of `evaluate`: recall against achieved FDR, and ROC curves.

use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::Staging;
use isodelta_report::{Axis, Chart, Mark};
use isodelta_simulate::score::{Calls, Ranking, Score};
use isodelta_stats::vector::subsample_evenly;
use itertools::Itertools;

/// More segments than this are below the resolution of a chart.
const MAX_SEGMENTS: usize = 400;

/// Lists both ends of each run of constant recall, subsampled to `MAX_SEGMENTS` runs.
fn list_vertices(ranking: &Ranking) -> Vec<Calls> {
    let segments = ranking.steps.chunk_by(|a, b| a.true_positives == b.true_positives).collect_vec();
    let selected = subsample_evenly(&segments, MAX_SEGMENTS).chain(segments.last());
    selected.flat_map(|segment| [segment[0], segment[segment.len() - 1]]).collect()
}

fn create_percent_axis(label: &str, max: f64) -> Axis {
    Axis::new(label).with_percent_labels().with_range(0.0, max.min(1.0))
}

struct LevelCharts {
    recall: Chart,
    roc: Chart,
}

/// All `scores` must have the same level.
fn build_charts(scores: &[Score], thresholds: &[f64]) -> LevelCharts {
    let to_point = |calls: Calls| (calls.compute_fdr(), calls.compute_tpr());
    let list_markers = |score: &Score| {
        thresholds.iter().map(|&threshold| to_point(Calls::from_cases(&score.cases, threshold))).collect_vec()
    };
    let achieved_fdrs = scores.iter().flat_map(list_markers).map(|(fdr, _)| fdr);
    let max_fdr = achieved_fdrs.chain(thresholds.iter().copied()).fold(0.2, f64::max);

    let title = scores[0].level.as_file_stem();
    let recall_title = format!("{title}; marks at padj {}", thresholds.iter().join(", "));
    let create_recall_axis = || create_percent_axis("Recall", 1.0);
    let mut recall =
        Chart::new(recall_title, create_percent_axis("Achieved FDR", 1.25 * max_fdr), create_recall_axis());
    let mut roc = Chart::new(title, create_percent_axis("False positive rate", 0.2), create_recall_axis());
    for &threshold in thresholds {
        recall = recall.with_series("", Mark::Reference, [(threshold, 0.0), (threshold, 1.0)]);
    }
    for score in scores {
        let (ranking, name) = (Ranking::new(&score.cases), &score.result);
        let vertices = list_vertices(&ranking);
        recall = recall.with_series(name, Mark::Line, vertices.iter().copied().map(to_point));
        recall = recall.with_series(name, Mark::Points, list_markers(score));
        roc = roc.with_series(
            name,
            Mark::Line,
            vertices.iter().map(|&calls| (ranking.compute_fpr(calls), calls.compute_tpr())),
        );
    }
    LevelCharts { recall, roc }
}

/// Stages `recall.svg` and `roc.svg`, with a panel for each level.
pub(super) fn write_charts(staging: &Staging, scores: &[Score], thresholds: &[f64]) -> Result<()> {
    let levels = scores.chunk_by(|a, b| a.level == b.level);
    let (recall, roc): (Vec<_>, Vec<_>) =
        levels.map(|scores| build_charts(scores, thresholds)).map(|charts| (charts.recall, charts.roc)).unzip();
    [("recall.svg", recall), ("roc.svg", roc)].into_iter().try_for_each(|(file_name, charts)| {
        staging
            .write_file(Path::new(file_name), |out| out.write_all(Chart::render_grid(&charts, charts.len()).as_bytes()))
    })
}
