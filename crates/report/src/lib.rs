//! Renders the report and the figures. The statistics come from `isodelta-splicing` and `isodelta-methods`.
//!
//! [`Report`] encodes a [`ReportInput`] as two files: `report.html`, and the views of all genes, from which
//! [`StoredViews`] renders figures later. The JavaScript modules under `web/draw` do all drawing.

mod chart;
mod design_text;
mod diagnostics;
mod error;
mod figure;
mod gene_query;
mod html;
mod input;
mod methods_text;
mod quality;
mod report;
mod sample_record;
mod scripts;
mod stored_views;
mod strata;
mod views;

pub use chart::{Axis, Chart, Mark};
pub use error::RenderError;
pub use figure::{FigureFormat, is_own_figure};
pub use input::{MethodResults, ReportInput};
pub use report::Report;
pub use stored_views::{FigureOptions, StoredViews};
pub use views::VIEWS_FILE;
