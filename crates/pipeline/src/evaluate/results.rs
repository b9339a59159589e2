//! Reads the results that `evaluate` is given: directories, tables and data frames.

use std::path::{Path, PathBuf};

use isodelta_formats::benchmark::{ResultLevel, ResultTable, Truth};
use isodelta_formats::frame::Frame;
use isodelta_formats::{Error as FileError, Inputs, Source, format_list};
use isodelta_simulate::score::{Level, NamedTable};
use isodelta_stats::parallel::map_slice;
use itertools::Itertools;

use crate::{Error, Result};

const EXTENSIONS: [&str; 5] = ["tsv", "csv", "txt", "tsv.gz", "csv.gz"];

/// A result to score.
#[derive(Clone, Debug)]
pub enum ResultInput {
    /// A result directory or a table, as `PATH` or `NAME=PATH`.
    Path(PathBuf),
    /// An in-memory table. Several frames can have the same name and different levels.
    Frame {
        /// The name of the result.
        name: String,
        /// The level of the table, if it is known.
        level: Option<Level>,
        /// The identifiers and p-values.
        frame: Frame,
    },
}

impl ResultInput {
    fn as_path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}

fn get_short_name(path: &Path) -> String {
    let file_name = path.file_name().map_or_else(|| path.canonicalize().unwrap_or_default(), PathBuf::from);
    let name = if path.is_dir() { file_name.file_name() } else { file_name.file_stem() };
    name.unwrap_or_default().display().to_string()
}

/// Splits `NAME=PATH`. A bare path is named by its last component, unless another of `all_paths` has the same one.
fn split_name<'a>(path: &'a Path, all_paths: &[&Path]) -> (String, &'a Path) {
    if let Some((name, path)) = path.to_str().and_then(|text| text.split_once('=')).filter(|_| !path.exists()) {
        return (name.to_owned(), Path::new(path));
    }
    let name = get_short_name(path);
    let is_ambiguous = all_paths.iter().any(|&other| other != path && get_short_name(other) == name);
    (if is_ambiguous { path.display().to_string() } else { name }, path)
}

#[derive(Clone, Copy)]
struct ResultReader<'a> {
    requested_level: Option<Level>,
    truth: Option<&'a Truth>,
    inputs: &'a Inputs,
}

impl ResultReader<'_> {
    /// The levels to read from a result that has a table for each.
    fn list_levels(self) -> Vec<Level> {
        let has_transcripts = self.truth.is_some_and(|truth| !truth.transcripts.is_empty());
        let is_requested = |&level: &Level| self.requested_level.is_none_or(|requested| requested == level);
        Level::ALL
            .into_iter()
            .filter(is_requested)
            .filter(|&level| level != Level::Transcript || has_transcripts)
            .collect()
    }

    fn read_table(self, name: &str, source: Source, level: Level) -> Result<NamedTable> {
        let columns = match level {
            Level::Gene => ResultLevel::GeneUsage,
            Level::Transcript => ResultLevel::TranscriptUsage,
            Level::Expression => ResultLevel::Expression,
        };
        let named = NamedTable::new(name, level, ResultTable::read(source, columns, self.inputs)?);
        // A table with other identifiers would otherwise be scored as one without calls.
        match self.truth.filter(|truth| !named.table.rows.is_empty() && !named.has_id_in(truth)) {
            None => Ok(named),
            Some(truth) => {
                let actual = format_list(named.table.ids.iter().take(2));
                let expected = format_list(level.list_scored_ids(truth).into_iter().take(2));
                let message = format!("has identifiers such as {actual}, but the truth has {expected}");
                let hint = "Give the results of this experiment, with its identifiers";
                Err(FileError::new(source.name(), message, hint).into())
            }
        }
    }

    /// Reads a table whose level is the requested one, or else follows from its file name or its identifiers.
    fn read_single_table(self, name: &str, source: Source) -> Result<NamedTable> {
        let prefix = source.name().file_prefix().unwrap_or_default();
        if let Some(level) =
            self.requested_level.or(Level::ALL.into_iter().find(|level| prefix == level.as_file_stem()))
        {
            return self.read_table(name, source, level);
        }
        match self.read_table(name, source, Level::Transcript) {
            Ok(table) if self.truth.is_some_and(|truth| table.has_id_in(truth)) => Ok(table),
            _ => self.read_table(name, source, Level::Gene),
        }
    }

    fn read_directory(self, name: &str, directory: &Path) -> Result<Vec<NamedTable>> {
        let (levels, mut tables) = (self.list_levels(), Vec::new());
        for &level in &levels {
            let mut paths =
                EXTENSIONS.iter().map(|extension| directory.join(level.as_file_stem()).with_extension(extension));
            if let Some(path) = paths.find(|path| path.exists()) {
                tables.push(self.read_table(name, Source::File(&path), level)?);
            }
        }
        if tables.is_empty() {
            let file_names = format_list(levels.iter().map(|level| format!("{}.tsv", level.as_file_stem())));
            let hint = "Give a result directory, or a table";
            return Err(FileError::new(directory, format!("has none of {file_names}"), hint).into());
        }
        Ok(tables)
    }

    fn read_result(self, result: &ResultInput, all_paths: &[&Path]) -> Result<Vec<NamedTable>> {
        match result {
            ResultInput::Path(path) => match split_name(path, all_paths) {
                (name, path) if path.is_dir() => self.read_directory(&name, path),
                (name, path) => Ok(vec![self.read_single_table(&name, Source::File(path))?]),
            },
            ResultInput::Frame { name, level, frame } => {
                let source = Source::Frame { name: &PathBuf::from(format!("<{name}>")), frame };
                Ok(match *level {
                    None => vec![self.read_single_table(name, source)?],
                    Some(level) if self.list_levels().contains(&level) => vec![self.read_table(name, source, level)?],
                    Some(_) => Vec::new(),
                })
            }
        }
    }
}

/// Reads the tables of `results`, ordered by level and then as given. A repeated path is read once.
pub(super) fn read_results(
    results: &[ResultInput],
    requested_level: Option<Level>,
    truth: Option<&Truth>,
    inputs: &Inputs,
) -> Result<Vec<NamedTable>> {
    if results.is_empty() {
        return Err(Error::Option("`results` is empty. Give at least one result directory or table".to_owned()));
    }
    let reader = ResultReader { requested_level, truth, inputs };
    let all_paths = results.iter().filter_map(ResultInput::as_path).collect_vec();
    let mut seen_paths = foldhash::HashSet::default();
    let distinct = results.iter().filter(|result| result.as_path().is_none_or(|path| seen_paths.insert(path)));
    let tables = map_slice(&distinct.collect_vec(), |result| reader.read_result(result, &all_paths));
    let mut tables: Vec<NamedTable> = tables.into_iter().flatten_ok().try_collect()?;
    if tables.is_empty() {
        let levels = format_list(reader.list_levels().into_iter().map(Level::as_label));
        return Err(Error::Option(format!(
            "no result has a table of the levels {levels}. Check --level and the truth"
        )));
    }
    tables.sort_by_key(|table| table.level);
    Ok(tables)
}
