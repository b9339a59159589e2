//! The table, charts and summary of a power analysis.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use isodelta_formats::Inputs;
use isodelta_formats::output::{Staging, write_rows};
use isodelta_report::{Axis, Chart, Mark};
use isodelta_simulate::power::PowerRow;
use isodelta_simulate::score::Level;
use itertools::{Itertools, iproduct};

use crate::{Result, ownership};

const COLUMNS: [&str; 9] =
    ["level", "replicates", "depth", "effect", "reads_per_gene", "planted", "called", "fdr", "tpr"];
const MAX_CHART_COLUMNS: usize = 3;

/// The outcome of [`power`](fn@crate::power).
#[derive(Clone, Debug)]
pub struct Power {
    /// Ordered by replicates, then depth, then effect.
    pub rows: Vec<PowerRow>,
    pub(super) inputs: Arc<Inputs>,
}

/// Plots gene-level recall against replicates, with a line per effect size. All `rows` have the same depth.
fn build_chart(rows: &[&PowerRow]) -> Chart {
    let title = format!("Depth {}: {:.0} fragments a gene", rows[0].depth, rows[0].reads_per_gene);
    let recall_axis = Axis::new("Switches found at 5% FDR").with_percent_labels().with_range(0.0, 1.0);
    let chart = Chart::new(title, Axis::new("Replicates in each condition").with_integer_ticks(), recall_axis);
    let effects = rows.iter().take_while(|row| row.replicates == rows[0].replicates).map(|row| row.effect);
    effects.fold(chart, |chart, effect| {
        let series = rows.iter().filter(|row| row.effect == effect);
        let points = series.map(|row| (row.replicates as f64, row.get_calls(Level::Gene).compute_tpr()));
        chart.with_series(format!("log2 change {effect}"), Mark::LinePoints, points)
    })
}

impl Power {
    /// Groups the rows by depth, in ascending order.
    fn group_by_depth(&self) -> Vec<Vec<&PowerRow>> {
        let rows = self.rows.iter().sorted_by(|a, b| a.depth.total_cmp(&b.depth)).collect_vec();
        rows.chunk_by(|a, b| a.depth == b.depth).map(Vec::from).collect()
    }

    /// Writes `power.tsv` and `power.svg`.
    ///
    /// # Errors
    /// Fails if `output_directory` cannot be written.
    pub fn write(&self, output_directory: &Path) -> Result<()> {
        let staging = Staging::new(output_directory, ownership::POWER)?;
        staging.write_file(Path::new("power.tsv"), |out| {
            write_rows(out, COLUMNS, &iproduct!(Level::ALL, &self.rows).collect_vec(), |&(level, point), row| {
                let calls = point.get_calls(level);
                let settings = [point.replicates as f64, point.depth, point.effect, point.reads_per_gene.round()];
                let scores =
                    [calls.positives as f64, calls.call_count() as f64, calls.compute_fdr(), calls.compute_tpr()];
                row.push_text(level.as_label());
                for value in settings.into_iter().chain(scores) {
                    row.push_rounded(Some(value));
                }
            })
        })?;
        let charts = self.group_by_depth().iter().map(|rows| build_chart(rows)).collect_vec();
        let svg = Chart::render_grid(&charts, charts.len().min(MAX_CHART_COLUMNS));
        staging.write_file(Path::new("power.svg"), |out| out.write_all(svg.as_bytes()))?;
        Ok(staging.commit_files(&self.inputs)?)
    }
}

impl fmt::Display for Power {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Recall of changes in isoform usage at 5% FDR and the maximum depth (achieved FDR):")?;
        let format_cell = |row: &&PowerRow| {
            let calls = row.get_calls(Level::Gene);
            format!("log2 {}: {:3.0}% ({:4.1}%)", row.effect, 100.0 * calls.compute_tpr(), 100.0 * calls.compute_fdr())
        };
        for rows in self.group_by_depth().pop().unwrap_or_default().chunk_by(|a, b| a.replicates == b.replicates) {
            writeln!(
                formatter,
                "  {:3} replicates   {}",
                rows[0].replicates,
                rows.iter().map(format_cell).join("   ")
            )?;
        }
        Ok(())
    }
}
