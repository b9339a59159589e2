//! Checks that the values of each sample are read counts of its own.

mod copies;
mod scale;

use std::path::Path;

pub use copies::find_copies;
pub use scale::find_non_counts;

use crate::{Error, ErrorList, Result, format_list, quote_value};

/// Samples whose values cannot be tested.
#[derive(Clone, Debug)]
pub struct InvalidSamples {
    /// The index of one of them.
    pub sample: usize,
    /// The reason, which names them.
    pub message: String,
    /// What the user can do.
    pub hint: &'static str,
}

fn format_samples(samples: &[usize], names: &[&str]) -> String {
    match samples {
        &[sample] => format!("sample {}", quote_value(names[sample])),
        _ if samples.len() == names.len() => "every sample".to_owned(),
        _ => format!("samples {}", format_list(samples.iter().map(|&sample| names[sample]))),
    }
}

/// Fails with an error about the table at `path` for each entry of `invalid`.
pub(crate) fn reject_samples(path: &Path, invalid: impl IntoIterator<Item = InvalidSamples>) -> Result<()> {
    let errors =
        invalid.into_iter().map(|InvalidSamples { message, hint, .. }| Err::<(), _>(Error::new(path, message, hint)));
    ErrorList::collect_results(errors).map(drop)
}
