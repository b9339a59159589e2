//! The options that several commands have in common, and their validation.
//!
//! Every options struct has defaults, serialises with serde, and is validated by its command before any file is read.

mod compare;
mod counting;
mod design;
mod input;
mod method;
pub(crate) mod validation;

pub use compare::{CompareOptions, Export};
pub use counting::{CountingOptions, Library, ReadLength, ReadOptions, SharedReads};
pub use design::DesignOptions;
pub use input::InputOptions;
pub(crate) use input::InputSources;
pub use method::{BanditsOptions, Method};

/// The default seed of all random number generators.
pub const DEFAULT_SEED: u64 = 1;

/// The name of an enum variant on the command line and in `run.json`.
pub(crate) fn get_variant_name(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
