//! The command-line form of each options struct of the library: names, help and defaults.
//!
//! The library validates ranges and combinations, so that every interface has the same rules.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;

/// Defines a clap struct, and its conversion to the options struct that has the same fields.
///
/// Options without an argument keep their defaults.
macro_rules! define_arguments {
    ($(#[$attribute:meta])* $name:ident for $options:ty { $($(#[$field_attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(clap::Args)]
        $(#[$attribute])*
        pub struct $name {
            $($(#[$field_attribute])* $field: $type,)*
        }

        impl From<$name> for $options {
            fn from(arguments: $name) -> Self {
                let mut options = Self::default();
                $(options.$field = arguments.$field.into();)*
                options
            }
        }
    };
}

mod compare;
mod counting;
mod evaluate;
mod simulate;

pub use compare::{CompareArguments, ExpressionArguments, PlotArguments};
pub use counting::{CountArguments, IndexArguments};
pub use evaluate::EvaluateArguments;
pub use simulate::{PowerArguments, SimulateCountsArguments, SimulateReadsArguments};

pub const USAGE_METHODS: &[(&str, &str)] = &[
    ("pairs", "Isoform-pair contrasts in the class likelihood, with empirical Bayes dispersions; any design"),
    ("bandits", "The Bayesian Dirichlet-multinomial model of BANDITS; the groups of one factor"),
    ("empires", "EmpiReS: differences in fold change between sets of classes, against empirical errors; any design"),
];

/// Parses an enum by its serde names. `variants` has each name with its help.
pub fn parse_variant<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    variants: &'static [(&str, &str)],
) -> impl TypedValueParser<Value = T> {
    parse_possible_value(variants.iter().map(|&(name, help)| PossibleValue::new(name).help(help)).collect())
}

fn parse_possible_value<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    values: Vec<PossibleValue>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values).try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}
