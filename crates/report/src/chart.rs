//! The specification of a chart, which `web/draw/chart.js` draws.

use isodelta_methods::sample_summary::Histogram;
use serde::Serialize;

use crate::scripts::call_function;

#[derive(Clone, Copy, Debug, Serialize)]
struct AxisRange {
    min: f64,
    max: f64,
}

/// One axis of a [`Chart`].
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Axis {
    label: String,
    is_log: bool,
    is_percent: bool,
    is_integer: bool,
    range: Option<AxisRange>,
}

impl Axis {
    /// Creates a linear axis that fits the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Uses a logarithmic scale.
    #[must_use]
    pub fn with_log_scale(self) -> Self {
        Self { is_log: true, ..self }
    }

    /// Labels 0 to 1 as 0% to 100%.
    #[must_use]
    pub fn with_percent_labels(self) -> Self {
        Self { is_percent: true, ..self }
    }

    /// Restricts ticks to integers.
    #[must_use]
    pub fn with_integer_ticks(self) -> Self {
        Self { is_integer: true, ..self }
    }

    /// Fixes the limits, and clips the data to them.
    #[must_use]
    pub fn with_range(self, min: f64, max: f64) -> Self {
        Self { range: Some(AxisRange { min, max }), ..self }
    }
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    /// A marker at each point.
    Points,
    /// A grey marker at each point.
    Background,
    /// A line through the points.
    Line,
    /// A line with markers.
    LinePoints,
    /// A dashed grey reference line.
    Reference,
    /// A bar from zero to each point. The x values must be evenly spaced.
    Bars,
}

#[derive(Clone, Debug, Serialize)]
struct Series {
    name: String,
    mark: Mark,
    x: Vec<f32>,
    y: Vec<f32>,
}

/// A scatter, line or bar chart.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    title: String,
    x_axis: Axis,
    y_axis: Axis,
    series: Vec<Series>,
    caption: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct GridRequest<'a> {
    charts: &'a [Chart],
    max_columns: usize,
}

impl Chart {
    /// Creates a chart without series.
    pub fn new(title: impl Into<String>, x_axis: Axis, y_axis: Axis) -> Self {
        Self { title: title.into(), x_axis, y_axis, series: Vec::new(), caption: String::new() }
    }

    /// Appends a series of `(x, y)` points, skipping those that are not finite.
    ///
    /// Series with the same `name` have one style and one legend entry. An empty name has no entry.
    #[must_use]
    pub fn with_series(
        self,
        name: impl Into<String>,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        self.append_series(name.into(), mark, &mut points.into_iter())
    }

    // Not generic, so that it is compiled once.
    fn append_series(mut self, name: String, mark: Mark, points: &mut dyn Iterator<Item = (f64, f64)>) -> Self {
        let (x, y) = points.map(|(x, y)| (x as f32, y as f32)).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
        self.series.push(Series { name, mark, x, y });
        self
    }

    pub(crate) fn with_histogram(self, name: &str, histogram: &Histogram) -> Self {
        let bins = histogram.counts().iter().enumerate();
        self.with_series(name, Mark::Bars, bins.map(|(index, &count)| (histogram.get_bin_centre(index), count as f64)))
    }

    /// Sets the text that the report shows below the chart.
    pub(crate) fn with_caption(self, caption: &str) -> Self {
        Self { caption: caption.to_owned(), ..self }
    }

    /// Renders `charts` as one SVG file, in rows of `max_columns`. A series name has the same style in all.
    pub fn render_grid(charts: &[Self], max_columns: usize) -> String {
        let request = serde_json::to_string(&GridRequest { charts, max_columns }).expect("a chart is valid JSON");
        call_function("#draw/chart.js", "renderChartGrid", &request).expect("`renderChartGrid` accepts any chart")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chart_scales_points_and_escapes_names() {
        let x_axis = Axis::new("x").with_log_scale().with_range(1.0, 100.0);
        let chart = Chart::new("<b>&", x_axis, Axis::new("y").with_percent_labels());
        let points = [(1.0, 0.0), (10.0, 0.1), (f64::NAN, 0.0), (100.0, 0.2)];
        let svg = Chart::render_grid(&[chart.with_series("\"a\"", Mark::Line, points)], 1);
        assert!(svg.contains(">&#60;b&#62;&#38;<") && svg.contains(">20%<"), "{svg}");
        let polyline = svg.rsplit("<polyline points=\"").next().unwrap().split('"').next().unwrap();
        let pixels: Vec<f64> = polyline.trim().split([' ', ',']).map(|pixel| pixel.parse().unwrap()).collect();
        let [x0, y0, x1, y1, x2, y2] = pixels[..] else { panic!("expected three points: {polyline}") };
        assert!((x0 + x2 - 2.0 * x1).abs() < 0.03 && (y0 + y2 - 2.0 * y1).abs() < 0.03 && x0 < x2 && y0 > y2);
    }

    #[test]
    fn chart_renders_empty_constant_and_invalid_ranges() {
        let log_axis = || Axis::new("").with_log_scale();
        for axis in [Axis::new(""), log_axis(), Axis::new("").with_integer_ticks(), log_axis().with_range(0.0, 0.0)] {
            for points in [&[][..], &[(0.0, 0.0)], &[(1e30, 3.0), (1e30, 3.0)], &[(-1.0, 1e-30), (0.2, 1e30)]] {
                let chart =
                    Chart::new("", axis.clone(), axis.clone()).with_series("", Mark::LinePoints, points.to_vec());
                let svg = Chart::render_grid(&[chart], 1);
                assert!(svg.starts_with("<svg") && !svg.contains("NaN") && !svg.contains("Infinity"), "{svg}");
            }
        }
    }
}
