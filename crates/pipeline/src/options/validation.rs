//! Constraints on options. Messages name an option as on the command line.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// An option's command-line name without the dashes, and whether it was given.
#[derive(Clone, Copy)]
pub(crate) struct OptionUse {
    name: &'static str,
    is_given: bool,
}

impl OptionUse {
    pub fn new(name: &'static str, is_given: bool) -> Self {
        Self { name, is_given }
    }

    pub fn require_option(self, other: Self) -> Result<()> {
        if self.is_given && !other.is_given {
            return Err(Error::Option(format!("--{} requires --{}. Give both, or neither", self.name, other.name)));
        }
        Ok(())
    }

    pub fn reject_option(self, other: Self) -> Result<()> {
        if self.is_given && other.is_given {
            return Err(Error::Option(format!("--{} cannot be used with --{}. Omit one", self.name, other.name)));
        }
        Ok(())
    }
}

/// Rejects a `value` of the option `name` that is NaN or outside `range`.
pub(crate) fn validate_range<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    if !range.contains(&value) {
        return Err(Error::Option(format!(
            "--{name} is {value}, but must be from {} to {}",
            range.start(),
            range.end()
        )));
    }
    Ok(())
}

/// Rejects a `value` of the option `name` that is NaN or less than `min`.
pub(crate) fn validate_min<T: PartialOrd + Display>(name: &str, value: T, min: T) -> Result<()> {
    if value >= min { Ok(()) } else { Err(Error::Option(format!("--{name} is {value}, but must be at least {min}"))) }
}
