//! Finding the files of a kallisto run.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::input::paths::{find_file, get_directory, get_uncompressed_name, list_files_with_suffix};
use crate::matrix::sparse::find_sidecar;
use crate::{Error, Result};

pub(super) const RERUN_HINT: &str =
    "The files are truncated, corrupt or from different runs: copy them again, or rerun kallisto";
pub(super) const TRANSCRIPTS_FILE: &str = "transcripts.txt";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CountFormat {
    List,
    Matrix,
    Bus,
}

/// The class files of one run, which may hold several samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KallistoRun {
    pub(super) format: CountFormat,
    /// The file that has the counts.
    pub counts_path: PathBuf,
    pub(super) classes_path: PathBuf,
}

impl KallistoRun {
    /// Finds the run that the file or directory at `path` belongs to; `None` if it has no kallisto classes.
    pub fn locate(path: &Path) -> Result<Option<Self>> {
        let (directory, name, is_directory) = (get_directory(path), get_uncompressed_name(path), path.is_dir());
        let require_sibling = |name: &str| {
            find_file(directory, name).ok_or_else(|| Error::new(path, format!("has no {name} with it"), RERUN_HINT))
        };
        let denotes_directory = is_directory || ["abundance.tsv", "quant.sf"].contains(&name);
        if name.starts_with("pseudoalignments.") && !is_directory
            || denotes_directory && require_sibling("pseudoalignments.ec").is_ok()
        {
            let counts_path = require_sibling("pseudoalignments.tsv")?;
            let classes_path = require_sibling("pseudoalignments.ec")?;
            return Ok(Some(Self { format: CountFormat::List, counts_path, classes_path }));
        }
        // bustools may add classes, so a matrix needs the class file that was written with it.
        let from_matrix = |counts_path: PathBuf| {
            Some(Self {
                format: CountFormat::Matrix,
                classes_path: find_sidecar(&counts_path, &["ec.txt", "ec"])?,
                counts_path,
            })
        };
        let from_bus = |counts_path| {
            Ok(Some(Self { format: CountFormat::Bus, counts_path, classes_path: require_sibling("matrix.ec")? }))
        };
        if !is_directory && name != "matrix.ec" {
            return match () {
                () if name.ends_with(".bus") => from_bus(path.to_owned()),
                () if name.ends_with(".mtx") => Ok(from_matrix(path.to_owned())),
                () => Ok(None),
            };
        }
        if let Some(bus_path) = find_file(directory, "output.bus") {
            return from_bus(bus_path);
        }
        let runs = list_files_with_suffix(directory, ".mtx").into_iter().filter_map(from_matrix);
        runs.at_most_one().map_err(|_| Error::new(path, "has several matrices of classes", "Give the path of one file"))
    }

    /// Whether the format can hold only one sample.
    pub fn is_single_sample(&self) -> bool {
        self.format == CountFormat::List
    }

    /// Finds a file that kallisto wrote: beside the counts, or one directory up if bustools wrote the counts.
    pub(super) fn find_run_file(&self, name: &str) -> Option<PathBuf> {
        let directory = get_directory(&self.counts_path);
        let is_subdirectory = self.format == CountFormat::Matrix && find_file(directory, TRANSCRIPTS_FILE).is_none();
        find_file(&if is_subdirectory { directory.join("..") } else { directory.to_owned() }, name)
    }
}
