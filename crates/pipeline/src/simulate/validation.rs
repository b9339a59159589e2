//! The valid ranges of the simulator's options, and its errors as those of a command.

use std::ops::RangeInclusive;

use isodelta_simulate::Error as SimulationError;
use isodelta_simulate::counts::{Changes, Size};
use isodelta_simulate::reads::Protocol;

use crate::options::validation::validate_range;
use crate::{Error, Result};

pub(super) const REPLICATE_RANGE: RangeInclusive<usize> = 2..=1000;
pub(super) const DEPTH_RANGE: RangeInclusive<f64> = 1e-6..=1000.0;
pub(super) const EFFECT_RANGE: RangeInclusive<f64> = 0.1..=8.0;

impl From<SimulationError> for Error {
    fn from(error: SimulationError) -> Self {
        match error {
            SimulationError::Infeasible { .. } => Self::Option(error.to_string()),
            SimulationError::Design(error) => error.into(),
            SimulationError::Cancelled(error) => error.into(),
        }
    }
}

pub(super) fn validate_changes(changes: &Changes) -> Result<()> {
    validate_range("dtu", changes.dtu, 0.0..=0.5)?;
    validate_range("de", changes.de, 0.0..=0.5)?;
    validate_range("precision", changes.precision, 1.0..=1e6)?;
    changes.genes.map_or(Ok(()), |genes| validate_range("genes", genes, 1..=10_000_000))
}

pub(super) fn validate_size(size: &Size) -> Result<()> {
    size.replicates.map_or(Ok(()), |replicates| validate_range("replicates", replicates, REPLICATE_RANGE))?;
    size.effect.map_or(Ok(()), |effect| validate_range("effect", effect, EFFECT_RANGE))?;
    validate_range("depth", size.depth, DEPTH_RANGE)
}

pub(super) fn validate_protocol(protocol: &Protocol) -> Result<()> {
    validate_range("read-length", protocol.read_length, 20..=20_000)?;
    validate_range("fragment-mean", protocol.fragment_mean, protocol.read_length.into()..=1e5)?;
    validate_range("fragment-sd", protocol.fragment_sd, 0.0..=1e5)?;
    validate_range("error-rate", protocol.error_rate, 0.0..=0.5)
}
