//! `simulation.json`, which records how a directory was simulated.

use std::path::Path;

use isodelta_formats::output::Staging;
use serde_json::{Value, json};

use crate::ownership::SIMULATION_FILE;
use crate::{Result, RunContext};

const FORMAT_VERSION: u32 = 1;

/// Stages the record, and commits all files of `staging`.
pub(super) fn commit_simulation(
    staging: Staging,
    command: &str,
    options: Value,
    samples: Value,
    run: &RunContext,
) -> Result<()> {
    let record = json!({
        "format_version": FORMAT_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "command": command,
        "options": options,
        "inputs": run.inputs.list_digests(),
        "samples": samples,
    });
    staging.write_file(Path::new(SIMULATION_FILE), |out| writeln!(out, "{record:#}"))?;
    Ok(staging.commit_files(&run.inputs)?)
}
