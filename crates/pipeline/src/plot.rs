//! The `plot` command: figures of single genes, from a result directory.

use std::path::{Path, PathBuf};

use isodelta_formats::{Error as FileError, Inputs, format_list, quote_value};
use isodelta_report::{FigureFormat, FigureOptions, StoredViews};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::options::validation::{validate_min, validate_range};
use crate::paths::OutputFile;
use crate::{Error, Result, ownership};

const MAX_GENES: usize = 200;

/// The options of [`plot`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PlotOptions {
    /// The result directory of `compare` or `expression`.
    pub results: PathBuf,
    /// Gene identifiers or symbols. The genes are drawn from top to bottom.
    pub genes: Vec<String>,
    /// The contrast to draw instead of the main comparison.
    pub contrast: Option<String>,
    /// The maximum number of isoforms: the switching pair, and then the most abundant. The default is all.
    pub isoforms: Option<u32>,
    /// The width in units of 1/96 inch, from 320 to 4,000. The text size does not depend on it.
    pub width: u32,
}

impl Default for PlotOptions {
    fn default() -> Self {
        Self { results: PathBuf::new(), genes: Vec::new(), contrast: None, isoforms: None, width: 900 }
    }
}

impl PlotOptions {
    /// The default options for `genes` of the result directory `results`.
    pub fn new(results: impl Into<PathBuf>, genes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { results: results.into(), genes: genes.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The index of the requested comparison among `names`.
    fn find_comparison(&self, names: &[&str]) -> Result<usize> {
        let Some(contrast) = &self.contrast else { return Ok(0) };
        names.iter().rposition(|name| name.to_lowercase() == contrast.to_lowercase()).ok_or_else(|| {
            let hint = match names.get(1..).unwrap_or_default() {
                [] => "It has none: omit --contrast".to_owned(),
                contrasts => format!("Choose from {}", format_list(contrasts)),
            };
            Error::Option(format!("{} has no contrast {}. {hint}", self.results.display(), quote_value(contrast)))
        })
    }
}

/// Draws the report's view of each gene. The extension of `output_path` selects SVG, PDF or PNG.
///
/// # Errors
/// Fails if the directory cannot be read, a name matches no gene or several, or the file cannot be written.
pub fn plot(options: &PlotOptions, output_path: &Path) -> Result<()> {
    validate_range("width", options.width, 320..=4000)?;
    options.isoforms.map_or(Ok(()), |count| validate_min("isoforms", count, 2))?;
    let Some(format) = FigureFormat::from_path(output_path) else {
        return Err(Error::Option(format!("{} names no format. End it in .svg, .pdf or .png", output_path.display())));
    };
    let genes = options.genes.iter().map(|gene| gene.trim()).unique().collect_vec();
    if !(1..=MAX_GENES).contains(&genes.len()) {
        return Err(Error::Option(format!("a figure holds 1 to {MAX_GENES} genes, not {}. Draw several", genes.len())));
    }
    let inputs = Inputs::default();
    let views = StoredViews::read_genes(&options.results, &genes, &inputs)?;
    let comparison_index = options.find_comparison(&views.list_comparisons())?;
    let svg = views
        .render_svg(FigureOptions { comparison_index, width: options.width, max_isoforms: options.isoforms })
        .map_err(|error| FileError::new(&options.results, format!("is corrupt: {error}"), "Run the analysis again"))?;
    let figure = format.convert_svg(svg).map_err(|error| {
        FileError::new(output_path, format!("cannot be drawn: {error}"), "Draw fewer genes, or use .svg")
    })?;
    let OutputFile { staging, name } = OutputFile::new(output_path, ownership::FIGURE, &inputs)?;
    staging.write_file(name, |writer| writer.write_all(&figure))?;
    Ok(staging.commit_files(&inputs)?)
}
